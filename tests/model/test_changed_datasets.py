"""A dataset that was loaded, cut, remapped or merged still means what it did, to every verb."""

import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import dsdlkit
from dsdlkit import DataError, Dataset, Object, Sample, UsageError
from tests.datasets import SQUARE, dataset, grey, photo, write
from tests.metrics import files
from tests.metrics.scenes import grid

NAMES = ["road", "car", "bus"]
PHOTO_AND_MAP = {"pic": "Image", "seg": "LabelMap[Dom]"}


def score(task, truth, predictions, **options):
    return dsdlkit.evaluate(task, truth, predictions, workers=1, **options)["metrics"]


def names_in(loaded):
    names = dict(enumerate(loaded.classes.with_background)) | {loaded.void: None}
    return [names[label] for label in loaded[0].read_labels().flat]


goals = st.sampled_from([*NAMES, "van", "background", None])


@given(st.lists(st.dictionaries(goals.filter(bool), goals), min_size=1, max_size=3))
def test_objects_are_remapped_as_their_label_map_would_be(steps):
    objects = [Object(label, np.arange(4)[None] == label) for label in (1, 2, 3)]
    drawn = Dataset.from_samples(NAMES, [Sample("a", photo(1, 4), objects=objects)])
    expected = ["background", *NAMES]
    for step in steps:
        step = {old: new for old, new in step.items() if old in drawn.classes.with_background}
        if not {step.get(name, name) for name in drawn.classes} - {None, "background"}:
            return
        drawn, expected = drawn.remap(step), [step.get(name, name) for name in expected]
    assert names_in(drawn) == expected
    counted = dsdlkit.count(drawn, workers=1)
    pixels = {name: row.pixels for name, row in counted.classes.items()}
    pixels |= {"background": counted.background_pixels, None: counted.void_pixels}
    assert pixels == {name: expected.count(name) for name in pixels}


def test_a_dropped_object_leaves_the_one_below_it_whole(tmp_path):
    objects = [Object("car", grid("0 1 1 0")), Object("bus", grid("0 0 1 1"))]
    drawn = Dataset.from_samples(NAMES, [Sample("a", photo(1, 4), objects=objects)])
    changed = drawn.remap({"bus": None, "background": "road"})
    assert changed[0].read_instances().masks.tolist() == [[[False, True, True, False]]]
    lost = [each.what for each in changed.save(tmp_path / "objects", workers=1).losses]
    assert any(each.startswith("backgrounds that are a class") for each in lost)
    changed.save(tmp_path / "out", task="semantic", workers=1)
    assert dsdlkit.validate(tmp_path / "out", workers=1).valid
    assert names_in(dsdlkit.load(tmp_path / "out")) == ["road", "car", "car", None]


def test_with_no_background_what_no_object_covers_is_void(tmp_path):
    structs = {"Thing": {"kind": "Label[Dom]", "shape": "Polygon"}}
    samples = [{"pic": "a.png", "things": [{"kind": 2, "shape": SQUARE}]}]
    options = {"settings": {"background": False}, "files": {"a.png": photo(6, 6)}}
    fields = {"pic": "Image", "things": "List[Thing]"}
    path = dataset(tmp_path / "in", fields, samples, structs=structs, **options)
    dsdlkit.convert(path, tmp_path / "out", task="semantic", workers=1)
    assert dsdlkit.validate(tmp_path / "out", workers=1).valid
    for each in (path, tmp_path / "out"):
        assert dsdlkit.count(each, workers=1).void_pixels == 6 * 6 - 4 * 4


@pytest.mark.parametrize(
    ("classes", "target", "expected"),
    [
        (["things.car", "things.bus"], "things.car", ["background", "car", "car"]),
        (
            ["__background__", "car", "bus"],
            "background",
            ["__background__", "car", "__background__"],
        ),
        (["void", "car", "bus"], "void", [None, "car", None]),
    ],
)
def test_a_target_goes_by_any_of_its_names(classes, target, expected):
    made = Dataset.from_samples(classes, [Sample("a", photo(1, 3), [[0, 1, 2]])])
    changed = made.remap({"bus": target, "car": "car"})
    assert (list(changed.classes), names_in(changed)) == (["car"], expected)


@pytest.mark.parametrize(
    "misuse",
    [
        lambda made: made.remap({1: 2}),
        lambda made: made.remap(["car"]),
        lambda made: made.remap({"car": 2}),
        lambda made: made.split([0.8, 0.2]),
        lambda made: Dataset.from_samples({"car": 3}, made),
    ],
)
def test_an_argument_of_another_kind_is_refused(misuse):
    with pytest.raises(UsageError):
        misuse(Dataset.from_samples(NAMES, [Sample("a", photo(1, 1), [[1]])]))


