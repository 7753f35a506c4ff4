"""Brings an image's photo, maps and masks to the size at which they are shown."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from dsdlkit.formats.model import Size
from dsdlkit.formats.pixels import Array, Maps
from dsdlkit.maps import Rle, rle_box, rle_counts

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

    def centres(self) -> list[NDArray[np.intp]]:
        """The image's rows, then its columns, that the shown pixels stand for."""
        return [
            (2 * np.arange(shown) + 1) * whole // (2 * shown)
            for whole, shown in zip(self.size, self.shown, strict=True)
        ]

    def sample(self, plane: Array) -> Array:
        """A map of the wrong size keeps its scale, so that the mistake can be seen."""
        rows, columns = (at[at < end] for at, end in zip(self.centres(), plane.shape, strict=True))
        shown = np.zeros(self.shown, np.int64)
        shown[: len(rows), : len(columns)] = plane.take(rows, 0).take(columns, 1)
        return shown

    def sample_maps(self, maps: Maps) -> tuple[Array, Array]:
        """The labels and ids of maps that have the image's size."""
        runs, (rows, columns) = maps.runs().table, self.centres()
        chosen = runs.counts.cumsum().searchsorted(rows[:, None] * self.size[1] + columns, "right")
        return runs.labels[chosen], runs.ids[chosen]

    def peaks(self, plane: Array) -> Array:
        """Like `sample`, but each shown pixel takes the highest value, so that none is missed."""
        plane = plane[: self.size[0], : self.size[1]]
        if not plane.any():
            return np.zeros(self.shown, np.int64)
        for axis, (whole, shown) in enumerate(zip(self.size, self.shown, strict=True)):
            starts = np.arange(shown) * whole // shown
            plane = np.maximum.reduceat(plane, starts[starts < plane.shape[axis]], axis)
        return Frame(self.shown, self.shown).sample(plane)

    def paint(self, canvas: Array, rle: Rle, value: int) -> None:
        """Fill a mask of the image's size without decoding it."""
        (rows, columns), (x, y, width, height) = self.centres(), rle_box(rle)
        down = slice(*rows.searchsorted([y, y + height]))
        across = slice(*columns.searchsorted([x, x + width]))
        positions = columns[across, None] * self.size[0] + rows[down]
        runs = np.cumsum(rle_counts(rle)).searchsorted(positions, "right")
        canvas[down, across][runs.T % 2 == 1] = value

    def photo(self, pixels: NDArray[Any]) -> Pixels:
        # Skipping most of a huge photo first spares a copy of it.
        step = max(max(pixels.shape[:2]) // (3 * max(self.shown)), 1)
        pixels = pixels[::step, ::step]
        if pixels.dtype != np.uint8:
            finite = np.nan_to_num(pixels.astype(np.float64), posinf=0, neginf=0)
            pixels = ((finite - finite.min()) * (255 / (np.ptp(finite) or 1))).astype(np.uint8)
        return np.asarray(Image.fromarray(pixels).resize(self.shown[::-1]))
