"""The countable things in a scene. Each stands on the origin, with y pointing up."""

import math
from dataclasses import dataclass


@dataclass(frozen=True)
class Figure:
    outline: list
    colours: list
    """One is picked for each object."""
    details: list
    """Pairs of colour and ring, painted inside the outline."""


def ring(text):
    return [tuple(map(int, point.split(","))) for point in text.split()]


def box(left, bottom, right, top):
    return [(left, bottom), (right, bottom), (right, top), (left, top)]


def oval(x, y, width, height):
    angles = (step * math.tau / 24 for step in range(24))
    return [(x + width * math.cos(angle), y + height * math.sin(angle)) for angle in angles]


SHADE = "#10203030"
GLASS = "#d5ecf7"

FIGURES = {
    "tree": Figure(
        ring(
            "-5,0 5,0 4,32 20,33 32,43 36,58 31,72 27,86 16,98 0,104 -15,99 -26,88 -30,74 "
            "-36,60 -33,44 -21,34 -4,32"
        ),
        ["#3f8f55", "#2f7d5b", "#5a9e45", "#d9923b"],
        [
            (SHADE, ring("-40,50 -14,44 10,50 24,68 24,100 40,100 40,30 -40,30")),
            ("#ffffff22", oval(-10, 80, 13, 11)),
            ("#6b4a32", ring("-6,0 6,0 4,34 12,48 1,40 -9,52 -4,34")),
        ],
    ),
    "house": Figure(
        ring("-44,0 44,0 44,44 52,44 34,68 34,84 24,84 24,76 -30,76 -52,44 -44,44"),
        ["#f6ead2", "#f3d9a4", "#e9eef0"],
        [
            ("#8c5a48", box(20, 60, 40, 90)),
            ("#c2553f", ring("-56,44 56,44 28,76 -34,76")),
            (SHADE, box(-44, 39, 44, 44)),
            ("#5d7f99", box(-35, 16, -18, 32)),
            ("#5d7f99", box(18, 16, 35, 32)),
            ("#7a4e35", box(-8, 0, 8, 30)),
        ],
    ),
    "car": Figure(
        ring(
            "-54,9 -42,9 -39,3 -32,0 -25,3 -22,9 22,9 25,3 32,0 39,3 42,9 55,9 55,21 49,26 30,29 "
            "16,44 -26,44 -41,29 -54,26"
        ),
        ["#d9453a", "#2f6fc4", "#f2b632", "#f1f1ee"],
        [
            (SHADE, box(-56, 9, 56, 14)),
            (GLASS, ring("-34,29 -24,40 -7,40 -7,29")),
            (GLASS, ring("-3,29 -3,40 14,40 24,29")),
            ("#fff3b8", box(48, 18, 56, 23)),
            *[("#23272e", oval(x, 10, 11, 11)) for x in (-32, 32)],
            *[("#c3c9d1", oval(x, 10, 5, 5)) for x in (-32, 32)],
        ],
    ),
    "person": Figure(
        ring(
            "-10,0 -2,0 0,26 3,0 12,0 8,5 8,36 9,50 12,33 16,34 13,57 4,62 7,67 6,74 0,77 -6,74 "
            "-7,67 -4,62 -13,57 -16,34 -12,33 -9,50 -8,36"
        ),
        ["#e0533f", "#f2c037", "#8a56b8", "#1f9aa8"],
        [
            ("#2d3f5e", box(-11, 0, 13, 36)),
            ("#d9a279", box(-8, 61, 8, 78)),
            ("#3a2a22", ring("-8,66 -3,71 8,72 8,78 -8,78")),
            *[("#d9a279", box(left, 32, left + 6, 40)) for left in (-17, 11)],
            ("#23272e", box(-12, 0, 14, 4)),
        ],
    ),
    "horse": Figure(
        ring(
            "52,57 55,62 43,78 42,85 37,80 29,77 12,58 -8,55 -24,58 -35,55 -44,45 -46,20 -39,28 "
            "-36,45 -33,33 -37,20 -36,0 -29,0 -30,18 -23,30 -21,18 -18,0 -11,0 -15,18 -12,31 "
            "6,30 7,16 6,0 13,0 13,16 16,28 20,16 21,0 28,0 26,17 25,34 28,46 35,62 47,56"
        ),
        ["#9a5b34", "#e8dfd0", "#5b4036", "#c58a4a"],
        [
            (SHADE, ring("-24,32 -12,37 14,36 16,28 13,0 -20,0")),
            ("#33241e", ring("38,81 28,80 8,57 16,57 30,71")),
            ("#33241e", ring("-33,57 -48,48 -48,18 -38,26 -36,46")),
            ("#33241e", box(-40, 0, 30, 4)),
            ("#33241e", oval(43, 70, 1.4, 1.4)),
        ],
    ),
}
