"""Objects that carry masks of their own, and painting them into a map."""

import os
from collections.abc import Mapping, Sequence
from functools import partial
from itertools import count
from math import isfinite
from typing import Any, Self

import msgspec
import numpy as np

from dsdlkit.errors import DataError, Position
from dsdlkit.findings import Rule
from dsdlkit.limits import MAP_PIXELS
from dsdlkit.maps import Rle, encode_rle
from dsdlkit.maps.arrays import Column, Integers, Size
from dsdlkit.maps.rle import Spans, paint_spans, unpacked
from dsdlkit.maps.runs import as_runs
from dsdlkit.model.classes import Attributes
from dsdlkit.model.maps import Maps

Z_ORDER = "z_order"
"""The attribute of an object that was drawn over those with a lower one."""
SIZE_BUCKETS = 32**2, 96**2
"""The areas at which COCO's small objects end and its large ones begin."""

_FACTS = ("id", "source_id", "occluded", "part_of", "attributes")
_RLE_KEYS = ("size", "counts")
_FEWEST_NUMBERS_IN_A_RING = 6


class Object(msgspec.Struct, frozen=True, gc=False):
    """An object or a segment. Its pixels are its `mask`, else its `polygon`, else `id` in maps."""

    label: int
    """The index of its class, counted from 1."""
    mask: Any = None
    """A COCO RLE or, where it is built by hand, an array that is non-zero inside."""
    score: float | None = None
    crowd: bool = False
    area: float | None = None
    """The figure that the source stores for COCO's size buckets, if not the number of pixels."""
    polygon: list[list[float]] | None = None
    """Rings as `[x1, y1, x2, y2, ...]`. One of under three points covers nothing."""
    bbox: list[float] | None = None
    """Left, top, width and height."""
    id: int = 0
    source_id: int | None = None
    occluded: bool | None = None
    hidden_rle: Mapping[str, Any] | None = None
    """The pixels that belong to it but lie behind something else."""
    part_of: int | None = None
    """The `source_id` of what it is a part of."""
    attributes: Attributes = {}
    position: Position | None = None
    """Where it is written, in its sample's file."""

    def but(self, **changes: Any) -> Self:
        return msgspec.structs.replace(self, **changes)

    @property
    def is_box_only(self) -> bool:
        return not (self.mask or any(self.polygon or ())) and self.bbox is not None

    def split_rings(self) -> tuple[list[list[float]], list[list[float]]]:
        """The rings that have three points or more, and the others."""
        rings = self.polygon or []
        return (
            [ring for ring in rings if len(ring) >= _FEWEST_NUMBERS_IN_A_RING],
            [ring for ring in rings if 0 < len(ring) < _FEWEST_NUMBERS_IN_A_RING],
        )

    def with_plain_rles(self) -> Self:
        """An RLE is its size and counts. Any other key in it becomes an attribute."""
        plain = self
        for name, shown in ("mask", "rle"), ("hidden_rle", "hidden_rle"):
            if (rle := getattr(self, name)) and len(rle) > len(_RLE_KEYS):
                stray = {f"{shown}.{key}": rle[key] for key in rle if key not in _RLE_KEYS}
                kept = {name: {key: rle[key] for key in rle if key in _RLE_KEYS}}
                plain = plain.but(**kept, attributes=joined(stray, plain.attributes))
        return plain

    def as_read(self, class_count: int) -> Self:
        """One that was built by hand, in the form that readers give."""
        if self.label not in range(1, class_count + 1):
            message = f"the class {self.label!r} is not an index from 1 to {class_count}"
            raise DataError(message, code=Rule.UNKNOWN_LABEL.code)
        if self.score is not None and not isfinite(self.score):
            raise DataError(f"a score is {self.score}")
        mask, rings = self.mask, self.polygon
        if not isinstance(mask, Mapping | None):
            mask = encode_rle(np.atleast_2d(mask))
        if rings is not None and len(rings):
            is_one_ring = np.ndim(rings[0]) == 0 or all(np.shape(each) == (2,) for each in rings)
            rings = [np.ravel(ring).tolist() for ring in ([rings] if is_one_ring else rings)]
        return self.but(
            label=int(self.label),
            mask=mask,
            polygon=rings,
            bbox=None if self.bbox is None else np.ravel(self.bbox).tolist(),
            score=None if self.score is None else float(self.score),
            area=None if self.area is None else float(self.area),
            crowd=bool(self.crowd),
            **as_json({name: getattr(self, name) for name in _FACTS}),
        )


class Outline(msgspec.Struct, frozen=True, gc=False):
    """A polygon as it was drawn, before others covered it. The maps say what is visible."""

    name: str
    polygon: list[list[float]]
    """Points as `[x, y]`."""
    source_id: int | None = None
    attributes: Attributes = {}


def as_json(facts: Attributes) -> Attributes:
    """Facts that were given in Python, with NumPy's values, tensors and paths made plain."""

    def plain(value: Any) -> Any:
        if hasattr(value, "tolist"):
            return value.tolist()
        if isinstance(value, os.PathLike):
            return os.fspath(value)
        raise TypeError(f"it is of the type {type(value).__name__}")

    try:
        made: Attributes = msgspec.to_builtins(facts, enc_hook=plain)
    except (TypeError, RecursionError) as error:
        raise DataError(f"an attribute cannot be stored as JSON: {error}") from None
    return made


def joined(first: Attributes, second: Attributes) -> Attributes:
    """The facts of both. Where they differ under one name, `first`'s becomes `name_2`."""
    both = first | second
    for key in first:
        if key in second and first[key] != second[key]:
            both[next(name for n in count(2) if (name := f"{key}_{n}") not in both)] = first[key]
    return both


def paint(rles: Sequence[Rle | Spans], size: Size, heights: Sequence[int] = ()) -> Integers:
    """Each pixel's mask, numbered from 1, with high or else small ones on top. In Fortran order."""
    MAP_PIXELS.check(size[0] * size[1], "the painted map")
    masks = [each if isinstance(each, Spans) else unpacked(each) for each in rles]
    return paint_spans(masks, size, heights or [-each.area for each in masks])


def painted_maps(objects: Sequence[Object], canvas: Integers, file: str, ground: int = 0) -> Maps:
    """The maps of objects that have an `id` each, from what `paint` made of their masks."""
    labels, ids = np.array([(ground, 0), *((each.label, each.id) for each in objects)], np.int64).T
    decoder = partial(_by_number, labels, ids)
    return Maps((as_runs(canvas),), (file,), decoder, True, *facts_by_id(objects))


def _by_number(
    labels: Column, ids: Column, values: tuple[Column, ...], counts: Column
) -> tuple[Column, Column]:
    return labels[values[0]], ids[values[0]]


def facts_by_id(segments: Sequence[Object]) -> tuple[tuple[int, ...], dict[int, float]]:
    """The ids of the crowds, and each id's score."""
    numbered = [each for each in segments if each.id]
    return (
        tuple(each.id for each in numbered if each.crowd),
        {each.id: each.score for each in numbered if each.score is not None},
    )
