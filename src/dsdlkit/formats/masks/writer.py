"""Write a folder of images, a folder of index masks and a class list."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from dsdlkit.formats.masks.class_lines import Line
from dsdlkit.formats.masks.class_list import format_class_list, lines_for
from dsdlkit.formats.model import void_for
from dsdlkit.formats.pixels import Array
from dsdlkit.formats.sample import Sample
from dsdlkit.formats.writer import Writer, assign_numbers, note_losses

_PALETTE_SIZE = 256


class MasksWriter(Writer):
    tasks = ("semantic",)

    @cached_property
    def values(self) -> list[int]:
        """Each class's value: its index, or what it was if the dataset began as masks."""
        classes = self.source.classes
        if self.origin != "masks":
            return list(range(1, len(classes) + 1))
        lowest = 1 if self.source.background else 0
        return assign_numbers((category.id for category in classes), range(lowest, 2**31 - 1))

    @cached_property
    def void(self) -> int:
        """0 where neither the background nor a class needs it, as in Cityscapes and ADE20K."""
        return void_for(max(self.values)) if self.source.background or 0 in self.values else 0

    @cached_property
    def palette(self) -> Array | None:
        """Colours, if every class has one of its own. Viewers then show the masks in them."""
        colors = [category.color for category in self.source.classes]
        if (
            None in colors
            or len({*colors, (0, 0, 0)}) <= len(colors)
            or max(self.void, *self.values) >= _PALETTE_SIZE
        ):
            return None
        palette = np.zeros((_PALETTE_SIZE, 3), np.uint8)
        palette[self.values] = np.array(colors)
        palette[self.void] = next((v, v, v) for v in range(255, 0, -1) if (v, v, v) not in colors)
        return palette

    def write(self, sample: Sample) -> str:
        runs = sample.flat_maps().runs()
        self.output.add_image(f"images/{sample.name}{sample.image_suffix}", sample.record.image)
        values = np.array([0, *self.values, self.void])[runs.table.labels]
        self.output.write_map(f"masks/{sample.name}", runs.paint(values), self.palette)
        note_losses(sample, ())
        return sample.name

    def finish(self, results: Iterator[str]) -> list[str]:
        for _ in results:
            pass
        lines = lines_for(self.source.classes, self.values)
        lines += [Line("void", self.void), *[Line("background", 0)] * self.source.background]
        lines.sort(key=lambda line: line.value or 0)
        self.output.write("classes.txt", format_class_list(lines).encode())
        same_ids = [category.id for category in self.source.classes] == self.values
        return self.uncarried("color", *["id"] * same_ids)


WRITER = MasksWriter
