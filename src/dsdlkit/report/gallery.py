"""Chooses the gallery's samples, and makes the files of each."""

import json
import zlib
from base64 import b64encode
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain, zip_longest
from typing import Any, NamedTuple

import numpy as np

from dsdlkit.drawing.overlay import as_jpeg
from dsdlkit.errors import DataError
from dsdlkit.findings import Finding
from dsdlkit.formats.folders import keys_of
from dsdlkit.formats.model import Category, Color, Entry, Media
from dsdlkit.maps import regions
from dsdlkit.report.highlights import RULES
from dsdlkit.report.reading import Listed, Records
from dsdlkit.report.scene import SHOWN_VOID, Scene, add_prediction, read_scene
from dsdlkit.report.scoring import Compared
from dsdlkit.report.thumbnails import comparison_pictures, thumbnail
from dsdlkit.stats.statistics import Statistics, percent
from dsdlkit.text import plural, printable

_MOST_FINDINGS = 30
_MOST_LEGEND_ROWS = 200
_MOST_OBJECTS = 5000
_MOST_COORDINATES = 500_000


def choose_samples(
    count: int, most: int, findings: Sequence[Finding], worst: Iterable[int], statistics: Statistics
) -> list[int]:
    """The worst predictions, then findings by turns of code, rare classes, and an even spread."""
    by_code: dict[tuple[str, str], list[int]] = defaultdict(list)
    for finding in findings:
        if finding.sample is not None and finding.sample < count:
            by_code[finding.severity, finding.code].append(finding.sample)
    faulty = [
        index
        for severity in ("error", "warning")
        for turn in zip_longest(*(found for key, found in by_code.items() if key[0] == severity))
        for index in turn
        if index is not None
    ]
    rarest = sorted(statistics.by_index, key=lambda label: statistics.by_index[label].images)
    wanted = dict.fromkeys(chain(worst, faulty, map(statistics.first_sample.__getitem__, rarest)))
    chosen = list(wanted)[:most]
    rest = np.setdiff1d(np.arange(count), chosen)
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
    """What the page needs to know of a sample before it is opened."""

    index: int
    name: str
    labels: list[int]
    codes: dict[str, str]
    """The severity of each code that was found in it."""
    has_picture: bool
    has_unfollowed_link: bool
    has_comparison: bool = False
    files: dict[str, bytes] = field(default_factory=dict)


