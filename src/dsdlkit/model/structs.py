"""Samples in their author's own struct: reading them into the model, and writing them back."""

from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache, partial
from itertools import chain
from typing import Any

import msgspec
import numpy as np

from dsdlkit.errors import DataError
from dsdlkit.findings import Rule
from dsdlkit.language import Domain, Samples, Slot
from dsdlkit.language.documents import Comments
from dsdlkit.language.roles import Choices, ObjectFields, Roles
from dsdlkit.language.spec import Role
from dsdlkit.language.syntax.json_file import carried
from dsdlkit.language.types import ListType, StructType, Type, with_domain
from dsdlkit.maps import encode_rles
from dsdlkit.maps.arrays import Integers, Size
from dsdlkit.maps.decode import decode_strided
from dsdlkit.maps.rle import with_whole_size
from dsdlkit.model.classes import Attributes, Classes
from dsdlkit.model.labels import BYTE_MAX, VOID, Encoding, LabelTable
from dsdlkit.model.maps import Maps
from dsdlkit.model.media import Media
from dsdlkit.model.objects import Object, Outline, joined
from dsdlkit.model.records import Records, names_of, stem_of
from dsdlkit.model.sample import Details, LazyObjects, Sample
from dsdlkit.storage import MediaRoot
from dsdlkit_generated.support import as_rings

_FIRST_PAINTED_ID = 2**31
"""A segment that has an RLE gets an id from here on, above all that a map can hold."""
_TYPES_OF_FACTS = {"crowd": bool, "occluded": bool, "source_id": int, "id": int, "part_of": int}
GONE = object()
"""Stands for a value whose class has become void."""


@dataclass(frozen=True, eq=False)
class StructReader:
    """Reads one dataset's plain values, which it leaves as they are."""

    roles: Roles
    encoding: Encoding
    root: MediaRoot
    follow_links: bool
    file: str
    relabel: LabelTable | None = None
    """Set if the values in its label maps are not to be handed on as they are."""

    def __call__(self, value: Any) -> Sample:
        roles = self.roles
        has_segments = roles.listed("segments") and value.get("segments")
        labels, ids = self.file_at(roles.label_map, value), self.file_at(roles.instance_map, value)
        lacks_ids = labels and roles.instance_map and not ids  # So its things are crowds.
        has_objects = roles.has_objects or lacks_ids
        return self.head(
            value,
            labels=labels,
            instances=ids,
            objects=LazyObjects(partial(self.objects, value)) if has_objects else None,
            segments=LazyObjects(partial(self._segments, value)) if has_segments else (),
            encoding=self.encoding,
            details=partial(self._details, value),
            stored=Stored(value, self, self.relabel),
        )

    def head(self, value: Any, **more: Any) -> Sample:
        roles = self.roles
        image_id, size = _at(roles.image_id, value), _at(roles.size, value)
        # COCO's reader notes an id such as "42", which is to stay text.
        if isinstance(image_id, float) or (
            _is_integer(image_id) and (_at(roles.attributes, value) or {}).get("id") != image_id
        ):
            image_id = int(image_id)
        return Sample(
            stem_of(self.path_of(value).replace("\\", "/")),
            self.file_at(roles.image, value),
            size=_size(roles.size, size) if roles.size else None,
            image_id=image_id,
            file=self.file,
            **more,
        )

    def path_of(self, value: Any) -> str:
        """What names a sample: its `name`, its image, or else its label map."""
        if name := _at(self.roles.name, value):
            return f"{name}.png"
        file = _file_in(_at(self.roles.image or self.roles.label_map, value))
        if isinstance(file, Media):
            return file.path if file.root else ""
        return file if isinstance(file, str) else ""

    def media(self, locator: Any) -> Media:
        if isinstance(locator, list | tuple):
            return Media(None, self.file, content=list(locator))
        path = _file_in(locator)
        return path if isinstance(path, Media) else Media(self.root, path, self.follow_links)

    def file_at(self, slot: Slot | None, value: Any) -> Media | None:
        locator = _at(slot, value)
        return None if locator is None else self.media(locator)

    def objects(self, value: Any) -> list[Object]:
        try:
            found = [each for kind in self.roles.objects for each in _objects(kind, value)]
        except DataError as error:
            raise self.head(value).error(error.message, error.hint, error.code) from None
        maps = (
            self.media(each) for slot in self.roles.object_maps for each in slot.values_in(value)
        )
        return [*found, *chain.from_iterable(map(self._object_in, maps))]

    def _object_in(self, media: Media) -> list[Object]:
        rles = encode_rles(media.plane())
        try:
            labels = self.encoding.table.of(np.array(list(rles), np.int64)).tolist()
        except DataError as error:
            error.file = media.name
            raise
        found = [Object(k, rle) for k, rle in zip(labels, rles.values(), strict=True) if k > 0]
        if len(found) > 1:
            message, code = (
                "the map of one instance holds several classes",
                Rule.INSTANCE_SPANS_CLASSES.code,
            )
            raise DataError(message, file=media.name, code=code)
        return found

    def _listed(self, extension: str, value: Any) -> list[Object]:
        kind = self.roles.listed(extension)
        return list(_objects(kind, value)) if kind else []

    def _segments(self, value: Any) -> list[Object]:
        return [
            each.but(polygon=None, id=_FIRST_PAINTED_ID + position if each.mask else each.id)
            for position, each in enumerate(self._listed("segments", value))
        ]

    def _details(self, value: Any, maps: Maps | None) -> Details:
        roles, attributes = self.roles, {}
        if roles.root.kind == Role.STRUCT:
            objects = {
                each.label.scope: each.label for each in roles.objects if each.label.scope.parent
            }
            attributes = _rest(value, roles.root, roles.slots, objects)
        for slot in filter(None, (roles.image, roles.label_map, roles.instance_map)):
            if isinstance(locator := slot.value_in(value), dict) and len(locator) > 1:
                described = {key: locator[key] for key in locator if key != "$loc"}
                attributes = joined({slot.name: described}, attributes)
        try:
            outlines = list(
                map(
                    _outline,
                    (value.get("outlines") or ()) if "outlines" in roles.extensions else (),
                )
            )
            attributes = carried(joined(attributes, _at(roles.attributes, value) or {}))
        except (msgspec.ValidationError, DataError) as error:
            raise self.head(value).error(
                f"its attributes or outlines cannot be kept: {error}"
            ) from None
        parts = [each.but(polygon=None) for each in self._listed("parts", value)]
        return Details(attributes, parts=parts, outlines=outlines)


