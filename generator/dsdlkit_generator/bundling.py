"""Nodes back to JSON Schema, gathered into one file that needs no others."""

from collections.abc import Callable
from typing import Any
from urllib.parse import quote

from dsdlkit_generator.keywords import DIALECT, with_schemas
from dsdlkit_generator.model import ANYTHING, Model, Node, Schema
from dsdlkit_generator.naming import NameScope
from dsdlkit_generator.rendering import json_lines


def reference_to(key: str) -> dict[str, Any]:
    return {"$ref": f"#/$defs/{quote(key.replace('~', '~0').replace('/', '~1'))}"}


class Bundle:
    """The `$defs` of one schema, into which definitions are copied as they are first used."""

    def __init__(self) -> None:
        self.definitions: dict[str, Any] = {}
        self.keys: dict[Any, str] = {}
        self.scope = NameScope()

    def define(self, identity: Any, name: str, build: Callable[[], Schema]) -> dict[str, Any]:
        """A reference to a definition, which is built on first use."""
        if identity not in self.keys:
            key = self.keys[identity] = self.scope.claim(name)
            self.definitions[key] = build()
        return reference_to(self.keys[identity])

    def copy(self, node: Node, name: str | None = None) -> dict[str, Any]:
        """A reference to a definition, which is brought in with whatever it refers to."""
        return self.define(node, name or node.name or "", lambda: self.written(node))

    def written(self, node: Node, refer: Callable[[Node], Schema] | None = None) -> dict[str, Any]:
        """A node as JSON. `refer` gives what stands for a definition, by default a `copy`."""
        reference = refer or self.copy

        def inner(child: Node, *_: object) -> Any:
            if child.name is not None:
                return reference(child)
            return child.keywords != {"not": ANYTHING} and self.written(child, refer)

        schema: dict[str, Any] = {}
        for key, value in node.keywords.items():
            if key == "$ref":
                schema |= reference(value)
            elif isinstance(value, tuple):
                schema[key] = list(value)
            else:
                schema[key] = with_schemas(key, value, inner)
        return schema

    def around(self, schema: Schema) -> dict[str, Any]:
        """A whole file, with `schema` at its top."""
        definitions = {"$defs": self.definitions} if self.definitions else {}
        return {"$schema": DIALECT, **schema, **definitions}


def standalone_schema(model: Model, root: Node) -> dict[str, Any]:
    """A file's schema with all that it refers to. Its own `$defs` keep their keys."""
    bundle = Bundle()
    entries = (each for each in model.definitions if each.file == root.file)
    own = {each: str(each.path[1]) for each in entries if each.path[:-1] == ("$defs",)}
    bundle.keys.update(own)
    bundle.scope.taken.update(own.values())
    top = bundle.written(root)
    bundle.definitions.update({key: bundle.written(node) for node, key in own.items()})
    return bundle.around(top)


def served_files(model: Model) -> dict[str, str]:
    """Each schema as any validator takes it, whether it is given as a file or by its address."""
    return {file: stock_text(standalone_schema(model, root)) for file, root in model.files.items()}


def stock_text(schema: Schema) -> str:
    """A schema's file without our own keywords, which strict validators refuse."""
    return json_lines(_stock(schema), width=80) + "\n"


def _stock(schema: Any, *_: object) -> Any:
    if not isinstance(schema, dict):
        return schema
    kept = (key for key in schema if not key.startswith("x-"))
    stock = {key: with_schemas(key, schema[key], _stock) for key in kept}
    if "$defs" in stock:
        stock["$defs"] = {name: _stock(each) for name, each in stock["$defs"].items()}
    return stock