def test_a_generator_that_failed_is_not_taken_up_halfway():
    samples = (Sample(str(n), photo(1, 1), objects=[Object(n, [[1]])]) for n in (1, 2, 9, 3))
    made = Dataset.from_samples(NAMES, samples)
    with pytest.raises(DataError, match="the class 9"):
        len(made)
    with pytest.raises(UsageError, match="failed before"):
        len(made)


def test_the_things_of_a_sample_that_lacks_its_instance_map_are_crowds(tmp_path):
    samples = [
        {"pic": "a.png", "seg": [[2, 2]], "ids": [[1, 2]]},
        {"pic": "b.png", "seg": [[2, 1]]},
    ]
    photos = {"a.png": photo(1, 2), "b.png": photo(1, 2) + 1}
    path = dataset(tmp_path / "in", PHOTO_AND_MAP | {"ids?": "InstanceMap"}, samples, files=photos)
    by_hand = [Sample(s["pic"][0], photo(1, 2), s["seg"], s.get("ids")) for s in samples]
    made = Dataset.from_samples(["stuff.road", "things.car"], by_hand)
    for name, each in ("loaded", dsdlkit.load(path)), ("made", made):
        each.save(tmp_path / name, "coco", workers=1)
        for version in (each, dsdlkit.load(tmp_path / name)):
            assert version[1].read_instances().crowds.tolist() == [True]
            assert dsdlkit.count(version, workers=1).classes["car"].crowd_pixels == 1
            assert score("instance", version, version)["AP"] == 1


def test_a_loaded_truth_reads_predictions_as_its_path_does(tmp_path):
    source = {"classes.txt": "0 background\n2 cat\n3 dog\n", "images/a.png": photo(1, 3)}
    root = write(tmp_path / "in", source | {"masks/a.png": grey([[0, 2, 3]])}).parent
    by_id, loaded = files.folder(tmp_path / "ids", a="0 2 3"), dsdlkit.load(root)
    assert score("semantic", loaded, by_id) == score("semantic", root, by_id)
    assert score("semantic", loaded, by_id)["mIoU"] == 1
    assert dsdlkit.write_report(loaded, tmp_path / "page", predictions=by_id).is_complete
    by_index = files.folder(tmp_path / "indices", a="0 1 2")
    assert score("semantic", loaded.remap({"cat": "lion"}), by_index)["mIoU"] == 1


def test_a_loaded_cityscapes_takes_its_instance_lists(tmp_path):
    root = files.cityscapes(tmp_path / "in", np.full((10, 10), 26001))
    lists = {f"{files.FRAME}.txt": "m.png 26 0.9\n", "m.png": grey(np.ones((10, 10)))}
    found = write(tmp_path / "found", lists).parent
    for truth in (root, loaded := dsdlkit.load(root), loaded.scored_only()):
        assert score("instance", truth, found)["AP"] == 1


def test_results_are_not_read_by_ids_that_joining_has_lost(tmp_path):
    images = [{"id": 1, "file_name": "a.jpg", "height": 6, "width": 6}]
    categories = [{"id": n, "name": name} for n, name in enumerate(NAMES, start=1)]
    shape = {"image_id": 1, "segmentation": [np.ravel(SQUARE).tolist()]}
    annotations = [shape | {"id": 1, "category_id": 3, "iscrowd": 0}]
    document = {"images": images, "categories": categories, "annotations": annotations}
    joined = dsdlkit.load(write(tmp_path, {"val.json": document})).remap(
        {"road": "way", "car": "way"}
    )
    results = write(tmp_path, {"results.json": [shape | {"category_id": 2, "score": 1}]})
    with pytest.raises(UsageError, match="which the truth lost"):
        score("instance", joined, results)
    assert score("instance", joined, results, prediction_ids="index")["AP"] == 1
    joined.save(tmp_path / "rows", "yolo", images="none", workers=1)
    assert score("instance", joined, tmp_path / "rows" / "labels")["AP"] == 1


def namesakes(folder, paths, first=1):
    samples = [{"pic": path, "seg": [[first + n]]} for n, path in enumerate(paths)]
    photos = {path: photo(1, 1) + first + n for n, path in enumerate(paths)}
    return dsdlkit.load(dataset(folder, PHOTO_AND_MAP, samples, files=photos))


