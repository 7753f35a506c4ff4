"""Classes and instances laid over a photo."""

import io
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from dsdlkit.drawing.colours import Rgb
from dsdlkit.drawing.frame import Pixels
from dsdlkit.maps.arrays import Integers

OPACITY = 0.55
NO_PHOTO = (57, 64, 76)


def overlay(
    photo: Pixels | None, labels: Integers, ids: Integers | None, colours: Sequence[Rgb]
) -> Pixels:
    """Each class in its colour, and a white line round each instance."""
    has_class = (labels > 0) & (labels <= len(colours))
    table = np.array([NO_PHOTO, *colours], np.uint8)
    picture = table.take(labels * has_class, axis=0)
    if photo is not None:
        opacity = has_class * np.uint8(255 * OPACITY)
        picture = np.array(Image.composite(*map(Image.fromarray, (picture, photo, opacity))))
    if ids is not None:
        picture[edges(ids) & (ids > 0)] = 255
    return picture


def edges(plane: NDArray[Any]) -> NDArray[np.bool_]:
    """The pixels that differ from a neighbour."""
    around = np.pad(plane, 1, mode="edge")
    sides = around[:-2, 1:-1], around[2:, 1:-1], around[1:-1, :-2], around[1:-1, 2:]
    found: NDArray[np.bool_] = np.logical_or.reduce([plane != side for side in sides])
    return found


def as_jpeg(picture: Pixels, *, has_lines: bool = True) -> bytes:
    """Thin coloured lines need colour at every pixel, which a photo does not."""
    file = io.BytesIO()
    Image.fromarray(picture).save(
        file, "JPEG", quality=85, subsampling="4:4:4" if has_lines else "4:2:0"
    )
    return file.getvalue()
