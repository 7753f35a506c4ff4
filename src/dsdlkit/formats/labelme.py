"""LabelMe: a JSON file of shapes for each photo, which it may hold as well."""

from binascii import a2b_base64
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from math import dist
from pathlib import Path
from posixpath import basename, dirname, join, splitext

import msgspec

from dsdlkit.errors import DataError
from dsdlkit.findings import Rule
from dsdlkit.formats import drawings
from dsdlkit.formats.folders import SPLIT_NAME, Folder, Photos, choose_split, left_out
from dsdlkit.formats.masks.class_list import find_class_list
from dsdlkit.formats.parsing import is_labelme, parse_json, split_known
from dsdlkit.formats.read_faults import ReadFaults
from dsdlkit.formats.registry import ReadOptions, Request
from dsdlkit.maps import decode_map
from dsdlkit.maps.arrays import Size
from dsdlkit.model.classes import Attributes, Category, Classes, meaning_of
from dsdlkit.model.dataset import Dataset, Origin
from dsdlkit.model.media import Media
from dsdlkit.model.objects import Z_ORDER, Object
from dsdlkit.model.records import names_of
from dsdlkit.model.sample import Sample

_DEEPEST = 3
_POSITIONS = {"image": ("imagePath",), "size": ("imageHeight",)}
_FILES_PROBED = 8
_WITHOUT_AREA = ("point", "points", "line", "linestrip")


class _Labelled(msgspec.Struct, gc=False):
    label: object = None
    shape_type: object = None


class _Summary(msgspec.Struct, rename="camel"):
    """What the dataset as a whole needs of a file."""

    shapes: list[_Labelled] | None = None
    image_path: object = None


class _File(msgspec.Struct, rename="camel"):
    shapes: list[Attributes]
    version: object = None
    image_path: str | None = None
    image_data: str | None = None
    image_height: int | None = None
    image_width: int | None = None


class _Shape(msgspec.Struct, gc=False):
    label: str
    points: list[tuple[float, float]]
    shape_type: str | None = None
    mask: str | None = None


def locate(path: Path, options: ReadOptions) -> Path | None:
    if not path.is_dir():
        return path if path.suffix.lower() == ".json" and is_labelme(path) else None
    return path if any(map(is_labelme, _some_files(Folder(path), "", _DEEPEST))) else None


def _some_files(root: Folder, folder: str, levels: int) -> Iterator[Path]:
    yield from (
        root.path / folder / name for name in root.files(folder, (".json",))[:_FILES_PROBED]
    )
    for name in root.folders(folder) if levels else ():
        yield from _some_files(root, join(folder, name), levels - 1)


def splits(path: Path, options: ReadOptions) -> list[str]:
    return [split for split in _files_by_split(path) if split]


def _files_by_split(path: Path) -> dict[str | None, list[str]]:
    """There are splits where every annotation lies below a folder such as `train`."""
    if not path.is_dir():
        return {None: [path.name]}
    paths, found = Folder(path).walk("", (".json",)), dict[str | None, list[str]]()
    for each in paths:
        split = next(filter(SPLIT_NAME.fullmatch, each.split("/")[:-1]), None)
        found.setdefault(split, []).append(each)
    if any(is_labelme(path / each) for each in found.pop(None, ())):
        return {None: paths}
    return found


def read(request: Request) -> Dataset:
    path, options = request.path, request.options
    root = Folder(path if path.is_dir() else path.parent, options.follow_links)
    by_split = _files_by_split(path)
    names = [name for name in by_split if name]
    split = choose_split(names, request.split, path) if names else request.split
    listed, own = find_class_list(root, None, options), by_split[split if names else None]
    # The labels of every split are surveyed, so that all agree in their classes and their task.
    surveyed = [each for paths in by_split.values() for each in paths]
    labels: dict[str, bool] = {}
    stated = {each: _survey(root.media(each), labels) for each in surveyed}
    paths = [each for each in own if stated[each] is not None]
    if listed:
        categories = listed.numbered().classes()
    else:
        categories = tuple(
            Category(n) for n in sorted(labels.keys() - {""}) if meaning_of(n) is None
        )
    wanted = {e: _photo_paths(e, photo) for e, photo in stated.items() if photo is not None}
    photos = Photos(root, options, wanted.values())
    heads = [
        Sample(
            name,
            photos.find(wanted[each]),
            image_id=name,
            file=(file := root.media(each)).name,
            sidecar=file,
            positions=_POSITIONS,
        )
        for name, each in zip(names_of(paths), paths, strict=True)
    ]
    others = [each for each in own if stated[each] is None]
    bare = photos.passed_over() if path.is_dir() else []
    photos.root.report_unpaired(bare, "annotation file", request.faults)
    origin = Origin(
        location=str(path),
        split=split,
        notes=left_out(bare, "image", "with no annotation file")
        + left_out(others, "JSON file", "with no shapes"),
        has_instances=True,
        files=listed.files if listed else (),
    )
    classes, files = Classes.converted(categories), [head.sidecar for head in heads]
    return drawings.dataset_of(
        request, classes, heads, files, _drawn, origin, filter(labels.get, labels)
    )


