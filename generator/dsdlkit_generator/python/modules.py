"""Arranges validators and classes in modules: a package, or one file that stands alone."""

import __future__

import sys
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property, lru_cache
from graphlib import CycleError, TopologicalSorter
from itertools import count, pairwise
from types import ModuleType
from typing import Any, NamedTuple

from dsdlkit_generator.model import Flaw, Model, Node, SchemaError, reachable
from dsdlkit_generator.naming import NameScope, snake_case
from dsdlkit_generator.python.checks import Check, Checks
from dsdlkit_generator.python.classes import (
    Binding,
    ClassNames,
    Dataclass,
    Dataclasses,
    Enumeration,
    ParserFunction,
)
from dsdlkit_generator.python.formatting import (
    STANDARD_NAMES,
    all_names,
    defined_names,
    every_import,
    fold_long_lines,
    import_blocks,
)
from dsdlkit_generator.rendering import TEMPLATES, render

PACKAGE = "dsdlkit_generated"
_LOCALS = {"data", "dict", "parsed", "property", "annotations", "filter", "range"}
_KINDS = {Dataclass: "record", Enumeration: "domain", ParserFunction: "parser"}
_serial_numbers = count()
_SHARED_MODULES = {
    "fields": "Validators for DSDL's field types.",
    "documents": "Validators for DSDL files and the definitions in them.",
}


class _Code(NamedTuple):
    definitions: list[Dataclass | Enumeration | ParserFunction]
    checks: list[Check]
    is_recursive: bool
    """Whether an annotation may name a class that is defined later."""

    def text(self, *, tables: bool = True) -> str:
        """Parsing the tables of a large class domain takes a gigabyte, so they can be left out."""
        parts = []
        for each in self.definitions:
            kind = _KINDS[type(each)]
            parts.append(render(f"python/{kind}.py.j2", **{kind: each}, tables=tables))
        return "".join(parts) + render("python/checks.py.j2", checks=self.checks, tables=tables)

    def tables(self) -> dict[str, Any]:
        listed = (table for check in self.checks for table in check.tables)
        tables: dict[str, Any] = {
            name: set(values) if brackets == "{}" else values for name, brackets, values in listed
        }
        for domain in (each for each in self.definitions if isinstance(each, Enumeration)):
            tables[domain.labels], tables[domain.indices] = tuple(domain.spellings), domain.numbers
        return tables


@dataclass(frozen=True)
class Module:
    """Code that stands alone, and what the model's nodes are called in it."""

    checks: Mapping[Node, str]
    bindings: Mapping[Node, Binding]
    _code: _Code
    _entries: Sequence["_Entry"]

    def source(self, origin: str, summary: str) -> str:
        """`origin` is the comment at its top, and must not hold a stranger's text."""
        entries = render("python/entries.py.j2", entries=self._entries)
        code, imports = self._code.text(), import_blocks(_support() + self.outline + entries, {})
        return _finish(
            _support() + code + entries, origin, summary, imports, self._code.is_recursive
        )

    @cached_property
    def outline(self) -> str:
        """Its own classes and validators, without their tables."""
        return self._code.text(tables=False)

    def run(self, support: ModuleType | None = None) -> ModuleType:
        """A fresh module. Foreign text is in its source only as literals and safe identifiers.

        Given the generated package's `support`, it shares that module's types.
        """
        module = ModuleType(f"dsdlkit_dataset_{next(_serial_numbers)}")
        vars(module).update(vars(support or _run_support()) | vars(module) | self._code.tables())
        code = f"{every_import()}\n{self.outline}"
        flags = __future__.annotations.compiler_flag * self._code.is_recursive
        sys.modules[module.__name__] = module  # The dataclass decorator looks its module up there.
        try:
            exec(compile(code, f"<{module.__name__}>", "exec", flags), vars(module))
        finally:
            del sys.modules[module.__name__]
        return module


@cache
def _support() -> str:
    return (TEMPLATES / "python" / "support.py.txt").read_text("utf-8")


