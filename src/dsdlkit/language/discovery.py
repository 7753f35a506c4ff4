"""Finds the dataset that a folder stands for, such as a download with `defs/` and `set-train/`.

This looks only near the top. `survey` finds every DSDL file.
"""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from dsdlkit.errors import DataError, UsageError
from dsdlkit.language.syntax.source import SUFFIXES
from dsdlkit.storage import contents_of, listing_once, local_only, open_file
from dsdlkit.text import listing

_DATASET = re.compile(rb"""sample-(?:type|path)["']?\s*:""")
_DEFINITIONS = re.compile(rb"""\$d(?:ef|sdl-version)["']?\s*:""")
# The schema for editors lies beside a dataset, and names all of DSDL's keys.
_JSON_SCHEMA = re.compile(rb"""\W*\$schema"\s*:\s*"https?://json-schema\.org""")
_DEEPEST = 3
_HEAD_BYTES = 1 << 20
# A folder with more files than this to look into holds annotations, one per image.
_MOST_CANDIDATES = 1000


@listing_once()
def entry_files(path: Path) -> list[Path]:
    """The file itself; or a folder's datasets or, if it has none, its libraries."""
    if not os.path.isdir(path):  # noqa: PTH112 (unlike Path.is_dir, this never raises)
        return [local_only(path)]
    found = list(_containing(path, _DATASET, _DEEPEST))
    if found := found or list(_containing(path, _DEFINITIONS, _DEEPEST)):
        return found
    raise UsageError(
        "no DSDL file is in this folder",
        file=path,
        hint=f"looked {_DEEPEST} levels down for YAML or JSON with `sample-type` or `$def`",
    )


def entry_file(path: Path) -> Path:
    """For whatever works on one dataset."""
    first, *others = entry_files(path)
    if others:
        names = listing([str(each) for each in (first, *others)])
        raise UsageError(
            "this folder holds several DSDL files", file=path, hint=f"name one: {names}"
        )
    return first


def files_in(folder: Path) -> list[Path]:
    """The YAML and JSON files. A folder that cannot be read has none."""
    with suppress(OSError):
        return [folder / name for name in contents_of(folder).files(SUFFIXES)]
    return []


def _containing(folder: Path, sign: re.Pattern[bytes], levels: int) -> Iterator[Path]:
    candidates = files_in(folder)
    here = [path for path in candidates[:_MOST_CANDIDATES] if _contains(path, sign)]
    yield from here
    if levels and not here:
        with suppress(OSError):
            for name in contents_of(folder).folders:
                yield from _containing(folder / name, sign, levels - 1)


def _contains(path: Path, sign: re.Pattern[bytes]) -> bool:
    with suppress(DataError), open_file(path) as file:
        head = file.read(_HEAD_BYTES)
        return sign.search(head) is not None and not _JSON_SCHEMA.match(head)
    return False
