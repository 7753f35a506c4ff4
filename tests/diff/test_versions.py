"""`dsdlkit diff` across versions: declared renames, git revisions and GitHub's format."""

import shutil
import subprocess
from pathlib import Path

import pytest

from dsdlkit.diff import changes_between
from dsdlkit.language.spec import Spec
from tests.generator.strategies import dataset, domain, struct, write
from tests.support import run

TEXT = {"type": "string"}


def renamed(old, **keywords):
    return TEXT | keywords | {"x-dsdl": {"renamedFrom": old}}


def release(version, properties, required=()):
    Path("schemas", version).mkdir(parents=True, exist_ok=True)
    schema = {"title": "Frame", "properties": properties, "required": list(required)}
    write(Path("schemas", version, "template-frame.json"), schema)


def codes(*arguments):
    outcome = run("diff", *arguments, "--format", "json")
    changes = outcome.json["changes"]
    assert outcome.status == any(each["breaking"] for each in changes)
    return " ".join("!" * each["breaking"] + each["code"] for each in changes)


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def commit():
    git = shutil.which("git") or pytest.skip("git is not on PATH")

    def commit_all():
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
        for arguments in ["init"], ["add", "."], [*identity, "commit", "--no-gpg-sign", "-m", "x"]:
            subprocess.run([git, *arguments], check=True, capture_output=True)

    return commit_all


@pytest.mark.parametrize(
    ("properties", "required", "expected"),
    [
        ({"weather": TEXT, "b": TEXT}, [], "!field-removed field-added"),
        ({"weather": renamed("sky"), "b": TEXT}, [], "!field-renamed"),
        (
            {"weather": renamed("sky", maxLength=3), "b": TEXT},
            [],
            "!field-renamed !bound-tightened",
        ),
        ({"weather": renamed("sky"), "b": TEXT}, ["weather"], "!field-renamed !field-required"),
        ({"sky": renamed("b"), "b": renamed("sky")}, [], "!field-renamed !field-renamed"),
        ({"sky": renamed("long ago"), "b": TEXT}, [], ""),
        ({"sky": renamed("b"), "b": TEXT}, [], ""),
    ],
)
def test_a_declared_rename(properties, required, expected):
    release("1.0.0", {"sky": TEXT, "b": TEXT})
    release("2.0.0", properties, required)
    assert codes("schemas/1.0.0", "schemas/2.0.0") == expected


def test_a_swap_that_both_versions_declare_is_from_before_them():
    for version in "1.0.0", "2.0.0":
        swapped = {"sky": renamed("b"), "b": renamed("sky")}
        release(version, {**swapped, "inner": {"type": "object", "properties": swapped}})
        document = dataset({}, "Frame") | {"$dsdl-version": version, "$import": ["frame"]}
        write(Path(f"{version}.json"), document)
    assert codes("schemas/1.0.0", "schemas/2.0.0") == ""
    assert codes("1.0.0.json", "2.0.0.json", "--schemas", "schemas") == "meta-changed"


def test_the_changes_between_two_sets_have_the_names():
    release("1.0.0", {"sky": TEXT})
    release("2.0.0", {"weather": renamed("sky")})
    (change,) = changes_between(*(Spec.of("schemas", each) for each in ("1.0.0", "2.0.0")))
    assert (change.where, change.renamed) == (
        "template-frame.json: Frame.weather",
        ("sky", "weather"),
    )


def test_a_dataset_that_moves_to_another_version_meets_its_changes():
    release("1.0.0", {"sky": TEXT, "note": {"$ref": "field-text.json"}})
    release("2.0.0", {"weather": renamed("sky"), "note": {"$ref": "field-text.json"}})
    write(Path("schemas/2.0.0/field-text.json"), {"title": "Text", **TEXT, "maxLength": 9})
    for version in "1.0.0", "2.0.0":
        document = dataset({}, "Frame") | {"$dsdl-version": version, "$import": ["frame"]}
        write(Path(f"{version}.json"), document)
    found = codes("1.0.0.json", "2.0.0.json", "--schemas", "schemas")
    assert found == "!field-renamed !bound-tightened meta-changed"


def test_a_dataset_meets_the_changes_inside_a_field():
    for version, field, skies in (
        ("1.0.0", {"id": TEXT}, "ab"),
        ("2.0.0", {"n": renamed("id")}, "a"),
    ):
        release(
            version, {"camera": {"type": "object", "properties": field}, "sky": {"enum": [*skies]}}
        )
        document = dataset({}, "Frame") | {"$dsdl-version": version, "$import": ["frame"]}
        write(Path(f"{version}.json"), document)
    said = run("diff", "1.0.0.json", "2.0.0.json", "--schemas", "schemas").out
    assert "field-removed" not in said and "renamed from `id`" in said and "Frame.sky: " in said


def test_a_revision_of_a_folder_of_versions(commit):
    release("1.0.0", {"sky": TEXT})
    commit()
    assert codes("HEAD", "schemas") == ""
    release("2.0.0", {"other": TEXT})
    assert codes("HEAD", "schemas") == "version-added"
    assert codes("HEAD:schemas/1.0.0", "schemas/2.0.0") == "!field-removed field-added"
    release("1.0.0", {"sky": TEXT}, ["sky"])
    assert codes("HEAD", "schemas") == "!field-required version-added"


def test_a_revision_of_a_dataset_has_the_imports_of_that_time(commit, monkeypatch):
    def classes(*names):
        write(Path("类 别/classes.json"), {"$dsdl-version": "0.5.3", "Dom": domain(*names)})

    for folder in "类 别", "train":
        Path(folder).mkdir()
    document = dataset({"Frame": struct({"a": "Label[Dom]"})}, "Frame") | {"$import": ["classes"]}
    write(Path("train/data.json"), document)
    classes("road", "car")
    commit()
    classes("road", "bus", "car")
    commit()
    monkeypatch.chdir("train")
    for old in "HEAD~1", "HEAD~1:train/data.json", "HEAD~1:./data.json":
        assert codes(old, "data.json", "-p", "../类 别") == "!class-inserted"
    assert codes("HEAD", ".", "-p", "../类 别") == ""


def test_what_git_cannot_give_is_named(commit):
    release("1.0.0", {"sky": {"type": "strng"}})
    assert "nor does git know a revision `HEAD`" in run("diff", "HEAD", "schemas").err
    commit()
    release("1.0.0", {"sky": TEXT})
    release("2.0.0", {"sky": TEXT})
    for old, new, words in [
        ("nope", "schemas", "nor does git know a revision `nope`"),
        ("HEAD", "schemas/2.0.0", f"--> HEAD:{Path('schemas/2.0.0')}\n"),
        ("HEAD", "schemas", f"--> HEAD:{Path('schemas/1.0.0/template-frame.json')}:1:"),
    ]:
        outcome = run("diff", old, new)
        assert (outcome.status, words in outcome.err) == (2, True), outcome.err


def test_the_github_format():
    release("1.0.0", {"sky": TEXT})
    release("2.0.0", {"sky": TEXT, "a\n::stop": TEXT}, ["sky"])
    outcome = run("diff", "schemas/1.0.0", "schemas/2.0.0", "--format", "github")
    error, notice, summary = outcome.out.splitlines()
    place = f"file={Path('schemas/2.0.0/template-frame.json')},line=1"
    assert error.startswith(f"::error {place},title=field-required::template-frame.json: Frame.sky")
    assert notice.startswith(f"::notice {place},title=field-added::")
    assert (outcome.status, summary) == (1, "dsdlkit: 2 changes, 1 breaking.")
