"""A sample once it has been read, in whichever form a job needs: maps, segments or objects."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from math import isfinite
from typing import Any, NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from dsdlkit.errors import DataError
from dsdlkit.findings import Rule
from dsdlkit.limits import COORDINATE
from dsdlkit.maps import (
    Rle,
    decode_rle,
    encode_polygons,
    encode_rles,
    pair_table,
    regions,
    rle_box,
)
from dsdlkit.maps.arrays import Column, Integers, Size
from dsdlkit.maps.polygons import draw_polygons
from dsdlkit.maps.rle import Spans, packed, unpack_rles
from dsdlkit.model.classes import Classes
from dsdlkit.model.labels import BACKGROUND, VOID
from dsdlkit.model.maps import NO_SEGMENT, Maps, Runs
from dsdlkit.model.objects import Z_ORDER, Object, paint, painted_maps
from dsdlkit.model.sample import Details, Sample

LOST_GROUND = "backgrounds that are a class or void, which only a label map could hold"
_ABOVE_ALL_IDS = 2**32


class ClassLists(NamedTuple):
    """What an image's annotators said of classes, beyond drawing their objects."""

    negative: Collection[int]
    """Those that it does not show."""
    not_exhaustive: Collection[int]
    """Those of which some objects were left out."""


class _Lists(msgspec.Struct):
    neg_category_ids: list[int]
    not_exhaustive_category_ids: list[int]


