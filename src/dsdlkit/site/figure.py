"""One scene of the example datasets, as each of the three tasks labels it."""

from io import BytesIO

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from dsdlkit.resources import bundled

_SCENE = "paddock"
_OBJECT_COLOURS = ["#f2a541", "#1b8a5a", "#ffd23f", "#00b4d8", "#b5519e", "#e8384f", "#2f6df6"]


def task_pictures() -> dict[str, bytes]:
    folder = bundled("examples") / "panoptic-map"
    photo = folder / "images" / f"{_SCENE}.jpg"
    with (
        Image.open(photo) as image,
        Image.open(folder / "labels" / f"{_SCENE}.png") as label_map,
        Image.open(folder / "instances" / f"{_SCENE}.png") as instance_map,
    ):
        faded = np.asarray(image.convert("L").convert("RGB")) // 2 + 120
        classes, ids = np.asarray(label_map.convert("RGB")), np.asarray(instance_map)
    return {
        "assets/tasks/image.jpg": photo.read_bytes(),
        "assets/tasks/semantic.png": _png(classes),
        "assets/tasks/instance.png": _png(_with_objects(faded, ids)),
        "assets/tasks/panoptic.png": _png(_with_objects(classes, ids)),
    }


def _with_objects(backdrop: NDArray[np.uint8], ids: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """Each object in a colour of its own, with a white edge."""
    picture = backdrop.copy()
    for number, colour in enumerate(_OBJECT_COLOURS, start=1):
        picture[ids == number] = tuple(bytes.fromhex(colour[1:]))
    for axis in (0, 1):
        for step in (-1, 1):
            picture[ids != np.roll(ids, step, axis)] = 255
    return picture


def _png(pixels: NDArray[np.uint8]) -> bytes:
    buffer = BytesIO()
    Image.fromarray(pixels).save(buffer, "PNG")
    return buffer.getvalue()
