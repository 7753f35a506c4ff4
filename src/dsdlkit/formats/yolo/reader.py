"""From data.yaml to each split's photos, and from a photo to its label file."""

import os
import re
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from posixpath import dirname, join, splitext

import yaml

from dsdlkit.errors import DataError, UsageError
from dsdlkit.findings import Rule
from dsdlkit.formats.folders import (
    IMAGE_SUFFIXES,
    SPLIT_NAME,
    Folder,
    choose_split,
    find_folder,
    is_test,
    left_out,
)
from dsdlkit.formats.masks.class_list import find_class_list
from dsdlkit.formats.parsing import is_yolo_config
from dsdlkit.formats.read_faults import ReadFaults
from dsdlkit.formats.registry import ReadOptions, Request
from dsdlkit.formats.yolo.rows import parse_rows
from dsdlkit.model.classes import Category, Classes, distinct
from dsdlkit.model.dataset import Dataset, Origin
from dsdlkit.model.media import Media
from dsdlkit.model.records import Listed, names_of
from dsdlkit.model.sample import Sample
from dsdlkit.storage import OutsideRootError, decode_text, local_only, relative_path
from dsdlkit.text import listing

_SPLITS = ("train", "val", "valid", "validation", "minival", "test")
_PHOTO_SUFFIXES = (*IMAGE_SUFFIXES, ".avif", ".dng", ".heic", ".heif", ".jp2", ".mpo")
_OWN_LABEL_FOLDER = re.compile("(.*/)?labels/([^/]*/)?")
_NULL = "tag:yaml.org,2002:null"


@dataclass(frozen=True, slots=True)
class Config:
    """What data.yaml says, or what the folders do where there is none."""

    splits: dict[str | None, list[tuple[str, int | None]]]
    """Each one's folders and list files, with the line that names them."""
    names: list[str] = field(default_factory=list)
    path: str = ""
    other_keys: list[str] = field(default_factory=list)

    @property
    def categories(self) -> tuple[Category, ...]:
        told_apart = distinct([Category(name, number) for number, name in enumerate(self.names)])
        # A number is a position, not an id: in COCO or in a map, 0 could not stand for a class.
        return tuple(Category(each.name, attributes=each.attributes) for each in told_apart)


