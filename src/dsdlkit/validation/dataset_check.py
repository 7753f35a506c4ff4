"""The validation of a `Dataset`, of any format or built in Python, by the rules that DSDL gets.

Its `Sample`s are given a struct, so that they fall into columns as the samples of a file do.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from operator import attrgetter
from pathlib import Path
from typing import Any, cast

from dsdlkit.errors import DataError, Position
from dsdlkit.findings import Excerpt, Finding, Rule
from dsdlkit.formats.read_faults import excerpts_of
from dsdlkit.language.domains import Domain
from dsdlkit.language.faults import Fault, Place
from dsdlkit.language.roles import ObjectFields, Roles
from dsdlkit.language.spec import STANDARD, Role
from dsdlkit.language.types import Field, FieldType, ListType, Slot, StructType, Type
from dsdlkit.maps.runs import Plane
from dsdlkit.model.dataset import Dataset
from dsdlkit.model.labels import Encoding
from dsdlkit.model.maps import Maps, Table
from dsdlkit.model.media import Media
from dsdlkit.model.records import Records
from dsdlkit.model.sample import LazyObjects, Sample
from dsdlkit.parallel import Workers, collector_paused
from dsdlkit.validation.batches import Batch, Context, FieldColumn, FieldValue, Places
from dsdlkit.validation.checking import Observations
from dsdlkit.validation.outcome import Checked, FaultLog, finding_of, reading_order
from dsdlkit.validation.rules.repeats import Split
from dsdlkit_generated.support import pointer

_WHOLE = Place(Path())
_TASKS_WANTED = 64
_MOST_IN_MEMORY, _MOST_WITH_MEDIA, _MOST_SAMPLES = 8, 64, 1024
_BATCH_OBJECTS = 300
"""As many as fit a core's own cache. The cache that cores share can make them twice as slow."""


@dataclass(frozen=True, slots=True, kw_only=True)
class _Reported(Fault):
    """A reader's fault, which knows its own file."""

    error: DataError


def log_errors(log: FaultLog, errors: Sequence[DataError], place: Place = _WHOLE) -> None:
    for error in errors:
        rule = Rule(error.code or Rule.INVALID_VALUE.code)
        # Repeats of one mistake differ in little but their numbers, and a class may be a number.
        topic = error.message if rule is Rule.UNKNOWN_LABEL else re.sub(r"\d+", "", error.message)
        fault = _Reported(rule, error.message, place, error.hint, fix=error.fix, error=error)
        log.add(rule, topic, 1, [fault])


