"""One image and its annotations, as a dataset of any format describes them."""

import os
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

from numpy.typing import ArrayLike, NDArray

from dsdlkit.errors import DataError, Position, UsageError
from dsdlkit.findings import Rule
from dsdlkit.maps import (
    Photo,
    Rle,
    check_rle,
    encode_map,
    pair_table,
    polygons_to_rle,
    read_photo,
)
from dsdlkit.maps.arrays import Size
from dsdlkit.model.classes import Attributes
from dsdlkit.model.labels import BACKGROUND, VOID, Encoding, LabelTable
from dsdlkit.model.maps import Maps
from dsdlkit.model.media import Media
from dsdlkit.model.objects import Object, Outline, facts_by_id, paint, painted_maps

if TYPE_CHECKING:
    from dsdlkit.model.structs import Stored

BoxOnly = Literal["skip", "fill"]
Given: TypeAlias = "Media | str | os.PathLike[str] | bytes | ArrayLike | None"
_ONLY_BACKGROUND = Encoding(LabelTable({0: BACKGROUND}))


@dataclass(slots=True)
class Details:
    """What a conversion must keep, and no score depends on."""

    attributes: Attributes = field(default_factory=dict)
    segments: list[Object] = field(default_factory=list)
    """Facts on the segments of the maps, each known by its `label` and `id`."""
    parts: list[Object] = field(default_factory=list)
    outlines: list[Outline] = field(default_factory=list)
    losses: Counter[str] = field(default_factory=Counter)
    """How much was lost or changed: `{"pixels covered by smaller objects": 7}`."""
    faults: list[DataError] = field(default_factory=list)
    """What validation reports of them, although a conversion gets by."""
    mended: list[DataError] = field(default_factory=list)
    """Those that were repaired instead, since the reader was told to."""


class LazyObjects(Sequence[Object]):
    """Objects that are worked out each time, so that a sample stays light until it is read."""

    def __init__(self, read: Callable[[], list[Object]]) -> None:
        self._read = read

    def __iter__(self) -> Iterator[Object]:
        return iter(self._read())

    def __len__(self) -> int:
        return len(self._read())

    def __getitem__(self, index: Any) -> Any:
        return self._read()[index]


