"""The one Jinja environment, and the filters through which foreign text enters code."""

import json
import re
import textwrap
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from jinja2 import Environment

LINE_LENGTH = 100
TEMPLATES = Path(__file__).with_name("templates")
_JSON = json.JSONEncoder(ensure_ascii=False)


def python_literal(value: Any) -> str:
    """Spelled as a formatter would: in double quotes, unless single ones take fewer escapes."""
    if isinstance(value, list):
        return f"[{', '.join(map(python_literal, value))}]"
    if isinstance(value, dict):
        pairs = (f"{python_literal(key)}: {python_literal(each)}" for key, each in value.items())
        return f"{{{', '.join(pairs)}}}"
    if not isinstance(value, str):
        return repr(value).replace("e+", "e")
    quote = "'" if value.count('"') > value.count("'") else '"'
    if value.isprintable() and quote not in value and "\\" not in value:
        return f"{quote}{value}{quote}"
    body = "".join(f"\\{char}" if char == quote else repr(char)[1:-1] for char in value)
    return f"{quote}{body}{quote}"


def json_literal(value: Any) -> str:
    """JSON on one line, which is also a literal in TypeScript."""
    text = _JSON.encode(value)
    if text.isprintable():
        return text
    return re.sub(r"[^ -~]", lambda c: c[0] if c[0].isprintable() else json.dumps(c[0])[1:-1], text)


def json_lines(value: Any, width: int = 76, margin: str = "") -> str:
    """JSON in which whatever fits on a line is on one."""
    line, inner = json_literal(value), f"{margin}  "
    if len(margin + line) <= width or not isinstance(value, dict | list):
        return line
    if isinstance(value, list):
        items, (start, end) = [json_lines(item, width, inner) for item in value], ("[", "]")
    else:
        items = [f"{json_literal(key)}: {json_lines(value[key], width, inner)}" for key in value]
        start, end = "{", "}"
    return f"{start}\n{inner}" + f",\n{inner}".join(items) + f"\n{margin}{end}"


def one_line(text: str) -> str:
    """Text for a comment, with nothing in it that could end the line."""
    if not text.isprintable():
        text = "".join(char if char.isprintable() else " " for char in text)
    return " ".join(text.split())


def docstring(text: str, indent: int) -> str:
    margin = " " * indent
    lines = textwrap.wrap(one_line(text), LINE_LENGTH - indent - 6, break_on_hyphens=False)
    escaped = [line.replace("\\", "\\\\").replace('"', '\\"') for line in lines]
    closing = f'\n{margin}"""' if len(lines) > 1 else '"""'
    return '"""' + f"\n{margin}".join(escaped) + closing


def doc_comment(text: str, indent: int, tags: Mapping[str, str] | None = None) -> str:
    """A TypeScript comment. In the text, an `@` would start a tag or a directive."""

    def harmless(words: str) -> str:
        return one_line(words).replace("*/", "*\\/").replace("@", "\\@")

    lines = textwrap.wrap(harmless(text), LINE_LENGTH - indent - 7, break_on_hyphens=False)
    lines += (f"@{tag} {harmless(words)}".rstrip() for tag, words in (tags or {}).items())
    if len(lines) == 1:
        return f"/** {lines[0]} */"
    return f"\n{' ' * indent}".join(["/**", *(f" * {line}" for line in lines), " */"])


@cache
def environment() -> "Environment":
    from jinja2 import Environment, FileSystemLoader, StrictUndefined

    jinja = Environment(
        loader=FileSystemLoader(TEMPLATES),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        auto_reload=False,
        optimized=False,  # That takes longer than all the rendering that it would speed up.
    )
    jinja.filters.update(
        python=python_literal,
        json=json_literal,
        one_line=one_line,
        docstring=docstring,
        doc_comment=doc_comment,
    )
    return jinja


def render(template: str, **values: Any) -> str:
    return environment().get_template(template).render(values)
