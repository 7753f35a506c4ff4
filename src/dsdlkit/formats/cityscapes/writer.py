"""Write the layout of Cityscapes' fine annotations."""

from collections import Counter
from collections.abc import Iterator
from functools import cached_property

import msgspec
import numpy as np

from dsdlkit.errors import UsageError
from dsdlkit.formats.cityscapes.labels import CLASSES, IDS_PER_LABEL, LAST_ID
from dsdlkit.formats.cityscapes.reader import INSTANCE_IDS, LABEL_IDS, PHOTO, POLYGONS
from dsdlkit.formats.pixels import Array
from dsdlkit.formats.sample import Sample
from dsdlkit.formats.segments import Segmentation
from dsdlkit.formats.writer import Writer, assign_numbers, note_losses
from dsdlkit.maps import encode_cityscapes
from dsdlkit.text import listing

_LABEL_IDS = {"unlabeled": 0} | {c.name: index for index, c in enumerate(CLASSES, start=1)}


class CityscapesWriter(Writer):
    tasks = ("panoptic", "instance", "semantic")

    @cached_property
    def label_ids(self) -> list[int]:
        """The labelId of the background, of each class, and last of void."""
        names = {c.name: c.name.casefold().replace("_", " ") for c in self.source.classes}
        if unknown := [f"`{name}`" for name, plain in names.items() if plain not in _LABEL_IDS]:
            raise UsageError(
                f"Cityscapes has a fixed list of labels, without {listing(unknown)}",
                hint="--to coco-panoptic and --to masks take any classes",
            )
        ids = (_LABEL_IDS[plain] for plain in names.values())
        return [0, *(label_id if label_id <= LAST_ID else 0 for label_id in ids), 0]

    def write(self, sample: Sample) -> str:
        found, name = sample.segmentation(), sample.name.replace("/", "_")
        stem = f"{self.split}/{name.partition('_')[0] or '_'}/{name}"
        self.output.add_image(
            f"leftImg8bit/{stem}{PHOTO}{sample.image_suffix}", sample.record.image
        )
        labels = found.runs.paint(np.array(self.label_ids)[found.runs.table.labels])
        self.output.write_map(f"gtFine/{stem}{LABEL_IDS}", labels)
        if self.source.task != "semantic":
            ids = encode_cityscapes(labels, self._numbers(sample, found))
            self.output.write_map(f"gtFine/{stem}{INSTANCE_IDS}", ids)
        sample.losses["pixels of background written as unlabeled"] += found.pixels_labelled(0)
        sample.losses["pixels of void borders left out"] += found.border_pixels(on_void=False)
        is_native = self.origin == "cityscapes"
        if is_native and (sample.details.outlines or sample.details.attributes):
            objects = [
                {"label": outline.name, "polygon": _whole(outline.polygon), **outline.attributes}
                for outline in sample.details.outlines
            ]
            document = msgspec.json.encode(sample.details.attributes | {"objects": objects})
            self.output.write(f"gtFine/{stem}{POLYGONS}.json", msgspec.json.format(document))
        note_losses(
            sample, found.segments, *(("source_id", "outlines", "image") if is_native else ())
        )
        return name

    def _numbers(self, sample: Sample, found: Segmentation) -> Array:
        """Each pixel's number within its label, from 1. Crowds and stuff have 0."""
        groups: dict[int, list[int]] = {}
        for position, segment in enumerate(found.segments):
            label_id = self.label_ids[segment.label]
            if segment.id and not segment.crowd and sample.is_thing(segment):
                if label_id and CLASSES[label_id - 1].thing:
                    groups.setdefault(label_id, []).append(position)
                else:
                    sample.losses["instances merged, as their label has none in Cityscapes"] += 1
        numbers: Counter[int] = Counter()
        for label_id, positions in groups.items():
            if len(positions) > IDS_PER_LABEL:
                raise sample.record.error(
                    f"a label can have {IDS_PER_LABEL:,} instances, not {len(positions):,}"
                )
            segments = (found.segments[position] for position in positions)
            own = ((each.source_id or each.id) - label_id * IDS_PER_LABEL + 1 for each in segments)
            assigned = assign_numbers(own, range(1, IDS_PER_LABEL + 1))
            numbers.update(dict(zip(positions, assigned, strict=True)))
        return found.paint([numbers[position] for position in range(len(found.segments))])

    def finish(self, results: Iterator[str]) -> list[str]:
        own = ("id", "thing", "supercategory", "color", "scored")
        return self.uncarried(*(own if self.origin == "cityscapes" else ()))


def _whole(points: list[list[float]]) -> list[list[float]]:
    return [[int(x) if x == int(x) else x for x in point] for point in points]


WRITER = CityscapesWriter
