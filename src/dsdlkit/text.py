"""Wording for messages, and keeping a stranger's text harmless where it is shown."""

import unicodedata
from collections.abc import Iterable, Sequence
from typing import Any

_FORMULA_STARTS = ("=", "+", "-", "@")
_LONGEST_GUESS = 200


def printable(text: str) -> str:
    """Spell out whatever could drive a terminal, reorder a line or start a new one."""
    if text.isprintable():
        return text
    return "".join(
        char if char.isprintable() or unicodedata.category(char) == "Zs" else ascii(char)[1:-1]
        for char in text
    )


def json_text(value: Any) -> str:
    """Indented JSON that keeps Chinese readable, and escapes what could drive a terminal."""
    import json

    lines = json.dumps(value, indent=2, ensure_ascii=False).split("\n")
    return "\n".join(
        line
        if line.isprintable()
        else "".join(c if c.isprintable() else json.dumps(c)[1:-1] for c in line)
        for line in lines
    )


def spreadsheet_cell(text: str) -> str:
    """A CSV cell that no spreadsheet takes for a formula."""
    text = printable(text)
    return f"'{text}" if text.lstrip().startswith(_FORMULA_STARTS) else text


def display_width(text: str) -> int:
    """The terminal columns that `text` takes: two for a Chinese character."""
    return sum(
        0 if unicodedata.combining(char) else 1 + (unicodedata.east_asian_width(char) in "WF")
        for char in text
    )


def table(rows: Sequence[Sequence[str]]) -> str:
    """Align cells in columns, the first to the left and the others to the right."""
    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(display_width, column)) for column in zip(*cells, strict=True)]

    def pad(column: int, cell: str) -> str:
        gap = " " * (widths[column] - display_width(cell))
        return gap + cell if column else cell + gap

    return "\n".join("  ".join(map(pad, range(len(row)), row)).rstrip() for row in cells)


def plural(count: int, noun: str, many: str | None = None) -> str:
    """`1 map`, `1,204 pixels`, `2 classes`."""
    if count == 1:
        return f"1 {noun}"
    return f"{count:,} {many or noun + ('es' if noun.endswith(('s', 'x')) else 's')}"


def listing(words: Sequence[str], most: int = 5) -> str:
    """`a, b and c`, or `a, b and 7 more`."""
    if len(words) > most:
        words = [*words[:most], f"{len(words) - most:,} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def suggest(word: str, choices: Iterable[str]) -> str | None:
    """The question "did you mean `x`?", if one of `choices` is close to `word`."""
    from difflib import get_close_matches

    by_folded = {choice.casefold(): choice for choice in choices}
    close = get_close_matches(word.casefold()[:_LONGEST_GUESS], by_folded, n=1, cutoff=0.7)
    return f"did you mean `{by_folded[close[0]]}`?" if close else None
