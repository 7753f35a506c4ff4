"""COCO's objects and segments as entries, and back."""

from collections import Counter
from collections.abc import Mapping
from math import isfinite
from typing import TypedDict

import msgspec

from dsdlkit.errors import DataError
from dsdlkit.formats.coco.document import Box, Id
from dsdlkit.formats.model import Attributes, Entry
from dsdlkit.maps.rle_format import RleSize


class StoredRle(TypedDict):
    size: RleSize
    counts: str | list[int]


class Annotation(msgspec.Struct, gc=False):
    """An item of `annotations` in an instances file, or of `segments_info` in a panoptic one."""

    category_id: int
    id: Id | None = None
    image_id: Id | None = None
    segmentation: list[list[float]] | StoredRle | None = None
    bbox: Box | None = None
    area: int | float | None = None
    iscrowd: int | bool | None = None
    score: float | None = None


def entry_from(annotation: Annotation, facts: Attributes, labels: Mapping[int, int]) -> Entry:
    label = labels.get(annotation.category_id)
    if label is None:
        raise DataError(f"no category has the id {annotation.category_id}")
    box, mask = annotation.bbox or None, annotation.segmentation
    if box and (len(box) < 4 or min(box[2:]) < 0):
        raise DataError(f"the bbox {box} is not [x, y, width, height]")
    if annotation.score is not None and not isfinite(annotation.score):  # It was the text "nan".
        raise DataError(f"a score is {annotation.score}")
    entry = Entry(label, bbox=box, crowd=bool(annotation.iscrowd), area=annotation.area)
    entry.score, entry.attributes = annotation.score, facts
    if isinstance(mask, dict):
        entry.rle = mask
    else:
        entry.polygon = mask
    if isinstance(annotation.id, str):
        facts["id"] = annotation.id
    else:
        entry.source_id = annotation.id
    return entry


def with_facts(own: Attributes, entry: Entry, losses: Counter[str]) -> Attributes:
    """COCO's own keys, and those beyond them, which its readers pass over."""
    optional = {"score": entry.score, "occluded": entry.occluded, "hidden_rle": entry.hidden_rle}
    stated = {key: value for key, value in optional.items() if value is not None}
    return overlaid(entry.attributes, own | stated, losses)


def overlaid(attributes: Attributes, own: Attributes, losses: Counter[str]) -> Attributes:
    clashes = sum(attributes[key] != own[key] for key in attributes.keys() & own.keys())
    losses["attributes left out for having the name of one of COCO's keys"] += clashes
    return own | {key: value for key, value in attributes.items() if key not in own}
