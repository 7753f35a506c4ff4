"""Present a user's arrays as the readers of `dsdlkit.formats` present files."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import isfinite
from typing import Any, TypeAlias

from numpy.typing import ArrayLike

from dsdlkit.errors import DataError
from dsdlkit.formats.model import Entry
from dsdlkit.formats.pixels import Array, Decoder, Maps
from dsdlkit.maps import encode_rle
from dsdlkit.maps.arrays import as_integers

TRUTH, PREDICTION = "the truth", "the prediction"
"""What stands for a file's name in a message."""

MapPair: TypeAlias = tuple[ArrayLike, ArrayLike]
"""A label map of DSDL indices, and an instance map."""
ScoredMaps: TypeAlias = tuple[ArrayLike, ArrayLike, Mapping[int, float]]
"""The same, and the score of each instance id."""


@dataclass(frozen=True, slots=True)
class Instance:
    """An object with a mask of its own, which may overlap others."""

    label: int
    """The DSDL index of its class."""
    mask: ArrayLike | Mapping[str, Any]
    """An array that is non-zero inside, or a COCO RLE."""
    score: float = 1.0
    crowd: bool = False
    area: float | None = None
    """For COCO's size buckets, if it is not the number of pixels."""


def maps_of(side: str, decoder: Decoder, labels: ArrayLike, ids: ArrayLike | None = None) -> Maps:
    planes = tuple(_plane(side, values) for values in (labels, ids) if values is not None)
    return Maps(planes, (side,) * len(planes), decoder, has_ids=ids is not None)


def maps_of_pair(side: str, decoder: Decoder, given: MapPair | ScoredMaps) -> Maps:
    is_stack = getattr(given, "ndim", None) == 3
    if not (is_stack or isinstance(given, tuple | list)) or len(given) not in (2, 3):
        raise DataError("give a label map and an instance map, as a pair", file=side)
    maps = maps_of(side, decoder, given[0], given[1])
    if len(given) == 2:
        return maps
    if not isinstance(given[2], Mapping):
        raise DataError("give the scores as a mapping from instance id to score", file=side)
    scores = {int(segment): _score(side, score) for segment, score in given[2].items()}
    return Maps(maps.planes, maps.files, decoder, has_ids=True, scores=scores)


def entries_of(side: str, class_count: int, instances: Sequence[Instance]) -> list[Entry]:
    def entry(instance: Instance) -> Entry:
        if instance.label not in range(1, class_count + 1):
            raise DataError(
                f"the class {instance.label} is not an index from 1 to {class_count}", file=side
            )
        mask = instance.mask
        return Entry(
            int(instance.label),
            rle=mask if isinstance(mask, Mapping) else encode_rle(_plane(side, mask)),
            crowd=bool(instance.crowd),
            area=instance.area,
            score=_score(side, instance.score),
        )

    return list(map(entry, instances))


def _plane(side: str, values: ArrayLike) -> Array:
    try:
        plane = as_integers(values)
    except DataError as error:
        error.file = side
        raise
    if plane.ndim > 2:
        raise DataError(f"a map has rows and columns, not the shape {plane.shape}", file=side)
    return plane if plane.ndim == 2 else plane.reshape(1, -1)


def _score(side: str, score: float) -> float:
    if not isfinite(score):
        raise DataError(f"a score is {score}", file=side)
    return float(score)
