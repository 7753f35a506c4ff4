"""What `validate` says that `fix` repairs in a malformed value, `fix` repairs."""

import pytest

import dsdlkit
from tests.datasets import SQUARE, dataset, findings, photo

SHORT_BOX, FLAT, LINE = [0, 0, 4], [1, 1, 5, 1, 5, 5, 1, 5], [[1, 1], [5, 1]]
RLE = {"size": [8, 8], "counts": "94400000g0"}
THING = {"label": "Label[Dom]", "polygon?": "Polygon", "bbox?": "BBox"}
INNER = {
    "Head": {"bbox?": "BBox", "polygon?": "Polygon"},
    "Place": {"bbox": "BBox"},
    "Rle": {"size": "ImageShape", "counts": "Str"},
}


def check_promise(folder, fields, thing, promise):
    """The object has an error, and `fix` removes it just where its finding says so."""
    path = dataset(
        folder / "in",
        {"image": "Image", "things": "List[Thing]"},
        [{"image": "a.png", "things": [{"label": "things.car", **thing}]}],
        classes=["things.car"],
        structs={"Thing": fields, **INNER},
        files={"a.png": photo(8, 8)},
    )
    key = list(thing)[-1]

    def errors(path):
        found = (each for each in findings(path) if each.severity == "error")
        return [each for each in found if f"/0/{key}" in each.pointer]

    assert {each.fix for each in errors(path)} == {promise}
    dsdlkit.fix(path, folder / "out", unsafe_fixes=promise == "unsafe", workers=1)
    assert bool(errors(folder / "out")) == (promise is None)


@pytest.mark.parametrize("box", [SHORT_BOX, "0 0 4 4", [0, 0, 4, "4"], {}], ids=str)
@pytest.mark.parametrize(
    ("more", "promise"),
    [({}, "safe"), ({"face?": "BBox"}, None), ({"head?": "Head"}, None), ({"a?": "Polygon"}, None)],
    ids=str,
)
def test_a_box_is_measured_only_where_it_is_that_of_the_mask(tmp_path, box, more, promise):
    check_promise(tmp_path, THING | more, {"polygon": SQUARE, "bbox": box}, promise)


@pytest.mark.parametrize(
    ("polygon", "promise"),
    [(FLAT, "safe"), (None, None), ([], None), ([LINE], None), (FLAT[1:], None), ("a", None)],
    ids=str,
)
def test_a_box_needs_a_mask_to_measure(tmp_path, polygon, promise):
    check_promise(tmp_path, THING, {"polygon": polygon, "bbox": SHORT_BOX}, promise)


@pytest.mark.parametrize(("polygon", "promise"), [(SQUARE, "safe"), (None, None), ([], None)])
def test_a_reversed_box_needs_one_too(tmp_path, polygon, promise):
    check_promise(tmp_path, THING, {"polygon": polygon, "bbox": [5, 5, -4, -4]}, promise)


@pytest.mark.parametrize(
    ("type_", "mask", "promise"),
    [
        ("Rle", RLE, "safe"),
        ("Rle", None, None),
        ("Rle", {"size": [8, 8]}, None),
        ("List[Polygon]", [SQUARE], "safe"),
        ("List[Polygon]", [SQUARE, "a"], None),
        ("List[Polygon]", 3, None),
    ],
    ids=str,
)
def test_any_kind_of_mask_gives_a_box(tmp_path, type_, mask, promise):
    fields = {"label": "Label[Dom]", "mask?": type_, "bbox": "BBox"}
    check_promise(tmp_path, fields, {"mask": mask, "bbox": SHORT_BOX}, promise)


def test_the_only_box_may_be_in_a_struct_of_its_own(tmp_path):
    fields = {"label": "Label[Dom]", "polygon": "Polygon", "place": "Place"}
    check_promise(tmp_path, fields, {"polygon": SQUARE, "place": {"bbox": SHORT_BOX}}, "safe")


@pytest.mark.parametrize(
    ("polygon", "promise"),
    [
        (FLAT, "safe"),
        ([FLAT, FLAT], "safe"),
        ([*SQUARE, LINE], "safe"),
        ([LINE], "safe"),
        (FLAT[:4], None),
        (FLAT[1:], None),
        ([*FLAT, 1, "1"], None),
        ([FLAT, *SQUARE], None),
        ([LINE, [[1, 1], [5, 1], [5]]], None),
    ],
    ids=str,
)
def test_a_polygon_is_rewritten_only_if_it_is_all_points(tmp_path, polygon, promise):
    check_promise(tmp_path, THING, {"polygon": polygon}, promise)


@pytest.mark.parametrize(
    ("label", "promise"),
    [("things.Car", "unsafe"), (0, "unsafe"), (0.0, None), ("boat", None), (9, None)],
    ids=str,
)
def test_a_label_is_guessed(tmp_path, label, promise):
    check_promise(tmp_path, THING, {"polygon": SQUARE, "label": label}, promise)
