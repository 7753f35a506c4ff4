"""Find what segments share where each has a mask of its own, so that they may overlap."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from dsdlkit.errors import DataError
from dsdlkit.formats.forms import rle_of
from dsdlkit.formats.model import Entry, Record, Size
from dsdlkit.formats.pixels import Maps
from dsdlkit.maps import Rle, check_rles, encode_rles, rle_area, rle_shares
from dsdlkit.metrics.overlaps import Flags, objects
from dsdlkit.metrics.segments import NO_SCORE, Overlaps, Segment


class Masks(NamedTuple):
    """The segments of one image, each with its checked RLE."""

    segments: list[Segment]
    rles: list[Rle]
    void: Rle | None = None
    from_maps: bool = False
    """Whether their order is an accident of numbering."""


class Listed(NamedTuple):
    """The objects of one image, as its record lists them."""

    record: Record
    entries: list[Entry]
    size: Size
    rest: Masks | None = None
    """What its label map adds to them."""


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
    masks, size = image.rest or Masks([], []), list(image.size)
    for entry in image.entries:
        rle, area = next(checked) if entry.rle else (None, 0)
        if rle is None or rle["size"] != size:
            rle = rle_of(entry, image.size, image.record)
            area = rle_area(rle)
        score = NO_SCORE if entry.score is None else entry.score
        masks.segments.append(Segment(entry.label, area, entry.crowd, score, entry.area))
        masks.rles.append(rle)
    return masks


def masks_of_maps(maps: Maps, is_thing: Flags, is_void: Flags, *, numbered: bool) -> Masks:
    """Without the `numbered` objects, what remains is void and the things' pixels with no id."""
    runs = maps.runs()
    segments, owners, void = objects(maps, runs.table, is_thing, is_void)
    numbers = np.where((runs.table.ids <= 0) | numbered, owners + 1, 0)
    rles = encode_rles(runs.paint(np.where(void, len(segments) + 1, numbers)))
    void_rle = rles.pop(len(segments) + 1, None)
    return Masks([segments[n - 1] for n in rles], list(rles.values()), void_rle, from_maps=True)


def mask_overlaps(truth: Masks, predicted: Masks) -> Overlaps:
    found, shared = predicted.segments, []
    true_by_class = _by_class(truth.segments)
    for label, rows in _by_class(found).items():
        if columns := true_by_class.get(label):
            meeting = rle_shares(
                [predicted.rles[p] for p in rows], [truth.rles[t] for t in columns]
            )
            shared += [(rows[r], columns[c], round(s * found[rows[r]].area)) for r, c, s in meeting]
    if truth.void:
        for p, _, share in rle_shares(predicted.rles, [truth.void]):
            found[p].on_void = round(share * found[p].area)
    return Overlaps(truth.segments, found, shared)


def _by_class(segments: list[Segment]) -> dict[int, list[int]]:
    positions: dict[int, list[int]] = {}
    for position, segment in enumerate(segments):
        positions.setdefault(segment.label, []).append(position)
    return positions
