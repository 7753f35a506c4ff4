"""How source datasets put ids into pixels. Each encoder refuses what its format cannot hold."""

from collections.abc import Iterable, Iterator, Mapping

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dsdlkit.errors import DataError
from dsdlkit.maps.arrays import (
    INT32,
    Bytes,
    Integers,
    Mask,
    as_integers,
    as_map,
    pack_rgb,
    require_range,
    require_same_shape,
)
from dsdlkit.maps.runs import Plane, first_position, map_values, pair_table

Ids = NDArray[np.int32]

_PER_LABEL = 1000
_ADE20K_RED_STEP = 10
ADE20K_HIDDEN, ADE20K_VISIBLE = 128, 255


def voc_palette() -> Bytes:
    """PASCAL VOC's 256 colours: an index deals its bits to R, G and B in turn, from the top."""
    bits = np.arange(256)[:, None] >> np.arange(9) & 1
    palette: Bytes = (np.array([128, 64, 32]) @ bits.reshape(256, 3, 3)).astype(np.uint8)
    return palette


def decode_colours(rgb: ArrayLike, indices: Mapping[tuple[int, int, int], int]) -> Ids:
    """The index of each pixel's colour. A colour that is not listed is an error, never a guess."""
    packed = pack_rgb(rgb)
    # The last entry is above every colour, so a search always lands on an entry.
    table = sorted((int.from_bytes(bytes(key), "little"), index) for key, index in indices.items())
    colours, values = np.array([*table, (1 << 24, 0)], np.int32).T

    def look_up(found: Integers) -> Ids:
        rows = colours.searchsorted(found)
        if len(unknown := found[colours[rows] != found]):
            colour = int(unknown[0])
            row, column = first_position(packed, colour) or (0, 0)
            raise DataError(
                f"the colour {tuple(colour.to_bytes(3, 'little'))} at row {row}, "
                f"column {column} belongs to no class",
                code="pixel-outside-domain",
            )
        result: Ids = values[rows]
        return result

    return map_values(look_up, packed)


def decode_voc(pixels: ArrayLike) -> Ids:
    """The classes or objects of a VOC map, which are its palette indices; 255 is void."""
    return encode_voc(pixels).astype(np.int32)


def encode_voc(ids: ArrayLike) -> Bytes:
    """The pixels of a VOC map, to be saved with `voc_palette()`."""
    array = as_integers(ids)
    require_range(array, 0, 255, "the VOC index")
    return array.astype(np.uint8)


