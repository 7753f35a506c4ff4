"""How predictions are found, paired and numbered, and what is refused."""

import json
from itertools import product

import numpy as np
import pytest
from pytest import approx

from dsdlkit import load
from dsdlkit.metrics import compare, evaluate
from dsdlkit.parallel import Workers
from tests.formats.support import cityscapes, coco, coco_document
from tests.metrics import files
from tests.metrics.files import dsdl, folder, refused, scored, write_json
from tests.metrics.scenes import grid
from tests.support import EXAMPLES

FORMS = ["semantic", "instance-map", "instance-polygon", "panoptic-map", "panoptic-polygon"]
HEADLINES = {"semantic": "mIoU", "instance": "AP", "panoptic": "PQ"}


@pytest.fixture
def truth(tmp_path):
    return dsdl(tmp_path / "truth", ["road", "car"], {"a": "1 1 2 2", "街 b": "1 2 2 255"})


@pytest.fixture
def found(tmp_path):
    return folder(tmp_path / "found", **{"a": "1 1 2 2", "街 b": "1 2 2 0"})


@pytest.mark.parametrize("form", FORMS)
def test_every_form_is_perfect_against_itself(form):
    task, dataset = form.partition("-")[0], EXAMPLES / form / "dataset.yaml"
    assert scored(task, dataset, dataset)["metrics"][HEADLINES[task]] == 1


@pytest.mark.parametrize("task", list(HEADLINES))
def test_maps_and_polygons_give_the_same_scores_in_any_mix(tmp_path, task):
    classes = ["things.cat", "things.dog", "stuff.grass"]
    sides = [
        ("1 1 1 1 3 2 / 1 1 3 3 3 2", "1 1 1 1 0 2 / 3 3 0 0 0 2"),
        ("1 1 1 3 3 2 / 2 2 3 3 3 2", "4 4 4 0 0 9 / 7 7 0 0 0 9"),
    ]
    forms = []
    for number, maps in enumerate(sides):
        as_maps = dsdl(tmp_path / f"maps{number}", classes, {"a": maps})
        files.png(as_maps.parent / "images/a.jpg", np.zeros((2, 6)))
        options = "--form", "polygon", "--task", "panoptic"
        forms.append([as_maps, files.converted(as_maps, tmp_path / f"polygons{number}", *options)])
    plain = tmp_path / "plain"
    folder(plain / "semantic", a=sides[1][0])
    folder(plain / "instance", a=sides[1][1])
    results = [scored(task, *pair)["classes"] for pair in product(forms[0], [*forms[1], plain])]
    assert all(result == results[0] for result in results)
    assert 0 < results[0]["cat"][HEADLINES[task].removeprefix("m")] < 1


def test_datasets_pair_by_image_name_and_class_name(tmp_path, truth):
    images = {"extra": "1", "街 b": "3 2 2 0", "a": "3 3 2 2"}
    result = scored(
        "semantic", truth, dsdl(tmp_path / "found", ["unused", "x.car", "road"], images)
    )
    assert result["metrics"]["mIoU"] == 1
    assert result["notes"] == ["Not in the truth, so not scored: 1 prediction (extra)."]


def test_a_predicted_class_that_the_truth_lacks_is_named(tmp_path, truth):
    found = dsdl(tmp_path / "found", ["road", "bus"], {"a": "1 1 2 2", "街 b": "1 1 1 1"})
    error = refused("semantic", truth, found)
    assert "no class `bus`" in error and "found/labels/a.png" in error


def test_litter_case_and_depth_do_not_matter(truth, found):
    (found / "deep").mkdir()
    (found / "a.png").rename(found / "deep/a.PNG")
    for litter in ("._a.png", ".DS_Store", "log.txt"):
        (found / litter).write_bytes(b"\0")
    result = scored("semantic", truth, found)
    assert (result["metrics"]["mIoU"], result["notes"]) == (1, [])


