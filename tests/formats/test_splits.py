"""Several splits and several sources in one conversion."""

import numpy as np
import pytest
import yaml

import dsdlkit
from dsdlkit.formats import splits_of
from tests.formats.support import names_of, photo, pixels, refused, save, write
from tests.support import run

MAPS = {"train": {"a": [[1, 2]], "b": [[0, 2]]}, "val": {"a": [[2, 255]]}}


def masks(root, maps=MAPS, classes="road\ncar"):
    write(root / "classes.txt", f"background\n{classes}")
    for split, named in maps.items():
        for name, rows in named.items():
            save(root / "masks" / split / f"{name}.png", rows)
            shade = sum(map(ord, f"{root.name}{split}{name}")) % 256
            save(root / "images" / split / f"{name}.png", np.full((1, 2, 3), shade))
    return root


def done(*words):
    outcome = run("convert", *words)
    assert outcome.status == 0, outcome.err
    return outcome


def by_split(path, format=None):
    return {
        split: sorted(names_of(path, format, "semantic", split).values(), key=str)
        for split in splits_of(path, format)
    }


@pytest.mark.parametrize("format", ["dsdl", "masks", "voc"])
def test_every_split_is_written_in_the_formats_layout(tmp_path, format):
    source, target = masks(tmp_path / "in"), tmp_path / "out"
    assert "train: 2, val: 1" in done(source, target, "--to", format).out
    assert by_split(target, format) == by_split(source)
    if format == "dsdl":
        assert dsdlkit.validate(target / "val/dataset.yaml").valid
        assert len({(target / split / "defs/classes.yaml").read_text() for split in MAPS}) == 1


@pytest.mark.parametrize("format", ["coco", "coco-panoptic", "cityscapes", "yolo"])
def test_splits_with_instances_share_one_folder_and_one_domain(tmp_path, format):
    for split, name in ("train", "car"), ("val", "bus"):
        sample = dsdlkit.Sample("a", np.zeros((10, 10, 3), np.uint8), *[np.ones((10, 10), int)] * 2)
        dsdlkit.Dataset.from_samples([name], [sample]).save(tmp_path / "in" / split)
        (tmp_path / "in" / split / "dataset.yaml").rename(tmp_path / "in" / split / f"{split}.yaml")
    done(tmp_path / "in", tmp_path / "out", "--to", format)
    train, val = (dsdlkit.load(tmp_path / "out", format, split=split) for split in MAPS)
    assert train.classes == val.classes
    found = [each.classes[each[0].read_instances().labels[0] - 1] for each in (train, val)]
    assert found == ["car", "bus"]


def test_a_sample_that_voc_lists_twice_is_written_and_dealt_once(tmp_path):
    done(masks(tmp_path / "in"), voc := tmp_path / "voc", "--to", "voc")
    write(voc / "ImageSets/Segmentation/trainval.txt", "a\nb\na_2\n")
    assert "train: 2, trainval: 3, val: 1" in done(voc, tmp_path / "again", "--to", "voc").out
    assert len(list((tmp_path / "again/JPEGImages").iterdir())) == 3
    assert "3 samples" in done(voc, tmp_path / "dealt", "--split-into", "a=0.5,b=0.5").out


def test_sources_merge_split_by_split_and_their_classes_are_mapped(tmp_path):
    first = masks(tmp_path / "1")
    second = masks(tmp_path / "2", {"val": {"a": [[1, 2]]}}, "no\n汽车")
    mapping = write(tmp_path / "map.yaml", "\ufeff汽车: car\r\nno: null  # gone\r\n")
    done(first, second, tmp_path / "out", "--map-classes", mapping)
    assert list(dsdlkit.load(tmp_path / "out/train").classes) == ["road", "car"]
    assert by_split(tmp_path / "out")["val"] == [[["car", "void"]], [["void", "car"]]]


