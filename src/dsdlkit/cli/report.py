"""`dsdlkit report`."""

import argparse
import sys
from dataclasses import fields
from pathlib import Path

from dsdlkit.cli.evaluate import add_scoring_options, prediction_values_from
from dsdlkit.cli.options import add_source_options, add_task, add_workers, keywords_from, positive
from dsdlkit.report import GALLERY_SIZE
from dsdlkit.text import plural, printable

EXAMPLE = """
dsdlkit report examples/mistakes/dataset.yaml --output report
dsdlkit report val.yaml --predictions predictions/ --output report
"""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "dataset", type=Path, metavar="DATASET", help="a file or a folder, of any format"
    )
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        required=True,
        metavar="DIR",
        help="a new or empty folder, or an earlier report to replace",
    )
    parser.add_argument(
        "--predictions",
        type=Path,
        metavar="PATH",
        help="score these, as `dsdlkit evaluate` does",
    )
    add_task(parser, "what to read and score (default: the most that there is)")
    parser.add_argument(
        "--gallery",
        type=positive,
        default=GALLERY_SIZE,
        metavar="N",
        help=f"the most samples to draw (default: {GALLERY_SIZE})",
    )
    parser.add_argument(
        "--no-media",
        dest="media",
        action="store_false",
        help="do not open images or maps: list only the findings",
    )
    parser.add_argument(
        "--follow-links", action="store_true", help="show media that links outside the media root"
    )
    add_source_options(parser)
    add_scoring_options(parser)
    add_workers(parser, cluster=False)


def run(args: argparse.Namespace) -> int:
    from dsdlkit.metrics.predictions.reading import is_dsdl
    from dsdlkit.report import Predictions, write_report

    args.prediction_values = prediction_values_from(args)
    keywords = keywords_from(args)
    names = {field.name for field in fields(Predictions)} - {"task", "format"}
    scoring = {name: keywords.pop(name) for name in names & keywords.keys()}
    if path := args.predictions:
        keywords["predictions"] = Predictions(path, args.task, args.format or "dsdl", **scoring)
    # As in `evaluate`, --from describes whatever is not DSDL.
    if args.format and is_dsdl(args.dataset, args.format):
        keywords["format"] = "dsdl"
    written = write_report(**keywords)
    for omission in written.omissions:
        print(f"note: {printable(omission)}", file=sys.stderr)
    checked = written.validation
    counts = (
        (checked.samples, "sample"),
        (checked.count("error"), "error"),
        (checked.count("warning"), "warning"),
    )
    print(f"Wrote {printable(str(written.page))}: {', '.join(plural(*each) for each in counts)}.")
    return 0 if checked.valid and written.is_complete else 1
