"""What matching needs to know of one image: its segments, and the pixels that they share.

Those of two sets of maps come from one pair table, and those with masks of their own from RLEs.
"""

from collections.abc import Callable, Container
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from dsdlkit.errors import DataError
from dsdlkit.maps import pair_table
from dsdlkit.maps.arrays import Column, Size
from dsdlkit.maps.rle import Spans, intersections, spans_by_value
from dsdlkit.model.annotations import Annotations
from dsdlkit.model.labels import VOID, Flags
from dsdlkit.model.maps import NO_SEGMENT, Maps, Segments, Table, totals

NO_SCORE = float("inf")
"""The score of a segment that has none. Real scores are finite, so it cannot be mistaken."""


class Segment(Struct, gc=False):
    """An object, a crowd or a stretch of stuff."""

    label: int
    area: int
    crowd: bool = False
    score: float = NO_SCORE
    stated_area: float | None = None
    """The area that the annotation file gives, which COCO's size buckets use."""
    on_void: int = 0
    """How many of a predicted segment's pixels lie where the truth is not scored."""


class Overlaps(Struct, gc=False):
    truth: list[Segment]
    predicted: list[Segment]
    shared: list[tuple[int, int, int]]
    """(predicted segment, true segment, pixels), for segments of one class that intersect.

    Of masks, it leaves out the pairs that overlap too little to bear on a score.
    """
    across: list[tuple[int, int, int]] = []
    """The same for those of different classes, as far as they were looked for."""

    def confident(self) -> set[int]:
        """The best-scored predicted segments, as many as there are true ones, with all ties."""
        if not self.truth or len(self.predicted) <= len(self.truth):
            return set(range(len(self.predicted) if self.truth else 0))
        scores = [segment.score for segment in self.predicted]
        least = sorted(scores)[-len(self.truth)]
        return {p for p, score in enumerate(scores) if score >= least}

    def fits(self, among: Container[int]) -> list[tuple[int, int]]:
        """The predicted segments `among` these, and the true ones that they cover by IoU > 1/2."""
        predicted, truth = self.predicted, self.truth
        return [
            (p, t)
            for p, t, pixels in self.shared + self.across
            if p in among and 3 * pixels > predicted[p].area + truth[t].area
        ]

    def with_predicted(self, chosen: list[int]) -> "Overlaps":
        """Only the predicted segments at these positions, in this order."""
        places = {p: place for place, p in enumerate(chosen)}
        shared = [(places[p], t, pixels) for p, t, pixels in self.shared if p in places]
        return Overlaps(self.truth, [self.predicted[p] for p in chosen], shared)

    def in_order_of_shape(self) -> "Overlaps":
        """The ids in a map mean nothing, so they must not settle ties. The larger goes first."""
        contacts: list[list[tuple[int, int, bool]]] = [[] for _ in self.predicted]
        for p, t, pixels in self.shared:
            contacts[p].append((pixels, self.truth[t].area, self.truth[t].crowd))
        shapes = [
            (-segment.area, segment.label, sorted(its_contacts))
            for segment, its_contacts in zip(self.predicted, contacts, strict=True)
        ]
        return self.with_predicted(sorted(range(len(shapes)), key=shapes.__getitem__))


_ID_OF_VOID = 2**62


class Segmented(NamedTuple):
    """The rows of a table, gathered into segments."""

    segments: list[Segment]
    owners: Column
    """For each row, the position of its segment, or `NO_SEGMENT`."""
    void: Flags
    """The rows where nothing is scored."""


_Find = Callable[[Maps, Table], Segmented]
"""Gathers the pixels of maps into objects."""


def size_mismatch(found: Size, expected: Size, file: str | None) -> DataError:
    return DataError(
        f"the prediction is {found[1]}x{found[0]}, but the truth is {expected[1]}x{expected[0]}",
        file=file,
        hint="resize it with nearest-neighbour sampling; dsdlkit never resizes",
    )


def paired_tables(truth: Maps, prediction: Maps) -> tuple[Table, Table]:
    """What the truth and the prediction say of the same pixels, row by row."""
    if truth.size != prediction.size:
        raise size_mismatch(prediction.size, truth.size, prediction.files[0])
    pairs = pair_table(*truth.planes, *prediction.planes)
    split = len(truth.planes)
    return (
        truth.decode(pairs.values[:split], pairs.counts),
        prediction.decode(pairs.values[split:], pairs.counts),
    )


def panoptic_segments(maps: Maps, table: Table, is_scored: Flags, is_thing: Flags) -> Segmented:
    """Every row that `is_scored` is in a segment. All others are void."""
    kept = is_scored & (table.ids != VOID)
    found = maps.segments(table, is_thing, kept)
    return Segmented(*_in_order(maps, found, found.areas > 0), ~kept)


def objects(
    maps: Maps, table: Table, is_thing: Flags, is_void: Flags, *, any_class: bool = False
) -> Segmented:
    """An object is all the pixels of its id, even those that the label map gives no class."""
    found = maps.segments(table, is_thing)
    is_classless = np.append(found.labels == 0, False)[found.owners]
    found.labels[found.owners[is_classless]] = table.labels[is_classless]
    labels = np.where(table.ids > 0, np.append(found.labels, 0)[found.owners], table.labels)
    # Cityscapes' scorer does not take the single objects of an unscored class for void.
    void = is_void[labels] & ((table.ids <= 0) | (labels <= 0) | np.isin(table.ids, maps.crowds))
    # An id that lies on background alone has no class. It is kept, to be counted as ignored.
    chosen = is_thing[found.labels] | ((found.ids > 0) & ((found.labels == 0) | any_class))
    return Segmented(*_in_order(maps, found, chosen), void)


