"""Cityscapes: `labelIds`, `instanceIds` and the polygons that they were drawn from.

A label's index equals its `labelId`, and `unlabeled` (0) is void.
"""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from posixpath import basename

import msgspec
import numpy as np

from dsdlkit.errors import DataError, Safety, UsageError
from dsdlkit.findings import Rule
from dsdlkit.formats.folders import IMAGE_SUFFIXES, Folder, choose_split, find_root
from dsdlkit.formats.masks.class_list import ClassList, given_class_list
from dsdlkit.formats.parsing import parse_json, split_known
from dsdlkit.formats.read_faults import ReadFaults
from dsdlkit.formats.registry import ReadOptions, Request
from dsdlkit.formats.writer import Writer, assign_numbers, image_suffix, note_losses
from dsdlkit.maps import decode_rgb, encode_cityscapes, pair_table
from dsdlkit.maps.arrays import Column, Integers
from dsdlkit.model.annotations import Annotations, Segmentation
from dsdlkit.model.classes import Attributes, Category, Classes
from dsdlkit.model.dataset import Dataset, Origin
from dsdlkit.model.labels import BACKGROUND, VOID, Encoding, LabelTable
from dsdlkit.model.maps import Maps
from dsdlkit.model.media import Media
from dsdlkit.model.objects import Outline
from dsdlkit.model.records import Listed
from dsdlkit.model.sample import Details, Sample
from dsdlkit.model.tasks import TASKS
from dsdlkit.storage import local_only
from dsdlkit.text import listing, plural

IDS_PER_LABEL = 1000
"""In `instanceIds`, instance k of a label has the value `labelId * 1000 + k`."""

_THING_CATEGORIES = ("human", "vehicle")

# The name, category and colour of each labelId from 1 on, and whether it is scored.
_LABELS = (
    ("ego vehicle", "void", (0, 0, 0), False),
    ("rectification border", "void", (0, 0, 0), False),
    ("out of roi", "void", (0, 0, 0), False),
    ("static", "void", (0, 0, 0), False),
    ("dynamic", "void", (111, 74, 0), False),
    ("ground", "void", (81, 0, 81), False),
    ("road", "flat", (128, 64, 128), True),
    ("sidewalk", "flat", (244, 35, 232), True),
    ("parking", "flat", (250, 170, 160), False),
    ("rail track", "flat", (230, 150, 140), False),
    ("building", "construction", (70, 70, 70), True),
    ("wall", "construction", (102, 102, 156), True),
    ("fence", "construction", (190, 153, 153), True),
    ("guard rail", "construction", (180, 165, 180), False),
    ("bridge", "construction", (150, 100, 100), False),
    ("tunnel", "construction", (150, 120, 90), False),
    ("pole", "object", (153, 153, 153), True),
    ("polegroup", "object", (153, 153, 153), False),
    ("traffic light", "object", (250, 170, 30), True),
    ("traffic sign", "object", (220, 220, 0), True),
    ("vegetation", "nature", (107, 142, 35), True),
    ("terrain", "nature", (152, 251, 152), True),
    ("sky", "sky", (70, 130, 180), True),
    ("person", "human", (220, 20, 60), True),
    ("rider", "human", (255, 0, 0), True),
    ("car", "vehicle", (0, 0, 142), True),
    ("truck", "vehicle", (0, 0, 70), True),
    ("bus", "vehicle", (0, 60, 100), True),
    ("caravan", "vehicle", (0, 0, 90), False),
    ("trailer", "vehicle", (0, 0, 110), False),
    ("train", "vehicle", (0, 80, 100), True),
    ("motorcycle", "vehicle", (0, 0, 230), True),
    ("bicycle", "vehicle", (119, 11, 32), True),
)

LAST_ID = len(_LABELS)

CLASSES = (
    *(
        Category(name, label_id, category in _THING_CATEGORIES, category, color, scored)
        for label_id, (name, category, color, scored) in enumerate(_LABELS, start=1)
    ),
    # It occurs in the polygon files, and is never drawn into a map.
    Category("license plate", -1, False, "vehicle", (0, 0, 142), scored=False),
)


LABEL_IDS, INSTANCE_IDS, POLYGONS = "_gtFine_labelIds", "_gtFine_instanceIds", "_gtFine_polygons"
PHOTO = "_leftImg8bit"
_PHOTOS = "leftImg8bit"
_OWN_LABELS = "label_colors.txt"
_DISAGREEMENT = "pixels where labelIds differs from instanceIds, which was followed"

