"""A mask file may hold indices, grey saved as RGB, or one colour for each class."""

import numpy as np

from dsdlkit.errors import DataError
from dsdlkit.formats.model import Colour
from dsdlkit.formats.pixels import Array, distinct_values
from dsdlkit.maps import MapError, decode_colours, decode_map, decode_rgb, png


def read_mask(colours: dict[Colour, int], data: bytes) -> tuple[Array, bool]:
    """The stored values and False or, where the mask is read by its colours, labels and True."""
    try:
        values = decode_map(data)
    except MapError as error:
        if error.code != "map-not-single-channel":
            raise
        return _read_colours(colours, decode_rgb(data))
    if colours and data.startswith(png.SIGNATURE) and png.read_header(data).colour == png.PALETTE:
        # Editors and optimisers reorder a palette, so its colours are the better witness.
        palette = dict(enumerate(map(tuple, png.read_palette(data).tolist())))
        if all(palette.get(value) in colours for value in distinct_values(values)):
            return decode_colours(decode_rgb(data), colours), True
    return values, False


def _read_colours(colours: dict[Colour, int], rgb: Array) -> tuple[Array, bool]:
    is_grey = bool((rgb[..., 1:] == rgb[..., :1]).all())
    if is_grey and not (
        colours and all((v, v, v) in colours for v in distinct_values(rgb[..., 0]))
    ):
        return np.ascontiguousarray(rgb[..., 0]), False
    if not colours:
        raise DataError(
            "this is a colour mask, but the class list does not give each class its own colour",
            hint="write its lines as in `road 128 64 128`",
        )
    return decode_colours(rgb, colours), True
