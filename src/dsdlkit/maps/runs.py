"""Maps as runs, and all that is read from them: the pair table, regions and positions.

Real maps change value at one pixel in a hundred, so work is done once for each run.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple, TypeAlias, TypeVar

import numpy as np
from msgspec import Struct
from numpy.typing import ArrayLike, NDArray

from dsdlkit.maps.arrays import (
    PACKED_RGB,
    Bytes,
    Column,
    Integers,
    as_integers,
    as_map,
    require_range,
    require_same_shape,
)
from dsdlkit.maps.compiled import kernel

_Runs: TypeAlias = tuple[Column, Column]
"""Each run's value, and where the runs start and the last one ends."""
_Value = TypeVar("_Value", bound=np.generic)

BAND_PIXELS = 1 << 22
"""How much of an array is worked on at once, which bounds the extra memory."""
_PLAIN_TYPES = frozenset(map(np.dtype, ("u1", "u2", "i2", "u4", "i4", "u8", "i8")))
"""Those in which the kernel cannot take another value for one of 0 to 255."""


class RunMap(Struct, frozen=True, eq=False):
    """A map that is held as runs, none of which leaves its row. `np.asarray` gives its pixels."""

    shape: tuple[int, int]
    dtype: np.dtype[Any]
    values: Column
    edges: Column

    @classmethod
    def stored(cls, shape: tuple[int, int], dtype: np.dtype[Any], runs: _Runs) -> "RunMap":
        """From the kernel's runs over pixels of `dtype`, which it takes for unsigned."""
        return cls(shape, dtype.newbyteorder("="), _meant(runs[0], dtype), runs[1])

    @property
    def size(self) -> int:
        return self.shape[0] * self.shape[1]

    @property
    def itemsize(self) -> int:
        return self.dtype.itemsize

    def __array__(self, dtype: object = None, copy: object = None) -> Integers:
        pixels = np.empty(self.shape, self.dtype)
        kernel.fill_runs(self.values, self.edges, self.itemsize, bytes_of(pixels))
        return pixels


Plane: TypeAlias = Integers | RunMap


class PairTable(Struct, frozen=True, eq=False):
    """One row for each combination that occurs. `pair_table` sorts them by each map in turn."""

    values: tuple[Column, ...]
    """One column for each map."""
    counts: Column
    """The pixels of each row."""

    def __len__(self) -> int:
        return len(self.counts)

    def rows(self) -> Iterator[tuple[int, ...]]:
        """Each row as Python integers: the values, then the count."""
        return zip(*[column.tolist() for column in (*self.values, self.counts)], strict=True)


class Region(NamedTuple):
    """The pixels that share one value."""

    area: int
    box: tuple[int, int, int, int]
    """x, y, width and height, as in COCO."""


def pair_table(first: ArrayLike, *others: ArrayLike) -> PairTable:
    """Count the pixels of each combination of values in integer arrays of one shape."""
    planes = _planes((first, *others))
    if all(not isinstance(each, RunMap) and each.flags.f_contiguous for each in planes):
        planes = [np.transpose(each) for each in planes]
    tables: list[PairTable] = []
    for band in _bands(planes):
        tables.append(_table_of(band))
        # Merging whenever the rest outgrows the first keeps both time and memory linear.
        if sum(map(len, tables[1:])) > len(tables[0]):
            tables = [_merged(tables)]
    return _merged(tables) if tables else tally([np.empty(0, np.int64)] * len(planes))


def tally(columns: Sequence[Integers], weights: Integers | None = None) -> PairTable:
    """Sum the positive `weights`, or count the rows, for each distinct row of `columns`.

    This also regroups a table: `tally([classes[table.values[0]]], table.counts)`.
    """
    if not len(columns[0]):
        return PairTable(tuple(np.empty(0, np.int64) for _ in columns), np.empty(0, np.int64))
    if weights is None:
        return pair_table(*columns)
    require_same_shape(*columns, weights)
    edges = np.zeros(len(weights) + 1, np.int64)
    np.cumsum(weights, out=edges[1:])
    return _table([(_widened(column), edges) for column in columns])


