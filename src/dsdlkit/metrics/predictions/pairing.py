"""Find each image's prediction by its name."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from itertools import filterfalse
from posixpath import splitext
from typing import NamedTuple

from dsdlkit.errors import DataError
from dsdlkit.formats.coco.document import Id
from dsdlkit.formats.coco.writer import image_ids, number_in
from dsdlkit.model.dataset import Dataset, photo_digests
from dsdlkit.model.sample import Sample
from dsdlkit.text import listing, plural

# Cityscapes lets a prediction's name go on in any way after city, sequence and frame.
_FRAME = re.compile(r"[^_/]+_\d{6}_\d{6}")

NO_PREDICTION = -1
ID_HINT = (
    "score against the COCO file that the results were made from, with --from coco or "
    "--from coco-panoptic, or give each image's name as its `image_id`"
)


class Candidate(NamedTuple):
    shown: str
    """What a message calls it."""
    names: list[str]


def names_of_path(path: str) -> list[str]:
    """What a file may go by, the most exact name first."""
    return _with_shorter([splitext(path)[0]])


def names_of_sample(sample: Sample) -> list[str]:
    photo = [splitext(sample.image.path.replace("\\", "/"))[0]] if sample.image else []
    return _with_shorter([sample.name, *photo])


def _with_shorter(names: list[str]) -> list[str]:
    """The names, then each without its first folders, then any Cityscapes frame in them."""
    paths = [name.split("/") for name in names]
    tails = ["/".join(parts[start:]) for parts in paths for start in range(1, len(parts))]
    frames = [found[0] for parts in paths if (found := _FRAME.match(parts[-1]))]
    return list(dict.fromkeys([*names, *tails, *frames]))


def candidates_of(predicted: Dataset, truth: Dataset) -> list[Candidate]:
    """A merge numbers namesakes by the order of its parts, so only their photos tell them apart."""
    found = [Candidate(head.name, names_of_sample(head)) for head in predicted.heads]
    merged = (h for each in (truth, predicted) if each.origin.is_merged for h in each.heads)
    if not any(head.name.endswith("_2") for head in merged):
        return found
    try:
        ours, theirs = (photo_digests(0, each.records) for each in (truth, predicted))
    except DataError:  # No score needs the photos.
        return found
    ours_once, theirs_once = (
        {photo for photo, uses in Counter(side).items() if uses == 1} for side in (ours, theirs)
    )
    shared = ours_once & theirs_once
    sure = {photo: [h.name] for photo, h in zip(ours, truth.heads, strict=True) if photo in shared}
    taken = {name for (name,) in sure.values()}
    return [
        Candidate(shown, sure.get(photo) or [name for name in names if name not in taken])
        for (shown, names), photo in zip(found, theirs, strict=True)
    ]


def pair_by_name(
    wanted: Sequence[list[str]],
    candidates: Sequence[Candidate],
    location: str | None,
    *,
    may_lack: bool = False,
) -> tuple[list[int], list[str]]:
    """For each image's names, the position of its prediction. Also a note on any left over.

    With `may_lack`, an image that has none gets `NO_PREDICTION`.
    """
    positions: dict[str, list[int]] = {}
    for position, candidate in enumerate(candidates):
        for name in candidate.names:
            positions.setdefault(name, []).append(position)
    owners: dict[int, str] = {}
    missing: list[str] = []
    chosen = []
    for names in wanted:
        best = next((name for name in names if name in positions), None)
        if best is None:
            missing.append(names[0])
            chosen.append(NO_PREDICTION)
            continue
        found = [p for p in positions[best] if candidates[p].names[0] == best] or positions[best]
        if len(found) > 1:
            files = listing([candidates[position].shown for position in found])
            raise DataError(f"the image {names[0]} has several predictions: {files}", file=location)
        if found[0] in owners:
            raise DataError(
                f"{candidates[found[0]].shown} could predict {owners[found[0]]} or {names[0]}",
                file=location,
                hint="put each prediction in the same folders as its image",
            )
        owners[found[0]] = names[0]
        chosen.append(found[0])
    unused = [c.shown for position, c in enumerate(candidates) if position not in owners]
    if missing and not (may_lack and (owners or not unused)):
        message = f"there is no prediction for {_counted(missing, 'image')}"
        hint = f"predictions are paired by name, and {unused[0]} fits no image" if unused else None
        raise DataError(message, file=location, hint=hint)
    note = f"Not in the truth, so not scored: {_counted(unused, 'prediction')}."
    return chosen, [note] if unused else []


def _counted(names: Sequence[str], noun: str) -> str:
    return f"{plural(len(names), noun)} ({listing(names)})"


class Paired(NamedTuple):
    """What the image ids of results stand for."""

    positions: dict[Id, int]
    """Each id's image. One that fits no image is left out."""
    image_ids: list[Id | None]
    """For results that go by numbers, each image's, which settles ties between equal scores."""
    other_pairings: list[dict[int, int]]
    """Other ways to read those numbers: the image that each prediction would be for instead."""


