"""Opening a dataset and reading every label map, in one process."""

from collections.abc import Iterable
from typing import Any

from benchmarks.programs import Answer


def dsdlkit(folder: str) -> Answer:
    from dsdlkit import load

    return summary(sample.semantic_map.read() for sample in load(f"{folder}/dataset.yaml"))


def pillow(folder: str) -> Answer:
    import json
    from pathlib import Path

    import numpy as np
    from PIL import Image

    samples = json.loads(Path(folder, "samples.json").read_bytes())["samples"]
    return summary(np.asarray(Image.open(Path(folder, each["semantic_map"]))) for each in samples)


def summary(maps: Iterable[Any]) -> Answer:
    """Enough of each map to tell a wrong one, at a cost that is nothing beside reading it."""
    sums = [int(labels[::37, ::41].sum()) for labels in maps]
    return {"maps": len(sums), "sum": sum(sums)}