def _survey(file: Media, labels: dict[str, bool]) -> str | None:
    """Its photo's path, or None for a file of another kind. Notes which labels have an area."""
    data = b""
    with suppress(DataError):  # Reading the sample says what is wrong with it.
        summary = parse_json(data := file.read(), _Summary)
        if summary.shapes is None:
            return None
        for each in summary.shapes:
            if isinstance(each.label, str) and not labels.get(name := each.label.strip()):
                labels[name] = each.shape_type not in _WITHOUT_AREA
        return summary.image_path if isinstance(summary.image_path, str) else ""
    return None if data.lstrip().startswith(b"[") else ""


def _photo_paths(file: str, stated: str) -> list[str]:
    """Pairs are often moved, or renamed together, after they were saved."""
    folder, stated = dirname(file), stated.replace("\\", "/")
    return [join(folder, stated), join(folder, basename(stated)), splitext(file)[0]]


def _drawn(classes: Classes, faults: ReadFaults, head: Sample, file: Media) -> drawings.Drawing:
    return file.decode(partial(_parse, classes, faults, head))


def _parse(classes: Classes, faults: ReadFaults, head: Sample, data: bytes) -> drawings.Drawing:
    document, facts = split_known(parse_json(data, dict), _File, "the file")
    image = head.image
    if document.image_data:  # As in LabelMe itself, it goes before any file.
        image = Media.of(_unwrapped(document.image_data, "imageData"), head.name)
    assert image is not None
    height, width = document.image_height or 0, document.image_width or 0
    size = (height, width) if min(height, width) > 0 else image.photo_size()
    shapes, losses = [], Counter[str]()
    for position, value in enumerate(document.shapes):
        with faults.at(head.file, steps := ("shapes", position)):
            shape = _shape(value, position, classes, size, faults)
            shapes += [shape.but(position=steps)] if shape else []
            losses["points and lines left out for having no area"] += not shape
    return head.but(image=image, size=size, attributes=_said(facts)), shapes, losses


def _shape(
    value: Attributes, position: int, classes: Classes, size: Size, faults: ReadFaults
) -> Object | None:
    """None for one that has no area."""
    shape, facts = split_known(value, _Shape, "a shape")
    kind = shape.shape_type or "polygon"
    if kind in _WITHOUT_AREA:
        return None
    rings = mask = None
    numbers = drawings.checked(number for point in shape.points for number in point)
    match kind, len(shape.points):
        case ("polygon", _) | ("rectangle" | "oriented_rectangle" | "rotation", 4):
            rings = drawings.polygon(numbers)
        case "rectangle", 2:
            rings = drawings.rectangle(numbers)
        case "circle", 2:
            rings = drawings.ellipse(numbers[:2], [dist(*shape.points)] * 2)
        case "mask", 2:
            patch = decode_map(_unwrapped(shape.mask or "", "mask")) != 0
            mask = drawings.placed(patch, int(min(numbers[::2])), int(min(numbers[1::2])), size)
        case _, points:
            message = f"LabelMe has no `{kind}` of {points} points"
            raise DataError(message, code=Rule.INVALID_VALUE.code)
    label = drawings.label_named(shape.label.strip(), classes, faults)
    return Object(label, mask, polygon=rings, attributes=_said(facts) | {Z_ORDER: position})


def _said(facts: Attributes) -> Attributes:
    """LabelMe writes every key, even with nothing to say."""
    return {key: value for key, value in facts.items() if value not in (None, "", {}, [])}


def _unwrapped(text: str, key: str) -> bytes:
    with suppress(ValueError):
        if data := a2b_base64(text):
            return data
    raise DataError(f"`{key}` is not an image in Base64", code=Rule.MEDIA_UNREADABLE.code)
