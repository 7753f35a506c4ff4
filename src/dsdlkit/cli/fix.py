"""`dsdlkit fix`."""

import argparse
from pathlib import Path

from dsdlkit.cli import options
from dsdlkit.cli.convert import add_copying, add_skip_invalid, print_written
from dsdlkit.text import plural, printable

EXAMPLE = """
dsdlkit fix my-data my-data-fixed
dsdlkit fix my-data my-data-fixed --unsafe-fixes --skip-invalid --dry-run
"""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("source", type=Path, metavar="SOURCE", help="a dataset of any format")
    parser.add_argument("target", type=Path, metavar="TARGET", help="the folder to create")
    parser.add_argument(
        "--unsafe-fixes", action="store_true", help="also make the repairs that are guesses"
    )
    add_skip_invalid(parser)
    parser.add_argument(
        "--dry-run", action="store_true", help="list the changes, and write nothing"
    )
    options.add_source_options(parser, every_split=True)
    options.add_task(parser)
    add_copying(parser, needs_images=True)
    options.add_workers(parser, cluster=False)


def run(args: argparse.Namespace) -> int:
    from dsdlkit.cli.reporters import render
    from dsdlkit.rewriting.fixing import fix

    done = fix(**options.keywords_from(args))
    for change in done.changes:
        print(printable(f"{'fixed' if change.fix == 'safe' else 'guessed'}: {change}"))
    for line in done.left_out:
        print(printable(f"left out: {line}"))
    for line in done.remaining if args.dry_run else ():
        print(printable(f"remains: {line}"))
    guesses = sum(change.fix == "unsafe" for change in done.changes)
    counts = {"guessed": guesses, "left out": len(done.left_out)}
    others = (f"{count:,} {what}" for what, count in counts.items() if count)
    print(", ".join([plural(len(done.changes), "change"), *others]))
    if done.written and done.validation:
        print_written(done.written, args.target)
        print(render(done.validation, "text") if not done.valid else "The copy is valid.")
    else:
        print(f"Nothing was written. The copy would be {'valid' if done.valid else 'invalid'}.")
    return 0 if done.valid else 1
