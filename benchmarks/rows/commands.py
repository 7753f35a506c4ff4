"""`convert` and `load()`, and the commands that have no peer."""

import json
from functools import partial
from pathlib import Path
from zlib import crc32

import numpy as np
from PIL import Image

from benchmarks.inputs.maps import STREET, cityscapes, dsdl_maps
from benchmarks.inputs.polygons import coco_folder, coco_instances
from benchmarks.inputs.scenes import DISTINCT_SCENES, LARGE, SMALL, Look
from benchmarks.race import Job, Part, Peer, Row
from benchmarks.sides import Answer, Side, dsdlkit, last_line, program
from benchmarks.workshop import CONVERTERS, Workshop

_IMAGES_COMPARED = 100


def convert(folder: Path, output: Path) -> Side:
    formats = ("--from", "cityscapes", "--to", "coco-panoptic", "--task", "panoptic")
    arguments = ("convert", folder, output, *formats, "--scored-only", "--images", "none")
    return dsdlkit(*arguments, output=output, answer=lambda out: _panoptic_summary(output))


def conversion(shop: Workshop) -> Job:
    count, few, output = shop.scaled(500), shop.scaled(5), shop.output
    folder, part = (shop.make(cityscapes, size, shop.styled(STREET)) for size in (count, few))

    def answer(out: str) -> Answer:
        return {**last_line(out), **_panoptic_summary(output)}

    peer = program("cityscapes:convert", part, output, output=output, answer=answer)
    return Job(
        f"Cityscapes to COCO panoptic, {count:,} frames",
        convert(folder, output),
        [Peer("cityscapesScripts", peer, part=Part(few / count, convert(part, output)))],
        {"images": count},
        families=shop.families,
    )


def from_coco(to: str, peers: dict[str, str], shop: Workshop) -> Job:
    """supervision holds every mask in memory, so the peers get a tenth of the images."""
    count, few, output = shop.scaled(5000), shop.scaled(500), shop.output
    folder, part = shop.make(coco_folder, count), shop.make(coco_folder, few)
    summary = _rows_summary if to == "yolo" else _masks_summary

    def ours(source: Path) -> Side:
        arguments = "convert", source, output, "--from", "coco", "--to", to, "--images", "none"
        return dsdlkit(*arguments, output=output, answer=lambda out: summary(output))

    def theirs(name: str) -> Side:
        return program(
            f"converters:{name}",
            *(part, output),
            python=shop.environment("converters", CONVERTERS),
            output=output,
            answer=lambda out: {**last_line(out), **summary(output)},
        )

    return Job(
        f"COCO to {'YOLO' if to == 'yolo' else to}, {count:,} images",
        ours(folder),
        [Peer(name, theirs(peers[name]), 5, Part(few / count, ours(part))) for name in peers],
        {"images": count},
    )


def loading(look: Look, writer: str, count: int, shop: Workshop) -> Job:
    count = shop.scaled(count)
    folder = shop.make(dsdl_maps, count, shop.styled(look), writer)
    return Job(
        f"`load()` and read {count:,} maps of {look.size} by {writer}",
        program("loading:dsdlkit", folder),
        [Peer("Pillow", program("loading:pillow", folder), 2)],
        families=shop.families,
    )


def painting(shop: Workshop) -> Job:
    folder = shop.make(coco_instances, shop.scaled(500), shop.styled(SMALL))
    ours, peer = (
        program(f"painting:{n}", folder, own_clock=True) for n in ("dsdlkit", "pycocotools")
    )
    title = "`read_labels()` of one image with about 7 polygons"
    return Job(title, ours, [Peer("pycocotools", peer, 2)], families=shop.families)


def alone(title: str, line: str, shop: Workshop) -> Job:
    count = shop.scaled(500)
    folder = shop.make(dsdl_maps, count, shop.styled(LARGE), "dsdlkit", instances=True)
    places = {"DATASET": folder / "dataset.yaml", "PREDICTIONS": folder / "predictions"}
    places |= {"OUTPUT": shop.output, "MODULE": shop.output / "samples.py"}
    ours = dsdlkit(*(places.get(word, word) for word in line.split()), output=shop.output)
    families = shop.families if "{maps}" in title else ()
    title = title.format(maps=f"{count:,} panoptic samples of {LARGE.size}")
    return Job(title, ours, least_rounds=1, families=families)


def _masks_summary(output: Path) -> Answer:
    """Each tool orders overlaps in its own way, and Datumaro moves a few pixels of the edges."""
    files = sorted(output.rglob("*.png"))
    shares = [np.mean(np.asarray(Image.open(file)) > 0) for file in files[:_IMAGES_COMPARED]]
    return {"images": len(files), "foreground": round(float(np.mean(shares)), 3)}


def _rows_summary(output: Path) -> Answer:
    """supervision traces each polygon anew, so only the rows' classes are compared."""
    files = sorted(output.rglob("*.txt"))
    classes = [row.split()[0] for file in files for row in file.read_bytes().splitlines()]
    return {"images": len(files), "classes": crc32(b" ".join(classes))}


def _panoptic_summary(output: Path) -> Answer:
    """Checksums of the segments' facts and pixels, whatever ids they were given."""
    (file,) = output.rglob("*panoptic*.json")
    annotations = json.loads(file.read_bytes())["annotations"]
    facts = pixels = 0
    for annotation in annotations[:DISTINCT_SCENES]:
        rgb = np.asarray(Image.open(file.with_suffix("") / annotation["file_name"]))
        ids = rgb @ np.array([1, 1 << 8, 1 << 16], np.int32)
        for segment in annotation["segments_info"]:
            stated = [segment[key] for key in ("category_id", "area", "iscrowd")] + segment["bbox"]
            facts += crc32(np.array(stated, np.int64).data)
            pixels += crc32(np.packbits(ids == segment["id"]).data)
    return {"images": len(annotations), "segments": facts, "pixels": pixels}


ROWS: dict[str, Row] = {
    "convert": conversion,
    "convert-masks": partial(
        from_coco, "masks", {"supervision": "supervision_masks", "Datumaro": "datumaro_masks"}
    ),
    "convert-yolo": partial(from_coco, "yolo", {"supervision": "supervision_yolo"}),
    "load": partial(loading, LARGE, "dsdlkit", 200),
    "load-pillow": partial(loading, LARGE, "Pillow", 200),
    "load-small": partial(loading, SMALL, "Pillow with a palette", 1000),
    "paint": painting,
    "help": partial(alone, "`--help`", "--help"),
    "generate": partial(alone, "`generate`", "generate --output OUTPUT"),
    "bindings": partial(alone, "`bindings`", "bindings DATASET --language python --output MODULE"),
    "docs": partial(alone, "`docs`, the specification's site", "docs --output OUTPUT"),
    "stats": partial(alone, "`stats`, {maps}", "stats DATASET"),
    "report": partial(
        alone, "`report`, {maps}", "report DATASET --predictions PREDICTIONS --output OUTPUT"
    ),
}
