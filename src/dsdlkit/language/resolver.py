"""Gives type expressions their meaning: looks names up, binds parameters, checks arguments."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from dsdlkit.errors import LimitError
from dsdlkit.findings import Rule
from dsdlkit.language.catalogue import LIBRARY, canonical, field_types, libraries, parameters_of
from dsdlkit.language.documents import Definition
from dsdlkit.language.domains import Domain
from dsdlkit.language.expressions import Expression, ExpressionError, Value, Variable, parse_type
from dsdlkit.language.faults import Fault, Place
from dsdlkit.language.types import ANY, Field, FieldType, ListType, StructType, Type
from dsdlkit.limits import TYPE_DEPTH, TYPE_SIZE
from dsdlkit.text import listing, suggest
from dsdlkit_generator.model import reachable

_OLDER_ARGUMENTS = {
    "optional": "list the field under `$optional` instead",
    "is_attr": "it has no effect; remove it",
}
_EXPECTED = {
    "type": "a type",
    "domain": "a class domain",
    "domains": "a class domain",
    "boolean": "true or false",
    "integer": "an integer",
    "string": "a string",
}


@dataclass(frozen=True)
class _Argument:
    """A value, and where it was written, which is where a wrong one must be corrected."""

    value: Any
    place: Place


Bindings = Mapping[str, _Argument]
_Composite = TypeVar("_Composite", ListType, StructType)


class Resolver:
    """A fault is recorded and what has it becomes `ANY`, so that the rest can still be checked."""

    def __init__(self, names: Mapping[str, Definition | Domain], faults: list[Fault]) -> None:
        self._names = names
        self._faults = faults
        self._instances: dict[tuple[Any, ...], StructType] = {}
        self._open: list[Definition] = []

    def written_type(self, written: Any, place: Place) -> Type:
        """The type that is written outside any struct, such as `sample-type`."""
        try:
            return self._field("", written, place, {}).type
        except LimitError as error:
            return self._give_up(error, place)

    def generic_struct(self, definition: Definition) -> Type:
        """A struct with its parameters left unbound."""
        unbound = {name: _Argument(ANY, definition.place) for name in _parameters(definition)}
        try:
            return self._struct(definition, unbound, definition.place.key)
        except LimitError as error:
            return self._give_up(error, definition.place.key)

    def _give_up(self, error: LimitError, place: Place) -> Type:
        # Each further struct could take as long to reach the limit, so none is tried.
        self._open.clear()
        self._faults.append(Fault.of_error(error, place))
        self._names = {name: Definition(name, None, place) for name in self._names}
        return ANY

    def _fail(self, rule: Rule, message: str, place: Place, hint: str | None = None) -> Type:
        self._faults.append(Fault(rule, message, place, hint))
        return ANY

    def _field(self, name: str, written: Any, place: Place, bindings: Bindings) -> Field:
        try:
            expression = None if written is None else parse_type(written)
        except ExpressionError as error:
            shown = written if isinstance(written, str) else written["$type"]
            self._fail(Rule.TYPE_SYNTAX, f"the type `{shown}` is malformed: {error}", place)
            expression = None
        if expression is None:
            return Field(name, ANY, optional=True)
        resolved = self._type(expression, place, bindings)
        return Field(name, resolved, resolved is ANY or ("optional", True) in expression.arguments)

    def _type(self, expression: Expression, place: Place, bindings: Bindings) -> Type:
        name = expression.name
        if name in field_types():
            return self._built_in(expression, place, bindings)
        definition = self._names.get(name)
        if definition is None:
            hint = suggest(name, [*self._names, *field_types()]) or _import_hint(name)
            message = f"`{name}` is not a type or a class domain"
            return self._fail(Rule.UNKNOWN_TYPE, message, place, hint)
        if isinstance(definition, Domain):
            message, hint = f"`{name}` is a class domain, not a type", f"write `Label[dom={name}]`"
            return self._fail(Rule.UNKNOWN_TYPE, message, place, hint)
        if definition.body is None:
            return ANY
        parameters = _parameters(definition)
        given = self._arguments(expression, {each: each for each in parameters}, place, bindings)
        self._require(name, parameters, given, place)
        return self._struct(definition, {each: given[each] for each in parameters}, place)

    def _struct(self, definition: Definition, bindings: Bindings, used_at: Place) -> Type:
        body, place = definition.body, definition.place
        if body is None:
            return ANY
        if any(each is definition for each in self._open):
            names = [each.key for each in self._open[self._open.index(definition) :]]
            message = f"`{definition.key}` contains itself: {' -> '.join([*names, names[0]])}"
            return self._fail(Rule.RECURSIVE_STRUCT, message, used_at)
        key = (place, *((type(each.value), each.value) for each in bindings.values()))
        if key not in self._instances:
            self._open.append(definition)
            TYPE_DEPTH.check(len(self._open), f"`{self._open[0].key}`")
            fields = tuple(self._fields(body, place, bindings))
            self._open.pop()
            self._instances[key] = _limited(
                StructType(definition.key, fields, _schema_file(definition))
            )
        return self._instances[key]

    def _fields(self, body: dict[str, Any], place: Place, bindings: Bindings) -> Iterable[Field]:
        written, optional = body["$fields"], body.get("$optional", [])
        for position, name in enumerate(optional):
            if name not in written:
                message = f"`$optional` lists `{name}`, which is not one of the struct's fields"
                where = place / "$optional" / position
                self._fail(Rule.UNKNOWN_OPTIONAL, message, where, suggest(name, written))
        listed = set(optional)
        for name, type_written in written.items():
            field = self._field(name, type_written, place / "$fields" / name, bindings)
            yield Field(name, field.type, field.optional or name in listed)

    def _built_in(self, expression: Expression, place: Place, bindings: Bindings) -> Type:
        schema = field_types()[expression.name]
        name, parameters = str(schema.title), parameters_of(expression.name)
        if name != expression.name or schema.deprecated:
            hint = f"write `{name}`" if name != expression.name else "its values are not checked"
            self._fail(Rule.OLDER_SPELLING, f"`{expression.name}` is an older type", place, hint)
        spellings = {
            spelling: key
            for key, parameter in parameters.items()
            for spelling in (key, *parameter.get("otherNames", ()))
        }
        given = self._arguments(expression, spellings, place, bindings)
        needed = [
            key for key in parameters if parameters[key]["takes"] in ("type", "domain", "domains")
        ]
        self._require(name, needed, given, place)
        values = {key: each["default"] for key, each in parameters.items() if "default" in each}
        for key, argument in given.items():
            if argument.value is not ANY and self._fits(name, key, argument):
                values[key] = argument.value
            elif parameters[key]["takes"] == "choice" and argument.value is not ANY:
                return ANY  # Under an unknown mode, nothing is known of the value.
        if name == "List":
            return _limited(ListType(values.get("etype", ANY)))
        return FieldType(name, tuple(sorted(values.items())))

    def _arguments(
        self, expression: Expression, names: Mapping[str, str], place: Place, bindings: Bindings
    ) -> dict[str, _Argument]:
        """The arguments by parameter. `names` has the parameter for each accepted spelling."""
        given: dict[str, _Argument] = {}
        for written, value in expression.arguments:
            key = next(iter(names.values()), None) if written is None else names.get(written)
            if key is None and written in _OLDER_ARGUMENTS:
                message = f"the argument `{written}` is an older spelling"
                self._fail(Rule.OLDER_SPELLING, message, place, _OLDER_ARGUMENTS[written])
            elif key is None:
                known = listing([f"`{each}`" for each in dict.fromkeys(names.values())])
                message = f"`{expression.name}` has no parameter" + f" `{written}`" * bool(written)
                self._fail(Rule.INVALID_ARGUMENT, message, place, f"it takes {known or 'none'}")
            elif key in given:
                message = f"`{expression.name}` is given `{key}` twice"
                hint = "only the first parameter may go without its name"
                self._fail(Rule.INVALID_ARGUMENT, message, place, hint)
            else:
                as_text = _takes_text(expression.name, key)
                given[key] = self._evaluate(value, place, bindings, as_text)
        return given

    def _require(
        self, name: str, needed: Sequence[str], given: dict[str, _Argument], place: Place
    ) -> None:
        for key in needed:
            if key not in given:
                message, hint = f"`{name}` needs the argument `{key}`", f"write `{name}[{key}=...]`"
                given[key] = _Argument(
                    self._fail(Rule.MISSING_ARGUMENT, message, place, hint), place
                )

    def _evaluate(self, value: Value, place: Place, bindings: Bindings, as_text: bool) -> _Argument:
        result: Any = value
        match value:
            case Variable(name) if name in bindings:
                return bindings[name]
            case Variable(name):
                hint = suggest(f"${name}", (f"${each}" for each in bindings))
                message = f"`${name}` is not among the `$params` of an enclosing struct"
                result = self._fail(Rule.UNBOUND_PARAMETER, message, place, hint)
            case Expression(name, ()) if as_text or (name in _modes() and name not in self._names):
                result = name
            case Expression(name, ()) if isinstance(self._names.get(name), Domain):
                result = self._names[name]
            case Expression():
                result = self._type(value, place, bindings)
            case tuple():
                items = tuple(self._evaluate(item, place, bindings, False).value for item in value)
                result = ANY if any(item is ANY for item in items) else items
        return _Argument(result, place)

    def _fits(self, name: str, key: str, argument: _Argument) -> bool:
        parameter, value = parameters_of(name)[key], argument.value
        takes, choices = parameter["takes"], parameter.get("choices", ())
        domains = value if takes == "domains" and isinstance(value, tuple) else (value,)
        fits = {
            "type": isinstance(value, Type),
            "domain": isinstance(value, Domain),
            "domains": all(isinstance(each, Domain) for each in domains) and bool(domains),
            "choice": value in choices,
            "boolean": isinstance(value, bool),
            "integer": type(value) is int,
            "string": isinstance(value, str),
        }[takes]
        if not fits:
            expected = _EXPECTED.get(takes) or " or ".join(f"`{each}`" for each in choices)
            found = "a list" if isinstance(value, tuple) else f"`{getattr(value, 'name', value)}`"
            message = f"the `{key}` of `{name}` must be {expected}, not {found}"
            self._fail(Rule.INVALID_ARGUMENT, message, argument.place)
        return bool(fits)


def _parameters(definition: Definition) -> list[str]:
    return list(dict.fromkeys((definition.body or {}).get("$params", ())))


def _limited(composite: _Composite) -> _Composite:
    TYPE_DEPTH.check(composite.depth, "the type")
    TYPE_SIZE.check(composite.size, "the type")
    return composite


def _takes_text(type_name: str, key: str) -> bool:
    """Whether a bare word given for this parameter is just that word."""
    is_built_in = type_name in field_types()
    return is_built_in and parameters_of(type_name)[key]["takes"] in ("choice", "string")


def _modes() -> set[str]:
    """A struct may pass a bare mode on to a field, so these words are not unknown names."""
    parameters = (each for name in field_types() for each in parameters_of(name).values())
    return {choice for parameter in parameters for choice in parameter.get("choices", ())}


def _import_hint(name: str) -> str | None:
    found = dict.fromkeys(f"`{r.library_name}`" for r in libraries().values() if r.title == name)
    return f"list {' or '.join(found)} under `$import`" if found else None


def _schema_file(definition: Definition) -> str | None:
    if definition.place.file.parent != LIBRARY:
        return None
    used = reachable(libraries()[definition.place.file.stem])
    roots = (node for node in used if node is canonical().files[node.file])
    return next((root.file for root in roots if root.name == definition.key), None)
