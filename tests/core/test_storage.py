import os
import posixpath
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dsdlkit.errors import DataError, UsageError
from dsdlkit.storage import (
    MediaRoot,
    MissingFileError,
    OutsideRootError,
    UnreadableFileError,
    local_only,
    read_ahead,
    read_file,
    read_text,
    relative_path,
)
from dsdlkit.storage.urls import without_secrets
from tests.core.processes import command
from tests.datasets import dataset, photo, write


@given(st.lists(st.sampled_from(["a", "街", "..", ".", "", "..."]), min_size=1, max_size=7))
def test_a_path_is_refused_exactly_when_it_leaves_the_root(parts):
    normal = posixpath.normpath("/".join(parts))
    for written in "/".join(parts), "\\".join(parts):
        if normal.split("/")[0] in ("", ".."):
            with pytest.raises(OutsideRootError):
                relative_path(written)
        else:
            assert (relative_path(written) or ".") == normal


@pytest.mark.parametrize("written", ["C:\\a.png", "s3://bucket/a.png", "\\\\server\\a.png"])
def test_drives_and_urls_are_outside(written):
    with pytest.raises(OutsideRootError, match="--media-root"):
        relative_path(written)


@pytest.mark.parametrize(
    ("make", "reason"),
    [
        (os.mkfifo, "a pipe"),
        (Path.mkdir, "a folder"),
        (lambda path: path.symlink_to(os.devnull), "device"),
        (lambda path: path.symlink_to(path), "symbolic links"),
    ],
)
def test_only_regular_files_are_read(tmp_path, make, reason):
    make(tmp_path / "a.png")
    with pytest.raises(UnreadableFileError, match=reason):
        read_file(tmp_path / "a.png")


@pytest.mark.parametrize("name", ["absent", "file/below", "x" * 300, "nul\0", "\ud800"])
def test_names_that_lead_nowhere_are_missing(tmp_path, name):
    write(tmp_path, {"file": "x"})
    with pytest.raises(MissingFileError):
        MediaRoot(tmp_path).read(name)


def test_text_loses_its_byte_order_mark_and_must_be_utf8(tmp_path):
    write(tmp_path, {"a": "\ufeff道路", "b": "road\n道路".encode("gbk")})
    assert read_text(tmp_path / "a") == "道路"
    with pytest.raises(DataError, match="b:2: the file is not UTF-8"):
        read_text(tmp_path / "b")


def test_a_root_that_is_gone_is_not_a_missing_file(tmp_path):
    with pytest.raises(UsageError, match="the media root is not a folder"):
        MediaRoot(tmp_path / "typo").read("a.png")


@pytest.mark.parametrize("form", [str, "file://{}".format])
def test_a_link_out_of_the_root_is_read_but_not_copied(tmp_path, form):
    secret = write(tmp_path, {"secret": "x", "root/other": "y"})
    (tmp_path / "root/link").symlink_to(secret)
    root = MediaRoot(form(tmp_path / "root"))
    assert root.is_local
    assert (root.read("link"), root.local_path("link", follow_links=True)) == (b"x", secret)
    with pytest.raises(OutsideRootError, match="--follow-links"):
        root.local_path("link")


def test_a_root_that_climbs_out_of_a_link_leads_where_the_system_says(tmp_path):
    write(tmp_path, {"real/a": "right", "real/inner/b": "", "a": "wrong"})
    (tmp_path / "link").symlink_to(tmp_path / "real/inner")
    assert MediaRoot(tmp_path / "link/..").read("a") == b"right"


def test_a_folder_that_is_named_like_a_url_stays_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(tmp_path, {"memory:/bucket/a": "here"})
    assert MediaRoot(Path("memory://bucket")).read("a") == b"here"


def test_a_url_in_place_of_a_path_is_named_without_its_login():
    with pytest.raises(UsageError, match=r"^memory://bucket/a: .* not a URL"):
        local_only(Path("memory://me:secret@bucket/a"))


@pytest.mark.parametrize(
    ("url", "name"),
    [
        ("s3://bucket/", "s3://bucket/a.png"),
        ("s3://KEY:se/cr+et@bucket/x", "s3://bucket/x/a.png"),
        ("sftp://me:p@ss@host.invalid:22/x", "sftp://host.invalid:22/x/a.png"),
        ("https://token@host.invalid/x?sig=1&b=2", "https://host.invalid/x/a.png"),
        ("https://host.invalid:8080/@2x", "https://host.invalid:8080/@2x/a.png"),
        ("zip://x::ftp://me:pw@host.invalid/z.zip", "zip://x::ftp://host.invalid/z.zip/a.png"),
    ],
)
def test_names_hold_no_credentials(url, name):
    assert MediaRoot(url).name("./a.png") == name
    assert repr(MediaRoot(url)) == f"MediaRoot({name.removesuffix('a.png')!r})"


def test_a_message_loses_the_secrets_that_it_quotes(monkeypatch):
    monkeypatch.setenv("SOME_SECRET_KEY", "from-environment")
    message = "refused from-environment, password1 and signature1"
    url = "https://me:password1@host.invalid/?s=signature1"
    assert without_secrets(message, url) == "refused ***, *** and ***"


def test_local_items_are_not_taken_before_their_turn(tmp_path):
    names = iter("abc")
    items = read_ahead(names, lambda name: [(MediaRoot(tmp_path), name)])
    assert (next(items), list(names)) == ("a", ["b", "c"])


def test_chinese_names_are_found_under_an_ascii_locale(tmp_path):
    entry = dataset(tmp_path, {"image": "Image"}, [], files={"街道/一.png": photo(2, 2)})
    entry.write_text(entry.read_text().replace("samples.json", "\\u6837\\u672c.json"))
    write(tmp_path, {"样本.json": {"samples": [{"image": "街道/一.png"}]}})
    ascii_locale = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    outcome = command("validate", entry, "--format=json", env=os.environ | ascii_locale)
    assert (outcome.json["samples"], outcome.json["findings"]) == (1, [])
