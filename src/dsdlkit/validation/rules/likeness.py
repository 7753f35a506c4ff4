"""Whether two files show the same photo, although it was saved again or at another size.

A photo is reduced to 16x16 greys. A hash of their coarsest waves brings likely pairs together, in
the time of a few sorts, and the greys themselves then decide.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache, lru_cache
from itertools import product
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from isal.isal_zlib import crc32
from numpy.typing import NDArray

from dsdlkit.errors import DataError
from dsdlkit.maps import Photo, jpeg, read_photo
from dsdlkit.maps.orientation import turn
from dsdlkit.model.labels import Flags
from dsdlkit.validation.batches import Indices

if TYPE_CHECKING:
    from dsdlkit.model.media import Media

SIDE = 16
Greys = NDArray[np.uint8]
"""A row of `SIDE * SIDE` for each photo. It is all 0 for one that is too small, or was not read."""

_ENOUGH = (3 * SIDE, 3 * SIDE)
_MOST_ROWS_READ = 256
_LUMA = np.array([0.299, 0.587, 0.114], np.float32)
_LEAST_DETAIL = 2
_MOST_BITS_APART = 14
_MOST_STEPS_OF_ONE_MAKE = 12
_AT_ONCE = 1 << 14


class Inspected(NamedTuple):
    photo: Photo
    checksum: int
    make: int
    """Equal for files of one size that one encoder wrote, such as the frames of a video."""
    greys: Greys | None
    """None where the check has not decoded the pixels. For a PNG that takes far longer."""


def inspect(media: "Media") -> Inspected:
    """Check that a photo is whole, and note what tells it from others."""
    if media.is_array:
        photo = Photo((pixels := media.photo()).shape[:2])
        return Inspected(photo, _checksum(pixels.tobytes()), hash(photo), _reduced(pixels))
    data, greys = media.read(), None
    if data.startswith(jpeg.SIGNATURE):
        photo, small = jpeg.read_reduced(data, _ENOUGH)
        if small is not None:
            greys = turn(_reduced(small, photo.stored).reshape(SIDE, -1), photo.orientation).ravel()
    else:
        photo = read_photo(data, check=True)
    return Inspected(photo, _checksum(data), hash((photo, _checksum(_settings(data)))), greys)


def _settings(data: bytes) -> bytes:
    """The bytes of a file that show how it was encoded."""
    if data.startswith(b"\x89PNG"):  # Its depth, its second chunk and its level of zlib.
        return data[24:29] + data[37:41] + data[(at := data.find(b"IDAT") + 4) : at + 2]
    if not data.startswith(b"\xff\xd8"):
        return data[:2]
    if b"Lavc" in data[:64]:  # FFmpeg changes the quality from frame to frame.
        return b"Lavc"
    return data[(at := data.find(b"\xff\xdb\0")) : at + 69]  # The first table of quantisers.


def greys_of(photos: Sequence["Media"]) -> Greys:
    from dsdlkit.model.media import reading_ahead

    greys = np.zeros((len(photos), SIDE * SIDE), np.uint8)
    for row, media in zip(greys, reading_ahead(photos, lambda media: [media]), strict=True):
        with suppress(DataError):
            row[:] = _reduced(media.photo())
    return greys


def _checksum(data: bytes) -> int:
    """In halves, since 32 bits would confuse some of many uncompressed tiles of one size."""
    view, half = memoryview(data), len(data) // 2
    return hash((len(data), crc32(view[:half]), crc32(view[half:]))) or 1


def _reduced(pixels: NDArray[Any], stored: tuple[int, int] | None = None) -> Greys:
    """`stored` is the size of a JPEG that was decoded at some eighths of it, rounded up."""
    height, width = size = stored or pixels.shape[:2]
    if min(size) < SIDE:
        return np.zeros(SIDE * SIDE, np.uint8)
    if stored:
        scale = max(round(8 * max(pixels.shape) / max(size) - 0.2), 1) / 8
        grey = pixels[..., 0].astype(np.float32)
        down, across = (_weights(n, full * scale) for n, full in zip(grey.shape, size, strict=True))
    else:
        step = max(min(size) // _MOST_ROWS_READ, 1)
        grey = pixels[step // 2 :: step, step // 2 :: step].astype(np.float32) @ _LUMA
        if pixels.dtype != np.uint8:
            grey = np.nan_to_num(grey) * (255 / max(np.abs(np.nan_to_num(grey)).max(), 1e-9))
        down, across = _weights(len(grey), height / step), _weights(grey.shape[1], width / step)
    reduced: Greys = (down @ grey @ across.T + 0.5).clip(0, 255).astype(np.uint8).ravel()
    return reduced


@lru_cache(maxsize=256)
def _weights(count: int, extent: float) -> NDArray[np.float32]:
    """Each row is a triangle over `count` pixels, of which the last may reach beyond `extent`."""
    starts = np.arange(count)
    shares = (extent - starts).clip(0, 1)
    offsets = (starts + shares / 2) * SIDE / extent - np.arange(0.5, SIDE)[:, None]
    weights = (1 - np.abs(offsets)).clip(0) * shares
    normalised: NDArray[np.float32] = (weights / weights.sum(1, keepdims=True)).astype(np.float32)
    return normalised


@cache
def _patterns() -> tuple[NDArray[Any], NDArray[Any]]:
    """As columns: a square's 64 coarsest cosines, and the slopes and vignettes of an empty one."""
    places = np.arange(0.5, SIDE) / SIDE
    cosines = np.cos(np.pi * np.outer(places, np.arange(8))).astype(np.float32)
    curves = np.linalg.qr(np.vander(places, 3))[0].astype(np.float32)
    return np.kron(cosines, cosines), np.kron(curves, curves)


