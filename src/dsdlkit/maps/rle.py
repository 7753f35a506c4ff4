"""COCO's run-length masks. Each is checked, since mask libraries accept runs that stop short."""

import copyreg
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from typing import Annotated, Any, TypeAlias, TypedDict

import msgspec
import numpy as np
from numpy.typing import ArrayLike, NDArray

from dsdlkit.errors import DataError
from dsdlkit.limits import MAP_PIXELS, RLE_LENGTH
from dsdlkit.maps.arrays import Integers, Mask, Size, as_map, as_mask
from dsdlkit.maps.compiled import kernel
from dsdlkit.maps.runs import bytes_of, column_runs

_MAX_PIXELS = 2**32 - 1

RleSize = Annotated[
    list[Annotated[int, msgspec.Meta(ge=0)]], msgspec.Meta(min_length=2, max_length=2)
]
"""Height and width."""

Spans: TypeAlias = kernel.Spans
"""A checked RLE, unpacked for the kernel. It knows its `height`, `width` and `area`."""


class Rle(TypedDict):
    """A mask as COCO stores it: runs down the columns, the first of them outside the mask."""

    size: list[int]
    counts: str


class _Given(msgspec.Struct, gc=False):
    size: RleSize
    counts: Any


class RleError(DataError):
    """A malformed RLE. `index` is its place among those that were given together."""

    def __init__(self, cause: str, index: int = 0) -> None:
        super().__init__(f"the RLE is malformed: {cause}", code="invalid-rle")
        self.index = index


def unpack_rles(rles: Iterable[Mapping[str, Any]]) -> list[Spans]:
    """Check RLEs of either form. `RleError.index` says which one failed."""
    masks, longest, allowed = list[Spans](), RLE_LENGTH.value, None
    try:
        for rle in rles:
            given = msgspec.convert(rle, _Given)
            (height, width), counts = given.size, given.counts
            if given.size != allowed:
                require_mask_size(*(allowed := given.size))
            if type(counts) is str and len(counts) <= longest:
                masks.append(kernel.parse_rle(counts, height, width))
            else:
                masks.append(_from_counts(counts, height, width))
    except msgspec.ValidationError:
        cause = "it needs `counts`, and a `size` of two whole numbers, height first"
        raise RleError(cause, len(masks)) from None
    except DataError:
        raise
    except ValueError as error:
        cause = str(error)
        if isinstance(counts, str) and counts.startswith(("b'", 'b"')):
            cause = "`counts` was saved with `str()` of Python bytes, as b'...'; "
            cause += "use `.decode()` instead"
        raise RleError(cause, len(masks)) from None
    return masks


def with_whole_size(rle: Any) -> Any:
    """For an RLE from DSDL, which takes 7.0 for an integer."""
    if not isinstance(size := isinstance(rle, dict) and rle.get("size"), list | tuple):
        return rle
    return rle | {"size": [int(n) if isinstance(n, float) and n % 1 == 0 else n for n in size]}


def unpacked(rle: Mapping[str, Any]) -> Spans:
    """For one that was probably checked before, which spares looking the limits up."""
    try:
        return kernel.parse_rle(rle["counts"], *rle["size"])
    except (AssertionError, LookupError, OverflowError, TypeError, ValueError):
        return unpack_rles([rle])[0]


def packed(spans: Spans) -> Rle:
    return {"size": [spans.height, spans.width], "counts": spans.text()}


copyreg.pickle(Spans, lambda spans: (unpacked, (packed(spans),)))


def check_rles(rles: Iterable[Mapping[str, Any]]) -> tuple[list[Rle], NDArray[np.int64]]:
    """Check RLEs of either form. Gives them in compressed form, and each one's area."""
    masks = unpack_rles(rles)
    return list(map(packed, masks)), np.array([each.area for each in masks], np.int64)


def check_rle(rle: Mapping[str, Any]) -> Rle:
    """Check an RLE of either form, and give it in compressed form."""
    return packed(*unpack_rles([rle]))


def rle_counts(rle: Mapping[str, Any]) -> list[int]:
    """The run lengths, as the plain form lists them."""
    return unpack_rles([rle])[0].counts()


def rle_area(rle: Mapping[str, Any]) -> int:
    return unpacked(rle).area


def rle_box(rle: Mapping[str, Any]) -> tuple[int, int, int, int]:
    """The x, y, width and height around a mask, or zeros if it is empty."""
    return unpacked(rle).box()


def decode_rle(rle: Mapping[str, Any]) -> Mask:
    """The mask of an RLE of either form."""
    (spans,) = unpack_rles([rle])
    return paint_spans([spans], (spans.height, spans.width), [0]).view(np.bool_)


