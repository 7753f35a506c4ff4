"""What the metric objects take as class lists and as arrays."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dsdlkit import Category
from dsdlkit.errors import DataError
from dsdlkit.metrics import Instance, InstanceMetric, PanopticMetric, SemanticMetric
from tests.metrics.scenes import filled, grid

CLASSES = ["road", "car"]
TRUTH = np.random.default_rng(0).integers(0, 3, (5, 7, 9))


def one_hot(labels, axis, values=range(3), dtype=np.uint8):
    return np.stack([labels == value for value in values], axis).astype(dtype)


@pytest.mark.parametrize("labels", [TRUTH, TRUTH[0]], ids=["stack", "image"])
@pytest.mark.parametrize("axis", [-3, -1])
@pytest.mark.parametrize("dtype", [np.bool_, np.int64, np.float32])
@pytest.mark.parametrize("values", [range(3), range(1, 3), range(4)])
def test_one_hot_arrays_are_refused_and_their_side_is_named(labels, axis, dtype, values):
    hot, metric = one_hot(labels, axis, values, dtype), SemanticMetric(CLASSES)
    cases = [((hot, hot), "truth"), ((hot, labels), "truth"), ((labels, hot), "prediction")]
    are_logits = dtype is np.float32 and values == range(3)
    for sides, blamed in cases[: 2 if are_logits else 3]:
        with pytest.raises(DataError, match=f"^the {blamed}: .*argmax"):
            metric.update(*sides)
    assert metric.images == 0


def test_floats_without_channels_are_blamed_on_the_prediction():
    logits = np.random.default_rng(1).normal(size=TRUTH.shape)
    with pytest.raises(DataError, match=r"^the prediction: .*logits"):
        SemanticMetric(CLASSES).update(TRUTH, logits)


def test_one_hot_truth_with_void_is_still_one_hot():
    hot = one_hot(np.where(TRUTH[1] + TRUTH[2], TRUTH[0], 255), 0)
    with pytest.raises(DataError, match="one-hot along axis 0"):
        SemanticMetric(CLASSES).update(hot, hot)


@given(st.integers(1, 4), st.integers(1, 5), st.sampled_from([0.1, 0.5, 0.9]), st.integers(0, 99))
def test_a_stack_scores_as_its_images_do(classes, images, density, seed):
    rng, names = np.random.default_rng(seed), list("abcd"[:classes])
    truth, found = (rng.random((2, images, 40, 30)) < density) * (1 + seed % 2 * (classes - 1))
    stacked = filled(SemanticMetric(names), [(truth, found)]).compute()
    assert stacked == filled(SemanticMetric(names), zip(truth, found, strict=True)).compute()


def test_small_binary_masks_that_do_not_touch_are_a_stack():
    masks = np.array([grid("1 0 0 0 0"), grid("0 0 0 0 1")])
    assert filled(SemanticMetric(["crack"]), [(masks, masks)]).images == 2


def test_a_stack_that_could_be_one_hot_needs_the_callers_word():
    masks, metric = one_hot(TRUTH[0] % 2, 0, range(2)), SemanticMetric(["crack"])
    with pytest.raises(DataError, match="stack=True"):
        metric.update(masks, masks)
    metric.update(masks, masks, stack=True)
    metric.update([masks], [masks], stack=True)
    assert (metric.images, metric.compute()["metrics"]["mIoU"]) == (4, 1)


@pytest.mark.parametrize("axis", [1, -1])
def test_a_single_channel_is_no_further_image(axis):
    labels = np.expand_dims(TRUTH, axis)
    assert filled(SemanticMetric(CLASSES), [(labels, labels)]).images == len(TRUTH)


@pytest.mark.parametrize("kind", [InstanceMetric, PanopticMetric])
@pytest.mark.parametrize("channels", [2, 3])
def test_channels_are_not_taken_for_a_pair_of_maps(kind, channels):
    labels = TRUTH[0] % channels
    hot, pair = one_hot(labels, 0, range(channels)), np.array([labels, labels])
    for prediction in (hot, (hot, labels)):
        with pytest.raises(DataError, match=r"^the prediction: .*argmax"):
            kind(CLASSES).update(pair, prediction)
    assert filled(kind(CLASSES), [(pair, pair)]).compute()["metrics"][kind.headline] == 1


@pytest.mark.parametrize(
    ("truth", "prediction", "options", "message"),
    [
        ("1 9", "1 1", {}, "^the truth: .*`void`"),
        ("1 1", "1 9", {}, r"^the prediction: .*prediction_values=\{9: "),
        ("1 2", "1 255", {"protocol": "voc"}, "^the prediction: .*protocol='dsdl'"),
    ],
)
def test_errors_speak_of_keywords_and_not_of_flags(truth, prediction, options, message):
    with pytest.raises(DataError, match=message) as raised:
        SemanticMetric(CLASSES, **options).update(grid(truth), grid(prediction))
    assert "--" not in str(raised.value)


def test_instance_maps_must_match_their_stack():
    with pytest.raises(DataError, match=r"^the truth: the instance maps"):
        SemanticMetric(CLASSES).update(TRUTH, TRUTH, instances=TRUTH[:2])


@pytest.mark.parametrize("kind", [SemanticMetric, InstanceMetric, PanopticMetric])
@pytest.mark.parametrize(
    "head",
    [
        ["background"],
        ["__background__"],
        ["BG"],
        ["背景"],
        ["unlabeled"],
        ["__ignore__", "_background_"],
    ],
)
def test_a_list_that_starts_with_no_class_has_its_positions_as_values(kind, head):
    truth, found = grid("0 1 1 2 2"), grid("0 1 1 0 0")
    sides = (truth, found) if kind is SemanticMetric else ((truth, truth), (found, found))
    rows = filled(kind([*head, *CLASSES]), [sides]).compute()["classes"]
    key = kind.headline.removeprefix("m")
    assert (rows["road"][key], rows["car"][key]) == (1, 0)
    is_listed = kind is SemanticMetric and head != ["unlabeled"]
    assert list(rows) == head[-1:] * is_listed + CLASSES


def test_a_listed_background_answers_to_the_usual_options():
    for options in ({"background": False}, {"ignore": ["background"]}, {"ignore": ["bg"]}):
        assert list(SemanticMetric(["bg", *CLASSES], **options).compute()["classes"]) == CLASSES


def test_categories_always_count_from_1():
    metric = InstanceMetric([Category("background"), Category("car")])
    metric.update([Instance(2, [[1]])], [Instance(np.array(2), [[1]])])
    assert metric.compute()["classes"]["car"]["AP"] == 1


PAIR = np.array([TRUTH[0], TRUTH[0]])
TARGET = {"labels": [1], "masks": [TRUTH[0] == 1]}
BATCHES_OF_ONE = [
    (SemanticMetric, [TRUTH[0]]),
    (SemanticMetric, TRUTH[:1]),
    (PanopticMetric, PAIR[None]),
    (InstanceMetric, [TARGET]),
]


@pytest.mark.parametrize(("kind", "batch"), BATCHES_OF_ONE)
def test_a_batch_of_one_image_keeps_its_name(kind, batch):
    metric = kind(CLASSES, per_image=True)
    metric.update(batch, batch, image="only")
    assert [row["image"] for row in metric.compute()["per_image"]] == ["only"]


@pytest.mark.parametrize(("kind", "batch"), BATCHES_OF_ONE)
def test_a_batch_needs_a_batch_of_predictions(kind, batch):
    for prediction in None, iter(batch):
        with pytest.raises(DataError, match=r"^the (prediction|truth): "):
            kind(CLASSES).update(batch, prediction)


@pytest.mark.parametrize("count", [1, 3])
def test_instance_maps_must_match_their_list(count):
    maps = list(TRUTH[:2])
    with pytest.raises(DataError, match=r"^the truth: give an instance map for each of its 2"):
        SemanticMetric(CLASSES).update(maps, maps, instances=list(TRUTH[:count]))


def test_an_empty_batch_of_logits_adds_nothing():
    assert filled(SemanticMetric(CLASSES), [(TRUTH[:0], np.zeros((0, 3, 7, 9)))]).images == 0


@pytest.mark.parametrize("kind", [InstanceMetric, PanopticMetric])
@pytest.mark.parametrize("ids", [TRUTH[0], None], ids=["ids", "none"])
def test_an_instance_map_does_not_stand_in_for_a_missing_label_map(kind, ids):
    with pytest.raises(DataError, match=r"^the prediction: it has no label map"):
        kind(CLASSES).update(PAIR, (None, ids))


@pytest.mark.parametrize(
    ("given", "name"), [(np.array(7), "7"), ("7", "7"), ("frame-7", "frame-7"), (None, "0")]
)
def test_the_image_id_of_a_target_may_be_a_name(given, name):
    metric = InstanceMetric(CLASSES, per_image=True)
    metric.update(TARGET | {"image_id": given}, TARGET)
    assert metric.compute()["per_image"][0]["image"] == name


@pytest.mark.parametrize(
    ("more", "missing"),
    [
        ({"labels": None}, "labels"),
        ({"masks": None}, "masks"),
        ({"crowd_labels": [1]}, "crowd_masks"),
        ({"crowd_masks": TARGET["masks"]}, "crowd_labels"),
    ],
)
def test_what_a_target_lacks_is_named(more, missing):
    with pytest.raises(DataError, match=f"^the truth: it has no `{missing}`$"):
        InstanceMetric(CLASSES).update(TARGET | more, TARGET)


@pytest.mark.parametrize(("negative", "unchecked"), [([2], 0), (np.array([2]), 0), ([], 1)])
def test_a_target_may_give_only_its_negative_classes(negative, unchecked):
    metric = InstanceMetric(CLASSES, protocol="lvis")
    metric.update(TARGET | {"negative": negative}, TARGET | {"labels": [2]})
    assert metric.compute()["ignored"]["predictions_of_unchecked_classes"] == unchecked
