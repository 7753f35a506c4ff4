"""Write datasets in any format that has a writer: one split or several, whole or not at all."""

import os
import pkgutil
from collections import Counter, deque
from collections.abc import Generator, Iterable, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, NamedTuple

from dsdlkit.errors import DataError, UsageError
from dsdlkit.formats.registry import FORMATS, WRITABLE, format_named, open_source
from dsdlkit.formats.writer import WITHOUT_PHOTOS, Output, Writer, folder_name, safe_path
from dsdlkit.model.classes import unique_names
from dsdlkit.model.dataset import Dataset
from dsdlkit.model.media import Media, reading_ahead
from dsdlkit.model.records import Listed, Records
from dsdlkit.model.sample import Sample
from dsdlkit.model.tasks import Form, Task
from dsdlkit.outputs import own_folder, real_path, refuse_to_replace
from dsdlkit.parallel import Workers, batched
from dsdlkit.storage import MissingFileError, OutsideRootError, local_only
from dsdlkit.text import listing, plural, printable

LEFT_OUT = "left-out.txt"
_MOST_PER_BATCH = 32
_FEWEST_BATCHES = 64
_WAYS_TO_THE_PHOTOS = {
    "media_root": "where the images are with --media-root",
    "masks": "where their masks are with --masks",
}


@dataclass(frozen=True, slots=True)
class Loss:
    """Something that the target does not hold as the source did."""

    what: str
    amount: int
    images: int
    first_image: str

    def __str__(self) -> str:
        others = f" and {plural(self.images - 1, 'more image')}" if self.images > 1 else ""
        return f"{self.what}: {self.amount:,}, in {self.first_image}{others}"


@dataclass(frozen=True, slots=True)
class Conversion:
    """What `convert` wrote."""

    path: Path
    """The entry file of a DSDL dataset of one split, or else the folder."""
    task: Task
    form: Form
    samples: int
    classes: int
    losses: tuple[Loss, ...]
    notes: tuple[str, ...]
    """What was left out of the dataset as a whole."""
    splits: Mapping[str, int]
    """The samples in each, if several were written."""
    left_out: tuple[str, ...]
    """Each invalid sample that was skipped, with the reason."""


