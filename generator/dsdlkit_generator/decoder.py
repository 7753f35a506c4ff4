"""A msgspec decoder that accepts exactly what a node does, in compiled code.

It says only yes or no. A value that it rejects goes to the generated validator, which says why.
Objects come out as dicts without their undeclared keys, and short fixed arrays as tuples.
"""

import math
import operator
from collections.abc import Callable, Mapping, Sequence
from functools import reduce
from typing import Annotated, Any, Literal, NotRequired, TypedDict

import msgspec

from dsdlkit_generator.model import (
    Array,
    Boolean,
    Choice,
    Node,
    Null,
    Number,
    Object,
    String,
    Union,
    reachable,
)

# msgspec compares a number with its bounds as floats, which skip integers from here on.
_EXACT_FLOATS = 2**53


class Decoder:
    """Decodes JSON, or raises `msgspec.ValidationError`.

    `kept` names, for a record, undeclared keys whose values should be decoded as well.
    """

    def __init__(self, node: Node, kept: Mapping[Node, Sequence[str]] | None = None) -> None:
        # msgspec takes one array type per union, but a polygon is a ring or a list of rings.
        # Files keep to one spelling, so each spelling gets a quick decoder of its own. The
        # complete one, which tries each option in turn, is for values that mix them.
        unions = [each for each in reachable(node) if isinstance(each, Union)]
        spellings = max((len(_arrays(union)) for union in unions), default=0)
        self._quick = [_Types(kept or {}, index).decoder(node) for index in range(spellings)]
        self._complete = _Types(kept or {}, None).decoder(node)

    def decode(self, data: bytes | memoryview) -> Any:
        for index, decoder in enumerate(self._quick):
            try:
                value = decoder.decode(data)
            except msgspec.ValidationError:
                continue
            if index:
                self._quick.insert(0, self._quick.pop(index))
            return value
        return self._complete.decode(data)


class _Converted(type):
    """Stands for a node that msgspec has no type for. Its `convert` gets the untyped value."""

    convert: Callable[[Any], Any]

    def __instancecheck__(cls, instance: Any) -> bool:
        return True


def _converted(convert: Callable[[Any], Any]) -> Any:
    return _Converted("Converted", (), {"convert": staticmethod(convert)})


def _hook(target: Any, value: Any) -> Any:
    return target.convert(value)


def _convert(value: Any, target: Any) -> Any:
    return msgspec.convert(value, target, dec_hook=_hook)


def _arrays(union: Union) -> list[Node]:
    return [option for option in union.flat_options if isinstance(option, Array)]


