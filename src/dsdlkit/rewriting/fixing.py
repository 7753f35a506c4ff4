"""`dsdlkit.fix`: write a repaired copy of a dataset, and list every change."""

import tempfile
from collections.abc import Container, Iterator
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Literal, NamedTuple

from dsdlkit.errors import DataError, Safety, UsageError
from dsdlkit.findings import Finding, Rule
from dsdlkit.formats.read_faults import ReadFaults
from dsdlkit.formats.registry import WRITABLE, ReadOptions, format_of
from dsdlkit.formats.saving import Conversion, Saving
from dsdlkit.formats.writer import SKIP_INVALID, source_name
from dsdlkit.language import Domain
from dsdlkit.language.roles import Roles
from dsdlkit.language.spec import StrPath
from dsdlkit.model.classes import unique_names
from dsdlkit.model.dataset import Dataset
from dsdlkit.model.records import Joined, Records
from dsdlkit.model.sample import Sample
from dsdlkit.model.structs import Struct, StructRecords
from dsdlkit.model.tasks import Task
from dsdlkit.parallel import Workers, batched
from dsdlkit.rewriting.conversion import inputs_of, read_dsdl_splits, read_splits
from dsdlkit.rewriting.faulty import BySample, errors_among, findings_in, said, without
from dsdlkit.rewriting.mending import Mender, Plan, Repair, Seen, mended
from dsdlkit.rewriting.mending_dsdl import ValueMender, WrittenRecords, in_todays_spelling, photo_in
from dsdlkit.storage import local_only
from dsdlkit.validation import Report, validate
from dsdlkit.validation.checking import domains_of
from dsdlkit.validation.rules.class_usage import looks_zero_based
from dsdlkit.validation.rules.palettes import TruePalette

_SAMPLES_PER_TASK, _SAMPLES_ON_TRIAL = 16, 256
_TOLD_APART = "named `{}`, to tell it from the others"
# A copy would hold one of the two that clash, or nothing, and so hide the error.
_LOST_IN_A_COPY = {
    each.code for each in (Rule.DUPLICATE_ID, Rule.DUPLICATE_KEY, Rule.LIMIT_EXCEEDED)
}


class Fixed(NamedTuple):
    """What `fix` did. After a dry run, `written` and `validation` are None."""

    changes: tuple[Repair, ...]
    left_out: tuple[str, ...]
    remaining: tuple[str, ...]
    """The errors that nothing repaired, in the source."""
    written: Conversion | None = None
    validation: Report | None = None
    """Of the copy."""

    @property
    def valid(self) -> bool:
        return self.validation.valid if self.validation else not self.remaining


def fix(
    source: StrPath,
    target: StrPath,
    format: str | None = None,
    *,
    unsafe_fixes: bool = False,
    skip_invalid: bool = False,
    dry_run: bool = False,
    split: str | None = None,
    task: Task | None = None,
    options: ReadOptions | None = None,
    images: Literal["link", "copy"] = "copy",
    follow_links: bool = False,
    overwrite: bool = False,
    workers: Workers | int | None = None,
) -> Fixed:
    """The copy has the source's format if dsdlkit writes that, and is DSDL otherwise."""
    if isinstance(source, Dataset):
        raise UsageError("a dataset has been read already", hint="give `fix` its path")
    allowed: tuple[Safety, ...] = ("safe", "unsafe") if unsafe_fixes else ("safe",)
    options, faults = options or ReadOptions(), ReadFaults(mends=allowed)
    format = format or format_of(local_only(source), options)
    lenient = replace(options, faults=faults, follow_links=follow_links)
    if format == "dsdl":
        sources = _read_dsdl(source, split, task, lenient)
    else:
        sources = read_splits(source, format, task or "richest", split, lenient, follow_links)
    saving = Saving(
        target=local_only(target),
        images=images,
        follow_links=follow_links,
        overwrite=overwrite,
        skip_invalid=skip_invalid,
        keeps_invalid=True,
        workers=Workers.of(workers),
        command="fix",
    )
    if format in WRITABLE and all(map(replace(saving, format=format).writer.holds, sources)):
        saving = replace(saving, format=format)
    found = findings_in(sources, options, saving.workers)
    splits = [
        _Split(each, own, saving, options, f" of {each.origin.split}" * (len(sources) > 1))
        for each, own in zip(sources, found, strict=True)
    ]
    _mend(splits, Plan(allowed, needs_boxes=saving.writer.needs_boxes))

    changes = [Repair(e.place, mended(e), e.fix) for e in faults.located() if e.fix in allowed]
    lost = list(map(str, faults.errors()))
    leaks = _leaks(splits) if unsafe_fixes and len(splits) > 1 else [{} for _ in splits]
    outcomes = list(map(_Split.outcome, splits, leaks))
    lost += (line for each in outcomes for line in each.lost)
    if lost and not skip_invalid:
        error = DataError(
            "this cannot be repaired, and a copy has no place for it", hint=SKIP_INVALID
        )
        error.others = list(map(DataError, lost))
        raise error
    done = Fixed(
        tuple(dict.fromkeys(chain(changes, *(each.changes for each in outcomes)))),
        tuple(dict.fromkeys(chain(lost, *(each.left_out for each in outcomes)))),
        tuple(line for each in outcomes for line in each.remaining),
    )
    if dry_run:
        return done
    datasets = [each.dataset for each in outcomes]
    written = saving.save(datasets, inputs_of([source], options), done.left_out)
    # The user has said what the crowds are, which a COCO file has no way to record.
    has_crowds = options.crowds and "crowds" in WRITABLE[saving.format].options
    as_written = ReadOptions(schemas=options.schemas, crowds="keep" if has_crowds else None)
    report = validate(target, format=saving.format, options=as_written, workers=saving.workers)
    return done._replace(left_out=written.left_out, written=written, validation=report)


