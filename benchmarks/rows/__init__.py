"""Every row by its name, under the heading of its table. A row makes its inputs and its `Job`."""

from collections.abc import Callable

from benchmarks.race import Job
from benchmarks.rows import commands, evaluation, scaling, updates, validation
from benchmarks.workshop import Workshop

SECTIONS: dict[str, dict[str, Callable[[Workshop], Job]]] = {
    "Validation": validation.ROWS,
    "`SemanticMetric.update`, per pair of arrays": updates.ROWS,
    "Evaluation": evaluation.ROWS,
    "Conversion, loading and the other commands": commands.ROWS,
    "Ten times the size, and a million samples": scaling.ROWS,
}
