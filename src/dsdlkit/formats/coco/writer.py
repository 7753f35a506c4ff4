"""What the writers of COCO's two kinds of annotation file share."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import count
from posixpath import basename, dirname, join, splitext
from typing import Any, ClassVar

import msgspec

from dsdlkit.formats.coco.document import Id
from dsdlkit.formats.parsing import parse_json
from dsdlkit.formats.writer import (
    Writer,
    assign_numbers,
    image_name,
    image_suffix,
    safe_path,
    source_name,
    write_list,
)
from dsdlkit.model.annotations import Annotations
from dsdlkit.model.classes import Attributes
from dsdlkit.model.dataset import Dataset
from dsdlkit.model.objects import Object
from dsdlkit.model.sample import Sample

WrittenImage = tuple[Attributes, list[Attributes]]
"""An item of `images`, and its items of `annotations`. Their ids are only wishes so far."""

_LISTS_OF_LVIS = ("neg_category_ids", "not_exhaustive_category_ids")
_NUMBER = re.compile(r"(?:COCO_\w+_)?0*([0-9]{1,18})")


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


def image_ids(dataset: Dataset) -> list[Id]:
    """The ids that a dataset's images get in COCO, and so the ids that results may go by."""
    ids = FreshIds()
    return [ids.claim(_wished_id(sample, keeps_text=_is_coco(dataset))) for sample in dataset.heads]


def _wished_id(sample: Sample, *, keeps_text: bool) -> Id | None:
    """An image's own id, else the number that is its name."""
    if isinstance(sample.image_id, int) or (keeps_text and sample.image_id is not None):
        return sample.image_id
    return number_in(sample.name)


def number_in(name: str) -> int | None:
    """That of a name such as `0042` or `COCO_val2014_000000000042`."""
    found = _NUMBER.fullmatch(name)
    return int(found[1]) if found else None


def category_ids(dataset: Dataset) -> list[int]:
    """The ids that a dataset's classes get in COCO."""
    own = [category.id for category in dataset.categories]
    return assign_numbers(own, range(0 if _is_coco(dataset) and 0 in own else 1, 2**63))


def _is_coco(dataset: Dataset) -> bool:
    return dataset.origin.first_format in ("coco", "coco-panoptic")


class CocoWriter(Writer):
    prefix: ClassVar[str]
    splits_go = "together"
    keeps_namesakes = True
    needs_boxes = True

    @property
    def is_native(self) -> bool:
        return _is_coco(self.dataset)

    @cached_property
    def category_ids(self) -> list[int]:
        return category_ids(self.dataset)

    def add_image(self, read: Annotations, stem: str, *, named_by_text: bool) -> Attributes:
        """Place the photo, and give its item of `images`."""
        facts = dict(read.details.attributes)
        if not self.dataset.classes.labels_by_id:
            stale = [facts.pop(key) for key in _LISTS_OF_LVIS if key in facts]
            read.losses["LVIS's class lists left out, as the classes have new ids"] += len(stale)
        stated = facts.pop("file_name", None) if self.is_native else None
        name = self._file_name(read.sample, stem, stated)
        self.output.add_image(f"{self._photo_folder}/{name}", read.sample.image)
        wish = _wished_id(read.sample, keeps_text=named_by_text)
        own = {"id": wish, "file_name": name, "height": read.size[0], "width": read.size[1]}
        return _overlaid(facts, own, read.losses)

    @property
    def _photo_folder(self) -> str:
        return "images" if self.split == "annotations" else self.split

    def _file_name(self, sample: Sample, stem: str, stated: object) -> str:
        if not isinstance(stated, str):
            return image_name(sample, stem)
        own = splitext(safe_path(stated))[0]
        is_repeated = basename(stem).startswith(f"{basename(own)}_")
        return (join(dirname(own), basename(stem)) if is_repeated else own) + image_suffix(sample)

    def keep(self, sample: Sample, stem: str) -> WrittenImage:
        image = parse_json(sample.row.image, dict)
        if sample.image and sample.image.is_there:
            image["file_name"] = self._file_name(sample, stem, sample.attributes.get("file_name"))
            self.output.add_image(f"{self._photo_folder}/{image['file_name']}", sample.image)
        return image, [parse_json(raw, dict) for _, raw in sample.row.annotations]

    def write_document(self, results: Iterator[WrittenImage], classes: Iterable[int]) -> list[str]:
        """With the classes at some positions. Gives what is lost, like `finish`."""
        images: list[Attributes] = []
        ids = FreshIds()

        def annotations() -> Iterator[Attributes]:
            for image, items in results:
                image["id"] = ids.claim(image["id"])
                images.append(image)
                yield from (item | {"image_id": image["id"]} for item in items)

        sections: dict[str, Any] = {"info": {}, "licenses": []} | self.dataset.origin.attributes
        with self.output.create(f"annotations/{self.prefix}{self.split}.json") as file:
            head = {key: sections[key] for key in sections if key not in ("annotations", "images")}
            head["categories"] = list(map(self._category, classes))
            file.write(msgspec.json.encode(head)[:-1] + b',\n"annotations": ')
            write_list(file, annotations())
            file.write(b',\n"images": ')
            write_list(file, images)
            file.write(b"}\n")
        kept = "thing", "supercategory", "color", "attributes", "info"
        return self.uncarried(*kept, ids=self.category_ids)

    def _category(self, position: int) -> Attributes:
        category = self.dataset.categories[position]
        is_thing = category.thing is not False if "panoptic" in self.tasks else category.thing
        optional = {
            "supercategory": category.supercategory,
            "isthing": None if is_thing is None else int(is_thing),
            "color": category.color,
        }
        facts = {key: value for key, value in category.attributes.items() if key != "name"}
        own = {"id": self.category_ids[position]} | _stated(optional)
        return {"name": source_name(category)} | facts | own


def with_facts(own: Attributes, each: Object, losses: Counter[str]) -> Attributes:
    """COCO's own keys, and those beyond them, which its readers pass over."""
    optional = {"score": each.score, "occluded": each.occluded, "hidden_rle": each.hidden_rle}
    return _overlaid(each.attributes, own | _stated(optional), losses)


def _stated(optional: Attributes) -> Attributes:
    return {key: value for key, value in optional.items() if value is not None}


def _overlaid(attributes: Attributes, own: Attributes, losses: Counter[str]) -> Attributes:
    clashes = sum(attributes[key] != own[key] for key in attributes.keys() & own.keys())
    losses["attributes left out for having the name of one of COCO's keys"] += clashes
    return own | {key: value for key, value in attributes.items() if key not in own}
