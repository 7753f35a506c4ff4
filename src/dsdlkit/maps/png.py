"""The PNG container: its header, its chunks and the compressed stream of rows."""

import struct
from collections.abc import Iterator
from typing import NamedTuple

import deflate
import numpy as np
from isal import igzip_lib

from dsdlkit.limits import INFLATED_BYTES, MAP_PIXELS
from dsdlkit.maps.arrays import Bytes
from dsdlkit.maps.errors import MapError, damaged, truncated

SIGNATURE = b"\x89PNG\r\n\x1a\n"
GREY, RGB, PALETTE, GREY_ALPHA, RGBA = 0, 2, 3, 4, 6

_MODES = {GREY: "L", RGB: "RGB", PALETTE: "P", GREY_ALPHA: "LA", RGBA: "RGBA"}
_DEPTHS = {GREY: (1, 2, 4, 8, 16), PALETTE: (1, 2, 4, 8)}
_HEADER = struct.Struct(">IIBBBBB")
_CHUNK_START = struct.Struct(">I4s")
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
_PIECE_BYTES = 1 << 18
_CHUNK_BYTES = 1 << 30
# libdeflate's binding takes the inflated size as an unsigned int, and wraps a larger one.
_ONE_CALL_BYTES = 1 << 31


class Pass(NamedTuple):
    """Rows of one length in the stream: the whole image, or one interlaced pass."""

    rows: range
    columns: range
    offset: int
    stride: int
    """Bytes in a row, with its leading filter byte."""

    @property
    def end(self) -> int:
        return self.offset + len(self.rows) * self.stride


class Header(NamedTuple):
    width: int
    height: int
    depth: int
    colour: int
    interlaced: bool = False

    @property
    def mode(self) -> str:
        return _MODES[self.colour]

    @property
    def channels(self) -> int:
        return len(self.mode)

    def passes(self) -> list[Pass]:
        passes: list[Pass] = []
        for top, left, down, across in _ADAM7 if self.interlaced else ((0, 0, 1, 1),):
            rows, columns = range(top, self.height, down), range(left, self.width, across)
            if rows and columns:
                stride = 1 + (len(columns) * self.channels * self.depth + 7) // 8
                passes.append(Pass(rows, columns, passes[-1].end if passes else 0, stride))
        return passes


def read_header(data: bytes) -> Header:
    kind, body = next(_chunks(data))
    if kind != b"IHDR" or len(body) != _HEADER.size:
        raise damaged("PNG", "it does not start with a header")
    width, height, depth, colour, compression, filtering, interlace = _HEADER.unpack(body)
    if colour not in _MODES or depth not in _DEPTHS.get(colour, (8, 16)):
        raise damaged("PNG", f"there is no colour type {colour} of depth {depth}")
    if compression or filtering or interlace > 1:
        raise damaged("PNG", "its header names an unknown method")
    if not (width and height):
        raise damaged("PNG", f"its size is {width}x{height}")
    MAP_PIXELS.check(width * height, f"a PNG of {width}x{height}")
    return Header(width, height, depth, colour, bool(interlace))


def read_stream(data: bytes) -> bytes:
    """The compressed rows, once every chunk has met its checksum."""
    return b"".join([body for kind, body in _chunks(data) if kind == b"IDAT"])


