"""Checks photos, and knows the size of the photo that any other value belongs to."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

import numpy as np
from numpy.typing import NDArray

from dsdlkit.errors import DataError, Safety
from dsdlkit.findings import Rule
from dsdlkit.language.faults import Steps
from dsdlkit.language.spec import Role
from dsdlkit.language.types import Slot
from dsdlkit.maps import Photo, check_rle, read_photo
from dsdlkit.maps.orientation import UPRIGHT
from dsdlkit.maps.rle import with_whole_size
from dsdlkit.validation.batches import Batch, FieldColumn, rows_with
from dsdlkit.validation.rules.likeness import Inspected, inspect
from dsdlkit.validation.rules.repeats import Listing

Sizes = NDArray[np.float64]
"""A height and a width for each value, NaN where they are not known."""


def size_text(size: Sequence[float] | Sizes) -> str:
    return f"{size[1]:.0f}x{size[0]:.0f}"


def is_rescaled(size: Sequence[float] | Sizes, other: Sequence[float] | Sizes) -> bool:
    """Whether two sizes have the same proportions, but for rounding."""
    (height, width), (other_height, other_width) = size, other
    gap = abs(height * other_width - other_height * width)
    return bool(height != other_height and width != other_width and gap < max(*size, *other))


class ImageSizes:
    """Each table has a row for each value of its slot's scope, even where the slot is absent."""

    def __init__(self, batch: Batch) -> None:
        self._batch = batch
        self._tables: dict[Slot, Sizes] = {}

    def of(self, slot: Slot) -> Sizes:
        if slot not in self._tables:
            self._tables[slot] = np.full((len(self._batch.columns[slot.scope]), 2), np.nan)
        return self._tables[slot]

    def around(self, column: FieldColumn) -> Sizes:
        """The size of the image that each value annotates."""
        image = self._batch.roles.image_of(column.slot)
        if image is None or np.isnan(self.of(image)).all():
            return np.full((len(column), 2), np.nan)
        return self.of(image).take(column.rows_in(image.scope), axis=0)

    def check(
        self, column: FieldColumn, found: Sizes, what: str, hint: str | None, below: Steps = ()
    ) -> None:
        """Where no image tells, annotations that are read together must agree with the first."""
        roles, image = self._batch.roles, self.around(column)
        slot = column.slot.kind == Role.INSTANCE_MAP and roles.label_map_of(column.slot)
        slot = roles.root if roles.uses(slot or column.slot) else slot or column.slot
        first, rows = self.of(slot), column.rows_in(slot.scope)
        is_first = np.isnan(first[rows, 0]) & ~np.isnan(found[:, 0])
        first[rows[is_first][::-1]] = found[is_first][::-1]
        expected = np.where(np.isnan(image), first[rows], image)
        for index in rows_with(np.abs(found - expected) > 0).tolist():
            other = "its other annotations are" if np.isnan(image[index, 0]) else "the image is"
            is_turned = (found[index] == expected[index, ::-1]).all()
            can_be_resized = column.slot.names_file and is_rescaled(found[index], image[index])
            self._batch.report(
                Rule.SIZE_MISMATCH,
                column,
                [index],
                f"{what} {size_text(found[index])}, but {other} {size_text(expected[index])}",
                hint=hint or ("one of the two is rotated or transposed" if is_turned else None),
                below=below,
                inside=column.slot.names_file,
                fix="unsafe" if can_be_resized else None,
            )


def check_photos(batch: Batch, listings: list[Listing]) -> ImageSizes:
    sizes, roles = ImageSizes(batch), batch.roles
    for slot in roles.root.find(Role.IMAGE):
        column, found = batch.columns[slot], sizes.of(slot)
        may_read = batch.context.opens_files or batch.context.root is None  # Some are in memory.
        photos = _read_photos(batch, column, found) if may_read else {}
        if roles.image_of(slot) is not slot:
            continue
        if slot is roles.image and column.values and batch.places[0].sample is not None:
            listings.append(Listing.of(batch, column, photos))
        for shapes in map(batch.columns.__getitem__, slot.siblings(Role.SHAPE)):
            if slot.sibling(Role.IMAGE) or shapes.slot is roles.size:
                _check_shapes(batch, shapes, found)
    return sizes


