"""JSON Schema to model. A keyword that the model cannot hold is an error, never ignored."""

import re
import sys
from collections.abc import Mapping
from dataclasses import replace
from difflib import get_close_matches
from typing import Any
from urllib.parse import unquote

from dsdlkit_generator.model import (
    Array,
    Boolean,
    Choice,
    Model,
    Node,
    Null,
    Number,
    Object,
    Property,
    Reference,
    Schema,
    SchemaError,
    String,
    Union,
)

Path = tuple[str | int, ...]

DIALECT = "https://json-schema.org/draft/2020-12/schema"
ANNOTATIONS = frozenset(
    {"title", "description", "examples", "default", "deprecated", "$comment", "x-zh", "x-dsdl"}
)
TOP_LEVEL = frozenset({"$schema", "$id", "$defs"})
_NUMBER_BOUNDS = {"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"}
_KEYWORDS_OF_TYPE: dict[str, set[str]] = {
    "null": set(),
    "boolean": set(),
    "integer": _NUMBER_BOUNDS,
    "number": _NUMBER_BOUNDS,
    "string": {"minLength", "maxLength", "pattern"},
    "array": {"prefixItems", "items", "minItems", "maxItems"},
    "object": {"properties", "required", "additionalProperties", "minProperties"},
}
_SUPPORTED = {"type", "enum", "const", "anyOf", "$ref"}.union(*_KEYWORDS_OF_TYPE.values())
_INSTEAD = {
    "oneOf": "`anyOf`",
    "allOf": "`$ref`, with any bounds beside it",
    "format": "`pattern`, or a `$ref` to a field type such as `field-date.json`",
    "definitions": "`$defs`",
    "nullable": 'a list of types that includes "null"',
}

BOUNDS = frozenset(
    {"enum", "const", "minItems", "maxItems", "minProperties"}
    | _NUMBER_BOUNDS
    | _KEYWORDS_OF_TYPE["string"]
)
"""The keywords that narrow a value without changing its shape. They may stand beside `$ref`."""


def read_model(schemas: Mapping[str, Schema]) -> Model:
    """Read schemas that are valid JSON Schema and refer to each other by file name."""
    reader = _Reader(schemas)
    for file, schema in schemas.items():
        reader.definition(file, ())
        for key in schema.get("$defs", ()):
            reader.definition(file, ("$defs", key))
    files = {file: reader.finished[file, ()] for file in schemas}
    return Model(schemas, files, tuple(reader.finished.values()))


def split_reference(reference: str, file: str) -> tuple[str, Path]:
    """The file that a `$ref` in `file` leads to, and the path within it."""
    target, _, fragment = reference.partition("#")
    steps = (
        unquote(fragment).split("/")[1:] if fragment.startswith("/") else filter(None, [fragment])
    )
    path = tuple(step.replace("~1", "/").replace("~0", "~") for step in steps)
    return unquote(target).removeprefix("./") or file, path


