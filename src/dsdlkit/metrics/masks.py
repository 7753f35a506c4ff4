"""Find what segments share where each has a mask of its own, so that they may overlap."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from dsdlkit.errors import DataError
from dsdlkit.formats.forms import rle_of
from dsdlkit.formats.model import Entry, Record, Size
from dsdlkit.formats.pixels import Maps
from dsdlkit.maps import Rle, check_rles, encode_rles, rle_area, rle_intersections
from dsdlkit.metrics.overlaps import Flags, objects
from dsdlkit.metrics.segments import Overlaps, Segment


class Masks(NamedTuple):
    """The segments of one image, each with its checked RLE."""

    segments: list[Segment]
    rles: list[Rle]
    void: Rle | None = None
    from_maps: bool = False


class Listed(NamedTuple):
    """The objects of one image, as its record lists them."""

    record: Record
    entries: list[Entry]
    size: Size
    void: Rle | None = None


def checked_masks(images: Sequence[Listed | Masks]) -> list[Masks]:
    """Takes many images, because checking their RLEs together is many times faster."""
    listed = [image for image in images if isinstance(image, Listed)]
    try:
        rles, areas = check_rles(e.rle for image in listed for e in image.entries if e.rle)
    except DataError:
        for image in listed:  # One by one, the error says where.
            for entry in image.entries:
                rle_of(entry, image.size, image.record)
        raise
    checked = zip(rles, areas.tolist(), strict=True)
    return [_masks(image, checked) if isinstance(image, Listed) else image for image in images]


def _masks(image: Listed, checked: Iterator[tuple[Rle, int]]) -> Masks:
    masks, size = Masks([], [], image.void), list(image.size)
    for entry in image.entries:
        rle, area = next(checked) if entry.rle else (None, 0)
        if rle is None or rle["size"] != size:
            rle = rle_of(entry, image.size, image.record)
            area = rle_area(rle)
        score = 1.0 if entry.score is None else entry.score
        masks.segments.append(Segment(entry.label, area, entry.crowd, score, entry.area))
        masks.rles.append(rle)
    return masks


def masks_of_maps(maps: Maps, is_thing: Flags, is_void: Flags) -> Masks:
    runs = maps.runs()
    segments, owners, void = objects(maps, runs.table, is_thing, is_void)
    void_number = len(segments) + 1
    rles = encode_rles(runs.paint(np.where(void, void_number, owners + 1)))
    return Masks(segments, list(islice(rles.values(), len(segments))), rles.get(void_number), True)


def mask_overlaps(truth: Masks, predicted: Masks) -> Overlaps:
    true_labels = [segment.label for segment in truth.segments]
    predicted_labels = [segment.label for segment in predicted.segments]
    both = set(true_labels).intersection(predicted_labels)
    rows = [p for p, label in enumerate(predicted_labels) if label in both]
    columns = [t for t, label in enumerate(true_labels) if label in both]
    pixels = rle_intersections([predicted.rles[p] for p in rows], [truth.rles[t] for t in columns])
    touching = pixels.nonzero()
    shared = [
        (rows[row], columns[column], count)
        for row, column, count in zip(
            *(a.tolist() for a in (*touching, pixels[touching])), strict=True
        )
        if predicted_labels[rows[row]] == true_labels[columns[column]]
    ]
    if truth.void:
        on_void = rle_intersections(predicted.rles, [truth.void])[:, 0].tolist()
        for segment, count in zip(predicted.segments, on_void, strict=True):
            segment.on_void = count
    return Overlaps(truth.segments, predicted.segments, shared)
