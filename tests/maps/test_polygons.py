import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pycocotools import mask as oracle

from dsdlkit import maps as m
from dsdlkit.errors import DataError, LimitError
from tests.maps.files import masks, shapes

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning:pycocotools")

coordinates = (
    st.integers(-20, 40) | st.floats(-20, 40).map(lambda x: round(x, 2)) | st.floats(-900, 900)
)
rings = st.lists(st.tuples(coordinates, coordinates), min_size=3, max_size=7)


def official(flat_rings, height, width):
    return oracle.merge(oracle.frPyObjects(flat_rings, height, width))


def has_hole(mask):
    """Whether some background cannot reach the border, moving diagonally too."""
    unreached = {(y, x) for y, x in np.argwhere(~np.pad(mask, 1)).tolist()}
    frontier = {(0, 0)}
    while frontier:
        unreached -= frontier
        frontier = unreached & {
            (y + i, x + j) for y, x in frontier for i in (-1, 0, 1) for j in (-1, 0, 1)
        }
    return bool(unreached)


def test_a_two_point_ring_adds_nothing():
    expected = np.zeros((10, 10), bool)
    expected[2:5, 2:6] = True
    found = m.decode_polygons([[7, 7, 9, 9], [2, 2, 6, 2, 6, 5, 2, 5]], 10, 10)
    assert np.array_equal(found, expected)
    assert m.polygons_to_rle([[7, 7, 9, 9], []], 3, 4) == {"size": [3, 4], "counts": "<"}


@given(st.lists(rings, min_size=1, max_size=3), shapes(30))
def test_rasterises_as_pycocotools_does(points, size):
    flat = [np.ravel(ring).tolist() for ring in points]
    expected = oracle.decode(official(flat, *size))
    assert np.array_equal(m.decode_polygons(flat, *size), expected)
    assert np.array_equal(m.decode_rle(m.polygons_to_rle(points, *size)), expected)


def test_real_annotations_equal_pycocotools(shared):
    coco = json.loads((shared / "data/coco/annotations/instances_val2014.json").read_text())
    sizes = {image["id"]: (image["height"], image["width"]) for image in coco["images"]}
    for annotation in coco["annotations"]:
        shape, size = annotation["segmentation"], sizes[annotation["image_id"]]
        if isinstance(shape, list):
            found, expected = m.polygons_to_rle(shape, *size), official(shape, *size)
        else:
            found, expected = m.check_rle(shape), oracle.frPyObjects(shape, *size)
        assert found["counts"] == expected["counts"].decode()


@given(masks(), st.integers(1, 2))
def test_outlines_rasterise_back_exactly_unless_there_is_a_hole(mask, scale):
    mask = mask.repeat(scale, axis=0).repeat(scale, axis=1)
    outlines = m.encode_polygons(mask)
    assert (outlines is None) == has_hole(mask)
    if outlines:
        assert np.array_equal(oracle.decode(official(outlines, *mask.shape)), mask)
    assert (outlines == []) == (not mask.any())


def test_outlines_have_only_corners_and_follow_the_origin():
    assert m.encode_polygons(np.ones((3, 4), bool), (2, 2)) == [[2, 2, 6, 2, 6, 5, 2, 5]]
    assert m.encode_polygons([[1, 1, 1], [1, 0, 1], [1, 1, 1]]) is None


@pytest.mark.parametrize(
    ("ring", "cause"),
    [
        ([1, 2, 3, 4, 5, 6, 7], "pairs"),
        ([[1, 2, 3], [4, 5, 6]], "pairs"),
        (5, "pairs"),
        ([[1, 2], [3], [4, 5]], "different lengths"),
        ([1, 2, 3, 4, 5, "6"], "numbers"),
        ([1, 2, 3, 4, 5, None], "numbers"),
        ([1, 2, 3, 4, 5, 10**400], "numbers"),
        ([1, 2, 3, 4, 5, float("nan")], "finite"),
        ([1, 2, 3, 4, 5, float("-inf")], "finite"),
    ],
)
def test_malformed_rings_are_refused(ring, cause):
    with pytest.raises(DataError, match=cause):
        m.decode_polygons([ring], 10, 10)


def test_limits():
    with pytest.raises(LimitError, match="DSDLKIT_MAX_COORDINATE"):
        m.polygons_to_rle([[0, 0, 5, 0, 5, -1e12]], 10, 10)
    with pytest.raises(LimitError, match="DSDLKIT_MAX_PIXELS"):
        m.polygons_to_rle([], 10**5, 10**5)
    with pytest.raises(LimitError, match="DSDLKIT_MAX_RLE_LENGTH"):
        m.polygons_to_rle([[0, 0, 30_000, 9] * 1000], 10, 30_000)
    assert m.decode_polygons([[-1e6, -1e6, 1e6, -1e6, 0, 1e6]], 10, 10).all()
