"""What a reference page holds. The templates in `templates/reference/` lay it out."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from dsdlkit_generator.reference import markdown
from dsdlkit_generator.reference.words import Words
from dsdlkit_generator.rendering import render

# A blank line comes before each method, and never inside a docstring.
_CLASS = re.compile(r"(?m)^(?:@.*\n)?class (?P<name>[^(:]+).*(?:\n[ )].*|\n\n    [^@].*)*+")


@dataclass(frozen=True, kw_only=True)
class Page:
    """`title` is plain text and the three sources are code. All else is Markdown."""

    slug: str
    title: str
    summary: str = ""
    notes: Sequence[str] = ()
    parts: Mapping[str, str] = field(default_factory=dict)
    """By their headings."""
    definition: str = ""
    sample: str = ""
    python: str = ""
    python_note: str = ""
    schema: str = ""

    def text(self, words: Words) -> str:
        return render("reference/page.md.j2", page=self, words=words, md=markdown)


@dataclass(frozen=True)
class Section:
    """A folder of pages, and an index of them."""

    folder: str
    pages: Sequence[Page]

    def files(self, words: Words) -> dict[str, str]:
        rows = [
            [f"[{markdown.text(page.title)}]({page.slug}.md)", page.summary] for page in self.pages
        ]
        index = Page(
            slug="index",
            title=words[self.folder],
            summary=words[f"about {self.folder}"],
            notes=[headed_table(words, ["name", "description"], rows)],
        )
        return {f"{self.folder}/{page.slug}.md": page.text(words) for page in [index, *self.pages]}


def headed_table(words: Words, headings: list[str], rows: list[list[str]]) -> str:
    return markdown.table([[words[key] for key in headings], *rows]) if rows else ""


def class_outlines(module: str) -> dict[str, str]:
    """The source of each class in a module, up to its first method."""
    return {each["name"]: each[0] for each in _CLASS.finditer(module)}
