"""Maps as runs. Real maps change value at one pixel in a hundred, so work is done per run."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dsdlkit.maps.arrays import PACKED_RGB, Integers, Mask, as_integers, as_map, require_same_shape

_Value = TypeVar("_Value", bound=np.generic)

BAND_PIXELS = 1 << 22
"""How much of a map is worked on at once, which bounds the extra memory."""

_CACHE_ITEMS = 1 << 20
_TWO_AND_ONE = np.dtype([("two", np.uint16), ("one", np.uint8)])
_PROBE_PIXELS = 1 << 8
_SHORTEST_MEAN_RUN = 6


class Runs(NamedTuple):
    """Stretches of one band over which no map changes value."""

    values: list[Integers]
    """For each map, its value on each run."""
    lengths: NDArray[np.intp] | None
    """None where each pixel is its own run."""


def as_maps(maps: Sequence[ArrayLike]) -> list[Integers]:
    """Integer arrays of one shape."""
    arrays = [as_integers(values) for values in maps]
    require_same_shape(*arrays)
    return arrays


def bands(maps: Sequence[Integers]) -> Iterator[list[Integers]]:
    """The maps, in row-major order, as flat pieces of at most `BAND_PIXELS`."""
    first = maps[0]
    if first.size <= BAND_PIXELS:
        if first.size:
            yield [array.ravel() for array in maps]
    elif step := BAND_PIXELS // (first.size // len(first)):
        for top in range(0, len(first), step):
            yield [array[top : top + step].ravel() for array in maps]
    else:
        for index in range(len(first)):
            yield from bands([array[index] for array in maps])


def scan(band: Sequence[Integers]) -> Runs:
    """The runs of a band, or its bare pixels where the maps are so noisy that runs cost more."""
    if _looks_noisy(band):
        return Runs([as_numbers(pixels) for pixels in band], None)
    edges = find_edges(band)
    return Runs([as_numbers(pixels.take(edges[:-1])) for pixels in band], edges[1:] - edges[:-1])


def find_edges(band: Sequence[Integers], row_length: int | None = None) -> NDArray[np.intp]:
    """Where any map changes value or a row starts, and lastly the band's length."""
    size = len(band[0])
    plain = [pixels for pixels in band if pixels.dtype != PACKED_RGB]
    packed = [pixels.view(np.uint8) for pixels in band if pixels.dtype == PACKED_RGB]
    if not packed:
        return _changes(plain, 1, row_length or size)
    edges = _changes(packed, 3, 3 * (row_length or size)) // 3
    if plain:
        edges = np.sort(np.concatenate([edges, _changes(plain, 1, size)]))
    return edges.compress(np.append(edges[:-1] != edges[1:], True))


def row_runs(*maps: ArrayLike) -> tuple[list[Integers], NDArray[np.intp]]:
    """Each map's value on each run, and where the runs start and the last one ends.

    Positions count pixels in reading order. No run leaves its row.
    """
    arrays = as_maps([as_map(values) for values in maps])
    values = [[as_numbers(array[:0].ravel())] for array in arrays]
    starts, offset = [], 0
    for band in bands(arrays):
        found = find_edges(band, arrays[0].shape[1])[:-1]
        for column, pixels in zip(values, band, strict=True):
            column.append(as_numbers(pixels.take(found)))
        starts.append(found + offset)
        offset += len(band[0])
    edges = np.concatenate([*starts, np.array([offset])])
    return [np.concatenate(column) for column in values], edges


def as_numbers(pixels: Integers) -> Integers:
    """Flat pixels as plain integers, which only packed RGB is not already."""
    if pixels.dtype != PACKED_RGB:
        return pixels
    # Read four bytes at every third, and drop the one that belongs to the next pixel.
    padded = np.append(pixels.view(np.uint8), np.uint8(0))
    numbers: Integers = np.ndarray(len(pixels), "<i4", padded, strides=3) & 0xFFFFFF
    return numbers


