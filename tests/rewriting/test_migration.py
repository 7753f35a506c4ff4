"""Carrying a dataset to another version, and to other classes."""

import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import dsdlkit
from dsdlkit import DataError
from tests.datasets import HEADER, SQUARE, STREET, dataset, grey, photo, write
from tests.support import EXAMPLES, run

IMAGE, MAP = {"$ref": "field-image.json"}, {"$ref": "field-label-map.json"}
TEXT = {"$ref": "field-str.json"}
NAMES = ["road", "car", "bus", "no"]


def domain(folder, classes, name="Dom"):
    text = f"{HEADER}{name}:\n  $def: class_domain\n  classes: {json.dumps(classes)}\n"
    return write(folder, {"new.yaml": text})


def names_in(loaded, field):
    names = dict(enumerate(["background", *loaded.classes])) | {loaded.void: None}
    return [names[value] for value in getattr(loaded[0], field).read().flat]


@settings(max_examples=30)
@given(
    labels=arrays(np.uint8, (2, 3), elements=st.sampled_from([0, 1, 2, 3, 4, 255])),
    order=st.permutations([*NAMES, "tree"]),
    padding=st.sampled_from([0, 300]),
    name=st.sampled_from(["Dom", "Other"]),
    is_inline=st.booleans(),
)
def test_every_pixel_and_label_keeps_its_name(
    tmp_path_factory, labels, order, padding, name, is_inline
):
    folder = tmp_path_factory.mktemp("d")
    fields = {"map": "LabelMap[dom=Dom]", "tags": "List[Label[dom=Dom]]"}
    sample = {"map": labels.tolist() if is_inline else "m.png", "tags": [2, "bus", "Dom::no"]}
    path = dataset(
        folder / "in",
        fields,
        [sample],
        classes=NAMES,
        settings={"void": 255},
        files={"m.png": labels},
    )
    classes = [*(f"spare{n}" for n in range(padding)), *order]
    done = dsdlkit.migrate(path, folder / "out", domain(folder, classes, name), workers=1)
    after = dsdlkit.load(folder / "out")
    assert done.validation.valid and list(after.classes) == classes
    assert names_in(after, "map") == names_in(dsdlkit.load(path), "map")
    assert [each.label for each in after[0].tags] == ["car", "bus", "no"]


def test_classes_are_joined_and_voided_with_their_objects(tmp_path):
    new = domain(tmp_path, ["things.vehicle", "stuff.ground"])
    fields = {"map": "LabelMap[Dom]", "ids": "InstanceMap"}
    path = dataset(tmp_path / "in", fields, [{"map": [[1, 2, 3]], "ids": [[0, 1, 2]]}])
    targets = {"road": "ground", "car": "vehicle", "person": None}
    assert dsdlkit.migrate(path, tmp_path / "out", new, map_classes=targets).validation.valid
    after = dsdlkit.load(tmp_path / "out")
    assert names_in(after, "map") == ["ground", "vehicle", None]
    assert after[0].ids.read().tolist() == [[0, 1, 0]]


def test_a_class_without_a_place_stops_it_only_if_it_occurs(tmp_path):
    fields, new = {"pic": "Image", "things": "List[T]"}, domain(tmp_path, ["things.car"])
    options = {
        "structs": {"T": {"k": "Label[Dom]", "p": "Polygon"}},
        "files": {"a.png": photo(6, 6)},
    }

    def migrated(label):
        samples = [{"pic": "a.png", "things": [{"k": label, "p": SQUARE}]}]
        path = dataset(tmp_path / "in", fields, samples, **options)
        return run("migrate", path, tmp_path / str(label), "--to", new)

    assert migrated(2).status == 0
    outcome = migrated(3)
    assert (
        outcome.status == 1 and "`person` occurs" in outcome.err and "--map-classes" in outcome.err
    )
    assert not (tmp_path / "3").exists()