def parse_config(data: bytes) -> Config:
    """Every scalar is taken as text, so that a class `no` keeps its name."""
    try:
        document = yaml.compose(decode_text(data), yaml.SafeLoader)
    except (yaml.YAMLError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        message = f"invalid YAML: {getattr(error, 'problem', 'it cannot be parsed')}"
        raise DataError(
            message, line=mark and mark.line + 1, code=Rule.INVALID_SYNTAX.code
        ) from None
    pairs = document.value if isinstance(document, yaml.MappingNode) else []
    keys = {_text(key): value for key, value in pairs if value.tag != _NULL}
    if "kpt_shape" in keys:
        raise _fault(keys["kpt_shape"], "this is a dataset of poses, whose rows are not polygons")
    splits: dict[str | None, list[tuple[str, int | None]]] = {}
    for split in (name for name in _SPLITS if name in keys):
        nodes = node.value if isinstance(node := keys.pop(split), yaml.SequenceNode) else [node]
        if entries := [(_text(each), each.start_mark.line + 1) for each in nodes if _text(each)]:
            splits[split] = entries
    names = _names(keys.pop("names", None), keys.pop("nc", None))
    return Config(splits, names, _text(keys.pop("path")) if "path" in keys else "", list(keys))


def _names(listed: yaml.Node | None, count: yaml.Node | None) -> list[str]:
    if isinstance(listed, yaml.MappingNode):
        by_number = {_text(key): value for key, value in listed.value}
        for number in range(len(listed.value)):
            if str(number) not in by_number:
                raise _fault(listed, f"`names` counts from 0 without gaps, but has no {number}")
        names = [_text(by_number[str(number)]) for number in range(len(by_number))]
    elif isinstance(listed, yaml.SequenceNode):
        names = list(map(_text, listed.value))
    elif listed is not None:
        raise _fault(listed, "`names` is a list, or a mapping from numbers to names")
    elif count and re.fullmatch("[0-9]{1,5}", _text(count)):
        names = [f"class_{number}" for number in range(int(count.value))]
    else:
        return []
    if count and _text(count).removesuffix(".0") != str(len(names)):
        raise _fault(count, f"`nc` is {_text(count)}, but `names` has {len(names)}")
    return names


def _text(node: yaml.Node) -> str:
    if not isinstance(node, yaml.ScalarNode):
        raise _fault(node, "expected a name or a path here")
    return str(node.value)


def _fault(node: yaml.Node, message: str) -> DataError:
    return DataError(message, line=node.start_mark.line + 1, code=Rule.INVALID_VALUE.code)


def locate(path: Path, options: ReadOptions) -> Path | None:
    """Its data.yaml or, for a dataset that has none, its folder."""
    if not path.is_dir():
        return path if is_yolo_config(path) else None
    return config_in(path) or find_folder(path, _by_folders)


def config_in(path: Path) -> Path | None:
    def configs(folder: Path) -> list[str]:
        names = Folder(folder).files("", (".yaml", ".yml"))
        return [name for name in names if is_yolo_config(folder / name)]

    if (folder := find_folder(path, configs)) is None:
        return None
    if len(names := configs(folder)) > 1:
        raise UsageError(f"{listing(names)} each describe a dataset", file=folder, hint="name one")
    return folder / names[0]


def _by_folders(folder: Path) -> dict[str | None, list[tuple[str, int | None]]]:
    root = Folder(folder)
    present = root.folders()
    if {"images", "labels"} <= set(present) and root.holds("labels", (".txt",)):
        inner = root.folders("images")
        if any(map(SPLIT_NAME.fullmatch, inner)) and not root.files("images", _PHOTO_SUFFIXES):
            return {name: [(f"images/{name}", None)] for name in inner}
        return {None: [("images", None)]}
    nested = (name for name in present if SPLIT_NAME.fullmatch(name) and _by_folders(folder / name))
    return {name: [(f"{name}/images", None)] for name in nested}


class _Layout:
    """A dataset's config, and where its paths start."""

    def __init__(self, path: Path, given: Path, options: ReadOptions) -> None:
        self.home = home = path if path.is_dir() else path.parent
        top = options.media_root or (given if given.is_dir() else home)
        self.root = Folder(local_only(top), options.follow_links)
        # A file that the user named is read even through a link.
        file = Folder(home, options.follow_links or path == given).media(path.name)
        config = Config({}) if path.is_dir() else file.decode(parse_config)
        self.config = config if config.splits else replace(config, splits=_by_folders(home))
        start = "" if options.media_root else Path(os.path.relpath(home, top)).as_posix()
        self.start = _found(self.root, start, config.path, is_root=True) or start
        named = {split: entries for split, entries in self.config.splits.items() if split}
        # Roboflow names all three splits, whether or not it made them.
        there = [
            split
            for split, entries in named.items()
            if any(_found(self.root, self.start, written) is not None for written, _ in entries)
        ]
        self.splits = there or list(named)
        self.absent = [split for split in named if split not in self.splits]


def splits(path: Path, options: ReadOptions) -> list[str]:
    return _Layout(path, path, options).splits


def read(request: Request) -> Dataset:
    path, options, split = request.path, request.options, request.split
    request.choose_task(["semantic", "instance"], own="instance")
    layout = _Layout(path, request.given, options)
    config, root, start = layout.config, layout.root, layout.start
    if (is_split := None not in config.splits) and split not in layout.absent:
        split = choose_split(layout.splits, split, path)
    photos: dict[str, None] = {}
    entries = config.splits[split if is_split else None]
    if request.faults.goes_on and [split] == layout.splits[:1]:  # Training would stop at these.
        entries += (
            each for name in layout.absent if not is_test(name) for each in config.splits[name]
        )
    for written, line in entries:
        if (found := _found(root, start, written)) is None:
            hint = "pass the folder that such paths start from as --media-root"
            message = f"`{written}` is not in {root.path}"
            request.faults.report(Rule.FILE_MISSING, message, path, line, hint)
        else:
            photos |= dict.fromkeys(_photos(root, start, found, request.faults))
    if not photos:
        hint = "YOLO's coordinates are shares of a photo's size, so the photos are needed"
        raise DataError("this split has no images", file=path, hint=hint)
    classes, lists = _classes(config, Folder(layout.home, options.follow_links), options)
    labels = list(map(_label_path, photos))
    own = {match[0] for match in map(_OWN_LABEL_FOLDER.match, labels) if match}
    texts = [folder + name for folder in own for name in root.walk(folder, (".txt",))]
    beside = {dirname(each) for each in labels if not _OWN_LABEL_FOLDER.match(each)}
    texts += (join(folder, name) for folder in beside for name in root.files(folder, (".txt",)))
    present = {f"{splitext(each)[0]}.txt": each for each in sorted(texts)}
    strays = _strays(root, present, set(labels))
    is_prepared = not strays and any((root.path / folder).is_dir() for folder in own)
    has_labels, may_lack_labels = any(each in present for each in labels), is_test(split or "")
    if not (has_labels or may_lack_labels or is_prepared):
        hint = "a photo's labels are at its path, with `labels` in place of `images`"
        raise DataError(f"no image has a label file, such as {labels[0]}", file=path, hint=hint)
    files = [root.media(present[each]) if each in present else None for each in labels]
    heads = [
        Sample(name, photo, image_id=name, file=(file or photo).name, sidecar=file)
        for name, photo, file in zip(
            names_of(list(photos)), map(root.media, photos), files, strict=True
        )
    ]
    root.report_unpaired(strays, "image", request.faults)
    origin = Origin(
        location=str(path),
        split=split,
        notes=left_out(strays, "label file", "with no image")
        + left_out(layout.absent, "split", "whose images are not there"),
        has_instances=True,
        is_unlabelled=may_lack_labels and not has_labels,
        uncarried=tuple(f"`{key}` of {path.name}" for key in config.other_keys),
        inputs=tuple(root.path / each for each in {*map(dirname, [*photos, *labels])} if each),
        files=lists,
    )
    records = Listed(heads, files, partial(_with_objects, len(classes), request.faults.goes_on))
    return Dataset(classes, records, "instance", "polygon", origin)


def _found(root: Folder, start: str, written: str, *, is_root: bool = False) -> str | None:
    """Where in `root` a path leads. Many were written for another folder, or another machine."""
    written = written.replace("\\", "/")
    parts = written.split("/")
    # Roboflow's paths start with a `../` that Ultralytics passes over.
    tries = [written, written.removeprefix("../")]
    if not is_root:  # A last part alone, such as `images`, could be that of any split.
        most = len(parts) - (not written.endswith(".txt"))
        tries += ("/".join(parts[cut:]) for cut in range(1, most))
    for each in tries:
        path = os.path.relpath(each, root.path) if os.path.isabs(each) else join(start, each)  # noqa: PTH117
        with suppress(OutsideRootError):
            if os.path.lexists(os.path.join(root.path, inside := relative_path(path))):  # noqa: PTH118
                return inside
    return None


def _photos(root: Folder, start: str, found: str, faults: ReadFaults) -> list[str]:
    """Those in a folder or on a list. One that is listed and not there is reported in its turn."""
    if (root.path / found).is_dir():
        return [join(found, each) for each in root.walk(found, _PHOTO_SUFFIXES)]
    file, photos = root.media(found), []
    for line, written in enumerate(map(str.strip, file.decode(decode_text).splitlines()), start=1):
        base = dirname(found) if written.startswith("./") else start
        with faults.at(file.name, line):
            if written.lower().endswith(_PHOTO_SUFFIXES):
                photos.append(_found(root, base, written) or relative_path(join(base, written)))
            elif written and not written.startswith("#"):
                raise DataError("this line names no image", code=Rule.INVALID_VALUE.code)
    return photos


def _label_path(photo: str) -> str:
    """Outside any folder `images`, it lies beside its photo."""
    before, images, after = f"/{splitext(photo)[0]}.txt".rpartition("/images/")
    return f"{before}{'/labels/' * bool(images)}{after}"[1:]


def _strays(root: Folder, present: dict[str, str], used: set[str]) -> list[str]:
    """The label files without a photo. Lists may leave some photos to another split."""
    unused = [each for each in present if each not in used and "/labels/" in f"/{each}"]
    folders = {"/images/".join(f"/{dirname(each)}/".rsplit("/labels/", 1))[1:] for each in unused}
    owned = {_label_path(f + name) for f in folders for name in root.files(f, _PHOTO_SUFFIXES)}
    return [present[e] for e in unused if e not in owned and not e.endswith("/classes.txt")]


def _classes(
    config: Config, home: Folder, options: ReadOptions
) -> tuple[Classes, tuple[Media, ...]]:
    """Also gives the file of a class list, if they are from one that lies in the dataset."""
    if config.names and options.class_list is None:
        return Classes.converted(config.categories), ()
    if (listed := find_class_list(home, "labels", options)) is None:
        hint = "list them in data.yaml or in classes.txt, or pass --class-list"
        raise UsageError("nothing here names the classes", file=home.path, hint=hint)
    lines = sorted(listed.lines, key=lambda line: line.value or 0)
    return Classes.converted(Config({}, [x.name for x in lines]).categories), listed.files


def _with_objects(class_count: int, goes_on: bool, head: Sample, file: Media | None) -> Sample:
    """The size is that of the photo as EXIF turns it. Without a label file it has no objects."""

    def label_of(number: int) -> int:
        if not 0 <= number < class_count:
            message = f"there is no class {number}: they run from 0 to {class_count - 1}"
            raise DataError(message, code=Rule.UNKNOWN_LABEL.code)
        return number + 1

    assert head.image is not None
    faults, size, objects = ReadFaults(goes_on), None, []
    with faults.at(head.image.name):
        size = head.image.photo_size()
    if file:
        with faults.at(file.name):
            objects = parse_rows(label_of, size or (1, 1), file, faults)
    if size is None:  # Its rows have been checked, but there is nothing to scale them by.
        return head.but(image=None, objects=[], faults=faults.found, row=head.image)
    return head.but(size=size, objects=objects, faults=faults.found)
