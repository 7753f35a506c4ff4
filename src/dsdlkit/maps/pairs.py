"""The pair table: how many pixels each combination of values has, in maps of one shape."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dsdlkit.maps.arrays import Integers, require_range
from dsdlkit.maps.runs import as_maps, bands, scan

Column: TypeAlias = NDArray[np.int64]

_INT64_MAX = 2**63 - 1
_CACHED_BINS = 1 << 17


@dataclass(frozen=True, slots=True, eq=False)
class PairTable:
    """One row for each combination that occurs, sorted by the first map's value, then the next."""

    values: tuple[Column, ...]
    """One column for each map."""
    counts: Column
    """The pixels of each row."""

    def __len__(self) -> int:
        return len(self.counts)

    def rows(self) -> Iterator[tuple[int, ...]]:
        """Each row as Python integers: the values, then the count."""
        return zip(*[column.tolist() for column in (*self.values, self.counts)], strict=True)


def pair_table(first: ArrayLike, *others: ArrayLike) -> PairTable:
    """Count the pixels of each combination of values in integer arrays of one shape."""
    maps = as_maps((first, *others))
    if all(array.flags.f_contiguous for array in maps):
        maps = [array.T for array in maps]
    tables: list[PairTable] = []
    for band in bands(maps):
        tables.append(tally(*scan(band)))
        # Merging whenever the rest outgrows the first keeps both time and memory linear.
        if sum(map(len, tables[1:])) > len(tables[0]):
            tables = [_merge(tables)]
    return _merge(tables) if tables else tally([np.empty(0, np.int64)] * len(maps))


def tally(columns: Sequence[Integers], weights: Integers | None = None) -> PairTable:
    """Sum the positive `weights`, or count the rows, for each distinct row of `columns`.

    This also regroups a table: `tally([classes[table.values[0]]], table.counts)`.
    """
    if not len(columns[0]):
        return PairTable(tuple(np.empty(0, np.int64) for _ in columns), np.empty(0, np.int64))
    lows, spans = zip(*map(_low_and_span, columns), strict=True)
    bins = math.prod(spans)
    if bins > _INT64_MAX:
        return _tally_by_sorting_rows(columns, weights)
    rows, dtype = len(columns[0]), np.promote_types(np.min_scalar_type(bins), np.uint16)
    if bins <= rows or bins <= min(16 * rows, _CACHED_BINS):
        # Indices have to be int64 in the end, so narrowing such columns would be a detour.
        dtype = columns[0].dtype if columns[0].dtype == np.int64 else dtype
        keys, counts = _sum_in_bins(_keys(columns, lows, spans, dtype), weights, bins)
    else:
        keys, counts = _sum_by_sorting(_keys(columns, lows, spans, dtype), weights, bins)
    values = []
    for low, span in zip(lows[:0:-1], spans[:0:-1], strict=True):
        rest = keys // span
        values.append(_widened(keys - rest * span, low))
        keys = rest
    return PairTable((_widened(keys, lows[0]), *values[::-1]), counts)


def _widened(values: Integers, low: int) -> Column:
    column = values.astype(np.int64, copy=False)
    return column + low if low else column


def _merge(tables: list[PairTable]) -> PairTable:
    if len(tables) == 1:
        return tables[0]
    columns = [np.concatenate(parts) for parts in zip(*[t.values for t in tables], strict=True)]
    return tally(columns, np.concatenate([table.counts for table in tables]))


def _low_and_span(column: Integers) -> tuple[int, int]:
    """A range that holds the column. Read as unsigned, a negative number shows in one pass."""
    high = int(column.view(column.dtype.str.replace("i", "u")).max())
    if column.dtype.kind == "i" and high >> 8 * column.itemsize - 1:
        low = int(column.min())
        return low, int(column.max()) - low + 1
    if high > _INT64_MAX:
        require_range(column, 0, _INT64_MAX, "the map value")
    return 0, high + 1


def _keys(
    columns: Sequence[Integers], lows: Sequence[int], spans: Sequence[int], dtype: np.dtype[Any]
) -> Integers:
    """One number for each row, counted from 0, which sorts as the rows do."""
    # Arithmetic in `dtype` wraps, so the sum is right even where a term does not fit.
    keys, offset = columns[0], lows[0]
    for column, low, span in zip(columns[1:], lows[1:], spans[1:], strict=True):
        keys = np.multiply(keys, dtype.type(span), dtype=dtype, casting="unsafe")
        np.add(keys, column, out=keys, dtype=dtype, casting="unsafe")
        offset = offset * span + low
    keys = keys.astype(dtype, copy=len(columns) == 1)
    if offset:
        keys -= np.array(offset % 2**64, np.uint64).astype(dtype)
    return keys


def _sum_in_bins(keys: Integers, weights: Integers | None, bins: int) -> tuple[Integers, Column]:
    # Unlike bincount, this neither widens the keys nor turns the weights into floats.
    totals = np.zeros(bins, np.int64)
    np.add.at(totals, keys, 1 if weights is None else weights)
    present = (totals != 0).nonzero()[0]
    return present, totals[present]


def _sum_by_sorting(keys: Integers, weights: Integers | None, bins: int) -> tuple[Integers, Column]:
    if weights is None:
        keys.sort()
    else:
        order = _sorting_order(keys, bins)
        keys, weights = keys.take(order), weights.take(order)
    starts, counts = _sum_groups(keys[1:] != keys[:-1], weights)
    return keys.take(starts), counts


def _sorting_order(keys: Integers, bins: int) -> NDArray[np.intp]:
    index_bits = len(keys).bit_length()
    if bins << index_bits > 1 << 64:
        return keys.argsort()
    # Sorting numbers is several times faster than argsort, so let each key carry its index.
    tagged = keys.astype(np.uint64) << np.uint64(index_bits)
    tagged |= np.arange(len(keys), dtype=np.uint64)
    tagged.sort()
    return tagged.view(np.int64) & (1 << index_bits) - 1


def _tally_by_sorting_rows(columns: Sequence[Integers], weights: Integers | None) -> PairTable:
    order = np.lexsort(columns[::-1])
    rows = np.array([column.take(order).astype(np.int64) for column in columns])
    changed = (rows[:, 1:] != rows[:, :-1]).any(axis=0)
    starts, counts = _sum_groups(changed, None if weights is None else weights.take(order))
    return PairTable(tuple(rows[:, starts]), counts)


def _sum_groups(changed: NDArray[np.bool_], weights: Integers | None) -> tuple[Column, Column]:
    """The start and the total of each group of sorted rows; `changed` marks where one ends."""
    edges = np.concatenate(([True], changed, [True])).nonzero()[0]
    starts = edges[:-1]
    if weights is None:
        return starts, edges[1:] - starts
    return starts, np.add.reduceat(weights, starts, dtype=np.int64)
