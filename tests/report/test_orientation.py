"""The gallery shows a photo that EXIF turns the way its annotations were drawn."""

import numpy as np
import pytest
from PIL import Image

from dsdlkit.maps import encode_rle
from dsdlkit.report import write_report
from tests.datasets import dataset, grey
from tests.maps.files import saved
from tests.report.reading import sample_of

STORED, TURNED = (16, 32), (32, 16)
PHOTO = np.zeros((*STORED, 3), np.uint8)
PHOTO[:8, :8] = 255
FIELDS = {
    "image": "Image",
    "labels?": "LabelMap[dom=Dom]",
    "size?": "ImageShape",
    "objects?": "List[Thing]",
}
STRUCTS = {
    "Thing": {"label": "Label[Dom]", "mask": "Rle"},
    "Rle": {"size": "ImageShape", "counts": "Str"},
}


def objects(size):
    return [{"label": "things.car", "mask": encode_rle(np.ones(size, bool))}]


@pytest.mark.parametrize(
    ("orientation", "annotations", "quarter_turns"),
    [
        (6, {}, -1),
        (6, {"labels": "turned.png"}, -1),
        (6, {"labels": "stored.png"}, 0),
        (6, {"labels": np.ones(STORED, int).tolist()}, 0),
        (6, {"labels": "turned.png", "size": STORED}, -1),
        (6, {"labels": "missing.png", "size": STORED}, 0),
        (8, {"size": STORED}, 0),
        (8, {"size": TURNED, "objects": objects(STORED)}, 1),
        (8, {"objects": objects(STORED)}, 0),
        (8, {"objects": objects(TURNED)}, 1),
        (3, {"labels": "stored.png"}, 2),
    ],
)
def test_the_photo_is_turned_unless_only_its_stored_size_fits(
    tmp_path, monkeypatch, orientation, annotations, quarter_turns
):
    monkeypatch.setattr("dsdlkit.report.page.get_plotlyjs", str)
    exif = Image.Exif()
    exif[274] = orientation
    files = {
        "a.jpg": saved(PHOTO, "JPEG", exif=exif),
        "stored.png": grey(np.ones(STORED)),
        "turned.png": grey(np.ones(TURNED)),
    }
    samples = [{"image": "a.jpg", **annotations}]
    path = dataset(tmp_path / "in", FIELDS, samples, structs=STRUCTS, files=files)
    write_report(path, tmp_path / "out")
    expected = np.rot90(PHOTO, quarter_turns)
    shown = np.asarray(Image.open(tmp_path / "out/samples/0.jpg"))
    assert tuple(sample_of(tmp_path / "out", 0)["size"]) == expected.shape[:2]
    assert np.array_equal(shown > 127, expected > 127)
