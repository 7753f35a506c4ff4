"""From the values that maps store to labels, and from one set of labels to another."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from enum import Flag, auto
from functools import cached_property, lru_cache
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dsdlkit.errors import DataError
from dsdlkit.findings import Rule
from dsdlkit.maps.arrays import Column
from dsdlkit.maps.runs import Plane

Flags = NDArray[np.bool_]

BACKGROUND = 0
VOID = -1
"""The label of a pixel that nobody labelled, and the id of a void border between instances."""
BYTE_MAX = 255
"""By custom it is void in a label map, a border in an instance map, or a binary foreground."""

BINARY_MASKS = (
    "label maps hold only 0 and 255, so they are probably binary masks "
    "whose foreground would be read as void"
)
BINARY_ARRAYS_HINT = "store the foreground as its class index, or pass void=255 if it is void"
_BINARY_HINT = "pass --binary if 255 is the foreground, or --void 255 if it is void"
_UNKNOWN = -2
_MAPS_SURVEYED = 200
_WIDEST_DENSE_TABLE = 2**17
_MANY_VALUES = 2**16
"""From here on, seeing that values need no translation is quicker than copying them."""


@dataclass(frozen=True, eq=False)
class LabelTable:
    """The label of each value: 1 to N for a class, `BACKGROUND` or `VOID`."""

    labels: Mapping[int, int]
    complaint: str = "the value {} is no class"
    """What to say of any other value, which goes in its `{}`."""
    hint: str | None = None
    refusals: Mapping[int, str] = field(default_factory=dict)
    """What to say instead of some of them."""
    unnumbered: frozenset[int] = frozenset()
    """The values whose pixels lose their instance."""
    doubts_255: str | None = None
    """While nothing has shown 255 to be void, a map of only 0 and 255 is refused with this hint."""

    def of(self, values: Column) -> Column:
        if len(values) > _MANY_VALUES and values.min() >= 0 and values.max() < self._unchanged:
            return values
        keys, labels = self._arrays
        if len(keys) == 1:
            found: Column = labels.take(values - keys[0], mode="clip")
        else:
            places = keys.searchsorted(values).clip(max=len(keys) - 1)
            found = np.where(keys[places] == values, labels[places], _UNKNOWN)
        if len(found) and found[lowest := found.argmin()] == _UNKNOWN:
            raise self._refusal(int(values[lowest]))
        if self.doubts_255 and Held.by_map(np.unique(values).tolist()) is Held.ONLY_255:
            raise binary_masks(hint=self.doubts_255)
        return found

    def of_object(self, value: float) -> int:
        """7.0 is as good as 7."""
        if value not in self.labels:
            raise self._refusal(value)
        return self.labels[int(value)]

    @lru_cache(maxsize=64)  # noqa: B019 (all samples of a dataset ask the same)
    def then(self, later: "LabelTable") -> "LabelTable":
        """This table, followed by one whose values are its labels."""
        pairs = self.labels.items()
        lost = {v: later._refusal(label).message for v, label in pairs if label not in later.labels}
        return replace(
            self,
            labels={v: later.labels[label] for v, label in pairs if label in later.labels},
            refusals={**self.refusals, **lost},
            unnumbered=self.unnumbered | {v for v, label in pairs if label in later.unnumbered},
        )

    @cached_property
    def keeps_ground(self) -> bool:
        """Whether, among labels, the background stays and no class becomes void."""
        voided = {label for label, new in self.labels.items() if new == VOID}
        return self.labels.get(BACKGROUND) == BACKGROUND and voided <= {VOID}

    def _refusal(self, value: float) -> DataError:
        message = self.refusals.get(value)  # type: ignore[call-overload]
        hint = None if message else self.hint
        code = Rule.PIXEL_OUTSIDE_DOMAIN.code
        return DataError(message or self.complaint.format(value), hint=hint, code=code)

    @cached_property
    def _arrays(self) -> tuple[Column, Column]:
        """Sorted values and their labels; or the lowest value alone, and a label for each step."""
        keys, labels = np.array(sorted(self.labels.items()) or [(0, _UNKNOWN)], np.int64).T
        if int(keys[-1]) - int(keys[0]) > _WIDEST_DENSE_TABLE:
            return keys, labels
        dense = np.full(keys[-1] - keys[0] + 3, _UNKNOWN)  # Either end takes all beyond it.
        dense[keys - keys[0] + 1] = labels
        return keys[:1] - 1, dense

    @cached_property
    def _unchanged(self) -> int:
        """How many values from 0 on are their own labels."""
        return next(value for value in count() if self.labels.get(value) != value)

    def __getstate__(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.__dataclass_fields__}


def lies_on_void(labels: Column, ids: Column, counts: Column) -> bool:
    """Whether id 255 is a void border, as in VOC, rather than an instance."""
    rows = ids == BYTE_MAX
    return bool(rows.any() and 2 * counts[rows & (labels == VOID)].sum() > counts[rows].sum())


@dataclass(frozen=True, eq=False)
class Encoding:
    """How a format stores labels and instances in its maps."""

    table: LabelTable
    is_border: Callable[[Column, Column, Column], bool] | None = None
    """Tells from an image's labels, ids and pixel counts whether its id 255 is void."""
    read_labels: Callable[[bytes], Plane] | None = None
    """Decodes the label map's file, if that is not a plain map."""
    read_ids: Callable[[bytes], Plane] | None = None
    unpack_labels: Callable[[Column], Column] | None = None
    """Takes what `table` looks up out of a value that holds an id as well."""
    unpack_ids: Callable[[Column], Column] | None = None

    def decode(
        self, has_ids: bool, values: tuple[Column, ...], counts: Column
    ) -> tuple[Column, Column]:
        """The labels and ids of a pair table's rows. One map may hold both."""
        stored = self.unpack_labels(values[0]) if self.unpack_labels else values[0]
        labels = self.table.of(stored)
        if not has_ids:
            return labels, np.zeros(len(counts), np.int64)
        ids = self.unpack_ids(values[-1]) if self.unpack_ids else values[-1]
        if ids.min(initial=0) < 0:
            message = f"the instance map beside this label map has the id {ids.min()}"
            raise DataError(message, code=Rule.NEGATIVE_INSTANCE.code)
        if self.table.unnumbered:
            ids = np.where(np.isin(stored, list(self.table.unnumbered)), 0, ids)
        if self.is_border and self.is_border(labels, ids, counts):
            ids = np.where(ids == BYTE_MAX, VOID, ids)
        return labels, ids

    def then(self, table: LabelTable) -> "Encoding":
        return replace(self, table=self.table.then(table))


