"""What COCO's two kinds of annotation file share: finding them, their images and categories."""

import os
from collections import Counter
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from posixpath import basename
from typing import Annotated, NamedTuple

import msgspec

from dsdlkit.errors import DataError
from dsdlkit.formats.classes import distinct
from dsdlkit.formats.folders import Folder, choose_split, find_folder, keys_of
from dsdlkit.formats.model import Attributes, Category, Colour, Media, Record, Size
from dsdlkit.formats.parsing import carried, ends_of, parse_json, split_known
from dsdlkit.formats.registry import Request
from dsdlkit.storage import MediaRoot

Id = int | str
Length = Annotated[int, msgspec.Meta(ge=0)]
Box = Annotated[list[int | float], msgspec.Meta(max_length=4)]

_SECTIONS = ("images", "categories", "annotations")
_ROBOFLOW_FILE = "_annotations.coco.json"
_EXPORTED_FILES = ("result.json", "labels.json", "coco.json", "dataset.json", "instances.json")
_OTHER_KINDS = ("instances_", "panoptic_", "captions_", "person_keypoints_", "image_info_")


class _Image(msgspec.Struct):
    id: Id
    file_name: str
    height: Length | None = None
    width: Length | None = None


class _Category(msgspec.Struct):
    id: int
    name: str
    supercategory: str | None = None
    isthing: int | bool | None = None


class Image(NamedTuple):
    key: str
    media: Media
    id: Id
    size: Size | None
    attributes: Attributes


@dataclass(frozen=True, slots=True)
class CocoRecord(Record):
    attributes: Attributes
    labels: dict[int, int]
    """Each category id's class."""
    file: str

    def error(self, message: str, hint: str | None = None) -> DataError:
        return DataError(f"image {self.image_id}: {message}", file=self.file, hint=hint)


@dataclass(frozen=True, slots=True)
class Document:
    file: Media
    split: str
    root: Folder
    images: list[Image]
    classes: tuple[Category, ...]
    annotations: list[msgspec.Raw]
    attributes: Attributes


def locate_files(path: Path, prefix: str) -> Path | None:
    """`path` if it is a JSON file, else the dataset's root."""
    if path.is_dir():
        return find_folder(_root_of(path), lambda folder: _files_by_split(Folder(folder), prefix))
    return path if path.suffix.lower() == ".json" else None


def _root_of(folder: Path) -> Path:
    absolute = Path(os.path.abspath(folder))  # noqa: PTH100 (`resolve` would follow links)
    return absolute.parent if absolute.name == "annotations" else folder


def is_panoptic(path: Path) -> bool:
    """Judge a file without parsing it all. Each of its lists is at one of its ends."""
    ends = ends_of(path)
    return b'"segments_info"' in ends or (b'"isthing"' in ends and b'"segmentation"' not in ends)


def _files_by_split(root: Folder, prefix: str) -> dict[str, str]:
    """The official names if there are any, else whatever JSON lies where exporters put it."""
    folder = "annotations/" if "annotations" in root.folders() else ""
    names = root.files(folder, (".json",))
    if official := [name for name in names if prefix in name and "categories" not in name]:
        return {_split_of(Path(name), prefix): folder + name for name in official}
    names = [name for name in names if folder or _is_exported(root.path / name)]
    paths = {_split_of(root.path / folder / name, prefix): folder + name for name in names}
    for name in root.folders():
        if (root.path / name / _ROBOFLOW_FILE).is_file():
            paths[name] = f"{name}/{_ROBOFLOW_FILE}"
    return {
        split: path
        for split, path in paths.items()
        if not split.startswith(_OTHER_KINDS)
        and is_panoptic(root.path / path) == (prefix == "panoptic_")
    }


def _is_exported(file: Path) -> bool:
    """Outside `annotations/`, a file that has another name must show what it is."""
    name = file.name.lower()
    return "annotations" in name or (name in _EXPORTED_FILES and b'"category_id"' in ends_of(file))


def _split_of(file: Path, prefix: str) -> str:
    if file.name == _ROBOFLOW_FILE:
        return file.resolve().parent.name
    return file.stem.rpartition(prefix)[2]


def read_document(request: Request, prefix: str) -> Document:
    path, follow_links = request.path, request.options.follow_links
    if path.is_dir():
        root = Folder(path, follow_links)
        files = _files_by_split(root, prefix)
        split = choose_split(files, request.split, path)
        file = root.media(files[split])
    else:
        split = request.split or _split_of(path, prefix)
        root = Folder(_root_of(path.parent), follow_links)
        # The user named this file, so it is read even through a link.
        file = Folder(root.path).media(Path(os.path.relpath(path, root.path)).as_posix())
    return file.decode(partial(_parse, request, root, split, file))


