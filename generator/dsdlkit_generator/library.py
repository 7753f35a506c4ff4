"""The DSDL target: each struct schema as a library that a dataset can `$import`.

DSDL has no inheritance, so a struct lists the fields of those that it extends. A field has the
nearest type that DSDL can write, and only its schema says the rest.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

from dsdlkit_generator.model import DOCUMENT, NOT_NULL, Model, Node, Property
from dsdlkit_generator.naming import identifier, pascal_case
from dsdlkit_generator.rendering import json_literal, render

DOMAIN_PARAMETER = "cdom"
NEEDED = ("type", "domain", "domains")
"""A parameter that takes one of these cannot be left out."""
INCOMPLETE = "It has constraints that DSDL cannot state."
"""In the first line of a library that takes more than its schema does."""

_BARE_KEY = re.compile(r"(?!(?:y|n|yes|no|on|off|true|false|null)$)[a-z_][\w-]*", re.IGNORECASE)
_PLAIN = {"boolean": "Bool", "integer": "Int", "number": "Num", "string": "Str", "object": "Dict"}
_ANY = "Json"


class StructText(NamedTuple):
    name: str
    description: str
    parameter: str | None
    fields: list[tuple[str, str, str]]
    """The key, the type and the description of each."""
    optional: list[str]


def library_files(model: Model) -> dict[str, str]:
    roots = (root for root in model.files.values() if root.kind == "struct")
    return {f"{root.library_name}.yaml": library_text(model, root) for root in roots}


def library_text(model: Model, root: Node) -> str:
    """The struct, after the structs that it uses."""
    types = TypeExpressions(model)
    types.of(root)
    return render(
        "library.yaml.j2",
        file=root.file,
        caveat="" if types.are_complete else f" {INCOMPLETE}",
        version=model.files[DOCUMENT].dsdl["versions"][-1],
        structs=types.structs.values(),
    )


def states_all(model: Model, struct: Node) -> bool:
    """Whether a struct's library refuses all that its schema does."""
    types = TypeExpressions(model)
    types.of(struct)
    return types.are_complete


class TypeExpressions:
    """Writes nodes as DSDL types, and collects the structs that those name."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self.structs: dict[Node, StructText] = {}
        self.are_complete = True
        """Whether the types so far refuse all that their nodes do."""
        self._open: list[Node] = []

    def of(self, node: Node, hint: str = "") -> str:
        for part in node.parts[::-1]:
            if (expression := self._field(part)) is not None:
                self.are_complete &= node.resolved is part.resolved
                return expression
        # A struct cannot contain itself, nor a list.
        recurs, meant = node.meant in self._open, node.meant
        self.are_complete &= not (recurs or node.limits or node.extras or node.others)
        self._open.append(meant)
        expression = self._plain(node) if recurs else self._composite(meant, hint)
        self._open.pop()
        return expression

    def of_field(self, item: Property, hint: str = "") -> str:
        """A field that only branches declare has the type that they agree on."""
        if not item.conditional or item.node.assertions:
            return self.of(item.present, hint)
        nodes = {each.without_null.meant: None for each in item.conditional if _says_much(each)}
        node, *others = nodes or [item.node]
        return self.of(node if node.name is not None and not others else item.node, hint)

    def _composite(self, node: Node, hint: str) -> str:
        if node.is_record:
            struct = self._struct(node, node.title or pascal_case(node.name or hint))
            bound = f"[{DOMAIN_PARAMETER}=${DOMAIN_PARAMETER}]" if struct.parameter else ""
            return struct.name + bound
        if node.form == "array" and not node.prefix:
            return f"List[{self.of(node.rest, f'{hint} item')}]"
        self.are_complete &= node.form in ("any", *_PLAIN) and not node.properties
        return self._plain(node)

    def _plain(self, node: Node) -> str:
        kinds = {kind for option in node.flat_options for kind in option.types}
        kinds -= {"integer"} if "number" in kinds else set()
        name = _PLAIN.get(kinds.pop(), _ANY) if len(kinds) == 1 else _ANY
        if all(field.title != name for field in self.model.of_kind("field")):
            raise node.error(f"DSDL would write this as `{name}`, but no field type has that name")
        return name

    def _field(self, node: Node) -> str | None:
        """The field type that a node is, or is a mode of."""
        root = self.model.files.get(node.file)
        if root is None or root.kind != "field" or node.name is None:
            return None
        modes = (f"{key}={mode}" for (key, mode), n in self.model.modes(root).items() if n is node)
        arguments, needed = list(modes), needed_arguments(root)
        if (node is not root and not arguments) or "type" in needed.values():
            return None
        arguments += [f"{name}=${DOMAIN_PARAMETER}" for name in needed]
        return field_expression(root, arguments)

    def _struct(self, node: Node, name: str) -> StructText:
        if node not in self.structs:
            fields = [
                (
                    _yaml_key(item.name),
                    self.of_field(item, f"{name} {item.name}"),
                    item.notes.description,
                )
                for item in node.properties
            ]
            name = identifier(name, "Struct")
            if any(struct.name == name for struct in self.structs.values()):
                raise node.error(f"two structs in one library are both called `{name}`")
            if any(field.title == name for field in self.model.of_kind("field")):
                raise node.error(f"`{name}` is a field type, so a struct needs another `title`")
            nullable = [p for p in node.properties if p.required and p.present is not p.node]
            self.are_complete &= not nullable
            self.structs[node] = StructText(
                name,
                node.description,
                DOMAIN_PARAMETER if any("$" in type_ for _, type_, _ in fields) else None,
                fields,
                [item.name for item in node.properties if not item.required or item in nullable],
            )
        return self.structs[node]


def field_expression(field: Node, arguments: Sequence[str]) -> str:
    return f"{field.title}[{', '.join(arguments)}]" if arguments else f"{field.title}"


def needed_arguments(field: Node) -> dict[str, str]:
    """The parameters that every use of a field type must give, with what each takes."""
    takes = {name: each["takes"] for name, each in field.dsdl.get("parameters", {}).items()}
    return {name: takes[name] for name in takes if takes[name] in NEEDED}


def _says_much(node: Node) -> bool:
    """Whether a branch says more of a field than that it is needed, or is forbidden."""
    node = node.without_null
    return bool(node.types) and node.keywords != NOT_NULL.keywords


def _yaml_key(name: str) -> str:
    return name if _BARE_KEY.fullmatch(name) else json_literal(name)
