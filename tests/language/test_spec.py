"""Anyone's schemas, and several versions of them, through every command."""

import json
import pickle
import re
import shutil
import subprocess
import sys
from copy import deepcopy

import pytest
import yaml

import dsdlkit
from dsdlkit.language import Slot
from dsdlkit.language.description import read_library
from dsdlkit.language.spec import STANDARD, Spec
from dsdlkit.language.templates import Conformance
from tests.datasets import codes, dataset, grey, photo, write
from tests.support import EXAMPLES, ROOT, run

WEATHER = {
    "title": "WeatherSample",
    "type": "object",
    "properties": {
        "image": {"$ref": "field-image.json"},
        "semantic_map": {"$ref": "field-label-map.json"},
        "weather": {"enum": ["sun", "rain"]},
    },
    "required": ["image", "semantic_map", "weather"],
}
MEDIA = {"a.png": photo(1, 2), "m.png": grey([[1, 2]])}


def standard(file, **changes):
    return deepcopy(STANDARD.schemas[file]) | changes


def templated(folder, library, struct, *extras, version="0.5.3", classes=("road", "car"), files=()):
    samples = [{"image": "a.png", "semantic_map": "m.png", **extra} for extra in extras or [{}]]
    entry = {
        "$dsdl-version": version,
        "$import": [library],
        "meta": {"name": "test"},
        "Dom": {"$def": "class_domain", "classes": list(classes)},
        "data": {"sample-type": f"{struct}[cdom=Dom]", "samples": samples},
    }
    return write(folder, {"dataset.json": entry, **MEDIA, **dict(files)})


@pytest.fixture
def mine(tmp_path):
    return write(tmp_path / "mine", {"template-weather.json": WEATHER}).parent


@pytest.fixture
def sunny(tmp_path):
    return templated(tmp_path / "data", "weather", "WeatherSample", {"weather": "sun"})


@pytest.fixture
def versions(tmp_path):
    renamed = json.loads(json.dumps(WEATHER).replace('"weather"', '"sky"'))
    files = {"1.9.0/template-weather.json": WEATHER, "1.10.0/template-weather.json": renamed}
    return write(tmp_path / "versions", files).parents[1]


def test_one_file_adds_a_template_whose_constraints_and_pixels_are_checked(mine, tmp_path):
    path = templated(
        tmp_path, "weather", "WeatherSample", {"weather": "fog"}, files={"m.png": grey([[1, 9]])}
    )
    assert codes(path, schemas=mine) == ["invalid-value", "pixel-outside-domain"]
    assert codes(path) == ["import-missing"]
    with pytest.raises(dsdlkit.DataError, match="`sun` or `rain`"):
        dsdlkit.load(path, schemas=mine)[0]


def commands(path, out):
    return [
        ["validate", path],
        ["stats", path],
        ["evaluate", "semantic", path, path],
        ["convert", path, out / "converted"],
        ["report", path, "--output", out / "report"],
        ["bindings", path, "--language", "python"],
        ["diff", path, path],
    ]


@pytest.mark.parametrize("position", range(7))
def test_every_command_takes_the_option_and_the_setting(position, mine, sunny, monkeypatch):
    top = mine.parent
    assert run(*commands(sunny, top / "a")[position]).status != 0
    assert run(*commands(sunny, top / "b")[position], "--schemas", mine).status == 0
    write(top, {"pyproject.toml": '[tool.dsdlkit]\nschemas = "mine"\n'})
    monkeypatch.chdir(sunny.parent)
    assert run(*commands(sunny, top / "c")[position]).status == 0
    wrong = run(*commands(EXAMPLES / "semantic/dataset.yaml", top)[position], "--schemas", "nope")
    assert (wrong.status, "--> nope" in wrong.err) == (2, True)


def test_a_broken_schema_is_located_and_is_not_the_data_s_fault(mine, sunny):
    write(mine, {"field-x.json": '{\n"title": "X",\n"x-dsdl": {"role": "imag"}}'})
    outcome = run("validate", sunny, "--schemas", mine)
    assert outcome.status == 2
    assert "did you mean `image`?" in outcome.err
    assert "field-x.json:3:" in outcome.err


def test_an_edit_is_seen_by_the_same_process(mine, sunny):
    assert codes(sunny, schemas=mine) == []
    write(mine, {"template-weather.json": json.dumps(WEATHER).replace("sun", "fog")})
    assert codes(sunny, schemas=mine) == ["invalid-value"]


@pytest.mark.parametrize(
    ("version", "field", "judge", "found"),
    [
        ("1.9.0", "weather", "1.9.0", []),
        ("1.10.0", "sky", "1.10.0", []),
        ("1.10.0", "weather", "1.10.0", ["missing-field", "undeclared-key"]),
        ("3.0.0", "sky", "1.10.0", ["unknown-version"]),
    ],
)
def test_the_version_chooses_the_set(versions, tmp_path, version, field, judge, found):
    path = templated(tmp_path / "d", "weather", "WeatherSample", {field: "sun"}, version=version)
    assert codes(path, schemas=versions) == found
    assert f"schemas: {versions / judge}\n" in run("validate", path, "--schemas", versions).out


