import json

import pytest
import yaml
from jsonschema import Draft202012Validator

import dsdlkit
from dsdlkit.examples import made_up
from dsdlkit.language import read_description
from dsdlkit.language.spec import STANDARD
from dsdlkit.site.dataset_pages import dataset_site
from tests.browser import visit
from tests.site.support import MARKUP, Html, broken_links, build, search
from tests.support import EXAMPLES, run

NAMES = [*MARKUP, "x\n```\n# y", "`code`"]
SHOWN = [" ".join(name.split()) for name in NAMES]


def struct(**fields):
    return {"$def": "struct", "$fields": fields}


def write(path, definitions, **sections):
    path.write_text(json.dumps({"$dsdl-version": "0.5.3", "defs": definitions, **sections}))
    return path


@pytest.fixture(scope="module")
def marked_up(tmp_path_factory):
    folder = tmp_path_factory.mktemp("marked-up")
    definitions = {
        "Dom": {"$def": "class_domain", "classes": NAMES},
        "Sample": struct(**dict.fromkeys(NAMES, "Label[dom=Dom]")),
        **{name: struct(day='Date[fmt="<i>%Y</i>"]') for name in ["sample", "index", *NAMES]},
    }
    meta = {"name": " ".join(NAMES), **dict(zip(NAMES, NAMES, strict=True))}
    file = write(folder / "d.json", definitions, meta=meta, data={"sample-type": "Sample"})
    return build(folder / "my site 站点", file)


def test_markup_in_any_name_shows_as_text(marked_up):
    home = Html(marked_up / "index.html")
    assert home.texts("h1") == [" ".join(SHOWN)]
    spelled = [name.replace("\n", "\\n") for name in NAMES]
    assert home.column("Value")[1:] == SHOWN
    assert home.column("Key")[1:] == spelled
    assert Html(marked_up / "domains" / "dom.html").column("Name") == spelled
    assert Html(marked_up / "zh" / "structs" / "sample.html").column("名称") == spelled
    pages = [Html(path) for path in (marked_up / "structs").iterdir()]
    titles = sorted(page.texts("h1")[0] for page in pages)
    assert titles == sorted([*SHOWN, "Sample", "sample", "index", "Structs"])
    for page in home, *pages:
        assert not page.tags & {"img", "i", "em", "strong", "ol"}
        assert not page.attributes & {"onerror", "onclick"}
        assert not any("alert(" in script for script in page.texts("script"))


def test_a_definition_reads_back_as_it_was_written(marked_up):
    definition = Html(marked_up / "domains" / "dom.html").texts("pre")[0]
    assert yaml.safe_load(definition)["Dom"]["classes"] == NAMES


def test_no_link_is_broken(marked_up):
    assert broken_links(marked_up) == []


def test_markup_stays_text_in_the_menu_and_in_search(browser, marked_up):
    with visit(browser, (marked_up / "structs" / "sample.html").as_uri()) as page:
        assert set(SHOWN) <= set(page.locator(".md-nav__link").all_inner_texts())
        results = search(page, "onerror")
        results.get_by_role("heading", name=MARKUP[1], exact=True).first.wait_for()
        assert results.locator("img, script").count() == 0


def test_a_dataset_gets_pages_for_what_it_defines_and_imports():
    site = dataset_site(read_description(EXAMPLES / "panoptic-polygon" / "dataset.yaml"))
    english, chinese = (edition.files for edition in site.editions)
    table = Html(site.editions[0].tables["domains/countryside.html"].decode())
    assert table.texts("td")[-4:] == ["9", "things.horse", "things", "thing"]
    assert "    THINGS_HORSE = 9\n" in chinese["domains/countryside.md"]
    assert "    label: Countryside\n" in english["structs/local-instance-entry.md"]
    page = english["structs/panoptic-segmentation-sample.md"]
    Draft202012Validator(json.loads(site.served["schemas/sample.json"])).validate(sample_on(page))
    assert not any("paddock" in text for text in (english | site.served).values())


def sample_on(page):
    return json.loads(page.partition("```json")[2].partition("```")[0])


def test_a_long_list_of_structs_is_left_to_its_index(tmp_path):
    library = write(tmp_path / "many.json", {f"S{n}": struct(a="Int") for n in range(101)})
    english = dataset_site(read_description(library)).editions[0]
    assert english.menu[1] == {"Structs": [{"Structs": "structs/index.md"}]}
    assert "[S100](s100.md)" in english.files["structs/index.md"]


