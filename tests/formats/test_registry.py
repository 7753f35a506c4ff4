"""Telling a source's format and splits, and formats that other packages add."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import dsdlkit
from dsdlkit.formats import ReadOptions, formats_of, splits_of
from dsdlkit.metrics import evaluate
from tests.formats import support
from tests.formats.support import converted, photo, refused, save, write
from tests.support import EXAMPLES, ROOT, run


def split_masks(root):
    write(root / "classes.txt", "background\nroad")
    for split in ("train", "val"):
        photo(root / f"images/{split}/a.jpg", 1, 2)
        save(root / f"masks/{split}/a.png", [[0, 1]])


SOURCES = {
    "voc": (support.voc, ["classonly", "val"]),
    "cityscapes": (support.cityscapes, ["val"]),
    "coco": (support.coco, ["val"]),
    "coco-panoptic": (support.coco_panoptic, ["val"]),
    "masks": (split_masks, ["train", "val"]),
}


@pytest.mark.parametrize("format", SOURCES)
def test_a_source_that_fits_one_format_is_read_as_that(tmp_path, format):
    make, splits = SOURCES[format]
    make(root := tmp_path / "in")
    assert (formats_of(root), splits_of(root)) == ([format], splits)
    note, val = f"Read as `{format}`, the one format that fits.", ("--split", "val")
    named = run("stats", root, *val, "--from", format, "--format", "json").json
    assert run("stats", root, *val, "--format", "json").json == named | {"notes": [note]}
    assert dsdlkit.load(root, split="val").origin.notes == (note,)
    result = evaluate("semantic", root, dsdlkit.load(root, format, split="val"), split="val")
    assert result["metrics"]["mIoU"] == 1 and note in result["notes"]
    assert note in converted(root, tmp_path / "out", *val, "--task", "semantic")
    assert (formats_of(tmp_path / "out"), splits_of(tmp_path / "out")) == (["dsdl"], [])


@pytest.mark.parametrize("name", ["voc", "cityscapes", "ade20k", "ade150"])
def test_real_samples_fit_their_own_format_alone(shared, name):
    assert formats_of(shared / "data" / name) == [name]
    assert splits_of(shared / "data" / name)


def test_recognising_a_format_lists_each_folder_once(tmp_path, monkeypatch):
    root, listed, scandir = support.coco(tmp_path / "in"), [], os.scandir
    monkeypatch.setattr(os, "scandir", lambda path: listed.append(Path(path)) or scandir(path))
    assert formats_of(root) == ["coco"]
    assert root in listed and len(set(listed)) == len(listed)
    support.masks(root, "background\nroad", [[0, 1]])
    assert formats_of(root) == ["coco", "masks"]


def test_several_fitting_formats_are_named(tmp_path):
    root = support.masks(support.coco(tmp_path / "in"), "background\nroad", [[0, 1]])
    assert "`coco` and `masks`" in refused(root, tmp_path / "out", status=2)
    assert formats_of(root, ReadOptions(masks=root / "masks")) == ["masks"]


def test_a_folder_that_fits_nothing_points_at_the_dataset_around_it(tmp_path):
    root = support.cityscapes(tmp_path / "in")
    assert f"pass {root}\n" in refused(root / "gtFine/val", tmp_path / "out", status=2)


def test_an_idle_option_is_refused_for_a_recognised_format(tmp_path):
    message = refused(support.coco(tmp_path / "in"), tmp_path / "out", "--binary", status=2)
    assert "--binary does not apply to --from coco" in message


def test_the_splits_of_dsdl_are_its_entry_files(tmp_path):
    for split in ("train", "val"):
        converted(EXAMPLES / "semantic", tmp_path / split)
    assert splits_of(tmp_path) == ["train", "val"]


def installed(folder, entry):
    write(folder / "notes-1.dist-info/METADATA", "Name: notes\nVersion: 1\n")
    write(folder / "notes-1.dist-info/entry_points.txt", f"[dsdlkit.formats]\n{entry}\n")

    def command(*arguments):
        paths = os.pathsep.join([str(folder), *sys.path])
        return subprocess.run(
            [sys.executable, "-m", "dsdlkit", *map(str, arguments)],
            env=os.environ | {"PYTHONPATH": paths},
            capture_output=True,
            text=True,
        )

    return command


def test_the_manuals_example_adds_a_format(tmp_path):
    manual = (ROOT / "docs/convert.md").read_text("utf-8").partition("## Adding a format")[2]
    write(tmp_path / "site/npz_format.py", re.search(r"```python\n(.*?)```", manual, re.S)[1])
    entry = re.search(r"^npz = .*", manual, re.M)[0].replace('"', "")
    command = installed(tmp_path / "site", entry)
    done = command("convert", EXAMPLES / "semantic", tmp_path / "npz", "--to", "npz")
    assert done.returncode == 0, done.stderr
    assert "Read as `npz`" in command("convert", tmp_path / "npz", tmp_path / "back").stderr
    assert support.names_of(tmp_path / "back") == support.names_of(EXAMPLES / "semantic")


@pytest.mark.parametrize("target", ["absent:FORMAT", "json:loads"])
def test_a_broken_package_is_named_and_spoils_no_other_format(tmp_path, target):
    command = installed(tmp_path / "site", f"odd = {target}")
    done = command("stats", tmp_path, "--from", "odd")
    assert done.returncode == 2 and f"`odd` cannot be loaded from {target}" in done.stderr
    assert command("stats", EXAMPLES / "semantic").returncode == 0
    assert command("stats", support.coco(tmp_path / "in"), "--from", "coco").returncode == 0
