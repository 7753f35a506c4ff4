"""What COCO's two kinds of annotation file share: finding them, and their images and categories."""

import os
import re
from array import array
from codecs import BOM_UTF8
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import accumulate, pairwise
from math import isfinite
from pathlib import Path
from posixpath import basename, dirname, join
from typing import Annotated, Any, TypedDict

import msgspec
import numpy as np

from dsdlkit.errors import DataError, Position
from dsdlkit.findings import Rule
from dsdlkit.formats.folders import SPLIT_NAME, Folder, choose_split, find_folder, is_test, left_out
from dsdlkit.formats.parsing import ends_of, is_labelme, parse_json, shows, split_known, unexpected
from dsdlkit.formats.read_faults import STRICT, ReadFaults
from dsdlkit.formats.registry import Request
from dsdlkit.language.syntax.json_file import Number, carried, offsets_of
from dsdlkit.maps.rle import RleSize
from dsdlkit.model.classes import Attributes, Category, Colour, distinct
from dsdlkit.model.dataset import Origin
from dsdlkit.model.media import Media
from dsdlkit.model.objects import Object
from dsdlkit.model.records import Records, names_of
from dsdlkit.model.sample import Sample
from dsdlkit.parallel import collector_paused
from dsdlkit.storage import MediaRoot, OutsideRootError

Id = int | str
Length = Annotated[int, msgspec.Meta(ge=0)]
Box = Annotated[list[Number], msgspec.Meta(max_length=4)]

INSTANCES, PANOPTIC = "instances_", "panoptic_"
"""The prefixes of the official files."""

_SECTIONS = ("images", "categories", "annotations")
_ANNOTATIONS_IN_CACHE = 512
_FILES_PROBED = 50
_ROBOFLOW_FILE = "_annotations.coco.json"
_EXPORTED_FILE = re.compile(r"result|labels|dataset|instances|.*coco.*|lvis.*", re.I)
_SIGNS_OF_COCO = (b'"category_id"', b'"neg_category_ids"', b'"iscrowd"')
_SIGN_OF_IMAGES = re.compile(rb'\A\s*\{.*"(images|categories|annotations)"', re.S)
_ABSOLUTE = re.compile(r"[/\\]|.*:")
_CATEGORY_ID = re.compile(rb'"category_id"\s*:\s*"?(-?\d{1,20})')
_OTHER_KINDS = (INSTANCES, PANOPTIC, "captions_", "person_keypoints_", "image_info_")


class _Image(msgspec.Struct, gc=False):
    id: Id
    file_name: str = ""
    height: Length | None = None
    width: Length | None = None


class _Category(msgspec.Struct):
    id: int
    name: str
    supercategory: str | None = None
    isthing: int | bool | None = None


class _OfficialSections(msgspec.Struct, forbid_unknown_fields=True):
    """With no others, as in nearly every file, one pass finds the annotations too."""

    images: msgspec.Raw
    categories: msgspec.Raw
    annotations: list[msgspec.Raw]
    info: msgspec.Raw = msgspec.Raw()
    licenses: msgspec.Raw = msgspec.Raw()


class Items(msgspec.Struct, gc=False):
    """Some items of a list in a file's text. A `Raw` for each would take far more memory."""

    text: bytes
    spans: "array[int]"
    """For each in turn its number in the list, its start and its end."""

    def __iter__(self) -> Iterator[tuple[int, memoryview]]:
        view, spans = memoryview(self.text), iter(self.spans)
        return ((n, view[start:end]) for n, start, end in zip(spans, spans, spans, strict=True))

    def as_list(self) -> bytes:
        text, spans = self.text, self.spans
        return b"[%b]" % b",".join(map(text.__getitem__, map(slice, spans[1::3], spans[2::3])))

    @property
    def numbers(self) -> Sequence[int]:
        return self.spans[::3]

    def __reduce__(self) -> tuple[Any, ...]:
        pieces = [piece for _, piece in self]
        edges = pairwise(accumulate(map(len, pieces), initial=0))
        spans = (each for n, edge in zip(self.numbers, edges, strict=True) for each in (n, *edge))
        return Items, (b"".join(pieces), array("q", spans))


