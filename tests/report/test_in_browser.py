import numpy as np
import pytest

from dsdlkit.report import Predictions, write_report
from tests.browser import PHONE, visit
from tests.datasets import SQUARE, dataset, grey, photo, write
from tests.support import EXAMPLES

MARKUP = "$x$</script><img src=x onerror=alert(1)><a href='http:x'>&amp;`"
MAPS = {"image": "Image", "labels": "LabelMap[dom=Dom]"}
PINK = [255, 31, 143]


@pytest.fixture
def no_charts(monkeypatch):
    """Their library takes longer to load than the rest of a test does."""
    monkeypatch.setattr("dsdlkit.report.page.get_plotlyjs", lambda: "Plotly = { react() {} }")


def url_of(path, folder, **options):
    return write_report(path, folder / "out", **options).page.as_uri()


def wait_for_sample(page, name):
    page.wait_for_selector(f"#viewer[open] h2:text-is('{name}')")


def close_viewer(page):
    """Gives the address of the link that has the focus then."""
    page.keyboard.press("Escape")
    page.wait_for_selector("main a:focus")
    return page.get_attribute(":focus", "href")


def on_screen(page, x, y, width):
    """Where a pixel of an image of this width is."""
    box = page.evaluate("document.getElementById('picture').getBoundingClientRect().toJSON()")
    scale = box["width"] / width
    return box["x"] + (x + 0.5) * scale, box["y"] + (y + 0.5) * scale


def point_at(page, x, y, width=480):
    page.mouse.move(*map(round, on_screen(page, x, y, width)))
    return page.inner_text("#pointer")


def drawn_at(page, x, y, width=480, *, count=1):
    """The RGBA there, and of the next pixels of the screen if `count` is more."""
    return page.evaluate(
        """([x, y, count]) => {
            const drawn = document.getElementById("pixels"), box = drawn.getBoundingClientRect();
            const copy = new OffscreenCanvas(count, 1).getContext("2d");
            copy.drawImage(drawn, -Math.floor(x - box.x), -Math.floor(y - box.y));
            return [...copy.getImageData(0, 0, count, 1).data];
        }""",
        [*on_screen(page, x, y, width), count],
    )


def test_filter_open_a_sample_and_switch_its_layers(browser, tmp_path):
    with visit(browser, url_of(EXAMPLES / "mistakes", tmp_path)) as page:
        names = page.locator("#cards .name")
        assert page.inner_text("#verdict") == "Invalid · 4 errors, 1 warning"
        assert page.locator("[data-chart] .main-svg .trace").count() == 4
        assert "stroke-width: 1px" in page.get_attribute("[data-chart=pixels] .point path", "style")
        page.select_option("#finding-filter", "none")
        assert names.all_inner_texts() == ["traffic.jpg"]
        page.select_option("#finding-filter", "pixel-outside-domain")
        names.click()
        page.wait_for_selector("#viewer[open]")

        assert point_at(page, 10, 10).split("\n")[0] == "sky"
        wrong = point_at(page, 110, 260)
        assert "12 (not a class)" in wrong and "pixel-outside-domain" in wrong
        assert drawn_at(page, 110, 260)[0] > 250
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
        assert close_viewer(page) == "#sample-1"


def test_every_sample_can_be_found_and_the_address_holds_the_filters(browser, tmp_path, no_charts):
    labels = [[[9 if n % 2 else 1, 2 if n % 10 == 5 else 1]] for n in range(400)]
    samples = [{"image": f"dir/Shot {n}.png", "labels": rows} for n, rows in enumerate(labels)]
    url = url_of(dataset(tmp_path, MAPS, samples), tmp_path, gallery=2)
    with visit(browser, url + "#sample-395") as page:
        wait_for_sample(page, "Shot 395.png")
        assert "--gallery N" in page.inner_text("#no-picture")
        findings = page.inner_text("#sample-findings")
        assert "samples.json:1:" in findings and "pass --no-media" in findings
        assert page.inner_text("#legend").strip() == "car"
        page.keyboard.press("ArrowLeft")
        wait_for_sample(page, "Shot 394.png")
        assert close_viewer(page) == "#sample-394"
        assert page.inner_text("#page-number") == "Page 4 of 4"

        def state():
            controls = (page.input_value(each) for each in ("#class-filter", "#search"))
            return *controls, page.inner_text("#matches").split()[0]

        page.select_option("#class-filter", "car")
        page.locator("#search").press_sequentially("shot 39")
        assert page.url == url + "?search=shot+39&class=car#gallery"
        assert state() == ("car", "shot 39", "1")
        assert page.inner_text("#cards .name") == "dir/Shot 395.png"
        page.evaluate("history.back()")
        page.wait_for_selector("#cards > a:nth-child(40)")
        assert state() == ("car", "", "40")
        page.reload()
        assert state() == ("car", "", "40")
        page.evaluate("location.hash = 'sample-400'")
        wait_for_sample(page, "There is no such sample")


