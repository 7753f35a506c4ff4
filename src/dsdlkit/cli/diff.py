"""`dsdlkit diff`."""

import argparse
from collections.abc import Sequence
from pathlib import Path

from dsdlkit.cli.options import add_format, add_import_dirs
from dsdlkit.cli.terminal import paint
from dsdlkit.diff.changes import Change
from dsdlkit.text import json_text, plural, printable

EXAMPLE = """
dsdlkit diff v1/dataset.yaml v2/dataset.yaml
dsdlkit diff old-schemas/ schemas/ --format json
dsdlkit diff origin/main schemas/ --format github
"""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "old",
        metavar="OLD",
        help="a DSDL file, its folder, a folder of schemas, or a git revision of NEW",
    )
    parser.add_argument("new", type=Path, metavar="NEW", help="a later version of it")
    add_format(parser, ["text", "json", "github"])
    add_import_dirs(parser)


def run(args: argparse.Namespace) -> int:
    from dsdlkit.diff.sides import diff

    changes = diff(args.old, args.new, args.import_dirs, args.schemas)
    breaks = any(change.breaking for change in changes)
    if args.printed_as == "json":
        print(json_text({"breaking": breaks, "changes": [each.to_dict() for each in changes]}))
    elif args.printed_as == "github":
        _annotate(changes)
    else:
        print_changes(changes)
    return int(breaks)


def print_changes(changes: Sequence[Change]) -> None:
    for change in changes:
        label = paint(f"{change.verdict}[{change.code}]", "red" if change.breaking else "green")
        print(f"{label} {paint(printable(change.where), 'bold')}: {printable(change.message)}")
        if change.place:
            print(printable(f"  --> {change.place.file}:{change.line}"))
        print(f"  {printable(change.reason)}")
    print("\n" * bool(changes) + _summary(changes))


def _annotate(changes: Sequence[Change]) -> None:
    from dsdlkit.cli.reporters.github_report import command

    for change in changes:
        place = {"file": change.place.file, "line": change.line} if change.place else {}
        lines = f"{change.where}: {change.message}", change.reason
        print(
            command("error" if change.breaking else "notice", place | {"title": change.code}, lines)
        )
    print(f"dsdlkit: {_summary(changes)}")


def _summary(changes: Sequence[Change]) -> str:
    breaks = sum(change.breaking for change in changes)
    return f"{plural(len(changes), 'change')}, {breaks:,} breaking." if changes else "No changes."
