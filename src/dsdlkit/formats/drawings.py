"""What LabelMe and CVAT share: shapes drawn one over another, and grouped into objects.

A shape is an `Object` whose label may also be the background or void, and whose attributes may
hold its `group_id` and its `z_order`.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial, reduce
from math import acos, ceil, cos, pi, radians, sin
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from dsdlkit.errors import DataError
from dsdlkit.findings import Rule
from dsdlkit.formats.read_faults import ReadFaults
from dsdlkit.formats.registry import Request
from dsdlkit.limits import COORDINATE
from dsdlkit.maps import Rle, check_rle, merge_rles
from dsdlkit.maps.arrays import Mask, Size
from dsdlkit.model.classes import Attributes, Classes, meaning_of
from dsdlkit.model.dataset import Dataset, Origin
from dsdlkit.model.labels import BACKGROUND, Encoding, Flags, LabelTable
from dsdlkit.model.objects import Z_ORDER, Object, joined, paint
from dsdlkit.model.records import Listed
from dsdlkit.model.sample import BoxOnly, Details, Sample
from dsdlkit.model.tasks import TASKS

GROUP = "group_id"
Drawing = tuple[Sample, list[Object], Counter[str]]
"""An image with its size, its shapes from the lowest up, and a count of those left out."""

_ELLIPSE_TOLERANCE = 0.05
"""How many pixels a chord may lie inside its arc."""


def label_named(name: str, classes: Classes, faults: ReadFaults) -> int:
    if name in classes:
        return classes.label_of(name)
    if (meaning := meaning_of(name)) is not None:
        return meaning
    message = f"the label `{name}` is not among the classes"
    error = DataError(message, hint=classes.speller.suggest(name), code=Rule.UNKNOWN_LABEL.code)
    if meant := classes.speller.meant(name):
        error.fixable("unsafe", f"it is now `{meant}`")
    if not (meant and error.fix in faults.mends):
        raise error
    faults.add(error)
    return classes.label_of(meant)


def checked(coordinates: Iterable[Any]) -> list[float]:
    try:
        numbers = list(map(float, coordinates))
    except ValueError:
        raise DataError("a coordinate is not a number", code=Rule.WRONG_TYPE.code) from None
    if not sum(map(abs, numbers)) <= COORDINATE.value:  # Nearly always, the sum clears them all.
        if not np.isfinite(numbers).all():
            raise DataError("a coordinate is not finite", code=Rule.INVALID_VALUE.code)
        COORDINATE.check(max(map(abs, numbers)), "a coordinate")
    return numbers


def polygon(coordinates: list[float]) -> list[list[float]]:
    if len(coordinates) < 6:
        message = f"a polygon needs 3 points, and this has {len(coordinates) // 2}"
        raise DataError(message, code=Rule.TOO_FEW_POINTS.code).fixable("safe", "it is gone")
    return [coordinates]


def rectangle(corners: Sequence[float], degrees: float = 0) -> list[list[float]]:
    """Between two opposite corners, and turned clockwise about its centre."""
    (left, right), (top, bottom) = sorted(corners[::2]), sorted(corners[1::2])
    points = [left, top, right, top, right, bottom, left, bottom]
    centre = (left + right) / 2, (top + bottom) / 2
    return _turned(np.reshape(points, (4, 2)) - centre, centre, degrees) if degrees else [points]


def ellipse(
    centre: Sequence[float], radii: Sequence[float], degrees: float = 0
) -> list[list[float]]:
    corners = ceil(pi / acos(1 - _ELLIPSE_TOLERANCE / max(1, *map(abs, radii))) / 4) * 4
    angles = np.linspace(0, 2 * pi, corners, endpoint=False)
    return _turned(np.stack([np.cos(angles), np.sin(angles)], axis=1) * radii, centre, degrees)


def _turned(offsets: ArrayLike, centre: Sequence[float], degrees: float) -> list[list[float]]:
    along, across = cos(radians(degrees)), sin(radians(degrees))
    points = np.matmul(offsets, [[along, across], [-across, along]]) + centre
    return [points.round(2).ravel().tolist()]


def placed(patch: Mask, left: int, top: int, size: Size) -> Rle:
    """The mask of an image that has `patch` at a place. What sticks out of the image is cut off."""
    height, width = size
    patch = patch[max(0, -top) : max(0, height - top), max(0, -left) : max(0, width - left)]
    columns, rows = np.diff(patch.T, prepend=False, append=False).nonzero()
    edges = (columns + max(0, left)) * height + rows + max(0, top)
    # A run that reaches the foot of one column may go on at the head of the next.
    edges, meetings = np.unique(np.append(edges, height * width), return_counts=True)
    counts = np.diff(edges[(meetings == 1) | (edges == height * width)], prepend=0)
    return check_rle({"size": [height, width], "counts": counts.tolist()})


def dataset_of(
    request: Request,
    classes: Classes,
    heads: Sequence[Sample],
    rows: Sequence[Any],
    read: Callable[[Classes, ReadFaults, Sample, Any], Drawing],
    origin: Origin,
    labels: Iterable[str],
) -> Dataset:
    """`read` gives each image's drawing from its row, when that is asked for.

    If the shapes' `labels` include the background or void, a label map goes beside the objects.
    """
    needs_map = any(name not in classes and meaning_of(name) is not None for name in labels)
    offered = TASKS if needs_map else TASKS[:2]
    task = request.choose_task(offered, own=offered[-1])
    # A caller who would also take the semantic task has a use for the map, as VOC's writer has.
    has_map = task != "instance" or (needs_map and "semantic" in request.tasks)
    mode = request.faults.anew(), task != "semantic", has_map, request.options.box_only
    # Stuff has no instances, so beside a panoptic label map it is in that alone.
    kinds = classes.with_things(request.options.things) if task == "panoptic" else classes
    reader = _Reader(partial(read, classes), *mode, kinds.is_thing)
    records = Listed(heads, rows, reader)
    if not classes:
        for fault in (each for sample in records for each in sample.faults):
            raise fault  # A fault in a file is the likelier cause.
        raise DataError("no label names a class", file=request.path)
    return Dataset(classes, records, task, "map" if task == "semantic" else "polygon", origin)


@dataclass(frozen=True, slots=True)
class _Reader:
    read: Callable[[ReadFaults, Sample, Any], Drawing]
    mode: ReadFaults
    has_objects: bool
    has_map: bool
    box_only: BoxOnly | None
    is_thing: Flags

    def __call__(self, head: Sample, row: Any) -> Sample:
        sample, shapes, losses = self.read(faults := self.mode.anew(), head, row)
        sample = sample.but(details=partial(_details, losses), faults=faults.found)
        if not self.has_objects:
            return self._as_map(sample, shapes)
        groups: dict[object, list[Object]] = {}
        for position, shape in enumerate(shapes):
            groups.setdefault(_group_of(shape) or position, []).append(shape)
        things = [parts for parts in groups.values() if self.is_thing[parts[0].label]]
        objects = [_as_one(sample, parts) for parts in things]
        if self.has_map:
            return self._as_map(sample, shapes).but(objects=objects)
        dropped = len(shapes) - sum(map(len, things))
        losses["shapes of the background or of void left out"] += dropped
        return sample.but(objects=objects)

    def _as_map(self, sample: Sample, shapes: list[Object]) -> Sample:
        """Only a map can hold the void and the holes that are drawn over other shapes."""
        masked = {_group_of(each) for each in shapes if not each.is_box_only} - {None}
        shapes = [each for each in shapes if not (each.is_box_only and _group_of(each) in masked)]
        if self.box_only:
            filled = sample.but(objects=shapes).with_masks(self.box_only)
            shapes = list(filled.objects or ())
            sample = sample if self.has_objects else filled.but(objects=None)
        size = sample.size or (0, 0)
        canvas = paint([sample.rle_of(each, size) for each in shapes], size, range(len(shapes)))
        table = LabelTable(dict(enumerate([BACKGROUND, *(each.label for each in shapes)])))
        return sample.but(labels=np.ascontiguousarray(canvas), encoding=Encoding(table))


def _details(losses: Counter[str], maps: object) -> Details:
    return Details(losses=losses.copy())


def _group_of(shape: Object) -> tuple[int, str] | None:
    """An object has one class, so a group of several classes is as many objects."""
    return (shape.label, str(shape.attributes[GROUP])) if GROUP in shape.attributes else None


def _as_one(sample: Sample, parts: list[Object]) -> Object:
    """It lies as high as its highest part. A box among masks is only their box."""
    if len(parts) == 1:
        return parts[0]
    rings = [ring for each in parts for ring in each.polygon or ()]
    mask = box = None
    if sample.size and any(each.mask for each in parts):
        mask = merge_rles([sample.rle_of(e, sample.size) for e in parts if not e.is_box_only])
    if boxes := [each.bbox for each in parts if each.bbox]:
        starts, lengths = np.hsplit(np.array(boxes), 2)
        box = [*starts.min(0).tolist(), *((starts + lengths).max(0) - starts.min(0)).tolist()]
    top: Attributes = {Z_ORDER: parts[-1].attributes[Z_ORDER]}
    return parts[-1].but(
        mask=mask,
        polygon=None if mask else rings,
        bbox=box,
        occluded=any(each.occluded for each in parts) or parts[-1].occluded,
        attributes=reduce(joined, (each.attributes | top for each in parts)),
    )
