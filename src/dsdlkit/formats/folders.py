"""Finding a dataset's files in a folder as it was downloaded, litter and all."""

import os
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from posixpath import basename, dirname, splitext
from typing import NamedTuple

from dsdlkit.errors import UsageError
from dsdlkit.findings import Rule
from dsdlkit.formats.read_faults import STRICT, ReadFaults
from dsdlkit.formats.registry import ReadOptions
from dsdlkit.model.media import Media
from dsdlkit.storage import MediaRoot, OutsideRootError, contents_of, local_only, relative_path
from dsdlkit.text import listing, plural, suggest

IMAGE_SUFFIXES = (".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".webp", ".pgm", ".ppm", ".gif")
MAP_SUFFIXES = (*IMAGE_SUFFIXES, ".npy")
SPLIT_NAME = re.compile(r"(train|val|test|dev)[a-z]*\d*", re.I)
_WORD_TEST = re.compile("(?<![a-z])test", re.I)
_WRAPPING_FOLDERS = 2  # As in download/VOCdevkit/VOC2012.


class Folder(NamedTuple):
    """A dataset's root. Paths are relative to it, with forward slashes."""

    path: Path
    follow_links: bool = True

    def media(self, relative: str) -> Media:
        return Media(MediaRoot(os.fspath(self.path)), relative, self.follow_links)

    def unless_given(self, path: str | os.PathLike[str] | None) -> "Folder":
        """This one, or the folder that an option names in its place."""
        return self if path is None else Folder(local_only(path), self.follow_links)

    def folders(self, relative: str = "") -> list[str]:
        return contents_of(self.path / relative).folders

    def files(self, relative: str, suffixes: tuple[str, ...]) -> list[str]:
        """The names directly inside a folder. One that does not exist is empty."""
        return contents_of(self.path / relative).files(suffixes)

    def walk(self, relative: str, suffixes: tuple[str, ...]) -> list[str]:
        """The files at any depth below a folder, as paths from there."""
        return list(_walk(self.path / relative, "", suffixes, set()))

    def holds(self, relative: str, suffixes: tuple[str, ...]) -> bool:
        return any(_walk(self.path / relative, "", suffixes, set()))

    def by_stem(
        self, relative: str, suffixes: tuple[str, ...], faults: ReadFaults = STRICT
    ) -> dict[str, str]:
        """The files at any depth below a folder, under their path from there without suffix."""
        found: dict[str, str] = {}
        for name in self.walk(relative, suffixes):
            path = f"{relative}/{name}" if relative else name
            if name.encode(errors="replace").decode() != name:
                hint = "rename it, or unpack the archive with its own encoding"
                message, file = "this file's name is not UTF-8", self.path / path
                faults.report(Rule.FILE_UNREADABLE, message, file, hint=hint)
            elif (other := found.setdefault(splitext(name)[0], path)) != path:
                message = f"this file and {basename(other)} have one name, so either could be meant"
                hint = "remove or rename one of them"
                faults.report(Rule.DUPLICATE_ID, message, self.path / path, hint=hint)
        return found

    def report_unpaired(self, paths: Iterable[str], lack: str, faults: ReadFaults) -> None:
        for path in paths if faults.goes_on else ():
            faults.report(
                Rule.UNPAIRED_FILE, f"this has no {lack}, so it is left out", self.path / path
            )


class Photos:
    """The photos below a root or `media_root`, for annotations that may have been moved since."""

    def __init__(self, root: Folder, options: ReadOptions, wanted: Iterable[Sequence[str]]) -> None:
        """`wanted` has the paths that each image of every split may have."""
        self.root = root.unless_given(options.media_root)
        self._paths = self.root.walk("", IMAGE_SUFFIXES)
        self._used: set[str] = set()
        self._known = {splitext(path)[0]: path for path in self._paths}
        self._known |= {path: path for path in self._paths}
        self._by_name: dict[str, str | None] = {}
        for key, path in self._known.items():
            self._by_name[basename(key)] = None if basename(key) in self._by_name else path
        self._claimed = {self._at(_inside(paths)) for paths in wanted}

    def find(self, paths: Sequence[str]) -> Media:
        """The first that exists, with or without its suffix; else the only photo of its name.

        That must not be one which another image has by its path.
        """
        inside = _inside(paths)
        namesakes = (self._by_name.get(basename(each)) for each in inside)
        tries = self._at(inside), *(each for each in namesakes if each not in self._claimed)
        self._used.add(found := next(filter(None, (*tries, *inside)), paths[0]))
        return self.root.media(found)

    def _at(self, paths: Iterable[str]) -> str | None:
        return next(filter(None, map(self._known.get, paths)), None)

    def passed_over(self) -> list[str]:
        """Those that lie beside the ones that were found."""
        folders = set(map(dirname, self._used))
        return [path for path in self._paths if path not in self._used and dirname(path) in folders]


def _inside(paths: Iterable[str]) -> list[str]:
    inside = []
    for path in paths:
        with suppress(OutsideRootError):
            inside.append(relative_path(path))
    return inside


def left_out(names: Sequence[str], noun: str, cause: str) -> tuple[str, ...]:
    """A note on them, if there are any."""
    return (f"left out {plural(len(names), noun)} {cause}: {listing(names)}",) if names else ()


def _walk(folder: Path, prefix: str, suffixes: tuple[str, ...], seen: set[Path]) -> Iterator[str]:
    if (real := folder.resolve()) in seen:  # Links can form a loop.
        return
    seen.add(real)
    contents = contents_of(folder)
    inner = set(contents.folders)
    for name in sorted(contents.folders + contents.files(suffixes)):
        if name in inner:
            yield from _walk(folder / name, f"{prefix}{name}/", suffixes, seen)
        else:
            yield prefix + name


def find_root(path: Path, marker: str) -> Path | None:
    """The folder at or just below `path` that holds `marker`."""
    if (resolved := path.resolve()).match(marker):
        return resolved.parents[marker.count("/")]
    return find_folder(path, lambda folder: os.path.exists(folder / marker))  # noqa: PTH110


def find_folder(path: Path, fits: Callable[[Path], object]) -> Path | None:
    found = list(_fitting(path, fits, _WRAPPING_FOLDERS))
    if len(found) > 1:
        names = listing([os.fspath(folder) for folder in found])
        raise UsageError(f"this holds several datasets: {names}", file=path, hint="name one")
    return next(iter(found), None)


def _fitting(folder: Path, fits: Callable[[Path], object], levels: int) -> Iterator[Path]:
    if fits(folder):
        yield folder
    elif levels:
        for name in Folder(folder).folders():
            if os.access(folder / name, os.R_OK):
                yield from _fitting(folder / name, fits, levels - 1)


def is_test(split: str) -> bool:
    """Whether a split may come without annotations: `Test`, `testA` or `b_test`, not `latest`."""
    return _WORD_TEST.search(split) is not None


def choose_split(splits: Collection[str], wanted: str | None, path: Path) -> str:
    if not splits:
        raise UsageError("no split with annotations was found here", file=path)
    names = listing(sorted(splits), most=12)
    if wanted is None and len(splits) > 1:
        raise UsageError(f"this holds the splits {names}", file=path, hint="pick one with --split")
    if wanted is not None and wanted not in splits:
        raise UsageError(
            f"there is no split `{wanted}` here, only {names}",
            file=path,
            hint=suggest(wanted, splits),
        )
    return wanted or next(iter(splits))
