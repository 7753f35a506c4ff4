"""A folder of images, a folder of masks and a class list: finding, reading and writing them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import msgspec
import numpy as np

from dsdlkit.errors import DataError, UsageError
from dsdlkit.findings import Rule
from dsdlkit.formats.folders import (
    IMAGE_SUFFIXES,
    MAP_SUFFIXES,
    SPLIT_NAME,
    Folder,
    choose_split,
    is_test,
    left_out,
)
from dsdlkit.formats.masks.class_list import (
    BLACK,
    ClassList,
    Line,
    changed_names,
    find_class_list,
    format_class_list,
    lines_for,
)
from dsdlkit.formats.masks.values import FOREGROUND_ONLY, number_instances, number_masks
from dsdlkit.formats.parsing import split_known
from dsdlkit.formats.read_faults import ReadFaults
from dsdlkit.formats.registry import ReadOptions, Request
from dsdlkit.formats.writer import Writer, assign_numbers, image_suffix, note_losses
from dsdlkit.maps.arrays import Integers
from dsdlkit.model.annotations import Annotations
from dsdlkit.model.classes import Attributes, Colour, void_for
from dsdlkit.model.dataset import Dataset, Origin
from dsdlkit.model.labels import VOID
from dsdlkit.model.media import Media
from dsdlkit.model.records import Listed, names_of
from dsdlkit.model.sample import Sample
from dsdlkit.outputs import is_own_folder
from dsdlkit.text import listing

_MASK_FOLDERS = (
    "masks",
    "mask",
    "labels",
    "label",
    "annotations",
    "ann_dir",
    "ann",
    "gt",
    "seg",
    "segmentationclass",
    "segmentationclasspng",
)
_IMAGE_FOLDERS = ("images", "image", "imgs", "img", "img_dir", "jpegimages", "photos")
_MASK_ENDING = re.compile(r"([_.-](mask|label|labels|seg|gt|l|m)|\.(jpe?g|png|bmp|tiff?))$", re.I)
_BESIDE_ITS_IMAGE = ("_mask.png", "_mask.tif", "_mask.npy")


@dataclass(frozen=True, slots=True)
class Layout:
    split: str | None
    pairs: dict[str, tuple[Media, Media]]
    """Each key's image and mask. The image is named even where it is missing."""
    notes: tuple[str, ...]
    mask_folders: tuple[Path, ...]
    other_masks: list[Media]
    """Those of the other splits."""


def _mask_folders(root: Folder) -> dict[str | None, str]:
    """The folder of each split, or the only one under None."""
    if folder := _named(root, "", _MASK_FOLDERS):
        return _splits_in(root, folder)
    nested = {
        name: found for name in root.folders() if (found := _named(root, name, _MASK_FOLDERS))
    }
    if nested:  # What dsdlkit wrote beside the splits is none of them.
        theirs = [name for name in nested if not is_own_folder(root.path / name)]
        return {name: nested[name] for name in theirs or nested}
    if root.files("", _BESIDE_ITS_IMAGE):
        return {None: ""}
    return {name: name for name in root.folders() if root.files(name, _BESIDE_ITS_IMAGE)}


def _named(root: Folder, parent: str, names: tuple[str, ...]) -> str | None:
    present = {name.casefold(): f"{parent}/{name}".lstrip("/") for name in root.folders(parent)}
    usable = (present[name] for name in names if name in present)
    return next((folder for folder in usable if root.holds(folder, MAP_SUFFIXES)), None)


def _splits_in(root: Folder, folder: str) -> dict[str | None, str]:
    inner = root.folders(folder)
    if any(map(SPLIT_NAME.fullmatch, inner)) and not root.files(folder, MAP_SUFFIXES):
        paths = {name: f"{folder}/{name}".lstrip("/") for name in inner}
        filled = [name for name in inner if root.holds(paths[name], MAP_SUFFIXES)]
        return {name: paths[name] for name in filled or inner}
    return {None: folder}


