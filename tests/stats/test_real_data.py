"""Converting a benchmark's files and counting them gives the facts that its own tools decode."""

import json
from collections import Counter

import pytest

from tests.support import run

SPLITS = [
    ("voc", "val", "instance"),
    ("voc", "classonly", "semantic"),
    ("cityscapes", "train", "panoptic"),
    ("cityscapes", "val", "instance"),
    ("ade20k", "training", "instance"),
    ("ade150", "validation", "semantic"),
    ("coco", "val2014", "instance"),
    ("coco", "val2017", "instance"),
    ("coco-panoptic", "val2017", "panoptic"),
]


@pytest.mark.parametrize(("name", "split", "task"), SPLITS)
def test_convert_then_stats(shared, tmp_path, name, split, task):
    folder = shared / "data" / name
    facts = json.loads((folder / "expected.json").read_bytes())["splits"][split]["decode"].values()
    source = ("--from", name, "--split", split)
    assert run("convert", folder, tmp_path / "out", *source, "--task", task).status == 0
    found = run("stats", tmp_path / "out", "--format", "json").json

    def total(key):
        return sum((Counter(image.get(key, {})) for image in facts), Counter())

    def column(key, scored=True):
        rows = found["classes"].items()
        return +Counter(
            {n: row[key] for n, row in rows if (n not in found["unscored_classes"]) == scored}
        )

    pixels, unscored = total("pixels"), column("pixels", scored=False)
    background = pixels.pop("background", 0) + sum(i.get("uncovered_pixels", 0) for i in facts)
    assert (found["samples"], found["background_pixels"]) == (len(facts), background)
    assert column("pixels") == pixels
    assert column("crowd_pixels") == total("crowd_pixels")
    assert found["void_pixels"] + unscored.total() == sum(i["ignored_pixels"] for i in facts)
    assert found["instances"] == sum(image["instances"] or 0 for image in facts)
    present = Counter(n for i in facts for n in {*i["pixels"], *i.get("crowd_pixels", ())})
    assert column("images") == present - Counter(background=len(facts))

    native = run("stats", folder, *source, "--format", "json").json
    assert native | {"notes": []} == found
