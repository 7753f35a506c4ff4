"""Finds what is wrong with a sample, and puts that into DSDL's terms, with a suggestion."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from itertools import chain, islice
from typing import Any, NamedTuple

import msgspec

from dsdlkit.errors import Safety
from dsdlkit.findings import Rule
from dsdlkit.language.domains import Domain
from dsdlkit.language.faults import Fault, Place, Steps, about, value_at
from dsdlkit.language.roles import ObjectFields, Roles
from dsdlkit.language.spec import Role
from dsdlkit.language.syntax.json_file import Number, decode_untyped, keys_in_value
from dsdlkit.language.types import FieldType, Slot
from dsdlkit.limits import DATA_DEPTH
from dsdlkit.text import listing, plural, suggest
from dsdlkit_generated.support import Problem, is_list, is_number
from dsdlkit_generator.decoder import FastDecoder
from dsdlkit_generator.model import Node

_STRAY_KEYS_TRIED = 10
_SPLITTERS: dict[str, msgspec.json.Decoder[Any]] = {
    "array": msgspec.json.Decoder(list[msgspec.Raw]),
    "object": msgspec.json.Decoder(dict[str, msgspec.Raw]),
}


class FieldProblem(NamedTuple):
    """A problem, with the field value that it lies in. For a missing field, that is the struct."""

    problem: Problem
    slot: Slot
    steps: Steps
    value: Any
    rule: Rule
    topic: str
    """What tells this kind of mistake from others of the same rule."""
    can_be_measured: bool = False
    """For a box, whether its object has a mask that says what it should be."""

    @classmethod
    def within(cls, problem: Problem, slot: Slot, value: Any, at: Steps = ()) -> "FieldProblem":
        """`at` leads from the sample to the value of `slot`, which the problem lies in."""
        rule = Rule(problem.code)
        path = problem.path[:-1] if rule is Rule.MISSING_FIELD else problem.path
        slot, steps, value = _deepest_field(slot, value, path, len(at))
        topic = slot.name
        if rule is Rule.MISSING_FIELD:
            topic += f" {problem.path[-1]}"
        elif rule is Rule.UNKNOWN_LABEL:
            topic += f" {value}"
        elif _is_flat_polygon(slot, value):
            rule = Rule.WRONG_TYPE
        return cls(problem, slot, steps, value, rule, topic)

    def seen_in(self, sample: Any, roles: Roles) -> "FieldProblem":
        """With what only the rest of the sample can tell."""
        for kind in roles.drawn:
            if kind.box is self.slot and kind.is_measurable:
                item = value_at(sample, self.steps[: len(self.slot.scope.steps)])
                return self._replace(can_be_measured=_has_mask(kind, item))
        return self

    @property
    def is_missing_field(self) -> bool:
        """Of a struct, which stays usable, unlike a locator that lacks its path."""
        return self.rule is Rule.MISSING_FIELD and bool(self.slot.children)

    def fault(self, start: Place) -> Fault:
        if _is_flat_polygon(self.slot, self.value):
            message = about(self.steps, "expected points `[x, y]`, found a flat list of numbers")
            advice = "pair them up: `[[x1, y1], [x2, y2], ...]`"
            return Fault(self.rule, message, start.below(self.steps), advice, fix=self._polygon_fix)
        fault = Fault.of_problem(self.problem, start)
        if self.is_missing_field:
            return replace(fault, hint=self._rename_hint())
        if self.rule is Rule.UNKNOWN_LABEL and self.slot.kind == Role.LABEL:
            assert isinstance(self.slot.type, FieldType)
            message, hint = _unknown_label(self.value, self.slot.type.domains)
            is_text, domain = isinstance(self.value, str), self.slot.domain
            is_index_0 = type(self.value) is int and self.value == 0
            is_guessed = domain and (domain.meant(self.value) if is_text else is_index_0)
            fix: Safety | None = "unsafe" if is_guessed else None
            return replace(fault, message=about(self.steps, message), hint=hint, fix=fix)
        if self.rule is Rule.TOO_FEW_POINTS:
            message = fault.message.replace(" items,", " points,")
            return replace(fault, message=message, fix=self._polygon_fix)
        return replace(fault, fix="safe") if self.can_be_measured else fault

    @property
    def _polygon_fix(self) -> Safety | None:
        return "safe" if self.slot.kind == Role.POLYGON and rings_of(self.value) else None

    def _rename_hint(self) -> str | None:
        missing = str(self.problem.path[-1])
        strays = (key for key in self.value if key not in self.slot.by_key)
        near = (key for key in islice(strays, _STRAY_KEYS_TRIED) if suggest(key, [missing]))
        return next((f"rename `{key}` to `{missing}`" for key in near), None)


_Found = dict[tuple[Steps, Rule, str], FieldProblem]


class Sieve:
    """Decodes the values of a slot, and finds every error in them.

    Where the typed decoder rejects a list or a struct, each of its parts gets a try of its own.
    So the generated validator, which is many times slower, meets only the values that are wrong.
    """

    def __init__(
        self, slot: Slot, node: Node, kept: Mapping[Node, Sequence[str]] | None = None
    ) -> None:
        """`kept` is for the `FastDecoder`."""
        self._slot, self._kept, self._decode = slot, kept, FastDecoder(node, kept).decode
        self._node = node.without_null if slot.optional else node
        self._shape = shape = self._node.resolved
        self._required = [each.name for each in shape.properties if each.required]
        self._has_outline = bool(shape.outline.assertions)

    def sift(self, text: bytes | memoryview) -> tuple[Any, Sequence[FieldProblem]]:
        """A sample and its errors. Raises `LimitError` or `RecursionError` if it nests too deep."""
        try:
            return self._decode(text), ()
        except msgspec.ValidationError:
            found: _Found = {}
            sample = self._rejected(text, (), found)
            return sample, [each.seen_in(sample, self._roles) for each in found.values()]

    def _value(self, text: msgspec.Raw, at: Steps, found: _Found) -> Any:
        try:
            return self._decode(text)
        except msgspec.ValidationError:
            return self._rejected(text, at, found)

    def _rejected(self, text: Any, at: Steps, found: _Found) -> Any:
        parts, inner = self._parts(text), self._inner
        if parts is None:
            value = _untyped(text, at)
            # The validator would fault each of its numbers, to the same effect.
            flat = _is_flat_polygon(self._slot, value) and [Problem(at, Rule.WRONG_TYPE.code, "")]
            self._note(flat or self._check(value, at), value, at, found)
            return value
        if isinstance(parts, list):
            value = [inner[None]._value(part, (*at, n), found) for n, part in enumerate(parts)]
        else:
            value = {
                key: inner[key]._value(part, (*at, key), found)
                if key in inner
                else _untyped(part, (*at, key))
                for key, part in parts.items()
            }
        if self._has_outline:  # It may look into the parts, and so needs them as they are written.
            value = decode_untyped(bytes(text))
        if self._has_outline or not all(map(value.__contains__, self._required)):
            self._note(self._check_shell(value, at), value, at, found)
        return value

    def _parts(self, text: Any) -> list[msgspec.Raw] | dict[str, msgspec.Raw] | None:
        """None unless the text is the list or the struct that it should be."""
        splitter = _SPLITTERS.get(self._shape.form) if self._slot.children else None
        try:
            return splitter.decode(text) if splitter else None
        except msgspec.ValidationError:
            return None

    def _note(self, problems: Iterable[Problem], value: Any, at: Steps, found: _Found) -> None:
        """A polygon that is written wrongly is one mistake, however many numbers it has."""
        for problem in problems:
            if problem.is_error:
                each = FieldProblem.within(problem, self._slot, value, at)
                found.setdefault((each.steps, each.rule, each.topic), each)

    @cached_property
    def _roles(self) -> Roles:
        return Roles(self._slot)

    @cached_property
    def _inner(self) -> dict[str | None, "Sieve"]:
        nodes: dict[str | None, Node] = {each.name: each.node for each in self._shape.properties}
        return {
            key: Sieve(slot, nodes.get(key, self._shape.rest), self._kept)
            for key, slot in self._slot.by_key.items()
        }

    @cached_property
    def _check(self) -> Callable[..., Iterator[Problem]]:
        return _validator(self._node)

    @cached_property
    def _check_shell(self) -> Callable[..., Iterator[Problem]]:
        """Of all that a list or a struct must keep to, but for the schemas of its parts."""
        outline = self._shape.outline
        return _validator(outline.derived(outline.keywords | {"required": self._required}))


def _validator(node: Node) -> Callable[..., Iterator[Problem]]:
    from dsdlkit_generator.python.modules import validator_of  # Slow, and good data needs none.

    return validator_of(node)


def _untyped(text: Any, at: Steps) -> Any:
    value = decode_untyped(text := bytes(text))
    if len(at) + text.count(b"[") + text.count(b"{") > DATA_DEPTH.value:
        keys_in_value(value, len(at))
    return value


def _deepest_field(slot: Slot, value: Any, path: Steps, start: int) -> tuple[Slot, Steps, Any]:
    """Follow a path as far as the types go, which is not into a box or a polygon."""
    for depth, step in enumerate(path[start:], start):
        child = slot.by_key.get(step if isinstance(step, str) else None)
        if child is None:
            return slot, path[:depth], value
        slot, value = child, value[step]
    return slot, path, value


def _is_flat_polygon(slot: Slot, value: Any) -> bool:
    if slot.kind != Role.POLYGON or not is_list(value):
        return False
    rings = value, *value[:1]
    return any(is_list(ring) and len(ring) > 3 and all(map(is_number, ring[:4])) for ring in rings)


def rings_of(polygon: Any) -> list[list[float]] | None:
    """Each as `[x, y, x, y, ...]`, also of a polygon that is written so. None if it is none."""
    for rings in polygon, [polygon]:
        with suppress(msgspec.ValidationError):
            paired = msgspec.convert(rings, list[list[tuple[Number, Number]]])
            return [list(chain.from_iterable(ring)) for ring in paired]
        with suppress(msgspec.ValidationError):
            flat = msgspec.convert(rings, list[list[Number]])
            if len(flat[0]) >= 6 and not any(len(ring) % 2 for ring in flat):
                return flat
    return None


def _has_mask(kind: ObjectFields, item: Any) -> bool:
    """Whether an object, whose values may be wrong, has a mask that can be read."""
    polygon, listed, rle = (
        slot and value_at(item, slot.steps_in_scope)
        for slot in (kind.polygon, kind.polygons, kind.rle)
    )
    written = [polygon, *listed] if isinstance(listed, list | tuple) else [polygon]
    polygons = [rings_of(each or []) for each in written]
    if None in polygons:
        return False
    if rle:
        return all(value_at(rle, [key]) for key in ("size", "counts"))
    return any(len(ring) >= 6 for rings in polygons for ring in rings or ())


def _unknown_label(label: Any, domains: tuple[Domain, ...]) -> tuple[str, str | None]:
    if len(domains) != 1:
        names = listing([each.name for each in domains]) or "any domain"
        prefix, _, name = str(label).rpartition("::")
        hints = (each.suggest(name) for each in domains if each.name == prefix)
        return f"`{label}` is not a class of {names}", next(hints, "write it as `Domain::name`")
    (domain,) = domains
    if not isinstance(label, str):
        message = (
            f"the index {label} is outside {domain.name}, which has {plural(len(domain), 'class')}"
        )
        if str(label) in domain.spellings:
            return message, f'to mean the class that is called {label}, write "{label}" in quotes'
        return message, "class indices start at 1" if label == 0 else None
    if fitting := [f"`{name}`" for name in domain.ending_in(label)]:
        return f"`{label}` fits several classes: {listing(fitting)}", "write the full name"
    message = f"`{label}` is not a class of {domain.name}"
    if label.isdecimal():
        return message, "a quoted number is a name; write an index without quotes"
    return message, domain.suggest(label)
