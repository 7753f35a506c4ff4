"""Gives type expressions their meaning: looks names up, binds parameters, checks arguments."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

from dsdlkit.errors import LimitError, Safety
from dsdlkit.findings import Rule
from dsdlkit.language.documents import Definition, schema_file_of
from dsdlkit.language.domains import Domain
from dsdlkit.language.expressions import Expression, ExpressionError, Value, Variable, parse_type
from dsdlkit.language.faults import Fault, Place, about
from dsdlkit.language.spec import Role, Spec
from dsdlkit.language.types import ANY, Field, FieldType, ListType, StructType, Type
from dsdlkit.limits import TYPE_DEPTH, TYPE_SIZE
from dsdlkit.text import Speller, listing, suggest
from dsdlkit_generator.library import needed_arguments

_OLDER_ARGUMENTS = {
    "optional": "list the field under `$optional` instead",
    "is_attr": "it has no effect; remove it",
}


class _Argument(NamedTuple):
    """A value, and where it was written, which is where a wrong one must be corrected."""

    value: Any
    place: Place


_Arguments = Mapping[str, _Argument]
_Composite = TypeVar("_Composite", ListType, StructType)


class Resolver:
    """A fault is recorded and what has it becomes `ANY`, so that the rest can still be checked."""

    def __init__(
        self,
        names: Mapping[str, Definition | Domain],
        spec: Spec,
        faults: list[Fault],
        *,
        has_all_names: bool,
    ) -> None:
        """Without `has_all_names`, an import failed, which explains a name that is unknown."""
        self._names = names
        self._spec = spec
        self._faults = faults
        self._has_all_names = has_all_names
        self._instances: dict[tuple[Any, ...], StructType] = {}
        self._open: list[Definition] = []
        self._fields_bound = 0

    @cached_property
    def _speller(self) -> Speller:
        return Speller([*self._names, *self._spec.field_types])

    @cached_property
    def _modes(self) -> set[str]:
        """A struct may pass a bare mode on to a field, so these words are not unknown names."""
        parameters = map(self._spec.parameters_of, self._spec.field_types)
        return {mode for own in parameters for p in own.values() for mode in p.get("choices", ())}

    def written_type(self, written: Any, place: Place) -> Type:
        """The type that is written outside any struct, such as `sample-type`."""
        try:
            return self._field("", written, place, {}).type
        except LimitError as error:
            return self._give_up(error, place)

    def generic_struct(self, definition: Definition) -> Type:
        """A struct with its parameters left unbound."""
        unbound = {name: _Argument(ANY, definition.place) for name in definition.parameters}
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

    def _fail(
        self,
        rule: Rule,
        message: str,
        place: Place,
        hint: str | None = None,
        fix: Safety | None = None,
    ) -> Type:
        self._faults.append(Fault(rule, about(place.steps, message), place, hint, fix=fix))
        return ANY

    def _field(self, name: str, written: Any, place: Place, bindings: _Arguments) -> Field:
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

    def _type(self, expression: Expression, place: Place, bindings: _Arguments) -> Type:
        name, named_at = expression.name, _place_of(expression, "$type", place)
        if name in self._spec.field_types:
            return self._built_in(expression, place, named_at, bindings)
        definition = self._names.get(name)
        if definition is None:
            hint = self._speller.suggest(name) or self._import_hint(name)
            message = f"`{name}` is not a type or a class domain"
            is_news = self._has_all_names or hint
            return self._fail(Rule.UNKNOWN_TYPE, message, named_at, hint) if is_news else ANY
        if isinstance(definition, Domain):
            message, hint = f"`{name}` is a class domain, not a type", f"write `Label[dom={name}]`"
            return self._fail(Rule.UNKNOWN_TYPE, message, named_at, hint)
        if definition.body is None:
            return ANY
        needed = definition.parameters
        given = self._arguments(expression, {key: key for key in needed}, needed, place, bindings)
        return self._struct(definition, {key: given[key] for key in needed}, named_at)

    def _struct(self, definition: Definition, bindings: _Arguments, used_at: Place) -> Type:
        body, place = definition.body, definition.place
        if body is None:
            return ANY
        if any(each is definition for each in self._open):
            names = [each.key for each in self._open[self._open.index(definition) :]]
            message = f"`{definition.key}` contains itself: {' -> '.join([*names, names[0]])}"
            return self._fail(Rule.RECURSIVE_STRUCT, message, used_at)
        key = (place, *((type(each.value), each.value) for each in bindings.values()))
        if key not in self._instances:
            # Structs that are only arguments add nothing to a type's size, yet take time to bind.
            self._fields_bound = len(body["$fields"]) + (self._fields_bound if self._open else 0)
            self._open.append(definition)
            TYPE_DEPTH.check(len(self._open), f"`{self._open[0].key}`")
            TYPE_SIZE.check(self._fields_bound, f"`{self._open[0].key}`")
            fields = tuple(self._fields(body, place, bindings))
            self._open.pop()
            file = schema_file_of(definition, self._spec)
            self._instances[key] = _limited(StructType(definition.key, fields, self._spec, file))
        return self._instances[key]

    def _fields(self, body: dict[str, Any], place: Place, bindings: _Arguments) -> Iterable[Field]:
        written, optional = body["$fields"], body.get("$optional", [])
        if unknown := [each for each in enumerate(optional) if each[1] not in written]:
            speller = Speller(written)
            for position, name in unknown:
                message = f"`{name}` is not one of the struct's fields"
                where = place / "$optional" / position
                self._fail(Rule.UNKNOWN_OPTIONAL, message, where, speller.suggest(name))
        listed = set(optional)
        for name, type_written in written.items():
            field = self._field(name, type_written, place / "$fields" / name, bindings)
            yield Field(name, field.type, field.optional or name in listed)

    def _built_in(
        self, expression: Expression, place: Place, named_at: Place, bindings: _Arguments
    ) -> Type:
        spec = self._spec
        schema = spec.field_types[expression.name]
        name = str(schema.title)
        if name != expression.name or schema.deprecated:
            hint = f"write `{name}`" if name != expression.name else "its values are not checked"
            message = f"`{expression.name}` is an older type"
            fix: Safety | None = "safe" if name != expression.name else None
            self._fail(Rule.OLDER_SPELLING, message, named_at, hint, fix)
        parameters = spec.parameters_of(name)
        spellings = {
            spelling: key
            for key, parameter in parameters.items()
            for spelling in (key, *parameter.get("otherNames", ()))
        }
        needed = list(needed_arguments(schema))
        values = {key: each["default"] for key, each in parameters.items() if "default" in each}
        given = self._arguments(expression, spellings, needed, place, bindings)
        for key, argument in given.items():
            if argument.value is ANY:
                continue
            if expected := _misfit(parameters[key], argument.value):
                message = (
                    f"the `{key}` of `{name}` must be {expected}, not {_described(argument.value)}"
                )
                self._fail(Rule.INVALID_ARGUMENT, message, argument.place)
                if parameters[key]["takes"] == "choice":
                    return ANY  # Under an unknown mode, nothing is known of the value.
            else:
                values[key] = argument.value
        if spec.roles[name] is Role.LIST:
            element = next((each for each in values.values() if isinstance(each, Type)), ANY)
            return _limited(ListType(element, name, spec))
        return FieldType(name, tuple(sorted(values.items())), spec)

    def _arguments(
        self,
        expression: Expression,
        spellings: Mapping[str, str],
        needed: Sequence[str],
        place: Place,
        bindings: _Arguments,
    ) -> dict[str, _Argument]:
        """The arguments by parameter, with `ANY` for one that is needed but left out."""
        name, has_stray = expression.name, False
        given: dict[str, _Argument] = {}
        for written, value in expression.arguments:
            where = _place_of(expression, written, place)
            key = (
                next(iter(spellings.values()), None) if written is None else spellings.get(written)
            )
            if key is None and written in _OLDER_ARGUMENTS:
                message = f"the argument `{written}` is an older spelling"
                self._fail(Rule.OLDER_SPELLING, message, where, _OLDER_ARGUMENTS[written], "safe")
            elif key is None:
                has_stray = True
                self._fail(
                    Rule.INVALID_ARGUMENT, _no_such_parameter(name, written, spellings), where
                )
            elif key in given:
                hint = "only the first parameter may go without its name"
                self._fail(Rule.INVALID_ARGUMENT, f"`{name}` is given `{key}` twice", where, hint)
            else:
                given[key] = self._evaluate(value, where, bindings, key not in needed)
        missing = [key for key in needed if key not in given]
        # A stray argument is most likely the missing one, misspelled.
        for key in missing[has_stray:]:
            message = f"`{name}` needs the argument `{key}`"
            self._fail(Rule.MISSING_ARGUMENT, message, place, self._argument_hint(name, key))
        return given | dict.fromkeys(missing, _Argument(ANY, place))

    def _import_hint(self, name: str) -> str | None:
        roots = self._spec.libraries.values()
        found = dict.fromkeys(f"`{root.library_name}`" for root in roots if root.title == name)
        return f"list {' or '.join(found)} under `$import`" if found else None

    def _argument_hint(self, name: str, key: str) -> str:
        if self._spec.parameters_of(name).get(key, {}).get("takes") != "domains":
            return f"write `{name}[{key}=...]`"
        domains = [each.name for each in self._names.values() if isinstance(each, Domain)]
        first, *others = domains[:2] or ["Domain"]
        several = f" or, for several, `{name}[{key}=[{first}, {others[0]}]]`" if others else ""
        return f"write `{name}[{key}={first}]`{several}; values like `{first}::name` stay valid"

    def _evaluate(
        self, value: Value, place: Place, bindings: _Arguments, as_text: bool
    ) -> _Argument:
        result: Any = value
        match value:
            case Variable(name) if name in bindings:
                return bindings[name]
            case Variable(name):
                hint = suggest(f"${name}", (f"${each}" for each in bindings))
                if f"${name}" in bindings:
                    hint = "list it under `$params` without the `$`"
                message = f"`${name}` is not among the `$params` of an enclosing struct"
                result = self._fail(Rule.UNBOUND_PARAMETER, message, place, hint)
            case Expression(name, ()) if as_text or (
                name in self._modes and name not in self._names
            ):
                result = name
            case Expression(name, ()) if isinstance(self._names.get(name), Domain):
                result = self._names[name]
            case Expression():
                result = self._type(value, place, bindings)
            case tuple():
                items = [self._evaluate(item, place, bindings, False).value for item in value]
                # No parameter takes a list of lists, and their content could double at each struct.
                flat = tuple(() if isinstance(item, tuple) else item for item in items)
                result = ANY if any(item is ANY for item in items) else flat
        return _Argument(result, place)


def respelled(type_: Expression, spec: Spec, definitions: Mapping[str, Any]) -> Expression:
    """The same type without older names and arguments. `definitions` has the structs' bodies."""
    if schema := spec.field_types.get(type_.name):
        name, own = str(schema.title), set(spec.parameters_of(str(schema.title)))
    else:
        name, own = type_.name, set(definitions.get(type_.name, {}).get("$params", ()))
    arguments = tuple(
        (key, respelled(value, spec, definitions) if isinstance(value, Expression) else value)
        for key, value in type_.arguments
        if key in own or key not in _OLDER_ARGUMENTS
    )
    return Expression(name, arguments)