class Annotations:
    """A sample once its maps and objects have been read, in whichever form a job needs."""

    def __init__(self, sample: Sample, classes: Classes) -> None:
        self.sample, self.classes = sample, classes
        self.maps = sample.read_maps()
        self.objects = [] if sample.objects is None else [*iter(sample.objects)]

    @property
    def is_labelled(self) -> bool:
        """False for an image that nobody annotated, as in a test split."""
        return self.maps is not None or self.sample.objects is not None

    @property
    def is_map_form(self) -> bool:
        return self.maps is not None and self.maps.has_ids and not self.objects

    @cached_property
    def stated_size(self) -> Size | None:
        """The size that the annotations have. Bare polygons have none."""
        if self.maps:
            return self.maps.size
        return self.sample.size or self.sample.size_of_masks(self.objects)

    @cached_property
    def size(self) -> Size:
        """The photo is opened only if the annotations do not tell."""
        if self.stated_size:
            return self.stated_size
        if self.sample.image is None:
            raise self.sample.error("nothing tells its size")
        return self.sample.image.photo_size()

    def check_size(self, photo: Size | None) -> None:
        """Refuse annotations that are not the size of their photo, or the size that is stated."""
        sample, code = self.sample, Rule.SIZE_MISMATCH.code
        if photo and not (self.maps or sample.size):
            self.size = photo
        for height, width in filter(None, (photo, sample.size)):
            if (height, width) != self.size:
                sizes = f"{self.size[1]}x{self.size[0]}, but the image is {width}x{height}"
                if self.maps:
                    raise DataError(f"this map is {sizes}", file=self.maps.files[0], code=code)
                raise sample.error(f"its size is given as {sizes}", code=code)

    @cached_property
    def rles(self) -> list[Rle]:
        """The mask of each of `objects`."""
        return list(map(packed, self.spans))

    @cached_property
    def spans(self) -> list[Spans]:
        """The same, unpacked. They are made together, which is far quicker than one by one."""
        if not (objects := self.objects):
            return []
        (height, width), rles = self.size, [each.mask for each in objects if each.mask]
        polygons = [each.polygon or [] for each in objects if not each.mask]
        try:
            unpacked = unpack_rles(rles) if rles else []
            drawn = draw_polygons(polygons, height, width) if polygons else []
        except DataError:
            for each in objects:  # One by one, the error says where.
                self.sample.rle_of(each, self.size)
            raise
        masks = unpacked or drawn
        if unpacked and drawn:
            kinds = iter(drawn), iter(unpacked)
            masks = [next(kinds[bool(each.mask)]) for each in objects]
        for each, mask in zip(objects, masks, strict=True):
            if not mask.area or mask.height != height or mask.width != width:
                self.sample.rle_of(each, self.size)  # It refuses another size, and a bare box.
        return masks

    @cached_property
    def details(self) -> Details:
        return self.sample.read_details(self.maps)

    @property
    def losses(self) -> Counter[str]:
        return self.details.losses

    def checked(self) -> ClassLists:
        """LVIS's lists, as labels. An id that no class has cannot be predicted anyway."""
        try:
            lists = msgspec.convert(self.details.attributes, _Lists, strict=False)
        except msgspec.ValidationError as error:
            message = f"the protocol lvis needs each image's class lists: {error}"
            raise self.sample.error(
                message, "to score without them, pass --protocol coco"
            ) from None
        ids, labels = msgspec.structs.astuple(lists), self.classes.labels_by_id
        return ClassLists(*({labels[n] for n in listed if n in labels} for listed in ids))

    @cached_property
    def numbered(self) -> list[Object]:
        """`objects`, each with the id that it has in `flat`."""
        first = 1 + (_ABOVE_ALL_IDS if self.maps and self.maps.has_ids else 0)
        return [each.but(id=number) for number, each in enumerate(self.objects, start=first)]

    @cached_property
    def flat(self) -> Maps:
        """The maps, with the objects painted in: as they were drawn, or else small over large."""
        return self.painted(ids_only=False)

    @cached_property
    def _heights(self) -> list[Any]:
        heights = [each.attributes.get(Z_ORDER) for each in self.objects]
        return heights if all(isinstance(each, int) for each in heights) else []

    def painted(self, *, ids_only: bool) -> Maps:
        """With `ids_only`, a label map keeps its labels under the objects."""
        if self.maps and not self.objects:
            return self.maps if self.sample.objects is None else replace(self.maps, has_ids=True)
        top = self._as_maps(self.numbered, self.spans, self._heights)
        if self.maps:
            return self.maps.under(top, ids_only=ids_only, is_drawn=bool(self._heights))
        if dropped := [each.but(id=0) for each in self.sample.dropped or ()]:
            rles = [self.sample.rle_of(each, self.size) for each in dropped]
            return self._as_maps(dropped, rles).under(top)
        return top

    def _as_maps(
        self, objects: Sequence[Object], masks: Sequence[Rle | Spans], heights: Sequence[int] = ()
    ) -> Maps:
        with self.sample.blamed():
            canvas = paint(masks, self.size, heights)
        file = self.sample.file or self.sample.name
        return painted_maps(objects, canvas, file, 0 if self.maps else self.sample.ground)

    def labels(self, values: Column | None = None) -> Integers:
        """The label map, or else the objects painted. `values` gives each label's, void's last."""
        runs = (self.maps or self.flat).runs()
        labels = runs.table.labels
        if values is None:
            return runs.paint(np.where(labels == VOID, self.classes.void or 0, labels))
        return runs.paint(values[labels])

    def in_maps(self) -> list[Object]:
        """The things that only the maps hold, each with its mask: numbered ones, then crowds."""
        if self.maps is None:
            return []
        runs = self.flat.runs()
        found = self.flat.segments(runs.table, self.classes.is_thing)
        own = [each.id for each in self.numbered]
        chosen = self.classes.is_thing[found.labels] & ~np.isin(found.ids, own)
        rles = encode_rles(
            runs.paint(np.where(np.append(chosen, False)[found.owners], found.owners + 1, 0))
        )
        rows = zip(
            *(column.tolist() for column in (found.ids, found.labels, found.crowds)), strict=True
        )
        things = [
            Object(label, rles[position], self.flat.scores.get(number), crowd, id=number)
            for position, (number, label, crowd) in enumerate(rows, start=1)
            if position in rles
        ]
        return sorted(things, key=lambda each: (not each.id, each.id, each.label))

    def instances(self) -> "Instances":
        """Every object and crowd, whichever form it is stored in."""
        own = map(lambda each, rle: each.but(mask=rle), self.objects, self.rles)
        things = [each for each in own if self.classes.is_thing[each.label]]
        return Instances([*things, *self.in_maps()], self)

    @cached_property
    def segmentation(self) -> "Segmentation":
        """`flat` as a list of segments with their facts. What painting loses is counted."""
        found = Segmentation.of(self.flat, [*self.details.segments, *self._painted()], self.classes)
        self.losses["pixels of instances left out for having no class"] += found.classless
        return found

    def runs(self) -> Runs:
        """`flat` for a writer of label maps alone, with the losses of painting counted."""
        return self.segmentation.runs if self.objects else self.flat.runs()

    def as_objects(self, *, keeps_label_map: bool) -> list[Object]:
        """The things, each with a mask of its own and a box. What that leaves behind is counted."""
        own = list(map(self._completed, self.objects))
        if self.maps is None:
            self.losses[LOST_GROUND] += self.sample.ground != BACKGROUND
            return own
        if self.sample.objects is not None:
            self.losses["label maps left out"] += not keeps_label_map
            crowds = [] if keeps_label_map else self.in_maps()
            return own + [each.but(id=0, bbox=list(rle_box(each.mask))) for each in crowds]
        found, is_thing = self.segmentation, self.classes.is_thing
        areas = [
            area if is_thing[each.label] else None
            for each, area in zip(found.segments, found.areas, strict=True)
        ]
        things = found.with_masks([at for at, area in enumerate(areas) if area], as_polygons=True)
        self.losses["objects left out for having no pixels"] += areas.count(0)
        self.losses["pixels of void borders left out"] += found.border_pixels(on_void=False)
        if not keeps_label_map:
            self.losses["pixels of stuff left out"] += sum(found.areas) - sum(filter(None, areas))
            self.losses["void pixels left out"] += found.pixels_labelled(VOID)
        return [
            each.but(source_id=each.id or None) if each.source_id is None else each
            for each in things.values()
        ]

    def _completed(self, each: Object) -> Object:
        """An object with its mask checked, and with a box."""
        rings = each.polygon or []
        with self.sample.blamed(each):
            if any(len(ring) % 2 for ring in rings):
                raise DataError("a polygon has an odd number of coordinates")
            if not isfinite(sum(map(sum, (*rings, each.bbox or [], [each.area or 0])))):
                raise DataError("a coordinate or an area is not finite")
            if any(max(map(abs, ring), default=0) > COORDINATE.value for ring in rings):
                raise COORDINATE.exceeded("a polygon's coordinate")
        if not each.mask and each.bbox is not None:
            return each
        rle = self.sample.rle_of(each, self.size)
        return each.but(mask=each.mask and rle, bbox=each.bbox or list(rle_box(rle)))

    def _painted(self) -> list[Object]:
        if not self.objects:
            return []
        visible = {row[0]: row[1] for row in pair_table(self.flat.planes[-1]).rows()}
        painted = []
        for number, (each, mask) in enumerate(zip(self.numbered, self.spans, strict=True), start=1):
            covered = mask.area - visible.get(number, 0)
            self.losses[
                f"pixels covered by {'higher' if self._heights else 'smaller'} objects"
            ] += covered
            self.losses["objects covered entirely"] += covered > 0 and number not in visible
            self.losses["polygons replaced by their pixels"] += bool(each.polygon and not each.mask)
            # The stored area and box describe the whole mask.
            stale = {"area": None, "bbox": None} if covered else {}
            painted.append(each.but(mask=None, polygon=None, **stale))
        return painted


