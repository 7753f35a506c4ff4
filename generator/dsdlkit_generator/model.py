"""The model of a set of schemas. Every output is made from it, and none from raw JSON.

A node is a schema's keywords, from which validators are made. All other outputs need a *shape*: one
form, with the fields, items and limits that hold once `$ref` and `allOf` are followed. What the
shape cannot say is left over as `extras`, so a node accepts just what fits its shape and those.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, reduce
from itertools import combinations
from pathlib import Path
from typing import Any, NamedTuple

from dsdlkit_generator.keywords import ASSERTIONS, KEYWORDS, LIMITS, TYPES

Schema = Mapping[str, Any]
Steps = tuple[str | int, ...]

DOCUMENT = "document.json"
"""The schema of a DSDL file, which makes a set of schemas whole."""

_FOR_OTHER_KEYS = ("patternProperties", "additionalProperties", "unevaluatedProperties")
_TYPE_NAMES = {bool: "boolean", int: "integer", str: "string", list: "array", dict: "object"}
_SHAPING = {"enum", "const", "prefixItems", "items", "properties", "required", "anyOf", "oneOf"}


class Flaw(NamedTuple):
    """One way in which a schema is broken, or says what the generator cannot honour."""

    message: str
    file: str
    path: Steps = ()
    on_key: bool = False
    elsewhere: tuple[tuple[str, Steps], ...] = ()
    """Other files and paths that are as much to blame, such as the rest of a cycle."""


class SchemaError(Exception):
    def __init__(self, *flaws: Flaw) -> None:
        super().__init__(*flaws)
        self.flaws = flaws


@dataclass(eq=False, repr=False)
class Node:
    """One schema. Its keywords hold nodes wherever JSON holds schemas, and at `$ref`."""

    keywords: dict[str, Any] = field(default_factory=dict)
    file: str = ""
    path: Steps = ()
    name: str | None = None
    """Set on a definition: a file's root, an entry of `$defs`, or whatever a `$ref` leads to."""
    _joined: dict[tuple["Node", ...], "Node"] = field(default_factory=dict, init=False)

    # What is written

    @property
    def title(self) -> str | None:
        return self.keywords.get("title")

    @property
    def description(self) -> str:
        return str(self.keywords.get("description", ""))

    @property
    def chinese(self) -> Mapping[str, str]:
        """`x-zh`: the description, and perhaps the title."""
        return dict(self.keywords.get("x-zh", {}))

    @property
    def dsdl(self) -> Mapping[str, Any]:
        """`x-dsdl`: facts that JSON Schema has no keyword for."""
        return dict(self.keywords.get("x-dsdl", {}))

    @property
    def examples(self) -> Sequence[Any]:
        return list(self.keywords.get("examples", ()))

    @property
    def deprecated(self) -> bool:
        return bool(self.keywords.get("deprecated"))

    @property
    def kind(self) -> str | None:
        """`field`, `struct`, `domain`, `part`, `language` or `settings`."""
        return self.dsdl.get("kind")

    @property
    def library_name(self) -> str:
        """What a dataset writes under `$import` to get the struct of this file."""
        return self.file.removesuffix(".json").removeprefix("template-")

    @property
    def assertions(self) -> list[str]:
        return [keyword for keyword in ASSERTIONS if keyword in self.keywords]

    def held(self, keyword: str) -> list["Node"]:
        """The schemas under one keyword."""
        value = self.keywords.get(keyword, ()) if KEYWORDS[keyword].holds else ()
        if isinstance(value, Node):
            return [value]
        return list(value.values() if isinstance(value, dict) else value)

    def children(self) -> Iterator["Node"]:
        return (node for key in self.keywords if key in KEYWORDS for node in self.held(key))

    def error(self, message: str) -> SchemaError:
        return SchemaError(Flaw(message, self.file, self.path))

    def derived(self, keywords: dict[str, Any]) -> "Node":
        """A schema that is written nowhere, but has this one to blame."""
        return Node(keywords, self.file, self.path)

    # What it is made of

    @property
    def resolved(self) -> "Node":
        """The node itself or, if it is nothing but a `$ref`, the end of the chain."""
        return self.keywords["$ref"].resolved if self.assertions == ["$ref"] else self

    @property
    def conjuncts(self) -> list["Node"]:
        return self.held("$ref") + self.held("allOf")

    @cached_property
    def parts(self) -> list["Node"]:
        """Every schema that a valid value fits as a whole. The node itself is the last."""
        return list(dict.fromkeys([*(p for each in self.conjuncts for p in each.parts), self]))

    @cached_property
    def branches(self) -> list["Node"]:
        """The further schemas that a value fits as a whole under some condition."""
        keywords = "anyOf", "oneOf", "if", "then", "else", "dependentSchemas"
        held = (node for part in self.parts for key in keywords for node in part.held(key))
        return list(dict.fromkeys(each for node in held for each in node.parts + node.branches))

    def stating(self, *keywords: str) -> list[tuple["Node", str]]:
        """Each part with each of the keywords that it has."""
        return [(part, key) for part in self.parts for key in keywords if key in part.keywords]

    @cached_property
    def referent(self) -> "Node | None":
        """The one schema that this does no more than describe or narrow. A struct is its own."""
        shaping = [
            node
            for node in self.conjuncts
            if any(part.name is not None for part in node.parts) or node.stating(*_SHAPING)
        ]
        is_one = len({node.meant for node in shaping}) == 1
        if self.kind == "struct" or not (is_one and _SHAPING.isdisjoint(self.keywords)):
            return None
        return shaping[0] if shaping[0].form == self.form or self.field_type else None

    @property
    def meant(self) -> "Node":
        return self.referent.meant if self.referent else self

    @property
    def field_type(self) -> "Node | None":
        """The field type or class domain that gives a value its meaning, if one does."""
        return next((part for part in self.parts[::-1] if part.kind in ("field", "domain")), None)

    @cached_property
    def bases(self) -> list["Node"]:
        """The named records that this one extends."""
        found = (
            [node.meant] if node.name is not None and node.is_record else node.bases
            for node in self.conjuncts
        )
        return list(dict.fromkeys(base for bases in found for base in bases))

    # Its shape

    @cached_property
    def types(self) -> tuple[str, ...]:
        """The JSON types that `type` and the listed values leave, in the order that is written."""
        return reduce(common_types, (part._own_types for part in self.parts[::-1]))

    @property
    def _own_types(self) -> tuple[str, ...]:
        if "not" in self.keywords and not self.keywords["not"].assertions:
            return ()
        stated = self.keywords.get("type", TYPES)
        types = [stated] if isinstance(stated, str) else stated
        for listed in self._lists:
            types = common_types(types, dict.fromkeys(map(type_of, listed)))
        return tuple(each for each in types if each != "integer" or "number" not in types)

    @property
    def _lists(self) -> list[list[Any]]:
        own = self.keywords
        return [
            own[key] if key == "enum" else [own[key]] for key in ("enum", "const") if key in own
        ]

    @cached_property
    def form(self) -> str:
        """A JSON type, or `choice`, `union`, `any` or `never`."""
        if not self.types:
            return "never"
        if self.stating("enum", "const"):
            return "choice"
        if self._alternatives:
            return "union"
        if self.types == TYPES and not any(ASSERTIONS[key].applies_to for _, key in self._stated):
            return "any"
        return self.types[0] if len(self.types) == 1 else "union"

    @cached_property
    def values(self) -> list[Any]:
        """Those of a choice. Its other keywords may refuse some of them."""
        listed = min((each for part in self.parts for each in part._lists), key=len)
        fitting = {
            kind for kind in (*TYPES, "integer") if common_types([kind], self.types) == (kind,)
        }
        return [value for value in listed if type_of(value) in fitting]

    @property
    def _alternatives(self) -> tuple["Node", str] | None:
        """The `anyOf` or `oneOf` that is all the shape there is."""
        has_own_shape = self.declares_fields or self.stating("prefixItems", "items")
        return None if has_own_shape else next(iter(self.stating("anyOf", "oneOf")), None)

    @cached_property
    def options(self) -> list["Node"]:
        """Those of a union."""
        if not self._alternatives:
            own = {key: self.keywords[key] for key in self.keywords if key in KEYWORDS}
            return [self.derived(own | {"type": each}) for each in self.types]
        part, keyword = self._alternatives
        return [
            option
            if common_types(option.types, self.types) == option.types
            else option.derived({"type": self.types, "allOf": [option]})
            for option in part.held(keyword)
        ]

    @cached_property
    def flat_options(self) -> list["Node"]:
        """Each form that a value can have, with references followed and unions spread out."""
        node = self.resolved
        if node.form == "union":
            return [flat for option in node.options for flat in option.flat_options]
        return [node] * (node.form != "never")

    @cached_property
    def limits(self) -> dict[str, Any]:
        """The tightest of each limit that concerns the node's types."""
        found: dict[str, Any] = {}
        for part, key in self._stated:
            if key in LIMITS:
                tightest = max if LIMITS[key].is_lower_limit else min
                found[key] = tightest(part.keywords[key], found.get(key, part.keywords[key]))
        return found

    @cached_property
    def prefix(self) -> list["Node"]:
        """The first items of an array, where each has its own schema."""
        length = max(len(part.held("prefixItems")) for part in self.parts)
        return [self._item(index) for index in range(length)]

    @cached_property
    def rest(self) -> "Node":
        """The items after the prefix."""
        return self._item(len(self.prefix))

    def _item(self, index: int) -> "Node":
        rivals = (part.held("prefixItems")[index:] + part.held("items") for part in self.parts)
        return all_of(each[0] for each in rivals if each)

    @property
    def fixed_items(self) -> list["Node"] | None:
        """Each item's node, if this is a short tuple such as a point or a box."""
        least, most = self.limits.get("minItems", 0), self.limits.get("maxItems")
        if self.rest.form == "never":
            most = len(self.prefix) if most is None else min(most, len(self.prefix))
        if least != most or least > max(len(self.prefix), 9):
            return None
        return (self.prefix + [self.rest] * least)[:least]

    @cached_property
    def declares_fields(self) -> bool:
        declared = (node for part in self.parts for node in part.held("properties"))
        return any(node.keywords != NOT_NULL.keywords for node in declared)

    @property
    def is_record(self) -> bool:
        return self.form == "object" and self.declares_fields

    @cached_property
    def for_other_keys(self) -> list["Node"]:
        """Every schema that a key which is no field may have to fit."""
        nodes = self.parts + self.branches
        return [each for node in nodes for key in _FOR_OTHER_KEYS for each in node.held(key)]

    @property
    def speaks_of_other_keys(self) -> bool:
        """If not, a record's fields are all that is meant to be in it."""
        return bool(self.for_other_keys)

    @cached_property
    def properties(self) -> list["Property"]:
        """Every key that an object declares or requires, even if only under some condition."""
        declared, conditional = _declarations(self.parts), _declarations(self.branches)
        required = [name for part in self.parts for name in part.keywords.get("required", ())]
        return [
            Property(
                name,
                all_of(declared[name]) if name in declared else self.others or ANYTHING,
                name in required,
                tuple(conditional.get(name, ())) if name not in declared else (),
            )
            for name in dict.fromkeys([*self._declared_names, *required, *conditional])
        ]

    @cached_property
    def _declared_names(self) -> list[str]:
        """Inherited fields stand where the `allOf` is written: before the node's own, or after."""
        names: list[str] = []
        for key, value in self.keywords.items():
            if key == "properties":
                names += value
            elif key in ("$ref", "allOf"):
                names += (name for node in self.held(key) for name in node._declared_names)
        return list(dict.fromkeys(names))

    @cached_property
    def others(self) -> "Node | None":
        """What the values of all keys but the declared ones must be, if one keyword says that."""
        nodes = self.parts + self.branches
        match [(node, key) for node in nodes for key in _FOR_OTHER_KEYS if key in node.keywords]:
            case [(part, "additionalProperties" as key)] if part in self.parts:
                seen = _declarations([part]).keys()
            case [(part, "unevaluatedProperties" as key)] if part in self.parts:
                seen = _declarations(part.parts).keys()
                if not seen >= _declarations(part.branches).keys():
                    return None
            case _:
                return None
        return part.held(key)[0] if seen == _declarations(self.parts).keys() else None

    @cached_property
    def _stated(self) -> list[tuple["Node", str]]:
        """Each part's assertions that can concern a value of the node's types."""
        return [
            (part, key)
            for part in self.parts
            for key in part.assertions
            if key not in ("type", "$ref", "allOf")
            and common_types([kind] if (kind := ASSERTIONS[key].applies_to) else TYPES, self.types)
        ]

    @cached_property
    def extras(self) -> list[tuple[str, "Node"]]:
        """Each keyword that the shape leaves unsaid, as a schema that stands by itself."""
        return [(key, part._alone(key)) for part, key in self._stated if not self._says(part, key)]

    @property
    def outline(self) -> "Node":
        """All that a list or a record must keep to, but for its declared items or fields."""
        keywords: dict[str, Any] = dict(self.limits)
        if self.others:
            names = dict.fromkeys((item.name for item in self.properties), ANYTHING)
            keywords |= {"properties": names, "additionalProperties": self.others}
        if self.extras:
            keywords["allOf"] = [extra for _, extra in self.extras]
        return self.derived(keywords)

    def _says(self, part: "Node", key: str) -> bool:
        if self.form == "choice":
            return key in ("enum", "const") and len(self.stating("enum", "const")) == 1
        if self.form != "union":
            is_others = key in _FOR_OTHER_KEYS and self.others is not None
            return is_others or key in (*LIMITS, "prefixItems", "items", "properties", "required")
        if (part, key) != self._alternatives:
            return not self._alternatives
        pairs = combinations(self.options, 2)
        return key == "anyOf" or all(_are_disjoint(*pair) for pair in pairs)

    def _alone(self, key: str) -> "Node":
        if key.startswith("unevaluated"):
            # It depends on all the rest. As an option, that adds nothing to another's shape.
            return self.derived({"anyOf": [self]})
        kept = {k: self.keywords[k] for k in (key, *ASSERTIONS[key].reads) if k in self.keywords}
        if "properties" in kept:
            kept["properties"] = dict.fromkeys(kept["properties"], ANYTHING)
        return self.derived(kept)

    @property
    def refuses_null(self) -> bool:
        """Whether its types say so."""
        return all("null" not in option.types for option in self.flat_options)

    @property
    def without_null(self) -> "Node":
        """The other option, if the node is written as one schema or null."""
        options = self.held("anyOf") if self.assertions == ["anyOf"] and self.name is None else []
        others = [each for each in options if each.keywords != NULL.keywords]
        return others[0] if (len(options), len(others)) == (2, 1) else self


