"""Read datasets of any format into one model, and write that model out again."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from dsdlkit.formats.conversion import Conversion, Loss, convert
    from dsdlkit.formats.forms import as_maps
    from dsdlkit.formats.model import Category, Details, Entry, Media, Record, Source
    from dsdlkit.formats.options import ReadOptions
    from dsdlkit.formats.pixels import VOID, Maps, Table
    from dsdlkit.formats.registry import open_source

__all__ = [
    "VOID",
    "Category",
    "Conversion",
    "Details",
    "Entry",
    "Loss",
    "Maps",
    "Media",
    "ReadOptions",
    "Record",
    "Source",
    "Table",
    "as_maps",
    "convert",
    "open_source",
]

_HOMES = {
    "model": ("Category", "Details", "Entry", "Media", "Record", "Source"),
    "conversion": ("Conversion", "Loss", "convert"),
    "forms": ("as_maps",),
    "options": ("ReadOptions",),
    "registry": ("open_source",),
    "pixels": ("VOID", "Maps", "Table"),
}


def __getattr__(name: str) -> Any:
    """Import on first use, so that `--help` does not wait for numpy."""
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
