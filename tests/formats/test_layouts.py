"""Datasets as tools export them and as archives unpack, named at each level."""

from xml.etree import ElementTree

import numpy as np
import pytest

import dsdlkit
from dsdlkit.formats import formats_of, splits_of
from dsdlkit.formats.folders import is_test
from tests.formats import support
from tests.formats.support import (
    converted,
    names_of,
    photo,
    refused,
    samples,
    save,
    settings,
    write,
)
from tests.support import run


@pytest.mark.parametrize(
    ("file", "photos", "prefix", "given", "split"),
    [
        ("annotations/instances_val.json", "val", "", "annotations", "val"),
        ("annotations/instances_default.json", "images/default", "", ".", "default"),
        ("train/_annotations.coco.json", "train", "", ".", "train"),
        ("train/_annotations.coco.json", "train", "", "train", "train"),
        ("train/_annotations.coco.json", "train", "", "train/_annotations.coco.json", "train"),
        ("annotations.json", "JPEGImages", "JPEGImages/", ".", "annotations"),
        ("result.json", "images", "images/", ".", "result"),
        ("labels.json", "data", "", ".", "labels"),
    ],
)
def test_coco_exports(tmp_path, file, photos, prefix, given, split):
    root, document = tmp_path / "in", support.coco_document()
    for image in document["images"]:
        photo(root / photos / image["file_name"])
        image["file_name"] = prefix + image["file_name"]
    write(root / file, document)
    converted(root / given, out := tmp_path / "out", "--from", "coco")
    assert [len(sample["instances"]) for sample in samples(out)] == [3, 0]
    assert settings(out)["source"]["split"] == split


def test_a_class_list_is_not_taken_for_a_coco_export(tmp_path):
    support.masks(tmp_path / "in", ["road"], [[1]], list_name="labels.json")
    assert formats_of(tmp_path / "in") == ["masks"]


def test_cityscapes_archives_unpacked_side_by_side(tmp_path):
    root = support.cityscapes(tmp_path / "in")
    for name in ("gtFine", "leftImg8bit"):
        (archive := root / f"{name}_trainvaltest").mkdir()
        (root / name).rename(archive / name)
    converted(root, tmp_path / "out", "--from", "cityscapes", "--task", "semantic")
    assert len(list((tmp_path / "out/images").iterdir())) == 1


def test_a_folder_inside_a_dataset_points_at_its_root(tmp_path):
    root = support.cityscapes(tmp_path / "in")
    message = refused(root / "gtFine/val", tmp_path / "out", "--from", "cityscapes", status=2)
    assert f"pass {root}\n" in message


def test_the_folder_of_masks_stands_for_its_dataset(tmp_path):
    root = support.masks(tmp_path / "in", "background\nroad", [[0, 1]])
    converted(root / "masks", tmp_path / "out", "--from", "masks")
    assert support.names_of(tmp_path / "out") == {"0": [["", "road"]]}


def test_an_empty_split_list_is_named(tmp_path):
    file = write(support.voc(tmp_path / "in") / "ImageSets/Segmentation/val.txt", "\n")
    options = ("--from", "voc", "--split", "val")
    assert str(file) in refused(tmp_path / "in", tmp_path / "out", *options, status=1)


def findings(root):
    found = dsdlkit.validate(root, ignore=["image-in-several-splits", "duplicate-image"]).findings
    return [(each.code, each.file.removeprefix(f"{root}/")) for each in found]


@pytest.mark.parametrize(
    ("file", "photos"),
    [
        ("{}.json", "images"),
        ("{}/annotations.json", "{}/images"),
        ("{}/annotations/instances_default.json", "{}/images/default"),
        ("{}/labels.json", "{}/data"),
    ],
)
def test_coco_splits_that_go_by_a_files_name_or_a_folders(tmp_path, file, photos):
    for split in ("train", "val"):
        write(tmp_path / file.format(split), support.coco_document())
        for name in ("a.jpg", "empty.jpg"):
            photo(tmp_path / photos.format(split) / name)
    assert (splits_of(tmp_path), findings(tmp_path)) == (["train", "val"], [])