@pytest.mark.parametrize("layout", ["2.0.0", "v2"])
def test_old_data_keeps_the_standard_set_beside_a_whole_new_one(tmp_path, layout):
    shutil.copytree(ROOT / "schemas", folder := tmp_path / "sets" / layout)
    template = folder / "templates" / "template-semantic-map.json"
    template.write_text(template.read_text().replace("semantic_map", "mask"))
    if layout == "v2":
        document = standard("document.json")
        document["x-dsdl"]["versions"] = ["2.0.0"]
        write(folder, {"language/document.json": document})
    report = dsdlkit.validate(EXAMPLES / "semantic/dataset.yaml", schemas=folder.parent)
    assert (report.counts, report.files[0].schemas) == ({}, "standard")
    assert "chose the standard schemas" in report.files[0].notes[0]
    assert Spec.of(folder.parent, "2.0.0").version == "2.0.0"


def test_an_import_that_only_another_version_has_says_so(versions, sunny):
    [finding] = dsdlkit.validate(sunny, schemas=versions).findings
    assert finding.hint.startswith("version 1.10.0 has it")


def test_a_schema_beside_the_versions_is_refused(versions):
    write(versions, {"fields/field-x.json": {"title": "X"}})
    with pytest.raises(dsdlkit.UsageError, match="beside the versions"):
        Spec.of(versions)


def test_a_set_travels_as_its_own_files_and_needs_no_folder(mine, sunny):
    assert pickle.loads(pickle.dumps(STANDARD)) is STANDARD
    assert len(pickle.dumps(Spec.of(mine))) < 1000
    sample = dsdlkit.load(sunny, schemas=mine)[0]
    shutil.rmtree(mine)
    script = (
        "import pickle, sys; s = pickle.load(sys.stdin.buffer); print(s.weather, s.read_labels())"
    )
    done = subprocess.run([sys.executable, "-c", script], input=pickle.dumps(sample), stdout=-1)
    assert done.stdout.strip() == b"sun [[1 2]]"


@pytest.fixture
def copies(tmp_path):
    files = {
        "field-photo.json": standard("field-image.json", title="Photo"),
        "field-mask.json": standard("field-label-map.json", title="Mask"),
        "field-scan.json": {"title": "Scan", "$ref": "locator.json"},
        "field-picture.json": {"title": "Picture", "$ref": "field-image.json"},
    }
    return write(tmp_path / "copies", files).parent


@pytest.mark.parametrize("image", ["Photo", "Picture"])
def test_a_copied_field_type_gets_the_checks_of_the_original(copies, tmp_path, image):
    fields = {"p": image, "m": "Mask[dom=Dom]", "s": "Scan"}
    samples = [{"p": "a.png", "m": "m.png", "s": "gone.bin"}]
    files = {"a.png": photo(3, 3), "m.png": grey([[1, 9]])}
    path = dataset(tmp_path / "data", fields, samples, files=files)
    assert codes(path, schemas=copies) == ["media-missing", "pixel-outside-domain", "size-mismatch"]


def test_a_copied_field_type_loads_and_converts(copies, tmp_path):
    fields = {"p": "Photo", "m": "Mask[dom=Dom]", "s": "Scan"}
    samples, files = [{"p": "a.png", "m": "m.png", "s": "s.bin"}], MEDIA | {"s.bin": b"scan"}
    path = dataset(tmp_path / "data", fields, samples, files=files)
    outcome = run("convert", path, tmp_path / "masks", "--to", "masks", "--schemas", copies)
    assert (outcome.status, "the files that `s` names" in outcome.err) == (0, True)
    assert dsdlkit.load(tmp_path / "masks", "masks")[0].read_labels().tolist() == [[1, 2]]
    dsdlkit.load(path, schemas=copies).save(tmp_path / "out")
    sample = dsdlkit.load(tmp_path / "out", schemas=copies)[0]
    assert (sample.p.read().shape, sample.m.read().tolist()) == ((1, 2, 3), [[1, 2]])
    assert sample.s.read() == b"scan"


def test_a_set_without_roles_is_refused_rather_than_left_blind(tmp_path):
    schemas = deepcopy(STANDARD.schemas)
    for schema in schemas.values():
        schema["x-dsdl"].pop("role", None)
    write(tmp_path, schemas)
    with pytest.raises(dsdlkit.UsageError, match=r"x-dsdl\.role"):
        dsdlkit.validate(EXAMPLES / "semantic/dataset.yaml", schemas=tmp_path)


