"""Counting pairs of arrays that are already in memory. `seconds` is the time for one pair."""

import time
from collections.abc import Callable
from typing import Any

import numpy as np

from benchmarks.programs import Answer


def dsdlkit(file: str, classes: int, void: int | None, passes: int) -> Answer:
    from dsdlkit.metrics import SemanticMetric

    metric = SemanticMetric([f"class{label}" for label in range(classes)])
    seconds = _pair_by_pair(metric.update, file, passes)
    return {"seconds": seconds, "mIoU": metric.compute()["metrics"]["mIoU"]}


def hotcoco(file: str, classes: int, void: int | None, passes: int) -> Answer:
    from hotcoco.semantic import SemanticEval

    metric = SemanticEval(classes + 1, ignore_index=void)
    return {"seconds": _pair_by_pair(metric.update, file, passes), "mIoU": metric.results()["mIoU"]}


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
