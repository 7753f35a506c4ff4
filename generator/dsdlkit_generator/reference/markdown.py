"""The filters through which any text enters a page, so that it stays text."""

import re
from collections.abc import Iterable, Mapping, Sequence
from unicodedata import category

from dsdlkit_generator.naming import NameScope, snake_case
from dsdlkit_generator.rendering import one_line

# What can start a block, and what can be markup anywhere. A `_` inside a word is neither.
_MARKUP = re.compile(r"^[-+=!:?]|^\d(?=\d*[.)])|[\\`*{}\[\]<>&|#~$]|(?<![^\W_])_|_(?![^\W_])")
_HARMLESS_CODE = re.compile(r"[\w$.,:=/\[\]\"%()+-]+( [\w$.,:=/\[\]\"%()+-]+)*")
_CODE = re.compile("`([^`]+)`")
_UNUSUAL = re.compile(r"[^\n -~]")
_LONGEST_SLUG = 50


def text(value: str) -> str:
    return _escaped(one_line(value))


def _escaped(value: str) -> str:
    # A character reference means the same in every dialect of Markdown, unlike a backslash.
    return _MARKUP.sub(lambda match: f"&#{ord(match[0])};", value)


def code(value: str) -> str:
    return f"`{value}`" if _HARMLESS_CODE.fullmatch(value) else f"<code>{text(value)}</code>"


def prose(value: str) -> str:
    """A description, in which backticks enclose code and nothing else is markup."""
    parts = _CODE.split(one_line(value))
    return "".join(code(part) if index % 2 else _escaped(part) for index, part in enumerate(parts))


def linked_code(expression: str, links: Mapping[str, str]) -> str:
    """A type expression in which each name that has a page leads to it."""
    parts = re.split(r"(\$?\w[\w.-]*=?)", one_line(expression))
    if not links.keys() & parts:
        return code(expression)
    pieces = (
        f"[{text(part)}]({links[part]})" if part in links else _escaped(part) for part in parts
    )
    return f"<code>{''.join(pieces)}</code>"


def fence(source: str, info: str) -> str:
    """A block of code, fenced with more backticks than it holds."""
    body = _UNUSUAL.sub(
        lambda char: char[0] if char[0].isprintable() or category(char[0]) == "Zs" else " ",
        source.rstrip("\n"),
    )
    ticks = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", body))])
    return f"{ticks}{info}\n{body}\n{ticks}"


def table(rows: Sequence[Sequence[str]]) -> str:
    """Cells that are Markdown already, headings first. A column with no content is left out."""
    kept = _without_empty_columns(rows)
    heading, *body = (f"| {' | '.join(row)} |" for row in kept)
    return "\n".join([heading, "|---" * len(kept[0]) + "|", *body])


def html_table(rows: Sequence[Sequence[str]]) -> str:
    """The same as it is rendered, for cells whose only Markdown is that of `prose`."""

    def line(tag: str, cells: Sequence[str]) -> str:
        return "<tr>\n" + "".join(f"<{tag}>{cell}</{tag}>\n" for cell in cells) + "</tr>\n"

    heading, *body = _without_empty_columns(rows)
    inside = _CODE.sub(r"<code>\1</code>", "".join(line("td", row) for row in body))
    return f"<table>\n<thead>\n{line('th', heading)}</thead>\n<tbody>\n{inside}</tbody>\n</table>"


def _without_empty_columns(rows: Sequence[Sequence[str]]) -> list[tuple[str, ...]]:
    columns = (column for column in zip(*rows, strict=True) if any(column[1:]))
    return list(zip(*columns, strict=True))


def slugs(names: Iterable[str]) -> list[str]:
    """A file name for each name, distinct whatever the file system."""
    words = (snake_case(name)[:_LONGEST_SLUG] for name in names)
    claimed = NameScope({"index", "readme"}).claim_all(words, "page")
    return [name.replace("_", "-") for name in claimed]
