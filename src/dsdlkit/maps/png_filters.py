"""Undoing PNG's row filters, which is nearly all the cost of a map that another program wrote."""

from importlib.util import find_spec

import deflate
import numpy as np
from numpy.typing import NDArray

from dsdlkit.maps import png
from dsdlkit.maps.arrays import PACKED_RGB, Bytes, Integers
from dsdlkit.maps.errors import unsupported
from dsdlkit.maps.runs import find_edges, flags, repeat, true_positions

# It is the faster decoder, but has no build for Python 3.15.
HAS_KORNIA = find_spec("kornia_rs") is not None

_SUB, _AVERAGE, _PAETH = 1, 3, 4
# Filters know only how many bytes a pixel has, so one colour type stands for each number.
_STAND_INS = {
    1: (8, png.GREY, "mono"),
    2: (16, png.GREY, "mono"),
    3: (8, png.RGB, "rgb"),
    4: (8, png.RGBA, "rgba"),
    6: (16, png.RGB, "rgb"),
    8: (16, png.RGBA, "rgba"),
}
_PIXEL_TYPES = {1: "u1", 2: "u2", 3: PACKED_RGB.str}
_PROBE_STEP = 16
_SPARSE_ONE_IN = 25
_STRIP_ROWS = 64
_WIDE_ROW_BYTES = 1200


def unfilter(rows: Bytes, pixel_bytes: int, above: Bytes | None, stream: bytes | None) -> Bytes:
    """The plain bytes of `rows`, each of which is led by the number of its filter.

    `above` is the plain row before them, if there is one, and `stream` their compressed form.
    """
    filters = rows[:, 0].tobytes()
    if filters.count(0) == len(rows):
        return rows[:, 1:]
    # OpenCV gives every row the filter Sub.
    if pixel_bytes == 1 and filters.count(_SUB) == len(rows) and _is_sparse(rows):
        return _unfilter_sub(rows)
    # Narrowing pays where Paeth, the one slow filter, is common.
    if (
        pixel_bytes not in _PIXEL_TYPES
        or _AVERAGE in filters
        or filters.count(_PAETH) * 5 < len(rows)
        or rows.shape[1] < _WIDE_ROW_BYTES
    ):
        return _unfilter_whole(rows, pixel_bytes, above, stream)
    plain = np.empty((len(rows), rows.shape[1] - 1), np.uint8)
    above = np.zeros_like(plain[0]) if above is None else above
    for top in range(0, len(rows), _STRIP_ROWS):
        part = slice(top, top + _STRIP_ROWS)
        plain[part] = _unfilter_narrowed(rows[part], pixel_bytes, above)
        above = plain[part][-1]
    return plain


def _is_sparse(rows: Bytes) -> bool:
    """Judge by a sample. A wrong guess costs time only."""
    sample = rows[::_PROBE_STEP]
    return bool(np.count_nonzero(sample) * _SPARSE_ONE_IN < sample.size)


def _unfilter_sub(rows: Bytes) -> Bytes:
    """Under Sub, a byte that is not 0 starts a run, and says how far it is from the one before."""
    residues, marks = rows.ravel(), flags(rows.size + 1)
    np.not_equal(residues, 0, out=marks[: rows.size])
    marks[rows.size] = True
    edges = true_positions(marks)
    values = residues.take(edges[:-1]).cumsum(dtype=np.uint8)
    # A row's filter byte starts a run too, at which the sum must be back at 0.
    firsts = edges.searchsorted(np.arange(0, rows.size + 1, rows.shape[1]))
    values -= values.take(firsts[:-1]).repeat(firsts[1:] - firsts[:-1])
    lengths = edges[1:] - edges[:-1]
    lengths[firsts[:-1]] -= 1
    return values.repeat(lengths).reshape(len(rows), -1)


