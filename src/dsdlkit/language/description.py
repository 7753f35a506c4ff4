"""A DSDL file with all that it imports, resolved: its types, its domains and where its data is."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from dsdlkit.errors import DataError, UsageError
from dsdlkit.findings import Rule
from dsdlkit.language.discovery import entry_file
from dsdlkit.language.documents import (
    Comments,
    Definition,
    Document,
    ForeignFileError,
    read_document,
    read_imports,
)
from dsdlkit.language.domains import Domain, read_domain
from dsdlkit.language.faults import Fault, Place, Steps, UnparsableError
from dsdlkit.language.resolver import Resolver
from dsdlkit.language.spec import Spec, StrPath, set_for
from dsdlkit.language.syntax.source import SourceFile, as_error
from dsdlkit.language.types import StructType, Type

__all__ = ["Description", "StrPath", "read_description", "read_library"]

_NAME_KEYS = ("name", "dataset name", "dataset_name")


@dataclass
class Description:
    path: Path
    spec: Spec
    """The schemas that judge it."""
    content: dict[str, Any] = field(default_factory=dict)
    """The entry file's sections, without its samples."""
    domains: dict[str, Domain] = field(default_factory=dict)
    structs: dict[str, StructType] = field(default_factory=dict)
    """Each struct with its parameters unbound."""
    written: dict[str, Definition] = field(default_factory=dict)
    """Each struct and domain as it is written, by its name."""
    sample_type: Type | None = None
    """None for a library."""
    global_info_type: Type | None = None
    libraries: list[Path] = field(default_factory=list)
    sources: dict[Path, SourceFile] = field(default_factory=dict)
    """The files that have been parsed so far."""
    faults: list[Fault] = field(default_factory=list)
    is_foreign: bool = False
    """Whether the file is well-formed, but not DSDL at all."""

    @property
    def data(self) -> dict[str, Any]:
        return self.content.get("data") or {}

    @property
    def meta(self) -> dict[str, Any]:
        return self.content.get("meta") or {}

    @property
    def written_meta(self) -> dict[str, Any]:
        """For showing: each number is its text."""
        return self.sources[self.path].as_written()["meta"] if self.meta else {}

    @property
    def stated_names(self) -> list[Any]:
        """What `meta` holds under the keys that published datasets give their name by."""
        return [value for key, value in self.written_meta.items() if key.casefold() in _NAME_KEYS]

    @property
    def definitions(self) -> dict[str, Any]:
        return {each.key: each.body for each in self.written.values()}

    @cached_property
    def comments(self) -> Comments:
        """DSDL has no key for a description, so a YAML comment is one."""
        places: dict[Path, dict[tuple[str, ...], Steps]] = defaultdict(dict)
        for name, each in self.written.items():
            here, steps = places[each.place.file], each.place.steps
            here[name,] = steps
            for key in each.fields:
                here[name, key] = (*steps, "$fields", key)
            classes = self.domains[name].classes if name in self.domains else ()
            for index, label in enumerate(classes):
                here[name, label] = (*steps, "classes", index)
        comments: dict[tuple[str, ...], str] = {}
        for file, wanted in places.items():
            comments |= zip(wanted, self.sources[file].comments(wanted.values()), strict=True)
        return {names: text for names, text in comments.items() if text}

    @property
    def settings(self) -> dict[str, Any]:
        """`meta.dsdlkit`."""
        return self.meta.get("dsdlkit") or {}

    def require_sound(self, faults: Iterable[Fault] = ()) -> None:
        """Raise a located `DataError` for the first error in the description or in `faults`."""
        for fault in (*self.faults, *faults):
            if fault.rule.severity == "error":
                raise as_error(fault, self.sources)


