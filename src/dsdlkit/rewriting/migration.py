"""`dsdlkit.migrate`: carry a DSDL dataset to another version, or to other class domains."""

import json
import os
import re
import tempfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from itertools import chain, pairwise
from pathlib import Path
from typing import Any, Literal, NamedTuple

from dsdlkit.errors import DataError, UsageError
from dsdlkit.formats.registry import ReadOptions
from dsdlkit.formats.saving import Conversion, Saving
from dsdlkit.language.description import Description, read_description
from dsdlkit.language.documents import schema_file_of
from dsdlkit.language.domains import Domain, domain_name
from dsdlkit.language.spec import Role, Spec, StrPath, version_order
from dsdlkit.language.syntax.source import SUFFIXES
from dsdlkit.language.translation import translate, validators_of
from dsdlkit.language.types import Slot, Type
from dsdlkit.maps.arrays import Integers
from dsdlkit.model.classes import Attributes, Category, Classes, void_for
from dsdlkit.model.dataset import Dataset
from dsdlkit.model.labels import BACKGROUND, VOID, LabelTable
from dsdlkit.model.sample import Sample
from dsdlkit.model.structs import GONE, Stored, Struct, StructRecords, recoded
from dsdlkit.parallel import Workers
from dsdlkit.rewriting.class_map import ClassMap
from dsdlkit.rewriting.conversion import inputs_of, read_dsdl_splits
from dsdlkit.storage import local_only
from dsdlkit.text import listing
from dsdlkit.validation import Report, validate
from dsdlkit_generator.model import reachable

# Their values mean the same under any of these types that takes them.
_PLAIN = {Role.INTEGER, Role.NUMBER, Role.TEXT, Role.ID, Role.FLAG, Role.MAPPING, Role.OTHER}
_MOST_SUGGESTIONS = 20
"""Each takes a search of all classes."""
_CHOICES = ("image", "label_map", "instance_map")


class Migration(NamedTuple):
    """What `migrate` wrote."""

    written: Conversion
    changes: tuple[str, ...]
    validation: Report
    """Of the copy."""


def migrate(
    source: StrPath,
    target: StrPath,
    to: StrPath,
    *,
    split: str | None = None,
    options: ReadOptions | None = None,
    schemas: StrPath | None = None,
    map_classes: StrPath | Mapping[str, str | None] | None = None,
    images: Literal["link", "copy", "none"] = "copy",
    follow_links: bool = False,
    overwrite: bool = False,
    workers: Workers | int | None = None,
) -> Migration:
    """Write a copy under the definitions `to`: a version, or a DSDL file that has some anew."""
    options = replace(options or ReadOptions(), follow_links=follow_links)
    options = replace(options, schemas=schemas or options.schemas)
    goal, class_map = _goal(to, options), ClassMap.of(map_classes)
    datasets = read_dsdl_splits(source, split, options)
    splits, changes = zip(*(_migrated(e, goal, class_map, options) for e in datasets), strict=True)
    saving = Saving(
        target=local_only(target),
        images=images,
        follow_links=follow_links,
        overwrite=overwrite,
        workers=Workers.of(workers),
        command="migrate",
    )
    written = saving.save(splits, inputs_of([source, to, map_classes], options))
    report = validate(target, schemas=options.schemas, media=images != "none", workers=workers)
    return Migration(written, tuple(dict.fromkeys(chain(*changes))), report)


def _goal(to: StrPath, options: ReadOptions) -> str | Description:
    known = [version for spec in Spec.all_in(options.schemas) for version in spec.versions]
    if str(to) in known:
        return str(to)
    if not (os.path.exists(to) or str(to).lower().endswith(SUFFIXES)):  # noqa: PTH110
        hint = f"the versions are {listing(known, len(known))}; --schemas DIR adds your own"
        raise UsageError(f"`{to}` is neither a known version nor a file", hint=hint)
    description = read_description(to, options.import_dirs, options.schemas)
    description.require_sound()
    return description


