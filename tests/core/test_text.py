import json
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dsdlkit import text

HOSTILE = st.text(st.characters() | st.sampled_from('\x1b\x9b\n\r\t\u202e\u2028\x7f\\"=+-@ '))


def controls(shown):
    return [c for c in shown if unicodedata.category(c) in ("Cc", "Cf", "Cs", "Zl", "Zp")]


@given(HOSTILE)
def test_printable_text_holds_no_control_character(name):
    assert controls(text.printable(name)) == []


def test_printable_text_keeps_chinese_and_spells_out_the_rest():
    assert text.printable("道\u3000路\x1b[2J\n") == "道\u3000路\\x1b[2J\\n"


@given(HOSTILE)
def test_json_is_harmless_and_says_the_same(name):
    shown = text.json_text({name: [name]})
    assert json.loads(shown) == json.loads(json.dumps({name: [name]}))
    assert set(controls(shown)) == {"\n"}


@given(HOSTILE)
def test_no_cell_starts_a_formula(name):
    assert not text.spreadsheet_cell(name).lstrip().startswith(tuple("=+-@"))


def test_a_table_aligns_wide_characters():
    assert text.table([["道路", "7"], ["a", "120"]]) == "道路    7\na     120"


@pytest.mark.parametrize(
    ("shown", "expected"),
    [
        (text.plural(1, "map"), "1 map"),
        (text.plural(1204, "class"), "1,204 classes"),
        (text.plural(0, "entry", "entries"), "0 entries"),
        (text.listing(["a"]), "a"),
        (text.listing(["a", "b", "c"]), "a, b and c"),
        (text.listing(list("abcd"), most=2), "a, b and 2 more"),
        (text.suggest("PERSN", ["car", "Person"]), "did you mean `Person`?"),
        (text.suggest("tree", ["car", "Person"]), None),
    ],
)
def test_wording(shown, expected):
    assert shown == expected
