"""Walks raw schemas, and gathers them into one file that needs no others."""

import json
from collections.abc import Callable, Iterator, Mapping
from typing import Any
from urllib.parse import quote

from dsdlkit_generator.model import Schema
from dsdlkit_generator.naming import Scope
from dsdlkit_generator.reader import TOP_LEVEL, Path, split_reference
from dsdlkit_generator.rendering import json_literal

_HOLD_ONE = ("items", "additionalProperties")
_HOLD_A_LIST = ("prefixItems", "anyOf")
_HOLD_A_MAPPING = ("properties", "$defs")


def rewritten(schema: Any, rewrite: Callable[[dict[str, Any]], dict[str, Any]]) -> Any:
    """A copy in which each subschema has passed through `rewrite`, the innermost first."""
    if not isinstance(schema, Mapping):
        return schema
    copy = dict(schema)
    for key, value in schema.items():
        if key in _HOLD_ONE:
            copy[key] = rewritten(value, rewrite)
        elif key in _HOLD_A_LIST:
            copy[key] = [rewritten(each, rewrite) for each in value]
        elif key in _HOLD_A_MAPPING:
            copy[key] = {name: rewritten(each, rewrite) for name, each in value.items()}
    return rewrite(copy)


def subschemas(schema: Schema) -> Iterator[Schema]:
    found: list[Schema] = []

    def note(each: dict[str, Any]) -> dict[str, Any]:
        found.append(each)
        return each

    rewritten(schema, note)
    return iter(found)


def reference_to(key: str) -> dict[str, Any]:
    return {"$ref": f"#/$defs/{quote(key)}"}


class Bundle:
    """The `$defs` of one schema, into which definitions are copied as they are first used."""

    def __init__(self, schemas: Mapping[str, Schema]) -> None:
        self.definitions: dict[str, Any] = {}
        self.keys: dict[Any, str] = {}
        self._schemas = schemas
        self._scope = Scope()

    def define(self, identity: Any, name: str, build: Callable[[], Schema]) -> dict[str, Any]:
        """A reference to a definition, which is built on first use."""
        if identity not in self.keys:
            key = self.keys[identity] = self._scope.claim(name)
            self.definitions[key] = build()
        return reference_to(self.keys[identity])

    def copy(self, file: str, path: Path, name: str | None = None) -> dict[str, Any]:
        """A reference to one of the schemas, brought in with whatever it refers to."""
        name = name or (str(path[-1]) if path else self._schemas[file].get("title", file))
        return self.define((file, path), name, lambda: self.localised(file, path))

    def localised(self, file: str, path: Path) -> dict[str, Any]:
        """One of the schemas, with its references leading into this bundle."""

        def localise(schema: dict[str, Any]) -> dict[str, Any]:
            if "$ref" in schema:
                return schema | self.copy(*split_reference(schema["$ref"], file))
            return schema

        whole = self._schemas[file]
        own = (
            whole["$defs"][path[1]] if path else {k: whole[k] for k in whole if k not in TOP_LEVEL}
        )
        localised: dict[str, Any] = rewritten(own, localise)
        return localised


def stock_text(schema: Schema) -> str:
    """A schema's file without our own keywords, which strict validators refuse."""
    stock = rewritten(schema, lambda each: {k: each[k] for k in each if not k.startswith("x-")})
    return _laid_out(stock, "") + "\n"


def _laid_out(value: Any, margin: str) -> str:
    """JSON in which what is short stays on one line."""
    if not isinstance(value, dict | list) or len(json.dumps(value)) + len(margin) <= 80:
        return json_literal(value)
    inner = margin + "  "
    if isinstance(value, list):
        items, brackets = [_laid_out(each, inner) for each in value], "[]"
    else:
        items, brackets = [f"{json_literal(k)}: {_laid_out(value[k], inner)}" for k in value], "{}"
    return f"{brackets[0]}\n{inner}" + f",\n{inner}".join(items) + f"\n{margin}{brackets[1]}"
