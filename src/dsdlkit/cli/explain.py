"""`dsdlkit explain`."""

import argparse
import textwrap
from collections.abc import Iterator

from dsdlkit.cli.terminal import Style, paint
from dsdlkit.explanations import Example, Explanation, explain
from dsdlkit.findings import Rule

EXAMPLE = """
dsdlkit explain pixel-outside-domain
dsdlkit explain                         list every code
"""

_WIDTH = 80
_HEADINGS = {"en": ("Failing", "Fixed"), "zh": ("错误示例", "修正之后")}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("code", nargs="?", metavar="CODE", help="the code that a finding shows")
    parser.add_argument(
        "--language", choices=list(_HEADINGS), default="en", help="English (default) or Chinese"
    )


def run(args: argparse.Namespace) -> int:
    if args.code is None:
        print(*_catalogue(args.language), sep="\n")
    else:
        print(*_page(explain(args.code), args.language), sep="\n")
    return 0


def _catalogue(language: str) -> Iterator[str]:
    width = max(len(rule.code) for rule in Rule)
    for rule in Rule:
        yield f"{rule.code:{width}}  {rule.severity:7}  {explain(rule.code).title[language]}"


def _page(explanation: Explanation, language: str) -> Iterator[str]:
    rule = explanation.rule
    failing, fixed = _HEADINGS[language]
    label = paint(f"{rule.severity}[{rule.code}]", "red" if rule.severity == "error" else "yellow")
    yield f"{label}: {paint(explanation.title[language], 'bold')}\n"
    text = explanation.text[language]
    # Chinese has no spaces to break at, and a terminal wraps it well.
    yield textwrap.fill(text, _WIDTH, break_on_hyphens=False) if language == "en" else text
    yield f"\n{paint(failing, 'bold')}"
    yield from _files(explanation.failing, "red", language)
    yield f"\n{paint(fixed, 'bold')}"
    yield from _files(explanation.fixed, "green", language)


def _files(example: Example, style: Style, language: str) -> Iterator[str]:
    for name, file in example.files.items():
        yield f"  {paint(file.caption(name, language), 'blue')}"
        for number, line in enumerate(file.text.splitlines(), start=1):
            yield paint(f"  > {line}", style) if number in file.marked else f"  | {line}"
