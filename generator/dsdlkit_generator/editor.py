"""The editor target: one schema for DSDL files, for the YAML language server."""

from collections.abc import Mapping
from typing import Any

from dsdlkit_generator.bundling import Bundle, stock_text
from dsdlkit_generator.library import TypeExpressions, field_expression, needed_arguments
from dsdlkit_generator.model import DOCUMENT, Model, Node

EDITOR_SCHEMA = "dsdl.schema.json"


def editor_files(model: Model) -> dict[str, str]:
    return {EDITOR_SCHEMA: editor_schema(model, {})}


def editor_schema(model: Model, values: Mapping[str, Node]) -> str:
    """`values` may give one dataset's `sample` and `global_info`, wherever those are written."""
    bundle = Bundle()
    document = bundle.written(model.files[DOCUMENT])
    sections = document.setdefault("properties", {})
    by_place = {
        (node.file, node.path): bundle.definitions[key] for node, key in bundle.keys.items()
    }
    data = by_place.get((DOCUMENT, ("$defs", "data")), {}).get("properties", {})
    structs = [root for root in model.files.values() if root.kind == "struct"]
    fields = [field for field in model.of_kind("field") if not field.deprecated]
    types = (field_expression(f, [f"{name}=" for name in needed_arguments(f)]) for f in fields)
    templates = (TypeExpressions(model).of(root).replace("$cdom", "") for root in structs)
    # Editors offer a string's `examples` as completions, so the known names go there.
    for schema, names in [
        (sections.get("$dsdl-version", {}), model.files[DOCUMENT].dsdl["versions"][::-1]),
        (sections.get("$import", {}).get("items", {}), [root.library_name for root in structs]),
        (by_place.get(("type-expression.json", ()), {}), sorted(types)),
        (data.get("sample-type", {}), sorted(set(templates))),
    ]:
        schema["examples"] = names
    held: dict[str, Any] = {}
    if "sample" in values:
        held["samples"] = {"type": ["array", "null"], "items": bundle.copy(values["sample"])}
    if "global_info" in values:
        held["global-info"] = bundle.copy(values["global_info"])
    if held:
        # A file of samples or of global information has them at its top, and needs nothing else.
        data |= held
        sections |= held
        needs = [document.pop("required", []), *([key] for key in held)]
        document["anyOf"] = [{"required": keys} for keys in needs]
    return stock_text(bundle.around(document))
