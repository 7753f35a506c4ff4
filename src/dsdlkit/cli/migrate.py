"""`dsdlkit migrate`."""

import argparse
from pathlib import Path

from dsdlkit.cli import options
from dsdlkit.cli.convert import add_class_map, add_copying, print_written
from dsdlkit.text import printable

EXAMPLE = """
dsdlkit migrate streets streets-2 --to 2.0.0 --schemas our-schemas
dsdlkit migrate streets streets-coarse --to coarse-classes.yaml --map-classes map.yaml
"""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("source", type=Path, metavar="SOURCE", help="a DSDL file, or its folder")
    parser.add_argument("target", type=Path, metavar="TARGET", help="the folder to create")
    parser.add_argument(
        "--to",
        required=True,
        metavar="VERSION|FILE",
        help="a version of the schemas, or a DSDL file with new class domains or structs",
    )
    parser.add_argument("--split", metavar="NAME", help="(default: all)")
    options.add_dsdl_options(parser)
    add_class_map(parser)
    add_copying(parser)
    options.add_workers(parser, cluster=False)


def run(args: argparse.Namespace) -> int:
    from dsdlkit.cli.reporters import render
    from dsdlkit.rewriting.migration import migrate

    done = migrate(**options.keywords_from(args))
    for change in done.changes:
        print(printable(f"changed: {change}"))
    print_written(done.written, args.target)
    if not done.validation.valid:
        print(render(done.validation, "text"))
    return 0 if done.validation.valid else 1
