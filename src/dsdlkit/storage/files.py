"""Files on this machine."""

import errno
import os
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import BinaryIO

from dsdlkit.errors import DataError, StorageError

_NO_SUCH_FILE = {errno.ENOENT, errno.ENOTDIR, errno.ENAMETOOLONG}
_BAD_FILE = {errno.EACCES, errno.EPERM, errno.ELOOP, errno.EINVAL}
_MISSED: ContextVar[list[str]] = ContextVar("missed")


class MissingFileError(DataError):
    """Nothing is stored under the name."""

    code = "media-missing"


class UnreadableFileError(DataError):
    """Something is stored under the name, but not a file that may be read."""


def system_name(path: str | os.PathLike[str]) -> str:
    """A name that the locale cannot encode, as the C locale cannot Chinese, is sought in UTF-8."""
    name = os.fspath(path)
    try:
        os.fsencode(name)
    except UnicodeEncodeError:
        with suppress(UnicodeEncodeError):
            return os.fsdecode(name.encode(errors="surrogateescape"))
    return name


def start_of(path: str | os.PathLike[str]) -> str:
    """The folder that a relative path starts from, for a reader whose own may be another."""
    return "" if os.path.isabs(path) else sys.intern(os.getcwd())  # noqa: PTH109, PTH117


@contextmanager
def noting_missing() -> Iterator[list[str]]:
    """Collect the files that are not found, even where that only becomes a finding."""
    token = _MISSED.set([])
    try:
        yield _MISSED.get()
    finally:
        _MISSED.reset(token)


@contextmanager
def open_file(
    path: str | os.PathLike[str], start: str = "", buffering: int = -1
) -> Iterator[BinaryIO]:
    """Open a regular file. Anything else, such as a FIFO, could block for ever.

    A relative path leads from `start`, and errors show it as it is given.
    """
    try:
        try:
            actual = os.path.join(start, system_name(path))  # noqa: PTH118
            mode = os.stat(actual).st_mode  # noqa: PTH116 (a Path costs more than the call)
        except ValueError:
            raise MissingFileError("no file can have this name", file=path) from None
        if not stat.S_ISREG(mode):
            found = "a folder" if stat.S_ISDIR(mode) else "a pipe, socket or device"
            raise UnreadableFileError(f"this is {found}, not a regular file", file=path)
        with open(actual, "rb", buffering) as file:  # noqa: PTH123
            yield file
    except OSError as error:
        if error.errno in _NO_SUCH_FILE:
            _MISSED.get([]).append(os.fspath(path))
            raise MissingFileError("the file does not exist", file=path) from None
        kind = UnreadableFileError if error.errno in _BAD_FILE else StorageError
        raise kind(f"the file cannot be read: {error.strerror}", file=path) from error


def read_file(path: str | os.PathLike[str], start: str = "") -> bytes:
    with open_file(path, start, buffering=0) as file:
        return file.read()


def read_text(path: str | os.PathLike[str]) -> str:
    return decode_text(read_file(path), path)


def decode_text(data: bytes, path: str | os.PathLike[str] | None = None) -> str:
    """The text of a UTF-8 file, without its byte order mark."""
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise DataError(
            "the file is not UTF-8 text",
            file=path,
            line=error.object.count(b"\n", 0, error.start) + 1,
            hint="save it with the encoding UTF-8",
            code="invalid-syntax",
        ) from None