def read_description(
    path: StrPath, import_dirs: Sequence[StrPath] = (), schemas: StrPath | None = None
) -> Description:
    """Read as much as can be read, and list the rest in `faults`."""
    sets = Spec.all_in(schemas)
    description = Description(entry_file(Path(path)), set_for(None, sets))
    faults = description.faults
    for folder in import_dirs:
        if not Path(folder).is_dir():
            raise UsageError("the import folder does not exist", file=folder)
    try:
        entry = read_document(description.path, faults, sets)
    except DataError as error:
        raise UsageError(error.message, file=path, hint=error.hint) from None
    except UnparsableError as error:
        faults.append(error.fault)
        description.is_foreign = isinstance(error, ForeignFileError)
        return description
    return _completed(description, entry, list(map(Path, import_dirs)), sets)


def read_library(name: str, spec: Spec) -> Description:
    """One of a set's own."""
    description = Description(spec.library_path(name), spec)
    return _completed(description, read_document(description.path, [], spec=spec), [], [spec])


def _completed(
    description: Description, entry: Document, import_dirs: list[Path], sets: Sequence[Spec]
) -> Description:
    faults = description.faults
    imports = read_imports(entry, import_dirs, sets, faults)
    description.spec, description.content = entry.spec, entry.content
    description.sources = {each.source.path: each.source for each in imports.documents}
    description.libraries = [path for path in description.sources if path != description.path]
    definitions = [each for document in imports.documents for each in document.definitions]
    names = _names(definitions, description.spec, faults)
    description.domains = {name: each for name, each in names.items() if isinstance(each, Domain)}
    description.written = {each.name: each for each in definitions}
    resolver = Resolver(names, description.spec, faults, has_all_names=imports.are_complete)
    for definition in definitions:
        if definition.is_struct:
            struct = resolver.generic_struct(definition)
            if isinstance(struct, StructType) and names[definition.key] is definition:
                description.structs[definition.key] = struct
    if "data" in description.content:
        _resolve_data(description, resolver)
    # A struct is checked once unbound and again for each use, which repeats its faults.
    description.faults = list(dict.fromkeys(faults))
    return description


def _names(
    definitions: list[Definition], spec: Spec, faults: list[Fault]
) -> dict[str, Definition | Domain]:
    """What each name stands for: the last definition of it."""
    names: dict[str, Definition | Domain] = {}
    for definition in definitions:
        name = definition.name
        faults += _name_faults(name, definition, names.get(name), spec)
        if definition.body is None or definition.is_struct:
            names[name] = definition
        else:
            names[name] = read_domain(
                definition.key, definition.body, definition.place, spec, faults
            )
    return names


def _resolve_data(description: Description, resolver: Resolver) -> None:
    data, place = description.data, Place(description.path, ("data",))
    description.sample_type = resolver.written_type(data.get("sample-type"), place / "sample-type")
    if (written := data.get("global-info-type")) is not None:
        description.global_info_type = resolver.written_type(written, place / "global-info-type")
    elif "global-info-type" not in data:
        message = "there is no `global-info-type`, so the global information is not checked"
        keys = (key for key in ("global-info", "global-info-path") if key in data)
        description.faults += (Fault(Rule.UNDECLARED_KEY, message, (place / k).key) for k in keys)


def _name_faults(
    name: str, definition: Definition, earlier: Definition | Domain | None, spec: Spec
) -> list[Fault]:
    place = definition.place
    if name in spec.field_types:
        message = f"`{name}` is a built-in type, so a definition cannot take that name"
        return [Fault(Rule.RESERVED_NAME, message, place.key)]
    if earlier is None:
        return []
    if earlier.place.file == place.file:
        message = f"`{name}` is defined twice in this file"
        return [Fault(Rule.DUPLICATE_KEY, message, place.key, "remove or rename one of them")]
    both_bundled = spec.library_at(earlier.place.file) and spec.library_at(place.file)
    if both_bundled and isinstance(earlier, Definition) and earlier.body == definition.body:
        return []
    message = f"`{name}` is also defined in {earlier.place.file}; this definition wins"
    return [Fault(Rule.REDEFINED_NAME, message, place.key)]
