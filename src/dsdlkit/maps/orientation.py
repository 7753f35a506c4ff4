"""Which way up a photo is: what its metadata says, and when that applies."""

import re
import struct
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dsdlkit.maps.arrays import Size

UPRIGHT = 1
ORIENTATION_TAG = 274

# Whether rows and columns change places, and then the step along each.
_TURNS = {
    1: (False, 1, 1),
    2: (False, 1, -1),
    3: (False, -1, -1),
    4: (False, -1, 1),
    5: (True, 1, 1),
    6: (True, 1, -1),
    7: (True, -1, -1),
    8: (True, -1, 1),
}
_BYTE_ORDERS = {b"II": "<", b"MM": ">"}
_WHOLE_NUMBERS = {1: "B", 3: "H", 4: "I", 8: "h", 9: "i"}
_ENTRY_BYTES = 12
_XMP_ORIENTATION = re.compile(rb"""tiff:Orientation(?:=["']|>)(\d)""")


class Photo(NamedTuple):
    """The size of a photo's stored pixels, and the EXIF orientation, 1 to 8, that turns them."""

    stored: Size
    orientation: int = UPRIGHT

    def orientation_under(self, annotated: Size | None) -> int:
        """The photo's own, unless the annotations' size fits only the stored pixels."""
        turned = turn_size(self.stored, self.orientation)
        if self.orientation not in _TURNS or (
            annotated is not None and tuple(annotated) == self.stored != turned
        ):
            return UPRIGHT
        return self.orientation

    def size(self, annotated: Size | None = None) -> Size:
        """The height and width under the orientation that applies."""
        return turn_size(self.stored, self.orientation_under(annotated))


def turn_size(size: Size, orientation: int) -> Size:
    """From the stored size to the turned one, or back."""
    height, width = size
    return (width, height) if orientation in _TURNS and _TURNS[orientation][0] else (height, width)


def turn(pixels: NDArray[Any], orientation: int) -> NDArray[Any]:
    transposed, down, across = _TURNS[orientation]
    return np.ascontiguousarray((pixels.swapaxes(0, 1) if transposed else pixels)[::down, ::across])


def turn_shares(points: NDArray[Any], orientation: int) -> NDArray[Any]:
    """Where points go in `turn`. Each is an x and a y, as shares of the width and the height."""
    transposed, down, across = _TURNS[orientation]
    points = points[:, ::-1] if transposed else points
    return np.where([across < 0, down < 0], 1 - points, points)


def stated_orientation(exif: bytes, xmp: bytes) -> int:
    """What EXIF says or else, as Pillow has it, its copy in XMP."""
    return known_orientation(_exif_orientation(exif), xmp)


def known_orientation(value: object, xmp: bytes) -> int:
    """The value of an orientation tag, which is None where there is no such tag."""
    if value is None and (copy := _XMP_ORIENTATION.search(xmp)):
        value = int(copy[1])
    return int(value) if isinstance(value, int) and value in _TURNS else UPRIGHT


def set_upright(metadata: bytes) -> bytes:
    """EXIF or XMP of the same length, in which only the orientation has changed."""
    changed = bytearray(_XMP_ORIENTATION.sub(lambda found: found[0][:-1] + b"1", metadata))
    with suppress(KeyError, struct.error):
        layout, offset = _exif_entry(metadata)
        struct.pack_into(layout, changed, offset, UPRIGHT)
    return bytes(changed)


def _exif_orientation(exif: bytes) -> int | None:
    with suppress(KeyError, struct.error):
        layout, offset = _exif_entry(exif)
        return int(struct.unpack_from(layout, exif, offset)[0])
    return None


def _exif_entry(whole: bytes) -> tuple[str, int]:
    """The tag's layout and offset. A general reader copies every tag, and warns of odd ones."""
    exif = re.sub(rb"\A(?:Exif\0\0)+", b"", whole)
    order = _BYTE_ORDERS[exif[:2]]
    (directory,) = struct.unpack_from(order + "I", exif, 4)
    (entries,) = struct.unpack_from(order + "H", exif, directory)
    for at in range(directory + 2, directory + 2 + entries * _ENTRY_BYTES, _ENTRY_BYTES):
        tag, kind = struct.unpack_from(order + "HH", exif, at)
        if tag == ORIENTATION_TAG:
            return order + _WHOLE_NUMBERS[kind], len(whole) - len(exif) + at + 8
    raise KeyError(ORIENTATION_TAG)
