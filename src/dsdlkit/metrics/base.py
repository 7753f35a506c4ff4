"""What the three metrics share: their options and classes, merging, and the frame of a result."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from copy import copy
from typing import ClassVar, Self

from dsdlkit.errors import DataError, UsageError
from dsdlkit.maps.arrays import Column
from dsdlkit.metrics import lvis_ap
from dsdlkit.metrics.arrays import TRUTH
from dsdlkit.metrics.cityscapes_iou import UNSCORED_NAMES
from dsdlkit.metrics.confusion import Cells, Confusion
from dsdlkit.metrics.numbering import Numbering, Spelling, as_keyword
from dsdlkit.metrics.predictions.convention import Convention, PredictionIds
from dsdlkit.metrics.result import Result, Scores, Tally
from dsdlkit.model.annotations import Annotations, Instances
from dsdlkit.model.classes import Category, Classes, VoidOption
from dsdlkit.model.dataset import Dataset, Origin
from dsdlkit.model.labels import (
    BACKGROUND,
    BINARY_ARRAYS_HINT,
    BINARY_MASKS,
    BYTE_MAX,
    VOID,
    Encoding,
    Flags,
    Held,
    LabelTable,
)
from dsdlkit.model.records import Listed
from dsdlkit.model.tasks import Task
from dsdlkit.model.training import TrainingView
from dsdlkit.text import listing


class Metric(ABC):
    """Streaming scores. Any split of the images over merged metrics gives the very same bits."""

    task: ClassVar[Task]
    protocols: ClassVar[tuple[str, ...]]
    """The first is the default."""
    headline: ClassVar[str]
    """The score that ranks images."""
    is_scored: Flags
    """By label, with `VOID` last, whether truth of that class counts."""

    def __init__(
        self,
        classes: Sequence[str | Category] | Dataset | TrainingView,
        *,
        protocol: str | None = None,
        void: VoidOption = None,
        things: Collection[str] | None = None,
        ignore: Collection[str] = (),
        only: Collection[str] | None = None,
        background: bool = True,
        per_image: bool = False,
        curves: bool = False,
        prediction_offset: int | None = None,
        train_ids: bool = False,
        prediction_ids: PredictionIds | None = None,
        prediction_values: Mapping[int, str] | None = None,
    ) -> None:
        """`classes` names the indices from 1 on, or from 0 on if it starts with a background.

        A dataset, or its `classes`, also brings its void, its things and its protocol.
        With a view from `for_training`, arrays hold the view's values instead of class indices.

        Args:
            void: The value of unlabelled pixels, or "none". By default 255, below 255 classes.
            things: The countable classes, where their names do not start with `things.`.
            ignore: Classes whose truth is treated as void.
            only: The classes to list and average. Their own scores do not change.
            background: Whether to list and average the background, where it is scored.
            per_image: Also score each image by itself.
            curves: Also give precision-recall curves, for the metric that has them.
            prediction_offset: Added to each predicted class. Stating it, even as 0, gets a score
                for predictions that seem misnumbered.
            train_ids: Whether predictions hold Cityscapes' trainIds.
            prediction_ids: "source" if they hold each `Category.id`, or "scored" if they count
                only the classes that are scored.
            prediction_values: The class that single predicted values stand for, by name.
        """
        view = classes if isinstance(classes, TrainingView) else None
        source = classes.dataset if isinstance(classes, TrainingView) else classes
        chosen = Classes.of(source.classes if isinstance(source, Dataset) else source)
        chosen = (chosen if void is None else chosen.but(void=void)).with_things(things)
        self.protocol = protocol or self._own_protocol(chosen, source) or self.protocols[0]
        if self.protocol not in self.protocols:
            raise UsageError(
                f"{self.task} segmentation has no protocol `{protocol}`",
                hint=f"its protocols are {listing(self.protocols)}",
            )
        self.classes = chosen
        self._choose(ignore, only, background)
        # Where there is no background, 0 is read all the same: as a label that is not scored.
        self._encoding = chosen.but(background=True).encoding()
        self._targets, self._images_in_all = None, len(source) if isinstance(source, Dataset) else 0
        if view is not None:
            self._targets = dict(enumerate(view.labels)) | {view.ignore_index: VOID}
            complaint = f"the value {{}} is no target: those run from 0 to {view.num_classes - 1}"
            self._encoding = Encoding(LabelTable(self._targets, complaint))
        self._per_image, self._curves = per_image, curves
        self.spell: Spelling = as_keyword
        self.numbering = Numbering(
            Dataset(chosen, Listed(()), self.task, origin=Origin("dsdl", TRUTH)),
            Convention(
                "dsdl",
                prediction_offset,
                train_ids,
                prediction_ids,
                prediction_values or {},
                targets=self._targets,
            ),
            self.spell,
            void_is_stated=void is not None,
        )
        self.reset()

    def reset(self) -> None:
        """Forget every image."""
        self.images = 0
        self._image_scores: list[Scores] = []
        self._ignored: Counter[str] = Counter()
        self._tally: Tally = Counter()
        self._confusion = Confusion(len(self.is_scored))
        self._true_maps = self._predicted_maps = Held.NOTHING
        self._has_classless_objects = False
        self._doubts_void = self.classes.assumes_void and not self._targets
        self._is_numbered_rightly = False
        self._shares: Counter[int] = Counter()
        """How many of the merged metrics had seen each number of images."""

    def empty(self) -> Self:
        """A metric with the same options that has seen no image."""
        twin = copy(self)
        twin.reset()
        return twin

    def for_workers(self) -> Self:
        """An empty twin that only takes what readers give. It is light to send and return."""
        twin = self.empty()
        del twin.numbering
        return twin

    def merge(self, other: Self) -> Self:
        """Take in the images that `other` has seen. It is left as it was."""
        if type(other) is not type(self) or other._settings() != self._settings():
            raise UsageError("only metrics with the same task, classes and options can be merged")
        self._absorb(other)
        return self

    def _absorb(self, other: Self) -> None:
        self._tally.update(other._tally)
        self._confusion.add(other._confusion.cells())
        self._true_maps |= other._true_maps
        self._predicted_maps |= other._predicted_maps
        self._has_classless_objects |= other._has_classless_objects
        self._is_numbered_rightly |= other._is_numbered_rightly
        self._shares = self._as_shares() + other._as_shares()
        self.images += other.images
        self._ignored.update(other._ignored)
        self._image_scores += other._image_scores

    def compute(self) -> Result:
        """The scores so far. More images may be added afterwards.

        Raises `DataError` if the predictions are evidently misnumbered.
        """
        count = len(self.classes)
        if self.classes.assumes_void and self._true_maps.looks_binary(count):
            raise DataError(BINARY_MASKS, file=TRUTH, hint=BINARY_ARRAYS_HINT)
        self._refuse_padding()
        if not self._is_numbered_rightly:
            self.numbering.check(
                self._confusion.cells(),
                self.is_scored,
                has_binary_maps=self._predicted_maps.looks_binary(count),
                has_classless_objects=self._has_classless_objects,
            )
        return self._compute()

    def _as_shares(self) -> Counter[int]:
        return self._shares or Counter([self.images] if self.images else [])

    def _refuse_padding(self) -> None:
        """A `DistributedSampler` repeats the first samples, until each process has as many."""
        shares, whole = self._as_shares(), self._images_in_all
        if whole > 1 and len(shares) == 1 and 0 < self.images - whole < shares.total():
            raise DataError(
                f"{self.images:,} images were scored, but there are {whole:,}: some came twice",
                hint="give each process `view[rank::world_size]`, with no DistributedSampler",
            )

    def _own_protocol(self, classes: Classes, source: object) -> str | None:
        """That of its benchmark, if this task has it."""
        truth, own = source if isinstance(source, Dataset) else None, classes.protocol
        known = sorted({name for kind in Metric.__subclasses__() for name in kind.protocols})
        if own not in (None, *known):
            raise DataError(
                f"the dataset's protocol `{own}` is none of {listing(known, len(known))}",
                file=truth.origin.location if truth else None,
                hint="correct it, or pass --protocol",
            )
        # LVIS has COCO's layout, and so a conversion of it may be recorded as COCO.
        may_be_lvis = "lvis" in self.protocols and own in (None, "coco")
        if may_be_lvis and truth and truth.origin.format == "dsdl":
            own = "lvis" if lvis_ap.has_lists(truth.records[0]) else own
        return own if own in self.protocols else None

    def _annotations(self, side: str, given: object) -> Annotations | None:
        """What a dataset's sample, or its `read_instances()`, holds. None for anything else."""
        if isinstance(given, Instances):
            read = copy(given.source)
        elif hasattr(given, "read_instances"):
            from dsdlkit.model.typed import annotations_of

            read = annotations_of(given, self.task if self.task != "semantic" else None)
        else:
            return None
        if read.classes != self.classes:
            hint = "`evaluate` pairs the classes of two datasets by name"
            raise DataError("its dataset has other classes than the metric", file=side, hint=hint)
        return read

    def scored_cells(self) -> Cells:
        """What the truth that is scored was taken for: in pixels, or for mask AP by object."""
        cells = self._confusion.cells()
        return cells.where(self.is_scored[cells.truth])

    @abstractmethod
    def _compute(self) -> Result:
        """The scores of predictions that have passed for rightly numbered."""

    def _by_name(self, cells: Cells) -> dict[str, dict[str, int]]:
        names = [*self.classes.with_background, "(void)"]
        matrix: dict[str, dict[str, int]] = {}
        for truth, predicted, pixels in zip(*(column.tolist() for column in cells), strict=True):
            matrix.setdefault(names[truth], {})[names[predicted]] = pixels
        return matrix

    def _witness(self, cells: Cells) -> None:
        """Keep what one image's truth was taken for."""
        self._confusion.add(cells)
        if len(self.classes) == 1:  # Only there can 0/1 and 0/255 masks be mixed.
            labels = set(cells.predicted.tolist())
            self._predicted_maps |= Held.by_map([BYTE_MAX if n == VOID else n for n in labels])

    def _decode_truth(self, values: tuple[Column, ...], counts: Column) -> tuple[Column, Column]:
        """The decoder of the truth's arrays."""
        try:
            decoded = self._encoding.decode(len(values) > 1, values, counts)
        except DataError as error:
            error.hint = error.hint and "if it marks unlabelled pixels, pass it as `void`"
            raise
        if self._doubts_void and (held := set(values[0].tolist())) != {BYTE_MAX}:
            self._true_maps |= Held.by_map(held)
            self._doubts_void = not self._true_maps.proves_void(len(self.classes))
        return decoded

    def _decode_prediction(
        self, values: tuple[Column, ...], counts: Column
    ) -> tuple[Column, Column]:
        """The decoder of the prediction's arrays."""
        numbering = self.numbering
        try:
            encoding = self._encoding if numbering.is_plain else numbering.encoding
            return encoding.decode(len(values) > 1, values, counts)
        except DataError as error:
            error.hint = numbering.hint_for(dict.fromkeys(values[0].tolist(), False))
            raise

    def _choose(
        self, ignore: Collection[str], only: Collection[str] | None, background: bool
    ) -> None:
        """Settle which classes are scored, and which of those are listed and averaged."""
        classes = self.classes
        numbered = list(enumerate(classes.categories, start=1))
        barred = UNSCORED_NAMES if self.protocol == "cityscapes" else ()
        unscored = {n for n, c in numbered if not c.scored or c.name in barred or n == classes.void}
        unscored |= classes.labels_named(ignore)
        self._unscored = sorted(unscored - {BACKGROUND})
        """The classes whose truth is ignored, like void."""
        self.is_scored = classes.is_thing | (self.task != "instance")
        has_background = classes.but(protocol=self.protocol).scores_background
        self.is_scored[BACKGROUND] = has_background and self.task == "semantic"
        self.is_scored[[*unscored, VOID]] = False
        reported = set(self.is_scored.nonzero()[0].tolist())
        if only is not None:
            chosen = classes.labels_named(only)
            if excluded := [classes.with_background[n] for n in sorted(chosen - reported)]:
                raise UsageError(f"this task and protocol do not score {listing(excluded)}")
            reported = chosen
        if not background:
            reported -= {BACKGROUND} | {label for label, c in numbered if c.name == "background"}
        self._reported = {label: classes.with_background[label] for label in sorted(reported)}

    def _settings(self) -> tuple[object, ...]:
        classes = self.classes
        flags = classes.is_thing.tobytes(), self.is_scored.tobytes()
        chosen = classes, classes.void, self._unscored, self._reported
        return self.protocol, self._per_image, *chosen, *flags

    def _result(
        self, metrics: Scores, classes: dict[str, Scores], in_mean: dict[str, int], notes: list[str]
    ) -> Result:
        # A name that only fills a gap in a numbering is listed only if it occurs.
        gaps = {c.name for c in self.classes.categories if c.placeholder}
        unscored = (self.classes[label - 1] for label in self._unscored)
        result = Result(
            task=self.task,
            protocol=self.protocol,
            images=self.images,
            metrics=metrics,
            classes={n: row for n, row in classes.items() if n not in gaps or any(row.values())},
            classes_in_mean=in_mean,
            ignored=dict(sorted(self._ignored.items())),
            unscored_classes=[name for name in unscored if name not in gaps],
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
