"""One DSDL file, checked against its schema and split into definitions, imports and data."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from dsdlkit.findings import Excerpt, Rule
from dsdlkit.language.catalogue import canonical, known_versions
from dsdlkit.language.faults import Fault, Place, Steps, UnparsableError, blank
from dsdlkit.language.files import SourceFile, read_source
from dsdlkit.text import suggest
from dsdlkit_generated.documents import check_document
from dsdlkit_generated.support import Problem
from dsdlkit_generator.model import Object, reachable

_TELLTALE_KEYS = ("$def", "$fields", "sample-type", "sample-path", "samples")


@dataclass(frozen=True)
class Definition:
    key: str
    body: dict[str, Any] | None
    """None if it is too broken to use. A field whose type is broken holds None."""
    place: Place


@dataclass(frozen=True)
class Document:
    source: SourceFile
    content: dict[str, Any]
    """The outline, with None in place of each value that breaks the schema."""
    definitions: list[Definition]

    @property
    def place(self) -> Place:
        return Place(self.source.path)


def read_document(path: Path, faults: list[Fault]) -> Document:
    """Raises `DataError` if the file cannot be opened, and `UnparsableError` if it is no DSDL."""
    source = read_source(path, ("data", "samples"))
    schema = canonical().files["document.json"]
    assert isinstance(schema, Object)
    content, place = source.outline(schema), Place(path)
    sections = {item.name for item in schema.properties}
    _require_dsdl(path, content, sections)
    faults += source.faults

    problems = list(check_document(content))
    faults += (_fault(problem, place, content, sections) for problem in problems)
    faults += _header_faults(content, place)
    for problem in problems:
        if problem.is_error:
            blank(content, _unit(problem.path, sections))

    definitions = [
        Definition(key, content[key], place / key) for key in content if key not in sections
    ]
    for key, body in (content.get("defs") or {}).items():
        definitions.append(Definition(key, body, place / "defs" / key))
        if key in content.keys() - sections:
            message = f"`{key}` is defined twice, at the top level and under `defs`"
            faults.append(Fault(Rule.DUPLICATE_KEY, message, (place / "defs" / key).key))
    return Document(source, content, definitions)


def _require_dsdl(path: Path, content: Any, sections: set[str]) -> None:
    """Refuse without quoting, since a stranger's `$import` can name any file on this machine."""
    mapping = content if isinstance(content, dict) else {}
    if any(
        key in sections - {"meta", "data"}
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
    raise UnparsableError(Fault(Rule.MISSING_FIELD, message, unquoted(path), hint))


def unquoted(path: Path) -> Excerpt:
    """The start of a file, with none of its text."""
    return Excerpt(str(path), 1, 1, "", "", "")


def _fault(problem: Problem, place: Place, content: dict[str, Any], sections: set[str]) -> Fault:
    last = str(problem.path[-1])
    if problem.path == ("$dsdl-version",) and last not in content and "data" not in content:
        return Fault(
            Rule.UNKNOWN_VERSION, "the library has no `$dsdl-version`", place, _add_version()
        )
    first = str(problem.path[0])
    if first not in sections and not _looks_defined(content[first]):
        message = f"`{first}` is neither a section nor a definition"
        advice = suggest(first, sections) or "free information belongs under `meta`"
        return Fault(Rule.INVALID_VALUE, message, (place / first).key, advice)
    hint = None
    if problem.code == Rule.UNDECLARED_KEY.code:
        hint = suggest(last, _keys_of_the_language())
    elif problem.path[-2:-1] == ("$fields",) and last in _keys_of_the_language():
        hint = f"`{last}` is indented under `$fields`; move it out by one level"
    elif last == "$def" and problem.code == Rule.INVALID_VALUE.code:
        hint = "a definition is a `struct` or a `class_domain`"
    elif last == "format_version" and problem.code == Rule.OUT_OF_RANGE.code:
        hint = "a newer dsdlkit wrote this dataset; upgrade dsdlkit to read it"
    elif last == "$dsdl-version":
        hint = _add_version()
    return Fault.of_problem(problem, place, hint)


def _looks_defined(body: Any) -> bool:
    return isinstance(body, dict) and not body.keys().isdisjoint(("$def", "$fields", "classes"))


def _add_version() -> str:
    return f'start the file with `$dsdl-version: "{known_versions()[-1]}"`'


def _keys_of_the_language() -> list[str]:
    nodes = reachable(canonical().files["document.json"])
    return [item.name for node in nodes if isinstance(node, Object) for item in node.properties]


def _header_faults(content: dict[str, Any], place: Place) -> list[Fault]:
    faults = []
    version, known = content.get("$dsdl-version"), known_versions()
    if isinstance(version, str | int | float) and version not in known:
        message = f"version `{version}` is not one of {known[0]} to {known[-1]}"
        faults.append(Fault(Rule.UNKNOWN_VERSION, message, place / "$dsdl-version"))
    if "data" in content and content.get("meta") in (None, {}):
        message, hint = "the dataset has no `meta`", "add one that gives at least a `name`"
        faults.append(Fault(Rule.MISSING_META, message, (place / "data").key, hint))
    return faults


def _unit(path: Steps, sections: set[str]) -> Steps:
    """The smallest part around a wrong value that the rest of the file can do without."""
    if path[0] in sections - {"defs"}:
        return path[: 3 if path[:2] == ("data", "sample-path") else 2]
    definition = 2 if path[0] == "defs" else 1
    in_field = path[definition : definition + 1] == ("$fields",) and len(path) > definition + 1
    return path[: definition + 2 * in_field]
