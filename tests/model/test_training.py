"""Targets for training, and scores from them that equal those of `evaluate`."""

import pickle
import re
import socket
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

import dsdlkit
from dsdlkit import Category, Classes, DataError, Dataset, Object, Sample
from dsdlkit.metrics import InstanceMetric, PanopticMetric, SemanticMetric
from tests.datasets import STREET, photo
from tests.support import ROOT

UNSCORED = Category("van", thing=True, scored=False)
CLASSES = [Category("road", thing=False), UNSCORED, Category("car", thing=True)]


def view_of(labels, ids=None, classes=CLASSES, **options):
    sample = Sample("a", photo(*np.shape(labels)), labels, ids)
    return Dataset.from_samples(classes, [sample]).for_training(**options)


def logits_of(values, channels):
    return np.moveaxis(np.eye(channels, dtype=np.float32)[values], -1, -3)


def test_scored_classes_count_from_0_and_all_else_is_ignored():
    view = view_of([[0, 1, 2, 3, 255]])
    image, target = view[0]
    assert (image.shape, image.dtype, target.dtype) == ((1, 5, 3), np.uint8, np.int64)
    assert target.tolist() == [[0, 1, 255, 2, 255]]
    assert (view.num_classes, view.names) == (3, ("background", "road", "car"))
    without = view_of([[1, 2, 3]], classes=Classes(CLASSES, background=False))
    assert (without[0][1].tolist(), without.names) == ([[0, 255, 1]], ("road", "car"))


@pytest.mark.parametrize(("count", "ignored"), [(254, 255), (255, 65535), (300, 65535)])
def test_the_ignore_index_is_no_class(count, ignored):
    classes = Classes.converted([Category(str(n)) for n in range(count)])
    view = view_of([[count, classes.void]], classes=classes)
    assert view[0][1].tolist() == [[count, ignored]] and view.ignore_index == ignored


def test_objects_come_as_torchvision_has_them():
    view = view_of([[1, 2, 3, 3, 3]], [[0, 1, 0, 7, 7]], task="instance")
    target = {key: np.asarray(value).tolist() for key, value in view[0][1].items()}
    assert view.names == ("background", "car")
    assert target == {
        "boxes": [[3, 0, 5, 1], [2, 0, 3, 1]],
        "labels": [1, 1],
        "masks": [[[0, 0, 0, 1, 1]], [[0, 0, 1, 0, 0]]],
        "area": [2, 1],
        "iscrowd": [0, 1],
        "image_id": 0,
    }


def test_an_image_without_objects_has_empty_arrays_of_the_right_shapes():
    sample = Sample("a", photo(2, 3), objects=[Object(1, np.zeros((2, 3), bool))])
    _, target = Dataset.from_samples(["car"], [sample]).for_training()[0]
    assert (target["boxes"].shape, target["masks"].shape) == ((0, 4), (0, 2, 3))


def test_panoptic_targets_number_only_single_things():
    view = view_of([[0, 1, 2, 3, 3]], [[0, 9, 0, 0, 70000]], task="panoptic")
    assert view[0][1].tolist() == [[[255, 0, 255, 1, 1]], [[0, 0, 0, 0, 1]]]


def test_a_transform_gets_both_and_a_view_pickles():
    view = pickle.loads(pickle.dumps(view_of([[1, 3]])))
    assert [target.tolist() for _, target in view] == [[[1, 2]]]
    assert view_of([[1, 3]], transform=lambda image, target: (image.size, target.sum()))[0] == (
        6,
        3,
    )


def test_a_map_that_is_not_its_photos_size_is_refused():
    view = Dataset.from_samples(STREET, [Sample("a", photo(2, 2), [[1, 1]])]).for_training()
    with pytest.raises(DataError, match="2x1, but the image is 2x2"):
        view[0]


@pytest.mark.parametrize("last", [False, True])
def test_logits_score_as_their_argmax(last):
    view = view_of([[0, 1, 2, 3, 3]])
    guess, by_logits, by_values = np.array([[[0, 1, 1, 2, 1]]]), *map(SemanticMetric, [view] * 2)
    logits = logits_of(guess, 3)
    by_logits.update(view[0][1][None], np.moveaxis(logits, 1, -1) if last else logits)
    by_values.update(view[0][1][None], guess)
    assert by_logits.compute() == by_values.compute()
    assert by_logits.compute()["classes"]["car"]["IoU"] == 0.5


@pytest.mark.parametrize(("channels", "guess"), [(4, [0, 1, 3]), (2, [0, 0, 1])])
def test_without_a_view_logits_have_a_channel_for_each_value_or_scored_class(channels, guess):
    metric = SemanticMetric(CLASSES)
    metric.update([[255, 1, 3]], logits_of(np.array([guess]), channels))
    assert metric.compute()["metrics"]["mIoU"] == 1