_LABEL_IDS = {"unlabeled": 0} | {c.name: index for index, c in enumerate(CLASSES, start=1)}
_THINGS = {category.name for category in CLASSES if category.thing}


class _PolygonFile(msgspec.Struct):
    objects: list[Attributes]


class _Polygon(msgspec.Struct):
    label: str
    polygon: list[list[int | float]]


_STANDARD_TABLE = LabelTable(
    {0: VOID} | {label: label for label in range(1, LAST_ID + 1)},
    f"{{}} is not a labelId: those end at {LAST_ID}",
    "with 255 in it, this may be a map of trainIds",
)


def _label_ids(stored: Column) -> Column:
    return np.where(stored < IDS_PER_LABEL, stored, stored // IDS_PER_LABEL)


def _instance_ids(stored: Column) -> Column:
    return np.where(stored < IDS_PER_LABEL, 0, stored)


def _details(
    mode: ReadFaults, polygons: Media | None, label_ids: Media | None, maps: Maps | None
) -> Details:
    """`label_ids` is given where the labels were taken from `instanceIds`."""
    faults = mode.anew()
    details = Details(faults=faults.found)
    if polygons:
        with faults.at(polygons.name):
            _read_polygons(polygons, details, faults)
    if maps and label_ids:
        try:
            planes = maps.planes[0], label_ids.runs_or_plane()
            both = replace(maps, planes=planes, files=(maps.files[0], label_ids.name))
        except DataError as error:
            fix: Safety = "safe" if not label_ids.is_there or _shows(label_ids, maps) else "unsafe"
            faults.mend(
                error.fixable(fix, "labelIds is made anew from instanceIds"), details.mended
            )
            return details
        with faults.at(label_ids.name):
            pairs = pair_table(*both.planes)
            (followed, stated), counts = pairs.values, pairs.counts
            differing = int(counts[_label_ids(followed) != stated].sum())
            details.losses[_DISAGREEMENT] = differing
            if differing:
                message = (
                    f"this has other labels than {maps.files[0]} in {plural(differing, 'pixel')}"
                )
                hint = "semantic segmentation reads this map, and the other tasks that one"
                faults.report(Rule.MAPS_DISAGREE, message, label_ids.name, hint=hint)
            if differing and mode.goes_on:
                maps.decoder((stated,), counts)
    return details


def _shows(label_ids: Media, maps: Maps) -> bool:
    """Whether it has the labels of `instanceIds` in each of three channels."""
    with suppress(DataError):
        expected = _label_ids(np.asarray(maps.planes[0], np.int64))
        return np.array_equal(label_ids.decode(decode_rgb), np.dstack([expected] * 3))
    return False


def _read_polygons(file: Media, details: Details, faults: ReadFaults) -> None:
    value = file.decode(lambda data: parse_json(data, dict))
    document, details.attributes = split_known(value, _PolygonFile, "the file")
    drawn: Counter[str] = Counter()
    for position, value in enumerate(document.objects):
        with faults.at(file.name, ("objects", position)):
            shape, facts = split_known(value, _Polygon, f"objects[{position}]")
            number = None
            # Instances are numbered per label, in drawing order.
            if shape.label in _THINGS and not facts.get("deleted"):
                number = _LABEL_IDS[shape.label] * IDS_PER_LABEL + drawn[shape.label]
                drawn[shape.label] += 1
            details.outlines.append(Outline(shape.label, shape.polygon, number, facts))


def locate(path: Path, options: ReadOptions) -> Path | None:
    return find_root(path, "gtFine")


def splits(path: Path, options: ReadOptions) -> list[str]:
    return Folder(path).folders("gtFine")


def read(request: Request) -> Dataset:
    root, faults = Folder(request.path, request.options.follow_links), request.faults
    split = choose_split(root.folders("gtFine"), request.split, root.path)
    files = root.by_stem(f"gtFine/{split}", (".png", ".json"), faults)
    photo_root = _photo_root(root, request)
    photos = photo_root.by_stem(f"{_PHOTOS}/{split}", IMAGE_SUFFIXES, faults)
    kinds = (LABEL_IDS, INSTANCE_IDS)
    frames = sorted({s.removesuffix(kind) for s in files for kind in kinds if s.endswith(kind)})
    if not frames:
        raise DataError(f"no *{LABEL_IDS}.png is in here", file=root.path / "gtFine" / split)
    listed = _own_class_list(root, request.options)
    numbered = [root.media(path) for stem, path in files.items() if stem.endswith(INSTANCE_IDS)]
    # Some exporters fill `instanceIds` with bare labels.
    has_instances = any(not listed or _has_numbers(file) for file in numbered)
    offered = TASKS[: 1 + has_instances] if listed or not has_instances else TASKS
    task = request.choose_task(offered)
    classes, table = Classes.converted(CLASSES, False, "cityscapes"), _STANDARD_TABLE
    if listed:
        table = LabelTable({0: 0} | listed.labels_by_value(), "the class list has no labelId {}")
        classes = Classes.converted(listed.classes(), BACKGROUND in table.labels.values())
    unpack = None if task == "semantic" else _label_ids
    encoding = Encoding(table, unpack_labels=unpack, unpack_ids=_instance_ids)
    needs_label_ids = faults.goes_on and any(stem.endswith(LABEL_IDS) for stem in files)

    def sample(frame: str) -> Sample:
        label_ids, instance_ids = (
            root.media(files.get(frame + kind, f"gtFine/{split}/{frame}{kind}.png"))
            for kind in kinds
        )
        polygons = root.media(files[frame + POLYGONS]) if frame + POLYGONS in files else None
        is_compared = task != "semantic" and (frame + LABEL_IDS in files or needs_label_ids)
        return Sample(
            basename(frame),
            photo_root.media(photos.get(frame + PHOTO, f"{_PHOTOS}/{split}/{frame}{PHOTO}.png")),
            label_ids if task == "semantic" else instance_ids,
            instance_ids if has_instances else None,  # iIoU needs them for the semantic task too.
            image_id=basename(frame),
            encoding=encoding,
            details=partial(_details, faults.anew(), polygons, label_ids if is_compared else None),
            sidecar=polygons,
        )

    bare = sorted({stem.removesuffix(PHOTO) for stem in photos} - set(frames))
    unpaired = (photos.get(stem + PHOTO) or photos[stem] for stem in bare)
    photo_root.report_unpaired(unpaired, "map", faults)
    origin = Origin(
        location=str(root.path),
        split=split,
        has_instances=has_instances,
        uncarried=(f"{plural(len(bare), 'image')} with no mask ({listing(bare)})",) * bool(bare),
        inputs=(root.path / "gtFine",),
        files=(root.media(_OWN_LABELS),) if listed and request.options.class_list is None else (),
    )
    return Dataset(classes, Listed(list(map(sample, frames))), task, "map", origin)


def _has_numbers(instance_ids: Media) -> bool:
    with suppress(DataError):  # It is reported in its turn.
        return bool(instance_ids.plane().max() >= IDS_PER_LABEL)
    return False


def _own_class_list(root: Folder, options: ReadOptions) -> ClassList | None:
    """CVAT exports any labels in this layout, and lists them, from the labelId 0 on."""
    if options.class_list is not None:
        listed = given_class_list(options.class_list).numbered()
    elif _OWN_LABELS in root.files("", (".txt",)):
        listed = given_class_list(root.path / _OWN_LABELS).numbered_from(0)
    else:
        return None
    theirs, ours = (
        [(c.id, re.sub(r"[ _]", "", c.name.casefold())) for c in classes[:LAST_ID]]
        for classes in (listed.classes(), CLASSES)
    )
    return None if theirs == ours else listed


def _photo_root(root: Folder, request: Request) -> Folder:
    """The photos are a download of their own, which unpacks into a folder of its own."""
    if request.options.media_root is not None:
        given = local_only(request.options.media_root)
        return root.unless_given(find_root(given, _PHOTOS) or given)
    if _PHOTOS in root.folders():
        return root
    return root.unless_given(find_root(request.given, _PHOTOS) or find_root(root.path, _PHOTOS))


class CityscapesWriter(Writer):
    tasks = ("panoptic", "instance", "semantic")
    splits_go = "together"

    @cached_property
    def label_ids(self) -> list[int]:
        """The labelId of the background, of each class, and last of void."""
        names = {c.name: c.name.casefold().replace("_", " ") for c in self.dataset.categories}
        if unknown := [f"`{name}`" for name, plain in names.items() if plain not in _LABEL_IDS]:
            raise UsageError(
                f"Cityscapes has a fixed list of labels, without {listing(unknown)}",
                hint="--to coco-panoptic and --to masks take any classes",
            )
        ids = (_LABEL_IDS[plain] for plain in names.values())
        return [0, *(label_id if label_id <= LAST_ID else 0 for label_id in ids), 0]

    def write(self, read: Annotations, stem: str) -> str:
        found, stem = read.segmentation, self._in_its_city(stem)
        self.output.add_image(
            f"leftImg8bit/{stem}{PHOTO}{image_suffix(read.sample)}", read.sample.image
        )
        labels = found.runs.paint(np.array(self.label_ids)[found.runs.table.labels])
        self.output.write_map(f"gtFine/{stem}{LABEL_IDS}", labels)
        if self.dataset.task != "semantic":
            ids = encode_cityscapes(labels, self._numbers(read, found))
            self.output.write_map(f"gtFine/{stem}{INSTANCE_IDS}", ids)
        read.losses["pixels of background written as unlabeled"] += found.pixels_labelled(0)
        read.losses["pixels of void borders left out"] += found.border_pixels(on_void=False)
        is_native = self.origin == "cityscapes"
        if is_native and (read.details.outlines or read.details.attributes):
            objects = [
                {"label": self._now(each.name), "polygon": _whole(each.polygon)} | each.attributes
                for each in read.details.outlines
            ]
            document = msgspec.json.encode(read.details.attributes | {"objects": objects})
            self.output.write(f"gtFine/{stem}{POLYGONS}.json", msgspec.json.format(document))
        kept = ("source_id", "outlines", "image") if is_native else ()
        note_losses(read, found.segments, *kept)
        return stem

    def _now(self, label: str) -> str:
        """What has become of a polygon's label. A crowd's ends in `group`."""
        name, renamed = label.removesuffix("group"), self.dataset.origin.renamed
        if name not in renamed:
            return label
        return now + label[len(name) :] if (now := renamed[name]) else "unlabeled"

    @classmethod
    def holds(cls, dataset: Dataset) -> bool:
        return dataset.classes.protocol == "cityscapes"

    def keep(self, sample: Sample, stem: str) -> str:
        stem = self._in_its_city(stem)
        self.output.keep(f"leftImg8bit/{stem}{PHOTO}", sample.image)
        self.output.keep(f"gtFine/{stem}{POLYGONS}", sample.sidecar)
        assert sample.labels is not None
        for kind in LABEL_IDS, INSTANCE_IDS:
            path = re.sub(rf"({LABEL_IDS}|{INSTANCE_IDS})(?=\.\w+$)", kind, sample.labels.path)
            self.output.keep(f"gtFine/{stem}{kind}", replace(sample.labels, path=path))
        return stem

    def _in_its_city(self, stem: str) -> str:
        name = stem.replace("/", "_")
        return f"{self.split}/{name.partition('_')[0] or '_'}/{name}"

    def _numbers(self, read: Annotations, found: Segmentation) -> Integers:
        """Each pixel's number within its label, from 1. Crowds and stuff have 0."""
        groups: dict[int, list[int]] = {}
        for position, segment in enumerate(found.segments):
            label_id = self.label_ids[segment.label]
            if segment.id and not segment.crowd and read.classes.is_thing[segment.label]:
                if label_id and CLASSES[label_id - 1].thing:
                    groups.setdefault(label_id, []).append(position)
                else:
                    read.losses["instances merged, as their label has none in Cityscapes"] += 1
        numbers: Counter[int] = Counter()
        for label_id, positions in groups.items():
            if len(positions) > IDS_PER_LABEL:
                raise read.sample.error(
                    f"a label can have {IDS_PER_LABEL:,} instances, not {len(positions):,}"
                )
            segments = (found.segments[position] for position in positions)
            own = ((each.source_id or each.id) - label_id * IDS_PER_LABEL + 1 for each in segments)
            assigned = assign_numbers(own, range(1, IDS_PER_LABEL + 1))
            numbers.update(dict(zip(positions, assigned, strict=True)))
        return found.paint([numbers[position] for position in range(len(found.segments))])

    def finish(self, results: Iterator[str]) -> list[str]:
        own = ("id", "thing", "supercategory", "color", "scored")
        return self.uncarried(*(own if self.origin == "cityscapes" else ()))


def _whole(points: list[list[float]]) -> list[list[float]]:
    return [[int(x) if x == int(x) else x for x in point] for point in points]