def row_runs(*maps: ArrayLike) -> tuple[list[Column], Column]:
    """Each map's value on each run, and where the runs start and the last one ends.

    Positions count pixels in reading order. No run leaves its row.
    """
    planes = _planes([each if isinstance(each, RunMap) else as_map(each) for each in maps])
    parts = list(_row_runs(planes))
    if len(parts) == 1:
        return parts[0]
    none = np.empty(0, np.int64)
    columns = zip([none] * len(planes), *(values for values, _ in parts), strict=True)
    edges = np.concatenate([*(edges[:-1] for _, edges in parts), [planes[0].size]])
    return list(map(np.concatenate, columns)), edges


def tabled_runs(*planes: Plane) -> tuple[PairTable, Column, Column]:
    """The maps' combinations as they first occur, each run's row among them, and the edges."""
    if not planes[0].size:
        return pair_table(*planes), np.empty(0, np.int64), np.zeros(1, np.int64)
    found = (_runs_of(each, each.shape[1], or_none=False) for each in _planes(planes))
    runs = list(filter(None, found))
    columns, counts, (rows, edges) = _counted(runs if len(runs) > 1 else runs * 2, with_runs=True)
    return PairTable(tuple(columns[: len(runs)]), counts), rows, edges


def column_runs(array: Integers) -> _Runs:
    """The runs of a map that has pixels, going down each column and on into the next."""
    if array.flags.f_contiguous:
        runs = kernel.find_runs(bytes_of(array.T), array.itemsize, array.size, False)
    else:
        runs = kernel.find_runs_down(bytes_of(array), array.itemsize, array.shape[1])
    assert runs
    values, edges = runs
    is_new = np.concatenate([[True], values[1:] != values[:-1], [True]])
    return _meant(values[is_new[:-1]], array.dtype), edges[is_new]


def as_runs(array: Integers) -> Plane:
    """A map that is stored column by column, as runs: far quicker than turning its pixels."""
    if not array.size:
        return array
    height, width = array.shape
    runs = kernel.find_runs_down(bytes_of(array.T), array.itemsize, height)
    return RunMap.stored((height, width), array.dtype, runs)


def map_values(function: Callable[..., NDArray[_Value]], *maps: ArrayLike) -> NDArray[_Value]:
    """`function(*maps)` for an element-wise function, which is given only one pixel of each run.

    It may return a row for each value, such as a colour: `map_values(table.take, labels)` and
    `map_values(lambda ids: palette[ids], labels)` both work.
    """
    planes, result, done = _planes(maps), None, 0
    types = [np.int32 if each.dtype == PACKED_RGB else each.dtype for each in planes]
    for band in _bands(planes):
        runs, count = _unless_noise(band), band[0].size
        columns, edges = _overlaid(runs) if runs else ([_numbers(each) for each in band], None)
        values = function(*map(np.asarray, columns, types))
        if result is None:
            result = np.empty((planes[0].size, *values.shape[1:]), values.dtype)
        if edges is None:
            result[done : done + count] = values
        else:
            fill(result[done : done + count], values, edges)
        done += count
    if result is None:
        result = function(*[np.empty(0, dtype) for dtype in types])
    return result.reshape(planes[0].shape + result.shape[1:])


def fill(out: NDArray[_Value], values: NDArray[_Value], edges: Column) -> None:
    """Expand runs, whose values may be rows, into a contiguous array."""
    size = values[:1].nbytes
    if not 0 < size <= 8 or values.dtype.hasobject:
        out[...] = values.repeat(np.diff(edges), axis=0)
        return
    words = np.zeros((len(values), 8), np.uint8)
    words[:, :size] = bytes_of(values).reshape(-1, size)
    kernel.fill_runs(words.view(np.int64)[:, 0], edges, size, bytes_of(out))


def first_position(values: ArrayLike, value: int, *more: ArrayLike | int) -> tuple[int, int] | None:
    """The row and column of the first pixel that holds `value`, in reading order.

    Further maps and values narrow it: `first_position(instances, 7, labels, 2)`.
    """
    first = values if isinstance(values, RunMap) else as_map(values)
    for columns, edges in _row_runs(_planes((first, *more[::2]))):
        wanted = zip(columns, (value, *more[1::2]), strict=True)
        found = np.logical_and.reduce([column == number for column, number in wanted])
        if found.any():
            return divmod(int(edges[found.argmax()]), int(first.shape[1]))
    return None