def test_a_coco_file_beside_officially_named_ones_is_mentioned(tmp_path):
    root = support.coco(tmp_path / "in")
    for name in ("train.json", "person_keypoints_val.json"):
        write(root / "annotations" / name, support.coco_document())
    said = converted(root, tmp_path / "out")
    assert "1 file not taken for a split: annotations/train.json" in said


def test_photos_are_not_written_among_the_annotations(tmp_path):
    root = support.coco(tmp_path / "in")
    (root / "annotations/instances_val.json").rename(root / "val/annotations.json")
    assert dsdlkit.fix(root / "val", tmp_path / "out").valid
    assert (tmp_path / "out/images/a.jpg").is_file()


def test_voc_masks_in_no_list_are_reported_and_an_empty_list_is_no_split(tmp_path):
    root = support.voc(tmp_path / "in")
    write(root / "ImageSets/Segmentation/classonly.txt", "\n")
    assert splits_of(root) == ["val"]
    assert findings(root) == [("unpaired-file", "SegmentationClass/b.png")]
    assert "1 mask in no split's list: b" in converted(root, tmp_path / "out", "--task", "semantic")


@pytest.mark.parametrize("layout", ["{kind}/{split}", "{split}/{kind}"])
def test_a_split_of_photos_without_masks_is_reported(tmp_path, layout):
    write((root := tmp_path / "in") / "classes.txt", "background\nroad")
    for split in ("train", "val", "test"):
        photo(root / layout.format(kind="images", split=split) / "a.jpg", 1, 2)
    save(root / layout.format(kind="masks", split="train") / "a.png", [[0, 1]])
    assert findings(root) == [("unpaired-file", layout.format(kind="images", split="val"))]
    assert "2 folders of images with no masks" in converted(root, tmp_path / "out")


def test_a_split_whose_two_folders_have_other_names(tmp_path):
    write((root := tmp_path / "in") / "classes.txt", "background\nroad")
    for images, masks in ("train", "train"), ("val", "valid"):
        photo(root / f"images/{images}/a.jpg", 1, 2)
        save(root / f"masks/{masks}/a.png", [[0, 1]])
    said = refused(root, tmp_path / "out", status=1)
    assert "the masks have a split `valid`, but the images have images/val" in said


def test_a_cityscapes_frame_that_alone_lacks_its_label_ids(tmp_path):
    root, other = support.cityscapes(tmp_path / "in"), "val/ulm/ulm_000002_000019"
    photo(root / f"leftImg8bit/{other}_leftImg8bit.png")
    save(root / f"gtFine/{other}_gtFine_instanceIds.png", support.CITY_IDS, "u2")
    assert findings(root) == [("media-missing", f"gtFine/{other}_gtFine_labelIds.png")]
    fixed = dsdlkit.fix(root, tmp_path / "out")
    assert fixed.valid and len(fixed.changes) == 1


def test_a_conversion_inside_its_source_does_not_hide_that(tmp_path):
    root = support.masks(tmp_path / "in", "background\nroad", [[0, 1]])
    converted(root, root / "dsdl")
    for line in ("validate", root), ("evaluate", "semantic", root, root / "masks"):
        assert "this fits the formats `dsdl` and `masks`" in run(*line).err
    assert formats_of(root / "dsdl") == ["dsdl"]


def test_samples_that_splits_share_are_dealt_out_once(tmp_path):
    root, changed = support.coco(tmp_path / "in"), support.coco_document()
    (root / "val").rename(root / "images")
    write(root / "annotations/instances_trainval.json", support.coco_document())
    changed["annotations"].pop()
    write(root / "annotations/instances_with_less.json", changed)
    assert dsdlkit.convert(root, tmp_path / "out", split_into={"all": 1}).samples == 3


