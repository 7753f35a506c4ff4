"""The site of a set of schemas: the standard one with its prose and findings, or anyone's own."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import quote, unquote

import numpy as np
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from numpy.typing import NDArray
from PIL import Image

from dsdlkit.diff.changes import Change
from dsdlkit.diff.schemas import changes_between
from dsdlkit.errors import require_extra
from dsdlkit.examples import example_file
from dsdlkit.explanations import Example, Explanation, explain
from dsdlkit.findings import Rule
from dsdlkit.language.schema_files import located_in, visible_files
from dsdlkit.language.spec import STANDARD, Spec, set_for, version_order
from dsdlkit.language.templates import templates_of
from dsdlkit.maps import encode_rgb
from dsdlkit.resources import bundled
from dsdlkit.site.builder import Edition, Site
from dsdlkit.storage import read_file, read_text
from dsdlkit.text import plural
from dsdlkit.validation import validate
from dsdlkit_generator.bundling import served_files
from dsdlkit_generator.editor import EDITOR_SCHEMA, editor_files
from dsdlkit_generator.model import Node, reachable
from dsdlkit_generator.reference import markdown
from dsdlkit_generator.reference.canonical import CanonicalPages
from dsdlkit_generator.reference.pages import Page, Section, headed_table
from dsdlkit_generator.reference.words import LANGUAGES, Words, require_translations

PROSE = (
    "index",
    "tasks",
    "language",
    "maps",
    "metrics",
    "survey",
    "rulings",
    "errata",
    "schemas",
    "x-dsdl",
)

# Formulas are written as GitHub renders them.
_FORMULA = re.compile(r"^```math\n(?P<block>.+?)\n```$|\$`(?P<inline>[^`]+)`\$", re.M | re.S)
_LINK = re.compile(r"\]\((?P<folder>(?:[^\s():/]+/)*)(?P<name>[^\s():/#]+\.md)(?=[#)\s])", re.I)
_PICTURES = (".png", ".jpg", ".jpeg", ".gif", ".svg", ".webp")
_SCENE = "paddock"
_OBJECT_COLOURS = ["#f2a541", "#1b8a5a", "#ffd23f", "#00b4d8", "#b5519e", "#e8384f", "#2f6df6"]


def specification_site() -> Site:
    spec = Spec.of(folder := bundled("schemas"))
    with located_in(folder):
        require_translations(spec.model)
    editions = [Edition(language, "DSDL segmentation") for language in LANGUAGES]
    for edition in editions:
        edition.files.update(_task_pictures())
        prose = {f"{name}.md": _prose(f"{name}.md", edition, spec) for name in PROSE}
        edition.add_pages("specification", prose)
        edition.add_sections([*_schema_sections(spec, edition), _finding_section(edition.words)])
    return Site(editions, served_schemas(spec))


def owners_site(folder: Path) -> Site:
    """The newest of someone's sets, under their title and with their pages, and every version."""
    sets = Spec.all_in(folder)
    own = [spec for spec in sets if spec.folder]
    history = sorted([STANDARD, *own], key=lambda spec: version_order(spec.version))
    steps = [(old, new) for old, new in pairwise(history) if new.folder]
    changes = [(old, new, changes_between(old, new)) for old, new in reversed(steps)]
    spec, files = own[-1], _own_files(folder)
    chinese = {name[3:]: files.pop(name) for name in list(files) if name.startswith("zh/")}
    own_wording = _wording(spec) - _wording(STANDARD)
    site = Site([], served_schemas(*sets))
    for language, pages in {"en": files, "zh": files | chinese}.items():
        if language == "zh" and not (chinese or any(zh for _, zh in own_wording)):
            break
        if language == "zh" and (missing := sum(1 for _, zh in own_wording if not zh)):
            site.notes.append(f"{plural(missing, 'description')} without `x-zh` stay in English")
        texts = {name: each for name, each in pages.items() if isinstance(each, str)}
        heading = re.search(r"(?m)^# +(.+?)[\s#]*$", texts.get("index.md", ""))
        edition = Edition(language, heading[1] if heading else folder.resolve().name, dict(pages))
        words = edition.words
        edition.words = {
            **words,
            **{key: words[f"own {key}"] for key in ("about templates", "file note")},
        }
        home = Page(
            slug="index", title=edition.title, summary=words["own home"].format(spec.version)
        )
        texts = {"index.md": home.text(words)} | texts
        texts.setdefault("schemas.md", _versions_page(sets, edition).text(words))
        texts.setdefault("changes.md", _changes_page(changes, words).text(words))
        edition.add_pages("specification", texts)
        edition.add_sections(_schema_sections(spec, edition))
        site.editions.append(edition)
    # The button that changes the language needs each page in both.
    site.editions[0].files = chinese | site.editions[0].files
    return site


