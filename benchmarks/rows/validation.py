"""`validate`, without and with media."""

import json
import subprocess
import sys
from functools import partial
from pathlib import Path

from benchmarks.inputs.maps import dsdl_maps
from benchmarks.inputs.polygons import WRONG_EVERY, dsdl_polygons
from benchmarks.inputs.scenes import LARGE, SMALL, Look
from benchmarks.programs.checks import summary
from benchmarks.race import Job, Part, Peer, Row
from benchmarks.sides import Answer, Side, dsdlkit, program
from benchmarks.workshop import Workshop

# Its time varies threefold with how soon the machine can hand it 2 GB.
_ROUNDS_BESIDE_ORJSON = 5


def validate(folder: Path, *options: str, status: int = 0) -> Side:
    arguments = ("validate", folder / "dataset.yaml", "--format", "json", *options)
    return dsdlkit(*arguments, answer=counts, status=status)


def size_of_samples(folder: Path) -> str:
    return f"{sum(file.stat().st_size for file in (folder / 'samples').iterdir()) / 1e6:,.0f} MB"


def polygons(shop: Workshop) -> Job:
    count, few = shop.scaled(50_000), shop.scaled(5000)
    folder, part = shop.make(dsdl_polygons, count), shop.make(dsdl_polygons, few)
    sdk = program("sdk:check", part, python=shop.sdk())
    return Job(
        f"`--no-media`, {count:,} polygon samples in JSON ({size_of_samples(folder)})",
        validate(folder, "--no-media"),
        [
            _schema_peer("orjson", folder, goal=4),
            Peer("official SDK", sdk, part=Part(few / count, validate(part, "--no-media"))),
        ],
        {"samples": count, "findings": 0},
        _ROUNDS_BESIDE_ORJSON,
    )


def from_python(shop: Workshop) -> Job:
    folder = shop.make(dsdl_polygons, shop.scaled(50_000))
    ours = program("checks:dsdlkit", folder / "dataset.yaml")
    title, peer = "The same with `dsdlkit.validate()`", _schema_peer("orjson", folder, goal=4)
    return Job(title, ours, [peer], least_rounds=_ROUNDS_BESIDE_ORJSON)


def flawed(flaw: str, at_most: float, shop: Workshop) -> Job:
    count = shop.scaled(50_000)
    folder = shop.make(dsdl_polygons, count, flaw=flaw)
    clean = validate(shop.make(dsdl_polygons, count), "--no-media")
    peers = [Peer("the clean run", clean, 1 / at_most, same_job=False)]
    title, expected = "an undeclared key in every sample", count
    if every := WRONG_EVERY.get(flaw):
        title = f"a mistake in 1 sample of {every}" if every > 1 else "a mistake in every sample"
        expected = -(-count // every)
    if flaw == "mistakes":
        peers.append(_schema_peer("orjson", folder))
    ours = validate(folder, "--no-media", status=int(flaw in WRONG_EVERY))
    return Job(f"The same with {title}", ours, peers, {"findings": expected})


def file_for_each(shop: Workshop) -> Job:
    count = shop.scaled(50_000)
    one, many = (shop.make(dsdl_polygons, count, **files) for files in ({}, {"per_file": 1}))
    return Job(
        "The same with a file for each sample",
        validate(many, "--no-media"),
        [Peer("one file", validate(one, "--no-media"), 1 / 4)],
        {"samples": count, "findings": 0},
    )


def in_yaml(shop: Workshop) -> Job:
    count = shop.scaled(2000)
    folder = shop.make(dsdl_polygons, count, syntax="yaml")
    title = f"`--no-media`, {count:,} polygon samples in YAML ({size_of_samples(folder)})"
    return Job(title, validate(folder, "--no-media"), [_schema_peer("PyYAML", folder, goal=2)])


def pixels(look: Look, photos: str, count: int, goal: float | None, shop: Workshop) -> Job:
    count = shop.scaled(count)
    folder = shop.make(
        dsdl_maps, count, shop.styled(look), "Pillow", photos=photos, stray_value=True
    )
    script = program("checks:pillow", folder, look.classes, look.void)
    return Job(
        f"Pixel rules, {count:,} `.{photos}` photos and maps of {look.size} by Pillow",
        validate(folder, status=1),
        [Peer("Pillow + `numpy.unique`", script, goal)],
        {"findings": 1},
        families=shop.families,
    )


def ten_samples(shop: Workshop) -> Job:
    imports = Side((sys.executable, "-c", "import numpy, PIL.Image, yaml"))
    return Job(
        f"Pixel rules, ten samples of {SMALL.size}",
        validate(shop.make(dsdl_maps, 10, SMALL, "Pillow")),
        [Peer("importing NumPy, Pillow and PyYAML", imports, 1 / 2.5, same_job=False)],
        {"samples": 10},
    )


def _schema_peer(parser: str, folder: Path, goal: float | None = None) -> Peer:
    schema = folder / "schema.json"
    export = dsdlkit("bindings", folder / "dataset.yaml", "--language", "json-schema", "-o", schema)
    subprocess.run(export.command, check=True, capture_output=True)
    return Peer(f"{parser} + jsonschema-rs", program("checks:jsonschema_rs", folder, schema), goal)


def counts(out: str) -> Answer:
    report = json.loads(out)
    return summary(report["samples"], report["counts"])


ROWS: dict[str, Row] = {
    "validate-json": polygons,
    "validate-python": from_python,
    "validate-mistakes": partial(flawed, "mistakes", 1.5),
    "validate-all-wrong": partial(flawed, "all-wrong", 3),
    "validate-undeclared": partial(flawed, "undeclared", 1.5),
    "validate-files": file_for_each,
    "validate-yaml": in_yaml,
    "validate-png": partial(pixels, LARGE, "png", 200, 5),
    "validate-jpeg": partial(pixels, LARGE, "jpg", 500, 5),
    "validate-small": partial(pixels, SMALL, "jpg", 2000, None),
    "validate-ten": ten_samples,
}