@dataclass(frozen=True)
class CardMaker:
    categories: Sequence[Category]
    colors: Sequence[Color]
    follow_links: bool
    worst: frozenset[int]
    """The samples whose comparison is shown on the page itself."""

    def __call__(self, job: Job) -> Card:
        index = job.index_in_dataset
        name, scene, listed = self._read(job)
        objects = self._objects(scene, listed, job.findings)
        labels = {*scene.pixels, *(entry.label for entry in scene.entries)}
        card = Card(
            index,
            name,
            sorted(label for label in labels if 0 < label <= len(self.categories)),
            {finding.code: finding.severity for finding in job.findings},
            scene.has_size,
            scene.has_unfollowed_link,
        )
        if job.compared and scene.has_size and not scene.has_unfollowed_link:
            with scene.attempt("The prediction"):
                sides = add_prediction(scene, job.compared)
                if index in self.worst:
                    files = comparison_pictures(scene, sides, self.colors)
                    card.files = {f"{index}-{kind}.jpg": data for kind, data in files.items()}
                    card.has_comparison = True
        if scene.has_size:
            marked = {number: each["box"] for number, each in objects.items() if each["at_fault"]}
            card.files[f"{index}-small.jpg"] = thumbnail(scene, marked, self.colors)
        if scene.photo is not None:
            card.files[f"{index}.jpg"] = as_jpeg(scene.photo)
        sample = json.dumps(self._for_viewer(card, scene, objects, job.findings))
        card.files[f"{index}.js"] = f"receiveSample({index}, {sample});\n".encode()
        return card

    def _read(self, job: Job) -> tuple[str, Scene, list[Listed]]:
        name = f"sample {job.index_in_dataset}"
        try:
            record, listed = job.records.salvage(0, follow_links=self.follow_links)
        except DataError as error:
            return name, Scene(notes=[f"Nothing is shown: {error.message}."]), []
        paths = [each.path for each in (record.image, record.label_map) if isinstance(each, Media)]
        unknown = [at for at, each in enumerate(listed) if each.unknown_label is not None]
        scene = read_scene(record, job.records.extract.roles.domain, unknown)
        return printable(next(iter(keys_of(paths[:1])), "")) or name, scene, listed

    def _objects(
        self, scene: Scene, listed: list[Listed], findings: list[Finding]
    ) -> dict[int, dict[str, Any]]:
        pointers = [(finding.pointer or "").split("/") for finding in findings]
        at_fault = {"/".join(steps[:end]) for steps in pointers for end in range(2, len(steps) + 1)}
        objects, coordinates = {}, 0
        pairs = zip_longest(scene.entries[:_MOST_OBJECTS], listed[:_MOST_OBJECTS])
        for number, (entry, place) in enumerate(pairs, start=1):
            rings = [ring for ring in entry.polygon or () if len(ring) >= 4 and not len(ring) % 2]
            coordinates += sum(map(len, rings))
            objects[number] = {
                "label": entry.label,
                "caption": self._caption(entry, place),
                "rings": list(map(_drawable, rings)) if coordinates <= _MOST_COORDINATES else [],
                "box": entry.bbox and _drawable(entry.bbox),
                "at_fault": place is not None and place.pointer in at_fault,
            }
        if len(scene.entries) > _MOST_OBJECTS or coordinates > _MOST_COORDINATES:
            scene.notes.append("There are too many polygons to outline them all.")
        return objects

    def _caption(self, entry: Entry, place: Listed | None) -> str:
        name = (
            self.categories[entry.label - 1].name if entry.label else place and place.unknown_label
        )
        parts = (name, "crowd" * entry.crowd, place and place.pointer)
        return printable(" · ".join(str(part) for part in parts if part))

    def _for_viewer(
        self, card: Card, scene: Scene, objects: Mapping[int, Any], findings: list[Finding]
    ) -> dict[str, Any]:
        (height, width), shown, planes = scene.frame.size, scene.frame.shown, scene.planes
        facts = [f"sample {card.index:,}", *[f"{width:,} × {height:,}"] * scene.has_size]
        facts += [f"shown at {shown[1]:,} × {shown[0]:,}"] * (shown != (height, width))
        unlisted = len(findings) - _MOST_FINDINGS
        has = {
            "image": scene.photo is not None,
            "semantic": "labels" in planes,
            "instances": "ids" in planes,
            "polygons": any(each["rings"] for each in objects.values()),
            "boxes": any(each["box"] for each in objects.values()),
            "faults": "faults" in planes or any(each["at_fault"] for each in objects.values()),
            "prediction": "prediction" in planes,
            "difference": "difference" in planes,
        }
        return {
            "name": card.name,
            "facts": " · ".join(facts),
            "size": scene.frame.size,
            "shown": shown,
            "photo": f"samples/{card.index}.jpg" if has["image"] else None,
            "layers": [layer for layer in has if has[layer]],
            "planes": {
                name: b64encode(zlib.compress(plane.astype("<i4").tobytes(), 4)).decode()
                for name, plane in planes.items()
            },
            "objects": objects,
            "legend": _legend(scene),
            "fault_codes": [rule.code for rule in RULES],
            "fault_boxes": list(_fault_boxes(scene)),
            "findings": [
                {"severity": each.severity, "code": each.code, "message": printable(each.message)}
                for each in findings[:_MOST_FINDINGS]
            ],
            "notes": [
                *[f"{plural(unlisted, 'more finding')}."] * (unlisted > 0),
                *map(printable, list(dict.fromkeys(scene.notes))[:_MOST_FINDINGS]),
            ],
        }


def _drawable(numbers: Sequence[float]) -> list[float]:
    """A browser complains of numbers that its 32-bit floats cannot hold."""
    return [round(min(max(number, -1e9), 1e9), 2) for number in numbers]


def _legend(scene: Scene) -> list[dict[str, Any]]:
    total = scene.pixels.total()
    amounts = {label: percent(pixels, total) for label, pixels in scene.pixels.most_common()}
    for label, count in Counter(entry.label for entry in scene.entries).most_common():
        if label:
            amounts.setdefault(label, plural(count, "object"))
    if "prediction" in scene.planes:
        for label in np.unique(scene.planes["prediction"]).tolist():
            if label not in (0, SHOWN_VOID):
                amounts.setdefault(label, "only predicted")
    rows = [{"label": label, "amount": amount} for label, amount in amounts.items()]
    return rows[:_MOST_LEGEND_ROWS]


def _fault_boxes(scene: Scene) -> Iterator[list[float]]:
    """A box round the pixels that break each rule, where they are few enough to be overlooked."""
    if "faults" not in scene.planes:
        return
    faults = scene.planes["faults"]
    scale, margin = max(scene.frame.size) / max(faults.shape), max(faults.shape) / 60
    for number, (area, (x, y, width, height)) in regions(faults).items():
        if number and area < faults.size / 500:
            box = x - margin, y - margin, width + 2 * margin, height + 2 * margin
            yield _drawable([scale * side for side in box])
