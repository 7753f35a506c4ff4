"""Headless Chromium for the tests of the reference site and of the report."""

import shutil
import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

DESKTOP = {"width": 1360, "height": 900}
PHONE = {"width": 390, "height": 844}

_LOCAL = ("file:", "data:", "blob:", "http://127.0.0.1:")


@contextmanager
def chromium():
    """The system's Chromium. Skips the test where there is none."""
    playwright = pytest.importorskip("playwright.sync_api")
    found = list(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])))
    if not found:
        pytest.skip("Chromium is not installed")
    with (
        playwright.sync_playwright() as driver,
        driver.chromium.launch(executable_path=found[0]) as browser,
    ):
        yield browser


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

    def on_dialog(dialog):
        problems.append(f"dialog: {dialog.message}")
        dialog.dismiss()

    with browser.new_context(viewport=viewport) as context:
        context.route(lambda address: not address.startswith(_LOCAL), refuse)
        page = context.new_page()
        page.on("console", on_console)
        page.on("dialog", on_dialog)
        page.on("pageerror", lambda error: problems.append(f"exception: {error}"))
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
