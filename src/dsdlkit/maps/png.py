"""PNG: its checksummed chunks, the compressed rows in them, and the samples that those store."""

import io
import struct
import zlib
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import deflate
import numpy as np
from isal import isal_zlib
from zlib_ng import zlib_ng

from dsdlkit.limits import INFLATED_BYTES, MAP_PIXELS
from dsdlkit.maps.arrays import PACKED_RGB, Bytes, Integers, pack_rgb
from dsdlkit.maps.compiled import kernel
from dsdlkit.maps.errors import MapError, damaged, truncated
from dsdlkit.maps.orientation import stated_orientation
from dsdlkit.maps.runs import Plane, RunMap

SIGNATURE = b"\x89PNG\r\n\x1a\n"
GREY, RGB, PALETTE, GREY_ALPHA, RGBA = 0, 2, 3, 4, 6

_MODES = {GREY: "L", RGB: "RGB", PALETTE: "P", GREY_ALPHA: "LA", RGBA: "RGBA"}
_DEPTHS = {GREY: (1, 2, 4, 8, 16), PALETTE: (1, 2, 4, 8)}
_HEADER = struct.Struct(">IIBBBBB")
_CHUNK_START = struct.Struct(">I4s")
_CHUNK_BYTES = 1 << 30
_TEXT_KINDS = (b"tEXt", b"zTXt", b"iTXt")
_HEX_EXIF, _XMP = b"Raw profile type exif", b"XML:com.adobe.xmp"
_TEXT_BYTES = 1 << 20
_FILTERS, _UP = bytes(range(5)), 2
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
_WHOLE_BYTES = 1 << 24
_STRIP_BYTES = 1 << 18
"""What is not inflated whole comes in strips, which are used while the processor caches them."""
_PIECE_BYTES = 1 << 17
_LEAST_RATIO_OF_A_MAP = 8
_PIXEL_TYPES: dict[tuple[int, int], np.dtype[Any]] = {
    (1, 8): np.dtype(np.uint8),
    (1, 16): np.dtype(">u2"),
    (2, 8): np.dtype(np.uint16),
    (3, 8): PACKED_RGB,
    (4, 8): np.dtype(np.uint32),
}
"""By channels and depth, the kinds of pixel that can be read as runs."""

_Strip = tuple[range, range, bytes | bytearray]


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
        return len(_MODES[self.colour])

    def stride(self, width: int) -> int:
        """The bytes in a row of so many pixels, with its filter's number."""
        return 1 + (width * self.channels * self.depth + 7) // 8

    def passes(self) -> list[tuple[range, range]]:
        """The rows and columns of each pass that has any."""
        if not self.interlaced:
            return [(range(self.height), range(self.width))]
        return [
            (range(top, self.height, down), range(left, self.width, across))
            for top, left, down, across in _ADAM7
            if top < self.height and left < self.width
        ]


