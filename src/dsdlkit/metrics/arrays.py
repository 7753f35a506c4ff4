"""Present a user's arrays as the model presents files."""

from collections.abc import Iterable, Iterator, Mapping, Sequence, Sized
from itertools import permutations
from math import isfinite, isnan, prod
from typing import Any, TypeAlias, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dsdlkit.errors import DataError
from dsdlkit.maps.arrays import Integers, as_integers
from dsdlkit.model.annotations import Annotations
from dsdlkit.model.classes import Classes
from dsdlkit.model.maps import Decoder, Maps
from dsdlkit.model.objects import Object
from dsdlkit.model.sample import Sample
from dsdlkit.text import listing

TRUTH, PREDICTION = "the truth", "the prediction"
"""What stands for a file's name in a message."""

_ARGMAX = "take the argmax over the classes"

MapPair: TypeAlias = tuple[ArrayLike, ArrayLike]
"""A label map of DSDL indices, and an instance map."""
ScoredMaps: TypeAlias = tuple[ArrayLike, ArrayLike, Mapping[int, float]]
"""The same, and the score of each instance id."""


def maps_of(side: str, decoder: Decoder, labels: Any, ids: Any = None) -> Maps:
    if labels is None:
        raise DataError("it has no label map", file=side)
    planes = tuple(_plane(side, values) for values in (labels, ids) if values is not None)
    return Maps(planes, (side,) * len(planes), decoder, has_ids=ids is not None)


def maps_of_pair(side: str, decoder: Decoder, given: MapPair | ScoredMaps) -> Maps:
    is_stack = getattr(given, "ndim", None) == 3
    if not (is_stack or isinstance(given, tuple | list)) or len(given) not in (2, 3):
        raise DataError("give a label map and an instance map, as a pair", file=side)
    if is_stack:
        channels = as_array(side, given)
        if len(given) == 3 or (_is_binary(channels) and _is_one_hot_pair(channels)):
            message = f"the shape {channels.shape} seems to have a channel for each class"
            hint = f"{_ARGMAX}, and give that with an instance map, as a tuple"
            raise DataError(message, file=side, hint=hint)
    maps = maps_of(side, decoder, given[0], given[1])
    if len(given) == 2:
        return maps
    if not isinstance(given[2], Mapping):
        raise DataError("give the scores as a mapping from instance id to score", file=side)
    scores = {int(segment): _score(side, score) for segment, score in given[2].items()}
    return Maps(maps.planes, maps.files, decoder, has_ids=True, scores=scores)


def objects_of(
    side: str, given: Sequence[Object], labels: list[int], classes: Classes
) -> Annotations:
    """Objects that were built by hand, with these labels. One without a score is certain."""
    sample = Sample("", objects=(objects := list[Object]()), file=side)
    with sample.blamed():
        for each, label in zip(given, labels, strict=True):
            mask = each.mask if isinstance(each.mask, Mapping | None) else _plane(side, each.mask)
            score = 1.0 if each.score is None else each.score
            objects.append(each.but(label=label, mask=mask, score=score).as_read(len(classes)))
    return Annotations(sample, classes)


def as_array(side: str, values: Any) -> NDArray[Any]:
    """A tensor may be on any device, and part of a graph."""
    try:
        return np.asarray(values.detach().cpu() if hasattr(values, "detach") else values)
    except ValueError:
        message = "the maps of a stack, or the rows of a map, differ in size"
        raise DataError(
            message, file=side, hint="give images of different sizes as arrays in a list"
        ) from None


def is_float(values: object) -> bool:
    if isinstance(values, np.ndarray) and values.dtype.kind in "iu":  # Naming a type is slow.
        return False
    return "float" in str(getattr(values, "dtype", ""))


def paired(truth: Sized, prediction: Any) -> Iterator[tuple[Any, Any]]:
    """The images of two batches."""
    is_batch = hasattr(prediction, "__len__") and not isinstance(prediction, Mapping)
    if not is_batch or len(truth) != len(prediction):
        message = f"give one for each of the {len(truth):,} images of the truth"
        raise DataError(message, file=PREDICTION)
    return zip(cast(Iterable[Any], truth), prediction, strict=True)


def best_channels(truth: tuple[int, ...], logits: Any) -> tuple[NDArray[Any], int]:
    """Each pixel's highest channel, and the number of channels. They come first, or else last."""
    shape = tuple(logits.shape)
    fitting = (a for a in (len(shape) - 3, len(shape) - 1) if shape[:a] + shape[a + 1 :] == truth)
    if (axis := next(fitting, None)) is None:
        message = f"logits of the shape {shape} do not fit the truth's, {truth}"
        raise DataError(message, file=PREDICTION, hint="interpolate them to its size")
    if shape[axis] == 1:
        hint = "compare it with your threshold, as in `logits[:, 0] > 0`"
        raise DataError("one channel does not say where a class begins", file=PREDICTION, hint=hint)
    if prod(shape) and isnan(logits.max().item()):
        raise DataError("the logits hold NaN", file=PREDICTION)
    return as_array(PREDICTION, logits.argmax(axis)), shape[axis]


