"""Puts what a generated validator found into DSDL's terms, with a suggestion where there is one."""

from dataclasses import dataclass, replace
from typing import Any

from dsdlkit.findings import Rule
from dsdlkit.language.domains import Domain
from dsdlkit.language.faults import Fault, Place, Steps, about
from dsdlkit.language.layout import Site
from dsdlkit.language.types import FieldType
from dsdlkit.text import listing, plural, suggest
from dsdlkit_generated.support import Problem, is_list, is_number


@dataclass(frozen=True, slots=True)
class FieldProblem:
    """A problem, with the field value that it lies in. For a missing field, that is the struct."""

    problem: Problem
    site: Site
    steps: Steps
    value: Any

    @classmethod
    def within(cls, problem: Problem, site: Site, value: Any) -> "FieldProblem":
        path = problem.path[:-1] if problem.code == Rule.MISSING_FIELD.code else problem.path
        for depth, step in enumerate(path):
            key = step if isinstance(step, str) else None
            child = next((each for each in site.children if each.key == key), None)
            if child is None:
                return cls(problem, site, path[:depth], value)
            site, value = child, value[step]
        return cls(problem, site, path, value)

    @property
    def rule(self) -> Rule:
        return Rule.WRONG_TYPE if self._is_flat_polygon else Rule(self.problem.code)

    @property
    def _is_flat_polygon(self) -> bool:
        return self.site.kind == "Polygon" and _has_flat_ring(self.value)

    @property
    def topic(self) -> str:
        """What tells this kind of mistake from others of the same code."""
        if self.problem.code == Rule.MISSING_FIELD.code:
            return f"{self.site.name} {self.problem.path[-1]}"
        return f"{self.site.name} {self.value}" if self._is_unknown_label else self.site.name

    @property
    def _is_unknown_label(self) -> bool:
        return self.problem.code == Rule.UNKNOWN_LABEL.code and self.site.kind == "Label"

    def fault(self, start: Place) -> Fault:
        fault, value = Fault.of_problem(self.problem, start), self.value
        if fault.rule is Rule.MISSING_FIELD and self.site.children:
            missing, declared = str(self.problem.path[-1]), [c.key for c in self.site.children]
            near = [key for key in value if key not in declared and suggest(key, [missing])]
            return replace(fault, hint=f"rename `{near[0]}` to `{missing}`" if near else None)
        if self._is_unknown_label and isinstance(self.site.type, FieldType):
            message, hint = _unknown_label(value, self.site.type.domains)
            return replace(fault, message=about(self.steps, message), hint=hint)
        if self._is_flat_polygon:
            message = about(self.steps, "expected points `[x, y]`, found a flat list of numbers")
            hint = "pair them up: `[[x1, y1], [x2, y2], ...]`"
            return Fault(self.rule, message, start.below(self.steps), hint)
        if fault.rule is Rule.TOO_FEW_POINTS:
            return replace(fault, message=fault.message.replace(" items,", " points,"))
        return fault


def _has_flat_ring(polygon: Any) -> bool:
    rings = [polygon, *polygon[:1]] if is_list(polygon) else []
    return any(is_list(ring) and len(ring) > 3 and all(map(is_number, ring[:4])) for ring in rings)


def _unknown_label(label: Any, domains: tuple[Domain, ...]) -> tuple[str, str | None]:
    if len(domains) != 1:
        qualified = (f"{each.name}::{name}" for each in domains for name in each.classes)
        names = listing([each.name for each in domains])
        hint = suggest(str(label), qualified) or "write it as `Domain::name`"
        return f"`{label}` is not a class of {names or 'any domain'}", hint
    (domain,) = domains
    if not isinstance(label, str):
        message = (
            f"the index {label} is outside {domain.name}, which has {plural(len(domain), 'class')}"
        )
        if str(label) in domain.spellings:
            return message, f'to mean the class that is called {label}, write "{label}" in quotes'
        return message, "class indices start at 1" if label == 0 else None
    parts = zip(domain.classes, domain.last_parts, strict=True)
    if fitting := [f"`{name}`" for name, last in parts if last == label]:
        return f"`{label}` could be {listing(fitting)}", "write the full name"
    message = f"`{label}` is not a class of {domain.name}"
    if label.isdecimal():
        return message, "a quoted number is a name; write an index without quotes"
    return message, suggest(label, domain.classes) or suggest(label, domain.last_parts)
