"""Scenes as arrays, and in the layouts of DSDL, COCO panoptic and Cityscapes."""

import json
from functools import cache
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from benchmarks.inputs.files import WRITERS, describe, names, saved, write_in_turn
from benchmarks.inputs.scenes import LARGE, VOID, Array, Frame, Look, Scene, photo, scenes
from dsdlkit.formats.cityscapes import CLASSES

STREET = LARGE._replace(classes=19)
"""The look that has Cityscapes' classes."""

_COLOURS = 16_777_213  # A prime, so that multiplying gives each segment a colour of its own.


def arrays(folder: Path, seed: int, look: Look, dtype: str, noise: bool) -> None:
    """`pairs.npy`, of shape (pairs, 2, height, width)."""
    pairs: Any = [(t.labels, p.labels) for t, p in islice(cycle(scenes(seed, look)), 10)]
    if noise:
        shape = (2, 2, look.height, look.width)
        pairs = np.random.default_rng(seed).integers(1, look.classes + 1, shape)
    np.save(folder / "pairs.npy", np.array(pairs, dtype))


def dsdl_maps(
    folder: Path,
    seed: int,
    count: int,
    look: Look,
    writer: str,
    *,
    instances: bool = False,
    photos: str = "jpg",
    stray_value: bool = False,
) -> None:
    """A dataset, and `predictions/`. With `stray_value`, one pixel of its last map is no class."""
    files = [f"{name}.png" for name in names(count)]
    kinds = {"semantic": "labels", "instance": "ids"} if instances else {"semantic": "labels"}
    for kind, plane in kinds.items():
        for side, place in zip(Scene._fields, (folder, folder / "predictions"), strict=True):
            write_in_turn(place / kind, files, _encoded(seed, look, writer, side, plane))
    if stray_value:
        labels = scenes(seed, look)[0].truth.labels.copy()
        labels[-1, -1] = look.classes + 1
        (folder / "semantic" / files[-1]).unlink()
        (folder / "semantic" / files[-1]).write_bytes(WRITERS[writer](labels))
    images = [f"{name}.{photos}" for name in names(count)]
    write_in_turn(folder / "images", images, [_photo(seed, look, photos)])
    samples = [
        {"image": f"images/{image}", **{f"{kind}_map": f"{kind}/{file}" for kind in kinds}}
        for image, file in zip(images, files, strict=True)
    ]
    (folder / "samples.json").write_text(json.dumps({"samples": samples}))
    classes = class_names(look, parents=instances)
    describe(folder, "panoptic-map" if instances else "semantic-map", classes, "samples.json")


def class_names(look: Look, parents: bool = False) -> list[str]:
    return [
        (("stuff." if label <= look.stuff else "things.") if parents else "") + f"class{label}"
        for label in range(1, look.classes + 1)
    ]


def coco_panoptic(folder: Path, seed: int, count: int, look: Look, writer: str) -> None:
    """`truth.json` and `prediction.json`, each beside the folder of its maps."""
    files = [f"{name}.png" for name in names(count)]
    images = [
        {"id": number, "file_name": file, "width": look.width, "height": look.height}
        for number, file in enumerate(files)
    ]
    categories = [
        {"id": label, "name": name, "isthing": int(label > look.stuff)}
        for label, name in enumerate(class_names(look), start=1)
    ]
    for side in Scene._fields:
        contents, segments = zip(*_panoptic_frames(seed, look, writer, side), strict=True)
        write_in_turn(folder / side, files, contents)
        annotations = [
            {"image_id": n, "file_name": file, "segments_info": segments[n % len(segments)]}
            for n, file in enumerate(files)
        ]
        document = {"images": images, "annotations": annotations, "categories": categories}
        (folder / f"{side}.json").write_text(json.dumps(document))


def cityscapes(folder: Path, seed: int, count: int, look: Look = STREET) -> None:
    """The split `val` without its photos, and `results/`, written by Pillow like real ones."""
    frames = [f"town_{number:06}_000019" for number in range(count)]
    places = {
        "gtFine_labelIds": folder / "gtFine/val/town",
        "gtFine_instanceIds": folder / "gtFine/val/town",
        "result": folder / "results",
    }
    contents = zip(*_cityscapes_frames(seed, look), strict=True)
    for (kind, place), content in zip(places.items(), contents, strict=True):
        write_in_turn(place, [f"{frame}_{kind}.png" for frame in frames], content)


@cache
def _encoded(seed: int, look: Look, writer: str, side: str, plane: str) -> list[bytes]:
    return [WRITERS[writer](getattr(getattr(scene, side), plane)) for scene in scenes(seed, look)]


@cache
def _photo(seed: int, look: Look, suffix: str) -> bytes:
    image = Image.fromarray(photo(seed, look))
    return saved(image, "JPEG", quality=90) if suffix == "jpg" else saved(image)


@cache
def _panoptic_frames(seed: int, look: Look, writer: str, side: str) -> list[tuple[bytes, Any]]:
    painted = (_painted(getattr(scene, side), look) for scene in scenes(seed, look))
    return [(WRITERS[writer](rgb), segments) for rgb, segments in painted]


def _painted(frame: Frame, look: Look) -> tuple[Array, list[dict[str, Any]]]:
    """The RGB map of segment ids, and its `segments_info`."""
    step = look.classes + 1
    keys = np.where(frame.labels == look.void, 0, frame.ids.astype(np.intp) * step + frame.labels)
    areas = np.bincount(keys.ravel())
    colours = np.arange(len(areas)) * 2_654_435_761 % _COLOURS
    segments = [
        {"id": int(colours[key]), "category_id": key % step, "area": int(areas[key]), "iscrowd": 0}
        for key in np.flatnonzero(areas).tolist()
        if key
    ]
    return colours.astype("<u4").view(np.uint8).reshape(-1, 4)[:, :3].take(keys, axis=0), segments


@cache
def _cityscapes_frames(seed: int, look: Look) -> list[list[bytes]]:
    label_ids = np.zeros(VOID + 1, np.uint8)
    label_ids[1 : STREET.classes + 1] = np.array([each.id for each in CLASSES if each.scored])
    frames = []
    for truth, prediction in scenes(seed, look):
        labels = label_ids[truth.labels]
        instance_ids = np.where(truth.ids, labels.astype(np.uint16) * 1000 + truth.ids, labels)
        planes = (labels, instance_ids, label_ids[prediction.labels])
        frames.append([WRITERS["Pillow"](plane) for plane in planes])
    return frames
