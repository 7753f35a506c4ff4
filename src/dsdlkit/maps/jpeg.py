"""JPEG photos: their markers, and their pixels through a decoder that tells of corrupt data."""

import re
import struct
from collections.abc import Iterator
from importlib.util import find_spec
from itertools import takewhile
from typing import NamedTuple

from dsdlkit.limits import MAP_PIXELS
from dsdlkit.maps.arrays import Bytes, Size
from dsdlkit.maps.errors import MapError, cut_short, damaged, truncated, unsupported
from dsdlkit.maps.orientation import Photo, set_upright, stated_orientation

SIGNATURE = b"\xff\xd8\xff"

# It has no build for Python 3.15.
HAS_SIMPLEJPEG = find_spec("simplejpeg") is not None

_START, _END = b"\xff\xd8", b"\xff\xd9"
_SCAN, _JFIF, _METADATA, _ADOBE = 0xDA, 0xE0, 0xE1, 0xEE
_FRAMES = {*range(0xC0, 0xD0)} - {0xC4, 0xC8, 0xCC}
_SEQUENTIAL, _PROGRESSIVE, _ARITHMETIC = (0xC0, 0xC1, 0xC9), (0xC2, 0xCA), range(0xC9, 0xD0)
_EXIF, _XMP = b"Exif\0\0", b"http://ns.adobe.com/xap/1.0/\0"
# What may follow 0xFF within a scan is no marker: a stuffed zero, a restart, or more 0xFF.
_MARKER = re.compile(rb"\xff[^\0\1\xd0-\xd7\xff]")
_FRAME = struct.Struct(">BHHB")
_COEFFICIENTS = range(64)
_MOST_SCANS = 500
"""Encoders write about ten. Each is a pass over the whole image, however few bytes it has."""
_MOST_PIXELS_PER_BYTE = 1024
"""Huffman coding needs a bit for each block of 8x8, and only some components are subsampled."""
_STRAY_BYTES = 16
_GREY = 128


class Header(NamedTuple):
    marker: int
    depth: int
    size: Size
    components: bytes
    orientation: int


class _Segment(NamedTuple):
    marker: int
    body: bytes
    end: int


def read_header(data: bytes) -> Header:
    frame, exif, xmp = None, b"", b""
    for segment in _segments(data):
        if segment.marker == _SCAN:
            break
        if segment.marker in _FRAMES:
            frame = frame or segment
        elif segment.marker == _METADATA and segment.body.startswith(_EXIF):
            exif = exif or segment.body
        elif segment.marker == _METADATA and segment.body.startswith(_XMP):
            xmp = segment.body
    if frame is None or len(frame.body) <= _FRAME.size:
        raise damaged("JPEG", "it has no header that gives its size")
    depth, height, width, _ = _FRAME.unpack_from(frame.body)
    if not (height and width):
        raise damaged("JPEG", f"its size is {width}x{height}")
    MAP_PIXELS.check(width * height, f"a JPEG of {width}x{height}")
    components = frame.body[_FRAME.size :: 3]
    return Header(frame.marker, depth, (height, width), components, stated_orientation(exif, xmp))


def read_photo(data: bytes, *, check: bool) -> Photo:
    if check:
        return read_reduced(data, (1, 1))[0]
    header = read_header(data)
    return Photo(header.size, header.orientation)


def read_reduced(data: bytes, enough: Size) -> tuple[Photo, Bytes | None]:
    """Check a photo. Also gives its stored pixels in grey and reduced, unless the file is odd."""
    header = read_header(data)
    stream = _bare_stream(data, header)
    # An eighth of the size, the least there is, still reads all of the data.
    if (pixels := _decode_strictly(stream, header, "GRAY", enough)) is None:
        _check_with_pillow(stream, header)
    return Photo(header.size, header.orientation), pixels


def read_colours(data: bytes, enough: Size | None) -> Bytes:
    header = read_header(data)
    stream = _bare_stream(data, header)
    pixels = _decode_strictly(stream, header, "RGB", enough or header.size)
    if pixels is None:
        _check_with_pillow(stream, header)
    # The two libraries round CMYK differently, and Pillow's is what loaders give.
    if pixels is None or len(header.components) == len("CMYK"):
        from dsdlkit.maps import pillow

        return pillow.read_colours(stream, enough=enough if _scales(header) else None)
    return pixels


def without_orientation(data: bytes) -> bytes:
    """The same file, in which nothing turns the pixels."""
    changed = bytearray(data)
    for marker, body, end in takewhile(lambda each: each.marker != _SCAN, _segments(data)):
        if marker == _METADATA:
            changed[end - len(body) : end] = set_upright(body)
    return bytes(changed)


def _scales(header: Header) -> bool:
    """A lossless JPEG comes out at full size, whatever the size of the buffer."""
    return header.marker in (*_SEQUENTIAL, *_PROGRESSIVE)


