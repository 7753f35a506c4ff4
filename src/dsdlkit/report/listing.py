"""Every sample's path, classes and findings, drawn or not, and the statistics of the same pass."""

import json
from collections.abc import Container, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import Any, NamedTuple

from dsdlkit.errors import DataError
from dsdlkit.maps import pair_table
from dsdlkit.model.annotations import Annotations
from dsdlkit.model.classes import Classes
from dsdlkit.model.dataset import Dataset
from dsdlkit.model.media import Media, reading_ahead
from dsdlkit.model.records import Records
from dsdlkit.model.sample import BoxOnly, Sample
from dsdlkit.parallel import Workers
from dsdlkit.report.salvage import ObjectPlace, Source, salvage, sound_samples
from dsdlkit.stats import Statistics, chunks_to_count, count_sample
from dsdlkit.text import printable


class Entry(NamedTuple):
    path: str = ""
    labels: Sequence[int] = ()


def script(value: Any) -> bytes:
    """A page that is opened from disk cannot fetch JSON, so data reaches it as a script."""
    return f"receive({json.dumps(value, separators=(',', ':'))});\n".encode()


def list_samples(
    dataset: Dataset, source: Source, uncounted: Container[int | None], workers: Workers
) -> tuple[list[Entry], Statistics]:
    classes = dataset.with_things(source.options.things).classes
    lister = _Lister(classes, source.options.box_only, source.is_dsdl, source.media, uncounted)
    chunks = chunks_to_count(dataset.records)
    tasks = [(number * len(chunks[0]), chunk) for number, chunk in enumerate(chunks)]
    entries, total = [], Statistics(categories=classes.categories)
    for more, part in workers.map(lister, tasks):
        entries += more
        total.merge(part)
    return entries, total


@dataclass(frozen=True)
class _Lister:
    classes: Classes
    box_only: BoxOnly | None
    is_dsdl: bool
    opens_media: bool
    uncounted: Container[int | None]

    def __call__(self, task: tuple[int, Records]) -> tuple[list[Entry], Statistics]:
        (first, records), entries, part = task, [], Statistics()
        for at, sample in enumerate(reading_ahead(sound_samples(records), self._files)):
            entry = None
            if sample and not self.opens_media:
                entry = Entry(_path_of(sample))
            elif sample and first + at not in self.uncounted:
                with suppress(DataError):
                    masked = sample.with_masks(self.box_only) if self.box_only else sample
                    part.merge(counts := count_sample(Annotations(masked, self.classes)))
                    entry = Entry(_path_of(sample), sorted(counts.by_index))
            entries.append(entry or self._salvaged(records[at : at + 1]))
        return entries, part

    def _files(self, sample: Sample | None) -> list[Media | None]:
        return sample.map_files() if sample and self.opens_media else []

    def _salvaged(self, one: Records) -> Entry:
        with suppress(DataError):
            sample, places = salvage(one, self.is_dsdl, follow_links=True)
            labels = _labels_left(sample, places) if self.opens_media else ()
            return Entry(_path_of(sample), sorted({label for label in labels if label > 0}))
        with suppress(DataError):
            return Entry() if self.is_dsdl else Entry(_path_of(one.heads()[0]))
        return Entry()


def _labels_left(sample: Sample, places: list[ObjectPlace]) -> Iterable[int]:
    """Those that can still be read in a sample that cannot be counted."""
    unknown = {at for at, place in enumerate(places) if place.unknown_label is not None}
    with suppress(DataError):
        yield from (each.label for at, each in enumerate(sample.objects or ()) if at not in unknown)
    if sample.labels and (encoding := sample.encoding):
        with suppress(DataError):
            (values,) = pair_table(sample.labels.runs_or_plane(encoding.read_labels)).values
            values = encoding.unpack_labels(values) if encoding.unpack_labels else values
            yield from (encoding.table.labels.get(value, 0) for value in values.tolist())


def _path_of(sample: Sample) -> str:
    for file in (sample.image, *sample.map_files()):
        if file and file.root:
            # A file that was named from Python has the whole disk for its root.
            place = file.root.location
            is_from_top = isinstance(place, Path) and place.is_absolute() and not place.name
            return printable(PurePath(file.path).name if is_from_top else file.path)
    return printable(sample.name)
