"""Cityscapes' instance AP, as `evalInstanceLevelSemanticLabeling` defines it."""

from bisect import bisect_left

import numpy as np
from numpy.typing import NDArray

from dsdlkit.metrics.detections import (
    AT_50,
    AT_75,
    THRESHOLDS,
    Detection,
    Detections,
    Floats,
    Matching,
    Summary,
    at_recall_levels,
    lanes_of,
)
from dsdlkit.metrics.overlaps import Overlaps

# These very floats are official, and differ from COCO's in the last digit.
_IOU_THRESHOLDS: list[float] = np.arange(0.5, 1, 0.05).tolist()
SMALLEST_OBJECT = 100

LANES = THRESHOLDS
_EVERY_LANE = (1 << LANES) - 1


def match(overlaps: Overlaps) -> Matching:
    """Give each object to the best-scored detection on it, and excuse those on ignored pixels."""
    truth, predicted = overlaps.truth, overlaps.predicted
    # An object is left out as a crowd or as too small. Officially, a small crowd counts twice.
    excuses = [true.crowd + (true.area < SMALLEST_OBJECT) for true in truth]
    excused_pixels = [found.on_void for found in predicted]
    taken = [0] * len(truth)
    hit, on_object, on_left_out = ([0] * len(predicted) for _ in range(3))
    for p, t, pixels in sorted(overlaps.shared, key=lambda row: (-predicted[row[0]].score, row)):
        lanes = _lanes_below(pixels / (predicted[p].area + truth[t].area - pixels))
        if excuses[t]:
            on_left_out[p] |= lanes
            excused_pixels[p] += pixels * excuses[t]
        else:
            on_object[p] |= lanes
            won = lanes & ~(taken[t] | hit[p])
            taken[t] |= won
            hit[p] |= won

    detections: list[Detection] = []
    for p, found in enumerate(predicted):
        if found.area:
            ignored = on_left_out[p] | _lanes_below(excused_pixels[p] / found.area)
            detections.append((found.label, 0, found.score, hit[p], ignored & ~on_object[p]))
    wanted = [(true.label, 0 if excuses[t] else _EVERY_LANE) for t, true in enumerate(truth)]
    return Matching(detections, wanted)


def _lanes_below(share: float) -> int:
    return (1 << bisect_left(_IOU_THRESHOLDS, share)) - 1


def summarise(ranked: Detections, wanted: NDArray[np.int64]) -> Summary:
    """Score one class, from its detections and the number of objects to find in each lane."""
    if not wanted[0]:
        return Summary(dict.fromkeys(("AP", "AP50", "AP75")), None)
    hit, counted = lanes_of(ranked["hit"], LANES).T, lanes_of(~ranked["ignored"], LANES).T == 1
    curves = [
        _curve(ranked["score"][kept], found[kept], wanted[0])
        for found, kept in zip(hit, counted, strict=True)
    ]
    areas = [_area_under(*curve) for curve in curves]
    scores = {"AP": float(np.mean(areas)), "AP50": areas[AT_50], "AP75": areas[AT_75]}
    return Summary(scores, np.array([at_recall_levels(*curve) for curve in curves]))


def _curve(scores: Floats, found: NDArray[np.uint8], wanted: int) -> tuple[Floats, Floats]:
    """Recall and precision after each distinct score, starting from (0, 1)."""
    last_of_its_score = np.flatnonzero(scores != np.append(scores[1:], np.nan))
    true_positives = found.cumsum(dtype=np.int64)[last_of_its_score]
    recall, precision = true_positives / wanted, true_positives / (last_of_its_score + 1)
    return np.append(0.0, recall), np.append(1.0, precision)


def _area_under(recall: Floats, precision: Floats) -> float:
    area = float((np.diff(recall) * (precision[1:] + precision[:-1])).sum()) / 2
    return min(area, 1.0)  # The steps of a perfect curve can round to more than 1.