def _folders_by_split(root: Folder, options: ReadOptions) -> dict[str | None, str]:
    if options.masks is None:
        return _mask_folders(root)
    return _splits_in(root.unless_given(options.masks), "")


def find_layout(request: Request) -> Layout:
    options, faults = request.options, request.faults
    root = image_root = Folder(request.path, options.follow_links)
    mask_root, folders = root.unless_given(options.masks), _folders_by_split(root, options)
    names = [name for name in folders if name]
    split = choose_split(names, request.split, root.path) if names else request.split
    mask_folder = folders[split if names else None]
    masks = mask_root.by_stem(mask_folder, MAP_SUFFIXES, faults)
    if not masks:
        raise DataError("no masks are in here", file=mask_root.path / mask_folder)
    is_shared = options.masks is None and mask_folder in ("", split)
    images = {k: v for k, v in masks.items() if is_shared and not _is_beside_its_image(v)}
    is_beside = bool(images)
    if is_beside:
        folder, masks = mask_folder, {k: v for k, v in masks.items() if k not in images}
    else:
        image_root, folder = _image_folder(root, split, options)
        images = image_root.by_stem(folder, IMAGE_SUFFIXES, faults)
    by_image = _pair(images, masks, mask_root, faults)
    # Where all splits find their photos in one folder, its subfolders are no splits.
    is_pooled = split not in folder.split("/") and not images.keys().isdisjoint(by_image)
    bare_splits = [] if is_beside or is_pooled else _without_masks(image_root, folder, split, names)
    paths = [images.pop(stem, f"{folder}/{stem}.jpg".lstrip("/")) for stem in by_image]
    keys = names_of([f"{stem}.png" for stem in by_image])
    pairs = {
        key: (image_root.media(image), mask_root.media(mask))
        for key, image, mask in zip(keys, paths, by_image.values(), strict=True)
    }
    others = [
        mask_root.media(f"{other}/{path}")
        for other in folders.values()
        if other != mask_folder
        for path in mask_root.walk(other, MAP_SUFFIXES)
        if not is_shared or _is_beside_its_image(path)
    ]
    if is_pooled:
        for other in set(folders.values()) - {mask_folder}:
            theirs = mask_root.by_stem(other, MAP_SUFFIXES, ignored := ReadFaults())
            taken = _pair(images, theirs, mask_root, ignored)
            images = {stem: path for stem, path in images.items() if stem not in taken}
    image_root.report_unpaired(images.values(), "mask", faults)
    image_root.report_unpaired((e for e in bare_splits if not is_test(e)), "masks", faults)
    searched = tuple(mask_root.path / each for each in folders.values())
    notes = left_out(list(images), "image", "with no mask")
    notes += left_out(bare_splits, "folder", "of images with no masks")
    return Layout(split, pairs, notes, searched, others)


def _without_masks(root: Folder, folder: str, split: str | None, masked: list[str]) -> list[str]:
    """The folders of photos that are named as splits, and have no masks under that name."""
    if not masked:
        return []
    parent, is_own, below = f"/{folder}/".rpartition(f"/{split}/")
    parent, below = (parent.strip("/"), below) if is_own else (folder, "")
    others = (each for each in root.folders(parent) if SPLIT_NAME.fullmatch(each))
    paths = (f"{parent}/{each}/{below}".strip("/") for each in others if each not in masked)
    bare = [path for path in paths if root.holds(path, IMAGE_SUFFIXES)]
    if bare and not is_own and not root.files(folder, IMAGE_SUFFIXES):
        raise DataError(
            f"the masks have a split `{split}`, but the images have {listing(bare)}",
            file=root.path / folder,
            hint="give both folders of a split one name",
            code=Rule.FILE_MISSING.code,
        )
    return bare


def _is_beside_its_image(path: str) -> bool:
    return path.lower().endswith(_BESIDE_ITS_IMAGE)


