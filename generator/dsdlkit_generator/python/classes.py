"""Works out dataclasses, enums and their parsers. A template for each lays them out."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from dsdlkit_generator.keywords import TYPES
from dsdlkit_generator.model import Node, Property, reachable, type_of
from dsdlkit_generator.naming import NameScope, identifier, pascal_case, snake_case
from dsdlkit_generator.python.checks import Checks
from dsdlkit_generator.rendering import json_literal, python_literal


class Binding:
    """How a valid value is held in Python. `parser` converts it, unless it is kept as it is."""

    def __init__(self, *types: str, parser: str | None = None) -> None:
        self.types, self.parser = types, parser

    @property
    def annotation(self) -> str:
        """The union of the types, with each once and `None` last."""
        return " | ".join(sorted(dict.fromkeys(self.types), key="None".__eq__))


class Attribute(NamedTuple):
    name: str
    key: str
    annotation: str
    required: bool
    description: str
    parsed: str
    dumped: str
    overrides: bool = False

    @property
    def remark(self) -> str:
        # Linters dislike a name that looks like a digit, but the field's author chose it.
        ignored = "  # type: ignore[assignment, unused-ignore]" * self.overrides
        return ignored + "  # noqa: E741" * (self.name in ("l", "I", "O"))


class Dataclass(NamedTuple):
    name: str
    description: str
    check: str
    bases: list[str]
    has_slots: bool
    attributes: list[Attribute]
    declared: list[Attribute]
    """Those that it does not inherit as they are."""
    others: str | None
    """The attribute for undeclared keys, if they are kept."""
    nullable: list[str]
    """The optional keys whose null is kept there too."""
    stand_in: type
    """An empty class with the same ancestry."""


class Enumeration(NamedTuple):
    name: str
    description: str
    members: list[str]
    spellings: dict[str, list[str]]
    """By each member's label."""
    labels: str
    indices: str

    @property
    def numbers(self) -> dict[str, int]:
        """The index that each spelling stands for."""
        numbered = enumerate(self.spellings.values(), start=1)
        return {spelling: index for index, spellings in numbered for spelling in spellings}


class ParserFunction(NamedTuple):
    name: str
    annotation: str
    result: str
    earlier: tuple[tuple[str, str], ...] = ()
    """The checks to try first, each with its result."""


# What `x-dsdl.readAs` can name. The functions and classes are in `support.py.txt`.
READ_AS = {
    "flag": Binding("bool", parser="bool"),
    "file": Binding("FileRef", parser="FileRef.parse"),
    "image": Binding("ImageRef", parser="ImageRef.parse"),
    "map": Binding("MapRef", parser="MapRef.parse"),
}
# These rewrite any option of a union as its first.
NORMALISERS = {"rings": "as_rings", "triples": "as_triples"}

_ANY = Binding("Any")
_PLAIN = dict(
    zip(TYPES, ["None", "bool", "float", "str", "list[Any]", "dict[str, Any]"], strict=True)
)
_PLAIN["integer"] = "int"
_MOST_LITERALS = 1000
_QUOTED = re.compile(r""" "(?:[^"\\]|\\.)*" | '(?:[^'\\]|\\.)*' """, re.VERBOSE)
# A field of one of these names would hide what the class body needs.
_USED_IN_CLASSES = frozenset(
    {"bool", "dict", "float", "int", "list", "str", "tuple", "classmethod", "mro"}
    | {"Any", "Self", "from_dict", "from_valid", "to_dict"}
)


@dataclass
class ClassNames:
    """What modules that import from each other have to agree on."""

    bindings: dict[Node, Binding]
    names: dict[Node, str]
    records: dict[Node, Dataclass]
    mixins: frozenset[Node]
    """The records that have no slots, since Python lets only one base of a class have any."""
    has_field_called_others: bool

    @classmethod
    def for_all(cls, definitions: Iterable[Node]) -> "ClassNames":
        nodes = reachable(*definitions)
        mixins = frozenset(part for node in nodes for base in node.bases[1:] for part in base.parts)
        return cls(
            {}, {}, {}, mixins, any("others" in n.keywords.get("properties", ()) for n in nodes)
        )

    def copy(self) -> "ClassNames":
        return replace(
            self, bindings={**self.bindings}, names={**self.names}, records={**self.records}
        )


