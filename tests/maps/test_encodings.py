import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dsdlkit import maps as m
from dsdlkit.errors import DataError
from tests.maps.files import maps, shapes


def per_pixel(function, *arrays):
    rows = zip(*[array.tolist() for array in arrays], strict=True)
    return [list(map(function, *row)) for row in rows]


@given(maps(0, 255))
def test_voc(ids):
    pixels = m.encode_voc(ids)
    file, _ = m.encode_map(pixels, m.voc_palette())
    assert pixels.tolist() == m.decode_voc(m.decode_map(file)).tolist() == ids.tolist()


@given(maps(0, 65535, dtype=np.uint16) | maps(0, 255, dtype=np.uint8) | maps(998, 1001))
def test_cityscapes(ids):
    labels, numbers = m.decode_cityscapes(ids)
    assert labels.tolist() == per_pixel(lambda v: v if v < 1000 else v // 1000, ids)
    assert numbers.tolist() == per_pixel(lambda v: 0 if v < 1000 else v % 1000 + 1, ids)
    assert np.array_equal(m.encode_cityscapes(labels, numbers), ids)


@given(st.data(), shapes())
def test_ade20k(data, shape):
    classes, objects = data.draw(maps(0, 6655, shape)), data.draw(maps(0, 255, shape))
    rgb = m.encode_ade20k(classes, objects)
    assert rgb.tolist() == per_pixel(lambda c, o: [c // 256 * 10, c % 256, o], classes, objects)
    assert np.array_equal(m.decode_ade20k(rgb), (classes, objects))


def test_ade20k_classes_pass_255():
    rgb = [[(0, 0, 0), (10, 56, 40), (10, 56, 80), (120, 7, 120), (0, 56, 160)]]
    classes, objects = m.decode_ade20k(np.array(rgb, np.uint8))
    assert classes.tolist() == [[0, 312, 312, 3079, 56]]
    assert objects.tolist() == [[0, 40, 80, 120, 160]]


@given(maps(0, 2**24 - 1))
def test_coco_panoptic(ids):
    rgb = m.encode_coco_panoptic(ids)
    assert per_pixel(lambda c: c[0] + 256 * c[1] + 65536 * c[2], rgb) == ids.tolist()
    assert np.array_equal(m.decode_coco_panoptic(m.decode_rgb(m.encode_rgb(rgb))), ids)


def test_every_id_of_each_formula_survives():
    ids = np.arange(2**24, dtype=np.int32).reshape(4096, -1)
    assert np.array_equal(m.decode_coco_panoptic(m.encode_coco_panoptic(ids)), ids)
    assert np.array_equal(m.encode_cityscapes(*m.decode_cityscapes(ids[:16])), ids[:16])
    pairs = np.mgrid[:6656, :256]
    assert np.array_equal(m.decode_ade20k(m.encode_ade20k(*pairs)), pairs)


@given(maps(0, 4), st.lists(st.integers(1, 2**31 - 1), min_size=4, max_size=4))
def test_one_map_per_instance(instances, classes):
    instances[0, 0] = 4
    labels, present = np.array([0, *classes])[instances], sorted({*instances.flat} - {0})
    separate = list(m.encode_instance_maps(labels, instances))
    assert [array.tolist() for array in separate] == [
        per_pixel(lambda i, k=k: classes[k - 1] if i == k else 0, instances) for k in present
    ]
    renumbered = per_pixel([0, *present].index, instances)
    assert np.array_equal(m.decode_instance_maps(separate), (labels, renumbered))


@given(maps(0, 2))
def test_ade20k_instance_files(parts):
    pixels = m.encode_ade20k_instance(parts == 1, parts == 2)
    assert pixels.tolist() == per_pixel([0, 255, 128].__getitem__, parts)
    assert np.array_equal(m.decode_ade20k_instance(pixels), (parts == 1, parts == 2))


@pytest.mark.parametrize(
    ("function", "arguments", "cause"),
    [
        (m.encode_voc, [[[256]]], "256 does not fit"),
        (m.decode_voc, [[[-1]]], "-1 does not fit"),
        (m.decode_cityscapes, [[[-1]]], "-1 does not fit"),
        (m.encode_cityscapes, [[[26]], [[1001]]], "1001 does not fit"),
        (m.encode_cityscapes, [[[1000]], [[0]]], "1000 does not fit"),
        (m.encode_cityscapes, [[[0]], [[5]]], "label 0 does not fit"),
        (m.encode_cityscapes, [[[65]], [[537]]], "65536 does not fit"),
        (m.encode_ade20k, [[[6656]], [[0]]], "6656 does not fit"),
        (m.encode_ade20k, [[[1]], [[256]]], "256 does not fit"),
        (m.encode_ade20k, [[[1, 2]], [[1]]], "differ in shape"),
        (m.decode_ade20k, [[[1, 2, 3]]], "height, width, 3"),
        (m.encode_coco_panoptic, [[[2**24]]], "16777216 does not fit"),
        (m.encode_coco_panoptic, [[[-1]]], "-1 does not fit"),
        (m.encode_coco_panoptic, [[[1.0]]], "float64"),
        (m.decode_coco_panoptic, [[[[256, 0, 0]]]], "256 does not fit"),
        (m.decode_instance_maps, [[]], "no instance maps"),
        (m.decode_instance_maps, [[[[3, 4]]]], "more than one class: 3 and 4"),
        (m.decode_instance_maps, [[[[3, 0]], [[3, 3]]]], "instances 1 and 2 overlap"),
        (m.encode_instance_maps, [[[3, 4]], [[7, 7]]], "instance 7 has classes 3 and 4"),
        (m.encode_instance_maps, [[[0]], [[7]]], "instance 7 lies on 0"),
        (m.decode_ade20k_instance, [[[0, 1]]], r"has 1 at .* \(0, 1\)"),
        (m.encode_ade20k_instance, [[[1]], [[1]]], "both visible and hidden"),
    ],
)
def test_what_does_not_fit_is_refused(function, arguments, cause):
    with pytest.raises(DataError, match=cause):
        function(*arguments)
