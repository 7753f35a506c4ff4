"""Read datasets of any format into one model, and write that model out again."""

from typing import TYPE_CHECKING

from dsdlkit.lazy import lazy_attributes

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

__getattr__ = lazy_attributes(
    __name__,
    {
        **dict.fromkeys(("Category", "Details", "Entry", "Media", "Record", "Source"), "model"),
        **dict.fromkeys(("Conversion", "Loss", "convert"), "conversion"),
        **dict.fromkeys(("VOID", "Maps", "Table"), "pixels"),
        "ReadOptions": "options",
        "as_maps": "forms",
        "open_source": "registry",
    },
)
