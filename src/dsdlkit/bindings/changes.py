"""One difference between two versions of a definition, with its verdict."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from dsdlkit.text import listing


@dataclass(frozen=True, slots=True)
class Change:
    """Breaking if sound data may stop being valid, be read differently, or no longer be read."""

    breaking: bool
    code: str
    where: str
    message: str
    reason: str

    @property
    def verdict(self) -> str:
        return "breaking" if self.breaking else "compatible"


def breaking(code: str, where: str, message: str, reason: str) -> Change:
    return Change(True, code, where, message, reason)


def compatible(code: str, where: str, message: str, reason: str) -> Change:
    return Change(False, code, where, message, reason)


def in_order(changes: Iterable[Change]) -> list[Change]:
    """Each change once, the breaking ones first."""
    return sorted(dict.fromkeys(changes), key=lambda change: not change.breaking)


def quoted(names: Iterable[Any]) -> str:
    return listing([f"`{name}`" for name in names])


def field_changes(where: str, old: Mapping[str, bool], new: Mapping[str, bool]) -> Iterator[Change]:
    """What became of a struct's fields. Each mapping says whether a field is required."""
    for name in {**old, **new}:
        place, was, is_now = f"{where}.{name}", old.get(name), new.get(name)
        if is_now is None:
            reason = "its values are no longer read or checked, and code that uses it fails"
            yield breaking("field-removed", place, "the field was removed", reason)
        elif is_now and not was:
            message = "a required field was added" if was is None else "the field is now required"
            yield breaking("field-required", place, message, "data without it becomes invalid")
        elif was is None:
            reason = "data may leave it out"
            yield compatible("field-added", place, "an optional field was added", reason)
        elif was and not is_now:
            reason = "data that has it stays valid"
            yield compatible("field-optional", place, "the field is now optional", reason)
