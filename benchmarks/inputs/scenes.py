"""Scenes of three families, each with a prediction that is nearly right.

`blobs` are polygons drawn over each other, `cells` tile the image and have wavy edges and specks,
and `real` are the maps of Cityscapes, VOC, ADE20K and COCO, where those are at hand.
"""

from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

Array = NDArray[Any]

VOID = 255
DISTINCT_SCENES = 16
"""A larger dataset repeats them. No contestant remembers a file that it has read."""


class Look(NamedTuple):
    width: int = 2048
    height: int = 1024
    classes: int = 20
    instances: int = 25
    family: str = "blobs"
    real: Path | None = None
    """The folder of the real samples."""

    @property
    def stuff(self) -> int:
        """The classes up to this one are stuff, in the proportion of Cityscapes."""
        return self.classes * 11 // 19

    @property
    def void(self) -> int | None:
        return VOID if self.classes < VOID else None

    @property
    def size(self) -> str:
        return f"{self.width}×{self.height}"


LARGE, SMALL = Look(), Look(640, 480, instances=7)


class Frame(NamedTuple):
    labels: Array
    ids: Array


class Scene(NamedTuple):
    truth: Frame
    prediction: Frame


class _Segments(NamedTuple):
    """Two maps of positions in `labels` and `ids`. The first segment is stuff."""

    truth: Array
    prediction: Array
    labels: Array
    ids: Array


@cache
def scenes(seed: int, look: Look) -> list[Scene]:
    random = np.random.default_rng([seed, *look[:4]])
    if look.family == "real":
        return [_scene(each, look) for each in _real(random, look)]
    make = {"blobs": _blobs, "cells": _cells}[look.family]
    return [_scene(make(random, look), look) for _ in range(DISTINCT_SCENES)]


def blob(random: np.random.Generator, centre: Array, radii: Array, corners: int) -> Array:
    """The corners of an outline with a few lobes and a rough edge."""
    angles = np.linspace(0, 2 * np.pi, corners, endpoint=False)
    waves = np.arange(2, 12)[:, None]
    lobes = np.sin(waves * angles + random.uniform(0, 7, waves.shape)) / waves
    reach = 1 + 0.25 * lobes.sum(axis=0) + random.normal(0, 0.015, corners)
    outline: Array = centre + radii * reach[:, None] * np.stack([np.cos(angles), np.sin(angles)], 1)
    return outline


def photo(seed: int, look: Look) -> Array:
    """Shaded regions with a camera's grain, which PNG shrinks to a third, as it does real ones."""
    if look.family == "real" and look.real and look[:2] == LARGE[:2]:
        return np.asarray(Image.open(min(look.real.glob("cityscapes/leftImg8bit/train/*/*.png"))))
    random = np.random.default_rng(seed)
    labels = scenes(seed, look)[0].truth.labels
    colours = random.uniform(40, 180, (int(labels.max()) + 1, 3))[labels]
    shade = 12 * _waves(random, look, 8)
    pixels: Array = colours + shade[..., None] + random.normal(0, 0.6, colours.shape)
    return pixels.clip(0, 255).astype(np.uint8)


def _scene(segments: _Segments, look: Look) -> Scene:
    """Maps have no scores, so AP ranks a class's objects by area, which must leave no doubt."""
    truth, prediction, labels, ids = segments
    areas = np.bincount(prediction.ravel(), minlength=len(ids))
    kept = np.zeros(len(ids), bool)
    kept[np.unique(areas * (look.classes + 1) + labels, return_index=True)[1]] = True
    kept = (kept | (ids == 0)) & ((labels != VOID) | (look.void is None))
    labels, ids = (column.astype(np.min_scalar_type(column.max())) for column in (labels, ids))
    labels = labels.astype(np.min_scalar_type(look.classes))
    sides = truth, (np.arange(len(ids)) * kept).take(prediction)
    return Scene(*(Frame(labels.take(side), ids.take(side)) for side in sides))


def _classes(random: np.random.Generator, look: Look, stuff: int) -> tuple[Array, Array]:
    """Labels and ids for so many stretches of stuff, of which the last is void, and the things."""
    labels = np.append(
        random.integers(1, look.stuff + 1, stuff),
        random.integers(look.stuff + 1, look.classes + 1, look.instances),
    )
    labels[stuff - 1] = look.void or labels[0]
    return labels, np.arange(1 - stuff, look.instances + 1).clip(0)


