"""The changes between two DSDL files. Types are paired by where they are used, then by name."""

import json
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from typing import Any

from dsdlkit.diff.changes import (
    Change,
    at,
    breaking,
    compatible,
    field_changes,
    in_order,
    quoted,
    renames_in,
)
from dsdlkit.diff.schemas import SchemaComparison, type_replaced
from dsdlkit.language.description import Description
from dsdlkit.language.documents import Definition
from dsdlkit.language.domains import Domain
from dsdlkit.language.faults import Place, Steps, dotted
from dsdlkit.language.roles import Roles
from dsdlkit.language.spec import Role
from dsdlkit.language.translation import translate
from dsdlkit.language.types import ANY, FieldType, ListType, Slot, StructType, Type
from dsdlkit.model.classes import Category, Classes, stated_void
from dsdlkit_generator.library import states_all
from dsdlkit_generator.model import ANYTHING, Node

_VARIABLE = re.compile(r"\$(?!type\b)[^][=,$\"'\s]+")
_DESCRIPTIVE_ARGUMENTS = {"id_type"}


def description_changes(old: Description, new: Description) -> list[Change]:
    return in_order(_Diff(old, new).changes())


class _Diff:
    def __init__(self, old: Description, new: Description) -> None:
        self.old, self.new = old, new
        # What the user changed about a bundled struct is which one they import.
        imports = Place(new.path, ("$import",))
        self.places = {
            name: imports if new.spec.library_at(each.place.file) else each.place.key
            for name, each in new.written.items()
        }
        roots = filter(None, (t for e in (old, new) for t in (e.sample_type, e.global_info_type)))
        self.inline = {slot.type: slot.schema for root in roots for slot in Slot.of(root).walk()}
        """The schemas of the structs that are written inside another's."""
        self.is_library = old.sample_type is None
        self.structs: set[tuple[StructType, StructType]] = set()
        self.uses: dict[tuple[Domain, Domain], set[str]] = defaultdict(set)

    def changes(self) -> Iterator[Change]:
        old, new = self.old, self.new
        for key, before, after in [
            ("sample-type", old.sample_type, new.sample_type),
            ("global-info-type", old.global_info_type, new.global_info_type),
        ]:
            yield from at(Place(new.path, ("data", key)), self.root(key, before, after))
        yield from self.by_name()
        for (was, is_now), uses in self.uses.items():
            changes = domain_changes(was, is_now, uses, old.settings)
            yield from at(is_now.place.key, changes)
        map_classes = {len(was) for (was, _), uses in self.uses.items() if Role.LABEL_MAP in uses}
        yield from meta_changes(old, new, map_classes)

    def root(self, where: str, old: Type | None, new: Type | None) -> Iterator[Change]:
        if old is not None and new is not None:
            yield from self.types(old, new, where)
        elif old is not None:
            yield breaking("type-changed", where, "it was removed", "the data is no longer read")
        elif new is not None:
            yield compatible("type-changed", where, "it was added", "no earlier data had one")

    def by_name(self) -> Iterator[Change]:
        """The definitions that were not met in the data's types, which in a library is all."""
        old, new = ({**each.domains, **each.structs} for each in (self.old, self.new))
        pairs: list[tuple[Any, Any]] = [*self.structs, *self.uses]
        met_old, met_new = ({pair[side].name for pair in pairs} for side in (0, 1))
        for name, was in old.items():
            is_now = new.get(name)
            if name in met_old:
                continue
            if isinstance(was, Domain) and isinstance(is_now, Domain):
                # Whoever imports a domain may use it in any way.
                self.uses[was, is_now] |= {
                    Role.LABEL,
                    Role.LABEL_MAP,
                    *[Role.KEYPOINTS] * bool(was.skeleton),
                }
            elif isinstance(was, StructType) and isinstance(is_now, StructType):
                changes = _parameter_changes(name, self.old.written[name], self.new.written[name])
                yield from at(self.places[name], changes)
                yield from self.types(was, is_now, name)
            else:
                reason = "files that import it fail" if self.is_library else "no sample uses it"
                yield Change(self.is_library, "definition-removed", name, "it was removed", reason)
        for name, is_now in new.items():
            if name not in old and name not in met_new:
                place = is_now.place.key if isinstance(is_now, Domain) else self.places[name]
                reason = "no earlier data uses it"
                yield compatible("definition-added", name, "it is new", reason, place)

    def types(self, old: Type, new: Type, where: str) -> Iterator[Change]:
        match old, new:
            case StructType(), StructType():
                if (old, new) not in self.structs:
                    self.structs.add((old, new))
                    yield from at(self.places[new.name], self.struct(old, new, where))
            case ListType(), ListType():
                yield from self.types(old.element, new.element, f"{where}[]")
            case FieldType(), FieldType() if old.name == new.name:
                yield from self.arguments(old, new, where)
            case FieldType(), FieldType() if ANY not in (old, new):
                yield _retyped(old, new, where)
            case _:
                yield type_replaced(where, old, new)

    def struct(self, old: StructType, new: StructType, where: str) -> Iterator[Change]:
        if old.name != new.name:
            reason = "samples do not name their struct, but regenerated classes take the new name"
            yield compatible("renamed", where, f"`{old.name}` is now `{new.name}`", reason)
        needed, needs = (
            {item.name: not item.optional for item in each.fields} for each in (old, new)
        )
        earlier, schema = (_schema_of(e) or self.inline.get(e, ANYTHING) for e in (old, new))
        fields, renames = self.places[new.name] / "$fields", renames_in(earlier, schema, needed)
        yield from field_changes(new.name, needed, needs, renames, lambda name: (fields / name).key)
        was = {item.name: item.type for item in old.fields}
        for item in new.fields:
            if before := was.get(renames.get(item.name, item.name)):
                changes = self.types(before, item.type, f"{new.name}.{item.name}")
                yield from at(fields / item.name, changes)
        if rule := _new_rule(old, new):
            yield breaking("meaning-changed", new.name, "a further rule now applies", rule)

    def arguments(self, old: FieldType, new: FieldType, where: str) -> Iterator[Change]:
        yield from self.domains(old, new, where)
        if old.spec != new.spec and ANY not in (old, new):
            yield from _redefined(old, new, where)
        for name in dict(old.arguments) | dict(new.arguments):
            was, is_now = old.argument(name), new.argument(name)
            if was == is_now or isinstance(was or is_now, Domain | tuple):
                continue
            message = f"`{name}` changed from {was or 'none'} to {is_now or 'none'}"
            if name in _DESCRIPTIVE_ARGUMENTS:
                yield compatible("argument-changed", where, message, "it only describes the value")
            else:
                yield breaking("argument-changed", where, message, "values are read differently")

    def domains(self, old: FieldType, new: FieldType, where: str) -> Iterator[Change]:
        by_name = {domain.name: domain for domain in new.domains}
        if old.domain and new.domain:
            self.uses[old.domain, new.domain].add(new.role)
        elif len(old.domains) > 1 and all(domain.name in by_name for domain in old.domains):
            for domain in old.domains:
                self.uses[domain, by_name[domain.name]].add(new.role)
            if added := [name for name in by_name if name not in {d.name for d in old.domains}]:
                message, reason = f"it also takes {quoted(added)}", "each label names its domain"
                yield compatible("argument-changed", where, message, reason)
        elif old.domains or new.domains:
            yield type_replaced(where, old, new)