def is_locator(value: Any) -> bool:
    """Whether an unchecked value names a file, or is one."""
    return isinstance(_file_in(value), str | Media)


def _file_in(locator: Any) -> Any:
    return locator.get("$loc") if isinstance(locator, dict) else locator


def _at(slot: Slot | None, holder: Any) -> Any:
    return None if slot is None else slot.value_in(holder)


def _is_integer(text: Any) -> bool:
    digits = text.removeprefix("-") if isinstance(text, str) and text.isascii() else ""
    return digits.isdecimal() and len(digits) < 20 and str(int(text)) == text


def _size(slot: Slot, stated: Any) -> Size | None:
    if not (stated and all(stated)):
        return None
    first, second = map(int, stated)
    return (second, first) if slot.argument("mode") == "wh" else (first, second)


def _objects(kind: ObjectFields, sample: Any) -> Iterator[Object]:
    scope, domain = kind.label.scope, kind.label.domain
    by_corners = kind.box and kind.box.argument("mode") == "xyxy"
    for item in scope.values_in(sample):
        if (written := kind.label.value_in(item)) is None:
            continue
        if domain is None or (label := domain.index_of(written)) is None:
            raise DataError(f"`{written}` is no class", code=Rule.UNKNOWN_LABEL.code)
        facts = {k: v for k, slot in kind.facts.items() if (v := slot.value_in(item)) is not None}
        for fact in facts.keys() & _TYPES_OF_FACTS:
            facts[fact] = _TYPES_OF_FACTS[fact](facts[fact])
        if not isinstance(rle := _at(kind.rle, item), dict | None):
            raise DataError("an RlePolygon is not an RLE in COCO's form, with `size` and `counts`")
        drawn = [_at(kind.polygon, item) or [], *(_at(kind.polygons, item) or ())]
        rings = [list(chain.from_iterable(ring)) for each in drawn for ring in as_rings(each)]
        rings += _at(kind.short_rings, item) or ()
        if corners := _at(kind.box, item):
            x, y, width, height = corners
            corners = [x, y, width - x, height - y] if by_corners else [x, y, width, height]
        if scope.parent and (rest := _rest(item, scope, kind.slots, {})):
            facts["attributes"] = carried(joined(rest, facts.get("attributes", {})))
        if "hidden_rle" in facts:
            facts["hidden_rle"] = with_whole_size(facts["hidden_rle"])
        polygon = rings if rings or rle is None else None
        found = Object(label, rle and with_whole_size(rle), polygon=polygon, bbox=corners, **facts)
        yield found.with_plain_rles() if rle or found.hidden_rle else found


