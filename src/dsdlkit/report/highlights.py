"""Which pixels the findings on a sample's maps are about."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from dsdlkit.drawing.frame import Frame
from dsdlkit.findings import Rule
from dsdlkit.formats.pixels import Array, Column, Table
from dsdlkit.language import Domain
from dsdlkit.language.void import CUSTOMARY_VOID, Void
from dsdlkit.maps import map_values

RULES = (
    Rule.SIZE_MISMATCH,
    Rule.INSTANCE_WITHOUT_CLASS,
    Rule.INSTANCE_ON_STUFF,
    Rule.INSTANCE_SPANS_CLASSES,
    Rule.NEGATIVE_INSTANCE,
    Rule.PIXEL_OUTSIDE_DOMAIN,
)
"""A highlighted pixel holds the position, counted from 1, of the last of these that it breaks."""

_Rows = NDArray[np.bool_]


def is_border(table: Table, void: Void) -> bool:
    """Whether id 255 is a void border in the maps whose stored values are in `table`."""
    border = table.ids == CUSTOMARY_VOID
    on_void = border & (table.labels == void.value)
    return void.covers_instance(int(table.counts[border].sum()), int(table.counts[on_void].sum()))


def broken_pixels(
    frame: Frame, planes: list[Array], table: Table, domain: Domain, void: Void
) -> Array:
    """`planes` are a label map and perhaps its instance map. `table` has their stored values."""
    numbers = np.zeros(len(table.counts), np.uint8)
    for rule, rows in _broken_rows(table, domain, void):
        numbers[rows] = RULES.index(rule) + 1
    if not numbers.any():
        return np.zeros(frame.shown, np.int64)
    keys = _keys(table.labels, table.ids)
    at_fault = map_values(lambda *values: numbers[keys.searchsorted(_keys(*values))], *planes)
    return frame.peaks(at_fault)


def negative_pixels(frame: Frame, ids: Array) -> Array:
    """For an instance map with no label map to pair it with."""
    return frame.peaks((ids < 0).view(np.uint8)) * (RULES.index(Rule.NEGATIVE_INSTANCE) + 1)


def uncovered_pixels(frame: Frame, plane: Array) -> Array:
    """The part of the image that a map is too small for."""
    rows, columns = frame.centres()
    beyond = (rows[:, None] >= plane.shape[0]) | (columns >= plane.shape[1])
    return np.where(beyond, RULES.index(Rule.SIZE_MISMATCH) + 1, 0)


def _keys(labels: Array, ids: Array | None = None) -> Column:
    """One number for each pair, in the order of a pair table's rows."""
    return labels.astype(np.int64) * 2**32 + (0 if ids is None else ids.astype(np.int64)) + 2**31


def _broken_rows(table: Table, domain: Domain, void: Void) -> Iterator[tuple[Rule, _Rows]]:
    labels, ids, counts = table
    is_labelled = (labels != 0) & (labels != void.value)
    has_class = is_labelled & (labels > 0) & (labels <= len(domain))
    is_instance = (ids > 0) & ~((ids == CUSTOMARY_VOID) & is_border(table, void))
    yield Rule.INSTANCE_WITHOUT_CLASS, is_instance & ~np.isin(ids, ids[is_labelled])
    yield Rule.INSTANCE_ON_STUFF, is_instance & has_class & np.isin(labels, list(domain.stuff))

    # An instance's largest class is taken to be the one that was meant.
    strays = is_instance & has_class
    largest_first = np.flatnonzero(strays)[np.argsort(-counts[strays], kind="stable")]
    strays[largest_first[np.unique(ids[largest_first], return_index=True)[1]]] = False
    yield Rule.INSTANCE_SPANS_CLASSES, strays
    yield Rule.NEGATIVE_INSTANCE, ids < 0
    yield Rule.PIXEL_OUTSIDE_DOMAIN, is_labelled & ~has_class
