"""Read the full release of ADE20K."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from posixpath import dirname

import numpy as np

from dsdlkit.errors import DataError
from dsdlkit.formats.ade.annotation import AdeObject, read_annotation, read_names, take_objects
from dsdlkit.formats.classes import distinct
from dsdlkit.formats.folders import Folder, choose_split, choose_task, find_root, keys_of
from dsdlkit.formats.model import Category, Details, Record, Source, void_for
from dsdlkit.formats.options import ReadOptions
from dsdlkit.formats.pixels import VOID, Column, Maps, decode_packed
from dsdlkit.formats.registry import Request
from dsdlkit.maps import (
    decode_ade20k,
    decode_ade20k_instance,
    decode_map,
    decode_polygons,
    encode_coco_panoptic,
    encode_rle,
    pair_table,
)
from dsdlkit.maps.arrays import Mask
from dsdlkit.storage import MissingFileError, relative_path

_IMAGES = "images/ADE"
_MAP = "_seg.png"
_DISAGREEMENT = f"pixels where an instance file differs from {_MAP}, which was followed"
# An id is `class * 256 + blue`, since an image can have more objects than there are blues.
_BLUES = 256
_FIRST_ID_WITHOUT_PIXELS = 2**24


@dataclass(frozen=True, slots=True)
class AdeRecord(Record):
    root: Folder
    stem: str
    class_count: int
    has_ids: bool

    def read_maps(self) -> Maps:
        png = self.root.media(self.stem + _MAP)
        return Maps((png.decode(decode_packed),), (png.name,), self._decode, self.has_ids)

    def _decode(self, values: tuple[Column, ...], counts: Column) -> tuple[Column, Column]:
        colours = encode_coco_panoptic(values[0][None])  # This undoes the packing.
        labels, blues = (column[0].astype(np.int64) for column in decode_ade20k(colours))
        if labels.max(initial=0) > self.class_count:
            raise DataError(f"class {labels.max()} is named in none of the JSON files")
        numbered = (labels > 0) & (blues > 0) & self.has_ids
        return np.where(labels > 0, labels, VOID), np.where(numbered, labels * _BLUES + blues, 0)

    def read_details(self, maps: Maps | None) -> Details:
        file = self.root.media(f"{self.stem}.json")
        details = Details(file.decode(read_annotation))
        if maps and self.has_ids:
            try:
                objects = take_objects(details.attributes)
            except DataError as error:
                raise DataError(error.message, file=file.name) from None
            areas: Counter[int] = Counter()
            for _, segment, count in zip(*(c.tolist() for c in maps.table()), strict=True):
                areas[segment] += count
            for item in objects:
                self._add(item, maps, areas, details)
        return details

    def _add(self, item: AdeObject, maps: Maps, unclaimed: Counter[int], details: Details) -> None:
        entry = item.entry
        details.outlines.append(item.outline)
        if not entry.label:
            details.losses["objects of class 0, of which only the outline is kept"] += 1
            return
        visible, hidden = self._masks(item, maps)
        if hidden is not None and hidden.any():
            entry.hidden_rle = encode_rle(hidden)
        if item.is_part:
            entry.rle = encode_rle(visible)
            details.parts.append(entry)
            return
        # Nothing says which blue is whose, except that their pixels coincide.
        shared = _pixels_by_id(maps, visible, entry.label)
        entry.id = next((found for found, _ in shared.most_common() if found in unclaimed), 0)
        if entry.id:
            entry.attributes["blue"] = entry.id % _BLUES
        entry.id = entry.id or _FIRST_ID_WITHOUT_PIXELS + len(details.segments)
        differing = unclaimed.pop(entry.id, 0) + int(visible.sum()) - 2 * shared[entry.id]
        if hidden is not None:
            details.losses[_DISAGREEMENT] += differing
        details.segments.append(entry)

    def _masks(self, item: AdeObject, maps: Maps) -> tuple[Mask, Mask | None]:
        """The visible and hidden pixels or, in a copy without instance files, the outline's."""
        if item.mask_path:
            file = self.root.media(f"{dirname(self.stem)}/{relative_path(item.mask_path)}")
            try:
                visible, hidden = file.decode(lambda data: decode_ade20k_instance(decode_map(data)))
            except MissingFileError:
                pass
            else:
                if visible.shape != maps.size:
                    raise DataError(f"this differs in size from {maps.files[0]}", file=file.name)
                return visible, hidden
        return decode_polygons([item.outline.polygon], *maps.size), None


def _pixels_by_id(maps: Maps, mask: Mask, label: int) -> Counter[int]:
    """How much of `mask` lies on each instance of one class."""
    pairs = pair_table(maps.planes[0][mask][None])
    found: Counter[int] = Counter()
    table = maps.decode(tuple(pairs.values), pairs.counts)
    for under, segment, count in zip(*(column.tolist() for column in table), strict=True):
        if segment and under == label:
            found[segment] += count
    return found


def locate(path: Path, options: ReadOptions) -> Path | None:
    return find_root(path, _IMAGES)


def read(request: Request) -> Source:
    root = Folder(request.path, request.options.follow_links)
    task = choose_task(["semantic", "instance"], request.tasks, root.path)
    split = choose_split(root.folders(_IMAGES), request.split, root.path)
    every = [f"{_IMAGES}/{path}" for path in root.walk(_IMAGES, (_MAP, ".json"))]
    stems = [
        path[: -len(_MAP)]
        for path in every
        if path.startswith(f"{_IMAGES}/{split}/") and path.endswith(_MAP)
    ]
    if not stems:
        raise DataError(f"no *{_MAP} is in here", file=root.path / _IMAGES / split)
    classes = _classes(root, [path for path in every if path.endswith(".json")])
    photos = [f"{stem}.jpg" for stem in stems]
    records = [
        AdeRecord(key, root.media(photo), key, None, root, stem, len(classes), task == "instance")
        for key, photo, stem in zip(keys_of(photos), photos, stems, strict=True)
    ]
    return Source(
        "ade20k",
        str(root.path),
        task,
        "map",
        classes,
        records,
        split,
        void=void_for(len(classes)),
        background=False,
        has_instances=True,
        inputs=(root.path / _IMAGES,),
    )


def _classes(root: Folder, files: list[str]) -> tuple[Category, ...]:
    """The classes of all splits, so that every split gets the same domain."""
    names: dict[int, str] = {}
    for path in reversed(files):
        names |= root.media(path).decode(read_names)
    if not names:
        raise DataError("no JSON file in here names a class", file=root.path / _IMAGES)
    return distinct(
        [
            Category(names.get(index, f"unused {index}"), index, placeholder=index not in names)
            for index in range(1, max(names) + 1)
        ]
    )
