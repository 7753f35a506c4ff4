"""Misnumbered predictions get no score but a cure, and poor ones always get their score."""

import json
import re
import shlex

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from PIL import Image

from dsdlkit import Category
from dsdlkit.errors import DataError, UsageError
from dsdlkit.metrics import Instance, InstanceMetric, PanopticMetric, SemanticMetric
from dsdlkit.metrics.evaluation import METRICS
from tests.metrics import files
from tests.metrics.files import FRAME, detection, dsdl, folder, refused, scored, write_json
from tests.metrics.references import rle
from tests.metrics.scenes import enlarged, grid
from tests.support import run

TASKS = list(METRICS)
THINGS = ["things.cat", "things.dog", "things.hen", "things.fox"]
IDS = enlarged(grid("1 2 / 3 4"), 12)
LABELS = enlarged(grid("1 2 / 3 1"), 12)
HALF = enlarged(grid("0 1"), 6)


def cure_in(message):
    """The first options that a message says to pass."""
    return shlex.split(re.search(r"pass (--.*?)(;| \(|$)", message, re.M)[1])


def cured(task, *arguments):
    """The headline score, once the refusal's advice is followed."""
    cure = cure_in(refused(task, *arguments))
    return scored(task, *arguments, *cure)["metrics"][METRICS[task].headline]


def map_folder(root, labels, ids=IDS, name="a"):
    folder(root / "semantic", **{name: labels})
    folder(root / "instance", **{name: ids})
    return root


def renumbered(labels, *values):
    """With `values` in place of 0, 1, 2..."""
    return np.array(values)[labels]


def source_ids(*ids):
    return {"classes": {name: {"id": n} for name, n in zip(THINGS, ids, strict=True)}}


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize(
    ("values", "cure"),
    [
        ((0, 1, 2), "--prediction-offset 1"),
        ((2, 3, 4), "--prediction-offset -1"),
        ((4, 1, 200), "--prediction-ids source"),
        ((50, 60, 70), "--prediction-values 50=cat 60=dog 70=hen"),
    ],
)
def test_maps_in_another_numbering(tmp_path, task, values, cure):
    truth = dsdl(tmp_path / "truth", THINGS, {"a": (LABELS, IDS)}, **source_ids(4, 1, 200, 9))
    found = map_folder(tmp_path / "found", renumbered(LABELS, 0, *values))
    assert cure in refused(task, truth, found)
    result = scored(task, truth, found, *cure.split())
    assert result["metrics"][METRICS[task].headline] == 1


@pytest.mark.parametrize("task", TASKS)
def test_source_ids_that_are_all_indices_too(tmp_path, task):
    truth = dsdl(tmp_path / "truth", THINGS, {"a": (LABELS, IDS)}, **source_ids(4, 1, 2, 3))
    found = map_folder(tmp_path / "found", renumbered(LABELS, 0, 4, 1, 2))
    assert cured(task, truth, found) == 1
    result = scored(task, truth, found, "--prediction-offset", "0")
    assert result["metrics"][METRICS[task].headline] == 0


@pytest.mark.parametrize("values", [(1, 2, 3), (0, 2, 3), (2, 0, 1)])
def test_the_background_may_move_along_or_stay_or_come_last(tmp_path, values):
    labels = enlarged(grid("0 0 0 0 1 2"), 6)
    truth = dsdl(tmp_path / "truth", ["road", "car"], {"a": labels})
    assert cured("semantic", truth, folder(tmp_path / "found", a=renumbered(labels, *values))) == 1


def test_a_background_that_stayed_at_0_does_not_hide_a_shift(tmp_path):
    labels = enlarged(grid("0 0 0 0 1 2"), 6)
    truth = dsdl(tmp_path / "truth", ["road", "car"], {"a": labels})
    found = folder(tmp_path / "found", a=renumbered(labels, 0, 0, 1))
    assert cured("semantic", truth, found, "--ignore", "background") == 1


def test_masks_take_their_own_values_and_their_conversion_takes_indices(tmp_path):
    labels = enlarged(grid("0 1 2"), 6)
    own = folder(tmp_path / "source/masks", a=labels * 100)
    folder(tmp_path / "source/images", a=labels)
    (tmp_path / "source/classes.txt").write_text("0 background\n100 road\n200 car\n")
    truth = files.converted(own.parent, tmp_path / "out", "--from", "masks")
    assert cured("semantic", truth, own) == 1
    assert cured("semantic", own.parent, folder(tmp_path / "i", a=labels), "--from", "masks") == 1


