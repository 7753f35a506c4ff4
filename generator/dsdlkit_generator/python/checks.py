"""Works out a validator function for each node, keyword by keyword. `checks.py.j2` lays them out.

What the statements call is in `support.py.txt`.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import groupby
from typing import Any

from dsdlkit_generator.keywords import ASSERTIONS, LIMITS, TYPES
from dsdlkit_generator.model import NOT_NULL, Node, common_types, type_of
from dsdlkit_generator.naming import NameScope, snake_case
from dsdlkit_generator.patterns import python_pattern
from dsdlkit_generator.rendering import json_literal
from dsdlkit_generator.rendering import python_literal as literal

Lines = Iterator[str]

_CHOICES_SHOWN = 6
_NOUNS = {"array": "list", "object": "mapping"}
_ROLES = _NOUNS | dict.fromkeys(["union", "any"], "option")
_UNITS = {"string": "character", "array": "item", "object": "key"}
# For each limit, the comparison that breaks it, and its words.
_BREACHES = {
    ">=": ("<", "at least "),
    "<=": (">", "at most "),
    ">": ("<=", "more than "),
    "<": (">=", "less than "),
    "==": ("!=", ""),
}


@dataclass
class Check:
    """One function, and the constants that it needs."""

    name: str
    description: str
    tables: list[tuple[str, str, list[Any]]] = field(default_factory=list)
    """Each with its name, its pair of brackets and its values."""
    patterns: dict[str, str] = field(default_factory=dict)
    """Each one's name, by its text."""
    lines: list[str] = field(default_factory=list)


class Checks:
    """Builds functions on demand, and hands them out in the order that they were finished."""

    def __init__(self, scope: NameScope, names: dict[Node, str], *, warns: bool = True) -> None:
        """With `warns`, a key that a record does not declare gets a warning, as it does in DSDL."""
        self.scope, self.names, self.warns = scope, names, warns
        self.built: list[Check] = []
        self.tables: dict[Node, str] = {}
        """For a choice, a constant that has been written already and holds its values."""

    def name_of(self, node: Node, hint: str, *, is_part: bool = False) -> str:
        """A part is not all that judges its value, and so cannot know which keys are declared."""
        node = node.resolved
        if node not in self.names:
            if not node.types:
                return "check_nothing"
            if not node.assertions:
                return "check_anything"
            if node.assertions == ["type"] and node.form in ("integer", *TYPES[:4]):
                return f"check_{node.form}"
            hint = node.name or hint
            name = self.names[node] = self.scope.claim(f"check_{snake_case(hint)}")
            function = _Function(self, node, hint, Check(name, node.description))
            function.check.lines += function.body(self.warns and not (is_part and not node.name))
            self.built.append(function.check)
        return self.names[node]


def expected(node: Node) -> str:
    """The kinds of value that the node takes, in words."""
    return _in_words(dict.fromkeys(kind for each in node.flat_options for kind in each.types))


def _in_words(types: Iterable[str]) -> str:
    if set(types := list(types)) >= set(NOT_NULL.types):
        return "a value"
    special = {"null": "null", "integer": "an integer"}
    return " or ".join(special.get(each, f"a {_NOUNS.get(each, each)}") for each in types) or "none"


def _test_for(json_type: str) -> str:
    return f"is_{_NOUNS.get(json_type, json_type)}"


def _indented(lines: Iterable[str]) -> Lines:
    return (f"    {line}" for line in lines)


def _call(helper: str, *arguments: str) -> str:
    return f"{helper}({', '.join(['value', 'path', *arguments])})"


