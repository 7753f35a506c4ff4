"""A photo or a map, wherever it is: in a file, in bytes or in an array."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dsdlkit.errors import DataError
from dsdlkit.findings import Rule
from dsdlkit.maps import decode_image, decode_map, encode_rgb, image_size
from dsdlkit.maps.arrays import Integers, Size, as_map
from dsdlkit.maps.decode import decode_plane
from dsdlkit.maps.runs import Plane
from dsdlkit.storage import MediaRoot, read_ahead, relative_path

Decoded = TypeVar("Decoded")
Item = TypeVar("Item")


@dataclass(frozen=True, slots=True, eq=False)
class Media:
    """Nothing touches a file until it is read."""

    root: MediaRoot | None
    path: str
    """From `root`. Without one, it is only what the content goes by."""
    follow_links: bool = True
    content: Any = None
    """A file's bytes, an array, or a map's rows as a sample lists them."""

    @classmethod
    def of(cls, given: "Media | str | os.PathLike[str] | bytes | ArrayLike", name: str) -> "Media":
        if isinstance(given, Media):
            return given
        if isinstance(given, str | os.PathLike):
            path = Path(given).absolute()  # The user named it, so no link leads out of its root.
            return cls(
                MediaRoot(Path(path.anchor)),
                path.parent.resolve().joinpath(path.name).as_posix()[len(path.anchor) :],
            )
        if isinstance(given, bytes):
            return cls(
                None, name + (".jpg" if given.startswith(b"\xff\xd8") else ".png"), content=given
            )
        return cls(None, f"{name}.png", content=given)

    @property
    def name(self) -> str:
        """What to call it in a message."""
        return self.root.name(self.path) if self.root else self.path

    def read(self) -> bytes:
        """The file. A photo that is an array is given as a PNG."""
        if isinstance(self.content, bytes):
            return self.content
        if self.root is None:
            return encode_rgb(self._pixels())
        if not self.follow_links:
            self.refuse_outside_link()
        return self.root.read(self.path)

    def refuse_outside_link(self) -> None:
        """For content that is going to be passed on."""
        if self.root and self.root.is_local and not self.root.is_plain_file(self.path):
            self.root.local_path(self.path)

    @property
    def is_there(self) -> bool:
        with suppress(DataError):
            if self.root:
                self.root.require(self.path)
            return True
        return False

    def respelled(self) -> "Media | None":
        """The file that a system which ignores case would find, if this one finds none."""
        path = self.root and self.root.respelled(self.path)
        return replace(self, path=path) if path and path != relative_path(self.path) else None

    def decode(self, decoder: Callable[[bytes], Decoded]) -> Decoded:
        """Read it through `decoder`, whose complaints then name this file."""
        try:
            return decoder(self.read())
        except DataError as error:
            error.file = error.file or self.name
            raise

    def plane(self, decoder: Callable[[bytes], Plane] | None = None) -> Integers:
        """A map's values, as they are stored."""
        return np.asarray(self.runs_or_plane(decoder or decode_map))

    def runs_or_plane(self, decoder: Callable[[bytes], Plane] | None = None) -> Plane:
        """The same for counting, which has no need of pixels."""
        if not self.is_array:
            return self.decode(decoder or decode_plane)
        try:
            return _plane_of(self.content)
        except DataError as error:
            error.file = self.name
            raise

    def photo(self, annotated: Size | None = None) -> NDArray[Any]:
        """RGB pixels. `annotated` is the size that its annotations have, which EXIF must fit."""
        if self.is_array:
            return self._pixels()
        return self.decode(partial(decode_image, annotated=annotated))

    def photo_size(self, annotated: Size | None = None) -> Size:
        if self.is_array:
            height, width, _ = self._pixels().shape
            return height, width
        return self.decode(partial(image_size, annotated=annotated))

    @property
    def is_array(self) -> bool:
        return self.root is None and not isinstance(self.content, bytes)

    def _pixels(self) -> NDArray[np.uint8]:
        pixels = np.asarray(self.content)
        pixels = pixels[..., None] if pixels.ndim == 2 else pixels
        is_whole = pixels.dtype.kind in "iu" and pixels.size
        if not (is_whole and pixels.shape[2:] in ((1,), (3,), (4,))) or (
            pixels.dtype != np.uint8 and not 0 <= pixels.min() <= pixels.max() <= 255
        ):
            raise DataError(
                f"a photo is (height, width, 3) of 0 to 255, not {pixels.shape} of {pixels.dtype}",
                file=self.path,
                hint="give any other as a file, or as a file's bytes",
                code=Rule.MEDIA_UNREADABLE.code,
            )
        rgb = pixels.repeat(3, axis=2) if pixels.shape[2] == 1 else pixels[..., :3]
        return rgb.astype(np.uint8)


def _plane_of(rows: Any) -> Integers:
    if isinstance(rows, list) and (not rows or len(set(map(np.size, rows))) > 1):
        raise DataError("the rows of this map differ in length", code=Rule.MAP_RAGGED.code)
    # DSDL takes 7.0 for an integer.
    is_whole = isinstance(rows, list) and not np.mod(rows, 1).any()
    plane = as_map(np.array(rows, np.int64) if is_whole else rows)
    if not plane.size:
        raise DataError("this map has no pixels", code=Rule.MAP_RAGGED.code)
    return plane


def reading_ahead(
    items: Iterable[Item], files_of: Callable[[Item], Iterable[Media | None]]
) -> Iterator[Item]:
    """Yield `items`, while the remote files of the next few download."""
    return read_ahead(
        items, lambda item: ((f.root, f.path) for f in files_of(item) if f and f.root)
    )
