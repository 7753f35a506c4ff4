"""Tell which kind of predictions a path holds, and read each as samples of the truth."""

import os
import re
from codecs import BOM_UTF8
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from math import isfinite
from pathlib import Path
from posixpath import basename, dirname, isabs, join
from typing import NamedTuple, TypeVar

import msgspec

from dsdlkit.errors import DataError, UsageError
from dsdlkit.formats.coco.document import Id, Owned, StoredRle, is_panoptic
from dsdlkit.formats.coco.panoptic import SegmentReader
from dsdlkit.formats.dsdl.reader import ENTRY_FILE
from dsdlkit.formats.folders import MAP_SUFFIXES, Folder
from dsdlkit.formats.masks.class_list import BLACK
from dsdlkit.formats.masks.values import MaskReader
from dsdlkit.formats.parsing import ends_of, is_yolo_config, parse_json
from dsdlkit.formats.registry import ReadOptions, locate, open_source
from dsdlkit.formats.yolo.rows import parse_rows
from dsdlkit.language.discovery import entry_files
from dsdlkit.maps import MapError, decode_map, decode_rgb, encode_rle
from dsdlkit.maps.arrays import Integers
from dsdlkit.metrics.predictions.convention import Convention, labels_of_objects
from dsdlkit.metrics.predictions.pairing import (
    ID_HINT,
    NO_PREDICTION,
    Candidate,
    Paired,
    candidates_of,
    names_of_path,
    names_of_sample,
    pair_by_id,
    pair_by_name,
)
from dsdlkit.model.annotations import Annotations
from dsdlkit.model.classes import Category, Classes, distinct, meaning_of
from dsdlkit.model.dataset import Dataset
from dsdlkit.model.labels import BYTE_MAX, VOID, Encoding, LabelTable
from dsdlkit.model.media import Media
from dsdlkit.model.objects import Object
from dsdlkit.model.records import Listed, Records
from dsdlkit.model.sample import Sample
from dsdlkit.model.tasks import Task
from dsdlkit.storage import decode_text, local_only, relative_path

_BESIDE_THEIR_PHOTOS = ("labelme", "cvat")


class FoundPredictions(NamedTuple):
    records: Records
    """One for each sample of the truth, in its order and with its labels."""
    convention: Convention
    """What they are read by, which their kind and their own class list have a say in."""
    notes: Sequence[str] = ()
    by_id: Paired | None = None
    """For a file of results, what its image ids stand for."""


def is_dsdl(path: Path, format: str = "dsdl") -> bool:
    """A folder of maps, or one in the layout of `format`, may hold DSDL files and stay that."""
    if not os.path.exists(path) or not locate(path, "dsdl"):  # noqa: PTH110 (Path.exists may raise)
        return False
    if not path.is_dir():
        return True
    files = entry_files(path)
    if files[0].parent != path and Folder(path).files("", MAP_SUFFIXES):
        return False
    root = own_root(path, format)
    # What `convert` writes can look like plain masks.
    return not root or any(f.name == ENTRY_FILE and root.is_relative_to(f.parent) for f in files)


def own_root(path: Path, format: str) -> Path | None:
    """Where the one dataset of a benchmark's layout is in a folder."""
    with suppress(UsageError):
        return None if format == "dsdl" else locate(path, format)
    return None


