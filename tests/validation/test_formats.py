"""Each format, with one fault of every kind: all come in one run, at their own lines."""

import json
import pickle
from io import BytesIO
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import dsdlkit
from dsdlkit.formats import ReadOptions
from dsdlkit.formats.read_faults import ReadFaults, with_lines
from dsdlkit.maps import encode_coco_panoptic
from tests.datasets import findings, grey, photo, write
from tests.support import run

PHOTO, RING = photo(8, 8), [1, 1, 5, 1, 5, 5]
ONES = np.ones((8, 8), np.uint8)


def with_pixel(value, base=ONES):
    plane = base.copy()
    plane[0, 0] = value
    return plane


def cut_short(pixels):
    Image.fromarray(pixels).save(buffer := BytesIO(), "PNG")
    return buffer.getvalue()[:-24]


class Planted:
    """Files, and the finding that each planted fault is to get."""

    def __init__(self, folder):
        self.folder, self.expected = folder, []

    def text(self, name, *lines):
        """A line is its text, or its text and the code of its fault."""
        pairs = [(line, None) if isinstance(line, str) else line for line in lines]
        self.expected += [(code, name, n) for n, (_, code) in enumerate(pairs, start=1) if code]
        write(self.folder, {name: "\n".join(text for text, _ in pairs)})

    def json(self, name, **sections):
        """Each item of a list has a line of its own, and is a value or a value and a code."""
        lines = ["{"]
        for key, items in sections.items():
            pairs = [item if isinstance(item, tuple) else (item, None) for item in items]
            rows = [
                (json.dumps(v) + "," * (n < len(pairs)), c) for n, (v, c) in enumerate(pairs, 1)
            ]
            lines += [f'"{key}": [', *rows, "],"]
        self.text(name, *lines[:-1], "]}")

    def files(self, files, code=None):
        write(self.folder, files)
        self.expected += [(code, name, None) for name in files if code]

    def check(self):
        for workers in (1, 2):
            found = findings(self.folder, workers=workers, fold=False)
            places = [
                (f.code, Path(f.file).relative_to(self.folder).as_posix(), f.line) for f in found
            ]
            assert sorted(places, key=str) == sorted(self.expected, key=str)
        written = dsdlkit.write_report(self.folder, self.folder.parent / "report", workers=1)
        assert len(written.validation.findings) >= len(self.expected)
        assert list(written.page.parent.glob("samples/*-small.jpg"))
        self.check_repairs()

    def check_repairs(self):
        copy, again, converted = (self.folder.with_name(name) for name in ("a", "b", "c"))
        done = dsdlkit.fix(self.folder, copy, unsafe_fixes=True, skip_invalid=True, workers=1)
        assert dsdlkit.validate(copy).valid and done.written.samples and done.left_out
        assert (copy / "left-out.txt").read_text("utf-8").count("\n") == len(done.left_out)
        second = dsdlkit.fix(copy, again, unsafe_fixes=True, skip_invalid=True, workers=1)
        assert (second.changes, second.left_out) == ((), ())
        how = {"task": done.written.task, "options": ReadOptions(box_only="fill"), "workers": 1}
        dsdlkit.convert(self.folder, converted, skip_invalid=True, **how)
        assert dsdlkit.validate(converted).valid


@pytest.fixture
def planted(tmp_path, monkeypatch):
    monkeypatch.setattr("dsdlkit.report.page.get_plotlyjs", str)
    monkeypatch.setattr("dsdlkit.report.thumbnails._LONGEST_SIDE", 24)
    return Planted(tmp_path / "数据 set")


def image(number, name=None, **changes):
    return {"id": number, "file_name": f"{name or number}.png", "height": 8, "width": 8, **changes}


def annotation(number, **changes):
    return {"id": number, "image_id": 1, "category_id": 1, "segmentation": [RING], **changes}


