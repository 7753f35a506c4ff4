"""Rules on single values: labels, dates and bounds."""

import re
from datetime import datetime, time
from typing import Any

import numpy as np

from dsdlkit.findings import Rule
from dsdlkit.language.domains import Domain
from dsdlkit.language.layout import masks_of
from dsdlkit.validation.columns import Batch, Column, rows_with
from dsdlkit.validation.observations import Observations


def check_values(batch: Batch, seen: Observations) -> None:
    for column in batch.of_kind("Label"):
        if domain := column.site.domain:
            _check_labels(batch, column, domain, seen)
    for column in batch.of_kind("Date", "Time"):
        _check_dates(batch, column)
    for column in batch.of_kind("Interval"):
        _check_order(batch, column, 1, "the interval {} ends before it begins")
    for column in batch.of_kind("BBox"):
        if column.site.argument("mode") == "xyxy":
            _check_order(batch, column, 2, "the box {} has a negative width or height")


def _check_labels(batch: Batch, column: Column, domain: Domain, seen: Observations) -> None:
    indices = {label: domain.index_of(label) or 0 for label in dict.fromkeys(column.values)}
    seen.labels[domain.name].update(indices.values())

    def name(index: int) -> str:
        return domain.classes[indices[column.values[index]] - 1]

    if short := {label for label in indices if label in domain.short_spellings}:
        batch.report(
            Rule.SHORT_LABEL,
            column,
            [index for index, label in enumerate(column.values) if label in short],
            lambda index: f"`{column.values[index]}` is read as `{name(index)}`",
            hint="write the full name, which stays right when classes are added",
        )
    if domain.stuff and (sites := masks_of(column.site)):
        on_stuff = {label for label, index in indices.items() if index in domain.stuff}
        masks = [batch.matching(column, site) for site in sites]
        with_mask = (np.max(masks, axis=0) >= 0).nonzero()[0].tolist()
        batch.report(
            Rule.INSTANCE_ON_STUFF,
            column,
            [index for index in with_mask if column.values[index] in on_stuff],
            lambda index: f"this instance has the class `{name(index)}`, which is stuff",
            hint="only things have instances; stuff belongs in the label map",
        )


def _check_dates(batch: Batch, column: Column) -> None:
    pattern, kind = column.site.argument("fmt"), column.site.kind

    def fits(text: str) -> bool:
        try:
            if isinstance(pattern, str):
                datetime.strptime(text, pattern)
            else:
                (datetime if kind == "Date" else time).fromisoformat(text)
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


def _check_order(batch: Batch, column: Column, half: int, message: str) -> None:
    indices, numbers = column.with_length(2 * half)
    wrong = indices[rows_with(numbers[:, :half] > numbers[:, half:])]
    batch.report(
        Rule.REVERSED_BOUNDS, column, wrong, lambda i: message.format(shown(column.values[i]))
    )


def shown(numbers: Any) -> str:
    """`[10, 20.5]`."""
    return f"[{', '.join(f'{number:.10g}' for number in numbers)}]"
