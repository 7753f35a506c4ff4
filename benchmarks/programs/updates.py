"""Counting pairs of arrays that are already in memory. `seconds` is the time for one pair."""

import time
from collections.abc import Callable
from typing import Any

import numpy as np

from benchmarks.programs import CORES, Answer


def dsdlkit(file: str, classes: int, void: int | None, passes: int) -> Answer:
    from dsdlkit.metrics import SemanticMetric

    metric = SemanticMetric([f"class{label}" for label in range(classes)])
    seconds = _pair_by_pair(metric.update, file, passes)
    return {"seconds": seconds, "mIoU": metric.compute()["metrics"]["mIoU"]}


def hotcoco(file: str, classes: int, void: int | None, passes: int) -> Answer:
    from hotcoco.semantic import SemanticEval

    metric = SemanticEval(classes + 1, ignore_index=void)
    return {"seconds": _pair_by_pair(metric.update, file, passes), "mIoU": metric.results()["mIoU"]}


def vernier(file: str, classes: int, void: int | None, passes: int) -> Answer:
    """It has no `update`, so it gets all pairs in one call, on every core."""
    from vernier.semantic import Dataset, Evaluator, Predictions

    pairs = np.load(file)
    # It takes no signed integers. The conversion is not timed.
    pairs = pairs.astype(np.uint32) if pairs.dtype.kind == "i" else pairs
    truths, predictions = (dict(enumerate(list(pairs[:, side]) * passes)) for side in (0, 1))
    started = time.perf_counter()
    summary = Evaluator().evaluate(
        Dataset.from_arrays(truths, classes + 1, void),
        Predictions.from_arrays(predictions),
        num_threads=CORES,
    )
    return {"seconds": (time.perf_counter() - started) / len(truths), "mIoU": summary.miou}


def bincount(file: str, classes: int, void: int | None, passes: int) -> Answer:
    """For maps without void, which spares it the usual masking."""
    size = classes + 1
    matrix = np.zeros(size * size, np.int64)

    def update(truth: Any, prediction: Any) -> None:
        cells = truth.astype(np.int64, copy=False) * size + prediction
        np.add(matrix, np.bincount(cells.ravel(), minlength=size * size), out=matrix)

    seconds = _pair_by_pair(update, file, passes)
    square = matrix.reshape(size, size)
    unions = square.sum(axis=0) + square.sum(axis=1) - square.diagonal()
    return {"seconds": seconds, "mIoU": (square.diagonal()[unions > 0] / unions[unions > 0]).mean()}


def _pair_by_pair(update: Callable[[Any, Any], None], file: str, passes: int) -> float:
    pairs = list(map(tuple, np.load(file))) * passes
    started = time.perf_counter()
    for truth, prediction in pairs:
        update(truth, prediction)
    return (time.perf_counter() - started) / len(pairs)
