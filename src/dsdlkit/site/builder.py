"""What a site is made of, and running Zensical on that: once for each language."""

import html
import json
import re
import shutil
import sys
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import partial
from itertools import starmap
from pathlib import Path
from subprocess import PIPE, STDOUT, Popen
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import yaml

from dsdlkit.errors import DsdlkitError, UsageError
from dsdlkit.outputs import own_folder, write_file
from dsdlkit.site.wording import WORDS
from dsdlkit.storage import read_file
from dsdlkit_generator.reference.pages import Section
from dsdlkit_generator.reference.words import words_in
from dsdlkit_generator.rendering import json_literal, one_line

_THEME = Path(__file__).with_name("theme")
_COMPLAINT = re.compile(
    r"Warning: (?P<cause>.+?) ╭─\[ (?P<page>.+?):(?P<line>\d+):\d+ \] │ \d+ │ (?P<text>.+?) │"
)
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
# A fenced block is matched whole, so that a comment in it is not taken for a heading.
_HEADING = re.compile(r"(?m)^(```+)(?s:.*?)^\1$|^##+ (?P<title>[^{\n]+)$")
# Both need to know the address that the site will have.
_UNUSABLE = ("404.html", "sitemap.xml", "sitemap.xml.gz")
# Every page repeats its section's menu, so a longer one would make the site grow as its square.
_LONGEST_MENU = 100

TABLE_GOES_HERE = '<div class="table-goes-here"></div>'
"""The engine takes ten kilobytes of memory for each row of a table, so long ones go round it."""


class Row(NamedTuple):
    """A row of a table, which search leads to in place of the page's sections."""

    page: str
    anchor: str
    title: str
    text: str


@dataclass
class Edition:
    """The pages of one language. English is at the top of the site, and Chinese in a folder."""

    language: str
    title: str
    files: dict[str, str | bytes] = field(default_factory=dict)
    menu: list[Any] = field(default_factory=list)
    """Paths of pages, and mappings from a title to a path or to a further menu."""
    rows: list[Row] = field(default_factory=list)
    tables: dict[str, bytes] = field(default_factory=dict)
    """By page, the HTML that takes the place of its `TABLE_GOES_HERE`."""

    def __post_init__(self) -> None:
        self.words = words_in(self.language, WORDS)
        self.folder = "" if self.language == "en" else f"{self.language}/"
        self.up = "../" * bool(self.folder)
        """Leads from this edition's own top to that of the site."""

    def add_pages(self, heading: str, pages: Mapping[str, str]) -> None:
        self.files.update(pages)
        # The first page stands for the section. The others take their titles from their text.
        first, *others = pages
        self.menu.append({self.words[heading]: [{self.words["overview"]: first}, *others]})

    def add_sections(self, sections: Iterable[Section]) -> None:
        for section in sections:
            heading = self.words[section.folder]
            titles = [heading, *(_theme_text(page.title) for page in section.pages)]
            entries = []
            for title, (name, text) in zip(titles, section.files(self.words).items(), strict=True):
                self.files.setdefault(name, _front_matter(title) + text)
                entries.append({title: name})
            self.menu.append({heading: entries if len(entries) <= _LONGEST_MENU else entries[:1]})


@dataclass
class Site:
    editions: list[Edition]
    """English first."""
    served: dict[str, str] = field(default_factory=dict)
    """The files that all editions link to, by their paths."""
    notes: list[str] = field(default_factory=list)
    """What whoever builds it should know."""


def build_site(site: Site, output: Path, inputs: Iterable[Path] = ()) -> int:
    """Create the site, or replace an earlier one. Returns the number of pages."""
    english, *others = site.editions
    for edition in others:
        _share_anchors(english, edition)
    with own_folder(output, "docs", inputs) as staged, TemporaryDirectory() as scratch:
        projects = [_project(each, site, Path(scratch, each.language)) for each in site.editions]
        _run_engine(projects)
        indexes = list(map(partial(_place, staged), site.editions, projects))
        # The search at the top covers every language, and that of another edition only its own.
        for edition, index in zip(others, indexes[1:], strict=True):
            indexes[0]["items"] += (
                each | {"location": edition.folder + each["location"]} for each in index["items"]
            )
        for edition, index in zip(site.editions, indexes, strict=True):
            text = json_literal(_with_rows(index, edition.rows)).encode()
            write_file(staged / edition.folder / "search.json", text)
            write_file(staged / edition.folder / "search.js", b"var __index = %b;" % text)
        for name, served in site.served.items():
            write_file(staged / name, served)
        return len(list(staged.rglob("*.html")))


