"""Headless browsers for the tests of the reference site and of the report."""

import shutil
import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

DESKTOP = {"width": 1360, "height": 900}
PHONE = {"width": 390, "height": 844}

_LOCAL = ("file:", "data:", "blob:", "http://127.0.0.1:")
_HALF_PARSED_FORMULA = "Incorrect number of children for <m"
"""Firefox says so if a busy machine makes it lay out a page that it is still reading."""


BROWSERS = {
    "chromium": ["chromium", "chromium-browser", "google-chrome"],
    "firefox": ["firefox-esr", "firefox"],
}


@contextmanager
def launched(name):
    """The system's own browser. Skips the test where there is none that Playwright can drive."""
    playwright = pytest.importorskip("playwright.sync_api")
    if not (found := next(filter(None, map(shutil.which, BROWSERS[name])), None)):
        pytest.skip(f"{name} is not installed")
    channel = "moz-firefox" if name == "firefox" else None
    with (
        playwright.sync_playwright() as driver,
        driver[name].launch(executable_path=found, channel=channel) as browser,
    ):
        try:
            browser.new_context().close()
        except playwright.Error as error:
            if "unknown command" not in error.message:
                raise
            pytest.skip(f"this Playwright is newer than pyproject.toml allows, and than {found}")
        yield browser


chromium = partial(launched, "chromium")


@contextmanager
def visit(browser, url, viewport=DESKTOP):
    """Open a page with no network. Fails on a console message, a dialog or a failed request."""
    problems = []

    def refuse(route):
        problems.append(f"needs the network: {route.request.url}")
        route.abort()

    def on_console(message):
        if message.type in ("error", "warning"):
            problems.append(f"console: {message.text} {message.location['url']}")

    def on_exception(error):
        if not error.message.startswith(_HALF_PARSED_FORMULA):
            problems.append(f"exception: {error}")

    def on_dialog(dialog):
        problems.append(f"dialog: {dialog.message}")
        dialog.dismiss()

    with browser.new_context(viewport=viewport) as context:
        context.route(lambda address: not address.startswith(_LOCAL), refuse)
        page = context.new_page()
        page.on("console", on_console)
        page.on("dialog", on_dialog)
        page.on("pageerror", on_exception)
        page.goto(url)
        yield page
    assert not problems, problems


class _QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@contextmanager
def serve(folder):
    """Serve `folder` on this machine, and yield its URL."""
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(_QuietHandler, directory=folder)) as server:
        thread = threading.Thread(target=server.serve_forever, args=(0.02,))
        thread.start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
            thread.join()
