"""JSON Schema takes 7.0 for an integer, and tables are often exported that way."""

import json

from tests.datasets import SQUARE, dataset, photo
from tests.support import run


def test_ids_and_colours_written_as_floats_convert_as_integers(tmp_path):
    path = dataset(
        tmp_path / "in",
        {"image": "Image", "objects": "List[Object]"},
        [{"image": "a.png", "objects": [{"label": 1.0, "polygon": SQUARE, "id": 1e17}]}],
        classes=["car"],
        structs={"Object": {"label": "Label[Dom]", "polygon": "Polygon", "id": "Int"}},
        settings={"void": 9.0, "classes": {"car": {"id": 1e15, "color": [1.0, 2.0, 3.0]}}},
        files={"a.png": photo(8, 8)},
    )
    assert run("convert", path, tmp_path / "out", "--to", "coco").status == 0
    (written,) = (tmp_path / "out").rglob("*.json")
    coco = json.loads(written.read_text(), parse_float=str)
    assert (coco["categories"][0]["id"], coco["categories"][0]["color"]) == (10**15, [1, 2, 3])
    assert coco["annotations"][0]["source_id"] == 10**17