def test_no_coco_file_beside_a_split_is_passed_over_in_silence(tmp_path):
    root = support.coco(tmp_path / "in")
    (root / "val").rename(root / "images")
    text = (root / "annotations/instances_val.json").rename(root / "train.json").read_text()
    (root / "annotations").rmdir()
    write(root / "test.json", {"images": [], "categories": []})
    write(root / "val_results.json", [{"category_id": 1}])
    assert "1 file not taken for a split: test.json" in converted(root, tmp_path / "out")
    write(root / "train_backup.json", text)
    write(root / "val.json", text[:-20])
    assert findings(root) == [("invalid-syntax", "val.json")]
    assert splits_of(root) == ["train", "val"]
    write(root / "annotations.json", text)
    assert splits_of(root) == ["annotations"]


def test_equal_shapes_of_other_classes_are_not_taken_for_repeats(tmp_path):
    root, renamed = support.coco(tmp_path / "in"), support.coco_document()
    renamed["categories"][0]["name"] = "statue"
    other = write(root / "annotations/statues/instances_val.json", renamed)
    sources = root / "annotations/instances_val.json", other
    options = dsdlkit.ReadOptions(media_root=root / "val")
    done = dsdlkit.convert(sources, tmp_path / "out", options=options, split_into={"all": 1})
    assert done.samples == 3


def test_splits_of_masks_with_one_folder_of_photos_and_an_empty_one(tmp_path):
    write((root := tmp_path / "in") / "classes.txt", "background\nroad")
    for split in ("train", "val"):
        photo(root / f"images/{split}.jpg", 1, 2)
        save(root / f"masks/{split}/{split}_mask.png", [[0, 1]])
    (root / "masks/test").mkdir()
    assert (splits_of(root), findings(root)) == (["train", "val"], [])


def test_a_conversion_beside_the_splits_is_none_of_them(tmp_path):
    write(tmp_path / "classes.txt", "background\nroad")
    photo(tmp_path / "Train/Images/a.jpg", 1, 2)
    save(tmp_path / "Train/Masks/a.png", [[0, 1]])
    converted(tmp_path, tmp_path / "out", "--to", "masks")
    assert splits_of(tmp_path) == ["Train"]


def test_folders_of_photos_that_only_look_like_splits(tmp_path):
    write(tmp_path / "classes.txt", "background\nroad")
    for split, place in ("train", "valley"), ("val", "device0"):
        photo(tmp_path / f"images/{place}/a.jpg", 1, 2)
        save(tmp_path / f"masks/{split}/{place}/a.png", [[0, 1]])
    assert findings(tmp_path) == []


def test_other_classes_reach_what_a_format_says_beside_its_maps(tmp_path):
    targets = {"car": "truck", "license plate": None}
    city = support.cityscapes(tmp_path / "city")
    dsdlkit.convert(city, tmp_path / "a", None, "cityscapes", task="panoptic", map_classes=targets)
    drawn = support.read_json(tmp_path / f"a/gtFine/{support.FRAME}_gtFine_polygons.json")
    assert {each["label"] for each in drawn["objects"]} == {"truck", "truckgroup", "unlabeled"}
    voc = dsdlkit.load(support.voc(tmp_path / "voc"), split="val", task="semantic")
    voc.remap({name: f"my {name}" for name in voc.classes}).save(tmp_path / "b", "voc")
    objects = ElementTree.parse(tmp_path / "b/Annotations/a.xml").findall("object/name")
    assert objects and all(each.text.startswith("my ") for each in objects)


def test_joined_coco_classes_count_from_1_and_keep_what_they_share(tmp_path):
    document = support.coco_document()
    document["categories"][1] |= {"supercategory": "person", "keypoints": ["nose"]}
    document["images"][0]["neg_category_ids"] = [18]
    joined = dict.fromkeys(["person", "St. Bernard"], "being")
    done = (
        dsdlkit.load(support.coco(tmp_path, document)).remap(joined).save(tmp_path / "out", "coco")
    )
    written = support.read_json(tmp_path / "out/annotations/instances_val.json")
    assert written["categories"] == [
        {"name": "being", "keypoints": ["nose"], "id": 1, "supercategory": "person"}
    ]
    assert "neg_category_ids" not in written["images"][0] and "classes' ids" in done.notes[-1]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        *((name, True) for name in ("test", "Test", "testA", "test2017", "b_test", "images/test")),
        *((name, False) for name in ("val", "latest", "Contest", "")),
    ],
)
def test_a_test_is_known_by_a_word_of_its_name(name, expected):
    assert is_test(name) is expected