@dataclass(frozen=True)
class _Definitions:
    """All that a dataset's types are resolved from."""

    version: str
    imports: tuple[str, ...]
    written: Attributes
    data: Attributes

    def renamed(self, names: Mapping[str, str]) -> "_Definitions":
        """With other names for structs or domains, wherever a type uses them."""

        def of(types: Attributes) -> Attributes:
            swap = partial(re.sub, r"(?<![\w$])\w+\b(?!\s*=)", lambda m: names.get(m[0], m[0]))
            return {key: swap(text) for key, text in types.items()}

        written = {
            key: body | {"$fields": of(body["$fields"])} if "$fields" in body else body
            for key, body in self.written.items()
        }
        return replace(self, written=written, data=of(self.data))

    def overlaid(self, newer: Attributes) -> "_Definitions":
        replaced = set(map(domain_name, newer))
        kept = {key: body for key, body in self.written.items() if domain_name(key) not in replaced}
        return replace(self, written=kept | newer)

    def resolved(self, schemas: StrPath | None) -> Description:
        head = {"$dsdl-version": self.version, "$import": self.imports, "defs": self.written}
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "dataset.json")
            path.write_text(json.dumps(head | {"data": self.data | {"samples": []}}), "ascii")
            description = read_description(path, (), schemas)
        for fault in (each for each in description.faults if each.rule.severity == "error"):
            raise DataError(f"the new definitions do not fit this dataset: {fault.message}")
        return description

    def at(self, version: str, schemas: StrPath | None) -> "_Definitions":
        """Each struct of the schema set, be it imported or copied, gives way to its new self."""
        before, after = self.resolved(schemas), Spec.of(schemas, version)
        moved, names, imports = replace(self, version=version), {}, []
        for each in (each for each in before.written.values() if each.is_struct):
            if (file := schema_file_of(each, before.spec)) is None:
                continue
            if (root := after.model.files.get(file)) is None:
                raise DataError(f"version {version} has no struct in place of `{each.key}`")
            names[each.key] = str(root.name)
            imports += after.model.import_names(root)[:1]
        own = {key: body for key, body in self.written.items() if key not in names}
        return replace(moved, imports=tuple(dict.fromkeys(imports)), written=own).renamed(names)


def _stages(
    dataset: Dataset, goal: str | Description, class_map: ClassMap, schemas: StrPath | None
) -> Iterator[_Definitions]:
    """The definitions at each version on the way, since a rename is declared only in its own."""
    struct = dataset.struct
    assert struct is not None
    start = str(struct.header["$dsdl-version"])
    stage = _Definitions(start, struct.imports, struct.definitions, struct.header["data"])
    version = goal if isinstance(goal, str) else str(goal.content.get("$dsdl-version") or start)
    low, high = sorted(map(version_order, (start, version)))
    between = [s.version for s in Spec.all_in(schemas) if low < version_order(s.version) < high]
    between.sort(key=version_order, reverse=version_order(start) == high)
    for each in [*between, version] * (version != start):
        yield (stage := stage.at(each, schemas))
    domain, has_new_classes = struct.domain, False
    if isinstance(goal, Description):
        bundled = {path: path.stem for path in goal.libraries if goal.spec.library_at(path)}
        newer = {e.key: e.body for e in goal.written.values() if e.place.file not in bundled}
        known = {*map(domain_name, stage.written), *stage.resolved(schemas).structs}
        if domain and len(goal.domains) == 1 and not known & goal.domains.keys():
            stage = stage.overlaid({domain.name: {}}).renamed(
                {domain.name: next(iter(goal.domains))}
            )
            del stage.written[domain.name]
        elif not (goal.sample_type or known & goal.written.keys()):
            raise UsageError("this defines nothing that the dataset uses", file=goal.path)
        types = {key: goal.data[key] for key in stage.data if key in goal.data}
        imports = tuple(dict.fromkeys([*stage.imports, *bundled.values()]))
        stage = replace(stage.overlaid(newer), imports=imports, data=stage.data | types)
        has_new_classes = bool(goal.domains)
    if class_map.targets and domain and not has_new_classes:
        labels, _ = dataset.classes.remapped(class_map.targets)[0].as_domain(
            panoptic=domain.is_panoptic
        )
        stage = stage.overlaid({domain.name: {"$def": "class_domain", "classes": labels}})
    yield stage


