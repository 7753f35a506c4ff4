"""DSDL types to one self-contained JSON Schema, put together from the canonical field schemas."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any
from urllib.parse import quote

from dsdlkit.language.catalogue import canonical, field_types, parameters_of
from dsdlkit.language.domains import Domain
from dsdlkit.language.types import ANY, FieldType, ListType, StructType, Type
from dsdlkit_generator.model import Model, Node, Schema
from dsdlkit_generator.naming import Scope
from dsdlkit_generator.reader import ANNOTATIONS, BOUNDS, TOP_LEVEL, read_model, split_reference

_FILE = "sample.json"


@dataclass
class Translation:
    schema: dict[str, Any]
    keys: dict[StructType | Domain, str]
    """Under which key of `$defs` each struct and domain is."""

    @cached_property
    def model(self) -> Model:
        return read_model({_FILE: self.schema})

    @property
    def root(self) -> Node:
        return self.model.files[_FILE]

    @cached_property
    def _by_path(self) -> dict[tuple[str | int, ...], Node]:
        return {node.path: node for node in self.model.definitions}

    def node_of(self, definition: StructType | Domain) -> Node:
        return self._by_path["$defs", self.keys[definition]]


def translate(root: Type = ANY, also: Iterable[Type | Domain] = ()) -> Translation:
    """A schema for one value of the type `root`, whose `$defs` hold `also` as well."""
    translator = _Translator()
    top = translator.schema_of(root, {})
    for extra in also:
        if isinstance(extra, Domain):
            translator.domain(extra)
        else:
            translator.schema_of(extra, {})
    dialect = canonical().schemas["document.json"]["$schema"]
    schema = {"$schema": dialect, **top, "$defs": translator.definitions}
    keys = {
        each: key for each, key in translator.keys.items() if isinstance(each, StructType | Domain)
    }
    return Translation(schema, keys)


class _Translator:
    def __init__(self) -> None:
        self.definitions: dict[str, Any] = {}
        self.keys: dict[Any, str] = {}
        self._scope = Scope()

    def schema_of(self, type_: Type, stated: Schema) -> dict[str, Any]:
        """`stated` is what a bundled template's own schema says about this value."""
        kept = {key: stated[key] for key in stated if key in BOUNDS | {"description", "x-zh"}}
        match type_:
            case StructType():
                return self.struct(type_, stated) | kept
            case ListType():
                schema = canonical().schemas[field_types()["List"].file]
                own = {key: schema[key] for key in schema if key not in ANNOTATIONS | TOP_LEVEL}
                return own | kept | {"items": self.schema_of(type_.element, _part(stated, "items"))}
        return {} if type_ == ANY else self.field(type_) | kept

    def define(self, identity: Any, name: str, build: Callable[[], Schema]) -> dict[str, Any]:
        """A reference to a definition, which is built on first use."""
        if identity not in self.keys:
            key = self.keys[identity] = self._scope.claim(name)
            self.definitions[key] = build()
        return {"$ref": f"#/$defs/{quote(self.keys[identity])}"}

    def struct(self, struct: StructType, stated: Schema) -> dict[str, Any]:
        if struct.schema_file:
            stated = canonical().schemas[struct.schema_file]

        def build() -> dict[str, Any]:
            properties = {}
            for item in struct.fields:
                schema = self.schema_of(item.type, _part(_part(stated, "properties"), item.name))
                properties[item.name] = _or_null(schema) if item.optional else schema
            carried = ("description", "x-zh", "additionalProperties")
            return {
                "title": struct.name,
                "description": f"The struct {struct.name}.",
                **{key: stated[key] for key in carried if key in stated},
                "x-dsdl": {"kind": "struct"},
                "type": "object",
                "properties": properties,
                "required": [item.name for item in struct.fields if not item.optional],
            }

        return self.define(struct, struct.name, build)

    def field(self, type_: FieldType) -> dict[str, Any]:
        file, domains = field_types()[type_.name].file, type_.domains
        if type_.name == "Label" and domains:
            return self.domain(domains[0]) if len(domains) == 1 else self.qualified_labels(domains)
        for key, parameter in parameters_of(type_.name).items():
            variants = canonical().schemas[file].get("$defs", ())
            if parameter["takes"] == "choice" and (mode := type_.argument(key)) in variants:
                return self.copy(file, ("$defs", mode), f"{type_.name}_{mode}")
        options = canonical().schemas[file].get("anyOf", ())
        if domains and any(_per_class(option) for option in options):
            return self.sized(file, f"{type_.name}_{domains[0].name}", len(domains[0]))
        return self.copy(file, (), type_.name)

    def copy(self, file: str, path: tuple[str | int, ...], name: str) -> dict[str, Any]:
        """A canonical definition, brought in with whatever it refers to."""
        return self.define((file, path), name, lambda: self.localised(file, path))

    def localised(self, file: str, path: tuple[str | int, ...]) -> dict[str, Any]:
        def rewrite(value: Any) -> Any:
            if isinstance(value, list):
                return list(map(rewrite, value))
            if not isinstance(value, dict):
                return value
            copied = {k: v if k in ("examples", "x-dsdl") else rewrite(v) for k, v in value.items()}
            if isinstance(value.get("$ref"), str):
                target, inner = split_reference(value["$ref"], file)
                name = inner[-1] if inner else canonical().files[target].name
                copied |= self.copy(target, inner, str(name))
            return copied

        whole = canonical().schemas[file]
        schema = whole["$defs"][path[1]] if path else whole
        localised: dict[str, Any] = rewrite({k: v for k, v in schema.items() if k not in TOP_LEVEL})
        return localised

    def sized(self, file: str, name: str, classes: int) -> dict[str, Any]:
        """A type whose length follows the number of classes."""

        def build() -> dict[str, Any]:
            schema = self.localised(file, ())
            for option in filter(_per_class, schema["anyOf"]):
                option["minItems"] = option["maxItems"] = classes * _per_class(option)
            return {key: value for key, value in schema.items() if key != "examples"}

        return self.define((file, classes), name, build)

    def domain(self, domain: Domain) -> dict[str, Any]:
        def build() -> dict[str, Any]:
            label = canonical().schemas[field_types()["Label"].file]
            facts = {"x-dsdl": {"code": label["x-dsdl"]["code"]}}
            index = next(option for option in label["anyOf"] if option["type"] == "integer")
            last = min(len(domain), index.get("maximum", len(domain)))
            classes: dict[str, list[str]] = {name: [] for name in domain.classes}
            for spelling, number in domain.spellings.items():
                classes[domain.classes[number - 1]].append(spelling)
            return {
                "title": domain.name,
                "description": f"The class domain {domain.name}.",
                "x-dsdl": {"kind": "domain", "classes": classes},
                "anyOf": [
                    {**index, "maximum": last, **facts},
                    {"title": "name", "enum": list(domain.spellings), **facts},
                ],
            }

        return self.define(domain, domain.name, build)

    def qualified_labels(self, domains: tuple[Domain, ...]) -> dict[str, Any]:
        labels = dict.fromkeys(f"{each.name}::{name}" for each in domains for name in each.classes)
        facts = {"code": field_types()["Label"].dsdl["code"]}
        name = "_or_".join(each.name for each in domains)
        return self.define(domains, name, lambda: {"x-dsdl": facts, "enum": list(labels)})


def _part(schema: Schema, key: str) -> Schema:
    part = schema.get(key)
    return part if isinstance(part, dict) else {}


def _per_class(option: Schema) -> int:
    return int(_part(option, "x-dsdl").get("itemsPerClass", 0))


def _or_null(schema: dict[str, Any]) -> dict[str, Any]:
    """In an optional field, null means absent."""
    notes = {key: schema.pop(key) for key in ("description", "x-zh") if key in schema}
    return notes | {"anyOf": [schema, {"type": "null"}]}
