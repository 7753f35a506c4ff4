"""Refuse predictions that are right, but numbered in another way than they are read.

The evidence is a confusion matrix of pixels, or of the objects that were found. A true class
*matches* a predicted value if the two overlap by an IoU above one half. A poor model has few
matches, or right ones. A misnumbered one has several that one rival numbering puts right.
"""

import shlex
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from math import log2

import numpy as np

from dsdlkit.errors import DataError
from dsdlkit.maps.arrays import Column
from dsdlkit.metrics.confusion import Cells
from dsdlkit.metrics.overlaps import Overlaps
from dsdlkit.metrics.predictions.convention import Convention
from dsdlkit.model.dataset import Dataset
from dsdlkit.model.labels import BYTE_MAX, VOID, Encoding, Flags
from dsdlkit.model.maps import totals
from dsdlkit.text import listing

Spelling = Callable[[str, object], str]
"""Writes an option and its value as the caller would."""

Values = Mapping[int, bool]
"""The values that predictions hold, and whether an object has it, which then must have a class."""

NO_VALUE = -(2**62)
"""Stands for what was predicted without a number, such as the pixels that no mask covers."""

_NO_LABEL = -2
_CLASSES_THAT_MUST_AGREE = 2  # A poor model may well take one class for its neighbour.
_CLASSES_THAT_SUFFICE = 8  # Even if most of the rest is wrong.
_BITS_BEYOND_CHANCE = 16
_BITS_OF_AN_OBJECT = 8
_MOST_RIVALS_NAMED = 3

_IDS = {
    "index": "positions in the class list",
    "source": "the source's own class ids",
    "scored": "positions among the scored classes",
}
_OFFSETS = {1: "one too low, as if counted from 0", -1: "one too high"}


def object_cells(overlaps: Overlaps, fits: list[tuple[int, int]]) -> Cells:
    """What the objects that were found were taken for. All weigh alike, but for the tiniest."""
    truth, found = overlaps.truth, overlaps.predicted
    rows = [
        (truth[t].label, found[p].label, min(truth[t].area, _BITS_OF_AN_OBJECT)) for p, t in fits
    ]
    return Cells(*np.array(rows, np.int64).reshape(-1, 3).T)


def as_keyword(option: str, value: object) -> str:
    return f"{option}={value!r}"


def as_flag(option: str, value: object) -> str:
    if isinstance(value, Mapping):
        value = shlex.join(f"{key}={name}" for key, name in value.items())
    elif isinstance(value, list):
        value = " ".join(value)
    return f"--{option.replace('_', '-')}" + ("" if value is True else f" {value}")


