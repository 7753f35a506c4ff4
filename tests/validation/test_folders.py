"""A folder is checked to the bottom, and says so where it cannot be."""

import gzip
import json
import os
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import dsdlkit
from tests.core.processes import WITHOUT_PRIVILEGE, script
from tests.datasets import HEADER, codes, dataset, findings, photo, write
from tests.support import ROOT

SOUND = HEADER + "meta: {name: 街}\ndata: {sample-type: Int, samples: [1]}\n"
FAULTY = SOUND.replace("[1]", "[one]")
LIBRARY = HEADER + "S: {$def: struct, $fields: {a: Nothing}}\n"


def checked(folder):
    files = dsdlkit.validate(folder).files
    return sorted(Path(each.path).relative_to(folder).as_posix() for each in files)


@given(
    st.dictionaries(
        st.lists(st.sampled_from(["a", "b c", "图"]), max_size=6).map(tuple),
        st.sampled_from([SOUND, FAULTY, LIBRARY, "name: other"]),
        max_size=5,
    )
)
def test_every_dsdl_file_is_checked_once(tmp_path_factory, contents):
    files = {"/".join([*steps, "x.YML"]): text for steps, text in contents.items()}
    folder = write(tmp_path_factory.mktemp("tree"), {"top.yaml": SOUND, **files}).parent
    assert checked(folder) == sorted(["top.yaml", *(n for n in files if HEADER in files[n])])
    assert len(findings(folder)) == sum(text in (FAULTY, LIBRARY) for text in files.values())


@pytest.mark.parametrize("padding", [(1 << 20) - 6, 3 << 20])
def test_a_dataset_is_found_after_many_files_and_many_bytes(tmp_path, padding):
    late = "#" * (padding - len("\ndata: {")) + "\ndata: {sample-type: Int, samples: [one]}"
    write(tmp_path, {"a.yaml": SOUND, **{f"b{n}.json": "{}" for n in range(1100)}, "z.yaml": late})
    assert checked(tmp_path) == ["a.yaml", "z.yaml"]


def test_a_library_is_reported_once_whoever_imports_it(tmp_path):
    importing = "$import: [used]\n" + SOUND
    splits = {f"set-{name}/{name}.yaml": importing for name in ("train", "val")}
    write(tmp_path, {"defs/used.yaml": LIBRARY, "defs/unused.yaml": LIBRARY, **splits})
    assert [Path(each.file).name for each in findings(tmp_path)] == ["used.yaml", "unused.yaml"]
    (tmp_path / "defs/unused.yaml").unlink()
    assert codes(sorted(tmp_path.iterdir())) == ["unknown-type"]


@pytest.mark.skipif(sys.platform == "win32", reason="makes a link")
def test_a_description_linked_into_another_folder_is_another_dataset(tmp_path):
    first = dataset(tmp_path / "a", {"x": "Int"}, [{"x": 1}])
    other = write(tmp_path, {"b/samples.json": {"samples": [{"x": "one"}]}})
    other.with_name(first.name).symlink_to(first)
    assert codes(tmp_path) == ["wrong-type"]


def test_what_only_resembles_dsdl_is_passed_over(tmp_path):
    headed = {"$dsdl-version": "0.5.3", "samples": [{"x": "sample"}]}
    files = {
        "report.json": dsdlkit.validate(write(tmp_path, {"a.yaml": SOUND})).to_dict(),
        "notes.json": {"text": "sample-type: Int, $def: struct"},
        "schema.json": (ROOT / "schemas/language/struct.json").read_text("utf-8"),
        "yolo/dataset.yaml": "names: [car]",
        "chinese.json": '{"label": "汽车"}'.encode("gbk"),
        "empty.json": "",
        ".ipynb_checkpoints/a.yaml": FAULTY,
        "._a.yaml": b"\0\5\x16\7",
    }
    dataset(tmp_path, {"x": "Str"}, json.dumps(headed), files=files)
    assert (checked(tmp_path), codes(tmp_path)) == (["a.yaml", "dataset.json"], [])