class ImageRow(msgspec.Struct, gc=False):
    """An item of `images`, and its annotations."""

    number: int
    image: msgspec.Raw
    name: str
    path: str
    annotations: Items
    faults: tuple[DataError, ...] = ()


@dataclass(frozen=True, eq=False)
class RowRecords(Records):
    """A sample is made only when it is asked for, so a large file takes little beside its text."""

    rows: Sequence[ImageRow]
    file: str
    photos: Media
    """With no path."""
    complete: Callable[[Sample, ImageRow], Sample] | None = None

    def __len__(self) -> int:
        return len(self.rows)

    def __iter__(self) -> Iterator[Sample]:
        heads = map(self._head, self.rows)
        return map(self.complete, heads, self.rows) if self.complete else heads

    def take(self, positions: Sequence[int]) -> Records:
        return replace(self, rows=[self.rows[at] for at in positions])

    def heads(self) -> Sequence[Sample]:
        return list(map(self._head, self.rows))

    def _head(self, row: ImageRow) -> Sample:
        try:
            image, facts = split_known(parse_json(row.image, dict), _Image, "an image")
        except DataError as error:
            STRICT.add(error, self.file, ("images", row.number))
            raise
        if image.file_name != _base_name(image.file_name):  # Keep what a key and an id cannot tell.
            facts["file_name"] = image.file_name
        if isinstance(image.id, str) and image.id.lstrip("-").isdecimal():
            facts["id"] = image.id
        return Sample(
            row.name,
            Media(self.photos.root, row.path, self.photos.follow_links),
            size=(image.height, image.width) if image.height and image.width else None,
            image_id=image.id,
            attributes=facts,
            file=self.file,
            positions={"image": ("images", row.number)},
            faults=row.faults,
        )


@dataclass(frozen=True, slots=True)
class CocoFile:
    file: Media
    root: Folder
    images: RowRecords
    """Without their annotations."""
    is_lvis: bool
    categories: tuple[Category, ...]
    annotations: list[msgspec.Raw]
    origin: Origin


def locate_files(path: Path, prefix: str) -> Path | None:
    """`path` if it is a JSON file of this kind, else the dataset's root."""
    if path.is_dir():
        return find_folder(_root_of(path), lambda folder: _files_by_split(Folder(folder), prefix))
    is_coco = path.suffix.lower() == ".json" and not is_labelme(path)
    return path if is_coco and (not path.is_file() or _is_of_kind(path, prefix)) else None


def splits_in(path: Path, prefix: str) -> list[str]:
    return list(_files_by_split(Folder(path), prefix)) if path.is_dir() else []


def _root_of(folder: Path) -> Path:
    absolute = Path(os.path.abspath(folder))  # noqa: PTH100 (`resolve` would follow links)
    return absolute.parent if absolute.name == "annotations" else folder


def is_panoptic(path: Path) -> bool:
    """Judge a file without parsing it all. Each of its lists is at one of its ends."""
    ends = ends_of(path)
    return b'"segments_info"' in ends or (b'"isthing"' in ends and b'"segmentation"' not in ends)


