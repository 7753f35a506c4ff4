"""PASCAL VOC and the sets that borrow its layout: palette maps, and an XML file per image."""

import re
from collections.abc import Container, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from posixpath import basename, splitext

import numpy as np

from dsdlkit.errors import DataError, UsageError
from dsdlkit.findings import Rule
from dsdlkit.formats.folders import IMAGE_SUFFIXES, Folder, choose_split, find_root, left_out
from dsdlkit.formats.masks.class_list import (
    ClassList,
    Line,
    changed_names,
    find_class_list,
    lines_for,
)
from dsdlkit.formats.masks.folder import lines_of, list_of, palette_of, unusual_lines
from dsdlkit.formats.masks.values import FOREGROUND_ONLY, MaskReader, number_masks
from dsdlkit.formats.parsing import as_list
from dsdlkit.formats.read_faults import STRICT, ReadFaults
from dsdlkit.formats.registry import ReadOptions, Request
from dsdlkit.formats.writer import Writer, image_suffix, note_losses
from dsdlkit.formats.xml import Element, format_xml, parse_elements
from dsdlkit.maps import regions, voc_palette
from dsdlkit.maps.arrays import Column, Integers, Size
from dsdlkit.model.annotations import Annotations
from dsdlkit.model.classes import Attributes, Category, Classes
from dsdlkit.model.dataset import Dataset, Origin
from dsdlkit.model.labels import BYTE_MAX
from dsdlkit.model.maps import Maps
from dsdlkit.model.media import Media
from dsdlkit.model.objects import Object
from dsdlkit.model.records import Listed
from dsdlkit.model.sample import Details, Sample
from dsdlkit.model.tasks import Task
from dsdlkit.storage import decode_text

_NAMES = (
    "aeroplane bicycle bird boat bottle bus car cat chair cow "
    "diningtable dog horse motorbike person pottedplant sheep sofa train tvmonitor"
)
COLORS = [(red, green, blue) for red, green, blue in voc_palette().tolist()]
CLASSES = tuple(
    Category(name, index, color=COLORS[index]) for index, name in enumerate(_NAMES.split(), 1)
)
STANDARD_LIST = ClassList((Line("background", 0), *(Line(c.name, c.id, c.color) for c in CLASSES)))
_VOC_VALUES = {category.name: index for index, category in enumerate(CLASSES, start=1)}

SPLIT_LISTS = "ImageSets/Segmentation"
_ANNOTATION_FOLDERS = ("SegmentationClass", "SegmentationObject", "Annotations", SPLIT_LISTS)
_UNKNOWN_NAMES = "XML objects named like no class"
_CVAT_LIST = "labelmap.txt"
_XML_FILES_PROBED = 20
_UNUSABLE_OBJECTS = "XML objects left out for having neither pixels nor a known class"


@dataclass(frozen=True, slots=True)
class _Xml:
    """Reads what an image's XML file says of it and of its objects."""

    classes: Classes
    has_own_classes: bool
    mode: ReadFaults

    def __call__(self, file: Media, maps: Maps | None) -> Details:
        document, faults, details = file.decode(parse_elements), self.mode.anew(), Details()
        strangers = self.count_strangers(file, document, faults, details)
        details.attributes, details.faults = document.as_attributes(), faults.found
        objects = as_list(details.attributes.get("object", []))
        details.losses[_UNKNOWN_NAMES] = strangers
        if maps and self.mode.goes_on:
            _check_size(document, maps.size, file.name, faults)
        if maps and maps.has_ids:
            details.attributes.pop("object", None)
            found = maps.segments(maps.table(), self.classes.is_thing)
            drawn = dict(zip(found.ids.tolist(), found.labels.tolist(), strict=True))
            for number, facts in enumerate(objects, start=1):
                if segment := self._segment(number, facts, drawn.get(number)):
                    details.segments.append(segment)
                else:
                    details.losses[_UNUSABLE_OBJECTS] += 1
        return details

    def refuse_other_classes(self, samples: Sequence[Sample]) -> None:
        """Stop before the first masks are misread, unless they show that a name is only a slip."""
        documents = []
        for sample in () if self.has_own_classes else samples:
            with suppress(DataError):  # Only a conversion needs the XML to be sound.
                if xml := sample.sidecar:
                    documents.append((sample, xml, xml.decode(parse_elements)))
        verdicts = (self._agrees(sample, document) for sample, _, document in documents)
        if not (self.mode.goes_on and set(verdicts) - {None} == {True}):
            for _, xml, document in documents:
                self.count_strangers(xml, document, STRICT, Details())

    def _agrees(self, sample: Sample, document: Element) -> bool | None:
        """Whether the mask holds VOC's value for a name in the XML. None if nothing tells."""
        names = {each.text.strip() for each in document.find_all("object", "name")}
        meant = filter(None, map(self.classes.speller.meant, names))
        labels = set(map(self.classes.label_of, meant))
        with suppress(DataError):
            if labels and (maps := sample.read_maps()):
                return not labels.isdisjoint(maps.table().labels.tolist())
        return None

    def count_strangers(
        self, file: Media, document: Element, faults: ReadFaults, details: Details
    ) -> int:
        names = document.find_all("object", "name")
        for each in () if self.has_own_classes else names:
            if (name := each.text.strip()) not in self.classes:
                error = DataError(
                    f"`{name}` is none of VOC's classes, so this set has classes of its own",
                    file=file.name,
                    line=each.line,
                    hint="list them in classes.txt, or with --class-list",
                    code=Rule.UNKNOWN_LABEL.code,
                )
                if meant := self.classes.speller.meant(name):
                    error.message = f"`{name}` is none of VOC's classes"
                    error.fixable("unsafe", f"it is now `{meant}`")
                if faults.mend(error, details.mended):
                    each.text = meant or name
        return sum(each.text.strip() not in self.classes for each in names)

    def _segment(self, number: int, facts: Attributes | str, label: int | None) -> Object | None:
        facts = facts if isinstance(facts, dict) else {}
        name = str(facts.get("name"))
        named = self.classes.label_of(name) if name in self.classes else None
        if not (label := label or named):
            return None
        if label == named:
            del facts["name"]
        occluded = facts.pop("occluded") == "1" if facts.get("occluded") in ("0", "1") else None
        return Object(label, id=number, occluded=occluded, attributes=facts)


