"""Compares two DSDL files, or two folders of schemas."""

from collections.abc import Sequence
from pathlib import Path

from dsdlkit.bindings.changes import Change
from dsdlkit.bindings.description_diff import description_changes
from dsdlkit.bindings.schema_diff import schema_changes
from dsdlkit.bindings.schemas import read_schemas
from dsdlkit.errors import DataError, UsageError
from dsdlkit.language.description import read_description


def diff(old: Path, new: Path, import_dirs: Sequence[Path] = ()) -> list[Change]:
    """Every change from `old` to `new`, the breaking ones first."""
    for path in old, new:
        if not path.exists():
            raise UsageError("there is no such file or folder", file=path)
    if old.is_dir() != new.is_dir():
        raise UsageError("give two DSDL files or two folders of schemas, not one of each")
    for path in old, new:
        if path.is_dir() and not (path / "document.json").exists():
            hint = "to compare datasets, give their DSDL files"
            raise UsageError("this is not a folder of schemas", file=path, hint=hint)
    try:
        if old.is_dir():
            return schema_changes(read_schemas(old), read_schemas(new))
        before, after = (read_description(path, import_dirs) for path in (old, new))
        before.require_sound()
        after.require_sound()
    except DataError as error:
        # Exit status 1 is kept for a breaking change.
        place = {key: getattr(error, key) for key in ("file", "line", "column", "hint")}
        raise UsageError(error.message, **place) from None
    return description_changes(before, after)