@cache
def _run_support() -> ModuleType:
    module = ModuleType("dsdlkit_support")
    exec(f"{every_import()}\n{_support()}", vars(module))
    return module


@cache
def _reserved() -> frozenset[str]:
    """Every name that the support code or a template uses."""
    return frozenset({*all_names(_support()), *STANDARD_NAMES, *_LOCALS})


@dataclass
class _Symbols:
    """The names given so far. Modules that import from each other share one of these."""

    classes: ClassNames
    checks: dict[Node, str] = field(default_factory=dict)
    scope: NameScope = field(default_factory=lambda: NameScope(_reserved()))

    def copy(self) -> "_Symbols":
        return _Symbols(self.classes.copy(), {**self.checks}, NameScope(self.scope.taken))

    def keep_structs_of(self, definitions: list[Node]) -> dict[str, Node]:
        """Free the names of all structs but those that `definitions` use, and return those.

        Two forms of a template share a class name, which is fine unless one module needs both.
        """
        structs = {node: name for node, name in self.classes.names.items() if node.kind == "struct"}
        used: dict[str, Node] = {}
        for node in filter(structs.__contains__, reachable(*definitions)):
            if (other := used.setdefault(structs[node], node)) is not node:
                message = f"it uses two structs called `{node.name}`: {other.file} and {node.file}"
                raise definitions[-1].error(message)
        self.scope.taken = self.scope.taken.difference(structs.values()).union(used)
        return used

    def code_for(
        self, definitions: Sequence[Node], *, with_classes: bool, warns: bool = True
    ) -> _Code:
        checks = Checks(self.scope, self.checks, warns=warns)
        classes = Dataclasses(checks, self.classes)
        # Classes choose first, so that each has its struct's name wherever that is possible.
        named = [node for node in definitions if node.kind in ("struct", "domain")]
        titles = (node.name or "" for node in named)
        self.classes.names.update(zip(named, self.scope.claim_all(titles, "Struct"), strict=True))
        for node in definitions:
            if with_classes and node.kind != "part":
                classes.binding_of(node, "value")
            self.checks[node] = checks.name_of(node, "value")
        return _Code(list(classes.built()), checks.built, classes.is_recursive)


class _Entry(NamedTuple):
    subject: str
    validator: str
    parser: str
    check: str
    annotation: str
    result: str

    @classmethod
    def of(cls, name: str, check: str, binding: Binding) -> "_Entry":
        result = f"{binding.parser}(data)" if binding.parser else "data"
        return cls(name.replace("_", " "), *_entry_names(name), check, binding.annotation, result)


def _entry_names(name: str) -> tuple[str, str]:
    return f"validate_{name}", f"parse_{name}"


def standalone_module(
    model: Model,
    *,
    classes: bool = True,
    entries: Mapping[str, Node] | None = None,
    warns: bool = True,
) -> Module:
    """All of a model in one module, with `validate_NAME` and `parse_NAME` for each of `entries`.

    With `warns`, a key that a record does not declare gets a warning.
    """
    symbols, entries = _Symbols(ClassNames.for_all(model.definitions)), entries or {}
    symbols.scope.taken.update(*map(_entry_names, entries))
    code = symbols.code_for(model.definitions, with_classes=classes, warns=warns)
    bindings = symbols.classes.bindings
    functions = [
        _Entry.of(name, symbols.checks[node], bindings[node]) for name, node in entries.items()
    ]
    return Module(symbols.checks, bindings, code, functions)


def validators(nodes: Sequence[Node]) -> dict[Node, Callable[[Any], Iterator[Any]]]:
    """For each node, a function of this process that yields the problems in a value."""
    if not nodes:
        return {}
    module = standalone_module(Model({}, {}, tuple(nodes)), classes=False)
    functions = vars(module.run())
    return {node: functions[module.checks[node]] for node in nodes}


@lru_cache(maxsize=256)
def validator_of(node: Node) -> Callable[[Any], Iterator[Any]]:
    return validators([node])[node]


