"""The result of `evaluate` as text, JSON or CSV."""

import csv
import io
from collections.abc import Callable
from typing import TYPE_CHECKING

from dsdlkit.cli.terminal import paint
from dsdlkit.text import json_text, printable, spreadsheet_cell, table

if TYPE_CHECKING:
    from dsdlkit.metrics import Result


def as_text(result: "Result") -> str:
    remarks = "\n".join(map(printable, result.remarks()))
    return "\n\n".join([paint(result.title(), "bold"), *map(table, result.tables()), remarks])


def as_csv(result: "Result") -> str:
    """One table at full precision: the overall scores, then each class, category and image."""
    rows = [
        {"kind": kind, "name": spreadsheet_cell(name), "protocol": result["protocol"], **scores}
        for kind, name, scores in result.rows()
    ]
    columns = list(dict.fromkeys(column for row in rows for column in row))
    text = io.StringIO()
    writer = csv.DictWriter(text, columns, lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue().removesuffix("\n")


PRINTERS: "dict[str, Callable[[Result], str]]" = {"text": as_text, "json": json_text, "csv": as_csv}
