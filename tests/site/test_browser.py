import pytest

from tests.browser import DESKTOP, PHONE, serve, visit
from tests.site.support import search


@pytest.fixture(params=["from disk", "under a sub-path"])
def address(request, site):
    if request.param == "from disk":
        yield site.as_uri()
    else:
        with serve(site.parents[1]) as root:
            yield f"{root}/project/docs"


def test_search_finds_english_and_chinese_words_within_sentences(browser, address):
    with visit(browser, f"{address}/fields/bbox.html") as page:
        for term, found in ("rasteriser", "/rulings.html"), ("全景质量", "/zh/metrics.html"):
            result = search(page, term).locator(f'a[href^="{address}{found}"]')
            result.first.wait_for()
        result.first.click()
        page.wait_for_url(f"{address}/zh/metrics.html*")


def test_the_language_button_keeps_the_page(browser, address):
    with visit(browser, f"{address}/findings/unknown-label.html") as page:
        for button, language, heading in ("中文", "zh", "错误示例"), ("English", "en", "Failing"):
            page.locator("header").get_by_role("link", name=button).click()
            page.get_by_role("heading", name=heading).wait_for()
            assert page.locator("html").get_attribute("lang") == language
            assert page.url.endswith("/findings/unknown-label.html")


@pytest.mark.parametrize("path", ["metrics.html", "zh/metrics.html"])
def test_formulas_are_laid_out_as_fractions(browser, site, path):
    with visit(browser, (site / path).as_uri()) as page:
        formulas = page.locator(".formula").all()
        assert len(formulas) == 8
        pairs = page.locator("mfrac, msub, msup, munder, mover")
        assert set(pairs.evaluate_all("all => all.map(each => each.childElementCount)")) == {2}
        for formula in formulas:
            parts = formula.locator("mfrac").first.locator("> *").all()
            above, below = (part.bounding_box() for part in parts)
            assert 0 < above["height"] <= below["y"] - above["y"]
            assert "\\" not in formula.inner_text()


@pytest.mark.parametrize("viewport", [DESKTOP, PHONE], ids=["desktop", "phone"])
def test_pictures_load_and_no_page_is_wider_than_the_screen(browser, site, viewport):
    with visit(browser, (site / "zh" / "tasks.html").as_uri(), viewport) as page:
        assert page.evaluate("[...document.images].map(image => image.naturalWidth)") == [480] * 4
        for path in "index", "metrics", "extensions/instance-entry", "findings/limit-exceeded":
            page.goto((site / f"{path}.html").as_uri())
            assert page.evaluate("document.documentElement.scrollWidth") <= viewport["width"], path


def test_search_and_the_logo_of_a_chinese_page_stay_in_chinese(browser, site):
    home = (site / "zh").as_uri()
    with visit(browser, f"{home}/fields/bbox.html") as page:
        assert page.locator("header .md-logo").evaluate("a => a.href") == f"{home}/index.html"
        for term, found in ("LabelMap", "/fields/label-map.html"), ("全景质量", "/metrics.html"):
            results = search(page, term)
            results.locator(f'a[href^="{home}{found}"]').first.wait_for()
            assert results.locator(f'a:not([href^="{home}/"])').count() == 0


@pytest.mark.parametrize("by", ["address", "scrolling"])
def test_the_language_button_keeps_the_section(browser, site, by):
    start = (site / "language.html").as_uri() + "#class-domains" * (by == "address")
    with visit(browser, start) as page:
        page.locator("#class-domains").evaluate("heading => heading.scrollIntoView()")
        # A locator's own click would scroll the page first.
        button = page.locator("header").get_by_role("link", name="中文").bounding_box()
        page.mouse.click(button["x"] + 5, button["y"] + 5)
        page.wait_for_url("**/zh/language.html#class-domains")
        assert page.locator(":target").inner_text().startswith("类别域")


@pytest.mark.parametrize(("term", "index"), [("Bernard", 3), ("信号灯", 2)])
def test_a_search_for_a_class_leads_to_its_row_and_index(browser, converted, term, index):
    with visit(browser, (converted / "index.html").as_uri()) as page:
        first = search(page, term).locator("a").first
        assert f"Index {index} of Classes" in first.inner_text()
        first.click()
        assert term in page.locator("tr:has(:target)").inner_text()


@pytest.mark.parametrize("path", ["extensions/instance-entry", "zh/fields/bbox", "x-dsdl"])
def test_on_a_phone_every_cell_is_on_the_screen(browser, site, path):
    with visit(browser, (site / f"{path}.html").as_uri(), PHONE) as page:
        edges = page.locator("td").evaluate_all(
            "all => all.map(c => c.getBoundingClientRect().right)"
        )
        assert 0 < max(edges) <= PHONE["width"]