@pytest.mark.parametrize(
    ("name", "content", "code"),
    [
        *(("b.yaml", SOUND.encode(each), "invalid-syntax") for each in ("utf-16", "utf-32", "gbk")),
        ("b.yaml", SOUND.encode("utf-16-be"), "invalid-syntax"),
        ("b.yaml", SOUND.replace(": ", "："), "missing-field"),
        ("b.json", [{"$dsdl-version": "0.5.3"}], "missing-field"),
        ("b.json", '{"$dsdl-ver', "invalid-syntax"),
        ("b.yaml", gzip.compress(FAULTY.encode() * 9, mtime=0), "file-not-checked"),
        ("b.json", bytes(4096), "file-not-checked"),
        ("b.json", "version https://git-lfs.github.com/spec/v1\n", "file-not-checked"),
        ("b/dataset.yaml", "", "file-not-checked"),
        ("set-val/val.yaml", "\n", "file-not-checked"),
    ],
    ids=lambda value: repr(value)[:24],
)
def test_a_file_too_broken_to_recognise_is_remarked(tmp_path, name, content, code):
    write(tmp_path, {"a.yaml": SOUND, name: content})
    assert [(each.code, each.file) for each in findings(tmp_path)] == [(code, str(tmp_path / name))]


def test_a_folder_without_dsdl_gets_no_verdict(tmp_path):
    write(tmp_path, {"dataset.yaml": "", "notes.json": {"text": "sample-type"}})
    with pytest.raises(dsdlkit.DsdlkitError, match=r"no DSDL file.*dataset\.yaml.*empty"):
        dsdlkit.validate(tmp_path)


@pytest.mark.skipif(sys.platform == "win32", reason="makes links and pipes")
def test_links_are_followed_and_loops_end(tmp_path):
    write(tmp_path, {"top/z/a.yaml": SOUND, "linked/b.yaml": SOUND, "beside.yaml": FAULTY})
    top = tmp_path / "top"
    links = {"again": "z", "z/up": "..", "above": "..", "self": "self", "out": "../linked"}
    for name, target in (links | {"z/same.yaml": "a.yaml"}).items():
        (top / name).symlink_to(target)
    assert (checked(top), codes(top)) == (["out/b.yaml", "z/a.yaml"], [])
    (top / "dangling.yaml").symlink_to("nowhere")
    os.mkfifo(top / "pipe.json")
    assert codes(top) == ["file-unreadable"] * 2


@pytest.mark.skipif(sys.platform != "linux", reason="gives up root's right to read anything")
@pytest.mark.parametrize(("locked", "given"), [("s", "a.yaml"), ("b", "."), ("b/c.yaml", ".")])
def test_what_may_not_be_read_is_an_error(tmp_path, locked, given):
    entry = SOUND.replace("samples: [1]", "sample-path: s")
    write(tmp_path, {"a.yaml": entry, "s/1.json": {"samples": [1]}, "b/c.yaml": SOUND})
    (tmp_path / locked).chmod(0)
    outcome = script(WITHOUT_PRIVILEGE, "validate", tmp_path / given, "--format=json")
    (tmp_path / locked).chmod(0o700)
    assert (outcome.status, outcome.json["counts"]) == (1, {"file-unreadable": 1})


@pytest.mark.parametrize(
    ("first", "second", "classes", "are_splits"),
    [
        ("set-train", "set-val", ["x"], True),
        ("voc_train/v1", "voc_test/v1", ["x"], True),
        ("fold1", "fold2", ["b", "a"], True),
        ("roads", "pets", ["x"], False),
        ("v1/train", "v2/val", ["b", "a"], False),
        ("old", "old/inner/new", ["b", "a"], False),
    ],
)
def test_only_splits_of_one_dataset_are_compared(tmp_path, first, second, classes, are_splits):
    fields, samples = {"image": "Image", "label": "Label[Dom]"}, [{"image": "a.png", "label": 1}]
    paths = [
        dataset(tmp_path / name, fields, samples, classes=names, files={"a.png": photo(1, 1)})
        for name, names in ((first, ["a", "b"]), (second, classes))
    ]
    across = ["domains-differ", "image-in-several-splits"]
    assert (codes(tmp_path), codes(paths)) == (across * are_splits, across)
