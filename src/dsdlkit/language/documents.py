"""A DSDL file and the libraries that it imports, each checked and split into its parts."""

import json
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from dsdlkit.errors import DataError
from dsdlkit.findings import Excerpt, Rule
from dsdlkit.language.discovery import files_in
from dsdlkit.language.domains import domain_name
from dsdlkit.language.faults import (
    Fault,
    Place,
    Steps,
    UnparsableError,
    about,
    blank,
    missing_space,
)
from dsdlkit.language.spec import CLASS_DOMAIN, STANDARD, STRUCT, Spec, keys_in, set_for
from dsdlkit.language.syntax.source import SUFFIXES, SourceFile, read_source
from dsdlkit.language.translation import validators_of
from dsdlkit.limits import IMPORT_DEPTH
from dsdlkit.storage import read_file, system_name
from dsdlkit.text import Speller, printable, suggest
from dsdlkit_generated import documents as generated
from dsdlkit_generated.support import Problem
from dsdlkit_generator.library import INCOMPLETE
from dsdlkit_generator.model import DOCUMENT, Node, reachable

Comments = Mapping[tuple[str, ...], str]
"""By the name of a struct or a domain, or by that and the name of a field or a class."""

_TELLTALE_KEYS = ("$def", "$fields", "sample-type", "sample-path", "samples")
_IMPORT_HINT = "add its folder with -p DIR or, if it is a schema, with --schemas DIR"
_SCHEMAS = {"struct": STRUCT, "class_domain": CLASS_DOMAIN}


class ForeignFileError(UnparsableError):
    """A file is well-formed, but is something other than DSDL."""


class Definition(NamedTuple):
    key: str
    body: dict[str, Any] | None
    """None if it is too broken to use. A field whose type is broken holds None."""
    place: Place

    @property
    def is_struct(self) -> bool:
        return self.body is not None and self.body["$def"] == "struct"

    @property
    def name(self) -> str:
        return self.key if self.is_struct else domain_name(self.key)

    @property
    def parameters(self) -> list[str]:
        return list(dict.fromkeys((self.body or {}).get("$params", ())))

    @property
    def fields(self) -> dict[str, Any]:
        """Each one's type as it is written. Only a struct has any."""
        return self.body["$fields"] if self.body and self.is_struct else {}


class Document(NamedTuple):
    source: SourceFile
    content: dict[str, Any]
    """All but the samples, with None in place of each value that breaks the schema."""
    definitions: list[Definition]
    spec: Spec


def read_document(
    path: Path, faults: list[Fault], sets: Sequence[Spec] = (STANDARD,), spec: Spec | None = None
) -> Document:
    """Judge a file by `spec` or, without one, by the set that its version chooses.

    Raises `DataError` if the file cannot be opened, and `UnparsableError` if it is no DSDL.
    """
    text = spec.library_text(path.stem) if spec and spec.library_at(path) else None
    source, place = read_source(path, ("data", "samples"), text=text), Place(path)
    content = source.without_samples((spec or STANDARD).model.files[DOCUMENT])
    _require_dsdl(path, content)
    if spec is None:
        spec = set_for(content.get("$dsdl-version"), sets)
        content = source.without_samples(spec.model.files[DOCUMENT]) if spec.folder else content
    faults += source.faults

    problems = list(_problems(content, spec))
    faults += (_fault(problem, place, content, spec) for problem in problems)
    faults += _header_faults(content, place, sets)
    for problem in problems:
        if problem.is_error:
            blank(content, _unit(problem.path, spec))
    definitions = [
        Definition(str(steps[-1]), body, place.below(steps))
        for steps, body in _bodies(content, spec)
    ]
    return Document(source, content, definitions, spec)


def definitions_text(definitions: Mapping[str, Any], comments: Comments | None = None) -> str:
    """Structs and domains as YAML, from which the same `comments` are read again."""
    import yaml

    def lines(value: Any, margin: str, *names: str) -> Iterator[str]:
        if comment := (comments or {}).get(names):
            yield f"{margin}# {printable(comment)}"
        options: dict[str, Any] = {"sort_keys": False, "allow_unicode": True, "width": 2**20}
        text = yaml.dump(json.loads(json.dumps(value)), Dumper=yaml.CSafeDumper, **options)
        yield from (margin + line for line in text.rstrip("\n").split("\n"))

    def definition(key: str, body: Mapping[str, Any]) -> Iterator[str]:
        name = key if "$fields" in body else domain_name(key)
        *head, last = lines({key: None}, "", name)
        yield from (*head, last.removesuffix(" null"))
        for part, value in body.items():
            if part not in ("$fields", "classes"):
                yield from lines({part: value}, "  ")
                continue
            yield f"  {part}:"
            for each in value:
                item = {each: value[each]} if isinstance(value, dict) else [each]
                yield from lines(item, "    ", name, str(each))

    return "".join(f"{line}\n" for each in definitions.items() for line in definition(*each))


