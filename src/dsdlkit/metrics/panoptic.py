"""Panoptic quality, as panopticapi and Cityscapes define it."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

from dsdlkit.metrics.arrays import PREDICTION, TRUTH, maps_of_pair, paired
from dsdlkit.metrics.base import Metric
from dsdlkit.metrics.confusion import Cells
from dsdlkit.metrics.overlaps import Overlaps, overlaps_of, paired_tables, panoptic_segments
from dsdlkit.metrics.result import Result, Scores, Tally, column_mean, ratio
from dsdlkit.model.maps import Maps

# A float above one half is a whole multiple of 2**-53, so matched IoUs add up without rounding.
_IOU_UNITS = 1 << 53


class PanopticMetric(Metric):
    """Scores segments of things and stuff.

    >>> metric = PanopticMetric(["stuff.sky", "things.bird"])
    >>> labels, instances = [[1, 1, 2, 2]], [[0, 0, 7, 7]]
    >>> metric.update((labels, instances), (labels, instances))
    >>> metric.compute()["metrics"]["PQ"]
    1.0
    """

    task = "panoptic"
    protocols = ("coco", "cityscapes")
    headline = "PQ"

    def update(
        self,
        truth: Any,
        prediction: Any,
        *,
        image: str | int | None = None,
    ) -> None:
        """Add one image. Each side is a label map and an instance map, or a dataset's sample.

        Two arrays of the shape (images, 2, height, width) are a batch.
        """
        if getattr(truth, "ndim", None) == 4:
            for sides in paired(truth, prediction):
                self.update(*sides, image=image if len(truth) == 1 else None)
            return
        true, predicted = self._annotations(TRUTH, truth), self._annotations(PREDICTION, prediction)
        self.add(
            true.flat if true else maps_of_pair(TRUTH, self._decode_truth, truth),
            predicted.flat
            if predicted
            else maps_of_pair(PREDICTION, self._decode_prediction, prediction),
            true.sample.name if true and image is None else image,
        )

    def add(self, truth: Maps, prediction: Maps, image: str | int | None = None) -> None:
        """Add one image as a reader of `dsdlkit.formats` gives it."""
        true_rows, predicted_rows = paired_tables(truth, prediction)
        is_thing, has_class = self.classes.is_thing, predicted_rows.labels > 0
        true = panoptic_segments(truth, true_rows, self.is_scored[true_rows.labels], is_thing)
        predicted = panoptic_segments(prediction, predicted_rows, has_class, is_thing)
        overlaps = overlaps_of(true, predicted, true_rows.counts)
        tally = self._tally_of(overlaps)
        self._tally.update(tally)
        self._witness(Cells(true_rows.labels, predicted_rows.labels, true_rows.counts))
        self._has_classless_objects |= bool(
            (predicted_rows.ids[predicted_rows.labels == 0] > 0).any()
        )
        self._ignored["void_pixels"] += int(true_rows.counts[true.void].sum())
        if self._per_image:
            self._image_scores.append({"image": self._image_name(image), **self._of_image(tally)})
        self.images += 1

    def _compute(self) -> Result:
        rows = {label: _scores(self._tally, label) for label in self._reported}
        things = [row for label, row in rows.items() if self.classes.is_thing[label]]
        stuff = [row for label, row in rows.items() if not self.classes.is_thing[label]]
        metrics: Scores = {}
        in_mean = {}
        for suffix, group in ("", things + stuff), ("_things", things), ("_stuff", stuff):
            present = [row for row in group if row["PQ"] is not None]
            metrics |= {key + suffix: column_mean(present, key) for key in ("PQ", "SQ", "RQ")}
            in_mean[f"PQ{suffix}"] = len(present)
        notes = []
        if any(each.thing is None for each in self.classes.categories) and self._ignored["crowds"]:
            notes.append(
                "Nothing says which classes are stuff, so pixels without an instance are crowds. "
                f"To name the things, pass {self.spell('things', ['NAME'])}."
            )
        classes = {self._reported[label]: row for label, row in rows.items()}
        result = self._result(metrics, classes, in_mean, notes)
        result["confusion"] = self._by_name(self.scored_cells())
        return result

    def _tally_of(self, overlaps: Overlaps) -> Tally:
        """By class: TP, FP, FN, and the summed IoU of the matches."""
        truth, predicted = overlaps.truth, overlaps.predicted
        tally: Tally = Counter()
        missed, unmatched = dict(enumerate(truth)), dict(enumerate(predicted))
        for p, t, iou in matches(overlaps):
            tally[truth[t].label, "TP"] += 1
            tally[truth[t].label, "IoU"] += int(iou * _IOU_UNITS)
            del missed[t], unmatched[p]
        tally.update((true.label, "FN") for true in missed.values() if not true.crowd)
        self._ignored["crowds"] += sum(true.crowd for true in truth)

        # Officially, only the last listed crowd of a class excuses a predicted object.
        last_crowds = {true.label: t for t, true in enumerate(truth) if true.crowd}
        on_crowd: Counter[int] = Counter()
        for p, t, pixels in overlaps.shared:
            if truth[t].crowd and (predicted[p].crowd or last_crowds[truth[t].label] == t):
                on_crowd[p] += pixels
        for p, found in unmatched.items():
            if not self.is_scored[found.label]:
                self._ignored["predictions_of_unscored_classes"] += 1
            elif 2 * (found.on_void + on_crowd[p]) > found.area:
                self._ignored["predictions_on_void_or_crowds"] += 1
            else:
                tally[found.label, "FP"] += 1
        return tally

    def _of_image(self, tally: Tally) -> Scores:
        labels = {label for label, _ in tally} & self._reported.keys()
        rows = [_scores(tally, label) for label in labels]
        counts = {key: sum(row[key] for row in rows) for key in ("TP", "FP", "FN")}
        return {"PQ": column_mean(rows, "PQ"), **counts}


def matches(overlaps: Overlaps) -> Iterable[tuple[int, int, float]]:
    """Each predicted and true segment that match, with their IoU. Void is no part of a union."""
    for p, t, pixels in overlaps.shared:
        found, true = overlaps.predicted[p], overlaps.truth[t]
        union = found.area - found.on_void + true.area - pixels
        if 2 * pixels > union and not true.crowd:
            yield p, t, pixels / union


def _scores(tally: Tally, label: int) -> Scores:
    hits, extra, missed = tally[label, "TP"], tally[label, "FP"], tally[label, "FN"]
    overlap, weight = tally[label, "IoU"] / _IOU_UNITS, hits + (extra + missed) / 2
    return {
        "PQ": ratio(overlap, weight),
        "SQ": overlap / max(hits, 1) if weight else None,
        "RQ": ratio(hits, weight),
        "TP": hits,
        "FP": extra,
        "FN": missed,
    }