def _outline(item: Attributes) -> Outline:
    known = {
        key: value
        for key, value in item.items()
        if key in Outline.__struct_fields__ and value is not None
    }
    stray = {key: value for key, value in item.items() if key not in Outline.__struct_fields__}
    known["attributes"] = joined(stray, known.get("attributes", {}))
    return msgspec.convert(known, Outline, strict=False)


def _rest(value: Any, slot: Slot, read: Container[Slot], objects: Mapping[Slot, Slot]) -> Any:
    """A value without the slots that are `read`, and without the objects that have a label.

    Any other label is given by name, since its domain is left behind.
    """
    if slot.kind == Role.LABEL and slot.domain and (index := slot.domain.index_of(value)):
        return slot.domain.classes[index - 1]
    if slot.kind == Role.LIST:
        (element,), label = slot.children, objects.get(slot.children[0])
        if element in read:
            return []
        kept = (item for item in value if label is None or label.value_in(item) is None)
        return [_rest(item, element, read, objects) for item in kept]
    if slot.kind != Role.STRUCT:
        return value
    rest = {}
    for key, item in value.items():
        if (field := slot.by_key.get(key)) is None:
            rest[key] = item
        elif field not in read and item is not None:
            kept_item = _rest(item, field, read, objects)
            if kept_item or not any(
                each in read or each.kind == Role.STRUCT for each in field.walk()
            ):
                rest[key] = kept_item
    return rest


@dataclass(frozen=True, eq=False)
class StructRecords(Records):
    values: Samples
    reader: StructReader
    has_fixed_names = False

    def __len__(self) -> int:
        return len(self.values)

    def __iter__(self) -> Iterator[Sample]:
        return map(self.reader, self.values)

    def take(self, positions: Sequence[int]) -> Records:
        return StructRecords(self.values.take(positions), self.reader)

    def at(self, position: int) -> Sample:
        return self.reader(self.values[position])

    def whole(self) -> Records:
        return StructRecords(self.values.whole(), self.reader)

    def heads(self) -> Sequence[Sample]:
        roles = self.reader.roles
        slots = (
            roles.name,
            roles.image or roles.label_map,
            roles.image_id,
            roles.size,
            roles.attributes,
        )
        values = list(self.values.only({slot.steps[0] for slot in slots if slot and slot.steps}))
        paths = (self.reader.path_of(value) or str(at) for at, value in enumerate(values))
        names = names_of(list(paths))
        heads = map(self.reader.head, values)
        return [
            h if h.name == name else h.but(name=name) for h, name in zip(heads, names, strict=True)
        ]


