"""Class lists, however people and tools write them, and which value or colour each line has."""

import csv
import io
import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from dsdlkit.errors import DataError, UsageError
from dsdlkit.findings import Rule
from dsdlkit.formats.folders import Folder
from dsdlkit.formats.parsing import parse_json
from dsdlkit.formats.registry import ReadOptions
from dsdlkit.model.classes import LABELME_IGNORE, Attributes, Category, Colour, distinct, meaning_of
from dsdlkit.model.labels import BACKGROUND
from dsdlkit.model.media import Media
from dsdlkit.storage import decode_text
from dsdlkit.text import listing


@dataclass(frozen=True, slots=True)
class Line:
    name: str
    value: int | None = None
    color: Colour | None = None
    attributes: Attributes = field(default_factory=dict)
    is_counted: bool = False
    """Its number is written as in `1.`, and so may only count the lines."""


_GAP = r"[\s,;:=，：、]+"
_NAME = r"(?P<name>.*?[^\s,;:=，：、])"
_VALUE = r"(?P<value>-?\d{1,10})"
_COLOR = r"(?P<color>#[0-9a-fA-F]{6}|[(\[]?\d{1,3}[\s,;]+\d{1,3}[\s,;]+\d{1,3}[)\]]?)"
_VALUE_OR_COLOR = rf"^\s*\d+\s*[,;:=\t]|[,;:=\t]\s*\d+\s*$|{_COLOR}"
# Tried in turn. A layout counts only if every line has it, so `2 wheeler` can be a name.
_LAYOUTS = tuple(
    re.compile(_GAP.join(parts))
    for parts in (
        (_NAME + ":" + _COLOR + "?(?::[^:]*){2}",),  # labelmap.txt
        (_VALUE, _COLOR, _NAME),
        (_COLOR, _NAME),
        (_VALUE, _NAME, _COLOR),
        (_NAME, _VALUE, _COLOR),
        (_NAME, _COLOR),
        (_VALUE + r"[.)]?", _NAME),
        (_NAME, _VALUE),
    )
)
_HEADINGS = {
    "name": ("name", "class_name", "classname", "label_name", "名称", "类别名称", "class", "label",
             "category", "类别"),
    "value": ("pixel_value", "value", "像素值", "id", "idx", "index", "class_id", "label_id",
              "编号", "label", "class"),
    "color": ("color", "colour", "rgb", "hex", "color_rgb", "颜色"),
    "red": ("r", "red"),
    "green": ("g", "green"),
    "blue": ("b", "blue"),
}  # fmt: skip
_LONE_HEADING = re.compile(
    r"((my|the|all)_)?((class|label|category)_?(names?|list|map)|names?|class|classes|labels"
    r"|categories|名称|类别(名称)?|标签)|.*[:：]|\[.*\]"
)
_BULLET = re.compile(r"\s*[-*•]\s+")
_ORDINAL = re.compile(r"\s*\(?(\d+)\s*[.)、）]\s*(?!\d)")
_LONGEST_LINE = 1000


def _parse_lines(data: bytes) -> list[Line]:
    text = decode_text(data)
    if re.match(r'\s*(\{\s*"|\[\s*["{])', text):
        return _from_json(parse_json(data, object))
    lines = [line for line in re.split(r"\r\n?|\n", text) if _says_something(line)]
    if len(lines) == 1 and _is_header(re.split(_GAP, lines[0])):
        return []
    if len(lines) == 1 and (len(lines[0]) > _LONGEST_LINE or not _by_layout(lines)):
        lines = [name for name in re.split("[,;，]", lines[0]) if name.strip()]
    if (
        lines
        and _LONE_HEADING.fullmatch(_heading(lines[0].rstrip(",;\t ")))
        and "::" not in lines[0]
    ):
        del lines[0]
    if all(map(_BULLET.match, lines)):
        lines = [_BULLET.sub("", line, count=1) for line in lines]
    found = _by_headings(lines) or _by_layout(lines) or _plain(lines)
    counted = [line.value for line in found] == list(range(1, len(found) + 1))
    return (
        [replace(x, is_counted=True) for x in found]
        if counted and all(map(_ORDINAL.match, lines))
        else found
    )