def schema_file_of(struct: Definition, spec: Spec) -> str | None:
    """The schema that a struct was generated from, which may say more than DSDL can.

    Under someone's own schemas, a faithful copy of a struct is that struct, wherever it lies.
    """
    if library := spec.library_at(struct.place.file):
        roots = (node for node in reachable(library) if node is spec.model.files.get(node.file))
        return next((root.file for root in roots if root.name == struct.key), None)
    for name, root in spec.libraries.items() if spec.folder else ():
        if root.name == struct.key and struct.body == _library_body(name, spec):
            return root.file
    return None


@lru_cache(maxsize=64)
def _library_body(name: str, spec: Spec) -> dict[str, Any] | None:
    return read_document(spec.library_path(name), [], spec=spec).definitions[-1].body


@lru_cache(maxsize=16)
def _checks(spec: Spec) -> dict[str, Callable[..., Iterator[Problem]]]:
    """The validators of a file and of its definitions. The standard ones are compiled already."""
    ready = {
        DOCUMENT: generated.check_document,
        STRUCT: generated.check_struct,
        CLASS_DOMAIN: generated.check_class_domain,
    }
    files = {node.file for node in reachable(spec.model.files[DOCUMENT])} & spec.schemas.keys()
    facts = {"x-dsdl": None}
    if all({**spec.schemas[f], **facts} == {**STANDARD.schemas.get(f, {}), **facts} for f in files):
        return ready
    return {file: validators_of(spec.model).validator(spec.model.files[file]) for file in ready}


@lru_cache(maxsize=16)
def _sections(spec: Spec) -> dict[str, Node]:
    """The top-level keys that are not definitions."""
    return {item.name: item.node for item in spec.model.files[DOCUMENT].properties}


def _bodies(content: dict[str, Any], spec: Spec) -> Iterator[tuple[Steps, Any]]:
    """The definitions in the order of the text, be they at the top level or under `defs`."""
    for key, value in content.items():
        if key not in _sections(spec):
            yield (key,), value
        elif key == "defs" and isinstance(value, dict):
            yield from (((key, name), body) for name, body in value.items())


def _problems(content: dict[str, Any], spec: Spec) -> Iterator[Problem]:
    """A definition is judged as what its `$def` says it is, however little it resembles that."""
    checks = _checks(spec)
    sections = {key: value for key, value in content.items() if key in _sections(spec)}
    has_defs = isinstance(sections.get("defs"), dict)
    yield from checks[DOCUMENT](sections | {"defs": {}} if has_defs else sections)
    for steps, body in _bodies(content, spec):
        if file := isinstance(body, dict) and _SCHEMAS.get(str(body.get("$def"))):
            yield from checks[file](body, steps)
        else:
            alone = checks[DOCUMENT]({steps[0]: {steps[1]: body} if steps[1:] else body})
            yield from (each for each in alone if each.path in (steps, (*steps, "$def")))


def _require_dsdl(path: Path, content: Any) -> None:
    """Refuse without quoting, since a stranger's `$import` can name any file on this machine."""
    mapping = content if isinstance(content, dict) else {}
    is_schema = "$schema" in mapping and "properties" in mapping
    if not is_schema and any(
        key in _sections(STANDARD).keys() - {"meta", "data"}
        or (isinstance(value, dict) and not value.keys().isdisjoint(_TELLTALE_KEYS))
        for key, value in mapping.items()
    ):
        return
    hint = None
    if content is None:
        hint = "the file is empty, but for any comments"
    elif "samples" in mapping:
        hint = "it looks like a file of samples; give the dataset file whose `sample-path` names it"
    elif "annotations" in mapping:
        hint = "if it is COCO, `dsdlkit convert --from coco` turns it into DSDL"
    message = "this is not a DSDL file: it has no `$dsdl-version`, definitions or `data`"
    refusal = UnparsableError if not is_schema and _is_garbled(content, 2) else ForeignFileError
    raise refusal(Fault(Rule.MISSING_FIELD, message, unquoted(path), hint))


