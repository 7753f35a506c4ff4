"""Open a truth and its predictions, and pair them image by image."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import repeat
from pathlib import Path
from typing import NamedTuple

import numpy as np

from dsdlkit.errors import DataError, UsageError
from dsdlkit.formats.registry import ReadOptions, read_dataset
from dsdlkit.language.description import StrPath
from dsdlkit.maps import tally
from dsdlkit.metrics.confusion import Cells
from dsdlkit.metrics.numbering import NO_VALUE, Values, object_cells
from dsdlkit.metrics.overlaps import (
    Overlaps,
    located,
    mask_overlaps,
    masks_of,
    paired_tables,
    predicted_objects,
    size_mismatch,
)
from dsdlkit.metrics.predictions.convention import Convention, PredictionIds
from dsdlkit.metrics.predictions.pairing import ID_HINT
from dsdlkit.metrics.predictions.reading import is_dsdl, open_predictions
from dsdlkit.model.annotations import Annotations
from dsdlkit.model.classes import Classes
from dsdlkit.model.dataset import Dataset
from dsdlkit.model.maps import Maps
from dsdlkit.model.media import Media
from dsdlkit.model.records import Records
from dsdlkit.model.sample import Sample
from dsdlkit.model.tasks import TASKS, Task
from dsdlkit.parallel import collector_paused
from dsdlkit.storage import MissingFileError
from dsdlkit.text import listing

_USUAL_VALUES = range(-1, 2**16)
_IMAGES_SURVEYED = 200
_IMAGES_MOVED = 16


class Pair(NamedTuple):
    """One image's truth, and its prediction in the truth's classes."""

    name: str
    truth: Sample
    prediction: Sample
    classes: Classes
    task: Task
    image_id: int | str | None = None
    """The number that results know the image by."""

    @property
    def rank(self) -> int | str:
        """What orders equal scores of different images."""
        ids = self.image_id, self.truth.image_id
        return next((each for each in ids if each is not None), self.name)

    def files(self) -> list[Media | None]:
        return self.truth.map_files() + self.prediction.map_files()

    def read(self) -> tuple[Annotations, Annotations]:
        """Both sides, with one size."""
        truth = Annotations(self.truth, self.classes)
        prediction = Annotations(self.prediction, self.classes)
        if not truth.is_labelled:
            raise self.truth.error("the sample has no label map to score against")
        if not prediction.is_labelled:
            raise self.prediction.error("its prediction is missing: the sample has no label map")
        stated = prediction.stated_size
        try:
            size = truth.size
        except MissingFileError:  # Bare polygons without their photo.
            if stated is None:
                raise
            size = stated
        if stated and stated != size:
            with self.prediction.blamed():
                raise size_mismatch(
                    stated, size, prediction.maps.files[0] if prediction.maps else None
                )
        truth.size = prediction.size = size
        return truth, prediction

    def maps(self) -> tuple[Maps, Maps]:
        """Overlapping masks are painted small over large."""
        truth, prediction = self.read()
        is_semantic = self.task == "semantic"
        return truth.painted(ids_only=is_semantic), prediction.painted(ids_only=False)

    def located(self, labels: int) -> tuple[Overlaps, list[tuple[int, int]]]:
        """Its segments of any of so many `labels`, and the pairs of them that fit each other."""
        find = partial(predicted_objects, is_thing=np.arange(labels + 2) % (labels + 1) > 0)
        truth, prediction = self.read()
        true = masks_of(truth, find, is_truth=True)
        predicted = masks_of(prediction, find, is_truth=False)
        overlaps = mask_overlaps(true, predicted)
        return overlaps, located(overlaps, true, predicted)


@dataclass(frozen=True, slots=True)
class Pairs:
    """Lazy, and cheap to send to a worker."""

    names: Sequence[str]
    truth: Records
    predictions: Records
    classes: Classes
    task: Task
    image_ids: Sequence[int | str | None]

    def __len__(self) -> int:
        return len(self.names)

    def __iter__(self) -> Iterator[Pair]:
        shared = repeat(self.classes), repeat(self.task)
        return map(Pair, self.names, self.truth, self.predictions, *shared, self.image_ids)

    def __getitem__(self, position: int) -> Pair:
        return next(iter(self.part(slice(position, position + 1))))

    def part(self, at: slice) -> "Pairs":
        sides = self.names[at], self.truth[at], self.predictions[at]
        return Pairs(*sides, self.classes, self.task, self.image_ids[at])

    def chunks(self, size: int) -> list["Pairs"]:
        return [self.part(slice(start, start + size)) for start in range(0, len(self), size)]


@dataclass(frozen=True, slots=True)
class Comparison:
    """Every image of the truth with its prediction."""

    truth: Dataset
    pairs: Pairs
    given: Path | Dataset
    """The predictions."""
    protocol: str | None
    convention: Convention
    notes: tuple[str, ...]
    options: ReadOptions
    """Those that the predictions were read with."""

    @property
    def location(self) -> str | None:
        return self.given.origin.location if isinstance(self.given, Dataset) else str(self.given)

    def maps(self, image: str) -> tuple[Maps, Maps]:
        """The truth and the prediction of the image that per-image scores call so."""
        if image not in self.pairs.names:
            raise KeyError(image)
        return self.pairs[self.pairs.names.index(image)].maps()

    def survey(self) -> tuple[Cells, Values]:
        """What a sample of the truth is predicted as, in stored values, be they classes or not."""
        truth = self.truth
        # Each value that could mean anything is read as a label of its own, past the truth's.
        ids = (category.id for category in truth.categories if category.id is not None)
        values = sorted({*_USUAL_VALUES, *ids, *self.convention.labels(truth)})
        first = len(truth.classes) + 1
        table = {value: label for label, value in enumerate(values, start=first)}
        convention = replace(self.convention, table=table)
        found = open_predictions(self.given, truth, convention, self.options)
        pairs = replace(self.pairs, predictions=found.records)
        rows, held = [np.zeros((3, 0), np.int64)], dict[int, bool]()
        for pair in pairs.part(slice(None, None, len(pairs) // _IMAGES_SURVEYED + 1)):
            taken, labels = _taken_for(pair, first + len(values))
            rows.append(np.array(taken))
            held |= {values[label - first]: labels[label] for label in labels if label >= first}
        true, predicted, amounts = np.hstack(rows)
        stored = np.array([*[NO_VALUE] * first, *values, NO_VALUE])[predicted]
        summed = tally([true, stored], amounts)
        return Cells(summed.values[0], summed.values[1], summed.counts), held


def _fit_better(pairs: Pairs, moved: Mapping[int, int]) -> bool:
    """Whether predictions evidently lie on the objects of the images that they are `moved` to."""

    def fitting(predicted: int, true: int) -> tuple[Counter[int], int]:
        """1 for each confident detection that is on an object, and 2 if it is of its class."""
        try:
            pair = pairs[true]
            pair = pair._replace(prediction=pairs.predictions[predicted].but(size=pair.truth.size))
            overlaps, fits = pair.located(len(pairs.classes))
        except DataError:  # It is of another size, or scoring will say what is wrong.
            return Counter(), 0
        marks = {p: 1 + (overlaps.predicted[p].label == overlaps.truth[t].label) for p, t in fits}
        return Counter(marks), len(overlaps.confident())

    gained = lost = confident = 0
    for now, then in sorted(moved.items())[:: len(moved) // _IMAGES_MOVED + 1]:
        here, _ = fitting(now, now)
        there, count = fitting(now, then)
        gained, lost = gained + len(there - here), lost + len(here - there)
        confident += count
    # Two detections, far more than are lost, and too large a share to be lucky hits.
    return gained >= 2 + 2 * lost and 4 * gained > confident


def _taken_for(pair: Pair, labels: int) -> tuple[Cells, Values]:
    """What one image's truth is taken for, and every label that is predicted."""
    if pair.task == "instance":
        overlaps, fits = pair.located(labels)
        held = {segment.label: not segment.crowd for segment in overlaps.predicted}
        return object_cells(overlaps, fits), held
    truth, prediction = pair.maps()
    true, predicted = paired_tables(truth, prediction)
    # Only a file of results has its objects, and their classes with them, in one plane.
    are_objects = prediction.has_ids and len(prediction.planes) == 1
    held = dict.fromkeys(predicted.labels.tolist(), are_objects)
    return Cells(true.labels, predicted.labels, true.counts), held


