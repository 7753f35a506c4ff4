"""DSDL types to one self-contained JSON Schema, and that to code which this process can run."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from types import ModuleType
from typing import TYPE_CHECKING, Any, NamedTuple

from dsdlkit.findings import Rule
from dsdlkit.language.domains import Domain
from dsdlkit.language.spec import Role, Spec
from dsdlkit.language.types import ANY, FieldType, ListType, Slot, StructType, Type
from dsdlkit_generated import support
from dsdlkit_generated.support import Problem
from dsdlkit_generator.bundling import Bundle
from dsdlkit_generator.keywords import DIALECT, WORDING
from dsdlkit_generator.model import ANYTHING, Model, Node, Property, Schema, all_of
from dsdlkit_generator.reader import read_model

if TYPE_CHECKING:
    from dsdlkit_generator.python import Module

_FILE = "sample.json"


@dataclass
class Translation:
    schema: dict[str, Any]
    keys: dict[StructType | Domain, str]
    """Under which key of `$defs` each struct and domain is."""
    named: dict[str, str]
    """The same for the named types."""

    @cached_property
    def model(self) -> Model:
        return read_model({_FILE: self.schema})

    @property
    def root(self) -> Node:
        return self.model.files[_FILE]

    @cached_property
    def _by_path(self) -> dict[tuple[str | int, ...], Node]:
        return {node.path: node for node in self.model.definitions}

    def describe(self, comments: Mapping[tuple[str, ...], str]) -> None:
        """Make a DSDL file's comments the descriptions. This must come before `model` is read."""
        for each, key in self.keys.items():
            schema = self.schema["$defs"][key]
            parts = [((name,), own) for name, own in schema.get("properties", {}).items()]
            for inside, part in ((), schema), *parts:
                if comment := comments.get((each.name, *inside)):
                    part["description"] = comment

    def node_of(self, definition: StructType | Domain) -> Node:
        return self._by_path["$defs", self.keys[definition]]

    def node_named(self, name: str) -> Node:
        return self._by_path["$defs", self.named[name]]


def translate(
    root: Type = ANY, also: Iterable[Type | Domain] = (), named: Mapping[str, Type] | None = None
) -> Translation:
    """A schema for one value of the type `root`, whose `$defs` hold `named` and `also` as well."""
    also = list(also)
    typed = (each for each in (root, *also, *(named or {}).values()) if each != ANY)
    translator = _Translator(next(typed, ANY).spec)
    top = translator.schema_of(root)
    for name, type_ in (named or {}).items():
        translator.define(name, name, partial(translator.schema_of, type_))
    for extra in also:
        if isinstance(extra, Domain):
            translator.domain(extra)
        else:
            translator.schema_of(extra)
    schema = {"$schema": DIALECT, **top, "$defs": translator.definitions}
    keys = {
        each: key for each, key in translator.keys.items() if isinstance(each, StructType | Domain)
    }
    return Translation(schema, keys, {name: translator.keys[name] for name in named or {}})


