"""JSON Schema to model. What cannot be honoured is a flaw, and every flaw is found in one run."""

import posixpath
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any
from urllib.parse import unquote, urljoin, urlsplit

from dsdlkit_generator.keywords import (
    ADDRESSES,
    ANNOTATIONS,
    DEFINITIONS,
    DIALECT,
    KEYWORDS,
    REFUSED,
    with_schemas,
)
from dsdlkit_generator.model import (
    ANYTHING,
    NOT_NULL,
    Flaw,
    Model,
    Node,
    SchemaError,
    Steps,
    or_null,
    reachable,
)
from dsdlkit_generator.naming import identifier, pascal_case
from dsdlkit_generator.patterns import python_pattern

_READ_AS = {"image": "image", "label-map": "map", "instance-map": "map"}
_KNOWN = {*KEYWORDS, *ANNOTATIONS, *DEFINITIONS, *ADDRESSES, "contentSchema"}


def read_model(schemas: Mapping[str, Any]) -> Model:
    """The model of schemas that pass the metaschema, or a `SchemaError`."""
    reader = SchemaReader()
    model = reader.read(schemas)
    if reader.flaws:
        raise SchemaError(*reader.flaws)
    return model


def read_set(schemas: Mapping[str, Any]) -> Model:
    """The model of a sound set of DSDL's schemas."""
    return as_dsdl(read_model(schemas))


def schema_name(path: str) -> str:
    """A schema of a set is known, and served, by its file's name as JSON, whatever its folder."""
    return re.sub(r"(?i)\.(json|ya?ml)$", ".json", path.rpartition("/")[2])