@dataclass(frozen=True, slots=True)
class Stored:
    """A value as its DSDL file has it, and what has since become of its labels."""

    value: Any
    reader: StructReader
    relabel: LabelTable | None = None
    folder: str = ""
    """Where its files go, if it was merged with those of another media root."""

    def then(self, table: LabelTable) -> "Stored":
        return replace(self, relabel=self.relabel.then(table) if self.relabel else table)

    def below(self, folder: str) -> "Stored":
        return replace(self, folder=folder + self.folder)

    def rewritten(
        self, struct: "Struct", place: Callable[[Slot, Any], Any], root: Slot | None = None
    ) -> Any:
        """The value in `struct`'s classes, with what `place` makes of each file or map in it."""
        roles = self.reader.roles
        domain = roles.domain if self.relabel or _is_renamed(roles.domain, struct.domain) else None

        def change(slot: Slot, value: Any) -> Any:
            if slot.names_file:
                return place(slot, value)
            assert domain and struct.domain
            old = domain.index_of(value) or 0
            new = self.relabel.of_object(old) if self.relabel else old
            if self.relabel and old in self.relabel.unnumbered and _is_in_label_map(slot, roles):
                return GONE
            return struct.domain.classes[new - 1] if new > 0 else GONE

        return self.changed(root or roles.root, (domain,) if domain else (), change)

    def changed(
        self, root: Slot, domains: tuple[Domain, ...], change: Callable[[Slot, Any], Any]
    ) -> Any:
        """The value with what `change` makes of each file, and of each label of these domains."""
        if (value := _rewritten(self.value, root, _ways(root, domains), change)) is GONE:
            message = "a field that a sample must have names a class that was removed"
            raise DataError(message, file=self.reader.file, hint="filter such samples out first")
        return value

    def hidden_files(self, root: Slot) -> Iterator[Media]:
        """Those named where DSDL sees no fields. Any text there that is a file's path counts."""
        for slot in _hiding_files(root):
            for value in slot.values_in(self.value):
                unseen = (
                    [value[key] for key in value.keys() - slot.by_key] if slot.children else value
                )
                yield from (e for e in map(self.reader.media, _texts_in(unseen)) if e.is_there)

    def changes(self, slot: Slot) -> bool:
        """Whether a map at this slot no longer holds the right values."""
        roles = self.reader.roles
        is_labels = slot.kind == Role.LABEL_MAP and slot.domain is roles.domain
        return self.relabel is not None and (is_labels or slot is roles.instance_map)

    def has_other_use(self, slot: Slot, locator: Any) -> bool:
        """Whether a map that changes is also named by a field that needs it as it is."""
        others = (each for each in slot.scope.walk() if each.names_file and each is not slot)
        return any(
            locator in each.values_in(self.value)
            for each in others
            if slot.kind == Role.INSTANCE_MAP or not self.changes(each)
        )

    def plane(self, slot: Slot, locator: Any, classes: Classes) -> Integers:
        """One of its maps, with the values that it has under `classes`."""
        reader, media = self.reader, self.reader.media(locator)
        if self.relabel and self.changes(slot):
            is_ids = slot.kind == Role.INSTANCE_MAP
            if labels := reader.file_at(reader.roles.label_map, self.value) if is_ids else media:
                return recoded(labels, media, reader.encoding.then(self.relabel), classes.void)
        return media.plane(decode_strided)


def recoded(labels: Media, wanted: Media, encoding: Encoding, void: int | None) -> Integers:
    """What `encoding` makes of `wanted`, which is `labels` itself or else their instance map."""
    ids = None if wanted is labels else wanted
    maps = Sample("", None, labels, ids, encoding=encoding).read_maps()
    assert maps is not None
    runs = maps.runs()
    values = runs.table.ids if ids else runs.table.labels
    stored_void = void if not ids or void == BYTE_MAX else None  # Only 255 is read as a border.
    return runs.paint(np.where(values == VOID, stored_void or 0, values))


def _is_renamed(old: Domain | None, new: Domain | None) -> bool:
    return old is not new and (old and old.classes) != (new and new.classes)


def _is_in_label_map(label: Slot, roles: Roles) -> bool:
    """Whether it is the class of an object whose pixels a label map holds too."""
    kinds = *roles.objects, roles.listed("segments")
    return roles.label_map is not None and any(each and each.label is label for each in kinds)


@lru_cache(maxsize=64)
def _hiding_files(root: Slot) -> list[Slot]:
    return [slot for slot in root.walk() if slot.hides_files]


