"""Where a finding points, in text of unusual shapes."""

import json

import pytest

from tests.datasets import HEADER, codes, dataset, findings, write

START = (
    HEADER + "meta: {name: test}\nS: {$def: struct, $fields: {x: Int}}\ndata:\n  sample-type: S\n"
)


def places(path):
    return [(each.code, each.line, each.column) for each in findings(path)]


def test_a_wrong_pixel_in_a_written_map_is_marked(tmp_path):
    path = dataset(tmp_path, {"m": "LabelMap[Dom]"}, "- m:\n  - [1, 2, 3]\n  - [1, 2, 9]\n")
    assert places(path) == [("pixel-outside-domain", 4, 12)]


@pytest.mark.parametrize("indent", [None, 1])
def test_one_number_in_a_long_list_is_marked(tmp_path, indent):
    samples = [{"x": [*range(300), 0.5, 1, 2.5], "y": "a"}]
    text = json.dumps({"samples": samples}, indent=indent)
    found = findings(dataset(tmp_path, {"x": "List[Int]", "y": "Int"}, text))
    lines = text.split("\n")
    marked = [lines[each.line - 1][each.column - 1 :][:3] for each in found]
    assert marked == [each.excerpt.marked for each in found] == ["0.5", "2.5", '"a"']


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_each_line_ending_counts_as_one_line(tmp_path, ending):
    text = START + "  samples:\n  - x: 1\n  - y: 1\n    x: a\n"
    path = write(tmp_path, {"a.yaml": text.replace("\n", ending)})
    assert places(path) == [("wrong-type", 9, 8), ("undeclared-key", 8, 5)]


@pytest.mark.parametrize("anchor", ["", "&kept"])
def test_a_second_list_of_samples_replaces_the_first(tmp_path, anchor):
    text = f"  samples: [{{x: 1}}, {{x: 1, x: 2}}]\n  samples: {anchor} [{{x: 1}}]\n"
    assert places(write(tmp_path, {"a.yaml": START + text})) == [("duplicate-key", 7, 3)]


def test_a_second_merge_key_is_a_repeat(tmp_path):
    text = "  samples:\n  - &a {x: 1}\n  - <<: *a\n    <<: *a\n"
    assert places(write(tmp_path, {"a.yaml": START + text})) == [("duplicate-key", 9, 5)]


def test_the_standard_tags_are_fine_in_meta(tmp_path):
    assert (
        codes(write(tmp_path, {"a.yaml": HEADER + "meta: {a: !!set {b}, c: !!binary aGk=}"})) == []
    )


def test_samples_that_are_no_list_are_marked(tmp_path):
    path = dataset(tmp_path, {"x": "Int"}, '{\n"samples":\n{"x": 1}}')
    assert places(path) == [("wrong-type", 3, 1)]


def test_samples_may_share_a_folder_with_the_definitions(tmp_path):
    files = {
        "a.yaml": START + "  sample-path: .\n$import: [library]",
        "library.yaml": HEADER,
        "samples.json": {"samples": [{"x": 1}]},
    }
    assert codes(write(tmp_path, files)) == []


def test_one_of_many_sample_files_may_hold_the_global_information(tmp_path):
    files = {f"parts/{number}.yaml": "samples: [{x: 1}]" for number in range(20)}
    files["parts/0.yaml"] = "global-info: {x: a}\nsamples: [{x: b}]"
    text = "  sample-path: parts\n  global-info-type: S\n  global-info-path: parts/0.yaml"
    path = write(tmp_path, {"a.yaml": START + text, **files})
    assert places(path) == [("wrong-type", 1, 18), ("wrong-type", 2, 15)]


@pytest.mark.parametrize(
    ("name", "text", "hint"),
    [
        ("a.json", '{"$dsdl-version": None}', "Python"),
        ("a.json", '{"$dsdl-version": "\t"}', None),
        ("a.yaml", HEADER + "S: {$fields: {x: List[Int]}}", "put quotes"),
        ("a.yaml", HEADER + "meta:\n  name:\u00a0test", "plain space"),
        ("a.yaml", START + "samples: []", "belongs under `data`"),
    ],
)
def test_the_hint_fits_the_format(tmp_path, name, text, hint):
    (found,) = findings(write(tmp_path, {name: text}))
    assert hint in found.hint if hint else found.hint is None