def test_a_dataset_of_predictions_may_be_shifted_too(tmp_path):
    truth = dsdl(tmp_path / "truth", THINGS, {"a": (LABELS, IDS)})
    assert cured("panoptic", truth, dsdl(tmp_path / "found", THINGS, {"a": (LABELS + 1, IDS)})) == 1


def coco_truth(path, ids):
    objects = [
        {"segmentation": rle(n == IDS), "category_id": ids[label - 1]}
        for n, label in enumerate([1, 2, 3, 1], start=1)
    ]
    document = json.loads(files.coco(path, objects, IDS.shape).read_text())
    categories = [{"id": n, "name": f"c{n}"} for n in ids]
    return write_json(path, document | {"categories": categories})


@pytest.mark.parametrize("task", ["instance", "semantic"])
@pytest.mark.parametrize(
    ("ids", "values"),
    [
        ((1, 2, 3, 4), (0, 1, 2)),
        ((1, 2, 3, 4), (2, 3, 4)),
        ((0, 1, 2, 3), (1, 2, 3)),
        ((1, 18, 90), (0, 1, 2)),
        ((1, 18, 90), (1, 2, 3)),
    ],
)
def test_coco_results_in_another_numbering(tmp_path, task, ids, values):
    truth = coco_truth(tmp_path / "instances_val.json", ids)
    found = [detection(n == IDS, category_id=v) for n, v in enumerate([*values, values[0]], 1)]
    assert cured(task, truth, write_json(tmp_path / "found.json", found), "--from", "coco") == 1


def test_doubtful_detections_of_the_other_classes_do_not_hide_a_shift(tmp_path):
    truth = coco_truth(tmp_path / "instances_val.json", (1, 2, 3, 4))
    found = [
        detection(n == IDS, 0.9 if value == label + 1 else 0.1, category_id=value)
        for n, label in enumerate([1, 2, 3, 1], start=1)
        for value in (2, 3, 4)
    ]
    assert cured("instance", truth, write_json(tmp_path / "r.json", found), "--from", "coco") == 1


def test_maps_of_sparse_ids_against_converted_polygons(tmp_path):
    native = coco_truth(tmp_path / "coco/instances_val.json", (1, 18, 90))
    truth = files.converted(native, tmp_path / "out", "--from", "coco", "--images", "none")
    for number, values in enumerate([(1, 18, 90), (0, 1, 2)]):
        found = map_folder(tmp_path / str(number), renumbered(LABELS, 0, *values), name="p1")
        assert cured("instance", truth, found) == 1


def test_the_only_class_counted_from_0(tmp_path):
    truth = dsdl(tmp_path / "truth", ["cat"], {"1": (HALF, HALF)})
    for task in ("instance", "panoptic"):
        assert cured(task, truth, map_folder(tmp_path / "maps", 0 * HALF, HALF, "1")) == 1
    found = write_json(tmp_path / "found.json", [detection(HALF, category_id=0)])
    assert cured("instance", truth, found) == 1


@pytest.mark.parametrize("values", [(0, 1, 2), (1, 2, 3), (2, 3, 10)])
@pytest.mark.parametrize("lists_categories", [False, True])
def test_panoptic_results_in_another_numbering(tmp_path, values, lists_categories):
    ids = " ".join("1" * 8 + "2" * 8 + "3" * 8)
    truth = files.panoptic_truth(tmp_path / "panoptic_val.json", ids, [(1, 1), (2, 2), (3, 9)])
    own = {"categories": json.loads(truth.read_text())["categories"]} if lists_categories else {}
    found = files.panoptic(tmp_path / "found.json", ids, list(enumerate(values, 1)), **own)
    assert cured("panoptic", truth, found, "--from", "coco-panoptic") == 1


@pytest.fixture
def street(tmp_path):
    return files.cityscapes(tmp_path / "truth", renumbered(IDS, 0, 24000, 26000, 7, 24001))


@pytest.mark.parametrize("task", TASKS)
def test_train_ids_in_maps_and_the_reverse(tmp_path, street, task):
    arguments = task, street, tmp_path / "found", "--from", "cityscapes"
    map_folder(tmp_path / "found", renumbered(LABELS, 0, 11, 13, 0), name=FRAME)
    assert cure_in(refused(*arguments)) == ["--train-ids"] and cured(*arguments) == 1
    map_folder(tmp_path / "found", renumbered(LABELS, 0, 24, 26, 7), name=FRAME)
    assert "drop --train-ids" in refused(*arguments, "--train-ids")