class _Rows:
    """The compressed rows of a file whose chunks have all met their checksums."""

    def __init__(self, data: bytes, header: Header) -> None:
        stream = io.BytesIO()  # Joining would hold a view of each of millions of chunks.
        stream.writelines(body for kind, body in _chunks(data) if kind == b"IDAT")
        self.header, self._stream, self._passes = header, stream.getvalue(), header.passes()
        self._size = sum(len(rows) * header.stride(len(across)) for rows, across in self._passes)
        INFLATED_BYTES.check(self._size, "the PNG")
        self._is_photo = len(self._stream) > max(self._size // _LEAST_RATIO_OF_A_MAP, _PIECE_BYTES)
        self._whole = bytearray()
        # libdeflate is the quickest on a map, but neither streams nor says why it fails.
        if not (self._is_photo or header.interlaced) and self._size <= _WHOLE_BYTES:
            with suppress(deflate.DeflateError):
                self._whole = deflate.zlib_decompress(self._stream, self._size)

    def runs(self) -> RunMap | None:
        """None where runs would cost more than pixels."""
        width, height, depth, _, interlaced = self.header
        dtype = _PIXEL_TYPES.get((self.header.channels, depth))
        if dtype is None or interlaced or self._is_photo or width >> 31:
            return None
        found = kernel.RowRuns(width, dtype.itemsize)
        if not all(found.add(filtered) for _, _, filtered in self.strips()):
            return None
        return RunMap.stored((height, width), dtype, found.finish())

    def unfiltered(self) -> Bytes | None:
        """The samples of a map whose rows are just its 8-bit pixels. None for any other."""
        if len(self._whole) != self._size or (self.header.channels, self.header.depth) != (1, 8):
            return None
        if self._whole[:: self.header.width + 1].count(0) < self.header.height:
            return None
        return np.frombuffer(self._whole, np.uint8).reshape(self.header.height, -1, 1)[:, 1:]

    def samples(self) -> Integers:
        width, height, depth, _, _ = self.header
        channels, plain = self.header.channels, np.empty((0, 0), np.uint8)
        image = np.empty((height, width, channels), f"u{1 + depth // 16}")
        for rows, columns, filtered in self.strips():
            above = 0 if rows.start < rows.step else plain[-1]
            plain = np.empty((len(rows) + 1, len(filtered) // len(rows) - 1), np.uint8)
            plain[0] = above
            kernel.unfilter(filtered, max(channels * depth // 8, 1), plain)
            place = image[rows.start : rows.stop : rows.step, columns.start :: columns.step]
            place[...] = _unpacked(plain[1:], depth, len(columns)).reshape(place.shape)
        return image

    def strips(self) -> Iterator[_Strip]:
        """Some rows and columns of the image, and their bytes, each row led by its filter's number.

        The stream's checksum is met only once all have been taken.
        """
        is_whole = len(self._whole) == self._size
        for strip in [(*self._passes[0], self._whole)] if is_whole else self._streamed():
            rows, _, filtered = strip
            if unknown := filtered[:: len(filtered) // len(rows)].translate(None, _FILTERS):
                raise damaged("PNG", f"a row has the unknown filter {max(unknown)}")
            yield strip

    def _streamed(self) -> Iterator[_Strip]:
        # ISA-L is nearly twice as fast on a photo, and zlib-ng twice as fast on a map.
        inflater = (isal_zlib if self._is_photo else zlib_ng).decompressobj()
        stream, done = io.BytesIO(self._stream), 0

        def inflate(size: int) -> bytes:
            parts = []
            while size and not inflater.eof:
                piece = inflater.unconsumed_tail or stream.read(_PIECE_BYTES)
                try:
                    parts.append(inflater.decompress(piece, size))
                except (isal_zlib.error, zlib_ng.error):  # type: ignore[misc]
                    raise damaged("PNG", "its pixel data is corrupt") from None
                if not (piece or parts[-1]):
                    break
                size -= len(parts[-1])
            return b"".join(parts)

        def strip(rows: int, stride: int) -> bytes:
            nonlocal done
            done += len(filtered := inflate(rows * stride))
            if len(filtered) < rows * stride:
                found = f"it holds {done:,} of the {self._size:,} bytes that its rows need"
                raise truncated("PNG", found)
            return filtered

        for rows, columns in self._passes:
            stride = self.header.stride(len(columns))
            step = max(_STRIP_BYTES // stride, 1)
            for top in range(0, len(rows), step):
                part = rows[top : top + step]
                yield part, columns, strip(len(part), stride)
        if inflate(1):
            raise damaged("PNG", "it holds more pixel data than its size allows")
        if not inflater.eof:
            raise truncated("PNG", "its pixel data ends before its checksum")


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


def read_plane(data: bytes, header: Header) -> Plane:
    """A map of one channel, or of 8-bit RGB packed. Where it is smooth, no pixel is ever made."""
    rows = _Rows(data, header)
    if runs := rows.runs():
        return runs
    return rows.samples()[..., 0] if header.channels == 1 else pack_rgb(rows.samples())


def read_samples(data: bytes, header: Header) -> Integers:
    """The samples, with shape (height, width, channels): palette indices, never scaled."""
    rows = _Rows(data, header)
    if (pixels := rows.unfiltered()) is not None:
        return pixels
    if runs := rows.runs():
        return np.asarray(runs)[..., None].view(f"u{header.depth // 8}")
    return rows.samples()


def read_colours(data: bytes, *, alpha: bool) -> Integers:
    """RGB pixels of 8 or 16 bits. With `alpha`, a fourth channel if the file has any."""
    header = read_header(data)
    samples = read_samples(data, header)
    if header.colour == PALETTE:
        palette = read_palette(data)
        if samples.max() >= len(palette):
            raise damaged("PNG", f"its palette has no colour for the index {samples.max()}")
        if alpha and (opacities := read_chunk(data, b"tRNS")):
            column = np.frombuffer(opacities.ljust(len(palette), b"\xff"), np.uint8, len(palette))
            palette = np.column_stack([palette, column])
        return palette.take(samples[..., 0], axis=0)
    if header.channels >= 3:
        return np.ascontiguousarray(samples if alpha else samples[..., :3])
    if header.depth < 8:
        samples *= 255 // (2**header.depth - 1)
    if alpha and header.colour == GREY_ALPHA:
        return samples.repeat((3, 1), axis=2)
    return samples[..., :1].repeat(3, axis=2)


def check_rows(data: bytes, header: Header) -> None:
    for _ in _Rows(data, header).strips():
        pass


def read_palette(data: bytes) -> Bytes:
    """One RGB row for each index."""
    body = read_chunk(data, b"PLTE")
    return np.frombuffer(body, np.uint8, len(body) // 3 * 3).reshape(-1, 3)


def read_chunk(data: bytes, wanted: bytes) -> bytes:
    """The body of the first chunk of a kind, which is empty if there is none."""
    return next((bytes(body) for kind, body in _chunks(data, checked=False) if kind == wanted), b"")


def read_orientation(data: bytes) -> int:
    """From an eXIf chunk, or from the texts in which older programs put EXIF and XMP."""
    exif, xmp, texts = b"", b"", {}
    with suppress(MapError):
        for kind, body in _chunks(data, checked=False):
            if kind == b"eXIf":
                exif = bytes(body)
            elif kind in _TEXT_KINDS:
                keyword, _, text = bytes(body).partition(b"\0")
                if keyword in (_HEX_EXIF, _XMP):
                    texts[keyword] = kind, text
    with suppress(KeyError, ValueError, zlib.error):
        xmp = _text(*texts[_XMP])
    with suppress(KeyError, ValueError, zlib.error):
        # Three lines of heading come before the digits.
        exif = exif or bytes.fromhex(_text(*texts[_HEX_EXIF]).split(b"\n", 3)[-1].decode())
    return stated_orientation(exif, xmp)


def write(samples: Integers, colour: int, palette: bytes = b"") -> bytes:
    height, width = samples.shape[:2]
    plain = samples.reshape(height, -1).view(np.uint8)
    rows = np.empty((height, 1 + plain.shape[1]), np.uint8)
    # Single bytes are quickest to read without a filter. Wider pixels shrink well only as
    # differences from the row above, and those take little effort to compress.
    is_wide = plain.shape[1] > width
    rows[:, 0] = _UP if is_wide else 0
    if is_wide:
        rows[0, 1:] = plain[0]
        np.subtract(plain[1:], plain[:-1], out=rows[1:, 1:])
    else:
        rows[:, 1:] = plain
    # Looking only for runs of one byte is four times as quick as a search for any repetition.
    strategy = zlib_ng.Z_DEFAULT_STRATEGY if is_wide else zlib_ng.Z_RLE
    packer = zlib_ng.compressobj(2, strategy=strategy)
    header = Header(width, height, 8 * samples.itemsize, colour)
    return _assembled(header, packer.compress(rows.data) + packer.flush(), palette)


def _assembled(header: Header, stream: bytes, palette: bytes) -> bytes:
    """A PNG file of `header` and the compressed rows."""
    chunks: list[tuple[bytes, bytes]] = [
        (b"IHDR", _HEADER.pack(*header[:4], 0, 0, header.interlaced))
    ]
    if palette:
        chunks.append((b"PLTE", palette))
    chunks += [
        (b"IDAT", stream[at : at + _CHUNK_BYTES]) for at in range(0, len(stream), _CHUNK_BYTES)
    ]
    chunks.append((b"IEND", b""))
    parts: list[bytes] = [SIGNATURE]
    for kind, body in chunks:
        checksum = zlib_ng.crc32(body, zlib_ng.crc32(kind))
        parts += _CHUNK_START.pack(len(body), kind), body, checksum.to_bytes(4)
    return b"".join(parts)


def _unpacked(plain: Bytes, depth: int, width: int) -> Integers:
    if depth >= 8:
        return plain.view(">u2") if depth == 16 else plain
    shifts = np.arange(8 - depth, -1, -depth)
    samples_of_byte = (np.arange(256)[:, None] >> shifts & (1 << depth) - 1).astype(np.uint8)
    return samples_of_byte.take(plain, axis=0).reshape(len(plain), -1)[:, :width]


def _text(kind: bytes, text: bytes) -> bytes:
    """What follows a text chunk's keyword, without its flags and inflated."""
    compressed = kind == b"zTXt" or (kind == b"iTXt" and text.startswith(b"\1"))
    if kind != b"tEXt":
        text = text[1:] if kind == b"zTXt" else text[2:].split(b"\0", 2)[-1]
    return zlib.decompressobj().decompress(text, _TEXT_BYTES) if compressed else text


def _chunks(data: bytes, *, checked: bool = True) -> Iterator[tuple[bytes, memoryview]]:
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
        if checked and zlib_ng.crc32(view[offset + 4 : end]) != int.from_bytes(view[end : end + 4]):
            raise damaged("PNG", f"the {kind.decode()} chunk at byte {offset:,} fails its checksum")
        yield kind, view[end - length : end]
        offset = end + 4
