"""The TypeScript target: types for the data as JSON holds it. `typescript.ts.j2` lays them out."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from dsdlkit_generator.model import Model, Node, Property, reachable
from dsdlkit_generator.naming import NameScope, pascal_case, snake_case
from dsdlkit_generator.rendering import json_literal, render

_RESERVED = """
    abstract any arguments as asserts await bigint boolean break case catch class const continue
    debugger declare default delete do else enum eval export extends false finally for function
    globalThis if implements import in infer instanceof interface intrinsic keyof let never new null
    number object package private protected public readonly return static string super switch symbol
    this throw true try type typeof undefined unique unknown var void while with yield
""".split()  # noqa: SIM905
# Every object inherits these, so one that lacks such a field still has a value for it.
_INHERITED = """
    constructor hasOwnProperty isPrototypeOf propertyIsEnumerable toLocaleString toString valueOf
""".split()  # noqa: SIM905


_SCALARS = {"integer": "number", "any": "unknown"}


@dataclass(frozen=True)
class InterfaceMember:
    declaration: str
    description: str
    tags: dict[str, str]


@dataclass(frozen=True)
class Interface:
    macro = "interface"
    name: str
    description: str
    bases: list[str]
    members: list[InterfaceMember]


@dataclass(frozen=True)
class LabelUnion:
    macro = "domain"
    name: str
    description: str
    constant: str
    classes: list[str]
    other_spellings: list[list[str]]


@dataclass(frozen=True)
class Alias:
    macro = "alias"
    name: str
    description: str
    type: str


def typescript_files(model: Model) -> dict[str, str]:
    """A file for each struct, which needs no other, and one of all the field types."""
    files = {"fields.ts": typescript_module(model.of_kind("field"), "the schemas")}
    for root in model.files.values():
        if root.kind in ("struct", "settings"):
            files[f"{root.library_name}.ts"] = typescript_module([root], f"the schema {root.file}")
    return files


def typescript_module(
    roots: Iterable[Node], source: str, entries: Mapping[str, Node] | None = None
) -> str:
    """Declares `roots` and what they use. Each of the `entries` gets its key as a further name."""
    entries = entries or {}
    definitions = [node for node in reachable(*entries.values(), *roots) if node.name is not None]
    # An entry needs a name of its own only if it is more than another name.
    definitions = [n for n in definitions if not (n in entries.values() and n.referent)]
    own = {name for name, node in entries.items() if _is_called(node.meant, name)}
    types = _Declarations(definitions, entries.keys() - own)
    aliases = []
    for name, node in entries.items():
        if (type_ := types.of(node)) != name:
            about = f"The {snake_case(name).replace('_', ' ')}, as the dataset's files hold it."
            aliases.append(Alias(types.scope.claim(name) if name in own else name, about, type_))
    declarations = [*map(types.declaration, types.names), *aliases]
    return render("typescript.ts.j2", source=source, declarations=declarations)


def _is_called(node: Node, name: str) -> bool:
    return pascal_case(node.name or "") == name


class _Declarations:
    def __init__(self, definitions: list[Node], taken: Iterable[str]) -> None:
        self.scope = NameScope({*_RESERVED, *taken})
        self.open: set[Node] = set()
        # Structs choose first, so that each has its own name wherever that is possible.
        own = [node for node in definitions if node.kind in ("struct", "domain")]
        claimed = self.scope.claim_all((node.name or "" for node in own), "Struct")
        names = dict(zip(own, claimed, strict=True))
        self.names = {
            node: names.get(node) or self.scope.claim(pascal_case(node.name or ""), "Type")
            for node in definitions
        }

    def declaration(self, node: Node) -> Interface | LabelUnion | Alias:
        name = self.names[node]
        if node.kind == "domain":
            classes = node.dsdl["classes"]
            others = [[each for each in classes[label] if each != label] for label in classes]
            constant = self.scope.claim(f"{snake_case(name)}_classes".upper())
            return LabelUnion(name, node.description, constant, list(classes), others)
        if not node.is_record or node.referent or _variants(node):
            return Alias(name, node.description, self.spelled_out(node))
        bases = [base for base in node.bases if base in self.names]
        inherited: dict[str, set[str]] = {}
        for item in (item for base in bases for item in base.properties):
            inherited.setdefault(item.name, set()).add(self.member(item))
        members = [
            InterfaceMember(text, item.notes.description, _tags(item.notes))
            for item in node.properties
            if inherited.get(item.name) != {text := self.member(item)}
        ]
        members += [InterfaceMember(each, "", {}) for each in self.index_signature(node)]
        return Interface(name, node.description, [self.names[base] for base in bases], members)

    def member(self, item: Property) -> str:
        is_bare = item.name.isascii() and item.name.replace("$", "_").isidentifier()
        key, type_ = item.name if is_bare else json_literal(item.name), self.of(item.node)
        if item.name in _INHERITED and not item.required:
            type_ += f" | {{}}[{json_literal(item.name)}]"
        return f"{key}{'' if item.required else '?'}: {type_}"

    def of(self, node: Node) -> str:
        if node in self.names:
            return self.names[node]
        if node in self.open:
            return "unknown"
        self.open.add(node)
        type_ = self.spelled_out(node)
        self.open.remove(node)
        return type_

    def spelled_out(self, node: Node) -> str:
        if node.referent:
            return self.of(node.referent)
        match node.form:
            case "union":
                return _either(map(self.of, node.options))
            case "choice":
                return _either(map(json_literal, node.values))
            case "integer" if node.limits == {"minimum": 0, "maximum": 1}:
                return "0 | 1"
            case "array":
                return self.array(node)
            case "object":
                return self.object(node)
        return _SCALARS.get(node.form, node.form)

    def array(self, node: Node) -> str:
        if (items := node.fixed_items) is not None:
            labels = [item.title or "" for item in items]
            if node.prefix and NameScope(_RESERVED).claim_all(labels, "item") == labels:
                return f"[{', '.join(f'{item.title}: {self.of(item)}' for item in items)}]"
            return f"[{', '.join(map(self.of, items))}]"
        element = _either(map(self.of, [*node.prefix, node.rest]))
        return f"({element})[]" if "|" in element else f"{element}[]"

    def object(self, node: Node) -> str:
        members = [*map(self.member, node.properties), *self.index_signature(node)]
        variants = (f" & ({_either(map(self.of, each))})" for each in _variants(node))
        return f"{{ {'; '.join(members)} }}{''.join(variants)}"

    def index_signature(self, node: Node) -> list[str]:
        is_closed = not node.speaks_of_other_keys or (node.others and not node.others.types)
        if node.is_record and is_closed:
            return []
        # TypeScript holds declared keys to the type of the others too.
        others = self.of(node.others) if node.others and not node.properties else "unknown"
        return [f"[key: string]: {others}"]


def _either(types: Iterable[str]) -> str:
    return " | ".join(dict.fromkeys(types)) or "never"


def _variants(record: Node) -> list[list[Node]]:
    """The options of each `anyOf` and `oneOf` in a record, if any declares further fields."""
    if not any(item.conditional for item in record.properties):
        return []
    unions = (
        {"type": "object", key: part.held(key)} for part, key in record.stating("anyOf", "oneOf")
    )
    return [record.derived(keywords).options for keywords in unions]


def _tags(notes: Node) -> dict[str, str]:
    tags = (
        {"default": json_literal(notes.keywords["default"])} if "default" in notes.keywords else {}
    )
    return tags | ({"deprecated": ""} if notes.deprecated else {})
