"""COCO's panoptic annotations."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from posixpath import splitext

import msgspec

from dsdlkit.errors import DataError
from dsdlkit.findings import Rule
from dsdlkit.formats.coco.document import (
    PANOPTIC,
    Annotation,
    Id,
    ImageRow,
    locate_files,
    object_from,
    read_document,
    splits_in,
)
from dsdlkit.formats.coco.writer import CocoWriter, WrittenImage, with_facts
from dsdlkit.formats.folders import Folder
from dsdlkit.formats.parsing import parse_json, split_known
from dsdlkit.formats.read_faults import STRICT, ReadFaults
from dsdlkit.formats.registry import ReadOptions, Request
from dsdlkit.formats.writer import assign_numbers, note_losses, safe_path
from dsdlkit.maps import Region, encode_coco_panoptic, encode_rgb, regions
from dsdlkit.maps.arrays import Column
from dsdlkit.maps.decode import decode_packed
from dsdlkit.model.annotations import Annotations
from dsdlkit.model.classes import Attributes, Classes
from dsdlkit.model.dataset import Dataset
from dsdlkit.model.labels import VOID, Encoding, LabelTable
from dsdlkit.model.objects import Object, joined
from dsdlkit.model.sample import Sample
from dsdlkit.storage import relative_path

_OWN_KEYS = "panoptic_annotation"
"""The attribute of an image that holds the other keys of its item of `annotations`."""


class _ImageAnnotation(msgspec.Struct):
    image_id: Id
    file_name: str
    segments_info: list[Attributes]


@dataclass(frozen=True, slots=True)
class SegmentReader:
    """Completes an image with its annotation, which gives each id in its PNG a class."""

    labels: Mapping[int, int]
    root: Folder
    map_folder: str
    needs_pixels: bool = False
    """Whether a listed segment without pixels is an error, as the official scorer has it."""
    goes_on: bool = False

    def of_row(self, image: Sample, row: ImageRow) -> Sample:
        image = image.but(row=row) if self.goes_on else image
        return self(image, next(iter(row.annotations)))

    def __call__(self, image: Sample, numbered: tuple[int, memoryview | msgspec.Raw]) -> Sample:
        segments, at = dict[int, Object](), ("annotations", numbered[0])
        faults = ReadFaults(self.goes_on, found=list(image.faults))
        with STRICT.at(image.file, at), image.blamed():
            value = parse_json(numbered[1], dict)
            annotation, facts = split_known(value, _ImageAnnotation, "its annotation")
            png = self.root.media(f"{self.map_folder}/{relative_path(annotation.file_name)}")
        for position, item in enumerate(annotation.segments_info):
            with faults.at(image.file, steps := (*at, "segments_info", position)), image.blamed():
                known = split_known(item, Annotation, "a segment")
                segment = object_from(*known, self.labels, None, steps)
                if (number := segment.source_id or 0) <= 0 or number in segments:
                    message = f"the segment id {item.get('id')!r} is repeated or not above 0"
                    rule = Rule.DUPLICATE_ID if number > 0 else Rule.OUT_OF_RANGE
                    raise DataError(message, code=rule.code)
                segments[number] = segment.but(id=number)
        # The pixels of a segment that is left out are void, rather than a second fault.
        stated = (item.get("id") for item in annotation.segments_info)
        lost = frozenset(n for n in stated if type(n) is int and 0 < n < 2**24) - segments.keys()
        labels = dict.fromkeys({0, *lost}, VOID) | {n: each.label for n, each in segments.items()}
        encoding = Encoding(
            LabelTable(
                labels, "the segment id {} is not in `segments_info`", unnumbered=frozenset(lost)
            ),
            read_labels=decode_packed,
            unpack_ids=partial(_with_pixels, set(segments)) if self.needs_pixels else None,
        )
        return image.but(
            labels=png,
            instances=png,
            segments=list(segments.values()),
            attributes=joined(image.attributes, {_OWN_KEYS: facts} if facts else {}),
            encoding=encoding,
            positions={**image.positions, "labels": at, "instances": at},
            faults=faults.found,
        )


def _with_pixels(listed: set[int], ids: Column) -> Column:
    if absent := listed.difference(ids.tolist()):
        raise DataError(f"the segment id {min(absent)} is in `segments_info`, but has no pixels")
    return ids


def locate(path: Path, options: ReadOptions) -> Path | None:
    return locate_files(path, PANOPTIC)


def splits(path: Path, options: ReadOptions) -> list[str]:
    return splits_in(path, PANOPTIC)


def read(request: Request) -> Dataset:
    document = read_document(request, PANOPTIC)
    file, map_folder, faults = document.file.name, splitext(document.file.path)[0], request.faults
    for row in document.images.rows:
        if not (numbers := row.annotations.numbers):
            message = f"the image `{row.name}` has 0 annotations, not 1"
            faults.report(Rule.MISSING_FIELD, message, file, ("images", row.number))
        for number in numbers[1:]:
            message = f"the image `{row.name}` has {len(numbers)} annotations, not 1"
            faults.report(Rule.DUPLICATE_ID, message, file, ("annotations", number))
    classes = Classes.converted(document.categories, background=False, protocol="coco")
    reader = SegmentReader(classes.labels_by_id, document.root, map_folder, goes_on=faults.goes_on)
    rows = [row for row in document.images.rows if len(row.annotations.numbers) == 1]
    records = replace(document.images, rows=rows, complete=reader.of_row)
    origin = replace(document.origin, inputs=(document.root.path / map_folder,))
    return Dataset(classes, records, "panoptic", "map", origin)


_SEGMENT_IDS = range(1, 2**24)


class PanopticWriter(CocoWriter):
    tasks = ("panoptic", "instance")
    only_scored = True  # It cannot mark a class as unscored, and PQ would count it.
    prefix = PANOPTIC

    def write(self, read: Annotations, stem: str) -> WrittenImage:
        found = read.segmentation
        ids = assign_numbers(map(self._own_id, found.segments), _SEGMENT_IDS)
        pixels = found.paint(ids)
        png = encode_rgb(encode_coco_panoptic(pixels))
        self.output.write(f"annotations/{PANOPTIC}{self.split}/{stem}.png", png)
        drawn = regions(pixels)
        segments = [
            self._segment(read, segment, segment_id, drawn[segment_id])
            for segment, segment_id in zip(found.segments, ids, strict=True)
            if segment_id in drawn
        ]
        losses = read.losses
        losses["segments left out for having no pixels"] += len(ids) - len(segments)
        losses["pixels of background made void"] += found.pixels_labelled(0)
        losses["pixels of void borders made void"] += found.border_pixels(on_void=False)
        note_losses(read, (), "image")
        facts = read.details.attributes
        own = facts.pop(_OWN_KEYS) if isinstance(facts.get(_OWN_KEYS), dict) else {}
        image = self.add_image(
            read, stem, named_by_text=self.is_native or self.origin == "cityscapes"
        )
        return image, [own | {"file_name": f"{stem}.png", "segments_info": segments}]

    def keep(self, sample: Sample, stem: str) -> WrittenImage:
        image, items = super().keep(sample, stem)
        self.output.keep(f"annotations/{PANOPTIC}{self.split}/{stem}", sample.labels)
        suffix = splitext(safe_path(sample.labels.path if sample.labels else ""))[1]
        return image, [item | {"file_name": stem + suffix} for item in items]

    def _segment(
        self, read: Annotations, segment: Object, number: int, drawn: Region
    ) -> Attributes:
        is_stale = segment.area not in (None, drawn.area)
        read.losses["stored areas replaced by the number of pixels"] += is_stale
        own = {
            "id": number,
            "category_id": self.category_ids[segment.label - 1],
            "iscrowd": int(segment.crowd),
            "area": drawn.area,
            "bbox": segment.bbox or drawn.box,
        }
        return with_facts(own, segment, read.losses)

    def _own_id(self, segment: Object) -> int:
        """As in Cityscapes' own panoptic files, what has no number goes by its class's id."""
        return segment.source_id or segment.id or self.category_ids[segment.label - 1]

    def finish(self, results: Iterator[WrittenImage]) -> list[str]:
        return self.write_document(results, range(self.class_count))
