"""A msgspec decoder that clears valid values in compiled code.

It is sound, and no more: what it takes is valid, but what it refuses has to go to the generated
validator, which may yet take it. msgspec's types state a node's shape. Whatever else a node says is
handed to that validator too, but only for the value concerned.

Records come out as dicts without their undeclared keys, and short fixed arrays as tuples.
"""

import operator
from collections.abc import Callable, Mapping, Sequence
from functools import reduce
from typing import Annotated, Any, Literal, NotRequired, TypedDict

import msgspec

from dsdlkit_generator.keywords import LIMITS
from dsdlkit_generator.model import ANYTHING, Node, reachable

# msgspec compares a number with its bounds as floats, which skip integers from here on.
_EXACT_FLOATS = 2**53
# `typing` goes through all values of a `Literal` many times, for seconds if they are a domain's.
_LONGEST_LITERAL = 2000
_BOUNDS = {">=": "ge", "<=": "le", ">": "gt", "<": "lt"}
_SCALARS = {"any": Any, "null": type(None), "boolean": bool}


class FastDecoder:
    """Decodes JSON, or raises `msgspec.ValidationError`.

    `kept` names, for a record, undeclared keys whose values should be decoded as well.
    """

    def __init__(self, node: Node, kept: Mapping[Node, Sequence[str]] | None = None) -> None:
        # msgspec takes one array type per union, but a polygon is a ring or a list of rings.
        # Files keep to one spelling, so each spelling gets a decoder of its own.
        unions = (each for each in reachable(node) if each.form == "union")
        spellings = max([1, *(len(_arrays(union)) for union in unions)])
        types = (_Types(kept or {}, index).of(node) for index in range(spellings))
        self._decoders = [msgspec.json.Decoder(each, dec_hook=_hook) for each in types]

    def decode(self, data: bytes | memoryview) -> Any:
        decoders = self._decoders
        try:
            return decoders[0].decode(data)
        except msgspec.ValidationError:
            for index in range(1, len(decoders)):
                try:
                    value = decoders[index].decode(data)
                except msgspec.ValidationError:
                    continue
                self._decoders = decoders[index:] + decoders[:index]
                return value
            raise


class _Validated(type):
    """Stands for what msgspec has no type for. Its `convert` gets the untyped value."""

    convert: Callable[[Any], Any]

    def __instancecheck__(cls, instance: Any) -> bool:
        return True


def _hook(target: Any, value: Any) -> Any:
    return target.convert(value)


def _validated(node: Node, shape: Any = Any, *, keeps_keys: bool = False) -> Any:
    """A value that the generated validator finds to fit `node`, converted to `shape`."""

    def convert(value: Any) -> Any:
        from dsdlkit_generator.python.modules import validator_of  # Slow, and seldom needed.

        converted = msgspec.convert(value, shape, dec_hook=_hook)
        if any(problem.is_error for problem in validator_of(node)(value)):
            raise ValueError("the value does not fit its schema")
        return value | converted if keeps_keys else converted

    return _Validated("Validated", (), {"convert": staticmethod(convert)})


def _has_many_names(node: Node) -> bool:
    is_long = node.form == "choice" and len(node.values) > _LONGEST_LITERAL
    return is_long and not node.extras and node.types == ("string",)


def _named_or(names: frozenset[str], shape: Any) -> Any:
    def convert(value: Any) -> Any:
        is_named = isinstance(value, str) and value in names
        return value if is_named else msgspec.convert(value, shape, dec_hook=_hook)

    return _Validated("Named", (), {"convert": staticmethod(convert)})


def _arrays(union: Node) -> list[Node]:
    return [option for option in union.flat_options if option.form == "array"]


