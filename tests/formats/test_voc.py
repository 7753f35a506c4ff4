import numpy as np
import pytest
from PIL import Image

import dsdlkit
from dsdlkit.formats import ReadOptions, open_source
from dsdlkit.formats.xml import parse_elements
from tests.formats import support
from tests.formats.support import converted, names_of, pixels, refused, samples, save, write
from tests.support import run

INSTANCES = ("--from", "voc", "--split", "val", "--task", "instance")


@pytest.fixture
def root(tmp_path):
    return support.voc(tmp_path / "in")


def test_indices_borders_and_object_facts_are_kept(root, tmp_path):
    assert converted(tmp_path / "in", tmp_path / "out", *INSTANCES) == ""
    (sample,) = samples(tmp_path / "out")
    assert np.array_equal(pixels(tmp_path / "out" / sample["semantic_map"]), support.VOC_CLASSES)
    assert np.array_equal(pixels(tmp_path / "out" / sample["instance_map"]), support.VOC_OBJECTS)
    first, without_pixels, *_ = sample["segments"]
    assert (first["label"], first["occluded"]) == ("person", True)
    assert first["attributes"]["part"] == [{"name": "head"}, {"name": "hand"}]
    assert (without_pixels["label"], without_pixels["instance"]) == ("dog", 2)
    assert support.settings(tmp_path / "out")["source"] == {"format": "voc", "split": "val"}


@pytest.mark.parametrize("task", ["semantic", "instance"])
def test_round_trip(root, tmp_path, task):
    converted(root, tmp_path / "dsdl", "--from", "voc", "--split", "val", "--task", task)
    back = tmp_path / "back"
    assert converted(tmp_path / "dsdl", back, "--to", "voc") == ""
    for folder in ["SegmentationClass", *["SegmentationObject"] * (task == "instance")]:
        assert np.array_equal(pixels(back / folder / "a.png"), pixels(root / folder / "a.png"))
        with Image.open(back / folder / "a.png") as image:
            assert image.getpalette()[3 * 15 : 3 * 16] == [192, 128, 128]
    assert (
        parse_elements((back / "Annotations/a.xml").read_bytes()).plain()
        == parse_elements(support.VOC_XML.encode()).plain()
    )
    assert (back / "ImageSets/Segmentation/val.txt").read_text() == "a\n"
    assert (back / "JPEGImages/a.jpg").read_bytes() == (root / "JPEGImages/a.jpg").read_bytes()


def test_choices_are_needed_only_where_there_are_some(root, tmp_path):
    out = tmp_path / "out"
    assert "--task" in refused(root, out, "--from", "voc", "--split", "val", status=2)
    assert "did you mean `val`" in refused(root, out, "--from", "voc", "--split", "vall", status=2)
    converted(root, out, "--from", "voc", "--split", "classonly")


@pytest.mark.parametrize("text", ["\ufeffa\r\n\r\nb\r\n", " a \nb.jpg", "# ids\na\rb"])
def test_split_lists_as_people_save_them(root, text):
    write(root / "ImageSets/Segmentation/val.txt", text)
    assert [r.name for r in open_source(root, "voc", "semantic", "val").records] == ["a", "b"]


@pytest.mark.parametrize(
    ("path", "content", "complaint"),
    [
        ("ImageSets/Segmentation/val.txt", "a\na\n", "listed on line 1 too"),
        ("ImageSets/Segmentation/val.txt", "a\nzz\n", "zz.png"),
        ("ImageSets/Segmentation/val.txt", "a\n../../../x\n", "outside the media root"),
        ("ImageSets/Segmentation/val.txt", "a".encode("utf-16"), "not UTF-8"),
        ("Annotations/a.xml", "<annotation>\n<a></annotation>", "a.xml:2:"),
        ("Annotations/a.xml", '<!DOCTYPE a [<!ENTITY b "c">]><a>&b;</a>', "document type"),
        ("Annotations/a.xml", "<a>" * 500 + "</a>" * 500, "limit"),
        ("SegmentationClass/a.png", b"\x89PNG\r\n\x1a\n", "a.png"),
    ],
)
def test_damaged_files_are_named(root, tmp_path, path, content, complaint):
    write(root / path, content)
    assert complaint in refused(root, tmp_path / "out", *INSTANCES, status=1)


@pytest.mark.parametrize(
    ("array", "complaint"),
    [
        (np.full((6, 8), 21), "the value 21"),
        (np.full((6, 8, 3), (9, 8, 7)), "the colour (9, 8, 7)"),
        (np.zeros((3, 8)), "8x3"),
        (np.tile([1, 2], (6, 4)), "two classes"),
    ],
)
def test_wrong_class_masks_are_refused(root, tmp_path, array, complaint):
    save(root / "SegmentationClass/a.png", array)
    assert complaint in refused(root, tmp_path / "out", *INSTANCES, status=1)


