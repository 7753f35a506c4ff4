"""The syntax of type expressions, such as `List[Entry[cdom=$cdom], ordered=True]`."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from dsdlkit.limits import TYPE_DEPTH

_TOKEN = re.compile(r"""\s*+(?:("[^"]*"|'[^']*'|[][=,]|\$?[^][=,$"'\s]+)|(\S))""")
_NUMBER = re.compile(r"[-+]?(?:\d{1,18}(\.\d*)?|(\.\d+))([eE][-+]?\d+)?", re.ASCII)
_BOOLEANS = {"true": True, "True": True, "false": False, "False": False}
_PUNCTUATION = {"[", "]", "=", ",", ""}


class ExpressionError(ValueError):
    """The text is not a type expression."""


@dataclass(frozen=True, slots=True)
class Variable:
    """`$cdom`."""

    name: str


@dataclass(frozen=True, slots=True)
class Expression:
    """A name with any arguments. A bare name may yet prove to be a domain or a mode."""

    name: str
    arguments: "tuple[tuple[str | None, Value], ...]" = ()
    keys: frozenset[str] = field(default=frozenset(), compare=False)
    """Of a type that is written as a mapping, the keys: each has a line of its own."""

    def __str__(self) -> str:
        given = (f"{key}=" * bool(key) + _as_text(value) for key, value in self.arguments)
        return self.name + f"[{', '.join(given)}]" * bool(self.arguments)


Value = Expression | Variable | str | float | bool | tuple[Any, ...]


def parse_type(written: str | dict[str, Any]) -> Expression:
    """Parse either spelling of a type: text, or a mapping with `$type`."""
    value = _from_data(written, 0) if isinstance(written, dict) else _Parser(written, 0).whole()
    if not isinstance(value, Expression):
        raise ExpressionError("expected the name of a type")
    return value


def _as_text(value: Value) -> str:
    if isinstance(value, Variable):
        return f"${value.name}"
    if isinstance(value, tuple):
        return f"[{', '.join(map(_as_text, value))}]"
    if isinstance(value, str):
        return f"'{value}'" if '"' in value else f'"{value}"'
    return str(value)


def _from_data(data: Any, depth: int) -> Value:
    TYPE_DEPTH.check(depth, "the type")
    if isinstance(data, list):
        return tuple(_from_data(item, depth + 1) for item in data)
    if isinstance(data, dict) and isinstance(data.get("$type"), str):
        head = parse_type(data["$type"])
        given = ((key, _from_data(data[key], depth + 1)) for key in data if key != "$type")
        return Expression(head.name, (*head.arguments, *given), frozenset(data))
    if isinstance(data, str):
        try:
            return _Parser(data, depth).whole()
        except ExpressionError:
            return data  # YAML has taken the quotes off a string such as "%Y %m".
    if isinstance(data, int | float):
        return data
    raise ExpressionError("an argument must be a type, a name, a string, a number or a list")


def _tokens(text: str) -> Iterator[str]:
    for token in _TOKEN.finditer(text.rstrip()):
        if stray := token.group(2):
            raise ExpressionError(f"unexpected `{stray}`")
        yield token.group(1)


class _Parser:
    """It looks two tokens ahead. Past the end of the text, a token is empty."""

    def __init__(self, text: str, depth: int) -> None:
        self.depth = depth
        self.rest = _tokens(text)
        self.token, self.following = next(self.rest, ""), next(self.rest, "")

    def advance(self) -> str:
        taken, self.token, self.following = self.token, self.following, next(self.rest, "")
        return taken

    def whole(self) -> Value:
        value = self.value()
        self.expect("", "the end")
        return value

    def take(self, token: str) -> bool:
        if self.token != token:
            return False
        self.advance()
        return True

    def expect(self, token: str, description: str) -> None:
        if not self.take(token):
            raise self.unexpected(description)

    def unexpected(self, description: str) -> ExpressionError:
        found = f"`{self.token}`" if self.token else "the end"
        return ExpressionError(f"expected {description}, found {found}")

    def value(self) -> Value:
        if self.take("["):
            return tuple(value for _, value in self.bracketed(named=False))
        if self.token in _PUNCTUATION:
            raise self.unexpected("a name or a value")
        word = self.advance()
        if word[0] in "\"'":
            return word[1:-1]
        if word[0] == "$":
            return Variable(word[1:])
        if number := _NUMBER.fullmatch(word):
            return float(word) if number.lastindex else int(word)
        if word in _BOOLEANS:
            return _BOOLEANS[word]
        return Expression(word, self.bracketed(named=True) if self.take("[") else ())

    def bracketed(self, *, named: bool) -> tuple[tuple[str | None, Value], ...]:
        self.depth += 1
        TYPE_DEPTH.check(self.depth, "the type")
        items: list[tuple[str | None, Value]] = []
        while not items or self.take(","):
            name = None
            if named and self.following == "=" and self.token not in _PUNCTUATION:
                name = self.advance()
                self.advance()
            items.append((name, self.value()))
        self.expect("]", "`,` or `]`")
        self.depth -= 1
        return tuple(items)
