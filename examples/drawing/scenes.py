"""Country scenes, drawn together with the class and the instance of every pixel."""

import math
from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageDraw

from .figures import FIGURES, oval

WIDTH, HEIGHT = 480, 320
FINE = 4  # Drawing this much larger gives the pictures smooth edges.

STUFF = ["sky", "mountain", "grass", "road"]
THINGS = list(FIGURES)
CLASSES = STUFF + THINGS

# The sky's top and bottom, the mountains, and the far and the near grass.
NOON = "#6db3e8", "#d9eef8", "#8aa3bd", "#a3cc74", "#7ab558"
EVENING = "#7a8fcb", "#fbd9b0", "#8d84ab", "#adbb68", "#84a552"
MORNING = "#93cbe0", "#fdf3d6", "#93b0b5", "#b4d487", "#8bbf68"

# The light, then per object its class, where it stands, its size and its colour.
# An object of negative size faces left.
PLANS = {
    "paddock": (
        NOON,
        "house 385 180 .95 0, tree 295 178 .85 1, tree 52 200 1.3 0, horse 205 218 .85 1, "
        "horse 150 238 1 0, person 268 240 .9 0, car 375 298 1.25 1",
    ),
    "crossing": (
        EVENING,
        "tree 170 176 .7 3, house 90 186 1.1 1, tree 420 205 1.35 1, horse 290 226 -.9 2, "
        "car 110 284 1.1 2, car 370 302 -1.3 0, person 235 306 1.15 3",
    ),
    "orchard": (
        MORNING,
        "tree 250 176 .7 2, tree 345 186 .9 0, tree 150 196 1.1 3, tree 425 222 1.3 1, "
        "tree 58 226 1.35 2, person 255 236 .95 2, person 295 240 -.7 1",
    ),
    "village": (
        NOON,
        "house 240 172 .7 2, tree 165 180 .8 2, house 80 198 1.15 0, house 380 205 1.3 1, "
        "person 215 238 .85 1, car 330 280 -1 3, car 130 304 1.35 0",
    ),
    "herd": (
        MORNING,
        "tree 430 182 .95 1, horse 235 186 -.55 2, horse 345 216 -.8 3, horse 90 226 .95 0, "
        "horse 215 242 1.1 1, person 420 244 -.95 0",
    ),
    "traffic": (
        EVENING,
        "house 300 178 .85 2, tree 385 186 1 3, tree 70 192 1.15 0, person 180 228 .8 2, "
        "car 385 276 -.95 3, car 250 280 -1 1, car 120 306 1.35 0",
    ),
    "stable": (
        EVENING,
        "tree 235 180 .9 1, house 120 205 1.45 0, horse 335 236 -1.15 0, person 245 240 .95 3, "
        "car 90 300 1.2 2",
    ),
    "lane": (
        NOON,
        "house 60 172 .6 1, tree 125 174 .6 0, horse 215 196 .6 3, tree 380 226 1.7 2, "
        "car 215 298 -1.3 3, person 60 300 1.1 0",
    ),
}


@dataclass(frozen=True)
class Scene:
    name: str
    image: Image.Image
    labels: np.ndarray
    """Positions in CLASSES, from 1."""
    instances: np.ndarray
    """Positions in `objects`, from 1."""
    objects: list
    """Pairs of class name and outline, from the back to the front."""


class Canvas:
    def __init__(self):
        self.size = WIDTH * FINE, HEIGHT * FINE
        self.image = Image.new("RGB", self.size)
        self.labels = np.zeros((HEIGHT, WIDTH), np.uint8)
        self.instances = np.zeros_like(self.labels)

    def cover(self, name, ring, layer, instance=0):
        """Show `layer` inside `ring`, and label the pixels whose centres lie in it."""
        mask = Image.new("1", self.size)
        fill(mask, ring, 1)
        self.image.paste(layer, mask=mask)
        inside = np.asarray(mask)[FINE // 2 :: FINE, FINE // 2 :: FINE]
        self.labels[inside] = CLASSES.index(name) + 1
        self.instances[inside] = instance

    def plain(self, colour):
        return Image.new("RGB", self.size, colour)

    def fading(self, top, bottom):
        steps = Image.linear_gradient("L").point(lambda value: min(255, value * 2))
        return Image.composite(self.plain(bottom), self.plain(top), steps.resize(self.size))


def fill(image, ring, colour):
    pen = ImageDraw.Draw(image, "RGBA" if image.mode == "RGB" else None)
    pen.polygon([(x * FINE, y * FINE) for x, y in ring], colour)


def below(line):
    return [*line, (WIDTH, HEIGHT), (0, HEIGHT)]


def wave(y, height, phase):
    return [(x, y + height * math.sin(x / 95 + phase)) for x in range(0, WIDTH + 1, 8)]


def draw_sky(canvas, light, number):
    sky = canvas.fading(*light[:2])
    fill(sky, oval(70 + number * 131 % 340, 44, 19, 19), "#fff6d0")
    for x, y in [(200 + number * 83, 36), (400 + number * 83, 58)]:
        for dx, dy, width, height in [(0, 0, 36, 9), (-10, -7, 15, 10), (10, -9, 17, 13)]:
            fill(sky, oval(x % WIDTH + dx, y + dy, width, height), "#fbfdff")
    canvas.cover("sky", below([(0, 0), (WIDTH, 0)]), sky)


def draw_land(canvas, light, number):
    mountain, far_grass, near_grass = light[2:]
    ridge = [
        (step * 60, (78 if (step + number) % 2 else 118) + 16 * math.sin(step * 2.3 + number))
        for step in range(9)
    ]
    rock = canvas.plain(mountain)
    for x, y in ridge[1 - number % 2 :: 2]:
        fill(rock, [(x, y), (x + 60, y), (x + 75, 180), (x - 22, 180)], "#10203020")
    canvas.cover("mountain", below(ridge), rock)

    grass = canvas.plain(far_grass)
    fill(grass, below(wave(196, 10, number + 2)), near_grass)
    canvas.cover("grass", below(wave(152, 8, number)), grass)

    asphalt = canvas.plain("#6a7079")
    centre = wave(283, 3, number)
    for start in range(0, len(centre) - 4, 8):
        dash = centre[start : start + 5]
        fill(asphalt, dash + [(x, y + 2.5) for x, y in reversed(dash)], "#ece7d5")
    canvas.cover("road", wave(254, 3, number) + wave(312, 3, number)[::-1], asphalt)


def draw_object(canvas, description, instance):
    name, *numbers = description.split()
    x, y, size, colour = map(float, numbers)
    figure = FIGURES[name]

    def placed(ring):
        return [(round(x + dx * size, 1), round(y - dy * abs(size), 1)) for dx, dy in ring]

    fill(canvas.image, placed(oval(0, 0, max(dx for dx, _ in figure.outline), 4)), "#10203028")
    layer = canvas.plain(figure.colours[int(colour)])
    for paint, ring in figure.details:
        fill(layer, placed(ring), paint)
    outline = [(round(x), round(y)) for x, y in placed(figure.outline)]
    canvas.cover(name, outline, layer, instance)
    return name, outline


def draw_scenes():
    for number, (name, (light, plan)) in enumerate(PLANS.items()):
        canvas = Canvas()
        draw_sky(canvas, light, number)
        draw_land(canvas, light, number)
        objects = [
            draw_object(canvas, description, instance)
            for instance, description in enumerate(plan.split(","), start=1)
        ]
        yield Scene(name, canvas.image.reduce(FINE), canvas.labels, canvas.instances, objects)
