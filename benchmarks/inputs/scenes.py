"""Made-up scenes, as ragged as real ones, each with a prediction that is nearly right."""

from functools import cache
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


class Shape(NamedTuple):
    label: int
    id: int
    outline: Array


@cache
def scenes(seed: int, look: Look) -> list[Scene]:
    random = np.random.default_rng([seed, *look])
    return [_scene(random, look) for _ in range(DISTINCT_SCENES)]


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
    random = np.random.default_rng(seed)
    labels = scenes(seed, look)[0].truth.labels
    colours = random.uniform(40, 180, (int(labels.max()) + 1, 3))[labels]
    texture = random.normal(0, 12, (look.height // 8, look.width // 8)).astype(np.float32)
    shade = Image.fromarray(texture).resize((look.width, look.height), Image.Resampling.BICUBIC)
    pixels: Array = colours + np.asarray(shade)[..., None] + random.normal(0, 0.6, colours.shape)
    return pixels.clip(0, 255).astype(np.uint8)


def _scene(random: np.random.Generator, look: Look) -> Scene:
    size = np.array([look.width, look.height])

    def shape(label: int, number: int, radii: Array) -> Shape:
        return Shape(label, number, blob(random, random.uniform(0, size), radii * size, 60))

    def stuff() -> int:
        return int(random.integers(1, look.stuff + 1))

    regions = [shape(stuff(), 0, random.uniform(0.05, 0.3, 2)) for _ in range(look.width // 150)]
    poles = [shape(stuff(), 0, np.array([0.003, 0.12])) for _ in range(look.width // 150)]
    reach = 0.35 / max(look.instances, 4) ** 0.5
    things = [
        shape(int(label), number, random.uniform(0.2, 1, 2) * reach)
        for number, label in enumerate(
            random.integers(look.stuff + 1, look.classes + 1, look.instances), start=1
        )
    ]
    void = [shape(VOID, 0, np.array([0.15, 0.08]))] if look.void else []
    guesses = [
        each._replace(outline=each.outline + random.normal(0, 0.03 * each.outline.std(0), (60, 2)))
        for each in regions + poles + things
        if random.random() < 0.9
    ]
    ground = stuff()
    while tied := _tied(prediction := _draw(look, ground, guesses), guesses):
        guesses = [each for each in guesses if each.id not in tied]
    return Scene(_draw(look, ground, regions + void + poles + things), prediction)


def _tied(frame: Frame, shapes: list[Shape]) -> set[int]:
    """Maps have no scores, so AP ranks a class's objects by area, which must leave no doubt."""
    areas = np.bincount(frame.ids.ravel(), minlength=max(each.id for each in shapes) + 1)
    visible = [each for each in shapes if each.id and areas[each.id]]
    distinct = {(each.label, areas[each.id]): each.id for each in visible}
    return {each.id for each in visible} - set(distinct.values())


def _draw(look: Look, ground: int, shapes: list[Shape]) -> Frame:
    canvas = Image.new("I", (look.width, look.height))
    for position, shape in enumerate(shapes, start=1):
        ImageDraw.Draw(canvas).polygon(shape.outline.ravel().tolist(), position)
    labels = np.array([ground, *(s.label for s in shapes)], np.min_scalar_type(look.classes))
    ids = np.array([0, *(s.id for s in shapes)], np.min_scalar_type(look.instances))
    return Frame(labels.take(np.asarray(canvas)), ids.take(np.asarray(canvas)))
