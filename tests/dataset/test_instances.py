import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from pycocotools import mask as coco

import dsdlkit
from dsdlkit.errors import UsageError
from tests.datasets import dataset
from tests.support import EXAMPLES

MAPS = {"labels": "LabelMap[dom=Dom]", "ids": "InstanceMap"}


@settings(max_examples=20)
@given(ids=arrays(np.int32, (4, 5), elements=st.sampled_from([0, 1, 2, 255, 70001])))
def test_the_masks_of_a_map_are_its_ids(tmp_path_factory, ids):
    labels = np.where(ids, 2 + ids % 2, 1)
    sample = {"labels": labels.tolist(), "ids": ids.tolist()}
    found = dsdlkit.load(dataset(tmp_path_factory.mktemp("d"), MAPS, [sample]))[0].read_instances()
    numbers = np.unique(ids[ids > 0])
    assert np.array_equal(found.masks, ids == numbers[:, None, None])
    assert found.labels.tolist() == (2 + numbers % 2).tolist()
    assert found.boxes.shape == (len(found), 4) and not found.crowds.any()


def test_a_void_border_is_no_instance_and_things_without_an_id_are_a_crowd(tmp_path):
    sample = {"labels": [[1, 2, 255, 3, 3]], "ids": [[0, 7, 255, 0, 0]]}
    found = dsdlkit.load(dataset(tmp_path, MAPS, [sample]))[0].read_instances()
    assert (found.labels.tolist(), found.crowds.tolist()) == ([2, 3], [False, True])
    assert found.boxes.tolist() == [[1, 0, 1, 1], [3, 0, 2, 1]]
    assert found.mask(1).tolist() == [[False, False, False, True, True]]


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_polygons_overlap_and_equal_pycocotools():
    sample = dsdlkit.load(EXAMPLES / "instance-polygon")[0]
    masks = sample.read_instances().masks
    for mask, instance in zip(masks, sample.instances, strict=True):
        rings = [np.ravel(ring).tolist() for ring in instance.polygon]
        assert np.array_equal(mask, coco.decode(coco.merge(coco.frPyObjects(rings, 320, 480))))
    assert masks.sum(axis=0).max() > 1


def test_run_length_masks_are_read_and_the_sample_is_left_as_it_was(tmp_path):
    structs = {
        "Rle": {"size": "ImageShape", "counts": "Str"},
        "Thing": {"kind": "Label[Dom]", "mask": "Rle", "iscrowd": "Bool", "attributes": "Dict"},
    }
    thing = {"kind": 2, "mask": {"size": [2, 2], "counts": "112"}, "iscrowd": 1}
    samples = [{"things": [thing | {"attributes": {"a": 1}}]}]
    loaded = dsdlkit.load(dataset(tmp_path, {"things": "List[Thing]"}, samples, structs=structs))
    sample = loaded[0]
    found = sample.read_instances()
    assert (found.masks.tolist(), found.crowds.tolist()) == ([[[0, 0], [1, 0]]], [True])
    assert sample == loaded[0]


def test_a_semantic_dataset_has_no_instances():
    with pytest.raises(UsageError, match="not instance"):
        dsdlkit.load(EXAMPLES / "semantic")[0].read_instances()
