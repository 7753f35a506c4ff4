"""Write the layout of PASCAL VOC."""

from collections.abc import Iterator
from functools import cached_property
from posixpath import basename

import numpy as np

from dsdlkit.errors import UsageError
from dsdlkit.formats.masks.class_lines import Line
from dsdlkit.formats.masks.class_list import changed_names, format_class_list, lines_for
from dsdlkit.formats.model import Attributes, Entry
from dsdlkit.formats.sample import Sample
from dsdlkit.formats.segments import Segmentation
from dsdlkit.formats.voc.labels import BORDER, CLASSES
from dsdlkit.formats.voc.reader import SPLIT_LISTS
from dsdlkit.formats.voc.xml import format_xml
from dsdlkit.formats.writer import Writer, assign_numbers, note_losses
from dsdlkit.maps import regions, voc_palette

_VOC_VALUES = {category.name: index for index, category in enumerate(CLASSES, start=1)}


class VocWriter(Writer):
    tasks = ("instance", "semantic")

    @property
    def has_own_classes(self) -> bool:
        return any(category.name not in _VOC_VALUES for category in self.source.classes)

    @cached_property
    def values(self) -> list[int]:
        """Each class's palette index."""
        classes = self.source.classes
        if len(classes) >= BORDER:
            raise UsageError(f"a VOC mask holds {BORDER - 1} classes, not {len(classes):,}")
        if self.has_own_classes:
            kept = (c.id if self.origin == "voc" else None for c in classes)
            return assign_numbers(kept, range(1, BORDER))
        return [_VOC_VALUES[category.name] for category in classes]

    def write(self, sample: Sample) -> str:
        found, name = sample.segmentation(), sample.name
        self.output.add_image(f"JPEGImages/{name}{sample.image_suffix}", sample.record.image)
        values = np.array([0, *self.values, BORDER])[found.runs.table.labels]
        self.output.write_map(f"SegmentationClass/{name}", found.runs.paint(values), voc_palette())
        is_native = self.origin == "voc"
        height, width = sample.size
        made_up = {
            "filename": basename(name) + sample.image_suffix,
            "size": {"width": width, "height": height, "depth": 3},
            "segmented": 1,
        }
        annotation = dict(sample.details.attributes) if is_native else made_up
        if self.source.task == "instance" and (objects := self._write_objects(sample, found)):
            annotation = (annotation or made_up) | {"object": objects}
        if annotation:
            self.output.write(f"Annotations/{name}.xml", format_xml(annotation))
        kept = ("attributes", "image", "source_id") if is_native else ()
        note_losses(sample, found.segments, "occluded", *kept)
        return name

    def _write_objects(self, sample: Sample, found: Segmentation) -> list[Attributes]:
        """Object k of the mask is the k-th of the XML. A crowd has its class and no object."""
        is_native = self.origin == "voc"
        rows = zip(found.segments, found.areas, strict=True)
        things = [
            each
            for each, area in rows
            if each.id and (area or is_native) and sample.is_thing(each) and not each.crowd
        ]
        if is_native:
            things.sort(key=lambda each: each.source_id or each.id)
        if len(things) >= BORDER:
            raise sample.record.error(f"a VOC mask holds {BORDER - 1} objects, not {len(things):,}")
        numbers = {thing.id: number for number, thing in enumerate(things, start=1)}
        mask = found.paint([numbers.get(each.id, 0) for each in found.segments], border=BORDER)
        self.output.write_map(f"SegmentationObject/{sample.name}", mask, voc_palette())
        boxes = {number: region.box for number, region in regions(mask).items()}
        return [self._object(thing, boxes.get(numbers[thing.id])) for thing in things]

    def _object(self, thing: Entry, box: tuple[int, int, int, int] | None) -> Attributes:
        facts: Attributes = {"name": self.source.classes[thing.label - 1].name}
        if thing.occluded is not None:
            facts["occluded"] = int(thing.occluded)
        if self.origin == "voc" and thing.attributes:
            return facts | thing.attributes
        x, y, width, height = box or (0, 0, 0, 0)
        corners = {"xmin": x + 1, "ymin": y + 1, "xmax": x + width, "ymax": y + height}
        return facts | {"difficult": 0, "bndbox": corners}

    def finish(self, results: Iterator[str]) -> list[str]:
        names = "".join(f"{name}\n" for name in results)
        self.output.write(f"{SPLIT_LISTS}/{self.split}.txt", names.encode())
        if self.has_own_classes:
            lines = [Line("background", 0), *lines_for(self.source.classes, self.values)]
            self.output.write("classes.txt", format_class_list(lines).encode())
        same_ids = [category.id for category in self.source.classes] == self.values
        return self.uncarried("color", *["id"] * same_ids) + changed_names(self.source.classes)


WRITER = VocWriter
