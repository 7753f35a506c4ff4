"""What the parameters of the built-in types take."""

from functools import cache
from typing import Any

from dsdlkit.language.catalogue import field_types, parameters_of
from dsdlkit.language.domains import Domain
from dsdlkit.language.types import Type

_NAMES_A_DEFINITION = ("type", "domain", "domains")


def spellings_of(type_name: str) -> dict[str, str]:
    """The parameter that each accepted spelling stands for."""
    return {
        spelling: key
        for key, parameter in parameters_of(type_name).items()
        for spelling in (key, *parameter.get("otherNames", ()))
    }


def required_by(type_name: str) -> list[str]:
    return [key for key in parameters_of(type_name) if not takes_literal(type_name, key)]


def defaults_of(type_name: str) -> dict[str, Any]:
    parameters = parameters_of(type_name).items()
    return {key: each["default"] for key, each in parameters if "default" in each}


def takes_literal(type_name: str, key: str) -> bool:
    """Whether a bare word given for this parameter is just that word, and not a name to look up."""
    is_built_in = type_name in field_types()
    return is_built_in and parameters_of(type_name)[key]["takes"] not in _NAMES_A_DEFINITION


@cache
def modes() -> frozenset[str]:
    """A struct may pass a bare mode on to a field, so these words are not unknown names."""
    parameters = (each for name in field_types() for each in parameters_of(name).values())
    return frozenset(choice for each in parameters for choice in each.get("choices", ()))


def misfit(type_name: str, key: str, value: Any) -> str | None:
    """Why the parameter does not take this value, if it does not."""
    parameter = parameters_of(type_name)[key]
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
    if fits:
        return None
    return f"the `{key}` of `{type_name}` must be {expected}, not {_described(value)}"


def _described(value: Any) -> str:
    if isinstance(value, Domain):
        return f"the class domain `{value.name}`"
    if isinstance(value, Type):
        return f"the type `{value}`"
    if isinstance(value, str):
        return f"the text `{value}`"
    return "a list" if isinstance(value, tuple) else str(value)
