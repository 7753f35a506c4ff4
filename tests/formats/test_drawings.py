"""LabelMe's JSON and CVAT's XML."""

import io
import json
from base64 import b64encode
from itertools import groupby

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from PIL import Image
from pycocotools import mask as coco

import dsdlkit
from dsdlkit import DataError
from dsdlkit.formats import drawings, formats_of, splits_of
from dsdlkit.metrics import evaluate
from tests.formats.support import (
    converted,
    names_of,
    objects_of,
    photo,
    raster,
    read_json,
    refused,
    samples,
    write,
)

SIZE = 20, 30
PATCH = np.array([[1, 1, 1], [1, 0, 1], [1, 1, 0], [0, 1, 0]], bool)


def as_base64(pixels):
    Image.fromarray(pixels).save(file := io.BytesIO(), "PNG")
    return b64encode(file.getvalue()).decode()


def shape(label, kind, *numbers, **more):
    points = np.reshape(numbers, (-1, 2)).tolist()
    empty = {"group_id": None, "description": "", "flags": {}, "mask": None}
    return {"label": label, "points": points, "shape_type": kind, **empty, **more}


def labelme(root, *shapes, file="a.json", photo_at="a.jpg", **more):
    if photo_at:
        photo(root / photo_at, *SIZE)
    document = {"version": "5.5.0", "flags": {}, "shapes": shapes, "imagePath": "a.jpg"}
    document |= {"imageData": None, "imageHeight": SIZE[0], "imageWidth": SIZE[1], **more}
    write(root / file, json.dumps(document, indent=2, ensure_ascii=False))
    return root


LABELS = """<meta><job><labels>
<label><name>cat</name><color>#ff0080</color><type>any</type><attributes>
  <attribute><name>tame</name><input_type>checkbox</input_type></attribute>
  <attribute><name>age</name><input_type>number</input_type></attribute>
</attributes></label>
<label><name>dog</name></label><label><name>background</name></label></labels></job></meta>"""


def cvat(root, *elements, meta=LABELS):
    photo(root / "images/a.jpg", *SIZE)
    image = f'<image id="0" name="a.jpg" width="{SIZE[1]}" height="{SIZE[0]}">'
    lines = ["<annotations>", meta.replace("\n", ""), image, *elements, "</image></annotations>"]
    write(root / "annotations.xml", "\n".join(lines))
    return root


def square(label, left, top, right, bottom, more=""):
    points = f"{left},{top};{right},{top};{right},{bottom};{left},{bottom}"
    return f'<polygon label="{label}" points="{points}" {more}/>'


def brush(patch, left, top, more=""):
    runs = [0] * bool(patch.flat[0]) + [len(list(run)) for _, run in groupby(patch.flat)]
    box = f'left="{left}" top="{top}" width="{patch.shape[1]}" height="{patch.shape[0]}"'
    return f'<mask label="cat" rle="{str(runs)[1:-1]}" {box} {more}/>'


def masks_of(root, **options):
    return dsdlkit.load(root, **options)[0].read_instances().masks


def canvas_with(patch, left, top, size=SIZE):
    canvas = np.zeros(np.add(size, 60), bool)
    canvas[30 + top :, 30 + left :][: patch.shape[0], : patch.shape[1]] = patch
    return canvas[30:-30, 30:-30]


@given(
    arrays(bool, array_shapes(min_dims=2, max_dims=2, max_side=7), fill=st.just(True)),
    st.integers(-8, 8),
    st.integers(-8, 8),
    array_shapes(min_dims=2, max_dims=2, max_side=6),
)
def test_a_placed_patch_is_the_rle_of_its_canvas(patch, left, top, size):
    expected = coco.encode(np.asfortranarray(canvas_with(patch, left, top, size), np.uint8))
    assert drawings.placed(patch, left, top, size)["counts"] == expected["counts"].decode()