def module_name(root: Node) -> str:
    """The module of the generated package that holds a schema file's definitions."""
    # A struct's module imports `fields`, so what holds a struct cannot be in there.
    if root.kind in ("field", "part") and all(each.kind != "struct" for each in reachable(root)):
        return "fields"
    if root.kind == "language":
        return "documents"
    return NameScope().claim(snake_case(root.library_name), "m")


@lru_cache(maxsize=4)  # The pages of each language show them too.
def package_files(model: Model) -> Mapping[str, str]:
    """The modules of the generated package, by file name."""
    origin = "Generated by `dsdlkit generate`. Do not edit."
    summary = "Validators, dataclasses and templates, compiled from the canonical schemas."
    files = {
        "__init__.py": _finish("", origin, summary, []),
        "support.py": _finish(
            _support(), origin, "What the generated modules share.", import_blocks(_support(), {})
        ),
    }
    _require_own_modules(model)
    homes = dict.fromkeys(defined_names(_support()), f"{PACKAGE}.support")
    shared = _Symbols(ClassNames.for_all(model.definitions))
    imported = {used for _, used in _imports(model)}
    for name, definitions in _modules_in_order(model).items():
        symbols = shared if name in imported else shared.copy()
        for key, struct in symbols.keep_structs_of(definitions).items():
            homes[key] = f"{PACKAGE}.{module_name(model.files[struct.file])}"
        code = symbols.code_for(definitions, with_classes=name != "documents")
        text, root = code.text(), model.files[definitions[0].file]
        source = "the schemas" if name in _SHARED_MODULES else f"the schema {root.file}"
        origin = f"Generated from {source}. Edit there, then run `dsdlkit generate`."
        summary = _SHARED_MODULES.get(name, f"`{root.name}` and its validator.")
        files[f"{name}.py"] = _finish(
            text, origin, summary, import_blocks(text, homes), code.is_recursive
        )
        if name in imported:
            homes |= dict.fromkeys(defined_names(text), f"{PACKAGE}.{name}")
    return files


def _require_own_modules(model: Model) -> None:
    taken = {"support", "library", "reference", "typescript", *_SHARED_MODULES}
    for root in model.files.values():
        name = module_name(root)
        if root.kind in ("struct", "settings") or name not in _SHARED_MODULES:
            if name in taken:
                raise root.error(f"the module name `{name}` is taken; rename the file")
            taken.add(name)


def _imports(model: Model) -> dict[tuple[str, str], Node]:
    """For each module and one that it imports, a node whose `$ref` is the cause."""
    homes = {file: module_name(root) for file, root in model.files.items()}
    references = (node for node in reachable(*model.definitions) if "$ref" in node.keywords)
    pairs = {(homes[node.file], homes[node.keywords["$ref"].file]): node for node in references}
    return {pair: node for pair, node in pairs.items() if pair[0] != pair[1]}


def _modules_in_order(model: Model) -> dict[str, list[Node]]:
    """Each module's definitions, with a module after those that it imports."""
    modules, imports = defaultdict(list), _imports(model)
    for node in model.definitions:
        modules[module_name(model.files[node.file])].append(node)
    graph = {name: [used for user, used in imports if user == name] for name in modules}
    try:
        return {name: modules[name] for name in TopologicalSorter(graph).static_order()}
    except CycleError as error:
        cycle = error.args[1][::-1]
        first, *others = ((imports[p].file, (*imports[p].path, "$ref")) for p in pairwise(cycle))
        message = (
            f"the generated modules would import each other, {' -> '.join(cycle)}; "
            "keep schemas that refer to each other in one file, under `$defs`"
        )
        raise SchemaError(Flaw(message, *first, elsewhere=tuple(others))) from None


def _finish(
    code: str, origin: str, summary: str, imports: list[str], is_recursive: bool = False
) -> str:
    code = code.strip("\n")
    starts_with_constant = not code.startswith(("def ", "class ", "@"))
    module = render(
        "python/module.py.j2",
        origin=origin,
        summary=summary,
        is_recursive=is_recursive,
        imports=imports,
        gap="\n" if starts_with_constant else "\n\n",
        code=code,
    )
    return fold_long_lines(module)
