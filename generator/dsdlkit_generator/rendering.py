"""The one Jinja environment, and the filters through which foreign text enters code."""

import json
import textwrap
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

LINE_LENGTH = 100


def python_literal(value: str | float) -> str:
    text = repr(value)
    return f'"{text[1:-1]}"' if isinstance(value, str) and '"' not in value else text


def json_literal(value: Any) -> str:
    """JSON on one line, which is also a literal in TypeScript."""
    text = json.dumps(value, ensure_ascii=False)
    return "".join(char if char.isprintable() else json.dumps(char)[1:-1] for char in text)


def one_line(text: str) -> str:
    """Text for a comment, with nothing in it that could end the line."""
    return "".join(char if char.isprintable() else " " for char in " ".join(text.split()))


def docstring(text: str, indent: int) -> str:
    margin = " " * indent
    lines = textwrap.wrap(one_line(text), LINE_LENGTH - indent - 6, break_on_hyphens=False)
    escaped = [line.replace("\\", "\\\\").replace('"', '\\"') for line in lines]
    closing = f'\n{margin}"""' if len(lines) > 1 else '"""'
    return '"""' + f"\n{margin}".join(escaped) + closing


@cache
def environment() -> Environment:
    jinja = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("templates")),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    jinja.filters.update(
        python=python_literal, json=json_literal, one_line=one_line, docstring=docstring
    )
    return jinja


def render(template: str, **values: Any) -> str:
    return environment().get_template(template).render(values)