def _unfilter_whole(
    rows: Bytes, pixel_bytes: int, above: Bytes | None, stream: bytes | None = None
) -> Bytes:
    count = len(rows)
    if above is not None:
        rows = np.concatenate([np.append(np.uint8(0), above)[None], rows])
    try:
        if HAS_KORNIA:
            return _with_kornia(rows, pixel_bytes, stream)[-count:]
        return _with_pillow(rows, pixel_bytes)[-count:]
    except MemoryError:
        raise
    except Exception as error:  # kornia raises no narrower type.
        raise unsupported(f"a PNG whose rows cannot be unfiltered ({error})") from error


def _with_kornia(rows: Bytes, pixel_bytes: int, stream: bytes | None) -> Bytes:
    """It decodes a PNG of just these rows, in which it meets no palette or metadata."""
    import kornia_rs

    depth, colour, mode = _STAND_INS[pixel_bytes]
    height, width = len(rows), (rows.shape[1] - 1) // pixel_bytes
    header = png.Header(width, height, depth, colour)
    file = png.assemble(header, stream or deflate.zlib_compress(rows.data, 0))
    decode = kornia_rs.io.decode_image_png_u8 if depth == 8 else kornia_rs.io.decode_image_png_u16
    pixels = decode(file, (height, width), mode)
    pixels = pixels.astype(pixels.dtype.newbyteorder(">"), copy=False)
    plain: Bytes = pixels.reshape(height, -1).view(np.uint8)
    return plain


def _with_pillow(rows: Bytes, pixel_bytes: int) -> Bytes:
    """Filters treat each byte of a pixel apart, so each is decoded as a grey image."""
    from PIL import Image

    plain = np.empty_like(rows[:, 1:], order="C")
    size = plain.shape[1] // pixel_bytes, len(rows)
    for byte in range(pixel_bytes):
        grey = np.concatenate([rows[:, :1], rows[:, 1 + byte :: pixel_bytes]], axis=1)
        stream = deflate.zlib_compress(grey.tobytes(), 0)
        plain[:, byte::pixel_bytes] = np.asarray(Image.frombytes("L", size, stream, "zip", "L"))
    return plain


def _unfilter_narrowed(rows: Bytes, pixel_bytes: int, above: Bytes) -> Bytes:
    """Leave out the columns that only repeat their left neighbour: six in seven, in a real map."""
    columns, width = _changing_columns(rows, pixel_bytes, above), len(above) // pixel_bytes
    if len(columns) * 2 > width:
        return _unfilter_whole(rows, pixel_bytes, above)
    offsets = (columns[:, None] * pixel_bytes + np.arange(pixel_bytes)).ravel()
    narrow = rows.take(np.append(0, offsets + 1), axis=1)
    kept = _unfilter_whole(narrow, pixel_bytes, above.take(offsets))
    return _widen(kept.view(_PIXEL_TYPES[pixel_bytes]), columns, width).view(np.uint8)


def _changing_columns(rows: Bytes, size: int, above: Bytes) -> NDArray[np.intp]:
    """The columns that may differ from their left neighbour.

    If two neighbours are equal in one row and both have residue 0 in the next, they are equal in
    that row too, under every filter but Average.
    """
    residue = np.bitwise_or.reduce(rows[:, 1:], axis=0)
    differs = np.ones_like(residue)
    differs[size:] = residue[size:] | residue[:-size] | above[size:] ^ above[:-size]
    return np.flatnonzero(np.bitwise_or.reduce([differs[byte::size] for byte in range(size)]) != 0)


def _widen(kept: Integers, columns: NDArray[np.intp], width: int) -> Integers:
    """Rows of `width`, in which each kept column also fills the gap to its right."""
    pixels = kept.ravel()
    edges = find_edges([pixels])
    row = edges // len(columns)
    places = row * width + columns.take(edges - row * len(columns))
    return repeat(pixels.take(edges[:-1]), places[1:] - places[:-1]).reshape(-1, width)
