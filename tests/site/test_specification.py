import json
import re

import pytest
from jsonschema import Draft202012Validator

import dsdlkit
from dsdlkit.findings import Rule
from dsdlkit.language.spec import STANDARD
from dsdlkit.language.templates import templates_of
from dsdlkit.site.specification import PROSE, owners_site, specification_site
from dsdlkit_generator.reference.canonical import CanonicalPages
from tests.datasets import photo, write
from tests.language.test_spec import WEATHER
from tests.site.support import MARKUP, OUTSIDE, Html, broken_links, build, edited
from tests.support import ROOT, run


def test_no_link_is_broken_or_needs_a_server(site):
    assert broken_links(site) == []


def test_each_schema_and_finding_has_a_page_in_both_languages(site):
    def pages(folder):
        return {path.relative_to(folder) for path in folder.rglob("*.html")}

    english = {path for path in pages(site) if path.parts[0] != "zh"}
    assert english == pages(site / "zh")
    listed = [path for path in english if path.name != "index.html" and len(path.parts) == 2]
    assert len(listed) == len(STANDARD.model.files) + len(Rule)


@pytest.mark.parametrize("language", ["en", "zh"])
def test_the_prose_keeps_its_links_and_shows_no_source_syntax(site, language):
    for name in PROSE:
        page = Html(site / language.replace("en", "") / f"{name}.html")
        source = (ROOT / "spec" / language / f"{name}.md").read_text(encoding="utf-8")
        linked = {link.removeprefix("./") for link in page.links}
        assert {f"{path}.html" for path in re.findall(r"\]\(([\w/-]+)\.md\)", source)} <= linked
        text = "".join(page.texts("p") + page.texts("li") + page.texts("td"))
        assert not re.search(r"`|\{%|\{\{|\\[a-z]|\[(ours|本项目|[a-z]+-[a-z-]+)\]", text), name


def test_a_formula_in_a_sentence_does_not_break_its_paragraph(site):
    paragraphs = Html(site / "metrics.html").texts("p")
    [symbols] = [text for text in paragraphs if text.startswith("Take k classes")]
    assert " ".join(symbols.split()).endswith("and the pji its false positives.")


def test_a_template_page_has_its_table_definition_sample_class_and_schema(site):
    page = Html(site / "templates" / "instance-polygon.html")
    _, definition, sample, python = page.texts("pre")
    assert page.texts("td")[4:7] == ["instances", "List[LocalInstanceEntry[cdom=$cdom]]", "yes"]
    assert "InstanceSegmentationSample:\n" in definition
    assert json.loads(sample).keys() == {"image", "instances"}
    assert "    instances: list[LocalInstanceEntry]\n" in python
    assert "../schemas/0.5.3/template-instance-polygon.json" in page.links


def test_a_field_page_gives_the_bounds_and_each_mode(site):
    cells = Html(site / "fields" / "bbox.html").texts("td")
    assert "[x number, y number, width number (≥ 0), height number (≥ 0)]" in cells
    assert cells[cells.index("mode=xyxy") + 1] == "list (length 4) of number"


def test_a_finding_page_shows_what_the_validator_says_and_no_path_of_the_build(site):
    failing, _, said, fixed, _ = Html(site / "findings" / "import-missing.html").texts("pre")
    assert "[clases]" in failing
    assert "[classes]" in fixed
    assert "no library `clases` is in ., ../defs or" in said
    assert "--> library.yaml:2:11" in said


def test_the_served_schemas_are_the_canonical_ones_and_accept_their_samples(site):
    served = {p.name: json.loads(p.read_bytes()) for p in (site / "schemas" / "0.5.3").iterdir()}
    assert served.pop("dsdl.schema.json")
    assert served.keys() == STANDARD.schemas.keys()
    # With no `$id`, no other file and no keyword of ours, any validator takes one as it is.
    assert not re.search(r'"(x-\w+|\$id)":|"\$ref": "[^#]', json.dumps(served))
    for schema in served.values():
        for sample in schema["examples"]:
            Draft202012Validator(schema).validate(sample)