def _retyped(old: FieldType, new: FieldType, where: str) -> Change:
    """Such as `Int` to `Num`. The canonical schemas say which types are wider."""
    was, is_now = (translate(each).root for each in (old, new))
    has_domain = any(each.domain_parameter for each in (old, new))
    changes = [] if has_domain else list(SchemaComparison().values(was, is_now, where))
    return changes[0] if len(changes) == 1 else type_replaced(where, old, new)


def _redefined(old: FieldType, new: FieldType, where: str) -> Iterator[Change]:
    """How a built-in type narrows between the two files' versions. Domains are compared apart."""
    was, is_now = (
        translate(
            replace(
                each, arguments=tuple(a for a in each.arguments if a[0] != each.domain_parameter)
            )
        ).root
        for each in (old, new)
    )
    for change in SchemaComparison().contents(was.resolved, is_now.resolved, where):
        if change.breaking:
            yield replace(change, where=where, message=f"in `{new.name}`, {change.message}")


def _new_rule(old: StructType, new: StructType) -> str | None:
    """Fields are found by type, so one field can change what the others mean."""
    was, is_now = Slot.of(old), Slot.of(new)
    if was.kind != is_now.kind:
        return "a struct of just `size: ImageShape` and `counts: Str` is a run-length mask"
    if _is_instance(is_now) and not _is_instance(was) and _may_be_stuff(was):
        return "a label beside a polygon makes an instance, whose class must not be stuff"
    if (schema := _schema_of(new)) and not states_all(new.spec.model, schema):
        rule = f"the struct has to keep to {new.schema_file}, which says more than DSDL can"
        if not (earlier := _schema_of(old)):
            return rule
        changes = SchemaComparison().contents(earlier, schema, new.name)
        if causes := [f"{each.where}: {each.message}" for each in changes if each.breaking]:
            return f"{rule} ({'; '.join(causes)})"
    return None


