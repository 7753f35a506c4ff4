"""Maps that are a header and bare numbers: NumPy's `.npy`, and PGM.

Nothing is ever unpickled. Pillow could read PGM, but stretches the values to its own range.
"""

import io
import re
from math import prod

import numpy as np

from dsdlkit.limits import MAP_PIXELS
from dsdlkit.maps.arrays import Integers, Size, as_integers, require_int32
from dsdlkit.maps.errors import damaged, not_integers, several_channels, truncated, unsupported

NPY_SIGNATURE = np.lib.format.MAGIC_PREFIX
PGM_SIGNATURES = (b"P2", b"P5")

_COMMENT = rb"#[^\r\n]*+"
_PGM_HEADER = re.compile(
    rb"P[25]" + rb"(?:\s|%b)++(\d{1,10})" % _COMMENT * 3 + rb"(?:%b)?\s" % _COMMENT
)


def read_npy_size(data: bytes) -> Size:
    """From the header, if it describes a map and all of that is there."""
    file = io.BytesIO(data)
    try:
        is_short = np.lib.format.read_magic(file) == (1, 0)
        read = (
            np.lib.format.read_array_header_1_0 if is_short else np.lib.format.read_array_header_2_0
        )
        shape, _, dtype = read(file)
    except Exception as error:  # The header is a Python literal, whose parser raises many types.
        raise damaged("NumPy", "its header cannot be read") from error
    if len(shape) > 2:
        raise several_channels(f"a NumPy array of shape {shape}")
    if dtype.kind not in "biu":
        raise not_integers(f"{dtype.name} values")
    if len(shape) < 2 or not all(type(side) is int and side > 0 for side in shape):
        raise unsupported(f"a NumPy array of shape {shape}, not of rows and columns")
    MAP_PIXELS.check(prod(shape), f"a NumPy array of {shape[1]}x{shape[0]}")
    if (held := (len(data) - file.tell()) // dtype.itemsize) < prod(shape):
        raise truncated("NumPy", f"it holds {held:,} of its {prod(shape):,} pixels")
    return shape[0], shape[1]


def read_npy(data: bytes) -> Integers:
    read_npy_size(data)
    try:
        values = as_integers(np.load(io.BytesIO(data), allow_pickle=False))
    except ValueError as error:
        raise damaged("NumPy", str(error)) from error
    require_int32(values)
    # `argmax` gives 64 bits, which no other map has.
    narrow = np.int32 if values.itemsize > 4 else values.dtype.newbyteorder("=")
    return np.ascontiguousarray(values, narrow)


def read_pgm(data: bytes) -> Integers:
    header = _PGM_HEADER.match(data)
    if not header:
        raise damaged("PGM", "its header is not a width, a height and a maximum")
    width, height, maximum = map(int, header.groups())
    if not (width and height and 0 < maximum < 1 << 16):
        raise damaged("PGM", f"its header gives {width}x{height} with a maximum of {maximum}")
    MAP_PIXELS.check(width * height, f"a PGM of {width}x{height}")
    dtype = np.dtype(np.uint8 if maximum < 256 else np.uint16)
    if data.startswith(b"P2"):
        values = _parse_numbers(data[header.end() :])[: width * height]
    else:
        count = min(width * height, (len(data) - header.end()) // dtype.itemsize)
        values = np.frombuffer(data, dtype.newbyteorder(">"), count, header.end())
    if len(values) < width * height:
        raise truncated("PGM", f"it holds {len(values):,} of its {width * height:,} pixels")
    if values.max() > maximum:
        raise damaged("PGM", f"the value {values.max()} is above its stated maximum, {maximum}")
    return values.astype(dtype).reshape(height, width)


def _parse_numbers(text: bytes) -> Integers:
    text = re.sub(_COMMENT, b"", text).strip()
    if re.search(rb"[^\d\s]", text):
        raise damaged("PGM", "its pixels are not all whole numbers")
    return np.fromstring(text, np.int64, sep=" ")
