"""`dsdlkit.validate`: finds what there is to check, checks each, and compares the splits."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from dsdlkit.errors import DataError, UsageError
from dsdlkit.findings import ACROSS_SPLITS, Finding, Rule, rule_named
from dsdlkit.formats.parsing import ends_of
from dsdlkit.formats.read_faults import ReadFaults
from dsdlkit.formats.registry import (
    ReadOptions,
    format_of,
    formats_of,
    read_dataset,
    refuse_idle_options,
    splits_of,
)
from dsdlkit.language.description import Description, StrPath, read_description
from dsdlkit.language.faults import Fault
from dsdlkit.language.samples import data_files
from dsdlkit.language.spec import Spec
from dsdlkit.language.survey import Survey
from dsdlkit.language.templates import template_faults, templates_named
from dsdlkit.model.classes import VoidOption
from dsdlkit.model.tasks import Task
from dsdlkit.parallel import Workers
from dsdlkit.storage import MediaRoot, listing_once, local_only
from dsdlkit.text import plural
from dsdlkit.validation.batches import Context
from dsdlkit.validation.dsdl_check import DsdlCheck
from dsdlkit.validation.outcome import (
    FOLDED_AT,
    Checked,
    FaultLog,
    Report,
    finding_of,
    reading_order,
)
from dsdlkit.validation.rules.repeats import Split, compare_splits

if TYPE_CHECKING:
    from dsdlkit.model.dataset import Dataset
    from dsdlkit.validation.dataset_check import DatasetCheck

Checkable: TypeAlias = "StrPath | Dataset"
IN_MEMORY = "<dataset>"
"""Stands for the file of a dataset that has none."""

_OF_DSDL = re.compile(rb"\$dsdl|\$def\b|sample-type")
_OF_OTHER_FORMATS = re.compile(rb'"(?:images|annotations|categories|category_id|shapes|imagePath)"')
# A choice of codes cannot be found clean while one of these keeps whole files from being checked.
_STOP_CHECKS = {
    Rule.FILE_MISSING,
    Rule.FILE_UNREADABLE,
    Rule.INVALID_SYNTAX,
    Rule.LIMIT_EXCEEDED,
    Rule.IMPORT_MISSING,
    Rule.TYPE_SYNTAX,
    Rule.UNKNOWN_TYPE,
}


def validate(
    paths: "Checkable | Iterable[Checkable]",
    *,
    format: str | None = None,
    split: str | None = None,
    task: Task | None = None,
    options: ReadOptions | None = None,
    media: bool = True,
    media_root: StrPath | None = None,
    import_dirs: Sequence[StrPath] = (),
    schemas: StrPath | None = None,
    template: str | None = None,
    void: VoidOption = None,
    image: str | None = None,
    label_map: str | None = None,
    instance_map: str | None = None,
    select: Iterable[str] = (),
    ignore: Iterable[str] = (),
    fold: bool = True,
    most_per_kind: int | None = None,
    workers: Workers | int | None = None,
) -> Report:
    """Check datasets, or files and folders of any format. Splits are compared with each other.

    What is wrong with the data goes in the report. `DsdlkitError` is raised only if the check
    cannot be made, because a path does not exist, say, or the storage fails.

    A keyword that `options` has too overrides it. Without `fold`, repeats are listed one by one:
    all of them, or up to `most_per_kind`.
    """
    stated: dict[str, Any] = {"media_root": media_root, "schemas": schemas, "void": void}
    stated |= {"image": image, "label_map": label_map, "instance_map": instance_map}
    stated["import_dirs"] = list(map(Path, import_dirs)) or None
    stated = {name: value for name, value in stated.items() if value is not None}
    # These two say how a dataset is to be used, which changes nothing of what it is.
    options = replace(options or ReadOptions(), **stated, things=None, box_only=None)
    is_one = isinstance(paths, str | os.PathLike) or hasattr(paths, "records")
    targets = _Targets([paths] if is_one else paths, format, split, options)  # type: ignore[arg-type,list-item]
    selected = set(map(rule_named, select))
    rules = (selected | _STOP_CHECKS if selected else set(Rule)) - set(map(rule_named, ignore))
    if template is not None:
        templates_named(template, *Spec.all_in(options.schemas))
        if targets.others:
            raise UsageError("--template applies only to DSDL files")
    if media and options.media_root is not None:
        MediaRoot(options.media_root).require_root()

    most, pool = most_per_kind or (FOLDED_AT if fold else None), Workers.of(workers)
    context = Context(
        media, Rule.DUPLICATE_IMAGE in rules, most, void=options.void, binary=options.binary
    )
    files, findings, counts = list[Checked](), list[Finding](), Counter[Rule]()
    splits: list[Split] = []
    checks: Iterable[DsdlCheck | DatasetCheck] = _dsdl_checks(targets, context, template)
    for check in chain(checks, _other_checks(targets, context, task)):
        checked = check.run(pool)
        if check.split:
            by_looks = Rule.IMAGE_IN_SEVERAL_SPLITS in rules
            compare_splits(check.split, splits, check.log, by_looks=by_looks)
            splits.append(check.split)
        files.append(_noting_hidden(checked, check.log.counts(), rules))
        listed = [each for each in check.log.listed(fold=fold) if each[0].rule in rules]
        findings += (replace(each, dataset=checked.path) for each in check.findings(listed))
        counts += check.log.counts()

    unseen = FaultLog(most)
    unseen.add_each(fault for fault in targets.faults if fault.rule in rules)
    whole_files = (finding_of(*each, str(each[0].place.file)) for each in unseen.listed(fold=False))
    findings += sorted(whole_files, key=reading_order)
    counts += unseen.counts()
    for rule in ACROSS_SPLITS:
        findings = _at_most(most, rule, findings)
    findings.sort(key=lambda finding: finding.severity != "error")
    shown = {rule.code: count for rule, count in counts.items() if rule in rules}
    return Report(files, findings, dict(sorted(shown.items())))


def _dsdl_checks(targets: "_Targets", common: Context, template: str | None) -> Iterator[DsdlCheck]:
    options, reported = targets.options, set[Fault]()
    for target, description in targets.read():
        root = MediaRoot(target.path.parent if options.media_root is None else options.media_root)
        context = replace(common, root=root, settings=description.settings, meanings={})
        check = DsdlCheck(description, context, options, target.is_chosen)
        # Splits share their libraries, whose faults are worth saying once.
        check.log.add_each(fault for fault in description.faults if fault not in reported)
        reported.update(description.faults)
        check.log.add_each(template_faults(description, template))
        yield check


def _other_checks(
    targets: "_Targets", context: Context, task: Task | None
) -> Iterator["DatasetCheck"]:
    reported = set[tuple[str, object]]()
    for dataset, unchecked in targets.others:
        from dsdlkit.validation.dataset_check import DatasetCheck, log_errors

        faults = ReadFaults(guesses=True)
        if dataset is None:
            with faults.at(unchecked.path):
                options = replace(targets.options, faults=faults)
                dataset = read_dataset(
                    unchecked.path, unchecked.format, task or "richest", unchecked.split, options
                )
        check = DatasetCheck(dataset, unchecked, context)
        # Splits share their class list, whose faults are worth saying once.
        log_errors(check.log, [e for e in faults.found if (str(e), e.position) not in reported])
        reported.update((str(error), error.position) for error in faults.found)
        dataset = None  # The check lets go of it once it is done.
        yield check


def _noting_hidden(checked: Checked, counts: Counter[Rule], rules: set[Rule]) -> Checked:
    hidden = sum(n for rule, n in counts.items() if rule.severity == "error" and rule not in rules)
    note = f"the choice of codes leaves out {plural(hidden, 'error')}"
    return replace(checked, notes=(*checked.notes, note)) if hidden else checked


def _at_most(most: int | None, rule: Rule, findings: list[Finding]) -> list[Finding]:
    """Fold a rule's findings across files. Each file's first is kept before any file's second."""
    earlier = Counter[str]()
    ranked = []
    for position, finding in enumerate(findings):
        if finding.code == rule.code:
            ranked.append((earlier[finding.file], position))
            earlier[finding.file] += 1
    positions = [position for _, position in sorted(ranked)]
    if most is None or len(positions) <= most:
        return findings
    last, dropped = max(positions[:most]), set(positions[most:])
    repeats = findings[last].repeats + sum(1 + findings[each].repeats for each in dropped)
    return [
        replace(finding, repeats=repeats) if position == last else finding
        for position, finding in enumerate(findings)
        if position not in dropped
    ]