def test_every_definition_shown_is_valid_dsdl(tmp_path):
    sections = CanonicalPages(STANDARD.model, "en", None).sections(
        "templates", "fields", "extensions"
    )
    for page in (page for section in sections for page in section.pages):
        version = "" if "$dsdl-version" in page.definition else '$dsdl-version: "0.5.3"\n'
        (tmp_path / "library.yaml").write_text(version + page.definition, encoding="utf-8")
        expected = {"older-spelling": 1} if page.title == "RlePolygon" else {}
        assert dsdlkit.validate(tmp_path / "library.yaml").counts == expected, page.title


def test_edited_schemas_show_in_the_site_with_their_markup_as_text(schemas, tmp_path):
    with edited(schemas / "templates/template-semantic-map.json") as schema:
        for number, text in enumerate(MARKUP):
            described = {"description": text, "x-zh": {"description": f"中 {text}"}}
            field = {"$ref": "field-int.json", "maximum": number, **described}
            schema["properties"][f"{text}!"] = field
    (schemas / "templates/template-panoptic-map.json").rename(
        schemas / "templates/template-stereo.json"
    )
    with edited(schemas / "templates/template-stereo.json") as schema:
        schema.update({"$id": "template-stereo.json", "title": "Stereo"})
    site = build(tmp_path / "site", "--schemas", schemas)

    for folder, prefix, no in ("", "", "no"), ("zh", "中 ", "否"):
        cells = Html(site / folder / "templates" / "semantic-map.html").texts("td")
        rows = [[f"{x}!", f"Int (≤ {n})", no, prefix + x] for n, x in enumerate(MARKUP)]
        assert cells[8:] == [cell for row in rows for cell in row]
    assert "class Stereo:" in Html(site / "templates" / "stereo.html").texts("pre")[-1]
    assert broken_links(site) == []


@pytest.mark.parametrize(
    ("file", "steps"),
    [
        ("templates/template-semantic-map.json", []),
        ("templates/template-semantic-map.json", ["properties", "image"]),
        ("fields/field-bbox.json", ["x-dsdl", "parameters", "mode"]),
        ("fields/field-bbox.json", ["$defs", "xyxy"]),
        ("fields/locator.json", ["anyOf", 1, "properties", "$loc"]),
    ],
)
def test_a_missing_translation_fails_the_standard_build_at_its_line(
    schemas, monkeypatch, file, steps
):
    with edited(schemas / file) as part:
        for step in steps:
            part = part[step]
        part["description"] = "Only English."
        del part["x-zh"]
    line = (schemas / file).read_text().partition("Only English.")[0].count("\n") + 1
    monkeypatch.setattr("dsdlkit.site.specification.bundled", lambda name: schemas)
    with pytest.raises(dsdlkit.DataError, match=f"{file}:{line}:.*no Chinese translation"):
        specification_site()


def test_a_field_called_description_is_not_taken_for_one(schemas):
    with edited(schemas / "templates/template-semantic-map.json") as schema:
        schema["properties"]["description"] = {"$ref": "field-str.json"}
        schema["examples"][0]["description"] = "A sample's own text"
    assert (
        "| `description` |" in owners_site(schemas).editions[0].files["templates/semantic-map.md"]
    )


def test_generate_writes_english_pages_with_no_translation(schemas, tmp_path):
    with edited(schemas / "templates/template-semantic-map.json") as schema:
        schema["properties"]["weather"] = {"$ref": "field-str.json", "description": "Rain or sun."}
    assert run("generate", "--schemas", schemas, "--output", tmp_path / "out").status == 0
    page = tmp_path / "out" / "dsdlkit_generated" / "reference" / "templates" / "semantic-map.md"
    row = "| `weather` | <code>[Str](../fields/str.md)</code> | no | Rain or sun. |"
    assert row in page.read_text(encoding="utf-8")


def test_the_sources_are_linked(site):
    for folder in site, site / "zh":
        assert OUTSIDE[0] in Html(folder / "index.html").links
        assert OUTSIDE[1] in Html(folder / "metrics.html").links


