"""Validate, convert, score and document DSDL segmentation datasets."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from dsdlkit import formats, maps, metrics
    from dsdlkit.dataset import load
    from dsdlkit.errors import DataError, DsdlkitError
    from dsdlkit.findings import Finding
    from dsdlkit.parallel import Workers
    from dsdlkit.validation import Report, validate

__version__ = "0.1.0"
__all__ = [
    "DataError",
    "DsdlkitError",
    "Finding",
    "Report",
    "Workers",
    "formats",
    "load",
    "maps",
    "metrics",
    "validate",
]

_HOMES = {
    "DataError": "errors",
    "DsdlkitError": "errors",
    "Finding": "findings",
    "Report": "validation",
    "Workers": "parallel",
    "load": "dataset",
    "validate": "validation",
}


def __getattr__(name: str) -> Any:
    """Import on first use, so that a command pays only for the parts that it runs."""
    if name in _HOMES:
        return getattr(import_module(f"dsdlkit.{_HOMES[name]}"), name)
    if name in __all__:
        return import_module(f"dsdlkit.{name}")
    raise AttributeError(f"module 'dsdlkit' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
