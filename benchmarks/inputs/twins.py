"""The same data in two formats, and a dataset that is all classes."""

from pathlib import Path

import dsdlkit
from benchmarks.inputs.files import describe
from benchmarks.inputs.polygons import coco_folder


def coco_and_dsdl(folder: Path, seed: int, count: int) -> None:
    """The folders `coco` and `dsdl`. The second has no photos."""
    (coco := folder / "coco").mkdir()
    coco_folder(coco, seed, count)
    dsdlkit.convert(coco, folder / "dsdl", images="none")


def many_classes(folder: Path, seed: int, count: int) -> None:
    (folder / "samples.json").write_text('{"samples": []}')
    classes = [f"things.group{number % 50}.class{number}" for number in range(count)]
    describe(folder, "instance-polygon", classes, "samples.json")