def plant_coco(planted):
    planted.json(
        "annotations/instances_train.json",
        images=[
            image(1),
            image(2),
            (image(2, "other"), "duplicate-id"),
            (image(3), "media-missing"),
            (image(4, width=9), "size-mismatch"),
            (image(5, height="tall"), "wrong-type"),
            ({"id": 6}, "missing-field"),
            (image(7, 1), "duplicate-image"),
            image(8),
            (image(9, "../../x"), "media-outside-root"),
            image(10),
        ],
        annotations=[
            annotation(1),
            (annotation(1), "duplicate-annotation-id"),
            (annotation(2, image_id=99), "unknown-image"),
            annotation(3, image_id=5),
            (annotation(4, category_id=9), "unknown-label"),
            ({"id": 5, "category_id": 1}, "missing-field"),
            (annotation(6, segmentation="none"), "wrong-type"),
            (annotation(7, segmentation=[RING[1:]]), "wrong-length"),
            (annotation(8, bbox=[1, 1, -4, 4]), "out-of-range"),
            (annotation(9, bbox=[5, 5, 1, 1]), "box-misses-polygon"),
            (annotation(10, segmentation=[[1, 1, 30, 1, 5, 5]]), "outside-image"),
            (annotation(11, segmentation=[[1, 1, 2, 2]]), "zero-area"),
            (annotation(12, segmentation=[], bbox=[1, 1, 2, 2]), "object-without-mask"),
            (annotation(13, segmentation={"size": [8, 8], "counts": [3]}), "invalid-rle"),
            (annotation(14, segmentation={"size": [2, 2], "counts": [1, 3]}), "size-mismatch"),
            annotation(15, image_id=10),
        ],
        categories=[{"id": 1, "name": "car"}, ({"id": 2}, "missing-field")],
    )
    planted.files({f"train/{name}.png": PHOTO for name in (1, 2, 4, 5, "other")})
    planted.files({"train/10.png": PHOTO + 1})
    planted.files({"train/8.png": cut_short(PHOTO)}, "media-truncated")


def test_coco(planted):
    plant_coco(planted)
    planted.json(
        "annotations/instances_val.json",
        images=[(image(1, "copy"), "image-in-several-splits")],
        annotations=[(annotation(1, category_id=0), "unknown-label")],
        categories=[{"id": 1, "name": "car"}],
    )
    planted.files({"val/copy.png": PHOTO})
    planted.check()


def test_coco_panoptic(planted):
    def segments(number, *listed):
        rows = [{"id": each, "category_id": category} for each, category in listed]
        return {"image_id": number, "file_name": f"{number}.png", "segments_info": rows}

    planted.json(
        "annotations/panoptic_val.json",
        images=[*map(image, range(1, 9)), (image(9), "missing-field"), image(10)],
        annotations=[
            segments(1, (1, 1), (2, 2)),
            (segments(2, (1, 1), (2, 7)), "unknown-label"),
            (segments(3, (1, 1), (2, 2), (2, 1)), "duplicate-id"),
            (segments(4, (1, 1), (2, 2), (3, 1)), "zero-area"),
            segments(5, (1, 1)),
            (segments(6, (1, 1)), "media-missing"),
            segments(7, (1, 1)),
            ({"image_id": 8}, "missing-field"),
            segments(10, (1, 1)),
            (segments(10, (1, 1)), "duplicate-id"),
            (segments(11), "unknown-image"),
        ],
        categories=[{"id": 1, "name": "sky", "isthing": 0}, {"id": 2, "name": "car", "isthing": 1}],
    )
    both, name = encode_coco_panoptic(with_pixel(2)), "annotations/panoptic_val/{}.png".format
    planted.files({f"val/{number}.png": PHOTO for number in range(1, 11)})
    planted.files({name(number): both for number in range(1, 5)})
    planted.files({name(5): both}, "pixel-outside-domain")
    planted.files({name(7): encode_coco_panoptic(ONES[1:])}, "size-mismatch")
    planted.check()