def open_predictions(
    path: Path | Dataset, truth: Dataset, convention: Convention, options: ReadOptions
) -> FoundPredictions:
    if isinstance(path, Dataset):
        return _paired(path.for_task(truth.task), truth, convention)
    if not os.path.exists(local_only(path)):  # noqa: PTH110 (Path.exists may raise)
        raise UsageError("no such file or folder", file=path)
    if is_dsdl(path, convention.format):
        return _read_dataset(path, "dsdl", truth, convention, options)
    if convention.format in _BESIDE_THEIR_PHOTOS and own_root(path, convention.format):
        return _read_dataset(path, convention.format, truth, convention, options)
    if rows := _row_files(path, truth, convention):
        return read_rows(*rows, truth, replace(convention, format="yolo"), options)
    if convention.format == "yolo":  # Its count from 0 is for rows alone.
        convention = replace(convention, format="dsdl")
    if not path.is_dir():
        return _read_file(path, truth, convention, options)
    root = Folder(path)
    if truth.task == "panoptic" and (results := _panoptic_file(root)):
        return _read_file(results, truth, convention, options)
    # A dataset in its own layout, as when a truth is scored against itself.
    if own_root(path, convention.format) and not root.files("", MAP_SUFFIXES):
        return _read_dataset(path, convention.format, truth, convention, options)
    if truth.task == "instance" and convention.is_for_cityscapes(truth):
        lists = Folder(path / INSTANCE_FOLDER) if INSTANCE_FOLDER in root.folders() else root
        # Where there are no maps either, it is the lists that are missing.
        if lists.holds("", _LIST_SUFFIXES) or not has_both_maps(root):
            return read_lists(lists, truth, replace(convention, format="cityscapes"))
    if options.binary:
        convention = replace(convention, values={BYTE_MAX: _only_class(truth), **convention.values})
    return read_map_folder(root, truth, convention)


def _only_class(truth: Dataset) -> str:
    names = [category.name for category in truth.categories if meaning_of(category.name) is None]
    if len(truth.classes) > 1 and len(names) != 1:
        raise UsageError(
            f"--binary is for one class, and there are {len(truth.classes)}",
            file=truth.origin.location,
            hint="name the predicted class with --prediction-values 255=CLASS",
        )
    return names[0] if names else truth.categories[0].name


def _panoptic_file(root: Folder) -> Path | None:
    """The JSON file of panoptic results, given their PNGs' folder or the one above it."""
    inside = [name for name in root.files("", (".json",)) if Path(name).stem in root.folders()]
    if len(inside) == 1:
        return root.path / inside[0]
    beside = Path(f"{root.path}.json")
    return beside if beside.is_file() and root.files("", MAP_SUFFIXES) else None


def _read_file(
    path: Path, truth: Dataset, convention: Convention, options: ReadOptions
) -> FoundPredictions:
    if path.suffix.lower() != ".json":
        raise UsageError(
            "predictions are a folder, a DSDL dataset or a JSON file of COCO results", file=path
        )
    # Whatever the truth's format, a `category_id` is the class's id in the source.
    ids = replace(convention, format="coco") if convention.format == "dsdl" else convention
    if not ends_of(path).rstrip().endswith(b"}"):
        return read_detections(path, truth, ids)
    if truth.task == "panoptic" or is_panoptic(path):
        return read_segments(path, truth, ids)
    return _read_dataset(path, "coco", truth, convention, options)


def _read_dataset(
    path: Path, format: str, truth: Dataset, convention: Convention, options: ReadOptions
) -> FoundPredictions:
    try:
        predicted = open_source(path, format, truth.task, None, options)
    except UsageError:  # It may hold several splits. Any other cause comes up again.
        predicted = open_source(path, format, truth.task, truth.origin.split, options)
    return _paired(predicted, truth, convention)


LABEL_FOLDER, INSTANCE_FOLDER = "semantic", "instance"


def files_for(
    truth: Dataset, root: Folder, folder: str, suffixes: tuple[str, ...]
) -> tuple[list[Media], list[str]]:
    """Each image's file, at any depth below `folder`, and a note on the files left over."""
    paths = root.walk(folder, suffixes)
    chosen, notes = pair_by_name(
        list(map(names_of_sample, truth.heads)),
        [Candidate(path, names_of_path(path)) for path in paths],
        str(root.path / folder),
    )
    return [root.media(f"{folder}/{paths[position]}".lstrip("/")) for position in chosen], notes


def read_map_folder(root: Folder, truth: Dataset, convention: Convention) -> FoundPredictions:
    (labels, notes), *instances = (
        files_for(truth, root, folder, MAP_SUFFIXES) for folder in _map_folders(root, truth.task)
    )
    encoding = convention.encoding(truth)
    if convention.format == "masks" and not instances:
        encoding = _like_masks(labels, truth, encoding)
    columns = zip(truth.heads, labels, *(files for files, _ in instances), strict=True)
    samples = [Sample(head.name, None, *maps, encoding=encoding) for head, *maps in columns]  # type: ignore[misc]
    return FoundPredictions(Listed(samples), convention, notes)


