"""Open a truth and its predictions, and pair them image by image."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from dsdlkit.errors import DataError, UsageError
from dsdlkit.formats.model import Record, Source
from dsdlkit.formats.options import ReadOptions
from dsdlkit.formats.pixels import Maps
from dsdlkit.formats.predictions import Convention, is_dsdl, open_predictions
from dsdlkit.formats.registry import TASKS, open_source
from dsdlkit.language.description import StrPath
from dsdlkit.metrics.pairs import Pair
from dsdlkit.parallel import collector_paused
from dsdlkit.text import listing


@dataclass(frozen=True, slots=True)
class Comparison:
    """Every image of the truth with its prediction, which speaks in the truth's classes."""

    truth: Source
    pairs: dict[str, Pair]
    """By the name that per-image scores give the image."""
    location: str
    """Where the predictions are."""
    protocol: str | None
    convention: Convention
    notes: tuple[str, ...]

    def maps(self, image: str) -> tuple[Maps, Maps]:
        """One image's truth and prediction. Overlapping masks are painted small over large."""
        return self.pairs[image].maps()


@collector_paused()
def compare(
    task: str,
    truth: StrPath,
    predictions: StrPath,
    *,
    format: str = "dsdl",
    split: str | None = None,
    protocol: str | None = None,
    options: ReadOptions | None = None,
    prediction_offset: int = 0,
    train_ids: bool = False,
) -> Comparison:
    """`format` describes whichever of `truth` and `predictions` is not a DSDL dataset."""
    if task not in TASKS:
        raise UsageError(f"there is no task `{task}`", hint=f"the tasks are {listing(TASKS)}")
    options = options or ReadOptions()
    own_format = "dsdl" if is_dsdl(Path(truth), format) else format
    source = open_source(truth, own_format, task, split, options)
    if not source.records:
        raise DataError("the truth has no images", file=source.location)

    instances: Sequence[Record | None] = [None] * len(source.records)
    if (task, protocol or source.protocol) == ("semantic", "cityscapes") and source.has_instances:
        for_iiou = open_source(truth, own_format, "instance", split, options)
        if own_format == "dsdl" and for_iiou.form == "map":  # It has the same label maps.
            source = replace(source, records=for_iiou.records)
        else:
            instances = for_iiou.records
    source = replace(source, records=list(source.records))

    convention = Convention(format, prediction_offset, train_ids)
    # A media root is the truth's, unless only the predictions can have one.
    their_options = replace(options, media_root=None) if own_format == "dsdl" else options
    found = open_predictions(Path(predictions), source, convention, their_options)
    pairs = {
        record.key: Pair(record, prediction, source.form, objects)
        for record, prediction, objects in zip(
            source.records, found.records, instances, strict=True
        )
    }
    if len(pairs) < len(source.records):
        raise DataError("an image is listed twice", file=source.location, hint="list it once")
    return Comparison(
        source, pairs, os.fspath(predictions), protocol, convention, (*source.notes, *found.notes)
    )
