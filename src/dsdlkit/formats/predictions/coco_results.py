"""COCO's result files: a list of detections, or panoptic annotations beside a folder of PNGs."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TypeVar

import msgspec

from dsdlkit.errors import DataError
from dsdlkit.formats.classes import distinct
from dsdlkit.formats.coco.annotations import StoredRle
from dsdlkit.formats.coco.document import Id, Owned
from dsdlkit.formats.coco.panoptic import PanopticRecord
from dsdlkit.formats.folders import Folder
from dsdlkit.formats.model import Category, Entry, Record, Source
from dsdlkit.formats.parsing import parse_json
from dsdlkit.formats.pixels import Column, Maps
from dsdlkit.formats.predictions.convention import Legend, by_name
from dsdlkit.formats.predictions.pairing import Candidate, Predictions, coco_ids, pair_by_name

Parsed = TypeVar("Parsed")


class _Detection(msgspec.Struct, gc=False):
    category_id: int | float
    segmentation: StoredRle | list[list[float]]
    score: float


class _Category(msgspec.Struct):
    id: int
    name: str


class _PanopticResults(msgspec.Struct):
    annotations: list[msgspec.Raw]
    categories: list[_Category] = []


@dataclass(frozen=True, slots=True)
class DetectionsRecord(Record):
    detections: bytes
    """A JSON list, which is smaller and quicker to send to a worker than its objects."""
    legend: Legend
    file: str

    def read_entries(self) -> list[Entry]:
        try:
            found = parse_json(self.detections, list[_Detection])
            labels = self.legend.of_objects([each.category_id for each in found])
        except DataError as error:
            raise self.error(error.message, error.hint) from None
        return [
            Entry(label, rle=each.segmentation, score=each.score)
            if isinstance(each.segmentation, dict)
            else Entry(label, polygon=each.segmentation, score=each.score)
            for label, each in zip(labels, found, strict=True)
        ]

    def error(self, message: str, hint: str | None = None) -> DataError:
        return DataError(f"image {self.image_id}: {message}", file=self.file, hint=hint)


def read_detections(path: Path, truth: Source, legend: Legend) -> Predictions:
    """An image that the list does not mention has no detections."""
    ids = coco_ids(truth.records)
    positions = {name: n for n, names in enumerate(ids) for name in names[1:]}
    positions |= {names[0]: n for n, names in enumerate(ids)}
    groups: list[list[msgspec.Raw]] = [[] for _ in ids]
    for image_id, detections in _read_json(path, _by_image).items():
        if str(image_id) not in positions:
            raise DataError(f"the truth has no image with the id {image_id!r}", file=path)
        groups[positions[str(image_id)]] += detections
    file = str(path)
    records = [
        DetectionsRecord(r.key, None, names[0], r.size, b"[%b]" % b",".join(group), legend, file)
        for r, names, group in zip(truth.records, ids, groups, strict=True)
    ]
    return Predictions(records)


def _by_image(data: bytes) -> dict[Id, list[msgspec.Raw]]:
    owners = parse_json(data, list[Owned], strict=False)
    grouped = defaultdict(list)
    for owner, detection in zip(owners, parse_json(data, list[msgspec.Raw]), strict=True):
        grouped[owner.image_id].append(detection)
    return grouped


@dataclass(frozen=True, slots=True)
class SegmentsRecord(PanopticRecord):
    """As the official scorer has it, a listed segment without pixels is an error."""

    def read_maps(self) -> Maps:
        maps = PanopticRecord.read_maps(self)
        listed = {segment.id for segment in self.read_details(maps).segments}
        return replace(maps, decoder=partial(_decode_all, maps, listed))


def _decode_all(
    maps: Maps, listed: set[int], values: tuple[Column, ...], counts: Column
) -> tuple[Column, Column]:
    decoded = maps.decoder(values, counts)
    if absent := listed.difference(values[0].tolist()):
        raise DataError(f"the segment id {min(absent)} is in `segments_info`, but has no pixels")
    return decoded


def read_segments(path: Path, truth: Source, legend: Legend) -> Predictions:
    """The PNGs are in the folder that has the file's name. Its own categories pair by name."""

    def parse(data: bytes) -> tuple[_PanopticResults, list[str]]:
        results = parse_json(data, _PanopticResults)
        owners = (parse_json(raw, Owned, strict=False) for raw in results.annotations)
        return results, [str(owner.image_id) for owner in owners]

    results, owners = _read_json(path, parse)
    candidates = [Candidate(f"the annotation of image {owner}", [owner]) for owner in owners]
    chosen, notes = pair_by_name(coco_ids(truth.records), candidates, str(path))
    listed = distinct([Category(category.name, category.id) for category in results.categories])
    own = {category.id: category for category in listed if category.id is not None}
    known = by_name(own, truth.classes) if own else legend.labels
    labels, root = {n: label for n, label in known.items() if label > 0}, Folder(path.parent)
    record = partial(SegmentsRecord, labels=labels, file=str(path), root=root, map_folder=path.stem)
    records = [
        record(r.key, None, owners[n], None, {}, annotation=results.annotations[n])
        for r, n in zip(truth.records, chosen, strict=True)
    ]
    return Predictions(records, notes)


def _read_json(path: Path, parse: Callable[[bytes], Parsed]) -> Parsed:
    def explained(data: bytes) -> Parsed:
        try:
            return parse(data)
        except DataError as error:
            # Python's json module writes these words, which are not JSON.
            if error.line and any(word in data for word in (b"NaN", b"Infinity")):
                error.hint = "a score must be a finite number, not NaN or Infinity"
            raise

    return Folder(path.parent).media(path.name).decode(explained)
