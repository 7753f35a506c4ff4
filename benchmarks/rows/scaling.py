"""How time and memory grow."""

from dataclasses import replace
from functools import partial

from benchmarks.inputs.polygons import dsdl_polygons
from benchmarks.race import Job, Peer, Row
from benchmarks.rows import commands, evaluation, validation
from benchmarks.workshop import Workshop


def tenfold(row: Row, share: float, shop: Workshop) -> Job:
    usual, large = (row(replace(shop, scale=times * share * shop.scale)) for times in (1, 10))
    tenth = Peer("a tenth of it", usual.ours, 1 / 10, same_job=False)
    return replace(large, peers=[tenth], least_rounds=1, families=())


def million(per_file: int | None, shop: Workshop) -> Job:
    count = shop.scaled(1_000_000)
    folder = shop.make(dsdl_polygons, count, objects=1, per_file=per_file)
    files = f"files of {per_file:,}" if per_file else "one file"
    return Job(
        f"`--no-media`, {count:,} samples in {files} ({validation.size_of_samples(folder)})",
        validation.validate(folder, "--no-media"),
        expected={"samples": count, "findings": 0},
    )


_USUAL = validation.ROWS | evaluation.ROWS | commands.ROWS
_GROWN = {
    "validate-json": 1,
    "validate-jpeg": 0.3,
    "semantic": 0.3,
    "panoptic": 0.3,
    "instance-coco": 1,
    "convert": 0.3,
    "load": 1,
}
"""The share of each row that is grown. Those that hold a whole file in memory start from all."""

ROWS: dict[str, Row] = {
    **{f"tenfold-{name}": partial(tenfold, _USUAL[name], _GROWN[name]) for name in _GROWN},
    "million-one-file": partial(million, None),
    "million-many-files": partial(million, 1000),
}