def _lines_of_names(names: list[str]) -> list[Line]:
    """A list that was given name by name. Each may state its value, as in `road=7`."""
    has_values = all(re.fullmatch(r"\s*\d+\s*[=: ].+|.+[=:]\s*\d+\s*", name) for name in names)
    return (has_values and _by_layout(names)) or [Line(name.strip()) for name in names]


def _may_be_heading(line: Line) -> bool:
    """A word such as `label` heads a column, but may name a class as well."""
    return line.value is None and _heading(line.name) in _HEADINGS["name"]


def _says_something(line: str) -> bool:
    line = line.strip()
    is_comment = line.startswith("#") and not re.match(r"#[0-9a-fA-F]{6}\b", line)
    return bool(line.strip(",;\t ")) and not is_comment and not line.startswith("sep=")


def _plain(lines: list[str]) -> list[Line]:
    """Bare names, unless they are rather a list of values or colours with a slip in it."""
    rich = [bool(re.search(_VALUE_OR_COLOR, line)) for line in lines]
    numbered = {found[1] for line in lines if (found := re.match(r"\s*\d+[.)]?\s+(\S.*)", line))}
    if 2 * sum(rich) > len(lines) or len(numbered) >= max(len(lines) - 1, 2):
        bare = list(map(_bare, lines))
        usual = max(_LAYOUTS, key=lambda layout: sum(1 for x in bare if layout.fullmatch(x)))
        odd = next((line for line in bare if not usual.fullmatch(line)), bare[0])
        raise DataError(
            f"most lines give a value or a colour, but `{odd}` does not fit in",
            hint="give it one too or, if it is a heading, remove it",
        )
    return [Line(name) for line in lines if (name := _unquoted(line.rstrip(",;\t ")))]


def _by_layout(lines: list[str]) -> list[Line]:
    if all(map(_ORDINAL.match, lines)):  # As in `1.road`.
        lines = [_ORDINAL.sub(r"\1 ", line, count=1) for line in lines]
    bare = list(map(_bare, lines))
    for layout in _LAYOUTS:
        matches = [match for line in bare if (match := layout.fullmatch(line))]
        # In `class 1` and `class 2` the number is part of the name.
        if len(matches) == len(lines) and len({m["name"] for m in matches}) > (len(lines) > 1):
            return [_line(match.groupdict()) for match in matches]
    return []


def _bare(line: str) -> str:
    if len(line) > _LONGEST_LINE:
        raise DataError(f"this is no class list: a line has over {_LONGEST_LINE:,} characters")
    return " ".join(line.rstrip(",;\t ").replace('"', " ").split())


def _by_headings(lines: list[str]) -> list[Line]:
    for start, line in enumerate(lines[:3]):  # A title may stand above the header.
        delimiter = max("\t;,", key=line.count)
        delimiter = delimiter if delimiter in line else " "
        header, *rows = csv.reader(lines[start:], delimiter=delimiter, skipinitialspace=True)
        if _is_header(header):
            columns = _columns(header)
            return [_row(header, row, columns) for row in rows]
    return []


def _is_header(cells: list[str]) -> bool:
    columns = _columns(cells)
    return "name" in columns and len(columns) > 1


def _columns(header: list[str]) -> dict[str, str]:
    """The heading that holds each fact."""
    unused, columns = {_heading(cell): cell for cell in header}, {}
    for fact, headings in _HEADINGS.items():
        if found := next((heading for heading in headings if heading in unused), None):
            columns[fact] = unused.pop(found)
    return columns


def _row(header: list[str], row: list[str], columns: dict[str, str]) -> Line:
    if any(cell.strip() for cell in row[len(header) :]):
        raise DataError(
            f"the row `{','.join(row)}` has more cells than the header", hint="quote it"
        )
    return _keyed(dict(zip(header, (cell.strip() for cell in row), strict=False)), columns)


def _keyed(cells: dict[str, Any], columns: dict[str, str]) -> Line:
    facts = {fact: cells.pop(heading, None) for fact, heading in columns.items()}
    channels = [facts.get(channel) for channel in ("red", "green", "blue")]
    if any(channel not in (None, "") for channel in channels):
        facts["color"] = channels
    return _line(facts, {key: cell for key, cell in cells.items() if key and cell != ""})


