"""A sample's annotations at the size at which they are shown, and what a notebook shows of it."""

from base64 import b64encode
from collections.abc import Sequence
from contextlib import suppress
from html import escape

import numpy as np

from dsdlkit.drawing.colours import class_colours, css_colour
from dsdlkit.drawing.frame import Frame
from dsdlkit.drawing.overlay import as_jpeg, overlay
from dsdlkit.errors import DataError
from dsdlkit.maps import decode_palette
from dsdlkit.maps.arrays import Integers
from dsdlkit.model.annotations import Annotations
from dsdlkit.model.classes import Classes, Colour
from dsdlkit.model.media import Media
from dsdlkit.model.objects import paint

_LONGEST_SIDE = 720


def colours_of(classes: Classes, label_map: Media | None) -> Sequence[Colour]:
    """The source's own colours where it has them, in its classes or in a label map's palette."""
    palette = None
    with suppress(DataError):
        palette = label_map.decode(decode_palette) if label_map and label_map.root else None
    return class_colours([category.color for category in classes.categories], palette)


def labels_and_ids(frame: Frame, read: Annotations) -> tuple[Integers, Integers]:
    """The objects on top of the maps, and numbered by their position if there are any."""
    nothing = np.zeros(frame.shown, np.int64)
    labels, ids = read.maps.at(*frame.centres()) if read.maps else (nothing, nothing)
    if not read.objects:
        return labels, ids
    objects = frame.sample(paint(read.rles, frame.size))
    classes = np.array([0, *(each.label for each in read.objects)])
    return np.where(objects, classes[objects], labels), objects


def notebook_html(read: Annotations) -> str:
    """The annotations over the photo, or alone if there is none to read, and their legend."""
    frame = Frame.fitting(read.size, _LONGEST_SIDE, enlarge=True)
    labels, ids = labels_and_ids(frame, read)
    photo, colours = None, colours_of(read.classes, read.sample.labels)
    with suppress(DataError):
        photo = frame.photo(read.sample.read_image())
    picture = b64encode(as_jpeg(overlay(photo, labels, ids, colours))).decode()
    legend = " ".join(
        f'<span style="white-space: nowrap; margin-right: 1em">'
        f'<span style="color: {css_colour(colours[label - 1])}">■</span> '
        f"{escape(read.classes[label - 1])}</span>"
        for label in np.unique(labels[labels > 0]).tolist()
    )
    return f'<img src="data:image/jpeg;base64,{picture}" alt="The annotated image"><p>{legend}</p>'
