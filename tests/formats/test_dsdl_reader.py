import pickle

import pytest
import yaml

from dsdlkit.errors import DataError, UsageError
from dsdlkit.formats import ReadOptions, open_source
from dsdlkit.model.annotations import Annotations
from dsdlkit.model.labels import VOID
from tests.formats.support import (
    coco,
    coco_document,
    coco_panoptic,
    converted,
    dsdl,
    names_of,
    photo,
    read_json,
    samples,
    write,
)
from tests.support import run

SEMANTIC = {"image": "Image", "map": "LabelMap[dom=Dom]"}
INSTANCE = SEMANTIC | {"ids": "InstanceMap"}
NESTED = """
Media: {$def: struct, $fields: {path: Image, shape: "ImageShape[mode=wh]", camera: Str}}
Thing:
  $def: struct
  $fields:
    kind: Label[dom=Dom]
    box: BBox[mode=xyxy]
    shape: Polygon
    is_crowd: Int
    note: Str
"""


def arrays(path, **options):
    source = open_source(path, options=ReadOptions(**options))
    return [
        array.tolist() for array in Annotations(source.records[0], source.classes).flat.arrays()
    ]


@pytest.fixture
def third_party(tmp_path):
    thing = {"kind": 2, "box": [1, 0, 3, 1], "shape": [[1, 0], [3, 0], [3, 1], [1, 1]]}
    row = {
        "media": {"path": {"$loc": "x/a.jpg"}, "shape": [4, 1], "camera": "left"},
        "objects": [thing | {"is_crowd": 1, "note": "far"}],
        "weather": "rain",
    }
    photo(tmp_path / "in/x/a.jpg", 1, 4)
    fields = {"media": "Media", "objects": "List[Thing]", "weather": "Str"}
    return dsdl(tmp_path / "in", fields, [row], ["flat.road", "vehicle.car"], NESTED)


def test_fields_are_found_by_type(third_party):
    source = open_source(third_party)
    assert (source.task, source.form) == ("instance", "polygon")
    assert (source.categories[1].name, source.categories[1].supercategory) == ("car", "vehicle")
    record = pickle.loads(pickle.dumps(source.records[:1]))[0]
    (entry,) = pickle.loads(pickle.dumps(record)).objects
    assert (record.name, record.size) == ("a", (1, 4))
    assert (entry.label, entry.bbox, entry.crowd) == (2, [1, 0, 2, 1], True)
    assert names_of(third_party) == {"a": [["", "car", "car", ""]]}


def test_other_fields_and_meta_survive_a_conversion(third_party, tmp_path):
    assert converted(third_party, tmp_path / "out") == ""
    (sample,) = samples(tmp_path / "out")
    assert sample["attributes"] == {"media": {"camera": "left"}, "weather": "rain"}
    assert sample["instances"][0]["attributes"] == {"note": "far"}
    assert sample["instances"][0]["label"] == "vehicle.car"
    assert open_source(tmp_path / "out").origin.meta == {"name": "toy"}


def test_names_keep_their_parents_only_to_avoid_a_collision(tmp_path):
    classes = ["things.a.wheel", "things.b.wheel", "stuff.sky"]
    source = open_source(
        dsdl(tmp_path, INSTANCE, [{"image": "a", "map": [[1]], "ids": [[1]]}], classes)
    )
    assert [(c.name, c.thing) for c in source.categories] == [
        (classes[0], True),
        (classes[1], True),
        ("sky", False),
    ]
    assert source.task == "panoptic"


def test_keys_grow_until_they_differ(tmp_path):
    paths = ["x/a.jpg", "y/a.jpg", "b.jpg", "c.jpg", "c.png"]
    path = dsdl(tmp_path, SEMANTIC, [{"image": each, "map": [[1]]} for each in paths])
    assert [r.name for r in open_source(path).heads] == ["x/a", "y/a", "b", "c.jpg", "c.png"]


@pytest.mark.parametrize(
    ("labels", "expected_ids"),
    [([255, 255, 1], [VOID] * 3), ([255, 1, 1], [255] * 3)],
    ids=["mostly on void", "mostly on a class"],
)
def test_255_in_an_instance_map(tmp_path, labels, expected_ids):
    path = dsdl(tmp_path, INSTANCE, [{"image": "a", "map": [labels], "ids": [[255] * 3]}])
    assert arrays(path)[1] == [expected_ids]


