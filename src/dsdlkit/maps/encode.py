"""Arrays to files, in the smallest lossless form that holds every value."""

import io

import numpy as np
from numpy.typing import ArrayLike

from dsdlkit.errors import DataError
from dsdlkit.maps import png
from dsdlkit.maps.arrays import INT32, Integers, as_integers, as_map, as_rgb, require_range


def encode_map(
    values: ArrayLike, palette: ArrayLike | None = None, *, wide: bool = False
) -> tuple[bytes, str]:
    """A map file and its suffix: an 8- or 16-bit PNG where the values fit, else an int32 TIFF.

    `palette`, up to 256 RGB rows, colours an 8-bit PNG for viewers and leaves its values alone.
    `wide` rules out 8 bits, for formats that are always 16-bit.
    """
    array = _with_pixels(as_map(values))
    lowest, highest = int(array.min()) if array.dtype.kind == "i" else 0, int(array.max())
    if lowest < 0 or highest >= 1 << 16:
        return _tiff(array), ".tif"
    if wide or highest >= 1 << 8:
        return png.write(array.astype(">u2", order="C"), png.GREY), ".png"
    array = array.astype(np.uint8, copy=False)
    if palette is None:
        return png.write(array, png.GREY), ".png"
    colours = as_rgb(as_integers(palette)[None])[0, :256]
    # A PNG is invalid if it uses an index that has no colour.
    return png.write(array, png.PALETTE, colours.tobytes().ljust(3 * (highest + 1), b"\0")), ".png"


def encode_rgb(pixels: ArrayLike) -> bytes:
    """A PNG of 8-bit RGB pixels."""
    return png.write(_with_pixels(as_rgb(pixels)), png.RGB)


def _with_pixels(array: Integers) -> Integers:
    if not array.size:
        raise DataError(f"an image file needs a pixel, but this array has shape {array.shape}")
    return array


def _tiff(array: Integers) -> bytes:
    from PIL import Image

    require_range(array, INT32.min, INT32.max, "the map value")
    file = io.BytesIO()
    Image.fromarray(array.astype(np.int32)).save(file, "TIFF", compression="tiff_adobe_deflate")
    return file.getvalue()
