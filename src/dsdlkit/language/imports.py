"""Finds and reads the libraries that a file imports, each of them once."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from dsdlkit.errors import DataError
from dsdlkit.findings import Rule
from dsdlkit.language.catalogue import LIBRARY, libraries
from dsdlkit.language.discovery import files_in
from dsdlkit.language.documents import Document, read_document
from dsdlkit.language.faults import Fault, Place, UnparsableError
from dsdlkit.language.files import SUFFIXES
from dsdlkit.language.spelling import Speller
from dsdlkit.limits import IMPORT_DEPTH
from dsdlkit.storage import system_name


@dataclass
class Imports:
    documents: list[Document] = field(default_factory=list)
    """The entry and all that it imports. A later one's definitions win over an earlier one's."""
    are_complete: bool = True
    """False if a library is missing or could not be read."""


def read_imports(entry: Document, import_dirs: Sequence[Path], faults: list[Fault]) -> Imports:
    imports = Imports()
    seen = {os.path.realpath(entry.source.path)}

    def visit(document: Document, chain: list[str]) -> None:
        folders = _search_path(document.source.path.parent, import_dirs)
        for position, name in enumerate(document.content.get("$import") or ()):
            place = document.place / "$import" / position
            path = name and _find(name, folders, place, faults)
            if not path:
                imports.are_complete = False
            elif (real := os.path.realpath(path)) in chain:
                faults.append(_cycle([*chain[chain.index(real) :], real], place))
            elif real not in seen:
                seen.add(real)
                if library := _read(path, len(chain), place, faults):
                    visit(library, [*chain, real])
                else:
                    imports.are_complete = False
        imports.documents.append(document)

    visit(entry, list(seen))
    return imports


def _cycle(files: list[str], place: Place) -> Fault:
    names = " -> ".join(Path(each).name for each in files)
    return Fault(Rule.IMPORT_CYCLE, f"the imports form a cycle, {names}; each is read once", place)


def _read(path: Path, depth: int, place: Place, faults: list[Fault]) -> Document | None:
    try:
        IMPORT_DEPTH.check(depth, "this import")
        return read_document(path, faults)
    except DataError as error:
        faults.append(Fault.of_error(error, place))
    except UnparsableError as error:
        faults.append(error.fault)
    return None


def _search_path(own_folder: Path, import_dirs: Sequence[Path]) -> list[Path]:
    listed = os.environ.get("DSDL_LIBRARY_PATH", "").split(os.pathsep)
    return [*import_dirs, own_folder, own_folder / ".." / "defs", *map(Path, filter(None, listed))]


def _find(name: str, folders: list[Path], place: Place, faults: list[Fault]) -> Path | None:
    suffixes = (*SUFFIXES, *map(str.upper, SUFFIXES))
    for folder in folders:
        for suffix in suffixes:
            if os.path.lexists(path := named_file(folder, name + suffix)):
                return path
    if name in libraries():
        return LIBRARY / f"{libraries()[name].library_name}.yaml"
    if name.lower().endswith(SUFFIXES):
        hint = f"an import has no extension: write `{name.rpartition('.')[0]}`"
    else:
        nearby = (path.stem for folder in folders for path in files_in(folder))
        hint = Speller([*nearby, *libraries()]).suggest(name) or "add its folder with -p DIR"
    searched = ", ".join(dict.fromkeys(str(named_file(folder, ".")) for folder in folders))
    message = f"no library `{name}` is in {searched} or the bundled templates"
    faults.append(Fault(Rule.IMPORT_MISSING, message, place, hint))
    return None


def named_file(folder: Path, written: str) -> Path:
    """A path that a DSDL file gives, without `..` where that does not change its meaning."""
    path = folder / system_name(written.replace("\\", "/").replace("\0", "\\0"))
    tidy = Path(os.path.normpath(path))
    return tidy if tidy == path or os.path.realpath(tidy) == os.path.realpath(path) else path