def objects_in(side: str, given: Mapping[str, Any]) -> list[Object]:
    """torchvision's target or prediction. Its soft masks are probabilities."""
    has_crowds = "crowd_labels" in given or "crowd_masks" in given
    needed = ["labels", "masks", *(["crowd_labels", "crowd_masks"] if has_crowds else [])]
    if missing := [f"`{key}`" for key in needed if given.get(key) is None]:
        raise DataError(f"it has no {listing(missing)}", file=side)
    masks = given["masks"]
    if is_float(masks) and len(masks) and not 0 <= masks.min().item() <= masks.max().item() <= 1:
        raise DataError("masks of floats run from 0 to 1", file=side, hint="take their sigmoid")
    masks = as_array(side, masks > 0.5 if is_float(masks) else masks)
    masks = masks[:, 0] if masks.shape[1:2] == (1,) and masks.ndim == 4 else masks
    keys = {"label": "labels", "score": "scores", "crowd": "iscrowd", "area": "area"}
    columns = {
        fact: values.tolist() if hasattr(values, "tolist") else list(values)
        for fact, key in keys.items()
        if (values := given.get(key)) is not None
    }
    for fact, column in columns.items():
        if len(column) != len(masks):
            message = f"it has {len(masks)} masks, but {len(column)} in `{keys[fact]}`"
            raise DataError(message, file=side)
    found = [
        Object(mask=mask, **{fact: column[at] for fact, column in columns.items()})
        for at, mask in enumerate(masks)
    ]
    if has_crowds:
        crowds = objects_in(side, {key: given[f"crowd_{key}"] for key in ("labels", "masks")})
        found += (each.but(crowd=True) for each in crowds)
    return found


def image_id_in(target: Mapping[str, Any]) -> int | str | None:
    """That of torchvision's target, which may be a tensor, or a name."""
    given = target.get("image_id")
    if given is None or (isinstance(given, str) and not given.isdecimal()):
        return given
    return int(given)


def images_of(
    truth: NDArray[Any], prediction: NDArray[Any], class_count: int, *, vouched: bool
) -> tuple[int, ...]:
    """The shape (images, rows, columns) of two stacks. Refuses a channel for each class."""
    sides = {TRUTH: truth, PREDICTION: prediction}
    for side, array in sides.items():
        if array.ndim > 2 and array.dtype.kind == "f":
            message = f"floats of the shape {array.shape} are logits or one-hot, not class indices"
            raise DataError(message, file=side, hint=_ARGMAX)
    if truth.ndim != prediction.ndim:
        side, other = (TRUTH, PREDICTION)[:: 1 if truth.ndim > prediction.ndim else -1]
        message = (
            f"the shape {sides[side].shape} has more axes than {other}'s, {sides[other].shape}"
        )
        raise DataError(message, file=side, hint=f"if one runs over the classes, {_ARGMAX}")
    for side, other in () if vouched else permutations(sides):
        if (axis := _class_axis(sides[side], sides[other], class_count)) is not None:
            raise DataError(
                f"this seems to be one-hot along axis {axis} of its shape {sides[side].shape}",
                file=side,
                hint=f"{_ARGMAX}; if it is a stack of images, pass stack=True",
            )
    if truth.shape != prediction.shape:
        message = f"the shape is {prediction.shape}, but the truth's is {truth.shape}"
        raise DataError(message, file=PREDICTION)
    # A last axis of length 1 is a channel, for no image is one pixel wide.
    *stacked, height, width = truth.shape[:-1] if truth.shape[-1] == 1 else truth.shape
    return prod(stacked), height, width


def _class_axis(array: NDArray[Any], other: NDArray[Any], class_count: int) -> int | None:
    """An axis with a place for each class, and perhaps background and void, that is hot once.

    Void pixels may be hot nowhere, and so may the background if it has no channel. Such an array
    is ambiguous unless the `other` shows that its values are classes.
    """
    for axis, length in enumerate(array.shape):
        spare = length - class_count
        if axis == array.ndim - 2 or length < 2 or not 0 <= spare <= 2 or not _is_binary(array):
            continue
        hot = np.count_nonzero(array, axis=axis)
        if hot.max() > 1:
            continue
        if hot.all() or ((hot.mean() > 0.5 if spare else hot.any()) and _is_binary(other)):
            return axis
    return None


def _is_one_hot_pair(channels: NDArray[Any]) -> bool:
    """No instance map has all its objects on the label map's background."""
    return bool(channels[1].any() and not np.logical_and(*channels).any())


def _is_binary(array: NDArray[Any]) -> bool:
    return array.dtype.kind in "biu" and array.size > 0 and array.max() <= 1 and array.min() >= 0


def _plane(side: str, values: ArrayLike) -> Integers:
    array = as_array(side, values)
    if array.ndim > 2:
        message = f"a map has rows and columns, not the shape {array.shape}"
        hint = f"add images one by one; if an axis runs over the classes, {_ARGMAX}"
        raise DataError(message, file=side, hint=hint)
    try:
        plane = as_integers(array)
    except DataError as error:
        error.file, error.hint = side, "give class indices, not probabilities or logits"
        raise
    return plane if plane.ndim == 2 else plane.reshape(1, -1)


def _score(side: str, score: float) -> float:
    if not isfinite(score):
        raise DataError(f"a score is {score}", file=side)
    return float(score)
