"""What holds for every metric and protocol."""

import doctest
import pickle
import tracemalloc
from functools import partial

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dsdlkit.errors import DataError, UsageError
from dsdlkit.maps import polygons_to_rle
from dsdlkit.metrics import (
    Instance,
    InstanceMetric,
    PanopticMetric,
    SemanticMetric,
    instance,
    panoptic,
    semantic,
)
from tests.metrics.scenes import NAMES, enlarged, filled, grid, map_images, several

STREET = ["things.car", "things.person", "stuff.road"]


class SemanticOfPairs(SemanticMetric):
    def update(self, truth, prediction, image=None):
        super().update(truth[0], prediction[0], instances=truth[1], image=image)


every_metric = pytest.mark.parametrize(
    "make",
    [
        partial(kind, STREET, protocol=protocol, void=255, prediction_offset=0)
        for kind in (SemanticOfPairs, InstanceMetric, PanopticMetric)
        for protocol in (kind.protocols[0], "cityscapes")
    ],
    ids=lambda make: f"{make.func.task}-{make.keywords['protocol']}",
)
datasets = several(map_images().map(lambda i: [[enlarged(p, 5) for p in side] for side in i]))
brief = settings(max_examples=settings().max_examples // 3)


def fractions(result):
    return [x for _, _, row in result.rows() for x in row.values() if isinstance(x, float)]


@every_metric
@brief
@given(images=datasets)
def test_scores_lie_within_0_and_1_and_perfection_scores_1(make, images):
    result = filled(make(per_image=True), images).compute()
    assert all(0 <= score <= 1 for score in fractions(result))
    perfect = filled(make(), [(truth, truth) for truth, _ in images]).compute()
    for name, score in perfect["metrics"].items():
        assert name == "AR1" or score in (None, pytest.approx(1))


@every_metric
@brief
@given(images=datasets, data=st.data())
def test_neither_instance_ids_nor_image_order_matter(make, images, data):
    def renumbered(labels, ids):
        new_ids = [0, *data.draw(st.permutations([*range(1, 7), 70_000, 2**31 - 1]))]
        return labels, np.array(new_ids)[ids]

    changed = [
        [renumbered(*side) for side in image] for image in data.draw(st.permutations(images))
    ]
    assert filled(make(), changed).compute() == filled(make(), images).compute()


@every_metric
@brief
@given(first=datasets, second=datasets)
def test_merging_equals_one_pass_to_the_last_bit(make, first, second):
    other = pickle.loads(pickle.dumps(filled(make(curves=True), first)))
    before = other.compute()
    merged = filled(make(curves=True), second).merge(other).merge(make())
    assert merged.compute() == filled(make(curves=True), first + second).compute()
    assert other.compute() == before


@every_metric
def test_no_images_give_no_scores(make):
    metric = filled(make(), [((grid("1"), grid("1")),) * 2])
    metric.reset()
    assert set(metric.compute()["metrics"].values()) == {None}


@every_metric
@pytest.mark.parametrize(
    ("prediction", "message"),
    [
        ((grid("1 4"), grid("1 0")), "the prediction: .* value 4"),
        ((grid("1 -1"), grid("1 0")), "the prediction: .* value -1"),
        ((grid("1 / 1"), grid("1 / 1")), "the prediction is 1x2, but the truth is 2x1"),
        ((grid("1 1") / 1, grid("1 1")), "the prediction: .*float64"),
        ((np.ones((1, 2, 3), int), grid("1 1")), "the prediction: .*shape"),
    ],
)
def test_bad_arrays_are_refused_and_leave_no_trace(make, prediction, message):
    metric = make()
    with pytest.raises(DataError, match=message):
        metric.update((grid("1 1"), grid("1 1")), prediction)
    assert metric.compute() == make().compute()


@pytest.mark.parametrize(
    ("prediction", "message"),
    [
        ([Instance(1, grid("1 1"), float("nan"))], "a score is nan"),
        ([Instance(0, grid("1 1"))], "the prediction: .* no class with the index 0"),
        ([Instance(1, grid("1 1 1"))], "3x1, but the truth is 2x1"),
        ((grid("1 2"), grid("5 5")), "instance 5 lies on two classes"),
        ((grid("1 1"), grid("5 5"), [0.5]), "mapping from instance id"),
        ((grid("1 1"), grid("5 6"), {5: 0.5}), "a prediction has no score"),
        (grid("1 1"), "as a pair"),
        ([Instance(1, grid("1 1")), Instance(1, grid("1"))], "^the prediction: an RLE is 1x1"),
    ],
)
def test_bad_detections_are_refused(prediction, message):
    with pytest.raises(DataError, match=message):
        InstanceMetric(NAMES).update([Instance(1, grid("1 1"))], prediction)


@pytest.mark.parametrize(
    "other",
    [SemanticMetric(["b", "a"]), SemanticMetric(["a", "b"], void=9), PanopticMetric(["a", "b"])],
)
def test_unlike_metrics_do_not_merge(other):
    with pytest.raises(UsageError, match="same task, classes and options"):
        SemanticMetric(["a", "b"]).merge(other)


def test_a_stack_of_different_sizes_is_refused():
    maps = [[[1, 1]], [[1], [1]]]
    with pytest.raises(DataError, match="differ in size"):
        SemanticMetric(NAMES).update(maps, maps)


def test_classes_lose_their_parents_unless_two_would_collide():
    metric = SemanticMetric(["things.car", "a.bat", "b.bat", "St. Bernard", "background"])
    names = ["background (0)", "car", "a.bat", "b.bat", "St. Bernard", "background"]
    assert list(metric.compute()["classes"]) == names


def test_255_is_a_class_where_the_domain_reaches_it():
    metric = filled(SemanticMetric([str(n) for n in range(1, 256)]), [(grid("255"), grid("255"))])
    assert metric.compute()["classes"]["255"]["IoU"] == 1


@pytest.mark.parametrize("module", [semantic, instance, panoptic])
def test_the_docstrings_run(module):
    outcome = doctest.testmod(module)
    assert outcome.attempted and not outcome.failed


def test_an_instance_on_background_alone_is_counted_as_ignored():
    metric = filled(
        InstanceMetric(NAMES), [((grid("1 0"), grid("1 0")), (grid("1 0"), grid("1 2")))]
    )
    result = metric.compute()
    assert (result["metrics"]["AP"], result["ignored"]["predictions_of_unscored_classes"]) == (1, 1)


@pytest.mark.parametrize("protocol", ["coco", "cityscapes"])
def test_mask_ap_of_crossing_objects_needs_no_memory_for_their_pairs(protocol):
    side = 1000
    bars = [[0, n, side, n, side, n + 1, 0, n + 1] for n in range(side)]
    truth = [Instance(1, polygons_to_rle([bar], side, side)) for bar in bars]
    across = [Instance(1, polygons_to_rle([bar[::-1]], side, side), 0.1) for bar in bars]
    metric = InstanceMetric(["car"], protocol=protocol)
    tracemalloc.start()
    metric.update(truth, [each.but(score=0.9) for each in truth[:50]] + across)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 40e6  # The million pairs that meet would take over 100 MB.
    assert metric.compute()["metrics"]["AP50"] == pytest.approx(0.05, abs=0.01)
