"""Fuzz the PNG reader against zlib and Pillow: `make fuzz`.

Random bytes would never get past a checksum, so an input is a recipe: a header, rows and a kind of
damage, from which a file is built whose checksums hold up to the point of that damage.
"""

import io
import os
import struct
import sys
import zlib

import atheris
import numpy as np
from PIL import Image

with atheris.instrument_imports(include=["dsdlkit"]):
    from dsdlkit.errors import DataError
    from dsdlkit.maps import check_image, decode_image, decode_map, png
    from dsdlkit.maps.decode import decode_plane

KINDS = [(0, 1), (0, 2), (0, 4), (0, 8), (0, 16), (3, 1), (3, 2), (3, 4), (3, 8)]
KINDS += [(2, 8), (2, 16), (4, 8), (4, 16), (6, 8), (6, 16)]
SOUND, ROWS, STREAM, HEADER, FILE = range(5)
# A damaged header may claim gigabytes, and the fuzzer counts even memory that is never touched.
os.environ["DSDLKIT_MAX_PIXELS"] = str(10**7)


def chunk(kind: bytes, body: bytes) -> bytes:
    return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))


def spliced(data: bytes, source: atheris.FuzzedDataProvider) -> bytes:
    """`data` with one stretch replaced, mostly by as many bytes."""
    start = source.ConsumeIntInRange(0, len(data))
    new = source.ConsumeBytes(source.ConsumeIntInRange(0, 6))
    removed = len(new) if source.ConsumeBool() else source.ConsumeIntInRange(0, len(data))
    return data[:start] + new + data[start + removed :]


def with_repaired_checksum(stream: bytes) -> bytes:
    """End the stream with the checksum of whatever it now inflates to."""
    try:
        return stream[:-4] + zlib.adler32(zlib.decompress(stream[2:], -15)).to_bytes(4)
    except zlib.error:
        return stream


def filtered_rows(header: png.Header, source: atheris.FuzzedDataProvider) -> bytes:
    """Rows that fill the image, with sparse residues as in a real map."""
    filters = np.frombuffer(source.ConsumeBytes(5) or b"\4", np.uint8) % 5
    parts = []
    for rows, columns in header.passes():
        part = np.zeros((len(rows), header.stride(len(columns))), np.uint8)
        for _ in range(source.ConsumeIntInRange(0, 30)):
            part.flat[source.ConsumeIntInRange(0, part.size - 1)] = source.ConsumeUInt(1)
        part[:, 0] = np.resize(filters, len(rows))
        parts.append(part.tobytes())
    return b"".join(parts)


def build(source: atheris.FuzzedDataProvider) -> tuple[bytes, bytes, int]:
    """A file, its compressed stream, and where it was damaged."""
    damage = source.ConsumeIntInRange(SOUND, FILE)
    # Drawn first, so that a short input is not used up before it says how to do damage.
    recipe = atheris.FuzzedDataProvider(source.ConsumeBytes(12))

    def stage(name: int, data: bytes) -> bytes:
        return spliced(data, recipe) if damage == name else data

    colour, depth = source.PickValueInList(KINDS)
    width = source.ConsumeIntInRange(1, source.PickValueInList([9, 40, 1500]))
    header = png.Header(width, source.ConsumeIntInRange(1, 70), depth, colour, source.ConsumeBool())
    level = source.PickValueInList([0, 1, 6])
    rows = stage(ROWS, filtered_rows(header, source))
    stream = stage(STREAM, zlib.compress(rows, level))
    if damage == STREAM and source.ConsumeBool():
        stream = with_repaired_checksum(stream)
    fields = stage(HEADER, struct.pack(">IIBBBBB", *header[:4], 0, 0, header.interlaced))
    cut = source.ConsumeIntInRange(0, len(stream))
    chunks = [chunk(b"IHDR", fields), chunk(b"PLTE", bytes(range(256)) * 3) * (colour == 3)]
    chunks += chunk(b"IDAT", stream[:cut]), chunk(b"IDAT", stream[cut:]), chunk(b"IEND", b"")
    return stage(FILE, png.SIGNATURE + b"".join(chunks)), stream, damage


def check(data: bytes) -> None:
    source = atheris.FuzzedDataProvider(data)
    png._WHOLE_BYTES = source.PickValueInList([1 << 24, 0])
    png._STRIP_BYTES = source.PickValueInList([1 << 18, 3000])
    png._PIECE_BYTES = source.PickValueInList([1 << 17, 20])
    file, stream, damage = build(source)
    accepted = {}
    for read in (check_image, decode_map, decode_plane, decode_image):
        try:
            accepted[read] = read(file)
        except DataError:
            assert damage != SOUND or read in (decode_map, decode_plane)
    if not accepted or not file.startswith(png.SIGNATURE):
        return
    header = png.read_header(file)
    assert check_image in accepted, "decoded a file that fails the check"
    assert (decode_map in accepted) == (decode_plane in accepted) == (header.channels == 1)
    assert np.array_equal(accepted.get(decode_map, 0), accepted.get(decode_plane, 0))
    zlib.decompress(stream)
    samples = png.read_samples(file, header)
    expected = np.atleast_3d(Image.open(io.BytesIO(file)))
    if header.colour == png.GREY and header.depth in (2, 4):
        samples *= 255 // (2**header.depth - 1)
    elif header.channels > 1 and header.depth == 16:
        # Pillow keeps the high byte, and turns grey with alpha into RGBA.
        samples = (samples[..., [0, 0, 0, 1]] if header.channels == 2 else samples) >> 8
    assert np.array_equal(samples, expected)


if __name__ == "__main__":
    atheris.Setup(sys.argv, check)
    atheris.Fuzz()
