"""A confusion matrix that stores only the cells in use, so 3,000 classes cost no more than 20."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dsdlkit.maps import tally
from dsdlkit.maps.arrays import Column
from dsdlkit.model.labels import VOID

_CELLS_BETWEEN_SUMS = 1 << 16
_DENSE_ONE_IN = 8


class Cells(NamedTuple):
    """`pixels[i]` pixels of class `truth[i]` were predicted as `predicted[i]`."""

    truth: Column
    predicted: Column
    pixels: Column

    def where(self, kept: NDArray[np.bool_]) -> "Cells":
        return Cells(self.truth[kept], self.predicted[kept], self.pixels[kept])


class Confusion:
    def __init__(self, size: int) -> None:
        """`size` counts the labels, with the background and void."""
        self._size = size
        self._parts = [Cells(*np.zeros((3, 0), np.int64))]
        self._unsummed = 0
        self._matrix: Column | None = None
        """Every cell, once so many are in use that gathering them would be slower."""

    def add(self, cells: Cells) -> None:
        self._parts.append(cells)
        self._unsummed += len(cells.pixels)
        if self._unsummed <= _CELLS_BETWEEN_SUMS:
            return
        if self._matrix is None and self._unsummed * _DENSE_ONE_IN >= self._size**2:
            self._matrix = np.zeros(self._size**2, np.int64)
        if self._matrix is not None:
            self._move_to(self._matrix)
        elif self._unsummed > _CELLS_BETWEEN_SUMS + len(self._parts[0].pixels):
            self.cells()

    def cells(self) -> Cells:
        """Each cell in use once, row by row."""
        if self._matrix is not None:
            self._move_to(self._matrix)
            used = np.flatnonzero(self._matrix)
            rows, columns = np.divmod(used, self._size)
            self._parts = [Cells(rows + VOID, columns + VOID, self._matrix[used])]
        elif len(self._parts) > 1:
            truth, predicted, pixels = map(np.concatenate, zip(*self._parts, strict=True))
            table = tally([truth, predicted], pixels)
            self._parts = [Cells(table.values[0], table.values[1], table.counts)]
        self._matrix, self._unsummed = None, 0
        return self._parts[0]

    def _move_to(self, matrix: Column) -> None:
        while self._parts:
            cells = self._parts.pop()
            places = cells.truth * self._size
            places += cells.predicted
            places -= VOID * (self._size + 1)
            np.add.at(matrix, places, cells.pixels)

    def __getstate__(self) -> dict[str, Any]:
        self.cells()  # A worker sends its sums, not every image's cells.
        return vars(self)
