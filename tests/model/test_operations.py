"""Building, changing and saving datasets in Python."""

import multiprocessing
import pickle
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import dsdlkit
from dsdlkit import DataError, Dataset, Object, Sample, UsageError
from tests.datasets import SQUARE, STREET, dataset, grey, photo
from tests.support import EXAMPLES

NAMES = ["road", "car", "bus"]
EXAMPLE_NAMES = ["semantic", "instance-map", "instance-polygon", "panoptic-map", "panoptic-polygon"]


def built(*maps, classes=NAMES):
    samples = [Sample(f"s{n}", photo(*np.shape(m)) + n, m) for n, m in enumerate(maps)]
    return Dataset.from_samples(classes, samples)


def named(loaded):
    names = dict(enumerate(loaded.classes.with_background)) | {loaded.void: None}
    return [[names[label] for label in sample.read_labels().flat] for sample in loaded]


def saved(loaded, folder, *arguments):
    loaded.save(folder, *arguments, workers=1)
    if not arguments:
        assert dsdlkit.validate(folder, workers=1).valid
    return dsdlkit.load(folder, *arguments)


@pytest.fixture
def theirs(tmp_path):
    fields = {"pic": "Image", "seg": "LabelMap[Dom]", "clip": "Video", "things": "List[Thing]"}
    thing = {"kind": "Label[Dom]", "shape": "Polygon", "note?": "Str"}
    things = [{"kind": 2, "shape": SQUARE, "note": "red"}, {"kind": 3, "shape": SQUARE}]
    samples = [
        {"pic": f"{n}.png", "seg": "m.png", "clip": "c.mp4", "things": things, "weather": "rain"}
        for n in range(2)
    ]
    labels = np.pad(np.full((4, 4), 2), 1, constant_values=1)
    files = {"0.png": photo(6, 6), "1.png": photo(6, 6) + 1, "m.png": grey(labels), "c.mp4": b"x"}
    return dsdlkit.load(
        dataset(tmp_path / "theirs", fields, samples, structs={"Thing": thing}, files=files)
    )


@pytest.mark.parametrize("format", ["dsdl", "voc", "masks"])
def test_arrays_come_back_from_a_saved_dataset(tmp_path, format):
    made = built([[0, 1, 2, 255]], [[3], [1]])
    again = saved(made, tmp_path / "out", format)
    assert named(again) == [["background", "road", "car", None], ["bus", "road"]]
    assert np.array_equal(again[1].read_image(), photo(2, 1) + 1)


@pytest.mark.parametrize("format", ["dsdl", "coco"])
def test_objects_are_built_from_masks_and_polygons(tmp_path, format):
    mask = np.eye(6, dtype=bool)
    objects = [Object("car", mask, crowd=True), Object(3, polygon=SQUARE[0])]
    made = Dataset.from_samples(STREET, [Sample("a", photo(6, 6), objects=objects)])
    found = saved(made, tmp_path / "out", format)[0].read_instances()
    assert (found.labels.tolist(), found.crowds.tolist()) == ([2, 3], [True, False])
    assert np.array_equal(found.mask(0), mask) and found.boxes[1].tolist() == [1, 1, 4, 4]


def test_a_generator_is_run_once_and_only_when_needed(tmp_path):
    made = []

    def samples():
        for n in range(4):
            made.append(n)
            yield Sample(str(n), photo(1, 2), [[1, n]])

    lazy = Dataset.from_samples(NAMES, samples()).remap({"bus": "car"})
    assert made == [0]
    assert named(saved(lazy, tmp_path / "out")) == named(lazy)
    assert made == [0, 1, 2, 3] and named(lazy)[3] == ["road", "car"]


@pytest.mark.parametrize(
    ("sample", "message"),
    [
        (Sample("a", photo(1, 1), [[9]]), "a.png: the value 9 is no class"),
        (Sample("a", photo(1, 1), [[0.5]]), "float64"),
        (Sample("a", photo(2, 2), [[1]]), "1x1, but the image is 2x2"),
        (Sample("a", np.zeros((3, 5, 5)), [[1]]), "a photo is"),
        (Sample("a", labels=[[1]]), "names no image"),
    ],
)
def test_a_bad_sample_is_named_and_nothing_is_written(tmp_path, sample, message):
    with pytest.raises(DataError, match=message):
        Dataset.from_samples(NAMES, [sample]).save(tmp_path / "out")
    assert list(tmp_path.iterdir()) == []