def test_label_ids_that_are_all_train_ids_too(tmp_path):
    truth = files.cityscapes(tmp_path / "truth", HALF + 7)
    found = folder(tmp_path / "found", **{FRAME: HALF + 7})
    arguments = "semantic", truth, found, "--from", "cityscapes", "--train-ids"
    assert "drop --train-ids" in refused(*arguments)
    assert scored(*arguments, "--prediction-offset", "0")["metrics"]["mIoU"] == 0


@pytest.mark.parametrize("values", [(11, 13), (25, 27), (23, 25), (0, 2), (1, 3)])
def test_cityscapes_lists_in_another_numbering(tmp_path, street, values):
    found = folder(tmp_path / "found", a=IDS == 1, b=IDS == 2, c=IDS == 4)
    (found / f"{FRAME}.txt").write_text("a.png {0} 1\nb.png {1} 1\nc.png {0} 1\n".format(*values))
    assert cured("instance", street, found, "--from", "cityscapes") == 1


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize("classes", [THINGS[:1], THINGS])
@pytest.mark.parametrize("settings", [{}, {"void": 255}, {"void": None}])
@pytest.mark.parametrize("id_", [1, 255])
def test_predictions_of_0_and_255(tmp_path, task, classes, settings, id_):
    truth = dsdl(tmp_path / "truth", classes, {"a": (HALF * len(classes), HALF)}, **settings)
    assert cured(task, truth, map_folder(tmp_path / "found", HALF * 255, HALF * id_)) == 1


def test_the_cure_for_255_leaves_the_void_of_the_truth(tmp_path):
    truth = dsdl(tmp_path / "truth", ["crack"], {"a": "0 1 255", "b": "0 1 0"})
    found = folder(tmp_path / "found", a="0 255 0", b="0 1 0")
    assert cured("semantic", truth, found) == 1
    for as_void in (["--void", "255"], ["--prediction-values", "255=void"]):
        assert scored("semantic", truth, found, *as_void)["classes"]["crack"]["IoU"] == 0.5


def test_binary_does_not_pick_one_of_several_classes(tmp_path):
    truth = coco_truth(tmp_path / "instances_val.json", (1, 2, 3))
    arguments = truth, folder(tmp_path / "found", p1=255 * (LABELS == 2)), "--from", "coco"
    assert "255=CLASS" in refused("semantic", *arguments, "--binary", status=2)


@pytest.mark.parametrize(
    ("values", "message"),
    [
        (["7=cow"], "no class `cow`"),
        (["cat"], "as in 255=crack"),
        (["7=cat", "7=dog"], "7 as `cat`"),
    ],
)
def test_values_that_make_no_sense_are_usage_errors(tmp_path, values, message):
    truth, found = dsdl(tmp_path / "truth", THINGS, {"a": "1"}), folder(tmp_path / "found", a="1")
    assert message in refused("semantic", truth, found, "--prediction-values", *values, status=2)


@pytest.mark.parametrize(
    "option", [f"--prediction-offset={-(2**63)}", f"--prediction-values={2**63}=cat"]
)
def test_numbers_that_no_map_can_hold_are_usage_errors(tmp_path, option):
    truth, found = dsdl(tmp_path / "truth", THINGS, {"a": "1"}), folder(tmp_path / "found", a="1")
    assert "up to 18 digits" in refused("semantic", truth, found, option, status=2)


def test_a_value_that_is_text_is_a_usage_error():
    with pytest.raises(UsageError, match=r"a whole number .*, not '255'"):
        SemanticMetric(["crack"], prediction_values={"255": "crack"})


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize("value", [0, 255])
@pytest.mark.parametrize("classes", [THINGS[:1], THINGS])
def test_empty_predictions_are_scored(tmp_path, task, value, classes):
    truth = dsdl(tmp_path / "truth", classes, {"a": (1 + 0 * HALF, 1 + HALF)})
    found = map_folder(tmp_path / "found", 0 * HALF + value, 0 * HALF)
    assert scored(task, truth, found)["metrics"][METRICS[task].headline] == 0


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize(
    ("labels", "options"), [("255 255", []), ("0 255", []), ("0 1", ["--ignore", "cat"])]
)
def test_a_truth_with_nothing_to_find_gives_no_perfect_score(tmp_path, task, labels, options):
    truth = dsdl(tmp_path / "truth", THINGS, {"a": (labels, "0 0")}, void=255)
    result = scored(task, truth, map_folder(tmp_path / "found", "0 0", "0 0"), *options)
    assert set(result["metrics"].values()) == {None}