@pytest.mark.parametrize(
    ("name", "pixels", "dtype", "message"),
    [
        ("a.png", "1 1 2", np.uint8, "is 3x1, but the truth is 4x1"),
        ("a.png", "1 1 2 3", np.uint8, "no class with the index 3"),
        ("a.tif", "1 1 2 2", np.float32, "integer"),
        ("a.png", [[(1, 2, 3)] * 4], np.uint8, "channel"),
        ("other.png", "1 1 2 2", np.uint8, "no prediction for 1 image (a)"),
    ],
)
def test_a_bad_map_is_an_error_that_names_it(truth, found, name, pixels, dtype, message):
    (found / "a.png").unlink()
    files.png(found / name, pixels, dtype)
    error = refused("semantic", truth, found)
    assert message in error and name in error


def test_a_name_must_fit_one_image_and_one_prediction(tmp_path, truth, found):
    files.png(found / "a.tif", "1 1 2 2")
    assert "several predictions: a.png and a.tif" in refused("semantic", truth, found)
    namesakes = dsdl(tmp_path / "twins", ["road", "car"], {"x/n": "1", "y/n": "2"})
    assert "could predict" in refused("semantic", namesakes, folder(tmp_path / "flat", n="1"))
    nested = folder(tmp_path / "nested", **{"x/n": "1", "y/n": "2"})
    assert scored("semantic", namesakes, nested)["metrics"]["mIoU"] == 1


def test_a_benchmarks_ids_reach_any_domain_with_its_names(tmp_path):
    truth = dsdl(tmp_path / "truth", ["car", "road"], {"a": "1 2 2"})
    result = scored(
        "semantic", truth, folder(tmp_path / "found", a="26 7 4"), "--from", "cityscapes"
    )
    assert [result["classes"][name]["IoU"] for name in ("car", "road")] == [1, 0.5]


def test_a_native_dataset_can_be_the_prediction(tmp_path):
    root = files.cityscapes(tmp_path, "7 26000 26001")
    assert scored("panoptic", root, root, "--from", "cityscapes")["metrics"]["PQ"] == 1


def test_masks_of_0_and_255_are_refused_on_either_side_until_explained(tmp_path):
    binary, plain = (dsdl(tmp_path / v, ["crack"], {"a": f"0 {v}"}) for v in ("255", "1"))
    for truth, found in [(binary, plain), (plain, binary), (binary, binary)]:
        arguments = "semantic", truth, found.parent / "labels"
        assert "--binary" in refused(*arguments)
        assert scored(*arguments, "--binary")["classes"]["crack"]["IoU"] == 1
    as_void = scored("semantic", binary, plain.parent / "labels", "--void", "255")
    assert as_void["ignored"]["void_pixels"] == 1


def test_predicted_void_is_a_miss_but_under_voc_an_error(truth, found):
    folder(found, a="1 255 2 2")
    assert scored("semantic", truth, found)["classes"]["road"]["IoU"] == approx(2 / 3)
    assert "a.png" in refused("semantic", truth, found, "--protocol", "voc")


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ([], {"background": 1 / 2, "road": 1 / 2, "car": 1}),
        (["--no-background"], {"road": 1 / 2, "car": 1}),
        (["--classes", "road"], {"road": 1 / 2}),
        (["--classes", "car,road"], {"road": 1 / 2, "car": 1}),
        (["--ignore", "background"], {"road": 1, "car": 1}),
    ],
)
def test_classes_can_be_left_out_of_the_mean_or_ignored(tmp_path, options, expected):
    truth = dsdl(tmp_path / "truth", ["road", "car"], {"a": "0 0 1 2"})
    result = scored("semantic", truth, folder(tmp_path / "found", a="0 1 1 2"), *options)
    assert {name: row["IoU"] for name, row in result["classes"].items()} == expected
    assert result["metrics"]["mIoU"] == approx(np.mean(list(expected.values())))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--classes", "raod"], "did you mean `road`?"),
        (["--classes", "car", "--ignore", "car"], "do not score car"),
        (["--protocol", "coco"], "dsdl, voc, cityscapes, ade150 and mmseg"),
        (["--train-ids", "--prediction-offset", "1"], "cannot be combined"),
    ],
)
def test_impossible_options_are_usage_errors(truth, found, options, message):
    assert message in refused("semantic", truth, found, *options, status=2)