ANYTHING = Node()
"""Stands in where no schema says what a value must be."""
NULL, NOT_NULL = Node({"type": "null"}), Node({"type": list(TYPES[1:])})


@dataclass(frozen=True, eq=False, repr=False)
class Property:
    name: str
    node: Node
    required: bool
    conditional: tuple[Node, ...] = ()
    """What the field must be in each branch that says, if only branches declare it."""

    @cached_property
    def present(self) -> Node:
        """The node without its null, if that is the only other thing that it takes."""
        node = self.node
        while node.form == "union" and not (node.referent or node.extras):
            nulls = [each for each in node.options if each.form == "null" and not each.extras]
            if (len(node.options), len(nulls)) != (2, 1):
                break
            (node,) = set(node.options) - set(nulls)
        return node

    @cached_property
    def notes(self) -> Node:
        """The annotations that are written at the field. Those of an extending struct win."""
        written = (*self.conditional[:1], self.node.without_null, self.node)
        parts = (part for node in written for part in node.parts if part.name is None)
        return self.node.derived(
            {k: v for part in parts for k, v in part.keywords.items() if k not in KEYWORDS}
        )


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    schemas: Mapping[str, Schema]
    """What the model was read from, by file name."""
    files: Mapping[str, Node]
    definitions: tuple[Node, ...]
    """Every named node, each after those that it refers to unless they refer back."""
    paths: Mapping[str, Path] = field(default_factory=dict)
    """Where each schema's file lies, if it was read from one."""

    def import_names(self, root: Node) -> list[str]:
        """Each name that imports a file's struct, its own first. Only a struct has any."""
        others = self.files[DOCUMENT].dsdl.get("otherImports", {})
        name = root.library_name
        return [name, *others.get(name, ())] if root.kind == "struct" else []

    def of_kind(self, kind: str) -> list[Node]:
        return [node for node in self.definitions if node.kind == kind]

    def modes(self, field_type: Node) -> dict[tuple[str, str], Node]:
        """The entries of a field type's `$defs`, by the parameter and argument that choose each."""
        entries = {node.path: node for node in self.definitions if node.file == field_type.file}
        return {
            (name, choice): entries["$defs", choice]
            for name, parameter in field_type.dsdl.get("parameters", {}).items()
            for choice in parameter.get("choices", ())
            if ("$defs", choice) in entries
        }


