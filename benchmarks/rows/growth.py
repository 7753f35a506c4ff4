"""What must not cost more in one format than in another, nor much for many classes."""

import json
from functools import partial

from benchmarks.inputs.twins import coco_and_dsdl, many_classes
from benchmarks.race import Job, Peer, Row
from benchmarks.rows.validation import counts
from benchmarks.sides import Answer, dsdlkit, program
from benchmarks.workshop import Workshop


def stats_of_dsdl(shop: Workshop) -> Job:
    count = shop.scaled(5000)
    folder = shop.make(coco_and_dsdl, count)
    ours, coco = (
        dsdlkit("stats", folder / name, "--format", "json", answer=_totals)
        for name in ("dsdl", "coco")
    )
    title = f"`stats`, {count:,} polygon samples in DSDL"
    return Job(title, ours, [Peer("the same in COCO", coco, 1 / 1.25)], {"samples": count})


def slices(shop: Workshop) -> Job:
    count = shop.scaled(5000)
    folder = shop.make(coco_and_dsdl, count) / "dsdl"
    ours, by_index = (program("items:one_by_one", folder, sliced) for sliced in (True, False))
    title = f"`load()` and `dataset[i : i + 1][0]` for each of {count:,} polygon samples"
    return Job(title, ours, [Peer("`dataset[i]`", by_index, 1 / 3)], {"samples": count})


def large_coco(shop: Workshop) -> Job:
    count = shop.scaled(122_000)
    folder = shop.make(coco_and_dsdl, count)
    size = (folder / "coco" / "annotations" / "instances_val.json").stat().st_size / 1e6
    ours, dsdl = (
        dsdlkit("validate", folder / name, "--no-media", "--format", "json", answer=counts)
        for name in ("coco", "dsdl")
    )
    title = f"`validate --no-media`, COCO of {size:,.0f} MB, in at most {size + 300:,.0f} MB"
    return Job(title, ours, [Peer("the same in DSDL", dsdl, 1 / 1.5)], {"samples": count})


def for_many_classes(command: str, output: str, shop: Workshop) -> Job:
    count = shop.scaled(50_000)
    file = shop.make(many_classes, count) / "dataset.yaml"
    ours = dsdlkit(command, file, "--output", shop.output / output, output=shop.output)
    return Job(f"`{command} FILE`, {count:,} classes, in at most 400 MB", ours, least_rounds=1)


def _totals(out: str) -> Answer:
    return {key: value for key, value in json.loads(out).items() if isinstance(value, int)}


ROWS: dict[str, Row] = {
    "stats-dsdl": stats_of_dsdl,
    "load-slices": slices,
    "large-coco": large_coco,
    "classes-bindings": partial(for_many_classes, "bindings", "samples.py"),
    "classes-docs": partial(for_many_classes, "docs", "site"),
}