@dataclass
class _Step:
    """From the values of one slot to those of the slot that takes its place."""

    old: Slot
    new: Slot
    inner: "list[_Step]"

    @classmethod
    def of(cls, old: Slot, new: Slot, changes: list[str], refusals: list[str]) -> "_Step":
        where = f"`{new.name or new.type}`"
        is_alike = old.kind == new.kind or {old.kind, new.kind} <= _PLAIN
        if not is_alike or old.argument("mode") != new.argument("mode"):
            refusals.append(f"{where} changes from {old.type} to {new.type}")
            return cls(old, new, [])
        if version_order(new.type.spec.version) < version_order(old.type.spec.version):
            renamed = {was: old.by_key[key] for key, was in _renames(new, old).items()}
        else:
            renamed = {key: old.by_key[was] for key, was in _renames(old, new).items()}
        sources = {key: e for key, e in old.by_key.items() if e not in renamed.values()} | renamed
        for each in new.children:
            if source := sources.get(each.key):
                changes += [f"`{source.name}` is now `{each.name}`"] * (source.key != each.key)
            elif each.default is not None:
                changes.append(f"`{each.name}` is filled with its default")
            elif not each.optional:
                refusals.append(f"`{each.name}` is new and required, and has no default")
        for each in (source for key, source in sources.items() if key not in new.by_key):
            if any(slot.names_file or slot.kind == Role.LABEL for slot in each.walk()):
                refusals.append(
                    f"`{each.name}` has no place, and its files or labels would be lost"
                )
            else:
                changes.append(f"`{each.name}` is no longer declared, and keeps its values")
        pairs = ((sources[each.key], each) for each in new.children if each.key in sources)
        return cls(old, new, [cls.of(*pair, changes, refusals) for pair in pairs])

    def walk(self) -> "Iterator[_Step]":
        yield self
        for each in self.inner:
            yield from each.walk()

    def __call__(self, value: Any) -> Any:
        if value is None or not self.new.children:
            return value
        if self.new.kind == Role.LIST:
            return list(map(self.inner[0], value))
        steps = {step.old.key: step for step in self.inner}
        carried: dict[Any, Any] = {}
        for key, item in value.items():
            name, item = (steps[key].new.key, steps[key](item)) if key in steps else (key, item)
            if carried.setdefault(name, item) != item:
                raise DataError(f"it has an undeclared `{name}`, which a field would replace")
        was_declared = {step.new for step in self.inner}
        for each in self.new.children:
            is_wanted = each not in was_declared or not each.optional
            if is_wanted and each.default is not None and carried.get(each.key) is None:
                carried[each.key] = each.default
        return carried


def _renames(older: Slot, newer: Slot) -> dict[str | None, str | None]:
    """Each field's old name. A declaration that the older version has too is from before it."""
    earlier = {(each.key, each.renamed_from) for each in older.children}
    return {
        each.key: each.renamed_from
        for each in newer.children
        if each.renamed_from
        and each.renamed_from in older.by_key
        and (each.key, each.renamed_from) not in earlier
    }


def _hidden_renames(root: Slot) -> set[tuple[str, str]]:
    """Those inside a union or the like, where DSDL sees no fields."""
    schemas = (slot.schema for slot in root.walk())
    declared = {
        (each.name, was)
        for node in reachable(*schemas)
        for each in node.properties
        if (was := each.notes.dsdl.get("renamedFrom"))
    }
    return declared - {(slot.key, slot.renamed_from) for slot in root.walk()}


class _Renumbering(NamedTuple):
    old: Classes
    new: Classes
    table: LabelTable

    @property
    def only_appends(self) -> bool:
        old, new = ([each.label for each in side.categories] for side in (self.old, self.new))
        is_in_place = all(label == goal for label, goal in self.table.labels.items())
        return is_in_place and old == new[: len(old)] and self.old.void == self.new.void

    @classmethod
    def of(cls, old: Classes, domain: Domain, targets: Mapping[str, str | None]) -> "_Renumbering":
        """Classes pair by their full names, or else without their parents."""
        fits = old.void is not None and (old.void > len(domain) or not old.void)
        new = Classes.of_domain(domain, {}, old.void if fits else void_for(len(domain)))
        stated = {old.label_of(name): target for name, target in targets.items()}
        labels = {n: VOID if name is None else new.label_of(name) for n, name in stated.items()}
        labels |= _paired(
            {n: c for n, c in enumerate(old.categories, 1) if n not in stated}, domain
        )
        unpaired = [label for label in range(1, len(old) + 1) if label not in labels]
        refusals = {}
        for number, label in enumerate(unpaired):
            name = old[label - 1]
            near = new.speller.suggest(name) if number < _MOST_SUGGESTIONS else None
            cure = near or "say what it becomes with --map-classes"
            refusals[label] = f"the class `{name}` occurs, but is not in {domain.name} ({cure})"
        if old.void is None and VOID not in labels.values():
            new = new.but(void="none")
        elif new.void == BACKGROUND and BACKGROUND in labels.values():
            new = new.but(void=void_for(len(new)))
        return cls(old, new, replace(old.way_to(new, labels), refusals=refusals))


