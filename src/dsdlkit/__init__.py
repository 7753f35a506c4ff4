"""Validate, convert, score and document DSDL segmentation datasets."""

from typing import TYPE_CHECKING

from dsdlkit.lazy import lazy_attributes

if TYPE_CHECKING:
    from dsdlkit import formats, maps, metrics, report, stats
    from dsdlkit.dataset import load
    from dsdlkit.errors import DataError, DsdlkitError, UsageError
    from dsdlkit.findings import Finding
    from dsdlkit.formats import ReadOptions, convert
    from dsdlkit.metrics import evaluate
    from dsdlkit.model.classes import Category, Classes
    from dsdlkit.model.dataset import Dataset, merge
    from dsdlkit.model.objects import Object
    from dsdlkit.model.sample import Sample
    from dsdlkit.parallel import Workers
    from dsdlkit.report import write_report
    from dsdlkit.rewriting.fixing import fix
    from dsdlkit.rewriting.migration import migrate
    from dsdlkit.stats import count
    from dsdlkit.validation import Report, validate

__version__ = "0.1.0"

__all__ = [
    "Category",
    "Classes",
    "DataError",
    "Dataset",
    "DsdlkitError",
    "Finding",
    "Object",
    "ReadOptions",
    "Report",
    "Sample",
    "UsageError",
    "Workers",
    "convert",
    "count",
    "evaluate",
    "fix",
    "formats",
    "load",
    "maps",
    "merge",
    "metrics",
    "migrate",
    "report",
    "stats",
    "validate",
    "write_report",
]

__getattr__ = lazy_attributes(
    __name__,
    {
        **{name: name for name in ("dataset", "formats", "maps", "metrics", "report", "stats")},
        **dict.fromkeys(("Category", "Classes"), "model.classes"),
        **dict.fromkeys(("DataError", "DsdlkitError", "UsageError"), "errors"),
        **dict.fromkeys(("Dataset", "merge"), "model.dataset"),
        **dict.fromkeys(("ReadOptions", "convert"), "formats"),
        **dict.fromkeys(("Report", "validate"), "validation"),
        "Finding": "findings",
        "Object": "model.objects",
        "Sample": "model.sample",
        "Workers": "parallel",
        "count": "stats",
        "evaluate": "metrics",
        "fix": "rewriting.fixing",
        "migrate": "rewriting.migration",
        "load": "dataset",
        "write_report": "report",
    },
)


def __dir__() -> list[str]:
    return __all__
