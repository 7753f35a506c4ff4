"""The README and the manual say what the product does."""

import re
import shlex
import shutil

import pytest

import dsdlkit
from dsdlkit import limits
from tests.support import EXAMPLES, ROOT, run

README = (ROOT / "README.md").read_text("utf-8")
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


@pytest.fixture
def clone(tmp_path, monkeypatch):
    shutil.copytree(EXAMPLES, tmp_path / "examples")
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    "command", re.findall(r"\| `dsdlkit (.*?(?:examples/|--class-list).*?)` \|", README, re.M)
)
def test_readme_command(clone, command):
    finds_something = "examples/mistakes" in command or command.startswith("diff")
    outcome = run(*shlex.split(command))
    assert outcome.status == finds_something, outcome.err


def test_readme_first_screen(clone):
    for step in re.search(r"```console\n(.*?)```", README, re.S).group(1).split("$ dsdlkit ")[1:]:
        command, *shown = step.splitlines()
        assert set(shown) - {"..."} <= set(run(*shlex.split(command)).out.splitlines())
    assert dsdlkit.validate("build/dsdl").findings == []


def test_readme_python(clone, capsys):
    exec(re.search(r"```python\n(.*?)```", README, re.S).group(1), {})
    assert capsys.readouterr().out == "True []\n1.0\n"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M) if anchor else [""]
        assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]


def test_each_limit_is_stated():
    stated = re.findall(
        r"^\| `(\w+)` \| ([\d,]+) \|", (ROOT / "docs/limits.md").read_text("utf-8"), re.M
    )
    actual = [each for each in vars(limits).values() if isinstance(each, limits.Limit)]
    assert stated == [(limit.variable, f"{limit.default:,}") for limit in actual]


def test_the_example_of_changing_a_dataset(clone):
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs/loading.md").read_text("utf-8"), re.S)
    exec(next(block for block in blocks if "merge" in block), {"dsdlkit": dsdlkit})
    assert dsdlkit.validate("build/merged").valid
    assert "vehicle" in dsdlkit.load("build/merged/val").classes