@given(st.tuples(st.floats(3, 40), st.floats(3, 40)), st.floats(-360, 360))
def test_turned_shapes_cover_the_pixels_of_their_equations(radii, degrees):
    y, x = np.indices((120, 120)) + 0.5 - 60
    turned = (x + 1j * y) * np.exp(-1j * np.radians(degrees))
    corners = [60 - radii[0], 60 + radii[1], 60 + radii[0], 60 - radii[1]]
    for rings, norm in (
        (drawings.ellipse((60, 60), radii, degrees), np.hypot),
        (drawings.rectangle(corners, degrees), np.maximum),
    ):
        mask = raster(rings, (120, 120))
        inner, outer = (
            norm(abs(turned.real) / (radii[0] + by), abs(turned.imag) / (radii[1] + by)) <= 1
            for by in (-0.5, 0.5)
        )
        assert mask[inner].all() and not mask[~outer].any()


def test_labelme_shapes(tmp_path):
    root = labelme(
        tmp_path / "in",
        shape("猫", "rectangle", 6, 5, 2, 1, flags={"tame": True}, description="Tom"),
        shape("dog", None, 1, 1, 9, 1, 9, 9),
        shape("dog", "oriented_rectangle", 5, 0, 9, 4, 5, 8, 1, 4),
        shape("dog", "circle", 15, 10, 18, 14),
        shape("dog", "mask", 20.7, 3.2, 22.7, 6.2, mask=as_base64(PATCH.astype(np.uint8))),
        shape("dog", "point", 1, 1),
        shape("dog", "linestrip", 1, 1, 2, 2, 5, 1),
        flags={"night": True},
    )
    box, triangle, diamond, circle, patch = masks_of(root)
    assert np.array_equal(box, canvas_with(np.ones((4, 4)), 2, 1))
    assert np.array_equal(triangle, raster([[1, 1, 9, 1, 9, 9]], SIZE))
    assert diamond.sum() == 32 and circle.sum() == pytest.approx(25 * np.pi, abs=3)
    assert np.array_equal(patch, canvas_with(PATCH, 20, 3))
    assert "points and lines left out for having no area: 2" in converted(root, tmp_path / "out")
    (sample,) = samples(tmp_path / "out")
    facts = {"flags": {"tame": True}, "description": "Tom", "z_order": 0}
    assert (sample["instances"][0]["label"], sample["instances"][0]["attributes"]) == ("猫", facts)
    assert sample["attributes"] == {"flags": {"night": True}}


def test_cvat_shapes(tmp_path):
    values = {"tame": "false", "age": "2.5", "note": "007"}
    inner = "".join(f'<attribute name="{k}">{v}</attribute>' for k, v in values.items())
    root = cvat(
        tmp_path / "in",
        f'<polygon label="cat" occluded="1" points="1,1;9,1;9,9">{inner}</polygon>',
        '<box label="dog" xtl="2" ytl="6" xbr="10" ybr="8" rotation="90.00"/>',
        '<ellipse label="dog" cx="15" cy="10" rx="8" ry="3" rotation="90"/>',
        brush(PATCH, 28, 3),
        '<box label="dog" xtl="2" ytl="1" xbr="6" ybr="5"/>',
        '<polyline label="dog" points="1,1;2,2"/><cuboid label="dog"/>',
        '<skeleton label="dog"><points label="ear" points="1,1"/></skeleton>',
        '<tag label="dog"/>',
    )
    triangle, upright, ellipse, patch, box = masks_of(root, box_only="fill")
    assert np.array_equal(triangle, raster([[1, 1, 9, 1, 9, 9]], SIZE))
    assert np.array_equal(upright, canvas_with(np.ones((8, 2)), 5, 3))
    assert (ellipse.any(axis=0).sum(), ellipse.any(axis=1).sum()) == (6, 16)
    assert np.array_equal(patch, canvas_with(PATCH, 28, 3)) and box.sum() == 16
    warnings = converted(root, tmp_path / "out", "--to", "coco")
    assert all(f"`{tag}` shapes left out" in warnings for tag in ("polyline", "cuboid", "skeleton"))
    document = read_json(tmp_path / "out/annotations/instances_default.json")
    first, *_, last = document["annotations"]
    assert [first[key] for key in (*values, "occluded")] == [False, 2.5, "007", True]
    assert (last["bbox"], last["segmentation"]) == ([2, 1, 4, 4], [])
    assert not any(each["iscrowd"] for each in document["annotations"])
    assert document["images"][0]["tags"] == [{"label": "dog"}]
    assert document["categories"][0]["color"] == [255, 0, 128]
    assert "--box-only" in refused(root, tmp_path / "o", "--to", "masks", status=1)
    assert "mask left out: 1" in converted(
        root, tmp_path / "o", "--to", "masks", "--box-only", "skip"
    )


