"""`dsdlkit.convert`: read every split of some sources, change them as asked, and save them."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from typing import Literal

from dsdlkit.errors import LacksTaskError, UsageError
from dsdlkit.formats.read_faults import ReadFaults
from dsdlkit.formats.registry import ReadOptions, Wanted, read_dataset, splits_of
from dsdlkit.formats.saving import Conversion, Saving
from dsdlkit.language.spec import StrPath
from dsdlkit.model.classes import Classes
from dsdlkit.model.dataset import Dataset, merge
from dsdlkit.model.tasks import Form, Task
from dsdlkit.parallel import Workers
from dsdlkit.rewriting.class_map import ClassMap
from dsdlkit.storage import local_only
from dsdlkit.text import listing


def convert(
    source: StrPath | Dataset | Sequence[StrPath | Dataset],
    target: StrPath,
    from_format: str | None = None,
    to_format: str = "dsdl",
    *,
    task: Task | None = None,
    form: Form | None = None,
    split: str | None = None,
    options: ReadOptions | None = None,
    map_classes: StrPath | Mapping[str, str | None] | None = None,
    scored_only: bool = False,
    train_ids: bool = False,
    split_into: Mapping[str, float] | None = None,
    seed: int = 0,
    skip_invalid: bool = False,
    images: Literal["link", "copy", "none"] = "copy",
    follow_links: bool = False,
    overwrite: bool = False,
    workers: Workers | int | None = None,
) -> Conversion:
    """Write `target` whole or not at all. As DSDL it gets the standard struct for its form."""
    saving = Saving(
        target=local_only(target),
        format=to_format,
        task=task,
        form=form,
        images=images,
        follow_links=follow_links,
        overwrite=overwrite,
        train_ids=train_ids,
        skip_invalid=skip_invalid,
        workers=Workers.of(workers),
    )
    sources = [source] if isinstance(source, str | os.PathLike | Dataset) else list(source)
    options, class_map = options or ReadOptions(), ClassMap.of(map_classes)
    found, left_out = [], list[str]()
    for each in sources:
        is_read = isinstance(each, Dataset)
        faults = ReadFaults()
        lenient = replace(options, faults=faults) if skip_invalid and not is_read else options
        wanted = task or saving.writer.tasks
        own = read_splits(each, from_format, wanted, split, lenient, follow_links)
        if skip_invalid:
            own, reasons = _valid_parts(own, None if is_read else options, saving)
            left_out += dict.fromkeys([*map(str, faults.errors()), *reasons])
        found.append(own)
    splits = _with_one_domain([_pooled(found)] if split_into else _by_name(found))
    splits = [class_map.applied(replace(each, struct=None)) for each in splits]
    splits = [each.scored_only() if scored_only else each for each in splits]
    if split_into:
        splits = list(splits[0].split(split_into, seed=seed, workers=saving.workers).values())
    return saving.save(splits, inputs_of([*sources, map_classes], options), left_out)


def inputs_of(given: Iterable[object], options: ReadOptions) -> list[StrPath]:
    """The files and folders that the user named, which no output may replace."""
    named = (*given, options.class_list, options.masks, options.media_root)
    return [each for each in named if isinstance(each, str | os.PathLike) and os.path.exists(each)]  # noqa: PTH110


def _valid_parts(
    splits: list[Dataset], options: ReadOptions | None, saving: Saving
) -> tuple[list[Dataset], list[str]]:
    """Also gives the reason for each sample that they lack."""
    from dsdlkit.rewriting.faulty import errors_among, findings_in, without

    found = findings_in(splits, options, saving.workers, media=saving.images != "none")
    parts, reasons = zip(*map(without, splits, map(errors_among, found)), strict=True)
    return list(parts), list(chain(*reasons))


def read_dsdl_splits(source: StrPath, split: str | None, options: ReadOptions) -> list[Dataset]:
    """The split that is named, or else all: with every field, whether or not it has masks."""
    names: Sequence[str | None] = [] if split else splits_of(source, "dsdl", options)
    return [read_dataset(source, "dsdl", None, n, options, strict=True) for n in names or [split]]


def read_splits(
    source: StrPath | Dataset,
    format: str | None,
    task: Wanted,
    split: str | None,
    options: ReadOptions,
    follow_links: bool,
) -> list[Dataset]:
    """The split that is named, or else all that have masks for the task."""
    names: Sequence[str | None] = [split]
    if not isinstance(source, Dataset):
        options = replace(options, follow_links=follow_links)
        if split is None and len(listed := splits_of(source, format, options)) > 1:
            names = listed
    found, lacking = [], {}
    for name in names:
        try:
            dataset = read_dataset(source, format, task, name, options, strict=True)
            found.append(dataset.for_task(None))
        except LacksTaskError as error:
            lacking[name] = error
    if not found:
        raise lacking[names[0]]
    notes = (f"left out the split `{name}`: {error.message}" for name, error in lacking.items())
    return [replace(found[0], origin=found[0].origin.noting(*notes)), *found[1:]]


def _by_name(sources: list[list[Dataset]]) -> list[Dataset]:
    """Sources of one split each make one. Otherwise the splits of each name do."""
    if not sources:
        raise UsageError("there is nothing to convert")
    if all(len(splits) == 1 for splits in sources):
        return [_merged([splits[0] for splits in sources])]
    groups: dict[str | None, list[Dataset]] = {}
    for dataset in (each for splits in sources for each in splits):
        groups.setdefault(dataset.origin.split, []).append(dataset)
    if unnamed := groups.pop(None, None):
        raise UsageError(
            f"this does not say whether it belongs to {listing([f'`{n}`' for n in groups])}",
            file=unnamed[0].origin.location,
            hint="name a split with --split, or deal all out afresh with --split-into",
        )
    return list(map(_merged, groups.values()))


def _pooled(sources: list[list[Dataset]]) -> Dataset:
    """All samples, but once where splits share them, as VOC's `trainval` does."""
    parts, earlier = [], dict[object, tuple[Dataset, int]]()
    for dataset in (each for splits in sources for each in _labelled(splits)):
        keys = [head.image.name if head.image else head.identity for head in dataset.heads]
        twins = ((at, earlier[key]) for at, key in enumerate(keys) if key in earlier)
        repeats = {at for at, twin in twins if _annotations(dataset, at) == _annotations(*twin)}
        parts.append(dataset[[at for at in range(len(keys)) if at not in repeats]])
        earlier |= {key: (dataset, at) for at, key in enumerate(keys) if key}
    return _merged(parts)


