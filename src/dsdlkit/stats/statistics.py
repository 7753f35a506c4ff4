"""The counts of some samples. Those of any two sets of samples add up."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

from dsdlkit.formats.model import Category, Size


def percent(part: int, whole: int) -> str:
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
    first_sample: dict[int, int] = field(default_factory=dict)
    """Where each class first occurs."""
    left_out: int = 0
    """The samples that could not be counted, if errors were to be skipped."""
    categories: Sequence[Category] = field(default=(), repr=False)
    notes: Sequence[str] = ()
    """What the reader assumed or left out."""

    def merge(self, later: "Statistics") -> None:
        for index, more in later.by_index.items():
            self.first_sample.setdefault(
                index, self.samples + self.left_out + later.first_sample.get(index, 0)
            )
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
        self.left_out += later.left_out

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
