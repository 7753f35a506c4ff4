"""Remake the README's pictures from the examples: `python -m docs.images.remake` in a checkout."""

import io
import os
import pty
import re
import sys
from html import escape
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image

from dsdlkit.report import write_report
from tests.browser import chromium

HERE = Path(__file__).parent
DATASET = "examples/mistakes/dataset.yaml"
FINDINGS_SHOWN = 2
COLOURS = {"31": "#ff7b81", "32": "#58d19a", "33": "#f0b849", "34": "#7da6ff"}
TERMINAL = (
    "display: inline-block; margin: 0; padding: 20px 24px; max-width: 108ch; white-space: pre-wrap;"
    "background: #151a22; color: #dde3ec; font: 14px/1.45 'DejaVu Sans Mono', monospace"
)


def terminal_output(*arguments: str) -> str:
    """What the command prints to a terminal, colours included."""
    pieces = []

    def keep(descriptor: int) -> bytes:
        pieces.append(os.read(descriptor, 1 << 16))
        return pieces[-1]

    os.environ |= {"TERM": "xterm", "NO_COLOR": ""}
    pty.spawn([sys.executable, "-m", "dsdlkit", *arguments], keep)
    return b"".join(pieces).decode().replace("\r\n", "\n")


def as_html(output: str) -> str:
    def painted(match: re.Match[str]) -> str:
        return f'<b style="color: {COLOURS.get(match[1][-2:], "#fff")}">{match[2]}</b>'

    return re.sub(r"\x1b\[([\d;]+)m(.*?)\x1b\[0m", painted, escape(output))


def save(screenshot: bytes, name: str, colours: int) -> None:
    image = Image.open(io.BytesIO(screenshot)).convert("RGB")
    image = image.quantize(colours, Image.Quantize.MEDIANCUT, kmeans=8, dither=Image.Dither.NONE)
    image.save(HERE / name, optimize=True)


def main() -> None:
    findings = terminal_output("validate", DATASET).split("\n\n")[:FINDINGS_SHOWN]
    shown = as_html(f"$ dsdlkit validate {DATASET}\n" + "\n\n".join(findings))
    with chromium() as browser, TemporaryDirectory() as scratch:
        page = browser.new_page(viewport={"width": 1200, "height": 700}, device_scale_factor=1.5)
        page.set_content(f'<pre style="{TERMINAL}">{shown}</pre>')
        save(page.locator("pre").screenshot(), "finding.png", 48)

        page.goto(write_report(DATASET, Path(scratch, "report")).page.as_uri() + "#sample-1")
        page.wait_for_selector("#viewer[open]")
        page.hover("#scene", position={"x": 280, "y": 480})
        page.evaluate("document.activeElement.blur()")
        page.add_style_tag(content="#viewer { border-radius: 0 }")
        save(page.locator("#viewer").screenshot(), "report.png", 256)


if __name__ == "__main__":
    main()
