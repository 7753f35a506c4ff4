"""What the page's viewer is told of one sample's picture."""

from base64 import b64encode
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import zip_longest
from math import ceil, isnan, sqrt
from typing import Any

import numpy as np
from isal import isal_zlib

from dsdlkit.drawing.frame import values_at
from dsdlkit.findings import Finding
from dsdlkit.maps import pair_table, row_runs
from dsdlkit.maps.runs import RunMap
from dsdlkit.model.maps import distinct_values
from dsdlkit.report.salvage import ObjectPlace
from dsdlkit.report.scene import HIGHLIGHTED, SHOWN_VOID, Scene
from dsdlkit.stats import percent
from dsdlkit.text import plural, printable

_MOST_NOTES = 30
_MOST_LEGEND_ROWS = 200
_MOST_OBJECTS = 5000
_MOST_COORDINATES = 500_000
_MOST_RUNS = 500_000


def objects_of(
    scene: Scene, listed: list[ObjectPlace], findings: list[Finding]
) -> dict[int, dict[str, Any]]:
    pointers = [(finding.pointer or "").split("/") for finding in findings]
    at_fault = {"/".join(steps[:end]) for steps in pointers for end in range(2, len(steps) + 1)}
    objects, coordinates = {}, 0
    pairs = zip_longest(scene.objects[:_MOST_OBJECTS], listed[:_MOST_OBJECTS])
    for number, (entry, place) in enumerate(pairs, start=1):
        rings = [ring for ring in entry.polygon or () if len(ring) >= 4 and not len(ring) % 2]
        coordinates += sum(map(len, rings))
        box = entry.bbox or ()
        objects[number] = {
            "label": entry.label,
            "caption": _caption(place),
            "rings": list(map(_drawable, rings)) if coordinates <= _MOST_COORDINATES else [],
            "box": _drawable(box) if len(box) == 4 and not isnan(sum(box)) else None,
            "at_fault": place is not None and place.pointer in at_fault,
        }
    if len(scene.objects) > _MOST_OBJECTS or coordinates > _MOST_COORDINATES:
        scene.notes.append("There are too many polygons to outline them all.")
    return objects


def picture_of(index: int, scene: Scene, objects: Mapping[int, Any]) -> dict[str, Any]:
    planes = scene.planes
    has = {
        "image": scene.photo is not None,
        "semantic": "labels" in planes,
        "instances": "ids" in planes or "predicted_ids" in planes,
        "crowds": "crowds" in planes,
        "polygons": any(each["rings"] for each in objects.values()),
        "boxes": any(each["box"] for each in objects.values()),
        "faults": "faults" in planes or any(each["at_fault"] for each in objects.values()),
    }
    step = ceil(sqrt(scene.extent[0] * scene.extent[1] / _MOST_RUNS))
    return {
        "size": scene.size if scene.has_size else None,
        "extent": scene.extent,
        "photo": f"samples/{index}.jpg" if has["image"] else None,
        "layers": [layer for layer in has if has[layer]],
        "planes": {
            name: _packed(plane, step if len(plane.values) > _MOST_RUNS else 1)
            for name, plane in planes.items()
        },
        "objects": objects,
        "legend": _legend(scene),
        "fault_codes": [rule.code for rule in HIGHLIGHTED],
        "notes": list(map(printable, list(dict.fromkeys(scene.notes))[:_MOST_NOTES])),
    }


def _packed(plane: RunMap, step: int) -> dict[str, Any]:
    """The runs' values and then their lengths, of every `step`th row and column."""
    shape, values, edges = plane.shape, plane.values, plane.edges
    if step > 1:
        thinned = values_at(plane, np.arange(0, shape[0], step), np.arange(0, shape[1], step))
        shape, ((values,), edges) = thinned.shape, row_runs(thinned)
    runs = np.concatenate([values, np.diff(edges)], dtype="<i4", casting="unsafe")
    return {"shape": shape, "step": step, "runs": b64encode(isal_zlib.compress(runs.data)).decode()}


def _caption(place: ObjectPlace | None) -> str:
    parts = (place.unknown_label, place.pointer) if place else ()
    return printable(" · ".join(str(part) for part in parts if part))


def _drawable(numbers: Sequence[float]) -> list[float]:
    """A browser complains of numbers that its 32-bit floats cannot hold."""
    return [round(min(max(number, -1e9), 1e9), 2) for number in numbers]


def _legend(scene: Scene) -> list[dict[str, Any]]:
    amounts = {}
    if (labels := scene.planes.get("labels")) is not None:
        shares = sorted(pair_table(labels).rows(), key=lambda row: -row[1])
        amounts = {label: percent(pixels, labels.size) for label, pixels in shares}
    for label, count in Counter(entry.label for entry in scene.objects).most_common():
        if label:
            amounts.setdefault(label, plural(count, "object"))
    if "prediction" in scene.planes:
        for label in distinct_values(scene.planes["prediction"]):
            if label not in (0, SHOWN_VOID):
                amounts.setdefault(label, "only predicted")
    rows = [{"label": label, "amount": amount} for label, amount in amounts.items()]
    return rows[:_MOST_LEGEND_ROWS]
