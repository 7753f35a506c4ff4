"""Scores the predictions, and picks the images that they get most wrong."""

from collections.abc import Collection, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from dsdlkit.errors import UsageError
from dsdlkit.formats.coco.document import is_panoptic
from dsdlkit.formats.folders import IMAGE_SUFFIXES, Folder
from dsdlkit.formats.registry import ReadOptions, open_source
from dsdlkit.language.description import StrPath
from dsdlkit.maps.arrays import Column
from dsdlkit.metrics import Result, SemanticMetric, compare, score
from dsdlkit.metrics.comparison import Comparison, Pair, Pairs
from dsdlkit.metrics.evaluation import METRICS, fill
from dsdlkit.metrics.predictions.convention import PredictionIds
from dsdlkit.metrics.predictions.reading import has_both_maps, is_dsdl, own_root
from dsdlkit.model.dataset import Dataset
from dsdlkit.model.labels import Flags
from dsdlkit.model.maps import Decoder, Maps
from dsdlkit.model.tasks import Task
from dsdlkit.parallel import Workers
from dsdlkit.report.salvage import Source

LOWEST_SCORE_DRAWN = 0.5
WORST_ON_PAGE = 6


@dataclass(frozen=True, slots=True)
class Predictions:
    """Where predictions are, and the options of `dsdlkit.metrics.evaluate` to score them with."""

    path: StrPath | Dataset
    task: Task | None = None
    """By default the dataset's own, or semantic if the predictions are only label maps."""
    format: str = "dsdl"
    protocol: str | None = None
    prediction_offset: int | None = None
    train_ids: bool = False
    things: Collection[str] | None = None
    ignore: Collection[str] = ()
    only: Collection[str] | None = None
    background: bool = True
    prediction_ids: PredictionIds | None = None
    prediction_values: Mapping[int, str] | None = None

    def inputs(self) -> Sequence[StrPath]:
        if isinstance(self.path, Dataset):
            return self.path.origin.inputs
        if not Path(self.path).exists():
            raise UsageError("no such file or folder", file=self.path)
        return [self.path]


class Compared(NamedTuple):
    """What it takes to draw one image's prediction beside its truth."""

    pair: Pair
    is_scored: Flags
    """By true label, whether a prediction on it can be wrong."""

    def maps(self) -> tuple[Maps, Maps]:
        return _confident_maps(self.pair) if self.pair.task == "instance" else self.pair.maps()


@dataclass(frozen=True)
class Scored:
    result: Result
    pairs: Pairs
    """In the order of the samples."""

    @property
    def headline(self) -> str:
        return METRICS[self.result["task"]].headline

    @cached_property
    def ranking(self) -> dict[int, float]:
        """The score of each sample that has one, by index, the worst first."""
        indices = {name: index for index, name in enumerate(self.pairs.names)}
        rows = ((row["image"], row[self.headline]) for row in self.result["per_image"])
        return {indices[image]: value for image, value in rows if value is not None}

    @property
    def worst(self) -> list[int]:
        """A perfect sample is not among them."""
        return [index for index, value in self.ranking.items() if value < 1]

    @cached_property
    def _is_scored(self) -> Flags:
        background, *names = self.pairs.classes.with_background
        unscored = set(self.result["unscored_classes"])
        has_background = self.pairs.task == "instance" or background in self.result["confusion"]
        return np.array([has_background, *(name not in unscored for name in names), False])

    def compared(self, index: int) -> Compared:
        return Compared(self.pairs[index], self._is_scored)


def score_predictions(
    truth: Source, own_task: Task, predictions: Predictions, workers: Workers
) -> Scored:
    options, is_other = truth.options, truth.format not in (None, "dsdl")
    if truth.description:
        options = replace(options, follow_links=truth.follow_links)
    format = str(truth.format) if is_other else predictions.format
    if isinstance(truth.given, Dataset) and format == "dsdl":
        format = truth.given.origin.numbering
    given = predictions.path if isinstance(predictions.path, Dataset) else Path(predictions.path)
    comparison = compare(
        predictions.task or _task_for(own_task, given, format, options),
        truth.given,
        given,
        format=format,
        split=truth.splits[0],
        protocol=predictions.protocol,
        options=options,
        prediction_offset=predictions.prediction_offset,
        train_ids=predictions.train_ids,
        prediction_ids=predictions.prediction_ids,
        prediction_values=predictions.prediction_values,
    )
    result = score(
        comparison,
        things=predictions.things,
        ignore=predictions.ignore,
        only=predictions.only,
        background=predictions.background,
        per_image=True,
        curves=True,
        workers=workers,
    )
    if "confusion" not in result:
        result["confusion"] = _pixel_confusion(comparison, workers)
    return Scored(result, comparison.pairs)


def _confident_maps(pair: Pair) -> tuple[Maps, Maps]:
    """Without the predicted objects of a low score, of which a detector gives very many."""
    truth, prediction = pair.read()
    sure, maps = copy(prediction), prediction.maps
    if maps and (doubtful := [n for n, score in maps.scores.items() if score < LOWEST_SCORE_DRAWN]):
        sure.maps = replace(maps, decoder=partial(_without_ids, maps.decoder, doubtful))
    sure.objects = [o for o in sure.objects if o.score is None or o.score >= LOWEST_SCORE_DRAWN]
    return truth.flat, sure.flat


def _without_ids(
    decoder: Decoder, unwanted: list[int], values: tuple[Column, ...], counts: Column
) -> tuple[Column, Column]:
    labels, ids = decoder(values, counts)
    is_kept = ~np.isin(ids, unwanted)
    return labels * is_kept, ids * is_kept


def _pixel_confusion(comparison: Comparison, workers: Workers) -> dict[str, dict[str, int]]:
    """The classes that pixels are taken for, which AP does not look at."""
    truth = comparison.truth
    stuff = [c.name for c in truth.categories if c.thing is False]
    metric = SemanticMetric(truth.categories, void="none", ignore=stuff, prediction_offset=0)
    fill(metric, comparison.pairs, workers, _confident_maps)
    confusion: dict[str, dict[str, int]] = metric.compute()["confusion"]
    return confusion


def _task_for(
    own_task: Task, predictions: Path | Dataset, format: str, options: ReadOptions
) -> Task:
    """The most that both the truth and this kind of predictions can tell."""
    if own_task == "semantic":
        return own_task
    if isinstance(predictions, Path) and is_dsdl(predictions):
        options = replace(options, media_root=None, things=None)
        predictions = open_source(predictions, options=options)
    if isinstance(predictions, Dataset):
        has_only_objects = predictions.task == "instance" and predictions.form != "map"
        if predictions.task == "semantic":
            return "semantic"
        return "instance" if has_only_objects else own_task
    if not predictions.is_dir():
        return own_task if is_panoptic(predictions) else "instance"
    folder = Folder(predictions)
    beside = [Path(f"{predictions}.json"), *map(predictions.joinpath, folder.files("", (".json",)))]
    if has_both_maps(folder) or any(each.is_file() and is_panoptic(each) for each in beside):
        return own_task
    if folder.files("", IMAGE_SUFFIXES) and not folder.files("", (".txt",)):
        return "semantic"
    if own_root(predictions, format) or not folder.holds("", (".txt", *IMAGE_SUFFIXES)):
        return own_task
    return "instance" if folder.holds("", (".txt",)) else "semantic"