@dataclass(frozen=True, init=False, eq=False)
class Sample:
    """One image. It reads no file until it is asked to.

    `image`, `labels` and `instances` are each a path, a file's bytes or an array. The other
    arguments after `attributes` are for readers.
    """

    name: str
    """What predictions are paired by: the image's name, without a suffix."""
    image: Media | None
    labels: Media | None
    """The label map: class indices from 1, with 0 for the background."""
    instances: Media | None
    """The instance map. Where one file holds both, it is `labels` itself."""
    objects: Sequence[Object] | None
    """Those with masks of their own. None where the image is not annotated in that way."""
    segments: Sequence[Object]
    """Facts on the ids of the instance map, such as which are crowds."""
    dropped: Sequence[Object] | None = field(repr=False)
    """Where there is no label map, the objects whose class has become void or the background."""
    size: Size | None
    """The height and width, where the annotations state them."""
    image_id: int | str | None
    attributes: Attributes
    encoding: Encoding | None = field(repr=False)
    file: str | None = field(repr=False)
    """Where it is written."""
    details: Callable[[Maps | None], Details] | None = field(repr=False)
    """Reads what else its source says, which may take more files."""
    sidecar: Media | None = field(repr=False)
    """The file of its own that `details` reads."""
    stored: "Stored | None" = field(repr=False)
    """The value that a DSDL file has for it."""
    positions: Mapping[str, Position] = field(repr=False)
    """Where `file` names its `image` and, if that is elsewhere, its `size` or `labels`."""
    faults: Sequence[DataError] = field(repr=False)
    """What a reader that goes on found in it. It lacks the objects that these are about."""
    row: Any = field(repr=False)
    """What else its format's writer needs, to copy it as it is. Only a reader that goes on says."""

    def __init__(
        self,
        name: str,
        image: Given = None,
        labels: Given = None,
        instances: Given = None,
        objects: Sequence[Object] | None = None,
        segments: Sequence[Object] = (),
        size: Size | None = None,
        image_id: int | str | None = None,
        attributes: Attributes | None = None,
        encoding: Encoding | None = None,
        file: str | None = None,
        details: Callable[[Maps | None], Details] | None = None,
        sidecar: Media | None = None,
        stored: "Stored | None" = None,
        positions: Mapping[str, Position] = {},
        faults: Sequence[DataError] = (),
        row: Any = None,
        dropped: Sequence[Object] | None = None,
    ) -> None:
        vars(self).update(
            name=name,
            image=None if image is None else Media.of(image, name),
            labels=None if labels is None else Media.of(labels, name),
            instances=None if instances is None else Media.of(instances, name),
            objects=objects,
            segments=segments,
            size=size,
            image_id=image_id,
            attributes=attributes or {},
            encoding=encoding,
            file=file,
            details=details,
            sidecar=sidecar,
            stored=stored,
            positions=positions,
            faults=faults,
            row=row,
            dropped=dropped,
        )

    def but(self, **changes: Any) -> "Sample":
        if not _TAKEN_AS_GIVEN.issuperset(changes):
            return Sample(**vars(self) | changes)
        changed = object.__new__(Sample)  # Readers do this for every sample.
        vars(changed).update(vars(self), **changes)
        return changed

    def error(self, message: str, hint: str | None = None, code: str | None = None) -> DataError:
        """An error that says where this sample is written."""
        has_id = isinstance(self.image_id, int) and str(self.image_id) != self.name
        called = f"{self.image_id} ({self.name})" if has_id else self.name
        where = f"image {called}: " if called else ""
        return DataError(where + message, file=self.file, hint=hint, code=code)

    @contextmanager
    def blamed(self, culprit: Object | None = None) -> Iterator[None]:
        """Locate here any error that names no file."""
        try:
            yield
        except DataError as error:
            if error.file:
                raise
            number = culprit and culprit.source_id
            which = "" if number is None else f"annotation {number}: "
            raise self.error(which + error.message, error.hint, error.code) from None

    @property
    def identity(self) -> tuple[str, ...] | None:
        """Equal for one sample that two splits list. None unless all of it is in its own files."""
        has_files = self.labels and self.labels.root and self.objects is None
        return (self.name, *(each.name for each in self.files())) if has_files else None

    @property
    def ground(self) -> int:
        """The label of what no object covers, where there is no label map: that of a stored 0."""
        return self.encoding.table.labels.get(0, VOID) if self.encoding else BACKGROUND

    def map_files(self) -> list[Media | None]:
        return [self.labels, self.instances]

    def files(self) -> list[Media]:
        return [
            each for each in (self.image, *self.map_files(), self.sidecar) if each and each.root
        ]

    def read_maps(self) -> Maps | None:
        """The label map, with the instance map if there is one. Objects are not painted in."""
        if self.labels is None:
            return None
        if (encoding := self.encoding) is None:
            raise UsageError("only a dataset gives labels a meaning: see `Dataset.from_samples`")
        planes, files = [self.labels.runs_or_plane(encoding.read_labels)], [self.labels.name]
        if self.instances is not None and self.instances is not self.labels:
            planes.append(self.instances.runs_or_plane(encoding.read_ids))
            files.append(self.instances.name)
        has_ids, segments = self.instances is not None, list(self.segments)
        in_maps = [each for each in segments if not each.mask]
        decoder = partial(encoding.decode, has_ids)
        maps = Maps(tuple(planes), tuple(files), decoder, has_ids, *facts_by_id(in_maps))
        if drawn := [each for each in segments if each.mask]:
            canvas = paint([self.rle_of(each, maps.size) for each in drawn], maps.size)
            return maps.under(painted_maps(drawn, canvas, files[-1]), ids_only=True)
        return maps

    def read_details(self, maps: Maps | None) -> Details:
        details = self.details(maps) if self.details else Details()
        details.attributes = details.attributes | self.attributes
        details.segments += (each.but(mask=None) for each in self.segments)
        return details

    def read_image(self) -> NDArray[Any]:
        """The photo's RGB pixels, of shape (height, width, 3), as its annotations saw it."""
        if self.image is None:
            raise self.error("the sample names no image")
        if self.image.is_array:
            return self.image.photo()
        image = replace(self.image, root=None, path=self.image.name, content=self.image.read())
        return image.photo(self.annotated_size(image.decode(read_photo)))

    def annotated_size(self, photo: Photo) -> Size | None:
        """The annotations' size, if that decides how EXIF turns the photo. A map's comes first."""
        if photo.size() == photo.stored:
            return None
        for stored in filter(None, self.map_files()):
            with suppress(DataError):  # Whatever reads the map says what is wrong with it.
                height, width = stored.plane(
                    self.encoding.read_labels if self.encoding else None
                ).shape
                return height, width
        with suppress(DataError):
            return self.size or self.size_of_masks(list(self.objects or ()))
        return None

    def size_of_masks(self, objects: Sequence[Object]) -> Size | None:
        if masked := next((each for each in objects if each.mask), None):
            with self.blamed(masked):
                height, width = check_rle(masked.mask)["size"]
            return height, width
        return None

    def rle_of(self, each: Object, size: Size) -> Rle:
        """An object's mask as a checked RLE of the image's size."""
        with self.blamed(each):
            if each.is_box_only:
                raise DataError(
                    "an object has a box and no mask",
                    hint="pass --box-only skip to leave such objects out, "
                    "or --box-only fill to use the box",
                    code=Rule.OBJECT_WITHOUT_MASK.code,
                )
            rle = check_rle(each.mask) if each.mask else polygons_to_rle(each.polygon or [], *size)
            if tuple(rle["size"]) != size:
                height, width = rle["size"]
                sizes = f"an RLE is {width}x{height}, but the image is {size[1]}x{size[0]}"
                raise DataError(sizes, code=Rule.SIZE_MISMATCH.code)
        return rle

    def packed(self) -> "Sample":
        """With each array as the bytes of a file, which are far fewer."""

        def as_file(media: Media | None, encode: Callable[[Media], bytes]) -> Media | None:
            return replace(media, content=encode(media)) if media and media.is_array else media

        def as_map(media: Media) -> bytes:
            return encode_map(media.plane())[0]

        labels = as_file(self.labels, as_map)
        instances = labels if self.instances is self.labels else as_file(self.instances, as_map)
        return self.but(image=as_file(self.image, Media.read), labels=labels, instances=instances)

    def semantic(self) -> "Sample":
        """Without its instances, where a label map says all."""
        if self.labels is None or (self.instances is None and self.objects is None):
            return self
        return self.but(instances=None, objects=None, segments=())

    def relabelled(self, table: LabelTable, removed: str = "removed") -> "Sample":
        """With each label replaced. `removed` is what the losses call classes that became void."""
        objects, encoding, dropped = self.objects, self.encoding, self.dropped
        if self.labels is None and (dropped is not None or not table.keeps_ground):
            encoding = encoding or _ONLY_BACKGROUND
            dropped = LazyObjects(partial(self._new_dropped, table))
        return self.but(
            encoding=encoding and encoding.then(table),
            dropped=dropped,
            objects=None if objects is None else LazyObjects(partial(self._new_objects, table)),
            segments=self.segments and LazyObjects(partial(_relabelled, self.segments, table)),
            details=partial(self._new_details, table, removed),
            stored=self.stored and self.stored.then(table),
        )

    def _new_objects(self, table: LabelTable) -> list[Object]:
        with self.blamed():
            return _relabelled(self.objects or (), table, keeps_stuff=self.labels is None)

    def _new_dropped(self, table: LabelTable) -> list[Object]:
        now = (e for e in self.objects or () if table.of_object(e.label) <= 0 and not e.is_box_only)
        return [e.but(label=table.of_object(e.label)) for e in (*(self.dropped or ()), *now)]

    def _new_details(self, table: LabelTable, removed: str, maps: Maps | None) -> Details:
        voided = 0
        if maps and self.encoding:  # The source's own details speak of the old labels.
            maps = replace(maps, decoder=partial(self.encoding.decode, maps.has_ids))
            pairs = pair_table(maps.planes[0])
            old, _ = self.encoding.decode(False, tuple(pairs.values), pairs.counts)
            voided = int(pairs.counts[(old != VOID) & (table.of(old) == VOID)].sum())
        details = self.details(maps) if self.details else Details()
        details.segments = _relabelled(details.segments, table)
        details.parts = _relabelled(details.parts, table, keeps_stuff=True)
        dropped = len(self.objects or ()) - len(self._new_objects(table))
        details.losses[f"pixels of {removed} classes made void"] += voided
        details.losses[f"objects of {removed} classes left out"] += dropped
        return details

    def with_masks(self, box_only: BoxOnly) -> "Sample":
        """With each object that has only a box left out, or given its box as a mask."""
        if self.objects is None:
            return self
        return self.but(
            objects=LazyObjects(partial(_with_masks, self.objects, box_only)),
            details=partial(self._counting_boxes, box_only),
        )

    def _counting_boxes(self, box_only: BoxOnly, maps: Maps | None) -> Details:
        details = self.details(maps) if self.details else Details()
        fate = "left out" if box_only == "skip" else "given their box as a mask"
        bare = sum(each.is_box_only for each in self.objects or ())
        details.losses[f"objects with a box and no mask {fate}"] += bare
        return details


_TAKEN_AS_GIVEN = Sample.__dataclass_fields__.keys() - {
    "image",
    "labels",
    "instances",
    "attributes",
}


def _relabelled(
    objects: Sequence[Object], table: LabelTable, *, keeps_stuff: bool = False
) -> list[Object]:
    return [
        each.but(label=label)
        for each in objects
        if (label := table.of_object(each.label)) != VOID
        and (each.label not in table.unnumbered or (keeps_stuff and label))
    ]


def _with_masks(objects: Sequence[Object], box_only: BoxOnly) -> list[Object]:
    def filled(each: Object) -> Object:
        x, y, width, height = each.bbox or [0] * 4
        ring = [x, y, x + width, y, x + width, y + height, x, y + height]
        return each.but(polygon=[ring], area=each.area or None)

    kept = (each for each in objects if box_only == "fill" or not each.is_box_only)
    return [filled(each) if each.is_box_only else each for each in kept]