def test_void_is_the_option_else_255_in_a_small_domain(tmp_path):
    rows = [{"image": "a", "map": [[0, 1, 255]]}]
    assert arrays(dsdl(tmp_path, SEMANTIC, rows))[0] == [[0, 1, VOID]]
    with pytest.raises(DataError, match="value 255"):
        arrays(tmp_path / "toy.yaml", void="none")
    large = dsdl(tmp_path, SEMANTIC, rows, [f"c{n}" for n in range(255)])
    assert arrays(large)[0] == [[0, 1, 255]]
    assert arrays(large, void=0)[0] == [[VOID, 1, 255]]


def test_binary_masks_are_refused_until_the_user_says_what_255_is(tmp_path):
    path = dsdl(tmp_path, SEMANTIC, [{"image": "a", "map": [[0, 255]]}], ["crack"])
    with pytest.raises(DataError, match="only 0 and 255"):
        open_source(path)
    assert arrays(path, binary=True)[0] == [[0, 1]]
    assert arrays(path, void=255)[0] == [[0, VOID]]


def test_an_option_settles_two_label_maps(tmp_path):
    path = dsdl(
        tmp_path,
        SEMANTIC | {"coarse": "LabelMap[dom=Dom]"},
        [{"image": "a", "map": [[1]], "coarse": [[2]]}],
    )
    with pytest.raises(UsageError, match="--label-map"):
        open_source(path)
    assert arrays(path, label_map="coarse")[0] == [[2]]
    outcome = run("convert", path, tmp_path / "out", "--label-map", "map", "--images", "none")
    assert "the files that `coarse` names" in outcome.err


def test_one_map_per_instance(tmp_path):
    fields = {"image": "Image", "masks": "List[LabelMap[dom=Dom]]"}
    path = dsdl(tmp_path, fields, [{"image": "a", "masks": [[[2, 0, 0]], [[0, 0, 2]]]}])
    assert arrays(path) == [[[2, 0, 2]], [[1, 0, 2]]]


def test_samples_without_their_optional_map_are_reported(tmp_path):
    rows = [{"image": "a.jpg", "map": [[1]]}, {"image": "b.jpg"}]
    path = dsdl(tmp_path / "in", SEMANTIC, rows, **{"$optional": ["map"]})
    assert "no label map: 1, in b" in converted(path, tmp_path / "out", "--images", "none")
    assert len(samples(tmp_path / "out")) == 1


@pytest.mark.parametrize(
    ("row", "complaint"),
    [
        ({"map": [[1, 3]], "ids": [[0, 0]]}, "value 3"),
        ({"map": [[1, 1]], "ids": [[0, -2]]}, "id -2"),
        ({"map": [[1, 1], [1]], "ids": [[0, 0]]}, "differ in length"),
        ({"map": [[1, 1]], "ids": [[0]]}, "1x1"),
        ({"map": "../outside.png", "ids": [[0]]}, "--media-root"),
    ],
)
def test_wrong_maps_are_refused(tmp_path, row, complaint):
    with pytest.raises(DataError, match=complaint):
        arrays(dsdl(tmp_path, INSTANCE, [{"image": "a", **row}]))


def test_a_dataset_without_masks_is_refused(tmp_path):
    with pytest.raises(UsageError, match="no masks"):
        open_source(dsdl(tmp_path, {"image": "Image"}, [{"image": "a"}]))


def test_a_download_is_opened_by_split(tmp_path):
    for split in ("train", "val"):
        text = dsdl(tmp_path / "x", SEMANTIC, [{"image": split, "map": [[1]]}]).read_text()
        write(tmp_path / f"download/set-{split}/{split}.yaml", text)
    assert open_source(tmp_path / "download", split="val").records[0].name == "val"
    with pytest.raises(UsageError, match="train and val"):
        open_source(tmp_path / "download")


