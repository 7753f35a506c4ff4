"""YOLO in and out, against pycocotools' pixels and Pillow's EXIF."""

import tempfile
from pathlib import Path

import numpy as np
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from PIL import Image, ImageDraw, ImageOps
from pycocotools import mask as coco

import dsdlkit
from dsdlkit import DataError, Dataset, Sample
from dsdlkit.formats import formats_of, splits_of
from dsdlkit.model.objects import Object
from tests.formats import support
from tests.formats.support import converted, objects_of, photo, raster, read_json, refused, write
from tests.support import run

SQUARE = "1 0.25 0.25 0.5 0.25 0.5 0.75 0.25 0.75\n"
SQUARE_READ = ("no", [[10, 5, 20, 5, 20, 15, 10, 15]])
NAMES = "names: [cat, no]\n"


def yolo(root, config="val: images/val\n" + NAMES, rows=SQUARE, folder="images/val"):
    for name in ("a.jpg", "bare.PNG"):
        photo(root / folder / name, 20, 40)
    write(root / folder.replace("images", "labels") / "a.txt", rows)
    if config:
        write(root / "data.yaml", config)
    return root


@pytest.mark.parametrize(
    ("config", "folder", "listed"),
    [
        ("val: images/val", "images/val", None),
        ("path: ../datasets/pets\nval: [images/val]\ntrain:\ntest: ''", "images/val", None),
        ("path: /home/ann/pets\nval: /home/ann/pets/images/val", "images/val", None),
        ("val: C:\\pets\\images\\val", "images/val", None),
        ("path: 宠物 1\nval: images/val/", "宠物 1/images/val", None),
        ("val: ../valid/images\nnc: 2", "valid/images", None),
        ("val: photos", "photos", None),
        ("val: val.txt", "images/val", "./images/val/a.jpg\r\n\r\n./images/val/bare.PNG"),
        ("val: val.txt", "images/val", "data/images/val/a.jpg\n/old/images/val/bare.PNG\n"),
    ],
)
def test_layouts(tmp_path, config, folder, listed):
    root = yolo(tmp_path / "in", f"{config}\n{NAMES}", folder=folder)
    if listed:
        write(root / "val.txt", listed)
    for source in (root, root / "data.yaml", tmp_path):
        assert (formats_of(source), splits_of(source)) == (["yolo"], ["val"])
        assert objects_of(source) == {"a": [SQUARE_READ], "bare": []}


@pytest.mark.parametrize(
    ("names", "classes"),
    [
        ("names:\n  1: 007\n  0: background", ["background", "007"]),
        ("nc: 2", ["class_0", "class_1"]),
        ("names: [cat, cat]", ["cat (0)", "cat (1)"]),
    ],
)
def test_names(tmp_path, names, classes):
    assert list(dsdlkit.load(yolo(tmp_path, f"val: images/val\n{names}")).classes) == classes


@pytest.mark.parametrize("folder", ["images", "images/val", "val/images"])
def test_a_class_list_does_for_a_config(tmp_path, folder):
    write(yolo(tmp_path, None, folder=folder) / "classes.txt", "cat\nno\n")
    assert objects_of(tmp_path) == {"a": [SQUARE_READ], "bare": []}


def test_rows_as_windows_saves_them(tmp_path):
    rows = "\ufeff\r\n" + SQUARE.replace("1 ", "1.0\t").replace("0.5", "5e-1").replace(
        "\n", " \r\n"
    )
    assert objects_of(yolo(tmp_path, rows=rows))["a"] == [SQUARE_READ]


