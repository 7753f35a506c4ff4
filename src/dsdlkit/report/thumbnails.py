"""The small pictures that the page shows before a sample is opened."""

from collections.abc import Mapping, Sequence

import numpy as np
from PIL import Image, ImageDraw

from dsdlkit.drawing.frame import Frame, Pixels
from dsdlkit.drawing.overlay import NO_PHOTO, as_jpeg, edges, overlay
from dsdlkit.maps.arrays import Integers
from dsdlkit.model.classes import Colour
from dsdlkit.model.labels import Flags
from dsdlkit.report.scene import Scene

_LONGEST_SIDE = 440
_FAULT, _WHITE = (255, 31, 143), (255, 255, 255)
_RING = (None,) * 8 + (_WHITE, _FAULT, _FAULT, _FAULT, _WHITE)
"""The colour at each distance from a wrong pixel."""


class Thumbnails:
    def __init__(self, scene: Scene, colours: Sequence[Colour]) -> None:
        self._scene, self._colours = scene, colours
        self._frame = Frame.fitting(scene.extent, _LONGEST_SIDE, enlarge=True)
        self._photo: Pixels | None = None
        if scene.photo is not None:
            height, width = self._frame.scaled(scene.size)
            self._photo = np.full((*self._frame.shown, 3), NO_PHOTO, np.uint8)
            self._photo[:height, :width] = Frame(scene.size, (height, width)).photo(scene.photo)

    def of_sample(self, marked: Mapping[int, Sequence[float] | None]) -> bytes:
        """`marked` has the number and the box of each object that has a finding."""
        picture = self._truth()
        if marked:
            picture[_grown(edges(np.isin(self._small("ids"), list(marked))))] = _FAULT
        if "faults" in self._scene.planes:
            _ring(picture, self._frame.peaks(np.asarray(self._scene.planes["faults"])) > 0)
        image, scale = Image.fromarray(picture), _LONGEST_SIDE / max(self._scene.extent)
        for x, y, width, height in filter(None, marked.values()):
            corners = scale * np.sort([(x, y), (x + width, y + height)], axis=0)
            box = corners.clip(-_LONGEST_SIDE, 2 * _LONGEST_SIDE).ravel().tolist()
            ImageDraw.Draw(image).rectangle(box, outline=_FAULT, width=3)
        return as_jpeg(np.asarray(image))

    def of_comparison(self) -> dict[str, bytes]:
        photo = self._photo
        predicted = self._small("prediction"), self._small("predicted_ids")
        grey = np.zeros(self._frame.shown) if photo is None else photo.mean(axis=2)
        faded = (40 + 0.45 * grey).astype(np.uint8)[..., None].repeat(3, axis=2)
        faded[self._small("difference") > 0] = _FAULT
        return {
            "truth": as_jpeg(self._truth()),
            "prediction": as_jpeg(overlay(photo, *predicted, self._colours)),
            "difference": as_jpeg(self._with_crowds(faded)),
        }

    def _small(self, name: str) -> Integers:
        return self._frame.sample(self._scene.planes.get(name, np.zeros((0, 0), np.uint8)))

    def _truth(self) -> Pixels:
        planes = self._small("labels"), self._small("ids")
        return self._with_crowds(overlay(self._photo, *planes, self._colours))

    def _with_crowds(self, picture: Pixels) -> Pixels:
        if "crowds" in self._scene.planes:
            rows, columns = np.indices(self._frame.shown, sparse=True)
            picture[(self._small("crowds") > 0) & (rows % 5 < 2) & (columns % 5 < 2)] = _WHITE
        return picture


def _grown(mask: Flags) -> Flags:
    return mask | edges(mask)


def _ring(picture: Pixels, wrong: Flags) -> None:
    """Hatch the wrong pixels, and draw round each cluster of them, however small."""
    rows, columns = np.ogrid[: len(wrong), : len(wrong.T)]
    near = _grown(wrong)
    picture[near & (edges(wrong) | ((rows - columns) & 4 > 0))] = _FAULT
    for colour in _RING:
        inner, near = near, _grown(near)
        if colour:
            picture[near & ~inner] = colour