@dataclass(frozen=True)
class Numbering:
    """How predictions are read, and the doubts that can be raised about that."""

    truth: Dataset
    convention: Convention
    spell: Spelling
    void_is_stated: bool

    @cached_property
    def encoding(self) -> Encoding:
        return self.convention.encoding(self.truth)

    @property
    def _labels(self) -> Mapping[int, int]:
        return self.encoding.table.labels

    @cached_property
    def is_plain(self) -> bool:
        return self.convention.is_plain

    def check(
        self, cells: Cells, is_scored: Flags, *, has_binary_maps: bool, has_classless_objects: bool
    ) -> None:
        """Refuse what is evidently misnumbered.

        Args:
            cells: What each true label was taken for.
            has_binary_maps: Whether a predicted map held only 0 and void, and none proved it void.
            has_classless_objects: Whether an object was predicted as background.
        """
        scored = cells.where(is_scored[cells.truth])
        if self.convention.offset is not None or not len(scored.pixels):
            return
        views = map(scored.where, _views(scored))
        has_wrong_match = any((_matched(v) & (v.truth != v.predicted)).any() for v in views)
        if not (has_wrong_match or has_binary_maps or scored.predicted.max() <= 0):
            return
        values = {label: value for value, label in reversed(list(self._labels.items()))}
        stored = scored._replace(predicted=_translated(scored.predicted, values, NO_VALUE))
        held = {values[label]: False for label in values.keys() & cells.predicted.tolist()}
        if doubt := (
            self._doubt_of_255(stored, held, has_binary_maps)
            or self._doubt(stored, held, has_classless_objects)
        ):
            raise doubt

    def explain(self, error: DataError, stored: Cells, held: Values) -> DataError:
        """What to raise for the `error` that stopped scoring. `stored` has values, not labels."""
        doubt = self._doubt_of_255(stored, held) or self._doubt(stored, held)
        if not (unknown := _unknown(held, self._labels)):
            return doubt if doubt and self.convention.offset is None else error
        if doubt:
            error.hint = f"{doubt.message}: {doubt.hint}"
        else:
            named = self._matched_names(stored, unknown) or {unknown[0]: "CLASS"}
            error.hint = f"say what it stands for, as in {self.spell('prediction_values', named)}"
        return error

    def hint_for(self, held: Values) -> str | None:
        """Where there is no evidence but that some of one image's values are no class."""
        if not (unknown := _unknown(held, self._labels)):
            return None
        cures = [
            self._cure(rival) for rival, labels in self._rivals() if not _unknown(held, labels)
        ]
        named = {unknown[0]: "CLASS"}
        cures[_MOST_RIVALS_NAMED:] = [f"pass {self.spell('prediction_values', named)}"]
        return f"if the classes are numbered in another way, {', or '.join(cures)}"

    def _doubt(
        self, stored: Cells, held: Values, has_classless_objects: bool = False
    ) -> DataError | None:
        """Name the best rival that is evident, or that reads values which are now no class."""
        now = _translated(stored.predicted, self._labels)
        is_unreadable = bool(_unknown(held, self._labels))
        # What has no class at all has not been taken for a neighbour.
        is_object = self._counts_objects or has_classless_objects
        classless = now <= 0 if is_object else (now == VOID) & (_matched(stored).sum() > 1)

        def pixels_right(labels: Column) -> tuple[int, int]:
            right = stored.where(stored.truth == labels)
            return int(right.pixels[right.truth > 0].sum()), int(right.pixels.sum())

        likely = []
        for rival, labels in self._rivals():
            then, unknown = _translated(stored.predicted, labels), _unknown(held, labels)
            is_way_out = is_unreadable and not unknown and pixels_right(then) >= pixels_right(now)
            if is_way_out or any(
                self._is_evident(stored.where(rows), now[rows], then[rows], classless[rows])
                for rows in _views(stored)
            ):
                likely.append((pixels_right(then), rival, unknown))
        if not likely:
            return None
        _, rival, unknown = max(likely, key=lambda found: found[0])
        rival = replace(rival, values={**rival.values, **self._matched_names(stored, unknown)})
        hint = self._cure(rival)
        if not is_unreadable:
            hint += f"; to score them as they are, pass {self.spell('prediction_offset', 0)}"
        return DataError(f"the predicted classes seem to be {_described(rival)}", hint=hint)

    def _doubt_of_255(
        self, stored: Cells, held: Values, has_binary_maps: bool = False
    ) -> DataError | None:
        """Maps that are void all over are merely poor, but objects that are all void are not."""
        if (
            BYTE_MAX not in stored.predicted
            or BYTE_MAX in self.convention.values
            or self._labels.get(BYTE_MAX, VOID) != VOID
            or self._labels.get(0, 0) > 0
            or self.void_is_stated
        ):
            return None
        others = held.keys() - {BYTE_MAX}
        if not (others == {0} or (has_binary_maps if others else self._counts_objects)):
            return None
        under = stored.where((stored.predicted == BYTE_MAX) & (stored.truth > 0))
        label = int(under.truth[under.pixels.argmax()]) if len(under.pixels) else 1
        as_class, as_void = (
            self.spell("prediction_values", {BYTE_MAX: name})
            for name in (self.truth.classes[label - 1], "void")
        )
        if self.spell is as_flag and len(self.truth.classes) == 1:
            as_class += " (or --binary, which says the same of the truth)"
        return DataError(
            "the predictions seem to be binary masks of 0 and 255",
            hint=f"pass {as_class}; if 255 is void, pass {as_void}",
        )

    @property
    def _counts_objects(self) -> bool:
        return self.truth.task == "instance"

    def _rivals(self) -> Iterator[tuple[Convention, Mapping[int, int]]]:
        seen = [self._labels]
        for rival in self.convention.rivals(self.truth):
            if (labels := rival.labels(self.truth)) not in seen:
                seen.append(labels)
                yield rival, labels

    def _is_evident(self, stored: Cells, now: Column, then: Column, classless: Flags) -> bool:
        """Whether the predictions mean the labels `then`, though they are read as `now`."""
        matched, right_now, right_then = _matched(stored), stored.truth == now, stored.truth == then
        gained, lost = matched & right_then & ~right_now, matched & right_now & ~right_then
        surplus = int(gained.sum() + (gained & classless).sum() - 2 * lost.sum())
        if surplus < _CLASSES_THAT_MUST_AGREE:
            return False
        # A sign test on what is in dispute, against a coin. A flawless fit is rarer than that.
        disputed = int(stored.pixels[~(right_now & right_then)].sum())
        lead = 2 * int(stored.pixels[right_then & ~right_now].sum()) - disputed
        if lead < disputed:
            bits = 0.5 if self._counts_objects else 1.0
        elif self._counts_objects:
            bits = 2.0 if (gained & classless).any() else 1.0
        else:
            bits = log2(len(self.truth.classes) + 1)
        is_clear = lead > 0 and lead**2 * bits >= _BITS_BEYOND_CHANCE * disputed
        return is_clear or surplus >= _CLASSES_THAT_SUFFICE

    def _matched_names(self, stored: Cells, values: Collection[int]) -> dict[int, str]:
        """What those of `values` stand for that match a class."""
        names = ["background", *self.truth.classes]
        matches = stored.where(_matched(stored))
        pairs = zip(matches.predicted.tolist(), matches.truth.tolist(), strict=True)
        return {value: names[label] for value, label in sorted(pairs) if value in values}

    def _cure(self, rival: Convention) -> str:
        now, then = _options(self.convention), _options(rival)
        steps = {
            "drop": [self.spell(name, now[name]) for name in now if name not in then],
            "pass": [self.spell(name, then[name]) for name in then if then[name] != now.get(name)],
        }
        joint = " " if self.spell is as_flag else ", "
        return listing([f"{verb} {joint.join(words)}" for verb, words in steps.items() if words])