def test_each_domain_of_several_maps_is_renumbered(tmp_path):
    fields = {"fine": "LabelMap[Dom]", "coarse": "LabelMap[Rough]"}
    path = dataset(tmp_path / "in", fields, [{"fine": [[1, 2]], "coarse": [[1, 2]]}])
    entry = json.loads(path.read_text())
    entry["defs"]["Rough"] = {"$def": "class_domain", "classes": ["flat", "tall"]}
    path.write_text(json.dumps(entry))
    dsdlkit.migrate(path, tmp_path / "out", domain(tmp_path, ["tall", "flat"], "Rough"))
    (sample,) = dsdlkit.load(tmp_path / "out")
    assert (sample.fine.read().tolist(), sample.coarse.read().tolist()) == ([[1, 2]], [[2, 1]])


def test_a_converted_dataset_keeps_its_classes_facts(tmp_path):
    classes = [dsdlkit.Category("St. Bernard", 7, color=(1, 2, 3)), dsdlkit.Category("cat", 9)]
    sample = dsdlkit.Sample("a", photo(1, 2), [[1, 2]])
    dsdlkit.Dataset.from_samples(classes, [sample]).save(tmp_path / "in")
    dsdlkit.migrate(tmp_path / "in", tmp_path / "out", domain(tmp_path, ["cat", "St_ Bernard"]))
    after = dsdlkit.load(tmp_path / "out")
    assert [(each.name, each.id) for each in after.categories] == [("cat", 9), ("St. Bernard", 7)]


def template(properties, required):
    return {"title": "Street", "type": "object", "properties": properties, "required": required}


def renamed(schema, old):
    return schema | {"x-dsdl": {"renamedFrom": old}}


@pytest.fixture
def versions(tmp_path):
    """Gives the outcome of migrating a dataset of version 1 to the last of some others."""

    def migrated(*later, source="in", to=None):
        first = {"image": IMAGE, "map": MAP, "sky": TEXT}, ["image", "map"]
        for number, each in enumerate((first, *later), start=1):
            write(tmp_path / "schemas", {f"{number}.0.0/template-street.json": template(*each)})
        entry = {
            "$dsdl-version": "1.0.0",
            "$import": ["street"],
            "Dom": {"$def": "class_domain", "classes": STREET},
            "data": {
                "sample-type": "Street[cdom=Dom]",
                "samples": [{"image": "a.png", "map": "m.png", "sky": "grey"}],
            },
        }
        files = {"dataset.json": entry, "a.png": photo(1, 2), "m.png": grey([[1, 2]])}
        write(tmp_path / "in", files)
        goal = "--to", to or f"{len(later) + 1}.0.0", "--schemas", tmp_path / "schemas"
        return run("migrate", tmp_path / source, tmp_path / ("back" if to else "out"), *goal)

    return migrated


def samples_of(folder):
    return json.loads((folder / "samples.json").read_text())["samples"]


def test_renames_and_defaults_are_followed_through_each_version(versions, tmp_path):
    second = {"image": IMAGE, "labels": renamed(MAP, "map"), "sky": TEXT}, ["labels"]
    third = {"image": IMAGE, "mask": renamed(MAP, "labels"), "city": TEXT | {"default": "?"}}
    outcome = versions(second, (third, ["mask", "city"]))
    assert outcome.status == 0, outcome.err
    assert "`labels` is now `mask`" in outcome.out and "`sky` is no longer declared" in outcome.out
    assert samples_of(tmp_path / "out") == [
        {"image": "a.png", "mask": "m.png", "sky": "grey", "city": "?"}
    ]
    assert "3.0.0" in (tmp_path / "out/dataset.yaml").read_text()
    assert versions(second, (third, ["mask", "city"]), source="out", to="1.0.0").status == 0
    assert samples_of(tmp_path / "back")[0]["map"] == "m.png"