class _Types:
    def __init__(self, kept: Mapping[Node, Sequence[str]], spelling: int | None) -> None:
        self.kept = kept
        self.spelling = spelling
        self.known: dict[Node, Any] = {}

    def decoder(self, node: Node) -> msgspec.json.Decoder[Any]:
        return msgspec.json.Decoder(self.of(node), dec_hook=_hook)

    def of(self, node: Node) -> Any:
        node = node.resolved
        if node not in self.known:
            self.known[node] = self.build(node)
        return self.known[node]

    def build(self, node: Node) -> Any:
        match node:
            case Null():
                return type(None)
            case Boolean():
                return bool
            case Number():
                return _number(node)
            case String():
                return Annotated[str, _lengths(node, pattern=node.pattern)]
            case Choice():
                return _choice(node)
            case Array():
                return self.array(node)
            case Object():
                return self.object(node)
            case Union():
                return self.union(node)
        return Any

    def array(self, node: Array) -> Any:
        if node.fixed_items is not None:
            return tuple.__class_getitem__(tuple(map(self.of, node.fixed_items)))
        if not node.prefix:
            return Annotated[list.__class_getitem__(self.of(node.rest)), _lengths(node)]
        outline = Annotated[list[Any], _lengths(node)]
        prefix, rest = dict(enumerate(map(self.of, node.prefix))), self.of(node.rest)

        def convert(value: Any) -> list[Any]:
            items = enumerate(_convert(value, outline))
            return [_convert(item, prefix.get(index, rest)) for index, item in items]

        return _converted(convert)

    def object(self, node: Object) -> Any:
        length = msgspec.Meta(min_length=node.min_length)
        others = self.of(node.others) if node.others else Any
        if not node.properties and not node.closed:
            return Annotated[dict.__class_getitem__((str, others)), length]
        fields: dict[str, Any] = dict.fromkeys(self.kept.get(node, ()), NotRequired[Any])
        for item in node.properties:
            value_type = self.of(item.node)
            fields[item.name] = value_type if item.required else NotRequired[value_type]
        # msgspec matches keys against each name's cached UTF-8 form, but leaves that cache empty
        # for a name outside ASCII, which then never matches. Encoding the names fills it.
        msgspec.json.encode(list(fields))
        record = TypedDict("Record", fields)  # type: ignore[misc]
        if node.is_record and not node.closed and not node.min_length:
            return record
        outline, declared = Annotated[dict[str, Any], length], {p.name for p in node.properties}

        def convert(value: Any) -> Any:
            undeclared = _convert(value, outline).keys() - declared
            if undeclared and node.closed:
                raise ValueError("a key is not allowed")
            kept = undeclared if node.others else ()
            return {key: _convert(value[key], others) for key in kept} | _convert(value, record)

        return _converted(convert)

    def union(self, node: Union) -> Any:
        options, arrays = node.flat_options, _arrays(node)
        if self.spelling is not None and arrays:
            chosen = arrays[min(self.spelling, len(arrays) - 1)]
            options = [each for each in options if each is chosen or each not in arrays]
        types = [self.of(option) for option in options]
        if Any in types:
            return Any
        if _can_be_united(options) and not any(isinstance(t, _Converted) for t in types):
            return reduce(operator.or_, types)

        def convert(value: Any) -> Any:
            for option in types[:-1]:
                try:
                    return _convert(value, option)
                except msgspec.ValidationError:
                    continue
            return _convert(value, types[-1])

        return _converted(convert)


def _can_be_united(options: list[Node]) -> bool:
    """msgspec tells options apart by JSON type alone, and crashes on a tuple beside a bound."""
    families = set(map(_family, options))
    has_tuple = any(isinstance(each, Array) and each.fixed_items is not None for each in options)
    return len(families) == len(options) and (not has_tuple or families <= {Array, Null})


def _family(node: Node) -> type:
    if isinstance(node, Choice):
        return String if isinstance(node.values[0], str) else Number
    return type(node)


def _lengths(node: String | Array, **more: Any) -> msgspec.Meta:
    return msgspec.Meta(min_length=node.min_length or None, max_length=node.max_length, **more)


def _choice(node: Choice) -> Any:
    if isinstance(node.values[0], str):
        return Literal[node.values]
    return _number_where(lambda number: number in node.values)


def _number(node: Number) -> Any:
    stated = {
        "ge": node.minimum,
        "le": node.maximum,
        "gt": node.exclusive_minimum,
        "lt": node.exclusive_maximum,
    }
    bounds: dict[str, Any] = {key: bound for key, bound in stated.items() if bound is not None}
    both_on_one_side = {"ge", "gt"} <= bounds.keys() or {"le", "lt"} <= bounds.keys()
    is_native = not both_on_one_side and all(abs(b) < _EXACT_FLOATS for b in bounds.values())
    if is_native and not node.integer:
        return Annotated[float, msgspec.Meta(**bounds)]
    if is_native and all(type(bound) is int for bound in bounds.values()):
        # To JSON Schema, 3.0 is an integer.
        whole_float = Annotated[float, msgspec.Meta(multiple_of=1, **bounds)]
        return Annotated[int, msgspec.Meta(**bounds)] | whole_float
    return _number_where(
        lambda number: (
            (not node.integer or number == math.floor(number))
            and all(getattr(operator, test)(number, bound) for test, bound in bounds.items())
        )
    )


def _number_where(is_allowed: Callable[[float], bool]) -> Any:
    def convert(value: Any) -> Any:
        if not is_allowed(_convert(value, int | float)):
            raise ValueError("the number is not allowed")
        return value

    return _converted(convert)