def test_voc(planted):
    names = "fine", "value", "small", "cut", "spans", "xml", "broken"
    planted.text(
        "ImageSets/Segmentation/val.txt",
        *names,
        ("fine", "duplicate-id"),
        ("lost", "media-missing"),
    )
    planted.files({f"JPEGImages/{name}.png": PHOTO for name in names})
    planted.files({f"SegmentationClass/{name}.png": ONES for name in (*names, "lost")})
    planted.files({f"SegmentationObject/{name}.png": ONES for name in (*names, "lost")})
    planted.files({"SegmentationClass/value.png": with_pixel(77)}, "pixel-outside-domain")
    planted.files({"SegmentationObject/small.png": ONES[1:]}, "size-mismatch")
    planted.files({"SegmentationClass/cut.png": cut_short(ONES)}, "media-truncated")
    planted.files({"SegmentationClass/spans.png": with_pixel(2)})
    planted.files({"SegmentationObject/spans.png": ONES}, "instance-spans-classes")
    planted.text(
        "Annotations/xml.xml",
        "<annotation>",
        ("<size><width>9</width><height>8</height></size>", "size-mismatch"),
        "<object><name>aeroplane</name></object>",
        ("<object><name>zebra</name></object>", "unknown-label"),
        "</annotation>",
    )
    planted.text("Annotations/broken.xml", "<annotation>", ("</other>", "invalid-syntax"))
    planted.check()


def test_trainval_is_no_leak_and_is_counted_once(planted):
    for split, names in {"train": "a", "val": "b", "trainval": "ab"}.items():
        planted.text(f"ImageSets/Segmentation/{split}.txt", *names)
    for value, name in enumerate("ab"):
        planted.files(
            {f"JPEGImages/{name}.png": PHOTO + value, f"SegmentationClass/{name}.png": ONES}
        )
    written = dsdlkit.write_report(planted.folder, planted.folder.parent / "report")
    assert (written.validation.samples, written.validation.counts) == (4, {})
    assert 'data-value="128"' in written.page.read_text(encoding="utf-8")


def test_cityscapes(planted):
    def name(frame, kind):
        return f"gtFine/val/x/{frame}_gtFine_{kind}"

    road, frames = np.full((8, 8), 7, np.uint16), "abcdefg"
    planted.files({f"leftImg8bit/val/x/{frame}_leftImg8bit.png": PHOTO for frame in frames[:-1]})
    planted.files({"leftImg8bit/val/x/z_leftImg8bit.png": PHOTO}, "unpaired-file")
    planted.files({name(f, k): road for f in frames for k in ("labelIds.png", "instanceIds.png")})
    planted.files({name("a", "instanceIds.png"): with_pixel(99, road)}, "pixel-outside-domain")
    planted.files({name("b", "instanceIds.png"): with_pixel(7001, road)}, "instance-on-stuff")
    planted.files({name("c", "labelIds.png"): with_pixel(8, road)}, "maps-disagree")
    planted.files({name("d", "labelIds.png"): road[1:]}, "size-mismatch")
    planted.files({name("e", "labelIds.png"): with_pixel(255, road)}, "pixel-outside-domain")
    planted.expected.append(("maps-disagree", name("e", "labelIds.png"), None))
    planted.files({name("g", "instanceIds.png"): road}, "media-missing")
    outlines = [({"label": "road"}, "missing-field"), ({"label": 7, "polygon": []}, "wrong-type")]
    planted.json(name("f", "polygons.json"), objects=outlines)
    planted.check()


def test_ade20k(planted):
    def seg(label):
        return np.dstack([ONES * 0, ONES * label, ONES * 9])

    name = "images/ADE/training/{}".format
    sound = json.dumps({"id": 0, "name": "wall", "name_ndx": 3})
    planted.files({name(f"{each}.jpg"): PHOTO for each in "abcdg"})
    planted.files({name(f"{each}_seg.png"): seg(3) for each in "abg"})
    planted.files({name("c_seg.png"): seg(4)}, "pixel-outside-domain")
    planted.files({name("d_seg.png"): seg(3)[1:]}, "size-mismatch")
    planted.files({name("e_seg.png"): seg(3)}, "media-missing")
    planted.files({name(f"{each}.json"): {"annotation": {}} for each in "cde"})
    planted.files({name("f.json"): {"annotation": {}}}, "unpaired-file")
    start = '{"annotation": {"object": ['
    planted.text(name("a.json"), start, f"{sound},", ('{"name": "x"}', "missing-field"), "]}}")
    planted.text(name("g.json"), start, sound, "]}}")
    planted.text(name("b.json"), start, ("oops", "invalid-syntax"))
    planted.check()


