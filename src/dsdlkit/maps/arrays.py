"""The array types of this package, and the checks that its functions share."""

from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dsdlkit.errors import DataError
from dsdlkit.maps.errors import not_integers

if TYPE_CHECKING:
    from dsdlkit.maps.runs import RunMap

Integers: TypeAlias = NDArray[np.integer[Any]]
Column: TypeAlias = NDArray[np.int64]
"""One number for each row of a table, or for each run."""
Bytes: TypeAlias = NDArray[np.uint8]
Mask: TypeAlias = NDArray[np.bool_]
Size: TypeAlias = tuple[int, int]
"""Height, then width."""

INT32 = np.iinfo(np.int32)

PACKED_RGB = np.dtype("V3")
"""One RGB pixel as one element, which stands for the number R + 256 G + 65536 B."""


def as_integers(values: ArrayLike) -> Integers:
    """`values` as an array of integers, booleans and packed RGB included, without a copy."""
    array = np.asarray(values)
    if array.dtype == np.bool_:
        # Pillow's booleans are bytes of 0 and 255, so a view would not do.
        return array.astype(np.uint8)
    if array.dtype.kind not in "iu" and array.dtype != PACKED_RGB:
        raise not_integers(f"{array.dtype.name} values")
    return array


def as_map(values: ArrayLike) -> Integers:
    """`values` as rows and columns of integers."""
    array = as_integers(values)
    if array.ndim != 2:
        raise DataError(f"a map has rows and columns, but this array has shape {array.shape}")
    return array


def as_mask(values: ArrayLike) -> Mask:
    """The non-zero pixels of a map of booleans or integers."""
    array = np.asarray(values)
    mask: Mask = as_map(array.view(np.uint8) if array.dtype == np.bool_ else array) != 0
    return mask


def as_rgb(values: ArrayLike) -> Bytes:
    array = as_integers(values)
    if array.ndim != 3 or array.shape[2] != 3:
        raise DataError(f"RGB pixels have shape (height, width, 3), not {array.shape}")
    if array.dtype != np.uint8:
        require_range(array, 0, 255, "RGB value")
    return np.ascontiguousarray(array, np.uint8)


def pack_rgb(rgb: ArrayLike) -> Integers:
    """View RGB pixels as a map of R + 256 G + 65536 B, without computing those numbers.

    `pair_table`, `map_values` and `regions` take such a map and do the sum once per run.
    """
    packed: Integers = as_rgb(rgb).view(PACKED_RGB)[..., 0]
    return packed


def require_range(values: Integers, lowest: int, highest: int, what: str) -> None:
    """Refuse values that would wrap or be clipped."""
    for value in (int(values.min()), int(values.max())) if values.size else ():
        if not lowest <= value <= highest:
            raise DataError(f"{what} {value} does not fit: the range is {lowest} to {highest}")


def require_int32(values: Integers) -> None:
    """Refuse a map file's values that no map may hold."""
    if not np.can_cast(values.dtype, np.int32):
        for value in (int(values.max()), int(values.min())):
            if not INT32.min <= value <= INT32.max:
                raise not_integers(f"{value}, which is beyond int32")


def require_same_shape(*arrays: "NDArray[Any] | RunMap") -> None:
    for array in arrays[1:]:
        if array.shape != arrays[0].shape:
            raise DataError(f"the maps differ in shape: {arrays[0].shape} and {array.shape}")


def is_grey(rgb: Integers) -> bool:
    """Plane by plane, since broadcasting over three channels takes ten times as long."""
    return np.array_equal(rgb[..., 0], rgb[..., 1]) and np.array_equal(rgb[..., 0], rgb[..., 2])
