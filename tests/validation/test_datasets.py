"""A `Dataset` meets the same rules as a DSDL file, however it was made."""

from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import dsdlkit
from dsdlkit import Dataset, Object, Sample
from dsdlkit.report import Predictions
from tests.datasets import STREET, codes, dataset, findings, grey, photo
from tests.support import EXAMPLES
from tests.validation.test_geometry import HEIGHT, WIDTH, boxes, plainly, rings
from tests.validation.test_pixels import PIXEL_RULES, by_the_rulings

SQUARE = [1, 1, 3, 1, 3, 3, 1, 3]


@given(
    labels=arrays(np.int32, (3, 4), elements=st.sampled_from([0, 1, 2, 2, 3, 4, -1, 255, 255])),
    ids=arrays(np.int32, (3, 4), elements=st.sampled_from([0, 0, 1, 7, 255, 70_000, -2])),
)
def test_pixel_rules_equal_a_plain_reading(labels, ids):
    built = Dataset.from_samples(STREET, [Sample("a", labels=labels, instances=ids)])
    assert dsdlkit.validate(built, select=PIXEL_RULES).counts == by_the_rulings(labels, ids)


@given(st.lists(st.fixed_dictionaries({"polygon": st.lists(rings, max_size=2), "box": boxes})))
def test_geometry_equals_a_plain_reading(entries):
    objects = [
        Object(1, polygon=[np.ravel(ring) for ring in each["polygon"]], bbox=each["box"])
        for each in entries
    ]
    built = Dataset.from_samples(["a"], [Sample("a", objects=objects, size=(HEIGHT, WIDTH))])
    assert dsdlkit.validate(built).counts == sum(map(plainly, entries), Counter())


@pytest.mark.parametrize("workers", [1, 2])
def test_every_fault_of_samples_built_by_hand_comes_in_one_run(tmp_path, workers):
    def drawn(**facts):
        return {"image": photo(4, 4), "objects": [Object(1, polygon=[SQUARE]), Object(**facts)]}

    planted = [
        ("media-missing", "/image", {"image": tmp_path / "gone.png", "objects": []}),
        ("media-unreadable", "/image", {"image": np.zeros((4, 4, 3)), "objects": []}),
        ("size-mismatch", "/size", {"image": photo(4, 4), "objects": [], "size": (5, 4)}),
        ("size-mismatch", "/labels", {"image": photo(4, 4), "labels": [[1]]}),
        ("map-not-integer", "/labels", {"labels": np.ones((2, 2))}),
        ("map-ragged", "/labels", {"labels": [[1, 1], [1]]}),
        ("size-mismatch", "/objects/1/mask/size", drawn(label=1, mask=[[1]])),
        ("invalid-rle", "/objects/1/mask", drawn(label=1, mask={"size": [4, 4], "counts": [3]})),
        ("wrong-length", "/objects/1/polygon", drawn(label=1, polygon=[SQUARE[1:]])),
        ("invalid-value", "/objects/1/polygon", drawn(label=1, polygon=[[np.nan, *SQUARE[1:]]])),
        ("invalid-value", "/objects/1/bbox", drawn(label=1, polygon=[SQUARE], bbox=[1, 1, 2])),
        ("object-without-mask", "/objects/1", drawn(label=1, bbox=[1, 1, 2, 2])),
        ("unknown-label", None, drawn(label=2, polygon=[SQUARE])),
    ]

    class Lazy:
        def __len__(self):
            return len(planted)

        def __getitem__(self, at):
            return Sample(str(at), **planted[at][2])

    built = Dataset.from_samples(["car"], Lazy(), task="instance")
    found = sorted(dsdlkit.validate(built, workers=workers).findings, key=lambda f: f.sample)
    assert [(f.sample, f.code, f.pointer) for f in found] == [
        (at, code, pointer) for at, (code, pointer, _) in enumerate(planted)
    ]
    written = dsdlkit.write_report(built, tmp_path / "report", workers=workers)
    assert len(list(written.page.parent.glob("samples/[0-9]*.js"))) == len(planted)


def test_a_fault_keeps_its_sample_among_many_objects():
    sound, odd = Object(1, polygon=[SQUARE]), Object(1, polygon=[SQUARE[1:]])
    samples = [Sample(str(n), objects=[sound] * 200 + [odd] * (n % 7 == 3)) for n in range(200)]
    found = dsdlkit.validate(Dataset.from_samples(["car"], samples), fold=False).findings
    assert sorted((each.sample, each.pointer) for each in found) == [
        (n, "/objects/200/polygon") for n in range(3, 200, 7)
    ]


def test_a_changed_dataset_is_judged_as_it_now_is(tmp_path):
    fields = {"labels": "LabelMap[Dom]", "ids": "InstanceMap"}
    samples = [
        {"labels": [[2, 3]], "ids": [[1, 1]]},
        {"labels": "l.png", "ids": [[0, 0]]},
        {"labels": 7, "ids": [[0]]},
    ]
    loaded = dsdlkit.load(dataset(tmp_path, fields, samples, files={"l.png": grey([[1, 9]])}))
    faults = ["instance-spans-classes", "pixel-outside-domain", "wrong-type"]
    assert codes(loaded) == codes(tmp_path) == faults
    assert codes(loaded.remap({"person": "car"})) == faults[1:]
    assert codes(loaded.filter(lambda sample: True)) == faults[2:]
    merged = dsdlkit.merge([loaded[:1], loaded[[2, 1]]])
    assert [(f.sample, f.code, f.file, f.line) for f in findings(merged)] == [
        (0, faults[0], str(tmp_path / "dataset.json"), None),
        (1, faults[2], str(tmp_path / "samples.json"), 1),
        (2, faults[1], str(tmp_path / "l.png"), None),
    ]


def test_datasets_that_are_given_together_are_splits():
    def split(*seeds):
        photos = (np.random.default_rng(seed).integers(0, 256, (4, 4, 3)) for seed in seeds)
        samples = [Sample("a", each, np.ones((4, 4), int)) for each in photos]
        return Dataset.from_samples(["road"], samples)

    assert codes([split(1, 2), split(3, 4)]) == []
    (found,) = findings([split(1, 2), split(3, 1)])
    assert (found.code, found.sample) == ("image-in-several-splits", 1)


def test_an_error_carries_the_code_of_its_finding(tmp_path):
    for sample in (
        {"image": "gone.png", "m": [[1]]},
        {"image": "../a.png", "m": [[1]]},
        {"image": "a.png", "m": [[9]]},
        {"image": "a.png", "m": [[1, 1]]},
        {"image": "a.png"},
    ):
        fields, files = {"image": "Image", "m": "LabelMap[Dom]"}, {"a.png": photo(1, 1)}
        path = dataset(tmp_path / "set", fields, [sample], files=files)
        with pytest.raises(dsdlkit.DataError) as refusal:
            dsdlkit.convert(path, tmp_path / "out")
        assert [refusal.value.code] == codes(path)


def test_the_report_of_a_dataset_scores_it_too(tmp_path):
    loaded = dsdlkit.load(EXAMPLES / "semantic")
    options = {"predictions": Predictions(EXAMPLES / "predictions"), "gallery": 1}
    written = dsdlkit.write_report(loaded, tmp_path / "report", **options)
    score = dsdlkit.evaluate("semantic", loaded, EXAMPLES / "predictions")["metrics"]["mIoU"]
    assert (written.validation.valid, written.is_complete) == (True, True)
    assert f"{score:.4f}" in written.page.read_text(encoding="utf-8")