def _check_shapes(batch: Batch, shapes: FieldColumn, photos: Sizes) -> None:
    """The only shape beside a photo stands in for one that was not read."""
    stated, rows = _stated_sizes(shapes), shapes.rows_in(shapes.slot.scope)
    actual = photos[rows]
    order = "width, height" if shapes.slot.argument("mode") == "wh" else "height, width"
    batch.report(
        Rule.SIZE_MISMATCH,
        shapes,
        rows_with(np.abs(stated - actual) > 0),
        lambda i: f"this says {size_text(stated[i])}, but the image is {size_text(actual[i])}",
        hint=f"an ImageShape here is [{order}]" if batch.context.root else None,
    )
    if shapes.slot.sibling(Role.SHAPE):
        photos[rows] = np.where(np.isnan(actual), stated, actual)


def _stated_sizes(shapes: FieldColumn) -> Sizes:
    sizes = np.full((len(shapes), 2), np.nan)
    indices, numbers = shapes.with_length(2)
    sizes[indices] = numbers[:, ::-1] if shapes.slot.argument("mode") == "wh" else numbers
    return sizes


def _read_photos(batch: Batch, column: FieldColumn, found: Sizes) -> dict[int, Inspected]:
    photos, rows = {}, column.rows_in(column.slot.scope)
    for ((_, index),) in batch.ahead([(column, index)] for index in range(len(column))):
        if result := batch.read((column, index), inspect):
            photos[index], photo = result, result.photo
            is_upright = photo.orientation == UPRIGHT
            found[rows[index]] = (
                photo.stored if is_upright else _turned(batch, column, index, photo)
            )
    return photos


def _turned(batch: Batch, images: FieldColumn, index: int, photo: Photo) -> tuple[int, int]:
    """The size of a photo that EXIF turns. Loaders differ on these, so each is reported."""
    is_ambiguous = photo.size() != photo.stored
    annotated = next(_annotated_sizes(batch, images, index), None) if is_ambiguous else None
    if photo.orientation_under(annotated) == photo.orientation:
        way = "as turned"
        hint = "save it turned and without the tag, since Pillow and others ignore the tag"
    else:
        way = "as stored, because only that fits the size of its annotations"
        hint = "remove the tag, since OpenCV, the official SDK and others turn the photo by it"
    message = f"the photo has the EXIF orientation {photo.orientation}, and was read {way}"

    def fix() -> Safety | None:
        from dsdlkit.validation.repairs import can_be_set_upright

        fits = annotated in (None, photo.size(annotated))
        return "safe" if fits and can_be_set_upright(batch.media(images, index).read()) else None

    rule = Rule.EXIF_ORIENTATION
    batch.report(rule, images, [index], message, hint=hint, inside=True, topic=way, fix=fix)
    return photo.size(annotated)


def _annotated_sizes(batch: Batch, images: FieldColumn, index: int) -> Iterator[tuple[int, int]]:
    """The sizes of one image's maps, then of its `ImageShape`, then of its RLEs."""

    def rows_of(column: FieldColumn) -> list[int]:
        if batch.roles.image_of(column.slot) is not images.slot:
            return []
        return list((batch.matching(column, images.slot) == index).nonzero()[0])

    for maps in batch.of_kind(Role.LABEL_MAP, Role.INSTANCE_MAP):
        for media in (batch.media(maps, row) for row in rows_of(maps)):
            with suppress(DataError):  # The rules on maps say what is wrong with it.
                yield media.plane().shape if media.is_array else media.decode(read_photo).stored
    for shapes in map(batch.columns.__getitem__, images.slot.siblings(Role.SHAPE)):
        for height, width in _stated_sizes(shapes)[rows_of(shapes)]:
            yield int(height), int(width)
    for masks in batch.of_kind(Role.RLE, Role.UNCHECKED_RLE):
        for row in rows_of(masks):
            with suppress(DataError):
                height, width = check_rle(with_whole_size(masks.values[row]))["size"]
                yield height, width
