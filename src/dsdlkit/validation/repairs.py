"""What a faulty photo or map should have been.

A finding asks whether there is an answer, and `dsdlkit fix` writes it.
"""

from collections.abc import Mapping
from contextlib import suppress
from itertools import product
from typing import NamedTuple

import numpy as np

from dsdlkit.errors import DataError, Safety
from dsdlkit.findings import Rule
from dsdlkit.maps import (
    decode_image,
    decode_map,
    decode_rgba,
    encode_rgb,
    jpeg,
    map_values,
    pack_rgb,
    png,
    read_photo,
)
from dsdlkit.maps.arrays import Integers, Size, is_grey
from dsdlkit.maps.orientation import UPRIGHT, turn
from dsdlkit.model.classes import Colour
from dsdlkit.model.labels import BYTE_MAX, VOID, Encoding, Flags
from dsdlkit.model.maps import distinct_values

_BLACK, _WHITE = (0, 0, 0), (255, 255, 255)
_JPEG_NOISE = 12
"""How far a flat area of a JPEG may be from its true value, down to about quality 30."""
_RINGING, _BLUR = 8, 3
"""How many pixels from an edge JPEG's blocks reach, and those of resampling."""


class MendedMap(NamedTuple):
    values: Integers
    """As the map's decoder gives them."""
    fix: Safety
    what: str


def mended_map(data: bytes, encoding: Encoding | None) -> MendedMap | None:
    """For a map that cannot be read, or that holds what is no class. Ids have no `encoding`."""
    decode = (encoding and encoding.read_labels) or decode_map
    with suppress(DataError):
        try:
            values = np.asarray(decode(data))
        except DataError as error:
            return _of_unreadable(data, Rule(error.code or "media-unreadable"), encoding)
        return _without_blends(values, encoding) if encoding else None
    return None


def _of_unreadable(data: bytes, rule: Rule, encoding: Encoding | None) -> MendedMap | None:
    if rule is Rule.MAP_LOSSY_FORMAT and encoding and holds_classes(encoding):
        values = _two_valued(decode_image(data), encoding)
        return None if values is None else MendedMap(values, "unsafe", "two values, from a JPEG")
    if rule not in (Rule.MAP_NOT_SINGLE_CHANNEL, Rule.PIXEL_OUTSIDE_DOMAIN):
        return None
    rgb, alpha = np.split(decode_rgba(data), [3], axis=2)
    if (alpha != BYTE_MAX).any():
        return None
    if is_grey(rgb):
        greys = np.ascontiguousarray(rgb[..., 0])
        plain = MendedMap(greys, "safe", "one channel in place of three equal ones")
        return (encoding and _without_blends(greys, encoding)) or plain
    if not (encoding and encoding.read_labels and (colours := _colours_of(encoding))):
        return None
    is_known = _is_among(pack_rgb(rgb), [int.from_bytes(each, "little") for each in colours])
    if (snapped := _snapped(rgb, is_known)) is None:
        return None
    return _blend(np.asarray(encoding.read_labels(encode_rgb(snapped))), ~is_known)


def _colours_of(encoding: Encoding) -> dict[Colour, int]:
    """The value that each listed colour is read as."""
    from dsdlkit.formats.masks.values import MaskReader

    reader = encoding.read_labels
    return reader.values_by_colour if isinstance(reader, MaskReader) else {}


def holds_classes(encoding: Encoding) -> bool:
    """Whether its values are classes, and not ids or several facts packed together."""
    from dsdlkit.formats.masks.values import MaskReader

    return isinstance(encoding.read_labels, MaskReader | None) and not encoding.unpack_labels


def _without_blends(values: Integers, encoding: Encoding) -> MendedMap | None:
    known = encoding.table.labels
    if known.keys() >= set(distinct_values(values)) or not holds_classes(encoding):
        return None
    is_known = _is_among(values, list(known))
    # With one class, a blend of black and white may well have its value, which is 1.
    is_binary = _only_class(known) is not None and values.dtype == np.uint8
    if is_binary and (split := _two_valued(np.dstack([values] * 3), encoding)) is not None:
        return _blend(split, ~is_known)
    classed = _is_among(values, [value for value, label in known.items() if label > 0])
    if 2 * classed.sum() < (~is_known).sum():  # Its void is probably a foreground.
        return None
    snapped = _snapped(values[..., None], is_known)
    return None if snapped is None else _blend(snapped[..., 0], ~is_known)


def _is_among(values: Integers, wanted: list[int]) -> Flags:
    return map_values(lambda each: np.isin(each, wanted), values)


def _blend(values: Integers, was_blended: Flags) -> MendedMap:
    what = f"the nearest class for blended edge pixels: {int(was_blended.sum()):,}"
    return MendedMap(values, "unsafe", what)