def _check_size(document: Element, size: Size, file: str, faults: ReadFaults) -> None:
    """A tool that could not open the photo writes 0."""
    for stated in document.find_all("size"):
        texts = [each.text.strip() for tag in ("height", "width") for each in stated.find_all(tag)]
        numbers = tuple(int(text) for text in texts if re.fullmatch("[1-9][0-9]{0,8}", text))
        if len(numbers) == 2 and numbers != size:
            message = f"this says {numbers[1]}x{numbers[0]}, but the mask is {size[1]}x{size[0]}"
            faults.report(Rule.SIZE_MISMATCH, message, file, stated.line)


def _is_border(labels: Column, ids: Column, counts: Column) -> bool:
    """255 always is, but in a mask of only 0 and 255 that lies on a class: that is one object."""
    rows = ids == BYTE_MAX
    return bool(ids[~rows].any() or 2 * counts[rows & (labels > 0)].sum() <= counts[rows].sum())


def _object_numbers(by_colour: Mapping[int, int], values: Column) -> Column:
    if values.min(initial=0) >= 0:
        return values
    return np.array([by_colour.get(value, value) for value in values.tolist()], np.int64)


def locate(path: Path, options: ReadOptions) -> Path | None:
    return find_root(path, "SegmentationClass")


def splits(path: Path, options: ReadOptions) -> list[str]:
    return list(_split_lists(Folder(path)))


def _split_lists(root: Folder) -> dict[str, str]:
    """Scripts that deal images out leave an empty list for a split that got none."""
    lists = root.by_stem(SPLIT_LISTS, (".txt",))
    return {split: path for split, path in lists.items() if _names_in(root.media(path))} or lists


def _names_in(file: Media) -> set[str]:
    with suppress(DataError):  # Reading its split says what is wrong with it.
        names = set(map(str.strip, file.decode(decode_text).splitlines())) - {""}
        return names | {splitext(name)[0] for name in names}
    return {file.path}