def _segments(data: bytes) -> Iterator[_Segment]:
    """Those before the end marker. Scans' data and stray bytes lie between them."""
    offset = len(_START)
    while found := _MARKER.search(data, offset):
        if found[0] == _END:
            return
        start = found.end() + 2
        offset = found.end() + max(int.from_bytes(data[found.end() : start]), 2)
        if offset > len(data):
            break
        yield _Segment(found[0][1], data[start:offset], offset)
    raise cut_short("JPEG", data)


def _bare_stream(data: bytes, header: Header) -> bytes:
    """The file, if it has all its scans, without the oddities that leave its pixels alone.

    libjpeg tells only of the first thing it dislikes, so a harmless one would hide the rest.
    """
    if header.depth != 8:
        raise unsupported(f"a JPEG of {header.depth} bits, which is not supported")
    pixels = header.size[0] * header.size[1]
    if header.marker not in _ARITHMETIC and pixels > len(data) * _MOST_PIXELS_PER_BYTE:
        raise truncated("JPEG", f"{len(data):,} bytes cannot hold {pixels:,} pixels")
    parts: list[bytes | memoryview] = [_START]
    missing = {component: set(_COEFFICIENTS) for component in header.components}
    scans = 0
    for marker, body, end in _segments(data):
        if marker == _JFIF and body.startswith(b"JFIF\0"):
            body = b"JFIF\0\1" + body[6:]
        elif marker == _SCAN and header.marker in _SEQUENTIAL:
            body = body[:-3] + b"\0\x3f\0"  # Some phones leave these unused fields at 0.
        elif marker >= _JFIF and marker != _ADOBE:
            continue
        parts += bytes((0xFF, marker)), (len(body) + 2).to_bytes(2), body
        if marker != _SCAN:
            continue
        if (scans := scans + 1) > _MOST_SCANS:
            raise unsupported(f"a JPEG of over {_MOST_SCANS} scans, which is not supported")
        for component in body[1:-3:2]:
            missing.get(component, set()).difference_update(_finished_by(body, header))
        if scans == 1 and header.marker not in _PROGRESSIVE and len(body[1:-3:2]) >= len(missing):
            return b"".join([*parts, memoryview(data)[end:]])  # The usual file, of one scan.
        following = _MARKER.search(data, end)
        parts.append(memoryview(data)[end : following.start() if following else None])
    if any(missing.values()):
        raise truncated("JPEG", "its end marker comes before its last scan")
    return b"".join([*parts, _END])


def _finished_by(scan: bytes, header: Header) -> range:
    """The coefficients to which a scan gives their last bit."""
    if header.marker not in _PROGRESSIVE:
        return _COEFFICIENTS
    first, last, bits = scan[-3:]
    return range(0) if bits & 0x0F else range(first, last + 1)


def _decode_strictly(stream: bytes, header: Header, mode: str, enough: Size) -> Bytes | None:
    """The pixels, or None for an odd file on which simplejpeg has no verdict."""
    if not (HAS_SIMPLEJPEG and _scales(header)):
        return None
    import simplejpeg

    try:
        pixels: Bytes = simplejpeg.decode_jpeg(
            stream, mode, min_height=enough[0], min_width=enough[1]
        )
    except ValueError as error:
        complaint = re.sub(r"^(Corrupt JPEG data|\w+\(\)): ", "", str(error))
        if re.search("subsampling|Adobe", complaint) or _is_about_padding(complaint, stream):
            return None
        if re.search("(?i)premature end|0xd9 instead of", complaint):
            raise _ends_early() from None
        raise damaged("JPEG", f"its decoder reports: {complaint}") from None
    return pixels


def _is_about_padding(complaint: str, stream: bytes) -> bool:
    """Whether the bytes left over at the end of a scan were never pixels.

    Cameras leave a few stray bytes there, or pad with one value. Damage makes the decoder finish
    early, which leaves whole blocks over. So does a zeroed end, of which it has used a part.
    """
    found = re.match(r"(\d+) extraneous bytes before marker 0x(\w\w)", complaint)
    if not found:
        return False
    left_over = int(found[1])
    # The decoder reads a few bytes ahead, and does not count those.
    longest = left_over + _STRAY_BYTES
    for stretch in stream.split(b"\xff" + bytes.fromhex(found[2]))[:-1]:
        repeats = len(stretch) - len(stretch.rstrip(stretch[-1:]))
        if repeats <= longest and left_over <= max(repeats, _STRAY_BYTES):
            return True
    return False


def _check_with_pillow(stream: bytes, header: Header) -> None:
    """Pillow hears none of libjpeg's complaints, so this finds only a cut or a fatal error."""
    from dsdlkit.maps import pillow

    least = (1, 1) if _scales(header) else None
    pixels = pillow.read_colours(stream, enough=least)
    if (pixels[-1, -1] != _GREY).any():
        return
    # libjpeg paints grey what an early end marker leaves out. Whether this grey is the photo's
    # own shows when more data comes before the marker: a whole photo never reads it.
    end = stream.rfind(_END)
    longer = stream[:end] + bytes(range(1, 255)) * 8 + stream[end:]
    if (pillow.read_colours(longer, enough=least) != pixels).any():
        raise _ends_early()


def _ends_early() -> MapError:
    return truncated("JPEG", "its data ends before its last pixels")
