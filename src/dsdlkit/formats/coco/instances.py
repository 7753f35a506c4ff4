"""Read COCO's instance annotations."""

from dataclasses import dataclass
from pathlib import Path

import msgspec

from dsdlkit.errors import DataError
from dsdlkit.formats.classes import indices_by_id
from dsdlkit.formats.coco.annotations import Annotation, entry_from
from dsdlkit.formats.coco.document import (
    CocoRecord,
    annotations_by_image,
    is_panoptic,
    locate_files,
    read_document,
)
from dsdlkit.formats.folders import choose_task
from dsdlkit.formats.model import Attributes, Details, Entry, Source, void_for
from dsdlkit.formats.options import ReadOptions
from dsdlkit.formats.parsing import parse_json, split_known
from dsdlkit.formats.pixels import Maps
from dsdlkit.formats.registry import Request

PREFIX = "instances_"


class _Official(Annotation, forbid_unknown_fields=True):
    """With no keys of its own, as nearly all are, an annotation is decoded in one step."""


_decode_official = msgspec.json.Decoder(_Official).decode


@dataclass(frozen=True, slots=True)
class InstancesRecord(CocoRecord):
    annotations: list[msgspec.Raw]

    def read_entries(self) -> list[Entry]:
        return [self._entry(raw) for raw in self.annotations]

    def _entry(self, raw: msgspec.Raw) -> Entry:
        annotation: Annotation
        facts: Attributes
        try:
            try:
                annotation, facts = _decode_official(raw), {}
            except (msgspec.ValidationError, UnicodeDecodeError):
                annotation, facts = split_known(parse_json(raw, dict), Annotation, "an annotation")
            entry = entry_from(annotation, facts, self.labels)
        except DataError as error:
            raise self.error(error.message, error.hint) from None
        if entry.rle is None and entry.polygon is None:
            entry.polygon = []
        return entry

    def read_details(self, maps: Maps | None) -> Details:
        return Details(dict(self.attributes))


def locate(path: Path, options: ReadOptions) -> Path | None:
    found = locate_files(path, PREFIX)
    return None if found and found.is_file() and is_panoptic(found) else found


def read(request: Request) -> Source:
    task = choose_task(["semantic", "instance"], request.tasks, request.path, own="instance")
    document = read_document(request, PREFIX)
    grouped, labels = annotations_by_image(document), indices_by_id(document.classes)
    file = document.file.name
    return Source(
        "coco",
        file,
        task,
        "polygon",
        document.classes,
        [InstancesRecord(*image, labels, file, grouped[image.id]) for image in document.images],
        document.split,
        protocol="coco",
        void=void_for(len(document.classes)),
        attributes=document.attributes,
        has_instances=True,
    )
