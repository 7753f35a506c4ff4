"""Gathers what the report shows, and writes its folder."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from itertools import accumulate
from pathlib import Path

from dsdlkit.errors import DataError, DsdlkitError, UsageError
from dsdlkit.findings import Rule
from dsdlkit.formats.folders import choose_split
from dsdlkit.formats.registry import ReadOptions
from dsdlkit.language.description import StrPath
from dsdlkit.model.dataset import Dataset
from dsdlkit.model.labels import VOID
from dsdlkit.model.pictures import colours_of
from dsdlkit.model.tasks import Task
from dsdlkit.outputs import own_folder
from dsdlkit.parallel import Workers
from dsdlkit.report import GALLERY_SIZE
from dsdlkit.report.gallery import CardMaker, Job, choose_samples
from dsdlkit.report.listing import Entry, list_samples
from dsdlkit.report.page import Contents, write_page
from dsdlkit.report.salvage import Source, salvage
from dsdlkit.report.scores import WORST_ON_PAGE, Predictions, score_predictions
from dsdlkit.storage import MediaRoot
from dsdlkit.text import plural
from dsdlkit.validation import Report

_FINDINGS_PER_KIND = 250_000


@dataclass(frozen=True, slots=True)
class Written:
    page: Path
    validation: Report
    omissions: list[str]
    """What the report lacks, and why."""
    is_complete: bool
    """False if scores that were asked for, or media behind a link, had to be left out."""


def write_report(
    dataset: StrPath | Dataset,
    output: StrPath,
    *,
    format: str | None = None,
    split: str | None = None,
    task: Task | None = None,
    predictions: Predictions | StrPath | Dataset | None = None,
    options: ReadOptions | None = None,
    gallery: int = GALLERY_SIZE,
    follow_links: bool = False,
    media: bool = True,
    workers: Workers | int | None = None,
) -> Written:
    """Write the report of a dataset of any format, however broken, into the folder `output`."""
    options, workers = options or ReadOptions(), Workers.of(workers)
    source = Source.of(dataset, format, split, task, options, follow_links, media)
    if not isinstance(predictions, Predictions | None):
        predictions = Predictions(predictions)
    if predictions and not media:
        raise UsageError("predictions cannot be scored with --no-media")
    if predictions and len(source.splits) > 1:
        choose_split(list(map(str, source.splits)), None, source.path or Path())
    inputs = [*source.inputs, *(predictions.inputs() if predictions else ())]
    with own_folder(Path(output), "report", inputs) as folder:
        checked = source.validate(_FINDINGS_PER_KIND, workers)
        contents = Contents(source, checked, [Entry()] * checked.samples)
        contents.validation = _as_shown(checked, options.media_root or contents.folder)
        (folder / "samples").mkdir()
        if (opened := _open(contents, source)) is not None:
            _list(contents, opened, workers)
            if predictions:
                with _optional(contents, "The predictions are not scored", DataError):
                    contents.scored = score_predictions(source, opened.task, predictions, workers)
            if media:
                _draw(folder / "samples", contents, opened, gallery, workers)
        write_page(folder, contents)
    lacks_scores = predictions is not None and contents.scored is None
    cards = contents.cards.values()
    is_complete = not (lacks_scores or any(card.has_unfollowed_link for card in cards))
    return Written(Path(output, "index.html"), contents.validation, contents.omissions, is_complete)


def _as_shown(report: Report, media_root: StrPath) -> Report:
    """Samples are numbered across the splits, as in the gallery."""
    counts = accumulate((file.samples or 0 for file in report.files), initial=0)
    firsts = dict(zip((file.split for file in report.files), counts, strict=False))
    # A report gets passed on, so it need not say where the dataset lies on this machine.
    folder = "`" + MediaRoot(media_root).name("x").removesuffix("x")
    findings = [
        replace(
            each,
            message=each.message.replace(folder, "`"),
            sample=None if each.sample is None else firsts[each.split] + each.sample,
        )
        for each in report.findings
    ]
    return replace(report, findings=findings)


@contextmanager
def _optional(contents: Contents, loss: str, *causes: type[DsdlkitError]) -> Iterator[None]:
    try:
        yield
    except causes as error:
        place = f"{contents.relative(error.file)}: " if error.file else ""
        hint = f" ({error.hint})" if error.hint else ""
        contents.omissions.append(f"{loss}: {place}{error.message}{hint}.")


def _open(contents: Contents, source: Source) -> Dataset | None:
    loss = "There are no statistics and no pictures"
    if not source.media:
        contents.omissions.append(f"{loss}, because of --no-media.")
    if Rule.BINARY_MASKS.code in contents.validation.counts:
        contents.omissions.append(f"{loss} until --binary or --void says what 255 means.")
        return None
    if Rule.AMBIGUOUS_DATA.code in contents.validation.counts:
        contents.omissions.append(f"{loss} until an option says how the files are to be read.")
        return None
    with _optional(contents, loss, UsageError, DataError):
        if (dataset := source.open()).refusal:
            raise dataset.refusal
        return dataset
    return None


def _list(contents: Contents, dataset: Dataset, workers: Workers) -> None:
    """A sample whose maps and image differ in size would be miscounted."""
    checked, repeated = contents.validation, set[int]()
    if len(checked.files) > 1:  # One split may list another's samples, as trainval does.
        files = [head.identity and head.identity[1:] for head in dataset.heads]
        firsts = {own or at: at for at, own in reversed([*enumerate(files)])}
        repeated = set(range(len(dataset))) - set(firsts.values())
    misfits = {each.sample for each in checked.findings if each.code == Rule.SIZE_MISMATCH.code}
    listed = list_samples(dataset, contents.source, repeated | misfits, workers)
    contents.entries, contents.statistics = listed
    distinct = len(dataset) - len(repeated)
    if contents.source.media and (left_out := distinct - contents.statistics.samples):
        contents.omissions.append(
            f"The statistics leave out {plural(left_out, 'sample')} of {distinct:,}, "
            "whose annotations cannot be counted as they are."
        )


def _draw(folder: Path, contents: Contents, dataset: Dataset, most: int, workers: Workers) -> None:
    salvages, follow_links = contents.source.is_dsdl, contents.source.follow_links
    first_map = None
    with suppress(DataError):
        first = salvage(dataset.records[:1], salvages, follow_links)[0] if dataset else None
        # A palette gives its colours to the stored values.
        values = first.encoding.table.labels.items() if first and first.encoding else ()
        is_plain = all(label in (value, VOID) for value, label in values if value >= 0)
        first_map = first.labels if first and is_plain else None
    contents.colours = colours_of(dataset.classes, first_map)
    contents.categories = dataset.categories
    findings, scored = contents.findings_by_sample, contents.scored
    worst = scored.worst if scored else []
    chosen = choose_samples(contents.entries, most, contents.validation.findings, worst)
    jobs = [
        Job(
            index,
            dataset.records[index : index + 1],
            findings.get(index, []),
            scored.compared(index) if scored else None,
        )
        for index in chosen
    ]
    things = dataset.with_things(contents.source.options.things).classes.is_thing
    compared = frozenset(worst[:WORST_ON_PAGE])
    maker = CardMaker(things, contents.colours, salvages, follow_links, compared)
    for card in workers.map(maker, jobs):
        while card.files:
            name, data = card.files.popitem()
            (folder / name).write_bytes(data)
        contents.cards[card.index] = card
    if undrawn := len(dataset) - len(chosen):
        faulty = len(findings.keys() - set(chosen))
        contents.omissions.append(
            f"{plural(undrawn, 'sample')} of {len(dataset):,} {'is' if undrawn == 1 else 'are'} "
            f"listed but not drawn, {f'{faulty:,}' if faulty else 'none'} with findings. "
            f"For more than {plural(most, 'picture')}, pass --gallery N."
        )
    if linked := sum(card.has_unfollowed_link for card in contents.cards.values()):
        contents.omissions.append(
            f"Media of {plural(linked, 'sample')} are not shown, since links lead outside the "
            "media root. If you trust the dataset, pass --follow-links."
        )
