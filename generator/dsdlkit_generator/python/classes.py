"""Works out dataclasses, enums and their parsers. `classes.py.j2` lays them out."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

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
from dsdlkit_generator.naming import Scope, identifier, pascal_case, snake_case
from dsdlkit_generator.python.checks import Checks
from dsdlkit_generator.rendering import python_literal


@dataclass(frozen=True)
class Binding:
    """How a valid value is held in Python."""

    annotation: str
    parser: str | None = None
    """The function that converts it, unless it is kept as it is."""


@dataclass(frozen=True)
class Attribute:
    name: str
    key: str
    annotation: str
    required: bool
    description: str
    parsed: str
    dumped: str

    @property
    def remark(self) -> str:
        """Linters dislike a name that looks like a digit, but the field's author chose it."""
        return "  # noqa: E741" if self.name in ("l", "I", "O") else ""


@dataclass(frozen=True)
class Record:
    macro = "record"
    name: str
    description: str
    check: str
    attributes: list[Attribute]


@dataclass(frozen=True)
class Member:
    name: str
    label: str
    spellings: list[str]


@dataclass(frozen=True)
class Domain:
    macro = "domain"
    name: str
    description: str
    members: list[Member]
    labels: str
    indices: str


@dataclass(frozen=True)
class Parser:
    macro = "parser"
    name: str
    annotation: str
    result: str


# What `x-dsdl.readAs` can name. The functions and classes are in `support.py.j2`.
READ_AS = {
    "flag": Binding("bool", "bool"),
    "file": Binding("FileRef", "FileRef.parse"),
    "image": Binding("ImageRef", "ImageRef.parse"),
    "map": Binding("MapRef", "MapRef.parse"),
}
# These rewrite any option of a union as its first.
NORMALISERS = {"rings": "as_rings", "triples": "as_triples"}

# A field of one of these names would hide what the class body needs.
_USED_IN_CLASSES = frozenset(
    {"bool", "dict", "float", "int", "list", "str", "tuple", "classmethod", "mro"}
    | {"Any", "Self", "from_dict", "from_valid", "to_dict"}
)


class Classes:
    """Builds definitions on demand, and hands them out in the order that they were finished."""

    def __init__(self, checks: Checks, bindings: dict[Node, Binding], names: dict[Node, str]):
        self.checks = checks
        self.scope = checks.scope
        self.bindings = bindings
        self.names = names
        self.built: list[Record | Domain | Parser] = []

    def binding_of(self, node: Node, hint: str) -> Binding:
        if node not in self.bindings:
            self.bindings[node] = self._bind(node, node.name or hint)
        return self.bindings[node]

    def _bind(self, node: Node, hint: str) -> Binding:
        read_as = node.dsdl.get("readAs")
        if read_as in READ_AS:
            return READ_AS[read_as]
        if node.kind == "domain":
            return self._domain(node, hint)
        match node:
            case Reference():
                return self.binding_of(node.target, hint)
            case Union(options=(Array() as first, *_)) if read_as in NORMALISERS:
                return self._array(first, hint, f"{NORMALISERS[read_as]}(value)")
            case Array():
                return self._array(node, hint, "value")
            case Object() if node.is_record:
                return self._record(node, hint)
            case Number(integer=True):
                return Binding("int", "int")
        return Binding(_plain_annotation(node))

    def _array(self, node: Array, hint: str, items: str) -> Binding:
        nodes = node.fixed_items or [*node.prefix, node.rest]
        bindings = [self.binding_of(item, f"{hint} item") for item in nodes]
        parser = bindings[0].parser
        if any(binding.parser != parser for binding in bindings):
            bindings, parser = [Binding(_plain_annotation(item)) for item in nodes], None
        annotations = [binding.annotation for binding in bindings]
        if node.fixed_items:
            container, annotation = "tuple", f"tuple[{', '.join(annotations)}]"
        else:
            container, annotation = "list", f"list[{_either(annotations)}]"
        if parser is None and items == "value":
            return Binding(annotation, container)
        name = self.scope.claim(f"parse_{snake_case(hint)}")
        result = f"{container}(map({parser}, {items}))" if parser else f"{container}({items})"
        if node.fixed_items:
            result = f"cast({python_literal(annotation)}, {result})"
        self.built.append(Parser(name, annotation, result))
        return Binding(annotation, name)

    def _class_name(self, node: Node, hint: str) -> str:
        if node not in self.names:
            self.names[node] = self.scope.claim(node.title or pascal_case(hint), "Struct")
        return self.names[node]

    def _record(self, node: Object, hint: str) -> Binding:
        name = self._class_name(node, hint)
        bindings = [self.binding_of(p.present, f"{hint} {p.name}") for p in node.properties]
        annotations = (re.split(r"[][|, ]", binding.annotation) for binding in bindings)
        fields = Scope(_USED_IN_CLASSES.union(*annotations))
        names = fields.claim_all((item.name for item in node.properties), "field")
        attributes = [
            _attribute(field, item.name, item.required, item.node.description, binding)
            for field, item, binding in zip(names, node.properties, bindings, strict=True)
        ]
        check = self.checks.name_of(node, hint)
        self.built.append(Record(name, node.description, check, attributes))
        return Binding(name, f"{name}.from_valid")

    def _domain(self, node: Node, hint: str) -> Binding:
        name, classes = self._class_name(node, hint), node.dsdl["classes"]
        # Capitals keep members clear of every attribute of an enum or an integer.
        capitals = (identifier(label, "class").upper() for label in classes)
        names = Scope().claim_all(capitals, "CLASS")
        members = [Member(each, *entry) for each, entry in zip(names, classes.items(), strict=True)]
        labels, indices = (
            self.scope.claim(f"{snake_case(name)}_{table}".upper())
            for table in ("labels", "indices")
        )
        self.built.append(Domain(name, node.description, members, labels, indices))
        return Binding(name, f"{name}.parse")


def _attribute(name: str, key: str, required: bool, about: str, binding: Binding) -> Attribute:
    literal, parser = python_literal(key), binding.parser
    if required:
        parsed = f"{parser}(data[{literal}])" if parser else f"data[{literal}]"
    else:
        parsed = f"optional({parser}, data.get({literal}))" if parser else f"data.get({literal})"
    dumped = f"self.{name}" if parser in (None, "int", "bool") else f"plain(self.{name})"
    annotation = binding.annotation if required else _either([binding.annotation, "None"])
    return Attribute(name, key, annotation, required, about, parsed, dumped)


def _either(annotations: Iterable[str]) -> str:
    """Their union, with each option once and `None` last."""
    options = dict.fromkeys(part for each in annotations for part in _options(each))
    return " | ".join(sorted(options, key="None".__eq__))


def _options(annotation: str) -> list[str]:
    options = [""]
    for part in annotation.split(" | "):
        is_inside_brackets = options[-1].count("[") > options[-1].count("]")
        options[-1:] = [f"{options[-1]} | {part}"] if is_inside_brackets else [options[-1], part]
    return options[1:]


def _plain_annotation(node: Node) -> str:
    """The type of a value that is left as JSON gave it."""
    match node := node.resolved:
        case Union():
            return _either(map(_plain_annotation, node.flat_options))
        case Number():
            return "int" if node.integer else "float"
        case Choice():
            return type(node.values[0]).__name__
    names = {Null: "None", Boolean: "bool", String: "str", Array: "list[Any]"}
    return "dict[str, Any]" if isinstance(node, Object) else names.get(type(node), "Any")