class _Reader:
    def __init__(self, schemas: Mapping[str, Schema]) -> None:
        self.schemas = schemas
        self.finished: dict[tuple[str, Path], Node] = {}
        self.started: set[tuple[str, Path]] = set()

    def definition(self, file: str, path: Path) -> Node:
        if (file, path) not in self.finished:
            self.started.add((file, path))
            schema = self.raw(file, path)
            name = schema.get("title") or (str(path[-1]) if path else file.removesuffix(".json"))
            self.finished[file, path] = self.node(schema, file, path, name)
        return self.finished[file, path]

    def raw(self, file: str, path: Path) -> Schema:
        whole = self.schemas[file]
        if path:
            return _as_mapping(whole["$defs"][path[1]], file, path)
        return {key: value for key, value in whole.items() if key not in TOP_LEVEL}

    def node(self, value: Any, file: str, path: Path, name: str | None = None) -> Node:
        schema = _as_mapping(value, file, path)
        keywords = schema.keys() - ANNOTATIONS
        for keyword in sorted(keywords - _SUPPORTED):
            message = f"the keyword `{keyword}` is not supported{_advice(keyword)}"
            raise SchemaError(message, file, (*path, keyword), on_key=True)
        notes = _notes(schema, file, path, name)

        def allow(allowed: set[str] | frozenset[str], context: str) -> None:
            for keyword in sorted(keywords - allowed):
                message = f"`{keyword}` cannot be used {context}"
                raise SchemaError(message, file, (*path, keyword), on_key=True)

        if "$ref" in schema:
            allow(BOUNDS | {"$ref", "type"}, "beside `$ref`")
            return self.reference(schema, notes)
        if "anyOf" in schema:
            allow({"anyOf"}, "beside `anyOf`")
            return Union(options=self.nodes(schema, "anyOf", file, path), **notes)
        if keywords & {"enum", "const"}:
            allow({"type", "enum" if "enum" in schema else "const"}, "beside a list of values")
            return _choice(schema, notes)
        if "type" not in schema:
            allow(set(), "without a `type`")
            return Node(**notes)
        types = [schema["type"]] if isinstance(schema["type"], str) else schema["type"]
        allow({"type"}.union(*map(_KEYWORDS_OF_TYPE.__getitem__, types)), "with this `type`")
        if len(types) == 1:
            return self.typed(types[0], schema, notes)
        options = (self.typed(each, schema, {"file": file, "path": path}) for each in types)
        return Union(options=tuple(options), **notes)

    def nodes(self, schema: Schema, keyword: str, file: str, path: Path) -> tuple[Node, ...]:
        items = enumerate(schema.get(keyword, ()))
        return tuple(self.node(item, file, (*path, keyword, index)) for index, item in items)

    def typed(self, type_name: str, schema: Schema, notes: dict[str, Any]) -> Node:
        file, path = notes["file"], notes["path"]
        match type_name:
            case "null":
                return Null(**notes)
            case "boolean":
                return Boolean(**notes)
            case "integer" | "number":
                return Number(
                    integer=type_name == "integer",
                    minimum=_finite(schema, "minimum", notes),
                    maximum=_finite(schema, "maximum", notes),
                    exclusive_minimum=_finite(schema, "exclusiveMinimum", notes),
                    exclusive_maximum=_finite(schema, "exclusiveMaximum", notes),
                    **notes,
                )
            case "string":
                return String(
                    pattern=_pattern(schema, notes), **_lengths(schema, "Length"), **notes
                )
            case "array":
                return Array(
                    prefix=self.nodes(schema, "prefixItems", file, path),
                    rest=self.node(schema.get("items", True), file, (*path, "items")),
                    **_lengths(schema, "Items"),
                    **notes,
                )
        return self.object(schema, notes)

    def object(self, schema: Schema, notes: dict[str, Any]) -> Object:
        file, path = notes["file"], notes["path"]
        declared, required = schema.get("properties", {}), schema.get("required", [])
        for index, key in enumerate(required):
            if key not in declared:
                message = f"`{key}` is required, but is not among the `properties`"
                raise SchemaError(message, file, (*path, "required", index))
        properties = tuple(
            Property(key, self.node(value, file, (*path, "properties", key)), key in required)
            for key, value in declared.items()
        )
        others = schema.get("additionalProperties")
        stated = others is not None and others is not False
        return Object(
            properties=properties,
            others=self.node(others, file, (*path, "additionalProperties")) if stated else None,
            closed=others is False,
            min_length=int(schema.get("minProperties", 0)),
            **notes,
        )

    def reference(self, schema: Schema, notes: dict[str, Any]) -> Node:
        place = notes["file"], (*notes["path"], "$ref")
        file, path = split_reference(schema["$ref"], notes["file"])
        entries = self.schemas.get(file, {}).get("$defs", ())
        is_entry = len(path) == 2 and path[0] == "$defs" and path[1] in entries
        if file not in self.schemas or (path and not is_entry):
            raise SchemaError(f"`{schema['$ref']}` is no schema file or entry of `$defs`", *place)
        if (file, path) in self.started and (file, path) not in self.finished:
            raise SchemaError(f"`{schema['$ref']}` would contain itself", *place)
        target = self.definition(file, path)
        bounds = {key: schema[key] for key in sorted(schema.keys() - ANNOTATIONS - {"$ref"})}
        if not bounds:
            return Reference(target=target, **notes)
        return self.bounded(target, bounds, schema, notes)

    def bounded(self, target: Node, bounds: Schema, schema: Schema, notes: dict[str, Any]) -> Node:
        """A copy of the target that keeps to the bounds beside the reference as well."""
        file, path, place = target.file, target.path, (notes["file"], (*notes["path"], "$ref"))
        if isinstance(target, Union | Reference):
            raise SchemaError("bounds beside `$ref` need a schema of one `type` there", *place)
        stated = self.raw(file, path)
        for key in "type", "pattern", "enum", "const":
            if key in stated and bounds.get(key, stated[key]) != stated[key]:
                raise SchemaError(f"`{key}` differs here and in the schema referred to", *place)
        described = {key: schema[key] for key in ("description", "x-zh") if key in schema}
        # At the top of a file, it is a new definition with a name and facts of its own.
        if notes["name"] is not None:
            described |= {key: schema[key] for key in ANNOTATIONS if key in schema}
        try:
            node = self.node({**narrowed(stated, bounds), **described}, file, path, notes["name"])
            return node if node.name is None else replace(node, file=place[0], path=notes["path"])
        except SchemaError as error:
            raise SchemaError(error.message, *place) from None