def read_palette(data: bytes) -> Bytes:
    """One RGB row for each index."""
    body = next((body for kind, body in _chunks(data) if kind == b"PLTE"), b"")
    return np.frombuffer(body, np.uint8, len(body) // 3 * 3).reshape(-1, 3)


def inflate(stream: bytes, passes: list[Pass]) -> Bytes:
    """The filtered rows, which must fill `passes` exactly."""
    size = _inflated_size(passes)
    if size > _ONE_CALL_BYTES:
        raw = bytearray()
        for piece in _pieces(stream, size):
            raw += piece
    else:
        try:
            raw = deflate.zlib_decompress(stream, size)
        except deflate.DeflateError:
            # libdeflate gives no reason, so look for one.
            check_stream(stream, passes)
            raise damaged("PNG", "its pixel data is corrupt") from None
    if len(raw) < size:
        raise _missing_rows(len(raw), size)
    _check_filters(raw, 0, passes)
    return np.frombuffer(raw, np.uint8)


def check_stream(stream: bytes, passes: list[Pass]) -> None:
    """Check all that `inflate` checks, holding one small piece of the rows at a time."""
    offset = 0
    for piece in _pieces(stream, _inflated_size(passes)):
        _check_filters(piece, offset, passes)
        offset += len(piece)


def assemble(header: Header, stream: bytes, palette: bytes = b"") -> bytes:
    """A PNG file of `header` and the compressed rows."""
    chunks = [(b"IHDR", _HEADER.pack(*header[:4], 0, 0, header.interlaced))]
    if palette:
        chunks.append((b"PLTE", palette))
    chunks += [
        (b"IDAT", stream[at : at + _CHUNK_BYTES]) for at in range(0, len(stream), _CHUNK_BYTES)
    ]
    chunks.append((b"IEND", b""))
    parts = [SIGNATURE]
    for kind, body in chunks:
        checksum = deflate.crc32(body, deflate.crc32(kind))
        parts += _CHUNK_START.pack(len(body), kind), body, checksum.to_bytes(4)
    return b"".join(parts)


def _chunks(data: bytes) -> Iterator[tuple[bytes, memoryview]]:
    view, offset, kind = memoryview(data), len(SIGNATURE), b""
    while kind != b"IEND":
        if offset + _CHUNK_START.size > len(data):
            raise truncated("PNG", f"it ends after {len(data):,} bytes, before its end marker")
        length, kind = _CHUNK_START.unpack_from(data, offset)
        if not kind.isalpha():
            raise damaged("PNG", f"there is no chunk at byte {offset:,}")
        end = offset + _CHUNK_START.size + length
        if end + 4 > len(data):
            raise truncated("PNG", f"it ends after {len(data):,} bytes, inside {kind.decode()}")
        if deflate.crc32(view[offset + 4 : end]) != int.from_bytes(view[end : end + 4]):
            raise damaged("PNG", f"the {kind.decode()} chunk at byte {offset:,} fails its checksum")
        yield kind, view[end - length : end]
        offset = end + 4


def _inflated_size(passes: list[Pass]) -> int:
    INFLATED_BYTES.check(passes[-1].end, "the PNG")
    return passes[-1].end


def _pieces(stream: bytes, size: int) -> Iterator[bytes]:
    inflater = igzip_lib.IgzipDecompressor(igzip_lib.DECOMP_ZLIB)
    done = 0
    while not inflater.eof:
        try:
            piece = inflater.decompress(stream, _PIECE_BYTES)
        except igzip_lib.IsalError:  # type: ignore[misc] # Its stub declares an instance.
            raise damaged("PNG", "its pixel data is corrupt") from None
        if not piece:
            break
        stream, done = b"", done + len(piece)
        if done > size:
            raise damaged("PNG", "it holds more pixel data than its size allows")
        yield piece
    if done < size:
        raise _missing_rows(done, size)
    if not inflater.eof:
        raise truncated("PNG", "its pixel data ends before its checksum")


def _missing_rows(found: int, size: int) -> MapError:
    return truncated("PNG", f"it holds {found:,} of the {size:,} bytes that its rows need")


def _check_filters(piece: bytes | bytearray, offset: int, passes: list[Pass]) -> None:
    """Check the first byte of each row that starts in `piece`, which lies at `offset`."""
    for part in passes:
        first = max(part.offset - offset, (part.offset - offset) % part.stride)
        filters = piece[first : max(part.end - offset, 0) : part.stride]
        if unknown := filters.translate(None, bytes(range(_LAST_FILTER + 1))):
            raise damaged("PNG", f"a row has the unknown filter {unknown[0]}")