def _from_json(value: Any) -> list[Line]:
    if isinstance(value, dict) and len(value) == 1:
        (inner,) = value.values()
        if isinstance(inner, dict) or (isinstance(inner, list) and not _is_color(inner)):
            value = inner
    if isinstance(value, list):
        return [
            _keyed(item, _columns(list(item))) if isinstance(item, dict) else _line({"name": item})
            for item in value
        ]
    return [
        _line(
            {"value": key, "name": item}
            if isinstance(item, str) and key.isdecimal()
            else {"name": key, "color" if isinstance(item, str | list) else "value": item}
        )
        for key, item in value.items()
    ]


def _is_color(items: list[Any]) -> bool:
    return len(items) == 3 and all(isinstance(item, int) for item in items)


def _line(facts: dict[str, Any], attributes: Attributes | None = None) -> Line:
    name, value, color = (facts.get(fact) for fact in ("name", "value", "color"))
    if not isinstance(name, str) or not name.strip():
        raise DataError("a class has no name" if value is None else f"`{value}` has no name")
    number = None if value in (None, "") else re.fullmatch(_VALUE + r"(\.0+)?", str(value))
    if value not in (None, "") and not number:
        raise DataError(f"the value `{value}` of `{name}` is not a whole number")
    rgb = _color(str(color), name) if color else None
    return Line(name.strip(), int(number["value"]) if number else None, rgb, attributes or {})


def _color(text: str, name: str) -> Colour:
    if digits := re.fullmatch("#?([0-9a-fA-F]{6})", text):
        channels = list(bytes.fromhex(digits[1]))
    else:
        channels = [int(number) for number in re.findall(r"(-?\d{1,9})(?:\.0+)?", text)]
    if len(channels) != 3 or not all(0 <= channel <= 255 for channel in channels):
        raise DataError(f"the colour {text} of `{name}` is not three numbers from 0 to 255")
    return channels[0], channels[1], channels[2]


def _heading(cell: str) -> str:
    return re.sub(r"[\s-]+", "_", _unquoted(cell).casefold())


def _unquoted(text: str) -> str:
    text = text.strip()
    return text[1:-1].strip() if len(text) > 1 and text[0] == text[-1] == '"' else text


BLACK = (0, 0, 0)
_CLASS_FILE = re.compile(
    r"_?(class(es)?|labels?)(_?(names|dict|list|map|colou?rs))?\.(txt|csv|tsv|json|names)", re.I
)
_FILE_NAME = re.compile(r"^[^,]*(/[^,]*|\.[a-z]{3,5})$", re.I)


@dataclass(frozen=True, slots=True)
class ClassList:
    lines: tuple[Line, ...]
    files: tuple[Media, ...] = ()
    """The one that it was found in, if any."""

    def __post_init__(self) -> None:
        if not any(meaning_of(line.name) is None for line in self.lines):
            raise DataError("the class list names no class")
        values = [line.value for line in self.lines if line.value is not None]
        if values and len(values) < len(self.lines):
            bare = next(line.name for line in self.lines if line.value is None)
            raise DataError(f"`{bare}` has no value, while other classes do")
        keys: Sequence[object] = values or [line.name for line in self.lines]
        for repeated, count in Counter(keys).most_common(1):
            if count > 1:
                raise DataError(
                    f"the class list has `{repeated}` {count} times", code=Rule.DUPLICATE_CLASS.code
                )

    @property
    def is_numbered(self) -> bool:
        return self.lines[0].value is not None

    @property
    def names_background(self) -> bool:
        return self.line_of(BACKGROUND) is not None

    @property
    def starts_with_no_class(self) -> bool:
        return meaning_of(self.lines[0].name) is not None

    @property
    def leaves_values_open(self) -> bool:
        """Numbers that run from a background at 1 may only count the lines."""
        values = [line.value for line in self.lines]
        counts_lines = values == list(range(1, len(values) + 1)) and self.starts_with_no_class
        return counts_lines or self.lines[0].is_counted or not self.is_numbered

    def numbered_from(self, first: int) -> "ClassList":
        """The list with a value on each line. Values that it states are kept."""
        if not self.leaves_values_open:
            return self
        lines = (replace(line, value=n) for n, line in enumerate(self.lines, start=first))
        return replace(self, lines=tuple(lines))

    def numbered(self) -> "ClassList":
        """For where no mask can tell: from 0 if it starts with the background or void."""
        return self.numbered_from(0 if self.starts_with_no_class else 1)

    def classes(self) -> tuple[Category, ...]:
        return distinct(
            [
                Category(line.name, line.value, color=line.color, attributes=line.attributes)
                for line in self.lines
                if meaning_of(line.name) is None
            ]
        )

    def line_of(self, label: int) -> Line | None:
        return next((line for line, each in self._with_labels() if each == label), None)

    def labels_by_value(self) -> dict[int, int]:
        return {line.value: label for line, label in self._with_labels() if line.value is not None}

    def labels_by_color(self) -> dict[Colour, int]:
        """Black is the background unless it is listed. Empty if two lines share a colour."""
        labels = {line.color: label for line, label in self._with_labels() if line.color}
        is_telling = 0 < len(labels) == sum(1 for line in self.lines if line.color)
        return {BLACK: 0} | labels if is_telling else {}

    def _with_labels(self) -> Iterator[tuple[Line, int]]:
        indices = iter(range(1, len(self.lines) + 1))
        for line in self.lines:
            meaning = meaning_of(line.name)
            yield line, next(indices) if meaning is None else meaning