def _read_dsdl(
    source: StrPath, split: str | None, task: Task | None, options: ReadOptions
) -> list[Dataset]:
    if task or options.things or options.box_only:
        raise UsageError(
            "DSDL keeps its own struct, so --task, --things and --box-only do not apply"
        )
    datasets = []
    for dataset in read_dsdl_splits(source, split, options):
        typed = dataset.records
        assert isinstance(typed, StructRecords)
        records = WrittenRecords(typed.values, range(len(typed)), typed.reader)
        datasets.append(replace(dataset, records=records))
    return datasets


def _mend(splits: "list[_Split]", plan: Plan) -> None:
    """Palettes and numbering are settled for all splits together, so that they go on agreeing."""
    seen = Seen()
    for each in splits:
        seen.merge(each.mend(plan))
    codes = {f.code for each in splits for found in each.found.values() for f in found}
    domains = {
        domain.name: domain
        for each in splits
        if isinstance(records := each.source.records, WrittenRecords)
        for domain in domains_of(records.reader.roles.root)
    }
    palettes = seen.palettes if Rule.PALETTE_REORDERED.code in codes else {}
    pixels = seen.pixels if Rule.ZERO_BASED_LABELS.code in codes else {}
    settled = replace(
        plan,
        palettes={name: TruePalette.among(each) for name, each in palettes.items()},
        pixels_from_0=frozenset(
            n for n in pixels.keys() & domains if looks_zero_based(domains[n], pixels[n])
        ),
        indices_from_0=frozenset(
            n for n in seen.indices.keys() & domains if _counts_from_0(domains[n], seen.indices[n])
        ),
    )
    for each in splits if settled != plan else ():
        each.mend(settled)


def _counts_from_0(domain: Domain, indices: set[int]) -> bool:
    """One stray 0 is no reason to move every label."""
    is_gapless = indices == set(range(len(indices))) and 0 < len(indices) <= len(domain)
    return is_gapless or looks_zero_based(domain, indices)


class _Outcome(NamedTuple):
    dataset: Dataset
    changes: list[Repair]
    left_out: list[str]
    remaining: list[str]
    lost: list[str]
    """The errors that a copy cannot hold."""


