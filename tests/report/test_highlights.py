import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from dsdlkit.formats import ReadOptions
from dsdlkit.language import read_description
from dsdlkit.report.salvage import open_broken
from dsdlkit.report.scene import HIGHLIGHTED, read_scene
from tests.datasets import codes, dataset

FIELDS = {"labels": "LabelMap[dom=Dom]", "ids": "InstanceMap"}


def highlighted(folder, labels, ids):
    path = dataset(folder, FIELDS, [{"labels": labels, "ids": ids}], settings={"void": 255})
    description = read_description(path)
    opened = open_broken(description, ReadOptions())
    sample = opened.records[0]
    scene = read_scene(sample, opened.classes.is_thing, True, [])
    numbers = np.ravel(scene.planes.get("faults", 0)).tolist()
    return [HIGHLIGHTED[number - 1].code if number else None for number in numbers], codes(path)


def planes(*values):
    return arrays(np.int32, (1, 4), elements=st.sampled_from(values)).map(np.ndarray.tolist)


@settings(max_examples=40)
@given(labels=planes(0, 1, 2, 2, 3, 9, -1, 255), ids=planes(0, 0, 0, 1, 2, 255, -4))
def test_pixels_are_highlighted_exactly_when_validation_objects(tmp_path_factory, labels, ids):
    marked, found = highlighted(tmp_path_factory.mktemp("d"), labels, ids)
    assert {*marked} - {None} <= {*found}
    assert any(marked) == bool({*found} & {rule.code for rule in HIGHLIGHTED})


def test_each_rule_marks_its_own_pixels(tmp_path):
    labels, ids = [[2, 2, 3, 1, 0, 9, 2, 255]], [[1, 1, 1, 2, 3, 0, -1, 255]]
    assert highlighted(tmp_path, labels, ids)[0] == [
        None,
        None,
        "instance-spans-classes",
        "instance-on-stuff",
        "instance-without-class",
        "pixel-outside-domain",
        "negative-instance",
        None,
    ]


def test_what_only_one_of_two_maps_covers_is_marked(tmp_path):
    assert highlighted(tmp_path, [[2, 2]], [[1]])[0] == [None, "size-mismatch"]
    assert highlighted(tmp_path, [[2]], [[1, 1]])[0] == [None, "size-mismatch"]
