"""A problem and its place in the data. Lines and columns are worked out only if it is shown."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import reduce
from operator import getitem
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dsdlkit.errors import DataError, LimitError, Safety
from dsdlkit.findings import Excerpt, Rule
from dsdlkit.storage import MissingFileError

if TYPE_CHECKING:
    from dsdlkit_generated.support import Problem

Steps = tuple[str | int, ...]
"""The keys and indices that lead to a value."""

_LONG_WORD = re.compile(r"([^`]{200})[^`]{100,}([^`]{100})")
_FALSE_COLON = re.compile(":[\u00a0\u3000]|：")
_UNSPACED_KEY = re.compile(r"(\$?[^\W\d][\w-]*):(?![\s:/\\])([^\s`,}]+)")
_TEXT_FOR_MAPPING = re.compile("a mapping.*found the text `(.*)")


@dataclass(frozen=True, slots=True)
class Place:
    file: Path
    steps: Steps = ()
    sample: int | None = None
    """The index, within the file, of the sample that `steps` starts from."""
    on_key: bool = False

    def __truediv__(self, step: str | int) -> "Place":
        return Place(self.file, (*self.steps, step), self.sample)

    def below(self, steps: Steps) -> "Place":
        return Place(self.file, (*self.steps, *steps), self.sample)

    @property
    def key(self) -> "Place":
        return replace(self, on_key=True)


@dataclass(frozen=True, slots=True)
class Fault:
    rule: Rule
    message: str
    place: Place | Excerpt
    """An excerpt stands in where the file could not be parsed."""
    hint: str | None = None
    media_file: str | None = None
    """The image or map that the fault is inside, if it is. `place` then names that file."""
    fix: Safety | None = None

    @property
    def short_message(self) -> str:
        """The message, without the middle of any name that would fill the screen."""
        return _LONG_WORD.sub(r"\1...\2", self.message)

    @classmethod
    def of_problem(cls, problem: "Problem", start: Place, hint: str | None = None) -> "Fault":
        """What a generated validator said about the value at `start`."""
        rule, place = Rule(problem.code), start.below(problem.path)
        if rule in (Rule.MISSING_FIELD, Rule.UNDECLARED_KEY):
            return cls(rule, problem.message, place.key, hint)
        if rule is Rule.WRONG_TYPE and _FALSE_COLON.search(problem.message):
            hint = "a key needs a plain colon and a plain space, not no-break or full-width ones"
        elif rule is Rule.WRONG_TYPE and (found := _TEXT_FOR_MAPPING.search(problem.message)):
            hint = missing_space(found[1]) or hint
        return cls(rule, about(place.steps, problem.message), place, hint)

    @classmethod
    def of_error(cls, error: DataError, place: Place) -> "Fault":
        """Why the file that is named at `place` could not be read."""
        rules = {LimitError: Rule.LIMIT_EXCEEDED, MissingFileError: Rule.FILE_MISSING}
        rule = rules.get(type(error), Rule.FILE_UNREADABLE)
        message = f"`{error.file}`: {error.message}" if error.file else error.message
        return cls(rule, message, place, error.hint)


class UnparsableError(Exception):
    """A file's content cannot be used at all."""

    def __init__(self, fault: Fault) -> None:
        super().__init__(fault)
        self.fault = fault


def about(steps: Steps, message: str) -> str:
    """The message, led by the name of the field that it concerns."""
    keys = [index for index, step in enumerate(steps) if isinstance(step, str)]
    return f"`{dotted(steps[keys[-1] :])}`: {message}" if keys else message


def missing_space(text: str) -> str | None:
    """A hint, if `text` starts like `key:value`, which YAML reads as one word."""
    found = _UNSPACED_KEY.match(text)
    return found and f"a space is missing after the colon: write `{found[1]}: {found[2]}`"


def value_at(data: Any, steps: Iterable[Any]) -> Any:
    """None where the steps lead nowhere, as they may in faulty data."""
    try:
        return reduce(getitem, steps, data)
    except (LookupError, TypeError):
        return None


def blank(data: Any, steps: Steps) -> None:
    """Put None in place of a faulty value, unless something around it is gone already."""
    if (holder := value_at(data, steps[:-1])) is not None:
        holder[steps[-1]] = None


def dotted(steps: Iterable[str | int | None]) -> str:
    """`instances[0].label` or, with None for every index, `instances[].label`."""
    text = ""
    for step in steps:
        text += f".{step}" if isinstance(step, str) else f"[{'' if step is None else step}]"
    return text.removeprefix(".")
