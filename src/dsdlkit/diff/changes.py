"""One difference between two versions of a definition, with its verdict."""

from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from dsdlkit.language.faults import Place
from dsdlkit.language.syntax.source import SourceFile
from dsdlkit.text import listing
from dsdlkit_generator.model import Node


@dataclass(frozen=True, slots=True)
class Change:
    """Breaking if sound data may stop being valid, be read differently, or no longer be read."""

    breaking: bool
    code: str
    where: str
    message: str
    reason: str
    place: Place | None = field(default=None, compare=False)
    """In the new version. What was removed has the place of what held it, if anything did."""
    line: int | None = field(default=None, compare=False)
    renamed: tuple[str, str] | None = None
    """A renamed field's old name and its new one."""

    @property
    def verdict(self) -> str:
        return "breaking" if self.breaking else "compatible"

    def to_dict(self) -> dict[str, Any]:
        facts = {
            key: getattr(self, key) for key in ("breaking", "code", "where", "message", "reason")
        }
        return facts | {"file": self.place and str(self.place.file), "line": self.line}


breaking, compatible = partial(Change, True), partial(Change, False)


def at(place: Place | None, changes: Iterable[Change]) -> Iterator[Change]:
    """Give a place to the changes that have no closer one."""
    return (change if change.place else replace(change, place=place) for change in changes)


def with_lines(changes: list[Change], source_of: Callable[[Path], SourceFile]) -> list[Change]:
    places = [change.place for change in changes if change.place]
    lines: dict[Place | None, int] = {}
    for file in {place.file for place in places}:
        found = source_of(file).excerpts(place for place in places if place.file == file)
        lines |= {place: excerpt.line for place, excerpt in found.items()}
    return [replace(change, line=lines.get(change.place)) for change in changes]


def in_order(changes: Iterable[Change]) -> list[Change]:
    """Each change once, the breaking ones first."""
    return sorted(dict.fromkeys(changes), key=lambda change: not change.breaking)


def quoted(names: Iterable[Any]) -> str:
    return listing([f"`{name}`" for name in names])


def renames_in(before: Node, record: Node, old_names: Container[str]) -> dict[str, str]:
    """The old name of each field that declares one under `x-dsdl.renamedFrom`, by its new name.

    A declaration that is left over from an earlier version counts for nothing.
    """
    earlier, declared = (
        {item.name: item.notes.dsdl.get("renamedFrom", item.name) for item in each.properties}
        for each in (before, record)
    )
    names = {name: old for name, old in declared.items() if earlier.get(name) != old}
    moved = {old for name, old in names.items() if old != name}
    return {
        name: old
        for name, old in names.items()
        if old in old_names and old != name and (name not in old_names or name in moved)
    }


def field_changes(
    where: str,
    old: Mapping[str, bool],
    new: Mapping[str, bool],
    renames: Mapping[str, str],
    place_of: Callable[[str], Place | None],
) -> Iterator[Change]:
    """What became of a struct's fields. `old` and `new` say whether each is required."""
    kept = {name: required for name, required in old.items() if name not in renames.values()}
    old = kept | {name: old[earlier] for name, earlier in renames.items()}
    for name in {**old, **new}:
        changes = list(_field_change(f"{where}.{name}", old.get(name), new.get(name)))
        if earlier := renames.get(name):
            message = f"the field was renamed from `{earlier}`"
            reason = "data has to be carried over, by `dsdlkit migrate`"
            renamed = breaking("field-renamed", f"{where}.{name}", message, reason)
            changes.insert(0, replace(renamed, renamed=(earlier, name)))
        yield from at(place_of(name), changes)


def _field_change(where: str, was: bool | None, is_now: bool | None) -> Iterator[Change]:
    if is_now is None:
        reason = "its values are no longer read or checked, and code that uses it fails"
        yield breaking("field-removed", where, "the field was removed", reason)
    elif is_now and not was:
        message = "a required field was added" if was is None else "the field is now required"
        yield breaking("field-required", where, message, "data without it becomes invalid")
    elif was is None:
        yield compatible(
            "field-added", where, "an optional field was added", "data may leave it out"
        )
    elif was and not is_now:
        reason = "data that has it stays valid"
        yield compatible("field-optional", where, "the field is now optional", reason)
