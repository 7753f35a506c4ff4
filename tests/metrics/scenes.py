"""Small random images, built from few boxes so that overlaps, ties and boundaries are common."""

import numpy as np
from hypothesis import strategies as st

from dsdlkit.metrics import Instance

NAMES = ["things.cat", "things.dog", "stuff.grass"]
THINGS, CLASSES = [1, 2], [1, 2, 3]
SIDE = 8

scores = st.sampled_from([0.25, 0.5, 0.5, 0.75, 1.0])


def grid(text):
    """`"1 2 / 3 4"` as an array."""
    return np.array([row.split() for row in text.split("/")], np.int64)


def box(top, bottom, left, right, side=10):
    """The mask of these inclusive ranges."""
    mask = np.zeros((side, side), np.bool_)
    mask[top : bottom + 1, left : right + 1] = True
    return mask


def enlarged(array, factor):
    return array.repeat(factor, axis=0).repeat(factor, axis=1)


def filled(metric, images, named=False):
    for number, (truth, prediction) in enumerate(images):
        metric.update(truth, prediction, image=number if named else None)
    return metric


@st.composite
def boxes(draw):
    top, left = draw(st.integers(0, SIDE - 2)), draw(st.integers(0, SIDE - 2))
    return top, top + draw(st.integers(0, 6)), left, left + draw(st.integers(0, 6))


@st.composite
def nudged(draw, edges):
    return tuple(max(0, edge + draw(st.sampled_from([0, 0, 0, 1, -1]))) for edge in edges)


@st.composite
def map_images(draw):
    """A label and an instance map, and a prediction of them. Id 0 on a thing is a crowd."""
    labelled = st.tuples(boxes(), st.sampled_from([1, 1, 1, 2, 3, 255]), st.sampled_from([1, 1, 0]))
    truth = draw(st.lists(labelled, min_size=1, max_size=6))
    prediction = [(draw(nudged(edges)), *rest) for edges, *rest in truth if draw(st.integers(0, 5))]
    prediction += draw(st.lists(labelled, max_size=2))

    def paint(layers):
        labels, ids = np.zeros((2, SIDE, SIDE), np.int64)
        for number, (edges, label, is_numbered) in enumerate(layers, start=1):
            mask = box(*edges, SIDE)
            labels[mask], ids[mask] = label, number * is_numbered * (label in THINGS)
        return labels, ids

    return paint(truth), paint(prediction)


@st.composite
def mask_images(draw):
    """Overlapping objects. At 16 pixels a cell, 4 and 36 cells are COCO's size boundaries."""

    def mask(edges):
        return enlarged(box(*edges, SIDE), 16)

    labels, areas = st.sampled_from([1, 1, 2]), st.sampled_from([None, None, 1024, 5000.5, 9216])
    placed = draw(st.lists(st.tuples(boxes(), labels), max_size=5))
    placed += placed[: draw(st.integers(0, 1))]
    truth = [
        Instance(label, mask(edges), crowd=draw(st.integers(0, 4)) == 4, area=draw(areas))
        for edges, label in placed
    ]
    aims = placed * 2 + draw(st.lists(st.tuples(boxes(), labels), max_size=2))
    prediction = [
        Instance(label, mask(draw(nudged(edges))), draw(scores))
        for edges, label in aims
        if draw(st.integers(0, 3))
    ]
    return truth, prediction


def several(images):
    return st.lists(images, min_size=1, max_size=3)


def instances_of(labels, ids, score=lambda number: 1.0):
    """The things of a pair of maps, as a list."""
    keys = sorted({key for key in zip(ids.flat, labels.flat, strict=True) if key[1] in THINGS})
    return [
        Instance(label, (labels == label) & (ids == number), score(number), crowd=not number)
        for number, label in keys
    ]
