"""Finds every DSDL file below a folder, and whatever might hide one."""

import codecs
import os
import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from dsdlkit.errors import DataError, UsageError
from dsdlkit.findings import Rule
from dsdlkit.language.description import StrPath, read_description
from dsdlkit.language.documents import unquoted
from dsdlkit.language.faults import Fault
from dsdlkit.language.samples import data_files
from dsdlkit.language.spec import Spec
from dsdlkit.language.syntax.source import SUFFIXES
from dsdlkit.storage import is_litter, open_file

# The words alone count, since what follows them may be the very mistake. Each starts with a
# literal, which makes the search many times faster.
_DATASET = re.compile(rb"sample-(?:type|path)")
_DEFINITIONS = re.compile(rb"\$(?:dsdl|def\b|fields\b)")
_SAMPLES = re.compile(rb"""(?:\xef\xbb\xbf)?[\s{]*["']?(?:samples|global-info)["']?\s*:""")
_NOT_TEXT = re.compile(rb"[\x00-\x08\x0e-\x1f]")
_WIDE_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)
_LFS_POINTER = b"version https://git-lfs"
_HEAD_BYTES, _BLOCK_BYTES, _OVERLAP_BYTES = 1 << 8, 1 << 16, 16


@dataclass
class Survey:
    """Files are sorted by the words in them. Only parsing one shows what it really is."""

    datasets: list[Path] = field(default_factory=list)
    libraries: list[Path] = field(default_factory=list)
    faults: list[Fault] = field(default_factory=list)
    """The files and folders of which nothing can be told."""

    @classmethod
    def of(cls, folder: Path) -> "Survey":
        survey = cls()
        for path in survey._files_below(folder):
            survey.add(path)
        return survey

    def add(self, path: str) -> None:
        try:
            self._sort(path)
        except DataError as error:
            self._doubt(Rule.FILE_UNREADABLE, path, error.message)

    def _files_below(self, top: Path) -> Iterator[str]:
        """Each folder once. Links come last, so that a file goes by its own name if it has one."""
        waiting, seen = deque([os.fspath(top)]), set(map(_identity, top.resolve().parents))
        while waiting:
            folder = waiting.popleft()
            try:
                if (identity := _identity(folder)) in seen:
                    continue
                with os.scandir(folder) as listing:
                    entries = sorted(filter(_matters, listing), key=lambda entry: entry.name)
            except OSError as error:
                message = f"the folder cannot be read: {error.strerror}"
                self._doubt(Rule.FILE_UNREADABLE, folder, message)
                continue
            seen.add(identity)
            inside = [entry for entry in entries if _is_folder(entry)]
            waiting.extendleft(entry.path for entry in reversed(inside) if not entry.is_symlink())
            waiting.extend(entry.path for entry in inside if entry.is_symlink())
            yield from (entry.path for entry in entries if not _is_folder(entry))

    def _sort(self, path: str) -> None:
        has_definitions = False
        with open_file(path) as file:
            block = file.read(_BLOCK_BYTES)
            head, text = block[:_HEAD_BYTES], b""
            if len(block) == _BLOCK_BYTES and _SAMPLES.match(head):
                return  # The dataset that names it reads it, and once is enough.
            while block:
                # Without its zero bytes, UTF-16 shows its keys too.
                text = text[-_OVERLAP_BYTES:] + block.replace(b"\0", b"")
                if _DATASET.search(text):
                    self.datasets.append(Path(path))
                    return
                has_definitions = has_definitions or _DEFINITIONS.search(text) is not None
                block = file.read(_BLOCK_BYTES) if len(block) == _BLOCK_BYTES else b""
        if has_definitions:
            self.libraries.append(Path(path))
        elif reason := _why_opaque(path, head):
            self._doubt(Rule.FILE_NOT_CHECKED, path, reason)

    def _doubt(self, rule: Rule, path: str, reason: str) -> None:
        hint = "it may hold DSDL, which was not checked; repair it, or move it out of the folder"
        self.faults.append(Fault(rule, reason, unquoted(Path(path)), hint))


def _identity(folder: StrPath) -> tuple[int, int | str]:
    """Some network file systems give every file the number 0."""
    status = Path(folder).stat()
    return status.st_dev, status.st_ino or os.path.realpath(folder)


def _matters(entry: os.DirEntry[str]) -> bool:
    is_text = entry.name.lower().endswith(SUFFIXES)
    return (is_text or _is_folder(entry)) and not is_litter(entry.name)


def _is_folder(entry: os.DirEntry[str]) -> bool:
    try:
        return entry.is_dir()
    except OSError as error:  # Unless it leads to itself, this link may well lead to a folder.
        return isinstance(error, PermissionError)


def _why_opaque(path: str, head: bytes) -> str | None:
    """Why a file without DSDL's keys may yet have been meant as DSDL."""
    if head.startswith(_LFS_POINTER):
        return "the file is a Git LFS pointer, not the content that it stands for"
    if _NOT_TEXT.search(head) and not head.startswith(_WIDE_MARKS):
        return "the file is not text"
    if b":" not in head and b"#" not in head and _has_dsdl_name(Path(path)):
        return "the file is named like DSDL, but " + ("has no keys" if head.strip() else "is empty")
    return None


def _has_dsdl_name(path: Path) -> bool:
    return path.stem == "dataset" or path.parent.name in ("defs", f"set-{path.stem}")


def affected_files(
    changed: Iterable[Path], import_dirs: Sequence[StrPath] = (), schemas: StrPath | None = None
) -> list[Path]:
    """The DSDL files and folders among some changed paths, and the datasets that use the others."""
    Spec.all_in(schemas)  # A wrong path must not pass for a change that affects nothing.
    given, folders, others = Survey(), [], set()
    for path in changed:
        if path.is_dir():
            folders.append(path)
        elif path.suffix.lower() in SUFFIXES:
            given.add(os.fspath(path))
            others.add(path.resolve())
    others -= {path.resolve() for path in given.datasets}
    here, names = Path.cwd(), {path.name for path in others}
    tops = {Path() if path.is_relative_to(here) else path.parent.parent for path in others}
    # An edit of the schemas may concern any dataset.
    affects_all = schemas and any(path.is_relative_to(Path(schemas).resolve()) for path in others)
    users = []
    for dataset in (each for top in sorted(tops) for each in Survey.of(top).datasets):
        with suppress(UsageError):
            description = read_description(dataset, import_dirs, schemas)
            used = (*description.libraries, *data_files(description))
            # A library that can no longer be parsed is not among the description's.
            broken = (Path(fault.place.file) for fault in description.faults)
            if affects_all or any(
                p.resolve() in others for p in (*used, *broken) if p.name in names
            ):
                users.append(dataset)
    return [*folders, *given.datasets, *users, *given.libraries]