class Dataclasses:
    """Builds definitions on demand, and hands them out with each after those that it needs."""

    def __init__(self, checks: Checks, known: ClassNames) -> None:
        self.checks, self.scope, self.known = checks, checks.scope, known
        self.is_recursive = False
        """Whether an annotation may name a class that is defined later."""
        self._open: set[Node] = set()
        self._waiting: list[Node] = []
        self._hints: dict[Node, str] = {}
        self._finished: list[Node | Enumeration | ParserFunction] = []

    def built(self) -> Iterator[Dataclass | Enumeration | ParserFunction]:
        """Records are put together last, when even a field that recurs has its type."""
        while self._waiting:
            self._bind_fields(self._waiting.pop(0))
        for each in self._finished:
            yield from self._with_bases(each) if isinstance(each, Node) else [each]

    def binding_of(self, node: Node, hint: str) -> Binding:
        bindings = self.known.bindings
        if node in self._open:
            self.is_recursive = True
        elif node not in bindings:
            self._open.add(node)
            bindings[node] = self._bind(node, node.name or hint)
            self._open.remove(node)
        return bindings.get(node) or bindings.get(node.meant, _ANY)

    def _bind(self, node: Node, hint: str) -> Binding:
        read_as = node.dsdl.get("readAs")
        if read_as in READ_AS:
            return READ_AS[read_as]
        if node.kind == "domain":
            return self._domain(node, hint)
        meaning = node.field_type
        is_special = meaning and (meaning.kind == "domain" or "readAs" in meaning.dsdl)
        if inner := node.referent or (meaning if is_special and meaning is not node else None):
            return self.binding_of(inner, hint)
        match node.form:
            case "union" if read_as in NORMALISERS and node.options[0].form == "array":
                return self._array(node.options[0], hint, f"{NORMALISERS[read_as]}(value)")
            case "union":
                return self._union(node, hint)
            case "array":
                return self._array(node, hint, "value")
            case "object":
                return self._record(node, hint) if node.is_record else self._mapping(node, hint)
            case "choice":
                return _literal(node.values)
            case "integer":
                return Binding("int", parser="int")
        return Binding(_PLAIN.get(node.form, "Any"))

    def _parsed_by(self, hint: str, binding: Binding, result: str, *earlier: Any) -> Binding:
        name = self.scope.claim(f"parse_{snake_case(hint)}")
        self._finished.append(ParserFunction(name, binding.annotation, result, earlier))
        return Binding(*binding.types, parser=name)

    def _union(self, node: Node, hint: str) -> Binding:
        """A value becomes the first option that it fits."""
        options = [each for each in node.options if each.types]
        if set(node.types) == set(TYPES) and not node.stating("anyOf", "oneOf"):
            # With no `type`, anything is valid. Only a record's class is worth naming.
            options = [each for each in options if each.is_record] + [Node()]
        bindings = [self.binding_of(each, hint) for each in options] or [_ANY]
        united = Binding(*(type_ for each in bindings for type_ in each.types))
        if all(each.parser in (None, "int") for each in bindings):
            return _ANY if "Any" in united.types else united
        *earlier, last = (_applied(each, united.annotation) for each in bindings)
        checks = (self.checks.name_of(each, f"{hint} {each.form}") for each in options)
        return self._parsed_by(hint, united, last, *zip(checks, earlier, strict=False))

    def _array(self, node: Node, hint: str, items: str) -> Binding:
        nodes = node.fixed_items or [*node.prefix, node.rest]
        bindings = [self.binding_of(item, f"{hint} item") for item in nodes if item.types] or [_ANY]
        parsers = [binding.parser for binding in bindings]
        if len(set(parsers)) > 1 and set(parsers) <= {None, "int"}:
            parsers = [None]
        if node.fixed_items:
            container, inside = "tuple", ", ".join(binding.annotation for binding in bindings)
        else:
            container, inside = "list", Binding(*(t for b in bindings for t in b.types)).annotation
        annotation = f"{container}[{inside}]"
        if len(set(parsers)) > 1:
            result = f"{container}(in_turn({items}, {', '.join(map(str, parsers))}))"
        elif parsers[0] or items != "value":
            result = f"{container}({f'map({parsers[0]}, {items})' if parsers[0] else items})"
        else:
            return Binding(annotation, parser=container)
        if node.fixed_items:
            result = f"cast({python_literal(annotation)}, {result})"
        return self._parsed_by(hint, Binding(annotation), result)

    def _mapping(self, node: Node, hint: str) -> Binding:
        is_uniform = node.others and all(item.node is node.others for item in node.properties)
        values = (
            self.binding_of(node.others, f"{hint} value") if node.others and is_uniform else _ANY
        )
        binding = Binding(f"dict[str, {values.annotation}]")
        if values.parser is None:
            return binding
        return self._parsed_by(hint, binding, f"each_value({values.parser}, value)")

    def _class_name(self, node: Node, hint: str) -> str:
        if node not in self.known.names:
            is_name = node.title and node.title.isidentifier()
            wanted = str(node.title) if is_name else pascal_case(node.title or hint)
            self.known.names[node] = self.scope.claim(wanted, "Struct")
        return self.known.names[node]

    def _record(self, node: Node, hint: str) -> Binding:
        name = self._class_name(node, hint)
        binding = self.known.bindings[node] = Binding(name, parser=f"{name}.from_valid")
        self._hints[node] = hint
        # A union or a list around the record has no type yet for a field that leads back to it.
        if any(each in self._open and each not in self.known.bindings for each in reachable(node)):
            self.is_recursive = True
            self._waiting.append(node)
        else:
            self._bind_fields(node)
        return binding

    def _bind_fields(self, record: Node) -> None:
        for base in record.bases:
            self.binding_of(base, self._hints[record])
        for item in record.properties:
            self.binding_of(item.present, f"{self._hints[record]} {item.name}")
        self._finished.append(record)

    def _with_bases(self, node: Node) -> Iterator[Dataclass]:
        if node in self._hints:
            hint = self._hints.pop(node)
            for base in node.bases:
                yield from self._with_bases(base)
            self.known.records[node] = self._dataclass(node, hint)
            yield self.known.records[node]

    def _dataclass(self, node: Node, hint: str) -> Dataclass:
        bases = self._bases(node)
        inherited = {each.key: each for base in bases[::-1] for each in base.attributes}
        bindings = [self.known.bindings[item.present] for item in node.properties]
        words = (re.split(r"[][|, ]", _QUOTED.sub("", each.annotation)) for each in bindings)
        others = next((base.others for base in bases if base.others), None)
        scope = NameScope(
            _USED_IN_CLASSES.union(*words, (each.name for each in inherited.values()))
        )
        scope.taken.update(filter(None, [others]))
        new = [item.name for item in node.properties if item.name not in inherited]
        names = dict(zip(new, scope.claim_all(new, "field"), strict=True))
        attributes = [
            _attribute(names.get(item.name) or inherited[item.name].name, item, binding)
            for item, binding in zip(node.properties, bindings, strict=True)
        ]
        declared = [
            each._replace(overrides=each.key in inherited)
            for each in attributes
            if each != inherited.get(each.key)
        ]
        # In DSDL an undeclared key is a mistake, and a null is an absence. Elsewhere both are data.
        keeps_all = not self.checks.warns
        optional = (item for item in node.properties if keeps_all and not item.required)
        nullable = [item.name for item in optional if not item.node.refuses_null]
        is_open = (keeps_all or node.speaks_of_other_keys) and (
            not node.others or node.others.types
        )
        if not others and (is_open or nullable):
            if self.known.has_field_called_others and not node.speaks_of_other_keys:
                scope.taken.add("others")  # It may be that of a subclass.
            others = scope.claim("others")
        return Dataclass(
            self.known.names[node],
            node.description,
            self.checks.name_of(node, hint),
            [base.name for base in bases],
            node not in self.known.mixins,
            attributes,
            declared,
            others,
            nullable,
            type("StandIn", tuple(base.stand_in for base in bases), {}),
        )

    def _bases(self, node: Node) -> list[Dataclass]:
        """Those that Python can combine. The fields of any other are declared again."""
        records = (self.known.records.get(base) for base in node.bases)
        bases: list[Dataclass] = []
        for base in filter(None, records):
            kept = [each for each in bases if not issubclass(base.stand_in, each.stand_in)]
            pairs = {(each.name, each.key) for b in (*kept, base) for each in b.attributes}
            agree = len(pairs) == len(dict(pairs)) == len({key for _, key in pairs})
            if agree and not (base.has_slots and any(each.has_slots for each in kept)):
                with suppress(TypeError):
                    type("StandIn", tuple(each.stand_in for each in (*kept, base)), {})
                    bases = [*kept, base]
        return bases

    def _domain(self, node: Node, hint: str) -> Binding:
        name, classes = self._class_name(node, hint), node.dsdl["classes"]
        # Capitals keep members clear of every attribute of an enum or an integer.
        capitals = (identifier(label, "class").upper() for label in classes)
        members = NameScope().claim_all(capitals, "CLASS")
        labels, indices = (
            self.scope.claim(f"{snake_case(name)}_{table}".upper())
            for table in ("labels", "indices")
        )
        self._finished.append(
            Enumeration(name, node.description, members, classes, labels, indices)
        )
        self.checks.tables[node.held("anyOf")[-1]] = indices  # Its keys are every name there is.
        return Binding(name, parser=f"{name}.parse")