def test_stray_pixels_and_a_map_s_overhang_are_marked(browser, tmp_path, no_charts):
    labels, strays = np.ones((1024, 2048), np.uint8), [(100, 90), (1024, 512), (1900, 950)]
    labels[512, 1025] = 2
    for x, y in strays:
        labels[y, x] = 37
    samples = [{"image": "a.png", "labels": "m.png"}, {"image": "b.png", "labels": [[0, 1, 2]]}]
    files = {"a.png": labels * 0, "m.png": labels, "b.png": photo(1, 2)}
    url = url_of(
        dataset(tmp_path, MAPS, samples, files=files, settings={"background": False}), tmp_path
    )

    def pink_runs(x, y):
        row = np.reshape(drawn_at(page, x, y, 2048, count=60), (-1, 4))
        return np.diff(np.abs(row[:, :3] - PINK).max(axis=1) < 4, prepend=False).sum() // 2

    with visit(browser, url + "#sample-0") as page:
        wait_for_sample(page, "a.png")
        assert "m.png, named at samples.json:1:" in page.inner_text("#sample-findings")
        assert [pink_runs(x, y) for x, y in strays] == [2, 2, 2]  # The pixel, and its ring.
        assert pink_runs(500, 90) == 0
        for _ in range(5):
            page.keyboard.press("+")
        assert pink_runs(1024, 512) == 2
        page.keyboard.press("Shift+ArrowRight")
        for x, name in (1023, "road"), (1024, "37 (not a class)"), (1025, "car"):
            lines = point_at(page, x, 512, 2048).split("\n")
            assert (lines[0], lines[-1]) == (name, f"row 512, column {x}")
        page.keyboard.press("0")
        assert pink_runs(100, 90) == 2

        page.keyboard.press("ArrowRight")
        wait_for_sample(page, "b.png")
        assert point_at(page, 0, 0, 2).startswith("0 (not a class)")
        assert point_at(page, 2, 0, 2).split()[:2] == ["car", "size-mismatch"]
        assert [drawn_at(page, x, 0, 2)[0] > 250 for x in (1, 2)] == [False, True]


def test_confusions_and_worst_images_on_a_phone(browser, tmp_path, no_charts):
    classes = [f"things.c{n}" for n in range(1, 21)]
    row = np.arange(1, 21).repeat([1, *[4] * 18, 40])
    ids = np.where(row == 19, 0, row)
    samples = [{"labels": f"{name}.png", "ids": "ids.png"} for name in "abc"]
    files = {f"{name}.png": grey([row] * 30) for name in "abc"} | {"ids.png": grey([ids] * 30)}
    fields = {"labels": MAPS["labels"], "ids": "InstanceMap"}
    truth = dataset(tmp_path, fields, samples, classes=classes, files=files)
    found = np.array([[row] * 30] * 3)
    found[:, :, 0], found[1, :, -12:], found[2, :, -6:] = 2, 3, 3
    write(tmp_path, {f"found/{n}.png": grey(each) for n, each in zip("abc", found, strict=True)})
    url = url_of(truth, tmp_path, predictions=Predictions(tmp_path / "found"))
    with visit(browser, url, PHONE) as page:
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
        mistakes = page.locator("#mistakes tbody tr")
        assert mistakes.first.inner_text().split() == ["c1", "c2", "100.00%", "90"]
        page.click("#mistakes button:text-is('pixels')")
        assert mistakes.first.inner_text().split() == ["c20", "c3", "15.00%", "540"]
        page.focus("#matrix [tabindex='0']")
        page.keyboard.press("ArrowRight")
        assert page.inner_text("#matrix :focus") == "100"
        page.locator("#matrix td").last.dispatch_event("pointerover")  # As scrolling does.
        assert page.inner_text("#matrix-cell") == "c1 taken for c2: 90 pixels, 100.00% of the row"

        page.locator(".comparison").first.click()
        wait_for_sample(page, "b.png")
        assert page.inner_text("#sample-facts").startswith("mIoU 0.8875, rank 1 of 3")
        assert "outlines are the truth's" in page.inner_text("#showing")
        assert [drawn_at(page, x, 15, 113)[3] for x in (90, 105)] == [0, 220]
        assert point_at(page, 70.5, 15, 113).split()[:4] == ["c19", "crowd", "predicted:", "c19"]
        page.check("[value=prediction]")
        assert drawn_at(page, 90, 15, 113)[3] > 0 and "predicted" in page.inner_text("#showing")
        page.click("#next")
        wait_for_sample(page, "c.png")
        assert close_viewer(page) == "#worst-2"
        page.click("#mistakes a:text-is('c20')")
        assert page.input_value("#class-filter") == "c20"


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
        page.click("#class-table a")
        assert page.input_value("#class-filter") == MARKUP in page.inner_text("#cards")
        page.click("#cards > a")
        page.wait_for_selector("#viewer[open]")
        assert page.inner_text("#sample-name") == f"{name}.png"
        assert MARKUP in page.inner_text("#legend") and MARKUP in point_at(page, 3, 3, 6)
        assert page.locator("img[src=x], svg a, a[href^=http]").count() == 0
