"""CVAT's XML for images: the export of a job, a task or a project."""

import re
from collections import Counter
from contextlib import suppress
from math import isfinite
from pathlib import Path
from posixpath import join

import numpy as np

from dsdlkit.errors import DataError
from dsdlkit.findings import Rule
from dsdlkit.formats import drawings
from dsdlkit.formats.folders import Folder, Photos, choose_split, find_folder, is_test
from dsdlkit.formats.parsing import as_list, shows
from dsdlkit.formats.read_faults import STRICT, ReadFaults
from dsdlkit.formats.registry import ReadOptions, Request
from dsdlkit.formats.xml import Element, parse_elements
from dsdlkit.language.syntax.json_file import carried
from dsdlkit.limits import MAP_PIXELS
from dsdlkit.maps import Rle
from dsdlkit.maps.arrays import Size
from dsdlkit.model.classes import Attributes, Category, Classes, meaning_of
from dsdlkit.model.dataset import Dataset, Origin
from dsdlkit.model.media import Media
from dsdlkit.model.objects import Z_ORDER, Object, joined
from dsdlkit.model.records import names_of
from dsdlkit.model.sample import Sample

_ROOT_TAG = re.compile(rb"<annotations[\s>]")
_FILES_PROBED = 16
_WITH_AREA = ("polygon", "box", "ellipse", "mask")


def locate(path: Path, options: ReadOptions) -> Path | None:
    if path.is_dir():
        return find_folder(path, _files_in)
    return path if _is_cvat(path) else None


def _files_in(folder: Path) -> list[str]:
    """A folder with many XML files is that of another format, unless its first ones are CVAT's."""
    names = Folder(folder).files("", (".xml",))
    if not any(_is_cvat(folder / name) for name in names[:_FILES_PROBED]):
        return []
    return [name for name in names if _is_cvat(folder / name)]


def _is_cvat(file: Path) -> bool:
    return file.suffix.lower() == ".xml" and shows(file, _ROOT_TAG)


class _Export:
    """Each image is in the subset that it names or else, among several files, in its file's."""

    def __init__(self, path: Path, options: ReadOptions) -> None:
        self.root = Folder(path if path.is_dir() else path.parent, options.follow_links)
        # A file that the user named is read even through a link.
        named = [] if path.is_dir() else [Folder(path.parent).media(path.name)]
        self.files = named or list(map(self.root.media, _files_in(path)))
        self.labels: list[Element] = []
        self.subsets: dict[str, list[tuple[Media, Element]]] = {}
        for file in self.files:
            document = file.decode(parse_elements)
            for track in document.find_all("track"):
                hint = "export the task as `CVAT for images`"
                message = "this has tracks, as CVAT's XML for video does"
                raise DataError(message, file=file.name, line=track.line, hint=hint)
            self.labels += document.find_all("meta", None, "labels", "label")
            unnamed = Path(file.path).stem if len(self.files) > 1 else "default"
            for image in document.find_all("image"):
                subset = image.attributes.get("subset") or unnamed
                self.subsets.setdefault(subset, []).append((file, image))

    def images(self) -> list[Element]:
        return [image for subset in self.subsets.values() for _, image in subset]


def splits(path: Path, options: ReadOptions) -> list[str]:
    return list(_Export(path, options).subsets)


def read(request: Request) -> Dataset:
    export = _Export(request.path, request.options)
    split = choose_split(export.subsets, request.split, request.path)
    images, every = export.subsets[split], export.images()
    wanted = (_photo_paths(name, e) for name, own in export.subsets.items() for _, e in own)
    photos = Photos(export.root, request.options, wanted)
    paths = [image.attributes.get("name", "") for _, image in images]
    heads = [
        Sample(
            name,
            photos.find(_photo_paths(split, image)),
            image_id=name,
            file=file.name,
            positions={"image": image.line},
        )
        for name, (file, image) in zip(names_of(paths), images, strict=True)
    ]
    origin = Origin(
        location=str(request.path),
        split=split,
        has_instances=True,
        is_unlabelled=is_test(split) and not any(image.children for _, image in images),
        uncarried=("CVAT's record of its tasks and their people",) * bool(export.labels),
        inputs=tuple(export.root.path / file.path for file in export.files),
        files=tuple(export.files) * request.path.is_dir(),
    )
    rows = [image for _, image in images]
    shapes = [shape for image in every for shape in image.children if shape.tag in _WITH_AREA]
    # No map can be painted of a bare box, until the user says how.
    can_paint = request.options.box_only or all(shape.tag != "box" for shape in shapes)
    drawn = set(map(_label_of, shapes if can_paint else ()))
    return drawings.dataset_of(request, _classes(export), heads, rows, _drawn, origin, drawn)


def _photo_paths(split: str, image: Element) -> list[str]:
    name = image.attributes.get("name", "")
    return [join(folder, name) for folder in (f"images/{split}", "images", split, "")]


def _label_of(shape: Element) -> str:
    return shape.attributes.get("label", "").strip()


def _classes(export: _Export) -> Classes:
    """The labels of the task. A file that lists none has those of its shapes."""
    found: dict[str, Category] = {}
    for label in export.labels:
        facts = label.plain()
        if isinstance(facts, dict) and isinstance(name := facts.pop("name", None), str):
            color = None
            with suppress(ValueError):
                red, green, blue = bytes.fromhex(str(facts.get("color")).removeprefix("#"))
                color, facts["color"] = (red, green, blue), ""
            kept = {key: value for key, value in facts.items() if value not in ("", "any")}
            found.setdefault(name, Category(name, color=color, attributes=carried(kept)))
    if not found:
        names = {_label_of(shape) for image in export.images() for shape in image.children}
        found = {name: Category(name) for name in sorted(names)}
    return Classes.converted([c for name, c in found.items() if name and meaning_of(name) is None])