@pytest.mark.parametrize("name", ["Test", "testA", "Val"])
def test_every_format_lets_only_a_test_go_without_annotations(tmp_path, name):
    yolo, masks, coco = (tmp_path / each for each in ("yolo", "masks", "coco"))
    for root in yolo, masks:
        photo(root / "images/train/a.jpg")
        save(root / f"images/{name}/b.jpg", np.zeros((6, 8, 3)))
        write(root / "classes.txt", "cat")
    write(yolo / "labels/train/a.txt", "0 0.25 0.25 0.5 0.25 0.5 0.75")
    save(masks / "masks/train/a.png", np.ones((6, 8)))
    write(coco / "train.json", support.coco_document())
    write(coco / f"{name}.json", {"images": [], "categories": []})
    is_a_test = name != "Val"
    assert (findings(yolo) == []) is is_a_test
    assert (findings(masks) == []) is is_a_test
    assert (splits_of(coco) == ["train"]) is is_a_test


def test_an_unlabelled_test_of_any_spelling_is_not_dealt_out(tmp_path):
    root = tmp_path / "in"
    for split in "train", "Test", "latest":
        photo(root / f"images/{split}/{split}.jpg")
    write(root / "classes.txt", "cat")
    write(root / "labels/train/train.txt", "0 0.25 0.25 0.5 0.25 0.5 0.75")
    (root / "labels/latest").mkdir()
    warnings = converted(root, tmp_path / "out", "--split-into", "all=1")
    assert "left out the split `Test`: it has no labels" in warnings
    assert names_of(tmp_path / "out").keys() == {"train", "latest"}


@pytest.mark.parametrize("format", ["coco", "cvat"])
def test_a_test_with_no_annotation_is_not_dealt_out_in_any_format(tmp_path, format):
    root, size = tmp_path / "in", {"height": support.HEIGHT, "width": support.WIDTH}
    shape = '<polygon label="cat" points="1,1;4,1;4,4"/>'
    drawn = {"id": 1, "image_id": 1, "category_id": 1, "segmentation": [[1, 1, 4, 1, 4, 4]]}
    images = []
    for split in "train", "val", "test":
        photo(root / f"images/{split}/{split}.jpg")
        where = f'name="{split}.jpg" subset="{split}" height="6" width="8"'
        images.append(f"<image {where}>{shape * (split == 'train')}</image>")
        document = {
            "images": [{"id": 1, "file_name": f"{split}.jpg", **size}],
            "categories": [{"id": 1, "name": "cat"}],
            "annotations": [drawn] * (split == "train"),
        }
        write(root / f"annotations/instances_{split}.json", document)
    write(root / "annotations.xml", f"<annotations>{''.join(images)}</annotations>")
    options = "--from", format, "--split-into", "all=1", "--to", "coco"
    assert "left out the split `test`: it has no labels" in converted(
        root, tmp_path / "out", *options
    )
    assert names_of(tmp_path / "out").keys() == {"train", "val"}


@pytest.mark.parametrize("command", [["fix"], ["convert", "--to", "coco"]], ids=str)
@pytest.mark.parametrize("folder", ["", "day 1/"])
def test_two_coco_images_of_one_photo_are_both_written(tmp_path, folder, command):
    root, document = tmp_path / "in", support.coco_document()
    for image in document["images"]:
        image["file_name"] = f"{folder}a.jpg"
    photo(root / f"val/{folder}a.jpg")
    write(root / "annotations/instances_val.json", document)
    outcome = run(command[0], root, tmp_path / "out", *command[1:])
    assert outcome.status == 0, outcome.err
    written = support.read_json(tmp_path / "out/annotations/instances_val.json")["images"]
    assert [each["file_name"] for each in written[:2]] == [f"{folder}a.jpg", f"{folder}a_2.jpg"]
    assert all((tmp_path / "out/val" / each["file_name"]).is_file() for each in written)