@pytest.mark.parametrize(
    ("logits", "message"),
    [
        (np.zeros((1, 2, 1, 3)), "2 channels .* give the metric their view"),
        (np.zeros((1, 7, 1, 3)), "7 channels"),
        (np.zeros((1, 1, 1, 3)), "threshold"),
        (np.zeros((1, 3, 2, 6)), "interpolate"),
        (np.full((1, 3, 1, 3), np.nan), "NaN"),
    ],
)
def test_logits_that_do_not_fit_get_no_score(logits, message):
    with pytest.raises(DataError, match=f"^the prediction: .*{message}"):
        SemanticMetric(["road", "car"]).update([[[0, 1, 1]]], logits)


def test_a_view_refuses_class_indices_in_place_of_its_values():
    classes = Classes.of(list("abcdef")).but(background=False)
    labels = np.arange(1, 5).repeat(50).reshape(4, 50)
    view = view_of(labels, classes=classes)
    metric = SemanticMetric(view)
    metric.update(view[0][1], labels)
    with pytest.raises(DataError, match="seem to be"):
        metric.compute()


def test_images_of_different_sizes_come_in_lists():
    maps, metric = [np.ones((2, 3), int), np.full((4, 1), 2)], SemanticMetric(["road", "car"])
    metric.update(maps, [logits_of(each, 3) for each in maps])
    assert (metric.images, metric.compute()["metrics"]["mIoU"]) == (2, 1)
    with pytest.raises(DataError, match="each of the 2 images"):
        metric.update(maps, maps[:1])


def test_a_samplers_padding_gets_no_score():
    samples = [Sample(str(n), photo(1, 2), [[1, 2]]) for n in range(5)]
    view = Dataset.from_samples(STREET, samples).for_training()

    def merged(*shares):
        total = SemanticMetric(view)
        for share in shares:
            part = SemanticMetric(view)
            part.update(*[[view[at][1] for at in share]] * 2)
            total.merge(pickle.loads(pickle.dumps(part)))
        return total.compute()["images"]

    assert merged([0, 2, 4], [1, 3]) == 5
    with pytest.raises(DataError, match=r"6 images .* 5: .*rank::world_size"):
        merged([0, 2, 4], [1, 3, 0])


def test_soft_masks_are_cut_at_one_half():
    view = view_of([[3, 3, 0]], [[1, 1, 0]], task="instance")
    metric, soft = InstanceMetric(view), np.array([[[[0.9, 0.6, 0.4]]]])
    metric.update([view[0][1]], [{"labels": [1], "scores": [0.3], "masks": soft}])
    assert metric.compute()["classes"]["car"]["AP"] == 1
    with pytest.raises(DataError, match="sigmoid"):
        metric.update(view[0][1], {"labels": [1], "masks": soft * 9})
    with pytest.raises(DataError, match="no `masks`"):
        metric.update(view[0][1], {"labels": [1], "boxes": [[0, 0, 1, 1]]})


REAL = [
    ("cityscapes", "train", "panoptic"),
    ("voc", "val", "instance"),
    ("coco", "val2017", "instance"),
    ("coco-panoptic", "val2017", "panoptic"),
]


@pytest.mark.parametrize(("name", "split", "richest"), REAL)
def test_on_real_data_targets_give_the_scores_of_evaluate(shared, name, split, richest):
    truth = dsdlkit.load(shared / "data" / name, name, split=split)

    def moved(sample):
        found = sample.read_instances()
        masks = np.roll(found.masks, 3, axis=2)
        things = zip(found.labels, masks, found.crowds, strict=True)
        objects = [
            Object(label, mask, score=mask.sum() % 997 / 997)
            for label, mask, crowd in things
            if not crowd
        ]
        labels = np.roll(sample.read_labels(), 3, axis=1)
        labels[labels == truth.void] = truth.classes.scored()[0]
        return Sample(sample.name, sample.read_image(), labels, objects=objects)

    predicted = Dataset.from_samples(truth.classes, list(map(moved, truth)))
    for kind in (SemanticMetric, InstanceMetric, PanopticMetric)[: 2 + (richest == "panoptic")]:
        view, guesses = truth.for_training(kind.task), predicted.for_training(kind.task)
        by_view, by_samples = kind(view), kind(truth)
        for (_, target), (_, guess), sample, found in zip(view, guesses, truth, predicted):  # noqa: B905
            if kind is InstanceMetric:
                guess["scores"] = guess["masks"].sum((1, 2)) % 997 / 997
            by_view.update(target, guess)
            by_samples.update(sample, found.read_labels() if kind is SemanticMetric else found)
        official = dsdlkit.evaluate(kind.task, truth, predicted)["metrics"]
        assert 0 < official[kind.headline] < 1
        assert by_samples.compute()["metrics"] == official
        assert by_view.compute()["metrics"][kind.headline] == official[kind.headline]


def test_cityscapes_gives_its_train_ids(shared):
    view = dsdlkit.load(shared / "data/cityscapes", "cityscapes", split="val").for_training()
    assert (view.num_classes, view.names[0], view.names[13]) == (19, "road", "car")


