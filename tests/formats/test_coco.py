import json

import numpy as np
import pytest

from dsdlkit.formats import ReadOptions, open_source
from tests.formats import support
from tests.formats.support import (
    coco,
    coco_document,
    converted,
    pixels,
    read_json,
    refused,
    samples,
    write,
)


def round_trip(tmp_path, document, *options):
    warnings = converted(
        coco(tmp_path / "in", document), tmp_path / "dsdl", "--from", "coco", *options
    )
    warnings += converted(tmp_path / "dsdl/dataset.yaml", tmp_path / "back", "--to", "coco")
    return read_json(tmp_path / "back/annotations/instances_val.json"), warnings


def test_round_trip_gives_the_whole_file(tmp_path):
    assert round_trip(tmp_path, coco_document()) == (coco_document(), "")
    assert (tmp_path / "back/val/empty.jpg").is_file()


def test_a_dot_in_a_name_is_not_a_parent(tmp_path):
    converted(coco(tmp_path / "in"), tmp_path / "out", "--from", "coco")
    dog = open_source(tmp_path / "out").categories[1]
    assert (dog.name, dog.label, dog.id, dog.supercategory) == (
        "St. Bernard",
        "St_ Bernard",
        18,
        "animal",
    )


def test_text_ids_namesakes_and_folders_come_back(tmp_path):
    document = coco_document()
    document["images"][0] |= {"id": "42", "file_name": "day 1/街道.jpg"}
    document["images"][1] |= {"id": "x"}
    document["categories"][1]["name"] = "person"
    for number, annotation in enumerate(document["annotations"]):
        annotation |= {"image_id": "42", "id": f"n{number}"}
    support.photo(tmp_path / "in/val/day 1/街道.jpg")
    assert round_trip(tmp_path, document)[0] == document


def test_whole_numbers_may_be_written_with_a_point(tmp_path):
    document = json.loads(json.dumps(coco_document()), parse_int=float)
    assert round_trip(tmp_path, document)[0] == coco_document()


def test_short_rings_are_set_apart_with_a_warning(tmp_path):
    document = coco_document()
    square = document["annotations"][0]["segmentation"][0]
    document["annotations"][0]["segmentation"] = [[7, 7, 9, 9], square]
    back, warnings = round_trip(tmp_path, document)
    assert "under three points" in warnings
    assert samples(tmp_path / "dsdl")[0]["instances"][0]["short_rings"] == [[7, 7, 9, 9]]
    assert back["annotations"][0]["segmentation"] == [square, [7, 7, 9, 9]]


def test_missing_boxes_areas_sizes_and_ids_are_worked_out(tmp_path):
    document = coco_document()
    del document["images"][0]["height"]
    for key in ("bbox", "area", "iscrowd", "id"):
        del document["annotations"][1][key]
    assert round_trip(tmp_path, document)[0]["annotations"][1] == coco_document()["annotations"][
        1
    ] | {"id": 1}


def test_repeated_annotation_ids_are_renumbered_and_reported(tmp_path):
    document = coco_document()
    document["annotations"][0]["id"] = 5
    back, warnings = round_trip(tmp_path, document)
    assert [each["id"] for each in back["annotations"]] == [5, 1, 908400000632]
    assert "1 repeated annotation id" in warnings


def test_flattening_paints_small_over_large_and_says_so(tmp_path):
    warnings = converted(
        coco(tmp_path / "in"), out := tmp_path / "out", "--from", "coco", "--form", "map"
    )
    assert "pixels covered by smaller objects: 4, in a" in warnings
    sample, empty = samples(out)
    assert pixels(out / sample["semantic_map"])[2].tolist() == [0, 1, 2, 2, 1, 1, 0, 1]
    assert pixels(out / sample["instance_map"])[2].tolist() == [0, 2, 1, 1, 2, 2, 0, 0]
    assert not pixels(out / empty["semantic_map"]).any()
    converted(out, tmp_path / "back", "--to", "coco")
    dog, holed, crowd = read_json(tmp_path / "back/annotations/instances_val.json")["annotations"]
    assert (dog["id"], dog["area"], holed["area"]) == (0, 4.25, 16)
    assert isinstance(holed["segmentation"]["counts"], str)
    assert crowd == coco_document()["annotations"][2]


@pytest.mark.parametrize(
    ("section", "change", "complaint"),
    [
        ("annotations", {"image_id": 99}, "no image has the id 99"),
        ("annotations", {"category_id": 99}, "no category has the id 99"),
        ("annotations", {"segmentation": [1, 2, 3, 4, 5, 6]}, "segmentation"),
        ("annotations", {"segmentation": [[1, 2, 3, 4, 5, 6, 7]]}, "odd number"),
        ("annotations", {"segmentation": [[1e9, 2, 3, 4, 5, 6]]}, "limit"),
        ("annotations", {"segmentation": {"size": [6, 8], "counts": [1, 2]}}, "RLE"),
        ("annotations", {"segmentation": {"size": [8, 6], "counts": [48]}}, "6x8"),
        ("annotations", {"bbox": [1, 1, -1, 1]}, "bbox"),
        ("annotations", {"area": "nan"}, "not finite"),
        ("images", {"id": 7}, "2 images have the id 7"),
        ("images", {"file_name": None}, "images[0]"),
        ("images", {"file_name": "../../secret.jpg"}, "outside the media root"),
        ("images", {"file_name": "/secret.jpg"}, "outside the media root"),
        ("images", {"file_name": "gone.jpg"}, "--media-root"),
        ("categories", {"id": 18}, "2 categories have the id 18"),
    ],
)
def test_mistakes_are_named(tmp_path, section, change, complaint):
    document = coco_document()
    document[section][0] |= change
    support.photo(tmp_path / "secret.jpg")
    assert complaint in refused(
        coco(tmp_path / "in", document), tmp_path / "out", "--from", "coco", status=1
    )