def _schema_of(struct: StructType) -> Node | None:
    return struct.spec.model.files.get(struct.schema_file or "")


def _is_instance(struct: Slot) -> bool:
    return any(kind.label.parent is struct for kind in Roles(struct).drawn)


def _may_be_stuff(struct: Slot) -> bool:
    labels = (slot for slot in struct.children if slot.kind == Role.LABEL)
    return any(not slot.domain or slot.domain.stuff for slot in labels)


def _parameter_changes(name: str, old: Definition, new: Definition) -> Iterator[Change]:
    """A struct that no sample uses has no arguments, so its text is all there is to compare."""
    was, is_now = old.parameters, new.parameters
    if set(was) != set(is_now) or was[:1] != is_now[:1]:
        message = f"`$params` changed from {quoted(was) or 'none'} to {quoted(is_now) or 'none'}"
        yield breaking("parameters-changed", name, message, "every use must give other arguments")
        return
    for key, written in old.fields.items():
        before, after = (_VARIABLE.findall(str(each)) for each in (written, new.fields.get(key)))
        if before and after and before != after:
            message = f"it takes {quoted(after)} instead of {quoted(before)}"
            yield breaking(
                "parameters-changed", f"{name}.{key}", message, "values are read differently"
            )


_RENUMBERS = "every stored index and pixel from there on changes meaning"


def domain_changes(
    old: Domain, new: Domain, uses: Collection[str], settings: Mapping[str, Any]
) -> Iterator[Change]:
    """`uses` has the roles of the domain's fields; `settings` is the old `meta.dsdlkit`."""
    if old.name != new.name:
        reason = f"labels written as `{old.name}::name` or `{old.name}[3]` become invalid"
        if Role.LABEL not in uses:
            reason = "only labels can name their domain, and none uses this one"
        message = f"the domain was `{old.name}`"
        yield Change(Role.LABEL in uses, "renamed", new.name, message, reason)
    if new.classes[: len(old)] != old.classes:
        yield from _renumbering(old, new)
    else:
        yield from _role_changes(old, new)
        if len(new) > len(old):
            changes = _appending(old, new, uses, Classes.of_domain(old, settings).void)
            yield from at(_place_of(new, len(old) + 1), changes)
    if old.skeleton != new.skeleton:
        reason = "it only says how keypoints are drawn"
        yield compatible("skeleton-changed", new.name, "the skeleton changed", reason)


