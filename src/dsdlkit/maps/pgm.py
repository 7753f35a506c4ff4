"""PGM maps. Pillow stretches their values to its own range, so they are read here."""

import re

import numpy as np

from dsdlkit.limits import MAP_PIXELS
from dsdlkit.maps.arrays import Integers
from dsdlkit.maps.errors import damaged, truncated

SIGNATURES = (b"P2", b"P5")

_COMMENT = rb"#[^\r\n]*+"
_HEADER = re.compile(
    rb"P[25]" + rb"(?:\s|%b)++(\d{1,10})" % _COMMENT * 3 + rb"(?:%b)?\s" % _COMMENT
)


def read_map(data: bytes) -> Integers:
    header = _HEADER.match(data)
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
