"""Wording for messages, and keeping a stranger's text harmless where it is shown."""

import re
import unicodedata
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from itertools import takewhile
from operator import eq
from typing import Any

_FORMULA_STARTS = ("=", "+", "-", "@")
_LONGEST_GUESS = 200
_ALL_TRIED_UP_TO = 200
_NEIGHBOURS = 4
_FEWEST_LETTERS, _FEWEST_LETTERS_TO_REPLACE_ONE = 3, 5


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


class Speller:
    """A slip leaves a name's start or its end intact, so the name sorts near it from one side."""

    def __init__(self, names: Iterable[str]) -> None:
        self._forwards = sorted(set(names), key=_forwards)
        self._backwards = sorted(self._forwards, key=_backwards)
        self._answers: dict[str, str | None] = {}
        self._meanings: dict[str, str | None] = {}

    def suggest(self, word: str) -> str | None:
        if word not in self._answers:
            self._answers[word] = suggest(word, self._candidates(word))
        return self._answers[word]

    def meant(self, word: str) -> str | None:
        """The name that `word` is but for its case and spacing, or else but for one slip."""
        if word not in self._meanings:
            self._meanings[word] = self._meant(word)
        return self._meanings[word]

    def _meant(self, word: str) -> str | None:
        typed, names = _bare(word), {name: _bare(name) for name in self._candidates(word)}
        same = [name for name, bare in names.items() if bare == typed]
        found = same or [name for name, bare in names.items() if _is_slip(typed, bare)]
        return found[0] if len(found) == 1 else None

    def _candidates(self, word: str) -> list[str]:
        if len(self._forwards) <= _ALL_TRIED_UP_TO:
            return self._forwards
        near = []
        for names, key in (self._forwards, _forwards), (self._backwards, _backwards):
            position = bisect_left(names, key(word), key=key)
            near += names[max(0, position - _NEIGHBOURS) : position + _NEIGHBOURS]
        return near


def _bare(name: str) -> str:
    return re.sub(r"[\s_-]", "", unicodedata.normalize("NFKC", name).casefold())


def _is_slip(typed: str, name: str) -> bool:
    """A letter more or less, two swapped or, unless that makes `cat` a `car`, one other."""
    start = _alike_for(typed, name)
    end = _alike_for(typed[start:][::-1], name[start:][::-1])
    wrong, right = typed[start : len(typed) - end], name[start : len(name) - end]
    if len(name) < _FEWEST_LETTERS or not (wrong + right).isalpha():
        return False
    if len(wrong) == len(right) == 1:
        return len(name) >= _FEWEST_LETTERS_TO_REPLACE_ONE
    return len(wrong + right) == 1 or (len(wrong) == 2 and wrong == right[::-1])


def _alike_for(first: str, second: str) -> int:
    return sum(takewhile(bool, map(eq, first, second)))


def _forwards(name: str) -> tuple[str, str]:
    return name.casefold(), name


def _backwards(name: str) -> tuple[str, str]:
    return name.casefold()[::-1], name
