"""An image's maps as they are stored, and what their values mean.

Translating two million pixels costs more than decoding them. So the arrays stay as stored, and
only the few distinct values that come out of a pair table, or the runs, are ever translated.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dsdlkit.errors import DataError
from dsdlkit.maps import decode_rgb, pack_rgb, pair_table, row_runs

Array = NDArray[np.integer[Any]]
Column = NDArray[np.int64]

VOID = -1
"""The label of a pixel that nobody labelled, and the id of a void border between instances."""

Decoder = Callable[[tuple[Column, ...], Column], tuple[Column, Column]]
"""Takes stored values, one column per plane, and each row's pixel count. Gives labels and ids."""


class Table(NamedTuple):
    """Rows of pixels that share a label and an id. A pair may fill several rows."""

    labels: Column
    """1 to N for a class, 0 for background, or `VOID`."""
    ids: Column
    """Positive for a numbered segment, 0 for none, or `VOID`."""
    counts: Column


@dataclass(frozen=True, slots=True)
class Maps:
    """The label map of one image, and its instance map if `has_ids`."""

    planes: tuple[Array, ...]
    """Arrays of one shape, as stored: possibly `pack_rgb` views."""
    files: tuple[str, ...]
    """Where each plane came from."""
    decoder: Decoder
    has_ids: bool = False
    crowds: tuple[int, ...] = ()
    """The ids that are crowds, in listed order. Thing pixels with no id are a crowd too."""
    scores: Mapping[int, float] = field(default_factory=dict)

    def __post_init__(self) -> None:
        (height, width), (other_height, other_width) = self.planes[0].shape, self.planes[-1].shape
        if (height, width) != (other_height, other_width):
            raise DataError(
                f"this map is {other_width}x{other_height}, "
                f"but {self.files[0]} is {width}x{height}",
                file=self.files[-1],
            )

    @property
    def size(self) -> tuple[int, int]:
        height, width = self.planes[0].shape
        return height, width

    def decode(self, values: tuple[Column, ...], counts: Column) -> Table:
        """Translate the planes' columns of a pair table, which may cover other maps too."""
        try:
            return Table(*self.decoder(values, counts), counts)
        except DataError as error:
            error.file = error.file or self.files[0]
            raise

    def table(self) -> Table:
        pairs = pair_table(*self.planes)
        return self.decode(tuple(pairs.values), pairs.counts)

    def labels_of_ids(self, table: Table) -> dict[int, int]:
        """Each id's class, in rising order. Its pixels on background or void have no say."""
        rows = (table.ids > 0) & (table.labels > 0)
        found: dict[int, int] = {}
        pairs = zip(table.ids[rows].tolist(), table.labels[rows].tolist(), strict=True)
        for segment, label in sorted(set(pairs)):
            if found.setdefault(segment, label) != label:
                raise DataError(
                    f"instance {segment} lies on two classes, {found[segment]} and {label}",
                    file=self.files[-1],
                )
        return found

    def runs(self) -> "Runs":
        """The maps as runs along their rows, from which any array is one `repeat` away."""
        values, edges = row_runs(*self.planes)
        columns = tuple(column.astype(np.int64) for column in values)
        return Runs(self.size, self.decode(columns, np.diff(edges)))

    def arrays(self) -> tuple[Array, Array]:
        """Every pixel's label and id."""
        runs = self.runs()
        return runs.paint(runs.table.labels), runs.paint(runs.table.ids)


@dataclass(frozen=True, slots=True)
class Runs:
    """A table with one row per run of pixels, in reading order. No run leaves its row."""

    size: tuple[int, int]
    table: Table

    def paint(self, values: Column) -> Array:
        """The map that gives each run its value, in the narrowest type that holds them all."""
        low, high = int(values.min(initial=0)), int(values.max(initial=0))
        types = (np.uint8, np.uint16, np.int16, np.int32, np.int64)
        dtype = next(t for t in types if np.iinfo(t).min <= low and high <= np.iinfo(t).max)
        return np.repeat(values.astype(dtype), self.table.counts).reshape(self.size)


def decode_packed(data: bytes) -> Array:
    """A colour-coded file as one plane of R + 256 G + 65536 B."""
    return pack_rgb(decode_rgb(data))


def distinct_values(plane: Array) -> list[int]:
    values: list[int] = pair_table(plane).values[0].tolist()
    return values


def already_decoded(values: tuple[Column, ...], counts: Column) -> tuple[Column, Column]:
    """The decoder for planes that hold labels and ids themselves."""
    return values[0], values[1] if len(values) > 1 else np.zeros_like(counts)


def look_up(values: Column, meanings: Mapping[int, int], complaint: str) -> Column:
    """Replace each value by its meaning. `complaint` is for one that has none, put in its `{}`."""
    try:
        return np.fromiter(map(meanings.__getitem__, values.tolist()), np.int64, len(values))
    except KeyError as error:
        raise DataError(complaint.format(*error.args)) from None
