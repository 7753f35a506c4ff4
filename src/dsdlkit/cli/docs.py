"""`dsdlkit docs`."""

import argparse
import gc
import sys
from pathlib import Path

from dsdlkit.cli.options import add_import_dirs
from dsdlkit.errors import UsageError, require_extra
from dsdlkit.outputs import real_path
from dsdlkit.resources import bundled
from dsdlkit.text import plural, printable

EXAMPLE = """
dsdlkit docs --output site                  the specification
dsdlkit docs --schemas mine --output site   your own schemas, with every version
dsdlkit docs train.yaml --output site       a dataset's own structs and classes
"""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "file",
        nargs="?",
        type=Path,
        metavar="FILE",
        help="a DSDL file to document instead of the specification",
    )
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        required=True,
        metavar="DIR",
        help="a new or empty folder, or an earlier site to replace",
    )
    add_import_dirs(parser)


def run(args: argparse.Namespace) -> int:
    require_extra("zensical", "docs")
    from dsdlkit.language import read_description
    from dsdlkit.site.builder import build_site
    from dsdlkit.site.dataset_pages import dataset_site
    from dsdlkit.site.specification import owners_site, specification_site

    inputs = [args.schemas or bundled("schemas")]
    if args.file:
        description = read_description(args.file, args.import_dirs, args.schemas)
        site, inputs = dataset_site(description), [*inputs, *description.sources]
        del description
        gc.collect()  # The model of a large class domain takes as much memory as the engine will.
    elif real_path(inputs[0]) == real_path(bundled("schemas")):
        site = specification_site()
    else:
        site = owners_site(args.schemas)
    if real_path(args.output).is_relative_to(real_path(inputs[0])):
        message = "the site would lie among the schemas, and be read as more of them"
        raise UsageError(message, file=args.output, hint=f"put it outside {inputs[0]}")
    pages = build_site(site, args.output, inputs)
    for note in site.notes:
        print(f"note: {note}", file=sys.stderr)
    print(printable(f"wrote {plural(pages, 'page')}; open {args.output / 'index.html'}"))
    return 0