def test_a_group_of_one_label_is_one_object(tmp_path):
    group = 'group_id="3"'
    drawn = cvat(
        tmp_path / "cvat",
        square("cat", 0, 0, 2, 2, group),
        brush(PATCH, 9, 9, group),
        f'<box label="cat" xtl="0" ytl="0" xbr="13" ybr="14" {group}/>',
        square("dog", 4, 0, 6, 2, group),
        meta="",
    )
    saved = labelme(
        tmp_path / "labelme",
        shape("cat", "rectangle", 0, 0, 2, 2, group_id=0),
        shape("dog", "rectangle", 4, 0, 6, 2, group_id=0),
        shape("cat", "mask", 9, 9, 11, 12, group_id=0, mask=as_base64(PATCH)),
    )
    cat = canvas_with(np.ones((2, 2)), 0, 0) | canvas_with(PATCH, 9, 9)
    for root in drawn, saved:
        assert np.array_equal(masks_of(root), [cat, canvas_with(np.ones((2, 2)), 4, 0)])
        assert np.array_equal(np.array(names_of(root, task="semantic")["a"]) == "cat", cat)
    assert dsdlkit.load(drawn).records[0].objects[0].bbox == [0, 0, 13, 14]


@pytest.mark.parametrize("task", ["semantic", "instance"])
def test_what_is_drawn_on_top_covers_smaller_objects_too(tmp_path, task):
    drawn = cvat(
        tmp_path / "cvat",
        square("dog", 1, 0, 9, 9, 'z_order="1"'),
        square("cat", 0, 0, 2, 1, 'z_order="-1"'),
        square("cat", 3, 0, 29, 19, 'z_order="1"'),
    )
    boxes = ("cat", 0, 0, 2, 1), ("dog", 1, 0, 9, 9), ("cat", 3, 0, 29, 19)
    saved = labelme(tmp_path / "labelme", *(shape(b[0], "rectangle", *b[1:]) for b in boxes))
    for root in drawn, saved:
        converted(root, dsdl := root.with_suffix(".dsdl"))
        for source in root, dsdl:
            assert names_of(source, task=task)["a"][0][:4] == ["cat", "dog", "dog", "cat"]


def test_background_and_void_are_painted_or_counted(tmp_path):
    boxes = ("cat", 0, 0, 4, 1), ("_background_", 1, 0, 2, 1), ("__ignore__", 3, 0, 5, 1)
    root = labelme(tmp_path / "in", *(shape(b[0], "rectangle", *b[1:]) for b in boxes))
    converted(root, tmp_path / "masks", "--to", "masks")
    assert names_of(tmp_path / "masks")["a"][0][:6] == ["cat", "", "cat", "void", "void", ""]
    assert "void left out: 2" in converted(root, tmp_path / "objects", "--task", "instance")
    assert dsdlkit.load(root).for_training("semantic")[0][1][0, :6].tolist() == [
        1,
        0,
        1,
        255,
        255,
        0,
    ]
    assert "left out" not in converted(root, tmp_path / "out")
    assert dsdlkit.fix(root, tmp_path / "fixed").changes == ()
    for kept in root, tmp_path / "out", tmp_path / "fixed":
        assert evaluate("semantic", kept, tmp_path / "masks/masks")["metrics"]["mIoU"] == 1
        assert dsdlkit.load(kept).for_training()[0][1]["masks"].sum() == 4
    assert dsdlkit.merge([dsdlkit.load(root), dsdlkit.load(tmp_path / "out")]).origin.is_drawn
    for name, *options in ("map", "--form", "map"), ("voc", "--to", "voc"):
        converted(root, tmp_path / name, *options)
        assert names_of(tmp_path / name, task="semantic") == names_of(tmp_path / "masks")