def _paired(categories: Mapping[int, Category], domain: Domain) -> dict[int, int]:
    """Two classes never become one just because they lose their parents."""
    indices = {label: index for index, label in enumerate(domain.classes, start=1)}
    exact = {n: indices[c.label] for n, c in categories.items() if c.label in indices}

    def by_any_name(each: Category) -> int:
        names = str(each.label), each.name, str(each.label).rpartition(".")[2]
        return next(filter(None, map(domain.spellings.get, names)), 0)

    loose = {n: by_any_name(each) for n, each in categories.items() if n not in exact}
    claims = Counter([*exact.values(), *loose.values()])
    return exact | {n: index for n, index in loose.items() if index and claims[index] == 1}


@dataclass(frozen=True)
class _Plan:
    """How to carry the values of one type: the samples, or the global information."""

    steps: Sequence[_Step]
    renumberings: Mapping[Domain, _Renumbering]
    """By each old domain that changes."""

    @property
    def root(self) -> Slot:
        return self.steps[0].old

    def end_of(self, slot: Slot) -> Slot | None:
        found: Slot | None = slot
        for step in self.steps:
            found = next((each.new for each in step.walk() if each.old is found), None)
        return found


@dataclass(frozen=True, slots=True, kw_only=True)
class _Migrated(Stored):
    plan: _Plan
    name: str

    def rewritten(
        self, struct: Struct, place: Callable[[Slot, Any], Any], root: Slot | None = None
    ) -> Any:
        def change(slot: Slot, value: Any) -> Any:
            if slot.names_file:
                return place(slot, value)
            assert slot.domain
            _, new, table = self.plan.renumberings[slot.domain]
            label = table.of_object(old := slot.domain.index_of(value) or 0)
            is_stuff_now = old in table.unnumbered and slot.scope.parent and self._label_map(slot)
            if label <= 0 or is_stuff_now:
                return GONE
            return new.categories[label - 1].label if isinstance(value, str) else label

        with Sample(self.name, file=self.reader.file).blamed():
            value = self.changed(self.plan.root, tuple(self.plan.renumberings), change)
            for step in self.plan.steps:
                value = step(value)
            for problem in _check_of(self.plan.steps[-1].new.type)(value):
                if problem.is_error:
                    where = ".".join(map(str, problem.path))
                    raise DataError(f"`{where}` cannot be carried over: {problem.message}")
        return value

    def _label_map(self, slot: Slot) -> Slot | None:
        """The one that gives a label map's, an instance map's or an object's pixels their class."""
        if slot.kind == Role.LABEL_MAP:
            return slot
        roles = self.reader.roles
        is_masked = slot.kind == Role.INSTANCE_MAP or slot.domain is roles.domain
        return roles.label_map if is_masked and self.plan.root is roles.root else None

    def changes(self, slot: Slot) -> bool:
        labels = self._label_map(slot) if slot.kind in (Role.LABEL_MAP, Role.INSTANCE_MAP) else None
        return labels is not None and labels.domain in self.plan.renumberings

    def plane(self, slot: Slot, locator: Any, classes: Classes) -> Integers:
        source, media = self._label_map(slot), self.reader.media(locator)
        labels = media if source is slot else self.reader.file_at(source, self.value)
        if not (labels and source and source.domain):
            return media.plane()
        old, new, table = self.plan.renumberings[source.domain]
        is_main = source.domain is self.reader.roles.domain
        encoding = self.reader.encoding if is_main else old.encoding()
        return recoded(labels, media, encoding.then(table), new.void)


@lru_cache(maxsize=8)
def _check_of(type_: Type) -> Callable[[Any], Iterator[Any]]:
    translation = translate(type_)
    return validators_of(translation.model).validator(translation.root)