class Looks:
    """The greys of some photos, ready to be searched."""

    def __init__(self, greys: Greys) -> None:
        self.greys, count = greys, len(greys)
        self.hashes, self.is_plain = np.zeros(count, np.uint64), np.zeros(count, bool)
        waves, shading = _patterns()
        for start in range(0, count, _AT_ONCE):
            part = slice(start, start + _AT_ONCE)
            centred = greys[part] - greys[part].mean(axis=1, keepdims=True, dtype=np.float32)
            self.hashes[part] = np.packbits(centred @ waves > 0, axis=1).view(np.uint64)[:, 0]
            detail = (centred**2).sum(axis=1) - ((centred @ shading) ** 2).sum(axis=1)
            self.is_plain[part] = detail < (_LEAST_DETAIL * SIDE) ** 2

    def nearest_in(self, other: "Looks", wanted: Flags, makes: Indices | None = None) -> Indices:
        """For each photo that is `wanted`, the one of `other` that it is a copy of, or -1.

        With `makes`, `other` is this very set. A copy is then the later of two photos, or the one
        of the rarer make.
        """
        best, least = np.full(len(self.greys), -1), np.full(len(self.greys), np.inf)
        mine, theirs = (wanted & ~self.is_plain).nonzero()[0], (~other.is_plain).nonzero()[0]
        if makes is not None:
            _, kinds, counts = np.unique(makes, return_inverse=True, return_counts=True)
            ranks = np.arange(len(makes)) - counts[kinds] * len(makes)
        for here, there in _neighbours(self.hashes[mine], other.hashes[theirs]):
            here, there = mine[here], theirs[there]
            is_new = (best[here] != there) & (makes is None or ranks[here] > ranks[there])
            here, there = here[is_new], there[is_new]
            is_one_make = makes is not None and makes[here] == makes[there]
            distances = _distances(self.greys[here], other.greys[there], is_one_make)
            is_better = distances < least[here]
            best[here[is_better]], least[here[is_better]] = there[is_better], distances[is_better]
        return best


def _neighbours(
    ours: NDArray[np.uint64], theirs: NDArray[np.uint64]
) -> Iterator[tuple[Indices, Indices]]:
    """Pairs whose hashes differ little. Read from some bit on, two such sort side by side."""
    for shift in map(np.uint64, range(1, 64, 4)) if len(ours) and len(theirs) else ():
        left, right = (each << shift | each >> np.uint64(64) - shift for each in (ours, theirs))
        order = right.argsort(kind="stable")
        places = right[order].searchsorted(left)
        for start, step in product(range(0, len(ours), _AT_ONCE), range(-2, 3)):
            part = slice(start, start + _AT_ONCE)
            there = order[(places[part] + step).clip(0, len(order) - 1)]
            bits = np.unpackbits((ours[part] ^ theirs[there]).view(np.uint8)).reshape(-1, 64)
            close = (bits.sum(axis=1, dtype=np.uint8) <= _MOST_BITS_APART).nonzero()[0]
            if len(close):
                yield close + start, there[close]


def _distances(first: Greys, second: Greys, is_one_make: Flags | bool) -> NDArray[Any]:
    """Infinite for a pair that differs by more than saving and resizing explain.

    Two frames of a video are as close as that. But they are of one make, and an encoder that saves
    its own file again changes next to nothing.
    """
    difference = first.astype(np.float32) - second
    shift, contrast = difference.mean(axis=1), first.std(axis=1, dtype=np.float32)
    typical, largest = difference.std(axis=1), np.abs(difference - shift[:, None]).max(axis=1)
    is_alike = (typical <= 0.4 + 0.05 * contrast) & (largest <= 4 + 0.12 * contrast)
    is_same = (difference**2).sum(axis=1) <= _MOST_STEPS_OF_ONE_MAKE
    return np.where(np.where(is_one_make, is_same, is_alike & (abs(shift) <= 6)), typical, np.inf)
