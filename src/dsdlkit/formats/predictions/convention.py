"""Which class of the truth each number in a prediction stands for."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import cast

from dsdlkit.errors import DataError, UsageError
from dsdlkit.formats.binary import FOREGROUND
from dsdlkit.formats.cityscapes.labels import CLASSES as CITYSCAPES
from dsdlkit.formats.classes import indices_by_id
from dsdlkit.formats.model import Category, Source
from dsdlkit.formats.pixels import VOID, Column, look_up
from dsdlkit.formats.voc.labels import CLASSES as VOC
from dsdlkit.language.void import CUSTOMARY_VOID

_STANDARD_CLASSES = {"cityscapes": CITYSCAPES, "voc": VOC}
_TRAIN_CLASSES = [category for category in CITYSCAPES if category.scored]


@dataclass(frozen=True, slots=True)
class Legend:
    """The truth's label for each stored value."""

    labels: Mapping[int, int]
    complaint: str
    """What to say of a value that has none, which goes in its `{}`."""
    hint: str | None = None

    def of_column(self, values: Column) -> Column:
        try:
            return look_up(values, self.labels, self.complaint)
        except DataError as error:
            error.hint = self.hint
            raise

    def of_objects(self, values: Sequence[float]) -> list[int]:
        """An object needs a class: neither background nor void will do. 7.0 is as good as 7."""
        known = cast(Mapping[float, int], self.labels)
        labels = [known.get(value, VOID) for value in values]
        if labels and (lowest := min(labels)) <= 0:
            raise DataError(self.complaint.format(values[labels.index(lowest)]), hint=self.hint)
        return labels


@dataclass(frozen=True, slots=True)
class Convention:
    """How predictions number their classes."""

    format: str = "dsdl"
    """`dsdl` for DSDL indices, else the format whose own class ids they are."""
    offset: int = 0
    """Added to every number but void."""
    train_ids: bool = False

    def __post_init__(self) -> None:
        if self.train_ids and self.offset:
            raise UsageError("--train-ids and --prediction-offset cannot be combined")

    def labels(self, truth: Source, *, binary: bool = False) -> dict[int, int]:
        """The label for each value that a predicted map may hold."""
        is_cityscapes = self.train_ids or self.format == "cityscapes"
        void = CUSTOMARY_VOID if is_cityscapes else truth.void
        classes = self.shifted({0: 0} | self._class_labels(truth))
        if binary:
            return classes | {FOREGROUND: 1}
        if void is None or (void in classes and (self.format != "dsdl" or self.offset)):
            return classes
        return classes | {void: VOID}

    def legend(self, truth: Source, *, binary: bool = False) -> Legend:
        if self.train_ids:
            kind, hint = "trainId", "if these are labelIds, drop --train-ids"
        elif self.format == "cityscapes":
            kind, hint = "labelId", None
        else:
            kind = "index" if self.format == "dsdl" else "id"
            hint = "if all are numbered one too high or low, pass --prediction-offset"
        return Legend(
            self.labels(truth, binary=binary), f"the truth has no class with the {kind} {{}}", hint
        )

    def shifted(self, labels: dict[int, int]) -> dict[int, int]:
        return {value - self.offset: label for value, label in labels.items()}

    def _class_labels(self, truth: Source) -> dict[int, int]:
        if self.train_ids:
            return by_name(dict(enumerate(_TRAIN_CLASSES)), truth.classes)
        if self.format in _STANDARD_CLASSES and self.format not in (truth.format, truth.origin):
            standard = {c.id: c for c in _STANDARD_CLASSES[self.format] if c.id is not None}
            return by_name(standard, truth.classes)
        indices = {index: index for index in range(1, len(truth.classes) + 1)}
        return indices if self.format == "dsdl" else indices_by_id(truth.classes) or indices


def by_name(theirs: Mapping[int, Category], ours: Sequence[Category]) -> dict[int, int]:
    """Our label for each of their numbers whose class we know, or need not know to score it."""
    numbered = list(enumerate(ours, start=1))
    known = {"background": 0}
    known |= {c.label: label for label, c in numbered if c.label}
    known |= {c.name: label for label, c in numbered}
    labels = {}
    for number, category in theirs.items():
        label = known.get(category.name, known.get(category.label or category.name))
        if label is not None or not category.scored:
            labels[number] = label or 0
    return labels
