"""Rules on polygons, boxes and run-length masks, and on the objects that they outline."""

from dataclasses import dataclass
from itertools import filterfalse

import numpy as np
from numpy.typing import NDArray

from dsdlkit.errors import DataError
from dsdlkit.findings import Rule
from dsdlkit.language.roles import ObjectFields
from dsdlkit.language.spec import Role
from dsdlkit.language.types import Slot
from dsdlkit.limits import COORDINATE
from dsdlkit.maps import check_rles
from dsdlkit.maps.compiled import kernel
from dsdlkit.maps.rle import with_whole_size
from dsdlkit.model.labels import Flags
from dsdlkit.validation.batches import Batch, FieldColumn, lengths, rows_with
from dsdlkit.validation.rules.fields import shown
from dsdlkit.validation.rules.photos import ImageSizes, size_text

Coordinates = NDArray[np.float64]

# Cutting both x and width down to whole pixels moves a box's far edge by just under this.
ROUNDING = 2
_ODD_RING = "a ring has an odd number of coordinates"
_BOX_ONLY_HINT = "draw its outline; until then, what needs its pixels takes --box-only skip or fill"


@dataclass(frozen=True, slots=True)
class Extents:
    corners: Coordinates
    """x1, y1, x2 and y2 for each value; NaN for one that has no extent."""
    is_flat: Flags
    """Whether it encloses no area."""


def check_geometry(batch: Batch, sizes: ImageSizes) -> None:
    unchecked = (kind.rle for kind in batch.roles.objects if kind.rle and not kind.rle.children)
    for column in (*batch.of_kind(Role.RLE), *map(batch.columns.__getitem__, unchecked)):
        _check_rles(batch, column, sizes)
    for kind in batch.roles.drawn:
        _check_objects(batch, kind)
    with np.errstate(all="ignore"):  # Coordinates may be as large as a float can be.
        boxes = {column.slot: _box_extents(column) for column in batch.of_kind(Role.BOX)}
        for slot, extents in boxes.items():
            _check_boxes(batch, batch.columns[slot], extents)
            _check_extents(batch, batch.columns[slot], extents, sizes, "box")
        for column in batch.of_kind(Role.POLYGON):
            extents = _polygon_extents(batch, column)
            _check_polygons(batch, column, extents)
            _check_extents(batch, column, extents, sizes, "polygon")
            box = column.slot.sibling(Role.BOX)
            if box in boxes and len(column) and column.slot.sibling(Role.POLYGON):
                _check_holds(batch, batch.columns[box], boxes[box], column, extents, sizes)


def _check_boxes(batch: Batch, column: FieldColumn, extents: Extents) -> None:
    unfit = rows_with(np.isnan(extents.corners)) if batch.has_flat_rings else ()
    batch.report(Rule.INVALID_VALUE, column, unfit, "the box is not four numbers")
    if not len(wrong := rows_with(extents.corners[:, :2] > extents.corners[:, 2:])):
        return
    masks, scope = _measured_by(batch, column), column.slot.scope
    has_mask = _holds_any(batch, scope, *masks)[column.rows_in(scope)[wrong]]

    def message(index: int) -> str:
        return f"the box {shown(column.values[index])} has a negative width or height"

    batch.report(Rule.REVERSED_BOUNDS, column, wrong[has_mask], message, fix="safe")
    batch.report(Rule.REVERSED_BOUNDS, column, wrong[~has_mask], message)


def _measured_by(batch: Batch, boxes: FieldColumn) -> list[Slot]:
    """The masks from which `fix` takes these boxes."""
    kinds = (kind for kind in batch.roles.drawn if kind.box is boxes.slot and kind.is_measurable)
    return next((kind.masks for kind in kinds), [])


def _check_polygons(batch: Batch, column: FieldColumn, extents: Extents) -> None:
    slot, empty = column.slot, np.isnan(extents.corners[:, 0]).nonzero()[0]
    if len(empty) and slot.key is not None:
        # It may only hold the place of another kind of mask, or be reported as an object.
        kinds = (kind for kind in batch.roles.drawn if kind.polygon is slot)
        others = next(([*kind.masks, kind.box] for kind in kinds), slot.siblings(Role.RLE))
        empty = empty[~_holds_any(batch, slot.scope, *others)[column.rows_in(slot.scope)[empty]]]
    batch.report(Rule.EMPTY_POLYGON, column, empty, "the polygon has no points")
    far = rows_with(np.abs(extents.corners) > COORDINATE.value)
    error = COORDINATE.exceeded("a point")
    batch.report(Rule.LIMIT_EXCEEDED, column, far, error.message, hint=error.hint)