def read(request: Request) -> Dataset:
    options, faults = request.options, request.faults
    root = Folder(request.path, options.follow_links)
    class_masks = root.by_stem("SegmentationClass", (".png",), faults)
    if not class_masks:
        raise DataError("no PNG mask is in here", file=root.path / "SegmentationClass")
    object_masks = root.by_stem("SegmentationObject", (".png",), faults)
    photos = root.by_stem("JPEGImages", IMAGE_SUFFIXES, faults)
    xmls = root.by_stem("Annotations", (".xml",), faults)
    lists = root.by_stem(SPLIT_LISTS, (".txt",)) if request.split else _split_lists(root)
    split = choose_split(lists, request.split, root.path) if lists or request.split else None
    listing = root.media(lists[split]) if split else None
    keys = _listed_ids(listing, class_masks, faults) if listing else dict.fromkeys(class_masks, 0)
    offered: list[Task] = ["semantic"]
    if any(key in object_masks for key in keys):
        offered.append("instance")
    task = request.choose_task(offered, file=root.path / lists[split] if split else None)
    listed = find_class_list(root, None, options)
    # CVAT also lists the images on which nothing was drawn, and writes no mask for them.
    is_cvat = listed and any(file.path == _CVAT_LIST for file in listed.files)
    bare = {key for key in keys if is_cvat and key not in class_masks and key not in object_masks}
    named = listed or (FOREGROUND_ONLY if options.binary else STANDARD_LIST)
    found = number_masks(named, list(map(root.media, class_masks.values())), request, COLORS)
    classes = found.classes.but(protocol="voc")
    numbers = MaskReader(
        frozenset(range(len(COLORS))), {c: n for n, c in enumerate(COLORS)}, options.palette_indices
    )
    complaint = f"the value {{}} is not background, void or one of {len(classes)} classes"
    encoding = replace(
        found.encoding,
        table=replace(found.encoding.table, complaint=complaint, hint=None),
        is_border=_is_border,
        read_ids=numbers,
        unpack_ids=partial(_object_numbers, numbers.colour_values),
    )
    read_xml = _Xml(classes, bool(listed or options.binary), faults.anew())

    def sample(key: str) -> Sample:
        objects = root.media(object_masks.get(key, f"SegmentationObject/{key}.png"))
        xml = root.media(xmls[key]) if key in xmls else None
        return Sample(
            key,
            root.media(photos.get(key, f"JPEGImages/{key}.jpg")),
            root.media(class_masks.get(key, f"SegmentationClass/{key}.png")),
            objects if task == "instance" else None,
            image_id=key,
            encoding=encoding,
            details=partial(read_xml, xml) if xml else None,
            sidecar=xml,
            file=listing.name if listing else None,
            positions={"image": keys[key]} if listing else {},
        )

    samples = [sample(key) for key in keys if key not in bare]
    if not faults.guesses:  # Whoever guesses meets each of these in its turn.
        read_xml.refuse_other_classes(samples[:_XML_FILES_PROBED])
    root.report_unpaired(
        (photos[key] for key in keys if key in bare and key in photos), "mask", faults
    )
    in_lists = set[str]().union(*(_names_in(root.media(each)) for each in lists.values()))
    unlisted = [key for key in class_masks if lists and key not in in_lists]
    root.report_unpaired(map(class_masks.__getitem__, unlisted), "line in a split's list", faults)
    origin = Origin(
        location=str(root.path),
        split=split,
        attributes=unusual_lines(found.listed, options, BYTE_MAX) if listed else {},
        notes=left_out(sorted(bare), "image", "with no mask")
        + left_out(unlisted, "mask", "in no split's list"),
        has_instances="instance" in offered,
        inputs=tuple(root.path / folder for folder in _ANNOTATION_FOLDERS),
        files=found.listed.files,
    )
    return Dataset(classes, Listed(samples), task, "map", origin)


def _listed_ids(file: Media, known: Container[str], faults: ReadFaults) -> dict[str, int]:
    """Each with its line. Some lists give file names in place of ids."""
    ids: dict[str, int] = {}
    for line, name in enumerate(map(str.strip, file.decode(decode_text).splitlines()), start=1):
        key = splitext(name)[0] if name not in known and splitext(name)[0] in known else name
        if name and not name.startswith("#") and ids.setdefault(key, line) != line:
            message = f"the image `{key}` is listed on line {ids[key]} too"
            error = DataError(message, hint="list it once", code=Rule.DUPLICATE_ID.code)
            faults.add(error.fixable("safe", "this line is gone"), file.name, line)
    if not ids:
        raise DataError("this list names no image", file=file.name)
    return ids