class SchemaReader:
    """Leaves out each keyword that has a flaw, so that the rest can still be checked."""

    def __init__(
        self,
        check: Callable[[str, Any], Iterable[Flaw]] = lambda file, schema: (),
        *,
        strict: bool = True,
        fetch: Callable[[str], Any] = lambda file: None,
    ) -> None:
        """`check` holds a file to the metaschema, and `fetch` gives one that a `$ref` needs.

        Unless `strict`, a keyword that is unknown is passed over, as JSON Schema has it.
        """
        self.flaws: list[Flaw] = []
        self._check, self._strict, self._fetch = check, strict, fetch
        self._schemas: dict[str, Any] = {}
        self._files: dict[str, Node] = {}
        self._malformed: list[Steps] = []
        self._nodes: dict[tuple[str, ...], Node] = {}
        self._by_id: dict[str, Node] = {}
        self._by_anchor: dict[tuple[Node, str], Node] = {}
        self._references: list[tuple[Node, str, str, Node]] = []

    def read(self, schemas: Mapping[str, Any]) -> Model:
        for file, schema in schemas.items():
            self._add(file, schema)
        for node, reference, base, resource in self._references:  # A fetched file adds more.
            if target := self._target(node, reference, base, resource):
                node.keywords["$ref"] = target
                if target.name is None:
                    target.name = target.title or str(target.path[-1])
            else:
                del node.keywords["$ref"]
        self._break_endless_cycles()
        named = (node for node in self._nodes.values() if node.name is not None)
        definitions = tuple(node for node in reachable(*named) if node.name is not None)
        return Model(self._schemas, self._files, definitions)

    def _add(self, file: str, schema: Any) -> None:
        flaws = list(self._check(file, schema))
        self.flaws += flaws
        self._schemas[file], self._malformed = schema, [flaw.path for flaw in flaws]
        name = schema_name(file).removesuffix(".json")
        self._files[file] = self._node(schema, file, (), file, None, name)

    def _node(
        self,
        schema: Any,
        file: str,
        path: Steps,
        base: str,
        resource: Node | None,
        name: Any = None,
    ) -> Node:
        """`resource` is the nearest node with an `$id`, or else the root, and `base` its URI."""
        node = self._nodes[file, *map(str, path)] = Node({}, file, path, name)
        if not isinstance(schema, Mapping):
            node.keywords = {"not": ANYTHING} if schema is False else {}
            return node
        usable = {key: schema[key] for key in schema if self._is_usable(node, key, schema[key])}
        if name is not None:
            node.name = usable.get("title") or name
        if "$id" in usable:
            base = urljoin(base, usable["$id"]).rstrip("#")
            # Where a file was copied, a bare name there is that of the original.
            if resource or urlsplit(base).scheme:
                self._by_id.setdefault(base, node)
        resource = node if "$id" in usable or resource is None else resource
        if "$anchor" in usable:
            self._by_anchor[resource, usable["$anchor"]] = node

        def child(value: Any, *steps: str | int, name: str | None = None) -> Node:
            return self._node(value, file, (*path, *steps), base, resource, name)

        for key, value in usable.items():
            if key in DEFINITIONS:
                for entry, each in value.items():
                    child(each, key, entry, name=entry)
            elif key == "$ref":
                node.keywords[key] = ANYTHING
                self._references.append((node, value, base, resource))
            elif key in KEYWORDS or key in ANNOTATIONS:
                is_count = key.startswith(("min", "max")) and KEYWORDS[key].applies_to != "number"
                node.keywords[key] = int(value) if is_count else with_schemas(key, value, child)
        return node

    def _is_usable(self, node: Node, key: str, value: Any) -> bool:
        path = (*node.path, key)
        holds_schemas = key in DEFINITIONS or (key in KEYWORDS and KEYWORDS[key].holds)
        if any((each if holds_schemas else each[: len(path)]) == path for each in self._malformed):
            return False
        flaws = list(self._flaws_of(key, value, node.file, path))
        self.flaws += flaws
        return not flaws

    def _flaws_of(self, key: str, value: Any, file: str, path: Steps) -> Iterator[Flaw]:
        if key in REFUSED:
            yield Flaw(f"`{key}` cannot be used: {REFUSED[key]}", file, path, on_key=True)
        elif key not in _KNOWN and self._strict and not key.startswith("x-"):
            from difflib import get_close_matches

            close = get_close_matches(key, sorted(_KNOWN), 1, cutoff=0.8)
            advice = f"did you mean `{close[0]}`?" if close else "one of your own starts with `x-`"
            yield Flaw(f"`{key}` is not a keyword; {advice}", file, path, on_key=True)
        elif key == "$schema" and value.rstrip("#") != DIALECT:
            yield Flaw(f"the only dialect supported is {DIALECT}", file, path)
        elif key in ("$id", "$ref"):
            try:
                urlsplit(value)
            except ValueError as error:
                yield Flaw(f"this is not a URI: {error}", file, path)
        elif key in KEYWORDS and isinstance(value, int | float) and abs(value) > sys.float_info.max:
            yield Flaw("the number is too large", file, path)
        elif key in ("pattern", "patternProperties"):
            for pattern in [value] if key == "pattern" else value:
                try:
                    python_pattern(pattern)
                except ValueError as error:
                    message = f"the pattern is not a regular expression that can be used: {error}"
                    where = (path, False) if key == "pattern" else ((*path, pattern), True)
                    yield Flaw(message, file, *where)

    def _target(self, node: Node, reference: str, base: str, resource: Node) -> Node | None:
        address, _, fragment = reference.partition("#")
        is_local = not (urlsplit(address).scheme or address.startswith("/"))
        found = self._by_id.get(urljoin(base, address)) if address else resource
        found = found or (self._file(node.file, unquote(address)) if is_local else None)
        if found is None:
            message = "is no schema file" if is_local else "is no `$id` here, and is never fetched"
        else:
            fragment, message = unquote(fragment), "leads to no schema"
            steps = (each.replace("~1", "/").replace("~0", "~") for each in fragment.split("/")[1:])
            if fragment and not fragment.startswith("/"):
                found = self._by_anchor.get((found, fragment))
            else:
                found = self._nodes.get((found.file, *map(str, found.path), *steps))
        if found is None:
            self.flaws.append(Flaw(f"`{reference}` {message}", node.file, (*node.path, "$ref")))
        return found

    def _file(self, start: str, address: str) -> Node | None:
        path = posixpath.normpath(posixpath.join(posixpath.dirname(start), address))
        if path not in self._files and (schema := self._fetch(path)) is not None:
            self._add(path, schema)
        return self._files.get(path) or self._files.get(schema_name(path))

    def _break_endless_cycles(self) -> None:
        """A schema may recur in a part of a value. For the value itself, checking would not end."""
        done: set[Node] = set()

        def visit(node: Node, chain: list[Node]) -> None:
            if node in chain:
                cycle = chain[chain.index(node) :]
                last, *others = (each for each in cycle[::-1] if "$ref" in each.keywords)
                places = [(each.file, (*each.path, "$ref")) for each in (last, *others)]
                message = "this `$ref` leads back to itself, so checking a value would never end"
                self.flaws.append(Flaw(message, *places[0], elsewhere=tuple(places[1:])))
                for each in last, *others:
                    del each.keywords["$ref"]
            elif node not in done:
                keys = [key for key in node.keywords if key in KEYWORDS and KEYWORDS[key].in_place]
                for child in [each for key in keys for each in node.held(key)]:
                    visit(child, [*chain, node])
                done.add(node)

        for node in self._nodes.values():
            visit(node, [])


def as_dsdl(model: Model) -> Model:
    """Completes a model that has just been read with what goes without saying in DSDL."""
    for file, root in model.files.items():
        has_fields = file.startswith("template-") or root.stating("properties")
        kind = "field" if file.startswith("field-") else "struct" if has_fields else "part"
        read_as = {"readAs": _READ_AS[role]} if (role := root.dsdl.get("role")) in _READ_AS else {}
        root.keywords["x-dsdl"] = {"kind": kind, **read_as, **root.dsdl}
        if root.kind == "struct":
            root.keywords.setdefault("type", "object")
            if identifier(title := root.title or "", "Struct") != title:
                words = pascal_case(title or root.library_name)
                root.name = root.keywords["title"] = identifier(words, "Struct")
    for node in reachable(*model.definitions):
        if node.file and model.files[node.file].kind in ("struct", "part"):
            _take_null_as_absent(node)
    return model


def _take_null_as_absent(node: Node) -> None:
    """An optional field may be null, and null does not meet a `required` that stands elsewhere."""
    required = node.keywords.get("required", ())
    fields = {
        name: or_null(each)
        if name not in required and each.assertions and each.without_null is each
        else each
        for name, each in node.keywords.get("properties", {}).items()
    }
    if "additionalProperties" not in node.keywords:
        fields |= {name: NOT_NULL for name in required if name not in fields}
    if fields:
        node.keywords["properties"] = fields
