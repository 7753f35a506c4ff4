"""Reads a folder of schemas, or any one JSON Schema, and says where a broken one is broken."""

import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from dsdlkit.errors import DataError, UsageError
from dsdlkit.findings import Rule
from dsdlkit.language.faults import Place, UnparsableError
from dsdlkit.language.spec import STATED_ROLES
from dsdlkit.language.syntax.source import SUFFIXES, as_error, read_source
from dsdlkit.outputs import real_path, staged_folder
from dsdlkit.resources import bundled
from dsdlkit.text import suggest
from dsdlkit_generator.keywords import ASSERTIONS
from dsdlkit_generator.model import ANYTHING, DOCUMENT, Flaw, Model, Node, SchemaError
from dsdlkit_generator.reader import schema_name

_LARGEST_SCHEMA = 1 << 24
_HOW_TO_START = "`dsdlkit generate --init --schemas DIR` puts a copy of the standard schemas in DIR"


def copy_standard_schemas(folder: Path) -> None:
    if folder.is_dir() and any(folder.iterdir()):
        raise UsageError("this folder is not empty", file=folder, hint="name a new one")
    with staged_folder(folder) as scratch:
        shutil.copytree(bundled("schemas"), scratch, dirs_exist_ok=True)


def schema_paths(folder: Path) -> dict[str, Path]:
    """The JSON and YAML files at any depth, by the name that each schema is known by."""
    paths: dict[str, Path] = {}
    for path in sorted(visible_files(folder)):
        if path.suffix.lower() in SUFFIXES:
            name = schema_name(path.name)
            if (other := paths.setdefault(name, path)) != path:
                hint = "a schema is known by its file's name, whatever its folder; rename one"
                raise DataError(f"{other} is also the schema `{name}`", file=path, hint=hint)
    return paths


def visible_files(folder: Path) -> Iterator[Path]:
    for path in folder.iterdir():
        if not path.name.startswith("."):
            yield from visible_files(path) if path.is_dir() else [path]


def read_schemas(folder: Path, over: Model | None = None) -> Model:
    """The model of the schemas in `folder`, which are a whole set if `document.json` is one.

    Any others are laid over the set `over`, or the standard one, and replace those of their names.
    """
    from dsdlkit_generator.soundness import sound_set  # Its jsonschema is slow to import.

    if not folder.is_dir():
        raise UsageError("there is no folder of schemas here", file=folder, hint=_HOW_TO_START)
    if not (paths := schema_paths(folder)):
        raise UsageError("this folder holds no schemas", file=folder, hint=_HOW_TO_START)
    base = None if DOCUMENT in paths else over or read_schemas(bundled("schemas"))
    schemas, errors = {}, []
    for name, path in paths.items():
        try:
            schemas[name] = _read_schema(path)
        except DataError as error:
            errors.append(error)
    if errors:
        raise _together(errors)
    with located_in(folder):
        model = sound_set(schemas, base, _unknown_names, partial(_is_standard_example, folder))
    return replace(model, paths={**(base.paths if base else {}), **paths})


def is_json_schema(path: Path) -> bool:
    """Whether a file says so under `$schema`, or else has keywords and nothing of DSDL."""
    try:
        is_small = path.is_file() and path.stat().st_size < _LARGEST_SCHEMA
        top = _read_schema(path, tolerant=True) if is_small else None
    except DataError:
        return False
    if not isinstance(top, dict):
        return isinstance(top, bool)
    is_bare = not top.keys().isdisjoint(ASSERTIONS) and "$dsdl-version" not in top
    is_bare = is_bare and not any(
        isinstance(each, dict) and "$def" in each for each in top.values()
    )
    return is_bare or "json-schema.org" in str(top.get("$schema"))


def read_json_schema(path: Path) -> tuple[Model, Node]:
    """The model of any JSON Schema and of the files that it refers to, and the schema's own node.

    A `$ref` that names no file may name a standard schema.
    """
    from dsdlkit_generator.soundness import sound_schema

    paths: dict[str, Path] = {}

    def fetch(name: str) -> Any:
        beside = path.parent / name
        is_own = beside == path or (beside.suffix.lower() in SUFFIXES and os.path.lexists(beside))
        found = beside if is_own else schema_paths(bundled("schemas")).get(schema_name(name))
        return found and _read_schema(paths.setdefault(name, found))

    with located_in(path, paths):
        model = sound_schema(path.name, fetch)
    return replace(model, paths=paths), model.files[path.name]


@contextmanager
def located_in(source: Path, paths: Mapping[str, Path] | None = None) -> Iterator[None]:
    """Give each flaw of a `SchemaError` its line and column, in `paths` or else in that folder."""
    try:
        yield
    except RecursionError:
        raise DataError("the schemas nest or refer to each other too deeply", file=source) from None
    except SchemaError as error:
        paths, errors = paths or schema_paths(source), []
        standard = {
            name: path.read_bytes() for name, path in schema_paths(bundled("schemas")).items()
        }
        edited = {name for name in paths if paths[name].read_bytes() != standard.get(name)}
        for flaw in sorted(error.flaws, key=lambda flaw: flaw.file not in edited):
            places = [(flaw.file, flaw.path), *flaw.elsewhere]
            file, steps = min(
                places, key=lambda each: (each[0] not in edited, each[0] not in paths)
            )
            if file in paths:
                place = Place(paths[file], steps, on_key=flaw.on_key)
                at = read_source(place.file).excerpts([place])[place]
                errors.append(DataError(flaw.message, file=at.file, line=at.line, column=at.column))
            else:
                message = f"these schemas do not suit {file}: {flaw.message}"
                errors.append(DataError(message, file=source))
        files = list(dict.fromkeys(each.file for each in errors))
        errors.sort(key=lambda each: (files.index(each.file), each.line or 0, each.column or 0))
        raise _together(errors) from None


def _together(errors: list[DataError]) -> DataError:
    errors[0].others += errors[1:]
    return errors[0]


def _read_schema(path: Path, tolerant: bool = False) -> Any:
    try:
        source = read_source(path)
        if tolerant or not source.faults:
            return source.without_samples(ANYTHING)
        fault = source.faults[0]
    except UnparsableError as error:
        fault = error.fault
    located = as_error(fault, {})
    located.hint = fault.hint  # The usual advice, to run `validate`, is for datasets.
    raise located


def _is_standard_example(folder: Path, example: Any) -> bool:
    """Whether it only came into the folder with a copy of a standard schema."""
    if real_path(folder) == real_path(standard := bundled("schemas")):
        return False
    return any(
        example in _read_schema(p).get("examples", ()) for p in schema_paths(standard).values()
    )


def _unknown_names(node: Node) -> Iterator[Flaw]:
    codes = [rule.code for rule in Rule if rule.severity == "error"]
    for key, known, what, advice in (
        ("code", codes, "the code of an error", "`dsdlkit explain` lists them"),
        ("role", list(STATED_ROLES), "a role", f"there are {', '.join(STATED_ROLES)}"),
    ):
        if (name := node.dsdl.get(key)) is not None and name not in known:
            message = f"`{name}` is not {what}; {suggest(name, known) or advice}"
            yield Flaw(message, node.file, (*node.path, "x-dsdl", key))