def _migrated(
    dataset: Dataset, goal: str | Description, class_map: ClassMap, options: ReadOptions
) -> tuple[Dataset, list[str]]:
    """The dataset with a plan in place of its stored values, and the changes in words."""
    struct = dataset.struct
    assert struct is not None and isinstance(dataset.records, StructRecords)
    class_map.check(dataset.classes)
    changes, refusals = list[str](), list[str]()
    try:
        stages = list(_stages(dataset, goal, class_map, options.schemas))
        described = [stage.resolved(options.schemas) for stage in stages]
    except DataError as error:
        raise DataError(error.message, file=dataset.origin.location) from None
    renumberings: dict[Domain, _Renumbering] = {}

    def plan(root: Slot, types: Iterable[Type | None]) -> _Plan:
        roots = [root, *(Slot.of(each) for each in types if each)]
        found = _Plan(
            [_Step.of(*pair, changes, refusals) for pair in pairwise(roots)], renumberings
        )
        for before, after in pairwise(map(_hidden_renames, roots)):
            refusals.extend(
                f"`{was}` becomes `{name}` inside a union, where DSDL sees no fields"
                for name, was in sorted(after - before)
            )
        for slot in root.walk():
            end, old = found.end_of(slot), getattr(slot.type, "domains", [])
            new = getattr(end.type, "domains", []) if end else old
            is_mapped = bool(class_map.targets or options.binary) and struct.domain in old
            if [each.classes for each in old] == [each.classes for each in new] and not is_mapped:
                kept.update(old)
            elif slot.kind not in (Role.LABEL, Role.LABEL_MAP) or not len(old) == len(new) == 1:
                refusals.append(f"`{slot.name}` is {slot.type}, which cannot follow other classes")
            elif old[0] not in renumberings:
                is_main = old[0] is struct.domain
                classes = dataset.classes if is_main else Classes.of_domain(old[0], struct.settings)
                targets = class_map.targets if is_main else {}
                renumberings[old[0]] = _Renumbering.of(classes, new[0], targets)
                changes.append(f"the labels and pixels of {old[0].name} are renumbered")
        return found

    kept: set[Domain] = set()
    samples = plan(dataset.records.reader.roles.root, (each.sample_type for each in described))
    info = struct.info
    if info and struct.info_root:
        its_plan = plan(struct.info_root, (each.global_info_type for each in described))
        info = _Migrated(info.value, info.reader, plan=its_plan, name="")
    refusals += (
        f"only some fields of {e.name} get other classes" for e in kept & renumberings.keys()
    )
    if not all(each.only_appends for each in renumberings.values()) and (
        hiding := [f"`{s.name or s.type}`" for s in struct.slots if s.hides_classes]
    ):
        raise DataError(
            f"the labels in {listing(hiding)} cannot be renumbered: DSDL sees no fields there",
            file=dataset.origin.location,
            hint="in the schema, declare them under `properties`, outside any union",
        )
    if refusals:
        raise DataError(
            f"this cannot be carried over: {'; '.join(dict.fromkeys(refusals))}",
            file=dataset.origin.location,
            hint="a schema can give a field a `default`, or its old name as `x-dsdl.renamedFrom`",
        )
    last = stages[-1]
    new_struct = replace(
        struct,
        header={"$dsdl-version": last.version, "data": last.data},
        definitions=last.written,
        imports=last.imports,
        settings=_settings(struct.settings, samples),
        comments={
            **(struct.comments or {}),
            **(goal.comments if isinstance(goal, Description) else {}),
        },
        info=info,
    )
    main = renumberings.get(struct.domain) if struct.domain else None
    records = dataset.records.map(partial(_with_plan, samples))
    classes = main.new if main else dataset.classes
    return replace(dataset, classes=classes, records=records, struct=new_struct), changes


def _with_plan(plan: _Plan, sample: Sample) -> Sample:
    assert sample.stored is not None
    return sample.but(
        stored=_Migrated(sample.stored.value, sample.stored.reader, plan=plan, name=sample.name)
    )


def _settings(old: Attributes, plan: _Plan) -> Attributes:
    """`meta.dsdlkit`, with the new names of its fields and classes."""
    settings, by_name = dict(old), {slot.name: slot for slot in plan.root.walk()}
    for key in _CHOICES:
        if old.get(key) in by_name and (end := plan.end_of(by_name[old[key]])):
            settings[key] = end.name
    for before, after, table in plan.renumberings.values():
        facts = dict(settings.pop("classes", None) or {})
        stated = [facts.pop(each.label, None) for each in before.categories]
        goals = [table.labels.get(label, VOID) for label in range(1, len(before) + 1)]
        for each, known, goal in zip(before.categories, stated, goals, strict=True):
            label = str(after.categories[goal - 1].label) if goal > 0 else ""
            if known and label.rpartition(".")[2] == str(each.label).rpartition(".")[2]:
                facts[label] = known
        settings |= {"classes": facts} if facts else {}
        if "void" in old or after.void != before.spec.default_void(len(after)):
            settings["void"] = after.void
        if BACKGROUND in goals:
            settings.pop("background", None)
        if sorted(goals) != list(range(1, len(after) + 1)):
            settings.pop("protocol", None)
    return settings