class Segmentation(NamedTuple):
    """Maps as segments that can be painted again with other values."""

    runs: Runs
    segments: list[Object]
    """Those that the source lists, in its order, and then the rest."""
    areas: list[int]
    """The pixels of each. A listed segment may have none."""
    owners: Column
    """For each row of their table, the position of its segment, or `NO_SEGMENT`."""
    classless: int
    """The pixels of ids that have no class."""

    @classmethod
    def of(cls, maps: Maps, listed: Sequence[Object], classes: Classes) -> "Segmentation":
        runs = maps.runs()
        found = maps.segments(runs.table, classes.is_thing)
        by_key = {each.id or -each.label: each for each in listed}
        areas, keys, classless = dict.fromkeys(by_key, 0), [], 0
        for number, label, area, crowd in zip(
            *(column.tolist() for column in found[:4]), strict=True
        ):
            keys.append(key := number or -label)
            if not label:
                classless += area
                continue
            known = by_key.get(key) or Object(label, id=number)
            by_key[key], areas[key] = known.but(label=label, crowd=known.crowd or crowd), area
        places = {key: place for place, key in enumerate(by_key) if areas[key]}
        owners = np.array([*(places.get(key, NO_SEGMENT) for key in keys), NO_SEGMENT])[
            found.owners
        ]
        return cls(runs, list(by_key.values()), list(areas.values()), owners, classless)

    def paint(self, values: Sequence[int], *, border: int = 0) -> Integers:
        """A map with one value for each segment, `border` where the id is void, and else 0."""
        by_row = np.array([*values, 0], np.int64)[self.owners]
        return self.runs.paint(np.where(self.runs.table.ids == VOID, border, by_row))

    def pixels_labelled(self, label: int) -> int:
        labels, _, counts = self.runs.table
        return int(counts[labels == label].sum())

    def border_pixels(self, *, on_void: bool) -> int:
        labels, ids, counts = self.runs.table
        return int(counts[(ids == VOID) & ((labels == VOID) == on_void)].sum())

    def with_masks(self, chosen: Sequence[int], *, as_polygons: bool) -> dict[int, Object]:
        """The segments at some positions, with polygons where those can hold them, else RLE."""
        if not chosen:
            return {}
        numbers = np.zeros(len(self.segments), np.int64)
        numbers[chosen] = np.add(chosen, 1)
        owners = self.paint(numbers.tolist())
        found, rles, masked = regions(owners), None, {}
        for position in chosen:
            segment, rings, rle = self.segments[position], None, None
            x, y, width, height = box = found[position + 1].box
            if as_polygons and not segment.crowd:
                rings = encode_polygons(
                    owners[y : y + height, x : x + width] == position + 1, (x, y)
                )
            if rings is None:
                rles = rles or encode_rles(owners)
                rle = rles[position + 1]
            masked[position] = segment.but(bbox=segment.bbox or list(box), polygon=rings, mask=rle)
        return masked


