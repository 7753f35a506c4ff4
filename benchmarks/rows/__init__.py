"""Every row by its name, under the heading of its table."""

from benchmarks.race import Row
from benchmarks.rows import commands, evaluation, growth, report, scaling, updates, validation

SECTIONS: dict[str, dict[str, Row]] = {
    "Validation": validation.ROWS,
    "`SemanticMetric.update`, per pair of arrays": updates.ROWS,
    "Evaluation": evaluation.ROWS,
    "Conversion, loading and the other commands": commands.ROWS | report.ROWS,
    "One format against another, and many classes": growth.ROWS,
    "Ten times the size, and a million samples": scaling.ROWS,
}
