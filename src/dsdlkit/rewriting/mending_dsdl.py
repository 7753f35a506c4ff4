"""The repairs of a DSDL dataset in its own struct, whose values may break their schema."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain
from posixpath import splitext
from typing import Any, NamedTuple

import msgspec

from dsdlkit.errors import DataError, Safety
from dsdlkit.formats.folders import MAP_SUFFIXES
from dsdlkit.language import Domain, Samples, Slot
from dsdlkit.language.domains import domain_name, dotted_classes
from dsdlkit.language.expressions import parse_type
from dsdlkit.language.faults import Steps, dotted
from dsdlkit.language.problems import rings_of
from dsdlkit.language.resolver import respelled
from dsdlkit.language.roles import ObjectFields, Roles
from dsdlkit.language.spec import Role
from dsdlkit.language.syntax.json_file import Number
from dsdlkit.maps import check_rle, encode_map
from dsdlkit.maps.arrays import Size
from dsdlkit.maps.rle import with_whole_size
from dsdlkit.model.classes import Attributes, Classes
from dsdlkit.model.labels import Encoding
from dsdlkit.model.media import Media
from dsdlkit.model.objects import Object
from dsdlkit.model.records import Records
from dsdlkit.model.sample import Sample
from dsdlkit.model.structs import Stored, Struct, StructReader, is_locator
from dsdlkit.rewriting.mending import Mender, OpenMap
from dsdlkit.storage import relative_path

_Point = tuple[Number, Number]


@dataclass(frozen=True, eq=False)
class WrittenRecords(Records):
    """Each sample only as its file has it, right or wrong."""

    values: Samples
    numbers: Sequence[int]
    reader: StructReader

    def __len__(self) -> int:
        return len(self.values)

    def __iter__(self) -> Iterator[Sample]:
        for head, value in zip(self.heads(), self.values.as_written(), strict=True):
            yield head.but(stored=Stored(value, self.reader, self.reader.relabel))

    def take(self, positions: Sequence[int]) -> Records:
        numbers = [self.numbers[at] for at in positions]
        return WrittenRecords(self.values.take(positions), numbers, self.reader)

    def heads(self) -> Sequence[Sample]:
        return [Sample(f"sample {number}", file=self.reader.file) for number in self.numbers]


class _Cell(NamedTuple):
    """The place of one value in a sample."""

    holder: Any
    key: Any
    steps: Steps

    @property
    def value(self) -> Any:
        return self.holder.get(self.key) if isinstance(self.holder, dict) else self.holder[self.key]

    def put(self, value: Any) -> None:
        self.holder[self.key] = value

    def below(self, own: Slot, slot: Slot | None) -> "list[_Cell]":
        """Those of `slot`, if this is a cell of `own`. A field that is absent has one too."""
        cells = [self] if slot else []
        for step in slot.steps[len(own.steps) :] if slot else ():
            cells = [
                _Cell(cell.value, key, (*cell.steps, key))
                for cell in cells
                if isinstance(cell.value, list if step is None else dict)
                for key in (range(len(cell.value)) if step is None else [step])
            ]
        return cells


class ValueMender:
    """Changes one sample, or the global information, in place. New files stand in it as `Media`."""

    def __init__(
        self, mender: Mender, stored: Stored, struct: Struct, roles: Roles, name: str
    ) -> None:
        self._mender, self._struct, self._roles, self._name = mender, struct, roles, name
        self._stored, self._top = stored, _Cell([stored.value], 0, ())
        self._sizes: dict[tuple[Slot, Steps], Size | None] = {}

    def mended(self) -> Stored:
        root = self._roles.root
        for slot in root.walk():
            for cell in self._cells(slot) if slot.names_file or slot.kind == Role.LABEL else ():
                if slot.names_file:
                    self._path(cell)
                elif slot.domain:
                    self._label(cell, slot.domain)
        slots = root.find(Role.LABEL_MAP) + root.find(Role.INSTANCE_MAP)
        opened = ((s, cell, self._open(s, cell)) for s in slots for cell in self._cells(s))
        maps = [(slot, cell, each) for slot, cell, each in opened if each]
        for slot in root.find(Role.IMAGE):
            for cell in self._cells(slot):
                key = slot, cell.steps[: len(slot.scope.steps)]
                own = (each.size for s, at, each in maps if self._image_of(s, at) == key)
                if file := self._file(cell):
                    photo, self._sizes[key] = self._mender.photo(
                        file, next(own, self._stated_size(key))
                    )
                    self._replace(cell, file, photo)
        for slot, cell, each in maps:
            self._close(slot, cell, each)
        for kind in self._roles.drawn:
            for cell in reversed(self._cells(kind.label.scope)):
                self._object(kind, cell)
        for cell in chain.from_iterable(map(self._cells, root.find(Role.POLYGON))):
            self._polygon(cell)
        return replace(self._stored, value=self._top.value)

    def _cells(self, slot: Slot) -> list[_Cell]:
        return [cell for cell in self._top.below(self._roles.root, slot) if cell.value is not None]

    def _where(self, cell: _Cell) -> str:
        return f"{self._name}, `{dotted(cell.steps)}`" if cell.steps else self._name

    def _file(self, cell: _Cell) -> Media | None:
        return self._stored.reader.media(cell.value) if is_locator(cell.value) else None

    def _locate(self, cell: _Cell, file: str | Media) -> None:
        cell.put(cell.value | {"$loc": file} if isinstance(cell.value, dict) else file)

    def _path(self, cell: _Cell) -> None:
        if (file := self._file(cell)) and (found := self._mender.found(file)).is_there:
            if found is file and "\\" in file.path:
                self._mender.may("safe", file.name, "named with forward slashes")
            self._locate(cell, relative_path(found.path))

    def _replace(self, cell: _Cell, old: Media, new: Media) -> None:
        """A file of another type keeps its stem, by which predictions are paired."""
        stem, suffix = splitext(old.path)
        namesakes = (
            replace(old, path=stem + each) for each in MAP_SUFFIXES if each != suffix.lower()
        )
        cased = (
            replace(old, path=stem + each) for each in {suffix.lower(), suffix.upper()} - {suffix}
        )
        if new.path != old.path and (
            any(each.is_there or each.respelled() for each in namesakes)
            or any(each.is_there and each.read() != old.read() for each in cased)
        ):
            new = replace(new, path=f"from-{suffix[1:]}/{new.path}")
        if new is not old:
            self._locate(cell, new)

    def _label(self, cell: _Cell, domain: Domain) -> None:
        label, mender, where = cell.value, self._mender, self._where(cell)
        if type(label) is int:
            mender.seen.indices[domain.name].add(label)
            if domain.name in mender.plan.indices_from_0 and mender.may(
                "unsafe", where, f"{label + 1}, counted from 1"
            ):
                cell.put(label + 1)
        elif isinstance(label, str):
            index = domain.index_of(label)
            fix: Safety = "safe" if index else "unsafe"
            if index is None:
                index = domain.index_of(domain.meant(label) or 0)
            elif not (domain.bracketed or label in domain.short_spellings):
                return
            name = self._names(domain)[index - 1] if index else label
            if name != label and mender.may(fix, where, f"`{name}`, in place of `{label}`"):
                cell.put(name)

    def _names(self, domain: Domain) -> Sequence[str]:
        """Its classes as the copy has them."""
        is_respelled = domain.bracketed and domain.name in self._struct.definitions
        return self._struct.definitions[domain.name]["classes"] if is_respelled else domain.classes

    def _encoding(self, domain: Domain) -> Encoding:
        if domain is self._stored.reader.roles.domain:
            return self._stored.reader.encoding
        return Classes.of_domain(domain, self._struct.settings).encoding()

    def _open(self, slot: Slot, cell: _Cell) -> OpenMap | None:
        if isinstance(cell.value, list):
            with suppress(DataError):
                rows = self._stored.reader.media(_as(cell.value, list[list[int]]) or [])
                return OpenMap(rows, rows.plane())
        if (file := self._file(cell)) and slot.domain:
            return self._mender.label_map(file, self._encoding(slot.domain), slot.name)
        return self._mender.instance_map(file, None) if file else None

    def _close(self, slot: Slot, cell: _Cell, opened: OpenMap) -> None:
        if slot.domain and slot not in self._roles.listed_maps:
            self._mender.count_from_1(opened, self._encoding(slot.domain), slot.domain.name)
        if size := self._size_around(slot, cell):
            self._mender.fit(opened, size)
        if opened.is_changed and opened.file.is_array:
            cell.put(opened.values.tolist())
        elif opened.is_changed:
            content, suffix = encode_map(opened.values, opened.palette)
            stem, own = splitext(opened.file.path)
            path = stem + (own if own.lower() == suffix else suffix)
            self._replace(cell, opened.file, Media(None, path, content=content))

    def _image_of(self, slot: Slot, cell: _Cell) -> tuple[Slot, Steps] | None:
        image = self._roles.image_of(slot)
        return (image, cell.steps[: len(image.scope.steps)]) if image else None

    def _size_around(self, slot: Slot, cell: _Cell) -> Size | None:
        image = self._image_of(slot, cell)
        return image and self._sizes.get(image)

    def _stated_size(self, image: tuple[Slot, Steps]) -> Size | None:
        """What an `ImageShape` beside a photo says, or else one of its RLEs."""
        root = self._roles.root
        rles = root.find(Role.RLE) + root.find(Role.UNCHECKED_RLE)
        for slot in (*image[0].siblings(Role.SHAPE), *rles):
            for cell in (
                each for each in self._cells(slot) if each.steps[: len(image[1])] == image[1]
            ):
                is_shape = slot.kind == Role.SHAPE
                stated = cell.value if is_shape else (_as(cell.value, dict) or {}).get("size")
                if size := _as(stated, tuple[int, int]):
                    return (
                        (size[1], size[0]) if slot.argument("mode") == "wh" else (size[0], size[1])
                    )
        return None

    def _object(self, kind: ObjectFields, item: _Cell) -> None:
        if not kind.is_measurable:
            return

        def cells(slot: Slot | None) -> list[_Cell]:
            return item.below(kind.label.scope, slot)

        def only(slot: Slot | None) -> _Cell:
            return next(iter(cells(slot)), _Cell({}, None, ()))

        drawn = [*cells(kind.polygon), *cells(kind.polygons and kind.polygons.children[0])]
        polygons = [rings_of(cell.value or []) for cell in drawn]
        box, area, rle = only(kind.box), only(kind.facts.get("area")), only(kind.rle).value
        is_by_corners = bool(kind.box and kind.box.argument("mode") == "xyxy")
        stated = None if box.value is None else _as(box.value, list[Number]) or []
        if stated and len(stated) == 4 and is_by_corners:
            stated[2:] = stated[2] - stated[0], stated[3] - stated[1]
        with suppress(DataError):
            if None in polygons:
                return
            rings = [ring for each in polygons for ring in each or ()]
            mask = rle and check_rle(with_whole_size(rle))
            old = Object(0, mask, area=_as(area.value, Number), polygon=rings, bbox=stated)
            new = self._mender.measured(
                old,
                self._size_around(kind.label, item),
                self._where(item),
                needs_box=bool(kind.box and not kind.box.optional),
                needs_area="area" in kind.facts and not kind.facts["area"].optional,
            )
            if new is None:
                del item.holder[item.key]
                return
            if new.bbox and new.bbox != old.bbox:
                x, y, width, height = new.bbox
                box.put(
                    [x, y, round(x + width, 6), round(y + height, 6)] if is_by_corners else new.bbox
                )
            if new.area != old.area:
                area.put(new.area)

    def _polygon(self, cell: _Cell) -> None:
        if (rings := rings_of(cell.value)) is None:
            return
        where, is_paired = self._where(cell), _as_points(cell.value) is not None
        if not is_paired:
            self._mender.may("safe", where, "its numbers paired as points")
        kept = self._mender.rings(rings, where, may_be_short=False)
        if len(kept) < len(rings) or not is_paired:
            cell.put([list(map(list, zip(ring[::2], ring[1::2], strict=True))) for ring in kept])


def photo_in(stored: Stored) -> Media | None:
    roles = stored.reader.roles
    cells = _Cell([stored.value], 0, ()).below(roles.root, roles.image)
    return next((stored.reader.media(each.value) for each in cells if is_locator(each.value)), None)


def _as(value: Any, type_: Any) -> Any:
    """The value if it is of that type, or else None."""
    with suppress(msgspec.ValidationError):
        return msgspec.convert(value, type_)
    return None


def _as_points(polygon: Any) -> list[list[_Point]] | None:
    rings: list[list[_Point]] | None = _as(polygon, list[list[_Point]])
    return _as([polygon], list[list[_Point]]) if rings is None else rings


def in_todays_spelling(struct: Struct, mender: Mender) -> Struct:
    spec, file = struct.sample_type.spec, "the definitions"
    comments, facts = dict(struct.comments or {}), dict(struct.settings.get("classes") or {})

    def of_type(written: Any, where: str) -> Any:
        new = respelled(old := parse_type(written), spec, struct.definitions)
        if new != old:
            mender.may("safe", f"{file}, `{where}`", f"`{new}`, in place of `{old}`")
        return written if new == old else str(new)

    def of_struct(key: str, body: Attributes) -> Attributes:
        fields = body["$fields"]
        marked = [
            name for name in fields if ("optional", True) in parse_type(fields[name]).arguments
        ]
        optional = list(dict.fromkeys([*body.get("$optional", ()), *marked]))
        fields = {name: of_type(written, f"{key}.{name}") for name, written in fields.items()}
        return body | {"$fields": fields} | ({"$optional": optional} if marked else {})

    definitions = {}
    for key, body in struct.definitions.items():
        name = domain_name(key)
        if body["$def"] == "struct":
            definitions[key] = of_struct(key, body)
        elif name != key and (classes := dotted_classes(body["classes"], spec)):
            mender.may("safe", f"{file}, `{name}`", "parents as in `parent.name`")
            definitions[name] = body | {"classes": classes}
            for written, new in zip(body["classes"], classes, strict=True):
                old = str(written).partition("[")[0].strip()
                facts |= {new: facts.pop(old)} if old in facts else {}
                comments[name, new] = comments.get((name, old), "")
        else:
            definitions[key] = body
    data = {key: of_type(written, key) for key, written in struct.header["data"].items()}
    return replace(
        struct,
        header=struct.header | {"data": data},
        definitions=definitions,
        comments=comments,
        settings=struct.settings | ({"classes": facts} if facts else {}),
    )
