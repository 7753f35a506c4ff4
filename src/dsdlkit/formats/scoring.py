"""Narrowing a dataset to the classes that its benchmark scores."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from dsdlkit.formats.model import Category, Entry
from dsdlkit.formats.pixels import VOID, Column, Decoder
from dsdlkit.formats.sample import Sample


@dataclass(frozen=True, slots=True)
class _Relabelled:
    decoder: Decoder
    new_labels: Column

    def __call__(self, values: tuple[Column, ...], counts: Column) -> tuple[Column, Column]:
        old, ids = self.decoder(values, counts)
        labels = self.new_labels[old]
        return labels, np.where((old > 0) & (labels == VOID), 0, ids)


def keep_scored(sample: Sample, classes: Sequence[Category]) -> None:
    """Renumber a sample that was read with `classes`. The pixels of the others become void."""
    scored = np.array([category.scored for category in classes])
    # The last item is the one that the index VOID picks.
    new_labels = np.array([0, *np.where(scored, scored.cumsum(), VOID), VOID], np.int64)

    def kept(entries: list[Entry]) -> list[Entry]:
        for entry in entries:
            entry.label = int(new_labels[entry.label])
        return [entry for entry in entries if entry.label != VOID]

    if maps := sample.maps:
        labels, _, counts = maps.table()
        voided = counts[(labels > 0) & (new_labels[labels] == VOID)].sum()
        sample.losses["pixels of unscored classes made void"] += int(voided)
        sample.maps = replace(maps, decoder=_Relabelled(maps.decoder, new_labels))
    details, count = sample.details, len(sample.entries)
    sample.entries, details.segments, details.parts = map(
        kept, (sample.entries, details.segments, details.parts)
    )
    sample.losses["objects of unscored classes left out"] += count - len(sample.entries)
