"""LVIS's mask AP, as `lvis.LVISEval` defines it: COCO's, on the classes that each image checks."""

from collections import Counter
from collections.abc import Sequence
from functools import partial

import msgspec

from dsdlkit.metrics import coco_ap
from dsdlkit.metrics.detections import Matching
from dsdlkit.metrics.overlaps import Overlaps
from dsdlkit.metrics.result import Scores, column_mean
from dsdlkit.model.annotations import Annotations, ClassLists
from dsdlkit.model.sample import Sample

MOST_DETECTIONS = 300
"""For each image, whatever their classes."""

_FREQUENCIES = ("r", "c", "f")


def has_lists(sample: Sample) -> bool:
    return "neg_category_ids" in sample.read_details(None).attributes


def prepared(truth: Annotations) -> ClassLists:
    """LVIS heeds an annotation's `ignore`, and not its `iscrowd`. Gives the image's lists."""
    truth.objects = [each.but(crowd=bool(each.attributes.get("ignore"))) for each in truth.objects]
    return truth.checked()


def match(overlaps: Overlaps, checked: ClassLists, left_out: Counter[str]) -> Matching:
    """A crowd need not be found, but it is matched like any object. Nothing of area 0 exists."""
    predicted = overlaps.predicted
    exists = [
        (true.area if true.stated_area is None else true.stated_area) > 0 for true in overlaps.truth
    ]
    known = {true.label for t, true in enumerate(overlaps.truth) if exists[t]}.union(
        checked.negative
    )
    best = sorted(range(len(predicted)), key=lambda p: -predicted[p].score)[:MOST_DETECTIONS]
    filled = [p for p in best if predicted[p].area]
    judged = [p for p in filled if predicted[p].label in known]
    left_out[f"predictions_past_the_best_{MOST_DETECTIONS}"] += len(predicted) - len(best)
    left_out["empty_predictions"] += len(best) - len(filled)
    left_out["predictions_of_unchecked_classes"] += len(filled) - len(judged)

    kept = overlaps.with_predicted(judged)
    kept.shared = [row for row in kept.shared if exists[row[1]]]
    kept.truth = [msgspec.structs.replace(true, crowd=False) for true in overlaps.truth]
    wanted = [lanes * exists[t] for t, lanes in enumerate(coco_ap.lanes_wanted(overlaps.truth))]
    matching = coco_ap.match_within(kept, wanted, MOST_DETECTIONS)
    for at, (label, rank, score, hit, _) in enumerate(matching.detections):
        if label in checked.not_exhaustive:  # It is excused wherever it has not hit.
            matching.detections[at] = label, rank, score, hit, coco_ap.EVERY_LANE ^ hit
    return matching


summarise = partial(coco_ap.summarise, limits=(MOST_DETECTIONS,))


def by_frequency(rows: Sequence[tuple[object, Scores]]) -> Scores:
    """APr, APc and APf, from each class's `frequency` and scores."""
    return {
        f"AP{wanted}": column_mean((row for found, row in rows if found == wanted), "AP")
        for wanted in _FREQUENCIES
    }
