"""Mask AP: match each image as it comes, and rank all detections at the end."""

from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple, Self, TypeAlias
from zlib import crc32

import numpy as np

from dsdlkit.errors import DataError, UsageError
from dsdlkit.maps import encode_rle
from dsdlkit.maps.arrays import Column, Size
from dsdlkit.maps.rle import unpacked
from dsdlkit.metrics import cityscapes_ap, coco_ap, lvis_ap
from dsdlkit.metrics.arrays import (
    PREDICTION,
    TRUTH,
    MapPair,
    ScoredMaps,
    as_array,
    image_id_in,
    maps_of_pair,
    objects_in,
    objects_of,
    paired,
)
from dsdlkit.metrics.base import Metric
from dsdlkit.metrics.detections import (
    AT_50,
    AT_75,
    RECALL_LEVELS,
    Detections,
    Matching,
    Summary,
    best_first,
    lanes_of,
    pack,
    unpack,
)
from dsdlkit.metrics.numbering import object_cells
from dsdlkit.metrics.overlaps import (
    NO_SCORE,
    Masks,
    Overlaps,
    Segmented,
    located,
    mask_overlaps,
    masks_of,
    masks_of_maps,
    objects,
    overlaps_of,
    paired_tables,
    predicted_objects,
    size_mismatch,
)
from dsdlkit.metrics.predictions.convention import labels_of_objects
from dsdlkit.metrics.result import Result, Scores, column_mean
from dsdlkit.model.annotations import Annotations, ClassLists, Instances
from dsdlkit.model.labels import VOID, Flags
from dsdlkit.model.maps import Maps, Table
from dsdlkit.model.objects import Object

Objects: TypeAlias = Sequence[Object] | MapPair | ScoredMaps | Instances | Mapping[str, Any]
ImageId: TypeAlias = int | str | None


class _Protocol(NamedTuple):
    lanes: int
    summarise: Callable[[Detections, Column], Summary]
    left_out: str
    """What the result calls the truth that need not be found."""


_PROTOCOLS = {
    "coco": _Protocol(coco_ap.LANES, coco_ap.summarise, "crowds"),
    "cityscapes": _Protocol(
        cityscapes_ap.LANES, cityscapes_ap.summarise, "crowds_and_objects_under_100_pixels"
    ),
    "lvis": _Protocol(coco_ap.LANES, lvis_ap.summarise, "objects_marked_ignore_or_empty"),
}


