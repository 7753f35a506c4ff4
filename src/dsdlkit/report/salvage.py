"""Opens what a report is of, and reads as much of a broken dataset as can be shown."""

import shlex
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from dsdlkit.errors import DataError, UsageError
from dsdlkit.formats.dsdl.reader import dataset_of, entry_file
from dsdlkit.formats.read_faults import ReadFaults
from dsdlkit.formats.registry import FORMATS, ReadOptions, read_dataset
from dsdlkit.language import Description, Samples, Slot, read_description
from dsdlkit.language.description import StrPath
from dsdlkit.language.faults import Steps
from dsdlkit.language.samples import sample_files
from dsdlkit.language.spec import Role
from dsdlkit.language.translation import validators_of
from dsdlkit.language.types import ANY
from dsdlkit.model.dataset import Dataset, merge
from dsdlkit.model.records import Records
from dsdlkit.model.sample import Sample
from dsdlkit.model.structs import StructRecords
from dsdlkit.model.tasks import Task
from dsdlkit.parallel import Workers
from dsdlkit.storage import local_only
from dsdlkit.validation import Report, validate
from dsdlkit.validation.validating import format_in, splits_in
from dsdlkit_generated.support import pointer

_UNKNOWN = "?"


class ObjectPlace(NamedTuple):
    """Where an object stands in its sample."""

    pointer: str
    unknown_label: str | None
    """What was written for its label, if that is no class."""


@dataclass(frozen=True)
class Source:
    """What a report is of: a DSDL file, some splits of another format, or a `Dataset`."""

    given: Path | Dataset
    format: str | None
    splits: Sequence[str | None]
    task: Task | None
    options: ReadOptions
    follow_links: bool
    media: bool
    """Whether images and maps are to be opened."""
    description: Description | None = None

    @classmethod
    def of(
        cls,
        given: StrPath | Dataset,
        format: str | None,
        split: str | None,
        task: Task | None,
        options: ReadOptions,
        follow_links: bool,
        media: bool,
    ) -> "Source":
        if isinstance(given, Dataset):
            return cls(given, None, [split], None, options, follow_links, media)
        path = local_only(given)
        if (name := format or format_in(path, options)) == "dsdl":
            found = read_description(entry_file(path, split), options.import_dirs, options.schemas)
            return cls(found.path, name, [None], None, options, follow_links, media, found)
        # What such a source's files say gets into the page, even if only in a finding.
        options = replace(options, follow_links=follow_links)
        splits = [split] if split else splits_in(path, name, options)
        return cls(path, name, splits, task, options, follow_links, media)

    @property
    def path(self) -> Path | None:
        return self.given.path if isinstance(self.given, Dataset) else self.given

    @property
    def is_dsdl(self) -> bool:
        return self.description is not None

    @property
    def stated_names(self) -> Sequence[Any]:
        return self.description.stated_names if self.description else ()

    @property
    def inputs(self) -> Iterable[Path]:
        if isinstance(self.given, Dataset):
            return self.given.origin.inputs
        return self.description.sources if self.description else [self.given]

    @property
    def validate_command(self) -> str | None:
        """A report gets passed on, so an absolute path is cut to its last part."""
        if isinstance(self.given, Dataset):
            return None
        words = ["dsdlkit", "validate", self.given.name if self.given.anchor else str(self.given)]
        if self.format and not self.is_dsdl:
            words += ["--from", self.format]
        if len(self.splits) == 1 and self.splits[0]:
            words += ["--split", self.splits[0]]
        return shlex.join(words)

    def validate(self, most_per_kind: int, workers: Workers) -> Report:
        # With a DSDL dataset, the options of other formats are for its predictions.
        heeded = (*FORMATS[self.format].options, "follow_links", "schemas") if self.format else ()
        options = ReadOptions(**{name: getattr(self.options, name) for name in heeded})
        return validate(
            self.given,
            format=self.format,
            split=self.splits[0] if len(self.splits) == 1 else None,
            task=self.task,
            options=options,
            media=self.media,
            fold=False,
            most_per_kind=most_per_kind,
            workers=workers,
        )

    def open(self) -> Dataset:
        """Its splits one after another, but for those that cannot be read at all."""
        if isinstance(self.given, Dataset):
            return self.given
        if self.description:
            if self.description.sample_type in (None, ANY):
                raise UsageError("the type of the samples is not known")
            return open_broken(self.description, replace(self.options, follow_links=True))
        parts, faults = [], ReadFaults(guesses=True)
        options = replace(self.options, things=None, box_only=None, faults=faults)
        for split in self.splits:
            with faults.at(self.given):
                parts.append(
                    read_dataset(self.given, self.format, self.task or "richest", split, options)
                )
        if not parts:
            raise faults.found[-1]
        return merge(parts) if len(parts) > 1 else parts[0]