def _files_by_split(root: Folder, prefix: str, *, looks_inside: bool = True) -> dict[str, str]:
    """The official names if there are any, else whatever JSON lies where exporters put it."""
    folder = "annotations/" if "annotations" in root.folders() else ""
    names = root.files(folder, (".json",))
    if official := [name for name in names if prefix in name and "categories" not in name]:
        return {_split_of(Path(name), prefix): folder + name for name in official}
    exported = [name for name in names if folder or _is_exported(root.path / name)]
    if any(is_labelme(root.path / folder / name) for name in exported[:2]):
        return {}
    if not exported:
        named = [name for name in names if SPLIT_NAME.fullmatch(Path(name).stem)]
        sound = [name for name in named if _shows_coco(root.path / name)]
        # Beside a sound split, a damaged one is a split too.
        exported = [
            name for name in named if name in sound or (sound and _is_a_split(root.path / name))
        ]
    paths = {_split_of(root.path / folder / name, prefix): folder + name for name in exported}
    for name in root.folders():
        if (root.path / name / _ROBOFLOW_FILE).is_file():
            paths[name] = f"{name}/{_ROBOFLOW_FILE}"
    if looks_inside and not paths:
        inner = {
            name: _files_by_split(Folder(root.path / name), prefix, looks_inside=False)
            for name in filter(SPLIT_NAME.fullmatch, root.folders())
        }
        if all(len(files) <= 1 for files in inner.values()):
            paths = {name: f"{name}/{path}" for name in inner for path in inner[name].values()}
    return {
        split: path
        for split, path in paths.items()
        if not split.startswith(_OTHER_KINDS) and _is_of_kind(root.path / path, prefix)
    }


def _is_of_kind(file: Path, prefix: str) -> bool:
    return is_panoptic(file) == (prefix == PANOPTIC)


def _is_exported(file: Path) -> bool:
    """Outside `annotations/`, a file that has another name must show what it is."""
    if "annotations" in file.name.lower():
        return True
    return bool(_EXPORTED_FILE.fullmatch(file.stem)) and _shows_coco(file)


def _is_a_split(file: Path) -> bool:
    """Not a list of results, nor the images of a test that come without annotations."""
    return not is_test(file.stem) and shows(file, _SIGN_OF_IMAGES)


def _shows_coco(file: Path) -> bool:
    ends = ends_of(file)
    return ends.rstrip().endswith(b"}") and any(sign in ends for sign in _SIGNS_OF_COCO)


def _split_of(file: Path, prefix: str) -> str:
    if file.name == _ROBOFLOW_FILE:
        return file.resolve().parent.name
    return file.stem.rpartition(prefix)[2]


def read_document(request: Request, prefix: str) -> CocoFile:
    path, follow_links = request.path, request.options.follow_links
    if path.is_dir():
        root = Folder(path, follow_links)
        files = _files_by_split(root, prefix)
        split = choose_split(files, request.split, path)
        file, strays = root.media(files[split]), _passed_over(root, files.values(), prefix)
    else:
        strays = []
        split = request.split or _split_of(path, prefix)
        root = Folder(_root_of(path.parent), follow_links)
        # The user named this file, so it is read even through a link.
        file = Folder(root.path).media(Path(os.path.relpath(path, root.path)).as_posix())
    with collector_paused():
        document = file.decode(partial(_parse, request, prefix, root, split, file))
    notes = left_out(strays, "file", "not taken for a split")
    return replace(document, origin=document.origin.noting(*notes))


def _passed_over(root: Folder, read: Collection[str], prefix: str) -> list[str]:
    """The files of the same kind that lie beside those of the splits, or in another split."""
    folders = {*map(dirname, read), *filter(SPLIT_NAME.fullmatch, root.folders())}
    paths = (
        join(folder, name)
        for folder in sorted(folders)
        for name in root.files(folder, (".json",))[:_FILES_PROBED]
        if not name.startswith(_OTHER_KINDS)
    )
    kept = (path for path in paths if path not in read and shows(root.path / path, _SIGN_OF_IMAGES))
    return [path for path in kept if _is_of_kind(root.path / path, prefix)]