def test_things_can_be_named_for_a_domain_without_them(tmp_path):
    dataset = dsdl(tmp_path, ["road", "car"], {"a": ("1 2 2", "0 1 0")})
    assert "--things" in scored("panoptic", dataset, dataset)["notes"][0]
    result = scored("panoptic", dataset, dataset, "--things", "car")
    assert (result["metrics"]["PQ_things"], result["ignored"]["crowds"], result["notes"]) == (
        1,
        1,
        [],
    )


@pytest.mark.parametrize("task", list(HEADLINES))
def test_the_number_of_workers_changes_no_bit(tmp_path, task):
    def dataset(seed):
        ids = np.sort(np.random.default_rng(seed).integers(0, 5, (9, 1, 60)))
        images = {f"i{n}": (row % 2 + 1, row) for n, row in enumerate(ids)}
        return dsdl(tmp_path / str(seed), ["things.a", "things.b"], images)

    arguments = task, dataset(1), dataset(2)
    one, three = (evaluate(*arguments, per_image=True, workers=Workers(n)) for n in (1, 3))
    assert json.dumps(one) == json.dumps(three)
    assert 0 < one["metrics"][HEADLINES[task]] < 1


def test_one_images_maps_come_in_the_truths_classes(tmp_path, truth):
    found = dsdl(tmp_path / "found", ["car", "road"], {"a": "2 1 1 1", "街 b": "1 1 1 1"})
    true, predicted = (maps.arrays()[0] for maps in compare("semantic", truth, found).maps("a"))
    assert np.array_equal([true, predicted], [grid("1 1 2 2"), grid("1 2 2 2")])


def test_a_sample_without_its_optional_map_is_an_error_on_either_side(tmp_path, truth):
    document = json.loads(truth.read_text())
    document["defs"]["Sample"]["$optional"] = ["semantic_map"]
    del document["data"]["samples"][0]["semantic_map"]
    holed = write_json(truth.with_name("holed.yaml"), document)
    for sides in [(truth, holed), (holed, truth)]:
        error = refused("semantic", *sides)
        assert "image a" in error and "no label map" in error and "holed.yaml" in error


def test_plain_masks_may_be_predicted_in_their_colours(tmp_path):
    drawn = [[(0, 0, 0), (9, 0, 0), (0, 9, 0)]]
    folder(tmp_path / "truth/masks", a=drawn)
    folder(tmp_path / "truth/images", a=drawn)
    (tmp_path / "truth/classes.txt").write_text("background 0 0 0\nroad 9 0 0\ncar 0 9 0\n")
    for pixels in (drawn, "0 1 2"):
        found = folder(tmp_path / "found", a=pixels)
        assert (
            scored("semantic", tmp_path / "truth", found, "--from", "masks")["metrics"]["mIoU"] == 1
        )


def test_255_is_no_cause_for_refusal_where_the_class_list_explains_it(tmp_path):
    masks = folder(tmp_path / "masks", a="0 255")
    folder(tmp_path / "images", a="0 0")
    (tmp_path / "classes.txt").write_text("0 background\n255 crack\n")
    assert scored("semantic", tmp_path, masks, "--from", "masks")["classes"]["crack"]["IoU"] == 1


def test_results_may_name_an_image_that_has_a_number(tmp_path):
    truth = coco(tmp_path / "truth")
    found = [each | {"image_id": "a", "score": 1} for each in coco_document()["annotations"][:2]]
    write_json(results := tmp_path / "results.json", found)
    assert evaluate("instance", truth, results)["metrics"]["AP"] == 1


def test_a_renamed_class_of_cityscapes_is_named_where_it_counts_no_longer(tmp_path):
    truth = load(cityscapes(tmp_path)).remap({"car": "auto"})
    result = evaluate("semantic", truth, truth)
    assert result["protocol"] == "cityscapes" and "leave out auto" in result["notes"][0]
