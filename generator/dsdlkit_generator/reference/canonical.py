"""Works out the page of each canonical schema."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any
from urllib.parse import quote

from dsdlkit_generator.library import (
    DOMAIN_PARAMETER,
    TypeExpressions,
    field_expression,
    library_text,
    needed_arguments,
)
from dsdlkit_generator.model import Model, Node, Property
from dsdlkit_generator.python import package_files, standalone_module
from dsdlkit_generator.python.modules import PACKAGE, module_name
from dsdlkit_generator.reference import markdown
from dsdlkit_generator.reference.pages import Page, Section, class_outlines, headed_table
from dsdlkit_generator.reference.phrases import Phrases
from dsdlkit_generator.reference.words import words_in
from dsdlkit_generator.rendering import json_lines, json_literal

FOLDERS = ("templates", "fields", "definitions", "extensions")


def reference_files(model: Model) -> dict[str, str]:
    """The English pages, which need no translation and no docs engine."""
    pages = CanonicalPages(model, "en", schema_folder=None)
    return {
        name: text
        for section in pages.sections()
        for name, text in section.files(pages.words).items()
    }


class CanonicalPages:
    """`schema_folder` leads from a page to the schemas, where those are served."""

    def __init__(self, model: Model, language: str, schema_folder: str | None) -> None:
        self.model = model
        self.words = words_in(language)
        self.schema_folder = schema_folder
        self.folders = _arrange(model)
        self.links = {
            root: f"../{folder}/{slug}.md"
            for folder, roots in self.folders.items()
            for slug, root in roots.items()
        }
        self.phrases = Phrases(self.words, self.links)
        self.modules = package_files(model)
        self.bindings = standalone_module(model).bindings

    def sections(self, *only: str) -> list[Section]:
        return [
            Section(folder, [self._page(slug, root) for slug, root in self.folders[folder].items()])
            for folder in only or FOLDERS
            if folder in self.folders
        ]

    def _page(self, slug: str, root: Node) -> Page:
        name = markdown.code(root.file)
        tables = {
            "parameters": self._parameters(root),
            "value": self._forms(root),
            "field table": self._fields(root),
        }
        python_note, python = self._python(root)
        return Page(
            slug=slug,
            title=root.library_name if root.kind == "struct" else root.name or slug,
            summary=self._description(root),
            notes=list(self._notes(root)),
            parts={self.words[key]: table for key, table in tables.items()},
            definition=self._definition(root),
            sample="\n".join(map(json_lines, root.examples)),
            python=python,
            python_note=python_note,
            schema=f"[{name}]({self.schema_folder}/{quote(root.file)})"
            if self.schema_folder
            else name,
        )

    def _translated(self, english: str, chinese: Mapping[str, str]) -> str:
        translation = chinese.get("description", "") if self.words["language"] == "zh" else ""
        return markdown.prose(translation or english)

    def _description(self, node: Node) -> str:
        if not node.description and node.referent:
            return self._description(node.referent)
        return self._translated(node.description, node.chinese)

    def _notes(self, root: Node) -> Iterator[str]:
        if root.deprecated:
            yield self.words["deprecated"]
        if root.kind == "struct":
            names: tuple[str, ...] = root.library_name, root.name or ""
            yield self.words["import"].format(*map(markdown.code, names))
            if root.bases:
                names = tuple(self.phrases.of(base, (root,)) for base in root.bases)
                yield self.words["extends"].format(self.words["comma"].join(names))
            if constraints := self.phrases.bounds(root):
                yield self.words["constraints"].format(constraints)
        yield from self._other_names({**root.dsdl, "otherNames": self.model.import_names(root)[1:]})

    def _other_names(self, facts: Mapping[str, Any]) -> Iterator[str]:
        for key, phrase in ("otherNames", "other names"), ("olderNames", "older names"):
            if names := facts.get(key):
                yield self.words[phrase].format(self.words["or"].join(map(markdown.code, names)))

    def _parameters(self, root: Node) -> str:
        rows = []
        for name, facts in root.dsdl.get("parameters", {}).items():
            choices = self.words["or"].join(map(markdown.code, facts.get("choices", ())))
            takes = (
                choices or self.words.get(f"takes {facts['takes']}") or self.words[facts["takes"]]
            )
            default = json_literal(facts["default"]).strip('"') if "default" in facts else ""
            about = self._translated(facts.get("description", ""), facts.get("x-zh", {}))
            about = " ".join([about, *self._other_names(facts)])
            rows.append([markdown.code(name), takes, default and markdown.code(default), about])
        return headed_table(self.words, ["name", "takes", "default", "description"], rows)

    def _forms(self, root: Node) -> str:
        """What the value may be, and what it is under each argument that changes its shape."""
        is_union = root.form == "union" and not root.referent
        if root.kind not in ("field", "part") and not is_union:
            return ""
        options = root.options if is_union else [root]
        rows = [
            ["", self.phrases.of(node), "" if node is root else self._description(node)]
            for node in options
        ]
        for (name, mode), node in self.model.modes(root).items():
            rows[0][0] = markdown.code(f"{name}={root.dsdl['parameters'][name]['default']}")
            argument = markdown.code(f"{name}={mode}")
            rows.append([argument, self.phrases.of(node), self._description(node)])
        return headed_table(self.words, ["parameters", "form", "description"], rows)

    def _fields(self, root: Node) -> str:
        rows = [self._field(root, *each) for each in self.phrases.members(root)]
        return headed_table(
            self.words, ["name", "type", "required", "default", "description"], rows
        )

    def _field(self, root: Node, name: str, item: Property) -> list[str]:
        notes = item.notes.keywords
        about = self._description(item.notes if item.notes.description else item.present)
        return [
            markdown.code(name),
            self._type(item) if root.kind == "struct" else self.phrases.of(item.node),
            self.words["yes" if item.required else "no"],
            markdown.code(json_literal(notes["default"])) if "default" in notes else "",
            f"{self.words['deprecated']} {about}".strip() if item.notes.deprecated else about,
        ]

    def _type(self, item: Property) -> str:
        types, node = TypeExpressions(self.model), item.present
        expression = types.of_field(item, item.name)
        pages = [*self.model.of_kind("field"), *types.structs]
        links = {page.name or "": self.links[page] for page in pages if page in self.links}
        # DSDL cannot state the bounds that a schema puts on one field, nor a union.
        if types.are_complete or node.resolved in self.links:
            rest = ""
        elif (
            node.form == "union"
            or node.prefix
            or (node.form == "array" and not self.phrases.bounds(node))
        ):
            rest = self.phrases.of(node)
        else:
            rest = self.phrases.bounds(node)
        return markdown.linked_code(expression, links) + (f" ({rest})" if rest else "")

    def _definition(self, root: Node) -> str:
        if root.kind == "struct":
            return library_text(self.model, root).partition("\n")[2]
        if root.kind != "field":
            return ""
        arguments = [
            f"{name}=Int" if takes == "type" else f"{name}=${DOMAIN_PARAMETER}"
            for name, takes in needed_arguments(root).items()
        ]
        expression = field_expression(root, arguments)
        parameters = f"  $params: [{DOMAIN_PARAMETER}]\n" if "$" in expression else ""
        return f"Example:\n  $def: struct\n{parameters}  $fields:\n    value: {expression}"

    def _python(self, root: Node) -> tuple[str, str]:
        if root.kind == "field":
            return self.words["annotation note"], f"value: {self.bindings[root].annotation}"
        if root.kind not in ("struct", "settings"):
            return "", ""
        module = module_name(root)
        note = self.words["class note"].format(markdown.code(f"{PACKAGE}.{module}"))
        return note, "\n\n\n".join(class_outlines(self.modules[f"{module}.py"]).values())


def _arrange(model: Model) -> dict[str, dict[str, Node]]:
    """The schemas by folder and slug, with the templates before the structs that they use."""
    folders = defaultdict(list)
    for root in sorted(
        model.files.values(), key=lambda root: ("task" not in root.dsdl, _stem(root))
    ):
        if root.kind == "struct":
            folders["extensions" if root.dsdl.get("extension") else "templates"].append(root)
        else:
            folders["fields" if root.kind == "field" else "definitions"].append(root)
    return {
        folder: dict(zip(markdown.slugs(map(_stem, roots)), roots, strict=True))
        for folder, roots in folders.items()
    }


def _stem(root: Node) -> str:
    return root.library_name.removeprefix("field-").removeprefix("extension-")
