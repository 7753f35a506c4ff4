"""The full release of ADE20K. Its JSON files were exported from MATLAB, so their types vary."""

from collections import Counter
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from posixpath import dirname
from typing import Annotated, Any, NamedTuple

import msgspec
import numpy as np

from dsdlkit.errors import DataError
from dsdlkit.findings import Rule
from dsdlkit.formats.folders import Folder, choose_split, find_root, left_out
from dsdlkit.formats.parsing import as_list, parse_json, split_known
from dsdlkit.formats.read_faults import ReadFaults
from dsdlkit.formats.registry import ReadOptions, Request
from dsdlkit.language.syntax.json_file import carried
from dsdlkit.maps import (
    decode_ade20k,
    decode_polygons,
    encode_coco_panoptic,
    encode_rles,
    pair_table,
)
from dsdlkit.maps.arrays import Column
from dsdlkit.maps.decode import decode_packed, decode_plane
from dsdlkit.maps.encodings import ADE20K_HIDDEN, ADE20K_VISIBLE, ade20k_instance_areas
from dsdlkit.maps.rle import empty_rle
from dsdlkit.maps.runs import Plane
from dsdlkit.model.classes import Attributes, Category, Classes, distinct
from dsdlkit.model.dataset import Dataset, Origin
from dsdlkit.model.labels import VOID, Encoding, LabelTable
from dsdlkit.model.maps import Maps
from dsdlkit.model.media import Media
from dsdlkit.model.objects import Object, Outline
from dsdlkit.model.records import Listed, names_of
from dsdlkit.model.sample import Details, Sample
from dsdlkit.storage import MissingFileError, relative_path

_IMAGES = "images/ADE"
_MAP = "_seg.png"
_DISAGREEMENT = f"pixels where an instance file differs from {_MAP}, which was followed"
# An id is `class * 256 + blue`, since an image can have more objects than there are blues.
_BLUES = 256
_FIRST_ID_WITHOUT_PIXELS = 2**24

_Coordinates = list[int | float] | int | float
_Nothing = Annotated[list[Any], msgspec.Meta(max_length=0)] | None
"""MATLAB writes `[]` for an empty value of any type."""
_ClassIndex = Annotated[int, msgspec.Meta(ge=0, le=25 * 256 + 255)]


class _Named(msgspec.Struct, gc=False):
    name: str | _Nothing = None
    name_ndx: _ClassIndex | _Nothing = 0


class _Names(msgspec.Struct):
    object: list[_Named] | _Named = []


class _NamesFile(msgspec.Struct):
    annotation: _Names


class _File(msgspec.Struct):
    annotation: Attributes


class _Polygon(msgspec.Struct):
    x: _Coordinates = []
    y: _Coordinates = []


class _Object(msgspec.Struct):
    id: int
    name: str = ""
    name_ndx: _ClassIndex = 0
    instance_mask: str | None = None
    polygon: Attributes = {}


class _Item(msgspec.Struct):
    """An object or a part, not yet tied to pixels."""

    facts: Object
    outline: Outline
    is_part: bool
    mask_path: str | None


def _names_in(data: bytes) -> dict[int, str]:
    """The name of each `name_ndx` in a file."""
    named = as_list(parse_json(_as_utf8(data), _NamesFile, strict=False).annotation.object)
    pairs = ((item.name_ndx, item.name) for item in named if item.name_ndx)
    return {n: name for n, name in pairs if isinstance(n, int) and isinstance(name, str)}