def test_a_report_has_no_score_until_it_is_told(tmp_path):
    truth = dsdl(tmp_path / "truth", THINGS, {"a": (LABELS, IDS)})
    files.png(truth.parent / "images/a.jpg", LABELS)
    found = map_folder(tmp_path / "found", LABELS - 1)
    arguments = "report", truth, "--predictions", found, "-o", tmp_path / "out"
    outcome = run(*arguments)
    assert outcome.status == 1 and "--prediction-offset 1" in outcome.err
    assert "<dd>0.0000</dd>" not in (tmp_path / "out/index.html").read_text("utf-8")
    for offset, score in [(0, "0.0000"), (1, "1.0000")]:
        assert run(*arguments, "--prediction-offset", offset).status == 0
        assert f"<dd>{score}</dd>" in (tmp_path / "out/index.html").read_text("utf-8")


@pytest.mark.parametrize("offset", [-1, 1])
@pytest.mark.parametrize(
    ("format", "split", "predictions"),
    [
        ("ade150", "validation", "upstream"),
        ("cityscapes", "val", "val/semantic"),
        ("voc", "val", "val"),
    ],
)
def test_real_maps_shifted(shared, tmp_path, format, split, predictions, offset):
    root, options = shared / "data" / format, ("--from", format, "--split", split)
    for file in (root / "predictions" / predictions).rglob("*.png"):
        stored = np.array(Image.open(file), int)
        files.png(tmp_path / file.name, np.where(stored % 255, stored + offset, stored))
    assert cure_in(refused("semantic", root, tmp_path, *options)) == [
        "--prediction-offset",
        str(-offset),
    ]


@pytest.mark.parametrize("first", [0, 1])
def test_real_detections_with_contiguous_ids(shared, tmp_path, first):
    root, options = shared / "data/coco", ("--from", "coco", "--split", "val2014")
    right = root / "predictions/val2014_segm_results.json"
    categories = json.loads((root / "annotations/instances_val2014.json").read_text())["categories"]
    ids = sorted(category["id"] for category in categories)
    found = [
        each | {"category_id": first + ids.index(each["category_id"])}
        for each in json.loads(right.read_text())
    ]
    expected = scored("instance", root, right, *options)["metrics"]["AP"]
    assert cured("instance", root, write_json(tmp_path / "r.json", found), *options) == expected


def metric_of(task, count, **options):
    return METRICS[task]([f"things.c{n}" for n in range(count)], **options)


def update(metric, truth, prediction, *, as_lists=False):
    """Each side is a label map, and each of its columns of one value is an object."""

    def objects(labels):
        ids = np.where(labels % 255, np.arange(labels.shape[1]) * 256 + labels, 0)
        if not as_lists:
            return labels, ids
        return [Instance(int(n % 256), ids == n) for n in np.unique(ids[ids > 0])]

    if isinstance(metric, SemanticMetric):
        metric.update(truth, prediction)
    else:
        metric.update(objects(truth), objects(prediction))
    return metric


@st.composite
def scenes(draw, fewest_rows=1, fewest_columns=1):
    """A number of classes, a source of noise, and a truth of upright stripes."""
    count, rng = draw(st.integers(2, 9)), np.random.default_rng(draw(st.integers(0, 2**32)))
    height, width = draw(st.integers(fewest_rows, 12)), draw(st.integers(fewest_columns, 60))
    stripes = rng.integers(draw(st.integers(0, 1)), count + 1, width)
    return count, rng, np.tile(stripes, (height, 1))


def neighbour(count, rng, truth):
    label = rng.integers(1, count + 1)
    return np.where(truth == label, np.clip(label + rng.choice([-1, 1]), 0, count), truth)


POOR_MODELS = {
    "random": lambda count, rng, truth: rng.integers(0, count + 1, truth.shape),
    "two values": lambda count, rng, truth: rng.integers(0, 2, truth.shape) + rng.integers(count),
    "constant": lambda count, rng, truth: 0 * truth + rng.integers(1, count + 1),
    "background": lambda count, rng, truth: 0 * truth,
    "void": lambda count, rng, truth: 0 * truth + 255,
    "neighbour": neighbour,
    "swapped": lambda count, rng, truth: renumbered(truth, 0, 2, 1, *range(3, count + 1)),
}