class InstanceMetric(Metric):
    """Scores detections with masks. It keeps 32 bytes for each, and none of their pixels.

    >>> metric = InstanceMetric(["bird"])
    >>> metric.update([Object(1, [[1, 1, 0]])], [Object(1, [[1, 1, 0]], score=0.9)])
    >>> metric.compute()["metrics"]["AP"]
    1.0
    """

    task = "instance"
    protocols = tuple(_PROTOCOLS)
    headline = "AP"
    witnesses = 1
    """One image in so many shows how detections are numbered, which takes a tenth longer."""

    def update(
        self,
        truth: Objects | Sequence[Objects],
        prediction: Objects | Sequence[Objects],
        *,
        image: ImageId = None,
        negative: Collection[int] | None = None,
        not_exhaustive: Collection[int] = (),
    ) -> None:
        """Add one image, or two lists of them.

        Each side is a list of `Object`; torchvision's dict; what `read_instances()` gives; or a
        label map and an instance map, which may be followed by a mapping from instance id to score.
        Equal scores rank by `image`, as pycocotools ranks them by image id.

        The protocol lvis needs the classes that the image is known not to show, as `negative`,
        and those of which it has unlabelled objects, as `not_exhaustive`.
        """
        if isinstance(truth, list | tuple) and truth and isinstance(truth[0], Mapping | Instances):
            for sides in paired(truth, prediction):
                self.update(*sides, image=image if len(truth) == 1 else None)
            return
        read, is_lvis = self._annotations(TRUTH, truth), self.protocol == "lvis"
        if isinstance(truth, Mapping):
            image = image_id_in(truth) if image is None else image
            if is_lvis and "negative" in truth:
                listed = (as_array(TRUTH, truth.get(key, ())) for key in ClassLists._fields)
                negative, not_exhaustive = (each.tolist() for each in listed)
        rank = image
        if read and image is None:
            image = read.sample.name
            rank = image if read.sample.image_id is None else read.sample.image_id
        if read and is_lvis and negative is None:
            checked = lvis_ap.prepared(read)
        elif (negative is not None or len(not_exhaustive) > 0) != is_lvis:
            raise UsageError(
                "each image's `negative` classes go with the protocol lvis, and no other"
            )
        else:
            lists = () if negative is None else negative, not_exhaustive
            checked = ClassLists(*(set(self._true_labels(list(each))) for each in lists))
        true, size = self._read(TRUTH, read or truth)
        given = self._annotations(PREDICTION, prediction) or prediction
        predicted, predicted_size = self._read(PREDICTION, given)
        if size and predicted_size and size != predicted_size:
            raise size_mismatch(predicted_size, size, None)
        self.add(true, predicted, image, rank, checked)

    def add_read(
        self, truth: Annotations, prediction: Annotations, image: ImageId, image_id: ImageId
    ) -> None:
        """Add two samples of one size."""
        checked = lvis_ap.prepared(truth) if self.protocol == "lvis" else None
        true, predicted = self._side(TRUTH, truth), self._side(PREDICTION, prediction)
        self.add(true, predicted, image, image_id, checked)

    def add(
        self,
        truth: Maps | Masks,
        prediction: Maps | Masks,
        image: ImageId,
        image_id: ImageId,
        checked: ClassLists | None = None,
    ) -> None:
        """Add one image as a reader of `dsdlkit.formats` gives it. `image_id` settles ties."""
        name = self._image_name(image)
        is_witness = self.witnesses == 1 or crc32(ascii(name).encode()) % self.witnesses == 0
        overlaps, fits = self._overlaps(truth, prediction, is_witness=is_witness)
        taken = object_cells(overlaps, fits) if fits else None
        from_maps = isinstance(prediction, Maps) or prediction.from_maps
        overlaps = self._without_non_detections(overlaps, from_maps=from_maps)
        if from_maps:
            overlaps = overlaps.in_order_of_shape()
        matching = self._match(overlaps, checked)
        packed = pack(matching.detections)
        self._require_alike(
            {s.score != NO_SCORE: name for s in overlaps.predicted if s.label in self._reported}
        )
        if taken:
            self._witness(taken)
        self._detections.append((_rank_of_image(image_id, packed), packed))
        self._tally.update(matching.truth)
        if self._per_image:
            self._image_scores.append({"image": name, **self._of_image(matching)})
        self.images += 1

    def true_objects(self, maps: Maps, table: Table) -> Segmented:
        return objects(maps, table, self.is_scored, self._is_void)

    def predicted_objects(self, maps: Maps, table: Table) -> Segmented:
        return predicted_objects(maps, table, self.is_scored)

    def _compute(self) -> Result:
        protocol, names = _PROTOCOLS[self.protocol], self.classes.with_background
        detections = unpack(b"".join(packed for _, packed in sorted(self._detections)))
        wanted = self._wanted()
        by_class = np.argsort(
            detections["label"].astype(np.min_scalar_type(len(names))), kind="stable"
        )
        edges = np.searchsorted(detections["label"][by_class], range(len(names) + 1))
        nothing = protocol.summarise(detections[:0], wanted[VOID])
        summaries, classes = {}, {}
        for label, name in self._reported.items():
            own = detections.take(by_class[edges[label] : edges[label + 1]])
            count = int(wanted[label, 0])
            summary = protocol.summarise(best_first(own), wanted[label]) if count else nothing
            summaries[name] = summary
            classes[name] = {**summary.scores, "objects": count, "predictions": len(own)}
        metrics = {name: column_mean(classes.values(), name) for name in nothing.scores}
        if self.protocol == "lvis":
            facts = {c.name: c.attributes for c in self.classes.categories}
            metrics |= lvis_ap.by_frequency(
                [(facts[n].get("frequency"), classes[n]) for n in classes]
            )
        in_mean = {"AP": sum(row["AP"] is not None for row in classes.values())}
        result = self._result(metrics, classes, in_mean, _notes(detections))
        result["ignored"] = self._left_out(detections) | result["ignored"]
        if self._curves:
            result["curves"] = _curves(summaries)
        return result

    def reset(self) -> None:
        super().reset()
        self._detections: list[tuple[tuple[int, int | str], bytes]] = []
        self._image_with_scores: dict[bool, str] = {}

    @cached_property
    def _is_void(self) -> Flags:
        """By label, whether its pixels excuse a detection."""
        is_void = np.zeros_like(self.is_scored)
        is_void[[VOID, *self._unscored]] = self.protocol == "cityscapes"
        return is_void

    def _require_alike(self, images: dict[bool, str]) -> None:
        """Predictions with and without scores have no ranking. `images` holds one of each kind."""
        seen = images | self._image_with_scores
        if len(seen) > 1:
            raise DataError(f"image {seen[False]}: a prediction has no score, though others do")
        self._image_with_scores = seen

    def _absorb(self, other: Self) -> None:
        self._require_alike(other._image_with_scores)
        self._detections += other._detections
        super()._absorb(other)

    def _side(self, side: str, read: Annotations) -> Maps | Masks:
        find = self.true_objects if side == TRUTH else self.predicted_objects
        return read.flat if read.is_map_form else masks_of(read, find, is_truth=side == TRUTH)

    def _read(self, side: str, given: Any) -> tuple[Maps | Masks, Size | None]:
        """Also its size, which an empty list does not have."""
        is_truth = side == TRUTH
        if isinstance(given, Annotations):
            return self._side(side, given), given.size
        listed = objects_in(side, given) if isinstance(given, Mapping) else given
        if not (isinstance(listed, Sequence) and all(isinstance(item, Object) for item in listed)):
            decoder = self._decode_truth if is_truth else self._decode_prediction
            return (maps := maps_of_pair(side, decoder, given)), maps.size
        labels_of = self._true_labels if is_truth else self._predicted_labels
        read = objects_of(side, listed, labels_of([each.label for each in listed]), self.classes)
        if isinstance(given, Mapping) and "void" in given and self.protocol == "cityscapes":
            void = unpacked(encode_rle(as_array(side, given["void"])))
            read.size = void.height, void.width
            return masks_of(read, self.true_objects, is_truth=True)._replace(void=void), read.size
        return self._side(side, read), read.size if listed else None

    def _true_labels(self, values: list[int]) -> list[int]:
        count = len(self._targets) - 2 if self._targets else len(self.classes)
        for value in values:
            if value not in range(1, count + 1):
                raise DataError(f"the class {value} is not an index from 1 to {count}", file=TRUTH)
        return [self._targets[int(n)] if self._targets else int(n) for n in values]

    def _predicted_labels(self, given: list[int]) -> list[int]:
        values = [np.asarray(value).item() for value in given]  # A tensor is no key of a dict.
        try:
            return labels_of_objects(self.numbering.encoding.table, values)
        except DataError as error:
            error.file = PREDICTION
            error.hint = self.numbering.hint_for(dict.fromkeys(values, True))
            raise

    def _overlaps(
        self, truth: Maps | Masks, prediction: Maps | Masks, *, is_witness: bool
    ) -> tuple[Overlaps, list[tuple[int, int]]]:
        """Also the detections that fit an object of whatever class, each with that object."""
        if isinstance(truth, Maps) and isinstance(prediction, Maps):
            true_rows, predicted_rows = paired_tables(truth, prediction)
            overlaps = overlaps_of(
                self.true_objects(truth, true_rows),
                self.predicted_objects(prediction, predicted_rows),
                true_rows.counts,
            )
            return overlaps, overlaps.fits(overlaps.confident()) if is_witness else []
        if isinstance(truth, Maps):
            truth = masks_of_maps(truth, self.true_objects)
        if isinstance(prediction, Maps):
            prediction = masks_of_maps(prediction, self.predicted_objects)
        smallest = cityscapes_ap.SMALLEST_OBJECT if self.protocol == "cityscapes" else 0
        overlaps = mask_overlaps(truth, prediction, smallest)
        return overlaps, located(overlaps, truth, prediction) if is_witness else []

    def _match(self, overlaps: Overlaps, checked: ClassLists | None) -> Matching:
        if self.protocol == "lvis":
            return lvis_ap.match(overlaps, checked or ClassLists((), ()), self._ignored)
        is_coco = self.protocol == "coco"
        matching = (coco_ap.match if is_coco else cityscapes_ap.match)(overlaps)
        dropped = "predictions_past_the_best_100" if is_coco else "empty_predictions"
        self._ignored[dropped] += len(overlaps.predicted) - len(matching.detections)
        return matching

    def _without_non_detections(self, overlaps: Overlaps, *, from_maps: bool) -> Overlaps:
        """A predicted crowd, or a thing's pixels with no id, is no one object. Nor is stuff."""
        candidates = overlaps.predicted
        kept = [p for p, found in enumerate(candidates) if not found.crowd]
        labels = {found.label for found in candidates} if from_maps else ()
        if others := {label for label in labels if label and not self.is_scored[label]}:
            kept = [p for p in kept if candidates[p].label not in others]
            candidates = [found for found in candidates if found.label not in others]
        self._ignored["predicted_crowds"] += len(candidates) - len(kept)
        return overlaps if len(kept) == len(overlaps.predicted) else overlaps.with_predicted(kept)

    def _wanted(self) -> Column:
        """For each class and lane, the number of objects to find."""
        counts = [(*key, count) for key, count in self._tally.items()]
        rows = np.array(counts, np.int64).reshape(-1, 3)
        lanes = lanes_of(rows[:, 1].astype(np.uint64), _PROTOCOLS[self.protocol].lanes)
        wanted = np.zeros((len(self.is_scored), lanes.shape[1]), np.int64)
        np.add.at(wanted, rows[:, 0], lanes * rows[:, 2:])
        return wanted

    def _left_out(self, detections: Detections) -> dict[str, int]:
        what = _PROTOCOLS[self.protocol].left_out
        return {
            what: sum(count for (_, lanes), count in self._tally.items() if not lanes),
            "predictions_of_unscored_classes": int((~self.is_scored[detections["label"]]).sum()),
        }

    def _of_image(self, matching: Matching) -> Scores:
        """AP with all classes in one ranking, since few classes have enough objects for a curve."""
        protocol = _PROTOCOLS[self.protocol]
        found = unpack(pack(row for row in matching.detections if row[0] in self._reported))
        sets = [lanes for label, lanes in matching.truth if label in self._reported]
        wanted = lanes_of(np.array(sets, np.uint64), protocol.lanes).sum(axis=0, dtype=np.int64)
        scores = protocol.summarise(best_first(found), wanted).scores
        hits, counted = (int((lanes & 1).sum()) for lanes in (found["hit"], ~found["ignored"]))
        counts = {"TP50": hits, "FP50": counted - hits, "FN50": int(wanted[0]) - hits}
        return {"AP": scores["AP"], "AP50": scores["AP50"], **counts}


def _rank_of_image(image_id: ImageId, packed: bytes) -> tuple[int, int | str]:
    """Where scores tie, images rank by id, else by content: never by when they were added."""
    if image_id is None:
        return 2, crc32(packed)
    return (1, image_id) if isinstance(image_id, str) else (0, int(image_id))


def _notes(detections: Detections) -> list[str]:
    if len(detections) > 1 and detections["score"].min() == detections["score"].max():
        return ["All predictions have the same score, or none, so AP cannot rank them."]
    return []


def _curves(summaries: dict[str, Summary]) -> Scores:
    defined = {name: s.precision for name, s in summaries.items() if s.precision is not None}
    return {
        "recall": RECALL_LEVELS.tolist(),
        "precision": {
            key: {name: precision[lane].tolist() for name, precision in defined.items()}
            for key, lane in (("AP50", AT_50), ("AP75", AT_75))
        },
    }
