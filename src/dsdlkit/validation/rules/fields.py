"""Rules on single values: labels, dates and intervals."""

import re
from datetime import datetime, time
from typing import Any

from dsdlkit.findings import Rule
from dsdlkit.language.domains import Domain
from dsdlkit.language.spec import Role
from dsdlkit.validation.batches import Batch, FieldColumn
from dsdlkit.validation.rules.class_usage import ClassUsage


def check_fields(batch: Batch, usage: ClassUsage) -> None:
    for column in batch.of_kind(Role.LABEL):
        if domain := column.slot.domain:
            _check_labels(batch, column, domain, usage)
    for column in batch.of_kind(Role.DATE, Role.TIME):
        _check_dates(batch, column)
    for column in batch.of_kind(Role.INTERVAL):
        _check_intervals(batch, column)


def _check_labels(batch: Batch, column: FieldColumn, domain: Domain, usage: ClassUsage) -> None:
    indices = {label: domain.index_of(label) or 0 for label in dict.fromkeys(column.values)}
    usage.in_labels[domain.name].update(indices.values())
    if short := {label for label in indices if label in domain.short_spellings}:
        labels = column.values
        batch.report(
            Rule.SHORT_LABEL,
            column,
            [index for index, label in enumerate(labels) if label in short],
            lambda at: f"`{labels[at]}` is read as `{domain.classes[indices[labels[at]] - 1]}`",
            hint="write the full name, which stays right when classes are added",
            fix="safe",
        )


def _check_dates(batch: Batch, column: FieldColumn) -> None:
    pattern, kind = column.slot.argument("fmt"), column.slot.kind

    def fits(text: str) -> bool:
        try:
            if isinstance(pattern, str):
                datetime.strptime(text, pattern)
            else:
                (datetime if kind == Role.DATE else time).fromisoformat(text)
        except (ValueError, re.error):
            return False
        return True

    wrong = {text for text in set(column.values) if not fits(text)}
    form = "ISO 8601" if pattern is None else f"`{pattern}`"
    batch.report(
        Rule.INVALID_DATE,
        column,
        [index for index, text in enumerate(column.values) if text in wrong],
        lambda index: f"`{column.values[index]}` is not a {kind.lower()} in the format {form}",
    )


def _check_intervals(batch: Batch, column: FieldColumn) -> None:
    indices, bounds = column.with_length(2)
    batch.report(
        Rule.REVERSED_BOUNDS,
        column,
        indices[bounds[:, 0] > bounds[:, 1]],
        lambda index: f"the interval {shown(column.values[index])} ends before it begins",
    )


def shown(numbers: Any) -> str:
    """`[10, 20.5]`."""
    return f"[{', '.join(f'{number:.10g}' for number in numbers)}]"
