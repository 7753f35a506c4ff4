"""Real data, against the benchmarks' own tools: from their files, and once converted to DSDL."""

import json

import pytest
from pytest import approx

from tests.metrics.files import converted, scored
from tests.metrics.references import COCO_FIGURES


@pytest.fixture(params=["native", "converted"])
def evaluate(request, shared, tmp_path):
    """Gives our result and the official figures."""

    def evaluate(format, split, task, predictions):
        truth = root = shared / "data" / format
        options = ["--from", format, "--split", split]
        if request.param == "converted":
            # iIoU needs the instances, which a semantic dataset does not keep.
            kept = "panoptic" if (format, task) == ("cityscapes", "semantic") else task
            truth = converted(root, tmp_path / "out", *options, "--task", kept)
        expected = json.loads((root / "expected.json").read_text())["splits"][split]["metrics"]
        return scored(task, truth, root / "predictions" / predictions, *options), expected

    return evaluate


def same(ours, theirs, **names):
    """`names` gives their name for each of our figures."""
    assert {k: ours[k] for k in names} == approx({k: theirs[v] for k, v in names.items()}, abs=1e-9)


def same_confusion(result, expected, mean="mIoU"):
    figures = {mean: "miou_nonempty_classes", "mPA": "mpa", "pixel_accuracy": "pixel_accuracy"}
    same(result["metrics"], expected, **figures)
    present = {name: row for name, row in result["classes"].items() if row["Dice"] is not None}
    assert present.keys() == expected["per_class"].keys()
    for name, row in present.items():
        same(row, expected["per_class"][name], IoU="iou", PA="accuracy", TP="intersection")


def same_pq(result, expected):
    for suffix, group in (("", "all"), ("_things", "things"), ("_stuff", "stuff")):
        same(
            result["metrics"],
            expected[group],
            **{k + suffix: k.lower() for k in ("PQ", "SQ", "RQ")},
        )
        assert result["classes_in_mean"][f"PQ{suffix}"] == expected[group]["n"]
    for name, row in expected["per_class"].items():
        same(result["classes"][name], row, PQ="pq", SQ="sq", RQ="rq", TP="tp", FP="fp", FN="fn")


@pytest.mark.parametrize(
    ("format", "split", "predictions"),
    [("voc", "val", "val"), ("voc", "classonly", "classonly"), ("ade20k", "training", "")],
)
def test_voc_and_ade20k(evaluate, format, split, predictions):
    result, expected = evaluate(format, split, "semantic", predictions)
    same_confusion(result, expected)
    same(result["classes_in_mean"], expected, mIoU="classes_in_miou", mPA="classes_in_mpa")


@pytest.mark.parametrize("predictions", ["upstream", "perturbed"])
def test_ade150(evaluate, predictions):
    result, expected = evaluate("ade150", "validation", "semantic", predictions)
    same_confusion(result, expected[predictions], mean="mIoU_present")
    same(result["metrics"], expected[predictions], mIoU="miou_official_150")


@pytest.mark.parametrize("split", ["train", "val"])
def test_cityscapes_semantic(evaluate, split):
    result, expected = evaluate("cityscapes", split, "semantic", f"{split}/semantic")
    same_confusion(result, expected["semantic_derived"])
    official = expected["semantic"]
    means = {"category_IoU": "category_miou", "category_iIoU": "category_iiou"}
    same(result["metrics"], official, mIoU="miou", iIoU="iiou", **means)
    del official["per_category"]["void"]
    for group, key, theirs in [
        ("classes", "IoU", "per_class"),
        ("classes", "iIoU", "per_class_iiou"),
        ("categories", "IoU", "per_category"),
    ]:
        ours = {name: result[group][name][key] for name in official[theirs]}
        assert ours == approx(official[theirs], abs=1e-9)


@pytest.mark.parametrize("split", ["train", "val"])
def test_cityscapes_instance(evaluate, split):
    result, expected = evaluate("cityscapes", split, "instance", f"{split}/instance")
    same(result["metrics"], expected["instance"], AP="AP", AP50="AP50")
    for name, row in expected["instance"]["per_class"].items():
        same(result["classes"][name], row, AP="AP", AP50="AP50")


@pytest.mark.parametrize("split", ["train", "val"])
def test_cityscapes_panoptic(evaluate, split):
    result, expected = evaluate("cityscapes", split, "panoptic", f"{split}/panoptic.json")
    same_pq(result, expected["panoptic"])


@pytest.mark.parametrize("split", ["val2014", "val2017"])
def test_coco(evaluate, split):
    result, expected = evaluate("coco", split, "instance", f"{split}_segm_results.json")
    same(result["metrics"], expected, **{name: name for name in COCO_FIGURES})
    for name, row in expected["per_class"].items():
        row = row or dict.fromkeys(COCO_FIGURES)
        same(result["classes"][name], row, AP="AP", AP50="AP50", AP75="AP75")


def test_coco_panoptic(evaluate):
    same_pq(*evaluate("coco-panoptic", "val2017", "panoptic", "panoptic_val2017.json"))
