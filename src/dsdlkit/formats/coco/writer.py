"""What the writers of COCO's two kinds of annotation file share."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import count
from typing import Any, ClassVar

import msgspec

from dsdlkit.formats.coco.annotations import overlaid
from dsdlkit.formats.coco.document import Id
from dsdlkit.formats.model import Attributes
from dsdlkit.formats.output import safe_path, write_list
from dsdlkit.formats.sample import Sample
from dsdlkit.formats.writer import Writer, assign_numbers

Result = tuple[Attributes, list[Attributes]]
"""An item of `images`, and its items of `annotations`. Their ids are only wishes so far."""


class FreshIds:
    """Hands out each id that is wished for once, and otherwise the lowest number unused."""

    def __init__(self) -> None:
        self.refused = 0
        self._used: set[Id] = set()
        self._free = (number for number in count(1) if number not in self._used)

    def claim(self, wish: Id | None) -> Id:
        self.refused += wish in self._used
        chosen = next(self._free) if wish is None or wish in self._used else wish
        self._used.add(chosen)
        return chosen


class CocoWriter(Writer):
    prefix: ClassVar[str]

    @property
    def is_native(self) -> bool:
        return self.origin in ("coco", "coco-panoptic")

    @cached_property
    def category_ids(self) -> list[int]:
        own = (category.id for category in self.source.classes)
        return assign_numbers(own, range(0 if self.is_native else 1, 2**63))

    def add_image(self, sample: Sample, *, named_by_text: bool) -> Attributes:
        """Place the photo, and give its item of `images`."""
        facts, own_id = dict(sample.details.attributes), sample.record.image_id
        stated = facts.pop("file_name", None) if self.is_native else None
        name = safe_path(stated) if isinstance(stated, str) else sample.image_name
        self.output.add_image(f"{self.split}/{name}", sample.record.image)
        wish = own_id if named_by_text or isinstance(own_id, int) else None
        own = {"id": wish, "file_name": name, "height": sample.size[0], "width": sample.size[1]}
        return overlaid(facts, own, sample.losses)

    def write_document(self, results: Iterator[Result], categories: Iterable[int]) -> None:
        images: list[Attributes] = []
        image_ids = FreshIds()

        def annotations() -> Iterator[Attributes]:
            for image, items in results:
                image["id"] = image_ids.claim(image["id"])
                images.append(image)
                yield from (item | {"image_id": image["id"]} for item in items)

        sections: dict[str, Any] = {"info": {}, "licenses": []} | self.source.attributes
        with self.output.create(f"annotations/{self.prefix}{self.split}.json") as file:
            head = {key: sections[key] for key in sections if key not in ("annotations", "images")}
            head["categories"] = list(map(self._category, categories))
            file.write(msgspec.json.encode(head)[:-1] + b',\n"annotations": ')
            write_list(file, annotations())
            file.write(b',\n"images": ')
            write_list(file, images)
            file.write(b"}\n")

    def _category(self, position: int) -> Attributes:
        category = self.source.classes[position]
        is_thing = category.thing is not False if "panoptic" in self.tasks else category.thing
        optional = {
            "supercategory": category.supercategory,
            "isthing": None if is_thing is None else int(is_thing),
            "color": category.color,
        }
        stated = {key: value for key, value in optional.items() if value is not None}
        return {
            "name": category.name,
            **category.attributes,
            "id": self.category_ids[position],
        } | stated

    def uncarried(self, *kept: str) -> list[str]:
        same_ids = all(
            c.id in (None, n) for c, n in zip(self.source.classes, self.category_ids, strict=True)
        )
        own = ("thing", "supercategory", "color", "attributes", "info")
        return super().uncarried(*own, *kept, *["id"] * same_ids)