def decode_cityscapes(instance_ids: ArrayLike) -> tuple[Ids, Ids]:
    """The labelIds of an `instanceIds` map, and each pixel's number within its label.

    Numbers start at 1. Stuff and crowds have 0.
    """
    array = as_integers(instance_ids)
    require_range(array, 0, INT32.max, "the Cityscapes id")

    def labels(ids: Integers) -> Ids:
        ids = ids.astype(np.int32)
        return np.where(ids < _PER_LABEL, ids, ids // _PER_LABEL)

    def numbers(ids: Integers) -> Ids:
        ids = ids.astype(np.int32)
        return np.where(ids < _PER_LABEL, np.int32(0), ids % _PER_LABEL + 1)

    return map_values(labels, array), map_values(numbers, array)


def encode_cityscapes(labels: ArrayLike, numbers: ArrayLike) -> NDArray[np.uint16]:
    """The 16-bit `instanceIds` map that `decode_cityscapes` turns into these two."""

    def join(label: Integers, number: Integers) -> NDArray[np.uint16]:
        require_range(label, 0, _PER_LABEL - 1, "the Cityscapes label")
        require_range(number, 0, _PER_LABEL, "the Cityscapes instance number")
        require_range(label[number > 0], 1, _PER_LABEL - 1, "an instance's Cityscapes label")
        label, number = label.astype(np.int32), number.astype(np.int32)
        ids = np.where(number > 0, label * _PER_LABEL + number - 1, label)
        require_range(ids, 0, 0xFFFF, "the Cityscapes id")
        return np.asarray(ids, np.uint16)

    return map_values(join, labels, numbers)


def decode_ade20k(rgb: ArrayLike) -> tuple[Ids, Ids]:
    """The classes (`name_ndx`) and the objects of a `_seg.png`. In both, 0 is none."""

    def classes(ids: Integers) -> Ids:
        red, green = ids & 255, ids >> 8 & 255
        return np.asarray(red // _ADE20K_RED_STEP * 256 + green, np.int32)

    packed = pack_rgb(rgb)
    return map_values(classes, packed), map_values(lambda ids: ids >> 16, packed)


def encode_ade20k(classes: ArrayLike, objects: ArrayLike) -> Bytes:
    """The RGB pixels of a `_seg.png`."""

    def colours(label: Integers, number: Integers) -> Bytes:
        require_range(label, 0, 255 // _ADE20K_RED_STEP * 256 + 255, "the ADE20K class")
        require_range(number, 0, 255, "the ADE20K object")
        high, green = np.divmod(label.astype(np.int32), 256)
        return np.stack([high * _ADE20K_RED_STEP, green, number], axis=1).astype(np.uint8)

    return map_values(colours, classes, objects)


def decode_coco_panoptic(rgb: ArrayLike) -> Ids:
    """The segment ids, R + 256 G + 65536 B, of a COCO panoptic PNG."""
    return map_values(lambda ids: ids, pack_rgb(rgb))


def encode_coco_panoptic(segment_ids: ArrayLike) -> Bytes:
    """The RGB pixels of a COCO panoptic PNG."""

    def colours(ids: Integers) -> Bytes:
        require_range(ids, 0, 0xFFFFFF, "the segment id")
        return ids.astype("<u4").view(np.uint8).reshape(-1, 4)[:, :3]

    return map_values(colours, segment_ids)


def decode_instance_maps(maps: Iterable[ArrayLike]) -> tuple[Ids, Ids]:
    """A label map and an instance map, from one map per instance that holds 0 and its class.

    The n-th map becomes instance n, counting from 1. Instances may not overlap.
    """
    labels = instances = None
    for number, values in enumerate(maps, 1):
        array = as_map(values)
        if labels is None or instances is None:
            labels, instances = np.zeros(array.shape, np.int32), np.zeros(array.shape, np.int32)
        require_same_shape(labels, array)
        require_range(array, 0, INT32.max, "the class")
        inside = array != 0
        classes, covered = array[inside], instances[inside]
        if classes.size and classes.min() != classes.max():
            found = f"{classes.min()} and {classes.max()}"
            raise DataError(f"the map of instance {number} holds more than one class: {found}")
        if covered.any():
            raise DataError(f"instances {covered.max()} and {number} overlap")
        labels[inside], instances[inside] = classes, number
    if labels is None or instances is None:
        raise DataError("there are no instance maps, so the size is unknown")
    return labels, instances


def encode_instance_maps(labels: ArrayLike, instances: ArrayLike) -> Iterator[Ids]:
    """One map of 0 and its class for each instance, in ascending order of id."""
    label_map, instance_map = as_integers(labels), as_integers(instances)
    classes: dict[int, int] = {}
    for instance, label, _ in pair_table(instance_map, label_map).rows():
        if instance and not 0 < label <= INT32.max:
            raise DataError(f"instance {instance} lies on {label}, which cannot be its class")
        if instance and classes.setdefault(instance, label) != label:
            raise DataError(f"instance {instance} has classes {classes[instance]} and {label}")
    return ((instance_map == instance) * np.int32(label) for instance, label in classes.items())


def decode_ade20k_instance(pixels: ArrayLike) -> tuple[Mask, Mask]:
    """The visible and the hidden part of the object in one of ADE20K's `instance_*.png`."""
    ade20k_instance_areas(array := as_map(pixels))
    return array == ADE20K_VISIBLE, array == ADE20K_HIDDEN


def ade20k_instance_areas(plane: Plane) -> tuple[int, int]:
    """How many pixels these two parts have. Any other value is refused."""
    areas = {row[0]: row[1] for row in pair_table(plane).rows()}
    if others := areas.keys() - {0, ADE20K_HIDDEN, ADE20K_VISIBLE}:
        value = min(others)
        raise DataError(
            f"an ADE20K instance map holds only 0, 128 and 255, but this one has {value} "
            f"at (row, column) {first_position(plane, value)}"
        )
    return areas.get(ADE20K_VISIBLE, 0), areas.get(ADE20K_HIDDEN, 0)


def encode_ade20k_instance(visible: ArrayLike, hidden: ArrayLike) -> Bytes:
    """The pixels of an `instance_*.png`."""
    seen, unseen = as_integers(visible) != 0, as_integers(hidden) != 0
    require_same_shape(seen, unseen)
    if (seen & unseen).any():
        raise DataError("a pixel cannot be both visible and hidden")
    pixels: Bytes = seen * np.uint8(ADE20K_VISIBLE) + unseen * np.uint8(ADE20K_HIDDEN)
    return pixels
