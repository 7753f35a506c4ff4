"""What Cityscapes reports beside mIoU: IoU by category, and iIoU, where all objects weigh alike."""

from collections.abc import Collection, Mapping
from math import fsum

import numpy as np

from dsdlkit.formats.cityscapes import CLASSES
from dsdlkit.maps.arrays import Column
from dsdlkit.metrics.confusion import Cells
from dsdlkit.metrics.result import Result, Scores, Tally, column_mean, ratio
from dsdlkit.model.classes import Classes
from dsdlkit.model.labels import Flags
from dsdlkit.model.maps import Maps, Table, totals
from dsdlkit.text import listing

UNSCORED_NAMES = {"unlabeled", *(category.name for category in CLASSES if not category.scored)}
_CATEGORY_OF = {category.name: category.supercategory for category in CLASSES}

# The benchmark's constants: the mean number of pixels in an object of each class.
_MEAN_AREAS = {
    "person": 3462.4756337644,
    "rider": 3930.4788056518,
    "car": 12794.0202738185,
    "truck": 27855.1264367816,
    "bus": 35732.1511111111,
    "train": 67583.7075812274,
    "motorcycle": 6298.7200839748,
    "bicycle": 4672.3249222261,
}

# Shares are summed in fixed point, where the order of the images cannot change a bit.
_WHOLE = 1 << 80
_WITHOUT_INSTANCES = 0, "images without instance maps"


class CityscapesScores:
    """For each class, a metric's tally gets its objects, and the shares of them that are right."""

    def __init__(self, classes: Classes, is_scored: Flags, reported: Mapping[int, str]) -> None:
        self._is_scored, self._reported = is_scored, reported
        self._categories: dict[str, list[int]] = {}
        self._category_number = np.full(len(is_scored), -1)
        for label, name in enumerate(classes, start=1):
            if category := _CATEGORY_OF.get(name):
                self._categories.setdefault(category, []).append(label)
                self._category_number[label] = self._categories[category][0]
        self._weights = {c: _MEAN_AREAS[n] for c, n in enumerate(classes, 1) if n in _MEAN_AREAS}
        self._is_weighted = is_scored & np.isin(range(len(is_scored)), list(self._weights))

    def add(self, tally: Tally, truth: Maps, table: Table, predicted: Column) -> None:
        tally[_WITHOUT_INSTANCES] += not truth.has_ids
        size = len(self._is_scored)
        rows = self._is_weighted[table.labels] & (table.ids > 0) & ~np.isin(table.ids, truth.crowds)
        labels, predicted, pixels = table.labels[rows], predicted[rows], table.counts[rows]
        objects, owner = np.unique(table.ids[rows] * size + labels, return_inverse=True)
        in_category = self._category_number[labels] == self._category_number[predicted]
        sums = (
            totals(owner, pixels * counted, len(objects)).tolist()
            for counted in (True, labels == predicted, in_category)
        )
        for label, area, right, near in zip((objects % size).tolist(), *sums, strict=True):
            tally[label, "objects"] += _WHOLE
            tally[label, "class"] += right * _WHOLE // area
            tally[label, "category"] += near * _WHOLE // area

    def extend(self, result: Result, cells: Cells, tally: Tally) -> None:
        """Add these scores to the `result` that was read from the scored `cells`."""
        classes = result["classes"]
        for label, name in self._reported.items():
            classes[name]["iIoU"] = self._weighted_iou(tally, [label], "class", classes[name]["FP"])
        result["categories"] = {
            category: self._of_category(labels, cells, tally)
            for category, labels in self._categories.items()
            if not set(labels).isdisjoint(self._reported)
        }
        result["metrics"] |= {
            "iIoU": column_mean(classes.values(), "iIoU"),
            "category_IoU": column_mean(result["categories"].values(), "IoU"),
            "category_iIoU": column_mean(result["categories"].values(), "iIoU"),
        }
        if others := [name for name in classes if name not in _CATEGORY_OF]:
            left_out = f"leave out {listing(others)}, since they go by Cityscapes' own names"
            result["notes"].append(f"iIoU and the categories {left_out}.")
        if tally[_WITHOUT_INSTANCES]:
            result["notes"].append(
                "iIoU is undefined, because the truth has no instance maps. "
                "A conversion for the task panoptic keeps them."
            )

    def _of_category(self, labels: list[int], cells: Cells, tally: Tally) -> Scores:
        scored = [label for label in labels if self._is_scored[label]]
        true, predicted = np.isin(cells.truth, scored), np.isin(cells.predicted, scored)
        iou = ratio(
            int(cells.pixels[true & predicted].sum()), int(cells.pixels[true | predicted].sum())
        )
        # Officially a predicted caravan is a vehicle for iIoU, though not for IoU.
        false_positives = int(cells.pixels[~true & np.isin(cells.predicted, labels)].sum())
        return {"IoU": iou, "iIoU": self._weighted_iou(tally, scored, "category", false_positives)}

    def _weighted_iou(
        self, tally: Tally, labels: Collection[int], right: str, false_positives: int
    ) -> float | None:
        if tally[_WITHOUT_INSTANCES] or not self._weights.keys() >= set(labels):
            return None

        def weighted(what: str) -> float:
            return fsum(self._weights[label] * (tally[label, what] / _WHOLE) for label in labels)

        return ratio(weighted(right), weighted("objects") + false_positives)
