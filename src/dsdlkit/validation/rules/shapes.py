"""The extents of a column's polygons and boxes, as arrays."""

from dataclasses import dataclass
from functools import reduce
from itertools import chain
from operator import iadd
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from dsdlkit.validation.columns import Column, Indices, lengths
from dsdlkit_generated.support import as_rings

Floats = NDArray[np.float64]

# How MessagePack writes a pair of floats. Encoding the points and viewing the bytes is several
# times faster than having numpy walk the same Python objects.
_PACKED_POINT = np.dtype(
    [("pair", "u1"), ("x_tag", "u1"), ("x", ">f8"), ("y_tag", "u1"), ("y", ">f8")]
)
_FLOAT_TAG = 0xCB
_NO_AREA = 1e-9


@dataclass(frozen=True, slots=True)
class Extents:
    corners: Floats
    """x1, y1, x2 and y2 for each value; NaN for one that has no extent."""
    is_flat: NDArray[np.bool_]
    """Whether it encloses no area."""


def box_extents(column: Column) -> Extents:
    corners = np.full((len(column), 4), np.nan)
    indices, numbers = column.with_length(4)
    if column.site.argument("mode") != "xyxy":
        numbers[:, 2:] += numbers[:, :2]
    corners[indices] = numbers
    return Extents(corners, np.any(corners[:, :2] == corners[:, 2:], axis=1))


def polygon_extents(column: Column) -> Extents:
    polygons = list(map(_typed_rings, column.values))
    rings = list(chain.from_iterable(polygons))
    x, y = _coordinates(rings)
    ring_edges = np.concatenate(([0], lengths(rings).cumsum()))
    edges = ring_edges[np.concatenate(([0], lengths(polygons).cumsum()))]
    filled = (edges[1:] > edges[:-1]).nonzero()[0]
    corners, is_flat = np.full((len(column), 4), np.nan), np.zeros(len(column), bool)
    if len(filled):
        starts = edges[filled]
        for side, (extreme, axis) in enumerate(
            [(np.minimum, x), (np.minimum, y), (np.maximum, x), (np.maximum, y)]
        ):
            corners[filled, side] = extreme.reduceat(axis, starts)
        first_lengths = lengths([polygons[index][0] for index in filled.tolist()])
        for index in filled[_starts_straight(x, y, starts, first_lengths)].tolist():
            is_flat[index] = all(map(_is_straight, polygons[index]))
    return Extents(corners, is_flat)


def _typed_rings(polygon: Any) -> Any:
    """Rings of float pairs. The typed decoder gives just that, with each pair a tuple."""
    if polygon and polygon[0] and type(polygon[0]) is list and type(polygon[0][0]) is tuple:
        return polygon
    if polygon and type(polygon[0]) is tuple:
        return [polygon]
    return [[(float(p[0]), float(p[1])) for p in ring if len(p) > 1] for ring in as_rings(polygon)]


def _coordinates(rings: list[Any]) -> tuple[Floats, Floats]:
    points: list[Any] = reduce(iadd, rings, [])
    packed = msgspec.msgpack.encode(points)
    header = len(packed) - len(points) * _PACKED_POINT.itemsize
    if header in (1, 3, 5):
        view = np.frombuffer(packed, _PACKED_POINT, offset=header)
        if (view["x_tag"] == _FLOAT_TAG).all():
            return view["x"].astype(np.float64), view["y"].astype(np.float64)
    x, y = np.array([(point[0], point[-1]) for point in points], np.float64).reshape(-1, 2).T
    return x, y


def _starts_straight(x: Floats, y: Floats, starts: Indices, counts: Indices) -> NDArray[np.bool_]:
    """Whether three well-spread points of a ring are in line. Nearly all rings end here."""
    second, third = starts + counts // 3, starts + 2 * counts // 3
    across = (x[second] - x[starts]) * (y[third] - y[starts])
    back = (x[third] - x[starts]) * (y[second] - y[starts])
    return np.asarray(np.abs(across - back) <= _NO_AREA)


def _is_straight(ring: list[tuple[float, ...]]) -> bool:
    """Unlike a zero shoelace sum, this is false for a figure of eight."""
    offsets = [(point[0] - ring[0][0], point[-1] - ring[0][-1]) for point in ring]
    far_x, far_y = max(offsets, key=lambda offset: abs(offset[0]) + abs(offset[1]), default=(0, 0))
    return all(abs(x * far_y - y * far_x) <= _NO_AREA for x, y in offsets)