@dataclass
class _Split:
    source: Dataset
    found: BySample
    saving: Saving
    options: ReadOptions
    of_split: str
    """What follows a sample's name, where there are several splits."""

    def mend(self, plan: Plan) -> Seen:
        """Learn the changes. They are made anew when the copy is written, so none is held."""
        whole, struct = Mender(plan), self.source.struct
        if struct:
            struct = in_todays_spelling(struct, whole)
            if struct.info and struct.info_root:
                info = replace(struct.info, value=deepcopy(struct.info.value))
                name, roles = "the global information", Roles(struct.info_root)
                struct = replace(
                    struct, info=ValueMender(whole, info, struct, roles, name).mended()
                )
            if self.options.binary:
                whole.may("safe", "the label maps", "1 in place of 255, as --binary says")
        job = _Job(plan, struct, self.of_split)
        self.changes: dict[int | None, list[Repair]] = {None: whole.changes}
        tasks = self.source.records.chunks(_SAMPLES_PER_TASK)
        for task, (changes, seen) in enumerate(self.saving.workers.map(job, tasks)):
            whole.seen.merge(seen)
            self.changes |= {
                n: each for n, each in enumerate(changes, task * _SAMPLES_PER_TASK) if each
            }
        records = self.source.records
        records = _in_place_of(records, records.map(job.sample), self.changes)
        self.mended = replace(self.source, struct=struct, records=records)
        return whole.seen

    @cached_property
    def _errors(self) -> BySample:
        """Those that remain. Where it can, each keeps its place in the source."""
        errors = errors_among(self.found)
        tried = sorted(number for number in errors.keys() & self.changes if number is not None)
        for numbers in batched(tried, _SAMPLES_ON_TRIAL):
            after = errors_among(self._findings_in(self.mended[numbers]))
            for position, number in enumerate(numbers):
                left = after.get(position, [])
                codes = {each.code for each in left} | _LOST_IN_A_COPY
                known = [each for each in errors[number] if each.code in codes]
                errors[number] = known or [replace(each, file="", line=None) for each in left]
        errors[None] = [
            each for each in errors.get(None, ()) if not (each.fix and self.changes[None])
        ]
        return {number: each for number, each in errors.items() if each}

    def _findings_in(self, some: Dataset) -> BySample:
        """A struct's every field is checked only as it is written."""
        if some.struct is None:
            return findings_in([some], None, self.saving.workers)[0]
        with tempfile.TemporaryDirectory() as folder:
            trial = replace(
                self.saving, target=Path(folder, "trial"), images="link", skip_invalid=False
            )
            copy = replace(some, origin=replace(some.origin, location=str(trial.save([some]).path)))
            return findings_in([copy], ReadOptions(schemas=self.options.schemas), trial.workers)[0]

    @cached_property
    def survivors(self) -> list[int]:
        skipped = self._errors if self.saving.skip_invalid else {}
        return [number for number in range(len(self.source)) if number not in skipped]

    def outcome(self, leaks: BySample) -> _Outcome:
        errors, dataset = self._errors, self.mended
        gone = {**leaks, **(errors if self.saving.skip_invalid else {})}
        kept = {n: found for n, found in errors.items() if n is not None and n not in gone}
        is_own_struct = dataset.struct is not None
        is_foreign = self.saving.format != dataset.origin.format
        copied = set(kept)
        if self.saving.writer.may_alter:
            copied |= set(range(len(dataset))) - self.changes.keys()
        if copied and not is_own_struct:
            as_they_are = self.source.records.map(_marked)
            dataset = replace(dataset, records=_in_place_of(dataset.records, as_they_are, copied))
        lost = [
            said(each)
            for number, found in errors.items()
            for each in found
            if number not in gone and (number is None or each.code in _LOST_IN_A_COPY or is_foreign)
        ]
        untouched = gone.keys() - {None} | (set() if is_own_struct else kept.keys())
        rest, reasons = without(dataset, gone)
        changes = [
            c for number, each in self.changes.items() if number not in untouched for c in each
        ]
        changes += () if is_own_struct else self._namesakes(gone)
        remaining = [said(each) for found in kept.values() for each in found]
        return _Outcome(rest, changes, reasons, remaining, lost)

    def _namesakes(self, gone: BySample) -> Iterator[Repair]:
        """The classes and the samples that the copy tells apart by new names."""
        for each in () if self.saving.writer.keeps_namesakes else self.source.categories:
            if (old := source_name(each)) != each.name:
                yield Repair(f"the class `{old}`", _TOLD_APART.format(each.name), "safe")
        heads = [head for number, head in enumerate(self.source.heads) if number not in gone]
        names = unique_names((head.name for head in heads), ignore_case=True)
        for head, name in zip(heads, names, strict=True):
            if name != head.name:
                where = head.image.name if head.image else head.name
                yield Repair(where, _TOLD_APART.format(name), "safe")


def _in_place_of(records: Records, others: Records, numbers: Container[int | None]) -> Records:
    """`records`, with the sample of `others` at some positions."""
    count = len(records)
    return Joined([records, others]).take([n + count * (n in numbers) for n in range(count)])


def _leaks(splits: list[_Split]) -> list[BySample]:
    """Among the samples that stay. A split that is all leak is another name for its twin."""
    photos = [
        replace(e.source, struct=None, records=e.source[e.survivors].records.map(_photo_of))
        for e in splits
    ]
    leaks = []
    for each, found in zip(
        splits, findings_in(photos, None, splits[0].saving.workers, leaks=True), strict=True
    ):
        own: BySample = {
            each.survivors[number]: shared
            for number, findings in found.items()
            if number is not None and (shared := list(filter(_is_leak, findings)))
        }
        leaks.append(own if len(own) < len(each.survivors) else {})
    return leaks


def _photo_of(sample: Sample) -> Sample:
    image = photo_in(sample.stored) if sample.stored else sample.image
    return Sample(sample.name, Mender(Plan(())).found(image) if image else None)


def _is_leak(finding: Finding) -> bool:
    return finding.code == Rule.IMAGE_IN_SEVERAL_SPLITS.code and finding.fix is not None


def _marked(sample: Sample) -> Sample:
    """For the writer, which then copies it as it is."""
    return sample.but(faults=[sample.error("it has an error that cannot be repaired")])


@dataclass(frozen=True)
class _Job:
    plan: Plan
    struct: Struct | None
    of_split: str

    def __call__(self, records: Records) -> tuple[list[list[Repair]], Seen]:
        seen, changes = Seen(), []
        for sample in records.each_or_error():
            mender = Mender(self.plan, seen, only_lists=True)
            if isinstance(sample, Sample):
                self.sample(sample, mender)
            changes.append(mender.changes)
        return changes, seen

    def sample(self, sample: Sample, mender: Mender | None = None) -> Sample:
        mender, name = mender or Mender(self.plan), sample.name + self.of_split
        if not (self.struct and (stored := sample.stored)):
            return mender.sample(sample, name)
        return sample.but(
            stored=ValueMender(mender, stored, self.struct, stored.reader.roles, name).mended()
        )
