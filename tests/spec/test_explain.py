import re

import pytest

from dsdlkit.explanations import explain
from dsdlkit.findings import Rule
from tests.support import ROOT, run


def test_every_rule_has_a_file_and_every_file_a_rule():
    files = {path.stem for path in (ROOT / "spec" / "findings").glob("*.yaml")}
    assert files == {rule.code for rule in Rule}


@pytest.mark.parametrize("code", [rule.code for rule in Rule])
def test_a_rule_is_explained_in_one_paragraph_in_each_language(code):
    explanation = explain(code)
    for words in (explanation.title, explanation.text):
        assert words["en"].strip()
        assert re.search("[\u4e00-\u9fff]", words["zh"])
        assert "\n" not in words["en"] + words["zh"]
    assert explanation.failing != explanation.fixed


def test_explain_marks_the_lines_that_change():
    outcome = run("explain", "unknown-label")
    assert outcome.status == 0
    assert outcome.out.startswith("error[unknown-label]: A label is not a class of its domain\n")
    assert [line for line in outcome.out.splitlines() if line.startswith("  >")] == [
        "  >   samples: [sheep, horse, hores]",
        "  >   samples: [sheep, horse, horse]",
    ]


def test_explain_shows_pictures_as_their_values():
    assert (
        "labels.png (4×2)\n  |   1   1   2   2\n  |   1   7"
        in run("explain", "pixel-outside-domain").out
    )


def test_explain_speaks_chinese():
    assert "photo.png (64×48, 不完整)" in run("explain", "media-truncated", "--language", "zh").out


def test_without_a_code_explain_lists_them_all():
    rows = [line.split()[:2] for line in run("explain").out.splitlines()]
    assert rows == [[rule.code, rule.severity] for rule in Rule]


@pytest.mark.parametrize(
    ("code", "hint"),
    [("unknwn-label", "did you mean `unknown-label`?"), ("../en/x", "lists the codes")],
)
def test_an_unknown_code_is_refused_with_a_hint(code, hint):
    outcome = run("explain", code)
    assert (outcome.status, outcome.out) == (2, "")
    assert hint in outcome.err
