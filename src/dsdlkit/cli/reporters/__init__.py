"""The forms that a validation report is printed in. Each is a module with `render`."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from dsdlkit.validation import Report

FORMATS = ("text", "json", "github", "sarif")


def render(report: "Report", form: str) -> str:
    return str(import_module(f"{__name__}.{form}_report").render(report))
