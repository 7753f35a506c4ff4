"""COCO's result files: a list of detections, or panoptic annotations beside a folder of PNGs."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TypeVar

import msgspec

from dsdlkit.errors import DataError
from dsdlkit.formats.classes import distinct
from dsdlkit.formats.coco.document import Id, Length
from dsdlkit.formats.coco.panoptic import PanopticRecord
from dsdlkit.formats.folders import Folder
from dsdlkit.formats.model import Category, Entry, Record, Source
from dsdlkit.formats.parsing import parse_json
from dsdlkit.formats.pixels import Column, Maps
from dsdlkit.formats.predictions.convention import Legend, by_name
from dsdlkit.formats.predictions.pairing import Candidate, Predictions, coco_ids, pair_by_name

Parsed = TypeVar("Parsed")


class _Owned(msgspec.Struct, gc=False):
    image_id: Id | float  # Results that were an array first have ids such as 42.0.

    @property
    def name(self) -> str:
        return str(self.image_id).removesuffix(".0" * isinstance(self.image_id, float))


class _Rle(msgspec.Struct, gc=False):
    size: tuple[Length, Length]
    counts: str | list[int]


class _Detection(msgspec.Struct, gc=False):
    category_id: int | float
    segmentation: _Rle | list[list[float]]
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
            return list(map(self._entry, parse_json(self.detections, list[_Detection])))
        except DataError as error:
            raise self.error(error.message, error.hint) from None

    def _entry(self, detection: _Detection) -> Entry:
        entry = Entry(self.legend.of_object(detection.category_id), score=detection.score)
        if isinstance(mask := detection.segmentation, _Rle):
            entry.rle = {"size": list(mask.size), "counts": mask.counts}
        else:
            entry.polygon = mask
        return entry

    def error(self, message: str, hint: str | None = None) -> DataError:
        return DataError(f"image {self.image_id}: {message}", file=self.file, hint=hint)


def read_detections(path: Path, truth: Source, legend: Legend) -> Predictions:
    """An image that the list does not mention has no detections."""
    ids = coco_ids(truth.records)
    groups: list[list[msgspec.Raw]] = [[] for _ in ids]
    by_id = {name: group for names, group in zip(ids, groups, strict=True) for name in names[1:]}
    by_id |= {names[0]: group for names, group in zip(ids, groups, strict=True)}

    def distribute(data: bytes) -> None:
        owners, detections = parse_json(data, list[_Owned]), parse_json(data, list[msgspec.Raw])
        for owner, detection in zip(owners, detections, strict=True):
            group = by_id.get(owner.name)
            if group is None:
                raise DataError(f"the truth has no image with the id {owner.image_id!r}")
            group.append(detection)

    _read_json(path, distribute)
    records = [
        DetectionsRecord(
            r.key, None, names[0], r.size, b"[%b]" % b",".join(group), legend, str(path)
        )
        for r, names, group in zip(truth.records, ids, groups, strict=True)
    ]
    return Predictions(records)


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
        return results, [parse_json(raw, _Owned).name for raw in results.annotations]

    results, owners = _read_json(path, parse)
    candidates = [Candidate(f"the annotation of image {owner}", [owner]) for owner in owners]
    chosen, notes = pair_by_name(coco_ids(truth.records), candidates, str(path))
    listed = distinct([Category(category.name, category.id) for category in results.categories])
    own = {category.id: category for category in listed if category.id is not None}
    known = by_name(own, truth.classes) if own else legend.labels
    labels, root = {n: label for n, label in known.items() if label > 0}, Folder(path.parent)
    records = [
        SegmentsRecord(
            r.key,
            None,
            owners[n],
            None,
            {},
            labels,
            str(path),
            results.annotations[n],
            root,
            path.stem,
        )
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
