"""COCO's mask AP and AR, as `pycocotools.cocoeval` defines them."""

from bisect import bisect_right
from math import inf, nextafter

import numpy as np
from numpy.typing import NDArray

from dsdlkit.metrics.detections import (
    AT_50,
    AT_75,
    RECALL_LEVELS,
    THRESHOLDS,
    Detection,
    Detections,
    Floats,
    Matching,
    Summary,
    at_recall_levels,
    lanes_of,
)
from dsdlkit.metrics.overlaps import Overlaps, Segment
from dsdlkit.metrics.result import Scores
from dsdlkit.model.objects import SIZE_BUCKETS

# These very floats are official: the ninth is 0.8999999999999999.
_IOU_THRESHOLDS: list[float] = np.linspace(0.5, 0.95, THRESHOLDS).tolist()
_MOST_DETECTIONS = 100
_SMALL, _LARGE = SIZE_BUCKETS
_BUCKETS = ("", "s", "m", "l")

LANES = len(_BUCKETS) * THRESHOLDS
EVERY_LANE = (1 << LANES) - 1
_ANY_SIZE, _S, _M, _L = (((1 << THRESHOLDS) - 1) << at for at in range(0, LANES, THRESHOLDS))
_IN_EACH_BUCKET = EVERY_LANE // _ANY_SIZE
_SIZE_STEPS = (_SMALL, nextafter(_SMALL, inf), _LARGE, nextafter(_LARGE, inf))
_OUTSIDE = (_M | _L, _L, _S | _L, _S, _S | _M)
"""From step to step, the lanes whose bucket lacks the area. A boundary belongs to both sides."""


def match(overlaps: Overlaps) -> Matching:
    return match_within(overlaps, lanes_wanted(overlaps.truth), _MOST_DETECTIONS)


def lanes_wanted(truth: list[Segment]) -> list[int]:
    """For each true segment, the lanes in which it has to be found."""
    areas = [true.area if true.stated_area is None else true.stated_area for true in truth]
    return [
        0 if true.crowd else EVERY_LANE ^ _OUTSIDE[bisect_right(_SIZE_STEPS, area)]
        for true, area in zip(truth, areas, strict=True)
    ]


def match_within(overlaps: Overlaps, wanted: list[int], most: int) -> Matching:
    """Let each detection, best score first, take the free truth that it overlaps most.

    Of each class, the `most` best detections are kept.
    """
    predicted, truth = overlaps.predicted, overlaps.truth
    taken, matched, hit = [0] * len(wanted), [0] * len(predicted), [0] * len(predicted)
    for _, p, _, _, t, lanes in _claims(overlaps, wanted):
        won = lanes & ~(matched[p] | taken[t])
        matched[p] |= won
        hit[p] |= won & wanted[t]
        if not truth[t].crowd:
            taken[t] |= won

    detections: list[Detection] = []
    ranks: dict[int, int] = {}
    scores = [segment.score for segment in predicted]
    for p in sorted(range(len(scores)), key=scores.__getitem__, reverse=True):
        found = predicted[p]
        rank = ranks[found.label] = ranks.get(found.label, -1) + 1
        if rank < most:
            ignored = _OUTSIDE[bisect_right(_SIZE_STEPS, found.area)]
            if matched[p]:
                ignored = (matched[p] | ignored) & ~hit[p]
            detections.append((found.label, rank, found.score, hit[p], ignored))
    return Matching(detections, [(true.label, wanted[t]) for t, true in enumerate(truth)])


def _claims(
    overlaps: Overlaps, wanted: list[int]
) -> list[tuple[float, int, bool, tuple[float, int], int, int]]:
    """Each possible match with its lanes, in the order in which they are tried.

    That is: higher score, earlier detection, truth that counts, higher IoU, later truth.
    """
    claims = []
    for p, t, pixels in overlaps.shared:
        found, true = overlaps.predicted[p], overlaps.truth[t]
        iou = pixels / (found.area if true.crowd else found.area + true.area - pixels)
        if passed := bisect_right(_IOU_THRESHOLDS, iou):
            lanes, fit = ((1 << passed) - 1) * _IN_EACH_BUCKET, (-iou, -t)
            claims.append((-found.score, p, False, fit, t, lanes & wanted[t]))
            claims.append((-found.score, p, True, fit, t, lanes & ~wanted[t]))
    return sorted(claims)


def summarise(
    ranked: Detections,
    wanted: NDArray[np.int64],
    limits: tuple[int, ...] = (1, 10, _MOST_DETECTIONS),
) -> Summary:
    """Score one class, from its detections and the number of objects to find in each lane.

    AR is given for each of the `limits` on an image's detections.
    """
    hits = ranked[ranked["hit"] != 0]
    found = lanes_of(hits["hit"], LANES)
    precision = _precision(ranked, found, wanted)

    def over_thresholds(values: Floats, bucket: int = 0) -> float | None:
        first = bucket * THRESHOLDS
        return float(values[first : first + THRESHOLDS].mean()) if wanted[first] else None

    def recall(most: int) -> Floats:
        shares: Floats = found[hits["rank"] < most].sum(axis=0) / np.maximum(wanted, 1)
        return shares

    average, final_recall = precision.mean(axis=1), recall(limits[-1])
    sized = list(enumerate(_BUCKETS))[1:]
    scores: Scores = {
        "AP": over_thresholds(average),
        "AP50": float(average[AT_50]) if wanted[0] else None,
        "AP75": float(average[AT_75]) if wanted[0] else None,
        **{f"AP{size}": over_thresholds(average, bucket) for bucket, size in sized},
        **{f"AR{most}": over_thresholds(recall(most)) for most in limits},
        **{f"AR{size}": over_thresholds(final_recall, bucket) for bucket, size in sized},
    }
    return Summary(scores, precision[:THRESHOLDS] if wanted[0] else None)


def _precision(ranked: Detections, found: NDArray[np.uint8], wanted: NDArray[np.int64]) -> Floats:
    """The best precision at or beyond each recall level. Only hits can be its peaks."""
    places = np.flatnonzero(ranked["hit"])
    # Of the detections up to each hit, those that count: one sum for each stretch between hits.
    counts = lanes_of(~ranked["ignored"][: places.max(initial=-1) + 1], LANES)
    stretches = np.add.reduceat(counts, np.append(0, places + 1)[:-1], dtype=np.int32)
    true_positives = found.cumsum(axis=0, dtype=np.int32)
    raw = true_positives / np.maximum(stretches.cumsum(axis=0, dtype=np.int32), 1)
    envelope = np.maximum.accumulate(raw[::-1], axis=0)[::-1]
    precision = np.zeros((LANES, len(RECALL_LEVELS)))
    for lane in np.flatnonzero(wanted):
        precision[lane] = at_recall_levels(
            true_positives[:, lane] / wanted[lane], envelope[:, lane]
        )
    return precision
