"""mIoU, mPA and their relatives, all read from one confusion matrix."""

from collections.abc import Callable, Mapping
from functools import cached_property
from math import fsum
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dsdlkit.errors import DataError
from dsdlkit.metrics.arrays import (
    PREDICTION,
    TRUTH,
    as_array,
    best_channels,
    images_of,
    is_float,
    maps_of,
    paired,
)
from dsdlkit.metrics.base import Metric
from dsdlkit.metrics.cityscapes_iou import CityscapesScores
from dsdlkit.metrics.confusion import Cells
from dsdlkit.metrics.overlaps import paired_tables
from dsdlkit.metrics.result import Result, Scores, column_mean, ratio
from dsdlkit.model.labels import BACKGROUND, VOID
from dsdlkit.model.maps import Maps, totals
from dsdlkit.text import plural


class SemanticMetric(Metric):
    """Scores a class for every pixel.

    >>> metric = SemanticMetric(["road", "car"])
    >>> metric.update([[1, 1, 2, 255]], [[1, 2, 2, 0]])
    >>> metric.compute()["metrics"]["mIoU"]
    0.5
    """

    task = "semantic"
    protocols = ("dsdl", "voc", "cityscapes", "ade150", "mmseg")
    headline = "mIoU"

    def update(
        self,
        truth: Any,
        prediction: Any,
        *,
        instances: Any = None,
        image: str | int | None = None,
        stack: bool = False,
    ) -> None:
        """Add one image, a stack of them, or a list of any sizes: as arrays or tensors of classes.

        The prediction may be logits instead, and the truth a dataset's sample.
        `instances` is the truth's instance map, for Cityscapes' iIoU. `image` names the image.
        `stack` vouches that binary maps which could be one image's one-hot channels are a stack.
        """
        if isinstance(truth, list | tuple) and truth and getattr(truth[0], "ndim", 0) >= 2:
            all_ids = [None] * len(truth) if instances is None else instances
            if len(all_ids) != len(truth):
                message = f"give an instance map for each of its {len(truth):,} images"
                raise DataError(message, file=TRUTH)
            image = image if len(truth) == 1 else None
            for sides, its_ids in zip(paired(truth, prediction), all_ids, strict=True):
                self.update(*sides, instances=its_ids, image=image, stack=stack)
            return
        if read := self._annotations(TRUTH, truth):
            maps, name = read.painted(ids_only=True), read.sample.name if image is None else image
            predicted = self._indices(prediction, maps.size, lambda: 0 in maps.table().labels)
            self.add(maps, maps_of(PREDICTION, self._decode_prediction, predicted), name)
            return
        truth = as_array(TRUTH, truth)
        prediction = self._indices(prediction, truth.shape, lambda: not truth.all())
        if truth.ndim <= 2 and prediction.ndim <= 2:
            self.add(
                maps_of(TRUTH, self._decode_truth, truth, instances),
                maps_of(PREDICTION, self._decode_prediction, prediction),
                image,
            )
            return
        shape = images_of(
            truth, prediction, len(self.classes), vouched=stack or bool(self._targets)
        )
        ids = None if instances is None else as_array(TRUTH, instances)
        if ids is not None and ids.shape != truth.shape:
            message = f"the instance maps have the shape {ids.shape}, not {truth.shape}"
            raise DataError(message, file=TRUTH)
        true, predicted = truth.reshape(shape), prediction.reshape(shape)
        for n, its_ids in enumerate([None] * len(true) if ids is None else ids.reshape(shape)):
            self.update(
                true[n], predicted[n], instances=its_ids, image=image if len(true) == 1 else None
            )

    def _indices(
        self, prediction: Any, shape: tuple[int, ...], has_zero: Callable[[], bool]
    ) -> NDArray[Any]:
        """Logits have a channel for each value, or else for each class, or each that is scored."""
        if not (is_float(prediction) and prediction.ndim == len(shape) + 1 > 2):
            return as_array(PREDICTION, prediction)
        best, channels = best_channels(shape, prediction)
        if self.numbering.is_plain:
            every, scored = range(len(self.classes) + 1), self.classes.scored()
            readings = [every, (BACKGROUND, *scored), every[1:], scored]
        else:
            readings = [range(len(self._targets) - 1 if self._targets else channels)]
        fitting = {tuple(each) for each in readings if len(each) == channels}
        zero_counts = self.is_scored[BACKGROUND] or not (
            self.classes.background or self.classes.void == 0
        )
        if zero_counts and any(each[0] for each in fitting) and has_zero():
            fitting = {each for each in fitting if not each[0]}
        if len(fitting) != 1:
            raise DataError(
                f"its {channels} channels of logits are not one for each value of the truth",
                file=PREDICTION,
                hint=f"give {len(readings[0])}, or take the argmax"
                + "; for targets that count from 0, give the metric their view"
                * (not self._targets),
            )
        self._is_numbered_rightly |= bool(self._targets)
        (values,) = fitting
        return best if values[-1] < channels else np.array(values)[best]

    def add(self, truth: Maps, prediction: Maps, image: str | int | None = None) -> None:
        """Add one image as a reader of `dsdlkit.formats` gives it."""
        true, predicted = paired_tables(truth, prediction)
        cells = Cells(true.labels, predicted.labels, true.counts)
        if self.protocol == "voc" and self.is_scored[cells.truth[cells.predicted == VOID]].any():
            raise DataError(
                "void is predicted on a scored pixel, which the protocol voc forbids",
                file=prediction.files[0],
                hint=f"to count such pixels as misses, pass {self.spell('protocol', 'dsdl')}",
            )
        self._witness(cells)
        if self._cityscapes:
            self._cityscapes.add(self._tally, truth, true, predicted.labels)
        if self._per_image:
            self._image_scores.append({"image": self._image_name(image), **self._of_image(cells)})
        self.images += 1

    def _compute(self) -> Result:
        everything, cells = self._confusion.cells(), self.scored_cells()
        classes = self._class_scores(cells, self._reported)
        rows = classes.values()
        metrics = _means(list(rows))
        if self.protocol == "ade150":  # Its official mean takes an absent class as 0.
            metrics["mIoU_present"] = metrics["mIoU"]
            for row in rows:
                row["IoU"] = row["IoU"] or 0.0
            metrics["mIoU"] = column_mean(rows, "IoU") if self.images else None
        in_mean = {f"m{key}": sum(row[key] is not None for row in rows) for key in ("IoU", "PA")}
        void = int(everything.pixels[everything.truth == VOID].sum())
        unscored = int(everything.pixels.sum() - cells.pixels.sum()) - void
        notes = []
        if missed := int(cells.pixels[cells.predicted == VOID].sum()):
            notes.append(f"Void is predicted on {plural(missed, 'scored pixel')}: each is a miss.")
        if (void or unscored) and not (cells.truth.any() or cells.predicted.any()):
            # Else an empty prediction would be perfect, just because nothing was left to find.
            metrics, in_mean = dict.fromkeys(metrics), dict.fromkeys(in_mean, 0)
            notes.append(
                "There is no overall score: all of the truth's classes are void or ignored."
            )
        result = self._result(metrics, classes, in_mean, notes)
        result["ignored"] = {"void_pixels": void, "pixels_of_unscored_classes": unscored}
        if self._cityscapes:
            self._cityscapes.extend(result, cells, self._tally)
        result["confusion"] = self._by_name(cells)
        return result

    @cached_property
    def _cityscapes(self) -> CityscapesScores | None:
        if self.protocol != "cityscapes":
            return None
        return CityscapesScores(self.classes, self.is_scored, self._reported)

    def _class_scores(self, cells: Cells, names: Mapping[int, str]) -> dict[str, Scores]:
        right, size = cells.where(cells.truth == cells.predicted), len(self.is_scored)
        hits = totals(right.truth, right.pixels, size)
        true = totals(cells.truth, cells.pixels, size)
        predicted = totals(cells.predicted, cells.pixels, size)
        return {names[c]: _scores(int(hits[c]), int(true[c]), int(predicted[c])) for c in names}

    def _of_image(self, cells: Cells) -> Scores:
        cells = cells.where(self.is_scored[cells.truth])
        present = np.union1d(cells.truth, cells.predicted).tolist()
        names = {label: self._reported[label] for label in present if label in self._reported}
        rows = list(self._class_scores(cells, names).values())
        means = _means(rows)
        wrong = sum(row["FN"] for row in rows)
        return {"mIoU": means["mIoU"], "pixel_accuracy": means["pixel_accuracy"], "wrong": wrong}


def _scores(hits: int, true: int, predicted: int) -> Scores:
    return {
        "IoU": ratio(hits, true + predicted - hits),
        "PA": ratio(hits, true),
        "Dice": ratio(2 * hits, true + predicted),
        "TP": hits,
        "FP": predicted - hits,
        "FN": true - hits,
    }


def _means(rows: list[Scores]) -> Scores:
    pixels = sum(row["TP"] + row["FN"] for row in rows)
    weighted = fsum((row["TP"] + row["FN"]) * row["IoU"] for row in rows if row["TP"])
    return {
        "mIoU": column_mean(rows, "IoU"),
        "mPA": column_mean(rows, "PA"),
        "pixel_accuracy": ratio(sum(row["TP"] for row in rows), pixels),
        "fwIoU": ratio(weighted, pixels),
        "mDice": column_mean(rows, "Dice"),
    }