def find_class_list(root: Folder, split: str | None, options: ReadOptions) -> ClassList | None:
    """The user's list, or else the one that lies in the dataset under a usual name."""
    if options.class_list is not None:
        return given_class_list(options.class_list)
    file = _class_file(root, split)
    return replace(file.decode(read_class_list), files=(file,)) if file else None


def given_class_list(given: str | os.PathLike[str] | Sequence[str]) -> ClassList:
    if isinstance(given, str) and not os.path.exists(given) and not _FILE_NAME.search(given):  # noqa: PTH110
        given = given.split(",")
    if not isinstance(given, str | os.PathLike):
        return ClassList(tuple(_lines_of_names([name for name in given if name.strip()])))
    path = Path(given)
    if not os.path.exists(path):  # noqa: PTH110 (unlike Path.exists, it never raises)
        raise UsageError("the class list does not exist", file=path)
    return Folder(path.parent).media(path.name).decode(read_class_list)


def _class_file(root: Folder, split: str | None) -> Media | None:
    for folder in ([f"{split}/"] if split else []) + [""]:
        names = [name for name in root.files(folder, ("",)) if _CLASS_FILE.fullmatch(name)]
        if len(names) > 1:
            raise DataError(
                f"{listing(names)} could each be the class list",
                file=root.path / folder,
                hint="name one with --class-list",
            )
        if names:
            return root.media(folder + names[0])
    return None


def read_class_list(data: bytes) -> ClassList:
    try:
        lines = _parse_lines(data)
    except csv.Error as error:
        raise DataError(f"the class list is not a table: {error}") from None
    if lines and lines[0] == Line(LABELME_IGNORE):
        del lines[0]
    if len(lines) > 1 and _may_be_heading(lines[0]) and meaning_of(lines[1].name) == 0:
        del lines[0]
    return ClassList(tuple(lines))


def lines_for(classes: Sequence[Category], values: Sequence[int]) -> list[Line]:
    return [Line(_listed_name(c), n, c.color) for c, n in zip(classes, values, strict=True)]


def changed_names(classes: Sequence[Category]) -> list[str]:
    """What a writer loses by listing `classes`."""
    changed = [f"`{_listed_name(c)}`" for c in classes if _listed_name(c) != c.name]
    return [f"the exact names of {listing(changed)}"] if changed else []


def _listed_name(category: Category) -> str:
    """On one line. A class that is named like the background or void is marked as a class."""
    name = " ".join(category.name.strip().splitlines())
    return name if meaning_of(name) is None else f"{name} (class)"


def format_class_list(lines: Sequence[Line]) -> str:
    table = io.StringIO()
    csv.writer(table, delimiter="\t", lineterminator="\n").writerows(
        [
            ("id", "name", "color"),
            *((x.value, x.name, f"#{bytes(x.color).hex()}" if x.color else "") for x in lines),
        ]
    )
    return table.getvalue()