def test_each_template_has_a_file_that_validates_as_copied(site, tmp_path):
    for template in templates_of(STANDARD):
        page = Html(site / "templates" / f"{template.library_name}.html")
        file = write(tmp_path, {"dataset.yaml": page.texts("pre")[0]})
        report = dsdlkit.validate(file, media=False, template=template.library_name)
        assert (report.findings, report.samples) == ([], 1)


@pytest.fixture
def mine(tmp_path):
    later = json.loads(json.dumps(WEATHER).replace('"weather"', '"sky"'))
    files = {
        "README.md": "\ufeff# Road & weather\r\n\r\nSee [the guide](notes/guide.md).\r\n",
        "notes/guide.md": "# Guide\n\n![A road](road.png) [Home](../README.md)\n",
        "notes/road.png": photo(2, 2),
        "1.0.0/template-weather.json": WEATHER | {"description": "A street in some weather."},
        "2.0.0/template-weather.json": later | {"description": "A street under some sky."},
    }
    return write(tmp_path / "mine", files).parent


def test_a_link_that_leads_nowhere_is_located(mine, tmp_path):
    write(mine, {"notes/guide.md": "# Guide\n\nSee [this](gone.md).\n"})
    outcome = run("docs", "--schemas", mine, "--output", tmp_path / "site")
    assert outcome.status == 2 and "Traceback" not in outcome.err
    assert "notes/guide.md" in outcome.err and "line 3 is `See [this](gone.md).`" in outcome.err


def test_a_site_of_own_schemas_is_its_owner_s_and_keeps_every_version(mine, tmp_path):
    site = build(tmp_path / "site", "--schemas", mine)
    assert broken_links(site) == []
    assert Html(site / "notes" / "guide.html").texts("title")[0].strip() == "Guide - Road & weather"
    assert {p.name for p in site.glob("*.html")} == {"index.html", "schemas.html", "changes.html"}
    assert not (site / "zh").exists()
    assert Html(site / "templates" / "index.html").column("Name")[0] == "weather"
    for version, field in ("1.0.0", "weather"), ("2.0.0", "sky"):
        served = json.loads((site / "schemas" / version / "template-weather.json").read_bytes())
        assert served["required"][-1] == field
    assert (site / "schemas" / "0.5.3" / "dsdl.schema.json").exists()
    changes = Html(site / "changes.html")
    assert changes.texts("h2") == ["From 1.0.0 to 2.0.0", "From standard DSDL 0.5.3 to 1.0.0"]
    assert changes.column("Verdict")[:2] == ["breaking"] * 2
    assert all("WeatherSample" in where for where in changes.column("Where")[:3])


@pytest.mark.parametrize("written", ["page", "description"])
def test_an_owner_gets_chinese_by_writing_some(mine, tmp_path, written):
    if written == "page":
        write(mine, {"zh/index.md": "# 道路与天气\n\n[补充](extra.md)", "zh/extra.md": "# 补充"})
    else:
        with edited(mine / "2.0.0" / "template-weather.json") as schema:
            schema["x-zh"] = {"description": "街道。"}
    outcome = run("docs", "--schemas", mine, "--output", site := tmp_path / "site")
    assert ("without `x-zh`" in outcome.err) == (written == "page")
    assert broken_links(site) == []
    title = "道路与天气" if written == "page" else "Road & weather"
    assert Html(site / "zh" / "index.html").texts("h1") == [title]


def test_an_appended_version_leaves_the_earlier_address(schemas):
    with edited(schemas / "language" / "document.json") as document:
        document["x-dsdl"]["versions"].append("0.6.0")
    assert {f"schemas/{v}/field-image.json" for v in ("0.5.3", "0.6.0")} <= {
        *owners_site(schemas).served
    }


def test_a_site_inside_the_schemas_is_refused(mine):
    outcome = run("docs", "--schemas", mine, "--output", mine / "site")
    assert (outcome.status, (mine / "site").exists()) == (2, False)