def test_collating_pads_maps_and_sets_crowds_apart():
    torch = pytest.importorskip("torch")
    samples = [
        Sample("a", photo(1, 2) + 255, [[2, 2]], [[1, 0]]),
        Sample("b", photo(2, 1), [[1], [3]], [[0], [1]]),
    ]
    dataset = Dataset.from_samples(STREET, samples)
    images, targets = (view := dataset.for_training()).collate(list(view))
    assert (images.shape, images.dtype, images.max()) == ((2, 3, 2, 2), torch.float32, 1)
    assert targets.tolist() == [[[2, 2], [255, 255]], [[1, 255], [3, 255]]]
    _, targets = (view := dataset.for_training("instance")).collate(list(view))
    assert (len(targets[0]["boxes"]), targets[0]["crowd_masks"].tolist()) == (1, [[[0, 1]]])
    metric = InstanceMetric(view)
    soft = [each | {"masks": each["masks"].bfloat16().requires_grad_()} for each in targets]
    metric.update(targets, soft)
    result = metric.compute()
    assert (result["metrics"]["AP"], result["ignored"]["crowds"]) == (1, 1)


@pytest.mark.parametrize("task", ["semantic", "panoptic"])
def test_what_torchvision_pads_is_ignored(task):
    v2 = pytest.importorskip("torchvision.transforms.v2")
    view = view_of([[0, 1, 3]], [[0, 0, 1]], task=task)
    padded = view.dataset.for_training(task, v2.Compose([v2.Pad([1, 0]), v2.ToPureTensor()]))[0][1]
    assert np.array_equal(padded[..., 1:-1], view[0][1]) and (padded[..., [0, -1]] == 255).all()
    own = v2.Compose([lambda image, target: (image, target + 1)])
    assert np.array_equal(view.dataset.for_training(task, own)[0][1], view[0][1] + 1)


def test_an_object_that_a_crop_leaves_no_pixel_of_is_dropped():
    v2 = pytest.importorskip("torchvision.transforms.v2")
    crop = v2.Compose([v2.CenterCrop(1), v2.ToPureTensor()])
    assert not len(view_of([[1]], [[0]], task="instance", transform=crop)[0][1]["boxes"])
    view = view_of([[3, 3, 3]], [[1, 2, 1]], task="instance", transform=crop)
    (target,) = view.collate([view[0]])[1]
    assert (target["masks"].tolist(), len(target["boxes"]), len(target["area"])) == ([[[1]]], 1, 1)


@pytest.mark.parametrize(("mode", "channels"), [("RGB", 3), ("L", 1)])
def test_a_transform_may_give_a_pillow_image(mode, channels):
    pytest.importorskip("torch")
    view = view_of([[1, 3]], transform=lambda rgb, y: (Image.fromarray(rgb).convert(mode), y))
    assert view.collate([view[0]])[0].shape == (1, channels, 1, 2)


def test_torchvisions_transforms_move_the_targets_and_its_models_take_them():
    v2 = pytest.importorskip("torchvision.transforms.v2")
    from torchvision.models.detection import maskrcnn_resnet50_fpn

    ids = np.kron([[1, 2], [0, 0]], np.ones((16, 16), int))
    labels = np.kron([[2, 3], [1, 2]], np.ones((16, 16), int))
    dataset = Dataset.from_samples(STREET, [Sample("a", photo(32, 32), labels, ids)])
    grown = dataset.for_training(transform=v2.Compose([v2.ToImage(), v2.Resize(64)]))
    assert np.array_equal(grown[0][1], np.kron(labels, np.ones((2, 2))))
    right = [v2.RandomCrop(32), v2.Pad([-16, 0, 0, 0]), v2.SanitizeBoundingBoxes()]
    view = dataset.for_training("instance", v2.Compose(right))
    images, targets = view.collate([view[0]])
    assert (targets[0]["labels"].tolist(), targets[0]["crowd_labels"].tolist()) == ([2], [1])
    sizes = {"min_size": 64, "max_size": 64, "box_detections_per_img": 3}
    model = maskrcnn_resnet50_fpn(weights_backbone=None, num_classes=view.num_classes, **sizes)
    assert "loss_mask" in model(images, targets)
    metric = InstanceMetric(view)
    metric.update(targets, model.eval()(images))
    assert metric.compute()["classes"]["person"]["objects"] == 1


def test_the_manuals_loop_learns_and_scores_each_image_once(tmp_path):
    pytest.importorskip("torch")
    rng, colours = np.random.default_rng(0), np.eye(3, dtype=np.uint8) * 255
    maps = [rng.integers(0, 3, (4 + n % 3, 5 + n % 4)) for n in range(10)]
    samples = [Sample(str(n), colours[each], each) for n, each in enumerate(maps)]
    Dataset.from_samples(["road", "car"], samples).save(tmp_path / "data")
    loop = re.search(r"```python\n(.*?)```", (ROOT / "docs/training.md").read_text("utf-8"), re.S)
    (script := tmp_path / "train.py").write_text(loop[1])
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = "--master-addr=127.0.0.1", f"--master-port={free.getsockname()[1]}"
    torchrun = sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2", *address
    done = subprocess.run([*torchrun, script, tmp_path / "data"], capture_output=True, timeout=300)
    assert done.stdout.split() == [b"3", b"1.0"], done.stderr.decode()
