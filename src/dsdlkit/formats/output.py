"""The folder that a conversion fills. No name from a dataset can lead out of it."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from posixpath import splitext
from typing import Any, BinaryIO, Literal

import msgspec

from dsdlkit.errors import DataError
from dsdlkit.formats.model import Media
from dsdlkit.formats.pixels import Array
from dsdlkit.maps import encode_map

_UNSAFE = re.compile(r'[\x00-\x1f\x7f-\x9f:*?"<>|\ud800-\udfff\u2028\u2029]|^[.#\s]|[.\s]$')
_LONGEST_NAME_BYTES = 200


def safe_path(path: str) -> str:
    """A relative path that every file system takes, and that is hidden on none."""
    parts = [_UNSAFE.sub("_", part) for part in re.split(r"[/\\]", path) if part not in ("", ".")]
    return "/".join(map(_shortened, parts)) or "_"


def _shortened(name: str) -> str:
    stem, suffix = splitext(name)
    if len(name.encode()) <= _LONGEST_NAME_BYTES:
        return name
    return stem.encode()[: _LONGEST_NAME_BYTES - 20].decode(errors="ignore") + suffix[:5]


@dataclass(frozen=True, slots=True)
class Output:
    """Files are only ever created, never opened again: one may be a link to a source's photo."""

    folder: Path
    images: Literal["link", "copy", "none"]

    @contextmanager
    def create(self, relative: str) -> Iterator[BinaryIO]:
        try:
            with self._place(relative).open("xb") as file:
                yield file
        except FileExistsError:
            raise DataError(f"two images would both be written as {relative}") from None

    def write(self, relative: str, data: bytes) -> None:
        with self.create(relative) as file:
            file.write(data)

    def write_map(self, stem: str, values: Array, palette: Array | None = None) -> str:
        """Gives the path, whose suffix depends on the range of the values."""
        data, suffix = encode_map(values, palette)
        self.write(stem + suffix, data)
        return stem + suffix

    def add_image(self, relative: str, image: Media | None) -> None:
        if image is None or self.images == "none":
            return
        if self.images == "link" and image.root.is_local:
            real = image.root.local_path(image.path, follow_links=image.follow_links)
            with suppress(OSError):  # Another file system, or one without hard links.
                os.link(real, self._place(relative))
                return
        self.write(relative, image.read())

    def _place(self, relative: str) -> Path:
        path = self.folder / relative
        path.parent.mkdir(parents=True, exist_ok=True)
        return path


def write_list(file: BinaryIO, items: Iterable[Any]) -> None:
    """A JSON list with one item on each line, never held in memory."""
    separator = b"\n"
    file.write(b"[")
    for item in items:
        file.write(separator + msgspec.json.encode(item))
        separator = b",\n"
    file.write(b"\n]")