def _is_garbled(value: Any, levels: int) -> bool:
    """Whether DSDL's first key is there, but in a wrong place or run together with other text."""
    if isinstance(value, dict | list) and levels:
        parts = [*value, *value.values()] if isinstance(value, dict) else value
        return any(_is_garbled(part, levels - 1) for part in parts)
    return isinstance(value, str) and value.startswith("$dsdl")


def unquoted(path: Path) -> Excerpt:
    """The start of a file, with none of its text."""
    return Excerpt(str(path), 1, 1, "", "", "")


def _fault(problem: Problem, place: Place, content: dict[str, Any], spec: Spec) -> Fault:
    first = str(problem.path[0])
    if first == "$dsdl-version" and first not in content and "data" not in content:
        message = "the library has no `$dsdl-version`"
        return Fault(Rule.UNKNOWN_VERSION, message, place, _add_version(spec))
    value = _nearest_value(content, problem.path)
    if problem.path[-2:-1] == ("classes",) and isinstance(value, str) and value.startswith("."):
        return _dotted_class(value, place.below(problem.path))
    words = [*(value if isinstance(value, dict) else [value]), problem.path[-1]]
    no_space = next(filter(None, map(missing_space, map(str, words))), None)
    if first not in _sections(spec) and not _looks_defined(content[first]):
        message = f"`{first}` is neither a section nor a definition"
        hint = no_space or _stray_key_hint(first, spec)
        return Fault(Rule.INVALID_VALUE, message, (place / first).key, hint)
    return Fault.of_problem(problem, place, no_space or _hint(problem, spec))


def _nearest_value(value: Any, path: Steps) -> Any:
    """The value at `path` or, where a key is missing, the mapping that lacks it."""
    for step in path:
        if isinstance(value, dict) and step not in value:
            break
        value = value[step]
    return value


def _dotted_class(name: str, place: Place) -> Fault:
    if name.strip(". "):
        message, hint = f"the class `{name}` starts with a dot", "dots go between parent and child"
    else:
        message = f"`{name}` is a placeholder that examples use, not a class"
        hint = "list every class in its place; a class's position is its index"
    return Fault(Rule.INVALID_VALUE, about(place.steps, message), place, hint)


def _stray_key_hint(key: str, spec: Spec) -> str:
    if key in keys_in(_sections(spec)["data"]):
        return "it belongs under `data`; indent it"
    return suggest(key, _sections(spec)) or "free information belongs under `meta`"


def _hint(problem: Problem, spec: Spec) -> str | None:
    last, rule = str(problem.path[-1]), Rule(problem.code)
    known = keys_in(spec.model.files[DOCUMENT])
    if rule is Rule.UNDECLARED_KEY:
        if last in known:
            return "check its indentation, and the `$def` beside it if there is one"
        return suggest(last, known)
    if problem.path[-2:-1] == ("$fields",) and last in known:
        return f"`{last}` is indented under `$fields`; move it out by one level"
    if problem.path[-2:-1] == ("classes",):
        return "a class is a name; quote one that has `: ` in it"
    if last == "$def":
        return "a definition is a `struct` or a `class_domain`"
    if last == "format_version" and rule is Rule.OUT_OF_RANGE:
        return "a newer dsdlkit wrote this dataset; upgrade dsdlkit to read it"
    return _add_version(spec) if last == "$dsdl-version" else None


def _looks_defined(body: Any) -> bool:
    return isinstance(body, dict) and not body.keys().isdisjoint(("$def", "$fields", "classes"))


def _add_version(spec: Spec) -> str:
    return f'start the file with `$dsdl-version: "{spec.version}"`'


def _header_faults(content: dict[str, Any], place: Place, sets: Sequence[Spec]) -> list[Fault]:
    faults = []
    version = content.get("$dsdl-version")
    if isinstance(version, str | int | float) and not any(str(version) in s.versions for s in sets):
        spans = (" to ".join(dict.fromkeys([spec.versions[0], spec.version])) for spec in sets)
        message = f"version `{version}` is not one of {', '.join(spans)}"
        hint = "if it has schemas of its own, pass their folder with --schemas"
        faults.append(Fault(Rule.UNKNOWN_VERSION, message, place / "$dsdl-version", hint))
    if "data" in content and content.get("meta") in (None, {}):
        message, hint = "the dataset has no `meta`", "add one that gives at least a `name`"
        faults.append(Fault(Rule.MISSING_META, message, (place / "data").key, hint))
    return faults