def plant_maps(planted, photos, masks):
    planted.files({f"{photos}/{name}.jpg": PHOTO for name in ("fine", "value", "small", "cut")})
    planted.files({f"{photos}/bare.jpg": PHOTO}, "unpaired-file")
    planted.files({f"{photos}/fine.png": PHOTO}, "duplicate-id")
    planted.files({f"{masks}/fine.png": with_pixel(2)})
    planted.files({f"{masks}/value.png": with_pixel(77)}, "pixel-outside-domain")
    planted.files({f"{masks}/small.png": ONES[1:]}, "size-mismatch")
    planted.files({f"{masks}/cut.png": cut_short(ONES)}, "media-truncated")
    planted.files({f"{masks}/lost.png": ONES}, "media-missing")


def test_ade150(planted):
    planted.text("objectInfo150.txt", "Idx\tName", "1\twall", "2\tsky")
    plant_maps(planted, "images/validation", "annotations/validation")
    planted.check()


def test_masks(planted):
    planted.text("classes.txt", "road", "car")
    plant_maps(planted, "images", "masks")
    planted.files({f"images/{name}.jpg": PHOTO for name in ("lossy", "colour")})
    planted.files({"masks/lossy.jpg": ONES}, "map-lossy-format")
    planted.files({"masks/colour.png": np.dstack([ONES, ONES, ONES * 9])}, "map-not-single-channel")
    planted.files({"masks/fine_mask.png": ONES}, "duplicate-id")
    planted.check()


def test_yolo(planted):
    triangle = "0.1 0.1 0.6 0.1 0.6 0.6"
    planted.text("data.yaml", "names: [car]", "train:", "- train.txt", ("- gone", "file-missing"))
    photos = (f"images/{name}.png" for name in ("a", "lost", "cut", "fine"))
    planted.text("train.txt", *photos, ("notes", "invalid-value"))
    planted.files(
        {"images/a.png": PHOTO, "images/fine.png": PHOTO, "labels/fine.txt": f"0 {triangle}"}
    )
    planted.files({"images/cut.png": cut_short(PHOTO)}, "media-truncated")
    planted.expected.append(("media-missing", "images/lost.png", None))
    planted.files({"labels/stray.txt": f"0 {triangle}"}, "unpaired-file")
    planted.text("labels/lost.txt", (f"3 {triangle}", "unknown-label"))
    planted.text(
        "labels/a.txt",
        f"0 {triangle}",
        "",
        (f"1 {triangle}", "unknown-label"),
        (f"car {triangle}", "wrong-type"),
        (f"0 {triangle} 0.5", "wrong-length"),
        ("0 10 10 60 10 60 60", "out-of-range"),
        ("0 0.5 0.5 0.2 0.2", "object-without-mask"),
        ("0 0.1 0.1 0.2 0.2 0.3 0.3", "zero-area"),
    )
    planted.check()


def test_labelme(planted):
    def shape(**changes):
        return {"label": "car", "points": np.reshape(RING, (3, 2)).tolist(), **changes}

    planted.text("classes.txt", "background", "car")
    planted.files({f"{name}.png": PHOTO for name in "abd"})
    planted.files({"bare.png": PHOTO}, "unpaired-file")
    planted.files({"e.png": PHOTO, "e.json": {"shapes": [shape()]}})
    planted.json(
        "a.json",
        shapes=[
            shape(),
            (shape(label="cra"), "unknown-label"),
            (shape(points=[[1, 1], [2, 2]]), "too-few-points"),
            (shape(shape_type="star"), "invalid-value"),
            ({"label": "car"}, "missing-field"),
            (shape(points=[[1, 1], [30, 1], [5, 5]]), "outside-image"),
        ],
    )
    start, width = '{"shapes": [],', '"imageWidth": 8}'
    planted.text(
        "b.json", start, '"imagePath": "b.png",', ('"imageHeight": 9,', "size-mismatch"), width
    )
    planted.text(
        "c.json", start, ('"imagePath": "c.png",', "media-missing"), '"imageHeight": 8,', width
    )
    planted.text("d.json", start, ("oops", "invalid-syntax"))
    planted.check()


