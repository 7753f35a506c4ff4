"""COCO's run-length masks, through hotcoco.

hotcoco starts a thread pool on long lists, which a forked worker would wait on for ever. So it is
only ever given one mask, or few pairs, at a time.
"""

from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from operator import add
from typing import Any

import numpy as np
from hotcoco import mask as coco
from numpy.typing import ArrayLike, NDArray

from dsdlkit.errors import DataError
from dsdlkit.limits import RLE_LENGTH
from dsdlkit.maps.arrays import Mask, Size, as_map, as_mask
from dsdlkit.maps.rle_format import (
    GivenRle,
    Rle,
    listed_counts,
    parse_counts,
    require_mask_size,
    sum_between,
    with_checked_sizes,
)
from dsdlkit.maps.runs import find_edges, flags, row_runs, true_positions

_BATCH_CHARACTERS = 1 << 16
_SERIAL_PAIRS = 1023


def check_rles(rles: Iterable[Mapping[str, Any]]) -> tuple[list[Rle], NDArray[np.int64]]:
    """Check RLEs of either form. Gives them in compressed form, and each one's area.

    Checking many in one call is much faster than one by one. `RleError.index` says which failed.
    """
    checked = with_checked_sizes(list(rles))
    sizes = [rle["size"] for rle in checked]
    for height, width in set(map(tuple, sizes)):
        require_mask_size(height, width)
    for index, rle in enumerate(checked):
        if type(rle["counts"]) is not str:
            rle["counts"] = _compressed(rle, index)
    texts = [rle["counts"] for rle in checked]
    lengths = np.fromiter(map(len, texts), np.int64, len(texts))
    RLE_LENGTH.check(lengths.max(initial=0), "the RLE")
    pixels = np.array([height * width for height, width in sizes], np.int64)
    areas = np.empty(len(checked), np.int64)
    batches = lengths.cumsum() // _BATCH_CHARACTERS
    for start, stop in pairwise([*np.diff(batches, prepend=-1).nonzero()[0].tolist(), len(texts)]):
        runs, edges = parse_counts(texts[start:stop], pixels[start:stop], start)
        # The mask is every second run, counted from each RLE's own first.
        even = sum_between(runs[::2], (edges + 1) // 2)
        areas[start:stop] = np.where(edges[:-1] % 2, even, pixels[start:stop] - even)
    return checked, areas


def check_rle(rle: Mapping[str, Any]) -> Rle:
    """Check an RLE of either form, and give it in compressed form."""
    return check_rles([rle])[0][0]


def rle_counts(rle: Mapping[str, Any]) -> list[int]:
    """The run lengths, as the plain form lists them."""
    checked = check_rle(rle)
    height, width = checked["size"]
    counts: list[int] = parse_counts([checked["counts"]], np.array([height * width]))[0].tolist()
    return counts


def decode_rle(rle: Mapping[str, Any]) -> Mask:
    """The mask of an RLE of either form."""
    return coco.decode(dict(check_rle(rle))).view(np.bool_)


def encode_rle(mask: ArrayLike) -> Rle:
    """The compressed RLE of a mask's non-zero pixels."""
    inside = as_mask(mask)
    return encode_rles(inside.view(np.uint8)).get(1) or empty_rle(*inside.shape)


def encode_rles(ids: ArrayLike) -> dict[int, Rle]:
    """The compressed RLE of each non-zero value in a map, in ascending order, from one pass."""
    array = as_map(ids)
    require_mask_size(*array.shape)
    if not array.size:
        return {}
    starts = _column_run_starts(array)
    stops = np.append(starts[1:], array.size)
    values = array[starts % len(array), starts // len(array)]
    order = values.argsort(kind="stable")
    bounds = np.stack([starts[order], stops[order]], axis=1).ravel()
    counts = np.diff(bounds, prepend=0).tolist()
    (distinct,), groups = row_runs(values[order][None])
    rles = {}
    for value, (first, last) in zip(
        distinct.tolist(), pairwise((2 * groups).tolist()), strict=True
    ):
        if value:
            rest = array.size - int(bounds[last - 1])
            runs = [int(bounds[first]), *counts[first + 1 : last], *([rest] if rest else [])]
            rles[value] = _from_counts(runs, (len(array), array.shape[1]))
    return rles


def empty_rle(height: int, width: int) -> Rle:
    return _from_counts([height * width], (height, width))


def rle_area(rle: Rle) -> int:
    """The pixels in a checked RLE."""
    return coco.area(dict(rle))


def rle_box(rle: Rle) -> tuple[int, int, int, int]:
    """The x, y, width and height around a checked RLE, or zeros if it is empty."""
    x, y, width, height = map(int, coco.to_bbox(dict(rle)))
    return x, y, width, height


def merge_rles(rles: Sequence[Rle]) -> Rle:
    """The union of one or more checked RLEs of one size."""
    for rle in rles:
        if rle["size"] != rles[0]["size"]:
            raise DataError(f"the masks differ in size: {rles[0]['size']} and {rle['size']}")
    # Halving keeps an object of many parts from taking quadratic time.
    if len(rles) > 8:
        rles = [merge_rles(rles[: len(rles) // 2]), merge_rles(rles[len(rles) // 2 :])]
    return rles[0] if len(rles) == 1 else from_hotcoco(coco.merge([dict(rle) for rle in rles]))


def rle_shares(first: Sequence[Any], second: Sequence[Any]) -> list[list[float]]:
    """For each checked RLE of `first`, the share of it that each of `second` covers.

    All must have one size.
    """
    if len(first) * len(second) <= _SERIAL_PAIRS:
        # Against a crowd, IoU is the share of the first mask that is covered.
        shares: list[list[float]] = coco.iou(first, second, [True] * len(second)).tolist()
        return shares
    if len(first) > len(second):
        half = len(first) // 2
        return rle_shares(first[:half], second) + rle_shares(first[half:], second)
    half = len(second) // 2
    return list(map(add, rle_shares(first, second[:half]), rle_shares(first, second[half:])))


def from_hotcoco(rle: Mapping[str, Any]) -> Rle:
    return {"size": rle["size"], "counts": rle["counts"].decode()}


def _from_counts(counts: list[int], size: Size) -> Rle:
    return from_hotcoco(coco.frPyObjects({"size": list(size), "counts": counts}, *size))


def _compressed(rle: GivenRle, index: int) -> str:
    (height, width), counts = rle["size"], rle["counts"]
    if isinstance(counts, bytes):
        return counts.decode("latin-1")
    if isinstance(counts, str):
        return str(counts)
    return _from_counts(listed_counts(counts, height * width, index), (height, width))["counts"]


def _column_run_starts(array: NDArray[Any]) -> NDArray[np.intp]:
    """Where the value changes going down the columns, found without transposing the map."""
    height, width = array.shape
    if array.flags.f_contiguous:
        return find_edges([array.T.ravel()])[:-1]
    changed = flags(array.size)
    grid = changed[: array.size].reshape(height, width)
    np.not_equal(array[1:], array[:-1], out=grid[1:])
    np.not_equal(array[0, 1:], array[-1, :-1], out=grid[0, 1:])
    grid[0, 0] = True
    positions = true_positions(changed)
    rows = positions // width
    starts: NDArray[np.intp] = np.sort((positions - rows * width) * height + rows)
    return starts
