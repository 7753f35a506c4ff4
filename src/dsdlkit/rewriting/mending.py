"""The repairs of one sample: of its paths, photos, maps and objects, in whichever format."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from math import ceil, inf, isfinite
from operator import mul, sub
from posixpath import splitext
from typing import NamedTuple

import numpy as np

from dsdlkit.errors import DataError, Safety
from dsdlkit.maps import (
    Region,
    check_rle,
    decode_map,
    decode_palette,
    pair_table,
    png,
    polygons_to_rle,
    read_photo,
    regions,
    rle_area,
    rle_box,
)
from dsdlkit.maps.arrays import Integers, Size
from dsdlkit.maps.orientation import UPRIGHT
from dsdlkit.model.labels import VOID, Encoding
from dsdlkit.model.maps import distinct_values
from dsdlkit.model.media import Media
from dsdlkit.model.objects import SIZE_BUCKETS, Object
from dsdlkit.model.sample import Sample
from dsdlkit.validation import repairs
from dsdlkit.validation.rules.fields import shown
from dsdlkit.validation.rules.geometry import ROUNDING
from dsdlkit.validation.rules.palettes import (
    GREY_STEP,
    Palette,
    TruePalette,
    moved_greys,
    packed_palette,
)
from dsdlkit.validation.rules.photos import is_rescaled, size_text

Ring = list[float]
"""As `[x, y, x, y, ...]`."""


class Repair(NamedTuple):
    """One thing that `fix` changed."""

    where: str
    what: str
    fix: Safety

    def __str__(self) -> str:
        return f"{self.where}: {self.what}"


@dataclass
class Seen:
    """What only all samples together can settle."""

    palettes: defaultdict[str, Counter[Palette]] = field(
        default_factory=lambda: defaultdict(Counter)
    )
    """By field."""
    pixels: defaultdict[str, set[int]] = field(default_factory=lambda: defaultdict(set))
    """By domain, like `indices`."""
    indices: defaultdict[str, set[int]] = field(default_factory=lambda: defaultdict(set))
    """The labels that are written as numbers."""

    def merge(self, later: "Seen") -> None:
        for name, parts in vars(later).items():
            for key, part in parts.items():
                getattr(self, name)[key].update(part)


@dataclass(frozen=True)
class Plan:
    allowed: tuple[Safety, ...]
    needs_boxes: bool = False
    """Whether every object is to have a box and an area."""
    palettes: Mapping[str, TruePalette] = field(default_factory=dict)
    pixels_from_0: frozenset[str] = frozenset()
    """The domains whose classes the maps count from 0. So for the next, and labels."""
    indices_from_0: frozenset[str] = frozenset()


@dataclass
class OpenMap:
    file: Media
    values: Integers
    palette: Integers | None = None
    is_changed: bool = False

    @property
    def size(self) -> Size:
        height, width = self.values.shape
        return height, width

    def become(self, values: Integers, palette: Integers | None = None) -> None:
        self.values, self.palette, self.is_changed = values, palette, True

    def renumber(self, new: Mapping[int, int], palette: Integers | None = None) -> None:
        old, places = np.unique(self.values, return_inverse=True)
        numbers = np.array([new.get(each, each) for each in old.tolist()], np.int32)
        self.become(numbers[places].reshape(self.size), palette)


@dataclass
class Mender:
    """What it cannot read, it leaves as it is."""

    plan: Plan
    seen: Seen = field(default_factory=Seen)
    changes: list[Repair] = field(default_factory=list)
    only_lists: bool = False
    """Whether nobody will use the result, so that no photo need be encoded."""

    def may(self, fix: Safety, where: str, what: str) -> bool:
        """Whether to make a change, which is then listed."""
        if fix in self.plan.allowed:
            self.changes.append(Repair(where, what, fix))
        return fix in self.plan.allowed

    def sample(self, sample: Sample, name: str) -> Sample:
        """One of a format other than DSDL. Its reader has mended what it alone can."""
        encoding = sample.encoding
        faults = [e for e in sample.faults if not (e.fix and self.may(e.fix, name, mended(e)))]
        image, labels, ids = (
            each and self.found(each) for each in (sample.image, *sample.map_files())
        )
        label_map = id_map = None
        if labels and encoding:
            label_map = id_map = self.label_map(labels, encoding, "labels")
            if sample.instances is not sample.labels:
                id_map = self.instance_map(ids, encoding) if ids else None
        maps, size = [each for each in (label_map, id_map) if each], sample.size
        with suppress(DataError):
            size = size or sample.size_of_masks(list(sample.objects or ()))
        if image:
            image, actual = self.photo(image, maps[0].size if maps else size)
            size = actual if size in (None, actual) else None
        for each in maps if size else ():
            self.fit(each, size or each.size)
        labels, ids = _media_of(label_map, labels), _media_of(id_map, ids)
        objects = (self._object(each, size, name) for each in sample.objects or ())
        result = sample.but(
            image=image,
            labels=labels,
            instances=labels if sample.instances is sample.labels else ids,
            objects=None if sample.objects is None else list(filter(None, objects)),
            segments=self._segments(sample.segments, id_map, name),
            faults=faults,
        )
        with suppress(DataError):
            if self.only_lists and sample.details:
                for error in sample.details(result.read_maps()).mended:
                    self.may(error.fix or "safe", error.place, mended(error))
        return result

    def _object(self, each: Object, size: Size | None, name: str) -> Object | None:
        where = name if each.source_id is None else f"{name}, annotation {each.source_id}"
        is_needed = self.plan.needs_boxes
        measured = self.measured(each, size, where, needs_box=is_needed, needs_area=is_needed)
        if measured is None:
            return None
        for fact, value in ("a box", measured.bbox), ("an area", measured.area):
            if is_needed and value is None:  # With no mask to measure, the writer supplies it.
                self.may("safe", where, f"{fact}, since its format asks for one")
        return measured.but(polygon=each.polygon and self.rings(each.polygon, where))

    def _segments(self, listed: Sequence[Object], ids: OpenMap | None, name: str) -> list[Object]:
        is_measured = self.plan.needs_boxes or any(each.bbox for each in listed)
        drawn = regions(ids.values) if ids and is_measured else {}
        return [self._segment(e, drawn[e.id], name) if e.id in drawn else e for e in listed]

    def _segment(self, each: Object, drawn: Region, name: str) -> Object:
        """Its map settles its area exactly, and no score reads the stored one."""
        where, is_needed = f"{name}, segment {each.id}", self.plan.needs_boxes
        if each.bbox or is_needed:
            each = each.but(bbox=self._box(each.bbox, list(drawn.box), where))
        if is_needed and each.area != drawn.area:
            before = "" if each.area is None else f", in place of {each.area:,.10g}"
            self.may("safe", where, f"the area of its mask, {drawn.area:,}{before}")
            each = each.but(area=drawn.area)
        return each

    def found(self, file: Media) -> Media:
        if file.is_there or not (other := file.respelled()):
            return file
        self.may("safe", other.name, f"named as it is on disk, and not `{file.path}`")
        return other

    def photo(self, file: Media, annotated: Size | None) -> tuple[Media, Size | None]:
        """Also gives its size. Unless its annotations fit, nothing tells which way is up."""
        with suppress(DataError):
            photo = read_photo(data := file.read())
            size = photo.size(annotated)
            is_turned = photo.orientation != UPRIGHT and annotated in (None, size)
            if not (is_turned and repairs.can_be_set_upright(data)):
                return file, size
            is_as_stored = read_photo(data, check=True).orientation_under(annotated) == UPRIGHT
            self.may(
                "safe",
                file.name,
                "without its EXIF orientation" if is_as_stored else "turned as EXIF says, as a PNG",
            )
            if self.only_lists:
                return file, size
            content = repairs.upright_photo(data, annotated)
            is_renamed = content.startswith(png.SIGNATURE) != data.startswith(png.SIGNATURE)
            path = splitext(file.path)[0] + ".png" if is_renamed else file.path
            return Media(None, path, content=content), size
        return file, None

    def label_map(self, file: Media, encoding: Encoding, name: str) -> OpenMap | None:
        """`name` is its field's."""
        with suppress(DataError):
            if file.is_array:
                return OpenMap(file, file.plane())
            found = repairs.mended_map(data := file.read(), encoding)
            if found and self.may(found.fix, file.name, found.what):
                return OpenMap(file, found.values, is_changed=True)
            if encoding.read_labels:
                opened = OpenMap(file, np.asarray(encoding.read_labels(data)))
                if repairs.holds_classes(encoding) and not _holds_indices(data, opened, encoding):
                    self.may("safe", file.name, "one index for each pixel, in place of its colour")
                return opened
            opened = OpenMap(file, decode_map(data), decode_palette(data))
            if opened.palette is not None and opened.values.itemsize == 1:
                self._reorder(opened, packed_palette(opened.palette.tobytes()), encoding, name)
            return opened
        return None

    def _reorder(self, opened: OpenMap, colours: Palette, encoding: Encoding, name: str) -> None:
        held = [index for index in distinct_values(opened.values) if index < len(colours)]
        if moved_greys(colours, held, encoding.table.labels):
            self.may("safe", opened.file.name, "its palette's greys, in place of their indices")
            opened.renumber({index: colours[index] // GREY_STEP for index in held})
            return
        self.seen.palettes[name][colours] += 1
        true = self.plan.palettes.get(name)
        indices = (true and true.indices(colours, held)) or {}
        is_moved = any(old != new for old, new in indices.items())
        if true and is_moved and self.may(true.fix, opened.file.name, "the others' palette order"):
            opened.renumber(indices, np.array([list(each.to_bytes(3)) for each in true.colours]))

    def count_from_1(self, opened: OpenMap, encoding: Encoding, domain: str) -> None:
        known, held = encoding.table.labels, distinct_values(opened.values)
        self.seen.pixels[domain].update(known.get(value, value) for value in held)
        if domain in self.plan.pixels_from_0 and self.may(
            "unsafe", opened.file.name, "1 added to each class"
        ):
            palette = opened.palette
            opened.renumber(
                {value: value + 1 for value in held if value >= 0 and known.get(value) != VOID},
                None if palette is None else np.vstack([palette[:1], palette[:254], palette[255:]]),
            )

    def instance_map(self, file: Media, encoding: Encoding | None) -> OpenMap | None:
        with suppress(DataError):
            if encoding and encoding.read_ids:
                return OpenMap(file, file.plane(encoding.read_ids))
            found = repairs.mended_map(data := file.read(), None)
            if found and self.may(found.fix, file.name, found.what):
                return OpenMap(file, found.values, is_changed=True)
            return OpenMap(file, decode_map(data), decode_palette(data))
        return None

    def fit(self, opened: OpenMap, size: Size) -> None:
        what = f"resized from {size_text(opened.size)} to its photo's {size_text(size)}"
        if is_rescaled(opened.size, size) and self.may("unsafe", opened.file.name, what):
            opened.become(repairs.resized(opened.values, size), opened.palette)

    def rings(self, rings: list[Ring], where: str, *, may_be_short: bool = True) -> list[Ring]:
        """Without those that cover nothing. If that is all of them, a score still counts it."""
        kept = [ring for ring in rings if not covers_nothing(ring)]
        kept = kept or [ring for ring in rings if may_be_short or len(ring) >= 6]
        if len(kept) < len(rings):
            self.may(
                "safe", where, f"without the rings that cover nothing: {len(rings) - len(kept)}"
            )
        return kept

    def measured(
        self, each: Object, size: Size | None, where: str, *, needs_box: bool, needs_area: bool
    ) -> Object | None:
        """With the box and the area of its mask. None for an object that is removed."""
        rings = each.polygon or []
        if any(len(ring) % 2 or not isfinite(sum(ring)) for ring in rings):
            return each
        drawn = [ring for ring in rings if not covers_nothing(ring)]
        if not (drawn or each.mask):
            return (
                None
                if any(rings) and self.may("unsafe", where, "removed, since it covers nothing")
                else each
            )
        with suppress(DataError):
            rle = check_rle(each.mask) if each.mask else size and polygons_to_rle(drawn, *size)
            if not (drawn or rle_area(each.mask)):
                return each
            whole: list[float] = _around(drawn) if drawn else list(rle_box(each.mask))
            true = _clipped(whole, size)
            if (each.bbox is not None or needs_box) and not _is_near(each.bbox, whole):
                each = each.but(bbox=self._box(each.bbox, true, where))
            if rle and (each.area is not None or needs_area):
                each = each.but(area=self._area(each.area, rle_area(rle), sum(true[2:]), where))
        return each

    def _box(self, box: Sequence[float] | None, true: list[float], where: str) -> list[float]:
        if box and _is_near(box, true):
            return list(box)
        before = f", in place of {shown(box)}" if box else ""
        self.may("safe", where, f"the box of its mask, {shown(true)}{before}")
        return true

    def _area(self, area: float | None, pixels: int, tolerance: float, where: str) -> float | None:
        """Tools differ by half a pixel along the outline. Another size bucket changes a score."""
        if area is None:
            self.may("safe", where, f"the area of its mask, {pixels:,}")
            return pixels
        is_alike = area >= 0 and all(np.sign(area - e) == np.sign(pixels - e) for e in SIZE_BUCKETS)
        what = f"the area of its mask, {pixels:,}, in place of {area:,.10g}"
        is_stale = area < 0 or not abs(area - pixels) <= tolerance
        return (
            pixels if is_stale and self.may("safe" if is_alike else "unsafe", where, what) else area
        )


def mended(error: DataError) -> str:
    """A reader's fault, as a change."""
    return f"{error.message}, so {error.repair}"


def _media_of(opened: OpenMap | None, otherwise: Media | None) -> Media | None:
    is_changed = opened and opened.is_changed
    return (
        Media(None, opened.file.name, content=opened.values) if opened and is_changed else otherwise
    )


def _holds_indices(data: bytes, opened: OpenMap, encoding: Encoding) -> bool:
    """Whether a plain loader would find the same classes in it."""
    with suppress(DataError):
        known, pairs = encoding.table.labels, pair_table(decode_map(data), opened.values).rows()
        return all(known.get(index) == known.get(value) for index, value, _ in pairs)
    return False


def covers_nothing(ring: Ring) -> bool:
    if len(ring) % 2 or len(ring) < 6:
        return not len(ring) % 2
    x, y = ring[::2], ring[1::2]
    twice_area = sum(map(mul, x, y[1:] + y[:1])) - sum(map(mul, y, x[1:] + x[:1]))
    # A figure of eight has no area either, and even a line may get a pixel by rounding.
    with suppress(DataError):
        if abs(twice_area) < 1e-6:
            return not rle_area(
                polygons_to_rle([ring], *(ceil(max(0, *each)) + 1 for each in (y, x)))
            )
    return False


def _around(rings: list[Ring]) -> list[float]:
    x, y = ([number for ring in rings for number in ring[axis::2]] for axis in (0, 1))
    return [min(x), min(y), round(max(x) - min(x), 6), round(max(y) - min(y), 6)]


def _clipped(box: list[float], size: Size | None) -> list[float]:
    """A box that lies wholly outside the image stays as it is."""
    (x, y, width, height), (most_y, most_x) = box, size or (inf, inf)
    left, top = max(x, 0), max(y, 0)
    across, down = min(x + width, most_x) - left, min(y + height, most_y) - top
    return [left, top, round(across, 6), round(down, 6)] if min(across, down) > 0 else box


def _is_near(box: Sequence[float] | None, true: list[float]) -> bool:
    if not box or len(box) != len(true) or min(box[2:]) < 0:
        return False
    x, y, width, height = map(sub, box, true)
    return all(abs(each) < ROUNDING for each in (x, y, x + width, y + height))