@pytest.mark.parametrize("model", POOR_MODELS)
@given(scenes(), st.sampled_from(TASKS), st.booleans())
def test_a_poor_model_always_gets_its_score(model, scene, task, as_lists):
    count, _, truth = scene
    arguments = truth, POOR_MODELS[model](*scene)
    if model in ("random", "two values"):  # A lucky draw can be a good model, shifted.
        errors = (arguments[1] - truth)[truth > 0]
        assume(all(4 * np.sum(errors == shift) <= 3 * errors.size for shift in (-1, 1)))
        # A coin finds half of all objects, and gives one in two the class next to its own.
        assume((model, task) != ("two values", "instance") or errors.size >= 40 * len(truth))
    as_lists &= task == "instance"
    free, insisting = (metric_of(task, count, prediction_offset=n) for n in (None, 0))
    expected = update(insisting, *arguments, as_lists=as_lists).compute()
    assert update(free, *arguments, as_lists=as_lists).compute() == expected


@given(
    scenes(fewest_rows=8, fewest_columns=40),
    st.sampled_from(TASKS),
    st.sampled_from([-1, 1]),
    st.booleans(),
)
def test_a_good_model_shifted_is_refused_and_then_cured(scene, task, shift, as_lists):
    count, rng, truth = scene
    truth = np.where(truth, truth + 1, 0)  # Room on both sides, so that every value is a class.
    good = np.where(rng.permutation(truth.shape[1]) < 3, rng.integers(2, count + 2), truth)
    shifted, as_lists = np.where(good, good + shift, 0), as_lists and task == "instance"
    with pytest.raises(DataError, match=f"pass prediction_offset={-shift};"):
        update(metric_of(task, count + 2), truth, shifted, as_lists=as_lists).compute()
    told = metric_of(task, count + 2, prediction_offset=-shift, ignore=["background"])
    expected = update(metric_of(task, count + 2, ignore=["background"]), truth, good).compute()
    key = METRICS[task].headline
    if shift == 1 or good.all():
        assert update(told, truth, shifted).compute()["metrics"][key] == expected["metrics"][key]


def test_the_evidence_of_merged_metrics_adds_up():
    parts = [update(metric_of("semantic", 3), 0 * HALF + n, 0 * HALF + n + 1) for n in (1, 2)]
    assert [part.compute()["metrics"]["mIoU"] for part in parts] == [0, 0]
    with pytest.raises(DataError, match="one too high"):
        parts[0].merge(parts[1]).compute()


SPARSE = [Category("cat", 17, True), Category("dog", 18, True)]


@pytest.mark.parametrize("kind", [SemanticMetric, InstanceMetric, PanopticMetric])
@pytest.mark.parametrize(
    ("truth", "values", "keywords"),
    [
        (HALF + 1, (0, 17, 18), {"prediction_ids": "source"}),
        (HALF + 1, (0, 2, 3), {"prediction_offset": -1}),
        (HALF + 1, (0, 0, 1), {"prediction_offset": 1}),
        (HALF * 2, (0, 0, 255), {"prediction_values": {255: "dog"}}),
    ],
)
def test_a_metric_names_its_own_keyword(kind, truth, values, keywords):
    def score(metric):
        sides = [(truth, truth), (renumbered(truth, *values), truth)]
        metric.update(*(side[0] if kind is SemanticMetric else side for side in sides))
        return metric.compute()["metrics"][kind.headline]

    with pytest.raises(DataError) as raised:
        score(kind(SPARSE))
    ((keyword, value),) = keywords.items()
    assert f"{keyword}={value!r}" in raised.value.hint and "--" not in str(raised.value)
    assert score(kind(SPARSE, **keywords)) == 1


@pytest.mark.parametrize("task", TASKS)
def test_a_truth_of_0_and_255_is_refused_until_void_is_stated(task):
    with pytest.raises(DataError, match=r"^the truth: .*binary masks.*void=255"):
        update(metric_of(task, 1), HALF * 255, 0 * HALF).compute()
    result = update(metric_of(task, 1, void=255), HALF * 255, 0 * HALF).compute()
    assert set(result["metrics"].values()) == {None}
