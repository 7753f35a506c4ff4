"""What a site is made from, before the docs engine sees it."""

import html
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from dsdlkit.text import json_text
from dsdlkit_generator.editor import editor_files
from dsdlkit_generator.model import Model
from dsdlkit_generator.reference.pages import Section
from dsdlkit_generator.reference.words import Words
from dsdlkit_generator.rendering import json_literal, one_line

Menu = list[Any]
"""Paths of pages, and mappings from a title to a path or to a further menu."""

# Every page repeats its section's menu, so a longer one would make the site grow as its square.
_LONGEST_MENU = 100


@dataclass
class Sources:
    title: str
    files: dict[str, str | bytes] = field(default_factory=dict)
    menu: Menu = field(default_factory=list)

    def add_schemas(self, model: Model) -> None:
        texts = {name: json_text(schema) for name, schema in model.schemas.items()}
        for name, text in (texts | editor_files(model)).items():
            self.files[f"{schema_folder(model)}/{name}"] = text


@dataclass
class Edition:
    """The pages of one language. English is at the top of the site, and others in a folder."""

    sources: Sources
    words: Words
    menu: Menu = field(default_factory=list)

    def __post_init__(self) -> None:
        self.language = self.words["language"]
        self.folder = "" if self.language == "en" else f"{self.language}/"
        self.up = "../" * bool(self.folder)
        """Leads from this edition's own top to that of the site."""
        self.sources.menu.append({self.words["edition"]: self.menu})

    def add_pages(self, heading: str, pages: Mapping[str, str]) -> None:
        files = {self.folder + name: text for name, text in pages.items()}
        self.sources.files.update(files)
        # The first page stands for the section. The others take their titles from their text.
        first, *others = files
        self.menu.append({self.words[heading]: [{self.words["overview"]: first}, *others]})

    def add_sections(self, sections: Iterable[Section]) -> None:
        for section in sections:
            heading = self.words[section.folder]
            titles = [heading, *(theme_text(page.title) for page in section.pages)]
            entries = []
            for title, (name, text) in zip(titles, section.files(self.words).items(), strict=True):
                self.sources.files[self.folder + name] = _front_matter(title) + text
                entries.append({title: self.folder + name})
            self.menu.append({heading: entries if len(entries) <= _LONGEST_MENU else entries[:1]})


def _front_matter(title: str) -> str:
    """Left to find a page's title itself, the theme would turn escaped markup back into markup."""
    # The engine looks for links and code spans even here.
    literal = json_literal(title).replace("[", r"\u005b").replace("`", r"\u0060")
    return f"---\ntitle: {literal}\n---\n"


def theme_text(text: str) -> str:
    """The theme puts titles into its HTML as they are."""
    return html.escape(one_line(text))


def schema_folder(model: Model) -> str:
    return f"schemas/{model.files['document.json'].dsdl['versions'][-1]}"
