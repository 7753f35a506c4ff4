"""Checks samples against their schema, and hands on whatever of them is usable.

The typed decoder, which clears what is good, drops repeated and undeclared keys without a word. So
the keys that it kept are counted against those in the text.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from typing import Any

import numpy as np

from dsdlkit.errors import LimitError
from dsdlkit.findings import Rule
from dsdlkit.language.faults import Fault, blank
from dsdlkit.language.problems import FieldProblem, Sieve
from dsdlkit.language.roles import Roles
from dsdlkit.language.spec import Role
from dsdlkit.language.syntax.json_file import (
    decode_untyped,
    keys_in_text,
    keys_in_value,
    repeated_keys,
)
from dsdlkit.language.syntax.source import repeated_key
from dsdlkit.language.translation import translate
from dsdlkit.language.types import StructType
from dsdlkit.limits import DATA_DEPTH
from dsdlkit.text import Speller
from dsdlkit.validation.batches import Batch, Context, FieldColumn, Indices, Places, lengths
from dsdlkit.validation.outcome import FaultLog
from dsdlkit_generator.model import Node, Property

_MOST_KEYS_LEARNED = 100
_CONTAINERS = frozenset({dict, list, tuple})
# Searching these for keys would cost as much as decoding them did.
_ONLY_NUMBERS = {
    Role.POLYGON,
    Role.BOX,
    Role.SHAPE,
    Role.ROTATED_BOX,
    Role.KEYPOINTS,
    Role.COORDINATES,
}
_BEFORE_A_KEY_COLON = np.isin(np.arange(256), list(b'" \t\r\n'))


class Structure:
    def __init__(self, roles: Roles, context: Context) -> None:
        self.roles, self.context = roles, context
        self.translation = translate(roles.root.type)
        # Undeclared keys seen so far. Decoding them too keeps such samples on the fast path.
        self._learned: dict[Node, list[str]] = {}
        self._sieve = Sieve(roles.root, self.translation.root)

    def batch(
        self, text: bytes, starts: Sequence[int], ends: Sequence[int], places: Places, log: FaultLog
    ) -> Batch:
        samples, errors, too_deep = self._sifted(memoryview(text), starts, ends)
        batch = Batch(self.roles, list(samples), places, self.context, log)
        kept = self._keys_kept(batch)
        doubtful = (kept != _keys_at_most(text, starts, ends)).nonzero()[0].tolist()
        lossy = [at for at in doubtful if kept[at] != keys_in_text(text[starts[at] : ends[at]])]
        for index in sorted({*lossy, *too_deep}):
            piece, place = text[starts[index] : ends[index]], places[index]
            try:
                repeats = repeated_keys(piece, sample := decode_untyped(piece))
            except (LimitError, RecursionError):
                log.add_each([Fault.of_error(DATA_DEPTH.exceeded("the data"), place)])
                samples[index], errors[index] = None, ()
            else:
                log.add_each(repeated_key(place.below(steps)) for steps in repeats)
                samples[index] = _without(errors.get(index, ()), sample)
        if lossy:
            batch = Batch(self.roles, samples, places, self.context, log)
        _report_errors(batch, errors)
        self._check_keys(batch)
        return batch

    def _sifted(
        self, text: memoryview, starts: Sequence[int], ends: Sequence[int]
    ) -> tuple[list[Any], dict[int, Sequence[FieldProblem]], list[int]]:
        """The samples without their wrong values, the errors in some, and which are too deep."""
        samples, errors, too_deep = list[Any](), dict[int, Sequence[FieldProblem]](), list[int]()
        for start, end in zip(starts, ends, strict=True):
            try:
                sample, problems = self._sieve.sift(text[start:end])
            except (LimitError, RecursionError):
                sample, problems = None, ()
                too_deep.append(len(samples))
            if problems:
                errors[len(samples)], sample = problems, _without(problems, sample)
            samples.append(sample)
        return samples, errors, too_deep

    def _keys_kept(self, batch: Batch) -> Indices:
        """For each sample, how many keys were decoded."""
        kept = np.zeros(len(batch.samples), np.intp)
        for column in batch.columns.values():
            if isinstance(column.slot.type, StructType):
                np.add.at(kept, column.samples, lengths(column.values))
            for values in self._free_values(column):
                if not _CONTAINERS.isdisjoint(map(type, values)):
                    np.add.at(kept, column.samples, [_keys_or_less(value) for value in values])
        return kept

    def _free_values(self, column: FieldColumn) -> Iterator[list[Any]]:
        """Values that may hold keys, but have no columns beneath them."""
        slot = column.slot
        if isinstance(slot.type, StructType):
            for key in self._learned.get(self.translation.node_of(slot.type), ()):
                yield [each.get(key) for each in column.values]
        elif not slot.children and slot.kind not in _ONLY_NUMBERS:
            yield column.values

    def _check_keys(self, batch: Batch) -> None:
        for column in batch.columns.values():
            slot = column.slot
            if isinstance(slot.type, StructType):
                node = self.translation.node_of(slot.type)
                declared = {field.name for field in slot.type.fields}
                keys = () if node.speaks_of_other_keys else chain.from_iterable(column.values)
                if not declared.issuperset(keys):
                    self._learn(slot.type, _report_undeclared(batch, column, declared))
                for item in node.properties:
                    if item.notes.deprecated:
                        _report_deprecated(batch, column, item)
            elif slot.names_file and dict in map(type, column.values):
                _report_undeclared(batch, column, set(slot.type.spec.locator_keys))

    def _learn(self, struct: StructType, keys: list[str]) -> None:
        known = self._learned.setdefault(self.translation.node_of(struct), [])
        if new := [key for key in keys if key not in known][: _MOST_KEYS_LEARNED - len(known)]:
            known += new
            self._sieve = Sieve(self.roles.root, self.translation.root, self._learned)


def _without(problems: Sequence[FieldProblem], sample: Any) -> Any:
    holder = [sample]
    for each in problems:
        if not each.is_missing_field:
            blank(holder, (0, *each.steps))
    return holder[0]


def _report_errors(batch: Batch, errors: Mapping[int, Sequence[FieldProblem]]) -> None:
    kinds: dict[tuple[Rule, str], list[tuple[int, FieldProblem]]] = {}
    for index, problems in errors.items():
        for each in problems:
            kinds.setdefault((each.rule, each.topic), []).append((index, each))
            batch.blanked.add((index, each.problem.path if each.is_missing_field else each.steps))
    for (rule, topic), found in kinds.items():
        batch.log.add(rule, topic, len(found), (each.fault(batch.places[n]) for n, each in found))


def _report_undeclared(batch: Batch, column: FieldColumn, declared: set[str]) -> list[str]:
    holders: dict[str, list[int]] = {}
    for index, struct in enumerate(column.values):
        for key in struct.keys() - declared if isinstance(struct, dict) else ():
            holders.setdefault(key, []).append(index)

    speller = Speller(declared)

    def faults(key: str) -> Iterator[Fault]:
        message = f"the key `{key}` is not a field of {column.slot.type}"
        hint = speller.suggest(key) or "declare it, or remove it"
        for index in holders[key]:
            yield Fault(
                Rule.UNDECLARED_KEY, message, (batch.place_of(column, index) / key).key, hint
            )

    for key in sorted(holders):
        batch.log.add(
            Rule.UNDECLARED_KEY, f"{column.slot.name} {key}", len(holders[key]), faults(key)
        )
    return sorted(holders)


def _report_deprecated(batch: Batch, column: FieldColumn, field: Property) -> None:
    key, hint = field.name, field.notes.description or None
    holders = [index for index, each in enumerate(column.values) if each.get(key) is not None]
    places = ((batch.place_of(column, index) / key).key for index in holders)
    faults = (Fault(Rule.DEPRECATED_FIELD, f"`{key}` is deprecated", at, hint) for at in places)
    batch.log.add(Rule.DEPRECATED_FIELD, f"{column.slot.name} {key}", len(holders), faults)


def _keys_at_most(text: bytes, starts: Sequence[int], ends: Sequence[int]) -> Indices:
    """For each sample, the colons that could follow a key. Few inside a string could."""
    characters = np.frombuffer(text, np.uint8)
    colons = (characters == ord(":")).nonzero()[0]
    colons = colons[_BEFORE_A_KEY_COLON[characters[colons - 1]]]
    return np.asarray(colons.searchsorted(ends) - colons.searchsorted(starts))


def _keys_or_less(value: Any) -> int:
    """A value that nests too deeply gets a count that sends its sample to be read again."""
    try:
        return keys_in_value(value)
    except LimitError:
        return -1