def has_both_maps(root: Folder) -> bool:
    return {LABEL_FOLDER, INSTANCE_FOLDER} <= set(root.folders())


def _map_folders(root: Folder, task: Task) -> list[str]:
    if task == "semantic":
        is_nested = LABEL_FOLDER in root.folders() and not root.files("", MAP_SUFFIXES)
        return [LABEL_FOLDER if is_nested else ""]
    if has_both_maps(root):
        return [LABEL_FOLDER, INSTANCE_FOLDER]
    if not root.holds("", (*MAP_SUFFIXES, ".json", ".txt")):
        raise DataError("there is no prediction for any image", file=root.path)
    raise UsageError(
        f"{task} predictions must tell instances apart, and none were found here",
        file=root.path,
        hint=f"put label maps in {LABEL_FOLDER}/ and instance maps in {INSTANCE_FOLDER}/, "
        "or name a DSDL dataset or the benchmark's own result file",
    )


def _like_masks(files: list[Media], truth: Dataset, encoding: Encoding) -> Encoding:
    """Like the masks of the truth, they may be drawn in the classes' colours."""
    colours = {c.color: label for label, c in enumerate(truth.categories, start=1) if c.color}
    colours, table = {BLACK: 0} | colours if colours else {}, encoding.table
    reader = MaskReader(frozenset(table.labels), colours).having_seen(files)
    table = replace(table, labels={**table.labels, **reader.colour_values})
    return Encoding(table, read_labels=reader)


_LIST_SUFFIXES = (".txt",)


def _with_listed_masks(table: LabelTable, image: Sample, file: Media) -> Sample:
    """Cityscapes' lines of `mask labelId score`. A mask that is listed again keeps its last."""
    listed: dict[str, Object] = {}
    for number, line in enumerate(file.decode(decode_text).splitlines(), start=1):
        try:
            listed.update([_parse_line(line, file, table)] if line.strip() else [])
        except DataError as error:
            error.file, error.line = file.name, number
            raise
    sizes: dict[tuple[int, ...], str] = {}
    objects = []
    for path, each in listed.items():
        mask = replace(file, path=path).decode(_mask)
        sizes.setdefault(mask.shape, path)
        if len(sizes) > 1:
            found = " and ".join(f"{name} is {w}x{h}" for (h, w), name in sizes.items())
            raise DataError(f"the masks differ in size: {found}", file=file.name)
        objects.append(each.but(mask=encode_rle(mask)))
    return image.but(objects=objects, file=file.name)


def _parse_line(line: str, file: Media, table: LabelTable) -> tuple[str, Object]:
    try:
        path, class_id, confidence = line.strip().rsplit(maxsplit=2)
        number, score = float(class_id), float(confidence)
    except ValueError:
        raise DataError("expected a mask's path, a labelId and a score") from None
    if not isfinite(score):
        raise DataError(f"the score is {score}")
    if not number.is_integer():
        raise DataError(f"the labelId {class_id} is not a whole number")
    # Label 0 is a class of Cityscapes, `unlabeled`, which is as unscored as several others.
    is_unlabeled = table.labels.get(int(number)) == 0
    label = 0 if is_unlabeled else labels_of_objects(table, [int(number)])[0]
    mask = relative_path(path if isabs(path) else join(dirname(file.path), path))
    return mask, Object(label, score=score)


def _mask(data: bytes) -> Integers:
    """The official scorer takes colour masks too."""
    try:
        return decode_map(data)
    except MapError as error:
        if error.code != "map-not-single-channel":
            raise
    brightest: Integers = decode_rgb(data).max(axis=2)
    return brightest


def read_lists(root: Folder, truth: Dataset, convention: Convention) -> FoundPredictions:
    files, notes = files_for(truth, root, "", _LIST_SUFFIXES)
    images = [Sample(head.name) for head in truth.heads]
    read = partial(_with_listed_masks, convention.encoding(truth).table)
    return FoundPredictions(Listed(images, files, read), convention, notes)