@settings(max_examples=30)
@given(
    labels=arrays(np.uint8, (2, 4), elements=st.sampled_from([0, 1, 2, 3, 255])),
    steps=st.lists(
        st.dictionaries(
            st.integers(0, 2), st.sampled_from([*NAMES, "x", "background", None]), max_size=2
        ),
        max_size=2,
    ),
)
def test_remapping_renames_each_pixel(tmp_path_factory, labels, steps):
    changed = built(labels, [[1, 2, 3, 4]], classes=[*NAMES, "kept"])
    expected = named(changed)
    for step in steps:
        others = [name for name in changed.classes if name != "kept"]
        targets = {others[at]: goal for at, goal in step.items() if at < len(others)}
        changed = changed.remap(targets)
        expected = [[targets.get(name, name) for name in each] for each in expected]
    assert named(changed) == expected
    assert named(saved(changed, tmp_path_factory.mktemp("d") / "out")) == expected


def test_remapping_an_unknown_class_suggests_one():
    with pytest.raises(UsageError, match=r"no class `raod`.*road"):
        built([[1]]).remap({"raod": None})


def test_saving_keeps_the_authors_struct_and_every_field(theirs, tmp_path):
    again = saved(theirs.remap({"car": "vehicle", "person": None})[[1]], tmp_path / "out")
    (sample,) = again
    assert list(again.classes) == ["road", "vehicle"]
    assert [(each.kind.label, each.note) for each in sample.things] == [("things.vehicle", "red")]
    assert (sample.pic.path, sample.clip.read()) == ("1.png", b"x")
    assert '"weather":"rain"' in (tmp_path / "out/samples.json").read_text()
    structs = yaml.safe_load((tmp_path / "out/defs/sample.yaml").read_text())
    assert list(structs["Sample"]["$fields"]) == ["pic", "seg", "clip", "things"]


@pytest.mark.parametrize("name", EXAMPLE_NAMES)
def test_an_example_is_the_same_after_saving(tmp_path, name):
    example = dsdlkit.load(EXAMPLES / name)
    again = saved(example, tmp_path / "out")
    assert [each.to_dict() for each in again] == [each.to_dict() for each in example]
    assert dsdlkit.count(again).to_dict() == dsdlkit.count(example).to_dict()


def test_a_dataset_is_not_saved_over_its_own_files(theirs, tmp_path):
    first = saved(theirs, tmp_path / "out")
    with pytest.raises(UsageError):
        first.remap({"car": "van"}).save(tmp_path / "out", overwrite=True)
    assert list(dsdlkit.load(tmp_path / "out").classes) == ["road", "car", "person"]


def test_choosing_samples():
    whole, asked = built([[1]], [[2]], [[3]]), []
    chosen = whole.filter(lambda sample: asked.append(1) or sample.read_labels().item() != 2)
    assert asked == []
    assert named(chosen) == named(whole[[0, -1]]) == named(whole[::2]) == [["road"], ["bus"]]
    assert named(whole[np.array([False, True, False])]) == [["car"]] and len(asked) == 3
    with pytest.raises(IndexError):
        whole[[3]]


def test_merging_pairs_classes_by_name_and_keeps_namesakes_apart(tmp_path):
    first, second = built([[1, 2]]), built([[1, 2, 255]], classes=["tree", "road"])
    merged = dsdlkit.merge([first, second])
    assert list(merged.classes) == [*NAMES, "tree"]
    assert named(saved(merged, tmp_path / "out")) == [["road", "car"], ["tree", "road", None]]


def test_merging_keeps_a_struct_that_all_share(theirs, tmp_path):
    again = saved(dsdlkit.merge([theirs, theirs.remap({"car": "van"})]), tmp_path / "out")
    assert [each.things[0].kind.label for each in again[1:3]] == ["things.car", "things.van"]
    assert [each.seg.read()[2, 2] for each in again[1:3]] == [2, 4]


def test_merging_formats_gives_the_simplest_task(theirs):
    merged = dsdlkit.merge([theirs, built([[3]])])
    assert (merged.task, len(merged), named(merged)[2]) == ("semantic", 3, ["bus"])