def _check_objects(batch: Batch, kind: ObjectFields) -> None:
    objects, masks = batch.columns[kind.label.scope], [batch.columns[each] for each in kind.masks]
    if kind.short_rings and (rings := batch.columns[kind.short_rings.children[0]]).slot.children:
        odd = (lengths(rings.values) % 2).nonzero()[0]
        batch.report(Rule.WRONG_LENGTH, rings, odd, _ODD_RING)
    if kind.box and not any(len(each) == len(objects) and all(each.values) for each in masks):
        has_mask = _holds_any(batch, objects.slot, *kind.masks)
        is_bare = _holds_any(batch, objects.slot, kind.box) & ~has_mask
        ways = [slot.steps[len(objects.slot.steps) :] for slot in kind.masks]

        def is_reported(at: int) -> bool:
            sample, steps = objects.samples[at], objects.steps(at)
            return any((sample, (*steps, *way)) in batch.blanked for way in ways)

        batch.report(
            Rule.OBJECT_WITHOUT_MASK,
            objects,
            list(filterfalse(is_reported, is_bare.nonzero()[0].tolist())),
            "the object has a box but no mask",
            hint=_BOX_ONLY_HINT,
        )
    if (domain := kind.label.domain) and domain.is_panoptic:
        labels, stuff = batch.columns[kind.label], batch.context.stuff(domain)
        indices = {label: domain.index_of(label) or 0 for label in set(labels.values)}
        is_object = np.max([batch.matching(labels, slot) for slot in kind.masks], axis=0) >= 0
        is_object |= batch.roles.label_map is not None and kind in batch.roles.objects
        batch.report(
            Rule.INSTANCE_ON_STUFF,
            labels,
            (stuff[list(map(indices.__getitem__, labels.values))] & is_object).nonzero()[0],
            lambda at: (
                f"this instance has the class `{domain.classes[indices[labels.values[at]] - 1]}`, "
                "which is stuff"
            ),
            hint="only things have instances; stuff belongs in the label map",
        )


def _holds_any(batch: Batch, scope: Slot, *fields: Slot | None) -> Flags:
    """For each value of a scope, whether one of these fields is there and not empty."""
    holds = np.zeros(len(batch.columns[scope]), bool)
    for column in (batch.columns[slot] for slot in fields if slot):
        is_filled = np.fromiter(map(bool, column.values), bool, len(column))
        holds[column.rows_in(scope)[is_filled]] = True
    return holds


def _check_extents(
    batch: Batch, column: FieldColumn, extents: Extents, sizes: ImageSizes, noun: str
) -> None:
    is_mask = any(kind.polygon is column.slot and kind.is_measurable for kind in batch.roles.drawn)
    flat, lack = extents.is_flat.nonzero()[0], f"the {noun} has no area"
    batch.report(Rule.ZERO_AREA, column, flat, lack, fix="unsafe" if is_mask else None)
    corners, size = extents.corners, sizes.around(column)
    beyond = (corners[:, :2] <= -ROUNDING) | (corners[:, 2:] >= size[:, ::-1] + ROUNDING)

    def message(index: int) -> str:
        image = "image" if np.isnan(size[index, 0]) else f"{size_text(size[index])} image"
        return f"the {noun} spans {_span(corners[index])}, which reaches outside the {image}"

    batch.report(Rule.OUTSIDE_IMAGE, column, rows_with(beyond), message)


def _check_holds(
    batch: Batch,
    boxes: FieldColumn,
    box: Extents,
    polygons: FieldColumn,
    polygon: Extents,
    sizes: ImageSizes,
) -> None:
    """A box may stop at the edge of the image."""
    partner = batch.matching(boxes, polygons.slot)
    outer, inner = box.corners, polygon.corners[partner]
    starts, ends = inner[:, :2].clip(min=0), np.fmin(inner[:, 2:], sizes.around(boxes)[:, ::-1])
    sticks_out = np.maximum(outer[:, :2] - starts, ends - outer[:, 2:]) >= ROUNDING
    batch.report(
        Rule.BOX_MISSES_POLYGON,
        boxes,
        rows_with(sticks_out & (partner >= 0)[:, None]),
        lambda i: f"the box spans {_span(outer[i])}, but its polygon spans {_span(inner[i])}",
        hint=f"this box is read as {boxes.slot.argument('mode')}",
        fix="safe" if _measured_by(batch, boxes) else None,
    )


def _span(corners: Coordinates) -> str:
    return f"{shown(corners[:2])} to {shown(corners[2:])}"


def _check_rles(batch: Batch, column: FieldColumn, sizes: ImageSizes) -> None:
    # What the schema has blanked is reported already.
    masks = {
        index: with_whole_size(mask)
        for index, mask in enumerate(column.values)
        if not column.slot.children or None not in (mask.get("size"), mask.get("counts"))
    }
    try:
        check_rles(masks.values())
    except DataError:
        for index, mask in list(masks.items()):
            try:
                check_rles([mask])
            except DataError as error:
                rule = Rule(error.code or Rule.INVALID_RLE.code)
                batch.report(rule, column, [index], error.message, hint=error.hint)
                del masks[index]
    stated = np.full((len(column), 2), np.nan)
    stated[list(masks)] = np.reshape([mask["size"] for mask in masks.values()], (-1, 2))
    sizes.check(column, stated, "this says", "an RLE's size is [height, width]", ("size",))


def _box_extents(column: FieldColumn) -> Extents:
    corners = np.full((len(column), 4), np.nan)
    indices, numbers = column.with_length(4)
    if column.slot.argument("mode") != "xyxy":
        numbers[:, 2:] += numbers[:, :2]
    corners[indices] = numbers
    return Extents(corners, np.any(corners[:, :2] == corners[:, 2:], axis=1))


def _polygon_extents(batch: Batch, column: FieldColumn) -> Extents:
    """No schema has seen flat rings. A polygon that is unfit is reported, and left out."""
    has_points = not batch.has_flat_rings
    corners, (is_flat, is_odd, has_nan) = kernel.measure_polygons(column.values, has_points)
    if not (is_unfit := is_odd | has_nan).any():
        return Extents(corners, is_flat)
    batch.report(Rule.WRONG_LENGTH, column, is_odd.nonzero()[0], _ODD_RING)
    batch.report(Rule.INVALID_VALUE, column, has_nan.nonzero()[0], "a coordinate is not a number")
    column.keep(~is_unfit)
    return Extents(corners[~is_unfit], is_flat[~is_unfit])