def _parse(
    request: Request, prefix: str, root: Folder, split: str, file: Media, data: bytes
) -> CocoFile:
    sections, annotations = _sections(data)
    others = (name for name in sections if name not in _SECTIONS and len(sections[name]))
    attributes = carried({name: parse_json(sections[name], object) for name in others})
    rows, lost = _rows(sections["images"], data, file.name, request.faults)
    names = [row.path for row in rows.values()]
    location, paths = _photos(request, root, split, file, names)
    for row, name, path in zip(rows.values(), names_of(names), paths, strict=True):
        row.name, row.path = name, path
    classes = _classes(sections["categories"], annotations, file.name, request.faults, prefix)
    _deal(annotations, data, rows, lost, file.name, request.faults)
    images = RowRecords(list(rows.values()), file.name, Media(location, "", root.follow_links))
    is_lvis = re.search(rb'"neg_category_ids"\s*:', sections["images"]) is not None
    # A file that the user named may be a link to anywhere.
    files = (file,) if request.path.is_dir() else ()
    origin = Origin(
        location=file.name,
        split=split,
        attributes=attributes,
        has_instances=True,
        is_unlabelled=is_test(split) and not annotations,
        files=files,
    )
    return CocoFile(file, root, images, is_lvis, classes, annotations, origin)


