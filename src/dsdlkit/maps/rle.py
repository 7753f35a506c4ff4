"""COCO's run-length masks, through hotcoco.

hotcoco starts a thread pool on long lists, which a forked worker would wait on for ever. So it is
only ever given one mask, or few pairs, at a time.
"""

from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from hotcoco import mask as coco
from numpy.typing import ArrayLike, NDArray

from dsdlkit.errors import DataError
from dsdlkit.limits import RLE_LENGTH
from dsdlkit.maps.arrays import Mask, Size, as_map, as_mask
from dsdlkit.maps.rle_format import (
    Rle,
    listed_counts,
    parse_counts,
    require_mask_size,
    size_of,
    sum_between,
)
from dsdlkit.maps.runs import find_edges, flags, row_runs, true_positions

_BATCH_CHARACTERS = 1 << 16
_SERIAL_PAIRS = 1023
_BLOCK_WIDTH = 32


def check_rles(rles: Iterable[Mapping[str, Any]]) -> tuple[list[Rle], NDArray[np.int64]]:
    """Check RLEs of either form. Gives them in compressed form, and each one's area.

    Checking many in one call is much faster than one by one. `RleError.index` says which failed.
    """
    checked = [_compressed(rle, index) for index, rle in enumerate(rles)]
    texts = [rle["counts"] for rle in checked]
    RLE_LENGTH.check(max(map(len, texts), default=0), "the RLE")
    sizes = [(rle["size"][0], rle["size"][1]) for rle in checked]
    for size in set(sizes):
        require_mask_size(*size)
    pixels = [height * width for height, width in sizes]
    areas = np.empty(len(checked), np.int64)
    batches = np.cumsum([len(text) for text in texts]) // _BATCH_CHARACTERS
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
    counts: list[int] = parse_counts([checked["counts"]], [height * width])[0].tolist()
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
    _require_one_size(rles)
    # Halving keeps an object of many parts from taking quadratic time.
    if len(rles) > 8:
        rles = [merge_rles(rles[: len(rles) // 2]), merge_rles(rles[len(rles) // 2 :])]
    return rles[0] if len(rles) == 1 else from_hotcoco(coco.merge([dict(rle) for rle in rles]))


def rle_intersections(first: Sequence[Rle], second: Sequence[Rle]) -> NDArray[np.int64]:
    """The pixels that each checked RLE of `first` shares with each of `second`."""
    _require_one_size([*first, *second])
    shared = np.zeros((len(first), len(second)), np.int64)
    for row, column, share in rle_shares(first, second):
        shared[row, column] = round(share * rle_area(first[row]))
    return shared


def rle_shares(first: Sequence[Any], second: Sequence[Any]) -> list[tuple[int, int, float]]:
    """Each two checked RLEs of one size that meet, and how much of the first is covered."""
    down = _SERIAL_PAIRS // min(len(second) or 1, _BLOCK_WIDTH)
    shares = []
    for left in range(0, len(second), _BLOCK_WIDTH):
        block = second[left : left + _BLOCK_WIDTH]
        for top in range(0, len(first), down):
            # Against a crowd, IoU is the share of the first mask that is covered.
            covered = coco.iou(first[top : top + down], block, [True] * len(block)).tolist()
            shares += [
                (row, column, share)
                for row, values in enumerate(covered, top)
                for column, share in enumerate(values, left)
                if share
            ]
    return shares


def from_hotcoco(rle: Mapping[str, Any]) -> Rle:
    return {"size": rle["size"], "counts": rle["counts"].decode()}


def _from_counts(counts: list[int], size: Size) -> Rle:
    return from_hotcoco(coco.frPyObjects({"size": list(size), "counts": counts}, *size))


def _compressed(rle: Mapping[str, Any], index: int) -> Rle:
    height, width = size_of(rle, index)
    counts = rle["counts"]
    if isinstance(counts, bytes):
        counts = counts.decode("latin-1")
    if isinstance(counts, str):
        return {"size": [height, width], "counts": counts}
    require_mask_size(height, width)
    return _from_counts(listed_counts(counts, height * width, index), (height, width))


def _require_one_size(rles: Sequence[Rle]) -> None:
    for rle in rles:
        if rle["size"] != rles[0]["size"]:
            raise DataError(f"the masks differ in size: {rles[0]['size']} and {rle['size']}")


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
