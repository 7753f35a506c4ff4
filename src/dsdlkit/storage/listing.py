"""What a folder holds, without the litter that systems and tools leave in it."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path

_SYSTEM_FOLDERS = ("__MACOSX", "lost+found", "$RECYCLE.BIN", "System Volume Information")


@dataclass(frozen=True, slots=True)
class Contents:
    folders: list[str]
    """Sorted."""
    _files: list[str]
    _lower_case_names: str
    """Each before a slash. One search rules a suffix out, which is what most questions come to."""

    def files(self, suffixes: tuple[str, ...]) -> list[str]:
        """Sorted. A suffix matches in any case."""
        if not any(f"{suffix}/" in self._lower_case_names for suffix in suffixes):
            return []
        found = (name for name in self._files if name.lower().endswith(suffixes))
        return sorted(name for name in found if not is_litter(name))


_LISTED: ContextVar[dict[Path, Contents]] = ContextVar("listed")


def is_litter(name: str) -> bool:
    """Such as macOS's `._train.json`."""
    return name[0] == "." or name in _SYSTEM_FOLDERS


def contents_of(folder: Path) -> Contents:
    """One that does not exist is empty."""
    listed = _LISTED.get({})
    if folder not in listed:
        _, folders, files = next(os.walk(folder, onerror=_unless_missing), ("", [], []))
        folders = sorted(name for name in folders if not is_litter(name))
        listed[folder] = Contents(folders, files, "/".join([*files, ""]).lower())
    return listed[folder]


@contextmanager
def listing_once() -> Iterator[None]:
    """For a block that changes no folder, and may look into one of many photos again and again."""
    token = _LISTED.set(_LISTED.get({}))
    try:
        yield
    finally:
        _LISTED.reset(token)


def _unless_missing(error: OSError) -> None:
    if not isinstance(error, FileNotFoundError | NotADirectoryError):
        raise error