_STARTS_A_ROW = re.compile(rb"[-+.\d]+[\s,;]")


def _row_files(
    path: Path, truth: Dataset, convention: Convention
) -> tuple[Folder, list[str]] | None:
    """YOLO's text files, if that is what `path` holds. Pictures of them may lie around."""
    if not (path.is_dir() or is_yolo_config(path)):
        return None
    root = Folder(path if path.is_dir() else path.parent)
    texts = [each for each in root.walk("", _LIST_SUFFIXES) if basename(each) != "classes.txt"]
    paths = [each for each in texts if "/labels/" in f"/{each}"]
    if texts and not paths:
        wanted = {name for head in truth.heads for name in names_of_sample(head)}
        is_named = any(wanted.intersection(names_of_path(each)) for each in texts)
        paths = texts if is_named or not root.holds("", MAP_SUFFIXES) else []
    for each in paths:
        if text := ends_of(root.path / each).removeprefix(BOM_UTF8).strip():
            return (root, paths) if _STARTS_A_ROW.match(text) else None
    # A model that found nothing leaves empty files, or only their folder.
    folder = root if path.name == "labels" else Folder(root.path / "labels")
    if not (paths or (folder.path.is_dir() and not folder.holds("", ("",)))):
        return None
    has_maps = root.holds("", MAP_SUFFIXES) if truth.task == "semantic" else has_both_maps(root)
    return None if has_maps or (paths and convention.is_for_cityscapes(truth)) else (root, paths)


def read_rows(
    root: Folder, paths: list[str], truth: Dataset, convention: Convention, options: ReadOptions
) -> FoundPredictions:
    """An image with no file has no detections. Beside a data.yaml, classes pair by name."""
    from dsdlkit.formats.yolo.reader import config_in, parse_config

    if (config := config_in(root.path)) and (own := _parsed(config, parse_config).categories):
        convention = replace(convention, listed=dict(enumerate(own)))
    wanted = list(map(names_of_sample, truth.heads))
    candidates = [Candidate(each, names_of_path(each)) for each in paths]
    chosen, notes = pair_by_name(wanted, candidates, str(root.path), may_lack=True)
    files = [None if at == NO_PREDICTION else root.media(paths[at]) for at in chosen]
    table = convention.encoding(truth).table
    records: Records = _BesideTruth(truth.records, files, partial(_with_rows, table, truth.classes))
    if options.box_only:
        records = records.map(partial(Sample.with_masks, box_only=options.box_only))
    return FoundPredictions(records, convention, notes)


class _BesideTruth(Listed):
    """Its samples are the truth's, which stay unread until a worker needs their sizes."""

    samples: Records

    def take(self, positions: Sequence[int]) -> Records:
        rows = [self.rows[at] for at in positions]
        return _BesideTruth(self.samples.take(positions), rows, self.read)


def _with_rows(table: LabelTable, classes: Classes, truth: Sample, file: Media | None) -> Sample:
    def label_of(number: int) -> int:
        return labels_of_objects(table, [number])[0]

    if file is None:
        return Sample(truth.name, objects=[])
    size = truth.size or Annotations(truth, classes).size
    objects = parse_rows(label_of, size, file, with_scores=True)
    return Sample(truth.name, objects=objects, size=size, file=file.name)


Parsed = TypeVar("Parsed")

_MASKS = list[StoredRle | list[list[float]]]


class _Detection(msgspec.Struct, gc=False):
    """Results that were an array first have ids such as 42.0."""

    image_id: Id | float
    category_id: int | float
    segmentation: msgspec.Raw
    """Left for a worker to decode."""
    score: float


class _Category(msgspec.Struct):
    id: int
    name: str


class _PanopticResults(msgspec.Struct):
    annotations: list[msgspec.Raw]
    categories: list[_Category] = []


def _with_detections(table: LabelTable, file: str, head: Sample, found: list[_Detection]) -> Sample:
    listed = b",".join([each.segmentation for each in found])
    image_id, objects = _whole(found[0].image_id) if found else None, list[Object]()
    image = Sample(head.name, objects=objects, size=head.size, image_id=image_id, file=file)
    with image.blamed():
        labels = labels_of_objects(table, [each.category_id for each in found])
        masks = parse_json(b"[%b]" % listed, _MASKS, strict=False)
    objects += [
        Object(label, mask, each.score)
        if isinstance(mask, dict)
        else Object(label, None, each.score, polygon=mask)
        for each, label, mask in zip(found, labels, masks, strict=True)
    ]
    return image