@pytest.mark.parametrize(
    ("properties", "required", "reasons"),
    [
        (
            {"image": IMAGE, "mask": MAP},
            ["mask"],
            ["`mask` is new and required", "`map` has no place"],
        ),
        ({"image": IMAGE, "map": MAP, "sky": IMAGE}, [], ["`sky` changes from Str to Image"]),
        (
            {"image": IMAGE, "map": MAP, "sky": TEXT | {"enum": ["blue"]}},
            [],
            ["image a: `sky`", "grey"],
        ),
    ],
)
def test_what_cannot_be_carried_over_stops_it(versions, tmp_path, properties, required, reasons):
    outcome = versions((properties, required))
    assert outcome.status == 1 and all(reason in outcome.err for reason in reasons), outcome.err
    assert not (tmp_path / "out").exists()


def test_an_unknown_goal_lists_the_versions(tmp_path):
    outcome = run("migrate", EXAMPLES / "semantic", tmp_path / "out", "--to", "9.9")
    assert outcome.status == 2 and "0.5.3" in outcome.err


def test_errors_that_remain_give_status_1(tmp_path):
    files = {"a.png": photo(2, 2), "m.png": grey([[1]])}
    fields = {"pic": "Image", "map": "LabelMap[Dom]"}
    path = dataset(tmp_path / "in", fields, [{"pic": "a.png", "map": "m.png"}], files=files)
    outcome = run("migrate", path, tmp_path / "out", "--to", "0.5.2")
    assert outcome.status == 1 and "size-mismatch" in outcome.out


def test_keypoints_do_not_follow_other_classes(tmp_path):
    path = dataset(tmp_path / "in", {"points": "Keypoint[dom=Dom]"}, [{"points": [[0, 0, 1]] * 3}])
    with pytest.raises(DataError, match="cannot follow other classes"):
        dsdlkit.migrate(path, tmp_path / "out", domain(tmp_path, STREET[::-1]))


@pytest.mark.parametrize(
    ("second", "expected"),
    [
        ({"b": renamed(TEXT, "a"), "c": renamed(TEXT, "b")}, {"b": "1", "c": "2"}),
        ({"a": renamed(TEXT, "b"), "b": renamed(TEXT, "a")}, {"b": "1", "a": "2"}),
        (
            {"c": renamed(TEXT, "a"), "a": TEXT | {"default": "0"}, "b": TEXT},
            {"c": "1", "a": "0", "b": "2"},
        ),
        (
            {"a": {"oneOf": [TEXT, {"properties": {"y": renamed(TEXT, "x")}, "type": "object"}]}},
            None,
        ),
    ],
    ids=["chained", "swapped", "reused", "in a union"],
)
def test_a_rename_is_made_once_although_later_versions_still_declare_it(tmp_path, second, expected):
    fields = {"1.0.0": {"a": TEXT, "b": TEXT}, "2.0.0": second, "3.0.0": second}
    for version, own in fields.items():
        write(tmp_path / "ours" / version, {"template-w.json": {"title": "W", "properties": own}})
    data = {"sample-type": "W", "samples": [{"a": "1", "b": "2"}]}
    source = write(
        tmp_path, {"in.json": {"$dsdl-version": "1.0.0", "$import": ["w"], "data": data}}
    )
    outcome = run(
        "migrate", source, tmp_path / "out", "--to", "3.0.0", "--schemas", tmp_path / "ours"
    )
    if expected is None:
        assert outcome.status == 1 and "inside a union" in outcome.err
    else:
        assert samples_of(tmp_path / "out") == [expected]


def test_two_classes_do_not_become_one_by_losing_their_parents(tmp_path):
    classes, files = ["road", "vehicle.car", "toy.car"], {"m.png": grey([[1, 2, 3]])}
    fields = {"map": "LabelMap[dom=Dom]"}
    path = dataset(tmp_path / "in", fields, [{"map": "m.png"}], classes=classes, files=files)
    for new in ["road", "vehicle.car"], ["road", "car"]:
        with pytest.raises(DataError, match="car` occurs, but is not in Dom"):
            dsdlkit.migrate(path, tmp_path / "out", domain(tmp_path, new))