def pair_by_id(ids: Collection[Id], truth: Dataset, location: str | None) -> Paired:
    """An id is the one that its image has in a COCO export, or else the image's name."""
    records, exported = truth.heads, image_ids(truth)
    by_export = {str(each): position for position, each in enumerate(exported)}
    by_own_id: dict[str, set[int]] = defaultdict(set)
    by_name: dict[str, set[int]] = defaultdict(set)
    has_names = any(isinstance(each, str) for each in ids)
    for position, sample in enumerate(records):
        if _has_own_id(sample):
            by_own_id[str(sample.image_id)].add(position)
        if not isinstance(sample.image_id, int):
            number = number_in(sample.name)
            for name in [*names_of_sample(sample), *([] if number is None else [str(number)])]:
                by_name[name].add(position)
        elif has_names:  # A name that is a number would pass for an id.
            for name in filterfalse(str.isdecimal, names_of_sample(sample)):
                by_name[name].add(position)
    known = by_own_id.keys() | by_name.keys()
    # One id that only an export can have given settles what the others are.
    is_of_export = any(str(each) in by_export and str(each) not in known for each in ids)
    positions: dict[Id, int] = {}
    for each in ids:
        text = str(each)
        fitting = {by_export[text]} if text in by_export else set()
        if not (fitting and is_of_export):  # An image's own id, and then a whole name, go first.
            named = by_name.get(text, set())
            exact = {p for p in named if records[p].name == each}
            own = by_own_id.get(text)
            fitting = own | fitting if own else exact or named | fitting
        if len(fitting) > 1:
            keys = listing([records[position].name for position in sorted(fitting)])
            raise DataError(
                f"the image id {each!r} could be that of {keys}", file=location, hint=ID_HINT
            )
        if fitting:
            (positions[each],) = fitting
    numbers: list[Id | None] = [None] * len(records)
    for each, position in positions.items():
        numbers[position] = exported[position] if isinstance(each, int) else None
    return Paired(positions, numbers, _countings(positions, records))


def _has_own_id(sample: Sample) -> bool:
    """Most readers give an image its name for an id."""
    return sample.image_id not in (None, sample.name)


def _countings(positions: Mapping[Id, int], records: Sequence[Sample]) -> list[dict[int, int]]:
    """Other tools count the images of a dataset that has no ids: listed or sorted, from 0 or 1."""
    if all(isinstance(r.image_id, int) and str(r.image_id) != r.name for r in records):
        return []
    listed = range(len(records))
    pairings: list[dict[int, int]] = []
    for order in (listed, sorted(listed, key=lambda position: records[position].name)):
        for first in (1, 0):
            counted: dict[Id, int] = dict(enumerate(order, first))
            if positions.keys() <= counted.keys():
                moved = {now: counted[n] for n, now in positions.items() if counted[n] != now}
                pairings += [moved] if moved and moved not in pairings else []
    return pairings