def _options(convention: Convention) -> dict[str, object]:
    stated = {
        "train_ids": convention.train_ids,
        "prediction_ids": convention.ids,
        "prediction_offset": convention.offset,
        "prediction_values": dict(convention.values),
    }
    return {name: value for name, value in stated.items() if value}


def _described(rival: Convention) -> str:
    if rival.train_ids:
        return "Cityscapes' trainIds"
    parts = [_IDS.get(rival.ids or ""), _OFFSETS.get(rival.offset or 0)]
    usual = "labelIds" if rival.format == "cityscapes" else "numbered as the truth's are"
    return ", but ".join(filter(None, parts)) or usual


def _views(cells: Cells) -> list[Flags]:
    """The rows with the background and without: one that stayed at 0 would outvote the classes."""
    return [cells.truth >= 0, cells.truth > 0]


def _matched(cells: Cells) -> Flags:
    """The cells whose true class and predicted value have an IoU above one half."""

    def sums(column: Column) -> Column:
        keys, places = np.unique(column, return_inverse=True)
        return totals(places, cells.pixels, len(keys))[places]

    return 3 * cells.pixels > sums(cells.truth) + sums(cells.predicted)


def _translated(column: Column, table: Mapping[int, int], otherwise: int = _NO_LABEL) -> Column:
    keys, places = np.unique(column, return_inverse=True)
    return np.array([table.get(key, otherwise) for key in keys.tolist()], np.int64)[places]


def _unknown(held: Values, labels: Mapping[int, int]) -> list[int]:
    return sorted(v for v in held if v not in labels or (held[v] and labels[v] <= 0))
