"""Inflating a PNG's stream into filtered rows, which must fill the image exactly."""

from collections.abc import Iterator
from typing import NamedTuple

import deflate
import numpy as np
from isal import igzip_lib

from dsdlkit.limits import INFLATED_BYTES
from dsdlkit.maps.arrays import Bytes
from dsdlkit.maps.errors import damaged, truncated
from dsdlkit.maps.png import Header

_LAST_FILTER = 4
# The first row, first column, row step and column step of each interlaced pass.
_ADAM7 = (
    (0, 0, 8, 8),
    (0, 4, 8, 8),
    (4, 0, 8, 4),
    (0, 2, 4, 4),
    (2, 0, 4, 2),
    (0, 1, 2, 2),
    (1, 0, 2, 1),
)
_ONE_CALL_BYTES = 1 << 25
_STRIP_BYTES = 1 << 20


class Strip(NamedTuple):
    """Consecutive rows of the stream, and the rows and columns of the image that they hold."""

    rows: range
    columns: range
    filtered: Bytes
    """A row for each of `rows`, led by the number of its filter."""
    starts_pass: bool
    stream: bytes | None = None
    """The compressed form, where the strip is the whole image."""


def read_strips(header: Header, stream: bytes) -> Iterator[Strip]:
    """An image of ordinary size as one strip, which is quickest, and any other as many."""
    stride = _stride(header, header.width)
    if not header.interlaced and (size := _inflated_size(header)) <= _ONE_CALL_BYTES:
        try:
            raw = deflate.zlib_decompress(stream, size)
        except deflate.DeflateError:
            raw = bytearray()
        if len(raw) == size:
            rows, columns = range(header.height), range(header.width)
            return iter([Strip(rows, columns, _as_rows(raw, stride), True, stream)])
    # libdeflate gives no reason when it fails, so a damaged stream also comes this way.
    return stream_strips(header, stream)


def stream_strips(header: Header, stream: bytes) -> Iterator[Strip]:
    """The image in small strips. The stream's checksum is met only once all have been taken."""
    size, done = _inflated_size(header), 0
    inflater = igzip_lib.IgzipDecompressor(igzip_lib.DECOMP_ZLIB)
    for rows, columns in _passes(header):
        stride = _stride(header, len(columns))
        step = max(_STRIP_BYTES // stride, 1)
        for top in range(0, len(rows), step):
            part = rows[top : top + step]
            raw = _inflate(inflater, b"" if done else stream, len(part) * stride)
            done += len(raw)
            if len(raw) < len(part) * stride:
                found = f"it holds {done:,} of the {size:,} bytes that its rows need"
                raise truncated("PNG", found)
            yield Strip(part, columns, _as_rows(raw, stride), top == 0)
    if _inflate(inflater, b"", 1):
        raise damaged("PNG", "it holds more pixel data than its size allows")
    if not inflater.eof:
        raise truncated("PNG", "its pixel data ends before its checksum")


def _passes(header: Header) -> Iterator[tuple[range, range]]:
    for top, left, down, across in _ADAM7 if header.interlaced else ((0, 0, 1, 1),):
        if top < header.height and left < header.width:
            yield range(top, header.height, down), range(left, header.width, across)


def _stride(header: Header, width: int) -> int:
    return 1 + (width * header.channels * header.depth + 7) // 8


def _inflated_size(header: Header) -> int:
    size = sum(len(rows) * _stride(header, len(columns)) for rows, columns in _passes(header))
    INFLATED_BYTES.check(size, "the PNG")
    return size


def _inflate(inflater: igzip_lib.IgzipDecompressor, more: bytes, size: int) -> bytes:
    try:
        return b"" if inflater.eof else inflater.decompress(more, size)
    except igzip_lib.IsalError:  # type: ignore[misc] # Its stub declares an instance.
        raise damaged("PNG", "its pixel data is corrupt") from None


def _as_rows(raw: bytes | bytearray, stride: int) -> Bytes:
    rows = np.frombuffer(raw, np.uint8).reshape(-1, stride)
    if (highest := rows[:, 0].max()) > _LAST_FILTER:
        raise damaged("PNG", f"a row has the unknown filter {highest}")
    return rows
