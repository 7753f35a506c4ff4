"""The media root: the one place, a folder or a URL, that a dataset's paths may lead to."""

import os
import re
import unicodedata
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from stat import S_ISDIR, S_ISREG
from typing import TYPE_CHECKING, TypeVar

from dsdlkit.errors import DataError, UsageError
from dsdlkit.storage.files import MissingFileError, open_file, read_file, start_of, system_name
from dsdlkit.storage.urls import is_url, local_only, name_below

if TYPE_CHECKING:
    from dsdlkit.storage.remote import Download, Store

Item = TypeVar("Item")

_ABSOLUTE_OR_URL = re.compile(r"/|[A-Za-z]:/|[A-Za-z][A-Za-z0-9+.-]*://")
_THIS_MACHINE = re.compile(r"(?:file|local)://(?:/(?=[A-Za-z]:/))?")
_ITEMS_AHEAD = 8


class OutsideRootError(DataError):
    """A dataset names something outside its media root."""

    code = "media-outside-root"


def relative_path(written: str) -> str:
    """A dataset's media path in normal form, refused if it leads out of the media root."""
    # Datasets made on Windows separate folders with backslashes.
    path = written.replace("\\", "/")
    outside = _ABSOLUTE_OR_URL.match(path) is not None
    parts: list[str] = []
    for part in path.split("/"):
        if part == "..":
            outside = outside or not parts
            del parts[-1:]
        elif part not in ("", "."):
            parts.append(part)
    if outside or (os.name == "nt" and ":" in path):
        raise OutsideRootError(
            f"the path `{written}` leads outside the media root, so it was not opened",
            hint="make it relative to a folder that holds all media, and pass that as --media-root",
        )
    return "/".join(parts)


@dataclass(frozen=True, slots=True, repr=False)
class MediaRoot:
    """The folder, or the fsspec URL, that a dataset's media paths start from."""

    location: str | os.PathLike[str]
    is_local: bool = field(default=True, init=False, compare=False)
    _start: str = field(default="", init=False, compare=False)

    def __post_init__(self) -> None:
        # As a plain folder, it is guarded against FIFOs and links like any other.
        if isinstance(self.location, str) and (scheme := _THIS_MACHINE.match(self.location)):
            object.__setattr__(self, "location", Path(self.location[scheme.end() :]))
        object.__setattr__(self, "is_local", not is_url(self.location))
        object.__setattr__(self, "_start", start_of(self.location) if self.is_local else "")

    def __repr__(self) -> str:
        return f"MediaRoot({self.name('')!r})"

    def name(self, written: str) -> str:
        """What to call the file in a message. It holds no credential."""
        path = relative_path(written)
        if self.is_local:
            return os.path.normpath(os.path.join(self.location, path))  # noqa: PTH118
        return name_below(str(self.location), path)

    def read(self, written: str) -> bytes:
        if not self.is_local:
            return self._store().read(relative_path(written))
        try:
            return read_file(self._path(written), self._start)
        except MissingFileError:
            self.require_root()
            raise

    def require(self, written: str) -> None:
        """Raise what `read` would, without reading what may be a long video."""
        if not self.is_local:
            return self._store().require(relative_path(written))
        with open_file(self._path(written), self._start):
            return None

    def respelled(self, written: str) -> str | None:
        """The path of the one local file that differs from this one only in case."""
        found: list[str] = []
        with suppress(OSError, ValueError, DataError):
            for part in relative_path(written).split("/") if self.is_local else ():
                folder = Path(self._start, self.location, *found)
                names = _by_folded_name(folder, folder.stat().st_mtime_ns).get(_folded(part), [])
                if part not in names and len(names) != 1:
                    return None
                found.append(part if part in names else names[0])
            return "/".join(found) or None
        return None

    def names_in(self, written: str) -> list[str]:
        """The files directly inside a folder of a remote root."""
        return self._store().names_in(relative_path(written))

    def require_root(self) -> None:
        """Refuse a mistyped root, which would otherwise look like every file being missing.

        A store is asked only once a file is missing, since one that may be read need not
        allow listing.
        """
        if not self.is_local:
            self._store()
        elif not os.path.isdir(Path(self._start, self.location)):  # noqa: PTH112 (this never raises)
            raise UsageError("the media root is not a folder", file=local_only(self.location))

    def is_plain_file(self, written: str) -> bool:
        """Whether no link is on the way to a local file. That is quicker than following them."""
        parts, path = relative_path(written).split("/"), os.path.join(self._start, self.location)  # noqa: PTH118
        with suppress(OSError, ValueError):
            modes = [os.lstat(path := f"{path}/{part}").st_mode for part in parts]
            # On Windows, a junction passes for a folder.
            return os.name == "posix" and S_ISREG(modes.pop()) and all(map(S_ISDIR, modes))
        return False

    def local_path(self, written: str, *, follow_links: bool = False) -> Path:
        """The real file under a local root, for a caller that is going to copy its content."""
        path = self._path(written)
        with open_file(path, self._start):
            real = Path(self._start, system_name(path)).resolve()
        if not follow_links and not real.is_relative_to(Path(self._start, self.location).resolve()):
            raise OutsideRootError(
                "this is a link that leads outside the media root, so it was not copied",
                file=path,
                hint="if you trust the dataset, pass --follow-links",
            )
        return real

    def _path(self, written: str) -> str:
        """Tidying `link/..` away, as `name` does, would lead to another folder."""
        if ".." in os.fspath(self.location):
            return os.path.join(self.location, relative_path(written))  # noqa: PTH118
        return self.name(written)

    def _store(self) -> "Store":
        from dsdlkit.storage.remote import store_at

        return store_at(str(self.location), os.getpid())


@lru_cache(maxsize=16)
def _by_folded_name(folder: Path, changed_at: int) -> dict[str, list[str]]:
    names: dict[str, list[str]] = {}
    for entry in folder.iterdir():
        names.setdefault(_folded(entry.name), []).append(entry.name)
    return names


def _folded(name: str) -> str:
    """macOS also finds a file whose accents are composed in another way."""
    return unicodedata.normalize("NFC", name).casefold()


def read_ahead(
    items: Iterable[Item], files_of: Callable[[Item], Iterable[tuple[MediaRoot, str]]]
) -> Iterator[Item]:
    """Yield `items`, while the remote files of the next few download for `MediaRoot.read`.

    A fault is raised by the read that meets it, so errors come in the same order as without this.
    """
    ahead: deque[tuple[Item, list[Download]]] = deque()

    def hand_over() -> Iterator[Item]:
        yield ahead[0][0]
        for download in ahead.popleft()[1]:
            download.forget()

    try:
        for item in items:
            files = [(root, path) for root, path in files_of(item) if not root.is_local]
            while ahead and not _has_room(files, len(ahead)):
                yield from hand_over()
            if files:
                ahead.append((item, list(_downloads(files))))
            else:
                yield item
        while ahead:
            yield from hand_over()
    finally:
        for _, downloads in ahead:
            for download in downloads:
                download.forget()


def _has_room(files: list[tuple[MediaRoot, str]], items_ahead: int) -> bool:
    if not files or items_ahead >= _ITEMS_AHEAD:
        return False
    return files[0][0]._store().room() >= len(files)


def _downloads(files: list[tuple[MediaRoot, str]]) -> Iterator["Download"]:
    for root, written in files:
        with suppress(DataError):
            if download := root._store().start(relative_path(written)):
                yield download