def repeat(values: NDArray[_Value], lengths: NDArray[np.intp]) -> NDArray[_Value]:
    """Expand runs to pixels."""
    if values[:1].nbytes != 3:
        return values.repeat(lengths, axis=0)
    # numpy repeats items of two bytes and of one twenty times faster than items of three.
    parts = np.ascontiguousarray(values).reshape(-1).view(_TWO_AND_ONE)
    pixels = np.empty(lengths.sum(), _TWO_AND_ONE)
    pixels["two"], pixels["one"] = parts["two"].repeat(lengths), parts["one"].repeat(lengths)
    return pixels.view(values.dtype).reshape(-1, *values.shape[1:])


def map_values(function: Callable[..., NDArray[_Value]], *maps: ArrayLike) -> NDArray[_Value]:
    """`function(*maps)` for an element-wise function, which is given only one pixel of each run.

    It may return a row for each value, such as a colour: `map_values(table.take, labels)` and
    `map_values(lambda ids: palette[ids], labels)` both work.
    """
    arrays = as_maps(maps)
    shape, size = arrays[0].shape, arrays[0].size
    if not size:
        nothing = function(*[as_numbers(array.ravel()) for array in arrays])
        return nothing.reshape(shape + nothing.shape[1:])
    pieces = (_expand(function, scan(band)) for band in bands(arrays))
    result = next(pieces)
    if (done := len(result)) < size:
        first, result = result, np.empty((size, *result.shape[1:]), result.dtype)
        result[:done] = first
        for piece in pieces:
            result[done : done + len(piece)] = piece
            done += len(piece)
    return result.reshape(shape + result.shape[1:])


def _changes(arrays: Sequence[Integers], back: int, period: int) -> NDArray[np.intp]:
    """Where an item differs from the one `back` before it, every `period`, and the end."""
    size, found = len(arrays[0]), []
    # Block by block, the flags stay in the processor's cache.
    for start in range(0, size, _CACHE_ITEMS):
        first, stop = max(start, back), min(start + _CACHE_ITEMS, size)
        changed = flags(stop - start + 1)
        inner = changed[first - start : stop - start]
        here, before = slice(first, stop), slice(first - back, stop - back)
        np.not_equal(arrays[0][here], arrays[0][before], out=inner)
        for array in arrays[1:]:
            inner |= array[here] != array[before]
        changed[-start % period : stop - start : period] = True
        changed[stop - start] = stop == size
        found.append(true_positions(changed))
        if start:
            found[-1] += start
    return found[0] if len(found) == 1 else np.concatenate(found)


def _expand(function: Callable[..., NDArray[Any]], runs: Runs) -> NDArray[Any]:
    values = function(*runs.values)
    if runs.lengths is not None:
        return repeat(values, runs.lengths)
    # Bare pixels are the caller's own, which the result must not share.
    return values if values.flags.owndata else values.copy()


def _looks_noisy(band: Sequence[Integers]) -> bool:
    """Judge by a sample. A wrong guess costs time only."""
    step = len(band[0]) // _PROBE_PIXELS | 1
    changes = sum(np.count_nonzero(pixels[1::step] != pixels[:-1:step]) for pixels in band)
    return bool(changes * step * _SHORTEST_MEAN_RUN > len(band[0]))


def flags(size: int) -> Mask:
    """`size` false flags, and as many more as `true_positions` needs."""
    return np.zeros(size + -size % 32, np.bool_)


def true_positions(marks: Mask) -> NDArray[np.intp]:
    """`flatnonzero` for `flags()`, and over twice as fast where few are set.

    It finds the groups of 32 that hold any, in those the groups of 8, and in those the flags.
    """
    eights = marks.view(np.uint64)
    thirty_twos = (eights != 0).view(np.uint32)
    return _set_bytes(eights, _set_bytes(thirty_twos, (thirty_twos != 0).nonzero()[0]))


def _set_bytes(words: Integers, busy: NDArray[np.intp]) -> NDArray[np.intp]:
    """The positions of the bytes that are set, given those of the words that hold them."""
    shift = words.itemsize.bit_length() - 1
    within = words.take(busy).view(np.bool_).nonzero()[0]
    positions: NDArray[np.intp] = busy.take(within >> shift)
    positions <<= shift
    within &= words.itemsize - 1
    positions += within
    return positions