def _project(edition: Edition, site: Site, folder: Path) -> Path:
    """Fills `folder` with what the engine builds an edition from."""
    configuration = yaml.safe_load((_THEME.parent / "zensical.yaml").read_bytes())
    configuration |= {"site_name": _theme_text(edition.title), "nav": edition.menu}
    configuration["theme"]["language"] = edition.language
    configuration["extra"]["alternate"] = len(site.editions) > 1
    shutil.copytree(_THEME, folder / "theme")
    for name, content in edition.files.items():
        write_file(folder / "docs" / name, content)
    write_file(folder / "mkdocs.yml", yaml.safe_dump(configuration, sort_keys=False))
    return folder


def _run_engine(projects: Iterable[Path]) -> None:
    """In a process for each, since the engine prints, and keeps its configuration in globals."""
    command = [sys.executable, "-P", "-X", "utf8", "-m", "zensical", "build", "--strict"]
    with ExitStack() as stack:
        engines = []
        for project in projects:
            engine = Popen(command, cwd=project, stdout=PIPE, stderr=STDOUT, encoding="utf-8")
            engines.append(stack.enter_context(engine))
            stack.callback(engine.kill)
        for engine in engines:
            said = " ".join(_COLOUR.sub("", engine.communicate()[0]).split())
            if engine.returncode:
                raise _failure(said.partition("Traceback (most")[0].strip() or said)


def _failure(said: str) -> DsdlkitError:
    if found := _COMPLAINT.search(said):
        message = f"the page {found['page']} cannot be built: {found['cause']}"
        hint = f"its line {found['line']} is `{found['text']}`; a link stays within the site"
        return UsageError(message, hint=hint)
    return DsdlkitError(f"the docs engine failed: {said[:1000]}")


def _place(target: Path, edition: Edition, project: Path) -> dict[str, Any]:
    """Puts a built edition in its place, and gives its search index."""
    place, unusable = target / edition.folder, shutil.ignore_patterns(*_UNUSABLE)
    shutil.copytree(project / "site", place, ignore=unusable, dirs_exist_ok=True)
    for page, table in edition.tables.items():
        write_file(place / page, read_file(place / page).replace(TABLE_GOES_HERE.encode(), table))
    index = json.loads(read_file(place / "search.json"))
    sections = tuple(f"{page}#" for page in edition.tables)
    items = [each for each in index["items"] if not each["location"].startswith(sections)]
    # Whatever a page's language, names in it may be Chinese, which has to be split into words.
    return {"config": index["config"] | {"lang": ["zh"]}, "items": items}


def _with_rows(index: dict[str, Any], rows: Sequence[Row]) -> dict[str, Any]:
    pages = {each["location"]: each for each in index["items"]}

    def item(page: str, anchor: str, title: str, text: str) -> dict[str, Any]:
        own = {"title": html.escape(title), "text": html.escape(text), "level": 2}
        return {**pages[page], **own, "location": f"{page}#{anchor}"}

    return index | {"items": [*index["items"], *starmap(item, rows)]}


def _share_anchors(english: Edition, other: Edition) -> None:
    """Give the headings of a page the same ids in both languages, so that a link fits either."""
    for name, translated in other.files.items():
        if name.endswith(".md") and isinstance(text := english.files.get(name), str):
            titles = [each["title"] for each in _HEADING.finditer(text) if each["title"]]
            ids = ["-".join(re.sub(r"[^\w\s-]", "", each).lower().split()) for each in titles]
            count = sum(1 for each in _HEADING.finditer(str(translated)) if each["title"])
            if count == len(ids) == len(set(filter(None, ids))):
                english.files[name] = _with_ids(text, ids)
                other.files[name] = _with_ids(str(translated), ids)


def _with_ids(text: str, ids: Iterable[str]) -> str:
    rest = iter(ids)
    return _HEADING.sub(lambda each: f"{each[0]} {{#{next(rest)}}}" if each[2] else each[0], text)


def _front_matter(title: str) -> str:
    """Left to find a page's title itself, the theme would turn escaped markup back into markup."""
    # The engine looks for links and code spans even here.
    literal = json_literal(title).replace("[", r"\u005b").replace("`", r"\u0060")
    return f"---\ntitle: {literal}\n---\n"


def _theme_text(text: str) -> str:
    """The theme puts titles into its HTML as they are."""
    return html.escape(one_line(text))
