"""The generated validator and the fast decoder, against `jsonschema`."""

import gc
import json
import tempfile
from pathlib import Path

import msgspec
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from jsonschema import Draft202012Validator

from dsdlkit.bindings.targets import Bindings, SchemaBindings
from dsdlkit.errors import DataError
from dsdlkit.language import Samples, read_description
from dsdlkit.language.spec import STANDARD
from dsdlkit.language.translation import compile_model
from dsdlkit_generator.decoder import FastDecoder
from dsdlkit_generator.reader import read_model
from tests.generator import strategies
from tests.generator.strategies import (
    dataset,
    described,
    domain,
    mutations_of,
    struct,
    values_for,
    write,
)
from tests.generator.support import imported, python
from tests.support import EXAMPLES


class Judges:
    def __init__(self, schema, stock_schema=None):
        self.model = model = read_model({"schema.json": schema})
        self.root = model.files["schema.json"]
        self.check = compile_model(model, classes=False).validator(self.root)
        self.decoder = FastDecoder(self.root)
        self.stock = Draft202012Validator(stock_schema or schema)

    def verdict(self, value):
        expected = self.stock.is_valid(value)
        assert (not any(problem.is_error for problem in self.check(value))) == expected
        assert expected or not self.decodes(value)
        return expected

    def decodes(self, value):
        try:
            self.decoder.decode(json.dumps(value).encode())
        except msgspec.ValidationError:
            return False
        return True

    def judge_variants(self, value, data):
        for _ in range(4):
            self.verdict(data.draw(mutations_of(value)))


def judges_of(document):
    bindings = Bindings.of(described(document))
    return Judges(bindings.translation.schema, json.loads(bindings.json_schema())), bindings


@settings(max_examples=settings().max_examples * 4)
@given(strategies.schemas, st.data())
def test_random_schemas(schema, data):
    judges = Judges(schema)
    value = data.draw(values_for(judges.root))
    judges.judge_variants(value, data)
    bindings = SchemaBindings(judges.model, judges.root)
    bundled = Draft202012Validator(json.loads(bindings.json_schema()))
    assert bundled.is_valid(value) == judges.verdict(value)
    if judges.verdict(value):
        module = imported(bindings.python())
        assert module.validate_sample(value) == []
        assert module.plain(module.parse_sample(value)) == value


@given(strategies.datasets(), st.data())
def test_random_structs_agree_and_round_trip(document, data):
    judges, bindings = judges_of(document)
    sample = data.draw(values_for(judges.root))
    assume(judges.verdict(sample))
    judges.judge_variants(sample, data)

    module = imported(bindings.python())
    parsed = module.parse_sample(sample)
    assert module.parse_sample(json.loads(json.dumps(module.plain(parsed)))) == parsed
    for record in parsed if isinstance(parsed, list) else [parsed]:
        assert type(record).from_dict(record.to_dict()) == record


@pytest.mark.parametrize("expression", list(strategies.type_expressions("Dom")))
def test_every_field_type(expression):
    definitions = {"Dom": domain("a.b", "c"), "Sample": struct({"x": expression})}
    judges, _ = judges_of(dataset(definitions, "Sample"))
    point = [1, 2.5]
    values = [
        *[None, True, 0, 1, 1.0, 2, 3, -1, 0.5, 2**64, "", "c", "b", "Dom[1.1]", {}, {"$loc": "a"}],
        *[[], [[]], [point] * 2, [point] * 3, [[point] * 3], [[point] * 3, point], [[1, 2, 3]] * 2],
        *([number] * length for number in (1, -1, 0.5, True) for length in range(1, 11)),
    ]
    verdicts = {judges.verdict({"x": value}) for value in values}
    examples = STANDARD.field_types[expression.partition("[")[0]].examples
    verdicts |= {judges.verdict({"x": value}) for value in examples}
    takes_anything = not STANDARD.field_types[expression.partition("[")[0]].assertions
    assert verdicts == {True, takes_anything}


@pytest.mark.parametrize("type_name", ["integer", "number"])
@pytest.mark.parametrize("keyword", ["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"])
@pytest.mark.parametrize("bound", [0, 0.5, 2**53, 2**53 + 1, 2**62 + 1, -(2**63), 1e20])
def test_numbers_on_either_side_of_a_bound(type_name, keyword, bound):
    judges = Judges({"type": type_name, keyword: bound})
    near = [int(bound) + step for step in (-1, 0, 1)]
    values = [*near, *map(float, near), 2**64, -(2**64), 10**30, -(10**30)]
    assert {judges.verdict(value) for value in values} == {True, False}


def test_what_the_decoder_does_not_clear_is_still_loaded_if_it_is_valid():
    ring = [[0, 0], [4, 0], [0, 4]]
    judges, _ = judges_of(dataset({}, "List[Polygon]"))
    assert judges.decodes([ring]) and judges.decodes([[ring]]) and judges.decodes([ring])
    assert not judges.decodes([ring, [ring]])
    with tempfile.TemporaryDirectory() as folder:
        document = dataset({}, "List[Polygon]", [[ring, [ring]], [ring, [ring[:2]]]])
        samples = Samples.of(read_description(write(Path(folder, "a.json"), document)))
        assert json.loads(json.dumps(samples[0])) == [ring, [ring]]
        with pytest.raises(DataError, match="at least 3 points"):
            samples[1]


@pytest.mark.parametrize("name", STANDARD.libraries)
def test_the_decoder_clears_the_example_of_each_struct(name):
    root = STANDARD.libraries[name]
    for example in root.examples:
        assert FastDecoder(root).decode(json.dumps(example).encode()).keys() == example.keys()


@pytest.mark.parametrize("optional", [[], ["图像"]])
def test_a_field_whose_name_is_not_ascii_is_decoded_and_checked(optional):
    judges, _ = judges_of(dataset({"Sample": struct({"图像": "Int"}, optional)}, "Sample"))
    assert judges.decoder.decode('{"图像": 1}'.encode()) == {"图像": 1}
    assert not judges.verdict({"图像": "one"})


def test_a_union_of_a_tuple_and_something_bounded():
    pair = {"type": "array", "items": {"type": "integer"}, "minItems": 2, "maxItems": 2}
    judges = Judges({"anyOf": [pair, {"type": "object", "minProperties": 1}]})
    assert list(map(judges.verdict, [[1, 2], [1], {"a": 1}, {}])) == [True, False, True, False]
    gc.collect()  # This is where msgspec would crash.


def test_valid_data_is_cleared_without_the_slow_imports():
    path = EXAMPLES / "instance-polygon" / "dataset.yaml"
    script = f"""
import sys, dsdlkit
report = dsdlkit.validate({str(path)!a}, media=False)
print(report.valid, *{{"jinja2", "jsonschema"}}.intersection(sys.modules))
"""
    assert python("-c", script).stdout == "True\n"
