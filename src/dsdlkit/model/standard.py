"""Any sample in the standard struct for its task and form, with our extensions."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, is_dataclass
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from dsdlkit.language.spec import STANDARD
from dsdlkit.maps import decode_rle, encode_polygons, rle_box
from dsdlkit.maps.arrays import Integers, Mask
from dsdlkit.model.annotations import Annotations, Segmentation
from dsdlkit.model.classes import Attributes, Classes
from dsdlkit.model.labels import BYTE_MAX, VOID
from dsdlkit.model.objects import Object
from dsdlkit.model.records import stem_of
from dsdlkit.model.tasks import Form, Task
from dsdlkit_generated.extension_instance_entry import ExtendedInstanceEntry
from dsdlkit_generated.extension_outline import Outline
from dsdlkit_generated.extension_part import Part
from dsdlkit_generated.extension_segment import Segment

LABEL_MAP, INSTANCE_MAP = "semantic_map", "instance_map"


@dataclass(frozen=True, eq=False)
class Standard:
    classes: Classes
    task: Task
    form: Form

    @property
    def library(self) -> Path:
        return STANDARD.library_path(f"extension-{self.task}-{self.form}")

    @property
    def struct_name(self) -> str:
        return f"Extended{self.task.title()}{self.form.title()}Sample"

    @cached_property
    def domain(self) -> tuple[list[str], Attributes]:
        return self.classes.as_domain(panoptic=self.task == "panoptic")

    @property
    def map_fields(self) -> list[str]:
        if self.form == "polygon":
            return [LABEL_MAP] * (self.task == "panoptic")
        return [INSTANCE_MAP] * (self.task != "semantic") + [LABEL_MAP]

    def plane(self, field: str, read: Annotations) -> Integers:
        """What the map in one of `map_fields` holds."""
        if field == INSTANCE_MAP:
            return self._instance_map(read)
        if self.form == "polygon" and read.maps is None:
            raise read.sample.error(
                "the panoptic polygon form needs a label map", "pass --form map"
            )
        runs = read.runs() if self.task == "semantic" else self._segmentation(read).runs
        labels = runs.table.labels
        return runs.paint(np.where(labels == VOID, self.classes.void or 0, labels))

    def value(self, read: Annotations, image: str, place: Callable[[str], Any]) -> Attributes:
        """A sample as plain data. `place` gives the locator for each of `map_fields`."""
        sample, details = read.sample, read.details
        fields: Attributes = {field: place(field) for field in self.map_fields}
        if self.form == "polygon":
            fields["instances"] = self._instances(read)
        if self.map_fields and self.task != "semantic":
            fields["segments"] = self._segments(read) or None
        if self.task != "semantic":
            fields["parts"] = [self._built(Part, part) for part in details.parts] or None
        outlines = [
            Outline(
                name=o.name,
                polygon=o.polygon,
                source_id=o.source_id,
                attributes=o.attributes or None,
            )
            for o in details.outlines
        ]
        module = import_module(f"dsdlkit_generated.extension_{self.task}_{self.form}")
        built = getattr(module, self.struct_name)(
            image=image,
            image_id=None if sample.image_id is None else str(sample.image_id),
            name=None if sample.name == stem_of(image) else sample.name,
            image_size=read.size,
            outlines=outlines or None,
            attributes=details.attributes or None,
            **fields,
        )
        return _plain(built)

    def _segmentation(self, read: Annotations) -> Segmentation:
        """In polygon form, objects that have their own masks are not painted into the map."""
        if self.form == "polygon" and read.maps and read.objects:
            return Segmentation.of(read.maps, read.details.segments, self.classes)
        return read.segmentation

    def _numbers(self, segments: list[Object]) -> list[int]:
        """Each one's value in the instance map: 0 for crowds and stuff. 255 is left for borders."""
        ids = [s.id if self.classes.is_thing[s.label] and not s.crowd else 0 for s in segments]
        if max(ids, default=0) < BYTE_MAX:
            return ids
        free = (number for number in range(1, len(ids) + 2) if number != BYTE_MAX)
        return [next(free) if each else 0 for each in ids]

    def _instance_map(self, read: Annotations) -> Integers:
        found = read.segmentation
        on_void, off_void = (found.border_pixels(on_void=on) for on in (True, False))
        # A border is written only where it will be read as one.
        has_border = self.classes.void == BYTE_MAX and on_void > off_void
        read.losses["pixels of void borders left out"] += 0 if has_border else on_void + off_void
        return found.paint(self._numbers(found.segments), border=BYTE_MAX if has_border else 0)

    def _instances(self, read: Annotations) -> list[ExtendedInstanceEntry]:
        objects = read.as_objects(keeps_label_map=self.task == "panoptic")
        stuff = [each.label for each in objects if not self.classes.is_thing[each.label]]
        if stuff and self.task == "panoptic":
            raise read.sample.error(
                f"`{self.classes[stuff[0] - 1]}` is stuff, but it has an instance"
            )
        entries = []
        for each in objects:
            rings, short_rings = each.split_rings()
            read.losses["rings of under three points, set apart as `short_rings`"] += len(
                short_rings
            )
            # The official SDK needs the same keys in every object, and cannot decode an RLE.
            if each.mask and not (each.crowd or rings):
                x, y, width, height = rle_box(each.mask)
                rings = _rings(decode_rle(each.mask)[y : y + height, x : x + width], x, y)
            polygon = [list(zip(ring[::2], ring[1::2], strict=True)) for ring in rings]
            own = {"polygon": polygon, "short_rings": short_rings or None, "iscrowd": each.crowd}
            entries.append(self._built(ExtendedInstanceEntry, each, **own))
        return entries

    def _segments(self, read: Annotations) -> list[Segment]:
        """What the maps do not say of their segments. In polygon form, those are the stuff."""
        found, is_thing = self._segmentation(read), self.classes.is_thing
        segments = dict(enumerate(found.segments))
        if self.form == "polygon":
            numbers = {at: 0 for at, each in segments.items() if not is_thing[each.label]}
        else:
            numbers = dict(enumerate(self._numbers(found.segments)))
        chosen = {at: number for at, number in numbers.items() if number or found.areas[at]}
        read.losses["crowds and stuff left out for having no pixels"] += len(numbers) - len(chosen)
        # With no number, a segment reads as its class's only one: a crowd if it is a thing.
        unnumbered = {at: segments[at] for at, number in chosen.items() if not number}
        uses = Counter(each.label for each in unnumbered.values())
        unusual = [
            at
            for at, each in unnumbered.items()
            if each.id and (uses[each.label] > 1 or each.crowd != is_thing[each.label])
        ]
        segments |= found.with_masks(unusual, as_polygons=False)
        listed = []
        for at, number in chosen.items():
            each = segments[at]
            if number not in (0, each.id) and each.source_id is None and not read.objects:
                each = each.but(source_id=each.id)
            segment = self._built(
                Segment, each, instance=number or None, iscrowd=each.crowd or None
            )
            implied = {"label", "instance"} if each.id else {"label", "iscrowd"}
            if _plain(segment).keys() - implied:
                listed.append(segment)
        return listed

    def _built(self, struct: Any, each: Object, **own: Any) -> Any:
        """A generated class, filled from the object's fields of the same names."""
        fields = {name: getattr(each, name, None) for name in struct.__dataclass_fields__}
        label, attributes = self.domain[0][each.label - 1], each.attributes or None
        return struct(**fields | {"label": label, "rle": each.mask, "attributes": attributes} | own)


def _rings(mask: Mask, x: int, y: int) -> list[list[Any]]:
    """Rings whose union is exactly the mask. It is cut across until no piece has a hole."""
    if (rings := encode_polygons(mask, (x, y))) is not None:
        return rings
    half = len(mask) // 2
    return [*_rings(mask[:half], x, y), *_rings(mask[half:], x, y + half)]


def _plain(built: Any) -> Attributes:
    """Like `to_dict`, but without walking every point, since these values are plain already."""
    fields = ((name, getattr(built, name)) for name in built.__dataclass_fields__)
    return {
        name: list(map(_plain, value))
        if isinstance(value, list) and value and is_dataclass(value[0])
        else value
        for name, value in fields
        if value is not None
    }