def _image_folder(root: Folder, split: str | None, options: ReadOptions) -> tuple[Folder, str]:
    if options.media_root is not None:
        root, folder = root.unless_given(options.media_root), ""
    else:
        usual = (_named(root, parent, _IMAGE_FOLDERS) for parent in (split or "", ""))
        folder = next(filter(None, usual), _IMAGE_FOLDERS[0])
    return root, f"{folder}/{split}".lstrip("/") if split in root.folders(folder) else folder


def _pair(
    images: dict[str, str], masks: dict[str, str], root: Folder, faults: ReadFaults
) -> dict[str, str]:
    """Each mask under its image's stem, which is its own but for case or an ending like `_mask`."""
    by_image: dict[str, str] = {}
    unclaimed = {stem.casefold(): stem for stem in images if stem not in masks}
    for stem, path in masks.items():
        names = stem, _MASK_ENDING.sub("", stem)
        tries = (*names, *(unclaimed.get(name.casefold()) for name in names))
        owner = next((each for each in tries if each and each in images), stem)
        if (other := by_image.setdefault(owner, path)) != path:
            message = f"this and {other} are masks of one image"
            faults.report(Rule.DUPLICATE_ID, message, root.path / path)
    return by_image


def locate(path: Path, options: ReadOptions) -> Path | None:
    """The dataset's root, given either that or its folder of masks."""
    if not path.is_dir():
        return None
    if options.masks is not None or _mask_folders(Folder(path)):
        return path
    real = path.resolve()
    if real.name.casefold() not in _MASK_FOLDERS:
        return None
    return real.parent if _named(Folder(real.parent), "", _MASK_FOLDERS) == real.name else None


def splits(path: Path, options: ReadOptions) -> list[str]:
    return [name for name in _folders_by_split(Folder(path), options) if name]


def read(request: Request) -> Dataset:
    options, location = request.options, str(request.path)
    is_numbered = request.tasks == ("instance",) and not options.binary
    task = "instance" if is_numbered else request.choose_task(["semantic"])
    layout = find_layout(request)
    listed = find_class_list(Folder(request.path, options.follow_links), layout.split, options)
    if listed is None and not options.binary:
        raise UsageError(
            "no class list was found: looked for classes.txt, classes.csv and labelmap.txt",
            file=location,
            hint="pass a file or the names, as in --class-list background,road,car",
        )
    masks = [mask for _, mask in layout.pairs.values()]
    number = number_instances if is_numbered else number_masks
    found = number(listed or FOREGROUND_ONLY, masks + layout.other_masks, request)
    samples = [
        Sample(
            name, image, mask, mask if is_numbered else None, image_id=name, encoding=found.encoding
        )
        for name, (image, mask) in layout.pairs.items()
    ]
    origin = Origin(
        location=location,
        split=layout.split,
        attributes=unusual_lines(found.listed, options, void_for(len(found.classes))),
        notes=layout.notes,
        has_instances=is_numbered,
        inputs=layout.mask_folders,
        files=found.listed.files,
    )
    return Dataset(found.classes, Listed(samples), task, "map", origin)


def unusual_lines(listed: ClassList, options: ReadOptions, usual_void: int) -> Attributes:
    """The value and colour of the background and of void, where the way back must be told them."""
    stated_void = Line("void", options.void) if isinstance(options.void, int) else None
    lines = {"background": listed.line_of(0), "void": listed.line_of(VOID) or stated_void}
    usual = (("background", 0, None), ("background", 0, BLACK), ("void", usual_void, None))
    return {
        kind: {"id": line.value, "color": line.color}
        for kind, line in lines.items()
        if line and (kind, line.value, line.color) not in usual
    }


_PALETTE_SIZE = 256
_VALUES = range(2**31 - 2)


class _Stated(msgspec.Struct):
    """What the reader of masks noted of the background or of void."""

    id: int | None = None
    color: Colour | None = None


