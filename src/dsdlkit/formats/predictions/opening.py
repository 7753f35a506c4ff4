"""Tell which kind of predictions a path holds."""

import os
from dataclasses import replace
from pathlib import Path

from dsdlkit.errors import UsageError
from dsdlkit.formats.dsdl.reader import locate
from dsdlkit.formats.folders import IMAGE_SUFFIXES, Folder
from dsdlkit.formats.model import Source
from dsdlkit.formats.options import ReadOptions
from dsdlkit.formats.parsing import ends_of
from dsdlkit.formats.predictions import cityscapes_lists
from dsdlkit.formats.predictions.coco_results import read_detections, read_segments
from dsdlkit.formats.predictions.convention import Convention
from dsdlkit.formats.predictions.dataset import read_dataset
from dsdlkit.formats.predictions.map_folder import INSTANCE_FOLDER, read_map_folder
from dsdlkit.formats.predictions.pairing import Predictions
from dsdlkit.formats.registry import guess_format, open_source
from dsdlkit.storage import local_only


def is_dsdl(path: Path) -> bool:
    return os.path.exists(path) and locate(path, ReadOptions()) is not None  # noqa: PTH110


def open_predictions(
    path: Path, truth: Source, convention: Convention, options: ReadOptions
) -> Predictions:
    if not os.path.exists(local_only(path)):  # noqa: PTH110 (Path.exists may raise)
        raise UsageError("no such file or folder", file=path)
    if format := _dataset_format(path, truth, convention):
        if convention.train_ids:
            raise UsageError(
                "--train-ids does not apply to a dataset, which names its classes", file=path
            )
        split = truth.split if path.is_dir() else None
        return read_dataset(
            open_source(path, format, truth.task, split, options), truth, convention
        )
    if not path.is_dir():
        return _read_results(path, truth, convention)
    root = Folder(path)
    if truth.task == "panoptic":
        beside_maps = [name for name in root.files("", (".json",)) if name[:-5] in root.folders()]
        if len(beside_maps) == 1:
            return _read_results(path / beside_maps[0], truth, convention)
    if truth.task == "instance" and "cityscapes" in (convention.format, truth.origin):
        lists = Folder(path / INSTANCE_FOLDER) if INSTANCE_FOLDER in root.folders() else root
        if lists.holds("", cityscapes_lists.SUFFIXES):
            legend = replace(convention, format="cityscapes").legend(truth)
            return cityscapes_lists.read_lists(lists, truth, legend)
    return read_map_folder(root, truth, convention, options)


def _dataset_format(path: Path, truth: Source, convention: Convention) -> str | None:
    """The format in which `path` is a whole dataset, as when a truth is scored against itself."""
    if is_dsdl(path):
        return "dsdl"
    if not path.is_dir():
        return "coco" if truth.task != "panoptic" and _is_annotation_file(path) else None
    has_maps = Folder(path).files("", IMAGE_SUFFIXES)
    is_dataset = (
        convention.format != "dsdl" and not has_maps and guess_format(path) == convention.format
    )
    return convention.format if is_dataset else None


def _is_annotation_file(path: Path) -> bool:
    return path.suffix.lower() == ".json" and ends_of(path).rstrip().endswith(b"}")


def _read_results(path: Path, truth: Source, convention: Convention) -> Predictions:
    if path.suffix.lower() != ".json":
        raise UsageError(
            "predictions are a folder, a DSDL dataset or a JSON file of COCO results", file=path
        )
    # Whatever the truth's format, a `category_id` is the class's id in the source.
    ids = replace(convention, format="coco") if convention.format == "dsdl" else convention
    read = read_segments if truth.task == "panoptic" else read_detections
    return read(path, truth, ids.legend(truth))
