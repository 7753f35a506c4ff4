"""`dsdlkit stats`."""

import argparse
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from dsdlkit.cli.options import add_format, add_source_options, add_task, add_workers, keywords_from
from dsdlkit.text import json_text, listing, plural, printable, table

if TYPE_CHECKING:
    from dsdlkit.stats import Statistics

EXAMPLE = """
dsdlkit stats examples/panoptic-map/dataset.yaml
dsdlkit stats /data/cityscapes --from cityscapes --split val --format json
"""

_LONGEST_NAME = 40


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("path", type=Path, metavar="DATASET", help="a DSDL file, or see --from")
    add_task(parser, "the annotations to count (default: the richest there are)")
    add_format(parser, ["text", "json"])
    add_source_options(parser)
    add_workers(parser)


def run(args: argparse.Namespace) -> int:
    from dsdlkit.stats import count

    statistics = count(**keywords_from(args))
    if args.printed_as == "json":
        print(json_text(statistics.to_dict()))
    else:
        print(table(list(_rows(statistics))), "", *map(printable, _remarks(statistics)), sep="\n")
    return 0


def _rows(statistics: "Statistics") -> Iterator[list[str]]:
    def pixels(count: int) -> list[str]:
        return [f"{count:,}", statistics.share(count)]

    yield ["class", "pixels", "share", "instances", "images"]
    for name, counts in statistics.classes.items():
        if counts.images:
            instances = f"{counts.instances:,}" if counts.instances else "-"
            yield [_shortened(name), *pixels(counts.pixels), instances, f"{counts.images:,}"]
    yield ["(background)", *pixels(statistics.background_pixels), "", ""]
    yield ["(void)", *pixels(statistics.void_pixels), "", ""]


def _remarks(statistics: "Statistics") -> Iterator[str]:
    classes = statistics.classes
    absent = [_shortened(name) for name, counts in classes.items() if not counts.images]
    totals = {"sample": statistics.samples, "class": len(classes), "instance": statistics.instances}
    yield f"{listing([plural(count, noun) for noun, count in totals.items()])}."
    if absent:
        yield f"In no sample: {listing(absent, most=8)}."
    yield from statistics.notes


def _shortened(name: str) -> str:
    return name if len(name) <= _LONGEST_NAME else f"{name[: _LONGEST_NAME - 3]}..."
