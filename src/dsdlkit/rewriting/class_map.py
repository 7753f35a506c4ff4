"""The file of `--map-classes`: which class becomes which."""

import csv
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

import yaml

from dsdlkit.errors import DataError, UsageError
from dsdlkit.language.spec import StrPath
from dsdlkit.model.classes import Classes
from dsdlkit.model.dataset import Dataset
from dsdlkit.storage import local_only, read_text

_NOTHING = ("", "null", "Null", "NULL", "~", "None")
_HEADINGS = {("old", "new"), ("from", "to"), ("source", "target")}
_FORM = "write a line `car: vehicle` for each class that changes, or `car: null` to make it void"


@dataclass(frozen=True)
class ClassMap:
    targets: Mapping[str, str | None]
    file: str | None = None
    lines: Mapping[str, int] = field(default_factory=dict)

    @classmethod
    def of(cls, given: StrPath | Mapping[str, str | None] | None) -> "ClassMap":
        """A file is YAML, JSON, or CSV with two columns."""
        if given is None or isinstance(given, Mapping):
            return cls(given or {})
        path, targets, lines = local_only(given), dict[str, str | None](), dict[str, int]()
        try:
            rows = _table if path.suffix.lower() in (".csv", ".tsv") else _mapping
            for line, old, new in rows(read_text(path)):
                if targets.setdefault(old, new) != new:
                    raise DataError(f"`{old}` is given two targets", line=line)
                lines[old] = line
        except DataError as error:  # Exit status 1 would blame the dataset.
            raise UsageError(error.message, file=path, line=error.line, hint=error.hint) from None
        return cls(targets, str(path), lines)

    def check(self, classes: Classes) -> None:
        for name in self.targets:
            try:
                classes.label_of(name)
            except UsageError as error:
                error.file, error.line = self.file, self.lines.get(name)
                raise

    def applied(self, dataset: Dataset) -> Dataset:
        self.check(dataset.classes)
        return dataset.remap(self.targets) if self.targets else dataset


def _mapping(text: str) -> Iterator[tuple[int, str, str | None]]:
    """Names stay as they are written, be they `no` or `007`."""
    try:
        root = yaml.compose(text.expandtabs(1), yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        line = mark.line + 1 if (mark := getattr(error, "problem_mark", None)) else None
        raise DataError("this is not YAML or JSON", line=line, hint=_FORM) from None
    if not isinstance(root, yaml.MappingNode):
        raise DataError("this is not a mapping of classes", line=1, hint=_FORM)
    for old, new in root.value:
        line = old.start_mark.line + 1
        if not (isinstance(old.value, str) and isinstance(new.value, str)):
            raise DataError("a class becomes one name", line=line, hint=_FORM)
        yield line, old.value, None if new.value in _NOTHING and not new.style else new.value


def _table(text: str) -> Iterator[tuple[int, str, str | None]]:
    lines = text.splitlines()
    delimiter = "\t" if "\t" in text else ";" if "," not in text else ","
    try:
        rows = list(csv.reader(lines, delimiter=delimiter, skipinitialspace=True))
    except csv.Error as error:
        raise DataError(f"this is not CSV: {error}") from None
    for line, row in enumerate(rows, start=1):
        cells = [cell.strip() for cell in row]
        if not any(cells) or (line == 1 and tuple(map(str.lower, cells)) in _HEADINGS):
            continue
        if len(cells) != 2:
            raise DataError("a row is a class and what it becomes", line=line)
        yield line, cells[0], None if cells[1] in _NOTHING else cells[1]