def _texts_in(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts_in(item)


@lru_cache(maxsize=64)
def _ways(root: Slot, domains: tuple[Domain, ...]) -> frozenset[Slot]:
    """The files and the labels of `domains`, and the slots that lead to them."""

    def is_goal(slot: Slot) -> bool:
        return slot.names_file or (slot.kind == Role.LABEL and slot.domain in domains)

    return frozenset(slot for slot in root.walk() if any(map(is_goal, slot.walk())))


def _rewritten(
    value: Any, slot: Slot, ways: Container[Slot], change: Callable[[Slot, Any], Any]
) -> Any:
    """A label that is gone takes with it the element of the list that it is in."""
    if value is None or slot not in ways:
        return value
    if slot.children and not isinstance(value, list | tuple if slot.kind == Role.LIST else dict):
        return value  # It is invalid, and kept as it is.
    if slot.kind == Role.LIST:
        items = (_rewritten(item, slot.children[0], ways, change) for item in value)
        return [item for item in items if item is not GONE]
    if not slot.children:
        return change(slot, value)
    fields = dict(value)
    for field in slot.children:
        if field in ways and field.key in fields:
            fields[field.key] = _rewritten(fields[field.key], field, ways, change)
            if fields[field.key] is GONE:
                is_its_class = field.scope.parent and field in field.scope.own(Role.LABEL)[:1]
                if is_its_class or not field.optional:
                    return GONE
                del fields[field.key]
    return fields


@dataclass(frozen=True, eq=False)
class Struct:
    """An author's own types, and all else that it takes to describe a dataset with them."""

    sample_type: Type
    domain: Domain | None
    """That of the masks."""
    header: Attributes
    """The version, and the types under `data` as they were written."""
    definitions: Attributes
    settings: Attributes
    info_type: Type | None = None
    info: Stored | None = None
    info_root: Slot | None = None
    """The slots of `info` as it is stored."""
    comments: Comments | None = None
    imports: tuple[str, ...] = ()
    """The schema set's libraries that it uses, whose structs are not among `definitions`."""

    @property
    def slots(self) -> list[Slot]:
        return [s for t in (self.sample_type, self.info_type) if t for s in Slot.of(t).walk()]

    def over(self, classes: Classes, relabel: LabelTable | None = None) -> "Struct | None":
        """The same fields in a domain of other classes. None if their values depend on it."""
        old, slots = self.domain, self.slots
        uses = [s for s in slots if old in getattr(s.type, "domains", ())]
        if old is None or any(
            s.kind not in (Role.LABEL, Role.LABEL_MAP) or not s.domain for s in uses
        ):
            return None
        labels, facts = classes.as_domain(panoptic=old.is_panoptic)
        if tuple(labels[: len(old)]) != old.classes and any(s.hides_classes for s in slots):
            return None
        kinds = (
            frozenset(
                n
                for n in range(1, len(labels) + 1)
                if old.is_panoptic and classes.is_thing[n] == is_thing
            )
            for is_thing in (True, False)
        )
        things, stuff = kinds
        new = Domain(old.name, tuple(labels), things, stuff, (), old.place, old.spec)
        others = {
            k: v for k, v in (self.settings.get("classes") or {}).items() if k not in old.classes
        }
        stated = {
            "void": classes.void,
            "background": classes.background,
            "protocol": classes.protocol,
        }
        settings = {**self.settings, **stated, "classes": others | facts}
        definitions = {
            k: v for k, v in self.definitions.items() if k.partition("[")[0].strip() != old.name
        }
        return replace(
            self,
            sample_type=with_domain(self.sample_type, old, new),
            domain=new,
            definitions=definitions | {new.name: {"$def": "class_domain", "classes": labels}},
            settings={
                key: value for key, value in settings.items() if value is not None or key == "void"
            },
            info_type=self.info_type and with_domain(self.info_type, old, new),
            info=self.info.then(relabel) if self.info and relabel else self.info,
        )

    def global_info(self, place: Callable[[Stored, Slot, Any], Any]) -> Any:
        if self.info is None or self.info_root is None:
            return None
        return self.info.rewritten(self, partial(place, self.info), self.info_root)

    @cached_property
    def shape(self) -> Any:
        """Equal for structs whose samples fit each other's, once they have the same classes."""

        def of(type_: Type) -> Any:
            if isinstance(type_, StructType):
                return [(field.name, field.optional, of(field.type)) for field in type_.fields]
            if isinstance(type_, ListType):
                return [of(type_.element)]
            domains = [each is self.domain or each.classes for each in type_.domains]
            return (
                type_.name,
                domains,
                [each for each in type_.arguments if each[0] != type_.domain_parameter],
            )

        return of(self.sample_type), Choices().over(self.settings)
