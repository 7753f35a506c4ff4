"""The editor target: one schema for DSDL files, for the YAML language server."""

from dsdlkit_generator.bundling import Bundle, stock_text
from dsdlkit_generator.library import needed_arguments
from dsdlkit_generator.model import Model, Node
from dsdlkit_generator.reader import DIALECT

EDITOR_SCHEMA = "dsdl.schema.json"


def editor_files(model: Model) -> dict[str, str]:
    """Editors offer a string's `examples` as completions, so the known names go there."""
    bundle = Bundle(model.schemas)
    document = bundle.localised("document.json", ())
    sections = document.get("properties", {})
    types = bundle.definitions.get(bundle.keys.get(("type-expression.json", ()), ""), {})
    libraries = [root.library_name for root in model.files.values() if root.kind == "struct"]
    fields = [field for field in model.of_kind("field") if not field.deprecated]
    for schema, names in [
        (sections.get("$dsdl-version", {}), model.files["document.json"].dsdl["versions"][::-1]),
        (sections.get("$import", {}).get("items", {}), libraries),
        (types, sorted(map(_expression, fields))),
    ]:
        schema["examples"] = names
    return {
        EDITOR_SCHEMA: stock_text({"$schema": DIALECT, **document, "$defs": bundle.definitions})
    }


def _expression(field: Node) -> str:
    arguments = ", ".join(f"{name}=" for name in needed_arguments(field))
    return f"{field.title}[{arguments}]" if arguments else f"{field.title}"
