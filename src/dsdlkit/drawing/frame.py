"""Brings an image's photo, maps and masks to the size at which they are shown."""

from dataclasses import dataclass
from math import ceil
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from dsdlkit.maps.arrays import Integers, Size
from dsdlkit.maps.runs import Plane, RunMap

Pixels = NDArray[np.uint8]
"""RGB, of shape (height, width, 3)."""


@dataclass(frozen=True, slots=True)
class Frame:
    size: Size
    shown: Size

    @classmethod
    def fitting(cls, size: Size, longest: int, *, enlarge: bool = False) -> "Frame":
        scale = longest / max(size) if enlarge else min(longest / max(size), 1)
        return cls(size, (max(round(size[0] * scale), 1), max(round(size[1] * scale), 1)))

    @classmethod
    def dividing(cls, size: Size, longest: int) -> "Frame":
        """Reduced by a whole factor, which takes a fraction of the time of any other."""
        factor = ceil(max(size) / longest)
        return cls(size, (ceil(size[0] / factor), ceil(size[1] / factor)))

    def scaled(self, part: Size) -> Size:
        """The size at which a part of the image is shown."""
        sides = zip(part, self.size, self.shown, strict=True)
        height, width = (max(round(side * shown / whole), 1) for side, whole, shown in sides)
        return height, width

    def centres(self) -> list[NDArray[np.intp]]:
        """The image's rows, then its columns, that the shown pixels stand for."""
        return [
            (2 * np.arange(shown) + 1) * whole // (2 * shown)
            for whole, shown in zip(self.size, self.shown, strict=True)
        ]

    def sample(self, plane: Plane) -> Integers:
        """A map of the wrong size keeps its scale, so that the mistake can be seen."""
        rows, columns = (at[at < end] for at, end in zip(self.centres(), plane.shape, strict=True))
        shown = np.zeros(self.shown, np.int64)
        shown[: len(rows), : len(columns)] = values_at(plane, rows, columns)
        return shown

    def peaks(self, plane: Integers) -> Integers:
        """Like `sample`, but each shown pixel takes the highest value, so that none is missed."""
        plane = plane[: self.size[0], : self.size[1]]
        if not plane.any():
            return np.zeros(self.shown, np.int64)
        for axis, (whole, shown) in enumerate(zip(self.size, self.shown, strict=True)):
            starts = np.arange(shown) * whole // shown
            plane = np.maximum.reduceat(plane, starts[starts < plane.shape[axis]], axis)
        return Frame(self.shown, self.shown).sample(plane)

    def photo(self, pixels: NDArray[Any]) -> Pixels:
        # Skipping most of a huge photo first spares a copy of it.
        step = max(max(pixels.shape[:2]) // (3 * max(self.shown)), 1)
        pixels = pixels[::step, ::step]
        if pixels.dtype != np.uint8:
            finite = np.nan_to_num(pixels.astype(np.float64), posinf=0, neginf=0)
            pixels = ((finite - finite.min()) * (255 / (np.ptp(finite) or 1))).astype(np.uint8)
        if pixels.shape[:2] == self.shown:
            return pixels
        return np.asarray(Image.fromarray(pixels).resize(self.shown[::-1], reducing_gap=1))


def values_at(plane: Plane, rows: NDArray[np.intp], columns: NDArray[np.intp]) -> Integers:
    """Where some rows cross some columns. Runs are never expanded."""
    if not isinstance(plane, RunMap):
        return plane[rows[:, None], columns]
    wanted = (rows[:, None] * plane.shape[1] + columns).ravel()
    order = wanted.argsort(kind="stable")  # An enlarged picture has each row several times.
    found = np.empty(len(wanted), np.int64)
    found[order] = plane.values.repeat(np.diff(wanted[order].searchsorted(plane.edges)))
    return found.reshape(len(rows), len(columns))