@dataclass(frozen=True, eq=False)
class Instances:
    """An image's objects as arrays. Masks are held as RLE, and decoded when they are asked for."""

    objects: list[Object] = field(repr=False)
    source: Annotations = field(repr=False)
    """What they were read from, where a metric finds void and the like."""

    @property
    def size(self) -> Size:
        return self.source.size

    def __len__(self) -> int:
        return len(self.objects)

    @property
    def labels(self) -> NDArray[np.int64]:
        """Class indices, counted from 1."""
        return np.array([each.label for each in self.objects], np.int64)

    @property
    def crowds(self) -> NDArray[np.bool_]:
        return np.array([each.crowd for each in self.objects], np.bool_)

    @property
    def boxes(self) -> NDArray[np.int64]:
        """The x, y, width and height around each mask."""
        return np.array([rle_box(each.mask) for each in self.objects], np.int64).reshape(-1, 4)

    def mask(self, index: int) -> NDArray[np.bool_]:
        return np.ascontiguousarray(decode_rle(self.objects[index].mask))

    @property
    def masks(self) -> NDArray[np.bool_]:
        """All of them, of shape (instances, height, width)."""
        masks = np.zeros((len(self), *self.size), np.bool_)
        for mask, each, (x, y, width, height) in zip(masks, self.objects, self.boxes, strict=True):
            box = np.s_[y : y + height, x : x + width]
            mask[box] = decode_rle(each.mask)[box]  # Transposing only the box is much quicker.
        return masks