def test_a_part_keeps_the_names_that_its_samples_have_in_the_whole(tmp_path):
    whole = namesakes(tmp_path / "in", ["x/a.png", "y/a.png", "a.png"])
    found = files.folder(tmp_path / "found", **{"x/a": "1", "y/a": "2", "a": "3"})
    parts = whole[:1], whole[[1]], whole.filter(lambda sample: sample.pic.path == "y/a.png")
    for part in (
        *parts,
        pickle.loads(pickle.dumps(whole[1:][:1])),
        dsdlkit.merge([whole])[[2, 1, 0]],
    ):
        assert score("semantic", part, found)["mIoU"] == 1
        assert score("semantic", part, whole)["mIoU"] == 1
    with pytest.raises(DataError, match="no prediction for 1 image"):
        score("semantic", whole[[1]][:1], files.folder(tmp_path / "other", **{"x/b": "1"}))


def test_a_part_may_leave_out_a_sample_that_has_no_name(tmp_path):
    samples = [{"pic": 7, "seg": [[1]]}, {"pic": "a.png", "seg": [[1]]}]
    path = dataset(tmp_path / "in", PHOTO_AND_MAP, samples, settings={"void": 255})
    assert (
        score("semantic", dsdlkit.load(path)[1:], files.folder(tmp_path / "found", a="1"))["mIoU"]
        == 1
    )


def test_merged_namesakes_pair_by_their_photos(tmp_path):
    first, second = (namesakes(tmp_path / str(n), ["a.png"], n) for n in (1, 2))
    both = dsdlkit.merge([first, second])
    both.save(tmp_path / "out", workers=1)
    for other in (dsdlkit.merge([second, first]), tmp_path / "out"):
        assert score("semantic", both, other)["mIoU"] == score("semantic", other, both)["mIoU"] == 1
    found = files.folder(tmp_path / "found", a="1", a_2="2")
    for truth, other in (second, both), (both[1:], both), (both[1:], found):
        assert score("semantic", truth, other)["mIoU"] == 1


def test_merging_heeds_the_map_that_each_dataset_was_loaded_with(tmp_path):
    fields, samples = PHOTO_AND_MAP | {"old": "LabelMap[Dom]"}, [{"pic": "a.png"}]
    samples[0] |= {"seg": [[1]], "old": [[2]]}
    path = dataset(tmp_path / "in", fields, samples, files={"a.png": photo(1, 1)})
    both = dsdlkit.merge([dsdlkit.load(path, label_map=name) for name in ("seg", "old")])
    both.save(tmp_path / "out", workers=1)
    assert [each.read_labels().item() for each in dsdlkit.load(tmp_path / "out")] == [1, 2]


def test_a_file_that_is_both_photo_and_map_is_saved_as_each(tmp_path):
    samples, stored = [{"pic": "a.png", "seg": "a.png"}], {"a.png": grey([[1, 2]])}
    loaded = dsdlkit.load(dataset(tmp_path / "in", PHOTO_AND_MAP, samples, files=stored))
    loaded.remap({"road": None}).save(tmp_path / "out", workers=1)
    again = dsdlkit.load(tmp_path / "out")
    assert (names_in(again), again[0].read_image()[0, :, 0].tolist()) == ([None, "car"], [1, 2])


def test_an_instance_map_that_two_samples_would_change_differently_is_refused(tmp_path):
    samples = [{"pic": "a.png", "seg": seg, "ids": "ids.png"} for seg in ([[2, 3]], [[3, 2]])]
    stored = {"a.png": photo(1, 2), "ids.png": grey([[1, 2]])}
    fields = PHOTO_AND_MAP | {"ids": "InstanceMap"}
    loaded = dsdlkit.load(dataset(tmp_path / "in", fields, samples, files=stored))
    loaded.remap({"car": "van"}).save(tmp_path / "same", workers=1)
    with pytest.raises(DataError, match=r"both be written as ids\.png"):
        loaded.remap({"car": None}).save(tmp_path / "out", workers=1)


def test_a_sample_that_a_split_of_voc_lists_twice_is_written_twice(tmp_path):
    source = {"JPEGImages/a.jpg": photo(1, 1), "SegmentationClass/a.png": grey([[1]])}
    lists = {f"ImageSets/Segmentation/{split}.txt": "a\n" for split in ("train", "val")}
    write(root := tmp_path / "in", source | lists)
    written = dsdlkit.convert([root, root], tmp_path / "out", to_format="voc", workers=1)
    assert written.splits == {"train": 2, "val": 2}


def test_a_report_takes_a_dataset_as_its_predictions(tmp_path):
    made = Dataset.from_samples(NAMES, [Sample("a", photo(1, 2), [[1, 2]])])
    assert dsdlkit.write_report(made, tmp_path / "page", predictions=made).is_complete
    assert "mIoU" in (tmp_path / "page" / "index.html").read_text("utf-8")
