"""What people's own masks hold, and which line of the class list each value is.

A mask may hold indices, greys, colours, a shuffled palette, or only alpha. What the list leaves
open, the masks may settle.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from dsdlkit.errors import DataError, UsageError
from dsdlkit.findings import Rule
from dsdlkit.formats.masks.class_list import BLACK, ClassList, Line
from dsdlkit.formats.registry import Request
from dsdlkit.maps import (
    MapError,
    decode_colours,
    decode_map,
    decode_palette,
    decode_rgb,
    decode_rgba,
    pack_rgb,
    voc_palette,
)
from dsdlkit.maps.arrays import Column, Integers, is_grey
from dsdlkit.maps.decode import decode_plane
from dsdlkit.maps.runs import Plane
from dsdlkit.model.classes import Classes, Colour, VoidOption
from dsdlkit.model.labels import BACKGROUND, BYTE_MAX, VOID, Encoding, LabelTable, surveyed
from dsdlkit.model.maps import distinct_values
from dsdlkit.model.media import Media

_BY_COLOUR = -(2**30)
"""Added to the label of a colour, which so becomes a value that no mask stores."""
_MASKS_SURVEYED = 32
_BLACK_AND_WHITE = {0, 255}


@dataclass(frozen=True, slots=True)
class MaskReader:
    """Turns a mask file into values. A colour's value is one of `colour_values`."""

    values: frozenset[int] = frozenset()
    """Those that stand for something."""
    colours: Mapping[Colour, int] = field(default_factory=dict)
    """The label of each colour that stands for something."""
    palette_indices: bool = False
    palette: Mapping[int, Colour] = field(default_factory=dict)
    """What the dataset's first masks have in their palettes."""
    in_alpha: bool = False
    """Whether they are drawn in alpha, so that a plain opaque one is all foreground."""

    @property
    def colour_values(self) -> dict[int, int]:
        return {_BY_COLOUR + label: label for label in self.colours.values()}

    @property
    def values_by_colour(self) -> dict[Colour, int]:
        return {colour: _BY_COLOUR + label for colour, label in self.colours.items()}

    def having_seen(self, masks: Sequence[Media]) -> "MaskReader":
        """One mask cannot tell all. A file that cannot be read is reported in its turn."""
        palette: dict[int, Colour] = {}
        in_alpha = None
        for mask in masks[:_MASKS_SURVEYED]:
            with suppress(DataError):
                data = mask.read()
                if (rows := decode_palette(data)) is not None:
                    # Writers pad a palette with black.
                    listed = enumerate(map(tuple, rows.tolist()))
                    palette = {i: rgb for i, rgb in listed if rgb != BLACK or not i} | palette
                if in_alpha is None:
                    in_alpha = self._is_drawn_in_alpha(data)
        return replace(self, palette=palette, in_alpha=bool(in_alpha))

    def stored_values(self, masks: Sequence[Media]) -> Iterator[list[int]]:
        """The values of each mask, until one proves that they are drawn in colours."""
        for mask in masks:
            try:
                values = distinct_values(mask.decode(self))
            except DataError:  # It is reported in its turn.
                continue
            if values[0] > _BY_COLOUR // 2:
                yield values
            elif values != [_BY_COLOUR]:
                return

    def __call__(self, data: bytes) -> Plane:
        try:
            values = decode_plane(data)
        except MapError as error:
            if error.code != "map-not-single-channel":
                raise
            return self._of_channels(decode_rgba(data))
        palette = None if self.palette_indices else decode_palette(data)
        return values if palette is None else self._of_palette(data, values, palette)

    def _of_palette(self, data: bytes, indices: Plane, rows: Integers) -> Plane:
        """Editors and optimisers reorder a palette, so its colours may be the better witness."""
        palette = list(map(tuple, rows.tolist()))
        if np.array_equal(rows, voc_palette()):
            return indices
        used = {i: palette[i] for i in distinct_values(indices) if i < len(palette)}
        if len(set(used.values())) < len(used) or len(set(palette)) == 1 < len(palette):
            alpha = self._alpha_of(decode_rgba(data))
            return indices if alpha is None else alpha
        if used and all(colour in self.colours for colour in used.values()):
            return self._by_colour(decode_rgb(data))
        clash = next(
            (i for i, colour in used.items() if self.palette.get(i, colour) != colour), None
        )
        greys = {red for red, *others in used.values() if others == [red, red]}
        if len(greys) == len(used) and greys <= self.values:
            # Black and white is also how the indices 0 and 1 are made visible.
            is_plain = greys <= _BLACK_AND_WHITE and palette[0] == BLACK and clash is None
            return (
                indices if is_plain or not used else np.ascontiguousarray(decode_rgb(data)[..., 0])
            )
        if clash is not None:
            raise DataError(
                f"the index {clash} is the colour {used[clash]} here and {self.palette[clash]} in "
                "another mask, so the palettes seem to have been reordered",
                hint="give each class its colour in the class list, as in `road 128 64 128`, "
                "or pass --palette-indices if the indices are right",
                code=Rule.PALETTE_REORDERED.code,
            )
        return indices

    def _of_channels(self, pixels: Integers) -> Integers:
        if (alpha := self._alpha_of(pixels)) is not None:
            return alpha
        rgb = pixels[..., :3]
        if pixels.shape[2] > 3 and not pixels[..., 3].all():
            rgb = rgb.copy()
            rgb[pixels[..., 3] == 0] = 0  # Whatever colour a transparent pixel has, nobody saw it.
        if is_grey(rgb) and not (
            self.colours and all((v, v, v) in self.colours for v in distinct_values(rgb[..., 0]))
        ):
            return np.ascontiguousarray(rgb[..., 0])
        if not self.colours:
            raise DataError(
                "this is a colour mask, but the class list does not give each class its own colour",
                hint="write its lines as in `road 128 64 128`",
                code=Rule.MAP_NOT_SINGLE_CHANNEL.code,
            )
        return self._by_colour(rgb)

    def _alpha_of(self, pixels: Integers) -> Integers | None:
        """The alpha channel, if it is the mask: where the colour says nothing."""
        if pixels.shape[2] < 4:
            return None
        alpha = np.ascontiguousarray(pixels[..., 3])
        if alpha.min() == 255 and not self.in_alpha:
            return None
        packed = pack_rgb(pixels[..., :3])
        seen = distinct_values(packed[alpha > 0][None]) if alpha.any() else [0]
        red, green, blue = colour = tuple(seen[0].to_bytes(3, "little"))
        if len(seen) > 1 or self.colours.get(colour, 0):  # type: ignore[arg-type]
            return None
        is_index = 0 < red == green == blue < 255 and len(distinct_values(packed)) > 1
        return None if is_index else alpha

    def _is_drawn_in_alpha(self, data: bytes) -> bool | None:
        """None for a mask that is the same all over."""
        with suppress(MapError):
            decode_map(data)
            return False
        pixels = decode_rgba(data)
        return None if (pixels == pixels[0, 0]).all() else self._alpha_of(pixels) is not None

    def _by_colour(self, rgb: Integers) -> Integers:
        return decode_colours(rgb, self.values_by_colour)


