"""A confusion matrix that stores only the cells in use, so 3,000 classes cost no more than 20."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dsdlkit.formats.pixels import VOID

Integers = NDArray[np.int64]

_CELLS_BETWEEN_SUMS = 1 << 16


class Cells(NamedTuple):
    """`pixels[i]` pixels of class `truth[i]` were predicted as `predicted[i]`."""

    truth: Integers
    predicted: Integers
    pixels: Integers

    def where(self, kept: NDArray[np.bool_]) -> "Cells":
        return Cells(self.truth[kept], self.predicted[kept], self.pixels[kept])


def totals(bins: Integers, amounts: Integers, size: int) -> Integers:
    """The sum of the amounts in each bin. `bincount` would add them as floats."""
    sums = np.zeros(size, np.int64)
    np.add.at(sums, bins, amounts)
    return sums


class Confusion:
    def __init__(self, size: int) -> None:
        self._size = size
        self._parts = [Cells(*np.zeros((3, 0), np.int64))]
        self._unsummed = 0

    def add(self, cells: Cells) -> None:
        self._parts.append(cells)
        self._unsummed += len(cells.pixels)
        if self._unsummed > _CELLS_BETWEEN_SUMS + len(self._parts[0].pixels):
            self.cells()

    def cells(self) -> Cells:
        """Each cell in use once, row by row."""
        if len(self._parts) > 1:
            truth, predicted, pixels = map(np.concatenate, zip(*self._parts, strict=True))
            codes = (truth - VOID) * self._size + (predicted - VOID)
            used, sums = self._summed(codes, pixels)
            rows, columns = np.divmod(used, self._size)
            self._parts, self._unsummed = [Cells(rows + VOID, columns + VOID, sums)], 0
        return self._parts[0]

    def _summed(self, codes: Integers, pixels: Integers) -> tuple[Integers, Integers]:
        if self._size**2 <= 8 * len(codes):  # Noise fills the matrix, and sorting would be slower.
            sums = totals(codes, pixels, self._size**2)
            used = np.flatnonzero(sums)
            return used, sums[used]
        used, places = np.unique(codes, return_inverse=True)
        return used, totals(places, pixels, len(used))

    def __getstate__(self) -> dict[str, Any]:
        self.cells()  # A worker sends its sums, not every image's cells.
        return vars(self)