def _place_of(expression: Expression, key: str | None, place: Place) -> Place:
    """Where an argument is written. In a mapping, it is under its own key or else in `$type`."""
    if not expression.keys:
        return place
    return place / (key if key and key in expression.keys else "$type")


def _no_such_parameter(name: str, written: str | None, spellings: Mapping[str, str]) -> str:
    if written is None:
        return f"`{name}` takes no arguments"
    known = listing([f"`{each}`" for each in dict.fromkeys(spellings.values())])
    return f"`{name}` has no parameter `{written}`; it takes {known or 'none'}"


def _limited(composite: _Composite) -> _Composite:
    TYPE_DEPTH.check(composite.depth, "the type")
    TYPE_SIZE.check(composite.size, "the type")
    return composite


def _misfit(parameter: Mapping[str, Any], value: Any) -> str | None:
    """What a parameter takes, if it does not take this value."""
    choices = parameter.get("choices", ())
    several = value if isinstance(value, tuple) and value else (value,)
    fits, expected = {
        "type": (isinstance(value, Type), "a type"),
        "domain": (isinstance(value, Domain), "a class domain"),
        "domains": (all(isinstance(each, Domain) for each in several), "a class domain"),
        "choice": (value in choices, " or ".join(f"`{each}`" for each in choices)),
        "boolean": (isinstance(value, bool), "true or false"),
        "integer": (type(value) is int, "an integer"),
        "string": (isinstance(value, str), "a string"),
    }[parameter["takes"]]
    return None if fits else expected


def _described(value: Any) -> str:
    if isinstance(value, Domain):
        return f"the class domain `{value.name}`"
    if isinstance(value, Type):
        return f"the type `{value}`"
    if isinstance(value, str):
        return f"the text `{value}`"
    return "a list" if isinstance(value, tuple) else str(value)
