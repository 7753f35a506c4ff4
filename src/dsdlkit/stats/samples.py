"""The counts of one sample, from its pair table and its objects' runs."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from dsdlkit.formats.forms import rle_of, size_of
from dsdlkit.formats.model import Category, Entry, Record, Size
from dsdlkit.formats.pixels import VOID, Maps
from dsdlkit.maps import Rle, merge_rles, rle_area
from dsdlkit.stats.statistics import ClassCounts, Statistics

_Classes = defaultdict[int, ClassCounts]


def count_sample(record: Record, categories: Sequence[Category]) -> Statistics:
    maps, entries = record.read_maps(), record.read_entries()
    size = size_of(record, maps, entries)
    counts = Statistics(samples=1, pixels=size[0] * size[1], image_sizes=Counter([size]))
    classes: _Classes = defaultdict(ClassCounts)
    masks = [(entry, rle_of(entry, size, record)) for entry in entries]
    objects = [(entry.label, rle_area(rle)) for entry, rle in masks if not entry.crowd]
    if maps:
        objects += _count_maps(maps, categories, counts, classes)
        for label, rles in _by_label(masks, crowd=True).items():
            classes[label].crowd_pixels += _covered(rles)
    else:
        _count_masks(masks, size, counts, classes)
    for label, area in objects:
        if categories[label - 1].thing is not False:
            classes[label].instances += 1
            counts.object_sizes[area.bit_length()] += 1
    for found in classes.values():
        found.images = 1
    counts.by_index = dict(classes)
    return counts


def _count_maps(
    maps: Maps, categories: Sequence[Category], counts: Statistics, classes: _Classes
) -> list[tuple[int, int]]:
    """Add the maps' pixels, and give the class and area of each segment that is no crowd."""
    table, crowds, areas = maps.table(), set(maps.crowds), Counter[int]()
    for label, segment, pixels in zip(*(column.tolist() for column in table), strict=True):
        areas[segment] += pixels
        if label == VOID:
            counts.void_pixels += pixels
        elif label == 0:
            counts.background_pixels += pixels
        else:
            classes[label].pixels += pixels
            is_unnumbered_thing = maps.has_ids and segment == 0 and categories[label - 1].thing
            if is_unnumbered_thing or segment in crowds:
                classes[label].crowd_pixels += pixels
    labels = maps.labels_of_ids(table) if maps.has_ids else {}
    return [(label, areas[segment]) for segment, label in labels.items() if segment not in crowds]


def _count_masks(
    masks: list[tuple[Entry, Rle]], size: Size, counts: Statistics, classes: _Classes
) -> None:
    """With no label map, a class has the pixels under its objects, and crowds are what is void."""
    objects, crowds = (
        {label: merge_rles(rles) for label, rles in _by_label(masks, crowd=crowd).items()}
        for crowd in (False, True)
    )
    for label, rle in objects.items():
        classes[label].pixels = rle_area(rle)
    for label, rle in crowds.items():
        classes[label].crowd_pixels = rle_area(rle)
    counts.void_pixels = _covered([*crowds.values()])
    counts.background_pixels = size[0] * size[1] - _covered([*objects.values(), *crowds.values()])


def _by_label(masks: list[tuple[Entry, Rle]], *, crowd: bool) -> dict[int, list[Rle]]:
    groups = defaultdict(list)
    for entry, rle in masks:
        if entry.crowd == crowd:
            groups[entry.label].append(rle)
    return groups


def _covered(rles: list[Rle]) -> int:
    return rle_area(merge_rles(rles)) if rles else 0