def _object(value: object) -> _Item:
    if not isinstance(value, dict):
        raise DataError("an object is not a mapping", code=Rule.WRONG_TYPE.code)
    own = _Object.__struct_fields__
    stated = {key: item for key, item in value.items() if key not in own or item not in ([], None)}
    known, facts = split_known(stated, _Object, "an object")
    points, drawing = split_known(known.polygon, _Polygon, f"object {known.id}")
    polygon = [[x, y] for x, y in zip(as_list(points.x), as_list(points.y), strict=False)]
    occluded = facts.pop("occluded") == "yes" if facts.get("occluded") in ("yes", "no") else None
    family = facts["parts"] if isinstance(facts.get("parts"), dict) else {}
    whole = next((each for each in as_list(family.get("ispartof")) if type(each) is int), None)
    found = Object(
        known.name_ndx, source_id=known.id, occluded=occluded, part_of=whole, attributes=facts
    )
    outline = Outline(known.name, polygon, known.id, drawing)
    return _Item(found, outline, bool(family.get("part_level")), known.instance_mask)


def _as_utf8(data: bytes) -> bytes:
    """A few files of the release are in Latin-1."""
    try:
        data.decode()
    except UnicodeDecodeError:
        return data.decode("latin-1").encode()
    return data


def _unpacked(packed: Column) -> tuple[Column, Column]:
    """The class and the blue of each value."""
    labels, blues = decode_ade20k(encode_coco_panoptic(packed[None]))  # This undoes the packing.
    return labels[0].astype(np.int64), blues[0].astype(np.int64)


def _labels(packed: Column) -> Column:
    return _unpacked(packed)[0]


def _ids(packed: Column) -> Column:
    labels, blues = _unpacked(packed)
    return np.where((labels > 0) & (blues > 0), labels * _BLUES + blues, 0)


def _details(goes_on: bool, file: Media, maps: Maps | None) -> Details:
    faults = ReadFaults(goes_on)
    document = file.decode(lambda data: parse_json(_as_utf8(data), _File))
    details = Details(document.annotation, faults=faults.found)
    if not (maps and maps.has_ids):
        return details
    table, areas = maps.table(), Counter[int]()
    for segment, count in zip(table.ids.tolist(), table.counts.tolist(), strict=True):
        areas[segment] += count
    listed = details.attributes.pop("object", [])
    for number, value in enumerate(as_list(listed)):
        with faults.at(file.name, ("annotation", "object", number)[: 2 + isinstance(listed, list)]):
            details.outlines.append((item := _object(value)).outline)
            if item.facts.label:
                _add(item, _drawn(item, file, maps), maps, areas, details)
            else:
                details.losses["objects of class 0, of which only the outline is kept"] += 1
    with faults.at(file.name):
        carried(details.attributes)
    return details


class _Drawn(NamedTuple):
    """An object as its instance file has it. An image has dozens, so they stay runs."""

    plane: Plane
    visible_area: int
    hidden_area: int | None
    """None if it is only an outline."""

    @classmethod
    def decoded(cls, data: bytes) -> "_Drawn":
        plane = decode_plane(data)
        return cls(plane, *ade20k_instance_areas(plane))


def _add(item: _Item, drawn: _Drawn, maps: Maps, unclaimed: Counter[int], details: Details) -> None:
    facts, rles = item.facts, encode_rles(drawn.plane) if item.is_part or drawn.hidden_area else {}
    if drawn.hidden_area:
        facts = facts.but(hidden_rle=rles[ADE20K_HIDDEN])
    if item.is_part:
        details.parts.append(facts.but(mask=rles.get(ADE20K_VISIBLE) or empty_rle(*maps.size)))
        return
    # Nothing says which blue is whose, except that their pixels coincide.
    shared = _pixels_by_id(maps, drawn.plane, facts.label)
    if number := next((found for found, _ in shared.most_common() if found in unclaimed), 0):
        facts = facts.but(attributes=facts.attributes | {"blue": number % _BLUES})
    number = number or _FIRST_ID_WITHOUT_PIXELS + len(details.segments)
    differing = unclaimed.pop(number, 0) + drawn.visible_area - 2 * shared[number]
    if drawn.hidden_area is not None:
        details.losses[_DISAGREEMENT] += differing
    details.segments.append(facts.but(id=number))