def served_schemas(*sets: Spec) -> dict[str, str]:
    """Each version's schemas by their addresses, which stay as later versions are added."""
    texts = {spec: served_files(spec.model) | editor_files(spec.model) for spec in sets}
    return {
        f"schemas/{version}/{name}": text
        for version in _versions(sets)
        for name, text in texts[set_for(version, sets)].items()
    }


def _versions(sets: Sequence[Spec]) -> list[str]:
    return sorted({each for spec in sets for each in spec.versions}, key=version_order)[::-1]


def _own_files(folder: Path) -> dict[str, str | bytes]:
    """The pages and their pictures. A README stands in for a missing index."""
    files: dict[str, str | bytes] = {}
    for path in sorted(visible_files(folder)):
        name = path.relative_to(folder).as_posix()
        if path.suffix.lower() == ".md":
            text = _LINK.sub(partial(_relinked, path), "\n".join(read_text(path).splitlines()))
            files[name.removesuffix(path.name) + _page_name(path)] = text
        elif path.suffix.lower() in _PICTURES:
            files[name] = read_file(path)
    return files


def _page_name(path: Path) -> str:
    is_index = path.stem.lower() == "readme" and not path.with_name("index.md").exists()
    return "index.md" if is_index else f"{path.stem}.md"


def _relinked(page: Path, link: re.Match[str]) -> str:
    """A link to a page, under the name that the page has on the site."""
    target = page.parent / unquote(link["folder"] + link["name"])
    is_renamed = target.is_file() and _page_name(target) != target.name
    return f"]({link['folder']}{quote(_page_name(target))}" if is_renamed else link[0]


def _wording(spec: Spec) -> set[tuple[str, str]]:
    nodes = reachable(*spec.model.definitions)
    return {(n.description, n.chinese.get("description", "")) for n in nodes if n.description}


def _schema_sections(spec: Spec, edition: Edition) -> Iterator[Section]:
    """The page of each schema. That of a template has a whole dataset file too."""
    pages = CanonicalPages(spec.model, edition.language, f"../{edition.up}schemas/{spec.version}")
    words, templates = edition.words, templates_of(spec)

    def completed(page: Page, root: Node) -> Page:
        if root not in templates:
            return page
        file = markdown.fence(example_file(spec, root), 'yaml title="dataset.yaml"')
        return replace(page, parts={**page.parts, words["file"]: f"{file}\n\n{words['file note']}"})

    for section in pages.sections():
        roots = pages.folders[section.folder]
        ordered = sorted(section.pages, key=lambda page: roots[page.slug].file in STANDARD.schemas)
        yield replace(section, pages=[completed(page, roots[page.slug]) for page in ordered])


def _versions_page(sets: Sequence[Spec], edition: Edition) -> Page:
    def links(version: str) -> str:
        files = sorted(set_for(version, sets).schemas, key=STANDARD.schemas.__contains__)
        top = f"{edition.up}schemas/{version}"
        return "\n".join(
            f"- [{markdown.code(n)}]({top}/{quote(n)})" for n in [EDITOR_SCHEMA, *files]
        )

    newest = {spec.version for spec in sets}
    parts = {markdown.text(each): links(each) for each in _versions(sets) if each in newest}
    words = edition.words
    return Page(slug="schemas", title=words["schemas"], summary=words["about schemas"], parts=parts)


def _changes_page(steps: Sequence[tuple[Spec, Spec, list[Change]]], words: Words) -> Page:
    def row(change: Change) -> list[str]:
        verdict = _badge("error" if change.breaking else "fine", words[change.verdict])
        return [verdict, *map(markdown.prose, (change.where, change.message, change.reason))]

    def name(spec: Spec) -> str:
        return (
            markdown.text(spec.version) if spec.folder else words["standard"].format(spec.version)
        )

    headings = ["verdict", "where", "change", "reason"]
    parts = {
        words["from to"].format(name(old), name(new)): (
            headed_table(words, headings, list(map(row, changes))) or words["no changes"]
        )
        for old, new, changes in steps
    }
    return Page(slug="changes", title=words["changes"], summary=words["about changes"], parts=parts)


def _badge(style: str, text: str) -> str:
    return f'<span class="badge {style}">{text}</span>'