def test_a_detection_row_is_a_box_without_a_mask(tmp_path):
    root = yolo(tmp_path / "in", rows="0 0.5 0.5 0.25 0.5\n")
    converted(root, tmp_path / "coco", "--to", "coco")
    (box,) = read_json(tmp_path / "coco/annotations/instances_val.json")["annotations"]
    assert (box["category_id"], box["bbox"], box["segmentation"]) == (1, [15, 5, 10, 10], [])
    assert "--box-only" in refused(root, tmp_path / "out", "--to", "yolo", status=1)
    assert dsdlkit.load(root, box_only="fill")[0].read_instances().masks.sum() == 100


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("2 0.1 0.1 0.2 0.2", "no class 2"),
        ("-1 0.1 0.1 0.2 0.2", "no class -1"),
        ("0.5 0.1 0.1 0.2 0.2", "not a whole number"),
        ("cat 0.1 0.1 0.2 0.2", "only numbers"),
        ("0 0,1 0,1 0,2 0,2", "only numbers"),
        ("0", "not 0 coordinates"),
        ("0 0.1 0.1 0.2 0.2 0.3 0.3 0.9", "predictions"),
        ("0 10 10 20 10 20 20", "20.0 is not from 0 to 1"),
        ("0 0.1 0.1 nan 0.2 0.3 0.3", "nan is not"),
        ("0 0.5 0.5 -0.001 0.1", "-0.001 is not"),
    ],
)
def test_a_faulty_row_is_located(tmp_path, row, cause):
    with pytest.raises(DataError, match=cause) as caught:
        objects_of(yolo(tmp_path, rows=f"{SQUARE}\n{row}\n"))
    assert caught.value.place == f"{tmp_path / 'labels/val/a.txt'}:3" and caught.value.code


@pytest.mark.parametrize(
    ("config", "line", "cause"),
    [
        ("val: images/val\nnc: 3\n" + NAMES, 2, "`nc` is 3"),
        ("val: images/val\nnames:\n  1: cat", 3, "has no 0"),
        ("val: images/val\nnames: cat", 2, "a list"),
        ("val: images/val\nnames: [a\nb: c", 3, "invalid YAML"),
        (NAMES + "val: images/val\nkpt_shape: [17, 3]", 3, "poses"),
        (NAMES + "val: ../../outside", 2, "--media-root"),
    ],
)
def test_a_faulty_config_is_located(tmp_path, config, line, cause):
    photo(tmp_path / "outside/a.jpg")
    root = yolo(tmp_path / "in/pets", config)
    message = refused(root, tmp_path / "out", status=1)
    assert f"data.yaml:{line}" in message and cause in message


def test_a_config_elsewhere_needs_the_media_root_and_runs_nothing(tmp_path):
    root = yolo(tmp_path / "pets", None)
    script = f"download: open({str(tmp_path / 'ran')!r}, 'w')\n"
    config = write(tmp_path / "cfg/pets.yaml", f"path: {root}\nval: images/val\n{NAMES}{script}")
    assert "--media-root" in refused(config, tmp_path / "out", status=1)
    assert "`download`" in converted(config, tmp_path / "out", "--media-root", root, "--to", "yolo")
    assert "download" not in (tmp_path / "out/data.yaml").read_text()
    assert not (tmp_path / "ran").exists()


def test_labels_that_pair_with_no_photo_are_never_passed_over_in_silence(tmp_path):
    root = yolo(tmp_path / "in")
    write(root / "labels/val/gone.txt", SQUARE)
    assert "1 label file with no image: labels/val/gone.txt" in converted(root, tmp_path / "out")
    (root / "labels").rename(root / "annotations")
    assert "no image has a label file" in refused(root, tmp_path / "o", status=1)


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("as_stored", [False, True])
def test_rows_lie_on_the_photo_as_exif_turns_it(tmp_path, orientation, as_stored):
    stored, exif = np.zeros((20, 40), np.uint8), Image.Exif()
    stored[2:7, 3:12], exif[274] = 255, orientation
    Image.fromarray(stored).save(file := tmp_path / "a.png", exif=exif)
    turned = np.array(ImageOps.exif_transpose(Image.open(file))) > 0
    drawn = stored > 0 if as_stored and orientation > 4 else turned
    sample = Sample("a", file, objects=[Object(1, drawn)])
    Dataset.from_samples(["cat"], [sample]).save(tmp_path / "out", "yolo")
    assert np.array_equal(dsdlkit.load(tmp_path / "out")[0].read_instances().masks, [turned])