class _Target(NamedTuple):
    path: Path
    folder: Path | None = None
    """The named folder that it was found in. None if it was named itself."""
    is_chosen: bool = True
    """Whether the user meant just this one: it was named, or is its folder's only dataset."""


class _Targets:
    def __init__(
        self,
        paths: Iterable[Checkable],
        format: str | None,
        split: str | None,
        options: ReadOptions,
    ) -> None:
        self.options = options
        self.others: list[tuple[Dataset | None, Checked]] = []
        """What is not a DSDL file: each dataset, and each split that is yet to be read."""
        self.faults: list[Fault] = []
        """On what could not be looked into."""
        self._surveys: dict[Path, Survey] = {}
        self._first: list[_Target] = []
        self._libraries: list[_Target] = []
        for given in paths:
            if not isinstance(given, str | os.PathLike):
                origin = read_dataset(given, None, None, split, options).origin
                place = Checked(origin.location or IN_MEMORY, None, None)
                self.others.append(
                    (given, replace(place, format=origin.format, split=origin.split))
                )
                continue
            path = local_only(given)
            refuse_idle_options(name := format or format_in(path, options), options)
            if name != "dsdl":
                notes = () if format else (f"read as `{name}`, the one format that fits",)
                for each in [split] if split else splits_in(path, name, options):
                    place = Checked(str(path), None, None, notes, format=name, split=each)
                    self.others.append((None, place))
                    notes = ()
                continue
            if split:
                from dsdlkit.formats.dsdl.reader import entry_file

                path = entry_file(path, split)
            if not os.path.isdir(path):  # noqa: PTH112 (unlike Path.is_dir, this never raises)
                self._first.append(_Target(path))
                continue
            survey = self._surveys[path] = Survey.of(path)
            is_alone = len(survey.datasets) == 1
            self._first += (_Target(each, path, is_alone) for each in survey.datasets)
            self._libraries += (_Target(each, path, False) for each in survey.libraries)
            self.faults += survey.faults
        if not (self._first or self._surveys or self.others):
            raise UsageError("there is nothing to validate: no path was given")
        self.faults = list(dict.fromkeys(self.faults))

    def read(self) -> Iterator[tuple[_Target, Description]]:
        """Each file once. A folder's libraries come last, and only if nothing has used them."""
        waiting = {os.path.realpath(target.path): target for target in self._libraries}
        names = {target.path.name for target in self._libraries}
        unused = (target for real, target in list(waiting.items()) if real in waiting)
        read, foreign = set[tuple[str, str]](), set[str]()
        for target in chain(self._first, unused):
            # A file that is linked into two folders takes other samples and media in each.
            real, home = os.path.realpath(target.path), os.path.realpath(target.path.parent)
            if (real, home) in read:
                continue
            description = read_description(
                target.path, self.options.import_dirs, self.options.schemas
            )
            if target.folder and description.is_foreign:
                foreign.add(real)
                continue
            read.add((real, home))
            for library in map(os.path.realpath, description.libraries):
                waiting.pop(library, None)
            # A file of samples may have a header that makes it look like a library.
            for file in data_files(description) if waiting else ():
                if file.name in names:
                    waiting.pop(os.path.realpath(file), None)
            yield target, description
        for folder, survey in self._surveys.items():
            if foreign.issuperset(map(os.path.realpath, survey.datasets + survey.libraries)):
                raise _no_dsdl(folder, survey)