FOREGROUND_ONLY = ClassList((Line("foreground"),))


class NumberedClasses(NamedTuple):
    listed: ClassList
    """With a value on each line."""
    classes: Classes
    encoding: Encoding


def number_masks(
    listed: ClassList, masks: Sequence[Media], request: Request, own_palette: Sequence[Colour] = ()
) -> NumberedClasses:
    """`masks` are those of every split. A format with `own_palette` keeps 0 for the background."""
    options, location = request.options, str(request.path)
    possible = {0, BYTE_MAX, *(listed.labels_by_value() or range(len(listed.lines) + 1))}
    reader = MaskReader(frozenset(possible), listed.labels_by_color(), options.palette_indices)
    reader = reader.having_seen(masks)
    if options.binary:
        listed = _as_binary(listed, location)
    elif listed.leaves_values_open:
        stored = reader.stored_values(masks)
        listed = listed.numbered_from(_first_index(listed, stored, request, bool(own_palette)))
    labels, categories = listed.labels_by_value(), listed.classes()
    if options.binary:
        labels[1] = 1
    stored_as = Classes(categories, options.void)
    is_custom = stored_as.assumes_void and stored_as.void not in labels
    if stored_as.void is not None and (is_custom or not stored_as.assumes_void):
        labels[stored_as.void] = VOID
    labels.setdefault(0, 0)
    own = {own_palette[v]: label for v, label in labels.items() if 0 <= v < len(own_palette)}
    stated = [line.color for line in listed.lines if line.color]
    if len(set(stated)) == len(stated) and reader.colours.items() <= own.items():
        reader = replace(reader, colours=own)
    table = LabelTable(
        labels | reader.colour_values,
        "the value {} belongs to no line of the class list",
        "list it as in `128 road`, or pass it as --void if it means unlabelled"
        + "; if the values number instances, pass --task instance"
        * (len(categories) == 1 and not own_palette),
    )
    if is_custom:
        try:
            table = surveyed(table, len(categories), reader.stored_values(masks), location)
        except DataError as error:
            request.faults.doubt(error)
    classes = Classes.converted(categories, background=BACKGROUND in table.labels.values())
    return NumberedClasses(listed, classes, Encoding(table, read_labels=reader))