def predicted_objects(maps: Maps, table: Table, is_thing: Flags) -> Segmented:
    """Also what has an id but is no thing, or is void in both maps: it may be misnumbered."""
    ids = np.where((table.ids == VOID) & (table.labels == VOID), _ID_OF_VOID, table.ids)
    return objects(maps, table._replace(ids=ids), is_thing, np.zeros_like(is_thing), any_class=True)


def _in_order(maps: Maps, found: Segments, chosen: Flags) -> tuple[list[Segment], Column]:
    """The chosen segments by size, with listed crowds last, and each row's place among them."""
    listed = {segment: place for place, segment in enumerate(maps.crowds, start=1)}
    order = np.lexsort((found.areas, np.array([listed.get(n, 0) for n in found.ids.tolist()])))
    order = order[chosen[order]]
    segments = [
        Segment(label, area, crowd, maps.scores.get(number, NO_SCORE))
        for number, label, area, crowd in zip(*(c[order].tolist() for c in found[:4]), strict=True)
    ]
    places = np.full(len(chosen) + 1, NO_SEGMENT)
    places[order] = np.arange(len(order))
    return segments, places[found.owners]


def overlaps_of(truth: Segmented, predicted: Segmented, pixels: Column) -> Overlaps:
    on_void = truth.void & (predicted.owners != NO_SEGMENT)
    sums = totals(predicted.owners[on_void], pixels[on_void], len(predicted.segments))
    for segment, count in zip(predicted.segments, sums.tolist(), strict=True):
        segment.on_void = count

    rows = (truth.owners != NO_SEGMENT) & (predicted.owners != NO_SEGMENT)
    width = max(len(truth.segments), 1)
    pairs, places = np.unique(
        predicted.owners[rows] * width + truth.owners[rows], return_inverse=True
    )
    found, true = np.divmod(pairs, width)
    shared = totals(places, pixels[rows], len(pairs))
    segments = predicted.segments + truth.segments
    labels, areas = np.array([s.label for s in segments]), np.array([s.area for s in segments])
    past_predicted = true + len(predicted.segments)

    def listed(kept: Flags) -> list[tuple[int, int, int]]:
        return list(zip(*(column[kept].tolist() for column in (found, true, shared)), strict=True))

    is_alike = labels[found] == labels[past_predicted]
    across = listed(~is_alike & (3 * shared > areas[found] + areas[past_predicted]))
    return Overlaps(truth.segments, predicted.segments, listed(is_alike), across)


_LARGEST_AREA = 1e10


class Masks(NamedTuple):
    """The segments of one image, each with its mask."""

    segments: list[Segment]
    spans: list[Spans]
    void: Spans | None = None
    from_maps: bool = False
    """Whether their order is an accident of numbering."""


def masks_of(read: Annotations, find: _Find, *, is_truth: bool) -> Masks:
    """Beside polygons, a label map adds only void and crowds, and neither is a detection."""
    if read.is_map_form:
        return masks_of_maps(read.flat, find)
    has_rest = is_truth and read.maps
    masks = masks_of_maps(read.flat, find, numbered=False) if has_rest else Masks([], [])
    for each, spans in zip(read.objects, read.spans, strict=True):
        if each.area is not None and not 0 <= each.area <= _LARGEST_AREA:
            with read.sample.blamed(each):
                raise DataError(f"the area {each.area} is in none of COCO's size buckets")
        score = NO_SCORE if each.score is None else each.score
        masks.segments.append(Segment(each.label, spans.area, each.crowd, score, each.area))
        masks.spans.append(spans)
    return masks


def masks_of_maps(maps: Maps, find: _Find, *, numbered: bool = True) -> Masks:
    """Without the `numbered` objects, what remains is void and the things' pixels with no id."""
    runs = maps.runs()
    segments, owners, void = find(maps, runs.table)
    numbers = np.where((runs.table.ids <= 0) | numbered, owners + 1, 0)
    masks = spans_by_value(runs.plane(np.where(void, len(segments) + 1, numbers)))
    unscored = masks.pop(len(segments) + 1, None)
    return Masks([segments[n - 1] for n in masks], list(masks.values()), unscored, from_maps=True)


def mask_overlaps(truth: Masks, predicted: Masks, smallest: int = 0) -> Overlaps:
    """Any pixel on a crowd counts, or on an object under the `smallest`. Others must be close."""
    found, true = predicted.segments, truth.segments
    labels = [each.label for each in found + true]
    # Ties between the segments of a map are settled by all that they touch.
    loose = None if predicted.from_maps else [each.crowd or each.area < smallest for each in true]
    if truth.void:
        for p, _, pixels in intersections(predicted.spans, [truth.void]):
            found[p].on_void = pixels
    return Overlaps(true, found, intersections(predicted.spans, truth.spans, labels, loose))


def located(overlaps: Overlaps, truth: Masks, predicted: Masks) -> list[tuple[int, int]]:
    """The confident detections that fit an object of whatever class, each with that object.

    Only those that fit none of their own class are tried on others.
    """
    confident = overlaps.confident()
    fits = overlaps.fits(confident)
    if len(fits) >= min(len(confident), len(truth.segments)):
        return fits
    found, true = predicted.segments, truth.segments
    strays = sorted(confident.difference([p for p, _ in fits]))
    missed = sorted(set(range(len(true))).difference([t for _, t in fits]))
    sides = [predicted.spans[p] for p in strays], [truth.spans[t] for t in missed]
    close = intersections(*sides, loose=[False] * len(missed))
    across = [(strays[p], missed[t], pixels) for p, t, pixels in close]
    return fits + Overlaps(true, found, [], across).fits(confident)