def _labelled(splits: list[Dataset]) -> list[Dataset]:
    """Dealt out, the photos that nobody labelled would pass for photos of nothing."""
    first, *others = [each for each in splits if not each.origin.is_unlabelled] or splits
    bare = (each.origin for each in splits if each.origin.is_unlabelled and each is not first)
    notes = (f"left out the split `{origin.split}`: it has no labels" for origin in bare)
    return [replace(first, origin=first.origin.noting(*notes)), *others]


def _annotations(dataset: Dataset, position: int) -> object:
    """Equal for two samples that say the same, wherever that is written."""
    sample, names = dataset.records[position], dataset.classes.with_background
    objects = [
        (names[each.label], each.but(label=0, position=None, source_id=None))
        for each in sample.objects or ()
    ]
    maps = [e.name if e.root else e.plane().tobytes() for e in sample.map_files() if e]
    return objects, maps, names if maps else None


def _merged(parts: list[Dataset]) -> Dataset:
    return parts[0] if len(parts) == 1 else merge(parts)


def _with_one_domain(splits: list[Dataset]) -> list[Dataset]:
    first = splits[0].classes
    if all(
        (e.categories, e.classes.background) == (first.categories, first.background) for e in splits
    ):
        return splits
    classes, tables = Classes.union([each.classes for each in splits])
    return [each.relabelled(classes, table) for each, table in zip(splits, tables, strict=True)]