def _sections(data: bytes) -> tuple[dict[str, msgspec.Raw], list[msgspec.Raw]]:
    """Also gives the annotations."""
    if re.match(rb"(\xef\xbb\xbf)?\s*\[", data):
        message = "this is a list, like COCO results, and not an annotation file"
        raise DataError(message, code=Rule.WRONG_TYPE.code)
    text = memoryview(data)[len(BOM_UTF8) * data.startswith(BOM_UTF8) :]
    with suppress(msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        official = msgspec.structs.asdict(msgspec.json.decode(text, type=_OfficialSections))
        return official, official.pop("annotations")
    sections = parse_json(text, dict[str, msgspec.Raw])
    for name in _SECTIONS:
        if name not in sections:
            message = f"a COCO annotation file has `{name}`, and this one does not"
            raise DataError(message, code=Rule.MISSING_FIELD.code)
    return sections, parse_json(sections["annotations"], list[msgspec.Raw])


def _rows(
    images: msgspec.Raw, data: bytes, file: str, faults: ReadFaults
) -> tuple[dict[Id, ImageRow], set[object]]:
    """By id, with the stated name as the path. Also gives the ids of those that are left out."""
    rows, lost = dict[Id, ImageRow](), set[object]()
    decode = msgspec.json.Decoder(_Image, strict=False).decode
    for number, raw in enumerate(parse_json(images, list[msgspec.Raw])):
        try:
            try:
                image = decode(raw)
            except (msgspec.ValidationError, UnicodeDecodeError) as error:
                raise unexpected(error, f" in images[{number}]") from None
            name = image.file_name or _name_in_url(image, parse_json(raw, dict))
        except DataError as error:
            faults.add(error, file, ("images", number))
            with suppress(DataError):
                lost.add(str(parse_json(raw, dict).get("id")))
            continue
        if first := rows.get(image.id):
            # Nothing tells whose its annotations are, so the fault spoils the first as well.
            spoilt = ReadFaults(faults.goes_on)
            message = f"2 images have the id {image.id!r}: `{first.path}` and `{name}`"
            spoilt.report(Rule.DUPLICATE_ID, message, file, ("images", number))
            first.faults += tuple(spoilt.found)
        else:
            rows[image.id] = ImageRow(number, raw, "", name, Items(data, array("q")))
    return rows, lost


def _name_in_url(image: _Image, facts: Attributes) -> str:
    """LVIS v1 names a photo only by its address, which ends in COCO's folder and file."""
    if not isinstance(url := facts.get("coco_url"), str):
        raise DataError(f"image {image.id} has no `file_name`", code=Rule.MISSING_FIELD.code)
    return "/".join(url.split("/")[-2:])


def _base_name(name: str) -> str:
    return name.replace("\\", "/").rpartition("/")[2]


def _photos(
    request: Request, root: Folder, split: str, file: Media, names: list[str]
) -> tuple[MediaRoot, list[str]]:
    """Where the photos are. Exporters state the folders of their own machine, not the export's."""
    given = request.options.media_root
    location, beside = MediaRoot(os.fspath(root.path)), file.path.removesuffix(basename(file.path))
    usual = [f"{split}/", f"images/{split}/", "images/", beside, f"{beside}images/", "", "data/"]
    # A split's folder may be a whole export.
    usual += (f"{split}/{each}/" for each in ("images", "data", "images/default"))
    if given is not None:
        location, usual = MediaRoot(given), [""]
    # An absolute name keeps its form, to be refused when it is read.
    whole = [name for name in names if not _ABSOLUTE.match(name)]
    short = list(map(_base_name, names))
    is_telling = len(set(short)) == len(set(names))

    def holds(folder: str, wanted: list[str]) -> bool:
        for name in wanted[:: max(1, len(wanted) // 8)] if location.is_local else ():
            with suppress(OutsideRootError):
                if os.path.lexists(location.name(folder + name)):
                    return True
        return False

    folder = next((each for each in usual if holds(each, whole)), None)
    if folder is None and is_telling:
        for each in usual:
            if holds(each, short):
                return location, [each + name for name in short]
    folder = usual[0] if folder is None else folder
    return location, [
        (last if given is not None else name) if _ABSOLUTE.match(name) else folder + name
        for name, last in zip(names, short, strict=True)
    ]


def _classes(
    section: msgspec.Raw, annotations: list[msgspec.Raw], file: str, faults: ReadFaults, prefix: str
) -> tuple[Category, ...]:
    values, by_id = parse_json(section, list), dict[int | None, Category]()
    for position, value in enumerate(values):
        category, steps = None, ("categories", position)
        with faults.at(file, steps):
            category = _category(*split_known(value, _Category, f"categories[{position}]"))
        if category and by_id.setdefault(category.id, category) is not category:
            message = f"2 categories have the id {category.id}"
            faults.doubt(DataError(message, code=Rule.DUPLICATE_ID.code), file, steps)
        elif category and prefix == PANOPTIC and category.thing is None:
            message = f"the category `{category.name}` has no `isthing`"
            faults.doubt(DataError(message, code=Rule.MISSING_FIELD.code), file, steps)
    if not (classes := list(by_id.values())):
        cause = "has no sound item" if values else "is empty"
        raise DataError(f"`categories` {cause}", code=Rule.WRONG_LENGTH.code)
    classes.sort(key=lambda category: category.id or 0)
    if len({category.name for category in classes}) == len(classes):
        return distinct(classes)
    # Roboflow lists an unused parent, named after the project, which is often a class's name too.
    used = {int(number) for raw in annotations for number in _CATEGORY_ID.findall(raw)}
    return distinct(classes, lambda each: (each.id in used, each.supercategory != "none"))


def _category(known: _Category, facts: Attributes) -> Category:
    try:
        color = msgspec.convert(facts.get("color"), Colour)
        del facts["color"]
    except msgspec.ValidationError:  # Some tools write "#ff0000", which stays an attribute.
        color = None
    thing = None if known.isthing is None else bool(known.isthing)
    return Category(known.name, known.id, thing, known.supercategory, color, attributes=facts)


class Owned(msgspec.Struct, gc=False):
    """Enough of an annotation or a result to tell its image. Read leniently, 42.0 is 42."""

    image_id: Id


class _Numbered(Owned):
    id: Id | None = None


def _deal(
    annotations: list[msgspec.Raw],
    data: bytes,
    rows: dict[Id, ImageRow],
    lost: set[object],
    file: str,
    faults: ReadFaults,
) -> None:
    """Give each annotation to its image."""
    decode = msgspec.json.Decoder(_Numbered, strict=False).decode
    places = {key: place for place, key in enumerate(rows)}
    owners, hashes = array("q", [-1]) * len(annotations), array("q")
    starts, ends = array("q"), array("q")
    for first in range(0, len(annotations), _ANNOTATIONS_IN_CACHE):
        block = annotations[first : first + _ANNOTATIONS_IN_CACHE]
        for number, raw in enumerate(block, first):
            try:
                owners[number] = places[(known := decode(raw)).image_id]
                hashes.append(hash(known.id))
            except (msgspec.ValidationError, UnicodeDecodeError) as error:
                unfit = unexpected(error, f" in annotations[{number}]")
                faults.add(unfit, file, ("annotations", number))
            except KeyError:
                if str(known.image_id) not in lost:
                    message = f"no image has the id {known.image_id!r}"
                    faults.report(Rule.UNKNOWN_IMAGE, message, file, ("annotations", number))
        its_starts, its_ends = offsets_of(block, memoryview(data))
        starts += its_starts
        ends += its_ends
    order = np.argsort(owners, kind="stable")
    spans = np.column_stack([order, np.take(starts, order), np.take(ends, order)])
    edges = np.asarray(owners)[order].searchsorted(range(len(rows) + 1)).tolist()
    for row, (first, stop) in zip(rows.values(), pairwise(edges), strict=True):
        row.annotations.spans.frombytes(spans[first:stop].tobytes())
    if faults.goes_on and not np.diff(np.sort(hashes)).all():
        _report_repeated_ids(annotations, file, faults)


def _report_repeated_ids(annotations: list[msgspec.Raw], file: str, faults: ReadFaults) -> None:
    decode, firsts = msgspec.json.Decoder(_Numbered, strict=False).decode, dict[object, int]()
    hint = "number them anew, since pycocotools keeps only one annotation for each id"
    for number, raw in enumerate(annotations):
        with suppress(msgspec.ValidationError, UnicodeDecodeError):
            if (own := decode(raw).id) is not None and firsts.setdefault(own, number) != number:
                message = f"annotations[{firsts[own]}] has the id {own!r} too"
                error = DataError(message, hint=hint, code=Rule.DUPLICATE_ANNOTATION_ID.code)
                faults.add(error.fixable("safe", "it has a new one"), file, ("annotations", number))


class StoredRle(TypedDict):
    size: RleSize
    counts: str | list[int]


class Annotation(msgspec.Struct, gc=False):
    """An item of `annotations` in an instances file, or of `segments_info` in a panoptic one."""

    category_id: int
    id: Id | None = None
    image_id: Id | None = None
    segmentation: list[list[float]] | StoredRle | None = None
    bbox: Box | None = None
    area: Number | None = None
    iscrowd: int | bool | None = None
    score: float | None = None


def object_from(
    annotation: Annotation, facts: Attributes, labels: Mapping[int, int], mask: Any, at: Position
) -> Object:
    """`mask` is its RLE or its rings, if it has either."""
    label, box = labels.get(annotation.category_id), annotation.bbox or None
    if label is None:
        raise DataError(
            f"no category has the id {annotation.category_id}", code=Rule.UNKNOWN_LABEL.code
        )
    if box and (len(box) < 4 or box[2] < 0 or box[3] < 0):
        rule = Rule.WRONG_LENGTH if len(box) < 4 else Rule.OUT_OF_RANGE
        raise DataError(f"the bbox {box} is not [x, y, width, height]", code=rule.code)
    if annotation.score is not None and not isfinite(annotation.score):  # It was the text "nan".
        raise DataError(f"a score is {annotation.score}")
    rle, rings = (mask, None) if isinstance(mask, dict) else (None, mask)
    number, score, crowd = annotation.id, annotation.score, bool(annotation.iscrowd)
    if isinstance(number, str):
        number, facts = None, facts | {"id": number}
    area = annotation.area  # Keywords would make this call take twice as long.
    return Object(
        label, rle, score, crowd, area, rings, box, 0, number, None, None, None, facts, at
    )