def _advice(keyword: str) -> str:
    if keyword in _INSTEAD:
        return f"; use {_INSTEAD[keyword]}"
    close = get_close_matches(keyword, sorted(_SUPPORTED | ANNOTATIONS), 1, cutoff=0.8)
    return f"; did you mean `{close[0]}`?" if close else ""


def _as_mapping(value: Any, file: str, path: Path) -> Schema:
    if value is False:
        raise SchemaError("the schema `false` is not supported here", file, path)
    return {} if value is True else value


def _notes(schema: Schema, file: str, path: Path, name: str | None) -> dict[str, Any]:
    return {
        "file": file,
        "path": path,
        "name": name,
        "title": schema.get("title"),
        "description": schema.get("description", ""),
        "chinese": schema.get("x-zh", {}),
        "dsdl": schema.get("x-dsdl", {}),
        "examples": tuple(schema.get("examples", ())),
        "deprecated": schema.get("deprecated", False),
    }


def _lengths(schema: Schema, suffix: str) -> dict[str, Any]:
    most = schema.get(f"max{suffix}")
    return {
        "min_length": int(schema.get(f"min{suffix}", 0)),
        "max_length": None if most is None else int(most),
    }


def _finite(schema: Schema, keyword: str, notes: dict[str, Any]) -> float | None:
    bound: float | None = schema.get(keyword)
    if bound is not None and abs(bound) > sys.float_info.max:
        raise SchemaError("the number is too large", notes["file"], (*notes["path"], keyword))
    return bound


def _pattern(schema: Schema, notes: dict[str, Any]) -> str | None:
    pattern: str | None = schema.get("pattern")
    try:
        re.compile(pattern or "")
    except (re.error, OverflowError) as error:
        message = f"the pattern is not a regular expression: {error}"
        raise SchemaError(message, notes["file"], (*notes["path"], "pattern")) from None
    return pattern


def _choice(schema: Schema, notes: dict[str, Any]) -> Choice:
    values = tuple(schema["enum"] if "enum" in schema else [schema["const"]])
    for python_type, names in (str, [None, "string"]), (int, [None, "integer", "number"]):
        if set(map(type, values)) == {python_type} and schema.get("type") in names:
            return Choice(values=tuple(dict.fromkeys(values)), **notes)
    message = "the listed values must all be strings or all be integers, and fit any `type`"
    raise SchemaError(message, notes["file"], notes["path"])


def narrowed(schema: Schema, bounds: Schema) -> Schema:
    """`schema` with `bounds` laid over it, keeping the tighter of two limits."""
    merged = {**schema, **bounds}
    for key in schema.keys() & bounds.keys():
        if key.startswith("min") or key == "exclusiveMinimum":
            merged[key] = max(schema[key], bounds[key])
        elif key.startswith("max") or key == "exclusiveMaximum":
            merged[key] = min(schema[key], bounds[key])
    return merged