def _parse(request: Request, root: Folder, split: str, file: Media, data: bytes) -> Document:
    if data.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"["):
        raise DataError("this is a list, like COCO results, and not an annotation file")
    sections = parse_json(data, dict[str, msgspec.Raw])
    for name in _SECTIONS:
        if name not in sections:
            raise DataError(f"a COCO annotation file has `{name}`, and this one does not")
    others = (name for name in sections if name not in _SECTIONS)
    attributes = carried({name: parse_json(sections[name], object) for name in others})
    images, categories = (parse_json(sections[name], list) for name in _SECTIONS[:2])
    described = [split_known(value, _Image, f"images[{n}]") for n, value in enumerate(images)]
    _refuse_repeats([image.id for image, _ in described], "images")
    names = [image.file_name for image, _ in described]
    location, folder = _photo_folder(request, root, split, file, names)
    for image, facts in described:  # Keep what a key and an id cannot tell.
        if image.file_name != basename(image.file_name.replace("\\", "/")):
            facts["file_name"] = image.file_name
        if isinstance(image.id, str) and image.id.lstrip("-").isdecimal():
            facts["id"] = image.id
    return Document(
        file,
        split,
        root,
        [
            Image(key, _photo(location, folder, image, request), image.id, _size(image), facts)
            for key, (image, facts) in zip(keys_of(names), described, strict=True)
        ],
        _classes(categories),
        parse_json(sections["annotations"], list[msgspec.Raw]),
        attributes,
    )


def _photo(location: MediaRoot, folder: str, image: _Image, request: Request) -> Media:
    """An absolute name is refused when read, unless the user says where the photos are."""
    name = image.file_name
    if not (name.startswith(("/", "\\")) or ":" in name):
        name = folder + name
    elif request.options.media_root is not None:
        name = basename(name.replace("\\", "/"))
    return Media(location, name, request.options.follow_links)


def _size(image: _Image) -> Size | None:
    return (image.height, image.width) if image.height and image.width else None


def _photo_folder(
    request: Request, root: Folder, split: str, file: Media, names: list[str]
) -> tuple[MediaRoot, str]:
    if request.options.media_root is not None:
        return MediaRoot(request.options.media_root), ""
    beside = file.path.removesuffix(basename(file.path))
    usual = (f"{split}/", f"images/{split}/", "images/", beside, f"{beside}images/", "", "data/")
    probes = [name.replace("\\", "/") for name in names[:: max(1, len(names) // 8)]]
    found = (f for f in usual for name in probes if os.path.lexists(f"{root.path}/{f}{name}"))
    return file.root, next(found, usual[0])


def _classes(values: list[object]) -> tuple[Category, ...]:
    if not values:
        raise DataError("`categories` is empty")
    classes = []
    for position, value in enumerate(values):
        known, facts = split_known(value, _Category, f"categories[{position}]")
        try:
            color = msgspec.convert(facts.get("color"), Colour)
            del facts["color"]
        except msgspec.ValidationError:  # Some tools write "#ff0000", which stays an attribute.
            color = None
        thing = None if known.isthing is None else bool(known.isthing)
        classes.append(
            Category(known.name, known.id, thing, known.supercategory, color, attributes=facts)
        )
    _refuse_repeats([category.id for category in classes], "categories")
    return distinct(sorted(classes, key=lambda category: category.id or 0))


def _refuse_repeats(ids: list[Id] | list[int | None], section: str) -> None:
    for repeated, count in Counter(ids).most_common(1):
        if count > 1:
            raise DataError(f"{count} {section} have the id {repeated!r}")


class Owned(msgspec.Struct, gc=False):
    """Enough of an annotation or a result to tell its image. Read leniently, 42.0 is 42."""

    image_id: Id


def annotations_by_image(document: Document) -> dict[Id, list[msgspec.Raw]]:
    grouped: dict[Id, list[msgspec.Raw]] = {image.id: [] for image in document.images}
    decode = msgspec.json.Decoder(Owned, strict=False).decode
    for position, raw in enumerate(document.annotations):
        try:
            grouped[decode(raw).image_id].append(raw)
        except (KeyError, msgspec.ValidationError, UnicodeDecodeError) as error:
            cause = f"no image has the id {error}" if isinstance(error, KeyError) else error
            raise DataError(f"annotations[{position}]: {cause}", file=document.file.name) from None
    return grouped
