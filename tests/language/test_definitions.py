import pytest

import dsdlkit
from dsdlkit.language import read_description
from tests.datasets import HEADER, codes, dataset, findings, write


def library(tmp_path, text):
    return write(tmp_path, {"library.yaml": HEADER + text})


def struct(name, fields, more=""):
    return f"{name}: {{$def: struct, $fields: {fields}{more}}}\n"


@pytest.mark.parametrize(
    ("type_", "expected"),
    [
        ("Label[Dom]", []),
        ("LabelMap[cdom=Dom]", []),
        ("Label[dom=[Dom, Dom]]", []),
        ("ImageShape[mode=wh]", []),
        ("BBox3D['auto-drive']", []),
        ("List[List[Int], ordered = True]", []),
        ("PointCloud[load_dim=4]", []),
        ({"$type": "Label", "dom": "Dom"}, []),
        ("InsMap", ["older-spelling"]),
        ("RlePolygon", ["older-spelling"]),
        ("Int[optional=True, is_attr=True]", ["older-spelling"] * 2),
        ("Bbox", ["unknown-type"]),
        ("Dom", ["unknown-type"]),
        ("Label", ["missing-argument"]),
        ("List", ["missing-argument"]),
        ("Label[dom=Int]", ["invalid-argument"]),
        ("Label[dom='Dom']", ["invalid-argument"]),
        ("LabelMap[dom=[Dom, Dom]]", ["invalid-argument"]),
        ("List[Dom]", ["invalid-argument"]),
        ("List[Int, Int]", ["invalid-argument"]),
        ("List[Int, ordered=3]", ["invalid-argument"]),
        ("BBox[mode=cxcywh]", ["invalid-argument"]),
        ("Int[3]", ["invalid-argument"]),
        ("Label[$dom]", ["unbound-parameter"]),
        ("List[Int", ["type-syntax"]),
        ("List[Sample]", ["recursive-struct"]),
        (["Int"], ["wrong-type"]),
    ],
)
def test_field_type(tmp_path, type_, expected):
    assert codes(dataset(tmp_path, {"x?": type_}, [{}])) == expected


def test_parameters_may_be_domains_types_or_modes(tmp_path):
    text = struct("Box", "{b: 'BBox[mode=$m]', l: 'List[$t]'}", ", $params: [m, t]")
    text += struct("Use", "{x: 'Box[xyxy, t=Int]'}")
    description = read_description(library(tmp_path, text))
    (inner,) = description.structs["Use"].fields
    assert not description.faults
    assert [str(each.type) for each in inner.type.fields] == ["BBox[mode=xyxy]", "List[Int]"]


def test_a_wrong_argument_is_reported_where_it_is_given(tmp_path):
    text = struct("A", "{x: 'Label[$d]'}", ", $params: [d]") + struct("B", "{y: 'A[Int]'}")
    (found,) = findings(library(tmp_path, text))
    assert (found.code, found.line) == ("invalid-argument", 3)


def test_one_run_reports_every_definition_and_the_samples_too(tmp_path):
    path = dataset(
        tmp_path,
        {"a": "Nmu", "b": "Int"},
        [{"a": 1, "b": "x"}],
        classes=["car", "car"],
        structs={"Image": {"c": "Int"}},
    )
    assert codes(path) == ["duplicate-class", "reserved-name", "unknown-type", "wrong-type"]


@pytest.mark.parametrize(
    ("text", "code", "words"),
    [
        ("A: {$def: strcut, $fields: {x: Int}}", "invalid-value", "strcut"),
        ("A: {$def: struct, $fields: {}}", "wrong-length", "$fields"),
        ("A: {$def: struct}", "missing-field", "$fields"),
        ("A: {$def: class_domain, classes: []}", "wrong-length", "classes"),
        ("A: {$def: class_domain, classes: [.a]}", "invalid-value", ".a"),
        ("A: {$def: struct, $fields: {x: Int}, $optinal: [x]}", "undeclared-key", "`$optional`?"),
        ("$imports: [a]", "invalid-value", "`$import`?"),
        ("meta: {dsdlkit: {format_version: 99}}", "out-of-range", "upgrade"),
        (
            "A: {$def: struct, $fields: {x: SemanticSegmentationSample}}",
            "unknown-type",
            "semantic-map",
        ),
    ],
)
def test_malformed_definition(tmp_path, text, code, words):
    (found,) = findings(library(tmp_path, text))
    assert (found.code, found.line) == (code, 2)
    assert words in f"{found.message} {found.hint}"


def test_only_a_dataset_must_state_its_version(tmp_path):
    assert dsdlkit.validate(write(tmp_path, {"a.yaml": struct("A", "{x: Int}")})).valid
    text = "meta: {a: b}\ndata: {sample-type: Int, samples: [1]}"
    assert codes(write(tmp_path, {"a.yaml": text})) == ["missing-field"]


def test_structs_that_double_at_each_level_are_refused(tmp_path):
    text = struct("S0", "{x: 'List[$t]'}", ", $params: [t]")
    for n in range(1, 30):
        fields = f"{{a: 'S{n - 1}[List[$t]]', b: 'S{n - 1}[S0[$t]]'}}"
        text += struct(f"S{n}", fields, ", $params: [t]")
    assert codes(library(tmp_path, text)) == ["limit-exceeded"]


CLASSES = ["animal.dog", "vehicle.car", "animal.horse", "toy.horse", "plain"]


@pytest.mark.parametrize(
    ("label", "index"),
    [("vehicle.car", 2), (3, 3), ("Dom::plain", 5), ("Dom[4]", 4), ("Dom[1.2]", 3), ("dog", 1)],
)
def test_label_spellings(tmp_path, label, index):
    path = dataset(tmp_path, {"x": "Label[Dom]"}, [{"x": label}], classes=CLASSES)
    assert read_description(path).domains["Dom"].index_of(label) == index
    assert codes(path) == ["short-label"] * (label == "dog")


@pytest.mark.parametrize(
    ("label", "words"),
    [
        ("horse", "`animal.horse` and `toy.horse`"),
        ("3", "without quotes"),
        (0, "start at 1"),
        (6, "5 classes"),
        ("Other::plain", "not a class"),
        ("Dom[6]", "not a class"),
        ("animal", "not a class"),
        ("plian", "did you mean `plain`?"),
    ],
)
def test_unknown_labels(tmp_path, label, words):
    (found,) = findings(dataset(tmp_path, {"x": "Label[Dom]"}, [{"x": label}], classes=CLASSES))
    assert (found.code, found.pointer) == ("unknown-label", "/x")
    assert words in f"{found.message} {found.hint}"


def test_a_label_of_several_domains_must_name_its_domain(tmp_path):
    samples = [{"x": "Dom::things.car"}, {"x": "things.car"}]
    (found,) = findings(dataset(tmp_path, {"x": "Label[dom=[Dom, Dom]]"}, samples))
    assert (found.code, found.sample) == ("unknown-label", 1)