class Held(Flag):
    """The kinds of label map that a dataset has, by what they hold besides 0."""

    NOTHING = 0
    CLASSES = auto()
    ONLY_255 = auto()
    BOTH = auto()

    @classmethod
    def by_map(cls, values: Collection[int]) -> "Held":
        """The kind of the one map that has these distinct values."""
        has_class = any(value not in (0, BYTE_MAX) for value in values)
        if BYTE_MAX in values:
            return cls.BOTH if has_class else cls.ONLY_255
        return cls.CLASSES if has_class else cls.NOTHING

    def proves_void(self, classes: int) -> bool:
        """Whether 255 cannot be a foreground. With one class, 0/1 and 0/255 masks may be mixed."""
        return Held.BOTH in self or (Held.CLASSES in self and classes > 1)

    def looks_binary(self, classes: int) -> bool:
        return Held.ONLY_255 in self and not self.proves_void(classes)


def surveyed(
    table: LabelTable, classes: int, values_by_map: Iterable[Collection[int]], location: str
) -> LabelTable:
    """A table that only assumes 255 to be void, once the maps have had their say.

    Nearly every dataset is cleared by its first map. Where the first few hundred neither clear it
    nor hold a doubtful one, the table is left to refuse such a map when it meets one.
    """
    held = Held.NOTHING
    for seen, values in enumerate(values_by_map, start=1):
        if table.labels.keys() >= set(values):  # Blurred edges would pass for classes.
            held |= Held.by_map(values)
        if held.proves_void(classes):
            return table
        if seen >= _MAPS_SURVEYED and held is Held.CLASSES:
            return replace(table, doubts_255=_BINARY_HINT)
    if held.looks_binary(classes):
        raise binary_masks(location)
    return table


def binary_masks(location: str | None = None, hint: str = _BINARY_HINT) -> DataError:
    return DataError(BINARY_MASKS, file=location, hint=hint, code=Rule.BINARY_MASKS.code)
