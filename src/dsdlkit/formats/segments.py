"""Maps as a list of segments, each with its facts and its runs of pixels."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from dsdlkit.formats.model import Category, Details, Entry
from dsdlkit.formats.pixels import VOID, Array, Column, Maps, Runs, Table
from dsdlkit.maps import encode_polygons, encode_rles, regions, tally


@dataclass(frozen=True, slots=True)
class Segmentation:
    """A segment is a numbered one, or all the pixels of a class that have no number."""

    runs: Runs
    segments: list[Entry]
    """Those that the source lists, in its order, and then the rest."""
    areas: list[int]
    """The pixels of each. A listed segment may have none."""
    owners: Column
    """For each run, the position of its segment counted from 1, or 0."""

    def paint(self, values: Sequence[int], *, border: int = 0) -> Array:
        """A map with one value for each segment, `border` where the id is void, and else 0."""
        by_run = np.array([0, *values], np.int64)[self.owners]
        return self.runs.paint(np.where(self.runs.table.ids == VOID, border, by_run))

    def pixels_labelled(self, label: int) -> int:
        labels, _, counts = self.runs.table
        return int(counts[labels == label].sum())

    def border_pixels(self, *, on_void: bool) -> int:
        labels, ids, counts = self.runs.table
        return int(counts[(ids == VOID) & ((labels == VOID) == on_void)].sum())

    def give_masks(self, chosen: Sequence[Entry], *, as_polygons: bool) -> None:
        """Give segments masks of their own: polygons where those can hold them, else RLE."""
        if not chosen:
            return
        wanted = {id(segment) for segment in chosen}
        numbers = [n if id(each) in wanted else 0 for n, each in enumerate(self.segments, start=1)]
        owners = self.paint(numbers)
        found, rles = regions(owners), None
        for number in filter(None, numbers):
            segment = self.segments[number - 1]
            x, y, width, height = box = found[number].box
            segment.bbox = segment.bbox or list(box)
            if as_polygons and not segment.crowd:
                rings = encode_polygons(owners[y : y + height, x : x + width] == number, (x, y))
                segment.polygon = None if rings is None else [list(ring) for ring in rings]
            if segment.polygon is None:
                rles = rles or encode_rles(owners)
                segment.rle = rles[number]


def find_segments(maps: Maps, details: Details, classes: Sequence[Category]) -> Segmentation:
    runs = maps.runs()
    labels, ids, counts = runs.table
    # One number names either kind of segment: its id, or minus its label.
    keys = np.where(ids > 0, ids, np.where((ids == 0) & (labels > 0), -labels, 0))
    rows = tally((keys, labels), counts)
    label_of = maps.labels_of_ids(Table(rows.values[1], rows.values[0], rows.counts))
    by_key = {segment.id or -segment.label: segment for segment in details.segments}
    areas = dict.fromkeys(by_key, 0)
    for key, _, count in rows.rows():
        label = -key if key < 0 else label_of.get(key)
        if label is None:
            details.losses["pixels of instances left out for having no class"] += count * (key > 0)
            continue
        segment = by_key.setdefault(key, Entry(label, max(key, 0)))
        segment.label = label
        segment.crowd |= key < 0 and maps.has_ids and classes[label - 1].thing is not False
        areas[key] = areas.get(key, 0) + count
    known = np.array([0, *by_key], np.int64)
    order = known.argsort()
    places = order[known.searchsorted(keys, sorter=order).clip(max=len(known) - 1)]
    owners = np.where(known[places] == keys, places, 0)
    return Segmentation(runs, list(by_key.values()), list(areas.values()), owners)
