"""Finds and reads the libraries that a file imports, each of them once."""

import os
from collections.abc import Sequence
from pathlib import Path

from dsdlkit.errors import DataError
from dsdlkit.findings import Rule
from dsdlkit.language.catalogue import LIBRARY, libraries
from dsdlkit.language.documents import Document, read_document
from dsdlkit.language.faults import Fault, Place, UnparsableError
from dsdlkit.language.files import SUFFIXES
from dsdlkit.limits import IMPORT_DEPTH
from dsdlkit.storage import system_name
from dsdlkit.text import suggest


def with_imports(
    entry: Document, import_dirs: Sequence[Path], faults: list[Fault]
) -> list[Document]:
    """The entry and all that it imports. A later document's definitions win over an earlier's."""
    finished: list[Document] = []
    seen = {entry.source.path.resolve()}

    def visit(document: Document, chain: list[Path]) -> None:
        for position, name in enumerate(document.content.get("$import") or ()):
            place = document.place / "$import" / position
            folders = _search_path(document.source.path.parent, import_dirs)
            path = name and _find(name, folders, place, faults)
            if not path:
                continue
            real = path.resolve()
            if real in chain:
                cycle = " -> ".join(each.name for each in [*chain[chain.index(real) :], real])
                message = f"the imports form a cycle, {cycle}; each file is read once"
                faults.append(Fault(Rule.IMPORT_CYCLE, message, place))
            elif real not in seen:
                seen.add(real)
                if library := _read(path, len(chain), place, faults):
                    visit(library, [*chain, real])
        finished.append(document)

    visit(entry, list(seen))
    return finished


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
        nearby = (path.stem for folder in folders for path in folder.glob("*.*"))
        hint = suggest(name, {*nearby, *libraries()} - {name}) or "add its folder with -p DIR"
    searched = ", ".join(dict.fromkeys(str(named_file(folder, ".")) for folder in folders))
    message = f"no library `{name}` is in {searched} or the bundled templates"
    faults.append(Fault(Rule.IMPORT_MISSING, message, place, hint))
    return None


def named_file(folder: Path, written: str) -> Path:
    """A path that a DSDL file gives, without `..` where that does not change its meaning."""
    path = folder / system_name(written.replace("\\", "/").replace("\0", "\\0"))
    tidy = Path(os.path.normpath(path))
    return tidy if tidy == path or os.path.realpath(tidy) == os.path.realpath(path) else path
