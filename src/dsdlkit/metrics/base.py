"""What the three metrics share: their options, merging, and the frame of their result."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Collection, Sequence
from copy import copy
from typing import ClassVar, Self

from dsdlkit.errors import UsageError
from dsdlkit.formats.dsdl.records import Meaning
from dsdlkit.formats.model import Category
from dsdlkit.language.void import Void, VoidOption
from dsdlkit.metrics.cityscapes_iou import UNSCORED_NAMES
from dsdlkit.metrics.result import Result, Scores
from dsdlkit.metrics.scope import (
    BACKGROUND,
    Scope,
    categories_of,
    labels_named,
    names_with_background,
)
from dsdlkit.text import listing


class Metric(ABC):
    """Streaming scores. Any split of the images over merged metrics gives the very same bits."""

    task: ClassVar[str]
    protocols: ClassVar[tuple[str, ...]]
    """The first is the default."""
    headline: ClassVar[str]
    """The score that ranks images."""

    def __init__(
        self,
        classes: Sequence[str | Category],
        *,
        protocol: str | None = None,
        void: VoidOption = None,
        things: Collection[str] | None = None,
        ignore: Collection[str] = (),
        only: Collection[str] | None = None,
        background: bool = True,
        per_image: bool = False,
        curves: bool = False,
    ) -> None:
        """`classes` names the indices 1 to N. Index 0 goes by the name `background`.

        Args:
            void: The value of unlabelled pixels, or "none". By default 255, below 255 classes.
            things: The countable classes, where their names do not start with `things.`.
            ignore: Classes whose truth is treated as void.
            only: The classes to list and average. Their own scores do not change.
            background: Whether to list and average the background, where it is scored.
            per_image: Also score each image by itself.
            curves: Also give precision-recall curves, for the metric that has them.
        """
        self.protocol = protocol or self.protocols[0]
        if self.protocol not in self.protocols:
            raise UsageError(
                f"{self.task} segmentation has no protocol `{protocol}`",
                hint=f"its protocols are {listing(self.protocols)}",
            )
        categories = categories_of(classes)
        self._meaning = Meaning(len(categories), Void.of(len(categories), {}, void), binary=False)
        self.scope = self._choose(categories, things, ignore, only, background)
        self._per_image, self._curves = per_image, curves
        self.reset()

    def reset(self) -> None:
        """Forget every image."""
        self.images = 0
        self._image_scores: list[Scores] = []
        self._ignored: Counter[str] = Counter()
        self._start()

    def empty(self) -> Self:
        """A metric with the same options that has seen no image."""
        twin = copy(self)
        twin.reset()
        return twin

    def merge(self, other: Self) -> Self:
        """Take in the images that `other` has seen. It is left as it was."""
        if type(other) is not type(self) or other._settings() != self._settings():
            raise UsageError("only metrics with the same task, classes and options can be merged")
        self._absorb(other)
        self.images += other.images
        self._ignored.update(other._ignored)
        self._image_scores += other._image_scores
        return self

    @abstractmethod
    def compute(self) -> Result:
        """The scores so far. More images may be added afterwards."""

    @abstractmethod
    def _start(self) -> None:
        """Set up empty tallies."""

    @abstractmethod
    def _absorb(self, other: Self) -> None:
        """Add the tallies of `other`."""

    def _candidates(self, count: int, stuff: frozenset[int]) -> set[int]:
        """The labels that the task can report."""
        return set(range(1, count + 1))

    def _choose(
        self,
        categories: list[Category],
        things: Collection[str] | None,
        ignore: Collection[str],
        only: Collection[str] | None,
        background: bool,
    ) -> Scope:
        names = names_with_background(categories)
        numbered = list(enumerate(categories, start=1))
        if things is None:
            countable = frozenset(label for label, c in numbered if c.thing)
            stuff = frozenset(label for label, c in numbered if c.thing is False)
        else:
            countable = frozenset(labels_named(things, names))
            stuff = frozenset(range(1, len(names))) - countable
        unscored = {label for label, c in numbered if not c.scored} | labels_named(ignore, names)
        if self.protocol == "cityscapes":
            unscored |= {label for label, c in numbered if c.name in UNSCORED_NAMES}
        scored = frozenset(range(len(names))) - unscored - {self._meaning.void.value}
        reported = self._candidates(len(categories), stuff) & scored
        if only is not None:
            chosen = labels_named(only, names)
            if excluded := [names[label] for label in sorted(chosen - reported)]:
                raise UsageError(f"this task and protocol do not score {listing(excluded)}")
            reported = chosen
        if not background:
            reported -= {BACKGROUND} | {label for label, c in numbered if c.name == "background"}
        gaps = frozenset(c.name for c in categories if c.placeholder)
        return Scope(names, scored, tuple(sorted(reported)), countable, stuff, gaps)

    def _settings(self) -> tuple[object, ...]:
        return self.protocol, self.scope, self._meaning, self._per_image

    def _result(
        self, metrics: Scores, classes: dict[str, Scores], in_mean: dict[str, int], notes: list[str]
    ) -> Result:
        names, scored = self.scope.names, self.scope.scored
        result = Result(
            task=self.task,
            protocol=self.protocol,
            images=self.images,
            metrics=metrics,
            classes={
                name: row
                for name, row in classes.items()
                if name not in self.scope.placeholders or any(row.values())
            },
            classes_in_mean=in_mean,
            ignored=dict(sorted(self._ignored.items())),
            unscored_classes=[
                n
                for label, n in enumerate(names)
                if label and label not in scored and n not in self.scope.placeholders
            ],
            notes=notes,
        )
        if self._per_image:
            result["per_image"] = sorted(map(dict, self._image_scores), key=self._worst_first)
        return result

    def _worst_first(self, row: Scores) -> tuple[bool, float, str]:
        score = row[self.headline]
        return score is None, score or 0.0, row["image"]

    def _image_name(self, name: str | int | None) -> str:
        return str(self.images if name is None else name)
