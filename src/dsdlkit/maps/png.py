"""The PNG container: its header and its checksummed chunks."""

import io
import struct
from collections.abc import Iterator
from typing import NamedTuple

import deflate
import numpy as np

from dsdlkit.limits import MAP_PIXELS
from dsdlkit.maps.arrays import Bytes
from dsdlkit.maps.errors import damaged, truncated

SIGNATURE = b"\x89PNG\r\n\x1a\n"
GREY, RGB, PALETTE, GREY_ALPHA, RGBA = 0, 2, 3, 4, 6

_MODES = {GREY: "L", RGB: "RGB", PALETTE: "P", GREY_ALPHA: "LA", RGBA: "RGBA"}
_DEPTHS = {GREY: (1, 2, 4, 8, 16), PALETTE: (1, 2, 4, 8)}
_HEADER = struct.Struct(">IIBBBBB")
_CHUNK_START = struct.Struct(">I4s")
_CHUNK_BYTES = 1 << 30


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
    stream = io.BytesIO()
    stream.writelines(body for kind, body in _chunks(data) if kind == b"IDAT")
    return stream.getvalue()


def read_palette(data: bytes) -> Bytes:
    """One RGB row for each index."""
    body = next((body for kind, body in _chunks(data) if kind == b"PLTE"), b"")
    return np.frombuffer(body, np.uint8, len(body) // 3 * 3).reshape(-1, 3)


def assemble(header: Header, stream: bytes | bytearray, palette: bytes = b"") -> bytes:
    """A PNG file of `header` and the compressed rows."""
    chunks: list[tuple[bytes, bytes | bytearray]] = [
        (b"IHDR", _HEADER.pack(*header[:4], 0, 0, header.interlaced))
    ]
    if palette:
        chunks.append((b"PLTE", palette))
    chunks += [
        (b"IDAT", stream[at : at + _CHUNK_BYTES]) for at in range(0, len(stream), _CHUNK_BYTES)
    ]
    chunks.append((b"IEND", b""))
    parts: list[bytes | bytearray] = [SIGNATURE]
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
