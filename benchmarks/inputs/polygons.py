"""Objects as polygons, in the sizes and numbers of COCO."""

import json
from collections.abc import Iterator
from functools import cache
from itertools import cycle, islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import yaml
from PIL import Image

from benchmarks.inputs.files import describe, names, saved, write_in_turn
from benchmarks.inputs.scenes import SMALL, Array, Look, Scene, blob, scenes
from dsdlkit.maps import (
    encode_polygons,
    encode_rles,
    pair_table,
    polygons_to_rle,
    rle_area,
    rle_box,
)

WIDTH, HEIGHT = 640, 480
CLASSES = [f"class{label}" for label in range(1, 81)]
WRONG_EVERY = {"mistakes": 100, "all-wrong": 1}

_DISTINCT_IMAGES = 500
_GUESSES_PER_OBJECT = 3

_CocoImage = tuple[tuple[int, ...], list[dict[str, Any]], list[dict[str, Any]]]
"""Its height and width, its annotations, and its results."""


class Thing(NamedTuple):
    label: int
    outline: Array

    @property
    def box(self) -> list[float]:
        low, high = self.outline.min(axis=0), self.outline.max(axis=0)
        return [*low.tolist(), *(high - low).round(2).tolist()]


def dsdl_polygons(
    folder: Path,
    seed: int,
    count: int,
    *,
    objects: int = 7,
    flaw: str | None = None,
    syntax: str = "json",
    per_file: int | None = None,
) -> None:
    """`flaw` is `undeclared`, for an extra key, or a key of `WRONG_EVERY`, for a box too short."""
    (folder / "samples").mkdir()
    samples, per_file = _samples(seed, count, objects, flaw), per_file or count
    for name in names(-(-count // per_file)):
        with (folder / "samples" / f"{name}.{syntax}").open("w") as file:
            part = islice(samples, per_file)
            if syntax == "yaml":
                document = {"samples": list(map(json.loads, part))}
                yaml.dump(document, file, yaml.CSafeDumper, default_flow_style=None)
            else:
                file.write('{"samples": [\n' + next(part))
                file.writelines(",\n" + sample for sample in part)
                file.write("\n]}\n")
    describe(folder, "instance-polygon", CLASSES, "samples")


def coco_instances(folder: Path, seed: int, count: int, look: Look = SMALL) -> None:
    """`truth.json` with polygons, and `results.json` with RLE masks."""
    _write_coco(folder, seed, list(islice(cycle(_coco_images(seed, look)), count)))


def crowded_instances(folder: Path, seed: int, count: int, objects: int) -> None:
    """The same for images of so many objects of one class, which lie equally close in any."""
    random, side = np.random.default_rng(seed), round(50 * objects**0.5)

    def thing() -> Thing:
        centre, radii = random.uniform(0, side, 2), random.uniform(8, 25, 2)
        return Thing(1, blob(random, centre, radii, 20).clip(0, side).round(2))

    things = ([thing() for _ in range(objects)] for _ in range(count))
    _write_coco(folder, seed, [_guessed(random, each, side, side) for each in things])


def _write_coco(folder: Path, seed: int, drawn: list[_CocoImage]) -> None:
    truths, guesses, images = [], [], []
    for image_id, name in enumerate(names(len(drawn)), start=1):
        (height, width), true, guessed = drawn[image_id - 1]
        images.append(
            {"id": image_id, "file_name": f"{name}.jpg", "width": width, "height": height}
        )
        truths += [{**each, "image_id": image_id} for each in true]
        guesses += [{**each, "image_id": image_id} for each in guessed]
    scores = np.random.default_rng(seed).random(len(guesses)).round(6).tolist()
    document = {
        "info": {},
        "images": images,
        "annotations": [{**each, "id": number} for number, each in enumerate(truths, start=1)],
        "categories": [{"id": label, "name": name} for label, name in enumerate(CLASSES, start=1)],
    }
    results = [{**each, "score": score} for each, score in zip(guesses, scores, strict=True)]
    (folder / "truth.json").write_text(json.dumps(document))
    (folder / "results.json").write_text(json.dumps(results))


def coco_folder(folder: Path, seed: int, count: int) -> None:
    """The truth of `coco_instances` in COCO's own layout, with photos."""
    coco_instances(folder, seed, count)
    (folder / "annotations").mkdir()
    (folder / "truth.json").rename(folder / "annotations" / "instances_val.json")
    (folder / "results.json").unlink()
    coarse = np.random.default_rng(seed).integers(0, 256, (HEIGHT // 4, WIDTH // 4, 3), np.uint8)
    photo = saved(Image.fromarray(coarse).resize((WIDTH, HEIGHT)), "JPEG", quality=85)
    write_in_turn(folder / "images" / "val", [f"{name}.jpg" for name in names(count)], [photo])


@cache
def _images(seed: int, objects: int) -> list[list[Thing]]:
    """Each has `objects` things on average."""
    random, size = np.random.default_rng(seed), np.array([WIDTH, HEIGHT])

    def thing() -> Thing:
        radii = np.exp(random.uniform(2, 4.6)) * random.uniform(0.6, 1, 2)
        centre = random.uniform(1.6 * radii, size - 1.6 * radii)
        outline = blob(random, centre, radii, int(random.integers(8, 41))).clip(0, size)
        return Thing(int(random.integers(1, len(CLASSES) + 1)), outline.round(2))

    counts = random.integers(1, 2 * objects, _DISTINCT_IMAGES)
    return [[thing() for _ in range(count)] for count in counts]


def _samples(seed: int, count: int, objects: int, flaw: str | None) -> Iterator[str]:
    def text(things: list[Thing], box_length: int = 4) -> str:
        entries = [
            {"label": CLASSES[t.label - 1], "bbox": t.box, "polygon": [t.outline.tolist()]}
            for t in things
        ]
        entries[-1]["bbox"] = things[-1].box[:box_length]
        return json.dumps(entries)

    images = _images(seed, objects)
    sound, broken = [text(things) for things in images], [text(things, 3) for things in images]
    extra = '"licence": 3, ' if flaw == "undeclared" else ""
    for number, name in enumerate(names(count)):
        texts = broken if flaw in WRONG_EVERY and number % WRONG_EVERY[flaw] == 0 else sound
        yield f'{{"image": "images/{name}.jpg", {extra}"instances": {texts[number % len(texts)]}}}'


@cache
def _coco_images(seed: int, look: Look) -> list[_CocoImage]:
    if look.family == "real" and look.real:
        return _real_images(look.real / "coco")
    if look.family == "cells":
        return list(map(_traced, scenes(seed, look)))
    random = np.random.default_rng(seed)
    return [_guessed(random, things, HEIGHT, WIDTH) for things in _images(seed, 7)]


def _guessed(random: np.random.Generator, things: list[Thing], *size: int) -> _CocoImage:
    def guess(thing: Thing) -> dict[str, Any]:
        outline = thing.outline + random.normal(0, 0.2 * thing.outline.std(axis=0))
        label = thing.label if random.random() < 0.6 else int(random.integers(len(CLASSES))) + 1
        rle = polygons_to_rle([outline.ravel().tolist()], *size)
        return {"category_id": label, "segmentation": rle}

    true = [_annotation(each.label, [each.outline.ravel().tolist()], size) for each in things]
    return size, true, list(map(guess, things * _GUESSES_PER_OBJECT))


def _annotation(label: int, rings: Any, size: tuple[int, ...]) -> dict[str, Any]:
    rle = polygons_to_rle(rings, *size)
    facts = {"area": rle_area(rle), "bbox": rle_box(rle), "iscrowd": 0}
    return {"category_id": label, "segmentation": rings, **facts}


def _traced(scene: Scene) -> _CocoImage:
    """Outlines along the pixels' edges, as a conversion from maps gives them."""
    truth, prediction = scene
    labels = dict(zip(*pair_table(truth.ids, truth.labels).values, strict=True))
    true = [
        _annotation(
            int(labels[n]), encode_polygons(truth.ids == n, outer_only=True), truth.ids.shape
        )
        for n in labels
        if n
    ]
    guessed = [
        {"category_id": int(labels[n]), "segmentation": rle}
        for n, rle in encode_rles(prediction.ids).items()
        if n in labels
    ]
    return truth.ids.shape, true, guessed


def _real_images(folder: Path) -> list[_CocoImage]:
    """A hundred of val2014, with the results that COCO's API shows itself on."""
    truth = json.loads((folder / "annotations/instances_val2014.json").read_bytes())
    results = json.loads((folder / "predictions/val2014_segm_results.json").read_bytes())
    labels = {each["id"]: label for label, each in enumerate(truth["categories"], start=1)}

    def of(image: dict[str, Any], listed: list[dict[str, Any]]) -> list[dict[str, Any]]:
        own = (each for each in listed if each["image_id"] == image["id"])
        return [{**each, "category_id": labels[each["category_id"]]} for each in own]

    return [
        ((image["height"], image["width"]), of(image, truth["annotations"]), of(image, results))
        for image in truth["images"]
    ]
