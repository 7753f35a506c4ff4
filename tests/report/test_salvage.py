"""Whatever stands in place of any part of a sample, it is listed and its card is made."""

from copy import deepcopy
from unittest.mock import patch

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dsdlkit.formats import ReadOptions
from dsdlkit.parallel import Workers
from dsdlkit.report.gallery import CardMaker, Job
from dsdlkit.report.listing import list_samples
from dsdlkit.report.salvage import Source
from tests.datasets import SQUARE, dataset

STRUCTS = {
    "Rle": {"size": "ImageShape", "counts": "Str"},
    "Thing": {"label": "Label[Dom]", "box": "BBox", "shape?": "Polygon", "rle?": "Rle"},
}
THING = {"label": 2, "box": [1, 1, 4, 4], "shape": SQUARE}
ENCODED = {"label": "things.car", "box": [0, 0, 1, 1], "rle": {"size": [2, 2], "counts": "112"}}
FORMS = {
    "polygon": (
        {"image": "Image", "size": "ImageShape", "things": "List[Thing]"},
        {"image": "gone.png", "size": [2, 2], "things": [THING, ENCODED]},
    ),
    "map": (
        {"labels": "LabelMap[Dom]", "ids": "InstanceMap"},
        {"labels": [[1, 2], [255, 0]], "ids": [[0, 1], [255, 0]]},
    ),
}
ODD_VALUES = st.sampled_from(
    [
        None,
        True,
        0,
        -1,
        2.5,
        2**40,
        1e300,
        "",
        "x",
        "../x",
        [],
        [[]],
        [0, 0],
        [[3]],
        {},
        {"$loc": 1},
    ]
)


def places(value):
    inner = value.items() if isinstance(value, dict) else enumerate(value)
    for key, item in inner:
        yield value, key
        if isinstance(item, dict | list):
            yield from places(item)


@pytest.mark.parametrize("form", FORMS)
@settings(max_examples=50)
@given(data=st.data())
def test_a_damaged_sample_gets_its_card(tmp_path_factory, form, data):
    fields, sample = FORMS[form]
    samples = [deepcopy(sample)]
    for _ in range(2):
        holder, key = data.draw(st.sampled_from(list(places(samples))))
        holder[key] = deepcopy(data.draw(ODD_VALUES))
    path = dataset(
        tmp_path_factory.mktemp("d"), fields, samples, structs=STRUCTS, settings={"void": 255}
    )
    source = Source.of(path, None, None, None, ReadOptions(), False, True)
    opened = source.open()
    assert len(list_samples(opened, source, (), Workers(1))[0]) == 1
    records, make_card = (
        opened.records,
        CardMaker(
            opened.classes.is_thing,
            [(1, 2, 3)] * 3,
            True,
            False,
            frozenset(),
        ),
    )
    with patch("dsdlkit.report.thumbnails._LONGEST_SIDE", 24):
        card = make_card(Job(0, records, [], None))
    assert card.files["0.js"].startswith(b"receive({")
    assert card.has_picture == ("0-small.jpg" in card.files)