def paint_spans(masks: Sequence[Spans], size: Size, heights: Sequence[int]) -> Integers:
    """Each pixel's mask, numbered from 1, with the high ones on top. It is in Fortran order."""
    _require_size(masks, size)
    canvas = np.zeros(size, np.min_scalar_type(len(masks)), order="F")
    memory = bytes_of(canvas.T)
    for position in sorted(range(len(masks)), key=heights.__getitem__):
        kernel.paint(masks[position], position + 1, canvas.itemsize, memory)
    return canvas


def encode_rle(mask: ArrayLike) -> Rle:
    """The compressed RLE of a mask's non-zero pixels."""
    inside = as_mask(mask)
    return encode_rles(inside.view(np.uint8)).get(1) or empty_rle(*inside.shape)


def encode_rles(ids: ArrayLike) -> dict[int, Rle]:
    """The compressed RLE of each non-zero value in a map, in ascending order, from one pass."""
    return {value: packed(spans) for value, spans in spans_by_value(ids).items()}


def spans_by_value(ids: ArrayLike) -> dict[int, Spans]:
    array = as_map(ids)
    require_mask_size(*array.shape)
    if not array.size:
        return {}
    values, edges = column_runs(array)
    order = values.argsort(kind="stable")
    ends = np.stack([edges[:-1][order], edges[1:][order]], axis=1).ravel()
    distinct, firsts = np.unique(values[order], return_index=True)
    bounds = pairwise([*(2 * firsts).tolist(), len(ends)])
    return {
        value: kernel.spans_of(ends[first:last], *array.shape)
        for value, (first, last) in zip(distinct.tolist(), bounds, strict=True)
        if value
    }


def empty_rle(height: int, width: int) -> Rle:
    require_mask_size(height, width)
    return packed(kernel.spans_of(np.array([height * width], np.int64), height, width))


def merge_rles(rles: Sequence[Mapping[str, Any]]) -> Rle:
    """The union of one or more RLEs of one size."""
    masks = unpack_rles(rles)
    _require_size(masks, size := (masks[0].height, masks[0].width))
    return packed(kernel.union(masks, *size))


def rle_shares(first: Sequence[Any], second: Sequence[Any]) -> list[list[float]]:
    """For each RLE of `first`, the share of it that each of `second` covers. All have one size."""
    rows, columns = unpack_rles(first), unpack_rles(second)
    shares = [[0.0] * len(columns) for _ in rows]
    if rows:
        _require_size(rows + columns, (rows[0].height, rows[0].width))
    for row, column, pixels in intersections(rows, columns):
        shares[row][column] = pixels / rows[row].area
    return shares


def intersections(
    first: list[Spans],
    second: list[Spans],
    labels: list[int] | None = None,
    loose: Iterable[bool] | None = None,
) -> list[tuple[int, int, int]]:
    """In order, the positions of each two masks that meet, and the pixels that they share.

    With `labels`, for the masks of both lists, only those of one label are compared. With `loose`,
    for those of `second`, any other counts only where IoU is at least one half.
    """
    flags = b"\1" * len(second) if loose is None else bytes(loose)
    return kernel.intersect(first, second, labels or [0] * (len(first) + len(second)), flags)


def require_mask_size(height: int, width: int) -> None:
    if height < 0 or width < 0:
        raise DataError(f"a mask cannot be {width}x{height}")
    MAP_PIXELS.check(longest := max(height * width, height, width), f"a mask of {width}x{height}")
    if longest > _MAX_PIXELS:
        raise DataError(f"a mask of {width}x{height} is past the 32-bit counts of a COCO RLE")


def _require_size(masks: Sequence[Spans], size: Size) -> None:
    for each in masks:
        if (each.height, each.width) != tuple(size):
            raise DataError(f"the masks differ in size: {[*size]} and {[each.height, each.width]}")


def _from_counts(counts: Any, height: int, width: int) -> Spans:
    """Counts in any rarer form. As from the kernel, a `ValueError` says what is wrong."""
    counts = counts.tolist() if isinstance(counts, np.ndarray) else counts
    if not isinstance(counts, str | bytes | list | tuple):
        raise ValueError("`counts` is neither a string nor a list")
    RLE_LENGTH.check(len(counts), "the RLE")
    if isinstance(counts, str | bytes):
        text = counts.decode("latin-1") if isinstance(counts, bytes) else str(counts)
        return kernel.parse_rle(text, height, width)
    if set(map(type, counts)) - {int} or min(counts, default=0) < 0:
        raise ValueError("a run length is negative or not a whole number")
    if (total := sum(counts)) != height * width:
        raise ValueError(f"its runs cover {total:,} pixels, but its size has {height * width:,}")
    return kernel.spans_of(np.cumsum(counts, dtype=np.int64), height, width)