@dataclass(frozen=True, kw_only=True)
class Saving:
    """How to write. A field is named after its option of `convert`."""

    target: Path
    format: str = "dsdl"
    task: Task | None = None
    form: Form | None = None
    images: Literal["link", "copy", "none"] = "copy"
    follow_links: bool = False
    overwrite: bool = False
    train_ids: bool = False
    skip_invalid: bool = False
    keeps_invalid: bool = False
    """Whether a sample that has `faults`, or that cannot be written anew, is copied as it is."""
    workers: Workers
    command: str = "convert"

    @cached_property
    def writer(self) -> type[Writer]:
        if (name := format_named(self.format).writer) is None:
            hint = f"these can be written: {listing(list(WRITABLE), len(WRITABLE))}"
            raise UsageError(f"`{self.format}` can only be read", hint=hint)
        if self.train_ids and self.format != "masks":
            raise UsageError("--train-ids goes with --to masks")
        name = "dsdlkit.formats.masks.folder:TrainIdsWriter" if self.train_ids else name
        writer: type[Writer] = pkgutil.resolve_name(name)
        if self.task and writer.tasks and self.task not in writer.tasks:
            tasks = " or ".join(writer.tasks)
            raise UsageError(f"`{self.format}` holds {tasks} segmentation, not {self.task}")
        if self.form and self.form not in writer.forms:
            raise UsageError(f"`{self.format}` has no {self.form} form")
        return writer

    def save(
        self,
        splits: Sequence[Dataset],
        inputs: Iterable[str | os.PathLike[str]] = (),
        left_out: Sequence[str] = (),
    ) -> Conversion:
        """Several `splits` have the same classes, and each a name."""
        target, origins = local_only(self.target), [each.origin for each in splits]
        planned = list(map(self._planned, splits))
        if not any(dataset for dataset, _ in planned):
            if left_out:
                raise DataError(f"every sample is invalid, as is {left_out[-1]}")
            raise UsageError("this has no images", file=origins[0].location)
        for origin in origins:
            _refuse_to_join(target, origin.inputs)
            for file in () if self.follow_links else origin.files:
                file.refuse_outside_link()
        read = (each for origin in origins for each in (origin.location, *origin.inputs) if each)
        tally = _Tally(list(left_out))
        with own_folder(target, self.command, [*inputs, *read], overwrite=self.overwrite) as folder:
            # Emptied splits go first, since the last one writes the files that all share.
            emptied = [each for each in planned if left_out and not each[0]]
            planned = [each for each in planned if each[0] or not left_out]
            writers = self._writers([*emptied, *planned], folder)
            for writer, (dataset, _) in zip(writers[len(emptied) :], planned, strict=True):
                self._write(writer, dataset, tally)
            tally.uncarried += (f"the whole split `{each.origin.split}`" for each, _ in emptied)
            if tally.left_out:
                if not tally.samples.total():
                    raise DataError(f"every sample is invalid, as is {tally.left_out[0]}")
                lines = "".join(f"{printable(line)}\n" for line in tally.left_out)
                Output(folder, "none", False).write(LEFT_OUT, lines.encode())
        first, is_one = writers[0], len(writers) == 1
        notes = list(dict.fromkeys(note for origin in origins for note in origin.notes))
        if uncarried := list(dict.fromkeys(tally.uncarried)):
            notes.append(f"left out {listing(uncarried, most=20)}")
        return Conversion(
            target / first.entry_file if is_one else target,
            first.dataset.task,
            first.form,
            tally.samples.total(),
            first.class_count,
            tuple(tally.losses.values()),
            tuple(notes),
            {} if is_one else {each.split: tally.samples[each.split] for each in writers},
            tuple(tally.left_out),
        )

    def _planned(self, dataset: Dataset) -> tuple[Dataset, type[Writer]]:
        """A dataset with the task and the classes that will be written, and its kind of writer."""
        writer = self.writer
        is_own = self.task in (None, dataset.task) and self.form in (None, dataset.form)
        if self.format == "dsdl" and dataset.struct and is_own:
            return dataset, pkgutil.resolve_name("dsdlkit.formats.dsdl.writer:OwnStructWriter")
        wanted = () if dataset.task in writer.tasks else writer.tasks
        dataset = open_source(dataset, task=self.task or wanted)
        if self.train_ids and (gaps := [c.name for c in dataset.categories if c.placeholder]):
            dataset = dataset.remap(dict.fromkeys(gaps))
        return dataset.scored_only() if writer.only_scored else dataset, writer

    def _writers(self, planned: list[tuple[Dataset, type[Writer]]], folder: Path) -> list[Writer]:
        names = [folder_name(dataset.origin.split) for dataset, _ in planned]
        if unique_names(names, ignore_case=True) != names:
            raise UsageError(f"the splits {listing(names)} cannot each have a folder of its name")
        writers = []
        for name, (dataset, kind) in zip(names, planned, strict=True):
            if self.form == "polygon" and dataset.task == "semantic":
                raise UsageError("semantic segmentation has no polygon form, for it has no objects")
            form = self.form or (dataset.form if dataset.form in kind.forms else kind.forms[0])
            is_apart = len(names) > 1 and kind.splits_go == "apart"
            output = Output(folder / name if is_apart else folder, self.images, self.follow_links)
            splits = [name] if is_apart else names
            writers.append(kind(replace(dataset, records=Listed(())), form, output, splits))
        return writers

    def _write(self, writer: Writer, dataset: Dataset, tally: "_Tally") -> None:
        replaced = self.target if self.target.exists() else None
        job = _Job(writer, replaced, self.skip_invalid, self.keeps_invalid)
        is_pooled = writer.splits_go == "pooled" and len(writer.splits) > 1
        batches = _batches(dataset, is_pooled, tally.pool if is_pooled else {})
        # Closing stops the workers, which must not outlive the folder that they write to.
        with closing(tally.results(self.workers, job, batches)) as results:
            uncarried = writer.finish(results)
            deque(results, maxlen=0)
        if dataset.origin.has_instances and dataset.task == "semantic" and not self.task:
            tally.uncarried.append("the instances")
        tally.uncarried += [*uncarried, *(() if writer.keeps_all else dataset.origin.uncarried)]
        tally.uncarried += ["the classes' ids"] * dataset.origin.has_lost_ids


def _refuse_to_join(target: Path, inputs: Iterable[Path]) -> None:
    for folder in inputs:
        if real_path(target).is_relative_to(real_path(folder)):
            raise UsageError(
                f"the target would be read as a part of the source, since it is in {folder}",
                file=target,
                hint="name a folder outside that one",
            )


class _Batch(NamedTuple):
    records: Records
    names: Sequence[str]
    stems: Sequence[str]
    """For each one's files."""
    repeats: Sequence[bool]
    """Whether an earlier split has had it, and has written those files."""