def test_renamed_parents_are_followed_everywhere(tmp_path):
    facts = {"x-dsdl": {"kind": "language", "things": "objects", "stuff": "regions"}}
    mine = write(tmp_path / "mine", {"class-domain.json": standard("class-domain.json", **facts)})
    fields = {"image": "Image", "m": "LabelMap[dom=Dom]", "i": "InstanceMap"}
    samples = [{"image": "a.png", "m": "m.png", "i": [[0, 1]]}]
    classes, schemas = ["regions.road", "objects.car"], mine.parent
    path = dataset(tmp_path / "data", fields, samples, classes=classes, files=MEDIA)
    loaded = dsdlkit.load(path, schemas=schemas)
    assert (loaded.task, [each.thing for each in loaded.categories]) == ("panoptic", [False, True])

    loaded.remap({"car": "auto"}).save(tmp_path / "coco", format="coco-panoptic")
    assert run("convert", tmp_path / "coco", tmp_path / "out", "--schemas", schemas).status == 0
    written = yaml.safe_load((tmp_path / "out/defs/classes.yaml").read_text())
    assert written["Classes"]["classes"] == ["regions.road", "objects.auto"]
    assert run("evaluate", "panoptic", *[tmp_path / "out"] * 2, "--schemas", schemas).status == 0


def test_the_default_void_is_the_schema_s(tmp_path):
    settings = standard("meta.json")
    settings["properties"]["void"]["default"] = 9
    mine = write(tmp_path / "mine", {"meta.json": settings}).parent
    files = {"m.png": grey([[1, 9]])}
    path = templated(tmp_path, "semantic-map", "SemanticSegmentationSample", files=files)
    assert (codes(path), codes(path, schemas=mine)) == (["pixel-outside-domain"], [])
    assert dsdlkit.load(path, schemas=mine).void == 9


def test_the_language_itself_follows_its_schemas(tmp_path):
    domain = standard("class-domain.json")
    domain["properties"]["classes"]["maxItems"] = 1
    mine = write(tmp_path / "mine", {"class-domain.json": domain}).parent
    path = templated(tmp_path, "semantic-map", "SemanticSegmentationSample")
    assert (codes(path), codes(path, schemas=mine)) == ([], ["wrong-length"])


def test_a_converted_folder_has_one_version(tmp_path):
    shutil.copytree(ROOT / "schemas", mine := tmp_path / "mine")
    document = mine / "language" / "document.json"
    document.write_text(document.read_text().replace('"0.5.3"]', '"0.5.3", "0.6.0"]'))
    out, source = tmp_path / "out", EXAMPLES / "instance-map/dataset.yaml"
    assert run("convert", source, out, "--form", "polygon", "--schemas", mine).status == 0
    assert len({yaml.safe_load(p.read_text())["$dsdl-version"] for p in out.rglob("*.yaml")}) == 1
    assert dsdlkit.validate(out, schemas=mine).valid


def test_a_saved_copy_of_a_template_keeps_its_constraints(mine, sunny, tmp_path):
    dsdlkit.load(sunny, schemas=mine).save(out := tmp_path / "out")
    samples = out / "samples.json"
    samples.write_text(samples.read_text().replace("sun", "fog"))
    assert codes(out, schemas=mine, template="weather") == ["invalid-value"]


@pytest.mark.parametrize(
    ("example", "template", "valid"),
    [
        ("semantic", "semantic-map", True),
        ("semantic", "SemanticSegmentationSample", True),
        ("semantic", "instance-map", False),
        ("instance-polygon", "InstanceSegmentationSample", True),
        ("instance-polygon", "instance-map", False),
        ("instance-map", "panoptic-map", False),
        ("panoptic-map", "panoptic-map", True),
    ],
)
def test_a_template_can_be_required(example, template, valid):
    outcome = run("validate", EXAMPLES / example, "--template", template, "--no-media")
    assert (outcome.status, "wrong-template" in outcome.out) == (int(not valid), not valid)


def test_an_unknown_template_is_refused():
    outcome = run("validate", EXAMPLES / "semantic", "--template", "semantic_map")
    assert (outcome.status, "did you mean `semantic-map`?" in outcome.err) == (2, True)


def test_a_lookalike_does_not_pass_for_a_template_with_constraints(mine, sunny, tmp_path):
    assert codes(sunny, schemas=mine, template="weather") == []
    assert dsdlkit.validate(sunny, schemas=mine).files[0].template.struct == "WeatherSample"
    fields = {"image": "Image", "semantic_map": "LabelMap[dom=Dom]", "weather": "Str"}
    samples = [{"image": "a.png", "semantic_map": "m.png", "weather": "fog"}]
    path = dataset(tmp_path / "own", fields, samples, files=MEDIA)
    assert codes(path, schemas=mine, template="weather") == ["wrong-template"]
    assert dsdlkit.validate(path, schemas=mine).files[0].template.task == "semantic"


