"""`evaluate`, for each task."""

import json
from functools import partial
from pathlib import Path

from benchmarks.inputs.maps import cityscapes, coco_panoptic, dsdl_maps
from benchmarks.inputs.polygons import coco_instances
from benchmarks.inputs.scenes import DISTINCT_SCENES, LARGE, SMALL, Look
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
    folder = shop.make(dsdl_maps, count, look, writer)
    is_8_bit_grey = look.classes < 256 and "palette" not in writer  # All that vernier reads.
    peers = [
        Peer(name, program(f"scores:{name}_semantic", folder, look.classes, look.void), goal)
        for name in (["hotcoco", "vernier"] if is_8_bit_grey else ["hotcoco"])
    ]
    title = f"mIoU, {count:,} maps of {look.size} by {writer}, {look.classes:,} classes"
    return Job(title, evaluate("semantic", folder), peers)


def semantic_cityscapes(shop: Workshop) -> Job:
    count, few = shop.scaled(500), shop.scaled(DISTINCT_SCENES)
    folder, part = shop.make(cityscapes, count), shop.make(cityscapes, few)
    on_part = Part(few / count, evaluate("semantic", part, "cityscapes"))
    return Job(
        f"mIoU and iIoU, {count:,} frames in Cityscapes' layout, by Pillow",
        evaluate("semantic", folder, "cityscapes"),
        [Peer("cityscapesScripts", program("cityscapes:semantic", part), 20, on_part)],
    )


def panoptic(
    writer: str, count: int, goal: float, shop: Workshop, format: str = "coco-panoptic"
) -> Job:
    count, few = shop.scaled(count), shop.scaled(DISTINCT_SCENES)
    folder, part = (shop.make(coco_panoptic, size, LARGE, writer) for size in (count, few))
    peers = [
        Peer(name, program(f"scores:{name}_panoptic", folder), goal)
        for name in ("hotcoco", "vernier")
    ]
    title = f"PQ, {count:,} RGB maps of {LARGE.size} by {writer}"
    if format == "dsdl":
        folder = shop.make(dsdl_maps, count, LARGE, writer, instances=True)
        title = "The same, but dsdlkit reads DSDL's label and instance maps"
    elif writer != "OpenCV":
        on_part = Part(few / count, evaluate("panoptic", part, format))
        peers.append(Peer("cityscapesScripts", program("cityscapes:panoptic", part), 20, on_part))
    return Job(title, evaluate("panoptic", folder, format), peers)


def instance_coco(shop: Workshop) -> Job:
    count, few = shop.scaled(5000), shop.scaled(500)
    folder, part = shop.make(coco_instances, count), shop.make(coco_instances, few)
    on_part = Part(few / count, evaluate("instance", part, "coco"))
    return Job(
        f"Mask AP, {count:,} images in COCO JSON, 7 objects and 21 detections each",
        evaluate("instance", folder, "coco"),
        [
            Peer("hotcoco", program("scores:hotcoco_instance", folder), 1 / 1.25),
            Peer("pycocotools", program("scores:pycocotools_instance", part), 10, on_part),
        ],
    )


def instance_maps(instances: int, count: int, shop: Workshop) -> Job:
    count, look = shop.scaled(count), LARGE._replace(instances=instances)
    folder = shop.make(dsdl_maps, count, look, "dsdlkit", instances=True)
    peer = program("scores:hotcoco_instance_maps", folder, look.width, look.height, look.classes)
    return Job(
        f"Mask AP, {count:,} maps of {look.size} by dsdlkit, {instances:,} drawn in each",
        evaluate("instance", folder),
        [Peer("Pillow + hotcoco", peer, 2)],
    )


ROWS: dict[str, Row] = {
    "semantic": partial(semantic, LARGE, "dsdlkit", 2000, 2),
    "semantic-small": partial(semantic, SMALL, "dsdlkit", 5000, 2),
    "semantic-16-bit": partial(semantic, LARGE._replace(classes=3000), "dsdlkit", 1000, 2),
    "semantic-palette": partial(semantic, LARGE, "Pillow with a palette", 2000, 1),
    "semantic-pillow": partial(semantic, LARGE, "Pillow", 2000, 1),
    "semantic-opencv": partial(semantic, LARGE, "OpenCV", 2000, 1),
    "semantic-cityscapes": semantic_cityscapes,
    "panoptic": partial(panoptic, "dsdlkit", 2000, 2),
    "panoptic-dsdl": partial(panoptic, "dsdlkit", 2000, 2, format="dsdl"),
    "panoptic-pillow": partial(panoptic, "Pillow", 500, 1),
    "panoptic-opencv": partial(panoptic, "OpenCV", 500, 1),
    "instance-coco": instance_coco,
    "instance-maps": partial(instance_maps, 25, 200),
    "instance-maps-1": partial(instance_maps, 1, 200),
    "instance-maps-1000": partial(instance_maps, 1000, 16),
}