class _Translator(Bundle):
    """`stated` is what a struct's own schema says of a value, which may be more than DSDL can."""

    def __init__(self, spec: Spec) -> None:
        super().__init__()
        self.spec = spec

    def schema_of(
        self, type_: Type, stated: Node = ANYTHING, domain: Domain | None = None
    ) -> dict[str, Any]:
        """`domain` is that of the struct around the value."""
        if isinstance(type_, StructType):
            is_narrowed = stated.meant is not stated.resolved and stated.referent
            rest = self.beyond_parts(stated, domain) if is_narrowed else {}
            return self.struct(type_, stated.meant) | rest
        if isinstance(type_, ListType):
            whole = all_of([self.spec.field_types[type_.name], stated])
            items = self.schema_of(type_.element, stated.rest, domain)
            return {"type": "array", **self.beyond_parts(whole, domain), "items": items}
        if type_ == ANY or not stated.assertions:
            return {} if type_ == ANY else self.field(type_)
        schema = self.written(stated, partial(self.bound, domain, type_))
        return {key: schema[key] for key in schema if key not in (*WORDING, "examples")}

    def struct(self, struct: StructType, stated: Node) -> dict[str, Any]:
        if struct.schema_file:
            stated = self.spec.model.files[struct.schema_file]
        elif [item.name for item in stated.properties] != [item.name for item in struct.fields]:
            stated = ANYTHING  # The dataset has defined a struct of its own under that name.

        def build() -> dict[str, Any]:
            known = {item.name: item for item in stated.properties}
            slots = Slot.of(struct).walk() if known else ()
            domain = next((slot.domain for slot in slots if slot.domain), None)
            rest = self.beyond_parts(stated, domain)
            properties, required = rest.pop("properties", {}), []
            for item in struct.fields:
                own = known.get(item.name) or Property(item.name, ANYTHING, not item.optional)
                schema = self.schema_of(item.type, own.present, domain)
                if own.present is not own.node or not (own.required or own.node.assertions):
                    schema = {"anyOf": [schema, {"type": "null"}]}  # There, null means absent.
                properties[item.name] = {**_wording(own.notes), **schema}
                required += [item.name] * own.required
            return {
                "title": struct.name,
                "description": f"The struct {struct.name}.",
                **_wording(stated),
                "x-dsdl": {"kind": "struct"},
                "type": "object",
                "properties": properties,
                "required": required,
                **rest,
            }

        return self.define(struct, struct.name, build)

    def beyond_parts(self, stated: Node, domain: Domain | None) -> dict[str, Any]:
        """All that a list or a struct must keep to, but for the types of its items or fields."""
        return self.written(stated.outline, partial(self.bound, domain, ANY))

    def bound(self, domain: Domain | None, type_: FieldType, target: Node) -> dict[str, Any]:
        """A reference to a definition in a struct, with the struct's domain for its labels."""
        root = self.spec.model.files[target.file]
        if root.kind != "field":
            schema = partial(self.written, target, partial(self.bound, domain, ANY))
            return self.define(
                (target, domain), str(target.name), lambda: schema() | {"x-dsdl": {}}
            )
        if root.title == type_.name and target in (root, *self.spec.model.modes(root).values()):
            return self.field(type_)
        key = FieldType(str(root.title), (), self.spec).domain_parameter
        if target is root and domain and key:
            return self.field(FieldType(str(root.title), ((key, domain),), self.spec))
        return self.copy(target)

    def field(self, type_: FieldType) -> dict[str, Any]:
        root, domains = self.spec.field_types[type_.name], type_.domains
        if type_.role is Role.LABEL and domains:
            return self.domain(domains[0]) if len(domains) == 1 else self.qualified_labels(domains)
        for (key, mode), variant in self.spec.model.modes(root).items() if type_.arguments else ():
            if type_.argument(key) == mode:
                return self.copy(variant, f"{type_.name}_{mode}")
        if domains and any("itemsPerClass" in option.dsdl for option in root.held("anyOf")):
            return self.sized(root, f"{type_.name}_{domains[0].name}", len(domains[0]))
        return self.copy(root, type_.name)

    def sized(self, root: Node, name: str, classes: int) -> dict[str, Any]:
        """A type whose length follows the number of classes."""

        def build() -> dict[str, Any]:
            schema = self.written(root)
            for node, option in zip(root.held("anyOf"), schema["anyOf"], strict=True):
                if each := node.dsdl.get("itemsPerClass"):
                    option["minItems"] = option["maxItems"] = classes * each
            return {key: value for key, value in schema.items() if key != "examples"}

        return self.define((root, classes), name, build)

    def domain(self, domain: Domain) -> dict[str, Any]:
        def build() -> dict[str, Any]:
            # All types of label share the domain's one schema, and so the bounds of an index.
            types = (n for n in self.spec.field_types.values() if n.dsdl.get("role") == "label")
            forms = (form for n in types for form in self.spec.schemas[n.file].get("anyOf", ()))
            index = next((form for form in forms if form.get("type") == "integer"), None)
            facts = {"x-dsdl": {"code": Rule.UNKNOWN_LABEL.code}}
            last = min(len(domain), (index or {}).get("maximum", len(domain)))
            classes: dict[str, list[str]] = {name: [] for name in domain.classes}
            for spelling, number in domain.spellings.items():
                classes[domain.classes[number - 1]].append(spelling)
            return {
                "title": domain.name,
                "description": f"The class domain {domain.name}.",
                "x-dsdl": {"kind": "domain", "classes": classes},
                "anyOf": [
                    *([{**index, "maximum": last, **facts}] if index else ()),
                    {"title": "name", "enum": list(domain.spellings), **facts},
                ],
            }

        return self.define(domain, domain.name, build)

    def qualified_labels(self, domains: tuple[Domain, ...]) -> dict[str, Any]:
        labels = dict.fromkeys(label for each in domains for label in each.qualified_spellings)
        facts = {"code": Rule.UNKNOWN_LABEL.code}
        name = "_or_".join(each.name for each in domains)
        return self.define(domains, name, lambda: {"x-dsdl": facts, "enum": list(labels)})


def _wording(node: Node) -> Schema:
    return {key: node.keywords[key] for key in WORDING if key in node.keywords}


class Compiled(NamedTuple):
    module: ModuleType
    names: "Module"

    def validator(self, node: Node) -> Callable[[Any], Iterator[Problem]]:
        check: Callable[[Any], Iterator[Problem]] = getattr(self.module, self.names.checks[node])
        return check


def compile_model(model: Model, *, classes: bool) -> Compiled:
    from dsdlkit_generator.python import standalone_module

    names = standalone_module(model, classes=classes)
    return Compiled(names.run(support), names)


@lru_cache(maxsize=16)
def validators_of(model: Model) -> Compiled:
    return compile_model(model, classes=False)
