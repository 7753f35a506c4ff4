"""Write a folder of images, a folder of index masks and a class list."""

from collections.abc import Iterator
from functools import cached_property

import msgspec
import numpy as np

from dsdlkit.formats.masks.class_lines import Line
from dsdlkit.formats.masks.class_list import changed_names, format_class_list, lines_for
from dsdlkit.formats.model import Colour, void_for
from dsdlkit.formats.parsing import split_known
from dsdlkit.formats.pixels import Array
from dsdlkit.formats.sample import Sample
from dsdlkit.formats.writer import Writer, assign_numbers, note_losses

_PALETTE_SIZE = 256
_VALUES = range(2**31 - 2)


class _Stated(msgspec.Struct):
    """What the reader of masks noted of the background or of void."""

    id: int | None = None
    color: Colour | None = None


class MasksWriter(Writer):
    tasks = ("semantic",)

    @cached_property
    def lines(self) -> list[Line]:
        """The background, each class, and last void: as they were, if they began as masks."""
        source, is_native = self.source, self.origin == "masks"
        stated = source.attributes if is_native else {}
        background, void = (
            split_known(stated.get(kind, {}), _Stated, f"the source's `{kind}`")[0]
            for kind in ("background", "void")
        )
        ids = [c.id if is_native else index for index, c in enumerate(source.classes, start=1)]
        head = [background.id or 0] * source.background
        values = assign_numbers([*head, *ids], _VALUES)
        # Where nothing else needs 0 it is void, as in Cityscapes and ADE20K.
        usual = void_for(max(values)) if is_native or 0 in values else 0
        void_value = usual if void.id is None or void.id in values else void.id
        void_line = Line("void", void_value, void.color)
        return [
            Line("background", values[0], background.color) if head else void_line,
            *lines_for(source.classes, values[len(head) :]),
            void_line,
        ]

    @cached_property
    def palette(self) -> Array | None:
        """Colours, if every class has one of its own. Viewers then show the masks in them."""
        colours = {line.value or 0: line.color for line in self.lines}
        stated = list(filter(None, colours.values()))
        is_telling = all(line.color for line in self.lines[1:-1]) and len({*stated}) == len(stated)
        if not (is_telling and 0 <= min(colours) <= max(colours) < _PALETTE_SIZE):
            return None
        greys = ((v, v, v) for v in (0, *range(255, 0, -1)))
        spare = (grey for grey in greys if grey not in stated)  # For the background, then void.
        palette = np.zeros((_PALETTE_SIZE, 3), np.uint8)
        palette[list(colours)] = [color or next(spare) for color in colours.values()]
        return palette

    def write(self, sample: Sample) -> str:
        runs = sample.flat_maps().runs()
        self.output.add_image(f"images/{sample.name}{sample.image_suffix}", sample.record.image)
        values = np.array([line.value for line in self.lines])[runs.table.labels]
        self.output.write_map(f"masks/{sample.name}", runs.paint(values), self.palette)
        note_losses(sample, ())
        return sample.name

    def finish(self, results: Iterator[str]) -> list[str]:
        listed = self.lines if self.source.background else self.lines[1:]
        text = format_class_list(sorted(listed, key=lambda line: line.value or 0))
        self.output.write("classes.txt", text.encode())
        classes = self.source.classes
        same_ids = [each.id for each in classes] == [line.value for line in self.lines[1:-1]]
        kept = ["id"] * same_ids + ["info"] * (self.origin == "masks")
        return self.uncarried("color", *kept) + changed_names(classes)


WRITER = MasksWriter
