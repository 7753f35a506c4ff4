from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from dsdlkit import Category, Dataset, Object, Sample, Workers, count
from tests.datasets import dataset, grey, photo
from tests.support import EXAMPLES, run

CLASSES = [Category("road", thing=False), Category("car", thing=True), Category("bus", thing=True)]
SEGMENTS = np.array([(-1, 0), (0, 0), (1, 0), (1, 9), (2, 0), (2, 1), (2, 2), (3, 3)])


def drawn(image):
    labels, ids = np.moveaxis(SEGMENTS[image], 2, 0)
    return Sample("", None, labels % 256, ids, segments=[Object(2, id=2, crowd=True)])


@given(st.lists(arrays(np.intp, (3, 4), elements=st.integers(0, 7)), min_size=1, max_size=70))
def test_counts_equal_a_count_of_each_pixel(images):
    counted = count(Dataset.from_samples(CLASSES, list(map(drawn, images)), void=255), workers=1)
    pixels = Counter(label for image in images for label in SEGMENTS[image, 0].flat)
    assert (counted.void_pixels, counted.background_pixels) == (pixels[-1], pixels[0])
    for label, found in enumerate(counted.classes.values(), start=1):
        has_it = [label in SEGMENTS[image, 0] for image in images]
        assert (found.pixels, found.images) == (pixels[label], sum(has_it))
    instances = [0, *(sum(segment in image for image in images) for segment in (5, 7))]
    assert [found.instances for found in counted.classes.values()] == instances
    assert counted.classes["car"].crowd_pixels == np.isin(images, (4, 6)).sum()
    areas = [area for image in images for s in (5, 7) if (area := (image == s).sum())]
    for low, high, number in counted.area_ranges():
        assert number == sum(low <= area <= high for area in areas)


def test_overlapping_polygons_count_once_for_their_class(tmp_path):
    def square(label, x, crowd=False):
        return {"label": label, "shape": [[x, 0], [x + 4, 0], [x + 4, 4], [x, 4]], "crowd": crowd}

    things = [square(2, 0), square(2, 2), square(3, 4), square(3, 10, crowd=True)]
    path = dataset(
        tmp_path,
        {"image": "Image", "things": "List[Thing]"},
        [{"image": "a.png", "things": things}, {"image": "a.png", "things": []}],
        structs={"Thing": {"label": "Label[Dom]", "shape": "Polygon", "crowd": "Bool"}},
        files={"a.png": photo(4, 20)},
    )
    found = run("stats", path, "--format", "json").json
    assert found["classes"] == {
        "road": {"pixels": 0, "instances": 0, "images": 0, "crowd_pixels": 0},
        "car": {"pixels": 24, "instances": 2, "images": 1, "crowd_pixels": 0},
        "person": {"pixels": 16, "instances": 1, "images": 1, "crowd_pixels": 16},
    }
    assert (found["samples"], found["void_pixels"], found["background_pixels"]) == (2, 16, 112)
    assert found["image_sizes"] == [{"width": 20, "height": 4, "images": 2}]


def test_workers_change_nothing():
    path = EXAMPLES / "panoptic-polygon"
    assert count(path, workers=Workers(jobs=2)) == count(path, workers=Workers(jobs=1))


def test_the_table_lists_what_occurs_and_cannot_drive_the_terminal(tmp_path):
    samples = [{"map": [[1, 1, 0, 255]]}]
    path = dataset(tmp_path, {"map": "LabelMap[Dom]"}, samples, classes=["\x1b[2Ja", "\x1b[2Jb"])
    assert [line.split() for line in run("stats", path).out.splitlines()] == [
        ["class", "pixels", "share", "instances", "images"],
        [r"\x1b[2Ja", "2", "50.00%", "-", "1"],
        ["(background)", "1", "25.00%"],
        ["(void)", "1", "25.00%"],
        [],
        ["1", "sample,", "2", "classes", "and", "0", "instances."],
        ["In", "no", "sample:", r"\x1b[2Jb."],
    ]


@pytest.mark.parametrize(
    ("rows", "message"), [([[1, 9]], "the value 9"), ([[0, 255]], "only 0 and 255")]
)
def test_maps_that_would_be_miscounted_are_refused(tmp_path, rows, message):
    files = {"m.png": grey(rows)}
    path = dataset(tmp_path, {"map": "LabelMap[Dom]"}, [{"map": "m.png"}], files=files)
    outcome = run("stats", path)
    assert (outcome.status, outcome.out) == (1, "")
    assert message in outcome.err


@pytest.mark.parametrize("field", ["LabelMap[dom=Dom]", "List[LabelMap[dom=Dom]]"])
def test_a_photo_that_nobody_labelled_is_void_and_one_with_no_objects_background(tmp_path, field):
    fields, files = {"image": "Image", "masks?": field}, {"a.png": photo(2, 3)}
    found = count(dataset(tmp_path, fields, [{"image": "a.png"}], files=files))
    expected = (0, 6) if field.startswith("List") else (6, 0)
    assert (found.void_pixels, found.background_pixels) == expected