@given(st.lists(st.integers(0, 30), min_size=1, max_size=40), st.integers(0, 9), st.randoms())
def test_a_split_follows_its_seed_and_keeps_identical_photos_together(shades, seed, random):
    def dealt(order):
        samples = [Sample(str(at), photo(1, 1) + shades[at], [[1]]) for at in order]
        whole = Dataset.from_samples(NAMES, samples)
        parts = whole.split({"train": 0.75, "val": 0.25}, seed=seed, workers=1)
        return [sorted(int(head.name) for head in part.heads) for part in parts.values()]

    train, val = dealt(range(len(shades)))
    assert sorted(train + val) == list(range(len(shades)))
    assert not {shades[at] for at in train} & {shades[at] for at in val}
    assert abs(len(val) - len(shades) / 4) <= max(map(shades.count, shades))
    assert dealt(random.sample(range(len(shades)), len(shades))) == [train, val]


def test_another_seed_gives_another_split():
    whole = built(*[[[1]]] * 30)
    parts = (whole.split({"a": 0.5, "b": 0.5}, seed=seed)["a"] for seed in (0, 1))
    assert len({tuple(head.name for head in part.heads) for part in parts}) == 2
    with pytest.raises(UsageError, match="add up to 1"):
        whole.split({"a": 80, "b": 20})


def test_a_changed_dataset_crosses_to_a_spawned_process(theirs):
    changed = dsdlkit.merge([theirs, theirs]).remap({"car": "van"}).filter(lambda sample: True)
    changed = changed.split({"all": 1})["all"]
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        assert pool.apply(named, (changed,)) == named(changed)
    assert pickle.loads(pickle.dumps(changed[0])) == changed[0]


def test_the_verbs_take_a_dataset_of_any_format(tmp_path):
    dsdlkit.convert(built([[1, 2, 0]]), tmp_path / "voc", to_format="voc")
    voc = dsdlkit.load(tmp_path / "voc", "voc")
    assert dsdlkit.count(voc).classes["car"].pixels == 1
    guess = built([[2, 1, 1]], classes=["car", "road"])
    assert dsdlkit.evaluate("semantic", voc, guess)["classes"]["car"]["IoU"] == 0.5
    assert voc[0].semantic_map.read().tolist() == [[1, 2, 0]]
    assert voc[0].to_dict()["image_size"] == [1, 3]


def test_workers_change_nothing_that_is_saved(theirs, tmp_path):
    for jobs in (1, 2):
        theirs.save(tmp_path / str(jobs), workers=dsdlkit.Workers(jobs))
    first, second = ((tmp_path / name / "samples.json").read_text() for name in "12")
    assert first == second and '"kind":2' in first


@pytest.mark.parametrize("format", ["coco", "yolo", "voc"])
def test_a_source_of_instances_loads_as_that_and_saves(tmp_path, format):
    dsdlkit.convert(EXAMPLES / "instance-polygon", tmp_path / "in", None, format, workers=1)
    loaded = dsdlkit.load(tmp_path / "in")
    assert loaded.task == loaded.save(tmp_path / "out", workers=1).task == "instance"


def test_a_number_in_a_name_is_no_parent_and_namesakes_stay_apart():
    built = Dataset.from_samples(["2.5cm bolt", "No.3", "car", "things.7"], [])
    assert list(built.classes) == ["2.5cm bolt", "No.3", "car", "7"]
    renamed = built.remap({"2.5cm bolt": "bolt 1.5", "No.3": "nut 2.5", "7": "toy.car"})
    assert list(renamed.classes) == ["bolt 1.5", "nut 2.5", "car", "toy.car"]


@pytest.mark.parametrize("kind", [list, iter])
def test_masks_of_0_and_255_are_refused_until_it_is_said_what_255_is(tmp_path, kind):
    def built(*maps, **options):
        samples = [Sample(str(n), photo(1, 2), [each]) for n, each in enumerate(maps)]
        return Dataset.from_samples(["tumour"], kind(samples), **options)

    for use in dsdlkit.count, lambda each: each.save(tmp_path / "out"):
        with pytest.raises(DataError, match=r"probably binary masks.*void=255"):
            use(built([0, 1], [0, 255]))
    assert built([0, 255], void=255).for_training()[0][1].tolist() == [[0, 255]]
    assert built([0, 1], [1, 255], [0, 255]).for_training()[2][1].tolist() == [[0, 255]]