class _Types:
    def __init__(self, kept: Mapping[Node, Sequence[str]], spelling: int) -> None:
        self.kept, self.spelling = kept, spelling
        self.known: dict[Node, Any] = {}

    def of(self, node: Node) -> Any:
        node = node.resolved
        if node not in self.known:
            self.known[node] = _validated(node)  # This stands wherever the node recurs.
            if node.is_record:
                self.known[node] = self.record(node)
            elif (shape := self.shape(node)) is not None:
                extras = node.derived({"allOf": [each for _, each in node.extras]})
                self.known[node] = _validated(extras, shape) if node.extras else shape
        return self.known[node]

    def shape(self, node: Node) -> Any:
        """None if msgspec cannot state it."""
        limits = {str(LIMITS[key].limit): bound for key, bound in node.limits.items()}
        if any(abs(bound) >= _EXACT_FLOATS for bound in limits.values()):
            return None
        match node.form:
            case "number" | "integer":
                return _number(node.form, limits)
            case "choice" if {*map(type, node.values)} == {str}:
                return Literal[tuple(node.values)]
            case "union":
                return self.union(_spread(node))
            case "array" if node.fixed_items is not None:
                return tuple.__class_getitem__(tuple(map(self.of, node.fixed_items)))
            case "array" if not node.prefix:
                container: Any = list.__class_getitem__(self.of(node.rest))
            case "object" if not node.properties:
                container = dict.__class_getitem__((str, self.of(node.others or ANYTHING)))
            case "string":
                container = str
            case form:
                return _SCALARS.get(form)
        lengths = msgspec.Meta(min_length=limits.get(">=") or None, max_length=limits.get("<="))
        return Annotated[container, lengths]

    def record(self, node: Node) -> Any:
        fields: dict[str, Any] = dict.fromkeys(self.kept.get(node, ()), NotRequired[Any])
        for item in node.properties:
            value_type = self.of(item.node)
            fields[item.name] = value_type if item.required else NotRequired[value_type]
        # msgspec matches keys against each name's cached UTF-8 form, but leaves that cache empty
        # for a name outside ASCII, which then never matches. Encoding the names fills it.
        msgspec.json.encode(list(fields))
        record = TypedDict("Record", fields)  # type: ignore[misc]
        if not (outline := node.outline).assertions:
            return record
        return _validated(outline, record, keeps_keys=node.speaks_of_other_keys)

    def union(self, options: list[Node]) -> Any:
        """msgspec tells options apart by JSON type alone."""
        if many := next(filter(_has_many_names, options), None):
            others = self.union([each for each in options if each is not many])
            return others and _named_or(frozenset(many.values), others)
        if arrays := [each for each in options if each.form == "array"]:
            chosen = arrays[min(self.spelling, len(arrays) - 1)]
            options = [each for each in options if each is chosen or each not in arrays]
        types = list(map(self.of, options))
        kinds = [kind.replace("integer", "number") for each in options for kind in each.types]
        is_nullable = len(options) == 2 and kinds.count("null") == 1 and type(None) in types
        has_tuple = any(each.form == "array" and each.fixed_items is not None for each in options)
        if Any in types:
            return Any
        # It also crashes on a tuple beside a bound.
        is_special = has_tuple or any(isinstance(each, _Validated) for each in types)
        if len(set(kinds)) < len(kinds) or (is_special and len(options) > 1 and not is_nullable):
            return None
        return reduce(operator.or_, types) if types else None


def _spread(union: Node) -> list[Node]:
    """The options, with those of nested unions, unless these say more than their options."""
    options = (option.resolved for option in union.options if option.types)
    return [
        flat
        for each in options
        for flat in (_spread(each) if each.form == "union" and not each.extras else [each])
    ]


def _number(form: str, limits: Mapping[str, float]) -> Any:
    if {">=", ">"} <= limits.keys() or {"<=", "<"} <= limits.keys():
        return None
    bounds: dict[str, Any] = {_BOUNDS[sign]: bound for sign, bound in limits.items()}
    if form == "number":
        return Annotated[float, msgspec.Meta(**bounds)]
    if any(type(bound) is not int for bound in bounds.values()):
        return None
    # To JSON Schema, 3.0 is an integer.
    whole_float = Annotated[float, msgspec.Meta(multiple_of=1, **bounds)]
    return Annotated[int, msgspec.Meta(**bounds)] | whole_float
