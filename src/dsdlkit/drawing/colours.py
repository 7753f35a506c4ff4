"""A colour for each class, the same in every sample."""

from collections.abc import Sequence
from contextlib import suppress
from math import sin

from dsdlkit.errors import DataError
from dsdlkit.formats.model import Category, Colour, Media
from dsdlkit.maps import png

# Far apart from each other, and from the pink that marks a fault.
_FIRST_COLOURS = bytes.fromhex(
    "4aa3f0 8e6bd8 5cbf4f 8792a3 13866f f08a24 e0403a f4d03a a0642d 35d0d8 "
    "2f4fd0 b9dc5a f2b6a0 6a2c91 a6d8f5 7d7a12 c9b3f0 86202b 8fe6b8 1f4d6b"
)
_MOST_SHIFT = 40


def class_colours(categories: Sequence[Category], label_map: object = None) -> list[Colour]:
    """The source's own colours where it has them, in its classes or in a label map's palette."""
    count = len(categories)
    others = _palette_of(label_map, count) if isinstance(label_map, Media) else []
    others = others or list(map(_colour_at, range(count)))
    return [category.color or other for category, other in zip(categories, others, strict=True)]


def _palette_of(label_map: Media, count: int) -> list[Colour]:
    """Only a palette that tells every class apart, and by more than shades of grey."""
    with suppress(DataError):
        data = label_map.read()
        rows = png.read_palette(data).tolist() if data.startswith(png.SIGNATURE) else []
        colours = [(red, green, blue) for red, green, blue in rows[1 : count + 1]]
        if len(set(colours)) == count and any(len(set(colour)) > 1 for colour in colours):
            return colours
    return []


def css_colour(colour: Colour) -> str:
    return f"#{bytes(colour).hex()}"


def _colour_at(position: int) -> Colour:
    """Past the end of the list, its colours come round again, each time in other shades."""
    turn, listed = divmod(position, len(_FIRST_COLOURS) // 3)
    parts = _FIRST_COLOURS[3 * listed : 3 * listed + 3]
    shifts = (round(_MOST_SHIFT * sin(turn * pace)) for pace in (2.4, 3.7, 5.0))
    red, green, blue = (min(max(sum(each), 0), 255) for each in zip(parts, shifts, strict=True))
    return red, green, blue
