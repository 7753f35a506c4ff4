import pickle
import shutil

import fsspec
import pytest

import dsdlkit
from tests.datasets import HEADER, grey, write

ENTRY = (
    HEADER
    + """$import: [struct]
meta: {name: test}
data:
  sample-type: Sample
  sample-path: %s
  global-info-type: Int
  global-info-path: info.json
"""
)


def download(folder, sample_path="[parts, last.yaml]"):
    files = {
        "set-train/train.yaml": ENTRY % sample_path,
        "set-train/parts/a.json": {"samples": [{"m": "maps/a.png"}]},
        "set-train/last.yaml": "samples: [{m: [[1]]}]",
        "set-train/info.json": {"global-info": 7},
        "set-train/maps/a.png": grey([[1, 2]]),
        "defs/struct.yaml": HEADER
        + "$import: [classes, struct]\nSample: {$def: struct, $fields: {m: 'LabelMap[Dom]'}}",
        "defs/classes.yml": HEADER + "Dom: {$def: class_domain, classes: [road, car]}",
        "../above.json": {"samples": [{"m": [[2]]}]},
    }
    write(folder / "store" / "set", files)
    return folder / "store"


def in_memory(store):
    bucket = f"memory://{store.parent.name}"
    fsspec.filesystem("memory").put(str(store), bucket, recursive=True)
    return f"{bucket}/set/set-train/train.yaml"


def in_archive(store):
    return f"zip://set/set-train/train.yaml::{shutil.make_archive(store, 'zip', store)}"


def as_file_url(store):
    return f"file://{store}/set/set-train/train.yaml"


@pytest.mark.parametrize("url_of", [in_memory, in_archive, as_file_url])
def test_a_description_at_a_url_loads_whole(tmp_path, url_of):
    dataset = pickle.loads(pickle.dumps(dsdlkit.load(url_of(download(tmp_path)))))
    assert [sample.m.read().tolist() for sample in dataset] == [[[1, 2]], [[1]]]
    assert (list(dataset.classes), dataset.global_info) == (["road", "car"], 7)


@pytest.mark.parametrize("sample_path", ["../../above.json", "nowhere.json", "nowhere"])
def test_what_cannot_be_fetched_is_a_located_error(tmp_path, sample_path):
    with pytest.raises(dsdlkit.DataError, match=r"train.yaml:6:.*does not exist"):
        dsdlkit.load(in_memory(download(tmp_path, sample_path)))


def test_a_missing_dataset_is_named_by_its_url(tmp_path):
    url = in_memory(download(tmp_path)).replace("train.yaml", "val.yaml")
    with pytest.raises(dsdlkit.DsdlkitError, match=url):
        dsdlkit.load(url)
