"""`evaluate`, for each task."""

import json
from functools import partial
from pathlib import Path

from benchmarks.inputs.maps import STREET, cityscapes, coco_panoptic, dsdl_maps
from benchmarks.inputs.polygons import coco_instances, crowded_instances
from benchmarks.inputs.scenes import LARGE, SMALL, Look
from benchmarks.race import Job, Part, Peer, Row
from benchmarks.sides import Side, dsdlkit, program
from benchmarks.workshop import Workshop

_FILES = {
    "dsdl": ("dataset.yaml", "predictions"),
    "cityscapes": (".", "results"),
    "coco": ("truth.json", "results.json"),
    "coco-panoptic": ("truth.json", "prediction.json"),
}


def evaluate(task: str, folder: Path, format: str = "dsdl") -> Side:
    files = (folder / name for name in _FILES[format])
    arguments = ("evaluate", task, *files, "--from", format, "--format", "json")
    return dsdlkit(*arguments, answer=lambda out: json.loads(out)["metrics"])


def semantic(look: Look, writer: str, count: int, goal: float, shop: Workshop) -> Job:
    count = shop.scaled(count)
    folder = shop.make(dsdl_maps, count, shop.styled(look), writer)
    is_8_bit_grey = look.classes < 256 and "palette" not in writer  # All that vernier reads.
    name = "vernier" if is_8_bit_grey else "hotcoco"
    return Job(
        f"mIoU, {count:,} maps of {look.size} by {writer}, {look.classes:,} classes",
        evaluate("semantic", folder),
        [Peer(name, program(f"scores:{name}_semantic", folder, look.classes, look.void), goal)],
        families=shop.families,
    )


def semantic_cityscapes(shop: Workshop) -> Job:
    count, few = shop.scaled(500), shop.scaled(5)
    folder, part = (shop.make(cityscapes, size, shop.styled(STREET)) for size in (count, few))
    on_part = Part(few / count, evaluate("semantic", part, "cityscapes"))
    return Job(
        f"mIoU and iIoU, {count:,} frames in Cityscapes' layout, by Pillow",
        evaluate("semantic", folder, "cityscapes"),
        [Peer("cityscapesScripts", program("cityscapes:semantic", part), part=on_part)],
        families=shop.families,
    )


def panoptic(writer: str, shop: Workshop, format: str = "coco-panoptic") -> Job:
    count, look = shop.scaled(500), shop.styled(LARGE)
    folder = shop.make(coco_panoptic, count, look, writer)
    peer = Peer("hotcoco", program("scores:hotcoco_panoptic", folder), 3)
    title = f"PQ, {count:,} RGB maps of {look.size} by {writer}"
    if format == "dsdl":
        folder = shop.make(dsdl_maps, count, look, writer, instances=True)
        title = "The same, but dsdlkit reads DSDL's label and instance maps"
    return Job(title, evaluate("panoptic", folder, format), [peer], families=shop.families)


def instance_coco(shop: Workshop) -> Job:
    count = shop.scaled(5000)
    folder = shop.make(coco_instances, count, shop.styled(SMALL))
    return Job(
        f"Mask AP, {count:,} images in COCO JSON, with about 7 objects each",
        evaluate("instance", folder, "coco"),
        [Peer("hotcoco", program("scores:hotcoco_instance", folder), 1)],
        families=shop.families,
    )


def instance_crowded(shop: Workshop) -> Job:
    objects = 10 * shop.scaled(400)
    one, many = (shop.make(crowded_instances, n, objects // n) for n in (1, objects // 10))
    spread = evaluate("instance", many, "coco")
    return Job(
        f"Mask AP, one image with {objects:,} objects and three times as many detections",
        evaluate("instance", one, "coco"),
        [
            Peer(f"{objects // 10:,} images of 10", spread, 1 / 2, same_job=False),
            Peer("hotcoco", program("scores:hotcoco_instance", one)),
        ],
    )


def instance_maps(instances: int, count: int, shop: Workshop) -> Job:
    count, look = shop.scaled(count), shop.styled(LARGE._replace(instances=instances))
    folder = shop.make(dsdl_maps, count, look, "dsdlkit", instances=True)
    peer = program("scores:hotcoco_instance_maps", folder, look.width, look.height, look.classes)
    return Job(
        f"Mask AP, {count:,} maps of {look.size} by dsdlkit, with about {instances:,} objects each",
        evaluate("instance", folder),
        [Peer("Pillow + hotcoco", peer, 2)],
        families=shop.families if instances == LARGE.instances else ("blobs", "cells"),
    )


ROWS: dict[str, Row] = {
    "semantic": partial(semantic, LARGE, "dsdlkit", 2000, 2),
    "semantic-pillow": partial(semantic, LARGE, "Pillow", 1000, 2.5),
    "semantic-opencv": partial(semantic, LARGE, "OpenCV", 2000, 2),
    "semantic-palette": partial(semantic, LARGE, "Pillow with a palette", 500, 2),
    "semantic-16-bit": partial(semantic, LARGE._replace(classes=3000), "dsdlkit", 250, 2),
    "semantic-small": partial(semantic, SMALL, "dsdlkit", 5000, 1.3),
    "semantic-small-pillow": partial(semantic, SMALL, "Pillow", 5000, 1.3),
    "semantic-cityscapes": semantic_cityscapes,
    "panoptic": partial(panoptic, "dsdlkit"),
    "panoptic-dsdl": partial(panoptic, "dsdlkit", format="dsdl"),
    "panoptic-pillow": partial(panoptic, "Pillow"),
    "panoptic-opencv": partial(panoptic, "OpenCV"),
    "instance-coco": instance_coco,
    "instance-crowded": instance_crowded,
    "instance-maps": partial(instance_maps, 25, 100),
    "instance-maps-1000": partial(instance_maps, 1000, 8),
}
