import re

import numpy as np
import pytest
from PIL import Image

import dsdlkit
from examples.drawing.datasets import write_examples
from tests.support import EXAMPLES

FORMS = ["semantic", "instance-map", "instance-polygon", "panoptic-map", "panoptic-polygon"]


@pytest.mark.parametrize("name", FORMS)
def test_an_example_is_clean_and_follows_its_template(name):
    report = dsdlkit.validate(EXAMPLES / name / "dataset.yaml")
    template = report.files[0].template
    assert report.findings == []
    assert f"{template.task}-{template.form}".startswith(name)
    assert template.exact


def test_the_mistakes_are_those_that_the_readme_lists():
    readme = (EXAMPLES / "README.md").read_text(encoding="utf-8")
    listed = re.findall(r"(?m)^\| [a-z]+ \| .+ \| `(.+)` \|$", readme)
    findings = dsdlkit.validate(EXAMPLES / "mistakes" / "dataset.yaml").findings
    assert len(listed) == 5
    assert sorted((each.sample, each.code) for each in findings) == list(enumerate(listed))


def test_the_script_draws_the_committed_files(tmp_path):
    def files(root):
        folders = [*FORMS, "mistakes", "own-masks", "predictions"]
        return {path.relative_to(root) for name in folders for path in root.glob(f"{name}/**/*.*")}

    write_examples(tmp_path)
    assert files(tmp_path) == files(EXAMPLES)
    for name in files(tmp_path):
        drawn, committed = tmp_path / name, EXAMPLES / name
        if name.suffix in (".yaml", ".json", ".txt"):
            assert drawn.read_bytes() == committed.read_bytes(), name
            continue
        # Versions of Pillow differ a little in how they fill an edge and encode a JPEG.
        with Image.open(drawn) as new, Image.open(committed) as old:
            difference = np.abs(np.asarray(new, int) - np.asarray(old, int))
        assert np.mean(difference > (8 if name.suffix == ".jpg" else 0)) < 0.002, name
