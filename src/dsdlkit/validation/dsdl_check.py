"""The validation of one DSDL file: its samples as they are written, and its global information."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from itertools import groupby
from pathlib import Path
from typing import Any, cast

import msgspec

from dsdlkit.errors import UsageError
from dsdlkit.findings import Finding, Rule
from dsdlkit.formats.registry import ReadOptions
from dsdlkit.language.description import Description
from dsdlkit.language.domains import undecided_classes
from dsdlkit.language.faults import Fault, Place
from dsdlkit.language.roles import Choices, Roles
from dsdlkit.language.samples import NamedFile, global_info, sample_files
from dsdlkit.language.spec import Role
from dsdlkit.language.syntax.source import StoredSamples, excerpts_of
from dsdlkit.language.templates import conformance, is_named_panoptic
from dsdlkit.language.types import ANY, Slot, Type
from dsdlkit.parallel import Workers, batched, collector_paused
from dsdlkit.storage import MediaRoot
from dsdlkit.validation.batches import Batch, Context, Places
from dsdlkit.validation.checking import Observations, domains_of
from dsdlkit.validation.outcome import Checked, FaultLog, finding_of, reading_order
from dsdlkit.validation.rules.repeats import Images, Split
from dsdlkit.validation.structure import Structure
from dsdlkit_generated.support import pointer

Work = StoredSamples | Sequence[NamedFile]
"""A run of samples, or some small files of them that are still to be read."""

# Decoded samples take ten times their text, and are checked fastest while they fit the cache.
_BATCH_BYTES, _BATCH_SAMPLES = 1 << 19, 4096
_TASK_BYTES, _MOST_SAMPLES, _MOST_SAMPLES_WITH_MEDIA = 1 << 21, 20_000, 64
_TASKS_WANTED = 64
# With this many files there is enough to share out, and workers can parse the small ones too.
_MANY_FILES = 16
_LARGE_FILE_BYTES = 1 << 25


class DsdlCheck:
    def __init__(
        self, description: Description, context: Context, options: ReadOptions, is_chosen: bool
    ) -> None:
        self._is_chosen = is_chosen
        self.description, self.context, self._options = description, context, options
        self.log = FaultLog(context.most_per_kind)
        self.split: Split | None = None
        """What comparing a dataset with others takes, once it has been checked."""
        self._firsts: dict[Path, int] = {}
        """A place counts samples within its file, and a finding counts them across all files."""

    def run(self, workers: Workers) -> Checked:
        checked, spec, schemas = self._run(workers), self.description.spec, self._options.schemas
        if spec.folder or schemas is None:
            return replace(checked, schemas=str(spec.folder or checked.schemas))
        note = f"its version chose {spec}, since none in {schemas} has it"
        return replace(checked, notes=(*checked.notes, note))

    def _run(self, workers: Workers) -> Checked:
        description = self.description
        if description.sample_type is None:
            notes = () if description.content else ("its content could not be checked",)
            return Checked(str(description.path), None, None, notes)
        root, faults, samples = Slot.of(description.sample_type), list[Fault](), 0
        roles, names_files = self._roles(root), any(slot.names_file for slot in root.walk())
        tasks = _tasks_of(description, self.context.opens_files and names_files, faults)
        self.log.add_each(faults)
        seen = Observations(self.log)
        for part in workers.map(SampleChecker(roles, self.context), tasks):
            seen.merge(part)
        for file, count in seen.sizes_of_files:
            self._firsts.setdefault(file, samples)
            samples += count
        if not samples and not self._has_errors():
            place = Place(description.path, ("data",)).key
            self.log.add_each([Fault(Rule.NO_SAMPLES, "the dataset has no samples", place)])
        domains = domains_of(root)
        images = seen.check_whole(domains, self.context, self._number_of, workers)
        self.split = self._as_split(root, images)
        if is_named_panoptic(root) and len(domains) == 1 and not domains[0].is_panoptic:
            self.log.add_each(undecided_classes(domains[0]))
        if description.global_info_type is not None:
            self._check_global_info(description.global_info_type)
        unchecked = *self.context.notes(names_files), *_notes(roles)
        return Checked(str(description.path), samples, conformance(root), unchecked)

    def _roles(self, root: Slot) -> Roles:
        """A setting that names no field is a fault of the data, and an option one of the user."""
        path, settings = self.description.path, dict(self.description.settings)
        for name in (each.name for each in fields(Choices) if settings.get(each.name)):
            try:
                Roles(root, Choices(**{name: settings[name]}))
            except UsageError as error:
                place = Place(path, ("meta", "dsdlkit", name))
                wrong = Fault(Rule.INVALID_VALUE, error.message, place, error.hint)
                self.log.add_each([] if self._has_errors() else [wrong])
                del settings[name]
        try:
            chosen = self._options.image, self._options.label_map, self._options.instance_map
            roles = Roles(root, Choices(*chosen).over(settings))
        except UsageError:
            if not self._has_errors():  # Else the field's type may be what is wrong.
                raise
            roles = Roles(root)
        place = Place(path, ("data", "sample-type"))
        for each in roles.ambiguities:
            rule = Rule.SEVERAL_IMAGES if each.choice == "image" else Rule.AMBIGUOUS_MAPS
            self.log.add_each([Fault(rule, each.message, place, each.hint)])
        return roles

    def _has_errors(self) -> bool:
        rules = {*self.log.counts(), *(fault.rule for fault in self.description.faults)}
        return any(rule.severity == "error" for rule in rules)

    def _check_global_info(self, info_type: Type) -> None:
        structure, faults = Structure(Roles(Slot.of(info_type)), self.context), list[Fault]()
        found = global_info(self.description, structure.translation.root, faults)
        self.log.add_each(faults)
        if found:
            text = msgspec.json.encode(found[0])
            Observations(self.log).check(
                structure.batch(text, [0], [len(text)], Places([found[1]]), self.log)
            )

    def _as_split(self, root: Slot, images: Images) -> Split:
        path, media = self.description.path, cast(MediaRoot, self.context.root)
        kinds, start = frozenset(slot.kind for slot in root.walk()), media.name("")
        start = Path(start).resolve().as_posix() if media.is_local else start.rstrip("/")
        return Split(str(path), path, None, self._is_chosen, kinds, domains_of(root), start, images)

    def _number_of(self, place: Place) -> int:
        return self._firsts.get(place.file, 0) + (place.sample or 0)

    def findings(self, listed: list[tuple[Fault, int]]) -> list[Finding]:
        excerpts = excerpts_of([fault for fault, _ in listed], self.description.sources)
        found = []
        for (fault, repeats), at in zip(listed, excerpts, strict=True):
            place = fault.place if isinstance(fault.place, Place) else None
            number = self._number_of(place) if place and place.sample is not None else None
            steps = pointer(place.steps) if place else None
            found.append(finding_of(fault, repeats, at, number, steps))
        return sorted(found, key=reading_order)


def _notes(roles: Roles) -> Iterator[str]:
    for slot in roles.root.find(Role.INSTANCE_MAP):
        if slot.scope.own(Role.LABEL_MAP) and not roles.label_map_of(slot):
            yield f"`{slot.name}` was not checked against a label map, since there are several"
    if roles.root.type == ANY:
        yield "the samples were not checked, since their type is not known"


@dataclass
class SampleChecker:
    """What a worker does with each task."""

    roles: Roles
    context: Context

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.roles, self.context)

    @cached_property
    def structure(self) -> Structure:
        return Structure(self.roles, self.context)

    def __call__(self, task: Work) -> Observations:
        seen = Observations(FaultLog(self.context.most_per_kind))
        runs = [task] if isinstance(task, StoredSamples) else _runs_in(task, seen.log)
        with collector_paused():
            for parts in _batches_of(runs):
                seen.sizes_of_files += ((part.file, len(part)) for part in parts)
                seen.check(self._batch(parts, seen.log))
        return seen

    def _batch(self, parts: Sequence[StoredSamples], log: FaultLog) -> Batch:
        texts, starts, ends, firsts, offset = list[bytes](), list[int](), list[int](), [], 0
        for part in parts:
            text, own_starts, own_ends = part.as_json(self.structure.translation.root, offset)
            texts.append(text)
            firsts.append(len(starts))
            starts += own_starts
            ends += own_ends
            offset += len(text)
        places = Places([Place(part.file, (), part.first) for part in parts], firsts)
        return self.structure.batch(b"".join(texts), starts, ends, places, log)


def _batches_of(runs: Iterable[StoredSamples]) -> Iterator[list[StoredSamples]]:
    """Small files share a batch, since the rules cost as much for one sample as for ten."""
    parts, size, count = list[StoredSamples](), 0, 0
    for part in (each for run in runs for each in run.split(_BATCH_BYTES, _BATCH_SAMPLES)):
        parts.append(part)
        size, count = size + part.size, count + len(part)
        if size >= _BATCH_BYTES or count >= _BATCH_SAMPLES:
            yield parts
            parts, size, count = [], 0, 0
    if parts:
        yield parts


def _runs_in(files: Sequence[NamedFile], log: FaultLog) -> Iterator[StoredSamples]:
    for file in files:
        faults: list[Fault] = []
        source = file.read_samples(faults)
        log.add_each(faults)
        if source and source.samples:
            yield source.samples


def _tasks_of(description: Description, with_media: bool, faults: list[Fault]) -> list[Work]:
    """The cuts do not depend on the workers, so neither do the results.

    Files that are cut up here join the description's sources, so none is parsed twice.
    """
    files = sample_files(description, faults)
    if files is None:
        return list(_cut(description.sources[description.path].samples, with_media))
    tasks: list[Work] = []
    per_task = min(len(files) // _TASKS_WANTED + 1, 256)
    for is_cut, group in groupby(files, lambda file: len(files) < _MANY_FILES or _is_large(file)):
        if not is_cut:
            tasks += batched(list(group), per_task)
            continue
        for file in group:
            if source := file.read_samples(faults):
                description.sources.setdefault(source.path, source)
                tasks += _cut(source.samples, with_media)
    return tasks


def _is_large(file: NamedFile) -> bool:
    return os.path.isfile(file.path) and file.path.stat().st_size > _LARGE_FILE_BYTES  # noqa: PTH113


def _cut(samples: StoredSamples | None, with_media: bool) -> Iterator[StoredSamples]:
    if samples:
        with_media_most = min(len(samples) // _TASKS_WANTED + 1, _MOST_SAMPLES_WITH_MEDIA)
        yield from samples.split(_TASK_BYTES, with_media_most if with_media else _MOST_SAMPLES)