def test_other_classes_are_listed_beside_the_masks(tmp_path):
    source = support.coco(tmp_path / "in")
    warnings = converted(source, tmp_path / "voc", "--from", "coco", "--to", "voc")
    assert "annotation ids left out: 3" in warnings
    assert names_of(tmp_path / "voc", "voc", "instance") == names_of(source, "coco")
    objects = parse_elements((tmp_path / "voc/Annotations/a.xml").read_bytes()).plain()["object"]
    assert objects[0]["bndbox"] == {"xmin": "3", "ymin": "3", "xmax": "4", "ymax": "4"}


def test_what_a_palette_cannot_hold_is_refused(tmp_path):
    fields = {"image": "Image", "classes": "LabelMap[dom=Dom]", "ids": "InstanceMap"}
    row = {"image": "a.jpg", "classes": [[1] * 255], "ids": [list(range(1, 256))]}
    options = ("--to", "voc", "--images", "none")
    many_objects = support.dsdl(tmp_path / "in", fields, [row])
    assert "254 objects" in refused(many_objects, tmp_path / "out", *options, status=1)
    many_classes = support.dsdl(tmp_path / "in", fields, [row], [f"c{n}" for n in range(255)])
    assert "254 classes" in refused(many_classes, tmp_path / "out", *options, status=2)


def test_a_derived_set_can_name_its_classes(root):
    save(root / "SegmentationClass/b.png", [[0, 2, 255]])
    options = ReadOptions(class_list="crack,St. Bernard")
    assert names_of(root, "voc", split="classonly", options=options) == {
        "b": [["", "St. Bernard", "void"]]
    }


def test_foreign_names_in_the_xml_are_refused(root, tmp_path):
    write(
        root / "Annotations/b.xml", "<annotation><object><name>crack</name></object></annotation>"
    )
    options = "--from", "voc", "--split", "classonly"
    assert "--class-list" in refused(root, tmp_path / "out", *options, status=1)
    assert "--class-list" in run("stats", root, *options).err


def cvat_export(root, zebra=(250, 50, 83)):
    """Its list is sorted by name, and both kinds of mask are RGB."""
    colours = np.array([(61, 245, 61), (0, 0, 0), zebra])
    lines = zip(("apple", "background", "zebra"), colours.tolist(), strict=True)
    listed = "".join("{}:{},{},{}::\n".format(name, *colour) for name, colour in lines)
    write(root / "labelmap.txt", "# label:color_rgb:parts:actions\n" + listed)
    write(root / "ImageSets/Segmentation/default.txt", "day 1/a.b\nundrawn\n")
    support.photo(root / "JPEGImages/day 1/a.b.jpg", 1, 4)
    support.save(root / "SegmentationClass/day 1/a.b.png", colours[[[1, 0, 2, 2]]])
    numbers = [[(0, 0, 0), (128, 0, 0), (0, 128, 0), (128, 128, 128)]]
    support.save(root / "SegmentationObject/day 1/a.b.png", numbers)
    return root


@pytest.mark.parametrize("zebra", [(250, 50, 83), (255, 255, 255), (128, 0, 0)])
def test_cvat_exports_colour_masks(tmp_path, zebra):
    root = cvat_export(tmp_path / "in", zebra)
    warnings = converted(root, tmp_path / "out", "--task", "instance")
    assert "1 image with no mask: undrawn" in warnings
    assert list(names_of(tmp_path / "out").values()) == [[["", "apple", "zebra", "zebra"]]]
    assert support.pixels(tmp_path / "out/instance/day 1/a.b.png").tolist() == [[0, 1, 2, 7]]


def test_a_colour_of_two_classes_is_not_read_as_vocs_own(tmp_path):
    root = cvat_export(tmp_path / "in")
    write(root / "labelmap.txt", "apple:128,0,0::\nbackground:0,0,0::\nzebra:128,0,0::\n")
    support.save(root / "SegmentationClass/day 1/a.b.png", [[(0, 0, 0), *[(128, 0, 0)] * 3]])
    assert "its own colour" in refused(root, tmp_path / "out", "--task", "semantic", status=1)


def test_sets_that_were_remapped_alike_and_merged_have_the_new_names_in_their_xml(tmp_path):
    part = open_source(support.voc(tmp_path / "in"), task="semantic", split="val")
    part = part.remap({"person": "human"})
    dsdlkit.merge([part, part]).save(tmp_path / "out", "voc", workers=1)
    document = parse_elements((tmp_path / "out/Annotations/a.xml").read_bytes())
    names = [each.text for each in document.find_all("object", "name")]
    assert names == ["human", "dog", "car", "human"]