def _applied(binding: Binding, annotation: str) -> str:
    """What is left as it is has no type that mypy can see."""
    return (
        f"{binding.parser}(value)"
        if binding.parser
        else f"cast({python_literal(annotation)}, value)"
    )


def _literal(values: list[Any]) -> Binding:
    """What no `Literal` can hold, such as a fraction or a list, has its plain type."""
    kinds = dict.fromkeys(map(type_of, values))
    listed = ("string", "boolean", "integer") if len(values) <= _MOST_LITERALS else ()
    literals = dict.fromkeys(
        python_literal(int(each) if isinstance(each, float) else each)
        for each in values
        if type_of(each) in listed
    )
    types = [f"Literal[{', '.join(literals)}]"] * bool(literals)
    return (
        Binding(*types, *(_PLAIN[each] for each in kinds if each not in listed)) if kinds else _ANY
    )


def _attribute(name: str, item: Property, binding: Binding) -> Attribute:
    key, parser = python_literal(item.name), binding.parser
    may_be_none = not item.required or item.present is not item.node
    value = f"data[{key}]" if item.required else f"data.get({key})"
    if parser:
        value = f"optional({parser}, {value})" if may_be_none else f"{parser}({value})"
    dumped = f"self.{name}" if parser in (None, "int", "bool") else f"plain(self.{name})"
    annotation = Binding(*binding.types, *["None"] * may_be_none).annotation
    notes = item.notes.keywords
    sentences = [
        "Deprecated." * item.notes.deprecated,
        item.notes.description,
        f"The default is `{json_literal(notes['default'])}`." if "default" in notes else "",
    ]
    about = " ".join(filter(None, sentences))
    return Attribute(name, item.name, annotation, item.required, about, value, dumped)