def test_the_manual_s_template_extends_a_standard_one_down_to_the_pixels(tmp_path, monkeypatch):
    manual = (ROOT / "docs/schemas.md").read_text("utf-8")
    schema, commands = re.findall(r"(?s)```(?:json|sh)\n(.*?)```", manual)[:2]
    write(tmp_path, {"mine/template-weather.json": schema})
    monkeypatch.chdir(tmp_path)
    for command in commands.splitlines()[:2]:
        assert run(*command.split()[1:]).status == 0
    entry = tmp_path / "streets/dataset.yaml"
    entry.write_text(entry.read_text().replace("    # ", "    "))
    write(entry.parent, {"images/0001.jpg": photo(1, 2), "semantic/0001.png": grey([[1, 9]])})
    for template in "weather", "semantic-map":
        assert codes(entry, schemas="mine", template=template) == ["pixel-outside-domain"]


def test_a_struct_has_the_task_of_the_template_that_it_extends_and_passes_for_it(tmp_path):
    def extending(file, title, field):
        own = {"properties": {field: {"enum": [1]}}, "required": [field]}
        return {"title": title, "allOf": [{"$ref": file}], **own}

    files = {
        "template-a.json": extending("template-panoptic-map.json", "A", "a"),
        "template-b.json": extending("template-a.json", "B", "b"),
    }
    mine, sample = (
        write(tmp_path / "mine", files).parent,
        {"instance_map": [[0, 1]], "a": 1, "b": 1},
    )
    path = templated(tmp_path, "b", "B", sample, classes=["stuff.road", "things.car"])
    report = dsdlkit.validate(path, schemas=mine, template="a")
    assert (report.findings, report.files[0].template) == (
        [],
        Conformance("B", "panoptic", "map", True),
    )
    path = templated(tmp_path, "b", "B", sample)
    assert codes(path, schemas=mine) == ["neither-thing-nor-stuff"]


def test_a_closed_template_is_read_by_every_command(tmp_path):
    closed = WEATHER | {"additionalProperties": False}
    mine = write(tmp_path / "mine", {"template-weather.json": closed}).parent
    path = templated(tmp_path / "data", "weather", "WeatherSample", {"weather": "sun"})
    for command in commands(path, tmp_path)[:3]:
        outcome = run(*command, "--schemas", mine)
        assert (outcome.status, str(mine) in outcome.out + outcome.err) == (0, True)
        assert outcome.err in ("", f"note: Read as DSDL under the schemas in {mine}.\n")


def test_a_field_tells_its_earlier_name_and_its_default(tmp_path):
    sky = {"enum": ["sun", "rain"], "default": "sun", "x-dsdl": {"renamedFrom": "weather"}}
    hours = {"type": "array", "items": {"type": "object", "properties": {"sky": sky}}}
    template = {"title": "Day", "allOf": [{"$ref": "template-semantic-map.json"}]}
    write(tmp_path, {"2.0.0/template-day.json": template | {"properties": {"hours": hours}}})
    day = Slot.of(read_library("day", Spec.of(tmp_path, "2.0.0")).structs["Day"])
    facts = {slot.name: (slot.renamed_from, slot.default) for slot in day.walk()}
    assert facts.pop("hours[].sky") == ("weather", "sun")
    assert set(facts.values()) == {(None, None)}


def test_a_changed_schema_affects_every_dataset(mine, sunny, monkeypatch):
    monkeypatch.chdir(mine.parent)
    edited = write(mine, {"template-weather.json": json.dumps(WEATHER).replace("sun", "fog")})
    outcome = run("validate", "--changed", edited, "--schemas", "mine")
    assert (outcome.status, "invalid-value" in outcome.out) == (1, True)


@pytest.mark.parametrize(
    ("role", "schema", "fits"),
    [
        ("image", {"type": "string", "pattern": "png$"}, True),
        ("image", {"type": "integer"}, False),
        ("image", {"type": "object"}, False),
        ("image", {}, False),
        (
            "box",
            {"type": "array", "items": {"type": "integer"}, "minItems": 4, "maxItems": 4},
            True,
        ),
        (
            "box",
            {"type": "array", "items": {"type": "number"}, "minItems": 3, "maxItems": 3},
            False,
        ),
        ("polygon", {"type": "array", "items": {"type": "number"}}, False),
    ],
)
def test_a_role_is_refused_to_a_type_of_another_form(tmp_path, role, schema, fits):
    write(tmp_path, {"field-x.json": {"title": "X", "x-dsdl": {"role": role}, **schema}})
    outcome = run("validate", EXAMPLES / "semantic", "--no-media", "--schemas", tmp_path)
    assert (outcome.status, "field-x.json:1" in outcome.err) == (0 if fits else 2, not fits)