def written(objects, size):
    """What pycocotools makes of each row, the objects read back, and the losses."""
    with tempfile.TemporaryDirectory() as folder:
        sample = Sample("a", np.zeros((*size, 3), np.uint8), objects=objects, size=size)
        done = Dataset.from_samples(["cat"], [sample]).save(out := Path(folder, "o"), "yolo")
        rows = [np.array(row.split(), float) for row in (out / "labels/all/a.txt").open()]
        masks = dsdlkit.load(out)[0].read_instances().masks
    assert all(row[0] == 0 and len(row) > 6 and row.min() >= 0 and row.max() <= 1 for row in rows)
    rings = [(row[1:].reshape(-1, 2) * size[::-1]).round(2).ravel().tolist() for row in rows]
    assert np.array_equal(masks, np.reshape([raster([r], size) for r in rings], (-1, *size)))
    return masks, {loss.what: loss.amount for loss in done.losses}


def without_holes(mask):
    """Pixels that touch only at a corner enclose nothing, so the flood passes between them."""
    fine = np.pad(mask, 1).repeat(3, 0).repeat(3, 1)
    fine[1:-1, 1:-1] &= fine[:-2, 1:-1] & fine[2:, 1:-1] | fine[1:-1, :-2] & fine[1:-1, 2:]
    image = Image.fromarray(fine.astype(np.uint8)).copy()
    ImageDraw.floodfill(image, (0, 0), 2)
    return np.array(image)[4:-3:3, 4:-3:3] != 2


@given(arrays(bool, (11, 13), elements=st.booleans(), fill=st.nothing()) | arrays(bool, (12, 10)))
def test_a_mask_keeps_its_pixels_but_for_holes_which_are_counted(mask):
    masks, losses = written([Object(1, mask)], mask.shape)
    assert np.array_equal(masks, without_holes(mask)[None][: int(mask.any())])
    assert losses.get("pixels of holes filled", 0) == masks.sum() - mask.sum()


POINTS = st.tuples(st.floats(-2, 31), st.floats(0, 17)) | st.tuples(
    *(st.integers(0, 170).map(lambda tenths: tenths / 10),) * 2
)


@given(st.lists(st.lists(POINTS, min_size=3, max_size=6), min_size=1, max_size=3))
def test_polygons_keep_their_pixels_wherever_they_lie(parts):
    rings = [np.ravel(part).tolist() for part in parts]
    masks, losses = written([Object(1, polygon=rings)], (17, 29))
    expected = raster(rings, (17, 29))
    if "pixels of holes filled" in losses:
        expected = without_holes(expected)
    assert np.array_equal(masks.any(axis=0), expected)


def test_a_plain_polygon_comes_back_point_for_point(tmp_path):
    ring = [1.1, 2.35, 11990.07, 3.3, 5000.99, 10.5]
    sample = Sample("a", np.zeros((12, 12000), np.uint8), objects=[Object(1, polygon=[ring])])
    Dataset.from_samples(["cat"], [sample]).save(tmp_path / "out", "yolo")
    assert objects_of(tmp_path / "out") == {"a": [("cat", [ring])]}


def test_what_yolo_cannot_hold_is_counted(tmp_path):
    out = tmp_path / "out"
    warnings = converted(support.coco_panoptic(tmp_path / "in"), out, "--to", "yolo")
    for loss in "crowds left out: 3", "stuff left out: 16", "classes of stuff", "skips for their":
        assert loss in warnings
    config = {"train": None, "val": "images/val", "names": {0: "person", 1: "car"}}
    assert yaml.safe_load((out / "data.yaml").read_text()) == config
    assert objects_of(out) == {"a": [("person", [[2, 1, 4, 1, 4, 3, 2, 3]])]}


