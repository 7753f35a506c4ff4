import pytest

from dsdlkit.report import Predictions, write_report
from tests.browser import PHONE, chromium, visit
from tests.datasets import SQUARE, dataset, photo
from tests.support import EXAMPLES

MARKUP = "$x$</script><img src=x onerror=alert(1)><a href='http:x'>&amp;`"


@pytest.fixture(scope="module")
def browser():
    with chromium() as started:
        yield started


def url_of(path, folder, **options):
    return write_report(path, folder / "out", **options).page.as_uri()


def point_at(page, x, y):
    """The text beside the pointer, at a pixel of a 480×320 image."""
    box = page.locator("#picture").bounding_box()
    page.mouse.move(
        box["x"] + (x + 0.5) * box["width"] / 480, box["y"] + (y + 0.5) * box["height"] / 320
    )
    return page.inner_text("#pointer")


def drawn_at(page, x, y):
    return page.evaluate(
        """([x, y]) => {
            const drawn = document.getElementById("pixels"), copy = new OffscreenCanvas(1, 1);
            const scale = drawn.width / 480;
            copy.getContext("2d").drawImage(drawn, -x * scale, -y * scale);
            return [...copy.getContext("2d").getImageData(0, 0, 1, 1).data];
        }""",
        [x, y],
    )


def test_filter_open_a_sample_and_switch_its_layers(browser, tmp_path):
    with visit(browser, url_of(EXAMPLES / "mistakes", tmp_path)) as page:
        names = page.locator("#cards > a:visible .clipped")
        assert page.inner_text("#verdict") == "Invalid · 4 errors, 1 warning"
        assert page.locator("[data-chart] .main-svg .trace").count() == 4
        page.select_option("#finding-filter", "none")
        assert names.all_inner_texts() == ["traffic"]
        page.click("#class-table a:text-is('car')")
        assert names.all_inner_texts() == ["paddock", "crossing", "village", "traffic"]
        page.select_option("#finding-filter", "pixel-outside-domain")
        names.click()
        page.wait_for_selector("#viewer[open]")

        assert point_at(page, 10, 10).split("\n")[0] == "sky"
        wrong = point_at(page, 110, 260)
        assert "12 (not a class)" in wrong and "pixel-outside-domain" in wrong
        assert drawn_at(page, 110, 260)[0] == 255
        page.uncheck("[name=faults]")
        assert drawn_at(page, 110, 260)[3] == 0
        page.fill("#opacity", "100")
        assert drawn_at(page, 10, 10)[3] == 255
        page.uncheck("#legend label:has-text('sky') input")
        assert (drawn_at(page, 10, 10)[3], drawn_at(page, 10, 310)[3]) == (0, 255)
        page.uncheck("[name=semantic]")
        assert drawn_at(page, 10, 310)[3] == 0
        assert page.locator("#shapes path").count() > 0
        page.uncheck("[name=polygons]")
        assert page.locator("#shapes path").count() == 0

        page.keyboard.press("Escape")
        page.select_option("#finding-filter", "")
        names.first.click()
        page.wait_for_selector("#viewer[open] h2:text-is('paddock')")
        page.keyboard.press("ArrowRight")
        page.wait_for_selector("#viewer[open] h2:text-is('crossing')")


def test_scores_sort_and_fit_a_phone(browser, tmp_path):
    url = url_of(EXAMPLES / "semantic", tmp_path, predictions=Predictions(EXAMPLES / "predictions"))
    with visit(browser, url, PHONE) as page:
        column = page.locator("#score-table td:nth-child(2)")
        scores = column.all_inner_texts()
        for reverse in (True, False):
            page.click("#score-table button:text-is('IoU')")
            assert column.all_inner_texts() == sorted(scores, reverse=reverse) != scores
        assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
        assert page.locator("[data-chart=confusion] .heatmaplayer image").count() == 1
        page.locator(".comparison").first.click()
        page.check("[name=difference]")
        assert "predicted: " in point_at(page, 240, 160)


def test_markup_in_names_stays_text(browser, tmp_path):
    name = "<img src=x onerror=alert(2)>"
    things = [{"label": MARKUP, "shape": SQUARE}]
    fields = {"image": "Image", "things": "List[Thing]"}
    structs = {"Thing": {"label": "Label[Dom]", "shape": "Polygon"}}
    samples, files = (
        [{"image": f"{name}.png", "things": things, MARKUP: 1}],
        {f"{name}.png": photo(6, 6)},
    )
    path = dataset(tmp_path, fields, samples, classes=[MARKUP], structs=structs, files=files)
    with visit(browser, url_of(path, tmp_path, predictions=Predictions(path))) as page:
        assert page.inner_text("#class-table td") == page.inner_text("#score-table td") == MARKUP
        assert page.text_content("[data-chart=pixels] .ytick").startswith("$x$</script><img")
        page.select_option("#curve-class", index=1)
        page.hover("[data-chart=pixels] .nsewdrag")
        assert MARKUP in page.text_content("[data-chart=pixels] .hovertext")
        page.click("#cards > a")
        page.wait_for_selector("#viewer[open]")
        assert page.inner_text("#sample-name") == name
        assert MARKUP in page.inner_text("#legend") and MARKUP in point_at(page, 240, 160)
        assert page.locator("img[src=x], svg a, a[href^=http]").count() == 0