@dataclass
class _Function:
    checks: Checks
    node: Node
    hint: str
    check: Check

    def body(self, warns: bool) -> Lines:
        node = self.node
        if set(node.types) != set(TYPES):
            first, *others = map(_test_for, node.types)
            test = f"is_any(value, {', '.join([first, *others])})" if others else f"{first}(value)"
            yield f"if not {test}:"
            wanted = literal(_in_words(node.types))
            yield f'    yield unexpected(path, "wrong-type", {wanted}, value)'
            yield "    return"
        sections = [
            (kind, list(_WRITERS[keyword](self, node.keywords[keyword])))
            for keyword in node.assertions
            if not (kind := ASSERTIONS[keyword].applies_to) or common_types([kind], node.types)
        ]
        if warns and node.declares_fields and not node.speaks_of_other_keys:
            names = (literal(item.name) for item in node.properties)
            warning = f"yield from {_call('other_keys', 'warn_of_key', *names)}"
            sections += [("object", [warning])] * ("object" in node.types)
        sections = [each for each in sections if each[1]]
        for kind, group in groupby(sections, key=lambda section: section[0]):
            lines: Lines = (line for _, own in group for line in own)
            if kind and len(node.types) > 1:
                yield f"if {_test_for(kind)}(value):"
                lines = _indented(lines)
            yield from lines
        if not sections and set(node.types) == set(TYPES):
            yield "yield from ()"

    # What the keywords share

    def child(self, node: Node, role: str, *, is_part: bool = False) -> str:
        return self.checks.name_of(node, f"{self.hint} {node.title or role}", is_part=is_part)

    def key_check(self, node: Node, name: str) -> str:
        hint = f"{self.hint} {name}"
        return self.checks.name_of(node, hint) if node.types else "forbid_key"

    def part(self, node: Node, role: str) -> str:
        """The function of a schema that judges the value itself."""
        return self.child(node, role, is_part=self.node.declares_fields)

    def in_place(self, call: str) -> str:
        is_part = self.node.declares_fields and self.checks.warns
        return f"yield from as_part(path, {call})" if is_part else f"yield from {call}"

    def fits(self, node: Node, role: str) -> str:
        return f"fits(value, {self.child(node, role, is_part=True)})"

    def regex(self, pattern: str) -> str:
        text, patterns = python_pattern(pattern), self.check.patterns
        if text not in patterns:
            patterns[text] = self.checks.scope.claim(f"{snake_case(self.hint)}_pattern".upper())
        return patterns[text]

    def refuse(self, broken_if: str, code: str, wanted: str, found: str = "value") -> Lines:
        code = self.node.dsdl.get("code", code)
        yield f"if {broken_if}:"
        yield f"    yield unexpected(path, {literal(code)}, {literal(wanted)}, {found})"

    # Any value

    def all_of(self, nodes: list[Node]) -> Lines:
        for node in nodes:
            yield self.in_place(_call(self.part(node, "part")))

    def options(self, nodes: list[Node], helper: str) -> Lines:
        names = (self.part(each, _ROLES.get(each.form, each.form)) for each in nodes)
        wanted = literal(expected(self.node.derived({"anyOf": nodes})))
        yield self.in_place(_call(helper, wanted, *names))

    def enum(self, values: list[Any]) -> Lines:
        kinds = set(map(type_of, values))
        is_plain = kinds == {"string"} or kinds <= {"number", "integer"}
        if not (name := self.checks.tables.get(self.node, "")):
            name = self.checks.scope.claim(f"{snake_case(self.hint)}_values".upper())
            table = (name, "{}", list(dict.fromkeys(values))) if is_plain else (name, "[]", values)
            self.check.tables.append(table)
        wanted = "one of the listed values"
        if len(values) <= _CHOICES_SHOWN:
            shown = (each if isinstance(each, str) else json_literal(each) for each in values)
            wanted = " or ".join(f"`{each}`" for each in shown)
        broken_if = f"value not in {name}" if is_plain else f"not is_among(value, {name})"
        return self.refuse(broken_if, "invalid-value", wanted)

    def negation(self, node: Node) -> Lines:
        wanted = "a value that does not fit the schema under `not`"
        if (
            node.assertions in (["required"], ["properties", "required"])
            and not node.declares_fields
        ):
            names = " and ".join(f"`{name}`" for name in node.keywords["required"])
            wanted = f"a mapping without {names}"
        return self.refuse(self.fits(node, "not"), "invalid-value", wanted)

    def condition(self, node: Node) -> Lines:
        outcomes = [each for each in ("then", "else") if each in self.node.keywords]
        for index, key in enumerate(outcomes):
            yield "else:" if index else f"if {'not ' * (key == 'else')}{self.fits(node, 'if')}:"
            yield f"    {self.in_place(_call(self.part(self.node.keywords[key], key)))}"

    def limit(self, bound: float, keyword: str) -> Lines:
        kind, sign = LIMITS[keyword].applies_to, str(LIMITS[keyword].limit)
        if kind in _UNITS:
            least, most = (self.node.keywords.get(end + keyword[3:]) for end in ("min", "max"))
            if sign == ">=" and least in (0, most):
                return iter(())
            sign = "==" if least == most else sign
        breach, words = _BREACHES[sign]
        if kind not in _UNITS:
            return self.refuse(
                f"value {breach} {literal(bound)}", "out-of-range", f"{words}{bound}"
            )
        wanted = f"{words}{bound} {_UNITS[kind]}{'s' * (bound != 1)}"
        return self.refuse(f"len(value) {breach} {bound}", "wrong-length", wanted, "len(value)")

    # Numbers and strings

    def multiple_of(self, step: float) -> Lines:
        broken_if = f"not is_multiple(value, {literal(step)})"
        return self.refuse(broken_if, "invalid-value", f"a multiple of {step}")

    def pattern(self, pattern: str) -> Lines:
        broken_if = f"not {self.regex(pattern)}.search(value)"
        return self.refuse(broken_if, "invalid-value", f"text that matches `{pattern}`")

    # Arrays

    def prefix_items(self, nodes: list[Node]) -> Lines:
        names = (self.child(each, str(index)) for index, each in enumerate(nodes))
        yield f"yield from {_call('first_items', *names)}"

    def items(self, node: Node) -> Lines:
        skipped = [f"after={count}"] if (count := len(self.node.held("prefixItems"))) else []
        yield f"yield from {_call('each_item', self.child(node, 'item'), *skipped)}"

    def unique_items(self, is_asked: bool) -> Lines:
        if is_asked:
            yield f"yield from {_call('no_repeats')}"

    def contains(self, node: Node) -> Lines:
        own = self.node.keywords
        counts = map(literal, [own.get("minContains", 1), own.get("maxContains")])
        yield f"yield from {_call('contains', self.child(node, 'member'), *counts)}"

    # Objects

    def properties(self, fields: dict[str, Node]) -> Lines:
        for name, node in fields.items():
            helper, present = "if_present", node
            if name in self.node.keywords.get("required", ()):
                helper = "required"
            elif node.without_null is not node:
                helper, present = "if_not_null", node.without_null
            if node.keywords == NOT_NULL.keywords and helper == "required":
                yield f"yield from {_call('required_value', literal(name))}"
            else:
                yield f"yield from {_call(helper, literal(name), self.key_check(present, name))}"
            if node.deprecated or (present.deprecated and present.name is None):
                yield f"yield from {_call('deprecated', literal(name))}"

    def required(self, names: list[str]) -> Lines:
        for name in names:
            if name not in self.node.keywords.get("properties", ()):
                yield f"yield from {_call('required', literal(name), 'check_anything')}"

    def pattern_properties(self, nodes: dict[str, Node]) -> Lines:
        for pattern, node in nodes.items():
            check = self.key_check(node, "value")
            yield f"yield from {_call('matching_keys', self.regex(pattern), check)}"

    def additional_properties(self, node: Node) -> Lines:
        own = self.node.keywords
        known = [*map(literal, own.get("properties", ()))]
        known += (
            f"*filter({self.regex(p)}.search, value)" for p in own.get("patternProperties", ())
        )
        if (check := self.key_check(node, node.title or "value")) != "check_anything":
            yield f"yield from {_call('other_keys', check, *known)}"

    def property_names(self, node: Node) -> Lines:
        yield f"yield from {_call('each_name', self.child(node, 'name'))}"

    def dependent_required(self, needs: dict[str, list[str]]) -> Lines:
        for name, names in needs.items():
            yield f"yield from {_call('needs', *map(literal, [name, *names]))}"

    def dependent_schemas(self, nodes: dict[str, Node]) -> Lines:
        for name, node in nodes.items():
            yield f"if {literal(name)} in value:"
            yield f"    {self.in_place(_call(self.part(node, f'with {name}')))}"

    # What no other keyword has looked at

    def unevaluated(self, node: Node, kind: str) -> Lines:
        seen = f"seen_{_UNITS[kind]}s"
        yield f"{seen}: set[Any] = set()"
        for conditions, applied in dict.fromkeys(self.applied(self.node, (), kind)):
            lines: Iterable[str] = [
                f"{seen}.update({each})" for each in self.seen_by(applied, kind)
            ]
            if lines and conditions:
                tests = (f"{'' if met else 'not '}{self.test(each)}" for each, met in conditions)
                lines = [f"if {' and '.join(tests)}:", *_indented(lines)]
            yield from lines
        check = self.key_check(node, "value") if kind == "object" else self.child(node, "item")
        yield f"yield from {_call('unevaluated', check, seen)}"

    def test(self, condition: Node | str) -> str:
        if isinstance(condition, str):
            return f"{literal(condition)} in value"
        return self.fits(condition, "option")

    def applied(
        self, node: Node, conditions: tuple[tuple[Node | str, bool], ...], kind: str
    ) -> Iterator[tuple[tuple[tuple[Node | str, bool], ...], Node]]:
        """Each schema that judges the value itself, with the schemas or keys that this rests on."""
        for part in node.parts:
            yield conditions, part
            own = part.keywords
            branches: list[tuple[Node | str, bool, Node]] = [
                (each, True, each) for key in ("anyOf", "oneOf", "if") for each in part.held(key)
            ]
            if "if" in own:
                branches += [(own["if"], k == "then", own[k]) for k in ("then", "else") if k in own]
            if kind == "object":
                branches += [(k, True, each) for k, each in own.get("dependentSchemas", {}).items()]
            for condition, met, branch in branches:
                yield from self.applied(branch, (*conditions, (condition, met)), kind)

    def seen_by(self, node: Node, kind: str) -> Lines:
        """Expressions for the keys or indices that one schema's own keywords look at."""
        own = {k: v for k, v in node.keywords.items() if k in ASSERTIONS}
        own = {k: v for k, v in own.items() if ASSERTIONS[k].applies_to == kind}
        looks_at_the_rest = node is not self.node and any(k.startswith("unevaluated") for k in own)
        if looks_at_the_rest or own.keys() & {"items", "additionalProperties"}:
            yield "value" if kind == "object" else "range(len(value))"
            return
        if own.get("properties"):
            yield literal(list(own["properties"]))
        yield from (
            f"filter({self.regex(p)}.search, value)" for p in own.get("patternProperties", ())
        )
        if "prefixItems" in own:
            yield f"range({len(own['prefixItems'])})"
        if "contains" in own:
            yield f"fitting(value, {self.child(own['contains'], 'member')})"


