"""What Cityscapes reports beside mIoU: IoU by category, and iIoU, where all objects weigh alike."""

from collections import Counter
from collections.abc import Collection
from math import fsum

import numpy as np

from dsdlkit.formats.cityscapes import CLASSES
from dsdlkit.maps.arrays import Column
from dsdlkit.metrics.confusion import Cells, Scope
from dsdlkit.metrics.result import Result, Scores, column_mean, ratio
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


class CityscapesScores:
    def __init__(self, scope: Scope) -> None:
        self._scope = scope
        self._categories: dict[str, list[int]] = {}
        self._category_number = np.full(scope.size, -1)
        for label, name in enumerate(scope.names):
            if category := _CATEGORY_OF.get(name):
                self._categories.setdefault(category, []).append(label)
                self._category_number[label] = self._categories[category][0]
        self._weights = {c: _MEAN_AREAS[n] for c, n in enumerate(scope.names) if n in _MEAN_AREAS}
        self._is_weighted = scope.flags(self._weights.keys() & scope.scored)
        self._objects: Counter[int] = Counter()
        self._right_class: Counter[int] = Counter()
        self._right_category: Counter[int] = Counter()
        self._lacks_instances = False

    def add(self, truth: Maps, table: Table, predicted: Column) -> None:
        self._lacks_instances |= not truth.has_ids
        rows = self._is_weighted[table.labels] & (table.ids > 0) & ~np.isin(table.ids, truth.crowds)
        labels, predicted, pixels = table.labels[rows], predicted[rows], table.counts[rows]
        objects, owner = np.unique(table.ids[rows] * self._scope.size + labels, return_inverse=True)
        in_category = self._category_number[labels] == self._category_number[predicted]
        sums = (
            totals(owner, pixels * counted, len(objects)).tolist()
            for counted in (True, labels == predicted, in_category)
        )
        for label, area, right, near in zip(
            (objects % self._scope.size).tolist(), *sums, strict=True
        ):
            self._objects[label] += _WHOLE
            self._right_class[label] += right * _WHOLE // area
            self._right_category[label] += near * _WHOLE // area

    def absorb(self, other: "CityscapesScores") -> None:
        self._objects.update(other._objects)
        self._right_class.update(other._right_class)
        self._right_category.update(other._right_category)
        self._lacks_instances |= other._lacks_instances

    def extend(self, result: Result, cells: Cells) -> None:
        """Add these scores to the `result` that was read from the scored `cells`."""
        classes = result["classes"]
        for label in self._scope.reported:
            row = classes[self._scope.names[label]]
            row["iIoU"] = self._weighted_iou([label], self._right_class, row["FP"])
        result["categories"] = {
            category: self._of_category(labels, cells)
            for category, labels in self._categories.items()
            if not set(labels).isdisjoint(self._scope.reported)
        }
        result["metrics"] |= {
            "iIoU": column_mean(classes.values(), "iIoU"),
            "category_IoU": column_mean(result["categories"].values(), "IoU"),
            "category_iIoU": column_mean(result["categories"].values(), "iIoU"),
        }
        if others := [name for name in classes if name not in _CATEGORY_OF]:
            left_out = f"leave out {listing(others)}, since they go by Cityscapes' own names"
            result["notes"].append(f"iIoU and the categories {left_out}.")
        if self._lacks_instances:
            result["notes"].append(
                "iIoU is undefined, because the truth has no instance maps. "
                "A conversion for the task panoptic keeps them."
            )

    def _of_category(self, labels: list[int], cells: Cells) -> Scores:
        scored = [label for label in labels if label in self._scope.scored]
        true, predicted = np.isin(cells.truth, scored), np.isin(cells.predicted, scored)
        iou = ratio(
            int(cells.pixels[true & predicted].sum()), int(cells.pixels[true | predicted].sum())
        )
        # Officially a predicted caravan is a vehicle for iIoU, though not for IoU.
        false_positives = int(cells.pixels[~true & np.isin(cells.predicted, labels)].sum())
        return {
            "IoU": iou,
            "iIoU": self._weighted_iou(scored, self._right_category, false_positives),
        }

    def _weighted_iou(
        self, labels: Collection[int], right: Counter[int], false_positives: int
    ) -> float | None:
        if self._lacks_instances or not self._weights.keys() >= set(labels):
            return None

        def weighted(shares: Counter[int]) -> float:
            return fsum(self._weights[label] * (shares[label] / _WHOLE) for label in labels)

        return ratio(weighted(right), weighted(self._objects) + false_positives)
