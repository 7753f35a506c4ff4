"""COCO's instance annotations, and LVIS's."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

import msgspec

from dsdlkit.errors import DataError, Position
from dsdlkit.formats.coco.document import (
    INSTANCES,
    Annotation,
    CocoFile,
    ImageRow,
    locate_files,
    object_from,
    read_document,
    splits_in,
)
from dsdlkit.formats.coco.writer import CocoWriter, FreshIds, WrittenImage, with_facts
from dsdlkit.formats.parsing import parse_json, split_known
from dsdlkit.formats.read_faults import ReadFaults
from dsdlkit.formats.registry import ReadOptions, Request
from dsdlkit.formats.writer import note_losses
from dsdlkit.language.syntax.json_file import carried
from dsdlkit.maps import rle_area, rle_counts
from dsdlkit.maps.rle import RleSize
from dsdlkit.model.annotations import Annotations
from dsdlkit.model.classes import Attributes, Classes
from dsdlkit.model.dataset import Dataset
from dsdlkit.model.objects import Object
from dsdlkit.model.sample import Sample
from dsdlkit.text import plural


class _OfficialRle(msgspec.Struct, forbid_unknown_fields=True):
    size: RleSize
    counts: str | list[int]


class _Official(Annotation, forbid_unknown_fields=True):
    """With no keys of its own, as nearly all are, an annotation is decoded in one step."""

    segmentation: list[list[float]] | _OfficialRle | None = None  # type: ignore[assignment]


class _Kind(msgspec.Struct, gc=False):
    iscrowd: int | bool | None = None
    attributes: object = None


_decode_all = msgspec.json.Decoder(list[_Official]).decode


def _with_objects(
    labels: Mapping[int, int], has_crowds: bool, mode: ReadFaults, image: Sample, row: ImageRow
) -> Sample:
    try:  # Nearly always, all are sound and have no keys of their own.
        listed = zip(_decode_all(row.annotations.as_list()), row.annotations.numbers, strict=True)
        objects = [_of_official(each, labels, ("annotations", number)) for each, number in listed]
        faults: Sequence[DataError] = image.faults
    except (msgspec.ValidationError, UnicodeDecodeError, DataError):
        objects, faults = _one_by_one(labels, mode, image, row)
    objects = objects if has_crowds else [each.but(crowd=False) for each in objects]
    return image.but(objects=objects, faults=faults, row=row if mode.goes_on else None)


def _one_by_one(
    labels: Mapping[int, int], mode: ReadFaults, image: Sample, row: ImageRow
) -> tuple[list[Object], list[DataError]]:
    objects, faults = [], mode.anew(image.faults)
    for number, raw in row.annotations:
        at = "annotations", number
        try:
            objects.append(_object(parse_json(raw, dict), labels, at))
        except DataError as error:
            named = image.error(error.message, error.hint, error.code)
            faults.add(error if mode.goes_on else named, image.file, at)
            if mended := _mended(raw, labels, at, error):
                objects += [mended] * (error.fix in mode.mends)
    return objects, faults.found


def _mended(
    raw: memoryview, labels: Mapping[int, int], at: Position, error: DataError
) -> Object | None:
    """The object that an annotation would be, if only its box or the nesting of a ring is wrong."""
    with suppress(DataError):
        value = parse_json(raw, dict)
        if not (mask := value.get("segmentation")):
            return None
        is_flat = isinstance(mask, list) and {type(each) for each in mask} <= {int, float}
        ways = {"its numbers are now one ring": {"segmentation": [mask]}} if is_flat else {}
        for repair, change in (ways | {"its mask gives it a box": {"bbox": None}}).items():
            with suppress(DataError):
                mended = _object(value := value | change, labels, at)
                error.fixable("safe", repair)
                return mended
    return None


def _object(value: Attributes, labels: Mapping[int, int], at: Position) -> Object:
    annotation, facts = split_known(value, Annotation, "an annotation")
    if isinstance(mask := annotation.segmentation or [], dict):
        mask = carried(value["segmentation"]) | dict(mask)  # type: ignore[assignment]
    return object_from(annotation, facts, labels, mask, at).with_plain_rles()


def _of_official(official: _Official, labels: Mapping[int, int], at: Position) -> Object:
    if type(rle := official.segmentation) is _OfficialRle:
        return object_from(official, {}, labels, {"size": rle.size, "counts": rle.counts}, at)
    return object_from(official, {}, labels, rle or [], at)


def locate(path: Path, options: ReadOptions) -> Path | None:
    return locate_files(path, INSTANCES)


def splits(path: Path, options: ReadOptions) -> list[str]:
    return splits_in(path, INSTANCES)


def read(request: Request) -> Dataset:
    request.choose_task(["semantic", "instance"], own="instance")
    document, crowds = read_document(request, INSTANCES), request.options.crowds
    classes = Classes.converted(
        document.categories, protocol="lvis" if document.is_lvis else "coco"
    )
    how = classes.labels_by_id, crowds != "objects", request.faults.anew()
    records = replace(document.images, complete=partial(_with_objects, *how))
    if crowds is None:
        _doubt_brush_masks(document, request.faults)
    return Dataset(classes, records, "instance", "polygon", document.origin)


def _doubt_brush_masks(document: CocoFile, faults: ReadFaults) -> None:
    """CVAT marks every mask that is no polygon as a crowd, and a crowd is no object."""
    is_cvat = document.origin.attributes.get("licenses") == [{"name": "", "id": 0, "url": ""}]
    decode, crowds, objects = msgspec.json.Decoder(_Kind, strict=False).decode, 0, 0
    for raw in document.annotations:
        try:
            kind = decode(raw)
        except (msgspec.ValidationError, UnicodeDecodeError):
            continue  # Reading the annotation says what is wrong with it.
        is_cvat |= isinstance(kind.attributes, dict) and "occluded" in kind.attributes
        crowds, objects = crowds + bool(kind.iscrowd), objects + (not kind.iscrowd)
        if objects and bool(crowds) >= is_cvat:
            break
    if crowds and (is_cvat or not objects):
        cause = (
            "this file is from CVAT and has crowds" if is_cvat else "all objects here are crowds"
        )
        doubt = DataError(
            f"{cause}, but CVAT marks every mask drawn with a brush as a crowd",
            file=document.file.name,
            hint="pass --crowds objects if they are single objects, or --crowds keep if not",
        )
        faults.doubt(doubt)


class InstancesWriter(CocoWriter):
    tasks = ("instance",)
    forms = ("polygon",)
    prefix = INSTANCES

    @property
    def _positions(self) -> list[int]:
        """The classes that can have objects."""
        return [
            position
            for position, each in enumerate(self.dataset.categories)
            if self.dataset.form == "polygon" or not (each.placeholder or each.thing is False)
        ]

    @property
    def class_count(self) -> int:
        return len(self._positions)

    def write(self, read: Annotations, stem: str) -> WrittenImage:
        objects = read.as_objects(keeps_label_map=False)
        note_losses(read, (), "image")
        image = self.add_image(read, stem, named_by_text=self.is_native)
        return image, [self._annotation(read, each) for each in objects]

    def _annotation(self, read: Annotations, each: Object) -> Attributes:
        # Other formats number objects within their image, and COCO across the file.
        if self.origin == "coco":
            text = each.attributes.get("id")
            ids = {"id": text if isinstance(text, str) else each.source_id}
        else:
            ids = {"id": None} | ({} if each.source_id is None else {"source_id": each.source_id})
        own = {
            **ids,
            "category_id": self.category_ids[each.label - 1],
            "iscrowd": int(each.crowd),
            "area": _area(read, each),
            "bbox": each.bbox,
            "segmentation": _segmentation(each),
        }
        return with_facts(own, each, read.losses)

    def finish(self, results: Iterator[WrittenImage]) -> list[str]:
        ids = FreshIds()
        numbered = (
            (image, [item | {"id": ids.claim(item.get("id"))} for item in items])
            for image, items in results
        )
        lost = self.write_document(numbered, self._positions)
        repeats = f"{plural(ids.refused, 'repeated annotation id')}, which got new ones"
        return lost + [repeats] * bool(ids.refused)


def _area(read: Annotations, each: Object) -> float:
    if each.area is not None:
        return each.area
    if each.bbox and each.is_box_only:
        return each.bbox[2] * each.bbox[3]
    return rle_area(read.sample.rle_of(each, read.size))


def _segmentation(each: Object) -> object:
    if each.mask:  # The official files give crowds as lists of counts.
        return {**each.mask, "counts": rle_counts(each.mask)} if each.crowd else each.mask
    rings, short_rings = each.split_rings()
    return rings + short_rings  # pycocotools fails on a short ring only if it comes first.