def test_numpys_values_and_paths_are_saved_as_plain_ones(tmp_path):
    facts = {"mean": np.float32(0.5), "size": np.array([1, 2]), "from": Path("a")}
    drawn = Object(1, [[1, 0]], source_id=np.int64(7), attributes={"hard": np.True_})
    sample = Sample("a", photo(1, 2), objects=[drawn], image_id=np.int64(42), attributes=facts)
    Dataset.from_samples(["car"], [sample]).save(tmp_path / "out", "coco")
    (read,) = dsdlkit.load(tmp_path / "out").records
    assert (read.image_id, read.attributes) == (42, {"mean": 0.5, "size": [1, 2], "from": "a"})
    assert read.objects[0].attributes == {"hard": True, "source_id": 7}
    with pytest.raises(DataError, match="image a: an attribute cannot be stored as JSON"):
        Dataset.from_samples(["car"], [sample.but(attributes={"reader": print})])


def test_merging_takes_what_splitting_gives_and_no_paths():
    whole = Dataset.from_samples(["car"], [Sample(name, labels=[[1]]) for name in "abc"])
    assert len(dsdlkit.merge(whole.split({"train": 0.5, "val": 0.5}))) == 3
    with pytest.raises(UsageError, match="takes a list of datasets"):
        dsdlkit.merge(["a", "b"])


def test_class_names_that_look_like_other_values_are_read_and_saved_as_written(tmp_path):
    names = ["1.10", "1.1", "4E10", "-0", "True", "007", "St. Bernard"]
    (path := tmp_path / "in.yaml").write_text(
        '$dsdl-version: "0.5.3"\n$import: [semantic-map]\nmeta: {name: x}\n'
        f"C: {{$def: class_domain, classes: [{', '.join(names)}]}}\n"
        'data: {sample-type: "SemanticSegmentationSample[cdom=C]", samples: []}\n'
    )
    assert [each.label for each in dsdlkit.load(path).categories] == names
    assert dsdlkit.load(path).classes[-1] == "St. Bernard"
    Dataset.from_samples(names, [Sample("a", photo(1, 1), [[3]])]).save(tmp_path / "out")
    assert list(dsdlkit.load(tmp_path / "out").classes) == names


def test_a_protocol_outlasts_a_new_name_but_not_the_joining_of_classes():
    source = built([[1, 2]])
    source = replace(source, classes=source.classes.but(protocol="voc"))
    assert source.remap({"car": "auto", "bus": None}).classes.protocol == "voc"
    joined = source.remap({"bus": "car"})
    assert joined.classes.protocol is None and "`voc`" in joined.origin.notes[-1]


@pytest.mark.parametrize("void", [10**20, -(10**20), 1.5, float("nan"), "x"], ids=str)
def test_a_void_that_is_no_usable_number_is_refused(void):
    with pytest.raises(UsageError, match="void is `none` or a whole number"):
        Dataset.from_samples(NAMES, [], void=void)
    with pytest.raises(UsageError, match="void is `none` or a whole number"):
        dsdlkit.load(EXAMPLES / "semantic", void=void)


def test_such_a_void_in_a_file_is_a_finding(tmp_path):
    fields, settings = {"labels": "LabelMap[dom=Dom]"}, {"void": 10**17}
    report = dsdlkit.validate(dataset(tmp_path, fields, [{"labels": [[1]]}], settings=settings))
    errors = [(each.code, each.pointer) for each in report.findings if each.severity == "error"]
    assert errors == [("out-of-range", "/meta/dsdlkit/void")]


@pytest.mark.parametrize("shares", [(np.inf, -np.inf), (1e308, 1e308), (np.nan, 1), (2, -1), ()])
def test_shares_that_are_no_parts_of_one_are_refused(shares):
    with pytest.raises(UsageError, match="must add up to 1"):
        built([[1]]).split(dict(zip("ab", shares, strict=False)))


def test_a_renamed_class_forgets_the_name_that_it_shared():
    namesake = dsdlkit.Category("car (2)", attributes={"name": "car", "wheels": 4})
    renamed = built([[1]], classes=[namesake]).remap({"car (2)": "van"})
    assert renamed.categories[0].attributes == {"wheels": 4}
