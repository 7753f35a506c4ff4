"""`dsdlkit evaluate`: score predictions against a truth."""

import argparse
import csv
import io
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dsdlkit.cli.options import add_format, add_source_options, add_workers, keywords_from
from dsdlkit.cli.terminal import paint
from dsdlkit.errors import UsageError
from dsdlkit.model.tasks import TASKS
from dsdlkit.text import json_text, printable, spreadsheet_cell, table

EXAMPLE = """
dsdlkit evaluate semantic val.yaml predictions/
dsdlkit evaluate semantic cityscapes/ results/ --from cityscapes --split val --train-ids
dsdlkit evaluate instance instances_val2017.json results.json --from coco --format json
"""
if TYPE_CHECKING:
    from dsdlkit.metrics import Result


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("task", choices=TASKS, metavar="TASK", help=", ".join(TASKS))
    parser.add_argument(
        "truth", type=Path, metavar="TRUTH", help="a DSDL dataset, or one in the format of --from"
    )
    parser.add_argument(
        "predictions",
        type=Path,
        metavar="PREDICTIONS",
        help="a DSDL dataset, the result files of the benchmark in --from, "
        "or else a folder of maps of DSDL indices, named after the images",
    )
    add_source_options(parser)
    add_scoring_options(parser)
    output = parser.add_argument_group("output")
    add_format(output, list(PRINTERS))
    output.add_argument("--per-image", action="store_true", help="score each image, worst first")
    output.add_argument(
        "--curves", action="store_true", help="add precision-recall curves to instance JSON"
    )
    add_workers(parser)


def add_scoring_options(parser: argparse.ArgumentParser) -> None:
    scoring = parser.add_argument_group("scoring")
    scoring.add_argument(
        "--protocol",
        metavar="NAME",
        help="semantic: dsdl, voc, cityscapes, ade150 or mmseg; "
        "instance: coco, cityscapes or lvis; panoptic: coco or cityscapes "
        "(default: that of the truth's source, else the first)",
    )
    names: dict[str, Any] = {"nargs": "+", "action": "extend", "metavar": "NAME"}
    scoring.add_argument(
        "--classes", dest="only", help="list and average only these classes", **names
    )
    scoring.add_argument(
        "--ignore", default=[], help="treat the truth of these classes as void", **names
    )
    scoring.add_argument(
        "--no-background",
        dest="background",
        action="store_false",
        help="leave the background out of the means",
    )
    numbering = parser.add_argument_group(
        "numbering of the predictions", "Those that are evidently misnumbered get no score."
    )
    numbering.add_argument(
        "--prediction-offset",
        type=int,
        metavar="N",
        help="add N to each predicted class: 1 for a model that counts from 0, "
        "or 0 to score them as they are",
    )
    numbering.add_argument(
        "--train-ids", action="store_true", help="they hold Cityscapes' trainIds"
    )
    numbering.add_argument(
        "--prediction-ids",
        choices=["index", "source", "scored"],
        help="they hold positions in the class list, the source's own ids, or positions among "
        "the scored classes (default: index for maps, source for result files and with --from)",
    )
    numbering.add_argument(
        "--prediction-values",
        type=_named_value,
        nargs="+",
        action="extend",
        metavar="VALUE=CLASS",
        help="what single values stand for, as in 255=crack, 20=background or 19=void",
    )


def _named_value(text: str) -> tuple[int, str]:
    value, _, name = text.partition("=")
    if not (name and value.removeprefix("-").isdecimal()):
        raise argparse.ArgumentTypeError(
            f"expected a value and a class, as in 255=crack, not {text!r}"
        )
    return int(value), name


def prediction_values_from(args: argparse.Namespace) -> dict[int, str]:
    names: dict[int, str] = {}
    for value, name in args.prediction_values or ():
        if names.setdefault(value, name) != name:
            raise UsageError(f"--prediction-values has {value} as `{names[value]}` and as `{name}`")
    return names


def run(args: argparse.Namespace) -> int:
    from dsdlkit.metrics import evaluate

    args.prediction_values = prediction_values_from(args)
    result = evaluate(**keywords_from(args))
    print(PRINTERS[args.printed_as](result), flush=True)
    for note in result["notes"]:
        print(f"note: {printable(note)}", file=sys.stderr)
    return 0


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
