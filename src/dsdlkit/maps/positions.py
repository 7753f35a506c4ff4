"""Where in a map each value lies."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dsdlkit.maps.arrays import as_map
from dsdlkit.maps.runs import BAND_PIXELS, as_maps, as_numbers, bands, find_edges, row_runs


class Region(NamedTuple):
    """The pixels that share one value."""

    area: int
    box: tuple[int, int, int, int]
    """x, y, width and height, as in COCO."""


def first_position(values: ArrayLike, value: int, *more: ArrayLike | int) -> tuple[int, int] | None:
    """The row and column of the first pixel that holds `value`, in reading order.

    Further maps and values narrow it: `first_position(instances, 7, labels, 2)`.
    """
    maps, wanted = as_maps((as_map(values), *more[::2])), (value, *more[1::2])
    offset = 0
    for band in bands(maps):
        found = np.ones(len(band[0]), np.bool_)
        for pixels, number in zip(band, wanted, strict=True):
            found &= as_numbers(pixels) == number
        if found[index := int(found.argmax())]:
            return divmod(offset + index, int(maps[0].shape[1]))
        offset += len(found)
    return None


def regions(values: ArrayLike) -> dict[int, Region]:
    """The area and bounding box of each value in a map, in ascending order of value."""
    array = as_map(values)
    if not array.size:
        return {}
    height, width = array.shape
    step, parts = max(BAND_PIXELS // width, 1), []
    for top in range(0, height, step):
        (ids,), edges = row_runs(array[top : top + step])
        starts, lengths = edges[:-1], np.diff(edges)
        y = starts // width
        x = starts - y * width
        y += top
        parts.append(_combine(ids, lengths, x, y, x + lengths, y + 1))
    whole = _combine(*[np.concatenate(column) for column in zip(*parts, strict=True)])
    return {
        value: Region(area, (left, top, right - left, bottom - top))
        for value, area, left, top, right, bottom in zip(*[c.tolist() for c in whole], strict=True)
    }


def _combine(ids: NDArray[np.integer], *columns: NDArray[np.intp]) -> list[NDArray[np.integer]]:
    """Join the rows of each id. The columns are area, left, top, right and bottom."""
    order = ids.argsort(kind="stable")
    ids = ids.take(order)
    starts = find_edges([ids])[:-1]
    joins = (np.add, np.minimum, np.minimum, np.maximum, np.maximum)
    joined = [join.reduceat(c.take(order), starts) for join, c in zip(joins, columns, strict=True)]
    return [ids.take(starts), *joined]
