"""Notice predictions that are right but numbered in another way."""

import numpy as np

from dsdlkit.formats.model import Source
from dsdlkit.formats.pixels import VOID
from dsdlkit.formats.predictions import Convention
from dsdlkit.metrics.confusion import Cells, Integers

_CLASSES_THAT_MUST_AGREE = 2


def fits_better(cells: Cells, reread: Integers) -> bool:
    """Whether most scored pixels would be right if `cells.predicted` were `reread` instead.

    One class alone proves nothing: a poor model may well take it for its neighbour.
    """
    right_now = cells.pixels[cells.truth == cells.predicted].sum()
    righted = cells.where(cells.truth == reread)
    return bool(
        righted.pixels.sum() > max(right_now, cells.pixels.sum() / 2)
        and len(set(righted.truth.tolist())) >= _CLASSES_THAT_MUST_AGREE
    )


def shift_notes(cells: Cells) -> list[str]:
    # A background that stayed at 0 while the classes moved would outvote them.
    views = cells, cells.where(cells.truth > 0)
    return [
        f"The predictions look shifted by one: most would be right if they were one {direction}. "
        f"DSDL's class indices start at 1. To correct them, pass --prediction-offset={offset}."
        for offset, direction in ((1, "higher"), (-1, "lower"))
        if any(fits_better(view, view.predicted + offset) for view in views)
    ]


def train_id_notes(cells: Cells, truth: Source, used: Convention) -> list[str]:
    """Cityscapes' trainIds are all valid labelIds too, so only the scores can tell them apart."""
    other = Convention("cityscapes", train_ids=not used.train_ids)
    values = {label: value for value, label in used.labels(truth).items()}
    meanings = other.labels(truth)
    reread = [meanings.get(values.get(label, VOID), VOID) for label in cells.predicted.tolist()]
    if not fits_better(cells, np.array(reread, np.int64)):
        return []
    if used.train_ids:
        return ["The predictions look like labelIds, not trainIds. If so, drop --train-ids."]
    return ["The predictions look like trainIds, not labelIds. If so, pass --train-ids."]