def _blobs(random: np.random.Generator, look: Look) -> _Segments:
    size, count = np.array([look.width, look.height]), look.width // 150
    reach = 0.35 / max(look.instances, 4) ** 0.5
    regions, poles = random.uniform(0.05, 0.3, (count, 2)), [(0.003, 0.12)] * count
    things = random.uniform(0.2, 1, (look.instances, 2)) * reach
    radii = np.array([*regions, *poles, (0.15, 0.08), *things]) * size
    truth, prediction = (Image.new("I", (look.width, look.height)) for _ in Scene._fields)
    for position, each in enumerate(radii, start=1):
        outline = blob(random, random.uniform(0, size), each, 60)
        ImageDraw.Draw(truth).polygon(outline.ravel().tolist(), position)
        if random.random() < 0.9:
            outline += random.normal(0, 0.03 * outline.std(0), outline.shape)
            ImageDraw.Draw(prediction).polygon(outline.ravel().tolist(), position)
    classes = _classes(random, look, 2 * count + 2)
    return _Segments(np.asarray(truth), np.asarray(prediction), *classes)


def _cells(random: np.random.Generator, look: Look) -> _Segments:
    """Each pixel goes to the nearest seed, as seen through a rippled glass."""
    labels, ids = _classes(random, look, look.width // 40)
    seeds = random.uniform(0, (look.height, look.width), (len(ids), 2)).astype(np.float32)
    y, x = np.mgrid[: look.height : 8, : look.width : 8].astype(np.float32)[..., None]
    distances = (y - seeds[:, 0]) ** 2 + (x - seeds[:, 1]) ** 2
    grid = (distances * np.where(ids, 3, 1).astype(np.float32)).argmin(axis=2)
    places = np.indices((look.height, look.width), np.float32)
    sides = []
    for ripples in ((128, 30), (16, 3)), ((32, 4), (4, 1.5)):
        for wavelength, height in ripples:
            places += [height * _waves(random, look, wavelength) for _ in places]
        cells = np.ravel_multi_index(tuple((places // 8).astype(np.intp)), grid.shape, "clip")
        sides.append(grid.take(cells))
    return _Segments(sides[0], sides[1], labels, ids)


def _waves(random: np.random.Generator, look: Look, length: int) -> Array:
    coarse = random.standard_normal((look.height // length, look.width // length), np.float32)
    size = look.width, look.height
    return np.asarray(Image.fromarray(coarse).resize(size, Image.Resampling.BICUBIC))


def _real(random: np.random.Generator, look: Look) -> Iterator[_Segments]:
    """Brought to the look's size and classes. The prediction is the truth, moved a few pixels."""
    for planes in _real_maps(look):
        classes, numbers = (
            np.asarray(Image.fromarray(plane.astype(np.int32)).resize(look[:2], 0))
            for plane in planes
        )
        keys, truth = np.unique(numbers.astype(np.int64) << 32 | classes, return_inverse=True)
        is_thing, (values, kinds) = keys >> 32 > 0, np.unique(keys % 2**32, return_inverse=True)
        kinds = random.permutation(max(look.classes, len(values)))[kinds]
        things = look.stuff + 1 + kinds % (look.classes - look.stuff)
        labels = np.where(is_thing, things, 1 + kinds % look.stuff)
        labels[1:][keys[1:] == VOID] = look.void or 1
        truth = truth.reshape(classes.shape)
        prediction = np.roll(truth, random.integers(2, 6, 2), (0, 1))
        yield _Segments(truth, prediction, labels, is_thing.cumsum() * is_thing)


def _real_maps(look: Look) -> Iterator[tuple[Array, Array]]:
    """Classes and instances: Cityscapes' at its size, and else those of the smaller datasets."""

    def read(pattern: str) -> Iterator[Array]:
        assert look.real
        return (np.asarray(Image.open(file)) for file in sorted(look.real.glob(pattern)))

    if look[:2] == LARGE[:2]:
        for ids in read("cityscapes/gtFine/train/*/*_instanceIds.png"):
            yield np.where(ids < 1000, ids, ids // 1000), ids * (ids >= 1000)
        return
    for ids in read("voc/VOCdevkit/VOC2012/SegmentationObject/*.png"):
        yield ids, ids * (ids != VOID)
    for labels in read("ade150/ADEChallengeData2016/annotations/validation/*.png"):
        yield labels, np.zeros_like(labels)
    for rgb in read("coco-panoptic/annotations/panoptic_val2017/*.png"):
        ids = rgb @ [1, 1 << 8, 1 << 16]
        yield ids, ids