def _drawn(classes: Classes, faults: ReadFaults, head: Sample, image: Element) -> drawings.Drawing:
    with STRICT.at(head.file, image.line):
        _stated(image, "name")
        size = _whole(image, "height"), _whole(image, "width")
        if min(size) <= 0:
            raise DataError("an image's size must be above 0", code=Rule.OUT_OF_RANGE.code)
    shapes, tags, losses = [], [], Counter[str]()
    for element in image.children:
        with faults.at(head.file, element.line):
            if element.tag in _WITH_AREA:
                shapes.append(_shape(element, classes, size, faults).but(position=element.line))
            elif element.tag == "tag":
                tags.append(_values(element, None) | {"label": _stated(element, "label")})
            else:
                losses[f"`{element.tag}` shapes left out for having no area in the image"] += 1
    facts: Attributes = {"tags": tags} if tags else {}
    kept = {"id": "frame", "task_id": "task_id"}
    facts |= {kept[key]: value for key, value in image.attributes.items() if key in kept}
    shapes.sort(key=lambda shape: shape.attributes[Z_ORDER])
    return head.but(size=size, attributes=facts), shapes, losses


def _shape(element: Element, classes: Classes, size: Size, faults: ReadFaults) -> Object:
    def numbers(*names: str) -> list[float]:
        return drawings.checked(_stated(element, name) for name in names)

    rings = mask = box = None
    (degrees,) = drawings.checked([element.attributes.get("rotation", 0)])
    if element.tag == "polygon":
        points = [point.split(",") for point in _stated(element, "points").split(";") if point]
        if any(len(point) != 2 for point in points):
            raise DataError("a point is not `x,y`", code=Rule.WRONG_LENGTH.code)
        rings = drawings.polygon(drawings.checked(number for point in points for number in point))
    elif element.tag == "ellipse":
        rings = drawings.ellipse(numbers("cx", "cy"), numbers("rx", "ry"), degrees)
    elif element.tag == "mask":
        mask = _mask(element, size)
    elif degrees:
        rings = drawings.rectangle(numbers("xtl", "ytl", "xbr", "ybr"), degrees)
    else:
        left, top, right, bottom = numbers("xtl", "ytl", "xbr", "ybr")
        if right < left or bottom < top:
            raise DataError("the box ends before it starts", code=Rule.REVERSED_BOUNDS.code)
        box = [left, top, round(right - left, 6), round(bottom - top, 6)]
    label = drawings.label_named(_stated(element, "label").strip(), classes, faults)
    own: Attributes = {Z_ORDER: _whole(element, Z_ORDER, "0")}
    own |= {drawings.GROUP: group} if (group := _whole(element, drawings.GROUP, "0")) else {}
    own |= {"source": source} if (source := element.attributes.get("source")) else {}
    facts = joined(_values(element, classes.categories[label - 1] if label > 0 else None), own)
    occluded = element.attributes.get("occluded") == "1"
    return Object(label, mask, polygon=rings, bbox=box, occluded=occluded, attributes=facts)


def _mask(element: Element, size: Size) -> Rle:
    """Its runs go along the rows of its own box, and start outside."""
    left, top, width, height = (_whole(element, n) for n in ("left", "top", "width", "height"))
    MAP_PIXELS.check(width * height, "the mask")
    try:
        runs = list(map(int, _stated(element, "rle").split(",")))
    except ValueError:
        raise DataError("`rle` is not a list of numbers", code=Rule.INVALID_RLE.code) from None
    if min(*runs, width - 1, height - 1) < 0 or sum(runs) != width * height:
        message = f"the runs of `rle` do not fill its box of {width}x{height}"
        raise DataError(message, code=Rule.INVALID_RLE.code)
    patch = np.repeat(np.arange(len(runs)) % 2 == 1, runs).reshape(height, width)
    return drawings.placed(patch, left, top, size)


def _values(element: Element, category: Category | None) -> Attributes:
    """A shape's attributes, as the kinds of input that its label declares."""
    if not element.children:
        return {}
    declared = category.attributes.get("attributes") if category else None
    inputs = as_list(declared.get("attribute", [])) if isinstance(declared, dict) else []
    kinds = {str(e.get("name")): e.get("input_type") for e in inputs if isinstance(e, dict)}
    values: Attributes = {}
    for each in element.find_all("attribute"):
        values[name := _stated(each, "name")] = text = each.text
        if kinds.get(name) == "checkbox":
            values[name] = text.lower() == "true"
        elif kinds.get(name) == "number":
            with suppress(ValueError):
                values[name] = number if isfinite(number := float(text)) else text
    return values


def _stated(element: Element, name: str) -> str:
    if name not in element.attributes:
        raise DataError(f"this `{element.tag}` has no `{name}`", code=Rule.MISSING_FIELD.code)
    return element.attributes[name]


def _whole(element: Element, name: str, default: str | None = None) -> int:
    text = element.attributes.get(name, default) or _stated(element, name)
    if not (found := re.fullmatch(r"\s*(-?[0-9]{1,9})(\.0*)?\s*", text)):
        raise DataError(f"`{name}` is not a whole number", code=Rule.WRONG_TYPE.code)
    return int(found[1])