def test_a_real_export_equals_its_coco_twin(shared, tmp_path):
    folder = shared / "exports/yolo"
    ours = objects_of(folder / "YOLOv8")
    assert ours == {"000000036086": objects_of(folder / "COCO", "coco")["000000036086"]}
    converted(folder / "COCO", tmp_path / "o", "--to", "yolo", "--images", "none")
    for theirs in (folder / "YOLOv8/labels").iterdir():
        own = tmp_path / "o/labels/instances" / theirs.name
        numbers = (np.array(file.read_text().split(), float) for file in (own, theirs))
        np.testing.assert_allclose(*numbers, rtol=0, atol=1.01e-6)


def scored(task, truth, predictions, *options):
    outcome = run("evaluate", task, truth, predictions, *options, "--format", "json")
    assert outcome.status == 0, outcome.err
    return outcome.json["metrics"]


@pytest.mark.parametrize("to", ["yolo", "coco", "dsdl", "voc"])
@pytest.mark.parametrize("folder", ["", "labels"])
def test_predictions_are_ranked_by_their_scores(tmp_path, to, folder):
    converted(yolo(tmp_path / "in"), truth := tmp_path / "truth", "--to", to)
    photo(tmp_path / "run/a.jpg", 20, 40)
    for stray, expected in (0.9, 0.5), (0.1, 1):
        write(
            tmp_path / "run" / folder / "a.txt", f"{SQUARE[:-1]} 0.5\n1 .7 .1 .9 .1 .9 .9 {stray}"
        )
        assert scored("instance", truth, tmp_path / "run")["AP"] == pytest.approx(expected)


def test_predictions_score_as_their_coco_results_do(tmp_path):
    random, size = np.random.default_rng(0), np.array([40, 20])
    rows = [(k % 2, (random.random((4, 2)) * size).round(1)) for k in range(12)]
    found = [(k, (p + random.normal(0, 0.4, p.shape)).clip(0, size).round(1)) for k, p in rows]
    scores = random.random(len(found)).round(4).tolist()

    def text(objects, ends):
        shares = (" ".join(f"{n:g}" for n in (p / size).ravel()) for _, p in objects)
        return "\n".join(map("{0[0]} {1} {2}".format, objects, shares, ends))

    truth = yolo(tmp_path / "in", rows=text(rows, [""] * len(rows)))
    write(tmp_path / "run/a.txt", text(found, scores))
    results = [
        {"image_id": "a", "category_id": k + 1, "score": score, "segmentation": rle}
        for (k, points), score in zip(found, scores, strict=True)
        for rle in coco.frPyObjects([points.ravel().tolist()], 20, 40)
    ]
    for each in results:
        each["segmentation"]["counts"] = each["segmentation"]["counts"].decode()
    ours = scored("instance", truth, tmp_path / "run")
    assert 0 < ours["AP"] < 1
    assert ours == scored("instance", truth, write(tmp_path / "results.json", results))


def test_predictions_with_a_config_pair_by_name(tmp_path):
    truth = yolo(tmp_path / "in")
    other = yolo(tmp_path / "run", "val: images/val\nnames: [no]", "0" + SQUARE[1:])
    assert scored("semantic", truth, other)["mIoU"] == 1
    assert scored("instance", truth / "data.yaml", other / "data.yaml")["AP"] == pytest.approx(1)


def test_no_detections_score_0_and_misnamed_or_faulty_ones_get_no_score(tmp_path):
    truth = yolo(tmp_path / "in")
    (labels := tmp_path / "run/labels").mkdir(parents=True)
    assert scored("instance", truth, labels.parent)["AP"] == 0
    write(labels / "other.txt", SQUARE)
    assert "other.txt fits no image" in run("evaluate", "instance", truth, labels).err
    write(labels / "a.txt", SQUARE + "2" + SQUARE[1:])
    outcome = run("evaluate", "instance", truth, labels)
    assert outcome.status == 1 and "a.txt:2" in outcome.err


def test_maps_for_yolo_truth_hold_indices(tmp_path):
    truth = yolo(tmp_path / "in")
    support.save(tmp_path / "run/a.png", 2 * raster(SQUARE_READ[1], (20, 40)))
    support.save(tmp_path / "run/bare.png", np.zeros((20, 40)))
    write(tmp_path / "run/log.txt", "1 epoch")
    (tmp_path / "run/labels").mkdir()
    assert scored("semantic", truth, tmp_path / "run")["mIoU"] == 1


