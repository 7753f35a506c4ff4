"""The fate of each detection, kept compactly until all can be ranked.

AP matches every image many times over, once for each IoU threshold and size bucket. Each of these
matchings is a *lane*, and a set of lanes is the bits of an integer, so one pass serves them all.
"""

from collections.abc import Iterable
from itertools import starmap
from struct import Struct
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dsdlkit.metrics.result import Scores

THRESHOLDS = 10
"""Both protocols try the IoU thresholds 0.50, 0.55 ... 0.95, in their first ten lanes."""
AT_50, AT_75 = 0, 5
RECALL_LEVELS = np.linspace(0, 1, 101)

Floats = NDArray[np.float64]
Detections = NDArray[np.void]
"""Records with the fields of `Detection`."""

Detection = tuple[int, int, float, int, int]
"""Class, rank in its image and class, score, lanes where it hit, and lanes where it is ignored."""

_NEVER = np.zeros(1)
_PACKED = Struct("=iidQQ")
_RECORD = np.dtype(
    [("label", "i4"), ("rank", "i4"), ("score", "f8"), ("hit", "u8"), ("ignored", "u8")]
)


class Matching(NamedTuple):
    """One image, matched."""

    detections: list[Detection]
    truth: list[tuple[int, int]]
    """The class of each true segment, and the lanes in which it has to be found."""


class Summary(NamedTuple):
    scores: Scores
    precision: Floats | None
    """For each threshold, the precision at each of `RECALL_LEVELS`."""


def pack(detections: Iterable[Detection]) -> bytes:
    return b"".join(starmap(_PACKED.pack, detections))


def unpack(packed: bytes) -> Detections:
    return np.frombuffer(packed, _RECORD)


def best_first(detections: Detections) -> Detections:
    return detections[np.argsort(-detections["score"], kind="stable")]


def lanes_of(sets: NDArray[np.uint64], count: int) -> NDArray[np.uint8]:
    """A row of 0 and 1 for each set, with a column for each of the first `count` lanes."""
    octets = sets.astype("<u8").view(np.uint8).reshape(-1, 8)
    return np.unpackbits(octets, axis=1, count=count, bitorder="little")


def at_recall_levels(recall: Floats, precision: Floats) -> Floats:
    """The precision where each level is first reached, and 0 where it never is."""
    return np.concatenate((precision, _NEVER))[recall.searchsorted(RECALL_LEVELS)]
