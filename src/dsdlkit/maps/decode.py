"""Files to arrays. A file's content decides how it is read, never its name."""

from typing import Any

from numpy.typing import NDArray

from dsdlkit.maps import pgm, png, png_pixels, png_rows
from dsdlkit.maps.arrays import Bytes, Integers, Size
from dsdlkit.maps.errors import several_channels, unsupported


def decode_map(data: bytes) -> Integers:
    """The values that a map file stores, in the integer type that stores them.

    A palette file gives its indices. Every value fits int32.
    """
    if data.startswith(png.SIGNATURE):
        header = png.read_header(data)
        if header.channels > 1:
            raise several_channels(f"a PNG in mode {header.mode}")
        return png_pixels.read_samples(data, header)[..., 0]
    if data.startswith(pgm.SIGNATURES):
        return pgm.read_map(data)
    from dsdlkit.maps import pillow

    return pillow.read_map(data)


def decode_rgb(data: bytes) -> Bytes:
    """The 8-bit RGB pixels of a colour-coded map. Lossy formats are refused, alpha is dropped."""
    pixels = _read_colours(data, lossless=True)
    if pixels.itemsize > 1:
        raise unsupported(f"an image of {pixels.dtype.name} values, not of 8-bit colours")
    return pixels


def decode_palette(data: bytes) -> Bytes | None:
    """The RGB row of each index, if the file is a palette PNG."""
    if data.startswith(png.SIGNATURE) and png.read_header(data).colour == png.PALETTE:
        return png.read_palette(data)
    return None


def decode_image(data: bytes, *, enough: Size | None = None) -> NDArray[Any]:
    """A photo as RGB pixels in stored orientation: uint8, or a deep PNG's or grey's own type.

    With `enough`, a JPEG may come out smaller, down to that size, for far less time and memory.
    """
    return _read_colours(data, lossless=False, enough=enough)


def image_size(data: bytes) -> Size:
    """The stored height and width, from the header alone."""
    if data.startswith(png.SIGNATURE):
        header = png.read_header(data)
        return header.height, header.width
    from dsdlkit.maps import pillow

    return pillow.read_size(data)


def check_image(data: bytes) -> Size:
    """The stored height and width of a photo that can be decoded to its end."""
    if data.startswith(png.SIGNATURE):
        header = png.read_header(data)
        for _ in png_rows.stream_strips(header, png.read_stream(data)):
            pass
        return header.height, header.width
    from dsdlkit.maps import pillow

    return pillow.check(data)


def _read_colours(data: bytes, *, lossless: bool, enough: Size | None = None) -> NDArray[Any]:
    if data.startswith(png.SIGNATURE):
        return png_pixels.read_colours(data)
    from dsdlkit.maps import pillow

    return pillow.read_colours(data, lossless=lossless, enough=enough)
