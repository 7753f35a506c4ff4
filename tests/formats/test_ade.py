import json

import pytest

from dsdlkit.formats import open_source
from dsdlkit.maps import decode_rle
from tests.formats.support import converted, names_of, photo, pixels, refused, samples, save, write

COLOURS = [[(0, 0, 0), (10, 56, 40), (10, 56, 80), (120, 7, 120), (0, 56, 160)]]
OBJECTS = [
    ("building, edifice", 312, [0, 128, 255, 0, 0]),
    ("building, edifice", 312, [0, 255, 0, 0, 0]),
    ("St. Bernard", 3079, [0, 0, 0, 255, 0]),
    ("café", 56, [0, 0, 0, 0, 255]),
    ("door", 774, [0, 0, 255, 0, 0]),
]


def add_image(folder, name, colours, objects):
    photo(folder / f"{name}.jpg", 1, 5)
    save(folder / f"{name}_seg.png", colours)
    listed = []
    for number, (label, index, mask) in enumerate(objects):
        path = f"{name}/instance_{number:03}_{name}.png"
        save(folder / path, [mask])
        is_part = label == "door"
        listed.append(
            {
                "id": number,
                "name": label,
                "name_ndx": index,
                "occluded": "yes" if 128 in mask else [],
                "parts": {"part_level": int(is_part), "ispartof": 0 if is_part else []},
                "instance_mask": path,
                "polygon": {"x": [2, 3, 3, 2], "y": [0, 0, 1, 1]}
                if number == 0
                else {"x": 1, "y": 0},
            }
        )
    document = {"annotation": {"scene": ["outdoor", "street"], "object": listed}}
    write(folder / f"{name}.json", json.dumps(document, ensure_ascii=False).encode("latin-1"))


@pytest.fixture
def root(tmp_path):
    images = tmp_path / "in/ADE20K_2021_17_01/images/ADE"
    add_image(images / "training/urban/street", "a", COLOURS, OBJECTS)
    add_image(images / "validation/home/hall", "b", [[(0, 2, 9)] * 5], [("wall", 2, [255] * 5)])
    return tmp_path / "in"


def test_objects_parts_occlusion_and_scenes_survive(root, tmp_path):
    options = ("--from", "ade20k", "--split", "training", "--task", "instance")
    out = tmp_path / "out"
    assert converted(root, out, *options) == ""
    (sample,) = samples(out)
    assert pixels(out / sample["semantic_map"]).tolist() == [[65535, 312, 312, 3079, 56]]
    assert pixels(out / sample["instance_map"]).tolist() == [[0, 2, 1, 3, 4]]
    assert sample["attributes"] == {"scene": ["outdoor", "street"]}
    first = sample["segments"][0]
    assert (first["source_id"], first["occluded"], first["attributes"]["blue"]) == (0, True, 80)
    assert decode_rle(first["hidden_rle"]).tolist() == [[0, 1, 0, 0, 0]]
    (part,) = sample["parts"]
    assert (part["label"], part["part_of"]) == ("door", 0)
    assert decode_rle(part["rle"]).tolist() == [[0, 0, 1, 0, 0]]
    assert sample["outlines"][1]["polygon"] == [[1, 0]]
    assert names_of(out)["a"] == [["void", *["building, edifice"] * 2, "St. Bernard", "café"]]
    converted(out, again := tmp_path / "again")
    assert samples(again) == samples(out)


def test_splits_share_one_domain(root):
    first, second = (open_source(root, "ade20k", "semantic", s) for s in ("training", "validation"))
    assert first.categories == second.categories
    assert [c.id for c in first.categories if not c.placeholder] == [2, 56, 312, 774, 3079]


def test_without_instance_files_outlines_find_their_objects(root, tmp_path):
    for path in root.rglob("instance_*.png"):
        path.unlink()
    converted(
        root, tmp_path / "out", "--from", "ade20k", "--split", "training", "--task", "instance"
    )
    assert samples(tmp_path / "out")[0]["segments"][0]["attributes"]["blue"] == 80


@pytest.mark.parametrize(
    "change",
    [{"instance_mask": []}, {"polygon": None}, {"parts": []}, {"name": []}, {"name_ndx": 312.0}],
)
def test_matlab_may_write_any_field_in_another_type(root, tmp_path, change):
    file = next(root.rglob("a.json"))
    document = json.loads(file.read_text("latin-1"))
    document["annotation"]["object"][0] |= change
    write(file, document)
    options = ("--from", "ade20k", "--split", "training", "--task", "instance")
    assert converted(root, tmp_path / "out", *options) == ""
    first = samples(tmp_path / "out")[0]["segments"][0]
    assert (first["label"], first["attributes"]["blue"]) == ("building, edifice", 80)


def test_a_class_that_no_file_names_is_refused(root, tmp_path):
    save(next(root.rglob("a_seg.png")), [[(250, 0, 1)] * 5])
    options = ("--from", "ade20k", "--split", "training", "--task", "semantic")
    assert "class 6400" in refused(root, tmp_path / "out", *options, status=1)


def test_benchmark_keeps_whole_names_and_makes_zero_void(tmp_path):
    root = tmp_path / "in/ADEChallengeData2016"
    write(root / "objectInfo150.txt", "Idx\tRatio\tName\n1\t0.2\twall\n2\t0.1\tbuilding, edifice\n")
    write(root / "sceneCategories.txt", "a airport_terminal\n")
    photo(root / "images/validation/a.jpg", 1, 3)
    save(root / "annotations/validation/a.png", [[0, 1, 2]])
    converted(tmp_path / "in", out := tmp_path / "out", "--from", "ade150")
    assert names_of(out) == {"a": [["void", "wall", "building, edifice"]]}
    assert open_source(out).classes.protocol == "ade150"
    assert samples(out)[0]["attributes"] == {"scene": "airport_terminal"}


def test_scene_parsing_says_which_photos_have_no_map(tmp_path):
    root = tmp_path / "in"
    write(root / "objectInfo150.txt", "Idx\tName\n1\twall\n2\tsky\n")
    save(root / "annotations/validation/a.png", [[1, 2]])
    for name in "ab":
        photo(root / f"images/validation/{name}.jpg", 1, 2)
    assert "left out 1 image with no map: b" in converted(root, tmp_path / "out")