def test_only_void_with_an_area_gives_a_label_map_and_stuff_is_in_that_alone(tmp_path):
    shapes = [shape("cat", "rectangle", 0, 0, 2, 2), shape("sky", "rectangle", 4, 0, 6, 2)]
    root = labelme(tmp_path / "in", *shapes, shape("__ignore__", "point", 9, 9))
    assert dsdlkit.load(root).task == "instance"
    labelme(root, *shapes, shape("__ignore__", "rectangle", 8, 8, 9, 9))
    converted(root, tmp_path / "out", "--things", "cat")
    (sample,) = dsdlkit.load(tmp_path / "out")
    assert len(sample.instances) == 1 and sample.read_labels()[0, :6].tolist() == [1, 1, 0, 0, 2, 2]


def test_a_missing_photo_is_not_replaced_by_its_namesake(tmp_path):
    cat = shape("cat", "rectangle", 0, 0, 2, 2)
    labelme(tmp_path, cat, file="cam1/a.json", photo_at="cam1/a.jpg")
    labelme(tmp_path, cat, file="cam2/a.json", photo_at=None)
    (finding,) = dsdlkit.validate(tmp_path).findings
    assert (finding.code, finding.file) == ("media-missing", str(tmp_path / "cam2/a.json"))


CAT = shape("cat", "rectangle", 0, 0, 2, 2)


@pytest.mark.parametrize(
    ("file", "stated", "found"),
    [
        ("annotations/a.json", "..\\images\\a.jpg", "images/a.jpg"),
        ("annotations/a.json", "a.jpg", "images/a.jpg"),
        ("a.JSON", "C:\\Users\\ann\\a.jpg", "a.jpg"),
        ("a.json", "../../a.jpg", "a.jpg"),
        ("a.json", "IMG_0042.jpg", "a.png"),
    ],
)
def test_labelme_photos_are_found_where_they_were_moved(tmp_path, file, stated, found):
    root = labelme(tmp_path / "in", CAT, file=file, photo_at=found, imagePath=stated)
    assert formats_of(root) == formats_of(root / file) == ["labelme"]
    assert dsdlkit.load(root).records[0].image.name == str(root / found)


def test_an_embedded_photo_needs_no_file_and_tells_the_size(tmp_path):
    pixels = np.arange(600, dtype=np.uint8).reshape(SIZE)
    more = {"imageData": as_base64(pixels), "imageHeight": None, "imageWidth": None}
    converted(labelme(tmp_path / "in", CAT, photo_at=None, **more), tmp_path / "out")
    assert np.array_equal(Image.open(tmp_path / "out/images/a.png"), pixels)


def test_labelme_splits_share_their_classes(tmp_path):
    labelme(tmp_path / "train", CAT | {"label": "dog"})
    labelme(tmp_path / "val", CAT | {"label": " cat "})
    photo(tmp_path / "val/undone.jpg")
    write(tmp_path / "val/settings.json", {"zoom": 2})
    assert splits_of(tmp_path) == ["train", "val"]
    val = dsdlkit.load(tmp_path, "labelme", split="val")
    assert (list(val.classes), len(val)) == (["cat", "dog"], 1)
    assert [note.rpartition("/")[2] for note in val.origin.notes] == ["undone.jpg", "settings.json"]
    write(tmp_path / "labels.txt", "__ignore__\n_background_\ndog\ncat\n")
    assert list(dsdlkit.load(tmp_path, split="val").classes) == ["dog", "cat"]