@collector_paused()
def compare(
    task: str,
    truth: StrPath | Dataset,
    predictions: StrPath | Dataset,
    *,
    format: str | None = None,
    split: str | None = None,
    protocol: str | None = None,
    options: ReadOptions | None = None,
    prediction_offset: int | None = None,
    train_ids: bool = False,
    prediction_ids: PredictionIds | None = None,
    prediction_values: Mapping[int, str] | None = None,
) -> Comparison:
    """`format` describes whichever of `truth` and `predictions` is not a DSDL dataset."""
    if task not in TASKS:
        raise UsageError(f"there is no task `{task}`", hint=f"the tasks are {listing(TASKS)}")
    options = options or ReadOptions()
    is_native = isinstance(truth, Dataset) or is_dsdl(Path(truth), format or "dsdl")
    whole = read_dataset(truth, format and ("dsdl" if is_native else format), task, split, options)
    format = format or whole.origin.numbering
    source = whole.for_task(task)
    if not source:
        raise DataError("the truth has no images", file=source.origin.location)
    if (protocol or source.classes.protocol) == "cityscapes":
        source = whole  # Its semantic scores weigh the instances.
    convention = Convention(
        format, prediction_offset, train_ids, prediction_ids, prediction_values or {}
    )
    # A media root is the truth's, unless only the predictions can have one.
    theirs = replace(options, things=None, media_root=None if is_native else options.media_root)
    given = predictions if isinstance(predictions, Dataset) else Path(predictions)
    names = [head.name for head in source.heads]
    if len(set(names)) < len(names):
        raise DataError(
            "an image is listed twice", file=source.origin.location, hint="list it once"
        )
    found = open_predictions(given, source, convention, theirs)
    found.convention.require_ids(source)
    numbers = found.by_id.image_ids if found.by_id else [None] * len(names)
    pairs = Pairs(names, source.records, found.records, source.classes, task, numbers)
    notes = tuple(dict.fromkeys([*source.origin.notes, *found.notes]))
    comparison = Comparison(source, pairs, given, protocol, found.convention, notes, theirs)
    if found.by_id and any(_fit_better(pairs, other) for other in found.by_id.other_pairings):
        message = "the results' image ids seem to count the images, and are not those of the truth"
        raise DataError(message, file=comparison.location, hint=ID_HINT)
    return comparison
