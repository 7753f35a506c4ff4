"""Class domains: their indices, their hierarchy, and each way that a label may be spelled."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from dsdlkit.errors import Safety
from dsdlkit.findings import Rule
from dsdlkit.language.faults import Fault, Place
from dsdlkit.language.spec import Spec
from dsdlkit.text import Speller, listing

_BRACKETS = re.compile(r"\[([^][]*)\]")
_MOST_LEVELS = 64


@dataclass(frozen=True, eq=False)
class Domain:
    name: str
    classes: tuple[str, ...]
    """Full names. The class at position 0 has the index 1."""
    things: frozenset[int]
    stuff: frozenset[int]
    skeleton: tuple[tuple[int, int], ...]
    place: Place
    spec: Spec
    bracketed: tuple[str, ...] = ()
    """Each class's parents, where the older spelling gives them apart from its name."""

    def __len__(self) -> int:
        return len(self.classes)

    @property
    def is_panoptic(self) -> bool:
        return bool(self.things or self.stuff)

    def index_of(self, label: str | float) -> int | None:
        """The 1-based index that a label stands for, however it is spelled."""
        if isinstance(label, str):
            return self.spellings.get(label)
        return int(label) if 1 <= label <= len(self) else None

    @cached_property
    def last_parts(self) -> tuple[str, ...]:
        """Each class's name without its parents."""
        return tuple(name.rpartition(".")[2] or name for name in self.classes)

    @cached_property
    def parents(self) -> tuple[str, ...]:
        return self.bracketed or tuple(name.rpartition(".")[0] for name in self.classes)

    @cached_property
    def spellings(self) -> dict[str, int]:
        """Every string that is a label. A full name wins over any other reading of it."""
        spellings = {name: index for index, name in enumerate(self.classes, start=1)}
        levels: dict[tuple[str, ...], dict[str, int]] = {}
        for index, name in enumerate(self.classes, start=1):
            spellings.setdefault(f"{self.name}::{name}", index)
            spellings.setdefault(f"{self.name}[{index}]", index)
            parts, positions = tuple(name.split(".", _MOST_LEVELS)), []
            for depth, part in enumerate(parts):
                siblings = levels.setdefault(parts[:depth], {})
                positions.append(str(siblings.setdefault(part, len(siblings) + 1)))
            if len(parts) > 1:
                spellings.setdefault(f"{self.name}[{'.'.join(positions)}]", index)
        for spelling, index in self.qualified_spellings.items():
            spellings.setdefault(spelling, index)
        return spellings | self.short_spellings

    @cached_property
    def qualified_spellings(self) -> dict[str, int]:
        """`Dom::name` and, unless a class is named by that number, `Dom::2`."""
        numbered = list(enumerate(self.classes, start=1))
        by_index = {f"{self.name}::{index}": index for index, _ in numbered}
        return by_index | {f"{self.name}::{name}": index for index, name in numbered}

    @cached_property
    def short_spellings(self) -> dict[str, int]:
        """The last parts that fit one class only, and so are accepted with a warning."""
        full = set(self.classes)
        return {
            spelling: indices[0]
            for part, indices in self._by_last_part.items()
            for spelling in (part, f"{self.name}::{part}")
            if len(indices) == 1 and part not in full and spelling not in full
        }

    def ending_in(self, last_part: str) -> list[str]:
        return [self.classes[index - 1] for index in self._by_last_part.get(last_part, ())]

    def suggest(self, label: str) -> str | None:
        """Parents that are alike do not make classes alike, so the last part decides."""
        last_part = label.rpartition(".")[2]
        if fitting := self.ending_in(last_part):
            return f"did you mean `{fitting[0]}`?"
        of_classes, of_last_parts = self._spellers
        hint = of_last_parts.suggest(last_part)
        if hint is None and last_part != label:
            return None
        return of_classes.suggest(label) or hint

    def meant(self, label: str) -> str | None:
        """The one class that a wrong label is a misspelling of."""
        of_classes, of_last_parts = self._spellers
        name = label.removeprefix(f"{self.name}::")
        fitting = self.ending_in(of_last_parts.meant(name) or "")
        return of_classes.meant(name) or (fitting[0] if len(fitting) == 1 else None)

    @cached_property
    def _by_last_part(self) -> dict[str, list[int]]:
        indices: dict[str, list[int]] = {}
        for index, part in enumerate(self.last_parts, start=1):
            indices.setdefault(part, []).append(index)
        return indices

    @cached_property
    def _spellers(self) -> tuple[Speller, Speller]:
        return Speller(self.classes), Speller(self.last_parts)


