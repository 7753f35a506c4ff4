"""Chooses the samples that are drawn, and makes the files of each."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import chain, zip_longest
from typing import NamedTuple

import numpy as np

from dsdlkit.drawing.overlay import as_jpeg
from dsdlkit.errors import DataError
from dsdlkit.findings import Finding, Rule
from dsdlkit.model.classes import Colour
from dsdlkit.model.labels import Flags
from dsdlkit.model.records import Records
from dsdlkit.report.listing import Entry, script
from dsdlkit.report.salvage import ObjectPlace, salvage
from dsdlkit.report.scene import Scene, add_prediction, read_scene
from dsdlkit.report.scores import WORST_ON_PAGE, Compared
from dsdlkit.report.thumbnails import Thumbnails
from dsdlkit.report.viewer import objects_of, picture_of

_SHARE_OF_WORST = 0.25


def choose_samples(
    entries: Sequence[Entry], most: int, findings: Sequence[Finding], worst: Sequence[int]
) -> list[int]:
    """The page's worst images, findings by turns of code, more bad ones, rare classes, a spread."""
    by_code: dict[tuple[str, str], list[int]] = defaultdict(list)
    for finding in findings:
        if finding.sample is not None and finding.sample < len(entries):
            by_code[finding.severity, finding.code].append(finding.sample)
    faulty = [
        index
        for severity in ("error", "warning")
        for turn in zip_longest(*(found for key, found in by_code.items() if key[0] == severity))
        for index in turn
        if index is not None
    ]
    images = Counter(label for entry in entries for label in entry.labels)
    first = {label: at for at in reversed(range(len(entries))) for label in entries[at].labels}
    rare = (first[label] for label in sorted(images, key=images.__getitem__))
    wanted = chain(worst[:WORST_ON_PAGE], faulty, worst[: int(most * _SHARE_OF_WORST)], rare)
    chosen = list(dict.fromkeys(wanted))[:most]
    rest = np.setdiff1d(np.arange(len(entries)), chosen)
    room = min(most - len(chosen), len(rest))
    chosen += rest[np.arange(room) * len(rest) // max(room, 1)].tolist()
    return chosen


class Job(NamedTuple):
    index_in_dataset: int
    records: Records
    """Of this one sample."""
    findings: list[Finding]
    compared: Compared | None


@dataclass
class Card:
    """What the page needs to know of a drawn sample before it is opened."""

    index: int
    has_picture: bool
    has_unfollowed_link: bool
    has_comparison: bool = False
    files: dict[str, bytes] = field(default_factory=dict)


@dataclass(frozen=True)
class CardMaker:
    things: Flags
    """By label, with the background first and void last."""
    colours: Sequence[Colour]
    is_dsdl: bool
    """Whether the samples are those of a DSDL file, of which a broken one can be salvaged."""
    follow_links: bool
    worst: frozenset[int]
    """The samples whose comparison is shown on the page itself."""

    def __call__(self, job: Job) -> Card:
        index = job.index_in_dataset
        scene, listed = self._read(job)
        objects = objects_of(scene, listed, job.findings)
        card = Card(index, scene.has_size, scene.has_unfollowed_link)
        if job.compared and scene.has_size and not scene.has_unfollowed_link:
            with scene.attempt("The prediction"):
                add_prediction(scene, job.compared)
                card.has_comparison = index in self.worst
        if scene.has_size:
            small = Thumbnails(scene, self.colours)
            marked = {number: each["box"] for number, each in objects.items() if each["at_fault"]}
            pictures = small.of_comparison() if card.has_comparison else {}
            pictures["small"] = small.of_sample(marked)
            card.files = {f"{index}-{kind}.jpg": data for kind, data in pictures.items()}
        if scene.photo is not None:
            card.files[f"{index}.jpg"] = as_jpeg(scene.photo, has_lines=False)
        card.files[f"{index}.js"] = script(picture_of(index, scene, objects))
        return card

    def _read(self, job: Job) -> tuple[Scene, list[ObjectPlace]]:
        try:
            sample, listed = salvage(job.records, self.is_dsdl, self.follow_links)
        except DataError as error:
            return Scene(notes=[f"Nothing is shown: {error.message}."]), []
        unknown = [at for at, each in enumerate(listed) if each.unknown_label is not None]
        # Validation knows which formats number their stuff by design.
        is_barred = any(each.code == Rule.INSTANCE_ON_STUFF.code for each in job.findings)
        return read_scene(sample, self.things, is_barred, unknown), listed