def test_cvat(planted):
    def opening(name, width=8):
        return f'<image name="{name}.png" width="{width}" height="8">'

    def polygon(points="1,1;5,1;5,5", label="car"):
        return f'<polygon label="{label}" points="{points}"/>'

    planted.files({f"images/{name}.png": PHOTO for name in "abd"})
    planted.text(
        "annotations.xml",
        "<annotations><meta><job><labels><label><name>car</name></label></labels></job></meta>",
        opening("a"),
        polygon(),
        (polygon(label="cra"), "unknown-label"),
        (polygon("1,1;2,2"), "too-few-points"),
        (polygon("1,1;x,2;3,3"), "wrong-type"),
        (polygon("1,1;30,1;5,5"), "outside-image"),
        ('<polygon label="car"/>', "missing-field"),
        ('<box label="car" xtl="1" ytl="1" xbr="4" ybr="4"/>', "object-without-mask"),
        ('<box label="car" xtl="4" ytl="1" xbr="1" ybr="4"/>', "reversed-bounds"),
        ('<mask label="car" rle="1, 1" left="0" top="0" width="2" height="2"/>', "invalid-rle"),
        "</image>",
        (opening("b", 9) + "</image>", "size-mismatch"),
        (opening("c") + "</image>", "media-missing"),
        (opening("d", 0) + "</image>", "out-of-range"),
        (opening("a") + "</image>", "duplicate-image"),
        "</annotations>",
    )
    planted.check()


def test_what_only_the_user_can_settle_hides_no_other_fault(planted):
    planted.text("classes.txt", "background", "crack")
    planted.files({"images/a.png": PHOTO, "masks/a.png": with_pixel(255, ONES * 0)})
    planted.files({"masks/b.png": grey([[255]])})
    assert dsdlkit.validate(planted.folder).counts == {"binary-masks": 1, "media-missing": 1}
    assert run("validate", planted.folder, "--binary", "--ignore", "media-missing").status == 0
    with pytest.raises(dsdlkit.DataError, match="binary masks"):
        dsdlkit.formats.open_source(planted.folder, options=ReadOptions(faults=ReadFaults()))


def test_a_reader_that_goes_on_leaves_out_what_is_faulty(planted):
    plant_coco(planted)
    with pytest.raises(dsdlkit.DataError) as first:
        dsdlkit.load(planted.folder)
    assert (first.value.code, first.value.line) == ("duplicate-id", 5)
    faults = ReadFaults()
    dataset = dsdlkit.formats.open_source(planted.folder, options=ReadOptions(faults=faults))
    samples = list(pickle.loads(pickle.dumps(dataset.records)))
    assert [each.image_id for each in samples] == [1, 2, 3, 4, 7, 8, 9, 10]
    assert [each.source_id for each in samples[0].objects] == [1, 1, 7, *range(9, 15)]
    errors = with_lines([*faults.found, *(error for each in samples for error in each.faults)])
    reported = {(error.code, "annotations/instances_train.json", error.line) for error in errors}
    assert len(reported) == 10
    assert reported <= set(planted.expected)


def test_the_output_names_the_format_and_each_split(planted):
    for split, value in ("train", 1), ("val", 9):
        planted.files(
            {f"images/{split}/a.png": PHOTO + value, f"masks/{split}/a.png": ONES * value}
        )
    planted.text("classes.txt", "background", "road")
    outcome = run("validate", planted.folder)
    assert (outcome.status, "read as `masks`" in outcome.out) == (1, True)
    assert "(sample 0 of val)" in outcome.out
    chosen = run("validate", planted.folder, "--from", "masks", "--split", "train", "--format=json")
    assert [(f["format"], f["split"], f["samples"]) for f in chosen.json["files"]] == [
        ("masks", "train", 1)
    ]
    assert chosen.status == 0


@pytest.mark.parametrize("name", ["voc", "cityscapes", "ade20k", "ade150", "coco", "coco-panoptic"])
def test_real_samples_have_no_error(shared, name):
    report = dsdlkit.validate(shared / "data" / name)
    assert {file.format for file in report.files} == {name}
    assert report.samples > 1
    assert set(report.counts) <= {"unused-class"}