def _only_class(known: Mapping[int, int]) -> int | None:
    """A value that stands for the class, if there is just one."""
    values = {label: value for value, label in known.items() if label > 0}
    return next(iter(values.values())) if len(values) == 1 else None


def _snapped(pixels: Integers, is_known: Flags) -> Integers | None:
    """Each unknown pixel as the most alike one near it, if these lie between their neighbours."""
    rows, columns = (~is_known).nonzero()
    if 2 * len(rows) > is_known.size:
        return None
    own, (height, width) = pixels[rows, columns].astype(np.float64), is_known.shape
    best, least = own.copy(), np.full(len(own), np.inf)
    low, high = np.full_like(own, np.inf), np.full_like(own, -np.inf)
    for down, across in product(range(-_BLUR, _BLUR + 1), repeat=2):
        at = (rows + down).clip(0, height - 1), (columns + across).clip(0, width - 1)
        near = np.where(is_known[at][:, None], pixels[at], np.nan)
        low, high = np.fmin(low, near), np.fmax(high, near)
        is_closer = (distance := np.square(near - own).sum(axis=1)) < least
        best[is_closer], least[is_closer] = near[is_closer], distance[is_closer]
    if np.isinf(least).any():
        return None
    overshoot = (high - low).max(axis=1, keepdims=True) / 5  # Of a sharpening filter.
    if ((own >= low - overshoot) & (own <= high + overshoot)).all(axis=1).mean() < 0.9:
        return None
    snapped = pixels.copy()
    snapped[rows, columns] = best
    return snapped


def _two_valued(rgb: Integers, encoding: Encoding) -> Integers | None:
    """The values of a mask of at most two, whose edges compression or resampling has smeared."""
    from PIL import Image, ImageFilter

    pixels, known = rgb.astype(np.int16), encoding.table.labels
    first = np.median(pixels.reshape(-1, 3), axis=0)
    from_first = np.abs(pixels - first).max(axis=2)
    is_second = 2 * from_first > from_first.max()
    second = np.median(pixels[is_second], axis=0) if is_second.any() else first
    # Any closer, as 0 and 1 are, and the noise hides which is which.
    if 0 < (contrast := np.abs(second - first).max()) < 3 * _JPEG_NOISE:
        return None
    from_second = np.abs(pixels - second).max(axis=2)
    error, is_second = np.minimum(from_first, from_second), from_second < from_first
    around = np.asarray(
        Image.fromarray(is_second).convert("L").filter(ImageFilter.BoxBlur(_RINGING))
    )
    is_far_from_edges = (around == 0) | (around == BYTE_MAX)
    if error.mean() > contrast / 8 or (error[is_far_from_edges] > 3 * _JPEG_NOISE).any():
        return None
    levels = {(v, v, v): v for v, label in known.items() if 0 <= v <= BYTE_MAX and label != VOID}
    levels |= _colours_of(encoding)
    if (only := _only_class(known)) is not None:
        levels.setdefault(_WHITE, only)
    is_binary = only is not None and contrast > 0
    pair = [_level_of(colour, levels, is_binary) for colour in (first, second)]
    return None if None in pair else np.array(pair, np.int32)[is_second.astype(np.intp)]


def _level_of(colour: Integers, levels: Mapping[Colour, int], is_binary: bool) -> int | None:
    """Neighbouring values cannot be told apart, but beside white, nearly black is black."""
    close = [level for level in levels if np.abs(colour - level).max() <= _JPEG_NOISE]
    if _BLACK in close and (is_binary or not colour.any()):
        return levels[_BLACK]
    return levels[close[0]] if len(close) == 1 else None


def resized(values: Integers, size: Size) -> Integers:
    """Each pixel takes the value under its centre."""
    rows, columns = (
        (2 * np.arange(new) + 1) * old // (2 * new)
        for old, new in zip(values.shape, size, strict=True)
    )
    return np.asarray(values.take(rows, axis=0).take(columns, axis=1))


def can_be_set_upright(data: bytes) -> bool:
    return data.startswith((jpeg.SIGNATURE, png.SIGNATURE))


def upright_photo(data: bytes, annotated: Size | None) -> bytes:
    """A sound photo as it was read, but for every loader. No pixel loses anything."""
    from imagecodecs import png_decode, png_encode

    orientation = read_photo(data).orientation_under(annotated)
    if data.startswith(png.SIGNATURE):
        return bytes(png_encode(turn(png_decode(data), orientation), level=1))
    if orientation == UPRIGHT:
        return jpeg.without_orientation(data)
    return bytes(png_encode(decode_image(data, annotated), level=1))
