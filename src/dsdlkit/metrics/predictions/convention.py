"""Which class of the truth each number in a prediction stands for."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from importlib import import_module
from numbers import Integral
from typing import Literal, cast, get_args

from dsdlkit.errors import DataError, UsageError
from dsdlkit.formats import cityscapes
from dsdlkit.formats.coco.writer import category_ids
from dsdlkit.formats.yolo.rows import labels_of
from dsdlkit.model.classes import Category, Classes
from dsdlkit.model.dataset import Dataset
from dsdlkit.model.labels import BYTE_MAX, VOID, Encoding, LabelTable
from dsdlkit.text import listing, suggest

PredictionIds = Literal["index", "source", "scored"]
"""Positions in the class list, the source's own ids, or positions among the scored classes."""

_MOST_DIGITS = 18
"""So that a value, once it is offset, still fits in 64 bits."""
_TRAIN_CLASSES = [category for category in cityscapes.CLASSES if category.scored]


def labels_of_objects(table: LabelTable, values: Sequence[float]) -> list[int]:
    """An object needs a class: neither background nor void will do. 7.0 is as good as 7."""
    known = cast(Mapping[float, int], table.labels)
    labels = [known.get(value, VOID) for value in values]
    if labels and (lowest := min(labels)) <= 0:
        raise DataError(table.complaint.format(values[labels.index(lowest)]))
    return labels


@dataclass(frozen=True, slots=True)
class Convention:
    """How predictions number their classes."""

    format: str = "dsdl"
    """`dsdl` for DSDL indices, else the format whose own class ids they are."""
    offset: int | None = None
    """Added to every number but void. Whoever states it, even as 0, vouches for the numbering."""
    train_ids: bool = False
    ids: PredictionIds | None = None
    """In place of what `format` and `listed` imply."""
    values: Mapping[int, str] = field(default_factory=dict)
    """Single values, each with the name of its class, `background` or `void`."""
    listed: Mapping[int, Category] | None = None
    """The predictions' own class list, which pairs with the truth's by name."""
    targets: Mapping[int, int] | None = None
    """The label of each value in a training view."""
    table: Mapping[int, int] | None = None
    """The label of each value, whatever the other fields say."""

    def __post_init__(self) -> None:
        if self.ids not in (None, *get_args(PredictionIds)):
            hint = f"the kinds are {listing(get_args(PredictionIds))}"
            raise UsageError(f"`{self.ids}` is no kind of class id", hint=hint)
        if self.train_ids and (self.offset or self.ids):
            raise UsageError("trainIds cannot be combined with an offset or another kind of id")
        for number in self.offset or 0, *self.values:
            if not (isinstance(number, Integral) and abs(int(number)) < 10**_MOST_DIGITS):
                kind = f"a whole number of up to {_MOST_DIGITS} digits"
                raise UsageError(f"a predicted value or an offset is {kind}, not {number!r}")

    @property
    def is_plain(self) -> bool:
        """Whether each value is its label, as in a DSDL label map."""
        return not (self.offset or self.values or self._kind != "index")

    def labels(self, truth: Dataset) -> Mapping[int, int]:
        """The label for each value that a predicted map may hold."""
        if self.table is not None:
            return self.table
        classes = {0: 0} | self._class_labels(truth)
        # Moving the classes up often leaves the background where it was.
        labels = {0: 0} | {value - (self.offset or 0): label for value, label in classes.items()}
        is_cityscapes = self.train_ids or self.format == "cityscapes"
        void = BYTE_MAX if is_cityscapes else truth.void
        is_free = void not in labels or (self._kind == "index" and not self.offset)
        if void is not None and self.listed is None and is_free:
            labels[void] = VOID
        named = {"void": VOID} | truth.classes.labels_by_name if self.values else {}
        for value, name in self.values.items():
            if name not in named:
                raise UsageError(f"there is no class `{name}`", hint=suggest(name, named))
            labels[value] = named[name]
        return labels

    def encoding(self, truth: Dataset) -> Encoding:
        noun = {"train": "trainId", "source": "labelId" if self.format == "cityscapes" else "id"}
        complaint = f"the truth has no class with the {noun.get(self._kind, 'index')} {{}}"
        return replace(truth.classes.encoding(), table=LabelTable(self.labels(truth), complaint))

    def rivals(self, truth: Dataset) -> list["Convention"]:
        """The numberings that are mistaken for this one, the likelier first."""
        kinds: tuple[PredictionIds | None, ...] = (None, *get_args(PredictionIds))
        others = [
            replace(self, offset=offset, train_ids=False, ids=ids)
            for ids in kinds
            for offset in (None, 1, -1)
        ]
        train_ids = replace(self, offset=None, train_ids=True, ids=None)
        is_cityscapes = self.is_for_cityscapes(truth) or truth.classes.protocol == "cityscapes"
        return [train_ids, *others] if is_cityscapes else [*others, train_ids]

    def is_for_cityscapes(self, truth: Dataset) -> bool:
        return "cityscapes" in (self.format, truth.origin.first_format)

    def require_ids(self, truth: Dataset) -> None:
        """Numbers that were meant as the source's ids would pass for those of an export."""
        goes_by_ids = self._kind == "source" and self.format != "yolo"
        if goes_by_ids and truth.origin.has_lost_ids and self.offset is None:
            raise UsageError(
                "the predictions go by class ids, which the truth lost when its classes changed",
                hint='pass prediction_ids="index" if they count the new classes from 1; '
                "else name each id's class in `prediction_values` as well",
            )

    @property
    def _kind(self) -> str:
        if self.train_ids or self.ids:
            return self.ids or "train"
        if self.listed is not None or self.targets:
            return "targets" if self.targets else "listed"
        return "index" if self.format == "dsdl" else "source"

    def _class_labels(self, truth: Dataset) -> dict[int, int]:
        numbered = dict(enumerate(truth.categories, start=1))
        indices = {index: index for index in numbered}
        match self._kind:
            case "index":
                return indices
            case "train":
                return by_name(dict(enumerate(_TRAIN_CLASSES)), truth.classes)
            case "listed":
                return by_name(self.listed or {}, truth.classes)
            case "scored":
                return dict(
                    enumerate(truth.classes.scored(things_only=truth.task == "instance"), 1)
                )
            case "targets":
                return dict(self.targets or {})
        if self.format == "yolo":
            return dict(enumerate(labels_of(truth.classes)))
        is_foreign = self.format not in (truth.origin.format, truth.origin.converted_from)
        if is_foreign and self.format in ("cityscapes", "voc"):
            standard = import_module(f"dsdlkit.formats.{self.format}").CLASSES  # Slow to import.
            return by_name({c.id: c for c in standard if c.id is not None}, truth.classes)
        own = truth.classes.labels_by_id
        if self.format in ("coco", "coco-panoptic"):  # With the ids that an export makes up.
            return dict(zip(category_ids(truth), indices, strict=True)) | own
        return own or indices


def by_name(theirs: Mapping[int, Category], ours: Classes) -> dict[int, int]:
    """Our label for each of their numbers whose class we know, or need not know to score it."""
    known, labels = ours.labels_by_name, {}
    for number, category in theirs.items():
        label = known.get(category.name, known.get(category.label or category.name))
        if label is not None or not category.scored:
            labels[number] = label or 0
    return labels