@pytest.mark.parametrize(
    ("faulty", "cause"),
    [
        (CAT | {"label": "cta"}, "`cta` is not among"),
        (CAT | {"label": None}, "label"),
        (CAT | {"shape_type": "polygon"}, "needs 3 points"),
        (CAT | {"shape_type": "star"}, "no `star`"),
        (CAT | {"points": [[0, 0], [1]]}, "length 2"),
        (CAT | {"points": [[0, 0], [1, 1e9]]}, "past the limit"),
        (CAT | {"points": [[0, 0], [1, "nan"]]}, "not finite"),
        (CAT | {"shape_type": "mask"}, "Base64"),
        (CAT | {"shape_type": "mask", "mask": "AAAA"}, "not an image"),
    ],
)
def test_a_faulty_labelme_shape_is_located(tmp_path, faulty, cause):
    with pytest.raises(DataError, match=cause) as caught:
        list(dsdlkit.load(labelme(tmp_path, CAT, faulty), class_list=["cat"]))
    lines = (tmp_path / "a.json").read_text().splitlines()
    starts = [number for number, line in enumerate(lines, start=1) if line == "    {"]
    assert caught.value.place == f"{tmp_path / 'a.json'}:{starts[1]}:5"


def test_a_truncated_labelme_file_spoils_only_its_own_sample(tmp_path):
    write(labelme(tmp_path, CAT) / "b.json", '{\n"version": "5')
    dataset = dsdlkit.load(tmp_path)
    assert len(dataset[0].read_instances()) == 1
    with pytest.raises(DataError, match=r"b\.json:2"):
        dataset[1]
    write(tmp_path / "a.json", '{"shapes": [{"label": "cat"},\n]}')
    with pytest.raises(DataError, match=r"a\.json:2"):
        dsdlkit.load(tmp_path)


@pytest.mark.parametrize(
    ("faulty", "cause"),
    [
        (square("cow", 0, 0, 2, 2), "`cow` is not among"),
        (square("cat", 0, 0, 2, "x"), "not a number"),
        (square("cat", 0, 0, 2, "inf"), "not finite"),
        (square("cat", 0, 0, 2, 2, 'z_order="top"'), "`z_order` is not a whole"),
        ('<polygon label="cat" points="1,1;2,2"/>', "needs 3 points"),
        ('<polygon label="cat" points="1,1;2;2,3,3"/>', "not `x,y`"),
        ('<ellipse label="cat" cx="1" cy="1" rx="1"/>', "no `ry`"),
        ('<box label="cat" xtl="5" ytl="1" xbr="2" ybr="2"/>', "ends before"),
        (brush(PATCH, 0, 0).replace('"3"', '"4"'), "do not fill"),
        ("<polygon <", "invalid XML"),
    ],
)
def test_a_faulty_cvat_shape_is_located(tmp_path, faulty, cause):
    with pytest.raises(DataError, match=cause) as caught:
        list(dsdlkit.load(cvat(tmp_path, square("cat", 0, 0, 2, 2), faulty)))
    assert (caught.value.file, caught.value.line) == (str(tmp_path / "annotations.xml"), 5)


def test_cvat_for_video_is_refused(tmp_path):
    file = write(tmp_path / "in/annotations.xml", '<annotations>\n<track id="0"/></annotations>')
    assert "CVAT for images" in refused(file, tmp_path / "out", status=1)


def test_real_labelme_files_equal_their_coco_export(shared):
    folder = shared / "exports/labelme"
    ours = objects_of(folder / "data_annotated")
    assert ours == objects_of(folder / "data_dataset_coco", "coco")
    assert sum(map(len, ours.values())) == 12
    theirs = read_json(folder / "data_dataset_coco/annotations.json")["categories"][1:]
    listed = dsdlkit.load(folder / "data_annotated", class_list=folder / "labels.txt").categories
    assert [(c.id, c.name) for c in listed] == [(c["id"], c["name"]) for c in theirs]


def test_a_real_cvat_project(shared, tmp_path):
    folder = shared / "exports/cvat"
    assert splits_of(folder) == ["Test", "Train", "Validation"]
    warnings = converted(folder, tmp_path / "out", "--split", "Train", "--to", "coco")
    assert "`polyline` shapes left out" in warnings and "`points` shapes left out" in warnings
    box, triangle = read_json(tmp_path / "out/annotations/instances_Train.json")["annotations"]
    assert [box[key] for key in ("bbox", "a1", "a3", "a4")] == [[0, 2, 4, 2], True, "0003", 2.4]
    assert triangle["segmentation"] == [[1, 2, 3, 4, 6, 5]]
