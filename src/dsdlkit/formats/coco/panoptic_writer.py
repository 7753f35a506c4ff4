"""Write COCO's panoptic annotations."""

from collections.abc import Iterator

from dsdlkit.formats.coco.annotations import with_facts
from dsdlkit.formats.coco.panoptic import PREFIX
from dsdlkit.formats.coco.writer import CocoWriter, Result
from dsdlkit.formats.model import Attributes, Entry
from dsdlkit.formats.sample import Sample
from dsdlkit.formats.writer import assign_numbers, note_losses
from dsdlkit.maps import Region, encode_coco_panoptic, encode_rgb, regions

_SEGMENT_IDS = range(1, 2**24)


class PanopticWriter(CocoWriter):
    tasks = ("panoptic", "instance")
    only_scored = True  # It cannot mark a class as unscored, and PQ would count it.
    prefix = PREFIX

    def write(self, sample: Sample) -> Result:
        found = sample.segmentation()
        ids = assign_numbers(map(self._own_id, found.segments), _SEGMENT_IDS)
        pixels = found.paint(ids)
        png = encode_rgb(encode_coco_panoptic(pixels))
        self.output.write(f"annotations/{PREFIX}{self.split}/{sample.name}.png", png)
        drawn = regions(pixels)
        segments = [
            self._segment(sample, segment, segment_id, drawn[segment_id])
            for segment, segment_id in zip(found.segments, ids, strict=True)
            if segment_id in drawn
        ]
        losses = sample.losses
        losses["segments left out for having no pixels"] += len(ids) - len(segments)
        losses["pixels of background made void"] += found.pixels_labelled(0)
        losses["pixels of void borders made void"] += found.border_pixels(on_void=False)
        note_losses(sample, (), "image")
        image = self.add_image(sample, named_by_text=self.is_native or self.origin == "cityscapes")
        return image, [{"file_name": f"{sample.name}.png", "segments_info": segments}]

    def _segment(self, sample: Sample, segment: Entry, number: int, drawn: Region) -> Attributes:
        is_stale = segment.area not in (None, drawn.area)
        sample.losses["stored areas replaced by the number of pixels"] += is_stale
        own = {
            "id": number,
            "category_id": self.category_ids[segment.label - 1],
            "iscrowd": int(segment.crowd),
            "area": drawn.area,
            "bbox": segment.bbox or drawn.box,
        }
        return with_facts(own, segment, sample.losses)

    def _own_id(self, segment: Entry) -> int:
        """As in Cityscapes' own panoptic files, what has no number goes by its class's id."""
        return segment.source_id or segment.id or self.category_ids[segment.label - 1]

    def finish(self, results: Iterator[Result]) -> list[str]:
        self.write_document(results, range(len(self.source.classes)))
        return self.uncarried()


WRITER = PanopticWriter
