"""Suggestions for misspelled names, at a cost that does not grow with the number of right ones."""

from bisect import bisect_left
from collections.abc import Iterable

from dsdlkit.text import suggest

_ALL_TRIED_UP_TO = 200
_NEIGHBOURS = 4


class Speller:
    """A slip leaves a name's start or its end intact, so the name sorts near it from one side."""

    def __init__(self, names: Iterable[str]) -> None:
        self._forwards = sorted(set(names), key=_forwards)
        self._backwards = sorted(self._forwards, key=_backwards)
        self._answers: dict[str, str | None] = {}

    def suggest(self, word: str) -> str | None:
        if word not in self._answers:
            self._answers[word] = suggest(word, self._candidates(word))
        return self._answers[word]

    def _candidates(self, word: str) -> list[str]:
        if len(self._forwards) <= _ALL_TRIED_UP_TO:
            return self._forwards
        near = []
        for names, key in (self._forwards, _forwards), (self._backwards, _backwards):
            position = bisect_left(names, key(word), key=key)
            near += names[max(0, position - _NEIGHBOURS) : position + _NEIGHBOURS]
        return near


def _forwards(name: str) -> tuple[str, str]:
    return name.casefold(), name


def _backwards(name: str) -> tuple[str, str]:
    return name.casefold()[::-1], name