def regions(values: ArrayLike) -> dict[int, Region]:
    """The area and bounding box of each value in a map, in ascending order of value."""
    plane, parts = values if isinstance(values, RunMap) else as_map(values), []
    for (ids,), edges in _row_runs([plane]):
        lengths, y = np.diff(edges), edges[:-1] // plane.shape[1]
        x = edges[:-1] - y * plane.shape[1]
        parts.append(_joined(ids, lengths, x, y, x + lengths, y + 1))
    if not parts:
        return {}
    whole = _joined(*map(np.concatenate, zip(*parts, strict=True)))
    return {
        value: Region(area, (left, top, right - left, bottom - top))
        for value, area, left, top, right, bottom in zip(*[c.tolist() for c in whole], strict=True)
    }


def bytes_of(array: NDArray[Any]) -> Bytes:
    """A contiguous array's own memory, and a copy of any other."""
    return array.ravel().view(np.uint8)


def _planes(maps: Sequence[ArrayLike]) -> list[Plane]:
    planes = [each if isinstance(each, RunMap) else as_integers(each) for each in maps]
    require_same_shape(*planes)
    return planes


def _bands(planes: Sequence[Plane]) -> Iterator[Sequence[Plane]]:
    """The maps in reading order, in pieces of at most `BAND_PIXELS`. Runs are not cut."""
    size, shape = planes[0].size, planes[0].shape
    if size <= BAND_PIXELS or all(isinstance(each, RunMap) for each in planes):
        if size:
            yield planes
        return
    arrays = list(map(np.asarray, planes))
    if step := BAND_PIXELS // (size // shape[0]):
        for top in range(0, shape[0], step):
            yield [array[top : top + step] for array in arrays]
    else:
        for row in zip(*arrays, strict=True):
            yield from _bands(row)


def _runs_of(plane: Plane, width: int, *, or_none: bool) -> _Runs | None:
    if isinstance(plane, RunMap):
        return plane.values, plane.edges
    runs = kernel.find_runs(bytes_of(plane), plane.itemsize, width, or_none)
    return runs and (_meant(runs[0], plane.dtype), runs[1])


def _unless_noise(band: Sequence[Plane]) -> list[_Runs] | None:
    found = []
    for plane in band:
        if (runs := _runs_of(plane, plane.size, or_none=True)) is None:
            return None
        found.append(runs)
    return found


def _row_runs(planes: Sequence[Plane]) -> Iterator[tuple[list[Column], Column]]:
    """`row_runs`, band by band."""
    done = 0
    for band in _bands(planes):
        runs = [_runs_of(each, each.shape[-1], or_none=False) for each in band]
        columns, edges = _overlaid(list(filter(None, runs)))
        yield columns, edges + done if done else edges
        done += band[0].size


def _counted(maps: Sequence[_Runs], *, with_runs: bool) -> tuple[list[Column], Column, _Runs]:
    """The combinations of two or more maps, their pixels, and runs of their positions."""
    runs, columns = maps[0], list[Column]()
    for number, other in enumerate(maps[1:], start=2):
        so_far, new, counts, runs = kernel.count_pairs(
            *runs, *other, with_runs or number < len(maps)
        )
        columns = [*([column[so_far] for column in columns] or [so_far]), new]
    return columns, counts, runs


def _overlaid(maps: Sequence[_Runs]) -> tuple[list[Column], Column]:
    """Each map's values on the stretches over which none changes, and their edges."""
    if len(maps) == 1:
        return [maps[0][0]], maps[0][1]
    columns, _, (rows, edges) = _counted(maps, with_runs=True)
    return [column.take(rows) for column in columns], edges


def _table(maps: Sequence[_Runs]) -> PairTable:
    columns, counts, _ = _counted(maps if len(maps) > 1 else [maps[0]] * 2, with_runs=False)
    order = np.lexsort(columns[::-1])
    return PairTable(tuple([column[order] for column in columns[: len(maps)]]), counts[order])


