"""The JSON file beside each ADE20K image. It was exported from MATLAB, so its types vary."""

from typing import Annotated, Any, TypeVar

import msgspec

from dsdlkit.formats.model import Attributes, Entry, Outline
from dsdlkit.formats.parsing import carried, parse_json, split_known

Item = TypeVar("Item")
Numbers = list[int | float] | int | float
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
    x: Numbers = []
    y: Numbers = []


class _Object(msgspec.Struct):
    id: int
    name: str = ""
    name_ndx: _ClassIndex = 0
    instance_mask: str | None = None
    polygon: Attributes = {}


class AdeObject(msgspec.Struct):
    """An object or a part, not yet tied to pixels."""

    entry: Entry
    outline: Outline
    is_part: bool
    mask_path: str | None


def read_names(data: bytes) -> dict[int, str]:
    """The name of each `name_ndx` in a file."""
    named = _several(parse_json(_as_utf8(data), _NamesFile, strict=False).annotation.object)
    pairs = ((item.name_ndx, item.name) for item in named if item.name_ndx)
    return {n: name for n, name in pairs if isinstance(n, int) and isinstance(name, str)}


def read_annotation(data: bytes) -> Attributes:
    return parse_json(_as_utf8(data), _File).annotation


def take_objects(annotation: Attributes) -> list[AdeObject]:
    objects = [_object(value) for value in _several(annotation.pop("object", []))]
    carried(annotation)
    return objects


def _object(value: Attributes) -> AdeObject:
    own = _Object.__struct_fields__
    stated = {key: item for key, item in value.items() if key not in own or item not in ([], None)}
    known, facts = split_known(stated, _Object, "an object")
    points, drawing = split_known(known.polygon, _Polygon, f"object {known.id}")
    polygon = [[x, y] for x, y in zip(_several(points.x), _several(points.y), strict=False)]
    entry = Entry(known.name_ndx, source_id=known.id, attributes=facts)
    if facts.get("occluded") in ("yes", "no"):
        entry.occluded = facts.pop("occluded") == "yes"
    family = facts["parts"] if isinstance(facts.get("parts"), dict) else {}
    wholes = [whole for whole in _several(family.get("ispartof")) if type(whole) is int]
    entry.part_of = wholes[0] if wholes else None
    outline = Outline(known.name, polygon, known.id, drawing)
    return AdeObject(entry, outline, bool(family.get("part_level")), known.instance_mask)


def _several(value: list[Item] | Item) -> list[Item]:
    return value if isinstance(value, list) else [value]


def _as_utf8(data: bytes) -> bytes:
    """A few files of the release are in Latin-1."""
    try:
        data.decode()
    except UnicodeDecodeError:
        return data.decode("latin-1").encode()
    return data
