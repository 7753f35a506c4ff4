import io

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from PIL import Image

from dsdlkit import Category, Classes, Sample
from dsdlkit.drawing.colours import class_colours
from dsdlkit.drawing.frame import Frame
from dsdlkit.drawing.overlay import overlay
from dsdlkit.maps import encode_rle
from dsdlkit.maps.runs import as_runs
from dsdlkit.model.media import Media
from dsdlkit.model.objects import paint
from dsdlkit.model.pictures import colours_of
from dsdlkit.storage import MediaRoot

PLANES = arrays(
    np.uint8, array_shapes(min_dims=2, max_dims=2, max_side=12), elements=st.integers(0, 2)
)


@given(PLANES, st.integers(1, 20))
def test_maps_runs_and_masks_are_all_sampled_at_the_pixel_centres(plane, longest):
    frame = Frame.fitting(plane.shape, longest, enlarge=True)
    (height, width), (down, across) = plane.shape, frame.shown
    expected = [
        [
            plane[int((y + 0.5) * height / down), int((x + 0.5) * width / across)]
            for x in range(across)
        ]
        for y in range(down)
    ]
    assert frame.sample(plane).tolist() == expected
    assert frame.sample(as_runs(np.asfortranarray(plane))).tolist() == expected
    maps = Sample("a", labels=plane, encoding=Classes.of(["a", "b"]).encoding()).read_maps()
    assert maps.at(*frame.centres())[0].tolist() == expected
    painted = paint([encode_rle(plane == value) for value in (1, 2)], plane.shape)
    assert frame.sample(painted).tolist() == expected


@given(st.integers(0, 99), st.integers(0, 69), st.integers(1, 100))
def test_a_single_pixel_survives_any_reduction(row, column, longest):
    plane = np.zeros((100, 70), np.uint8)
    plane[row, column] = 3
    assert Frame.fitting(plane.shape, longest).peaks(plane).sum() == 3


def test_a_deep_photo_is_stretched_to_eight_bits():
    deep = np.array([[[100] * 3, [4000] * 3]], np.uint16)
    assert Frame((1, 2), (1, 2)).photo(deep)[0, :, 0].tolist() == [0, 255]


def test_the_overlay_tints_only_classes():
    photo, labels = np.full((1, 4, 3), 100, np.uint8), np.array([[0, 1, -1, 9]])
    reds = overlay(photo, labels, np.zeros_like(labels), [(200, 0, 0)])[0, :, 0]
    assert reds.tolist() == [100, 155, 100, 100]


def test_colours_come_from_the_class_then_a_useful_palette_then_the_index(tmp_path):
    def with_palette(*palette):
        image, file = Image.new("P", (1, 1)), io.BytesIO()
        image.putpalette(palette)
        image.save(file, "PNG")
        (tmp_path / "m.png").write_bytes(file.getvalue())
        return colours_of(classes, Media(MediaRoot(tmp_path), "m.png"))

    classes = Classes([Category("a", color=(1, 2, 3)), Category("b")])
    assert with_palette(0, 0, 0, 9, 0, 0, 0, 9, 0) == [(1, 2, 3), (0, 9, 0)]
    assert with_palette(0, 0, 0, 1, 1, 1, 2, 2, 2) == colours_of(classes, None)
    many = class_colours([None] * 300)
    assert len(set(many)) == 300 and many[1] == colours_of(classes, None)[1]