@listing_once()
def format_in(path: Path, options: ReadOptions) -> str:
    """What fits no other format is taken for DSDL, whose findings then say what is wrong."""
    if os.path.isfile(path):  # noqa: PTH113 (unlike Path.is_file, this never raises)
        with suppress(DataError):
            ends = ends_of(path)
            is_bare_json = path.suffix.lower() == ".json" and not _OF_OTHER_FORMATS.search(ends)
            if is_bare_json or _OF_DSDL.search(ends):
                return "dsdl"
    is_there = os.path.exists(path)  # noqa: PTH110 (unlike Path.exists, this never raises)
    return format_of(path, options) if is_there and formats_of(path, options) else "dsdl"


def splits_in(path: Path, format: str, options: ReadOptions) -> Sequence[str | None]:
    with suppress(DataError):  # Reading it reports that.
        return splits_of(path, format, replace(options, faults=ReadFaults())) or [None]
    return [None]


def _no_dsdl(folder: Path, survey: Survey) -> UsageError:
    doubts = (f"{fault.place.file}: {fault.message}" for fault in survey.faults)
    hint = next(doubts, "looked at every YAML and JSON file for `$dsdl-version` and `sample-type`")
    return UsageError(
        "no DSDL file is in this folder, and it fits no other format", file=folder, hint=hint
    )
