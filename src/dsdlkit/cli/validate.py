"""`dsdlkit validate`."""

import argparse
from pathlib import Path

from dsdlkit.cli import options
from dsdlkit.cli.reporters import FORMATS, render
from dsdlkit.findings import ACROSS_SPLITS

EXAMPLE = """
dsdlkit validate set-train/train.yaml --media-root /data/VOC2012
dsdlkit validate downloaded-folder --no-media --format json
dsdlkit validate coco --from coco-panoptic --split val2017
"""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "paths",
        nargs="+",
        type=Path,
        metavar="PATH",
        help="a dataset of any format, a library, or a folder; all splits are checked and compared",
    )
    options.add_source_options(parser, every_split=True)
    options.add_task(parser)
    parser.add_argument("--template", metavar="NAME", help="require this template of the samples")
    parser.add_argument(
        "--no-media", dest="media", action="store_false", help="do not open images or maps"
    )
    parser.add_argument("--strict", action="store_true", help="exit with 1 on warnings too")
    for name, purpose in ("select", "report only these codes"), ("ignore", "leave out these codes"):
        parser.add_argument(
            f"--{name}",
            action="extend",
            type=lambda text: text.replace(",", " ").split(),
            metavar="CODE,...",
            help=f"{purpose} (default: `{name}` under [tool.dsdlkit] in pyproject.toml)",
        )
    parser.add_argument(
        "--changed",
        action="store_true",
        help="the paths are any changed files, as from a commit hook: check what they affect",
    )
    parser.add_argument(
        "--all", dest="fold", action="store_false", help="list every repeat of a finding"
    )
    options.add_format(parser, FORMATS)
    options.add_workers(parser)


def run(args: argparse.Namespace) -> int:
    from dsdlkit.language.survey import affected_files
    from dsdlkit.validation import Report, validate

    if args.changed:
        args.paths, args.format = affected_files(args.paths, args.import_dirs, args.schemas), "dsdl"
    if not args.paths:
        if args.printed_as in ("json", "sarif"):  # A program is waiting for these.
            print(render(Report([], [], {}), args.printed_as))
        return 0
    args.select, args.ignore = options.selected_codes(args.select, args.ignore)
    if args.changed:
        # Datasets that happen to change together need not be splits of one another.
        args.ignore += (rule.code for rule in ACROSS_SPLITS if rule.code not in args.select)
    report = validate(**options.keywords_from(args, but=("changed", "strict")))
    print(render(report, args.printed_as))
    return 0 if report.valid and not (args.strict and report.counts) else 1
