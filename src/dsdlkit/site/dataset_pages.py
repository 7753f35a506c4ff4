"""The site of a DSDL file: what its data means, and a page for each struct and class domain."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from dsdlkit.bindings.targets import Bindings
from dsdlkit.examples import made_up
from dsdlkit.language import Description, Domain, Slot
from dsdlkit.language.documents import definitions_text
from dsdlkit.language.roles import Roles
from dsdlkit.language.spec import Role
from dsdlkit.language.types import StructType
from dsdlkit.model.classes import Classes
from dsdlkit.site.builder import TABLE_GOES_HERE, Edition, Row, Site
from dsdlkit.site.specification import served_schemas
from dsdlkit.text import printable
from dsdlkit_generator.model import reachable
from dsdlkit_generator.python import standalone_module
from dsdlkit_generator.python.formatting import fold_long_lines
from dsdlkit_generator.reference import markdown
from dsdlkit_generator.reference.canonical import CanonicalPages
from dsdlkit_generator.reference.pages import Page, Section, class_outlines, headed_table
from dsdlkit_generator.reference.words import LANGUAGES
from dsdlkit_generator.rendering import json_lines, json_literal

_SCHEMA = "schemas/sample.json"
_MOST_LINES, _FIRST_LINES = 5000, 20
_ODD_SPACES = re.compile(r"( {2,}|^ | $|[^\S ])")


def dataset_site(description: Description) -> Site:
    dataset = _Dataset(description)
    served = served_schemas(description.spec) | {_SCHEMA: dataset.bindings.json_schema()}
    return Site([_Pages(dataset, language).edition() for language in LANGUAGES], served)


class _Dataset:
    """What the pages of all languages share."""

    def __init__(self, description: Description) -> None:
        self.description, path = description, description.path
        self.bindings = Bindings.of(description)
        self.meta = description.written_meta
        names = iter(description.stated_names)
        unnamed = path.resolve().parent.name if path.stem == "dataset" else path.stem
        self.title = _plain(next(names, "")).strip() or unnamed
        self.translation = translation = self.bindings.translation
        # A struct that is bound in several ways is shown as the data first has it.
        bound = {
            each.name: each for each in reversed(translation.keys) if isinstance(each, StructType)
        }
        self.structs = {name: bound[each.name] for name, each in description.structs.items()}
        self.samples = {
            name: made_up(each, description.settings) for name, each in self.structs.items()
        }
        module = standalone_module(translation.model)
        outlines = class_outlines(fold_long_lines(module.outline))
        self.python = {
            each: outlines[module.bindings[translation.node_of(each)].annotation]
            for each in translation.keys
        }
        self.definitions = {
            name: definitions_text({each.key: each.body})
            for name, each in description.written.items()
        }
        self.slugs = dict(
            zip(description.written, markdown.slugs(description.written), strict=True)
        )
        self.classes = {
            each: Classes.of_domain(each, description.settings)
            for each in description.domains.values()
        }
        # What `convert` copied from a schema into a comment has its Chinese in that schema.
        nodes = reachable(*description.spec.model.definitions)
        self.chinese = {each.description: each.chinese.get("description") for each in nodes}


class _Pages:
    def __init__(self, dataset: _Dataset, language: str) -> None:
        self.dataset, self.description = dataset, dataset.description
        spec = self.description.spec
        self._edition = edition = Edition(language, dataset.title)
        self.words = edition.words
        self.schema = f"[{markdown.code(_SCHEMA)}](../{edition.up}{_SCHEMA})"
        self.built_in = CanonicalPages(
            spec.model, language, f"../{edition.up}schemas/{spec.version}"
        )
        self.links = {name: self.built_in.links[node] for name, node in spec.field_types.items()}
        for folder, names in ("structs", dataset.structs), ("domains", self.description.domains):
            self.links |= {name: f"../{folder}/{dataset.slugs[name]}.md" for name in names}

    def edition(self) -> Edition:
        structs = Section("structs", [self._struct(*item) for item in self.dataset.structs.items()])
        domains = Section("domains", list(map(self._domain, self.description.domains.values())))
        self._edition.add_pages("overview", {"index.md": self._home().text(self.words)})
        self._edition.add_sections(section for section in (structs, domains) if section.pages)
        self._edition.add_sections(self.built_in.sections("fields", "definitions"))
        return self._edition

    def _home(self) -> Page:
        description, words = self.description, self.words
        links = {name: link.removeprefix("../") for name, link in self.links.items()}
        types = {"sample type": "sample-type", "global type": "global-info-type"}
        about = {key: value for key, value in self.dataset.meta.items() if key != "dsdlkit"}
        source = dict((self.dataset.meta.get("dsdlkit") or {}).get("source") or {})
        source |= source.pop("attributes", {})
        listed = source.get("licenses")
        is_table = isinstance(listed, list) and all(isinstance(each, dict) for each in listed)
        licences = source.pop("licenses") if is_table else []
        columns = list(dict.fromkeys(key for each in licences for key in each))
        rows = [[_verbatim(_plain(each.get(key, ""))) for key in columns] for each in licences]
        parts = {
            words["about"]: self._facts(about),
            words["meaning"]: "\n".join(f"- {line}" for line in self._meaning(links)),
            words["source"]: self._facts(source),
            words["licences"]: markdown.table([list(map(_verbatim, columns)), *rows])
            if any(map(any, rows))
            else "",
        }
        for folder, names in ("structs", self.dataset.structs), ("domains", description.domains):
            items = [
                [
                    f"[{markdown.text(description.written[name].key)}]({links[name]})",
                    self._about(name),
                ]
                for name in names
            ]
            parts[words[folder]] = headed_table(words, ["name", "description"], items)
        return Page(
            slug="index",
            title=self.dataset.title,
            summary=words["described"].format(markdown.code(description.path.name)),
            notes=[
                words[phrase].format(markdown.linked_code(_plain(description.data[key]), links))
                for phrase, key in types.items()
                if description.data.get(key)
            ],
            parts=parts,
        )

    def _facts(self, facts: Mapping[str, Any]) -> str:
        rows = [[_verbatim(key), _verbatim(value)] for key, value in _flattened(facts, "")]
        return headed_table(self.words, ["key", "value"], rows)

    def _meaning(self, links: Mapping[str, str]) -> Iterator[str]:
        """What a reader of the masks has to know, as every command has it."""
        sample_type, words = self.description.sample_type, self.words
        root = Slot.of(sample_type) if sample_type else None
        maps = [slot.domain for slot in root.find(Role.LABEL_MAP)] if root else []
        for domain in dict.fromkeys(filter(None, [Roles(root).domain, *maps] if root else [])):
            classes, name = self.dataset.classes[domain], markdown.linked_code(domain.name, links)
            scored = sum(each.scored and not each.placeholder for each in classes.categories)
            yield words["classes of masks"].format(name, len(classes), scored)
            if domain in maps:
                yield words["no void" if classes.void is None else "void"].format(classes.void)
                if classes.void != 0:
                    yield words["background" if classes.background else "no background"]
        if protocol := self.description.settings.get("protocol"):
            yield words["protocol"].format(markdown.code(protocol))

    def _struct(self, name: str, struct: StructType) -> Page:
        written = self.description.written[name].fields
        rows = [
            [
                f"<code>{_verbatim(item.name)}</code>",
                markdown.linked_code(_plain(written[item.name]), self.links),
                self.words["no" if item.optional else "yes"],
                self._about(name, item.name),
            ]
            for item in struct.fields
        ]
        table = headed_table(self.words, ["name", "type", "required", "description"], rows)
        return self._page(name, struct, "field", len(rows), table, self.dataset.samples[name])

    def _domain(self, domain: Domain) -> Page:
        words, rows, categories = self.words, [], self.dataset.classes[domain].categories
        stated = self.description.settings.get("classes") or {}
        is_all_scored = all(each.scored for each in categories)
        page = f"domains/{self.dataset.slugs[domain.name]}.html"
        for index, (name, each) in enumerate(zip(domain.classes, categories, strict=True), start=1):
            facts = stated.get(name) or {}
            original = "" if (own := facts.get("name", "")) == domain.last_parts[index - 1] else own
            colour = f"#{bytes(each.color).hex()}" if each.color else ""
            kind = {True: "thing", False: "stuff", None: ""}[each.thing]
            cells = {
                "index": f'<span id="class-{index}">{index}</span>',
                "name": _verbatim(name),
                "original": _verbatim(original),
                "parent": _verbatim(facts.get("supercategory") or domain.parents[index - 1]),
                "kind": words["placeholder"] if each.placeholder else kind and words[kind],
                "scored": "" if is_all_scored else words["yes" if each.scored else "no"],
                "source id": "" if each.id is None else str(each.id),
                "colour": colour
                and f'<span class="swatch" style="--tint: {colour}">{colour}</span>',
                "description": self._about(domain.name, name),
            }
            rows.append(list(cells.values()))
            text = f"{words['class row'].format(index, domain.name)} {original}".strip()
            self._edition.rows.append(Row(page, f"class-{index}", printable(name), text))
        table = markdown.html_table([[words[key] for key in cells], *rows])
        self._edition.tables[page] = table.encode()
        return self._page(
            domain.name, domain, "class", len(rows), TABLE_GOES_HERE, domain.classes[0]
        )

    def _about(self, *names: str) -> str:
        text = self.description.comments.get(names, "")
        chinese = self.dataset.chinese.get(text) if self.words["language"] == "zh" else None
        return markdown.prose(text and (chinese or text))

    def _page(
        self, name: str, item: StructType | Domain, member: str, count: int, table: str, sample: Any
    ) -> Page:
        written, counted = (
            self.description.written[name],
            self.words[f"{member} count"].format(count),
        )
        return Page(
            slug=self.dataset.slugs[name],
            title=written.key,
            summary=self._about(name) or counted,
            notes=[counted] if self._about(name) else [],
            parts={self.words[f"{member} table"]: table},
            definition=self._abridged(self.dataset.definitions[name]),
            sample="" if sample is None else json_lines(sample),
            python=self._abridged(self.dataset.python[item]),
            python_note=self.words["bindings note"],
            schema=self.schema,
        )

    def _abridged(self, code: str) -> str:
        """Highlighting is slow, and the table above has every class."""
        lines = code.splitlines()
        if len(lines) <= _MOST_LINES:
            return code
        rest = self.words["more lines"].format(len(lines) - _FIRST_LINES)
        return "\n".join([*lines[:_FIRST_LINES], f"    # {rest}"])


def _verbatim(text: str) -> str:
    """Text with every space that it has, since two names may differ in nothing else."""
    parts = _ODD_SPACES.split(printable(text))
    if len(parts) == 1:
        return markdown.text(parts[0])

    def shown(index: int, part: str) -> str:
        if index % 2:
            return "".join(f"&#{ord(space)};" for space in part)
        return " ".join(map(markdown.text, part.split(" ")))

    return f'<span class="verbatim">{"".join(shown(*each) for each in enumerate(parts))}</span>'


def _flattened(facts: Mapping[str, Any], prefix: str) -> Iterator[tuple[str, str]]:
    for key, value in facts.items():
        if isinstance(value, dict) and value:
            yield from _flattened(value, f"{prefix}{key}.")
        else:
            items = value if isinstance(value, list) else [value]
            yield prefix + key, re.sub(r"\s*\n\s*", " ", ", ".join(map(_plain, items)).strip("\n"))


def _plain(value: Any) -> str:
    return value if isinstance(value, str) else json_literal(value)
