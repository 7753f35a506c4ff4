import pytest
from jsonschema import Draft202012Validator

from dsdlkit_generator.model import SchemaError
from dsdlkit_generator.reader import read_model

SUPPORTED = {
    *["type", "enum", "const", "anyOf", "$ref", "pattern", "minLength", "maxLength"],
    *["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"],
    *["items", "prefixItems", "minItems", "maxItems"],
    *["properties", "required", "additionalProperties", "minProperties"],
}


def refusal(schema):
    with pytest.raises(SchemaError) as caught:
        read_model({"a.json": schema, "b.json": {"type": "string", "pattern": "b"}})
    return caught.value


@pytest.mark.parametrize("keyword", sorted({*Draft202012Validator.VALIDATORS, "tpye"} - SUPPORTED))
def test_any_other_keyword_is_an_error_at_any_depth(keyword):
    error = refusal({"type": "array", "items": {"anyOf": [{keyword: {}}]}})
    assert error.message.partition(";")[0] == f"the keyword `{keyword}` is not supported"
    assert error.path == ("items", "anyOf", 0, keyword)


@pytest.mark.parametrize(
    ("schema", "words", "path"),
    [
        ({"minimum": 0}, "without a `type`", ("minimum",)),
        ({"type": "string", "minimum": 0}, "with this `type`", ("minimum",)),
        ({"type": "string", "anyOf": [{}]}, "beside `anyOf`", ("type",)),
        ({"enum": ["a"], "minLength": 2}, "beside a list of values", ("minLength",)),
        ({"enum": ["a", 1]}, "all be strings", ()),
        ({"type": "array", "items": False}, "`false` is not supported", ("items",)),
        ({"type": "object", "required": ["x"]}, "not among the `properties`", ("required", 0)),
        ({"type": "string", "pattern": "("}, "not a regular expression", ("pattern",)),
        ({"type": "number", "maximum": 1e999}, "too large", ("maximum",)),
        ({"$ref": "c.json"}, "no schema file", ("$ref",)),
        ({"$ref": "b.json#/pattern"}, "no schema file or entry", ("$ref",)),
        ({"type": "array", "items": {"$ref": "#"}}, "contain itself", ("items", "$ref")),
        ({"$ref": "b.json", "pattern": "a"}, "differs here", ("$ref",)),
        ({"$ref": "b.json", "minimum": 1}, "with this `type`", ("$ref",)),
    ],
)
def test_what_cannot_be_honoured_is_refused(schema, words, path):
    error = refusal(schema)
    assert words in error.message
    assert (error.file, error.path) == ("a.json", path)
