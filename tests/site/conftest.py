import shutil

import numpy as np
import pytest
import yaml

import dsdlkit
from tests.site.support import build
from tests.support import ROOT


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    """The specification's site, two folders below the root that tests serve."""
    return build(tmp_path_factory.mktemp("www") / "project" / "docs")


@pytest.fixture
def schemas(tmp_path):
    return shutil.copytree(ROOT / "schemas", tmp_path / "schemas")


@pytest.fixture(scope="session")
def converted(tmp_path_factory):
    """The site of a dataset as `convert` writes it, with all that a source may say."""
    folder = tmp_path_factory.mktemp("converted") / "streets-val"
    categories = [
        dsdlkit.Category("road", 7, color=(128, 64, 128)),
        dsdlkit.Category("交通信号灯", 26, color=(0, 0, 142)),
        dsdlkit.Category("St. Bernard", 90, color=(0, 0, 0), scored=False),
    ]
    sample = dsdlkit.Sample("a", np.zeros((1, 2, 3), np.uint8), np.array([[1, 2]], np.uint8))
    classes = dsdlkit.Classes(categories, protocol="voc")
    dsdlkit.Dataset.from_samples(classes, [sample]).save(folder)
    entry = yaml.safe_load((folder / "dataset.yaml").read_bytes())
    entry["meta"]["dsdlkit"]["source"] = {"attributes": {"licenses": [{"name": "CC BY 4.0"}]}}
    (folder / "dataset.yaml").write_text(yaml.safe_dump(entry))
    return build(folder.with_name("site"), folder)