def open_broken(description: Description, options: ReadOptions) -> Dataset:
    """The faults that turn up on the way are dropped, since validation has listed them."""
    files = sample_files(description, [])
    sources = (
        [description.sources[description.path]]
        if files is None
        else (file.read_samples([]) for file in files)
    )
    runs = [source.samples for source in sources if source and source.samples]
    without_info = replace(description, global_info_type=None)
    return dataset_of(without_info, Samples(description.sample_type or ANY, runs), options)


def sound_samples(records: Records) -> Iterator[Sample | None]:
    """None for each that has to be salvaged."""
    if isinstance(records, StructRecords):
        values = records.values.each_or_none()
        return (None if value is None else records.reader(value) for value in values)
    return (each if isinstance(each, Sample) else None for each in records.each_or_error())


def salvage(one: Records, is_dsdl: bool, follow_links: bool) -> tuple[Sample, list[ObjectPlace]]:
    """The only sample, without its invalid values, and the place of each of its objects."""
    if is_dsdl and isinstance(one, StructRecords):
        return _salvage_value(one, follow_links)
    sample, places = one[0], []
    files = {
        id(f): f and replace(f, follow_links=follow_links)
        for f in (sample.image, *sample.map_files())
    }
    with suppress(DataError):
        for number, each in enumerate(sample.objects or ()):
            steps = each.position if isinstance(each.position, tuple) else ("objects", number)
            places.append(ObjectPlace(pointer(steps), None))
    guarded = {key: files[id(getattr(sample, key))] for key in ("image", "labels", "instances")}
    return sample.but(**guarded), places


def _salvage_value(one: StructRecords, follow_links: bool) -> tuple[Sample, list[ObjectPlace]]:
    roles = one.reader.roles
    if (value := next(one.values.each_or_none())) is None:
        translation, holder = one.values.translation, {"sample": one.values.untyped()[0]}
        check = validators_of(translation.model).validator(translation.root)
        for problem in list(check(holder["sample"])):
            if problem.is_error:
                _blank(holder, "sample", roles.root, problem.path)
        if not isinstance(holder["sample"], dict):
            raise DataError("the sample is not a mapping")
        value = holder["sample"] | dict.fromkeys(roles.extensions)
    positions = [each for kind in roles.objects for each in _objects(value, kind.label)]
    return replace(one.reader, follow_links=follow_links)(value), positions


def _blank(holder: Any, key: str | int, slot: Slot, path: Steps) -> None:
    """Blank the whole field that `path` leads into. A label stays, to be shown as written."""
    inner = (child for child in slot.children if path and child.key in (None, path[0]))
    child = next(inner, None) if slot.kind in (Role.STRUCT, Role.LIST) else None
    if child is not None:
        if holder[key] is not None:
            _blank(holder[key], path[0], child, path[1:])
    elif slot.kind == Role.LABEL and isinstance(holder, dict):
        written = holder.get(key)
        holder[key] = str(written) if isinstance(written, str | int) else _UNKNOWN
    else:
        holder[key] = None


def _objects(sample: Any, label: Slot) -> Iterator[ObjectPlace]:
    """An unknown label is swapped for the first class, so that its object can still be read."""
    for steps, holder in _located(sample, label.steps[:-1], ()):
        if (written := holder.get(label.key)) is not None and label.domain:
            is_known = label.domain.index_of(written) is not None
            holder[label.key] = written if is_known else 1
            yield ObjectPlace(
                pointer(steps[: len(label.scope.steps)]), None if is_known else written
            )


def _located(value: Any, steps: Sequence[str | None], at: Steps) -> Iterator[tuple[Steps, Any]]:
    if value is None:
        return
    if not steps:
        yield at, value
        return
    children = enumerate(value) if steps[0] is None else [(steps[0], value.get(steps[0]))]
    for key, child in children:
        yield from _located(child, steps[1:], (*at, key))
