"""Read PASCAL VOC, and the sets that borrow its layout."""

from collections import Counter
from collections.abc import Container
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from posixpath import splitext

import numpy as np

from dsdlkit.errors import DataError
from dsdlkit.formats.folders import IMAGE_SUFFIXES, Folder, choose_split, choose_task, find_root
from dsdlkit.formats.masks.class_list import find_class_list
from dsdlkit.formats.model import (
    Attributes,
    Category,
    Details,
    Entry,
    Media,
    Record,
    Source,
    Task,
)
from dsdlkit.formats.options import ReadOptions
from dsdlkit.formats.pixels import VOID, Column, Maps, look_up
from dsdlkit.formats.registry import Request
from dsdlkit.formats.voc.labels import BORDER, CLASSES
from dsdlkit.formats.voc.xml import as_list, parse_xml
from dsdlkit.maps import MapError, decode_map
from dsdlkit.storage import decode_text

SPLIT_LISTS = "ImageSets/Segmentation"
_ANNOTATION_FOLDERS = ("SegmentationClass", "SegmentationObject", "Annotations", SPLIT_LISTS)
_UNKNOWN_NAMES = "XML objects named like no class (other classes need --class-list)"
_UNUSABLE_OBJECTS = "XML objects left out for having neither pixels nor a known class"


@dataclass(frozen=True, slots=True)
class VocRecord(Record):
    masks: tuple[Media, ...]
    """The class mask and, for instances, the object mask."""
    xml: Media | None
    names: dict[str, int]
    labels: dict[int, int]

    def read_maps(self) -> Maps:
        try:
            planes = tuple(mask.decode(decode_map) for mask in self.masks)
        except MapError as error:
            if error.code == "map-not-single-channel":
                error.hint = "VOC's masks hold palette indices; colour masks need --from masks"
            raise
        return Maps(planes, tuple(m.name for m in self.masks), self._decode, len(planes) > 1)

    def _decode(self, values: tuple[Column, ...], counts: Column) -> tuple[Column, Column]:
        complaint = f"the value {{}} is not background, void or one of {len(self.names)} classes"
        ids = values[1] if len(values) > 1 else np.zeros_like(counts)
        return look_up(values[0], self.labels, complaint), np.where(ids == BORDER, VOID, ids)

    def read_details(self, maps: Maps | None) -> Details:
        details = Details(self.xml.decode(parse_xml) if self.xml else {})
        objects = as_list(details.attributes.get("object", []))
        named = (
            str(facts["name"]) for facts in objects if isinstance(facts, dict) and "name" in facts
        )
        strangers = sum(name not in self.names for name in named)
        details.losses[_UNKNOWN_NAMES] = strangers
        if maps and maps.has_ids:
            details.attributes.pop("object", None)
            drawn = maps.labels_of_ids(maps.table())
            for number, facts in enumerate(objects, start=1):
                if segment := self._segment(number, facts, drawn.get(number)):
                    details.segments.append(segment)
                else:
                    details.losses[_UNUSABLE_OBJECTS] += 1
        return details

    def _segment(self, number: int, facts: Attributes | str, label: int | None) -> Entry | None:
        facts = facts if isinstance(facts, dict) else {}
        named = self.names.get(str(facts.get("name")))
        if not (label := label or named):
            return None
        if label == named:
            del facts["name"]
        occluded = facts.pop("occluded") == "1" if facts.get("occluded") in ("0", "1") else None
        return Entry(label, number, occluded=occluded, attributes=facts)


def locate(path: Path, options: ReadOptions) -> Path | None:
    return find_root(path, "SegmentationClass")


def read(request: Request) -> Source:
    root = Folder(request.path, request.options.follow_links)
    class_masks = root.by_stem("SegmentationClass", (".png",))
    if not class_masks:
        raise DataError("no PNG mask is in here", file=root.path / "SegmentationClass")
    object_masks = root.by_stem("SegmentationObject", (".png",))
    photos = root.by_stem("JPEGImages", IMAGE_SUFFIXES)
    xmls = root.by_stem("Annotations", (".xml",))
    lists = root.by_stem(SPLIT_LISTS, (".txt",))
    split = choose_split(lists, request.split, root.path) if lists or request.split else None
    keys = (
        root.media(lists[split]).decode(partial(_listed_ids, class_masks))
        if split
        else list(class_masks)
    )
    offered: list[Task] = ["semantic"]
    if any(key in object_masks for key in keys):
        offered.append("instance")
    task = choose_task(offered, request.tasks, root.path)
    classes, labels = _classes(root, request.options)
    names = {category.name: index for index, category in enumerate(classes, start=1)}

    def record(key: str) -> VocRecord:
        masks = [class_masks.get(key, f"SegmentationClass/{key}.png")]
        if task == "instance":
            masks.append(object_masks.get(key, f"SegmentationObject/{key}.png"))
        photo = root.media(photos.get(key, f"JPEGImages/{key}.jpg"))
        xml = root.media(xmls[key]) if key in xmls else None
        return VocRecord(key, photo, key, None, tuple(map(root.media, masks)), xml, names, labels)

    records = [record(key) for key in keys]
    return Source(
        "voc",
        str(root.path),
        task,
        "map",
        classes,
        records,
        split,
        "voc",
        BORDER,
        has_instances="instance" in offered,
        inputs=tuple(root.path / folder for folder in _ANNOTATION_FOLDERS),
    )


def _listed_ids(known: Container[str], data: bytes) -> list[str]:
    """Some lists give file names in place of ids."""
    lines = [line.strip() for line in decode_text(data).splitlines()]
    names = [line for line in lines if line and not line.startswith("#")]
    ids = [splitext(n)[0] if n not in known and splitext(n)[0] in known else n for n in names]
    if not ids:
        raise DataError("this list names no image")
    for key, count in Counter(ids).most_common(1):
        if count > 1:
            raise DataError(f"the image `{key}` is listed {count} times", hint="list it once")
    return ids


def _classes(root: Folder, options: ReadOptions) -> tuple[tuple[Category, ...], dict[int, int]]:
    """VOC's own classes, unless a derived set lists others, and the label of each value."""
    if listed := find_class_list(root, None, options):
        listed = listed.numbered_from(0 if listed.starts_with_no_class else 1)
        return listed.classes(), {0: 0, BORDER: VOID} | listed.labels_by_value()
    return CLASSES, {index: index for index in range(len(CLASSES) + 1)} | {BORDER: VOID}