class DatasetCheck:
    def __init__(self, dataset: Dataset | None, unchecked: Checked, context: Context) -> None:
        """Without a dataset there are only the faults that kept it from being read."""
        self.dataset, self._checked = dataset, unchecked
        self.context = replace(context, format=unchecked.format)
        self.log = FaultLog(context.most_per_kind)
        self.split: Split | None = None

    def run(self, workers: Workers) -> Checked:
        try:
            if self.dataset is not None:
                return self._run(self.dataset, workers)
        except DataError as error:  # A filter or a generator, which runs now, met a bad sample.
            log_errors(self.log, [error])
        notes = *self._checked.notes, "its content could not be checked"
        return replace(self._checked, notes=notes)

    def _run(self, dataset: Dataset, workers: Workers) -> Checked:
        count, seen = len(dataset), Observations(self.log)
        domain, origin, struct = _domain_of(dataset), dataset.origin, dataset.struct
        meanings = {domain.name: (dataset.classes, dataset.classes.encoding())}
        context = replace(
            self.context, settings=struct.settings if struct else {}, meanings=meanings
        )
        has_files = bool(origin.location or origin.inputs)
        most = _MOST_WITH_MEDIA if context.opens_files else _MOST_SAMPLES
        size = min(count // _TASKS_WANTED + 1, most if has_files else _MOST_IN_MEMORY)
        tasks = list(zip(range(0, count, size), dataset.records.chunks(size), strict=True))
        for part in workers.map(partial(_check_chunk, _roles_in(domain), context), tasks):
            seen.merge(part)
        if not count and not self.log.kinds:
            self.log.add_each([Fault(Rule.NO_SAMPLES, "the dataset has no samples", _WHOLE)])
        images = seen.check_whole([domain], context, lambda at: at.sample or 0, workers)
        path, split = self._checked.path, self._checked.split
        name = f"the split `{split}`" if split else path
        self.split = Split(name, Path(path), split, True, frozenset(), [domain], "", images)
        notes = [*self._checked.notes, *origin.notes, *context.notes(has_files)]
        notes += [f"no mask was checked: {dataset.refusal.message}"] if dataset.refusal else []
        return replace(self._checked, samples=count, notes=tuple(notes))

    def findings(self, listed: list[tuple[Fault, int]]) -> list[Finding]:
        """Only now is each fault's sample asked where it is written."""
        sample_at = lru_cache(maxsize=64)(lambda n: self.dataset and self.dataset.records[n])
        places = [_written_at(fault, sample_at) for fault, _ in listed]
        sample_at.cache_clear()
        self.dataset = None  # It may hold the whole text of a file that is about to be read again.
        excerpts = excerpts_of((file, position) for file, position in places if file and position)
        found = []
        for (fault, repeats), (file, position) in zip(listed, places, strict=True):
            place, file = cast(Place, fault.place), file or self._checked.path
            at: Excerpt | str = excerpts.get((file, position), file) if position else file
            if at == file and isinstance(fault, _Reported) and fault.error.line:
                at = Excerpt(file, fault.error.line, fault.error.column or 1, "", "", "")
            steps = pointer(position if isinstance(position, tuple) else place.steps)
            finding = finding_of(fault, repeats, at, place.sample, steps or None)
            found.append(replace(finding, split=self._checked.split))
        return sorted(found, key=reading_order)


def _written_at(
    fault: Fault, sample_at: Callable[[int], Any]
) -> tuple[str | None, Position | None]:
    """A sample that no file lists goes by its own files."""
    if isinstance(fault, _Reported):
        # A file that could not be parsed may be any on this machine, so it is not quoted.
        line = fault.error.line if fault.rule is not Rule.INVALID_SYNTAX else None
        return fault.error.file, fault.error.position or line
    if (place := cast(Place, fault.place)).sample is None:
        return None, None
    sample = sample_at(place.sample)
    files = (each.name for each in (*sample.map_files(), sample.image) if each and each.root)
    key, number, *_ = *place.steps, "", ""
    own = isinstance(number, int) and getattr(sample, str(key))[number].position
    position = own or sample.positions.get(str(key)) or sample.positions.get("image")
    return sample.file or next(files, None), position


def _domain_of(dataset: Dataset) -> Domain:
    """Only a panoptic dataset has classes that must have no instances."""
    classes, own = dataset.classes, dataset.struct and dataset.struct.domain
    has_kinds = own.is_panoptic if own else dataset.task == "panoptic"
    labels = range(1, len(classes) + 1) if has_kinds else ()
    things = frozenset(label for label in labels if classes.is_thing[label])
    name, stuff = own.name if own else "the dataset", frozenset(labels) - things
    name = f"the split `{dataset.origin.split}`" if dataset.origin.split and not own else name
    return Domain(name, tuple(classes), things, stuff, (), _WHOLE, STANDARD)


def _roles_in(domain: Domain) -> Roles:
    """The struct of a `Sample`, with its own names for the fields that the rules look at."""

    def of(role: Role, **arguments: Any) -> Type:
        name = next(name for name, each in STANDARD.roles.items() if each is role)
        return FieldType(name, tuple(arguments.items()), STANDARD)

    def struct(**fields: Type) -> Type:
        return StructType("Sample", tuple(Field(*each, True) for each in fields.items()), STANDARD)

    rle = struct(size=of(Role.SHAPE), counts=of(Role.TEXT))
    each_object = struct(
        label=of(Role.LABEL, dom=domain),
        polygon=of(Role.POLYGON),
        mask=rle,
        bbox=of(Role.BOX, mode="xywh"),
    )
    sample = struct(
        image=of(Role.IMAGE),
        size=of(Role.SHAPE),
        labels=of(Role.LABEL_MAP, dom=domain),
        instances=of(Role.INSTANCE_MAP),
        objects=ListType(each_object, Role.LIST, STANDARD),
        segments=ListType(struct(mask=rle), Role.LIST, STANDARD),
    )
    roles = Roles(root := Slot.of(sample))
    # Unlike a struct, a sample may have objects beside an instance map.
    roles.drawn = roles.objects = list(map(ObjectFields.beside, root.find(Role.LABEL)))
    return roles


@collector_paused()  # Until the samples are gone again.
def _check_chunk(roles: Roles, context: Context, task: tuple[int, Records]) -> Observations:
    (first, records), seen = task, Observations(FaultLog(context.most_per_kind))
    for read in _in_batches(records.map(_with_lists).each_or_error()):
        _check_batch(roles, context, first, read, seen)
        first += len(read)
    return seen


def _in_batches(samples: Iterable[Sample | DataError]) -> Iterator[list[Sample | DataError]]:
    batch, objects = list[Sample | DataError](), 0
    for sample in samples:
        batch.append(sample)
        objects += 0 if isinstance(sample, DataError) else len(sample.objects or ())
        if objects >= _BATCH_OBJECTS:
            yield batch
            batch.clear()
            objects = 0
    if batch:
        yield batch


def _check_batch(
    roles: Roles, context: Context, first: int, read: list[Sample | DataError], seen: Observations
) -> None:
    start, samples = replace(_WHOLE, sample=first), list[Sample | None]()
    for number, sample in enumerate(read, start=first):
        errors = [sample] if isinstance(sample, DataError) else sample.faults
        samples.append(None if isinstance(sample, DataError) else sample)
        if errors:
            log_errors(seen.log, errors, replace(_WHOLE, sample=number))
            seen.usage.partly_seen.update(context.meanings)
    seen.sizes_of_files.append((start.file, len(samples)))
    seen.check(batch := _SampleBatch(roles, samples, Places([start]), context, seen.log))
    batch.check_other_details()


def _with_lists(sample: Sample) -> Sample:
    """Objects that are worked out on demand can fail, which is to happen once and now."""
    if LazyObjects not in (type(sample.objects), type(sample.segments)):
        return sample
    objects = None if sample.objects is None else [*iter(sample.objects)]
    return sample.but(objects=objects, segments=[*iter(sample.segments)])


@dataclass(eq=False)
class _SampleBatch(Batch):
    _detailed: set[int] = field(init=False, default_factory=set)

    has_flat_rings = True

    def fields(self, structs: list[Any], key: str) -> list[Any]:
        is_rle = key in ("size", "counts") and not (structs and isinstance(structs[0], Sample))
        return super().fields(structs, key) if is_rle else list(map(attrgetter(key), structs))

    def paths(self, column: FieldColumn) -> list[str]:
        numbers = (column.samples + (self.places[0].sample or 0)).tolist()
        return [
            f"{str(each.root.location).rstrip('/')}/{each.path}"
            if each.root
            else f"the photo of sample {number}"
            for each, number in zip(column.values, numbers, strict=True)
        ]

    def media(self, column: FieldColumn, index: int) -> Media:
        media: Media = column.values[index]
        return media

    def encoding(self, label_map: FieldColumn, index: int, domain: Domain) -> Encoding:
        own: Encoding | None = self.samples[label_map.samples[index]].encoding
        return own or super().encoding(label_map, index, domain)

    def lists_ids(self, label_map: FieldValue) -> bool:
        sample = self.samples[label_map[0].samples[label_map[1]]]
        return bool(sample.segments) and sample.instances is sample.labels

    def check_with_maps(self, label_map: FieldValue, planes: Sequence[Plane], table: Table) -> None:
        sample = self.samples[row := int(label_map[0].samples[label_map[1]])]
        if self.lists_ids(label_map):
            segments = self.columns[self.roles.root.by_key["segments"].children[0]]
            present = set(table.ids.tolist())
            listed = (segments.samples == row).nonzero()[0].tolist()
            bare = [at for at in listed if segments.values[at].id not in present]
            self.report(Rule.ZERO_AREA, segments, bare, "the segment has no pixels in its map")
        has_ids, names = sample.instances is not None, [f.name for f in sample.map_files() if f]
        decoder = partial(sample.encoding.decode, has_ids)
        self._check_details(row, Maps(tuple(planes), tuple(names), decoder, has_ids))

    def check_other_details(self) -> None:
        for row in sorted(set(range(len(self.samples))) - self._detailed):
            self._check_details(row, None)

    def _check_details(self, row: int, maps: Maps | None) -> None:
        """What else the source says of a sample, which may take more of its files."""
        self._detailed.add(row)
        if (sample := self.samples[row]) and sample.details and not sample.stored:
            try:
                errors = sample.details(maps).faults
            except DataError as error:
                errors = [error]
            log_errors(self.log, errors, self.places[row])
