"""Everything that `dsdlkit generate` writes."""

import json
from collections.abc import Callable

from dsdlkit_generator.library import library_files
from dsdlkit_generator.model import Model
from dsdlkit_generator.python.modules import PACKAGE, package_files

__all__ = ["PACKAGE", "SCHEMAS_FILE", "generated_files"]

SCHEMAS_FILE = "schemas.json"
from dsdlkit_generator.reference import reference_files


def _data_files(model: Model) -> dict[str, str]:
    """The schemas in one file, from which datasets' own structs are put together."""
    entries = (
        f"{json.dumps(file)}: {json.dumps(schema, ensure_ascii=False)}"
        for file, schema in model.schemas.items()
    )
    return {SCHEMAS_FILE: "{\n" + ",\n".join(entries) + "\n}\n", "py.typed": ""}


# Each target, after the folder of the package that its files go to.
TARGETS: list[tuple[str, Callable[[Model], dict[str, str]]]] = [
    ("", package_files),
    ("", _data_files),
    ("library/", library_files),
    ("reference/", reference_files),
]


def generated_files(model: Model) -> dict[str, str]:
    """The text of each file, by its path in the package."""
    return {
        folder + name: text for folder, target in TARGETS for name, text in target(model).items()
    }
