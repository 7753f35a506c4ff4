"""Classes and instances laid over a photo."""

import io
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from dsdlkit.drawing.frame import Frame, Pixels
from dsdlkit.formats.forms import rle_of
from dsdlkit.formats.model import Colour, Entry, Record
from dsdlkit.formats.pixels import Array, Maps
from dsdlkit.maps import Rle, rle_area

OPACITY = 0.55
_NO_PHOTO = (57, 64, 76)


def paint_objects(frame: Frame, rles: Sequence[Rle]) -> Array:
    """Each pixel's object, numbered from 1 in the order given, with small ones on top."""
    canvas = np.zeros(frame.shown, np.int64)
    for number, rle in sorted(enumerate(rles, start=1), key=lambda item: -rle_area(item[1])):
        frame.paint(canvas, rle, number)
    return canvas


def labels_and_ids(
    frame: Frame, record: Record, maps: Maps | None, entries: Sequence[Entry]
) -> tuple[Array, Array]:
    """What a sound record shows, with its objects on top of its maps."""
    objects = paint_objects(frame, [rle_of(entry, frame.size, record) for entry in entries])
    labels, ids = frame.sample_maps(maps) if maps else (np.zeros_like(objects), objects)
    classes = np.array([0, *(entry.label for entry in entries)])
    return np.where(objects, classes[objects], labels), objects if entries else ids


def overlay(
    photo: Pixels | None, labels: Array, ids: Array | None, colours: Sequence[Colour]
) -> Pixels:
    """Each class in its colour, and a white line round each instance."""
    has_class = (labels > 0) & (labels <= len(colours))
    tint = np.array([(0, 0, 0), *colours], np.uint8)[np.where(has_class, labels, 0)]
    if photo is None:
        picture = np.where(has_class[..., None], tint, np.array(_NO_PHOTO, np.uint8))
    else:
        blended = Image.blend(Image.fromarray(photo), Image.fromarray(tint), OPACITY)
        picture = np.where(has_class[..., None], np.asarray(blended), photo)
    if ids is not None:
        picture[edges(ids) & (ids > 0)] = 255
    return picture


def edges(plane: NDArray[Any]) -> NDArray[np.bool_]:
    """The pixels that differ from a neighbour."""
    around = np.pad(plane, 1, mode="edge")
    sides = around[:-2, 1:-1], around[2:, 1:-1], around[1:-1, :-2], around[1:-1, 2:]
    found: NDArray[np.bool_] = np.logical_or.reduce([plane != side for side in sides])
    return found


def as_jpeg(picture: Pixels) -> bytes:
    file = io.BytesIO()
    Image.fromarray(picture).save(file, "JPEG", quality=85, subsampling=0)
    return file.getvalue()
