"""The official test suite of JSON Schema, through `dsdlkit bindings`."""

import json
from dataclasses import replace

import msgspec
import pytest

from dsdlkit_generator.decoder import FastDecoder
from dsdlkit_generator.reader import read_model
from tests.generator.strategies import write
from tests.generator.support import imported
from tests.support import run

DIALECT = "https://json-schema.org/draft/2020-12/schema"


def is_self_contained(schema):
    text = json.dumps({key: value for key, value in schema.items() if key != "$schema"})
    return not any(word in text for word in ("$dynamic", "json-schema.org", "localhost:1234"))


def is_cleared(decoder, value):
    try:
        decoder.decode(json.dumps(value).encode())
    except msgspec.ValidationError:
        return False
    return True


def test_every_self_contained_schema_compiles_and_gives_every_verdict(shared, tmp_path):
    files = sorted((shared / "json-schema-suite").glob("*.json"))
    groups = [group for path in files for group in json.loads(path.read_bytes())]
    groups = [group for group in groups if is_self_contained(group["schema"])]
    assert len(groups) == 355
    for group in groups:
        path = write(tmp_path / "schema.json", group["schema"])
        outcome = run("bindings", path, "--language", "python")
        assert (outcome.status, outcome.err) == (0, ""), group["description"]
        module = imported(outcome.out)
        decoder = FastDecoder(read_model({"a": group["schema"]}).files["a"])
        for case in group["tests"]:
            value, name = case["data"], f"{group['description']}: {case['description']}"
            assert (module.validate_sample(value) == []) == case["valid"], name
            if case["valid"]:
                assert module.plain(module.parse_sample(value)) == value, name
            else:
                assert not is_cleared(decoder, value), name


@pytest.mark.parametrize(
    ("schema", "value"),
    [
        ({"anyOf": [{"properties": {"a": {}}}, {"properties": {"b": {}}}]}, {"a": 1, "b": 2}),
        ({"properties": {"a": {}}, "dependentRequired": {"a": ["b"]}}, {"a": 1, "b": 2}),
        ({"properties": {"a": {}}, "additionalProperties": False, "minProperties": 1}, {"a": None}),
    ],
)
def test_a_record_gives_back_all_of_its_data(tmp_path, schema, value):
    path = write(tmp_path / "schema.json", {"$schema": DIALECT, "type": "object", **schema})
    parsed = imported(run("bindings", path, "--language", "python").out).parse_sample(value)
    assert parsed.to_dict() == value
    assert replace(parsed, a=7).to_dict() == value | {"a": 7}


def test_a_field_called_others_keeps_its_name_in_a_subclass(tmp_path):
    schema = {"$schema": DIALECT, "type": "object", "$ref": "#/$defs/Base"}
    schema |= {
        "properties": {"others": {}},
        "$defs": {"Base": {"type": "object", "properties": {"a": {}}}},
    }
    code = run("bindings", write(tmp_path / "schema.json", schema), "--language", "python").out
    parsed = imported(code).parse_sample({"others": 1, "b": 2})
    assert (parsed.others, parsed.to_dict()) == (1, {"others": 1, "b": 2})


def test_the_root_is_the_sample_whatever_else_has_that_name(tmp_path):
    schema = {"$schema": DIALECT, "title": "Batch", "type": "array"}
    schema |= {"items": {"$ref": "#/$defs/Sample"}, "$defs": {"Sample": {"type": "string"}}}
    code = run("bindings", write(tmp_path / "schema.json", schema), "--language", "typescript").out
    assert "export type Sample = Batch;" in code and "export type Batch = Sample_2[];" in code
