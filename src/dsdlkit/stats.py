"""Pixels, instances and images per class, for a dataset in any format."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from functools import partial
from itertools import chain
from os import PathLike
from typing import Any

from dsdlkit.formats.registry import ReadOptions, open_source
from dsdlkit.maps import Rle, merge_rles, rle_area
from dsdlkit.maps.arrays import Size
from dsdlkit.model.annotations import Annotations
from dsdlkit.model.classes import Category, Classes
from dsdlkit.model.dataset import Dataset
from dsdlkit.model.labels import BACKGROUND, VOID
from dsdlkit.model.maps import Table
from dsdlkit.model.media import reading_ahead
from dsdlkit.model.records import Records
from dsdlkit.model.sample import Sample
from dsdlkit.model.tasks import Task
from dsdlkit.parallel import Workers


def percent(part: float, whole: int) -> str:
    """A percentage in which a little never looks like nothing."""
    share = part / (whole or 1)
    return "<0.01%" if 0 < share < 0.0001 else f"{share:.2%}"


@dataclass(slots=True)
class ClassCounts:
    pixels: int = 0
    instances: int = 0
    """Objects that are told apart, so neither crowds nor stuff."""
    images: int = 0
    crowd_pixels: int = 0


@dataclass(slots=True)
class Statistics:
    samples: int = 0
    pixels: int = 0
    background_pixels: int = 0
    void_pixels: int = 0
    by_index: dict[int, ClassCounts] = field(default_factory=dict)
    """The classes that occur."""
    image_sizes: Counter[Size] = field(default_factory=Counter)
    object_sizes: Counter[int] = field(default_factory=Counter)
    """Instances by the bit length of their area: 6 stands for 32 to 63 pixels."""
    categories: Sequence[Category] = field(default=(), repr=False)
    notes: Sequence[str] = ()
    """What the reader assumed or left out."""

    def merge(self, later: "Statistics") -> None:
        for index, more in later.by_index.items():
            counts = self.by_index.setdefault(index, ClassCounts())
            counts.pixels += more.pixels
            counts.instances += more.instances
            counts.images += more.images
            counts.crowd_pixels += more.crowd_pixels
        self.samples += later.samples
        self.pixels += later.pixels
        self.background_pixels += later.background_pixels
        self.void_pixels += later.void_pixels
        self.image_sizes.update(later.image_sizes)
        self.object_sizes.update(later.object_sizes)

    @property
    def instances(self) -> int:
        return self.object_sizes.total()

    @property
    def classes(self) -> dict[str, ClassCounts]:
        """Every class by name, in the order of the indices, without unused placeholders."""
        return {
            category.name: self.by_index.get(index) or ClassCounts()
            for index, category in enumerate(self.categories, start=1)
            if not category.placeholder or index in self.by_index
        }

    def share(self, pixels: int) -> str:
        return percent(pixels, self.pixels)

    def area_ranges(self) -> list[tuple[int, int, int]]:
        """The smallest area, the largest, and the instances between them, with no gaps."""
        if not self.object_sizes:
            return []
        lengths = range(min(self.object_sizes), max(self.object_sizes) + 1)
        return [(2**bits // 2, 2**bits - 1, self.object_sizes[bits]) for bits in lengths]

    def to_dict(self) -> dict[str, Any]:
        """What `dsdlkit stats --format json` prints."""
        return {
            "samples": self.samples,
            "pixels": self.pixels,
            "background_pixels": self.background_pixels,
            "void_pixels": self.void_pixels,
            "instances": self.instances,
            "classes": {name: asdict(counts) for name, counts in self.classes.items()},
            "unscored_classes": [
                c.name for c in self.categories if not (c.scored or c.placeholder)
            ],
            "image_sizes": [
                {"width": width, "height": height, "images": images}
                for (height, width), images in self.image_sizes.most_common()
            ],
            "object_sizes": [
                {"min_area": low, "max_area": high, "instances": instances}
                for low, high, instances in self.area_ranges()
            ],
            "notes": list(self.notes),
        }


_LARGEST_CHUNK = 64
_FEWEST_CHUNKS = 32


def count(
    path: str | PathLike[str] | Dataset,
    format: str | None = None,
    *,
    task: Task | None = None,
    split: str | None = None,
    options: ReadOptions | None = None,
    workers: Workers | int | None = None,
) -> Statistics:
    """Count a dataset, or one split at a path. Without `task`, any instances are counted too."""
    dataset = open_source(path, format, task or "richest", split, options)
    total = Statistics(categories=dataset.categories, notes=dataset.origin.notes)
    chunks = chunks_to_count(dataset.records)
    for part in Workers.of(workers).map(partial(_count_chunk, dataset.classes), chunks):
        total.merge(part)
    return total


def chunks_to_count(records: Records) -> list[Records]:
    return records.chunks(min(len(records) // _FEWEST_CHUNKS + 1, _LARGEST_CHUNK))


def _count_chunk(classes: Classes, records: Records) -> Statistics:
    part = Statistics()
    for sample in reading_ahead(records, Sample.map_files):
        part.merge(count_sample(Annotations(sample, classes)))
    return part


def count_sample(read: Annotations) -> Statistics:
    size, is_thing = read.size, read.classes.is_thing
    counts = Statistics(samples=1, pixels=size[0] * size[1], image_sizes=Counter([size]))
    classes: defaultdict[int, ClassCounts] = defaultdict(ClassCounts)
    singles: defaultdict[int, list[Rle]] = defaultdict(list)
    crowds: defaultdict[int, list[Rle]] = defaultdict(list)
    for each, rle in zip(read.objects, read.rles, strict=True):
        (crowds if each.crowd else singles)[each.label].append(rle)
    objects = [(label, rle_area(rle)) for label, rles in singles.items() for rle in rles]
    for label, rles in crowds.items():
        classes[label].crowd_pixels = _covered(rles)
    if read.maps:
        objects += _count_maps(read, read.maps.table(), counts, classes)
    elif not read.is_labelled:
        counts.void_pixels = counts.pixels
    else:  # A class has the pixels under its objects, and crowds are what is void.
        for label, rles in singles.items():
            classes[label].pixels = _covered(rles)
        counts.void_pixels = _covered([*chain(*crowds.values())])
        if read.sample.ground or read.sample.dropped:
            table = read.flat.table()
            _count_pixels(Table(*(column[table.ids == 0] for column in table)), counts, classes)
        else:
            counts.background_pixels = counts.pixels - _covered(read.rles)
    for label, area in objects:
        if is_thing[label]:
            classes[label].instances += 1
            counts.object_sizes[area.bit_length()] += 1
    for found in classes.values():
        found.images = 1
    counts.by_index = dict(classes)
    return counts


def _count_pixels(table: Table, counts: Statistics, classes: defaultdict[int, ClassCounts]) -> None:
    for label, pixels in zip(table.labels.tolist(), table.counts.tolist(), strict=True):
        if label == VOID:
            counts.void_pixels += pixels
        elif label == BACKGROUND:
            counts.background_pixels += pixels
        else:
            classes[label].pixels += pixels


def _count_maps(
    read: Annotations, table: Table, counts: Statistics, classes: defaultdict[int, ClassCounts]
) -> list[tuple[int, int]]:
    """Add the pixels, and give the class and area of each instance that only the maps hold."""
    _count_pixels(table, counts, classes)
    if not read.flat.has_ids:
        return []
    found = read.flat.segments(read.flat.table() if read.objects else table, read.classes.is_thing)
    own, instances = {each.id for each in read.numbered}, []
    for number, label, area, crowd in zip(*(column.tolist() for column in found[:4]), strict=True):
        if label and number not in own:
            if crowd:
                classes[label].crowd_pixels += area
            elif number:
                instances.append((label, area))
    return instances


def _covered(rles: list[Rle]) -> int:
    return rle_area(merge_rles(rles)) if rles else 0