@pytest.mark.parametrize(
    ("name", "text"),
    [("m.json", '{\n\t"road": null,\n\t"car": "bus"}'), ("m.CSV", "old,new\nroad,\ncar, bus\n")],
)
def test_a_class_map_may_be_json_or_csv(tmp_path, name, text):
    done(masks(tmp_path / "in"), tmp_path / "out", "--map-classes", write(tmp_path / name, text))
    assert list(dsdlkit.load(tmp_path / "out/val").classes) == ["bus"]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("car: a\nraod: b", ["m.yaml:2", "did you mean `road`"]),
        ("car: a\ncar: b", ["m.yaml:2", "two targets"]),
        ("car: [a, b]", ["m.yaml:1", "one name"]),
        ("car vehicle", ["not a mapping", "car: vehicle"]),
        ("car: {", ["not YAML"]),
    ],
)
def test_a_bad_class_map_is_located(tmp_path, text, words):
    source, mapping = masks(tmp_path / "in"), write(tmp_path / "m.yaml", text)
    message = refused(source, tmp_path / "out", "--map-classes", mapping, status=2)
    assert all(word in message for word in words)


def test_a_source_without_splits_is_not_guessed_into_one(tmp_path):
    first, second = masks(tmp_path / "1"), masks(tmp_path / "2", {"": {"c": [[1, 2]]}})
    outcome = run("convert", first, second, tmp_path / "out")
    assert outcome.status == 2 and "--split-into" in outcome.err
    shares = "--split-into", "train=0.75,val=0.25"
    assert "train: 3, val: 1" in done(first, second, tmp_path / "out", *shares).out


@pytest.mark.parametrize("shares", ["train", "a=0.5,a=0.5", "a=0.9,b=0.2", "a=nan"])
def test_bad_shares_are_refused(tmp_path, shares):
    assert refused(masks(tmp_path / "in"), tmp_path / "out", "--split-into", shares, status=2)


def test_train_ids_count_the_scored_classes_from_0(tmp_path):
    stem = "gtFine/val/x/x_000000_000001_gtFine_labelIds.png"
    save(tmp_path / "in" / stem, [[0, 1, 7, 26, 33]])
    photo(tmp_path / "in/leftImg8bit/val/x/x_000000_000001_leftImg8bit.png", 1, 5)
    done(tmp_path / "in", out := tmp_path / "out", "--to", "masks", "--train-ids")
    assert pixels(out / "masks/x_000000_000001.png").tolist() == [[255, 255, 0, 13, 18]]
    assert list(names_of(out).values()) == [[["void", "void", "road", "car", "bicycle"]]]


def test_invalid_samples_are_left_out_whole_and_listed(tmp_path):
    source, target = masks(tmp_path / "in"), tmp_path / "out"
    save(source / "masks/train/b.png", [[1, 1, 1]])
    assert "3x1" in refused(source, target, status=1)
    assert "Left out 1" in done(source, target, "--skip-invalid").out
    (line,) = (target / "left-out.txt").read_text().splitlines()
    assert line.startswith("train/b: ") and "3x1" in line
    assert not list(target.rglob("b.*")) and dsdlkit.validate(target).valid
    assert yaml.safe_load((target / "val/dataset.yaml").read_text())["data"]


def test_a_split_without_annotations_for_the_task_is_named_and_left_out(tmp_path):
    done(masks(tmp_path / "in"), voc := tmp_path / "voc", "--to", "voc")
    save(voc / "SegmentationObject/a_2.png", [[1, 255]])
    assert "left out the split `train`" in done(voc, tmp_path / "out", "--to", "coco").err


def test_skipping_finds_what_only_validation_does(tmp_path):
    source = masks(tmp_path / "in")
    (cut,) = source.glob("images/train/b.*")
    cut.write_bytes(cut.read_bytes()[:-20])
    assert "Left out 1" in done(source, tmp_path / "out", "--skip-invalid").out
    assert dsdlkit.validate(tmp_path / "out").valid