def test_undeclared_keys_become_attributes(third_party, tmp_path):
    document = yaml.safe_load(third_party.read_text())
    (row,) = document["data"]["samples"]
    row |= {"tags": [], "seen": None, "gps": {"at": [1, 2], "more": {}}}
    row["media"]["lens"] = "wide"
    row["objects"][0] |= {"area": 7, "pose": "left"}
    write(third_party, yaml.safe_dump(document))
    assert converted(third_party, tmp_path / "out") == ""
    (sample,) = samples(tmp_path / "out")
    assert sample["attributes"] == {
        "media": {"camera": "left", "lens": "wide"},
        "weather": "rain",
        **{key: row[key] for key in ("tags", "seen", "gps")},
    }
    assert sample["instances"][0]["attributes"] == {"note": "far", "area": 7, "pose": "left"}
    warnings = converted(third_party, tmp_path / "coco", "--to", "coco")
    assert "one of COCO's keys: 1, in a" in warnings
    (annotation,) = read_json(tmp_path / "coco/annotations/instances_toy.json")["annotations"]
    assert (annotation["area"], annotation["pose"]) == (2, "left")


def test_keys_added_to_a_converted_segment_become_its_attributes(tmp_path):
    converted(coco_panoptic(tmp_path / "in"), out := tmp_path / "out", "--from", "coco-panoptic")
    (sample,) = samples(out)
    sample["segments"][0] |= {"id": "mine", "checked": True}
    write(out / "samples.json", {"samples": [sample]})
    converted(out, tmp_path / "again")
    segment = samples(tmp_path / "again")[0]["segments"][0]
    assert (segment["instance"], segment["attributes"]) == (1, {"id": "mine", "checked": True})


def test_an_image_that_is_named_twice_keeps_its_key(tmp_path):
    path = dsdl(tmp_path, SEMANTIC, [{"image": "x/a.jpg", "map": [[1]]}] * 2)
    assert [record.name for record in open_source(path).records] == ["a", "a"]


def test_other_labels_are_kept_by_name(tmp_path):
    fields = SEMANTIC | {"scene": "Label[dom=Scenes]", "tags": "List[Label[dom=Scenes]]"}
    rows = [{"image": "a", "map": [[1]], "scene": 2, "tags": ["day", 2]}]
    scenes = "Scenes: {$def: class_domain, classes: [day, night]}"
    path = dsdl(tmp_path / "in", fields, rows, more=scenes)
    converted(path, tmp_path / "out", "--images", "none")
    assert samples(tmp_path / "out")[0]["attributes"] == {
        "scene": "night",
        "tags": ["day", "night"],
    }


def test_the_semantic_task_does_not_take_polygons_for_attributes(tmp_path):
    options = ("--from", "coco-panoptic", "--form", "polygon")
    converted(coco_panoptic(tmp_path / "in"), tmp_path / "polygons", *options)
    converted(tmp_path / "polygons", tmp_path / "out", "--task", "semantic")
    assert "attributes" not in samples(tmp_path / "out")[0]


def test_other_labels_follow_the_classes_into_the_attributes(tmp_path):
    label = "Label[dom=Dom]"
    fields = {"image": "Image", "main": label, "tags": f"List[{label}]", "things": "List[Thing]"}
    more = (
        "Thing: {$def: struct, $fields: {label: 'Label[dom=Dom]', polygon: Polygon, on_top: Under}}"
        "\nUnder: {$def: struct, $fields: {of: 'Label[dom=Dom]'}}\n"
    )
    thing = {"label": "car", "polygon": [[[1, 1], [5, 1], [5, 5]]], "on_top": {"of": "road"}}
    row = {"image": "a.jpg", "main": 2, "tags": ["road", "tree", "sky"], "things": [thing]}
    photo(tmp_path / "in/a.jpg")
    source = dsdl(tmp_path / "in", fields, [row], ("road", "car", "tree", "sky"), more)
    mapping = write(tmp_path / "map.yaml", "road: car\ncar: vehicle\ntree: null")
    warnings = converted(source, tmp_path / "out", "--map-classes", mapping)
    assert "labels of removed classes left out of attributes: 1" in warnings
    (sample,) = samples(tmp_path / "out")
    assert sample["attributes"] == {"main": "vehicle", "tags": ["car", "sky"]}
    assert sample["instances"][0]["attributes"] == {"on_top": {"of": "car"}}


@pytest.mark.parametrize("value", ["person", 1, ["person"]])
def test_an_attribute_that_is_only_called_label_stays(tmp_path, value):
    document = coco_document()
    document["annotations"][0]["label"] = value
    converted(coco(tmp_path / "in", document), tmp_path / "dsdl")
    mapping = write(tmp_path / "map.yaml", "person: human")
    converted(tmp_path / "dsdl", tmp_path / "out", "--map-classes", mapping)
    assert samples(tmp_path / "out")[0]["instances"][0]["attributes"]["label"] == value
