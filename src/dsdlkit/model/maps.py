"""An image's maps as they are stored, and the one route from them to objects and crowds.

Translating two million pixels costs more than decoding them. So the arrays stay as stored, and
only the few distinct values that come out of a pair table are ever translated.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

import numpy as np

from dsdlkit.errors import DataError
from dsdlkit.findings import Rule
from dsdlkit.maps import pair_table
from dsdlkit.maps.arrays import Column, Integers, Size
from dsdlkit.maps.runs import Plane, RunMap, tabled_runs
from dsdlkit.model.labels import Flags

Decoder = Callable[[tuple[Column, ...], Column], tuple[Column, Column]]
"""Takes stored values, one column per plane, and each row's pixel count. Gives labels and ids."""

NO_SEGMENT = -1
_MAP_TYPES = [np.iinfo(each) for each in (np.uint8, np.uint16, np.int16, np.int32, np.int64)]


class Table(NamedTuple):
    """Rows of pixels that share a label and an id. A pair may fill several rows."""

    labels: Column
    """1 to N for a class, 0 for background, or `VOID`."""
    ids: Column
    """Positive for a numbered segment, 0 for none, or `VOID` for a border."""
    counts: Column


class Segments(NamedTuple):
    """One segment for each id, and one for the pixels of each class that have none."""

    ids: Column
    """0 for the rest of a class."""
    labels: Column
    """0 for an id that lies only on the background or on void."""
    areas: Column
    crowds: Flags
    owners: Column
    """For each row of the table, the position of its segment, or `NO_SEGMENT`."""


@dataclass(frozen=True, slots=True)
class Maps:
    """The label map of one image, and its instance map if `has_ids`."""

    planes: tuple[Plane, ...]
    """Of one shape, as stored: runs, arrays or `pack_rgb` views."""
    files: tuple[str, ...]
    """Where each plane came from."""
    decoder: Decoder
    has_ids: bool = False
    crowds: tuple[int, ...] = ()
    """The ids that are crowds, in listed order."""
    scores: Mapping[int, float] = field(default_factory=dict)

    def __post_init__(self) -> None:
        (height, width), (other_height, other_width) = self.planes[0].shape, self.planes[-1].shape
        if (height, width) != (other_height, other_width):
            raise DataError(
                f"this map is {other_width}x{other_height}, "
                f"but {self.files[0]} is {width}x{height}",
                file=self.files[-1],
                code=Rule.SIZE_MISMATCH.code,
            )

    @property
    def size(self) -> Size:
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

    def runs(self) -> "Runs":
        """The maps as runs along their rows, from which any array is one `paint` away."""
        pairs, rows, edges = tabled_runs(*self.planes)
        return Runs(self.size, self.decode(pairs.values, pairs.counts), rows, edges)

    def arrays(self) -> tuple[Integers, Integers]:
        """Every pixel's label and id."""
        runs = self.runs()
        return runs.paint(runs.table.labels), runs.paint(runs.table.ids)

    def at(self, rows: Integers, columns: Integers) -> tuple[Integers, Integers]:
        """The labels and ids where some rows cross some columns."""
        runs, places = self.runs(), rows[:, None] * self.size[1] + columns
        chosen = runs.rows[runs.edges[1:].searchsorted(places, "right")]
        return runs.table.labels[chosen], runs.table.ids[chosen]

    def segments(self, table: Table, is_thing: Flags, kept: Flags | None = None) -> Segments:
        """Gather the rows of a table of these maps, or only those that are `kept`.

        An id takes its class from its pixels that have one. Where instances are told apart, the
        pixels of a thing that belong to none are a crowd.
        """
        labels, ids, counts = table
        keys = np.where(ids > 0, ids, np.where((ids == 0) & (labels > 0), -labels, 0))
        found, owners = np.unique(keys, return_inverse=True)
        classes, has_class = np.zeros(len(found), np.int64), (labels > 0) & (keys != 0)
        classes[owners[has_class]] = labels[has_class]
        if (strays := has_class & (labels != classes[owners])).any():
            row = strays.argmax()
            first, second = sorted((labels[row], classes[owners[row]]))
            raise DataError(
                f"instance {ids[row]} lies on two classes, {first} and {second}",
                file=self.files[-1],
                code=Rule.INSTANCE_SPANS_CLASSES.code,
            )
        rows = keys != 0 if kept is None else (keys != 0) & kept
        areas = totals(owners[rows], counts[rows], len(found))
        present = areas > 0
        found, classes = found[present], classes[present]
        crowds = (found < 0) & is_thing[classes] & self.has_ids
        if self.crowds:
            crowds |= np.isin(found, self.crowds)
        places = np.where(rows, present.cumsum()[owners] - 1, NO_SEGMENT)
        return Segments(np.maximum(found, 0), classes, areas[present], crowds, places)

    def under(self, top: "Maps", *, ids_only: bool = False, is_drawn: bool = False) -> "Maps":
        """These maps, but for where `top` has an id. With `ids_only`, all labels stay.

        With `is_drawn`, maps that show `top`'s classes also show the holes that were drawn in it.
        """
        return Maps(
            self.planes + top.planes,
            self.files + top.files,
            partial(_stacked, self.decoder, len(self.planes), top.decoder, ids_only, is_drawn),
            True,
            self.crowds + top.crowds,
            {**self.scores, **top.scores},
        )


def _stacked(
    below: Decoder,
    planes_below: int,
    top: Decoder,
    ids_only: bool,
    is_drawn: bool,
    values: tuple[Column, ...],
    counts: Column,
) -> tuple[Column, Column]:
    labels, ids = below(values[:planes_below], counts)
    top_labels, top_ids = top(values[planes_below:], counts)
    is_on_top = top_ids > 0
    if is_drawn and (is_on_top & (labels == top_labels)).any():
        is_on_top &= labels > 0
    return (
        labels if ids_only else np.where(is_on_top, top_labels, labels),
        np.where(is_on_top, top_ids, ids),
    )


class Runs(NamedTuple):
    """A table, and where its pixels lie: in runs, none of which leaves its row of the image."""

    size: Size
    table: Table
    rows: Column
    """Each run's row of the table, in reading order."""
    edges: Column

    def paint(self, values: Column) -> Integers:
        """The map with a value for each row of the table, in the narrowest type that holds all."""
        return np.asarray(self.plane(values))

    def plane(self, values: Column) -> RunMap:
        """The same, but still as runs."""
        low, high = int(values.min(initial=0)), int(values.max(initial=0))
        dtype = next(each.dtype for each in _MAP_TYPES if each.min <= low and high <= each.max)
        return RunMap(self.size, dtype, np.asarray(values, np.int64).take(self.rows), self.edges)


def totals(bins: Column, amounts: Column, size: int) -> Column:
    """The sum of the amounts in each bin. `bincount` would add them as floats."""
    sums = np.zeros(size, np.int64)
    np.add.at(sums, bins, amounts)
    return sums


def distinct_values(plane: Plane) -> list[int]:
    values: list[int] = pair_table(plane).values[0].tolist()
    return values
