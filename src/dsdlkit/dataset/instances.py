"""An image's objects as arrays, whichever form the dataset stores them in."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from dsdlkit.formats.forms import rle_of, size_of
from dsdlkit.formats.model import Category, Record, Size
from dsdlkit.formats.pixels import Maps
from dsdlkit.maps import Rle, decode_rle, encode_rles, rle_box

_Object = tuple[int, bool, Rle]
"""Its class, whether it is a crowd, and its mask."""


@dataclass(frozen=True, eq=False)
class Instances:
    """Masks are held run-length encoded, and decoded when they are asked for."""

    labels: NDArray[np.int64]
    """Class indices, counted from 1."""
    crowds: NDArray[np.bool_]
    size: Size
    rles: list[Rle] = field(repr=False)

    def __len__(self) -> int:
        return len(self.rles)

    def mask(self, index: int) -> NDArray[np.bool_]:
        return np.ascontiguousarray(decode_rle(self.rles[index]))

    @property
    def masks(self) -> NDArray[np.bool_]:
        """All of them, of shape (instances, height, width)."""
        masks = np.zeros((len(self), *self.size), np.bool_)
        for mask, rle in zip(masks, self.rles, strict=True):
            x, y, width, height = rle_box(rle)
            box = np.s_[y : y + height, x : x + width]
            mask[box] = decode_rle(rle)[box]  # Transposing only the box is much quicker.
        return masks

    @property
    def boxes(self) -> NDArray[np.int64]:
        """The x, y, width and height around each mask."""
        return np.array(list(map(rle_box, self.rles)), np.int64).reshape(-1, 4)


def instances_of(record: Record, categories: tuple[Category, ...]) -> Instances:
    maps, entries = record.read_maps(), record.read_entries()
    size = size_of(record, maps, entries)
    found = [(entry.label, entry.crowd, rle_of(entry, size, record)) for entry in entries]
    if maps and maps.has_ids:
        found += _from_maps(maps, categories)
    return Instances(
        np.array([label for label, _, _ in found], np.int64),
        np.array([crowd for _, crowd, _ in found], np.bool_),
        size,
        [rle for _, _, rle in found],
    )


def _from_maps(maps: Maps, categories: tuple[Category, ...]) -> list[_Object]:
    """The numbered things by id, then for each class the crowd of its pixels that have none."""
    runs = maps.runs()
    labels, ids, _ = runs.table
    numbered = {
        segment: label
        for segment, label in maps.labels_of_ids(runs.table).items()
        if categories[label - 1].thing is not False
    }
    things = [index for index, category in enumerate(categories, start=1) if category.thing]
    unnumbered = np.where((ids == 0) & np.isin(labels, things), labels, 0)
    rles = encode_rles(runs.paint(np.maximum(ids, 0)))
    crowds = encode_rles(runs.paint(unnumbered)) if unnumbered.any() else {}
    return [
        *((label, segment in maps.crowds, rles[segment]) for segment, label in numbered.items()),
        *((label, True, rle) for label, rle in crowds.items()),
    ]