def _table_of(band: Sequence[Plane]) -> PairTable:
    """Two arrays of small values are counted in one pass, others by runs, or else by sorting."""
    are_arrays = not any(isinstance(each, RunMap) for each in band)
    if are_arrays and (table := _table_of_bytes(band)) is not None:
        return table
    if runs := _unless_noise(band):
        return _table(runs)
    table = None if are_arrays else _table_of_bytes(band)
    return _table_by_sorting(list(map(_numbers, band))) if table is None else table


def _table_of_bytes(band: Sequence[Plane]) -> PairTable | None:
    first, second = np.asarray(band[0]), np.asarray(band[-1])
    if len(band) <= 2 and first.dtype in _PLAIN_TYPES and second.dtype in _PLAIN_TYPES:
        found = kernel.count_bytes(bytes_of(first), bytes_of(second), first.size)
        return found and PairTable(found[: len(band)], found[2])
    return None


def _table_by_sorting(columns: Sequence[Integers]) -> PairTable:
    lows = [int(column.min()) for column in columns]
    bits = [(int(a.max()) - low).bit_length() for a, low in zip(columns, lows, strict=True)]
    if sum(bits) > 63:
        return tally(columns, np.ones(len(columns[0]), np.int64))
    # Arithmetic in the keys' type wraps, so their sum is right even where a term does not fit.
    keys: Integers = columns[0].astype(np.int32 if sum(bits) < 32 else np.int64)
    offset = lows[0]
    for column, low, width in zip(columns[1:], lows[1:], bits[1:], strict=True):
        keys <<= width
        np.add(keys, column, out=keys, dtype=keys.dtype, casting="unsafe")
        offset = (offset << width) + low
    keys -= np.array(offset % 2**64, np.uint64).astype(keys.dtype)
    keys.sort()
    upper, lower, counts = kernel.count_sorted(bytes_of(keys), keys.itemsize, bits[-1])
    values = [lower]
    for width in bits[-2:0:-1]:
        values.insert(0, upper & (1 << width) - 1)
        upper >>= width
    values = [upper, *values][-len(columns) :]
    for column, low in zip(values, lows, strict=True):
        if low:
            column += low
    return PairTable(tuple(values), counts)


def _merged(tables: list[PairTable]) -> PairTable:
    if len(tables) == 1:
        return tables[0]
    columns = [np.concatenate(parts) for parts in zip(*[t.values for t in tables], strict=True)]
    return tally(columns, np.concatenate([table.counts for table in tables]))


def _joined(ids: Column, *columns: Column) -> list[Column]:
    """Join the rows of each id. The columns are area, left, top, right and bottom."""
    order = ids.argsort(kind="stable")
    ids = ids.take(order)
    starts = np.append(True, ids[1:] != ids[:-1]).nonzero()[0]
    joins = (np.add, np.minimum, np.minimum, np.maximum, np.maximum)
    joined = [join.reduceat(c.take(order), starts) for join, c in zip(joins, columns, strict=True)]
    return [ids.take(starts), *joined]


def _meant(values: Column, dtype: np.dtype[Any]) -> Column:
    """The numbers that the kernel's unsigned, little-endian readings of `dtype` stand for."""
    if dtype.isnative and (dtype.kind == "i") == (dtype.itemsize == 8):
        return values
    return _widened(values.astype(f"u{dtype.itemsize}").view(dtype))


def _widened(values: Integers) -> Column:
    if values.dtype.kind == "u" and values.itemsize == 8:
        require_range(values, 0, 2**63 - 1, "the map value")
    return np.ascontiguousarray(values, np.int64)


def _numbers(plane: Plane) -> Integers:
    """Flat pixels as integers that fit int64, which packed RGB and uint64 are not already."""
    pixels: Integers = np.ravel(plane)
    if pixels.dtype != PACKED_RGB:
        return _widened(pixels) if pixels.itemsize == 8 else pixels
    # Read four bytes at every third, and drop the one that belongs to the next pixel.
    padded = np.append(pixels.view(np.uint8), np.uint8(0))
    numbers: Integers = np.ndarray(len(pixels), "<i4", padded, strides=3) & 0xFFFFFF
    return numbers
