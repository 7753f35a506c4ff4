import os
import stat
from pathlib import Path

import pytest

from dsdlkit.errors import StorageError, UsageError
from dsdlkit.outputs import staged_folder, write_file
from tests.core.processes import script
from tests.datasets import write


def contents(folder):
    found = folder.rglob("*")
    return {p.relative_to(folder).as_posix(): p.is_file() and p.read_text() for p in found}


def test_a_file_is_replaced_through_its_link_and_keeps_its_permissions(tmp_path):
    real = write(tmp_path, {"real": "old"})
    real.chmod(0o600)
    (tmp_path / "link").symlink_to(real)
    write_file(tmp_path / "link", "new")
    assert contents(tmp_path) == {"real": "new", "link": "new"}
    assert stat.S_IMODE(real.stat().st_mode) == 0o600


def test_a_pipe_is_written_to_only_if_it_has_a_reader(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with pytest.raises(UsageError, match="a pipe that nothing reads"):
        write_file(pipe, "text")
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        write_file(pipe, "text")
        assert reader.read() == b"text"


def test_standard_output_is_appended_to_when_it_is_a_file(tmp_path):
    log = write(tmp_path, {"log": "before "})
    code = "import dsdlkit.outputs as o; o.write_file(o.Path('/dev/stdout'), 'after')"
    with log.open("a") as stream:
        script(code, stdout=stream)
    assert contents(tmp_path) == {"log": "before after"}


@pytest.mark.parametrize("name", ["folder", "folder/file/below"])
def test_a_file_that_cannot_be_written_is_named(tmp_path, name):
    write(tmp_path, {"folder/file": "kept"})
    with pytest.raises(StorageError, match=f"{name}: cannot write"):
        write_file(tmp_path / name, "text")
    assert contents(tmp_path) == {"folder": False, "folder/file": "kept"}


def test_a_folder_appears_only_once_it_is_whole(tmp_path):
    with staged_folder(tmp_path / "new/out") as folder:
        write(folder, {"a": "1"})
        assert not (tmp_path / "new/out").exists()
    assert contents(tmp_path) == {"new": False, "new/out": False, "new/out/a": "1"}


@pytest.mark.parametrize("name", ["out", "new/deep/out"])
def test_an_interruption_leaves_everything_as_it_was(tmp_path, name):
    write(tmp_path, {"out/old": "kept"})
    with pytest.raises(KeyboardInterrupt), staged_folder(tmp_path / name, overwrite=True) as folder:
        write(folder, {"half": "1"})
        raise KeyboardInterrupt
    assert contents(tmp_path) == {"out": False, "out/old": "kept"}


def test_an_interruption_between_the_two_renames_brings_the_old_folder_back(tmp_path, monkeypatch):
    write(tmp_path, {"out/old": "kept"})
    rename = Path.rename

    def interrupted(path, target):
        if (path / "new").exists():
            raise KeyboardInterrupt
        return rename(path, target)

    monkeypatch.setattr(Path, "rename", interrupted)
    with pytest.raises(KeyboardInterrupt), staged_folder(tmp_path / "out", overwrite=True) as new:
        write(new, {"new": "1"})
    assert contents(tmp_path) == {"out": False, "out/old": "kept"}


def test_overwriting_replaces_the_whole_folder(tmp_path):
    write(tmp_path, {"out/old": "gone"})
    with staged_folder(tmp_path / "out", overwrite=True) as folder:
        write(folder, {"new": "1"})
    assert contents(tmp_path) == {"out": False, "out/new": "1"}


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("full", "not empty"),
        ("full/file", "not a folder"),
        (".", "the current folder"),
        ("..", "the current folder"),
        ("memory://bucket/out", "not a URL"),
    ],
)
def test_what_must_not_be_replaced_is_refused(tmp_path, monkeypatch, name, reason):
    monkeypatch.chdir(write(tmp_path, {"full/file": "kept"}).parents[1])
    with pytest.raises(UsageError, match=reason), staged_folder(Path(name)):
        pytest.fail("the work was started")
    assert contents(tmp_path) == {"full": False, "full/file": "kept"}


def test_a_folder_that_was_filled_meanwhile_is_kept(tmp_path):
    with pytest.raises(UsageError, match="not empty"), staged_folder(tmp_path / "out"):
        write(tmp_path, {"out/theirs": "kept"})
    assert contents(tmp_path) == {"out": False, "out/theirs": "kept"}