_WRITERS: dict[str, Callable[[_Function, Any], Iterable[str]]] = {
    **{keyword: partial(_Function.limit, keyword=keyword) for keyword in LIMITS},
    "type": lambda function, types: (),  # It comes first, with those of the parts.
    "$ref": lambda function, node: function.all_of([node]),
    "allOf": _Function.all_of,
    "anyOf": partial(_Function.options, helper="closest"),
    "oneOf": partial(_Function.options, helper="exactly_one"),
    "not": _Function.negation,
    "if": _Function.condition,
    "enum": _Function.enum,
    "const": lambda function, value: function.enum([value]),
    "multipleOf": _Function.multiple_of,
    "pattern": _Function.pattern,
    "prefixItems": _Function.prefix_items,
    "items": _Function.items,
    "uniqueItems": _Function.unique_items,
    "contains": _Function.contains,
    "properties": _Function.properties,
    "required": _Function.required,
    "patternProperties": _Function.pattern_properties,
    "additionalProperties": _Function.additional_properties,
    "propertyNames": _Function.property_names,
    "dependentRequired": _Function.dependent_required,
    "dependentSchemas": _Function.dependent_schemas,
    "unevaluatedItems": partial(_Function.unevaluated, kind="array"),
    "unevaluatedProperties": partial(_Function.unevaluated, kind="object"),
}