def _renumbering(old: Domain, new: Domain) -> Iterator[Change]:
    was, is_now = ({name: i for i, name in enumerate(each.classes, 1)} for each in (old, new))
    renamed = {
        before: after
        for before, after in zip(old.classes, new.classes, strict=False)
        if before not in is_now and after not in was
    }
    for before, after in renamed.items():
        message = f"class {was[before]} was `{before}`, and is now `{after}`"
        reason = "labels that use the old name become invalid, and its pixels get the new one"
        yield breaking("class-renamed", new.name, message, reason, _place_of(new, was[before]))
    if removed := [name for name in was if name not in is_now and name not in renamed]:
        reason = "labels and pixels that hold it become invalid, or mean another class"
        yield breaking("class-removed", new.name, f"removed {quoted(removed)}", reason)
    kept = [name for name in new.classes if name in was]
    last, replacements = is_now[kept[-1]] if kept else 0, set(renamed.values())
    added = [name for name in is_now if name not in was and name not in replacements]
    if inserted := [name for name in added if is_now[name] < last]:
        first = is_now[inserted[0]]
        message = f"inserted {quoted(inserted)}, from index {first}"
        yield breaking("class-inserted", new.name, message, _RENUMBERS, _place_of(new, first))
    if appended := [name for name in added if is_now[name] > last]:
        reason = "the end of the list is the safe place for a class"
        message, place = f"appended {quoted(appended)}", _place_of(new, is_now[appended[0]])
        yield compatible("class-appended", new.name, message, reason, place)
    in_old_order = sorted(kept, key=was.__getitem__)
    if moved := [a for a, b in zip(in_old_order, kept, strict=True) if a != b]:
        message, place = f"reordered {quoted(moved)}", _place_of(new, is_now[moved[0]])
        yield breaking("classes-reordered", new.name, message, _RENUMBERS, place)


def _place_of(domain: Domain, index: int) -> Place:
    return domain.place / "classes" / (index - 1)


def _role_changes(old: Domain, new: Domain) -> Iterator[Change]:
    differing = (old.things ^ new.things) | (old.stuff ^ new.stuff)
    if names := [old.classes[index - 1] for index in sorted(differing) if index <= len(old)]:
        message = f"what is thing or stuff changed for {quoted(names)}"
        reason = "an instance on stuff is an error, and PQ scores the two differently"
        yield breaking("meaning-changed", new.name, message, reason)
    elif new.is_panoptic and not old.is_panoptic:
        reason = "samples stay valid, but the earlier classes warn that they are neither"
        message = "the domain now has things or stuff, which makes it panoptic"
        yield compatible("now-panoptic", new.name, message, reason)


def _appending(old: Domain, new: Domain, uses: Collection[str], void: int | None) -> list[Change]:
    """Appending keeps every index, so it breaks only what depends on the rest of the list."""
    appended = f"appended {quoted(new.classes[len(old) :])}"
    changes = []
    if Role.LABEL_MAP in uses and void is not None and len(old) < void <= len(new):
        message = f"appended `{new.classes[void - 1]}` at index {void}, which is the void value"
        reason = "void pixels would be read as that class"
        changes.append(breaking("void-taken", new.name, message, reason))
    if Role.KEYPOINTS in uses:
        reason = f"each list of keypoints needs {len(new)} points instead of {len(old)}"
        changes.append(breaking("keypoints-lengthened", new.name, appended, reason))
    if Role.LABEL in uses and (lost := _lost_spellings(old, new)):
        reason = f"labels written as {quoted(lost)} become ambiguous, or mean another class"
        changes.append(breaking("label-ambiguous", new.name, appended, reason))
    reason = "every earlier class keeps its index"
    return changes or [compatible("class-appended", new.name, appended, reason)]


def _lost_spellings(old: Domain, new: Domain) -> list[str]:
    if old.name != new.name:
        return []
    return [label for label, index in old.spellings.items() if new.index_of(label) != index]


