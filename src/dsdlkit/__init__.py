"""Validate, convert, score and document DSDL segmentation datasets."""

from typing import TYPE_CHECKING

from dsdlkit.lazy import lazy_attributes

if TYPE_CHECKING:
    from dsdlkit import formats, maps, metrics, stats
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
    "stats",
    "validate",
]

__getattr__ = lazy_attributes(
    __name__,
    {
        "DataError": "errors",
        "DsdlkitError": "errors",
        "Finding": "findings",
        "Report": "validation",
        "Workers": "parallel",
        "formats": "formats",
        "load": "dataset",
        "maps": "maps",
        "metrics": "metrics",
        "stats": "stats",
        "validate": "validation",
    },
)


def __dir__() -> list[str]:
    return __all__
