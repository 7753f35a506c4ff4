"""Score a whole dataset: each chunk of images fills a metric of its own, and these are merged."""

from collections.abc import Callable, Collection, Mapping
from functools import partial
from typing import TypeVar

from dsdlkit.errors import DataError
from dsdlkit.formats.registry import ReadOptions
from dsdlkit.language.description import StrPath
from dsdlkit.metrics.base import Metric
from dsdlkit.metrics.comparison import Comparison, Pair, Pairs, compare
from dsdlkit.metrics.instance import InstanceMetric
from dsdlkit.metrics.numbering import Numbering, as_flag
from dsdlkit.metrics.panoptic import PanopticMetric
from dsdlkit.metrics.predictions.convention import PredictionIds
from dsdlkit.metrics.result import Result
from dsdlkit.metrics.semantic import SemanticMetric
from dsdlkit.model.dataset import Dataset
from dsdlkit.model.maps import Maps
from dsdlkit.model.media import reading_ahead
from dsdlkit.parallel import Workers, collector_paused

AnyMetric = TypeVar("AnyMetric", bound=Metric)
_MapsOf = Callable[[Pair], tuple[Maps, Maps]]

METRICS: dict[str, type[Metric]] = {
    metric.task: metric for metric in (SemanticMetric, InstanceMetric, PanopticMetric)
}

_CHUNKS = 128
_LARGEST_CHUNK = 64
_WITNESSES = 500


def evaluate(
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
    things: Collection[str] | None = None,
    ignore: Collection[str] = (),
    only: Collection[str] | None = None,
    background: bool = True,
    per_image: bool = False,
    curves: bool = False,
    workers: Workers | int | None = None,
) -> Result:
    """What `dsdlkit evaluate` does: `compare`, then `score`."""
    comparison = compare(
        task,
        truth,
        predictions,
        format=format,
        split=split,
        protocol=protocol,
        options=options,
        prediction_offset=prediction_offset,
        train_ids=train_ids,
        prediction_ids=prediction_ids,
        prediction_values=prediction_values,
    )
    return score(
        comparison,
        things=things,
        ignore=ignore,
        only=only,
        background=background,
        per_image=per_image,
        curves=curves,
        workers=workers,
    )


def score(
    comparison: Comparison,
    *,
    things: Collection[str] | None = None,
    ignore: Collection[str] = (),
    only: Collection[str] | None = None,
    background: bool = True,
    per_image: bool = False,
    curves: bool = False,
    workers: Workers | int | None = None,
) -> Result:
    """Score every pair. The options are those of the metrics."""
    truth = comparison.truth
    metric = METRICS[truth.task](
        truth,
        protocol=comparison.protocol,
        void="none" if truth.void is None else truth.void,
        things=things,
        ignore=ignore,
        only=only,
        background=background,
        per_image=per_image,
        curves=curves,
    )
    metric.spell = as_flag
    void_is_stated = comparison.options.void is not None
    metric.numbering = Numbering(truth, comparison.convention, as_flag, void_is_stated)
    try:
        _fill_or_explain(metric, comparison, Workers.of(workers))
        result = metric.compute()
    except DataError as error:
        error.file = error.file or comparison.location
        raise
    result["notes"] += comparison.notes
    return result


def _fill_or_explain(metric: Metric, comparison: Comparison, workers: Workers) -> None:
    try:
        fill(metric, comparison.pairs, workers)
    except DataError as error:
        try:
            stored, held = comparison.survey()
        except DataError:
            raise error from None
        scored = stored.where(metric.is_scored[stored.truth])
        raise metric.numbering.explain(error, scored, held) from None


def fill(metric: Metric, pairs: Pairs, workers: Workers, maps_of: _MapsOf = Pair.maps) -> None:
    if isinstance(metric, InstanceMetric):
        metric.witnesses = len(pairs) // _WITNESSES + 1
    chunks = pairs.chunks(min(len(pairs) // _CHUNKS + 1, _LARGEST_CHUNK))
    for part in workers.map(partial(_score_chunk, metric.for_workers(), maps_of), chunks):
        metric.merge(part)


@collector_paused()
def _score_chunk(blank: AnyMetric, maps_of: _MapsOf, chunk: Pairs) -> AnyMetric:
    metric = blank.empty()
    for pair in reading_ahead(chunk, Pair.files):
        if isinstance(metric, InstanceMetric):
            metric.add_read(*pair.read(), pair.name, pair.rank)
        elif isinstance(metric, SemanticMetric | PanopticMetric):
            metric.add(*maps_of(pair), pair.name)
    return metric