# Every other setting decides how classes are paired, scored or exported.
_DESCRIPTIVE = {"format_version", "source", "color", "supercategory", "attributes"}
_DATA_PATHS = ("sample-path", "global-info-path")
_NOT_READ = "it does not affect how samples are read"


def meta_changes(old: Description, new: Description, map_classes: set[int]) -> Iterator[Change]:
    """`map_classes` has the old size of each domain that label maps use."""
    top = Place(new.path)
    for place, key, was, is_now in [
        (top, "$dsdl-version", old.content, new.content),
        *((top / "data", key, old.data, new.data) for key in _DATA_PATHS),
    ]:
        if was.get(key) != is_now.get(key):
            message = _from_to(was.get(key), is_now.get(key))
            yield compatible("meta-changed", key, message, _NOT_READ, place / key)
    keys = [key for key in {**old.meta, **new.meta} if key != "dsdlkit"]
    if changed := [key for key in keys if _shown(old.meta.get(key)) != _shown(new.meta.get(key))]:
        message = f"{quoted(changed)} changed"
        yield compatible("meta-changed", "meta", message, _NOT_READ, top / "meta" / changed[0])
    settings = top / "meta" / "dsdlkit"
    yield from at(settings / "void", _void_changes(old.settings, new.settings, map_classes))
    yield from _setting_changes(old, new, settings)


def _void_changes(
    old: Mapping[str, Any], new: Mapping[str, Any], map_classes: set[int]
) -> Iterator[Change]:
    was, is_now = (_shown(each["void"]) if "void" in each else "the default" for each in (old, new))
    if was != is_now:
        harms = (
            _harm(*(Classes([Category("")] * size, stated_void(each)) for each in (old, new)))
            for size in sorted(map_classes)
        )
        harm = next(filter(None, harms), None)
        message, reason = f"changed from {was} to {is_now}", "no valid pixel changes meaning"
        yield Change(bool(harm), "void-changed", "meta.dsdlkit.void", message, harm or reason)


def _harm(old: Classes, new: Classes) -> str | None:
    if old.void == new.void:
        is_doubted = new.assumes_void and not old.assumes_void
        return f"maps that hold only 0 and {new.void} would be refused" if is_doubted else None
    if old.void is not None:
        return f"pixels of value {old.void} are no longer void"
    if new.void is not None and 0 <= new.void <= len(new):
        return f"pixels of value {new.void} would be read as void"
    return None


def _setting_changes(old: Description, new: Description, settings: Place) -> Iterator[Change]:
    was, is_now = _flat(old.settings), _flat(new.settings)
    old_classes = {name for domain in old.domains.values() for name in domain.classes}
    for steps in {**was, **is_now}:
        before, after = was.get(steps), is_now.get(steps)
        if steps == ("void",) or _shown(before) == _shown(after):
            continue
        where, message = dotted(("meta", "dsdlkit", *steps)), _from_to(before, after)
        if steps[0] == "classes" and steps[1] not in old_classes:
            breaks, reason = False, "no earlier class is concerned"
        elif steps[-1] in _DESCRIPTIVE:
            breaks, reason = False, _NOT_READ
        else:
            breaks, reason = True, "the same samples may be scored or converted differently"
        yield Change(breaks, "setting-changed", where, message, reason, settings.below(steps))


def _flat(settings: Mapping[str, Any]) -> dict[Steps, Any]:
    flat: dict[Steps, Any] = {(key,): settings[key] for key in settings if key != "classes"}
    for name, facts in settings.get("classes", {}).items():
        flat |= {("classes", name, key): value for key, value in facts.items()}
    return flat


def _shown(value: Any) -> str:
    """Also serves to compare values, since NaN differs from itself."""
    return json.dumps(value, ensure_ascii=False, sort_keys=True)


def _from_to(old: Any, new: Any) -> str:
    before, after = ("nothing" if each is None else _shown(each) for each in (old, new))
    return f"changed from {before} to {after}"
