"""The DSDL target: each struct schema as a library that a dataset can `$import`."""

import re
from dataclasses import dataclass

from dsdlkit_generator.model import (
    Array,
    Boolean,
    Choice,
    Model,
    Node,
    Number,
    Object,
    Reference,
    String,
)
from dsdlkit_generator.naming import identifier, pascal_case
from dsdlkit_generator.rendering import json_literal, render

DOMAIN_PARAMETER = "cdom"
NEEDED = ("type", "domain", "domains")
"""A parameter that takes one of these cannot be left out."""

_BARE_KEY = re.compile(r"(?!(?:y|n|yes|no|on|off|true|false|null)$)[a-z_][\w-]*", re.IGNORECASE)


@dataclass(frozen=True)
class Struct:
    name: str
    description: str
    parameter: str | None
    fields: list[tuple[str, str]]
    optional: list[str]


def library_files(model: Model) -> dict[str, str]:
    roots = (root for root in model.files.values() if root.kind == "struct")
    return {f"{root.library_name}.yaml": library_text(model, root) for root in roots}


def library_text(model: Model, root: Node) -> str:
    """The struct, after the structs that it uses."""
    types = TypeExpressions(model)
    types.of(root)
    version = model.files["document.json"].dsdl["versions"][-1]
    return render(
        "library.yaml.j2", file=root.file, version=version, structs=types.structs.values()
    )


class TypeExpressions:
    """Writes nodes as DSDL types, and collects the structs that those name."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self.structs: dict[Node, Struct] = {}

    def of(self, node: Node, hint: str = "") -> str:
        root = self.model.files[node.file]
        if node.kind == "field":
            return self._field(node, [])
        if root.kind == "field" and (mode := _mode_argument(root, node)):
            return self._field(root, [mode])
        match node:
            case Reference() if "type" in needed_arguments(node.target).values():
                raise node.error("write a list as `type: array` with its `items`")
            case Reference():
                return self.of(node.target, hint)
            case Object() if node.is_record:
                struct = self._struct(node, node.title or pascal_case(node.name or hint))
                bound = f"[{DOMAIN_PARAMETER}=${DOMAIN_PARAMETER}]" if struct.parameter else ""
                return struct.name + bound
            case Array() if not node.prefix and type(node.rest) is not Node:
                return f"List[{self.of(node.rest, f'{hint} item')}]"
            case Number():
                return "Int" if node.integer else "Num"
            case Choice():
                return "Str" if isinstance(node.values[0], str) else "Int"
            case Object(properties=(), others=None, closed=False) | String() | Boolean():
                return {Object: "Dict", String: "Str", Boolean: "Bool"}[type(node)]
        raise node.error("DSDL has no type for this; refer to one of the field-*.json schemas")

    def _field(self, node: Node, arguments: list[str]) -> str:
        arguments += [f"{name}=${DOMAIN_PARAMETER}" for name in needed_arguments(node)]
        return f"{node.title}[{', '.join(arguments)}]" if arguments else f"{node.title}"

    def _struct(self, node: Object, name: str) -> Struct:
        if node not in self.structs:
            fields = [
                (_yaml_key(item.name), self.of(item.present, f"{name} {item.name}"))
                for item in node.properties
            ]
            name = identifier(name, "Struct")
            if any(struct.name == name for struct in self.structs.values()):
                raise node.error(f"two structs in one library are both called `{name}`")
            if any(field.title == name for field in self.model.of_kind("field")):
                raise node.error(f"`{name}` is a field type, so a struct needs another `title`")
            self.structs[node] = Struct(
                name,
                node.description,
                DOMAIN_PARAMETER if any("$" in type_ for _, type_ in fields) else None,
                fields,
                [item.name for item in node.properties if not item.required],
            )
        return self.structs[node]


def needed_arguments(field: Node) -> dict[str, str]:
    """The parameters that every use of a field type must give, with what each takes."""
    takes = {name: each["takes"] for name, each in field.dsdl.get("parameters", {}).items()}
    return {name: takes[name] for name in takes if takes[name] in NEEDED}


def _mode_argument(field: Node, node: Node) -> str | None:
    """`mode=xyxy`, if `node` is the entry of the field's `$defs` that this argument selects."""
    for name, parameter in field.dsdl.get("parameters", {}).items():
        for choice in parameter.get("choices", ()):
            if node.path == ("$defs", choice):
                return f"{name}={choice}"
    return None


def _yaml_key(name: str) -> str:
    return name if _BARE_KEY.fullmatch(name) else json_literal(name)