def _unit(path: Steps, spec: Spec) -> Steps:
    """The smallest part around a wrong value that the rest of the file can do without."""
    if path[0] in _sections(spec) and path[0] != "defs":
        return path[: 3 if path[:2] == ("data", "sample-path") else 2]
    definition = 2 if path[0] == "defs" else 1
    in_field = path[definition : definition + 1] == ("$fields",) and len(path) > definition + 1
    return path[: definition + 2 * in_field]


@dataclass
class Imports:
    documents: list[Document] = field(default_factory=list)
    """The entry and all that it imports. A later one's definitions win over an earlier one's."""
    are_complete: bool = True
    """False if a library is missing or could not be read."""


def read_imports(
    entry: Document, import_dirs: Sequence[Path], sets: Sequence[Spec], faults: list[Fault]
) -> Imports:
    imports, spec = Imports(), entry.spec
    seen = {os.path.realpath(entry.source.path)}

    def read(path: Path, depth: int, place: Place) -> Document | None:
        try:
            IMPORT_DEPTH.check(depth, "this import")
            return read_document(path, faults, sets, spec)
        except DataError as error:
            faults.append(Fault.of_error(error, place))
        except UnparsableError as error:
            faults.append(error.fault)
        return None

    def visit(document: Document, chain: list[str]) -> None:
        folders = _search_path(document.source.path.parent, import_dirs)
        for position, name in enumerate(document.content.get("$import") or ()):
            place = Place(document.source.path, ("$import", position))
            path = name and _find(name, folders, place, spec, sets, faults)
            if not path:
                imports.are_complete = False
            elif (real := os.path.realpath(path)) in chain:
                faults.append(_cycle([*chain[chain.index(real) :], real], place))
            elif real not in seen:
                seen.add(real)
                if library := read(path, len(chain), place):
                    faults.extend(_unchecked_constraints(library, place))
                    visit(library, [*chain, real])
                else:
                    imports.are_complete = False
        imports.documents.append(document)

    visit(entry, list(seen))
    return imports


def _unchecked_constraints(library: Document, place: Place) -> Iterator[Fault]:
    """A generated library that is read as a file has left its schema behind."""
    path, structs = library.source.path, library.definitions[-1:]
    is_alone = any(each.is_struct and not schema_file_of(each, library.spec) for each in structs)
    if is_alone and INCOMPLETE.encode() in read_file(path).partition(b"\n")[0]:
        message = f"{path} was generated from a schema whose further constraints are not checked"
        hint = "pass that schema's folder with --schemas DIR"
        yield Fault(Rule.CONSTRAINTS_NOT_CHECKED, message, place, hint)


def _cycle(files: list[str], place: Place) -> Fault:
    names = " -> ".join(Path(each).name for each in files)
    return Fault(Rule.IMPORT_CYCLE, f"the imports form a cycle, {names}; each is read once", place)


def _search_path(own_folder: Path, import_dirs: Sequence[Path]) -> list[Path]:
    listed = os.environ.get("DSDL_LIBRARY_PATH", "").split(os.pathsep)
    return [*import_dirs, own_folder, own_folder / ".." / "defs", *map(Path, filter(None, listed))]


def _find(
    name: str,
    folders: list[Path],
    place: Place,
    spec: Spec,
    sets: Sequence[Spec],
    faults: list[Fault],
) -> Path | None:
    suffixes = (*SUFFIXES, *map(str.upper, SUFFIXES))
    for folder in folders:
        for suffix in suffixes:
            if os.path.lexists(path := named_file(folder, name + suffix)):
                return path
    if name in spec.libraries:
        return spec.library_path(name)
    if having := [each.version for each in sets if name in each.libraries]:
        hint = f"version {having[-1]} has it, but the file's `$dsdl-version` chooses {spec}"
    elif name.lower().endswith(SUFFIXES):
        hint = f"an import has no extension: write `{name.rpartition('.')[0]}`"
    else:
        nearby = (path.stem for folder in folders for path in files_in(folder))
        hint = Speller([*nearby, *spec.libraries]).suggest(name) or _IMPORT_HINT
    searched = ", ".join(dict.fromkeys(str(named_file(folder, ".")) for folder in folders))
    message = f"no library `{name}` is in {searched} or {spec}"
    faults.append(Fault(Rule.IMPORT_MISSING, message, place, hint))
    return None


def named_file(folder: Path, written: str) -> Path:
    """A path that a DSDL file gives, without `..` where that does not change its meaning."""
    path = folder / system_name(written.replace("\\", "/").replace("\0", "\\0"))
    tidy = Path(os.path.normpath(path))
    return tidy if tidy == path or os.path.realpath(tidy) == os.path.realpath(path) else path