def of_template(folder, fields, sample, meta="{}"):
    """A dataset in YAML whose template has a photo, a map and these fields."""
    schema = template({"image": IMAGE, "map": MAP, **fields}, ["image", "map"])
    write(folder / "schemas", {"template-street.json": schema})
    text = (
        f"{HEADER}$import: [street]\nmeta: {meta}\nDom: {{$def: class_domain, classes: {STREET}}}\n"
        f"data:\n  sample-type: Street[cdom=Dom]\n  samples:\n"
        f"  - {{image: a.png, map: m.png, {sample}}}"
    )
    files = {"dataset.yaml": text, "a.png": photo(1, 2), "m.png": grey([[1, 2]]), "b.png": b"b"}
    return write(folder / "in", files)


@pytest.mark.parametrize(
    ("wrapped", "written"),
    [
        (lambda each: {"oneOf": [each, {"type": "array"}]}, "{}"),
        (lambda each: {"type": "object", "additionalProperties": each}, "{{left: {}}}"),
        (lambda each: {"properties": {"a": TEXT}, "additionalProperties": each}, "{{left: {}}}"),
    ],
)
def test_files_and_labels_where_dsdl_sees_no_fields(tmp_path, wrapped, written):
    options = {"schemas": tmp_path / "schemas"}
    path = of_template(tmp_path, {"more": wrapped(IMAGE)}, f"more: {written.format('b.png')}")
    dsdlkit.migrate(path, tmp_path / "moved", "0.5.2", **options)
    dsdlkit.fix(path, tmp_path / "fixed", options=dsdlkit.ReadOptions(**options))
    assert (
        (tmp_path / "moved/b.png").read_bytes() == (tmp_path / "fixed/b.png").read_bytes() == b"b"
    )
    merged = dsdlkit.merge([dsdlkit.load(path, **options)] * 2).save(tmp_path / "merged")
    assert "the files named in `more`" in merged.notes[-1]

    label = {"$ref": "field-label.json"}
    path = of_template(tmp_path / "2", {"more": wrapped(label)}, f"more: {written.format(1)}")
    options = {"schemas": tmp_path / "2/schemas"}
    with pytest.raises(DataError, match="the labels in `more` cannot be renumbered"):
        dsdlkit.migrate(path, tmp_path / "out", domain(tmp_path, STREET[::-1]), **options)
    assert dsdlkit.load(path, **options).remap({"road": "sky"}).struct is None
    assert dsdlkit.merge([dsdlkit.load(path, **options)] * 2).struct
    longer = domain(tmp_path, [*STREET, "bus"])
    assert dsdlkit.migrate(path, tmp_path / "out", longer, **options).validation.valid


def test_values_keep_their_types_and_their_digits(tmp_path):
    either = {"type": ["string", "number", "boolean"]}
    sample, meta = "a: 1.5, b: false, c: 7, d: 007, e: '7'", "{version: 1.10, year: 2020}"
    path = of_template(tmp_path, dict.fromkeys("abcde", either), sample, meta)
    dsdlkit.migrate(path, tmp_path / "out", "0.5.2", schemas=tmp_path / "schemas")
    (written,) = samples_of(tmp_path / "out")
    assert json.dumps([written[key] for key in "abcde"]) == '[1.5, false, 7, "007", "7"]'
    assert "{version: '1.10', year: 2020}" in (tmp_path / "out/dataset.yaml").read_text()


def test_an_unknown_label_in_a_union_is_named_itself(tmp_path):
    mark = {"type": "object", "properties": {"label": {"$ref": "field-label.json"}}}
    path = of_template(tmp_path, {"more": {"oneOf": [mark, TEXT]}}, "more: {label: cow}")
    (finding,) = dsdlkit.validate(
        path, schemas=tmp_path / "schemas", select=["unknown-label"]
    ).findings
    assert "`cow`" in finding.message and finding.pointer.endswith("more/label")
