"""The keywords of JSON Schema 2020-12, as tables. `python/checks.py` says how each is checked."""

from collections.abc import Callable
from typing import Any, Literal, NamedTuple

DIALECT = "https://json-schema.org/draft/2020-12/schema"

TYPES = ("null", "boolean", "number", "string", "array", "object")
"""Every value has one of these. An `integer` is a `number`."""


class Keyword(NamedTuple):
    applies_to: str | None = None
    """Values of any other type pass it."""
    holds: Literal["schema", "list", "mapping"] | None = None
    """How it holds further schemas, if it does."""
    in_place: bool = False
    """Whether those judge the value itself, and not a part of it."""
    reads: tuple[str, ...] = ()
    """The keywords beside it on which its meaning depends."""
    limit: Literal[">=", ">", "<=", "<"] | None = None
    """How a number, or the length of anything else, must compare with it."""

    @property
    def is_lower_limit(self) -> bool:
        return self.limit in (">=", ">")


ASSERTIONS = {
    "type": Keyword(),
    "$ref": Keyword(holds="schema", in_place=True),
    "allOf": Keyword(holds="list", in_place=True),
    "enum": Keyword(),
    "const": Keyword(),
    "minimum": Keyword("number", limit=">="),
    "maximum": Keyword("number", limit="<="),
    "exclusiveMinimum": Keyword("number", limit=">"),
    "exclusiveMaximum": Keyword("number", limit="<"),
    "multipleOf": Keyword("number"),
    "minLength": Keyword("string", limit=">="),
    "maxLength": Keyword("string", limit="<="),
    "pattern": Keyword("string"),
    "minItems": Keyword("array", limit=">="),
    "maxItems": Keyword("array", limit="<="),
    "prefixItems": Keyword("array", "list"),
    "items": Keyword("array", "schema", reads=("prefixItems",)),
    "uniqueItems": Keyword("array"),
    "contains": Keyword("array", "schema", reads=("minContains", "maxContains")),
    "minProperties": Keyword("object", limit=">="),
    "maxProperties": Keyword("object", limit="<="),
    "properties": Keyword("object", "mapping"),
    "required": Keyword("object"),
    "patternProperties": Keyword("object", "mapping"),
    "additionalProperties": Keyword("object", "schema", reads=("properties", "patternProperties")),
    "propertyNames": Keyword("object", "schema"),
    "dependentRequired": Keyword("object"),
    "dependentSchemas": Keyword("object", "mapping", in_place=True),
    "anyOf": Keyword(holds="list", in_place=True),
    "oneOf": Keyword(holds="list", in_place=True),
    "not": Keyword(holds="schema", in_place=True),
    "if": Keyword(holds="schema", in_place=True, reads=("then", "else")),
    "unevaluatedItems": Keyword("array", "schema"),
    "unevaluatedProperties": Keyword("object", "schema"),
}
"""Those that can refuse a value, in the order in which a validator applies them."""

KEYWORDS = ASSERTIONS | {
    "then": Keyword(holds="schema", in_place=True),
    "else": Keyword(holds="schema", in_place=True),
    "minContains": Keyword("array"),
    "maxContains": Keyword("array"),
}
"""With those that act only through another."""

LIMITS = {name: keyword for name, keyword in ASSERTIONS.items() if keyword.limit}

WORDING = ("description", "x-zh", "default", "deprecated")
"""The annotations that describe a field, whatever its type."""
ANNOTATIONS = frozenset(
    {*WORDING, "title", "examples", "$comment", "x-dsdl", "format", "readOnly", "writeOnly"}
    | {"contentEncoding", "contentMediaType"}
)

DEFINITIONS = ("$defs", "definitions")
ADDRESSES = ("$schema", "$id", "$anchor")

REFUSED = {
    "$dynamicRef": "dynamic references are not supported; use `$ref`",
    "$dynamicAnchor": "dynamic references are not supported; use `$anchor`",
    "$vocabulary": "vocabularies are not supported",
    "$recursiveRef": "it is of an older draft; use `$ref`",
    "additionalItems": "it is of an older draft; use `items`, after `prefixItems`",
    "dependencies": "it is of an older draft; use `dependentRequired` or `dependentSchemas`",
    "nullable": 'it is of OpenAPI; use a list of types that includes "null"',
}
"""To pass over one of these would let through what its author meant to refuse."""


def with_schemas(keyword: str, value: Any, change: Callable[..., Any]) -> Any:
    """A keyword's value, with `change(schema, *steps)` in place of each schema that it holds."""
    match KEYWORDS[keyword].holds if keyword in KEYWORDS else None:
        case "schema":
            return change(value, keyword)
        case "list":
            return [change(each, keyword, index) for index, each in enumerate(value)]
        case "mapping":
            return {name: change(each, keyword, name) for name, each in value.items()}
    return value
