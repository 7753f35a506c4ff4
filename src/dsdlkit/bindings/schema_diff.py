"""The changes between two sets of canonical schemas."""

from collections.abc import Iterator
from pathlib import Path

from dsdlkit.bindings.changes import Change, at, breaking, compatible, in_order
from dsdlkit.bindings.shapes import Comparison
from dsdlkit_generator.model import Model, Node


def schema_changes(old: Model, new: Model, folder: Path = Path()) -> list[Change]:
    """`folder` is where the new schemas lie."""
    return in_order(_changes(old, new, Comparison(folder)))


def _changes(old: Model, new: Model, comparison: Comparison) -> Iterator[Change]:
    for file in sorted({*old.files, *new.files}):
        if file not in new.files:
            yield _removal(old.files[file])
        elif file not in old.files:
            root = new.files[file]
            message, place = f"`{root.name}` is new", comparison.place_of(root)
            yield compatible("definition-added", file, message, "nothing has to use it", place)
        else:
            yield from comparison.definitions(old.files[file], new.files[file])
            was, is_now = _modes(old, file), _modes(new, file)
            for mode in filter(is_now.__contains__, was):
                if was[mode].path == is_now[mode].path:
                    yield from comparison.definitions(was[mode], is_now[mode])
                else:
                    changes = comparison.contents(was[mode], is_now[mode], f"{file}: {mode}")
                    yield from at(comparison.place_of(is_now[mode]), changes)


def _removal(root: Node) -> Change:
    message = f"`{root.name}` was removed"
    if root.kind == "part":
        reason = "only other schemas could refer to it"
        return compatible("definition-removed", root.file, message, reason)
    return breaking("definition-removed", root.file, message, "DSDL files that use it fail")


def _modes(model: Model, file: str) -> dict[str, Node]:
    """For each mode of a field type, the entry of `$defs` of that name, or else the type itself."""
    root = model.files[file]
    entries = {node.path: node for node in model.definitions if node.file == file}
    return {
        choice: entries.get(("$defs", choice), root)
        for parameter in root.dsdl.get("parameters", {}).values()
        for choice in parameter.get("choices", ())
    }
