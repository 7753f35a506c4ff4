"""Works out a validator function for each node. `checks.py.j2` lays them out."""

from dataclasses import dataclass, field

from dsdlkit_generator.model import (
    Array,
    Boolean,
    Choice,
    Node,
    Null,
    Number,
    Object,
    Reference,
    String,
    Union,
)
from dsdlkit_generator.naming import Scope, snake_case
from dsdlkit_generator.rendering import python_literal

_CHOICES_SHOWN = 6


@dataclass(frozen=True)
class Bound:
    broken_if: str
    code: str
    expected: str
    found: str = "value"


@dataclass(frozen=True)
class Key:
    name: str
    check: str
    required: bool


@dataclass
class Check:
    """One function. Which of the parts are set depends on the node."""

    name: str
    description: str
    json_type: str | None
    expected: str
    bounds: list[Bound]
    choices: tuple[str, tuple[str | int, ...]] | None = None
    """The name of a constant, and the values in it."""
    prefix: list[str] = field(default_factory=list)
    rest: str | None = None
    keys: list[Key] = field(default_factory=list)
    others: str | None = None
    options: list[str] = field(default_factory=list)


class Checks:
    """Builds functions on demand, and hands them out in the order that they were finished."""

    def __init__(self, scope: Scope, names: dict[Node, str]) -> None:
        self.scope = scope
        self.names = names
        self.built: list[Check] = []

    def name_of(self, node: Node, hint: str) -> str:
        if isinstance(node, Reference):
            return self.name_of(node.target, hint)
        if node not in self.names:
            self.names[node] = self._build(node, node.name or hint)
        return self.names[node]

    def _build(self, node: Node, hint: str) -> str:
        json_type, bounds = _json_type(node), _bounds(node)
        if not bounds and not isinstance(node, Array | Object | Union | Choice):
            return f"check_{json_type or 'anything'}"
        name = self.scope.claim(f"check_{snake_case(hint)}")
        check = Check(name, node.description, json_type, expected(node), bounds)

        def child(child: Node, role: str) -> str:
            return self.name_of(child, f"{hint} {child.title or role}")

        match node:
            case Choice():
                constant = self.scope.claim(f"{snake_case(hint)}_values".upper())
                check.choices = constant, node.values
                code = node.dsdl.get("code", "invalid-value")
                bounds.append(Bound(f"value not in {constant}", code, _one_of(node)))
            case Array():
                check.prefix = [child(item, str(index)) for index, item in enumerate(node.prefix)]
                check.rest = child(node.rest, "item")
            case Object():
                check.keys = [
                    Key(item.name, self.name_of(item.node, f"{hint} {item.name}"), item.required)
                    for item in node.properties
                ]
                check.others = child(node.others, "value") if node.others else _others(node)
            case Union():
                check.options = [child(each, _json_type(each) or "option") for each in node.options]
        self.built.append(check)
        return name


def _others(node: Object) -> str:
    if node.closed:
        return "forbid_key"
    return "warn_of_key" if node.is_record else "check_anything"


def _json_type(node: Node) -> str | None:
    match node:
        case Number():
            return "integer" if node.integer else "number"
        case Choice():
            return "string" if isinstance(node.values[0], str) else "integer"
    names = {Null: "null", Boolean: "boolean", String: "string", Array: "list", Object: "mapping"}
    return names.get(type(node))


def expected(node: Node) -> str:
    """The kinds of value that the node takes, in words."""
    if isinstance(node, Union):
        return " or ".join(dict.fromkeys(map(expected, node.flat_options)))
    json_type = _json_type(node) or "value"
    return {"null": "null", "integer": "an integer"}.get(json_type, f"a {json_type}")


def _one_of(node: Choice) -> str:
    if len(node.values) > _CHOICES_SHOWN:
        return "one of the listed values"
    return " or ".join(f"`{value}`" for value in node.values)


def _bounds(node: Node) -> list[Bound]:
    match node:
        case Number():
            return _number_bounds(node)
        case String():
            bounds = _length_bounds(node, node.min_length, node.max_length, "character")
            if node.pattern is not None:
                broken_if = f"not re.search({python_literal(node.pattern)}, value)"
                code = node.dsdl.get("code", "invalid-value")
                bounds.append(Bound(broken_if, code, f"text that matches `{node.pattern}`"))
            return bounds
        case Array():
            return _length_bounds(node, node.min_length, node.max_length, "item")
        case Object():
            return _length_bounds(node, node.min_length, None, "key")
    return []


def _number_bounds(node: Number) -> list[Bound]:
    return [
        Bound(
            f"value {broken} {python_literal(limit)}",
            node.dsdl.get("code", "out-of-range"),
            f"{words} {limit}",
        )
        for limit, broken, words in [
            (node.minimum, "<", "at least"),
            (node.maximum, ">", "at most"),
            (node.exclusive_minimum, "<=", "more than"),
            (node.exclusive_maximum, ">=", "less than"),
        ]
        if limit is not None
    ]


def _length_bounds(node: Node, least: int, most: int | None, noun: str) -> list[Bound]:
    limits = [(least or None, "<", "at least "), (most, ">", "at most ")]
    return [
        Bound(
            f"len(value) {broken} {limit}",
            node.dsdl.get("code", "wrong-length"),
            f"{words}{limit} {noun}{'' if limit == 1 else 's'}",
            found="len(value)",
        )
        for limit, broken, words in ([(least, "!=", "")] if least == most else limits)
        if limit is not None
    ]
