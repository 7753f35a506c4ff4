"""Everything that `dsdlkit generate` writes."""

from collections.abc import Callable, Mapping

from dsdlkit_generator.editor import editor_files
from dsdlkit_generator.library import library_files
from dsdlkit_generator.model import Model
from dsdlkit_generator.python.modules import PACKAGE, package_files
from dsdlkit_generator.reference.canonical import reference_files
from dsdlkit_generator.rendering import json_literal
from dsdlkit_generator.typescript import typescript_files

__all__ = ["PACKAGE", "SCHEMAS_FILE", "generated_package"]

SCHEMAS_FILE = "schemas.json"


def _data_files(model: Model) -> dict[str, str]:
    """The schemas in one file, from which datasets' own structs are put together."""
    entries = (
        f"{json_literal(file)}: {json_literal(schema)}" for file, schema in model.schemas.items()
    )
    return {SCHEMAS_FILE: "{\n" + ",\n".join(entries) + "\n}\n", "py.typed": ""}


# Each target, after the folder of the package that its files go to.
TARGETS: list[tuple[str, Callable[[Model], Mapping[str, str]]]] = [
    ("", package_files),
    ("", _data_files),
    ("", editor_files),
    ("library/", library_files),
    ("typescript/", typescript_files),
    ("reference/", reference_files),
]


def generated_package(model: Model) -> dict[str, str]:
    """The text of each file, by its path in the package."""
    return {
        folder + name: text for folder, target in TARGETS for name, text in target(model).items()
    }