def test_a_photo_of_another_size_is_refused(tmp_path):
    support.photo(coco(tmp_path / "in") / "val/a.jpg", 8, 6)
    assert "8x6, but the image is 6x8" in refused(
        tmp_path / "in", tmp_path / "out", "--from", "coco", status=1
    )


_NESTED = '{"images": [], "categories": [], "annotations": [], "info": %s}'


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ('{\n"images": [],\n}', "val.json:3:"),
        ("[]", "like COCO results"),
        ("{}", "`images`"),
        ("{}".encode("utf-16"), "not UTF-8"),
        *[(_NESTED % ("[" * depth + "]" * depth), "limit") for depth in (98, 600, 100_000)],
    ],
    ids=range(7),
)
def test_damaged_files_are_named(tmp_path, text, complaint):
    path = write(tmp_path / "val.json", text)
    assert complaint in refused(path, tmp_path / "out", "--from", "coco", status=1)


@pytest.mark.parametrize(
    ("file", "photos"),
    [
        ("annotations/instances_val.json", "images/val"),
        ("annotations/val.json", "images"),
        ("val/_annotations.coco.json", "val"),
        ("annotations.json", "."),
    ],
)
def test_usual_layouts_are_found_from_the_folder_or_the_file(tmp_path, file, photos):
    write(tmp_path / file, "\ufeff" + json.dumps(coco_document()))
    expected = support.photo(tmp_path / photos / "a.jpg")
    for path in (tmp_path, tmp_path / file):
        assert open_source(path, "coco").records[0].image.name == str(expected)


def test_media_root_finds_photos_that_had_absolute_names(tmp_path):
    document = coco_document()
    document["images"][0]["file_name"] = "C:\\data\\a.jpg"
    source = open_source(
        coco(tmp_path, document), "coco", options=ReadOptions(media_root=tmp_path / "val")
    )
    assert source.records[0].image.name == str(tmp_path / "val/a.jpg")


@pytest.mark.parametrize("form", ["map", "polygon"])
def test_panoptic_round_trip_keeps_twin_crowds_and_stuff_apart(tmp_path, form):
    root = support.coco_panoptic(tmp_path / "in")
    assert converted(root, tmp_path / "dsdl", "--from", "coco-panoptic", "--form", form) == ""
    converted(tmp_path / "dsdl", back := tmp_path / "back", "--to", "coco-panoptic")
    documents = [read_json(each / "annotations/panoptic_val.json") for each in (root, back)]
    if form == "polygon":  # There, things and stuff are two lists.
        for document in documents:
            document["annotations"][0]["segments_info"].sort(key=lambda each: each["category_id"])
    assert documents[0] == documents[1]
    assert np.array_equal(
        *(pixels(each / "annotations/panoptic_val/a.png") for each in (root, back))
    )


def test_converted_crowds_keep_their_order_and_have_no_instance(tmp_path):
    converted(
        support.coco_panoptic(tmp_path / "in"), out := tmp_path / "out", "--from", "coco-panoptic"
    )
    assert np.array_equal(pixels(out / "instance/a.png"), support.PANOPTIC_IDS == 300)
    maps = open_source(out).records[0].read_maps()
    _, ids = maps.arrays()
    assert [support.PANOPTIC_IDS[ids == crowd].tolist() for crowd in maps.crowds] == [
        [12] * 4,
        [11] * 2,
    ]


def test_a_segment_missing_from_the_list_is_refused(tmp_path):
    path = support.coco_panoptic(tmp_path / "in") / "annotations/panoptic_val.json"
    document = read_json(path)
    del document["annotations"][0]["segments_info"][0]
    message = refused(write(path, document), tmp_path / "out", "--from", "coco-panoptic", status=1)
    assert "segment id 300" in message
    assert "a.png" in message


def test_a_stale_panoptic_area_is_corrected_and_reported(tmp_path):
    file = support.coco_panoptic(tmp_path / "in") / "annotations/panoptic_val.json"
    document = read_json(file)
    document["annotations"][0]["segments_info"][0]["area"] = 99
    options = ("--from", "coco-panoptic", "--to", "coco-panoptic")
    warnings = converted(write(file, document), tmp_path / "out", *options)
    assert "stored areas replaced by the number of pixels: 1, in a" in warnings
    (annotation,) = read_json(tmp_path / "out/annotations/panoptic_val.json")["annotations"]
    assert annotation["segments_info"][0]["area"] == 4


def test_a_namesake_that_is_mapped_gets_its_new_name(tmp_path):
    document = coco_document()
    document["categories"][1]["name"] = "person"
    mapping = "--map-classes", write(tmp_path / "map.yaml", "person (18): statue")
    converted(coco(tmp_path / "in", document), tmp_path / "dsdl", *mapping)
    for name, options in ("in", mapping), ("dsdl", ()):
        converted(tmp_path / name, out := tmp_path / f"from-{name}", "--to", "coco", *options)
        categories = read_json(out / "annotations/instances_val.json")["categories"]
        assert [each["name"] for each in categories] == ["person", "statue"]


def test_a_panoptic_annotations_own_keys_stay_with_it(tmp_path):
    root, name = support.coco_panoptic(tmp_path / "in"), "annotations/panoptic_val.json"
    document = read_json(root / name)
    document["images"][0]["by"] = "a camera"
    document["annotations"][0] |= {"id": 4, "by": "a model"}
    write(root / name, document)
    converted(root, tmp_path / "dsdl")
    assert "warning" not in converted(tmp_path / "dsdl", tmp_path / "out", "--to", "coco-panoptic")
    assert read_json(tmp_path / "out" / name) == document
