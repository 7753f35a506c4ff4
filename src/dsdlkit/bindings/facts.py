"""Compares what two schemas say beside their shape: names, wording and `x-dsdl`."""

from collections.abc import Iterator, Mapping
from typing import Any

from dsdlkit.bindings.changes import Change, breaking, compatible, quoted
from dsdlkit_generator.library import NEEDED
from dsdlkit_generator.model import Node

_LISTS_OF_NAMES = {"olderNames", "otherNames", "versions", "choices"}
_WORDING = {"description", "x-zh", "code"}
_NO_EFFECT = "what is valid stays the same"


def annotation_changes(old: Node, new: Node, where: str) -> Iterator[Change]:
    names_a_type = new.name is not None and new.kind in ("struct", "field")
    if names_a_type and old.title != new.title:
        reason = "DSDL files and code that use the old name fail"
        yield breaking("renamed", where, f"`{old.name}` was renamed", reason)
    wording = {
        "title": not names_a_type and old.title != new.title,
        "description": old.description != new.description,
        "x-zh": old.chinese != new.chinese,
        "examples": old.examples != new.examples,
        "deprecated": old.deprecated != new.deprecated,
    }
    if reworded := [keyword for keyword, differs in wording.items() if differs]:
        yield compatible("wording-changed", where, f"{quoted(reworded)} changed", _NO_EFFECT)
    yield from _fact_changes(old.dsdl, new.dsdl, where, "x-dsdl")


def _fact_changes(
    old: Mapping[str, Any], new: Mapping[str, Any], where: str, owner: str
) -> Iterator[Change]:
    for key in {**old, **new}:
        name = f"{owner}.{key}"
        if key == "parameters":
            yield from _parameter_changes(old.get(key, {}), new.get(key, {}), where)
        elif key == "otherImports":
            was, is_now = (_pairs(each.get(key, {})) for each in (old, new))
            yield from _name_changes(was, is_now, where, name)
        elif key in _LISTS_OF_NAMES:
            yield from _name_changes(old.get(key, []), new.get(key, []), where, name)
        elif old.get(key) != new.get(key) and key in _WORDING:
            yield compatible("wording-changed", where, f"`{name}` changed", _NO_EFFECT)
        elif old.get(key) != new.get(key):
            message = f"`{name}` changed from {old.get(key, 'none')} to {new.get(key, 'none')}"
            yield breaking("meaning-changed", where, message, "the same data is read differently")


def _pairs(other_imports: Mapping[str, list[str]]) -> list[str]:
    return [f"{other} for {name}" for name, others in other_imports.items() for other in others]


def _name_changes(old: list[str], new: list[str], where: str, name: str) -> Iterator[Change]:
    if lost := [each for each in old if each not in new]:
        reason = "DSDL files may be using it"
        yield breaking("name-removed", where, f"`{name}` lost {quoted(lost)}", reason)
    if added := [each for each in new if each not in old]:
        reason = "no DSDL file has to use it"
        yield compatible("name-added", where, f"`{name}` gained {quoted(added)}", reason)


def _parameter_changes(
    old: Mapping[str, Any], new: Mapping[str, Any], where: str
) -> Iterator[Change]:
    yield from _name_changes(list(old), list(new), where, "parameters")
    for name, parameter in new.items():
        if name in old:
            yield from _fact_changes(old[name], parameter, where, name)
        elif parameter["takes"] in NEEDED:
            message, reason = f"`{name}` must now be given", "DSDL files do not give it"
            yield breaking("parameters-changed", where, message, reason)
    if old and list(old)[:1] != list(new)[:1]:
        reason = "an argument without a name goes to the first parameter"
        yield breaking("parameters-changed", where, "the first parameter is another", reason)