class VocWriter(Writer):
    tasks = ("instance", "semantic")
    splits_go = "pooled"

    @cached_property
    def has_own_classes(self) -> bool:
        """Also VOC's own names with other values, if that is how a VOC set had them."""
        if any(category.name not in _VOC_VALUES for category in self.dataset.categories):
            return True
        moved = (c.id not in (None, _VOC_VALUES[c.name]) for c in self.dataset.categories)
        return self.origin == "voc" and any(moved)

    @cached_property
    def lines(self) -> list[Line]:
        """The background, each class, and last void."""
        classes = self.dataset.categories
        if len(classes) >= BYTE_MAX:
            raise UsageError(f"a VOC mask holds {BYTE_MAX - 1} classes, not {len(classes):,}")
        if self.has_own_classes and self.origin == "voc":
            return lines_of(self.dataset, True, range(BYTE_MAX))
        standard = [_VOC_VALUES.get(category.name, 0) for category in classes]
        values = range(1, len(classes) + 1) if self.has_own_classes else standard
        return [Line("background", 0), *lines_for(classes, values), Line("void", BYTE_MAX)]

    @cached_property
    def palette(self) -> Integers:
        listed = palette_of(self.lines) if self.has_own_classes else None
        return voc_palette() if listed is None else listed

    def write(self, read: Annotations, stem: str) -> str:
        found, suffix = read.segmentation, image_suffix(read.sample)
        self.output.add_image(f"JPEGImages/{stem}{suffix}", read.sample.image)
        values = np.array([line.value for line in self.lines])[found.runs.table.labels]
        self.output.write_map(f"SegmentationClass/{stem}", found.runs.paint(values), self.palette)
        is_native = self.origin == "voc"
        height, width = read.size
        made_up = {
            "filename": basename(stem) + suffix,
            "size": {"width": width, "height": height, "depth": 3},
            "segmented": 1,
        }
        annotation = self._up_to_date(read.details.attributes, suffix) if is_native else made_up
        if self.dataset.task == "instance" and (objects := self._write_objects(read, stem)):
            annotation = (annotation or made_up) | {"object": objects}
        if annotation:
            self.output.write(f"Annotations/{stem}.xml", format_xml(annotation))
        kept = ("attributes", "image", "source_id") if is_native else ()
        note_losses(read, found.segments, "occluded", *kept)
        return stem

    def _up_to_date(self, annotation: Attributes, suffix: str) -> Attributes:
        """The source's XML, with the names that its classes and its photo have now."""
        renamed, file = self.dataset.origin.renamed, annotation.get("filename")
        if isinstance(file, str) and suffix == ".png" and splitext(file)[1].lower() != suffix:
            annotation = annotation | {"filename": splitext(file)[0] + suffix}
        if renamed and self.dataset.task == "semantic" and "object" in annotation:
            listed = (each for each in as_list(annotation["object"]) if isinstance(each, dict))
            named = (e | {"name": renamed.get(name := str(e.get("name")), name)} for e in listed)
            annotation = annotation | {"object": [each for each in named if each["name"]]}
        return annotation

    def keep(self, sample: Sample, stem: str) -> str:
        files = sample.image, sample.labels, sample.instances, sample.sidecar
        for folder, file in zip(("JPEGImages", *_ANNOTATION_FOLDERS), files, strict=False):
            self.output.keep(f"{folder}/{stem}", file)
        return stem

    def _write_objects(self, read: Annotations, stem: str) -> list[Attributes]:
        """Object k of the mask is the k-th of the XML. A crowd has its class and no object."""
        found, is_native = read.segmentation, self.origin == "voc"
        rows = zip(found.segments, found.areas, strict=True)
        things = [
            each
            for each, area in rows
            if each.id
            and (area or is_native)
            and read.classes.is_thing[each.label]
            and not each.crowd
        ]
        if is_native:
            things.sort(key=lambda each: each.source_id or each.id)
        if len(things) >= BYTE_MAX:
            raise read.sample.error(f"a VOC mask holds {BYTE_MAX - 1} objects, not {len(things):,}")
        numbers = {thing.id: number for number, thing in enumerate(things, start=1)}
        mask = found.paint([numbers.get(each.id, 0) for each in found.segments], border=BYTE_MAX)
        self.output.write_map(f"SegmentationObject/{stem}", mask, voc_palette())
        boxes = {number: region.box for number, region in regions(mask).items()}
        return [self._object(thing, boxes.get(numbers[thing.id])) for thing in things]

    def _object(self, thing: Object, box: tuple[int, int, int, int] | None) -> Attributes:
        facts: Attributes = {"name": self.dataset.categories[thing.label - 1].name}
        if thing.occluded is not None:
            facts["occluded"] = int(thing.occluded)
        if self.origin == "voc" and thing.attributes:
            is_stale = thing.attributes.get("name") in self.dataset.origin.renamed
            return facts | thing.attributes | (facts if is_stale else {})
        x, y, width, height = box or (0, 0, 0, 0)
        corners = {"xmin": x + 1, "ymin": y + 1, "xmax": x + width, "ymax": y + height}
        return facts | {"difficult": 0, "bndbox": corners}

    def finish(self, results: Iterator[str]) -> list[str]:
        names = "".join(f"{name}\n" for name in results)
        self.output.write(f"{SPLIT_LISTS}/{self.split}.txt", names.encode())
        if self.has_own_classes and self.is_last_split:
            is_usual = self.lines[-1] == Line("void", BYTE_MAX) != self.lines[0]
            self.output.write("classes.txt", list_of(self.lines[: -1 if is_usual else None]))
        kept, ids = ["info"] * (self.origin == "voc"), [line.value for line in self.lines[1:-1]]
        return self.uncarried("color", *kept, ids=ids) + changed_names(self.dataset.categories)
