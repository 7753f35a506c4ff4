"""Unquoted YAML scalars, read by the type that is expected where they stand.

YAML's own rules would make a class `no` false and a class `007` seven. So a file is first read
as a *draft*, in which an unquoted scalar is still a `str` and a quoted one is `bytes`.
"""

import json
import math
import re
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from dsdlkit_generator.keywords import TYPES
from dsdlkit_generator.model import Node

Reader = Callable[[Any], Any]


def _casings(*words: str) -> list[str]:
    return [form for word in words for form in (word, word.upper(), word.title())]


_NULLS = dict.fromkeys(["", "~", *_casings("null")])
_CONSTANTS = (
    _NULLS | dict.fromkeys(_casings("true"), True) | dict.fromkeys(_casings("false"), False)
)
_BOOLEANS = dict.fromkeys(_casings("true", "yes", "on"), True) | dict.fromkeys(
    _casings("false", "no", "off"), False
)
_NUMBER = re.compile(
    r"([-+]?\d{1,300})|(0x[\da-fA-F]{1,200}|0o[0-7]{1,300})|[-+]?(?:\d++\.?\d*+|\.\d++)(?:[eE][-+]?\d+)?",
    re.ASCII,
)
_FRACTION = re.compile(r"-?(0|[1-9]\d*+)(\.\d++)?([eE][-+]?\d++)?", re.ASCII)
_INDEX = re.compile(r"0|-?[1-9]\d{0,18}", re.ASCII)


def untyped(draft: Any) -> Any:
    """A draft by the core rules of YAML 1.2, for where nothing in particular is expected."""
    if isinstance(draft, str):
        if number := _NUMBER.fullmatch(draft):
            if number.lastindex:
                return int(draft, 10 if number.lastindex == 1 else 0)
            return value if math.isfinite(value := float(draft)) else draft
        return _CONSTANTS.get(draft, draft)
    if isinstance(draft, list):
        return [untyped(item) for item in draft]
    if isinstance(draft, dict):
        return {key: untyped(value) for key, value in draft.items()}
    return draft.decode()


@lru_cache(maxsize=256)
def reader_for(node: Node) -> Reader:
    """A function that turns a draft into the plain data that `node` is to judge."""
    # In DSDL's own keys, what may be text is text: a class `1.10` is not the class `1.1`.
    return _reader([node], {(): untyped}, node.kind == "language")


def _reader(nodes: list[Node], known: dict[tuple[Node, ...], Reader], as_text: bool) -> Reader:
    """For a value of any of the nodes."""
    options = tuple(dict.fromkeys(option for node in nodes for option in node.flat_options))
    if options in known:
        return known[options]
    known[options] = lambda draft: known[options](draft)  # For wherever the value recurs.
    # A schema with no `type` does not ask for text, though it takes it.
    is_open = {each.form for each in options} >= set(TYPES)
    scalar = untyped if is_open else _scalar_reader(options, as_text)
    # Options of one shape, such as a ring and a list of rings, are read as one.
    arrays = [each for each in options if each.form == "array"]
    item = _reader([item for each in arrays for item in (*each.prefix, each.rest)], known, as_text)
    objects = [each for each in options if each.form == "object"]
    declared: dict[str, list[Node]] = {}
    for field in (field for each in objects for field in each.properties):
        declared.setdefault(field.name, []).extend([field.node, *field.conditional])
    fields = {name: _reader(each, known, as_text) for name, each in declared.items()}
    other = _reader([each.others for each in objects if each.others], known, as_text)

    def read(draft: Any) -> Any:
        if isinstance(draft, str):
            return scalar(draft)
        if isinstance(draft, list):
            return [item(each) for each in draft]
        if isinstance(draft, dict):
            return {key: fields.get(key, other)(value) for key, value in draft.items()}
        return draft.decode()

    known[options] = untyped if {scalar, item, other, *fields.values()} == {untyped} else read
    return known[options]


def _scalar_reader(options: tuple[Node, ...], as_text: bool) -> Reader:
    forms = [option.form for option in options]
    listed = [value for each in options if each.form == "choice" for value in each.values]
    names = {name: name for name in listed if isinstance(name, str)}
    if "string" not in forms and not names:
        return _flag if "boolean" in forms else untyped
    if as_text and forms[0] == "string":
        forms = [form for form in forms if form not in ("integer", "number", "boolean")]
    takes_integers = "integer" in forms or "number" in forms
    others = {json.dumps(each): each for each in listed if isinstance(each, bool | int | float)}
    constants = (_NULLS if "null" in forms or None in listed else {"": None}) | others | names
    if "boolean" in forms:
        constants = {key: flag for key, flag in _CONSTANTS.items() if flag is not None} | constants

    def read(text: str) -> Any:
        # A label's index wins over a class that is called `3`, and `007` is no number.
        if takes_integers and _INDEX.fullmatch(text):
            return int(text)
        is_fraction = "number" in forms and _FRACTION.fullmatch(text)
        return untyped(text) if is_fraction else constants.get(text, text)

    return read


def _flag(text: str) -> Any:
    return _BOOLEANS[text] if text in _BOOLEANS else untyped(text)
