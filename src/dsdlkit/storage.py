"""Reading the files that a dataset names, none of which can be trusted."""

import errno
import os
import re
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from dsdlkit.errors import DataError, StorageError, UsageError

_ABSOLUTE_OR_URL = re.compile(r"/|[A-Za-z]:/|[A-Za-z][A-Za-z0-9+.-]*://")
_NO_SUCH_FILE = {errno.ENOENT, errno.ENOTDIR, errno.ENAMETOOLONG}
_BAD_FILE = {errno.EACCES, errno.EPERM, errno.ELOOP, errno.EINVAL}


class MissingFileError(DataError):
    """Nothing is stored under the name."""


class UnreadableFileError(DataError):
    """Something is stored under the name, but not a file that may be read."""


class OutsideRootError(DataError):
    """A dataset names something outside its media root."""


@contextmanager
def open_file(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """Open a regular file. Anything else, such as a FIFO, could block for ever."""
    try:
        try:
            mode = os.stat(path).st_mode  # noqa: PTH116 (building a Path costs more than the call)
        except ValueError:
            raise MissingFileError("no file can have this name", file=path) from None
        if not stat.S_ISREG(mode):
            found = "a folder" if stat.S_ISDIR(mode) else "a pipe, socket or device"
            raise UnreadableFileError(f"this is {found}, not a regular file", file=path)
        with open(path, "rb") as file:  # noqa: PTH123
            yield file
    except OSError as error:
        if error.errno in _NO_SUCH_FILE:
            raise MissingFileError("the file does not exist", file=path) from None
        kind = UnreadableFileError if error.errno in _BAD_FILE else StorageError
        raise kind(f"the file cannot be read: {error.strerror}", file=path) from error


def read_file(path: str | os.PathLike[str]) -> bytes:
    with open_file(path) as file:
        return file.read()


def read_text(path: str | os.PathLike[str]) -> str:
    """The text of a UTF-8 file, without its byte order mark."""
    try:
        return read_file(path).decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise DataError(
            "the file is not UTF-8 text",
            file=path,
            line=error.object.count(b"\n", 0, error.start) + 1,
            hint="save it with the encoding UTF-8",
        ) from None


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


@dataclass(frozen=True, slots=True)
class MediaRoot:
    """The folder that a dataset's media paths start from."""

    location: str | os.PathLike[str]

    def name(self, written: str) -> str:
        """What to call the file in a message."""
        return os.path.normpath(os.path.join(self.location, relative_path(written)))  # noqa: PTH118

    def read(self, written: str) -> bytes:
        return read_file(self.name(written))

    def require_root(self) -> None:
        """Refuse a mistyped root, which would otherwise look like every file being missing."""
        if not Path(self.location).is_dir():
            raise UsageError("the media root is not a folder", file=self.location)

    def require(self, written: str) -> None:
        """Raise what `read` would, without reading what may be a long video."""
        with open_file(self.name(written)):
            pass

    def local_path(self, written: str, *, follow_links: bool = False) -> Path:
        """The real file, for a caller that is going to copy its content somewhere."""
        path = Path(self.name(written))
        with open_file(path):
            real = path.resolve()
        if not follow_links and not real.is_relative_to(Path(self.location).resolve()):
            raise OutsideRootError(
                "this is a link that leads outside the media root, so it was not copied",
                file=path,
                hint="if you trust the dataset, pass --follow-links",
            )
        return real