def test_all_splits_go_in_one_run_but_for_those_that_were_never_made(tmp_path):
    config = "train: ../train/images\nval: ../valid/images\ntest: ../test/images\n" + NAMES
    for split in ("train", "valid"):
        root = yolo(tmp_path / "in", config, folder=f"{split}/images")
    assert "images are not there: test" in converted(root, tmp_path / "out", "--to", "yolo")
    assert splits_of(root) == splits_of(tmp_path / "out") == ["train", "val"]
    assert "data.yaml:3" in refused(root, tmp_path / "o", "--split", "test", status=1)
    assert dsdlkit.validate(root).valid
    (root / "valid").rename(tmp_path / "gone")
    assert [(f.code, f.line) for f in dsdlkit.validate(root).findings if f.severity == "error"] == [
        ("file-missing", 2)
    ]


@pytest.mark.parametrize(
    ("splits", "train", "val"),
    [
        (["train", "trainval", "val"], "images/train", "images/val"),
        (["trainval", "val"], None, "images/val"),
        (["test", "trainval"], "images/trainval", None),
        (["default", "minival", "Validation"], "images/default", ["Validation", "minival"]),
    ],
)
def test_what_is_validated_on_is_never_listed_for_training(tmp_path, splits, train, val):
    for split in splits:
        write(yolo(tmp_path / "in", None, folder=f"images/{split}") / "classes.txt", "cat\nno")
    converted(tmp_path / "in", tmp_path / "out", "--to", "yolo")
    config = yaml.safe_load((tmp_path / "out/data.yaml").read_text())
    folders = [f"images/{each}" for each in val] if isinstance(val, list) else val
    assert (config["train"], config["val"]) == (train, folders)


def test_a_split_without_a_folder_of_labels_is_not_taken_for_background(tmp_path):
    root = yolo(tmp_path / "in")
    (root / "labels/val").rename(root / "labels/valid")
    assert "no image has a label file, such as labels/val/a.txt" in run("validate", root).out
    (root / "labels/val").mkdir()
    assert [len(each.read_instances()) for each in dsdlkit.load(root)] == [0, 0]


def test_a_config_on_one_line(tmp_path):
    root = yolo(tmp_path, '{"val": "images/val", "names": ["cat", "no"]}')
    assert list(dsdlkit.load(root).classes) == ["cat", "no"]


def test_label_files_at_another_depth_are_noticed(tmp_path):
    root = yolo(tmp_path / "in")
    write(root / "labels/val/batch/bare.txt", SQUARE)
    assert dsdlkit.validate(root, select=["unpaired-file"]).counts == {"unpaired-file": 1}
    (root / "labels/val/a.txt").unlink()
    assert "no image has a label file" in run("validate", root).out


def test_fix_copies_sound_rows_and_keeps_minival_apart(tmp_path):
    rows = "0 0.25 0.25 1.0007 0.5 0.25 0.75\n"
    root = yolo(tmp_path / "in", "val: images/val\nminival: images/minival\n" + NAMES, rows)
    yolo(root, None, folder="images/minival")
    dsdlkit.fix(root, tmp_path / "out")
    assert (tmp_path / "out/labels/val/a.txt").read_text() == rows
    config = yaml.safe_load((tmp_path / "out/data.yaml").read_text())
    assert (config["val"], config["minival"]) == ("images/val", "images/minival")


def test_a_test_without_labels_is_not_dealt_out(tmp_path):
    root = yolo(tmp_path / "in", "val: images/val\ntest: images/test\n" + NAMES)
    photo(root / "images/test/c.jpg", 20, 40)
    done = dsdlkit.convert(root, tmp_path / "out", split_into={"train": 1})
    assert done.samples == 2 and "left out the split `test`: it has no labels" in done.notes