def read_detections(path: Path, truth: Dataset, convention: Convention) -> FoundPredictions:
    """An image that the list does not mention has no detections."""
    by_id = _parsed(path, _by_image)
    file = str(path)
    paired = pair_by_id(by_id, truth, file)
    groups: list[list[_Detection]] = [[] for _ in truth.heads]
    for image_id, detections in by_id.items():
        if image_id not in paired.positions:
            message = f"the truth has no image with the id {image_id!r}"
            raise DataError(
                message, file=file, hint=ID_HINT if truth.origin.format != "coco" else None
            )
        groups[paired.positions[image_id]] += detections
    read = partial(_with_detections, convention.encoding(truth).table, file)
    return FoundPredictions(Listed(truth.heads, groups, read), convention, by_id=paired)


def _by_image(data: bytes) -> dict[Id, list[_Detection]]:
    grouped = defaultdict(list)
    for detection in parse_json(data, list[_Detection]):
        grouped[detection.image_id].append(detection)
    return {_whole(image_id): detections for image_id, detections in grouped.items()}


def _whole(image_id: Id | float) -> Id:
    if not isinstance(image_id, float):
        return image_id
    if not image_id.is_integer():
        raise DataError(f"the image id {image_id} is not a whole number")
    return int(image_id)


def read_segments(path: Path, truth: Dataset, convention: Convention) -> FoundPredictions:
    """The PNGs are in the folder that has the file's name. Its own categories pair by name."""

    def parse(data: bytes) -> tuple[_PanopticResults, list[Id]]:
        results = parse_json(data, _PanopticResults)
        owners = (parse_json(raw, Owned, strict=False) for raw in results.annotations)
        return results, [owner.image_id for owner in owners]

    results, owners = _parsed(path, parse)
    paired, keys = pair_by_id(owners, truth, str(path)), [record.name for record in truth.heads]
    names = {owner: [keys[position]] for owner, position in paired.positions.items()}
    candidates = [Candidate(f"the annotation of image {n}", names.get(n, [])) for n in owners]
    chosen, notes = pair_by_name([[key] for key in keys], candidates, str(path))
    listed = distinct([Category(category.name, category.id) for category in results.categories])
    own = {category.id: category for category in listed if category.id is not None} or None
    convention = replace(convention, listed=own)
    labels = {n: label for n, label in convention.labels(truth).items() if label > 0}
    images = [
        Sample(name, image_id=owners[n], file=str(path))
        for name, n in zip(keys, chosen, strict=True)
    ]
    reader = SegmentReader(labels, Folder(path.parent), path.stem, needs_pixels=True)
    records = Listed(images, [(n, results.annotations[n]) for n in chosen], reader)
    return FoundPredictions(records, convention, notes, paired)


def _parsed(path: Path, parse: Callable[[bytes], Parsed]) -> Parsed:
    return Folder(path.parent).media(path.name).decode(parse)


def _paired(predicted: Dataset, truth: Dataset, convention: Convention) -> FoundPredictions:
    """Classes pair by name. One that the truth lacks is an error where it is predicted."""
    convention = replace(convention, listed=dict(enumerate(predicted.categories, start=1)))
    known, names = convention.labels(truth), dict(enumerate(predicted.classes.with_background))
    table = LabelTable(
        {own: known[own] for own in names if own in known} | {VOID: VOID},
        refusals={
            own: f"the truth has no class `{names[own]}`" for own in names if own not in known
        },
    )
    chosen, notes = pair_by_name(
        list(map(names_of_sample, truth.heads)),
        candidates_of(predicted, truth),
        predicted.origin.location,
    )
    records = predicted.records.take(chosen).map(partial(Sample.relabelled, table=table))
    return FoundPredictions(records, convention, [*predicted.origin.notes, *notes])
