"""`dsdlkit convert`."""

import argparse
import sys
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from dsdlkit.cli.options import add_source_options, add_task, add_workers, keywords_from
from dsdlkit.errors import UsageError
from dsdlkit.formats.registry import WRITABLE
from dsdlkit.text import plural, printable

if TYPE_CHECKING:
    from dsdlkit.formats.saving import Conversion

EXAMPLE = """
dsdlkit convert VOCdevkit voc-val --from voc --task instance --split val
dsdlkit convert my-data my-dsdl --from masks --class-list background,road,car
dsdlkit convert voc-val/dataset.yaml voc-as-coco --to coco
dsdlkit convert batch-1 batch-2 all --map-classes map.yaml --split-into train=0.8,val=0.2
"""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "source",
        nargs="+",
        type=Path,
        metavar="SOURCE",
        help="a dataset's folder or file; several are merged",
    )
    parser.add_argument("target", type=Path, metavar="TARGET", help="the folder to create")
    add_source_options(parser, every_split=True)
    add_task(parser, "needed where the source has several")
    add_workers(parser, cluster=False)
    output = parser.add_argument_group("output")
    output.add_argument(
        "--to",
        dest="to_format",
        choices=WRITABLE,
        default="dsdl",
        metavar="FORMAT",
        help="%(choices)s (default: dsdl)",
    )
    output.add_argument(
        "--form", choices=("map", "polygon"), help="default: the source's, which loses nothing"
    )
    output.add_argument(
        "--scored-only",
        action="store_true",
        help="keep only the scored classes, such as Cityscapes' 19; the rest become void",
    )
    output.add_argument(
        "--train-ids",
        action="store_true",
        help="with --to masks: the scored classes from 0, and all else as 255",
    )
    add_class_map(output)
    output.add_argument(
        "--split-into",
        metavar="NAME=SHARE,...",
        help="deal all samples out afresh, as in train=0.8,val=0.2",
    )
    output.add_argument("--seed", type=int, default=0, help="of --split-into (default: 0)")
    add_skip_invalid(output)
    add_copying(output)


def add_skip_invalid(parser: "argparse._ActionsContainer") -> None:
    parser.add_argument(
        "--skip-invalid",
        action="store_true",
        help="leave out the samples that have errors, and list them in TARGET/left-out.txt",
    )


def add_copying(parser: "argparse._ActionsContainer", *, needs_images: bool = False) -> None:
    parser.add_argument(
        "--images",
        choices=("copy", "link") if needs_images else ("copy", "link", "none"),
        default="copy",
        help="copy the images (default), or hard-link them so that both names share every later "
        "edit" + ", or leave them out" * (not needs_images),
    )
    parser.add_argument(
        "--follow-links", action="store_true", help="read through links that leave the source"
    )
    parser.add_argument(
        "--overwrite", action="store_true", help="replace TARGET if this command wrote it"
    )


def add_class_map(parser: "argparse._ActionsContainer") -> None:
    parser.add_argument(
        "--map-classes",
        type=Path,
        metavar="FILE",
        help="rename or join classes, by lines such as `car: vehicle`, or `tree: null` for void",
    )


def _shares(text: str) -> dict[str, float]:
    pairs = [part.partition("=") for part in text.split(",")]
    with suppress(ValueError):
        shares = {name.strip(): float(share) for name, _, share in pairs}
        if len(shares) == len(pairs) and all(shares):
            return shares
    raise UsageError(f"--split-into `{text}` is not like train=0.8,val=0.2")


def run(args: argparse.Namespace) -> int:
    from dsdlkit.rewriting.conversion import convert

    keywords = keywords_from(args)
    if args.split_into is not None:
        keywords["split_into"] = _shares(args.split_into)
    done = convert(from_format=keywords.pop("format"), **keywords)
    print_written(done, args.target)
    return 0


def print_written(done: "Conversion", target: Path) -> None:
    from dsdlkit.formats.saving import LEFT_OUT

    for each in (*done.notes, *done.losses):
        kind = "note" if str(each).startswith("Read as") else "warning"
        print(printable(f"{kind}: {each}"), file=sys.stderr)
    contents = f"{plural(done.samples, 'sample')}, {plural(done.classes, 'class')}"
    print(printable(f"Wrote {done.path}: {done.task} segmentation in {done.form} form, {contents}"))
    if done.splits:
        print(printable(", ".join(f"{name}: {count:,}" for name, count in done.splits.items())))
    if done.left_out:
        print(printable(f"Left out {len(done.left_out):,}: see {target / LEFT_OUT}"))