def number_instances(
    listed: ClassList, masks: Sequence[Media], request: Request
) -> NumberedClasses:
    """For masks of one class, in which each value or colour but 0 is an instance."""
    options, categories = request.options, listed.numbered().classes()

    def held_by(mask: Media) -> set[int]:
        with suppress(DataError):  # It is reported in its turn.
            return {*distinct_values(mask.decode(_instance_numbers))} - {0, options.void}
        return set()

    if len(categories) > 1:
        cause = f"they are for one class, and {len(categories)} are listed"
    elif not any(len(held_by(mask) - {BYTE_MAX}) > 1 for mask in masks):
        cause = "no mask here holds two"
    else:
        stated = [value for value, label in listed.labels_by_value().items() if label == VOID]
        void = next(iter(stated), None) if options.void is None else options.void
        table = LabelTable({label: label for label in (VOID, BACKGROUND, 1)})
        unpack = partial(_label_of_instance, void), partial(_id_of_instance, void)
        encoding = Encoding(table, None, _instance_numbers, None, *unpack)
        return NumberedClasses(listed, Classes.converted(categories), encoding)
    raise UsageError(
        "this has annotations for semantic segmentation, not instance",
        file=request.path,
        hint=f"the values of masks may number instances, but {cause}",
    )


def _instance_numbers(data: bytes) -> Integers:
    try:
        return decode_map(data)
    except MapError as error:
        if error.code != "map-not-single-channel":
            raise
    rgb = decode_rgb(data)
    return np.ascontiguousarray(rgb[..., 0]) if is_grey(rgb) else pack_rgb(rgb)


def _label_of_instance(void: VoidOption, values: Column) -> Column:
    if void is None and BYTE_MAX in values and 1 in values and BYTE_MAX - 1 not in values:
        raise DataError(
            "the instances count from 1 and stop short of 255, so that value may be void",
            hint="pass --void 255 if it is, or --void none if it is an instance",
            code=Rule.AMBIGUOUS_DATA.code,
        )
    labels: Column = np.sign(abs(values))
    return np.where(values == void, VOID, labels) if isinstance(void, int) else labels


def _id_of_instance(void: VoidOption, values: Column) -> Column:
    return np.where(values == void, 0, values) if isinstance(void, int) else values


def _as_binary(listed: ClassList, location: str) -> ClassList:
    classes = listed.classes()
    if len(classes) > 1:
        raise UsageError(f"--binary is for one class, and {len(classes)} are listed", file=location)
    return ClassList((Line(classes[0].name, BYTE_MAX, classes[0].color),), listed.files)


def _first_index(
    listed: ClassList, stored: Iterable[Sequence[int]], request: Request, has_background: bool
) -> int:
    """The value of the first line. Only the last line's value, where it occurs, proves one."""
    count, first, options = len(listed.lines), listed.lines[0].name, request.options
    if options.first_index is not None:
        return options.first_index
    if listed.starts_with_no_class and not listed.is_numbered:
        return 0
    is_all_classes = not (listed.names_background or listed.starts_with_no_class)
    if is_all_classes and (count == 1 or options.void == 0 or has_background):
        return 1
    # A background further down a bare list is at its position, unless a heading pushed it there.
    is_positional = listed.names_background and not listed.is_numbered
    seen: set[int] = set()
    for values in stored:
        if (count - is_positional) in values:
            return 0 if is_positional else 1
        seen.update(values)
    if listed.starts_with_no_class and 0 in seen:
        return 0
    if not seen:  # They are drawn in colours.
        return 0 if is_positional else 1
    doubt = DataError(
        f"the class list leaves open whether `{first}` has the value 0 or 1, and no mask tells",
        file=request.path,
        hint=f"pass --first-index 0 or --first-index 1; if `{first}` is a heading, remove it",
    )
    request.faults.doubt(doubt)
    return 0 if 0 in seen else 1
