"""Files to arrays. A file's content decides how it is read, never its name."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from dsdlkit.maps import jpeg, png, uncompressed
from dsdlkit.maps.arrays import Bytes, Integers, Size, pack_rgb
from dsdlkit.maps.errors import lossy, several_channels, unsupported
from dsdlkit.maps.orientation import Photo, turn, turn_size
from dsdlkit.maps.runs import Plane

# The modules for these formats are slow to import, so each waits for its first file.
_TIFF = (b"II*\0", b"II+\0", b"MM\0*", b"MM\0+")
_BMP_OR_GIF = (b"BM", b"GIF8")


def decode_map(data: bytes) -> Integers:
    """The values that a map file stores, in the integer type that stores them.

    A palette file gives its indices. Every value fits int32.
    """
    return np.ascontiguousarray(decode_strided(data))


def decode_strided(data: bytes) -> Integers:
    """`decode_map` for a caller that makes a copy anyway. There may be gaps between the rows."""
    if data.startswith(png.SIGNATURE) and (header := png.read_header(data)).channels == 1:
        return png.read_samples(data, header)[..., 0]
    return np.asarray(decode_plane(data))


def decode_plane(data: bytes) -> Plane:
    """`decode_map` for counting, which is quicker where a file's runs need not become pixels."""
    if data.startswith(png.SIGNATURE):
        header = png.read_header(data)
        if header.channels > 1:
            raise several_channels(f"a PNG in mode {header.mode}", alpha=header.mode.endswith("A"))
        return png.read_plane(data, header)
    if data.startswith(jpeg.SIGNATURE):
        raise lossy("JPEG")
    if data.startswith(uncompressed.PGM_SIGNATURES):
        return uncompressed.read_pgm(data)
    if data.startswith(uncompressed.NPY_SIGNATURE):
        return uncompressed.read_npy(data)
    if data.startswith(_TIFF):
        from dsdlkit.maps import tiff

        return tiff.read_map(data)
    from dsdlkit.maps import pillow

    return pillow.read_map(data)


def decode_packed(data: bytes) -> Plane:
    """A colour-coded file as one plane of R + 256 G + 65536 B."""
    if data.startswith(png.SIGNATURE):
        header = png.read_header(data)
        if (header.colour, header.depth) == (png.RGB, 8):
            return png.read_plane(data, header)
    return pack_rgb(decode_rgb(data))


def decode_rgb(data: bytes) -> Bytes:
    """The 8-bit RGB pixels of a colour-coded map. Lossy formats are refused.

    Alpha is dropped, unless it is all that varies: then it is the mask, and the file is refused.
    """
    pixels = decode_rgba(data)
    if pixels.shape[2] == 3:
        return pixels
    colours, alpha = pixels[..., :3], pixels[..., 3]
    if alpha.min() != alpha.max() and (colours == colours[0, 0]).all():
        raise several_channels("an image of one colour, whose mask is its alpha", alpha=True)
    return np.ascontiguousarray(colours)


def decode_rgba(data: bytes) -> Bytes:
    """The 8-bit pixels of a colour-coded map: RGB, and alpha if the file has any."""
    pixels = _read_colours(data, exact=True)
    if pixels.dtype != np.uint8:
        raise unsupported(f"an image of {pixels.dtype.name} values, not of 8-bit colours")
    return np.ascontiguousarray(pixels)


def decode_palette(data: bytes) -> Bytes | None:
    """The RGB row of each index, if the file has a palette. No pixel is decoded."""
    if data.startswith(png.SIGNATURE):
        return png.read_palette(data) if png.read_header(data).colour == png.PALETTE else None
    if data.startswith(_TIFF):
        from dsdlkit.maps import tiff

        return tiff.read_palette(data)
    if data.startswith(_BMP_OR_GIF):
        from dsdlkit.maps import pillow

        return pillow.read_palette(data)
    return None


def read_photo(data: bytes, *, check: bool = False) -> Photo:
    """A photo's size and orientation. With `check`, it must also decode to its end."""
    if data.startswith(png.SIGNATURE):
        header = png.read_header(data)
        if check:
            png.check_rows(data, header)
        return Photo((header.height, header.width), png.read_orientation(data))
    if data.startswith(jpeg.SIGNATURE):
        return jpeg.read_photo(data, check=check)
    if data.startswith(uncompressed.NPY_SIGNATURE) and not check:  # It is no photo, but has a size.
        return Photo(uncompressed.read_npy_size(data))
    if data.startswith(_TIFF):
        from dsdlkit.maps import tiff

        return tiff.read_photo(data, check=check)
    from dsdlkit.maps import pillow

    return pillow.read_photo(data, check=check)


def image_size(data: bytes, annotated: Size | None = None) -> Size:
    """The height and width of `decode_image`'s result, without decoding."""
    return read_photo(data).size(annotated)


def check_image(data: bytes, annotated: Size | None = None) -> Size:
    """The `image_size` of a photo that can be decoded to its end."""
    return read_photo(data, check=True).size(annotated)


def decode_image(
    data: bytes, annotated: Size | None = None, *, enough: Size | None = None
) -> NDArray[Any]:
    """A photo as RGB pixels: uint8, or a deeper file's own type.

    It is turned as EXIF says, unless `annotated`, the annotations' size, fits only the stored
    pixels. With `enough`, a JPEG may come out smaller, down to that size, for far less work.
    """
    orientation = read_photo(data).orientation_under(annotated)
    enough = enough and turn_size(enough, orientation)
    return turn(_read_colours(data, exact=False, enough=enough), orientation)


def _read_colours(data: bytes, *, exact: bool, enough: Size | None = None) -> NDArray[Any]:
    """With `exact` the pixels are a map's: one lossless image, which keeps its alpha."""
    if data.startswith(png.SIGNATURE):
        return png.read_colours(data, alpha=exact)
    if data.startswith(jpeg.SIGNATURE):
        if exact:
            raise lossy("JPEG")
        return jpeg.read_colours(data, enough)
    if data.startswith(_TIFF):
        from dsdlkit.maps import tiff

        return tiff.read_colours(data, exact=exact)
    from dsdlkit.maps import pillow

    return pillow.read_colours(data, exact=exact)
