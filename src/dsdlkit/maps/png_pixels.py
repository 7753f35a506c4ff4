"""From a PNG's filtered rows to its samples, exactly as they are stored."""

import numpy as np
from isal import isal_zlib

from dsdlkit.maps import png
from dsdlkit.maps.arrays import Bytes, Integers
from dsdlkit.maps.errors import damaged

# Filters know only how many bytes a pixel has, so one colour type stands for each number.
_STAND_INS = {
    1: (8, png.GREY, "mono"),
    2: (16, png.GREY, "mono"),
    3: (8, png.RGB, "rgb"),
    4: (8, png.RGBA, "rgba"),
    6: (16, png.RGB, "rgb"),
    8: (16, png.RGBA, "rgba"),
}


def read_samples(data: bytes, header: png.Header) -> Integers:
    """The samples, with shape (height, width, channels): palette indices, never scaled."""
    stream, passes = png.read_stream(data), header.passes()
    raw = png.inflate(stream, passes)
    if not header.interlaced:
        return _samples(raw.reshape(header.height, -1), header, header.width, stream)
    dtype = np.uint16 if header.depth == 16 else np.uint8
    image = np.empty((header.height, header.width, header.channels), dtype)
    for part in passes:
        rows = raw[part.offset : part.end].reshape(-1, part.stride)
        place = image[part.rows.start :: part.rows.step, part.columns.start :: part.columns.step]
        place[...] = _samples(rows, header, len(part.columns), isal_zlib.compress(rows.data, 0))
    return image


def read_colours(data: bytes) -> Integers:
    """RGB pixels of 8 or 16 bits, without alpha."""
    header = png.read_header(data)
    samples = read_samples(data, header)
    if header.colour == png.PALETTE:
        palette = png.read_palette(data)
        if samples.max() >= len(palette):
            raise damaged("PNG", f"its palette has no colour for the index {samples.max()}")
        return palette.take(samples[..., 0], axis=0)
    if header.channels >= 3:
        return np.ascontiguousarray(samples[..., :3])
    if header.depth < 8:
        samples *= 255 // (2**header.depth - 1)
    return samples[..., :1].repeat(3, axis=2)


def _samples(rows: Bytes, header: png.Header, width: int, stream: bytes) -> Integers:
    pixel_bytes = max(header.channels * header.depth // 8, 1)
    plain = _unfilter(rows, pixel_bytes, stream) if rows[:, 0].any() else rows[:, 1:].copy()
    samples: Integers = plain
    if header.depth == 16:
        samples = plain.view(">u2").astype(np.uint16)
    elif header.depth < 8:
        samples = _unpack(plain, header.depth, width)
    return samples.reshape(len(rows), width, header.channels)


def _unfilter(rows: Bytes, pixel_bytes: int, stream: bytes) -> Bytes:
    """Undo the filters of `rows`, of which `stream` is the compressed form."""
    import kornia_rs

    depth, colour, mode = _STAND_INS[pixel_bytes]
    height, width = len(rows), (rows.shape[1] - 1) // pixel_bytes
    file = png.assemble(png.Header(width, height, depth, colour), stream)
    if depth == 8:
        pixels = kornia_rs.io.decode_image_png_u8(file, (height, width), mode)
    else:
        pixels = kornia_rs.io.decode_image_png_u16(file, (height, width), mode).astype(">u2")
    plain: Bytes = pixels.reshape(height, -1).view(np.uint8)
    return plain


def _unpack(rows: Bytes, depth: int, width: int) -> Bytes:
    shifts = np.arange(8 - depth, -1, -depth)
    samples_of_byte = (np.arange(256)[:, None] >> shifts & (1 << depth) - 1).astype(np.uint8)
    # One wide element per byte makes the look-up a single pass.
    samples = samples_of_byte.view(f"u{len(shifts)}")[:, 0][rows].view(np.uint8)
    return np.ascontiguousarray(samples[:, :width])
