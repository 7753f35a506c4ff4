"""What the canonical schemas say about DSDL, as `dsdlkit generate` last compiled them."""

import json
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

import dsdlkit_generated
from dsdlkit_generator.model import Model, Node, Object, reachable
from dsdlkit_generator.reader import read_model

_GENERATED = Path(dsdlkit_generated.__file__).parent
LIBRARY = _GENERATED / "library"


@cache
def canonical() -> Model:
    return read_model(json.loads((_GENERATED / "schemas.json").read_bytes()))


@cache
def field_types() -> dict[str, Node]:
    """The built-in types, under their present and their older names."""
    return {
        name: node
        for node in canonical().of_kind("field")
        for name in (str(node.title), *node.dsdl.get("olderNames", ()))
    }


@cache
def file_types() -> frozenset[str]:
    """The built-in types whose values can name a file."""
    locator = canonical().files["locator.json"]
    return frozenset(name for name, node in field_types().items() if locator in reachable(node))


@cache
def keys_in(root: Node) -> list[str]:
    """Every key that a schema declares, at any depth."""
    objects = (node for node in reachable(root) if isinstance(node, Object))
    return [item.name for node in objects for item in node.properties]


def parameters_of(type_name: str) -> Mapping[str, Mapping[str, Any]]:
    parameters: Mapping[str, Any] = field_types()[type_name].dsdl.get("parameters", {})
    return parameters


@cache
def libraries() -> dict[str, Node]:
    """The bundled structs, under each name that imports them."""
    model = canonical()
    return {name: root for root in model.files.values() for name in model.import_names(root)}


def known_versions() -> list[str]:
    return list(canonical().files["document.json"].dsdl["versions"])


def panoptic_parents() -> tuple[str, str]:
    """The top parents that make a class a thing, and stuff."""
    facts = canonical().files["class-domain.json"].dsdl
    return facts["things"], facts["stuff"]
