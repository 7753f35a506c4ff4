"""A YAML comment is the description of what it stands at."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

import dsdlkit
from dsdlkit.language import read_description
from dsdlkit.language.documents import definitions_text
from dsdlkit.site.dataset_pages import dataset_site
from tests.datasets import HEADER, grey, photo, write
from tests.support import run

STREET = """\
# yaml-language-server: $schema=dsdl.schema.json
Dom:  # 街道上的类别
  $def: class_domain
  classes:
    - road  # Without its markings.
    # - bus
    - "car # 2"
$dsdl-version: "0.5.3"
meta: {name: street}

# Not this, which a blank line sets apart.

# ---------
# One frame
# of a drive.
Frame:
  $def: struct
  $fields:
    image: Image  # From the left camera.
                  # Not about the mask.
    # depth: LabelMap[dom=Dom]
    mask: LabelMap[dom=Dom]
    # When it was taken,
    day:  # in local time.
      $type: Date
    note: Str
  $optional: [day, note]
Inline: {$def: struct, $fields: {a: Int, b: Int}}  # Of the struct alone.
data:
  sample-type: Frame
  samples: [{image: a.png, mask: m.png}]
"""
COMMENTS = {
    ("Dom",): "街道上的类别",
    ("Dom", "road"): "Without its markings.",
    ("Frame",): "One frame of a drive.",
    ("Frame", "image"): "From the left camera.",
    ("Frame", "day"): "When it was taken, in local time.",
    ("Inline",): "Of the struct alone.",
}


@pytest.fixture
def street(tmp_path):
    return write(tmp_path, {"d.yaml": STREET, "a.png": photo(1, 2), "m.png": grey([[1, 2]])})


@pytest.mark.parametrize(("mark", "newline"), [("", "\n"), ("\ufeff", "\r\n"), ("", "\r")])
def test_a_comment_is_on_the_line_or_just_above(tmp_path, mark, newline):
    path = write(tmp_path, {"d.yaml": mark + STREET.replace("\n", newline)})
    assert read_description(path).comments == COMMENTS


@pytest.mark.parametrize("language", ["python", "typescript", "json-schema"])
def test_bindings_have_them(street, language):
    text = run("bindings", street, "--language", language).out
    assert [each for key, each in COMMENTS.items() if each not in text] == [COMMENTS["Dom", "road"]]
    if language == "json-schema":
        image = json.loads(text)["$defs"]["Frame"]["properties"]["image"]
        assert image["description"] == COMMENTS["Frame", "image"]


def test_pages_have_them(street):
    english = dataset_site(read_description(street)).editions[0]
    assert "| yes | From the left camera. |" in english.files["structs/frame.md"]
    assert b"<td>road</td>\n<td>Without its markings.</td>" in english.tables["domains/dom.html"]


def test_saving_keeps_them(street, tmp_path):
    dsdlkit.load(street).save(tmp_path / "out")
    assert read_description(tmp_path / "out").comments == COMMENTS


names = st.text(st.characters(codec="utf-8"), min_size=1, max_size=200).map("x{}".format)


@given(names, st.lists(names, min_size=1, max_size=3, unique=True))
def test_written_definitions_read_back(tmp_path_factory, name, keys):
    name = name.rstrip("]")
    definitions = {
        name: {"$def": "struct", "$fields": dict.fromkeys(keys, "Int"), "$optional": keys},
        "Dom": {"$def": "class_domain", "classes": keys},
    }
    text = HEADER + definitions_text(definitions, {("Dom", keys[0]): "A class."})
    read = read_description(write(tmp_path_factory.mktemp("d"), {"d.yaml": text}))
    assert (read.definitions, read.comments) == (definitions, {("Dom", keys[0]): "A class."})
