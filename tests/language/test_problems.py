"""Sifting a sample part by part finds just what the generated validator finds in the whole."""

import json
from copy import deepcopy

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dsdlkit.language import Slot, read_description, translate
from dsdlkit.language.faults import Place
from dsdlkit.language.problems import FieldProblem, Sieve
from dsdlkit.language.roles import Roles
from dsdlkit.language.translation import validators_of
from tests.datasets import HEADER, SQUARE, findings, write

OBJECT = {"label": "car", "bbox": [1, 1, 4, 4], "polygon": SQUARE}
CROWD = {"label": 1, "bbox": [0, 0, 4, 3], "rle": {"size": [3, 4], "counts": "022O22"}, "area": 6}
SAMPLES = {
    "instance-polygon": ("InstanceSegmentationSample", [OBJECT, OBJECT]),
    "extension-instance-polygon": ("ExtendedInstancePolygonSample", [OBJECT, CROWD]),
}
GONE = object()
wrong_values = st.sampled_from(
    [GONE, None, "cat", "", 0, -1.5, True, [], [1, 2, 3], [[1, 2, 3, 4, 5, 6]], {}, {"$loc": 3}]
)


def paths_in(value, path=()):
    yield path
    if isinstance(value, dict | list):
        for step in value if isinstance(value, dict) else range(min(len(value), 2)):
            yield from paths_in(value[step], (*path, step))


@pytest.fixture(scope="module", params=SAMPLES)
def judges(request, tmp_path_factory):
    struct, instances = SAMPLES[request.param]
    text = (
        f"{HEADER}$import: [{request.param}]\nDom: {{$def: class_domain, classes: [car]}}\n"
        f"data:\n  sample-type: {struct}[cdom=Dom]\n  samples: []\n"
    )
    path = write(tmp_path_factory.mktemp("sieve"), {"dataset.yaml": text})
    root = Slot.of(read_description(path).sample_type)
    translation = translate(root.type)
    check = validators_of(translation.model).validator(translation.root)
    sample = {"image": {"$loc": "a.png"}, "instances": instances, "note": {"free": 1}}
    return root, Sieve(root, translation.root), check, json.loads(json.dumps(sample))


@given(data=st.data())
def test_the_parts_have_the_errors_of_the_whole(judges, data):
    root, sieve, check, sound = judges
    holder = {"sample": deepcopy(sound)}
    for _ in range(data.draw(st.integers(0, 4))):
        *way, last = data.draw(st.sampled_from(list(paths_in(holder["sample"], ("sample",)))))
        parent = holder
        for step in way:
            parent = parent[step]
        if (value := data.draw(wrong_values)) is not GONE:
            parent[last] = deepcopy(value)
        elif way:
            del parent[last]
    sample, expected = holder["sample"], {}
    for problem in filter(lambda each: each.is_error, check(sample)):
        each = FieldProblem.within(problem, root, sample).seen_in(sample, Roles(root))
        expected.setdefault((each.steps, each.rule, each.topic), each)
    _, found = sieve.sift(json.dumps(sample).encode())
    start = Place("samples.json", (), 0)
    assert len(found) == len(expected)
    assert {each.fault(start) for each in found} == {e.fault(start) for e in expected.values()}


def test_a_condition_of_a_struct_finds_a_value_in_a_sound_part(tmp_path):
    number = {"$ref": "field-int.json"}
    schema = {
        "title": "Pair",
        "properties": {"both": {"type": "array", "items": number, "minItems": 2, "maxItems": 2}},
        "if": {"required": ["both"]},
        "then": {"properties": {"both": {"items": {"minimum": 0}}}},
    }
    text = HEADER + "$import: [pair]\ndata: {sample-type: Pair, samples: [both: [1, -1]]}"
    path = write(tmp_path, {"dataset.yaml": text, "schemas/template-pair.json": schema})
    (found,) = findings(path, schemas=tmp_path / "schemas", ignore=["missing-meta"])
    assert (found.code, found.pointer) == ("out-of-range", "/both/1")