def _batches(dataset: Dataset, is_pooled: bool, pool: dict[object, str]) -> list[_Batch]:
    """`pool` has the stem of each sample of the earlier splits, and is given those of this one."""
    heads, records = dataset.heads, dataset.records.whole()
    keys = [(is_pooled and head.identity) or object() for head in heads]
    repeats = [key in pool for key in keys]
    wishes = (safe_path(h.name) for h, key in zip(heads, keys, strict=True) if key not in pool)
    fresh = iter(unique_names([*pool.values(), *wishes], ignore_case=True)[len(pool) :])
    stems = [pool.get(key) or next(fresh) for key in keys]
    pool |= zip(keys, stems, strict=True)
    size = max(1, min(_MOST_PER_BATCH, len(heads) // _FEWEST_BATCHES))
    columns = (batched(each, size) for each in ([head.name for head in heads], stems, repeats))
    return list(map(_Batch, records.chunks(size), *columns))


class _Written(NamedTuple):
    name: str
    losses: Counter[str]
    result: Any
    """None if the sample was left out."""
    error: DataError | None = None


@dataclass(frozen=True, slots=True)
class _Job:
    """What a worker does with each batch."""

    writer: Writer
    replaced: Path | None
    """The folder that is about to go, so that nothing may be read from it."""
    skips_invalid: bool
    keeps_invalid: bool

    def __call__(self, batch: _Batch) -> list[_Written]:
        samples = batch.records.each_or_error() if self.skips_invalid else batch.records
        read = reading_ahead(samples, lambda s: self._files(s) if isinstance(s, Sample) else ())
        return list(map(self._written, read, *batch[1:]))

    def _written(
        self, sample: Sample | DataError, name: str, stem: str, is_repeat: bool
    ) -> _Written:
        if isinstance(sample, DataError):
            return _Written(name, Counter(), None, sample)
        if is_repeat:
            return _Written(name, Counter(), stem)
        try:
            with self.writer.output.undone_on_error():
                named = sample if sample.name == name else sample.but(name=name)
                losses, result = self._convert(named, stem)
                if stem != name and not self.writer.keeps_all:
                    losses["samples renamed, since the name was taken or unsafe"] = 1
                return _Written(name, losses, result)
        except DataError as error:
            if not self.skips_invalid:
                raise
            return _Written(name, Counter(), None, error)

    def _files(self, sample: Sample) -> list[Media | None]:
        return [None if self.writer.output.images == "none" else sample.image, *sample.map_files()]

    def _convert(self, sample: Sample, stem: str) -> tuple[Counter[str], Any]:
        if self.replaced:
            for file in sample.files():
                with suppress(OutsideRootError):  # Whatever reads it reports that.
                    refuse_to_replace(self.replaced, [file.name])
        try:
            for read in filter(None, (*self._files(sample), sample.sidecar)):
                if not self.keeps_invalid or read.is_there:
                    self.writer.output.admit(read)
            return (self._added_or_kept if self.keeps_invalid else self.writer.add)(sample, stem)
        except MissingFileError as error:
            if sample.image and error.file == sample.image.name:
                known = FORMATS.get(self.writer.dataset.origin.format)
                heeded = known.options if known else ()
                ways = [way for option, way in _WAYS_TO_THE_PHOTOS.items() if option in heeded]
                error.message = "the image does not exist"
                error.hint = f"say {' and '.join(ways)}, or " * bool(ways) + WITHOUT_PHOTOS
            raise

    def _added_or_kept(self, sample: Sample, stem: str) -> tuple[Counter[str], Any]:
        if not (sample.faults or self.writer.keeps_all):
            try:
                with self.writer.output.undone_on_error():
                    return self.writer.add(sample, stem)
            except DataError as error:
                sample = sample.but(faults=[error])
        return Counter(), self.writer.keep(sample, stem)


@dataclass
class _Tally:
    left_out: list[str]
    samples: Counter[str] = field(default_factory=Counter)
    losses: dict[str, Loss] = field(default_factory=dict)
    uncarried: list[str] = field(default_factory=list)
    pool: dict[object, str] = field(default_factory=dict)

    def results(
        self, workers: Workers, job: _Job, batches: list[_Batch]
    ) -> Generator[Any, None, None]:
        """Pass on what the writer needs, and keep the rest."""
        split = job.writer.split
        for name, losses, result, error in (w for each in workers.map(job, batches) for w in each):
            for what, amount in losses.items():
                so_far = self.losses.get(what, Loss(what, 0, 0, name))
                self.losses[what] = replace(
                    so_far, amount=so_far.amount + amount, images=so_far.images + 1
                )
            if error:
                self.left_out.append(f"{split}/{name}: {error}")
            if result is not None:
                self.samples[split] += 1
                yield result
