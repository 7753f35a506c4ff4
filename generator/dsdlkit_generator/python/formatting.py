"""The two chores that would clutter every template: imports, and lines that run long."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import pairwise
from symtable import SymbolTable, symtable
from unicodedata import east_asian_width

from dsdlkit_generator.rendering import LINE_LENGTH

STANDARD_NAMES = {
    "re": None,
    "sys": None,
    **dict.fromkeys(["Callable", "Iterator", "Mapping"], "collections.abc"),
    **dict.fromkeys(["dataclass"], "dataclasses"),
    **dict.fromkeys(["IntEnum"], "enum"),
    **dict.fromkeys(["Fraction"], "fractions"),
    **dict.fromkeys(["Any", "Literal", "NamedTuple", "Self", "TypeVar", "cast"], "typing"),
}

_TOKEN = re.compile(r"""  "(?:[^"\\]|\\.)*"  |  '(?:[^'\\]|\\.)*'  |  [][(){},]  """, re.VERBOSE)


def defined_names(code: str) -> list[str]:
    return [each.get_name() for each in _symbols(code).get_symbols() if each.is_assigned()]


def all_names(code: str) -> set[str]:
    """Those of every scope."""
    return {name for scope in _scopes(_symbols(code)) for name in scope.get_identifiers()}


def _symbols(code: str) -> SymbolTable:
    """This is several times quicker and smaller than a syntax tree."""
    return symtable(code, "<generated>", "exec")


def _scopes(scope: SymbolTable) -> Iterator[SymbolTable]:
    yield scope
    for inner in scope.get_children():
        yield from _scopes(inner)


def import_blocks(code: str, homes: Mapping[str, str]) -> list[str]:
    """The imports that `code` needs: a block for the standard library and one for `homes`."""
    top, known = _symbols(code), {*STANDARD_NAMES, *homes}
    symbols = (
        s.lookup(name) for s in _scopes(top) for name in known.intersection(s.get_identifiers())
    )
    used = {each.get_name() for each in symbols if each.is_global()}
    used -= {each.get_name() for each in top.get_symbols() if each.is_assigned()}
    blocks = ("\n".join(_imports(used, table)) for table in (STANDARD_NAMES, homes))
    return [block for block in blocks if block]


def every_import() -> str:
    """All that generated code may need of the standard library."""
    return "\n".join(_imports(set(STANDARD_NAMES), STANDARD_NAMES))


def _imports(used: set[str], homes: Mapping[str, str | None]) -> Iterator[str]:
    by_module = defaultdict(list)
    for name in sorted(used & homes.keys(), key=_import_order):
        by_module[homes[name] or ""].append(name)
    yield from (f"import {name}" for name in by_module.pop("", []))
    for module, names in sorted(by_module.items()):
        line = f"from {module} import {', '.join(names)}"
        yield line if len(line) <= LINE_LENGTH else f"from {module} import ({', '.join(names)})"


def _import_order(name: str) -> tuple[bool, bool, str]:
    """Constants, then classes, then functions."""
    return not name.isupper(), not name[0].isupper(), name.lower()


def fold_long_lines(code: str) -> str:
    """Put each argument of a long call on a line of its own, as a formatter would."""
    lines, in_docstring = [], False
    for line in code.split("\n"):
        is_prose = in_docstring or line.lstrip().startswith(('"""', "#"))
        lines += _fold_statement(line) if _is_long(line) and not is_prose else [line]
        if line.strip() == '"""' or (line.lstrip().startswith('"""') and not line.endswith('"""')):
            in_docstring = not in_docstring
    return "\n".join(lines)


def _fold_statement(line: str) -> list[str]:
    folded = _fold(line)
    if line.endswith((",", "{")) or not (_is_long(folded[0]) or _is_long(folded[-1])):
        return folded
    # Only very long names get here. A formatter's many ways to break these are not worth copying.
    return [f"{line}  # fmt: skip"]


def _is_long(line: str) -> bool:
    wide = 0 if line.isascii() else sum(east_asian_width(char) in "WF" for char in line)
    return len(line) + wide > LINE_LENGTH


def _fold(line: str) -> list[str]:
    groups = _bracket_groups(line) if _is_long(line) else []
    if not groups:
        return [line]
    marks = groups[0 if line.lstrip().startswith("def ") else -1]
    margin = " " * (len(line) - len(line.lstrip()))
    if line[marks[0]] == "[":
        # A trailing comma would turn a subscript into a tuple.
        inside = f"{margin}    {line[marks[0] + 1 : marks[-1]]}"
        is_argument = line.endswith("],")
        return [line[: marks[0] + 1], inside, f"{margin}],"] if is_argument else [line]
    arguments = [line[start + 1 : end].strip() for start, end in pairwise(marks)]
    inner = [part for each in arguments if each for part in _fold(f"{margin}    {each},")]
    return [line[: marks[0] + 1], *inner, margin + line[marks[-1] :]]


def _bracket_groups(line: str) -> list[list[int]]:
    """For each outermost pair of brackets, its offsets and those of the commas between."""
    groups, marks, depth = [], [], 0
    for token in _TOKEN.finditer(line):
        text = token.group()
        depth += text in ("(", "[", "{")
        if depth == 1 and len(text) == 1:
            marks.append(token.start())
        depth -= text in (")", "]", "}")
        if depth == 0 and marks:
            groups.append(marks)
            marks = []
    return groups