def domain_name(key: str) -> str:
    """`Dom`, also from the older spelling `Dom[ParentA,ParentB]`."""
    return key.partition("[")[0].strip() if key.endswith("]") else key


def read_domain(
    key: str, body: Mapping[str, Any], place: Place, spec: Spec, faults: list[Fault]
) -> Domain:
    """Build a domain from a definition that fits its schema."""
    name = domain_name(key)
    written = [each if isinstance(each, str) else json.dumps(each) for each in body["classes"]]
    if name == key:
        classes, bracketed = written, list[str]()
        parents = [{each.partition(".")[0]} if "." in each else set() for each in written]
    else:
        message = f"`{key}` gives parents in brackets, which is an older spelling"
        hint = f"call the domain `{name}`, and write each class as `parent.name`"
        fix: Safety | None = "safe" if dotted_classes(written, spec) else None
        faults.append(Fault(Rule.OLDER_SPELLING, message, place.key, hint, fix=fix))
        classes = [each.partition("[")[0].strip() for each in written]
        bracketed = [", ".join(_BRACKETS.findall(each)) for each in written]
        parents = [set(re.split(r"\s*,\s*", each)) for each in bracketed]
    things, stuff = (
        frozenset(index for index, found in enumerate(parents, start=1) if parent in found)
        for parent in spec.parents
    )
    skeleton = tuple((int(pair[0]), int(pair[-1])) for pair in body.get("skeleton", ()))
    domain = Domain(name, tuple(classes), things, stuff, skeleton, place, spec, tuple(bracketed))
    faults += _repeated_classes(domain) + _skeleton_faults(domain)
    if domain.is_panoptic:
        faults += undecided_classes(domain)
    return domain


def dotted_classes(written: Sequence[object], spec: Spec) -> list[str] | None:
    """`car[vehicle][things]` as `things.vehicle.car`. None if a class has rival parents."""
    names = []
    for each in map(str, written):
        parents = filter(None, map(str.strip, _BRACKETS.findall(each)))
        ordered = sorted(parents, key=lambda parent: parent not in spec.parents)
        if any("," in parent for parent in ordered):
            return None
        names.append(".".join([*ordered, each.partition("[")[0].strip()]))
    return names


def _repeated_classes(domain: Domain) -> list[Fault]:
    first: dict[str, int] = {}
    return [
        Fault(
            Rule.DUPLICATE_CLASS,
            f"the class `{name}` is listed twice in {domain.name}, first with index {earlier + 1}",
            domain.place / "classes" / position,
            "rename one; removing it would shift the index of every later class",
        )
        for position, name in enumerate(domain.classes)
        if (earlier := first.setdefault(name, position)) != position
    ]


def _skeleton_faults(domain: Domain) -> list[Fault]:
    return [
        Fault(
            Rule.SKELETON_INDEX,
            f"the skeleton joins class {max(pair)}, but {domain.name} ends at {len(domain)}",
            domain.place / "skeleton" / position,
        )
        for position, pair in enumerate(domain.skeleton)
        if max(pair) > len(domain)
    ]


def undecided_classes(domain: Domain) -> list[Fault]:
    """For a domain that is used panoptically: its classes that are neither things nor stuff."""
    positions = sorted(set(range(len(domain))) - {i - 1 for i in domain.things | domain.stuff})
    if not positions:
        return []
    names = listing([f"`{domain.classes[position]}`" for position in positions])
    things, stuff = domain.spec.parents
    return [
        Fault(
            Rule.NEITHER_THING_NOR_STUFF,
            f"{domain.name} is panoptic, but has neither `{things}` nor `{stuff}` over {names}",
            domain.place / "classes" / positions[0],
            f"write `{things}.NAME` for what can be counted, and `{stuff}.NAME` for the rest",
        )
    ]