def _drawn(item: _Item, beside: Media, maps: Maps) -> _Drawn:
    """In a copy without instance files, all of an outline is taken to be visible."""
    if item.mask_path:
        file = replace(beside, path=f"{dirname(beside.path)}/{relative_path(item.mask_path)}")
        with suppress(MissingFileError):
            drawn = file.decode(_Drawn.decoded)
            if drawn.plane.shape != maps.size:
                raise DataError(
                    f"this differs in size from {maps.files[0]}",
                    file=file.name,
                    code=Rule.SIZE_MISMATCH.code,
                )
            return drawn
    inside = decode_polygons([item.outline.polygon], *maps.size)
    return _Drawn(inside * np.uint8(ADE20K_VISIBLE), int(np.count_nonzero(inside)), None)


def _pixels_by_id(maps: Maps, drawn: Plane, label: int) -> Counter[int]:
    """How much of an object's visible part lies on each instance of one class."""
    pairs = pair_table(maps.planes[0], drawn)
    inside = pairs.values[1] == ADE20K_VISIBLE
    found: Counter[int] = Counter()
    table = maps.decode((pairs.values[0][inside],), pairs.counts[inside])
    for under, segment, count in zip(*(column.tolist() for column in table), strict=True):
        if segment and under == label:
            found[segment] += count
    return found


def locate(path: Path, options: ReadOptions) -> Path | None:
    return find_root(path, _IMAGES)


def splits(path: Path, options: ReadOptions) -> list[str]:
    return Folder(path).folders(_IMAGES)


def read(request: Request) -> Dataset:
    root = Folder(request.path, request.options.follow_links)
    task = request.choose_task(["semantic", "instance"])
    split = choose_split(root.folders(_IMAGES), request.split, root.path)
    every = [f"{_IMAGES}/{path}" for path in root.walk(_IMAGES, (_MAP, ".json"))]
    own = [path for path in every if path.startswith(f"{_IMAGES}/{split}/")]
    stems = [path.removesuffix(_MAP) for path in own if path.endswith(_MAP)]
    if not stems:
        raise DataError(f"no *{_MAP} is in here", file=root.path / _IMAGES / split)
    paired = {f"{stem}.json" for stem in stems}
    bare = [path for path in own if path.endswith(".json") and path not in paired]
    root.report_unpaired(bare, f"*{_MAP}", request.faults)
    categories = _classes(root, [path for path in every if path.endswith(".json")], request.faults)
    classes = Classes.converted(categories, background=False)
    table = LabelTable(
        {0: VOID} | classes.labels_by_id, "class {} is named in none of the JSON files"
    )
    encoding = Encoding(table, read_labels=decode_packed, unpack_labels=_labels, unpack_ids=_ids)

    def sample(name: str, stem: str) -> Sample:
        photo, both, facts = (root.media(stem + end) for end in (".jpg", _MAP, ".json"))
        details = partial(_details, request.faults.goes_on, facts)
        return Sample(
            name,
            photo,
            both,
            both,
            image_id=name,
            encoding=encoding,
            details=details,
            sidecar=facts,
        )

    samples = list(map(sample, names_of([f"{stem}.jpg" for stem in stems]), stems))
    origin = Origin(
        location=str(root.path),
        split=split,
        notes=left_out(names_of(bare), "image", f"with no *{_MAP}"),
        has_instances=True,
        inputs=(root.path / _IMAGES,),
    )
    return Dataset(classes, Listed(samples), task, "map", origin)


def _classes(root: Folder, files: list[str], faults: ReadFaults) -> tuple[Category, ...]:
    """The classes of all splits, so that every split gets the same domain."""
    names: dict[int, str] = {}
    for path in reversed(files):
        try:
            names |= root.media(path).decode(_names_in)
        except DataError:
            if not faults.goes_on:  # Else reading its sample reports it.
                raise
    if not names:
        raise DataError("no JSON file in here names a class", file=root.path / _IMAGES)
    return distinct(
        [
            Category(names.get(index, f"unused {index}"), index, placeholder=index not in names)
            for index in range(1, max(names) + 1)
        ]
    )