def _prose(name: str, edition: Edition, spec: Spec) -> str:
    folder = bundled("spec")
    loader = FileSystemLoader([folder / edition.language, folder])
    jinja = Environment(loader=loader, undefined=StrictUndefined)
    text = jinja.get_template(name).render(
        top=edition.up, version=spec.version, schemas=spec.model.files, md=markdown
    )
    # These let the prose link to a finding as `[unknown-label]`, and mark a ruling as `[ours]`.
    links = [f"[{rule.code}]: findings/{rule.code}.md" for rule in Rule]
    links.append(f'[{edition.words["ours"]}]: rulings.md "dsdlkit"')
    return "\n".join([_FORMULA.sub(_mathml, text), "", *links, ""])


def _mathml(formula: re.Match[str]) -> str:
    """Browsers draw MathML themselves, so a formula needs no script and no font of ours."""
    convert = require_extra("latex2mathml.converter", "docs").convert
    if formula["inline"]:
        # A bare <math> at the start of a line would end the paragraph.
        return f"<span>{convert(formula['inline'])}</span>"
    return f'<div class="formula">{convert(formula["block"], display="block")}</div>'


def _finding_section(words: Words) -> Section:
    codes = sorted(rule.code for rule in Rule)
    return Section("findings", [_finding_page(explain(code), words) for code in codes])


def _finding_page(explanation: Explanation, words: Words) -> Page:
    rule, language = explanation.rule, words["language"]
    badge = _badge(rule.severity, words[rule.severity])
    return Page(
        slug=rule.code,
        title=rule.code,
        summary=f"{badge} {markdown.prose(explanation.title[language])}",
        notes=[markdown.prose(explanation.text[language])],
        parts={
            words["failing"]: "\n\n".join(
                [_files(explanation.failing, words), words["reported"], _reported(rule.code)]
            ),
            words["fixed"]: _files(explanation.fixed, words),
        },
    )


def _files(example: Example, words: Words) -> str:
    blocks = []
    for name, file in example.files.items():
        syntax = name[-4:] if name.endswith((".yaml", ".json")) else "text"
        marked = f' hl_lines="{" ".join(map(str, file.marked))}"' if file.marked else ""
        info = f'{syntax} title="{file.caption(name, words["language"])}"{marked}'
        blocks.append(markdown.fence(file.text or words["any pixels"], info))
    return "\n\n".join(blocks)


@cache
def _reported(code: str) -> str:
    """What the validator really says about the failing example."""
    with TemporaryDirectory() as scratch:
        folder = Path(scratch).resolve() / "example"
        example = explain(code).failing
        findings = validate(example.write(folder), **example.arguments(folder)).findings
    lines = []
    for finding in findings:
        place = ":".join(str(part) for part in (finding.file, finding.line, finding.column) if part)
        lines += [f"{finding.severity}[{finding.code}]: {finding.message}", f"  --> {place}"]
        lines += [f"help: {finding.hint}"] if finding.hint else []
    text = "\n".join(lines).replace(f"{folder}{os.sep}", "")
    text = text.replace(str(folder), ".").replace(str(folder.parent), "..")
    return markdown.fence(text, "{.text .output}")


@cache
def _task_pictures() -> dict[str, bytes]:
    folder = bundled("examples") / "panoptic-map"
    photo = folder / "images" / f"{_SCENE}.jpg"
    with (
        Image.open(photo) as image,
        Image.open(folder / "labels" / f"{_SCENE}.png") as label_map,
        Image.open(folder / "instances" / f"{_SCENE}.png") as instance_map,
    ):
        faded = np.asarray(image.convert("L").convert("RGB")) // 2 + 120
        classes, ids = np.asarray(label_map.convert("RGB")), np.asarray(instance_map)
    return {
        "assets/tasks/image.jpg": photo.read_bytes(),
        "assets/tasks/semantic.png": encode_rgb(classes),
        "assets/tasks/instance.png": encode_rgb(_with_objects(faded, ids)),
        "assets/tasks/panoptic.png": encode_rgb(_with_objects(classes, ids)),
    }


def _with_objects(backdrop: NDArray[np.uint8], ids: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """Each object in a colour of its own, with a white edge."""
    picture = backdrop.copy()
    for number, colour in enumerate(_OBJECT_COLOURS, start=1):
        picture[ids == number] = tuple(bytes.fromhex(colour[1:]))
    for axis in (0, 1):
        for step in (-1, 1):
            picture[ids != np.roll(ids, step, axis)] = 255
    return picture