def lines_of(dataset: Dataset, is_native: bool, allowed: range) -> list[Line]:
    """The background, each class, and last void: as they were, if they are native."""
    classes, stated = dataset.classes, dataset.origin.attributes if is_native else {}
    background, void = (
        split_known(stated.get(kind, {}), _Stated, f"the source's `{kind}`")[0]
        for kind in ("background", "void")
    )
    ids = [c.id if is_native else index for index, c in enumerate(classes.categories, start=1)]
    head = [background.id or 0] * classes.background
    values = assign_numbers([*head, *ids], allowed)
    # Where nothing else needs 0 it is void, as in Cityscapes and ADE20K.
    usual = void_for(max(values)) if is_native or 0 in values else 0
    void_value = usual if void.id is None or void.id in values else void.id
    void_line = Line("void", void_value, void.color)
    return [
        Line("background", values[0], background.color) if head else void_line,
        *lines_for(classes.categories, values[len(head) :]),
        void_line,
    ]


def palette_of(lines: list[Line]) -> Integers | None:
    """Colours, if every class has one of its own. Viewers then show the masks in them."""
    colours = {line.value or 0: line.color for line in lines}
    stated = list(filter(None, colours.values()))
    is_telling = all(line.color for line in lines[1:-1]) and len({*stated}) == len(stated)
    if not (is_telling and 0 <= min(colours) <= max(colours) < _PALETTE_SIZE):
        return None
    greys = ((v, v, v) for v in (0, *range(255, 0, -1)))
    spare = (grey for grey in greys if grey not in stated)  # For the background, then void.
    palette = np.zeros((_PALETTE_SIZE, 3), np.uint8)
    palette[list(colours)] = [color or next(spare) for color in colours.values()]
    return palette


def list_of(lines: list[Line]) -> bytes:
    listed = lines[lines[0] == lines[-1] :]
    return format_class_list(sorted(listed, key=lambda line: line.value or 0)).encode()


class MasksWriter(Writer):
    tasks = ("semantic",)
    splits_go = "together"

    @cached_property
    def lines(self) -> list[Line]:
        return lines_of(self.dataset, self.origin == "masks", _VALUES)

    @cached_property
    def palette(self) -> Integers | None:
        return palette_of(self.lines)

    def write(self, read: Annotations, stem: str) -> str:
        runs, stem = read.runs(), self._below_split(stem)
        self.output.add_image(f"images/{stem}{image_suffix(read.sample)}", read.sample.image)
        values = np.array([line.value for line in self.lines])[runs.table.labels]
        self.output.write_map(f"masks/{stem}", runs.paint(values), self.palette)
        note_losses(read, ())
        return stem

    def keep(self, sample: Sample, stem: str) -> str:
        self.output.keep(f"images/{self._below_split(stem)}", sample.image)
        self.output.keep(f"masks/{self._below_split(stem)}", sample.labels)
        return stem

    def _below_split(self, stem: str) -> str:
        return f"{self.split}/{stem}" if len(self.splits) > 1 else stem

    def finish(self, results: Iterator[str]) -> list[str]:
        if self.is_last_split:
            self.output.write("classes.txt", list_of(self.lines))
        kept, ids = ["info"] * (self.origin == "masks"), [line.value for line in self.lines[1:-1]]
        return self.uncarried("color", *kept, ids=ids) + changed_names(self.dataset.categories)


class TrainIdsWriter(MasksWriter):
    """Writes the targets of `for_training`, in greys, which every loader reads as they are."""

    only_scored = True

    @cached_property
    def lines(self) -> list[Line]:
        view = self.dataset.for_training("semantic")
        first, void = int(self.dataset.classes.scores_background), Line("void", view.ignore_index)
        classes = lines_for(self.dataset.categories, range(first, view.num_classes))
        return [Line("background", 0) if first else void, *classes, void]

    @cached_property
    def palette(self) -> None:
        return None