def test_a_converted_dataset_says_what_its_data_means(converted):
    home, classes = Html(converted / "index.html"), Html(converted / "domains" / "classes.html")
    assert home.texts("h1") == ["streets-val"]
    said = " ".join(home.texts("li"))
    for fact in "255 is void", "scored: 2", "protocol voc", "indices 1 to 3":
        assert fact in said
    assert home.column("name")[0] == "CC BY 4.0"
    assert classes.column("Colour") == ["#804080", "#00008e", "#000000"]
    assert classes.column("Id in the source") == ["7", "26", "90"]
    assert classes.column("Scored") == ["yes", "yes", "no"]
    assert classes.column("Name in the source") == ["", "", "St. Bernard"]


def test_the_fields_of_a_converted_struct_are_described_in_both_languages(converted):
    page = "structs/extended-semantic-map-sample.html"
    english, chinese = (
        Html(converted / page).column("Description"),
        Html(converted / "zh" / page).column("说明"),
    )
    assert english[0] == "The image that is annotated."
    assert all(english)
    assert not any(each.isascii() for each in chinese)


def test_names_and_values_are_shown_as_written(tmp_path):
    (file := tmp_path / "d.yaml").write_text(
        '$dsdl-version: "0.5.3"\nmeta: {name: 2.50, version: 1.10, ids: [007, no]}\n'
        "Dom:\n  $def: class_domain\n  classes: [a b, a  b, a\u3000b, a\u00a0b]\n"
        "Old[Parent]:\n  $def: class_domain\n  classes:\n    - cat[animal]\n",
        encoding="utf-8",
    )
    site, names = build(tmp_path / "site", file), ["a b", "a  b", "a\u3000b", "a\u00a0b"]
    home, domain = Html(site / "index.html"), Html(site / "domains" / "dom.html")
    assert (home.texts("h1"), home.column("Value")[:3]) == (["2.50"], ["2.50", "1.10", "007, no"])
    assert (
        domain.column("Name") == yaml.safe_load(domain.texts("pre")[0])["Dom"]["classes"] == names
    )
    assert Html(site / "domains" / "old.html").column("Parent") == ["animal"]


@pytest.mark.parametrize(
    "example", ["semantic", "instance-map", "instance-polygon", "panoptic-map"]
)
@pytest.mark.parametrize("form", ["map", "polygon"])
def test_the_sample_of_a_converted_struct_is_valid(example, form, tmp_path):
    form = "map" if example == "semantic" else form
    assert run("convert", EXAMPLES / example, tmp_path / "d", "--form", form).status == 0
    sample = made_up(read_description(tmp_path / "d").sample_type)
    (tmp_path / "d" / "samples.json").write_text(json.dumps({"samples": [sample]}))
    assert dsdlkit.validate(tmp_path / "d", media=False, ignore=["unused-class"]).findings == []


def every_type():
    for name in (
        str(node.title) for node in STANDARD.model.of_kind("field") if not node.deprecated
    ):
        parameters = STANDARD.parameters_of(name)
        needed = {"dom": "[Dom]", "etype": "[Int]"}
        yield name + "".join(needed[key] for key in parameters if key in needed)
        yield from (f"{name}[mode={x}]" for x in parameters.get("mode", {}).get("choices", ()))
    yield from ['Date[fmt="%d/%m/%Y"]', 'Time[fmt="%H h %M"]', "Label[dom=[Dom, Other]]"]


@pytest.mark.parametrize("written", list(every_type()))
def test_a_made_up_sample_is_valid(written, tmp_path):
    domains = {
        "Dom": {"$def": "class_domain", "classes": ["a", "b"], "skeleton": [[1, 2]]},
        "Other": {"$def": "class_domain", "classes": ["c"]},
    }
    data = {"sample-type": written}
    path = write(tmp_path / "d.json", domains, data=data)
    data["samples"] = [made_up(read_description(path).sample_type)]
    report = dsdlkit.validate(write(path, domains, data=data, meta={"name": "x"}), media=False)
    assert report.counts.keys() <= {"unused-class"}


def test_a_broken_definition_is_a_located_error(tmp_path):
    file = tmp_path / "library.yaml"
    file.write_text('$dsdl-version: "0.5.3"\nS:\n  $def: struct\n  $fields:\n    box: Bbox\n')
    outcome = run("docs", file, "--output", tmp_path / "site")
    assert outcome.status == 1
    assert "library.yaml:5:10" in outcome.err
    assert not (tmp_path / "site").exists()


def test_a_large_domain_has_every_class_in_its_table_but_not_in_its_code(tmp_path):
    names = [f"c{number}" for number in range(5001)]
    (file := tmp_path / "d.yaml").write_text(
        '$dsdl-version: "0.5.3"\nDom:\n  $def: class_domain\n  classes:\n    - c0  # As `x<y`.\n'
        + "".join(f"    - {name}\n" for name in names[1:])
    )
    page = Html(build(tmp_path / "site", file) / "domains" / "dom.html")
    assert page.column("Name") == names
    assert "x<y" in page.texts("code")
    assert page.texts("pre")[0].endswith("- c16\n    # ... and 4,984 more lines")