def reachable(*roots: Node) -> list[Node]:
    """Each node under the roots once, children before their parents."""
    seen: set[Node] = set()
    found: list[Node] = []

    def visit(node: Node) -> None:
        if node not in seen:
            seen.add(node)
            for child in node.children():
                visit(child)
            found.append(node)

    for root in roots:
        visit(root)
    return found


def or_null(node: Node) -> Node:
    return node.derived({"anyOf": [node, NULL]})


def all_of(nodes: Iterable[Node]) -> Node:
    """The schema of what fits them all. The same nodes give the same one, so recursion ends."""
    distinct = tuple(dict.fromkeys(nodes))
    if len(distinct) < 2:
        return distinct[0] if distinct else ANYTHING
    home = max(distinct, key=lambda node: bool(node.file))
    if distinct not in (joined := home._joined):
        bare = [node.without_null for node in distinct]
        all_take_null = set(bare).isdisjoint(distinct)
        one_refuses_it = any(node.refuses_null for node in distinct)
        node = home.derived({"allOf": bare if all_take_null or one_refuses_it else list(distinct)})
        joined[distinct] = or_null(node) if all_take_null else node
    return joined[distinct]


def type_of(value: Any) -> str:
    if isinstance(value, float):
        return "integer" if value.is_integer() else "number"
    return _TYPE_NAMES.get(type(value), "null")


def common_types(these: Iterable[str], those: Iterable[str]) -> tuple[str, ...]:
    others, numbers = set(those), {"number", "integer"}
    shared = (
        each if each in others else "integer"
        for each in these
        if each in others or (each in numbers and others & numbers)
    )
    return tuple(dict.fromkeys(shared))


def _declarations(nodes: Iterable[Node]) -> dict[str, list[Node]]:
    declared: dict[str, list[Node]] = {}
    for node in nodes:
        for name, schema in node.keywords.get("properties", {}).items():
            declared.setdefault(name, []).append(schema)
    return declared


def _are_disjoint(first: Node, second: Node, by_tag: bool = True) -> bool:
    """Whether it is plain that no value fits both: by its type, its value, or a required tag."""

    def differ(one: Node, other: Node) -> bool:
        if one.form == other.form == "choice":
            return not any(value in other.values for value in one.values)
        if by_tag and one.form == other.form == "object":
            tags = {item.name: item.node for item in one.properties if item.required}
            rivals = (item for item in other.properties if item.name in tags)
            return any(_are_disjoint(tags[item.name], item.node, by_tag=False) for item in rivals)
        return not common_types(one.types, other.types)

    return all(differ(one, other) for one in first.flat_options for other in second.flat_options)
