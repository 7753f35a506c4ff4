"""Painting each image's polygons into a label map, small over large. `seconds` is for one."""

import json
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.programs import Answer
from benchmarks.programs.loading import summary


def dsdlkit(folder: str) -> Answer:
    from dsdlkit import load

    dataset = load(f"{folder}/truth.json", format="coco")
    samples = list(dataset)
    return _image_by_image(lambda at: samples[at].read_labels(), len(samples))


def pycocotools(folder: str) -> Answer:
    from pycocotools import mask

    truth = json.loads(Path(folder, "truth.json").read_bytes())
    listed: dict[int, list[Any]] = {image["id"]: [] for image in truth["images"]}
    for each in truth["annotations"]:
        listed[each["image_id"]].append(each)

    def rle_of(shape: Any, *size: int) -> Any:
        rles = mask.frPyObjects(shape, *size)
        return mask.merge(rles) if isinstance(shape, list) else rles

    def paint(at: int) -> Any:
        image = truth["images"][at]
        size, objects = (image["height"], image["width"]), listed[image["id"]]
        rles = [(rle_of(each["segmentation"], *size), each["category_id"]) for each in objects]
        labels = np.zeros(size, np.uint8, order="F")
        for rle, label in sorted(rles, key=lambda pair: -int(mask.area(pair[0]))):
            np.copyto(labels, label, where=mask.decode(rle).view(np.bool_))
        return labels

    return _image_by_image(paint, len(truth["images"]))


def _image_by_image(paint: Callable[[int], Any], count: int) -> Answer:
    started = time.perf_counter()
    answer = summary(map(paint, range(count)))
    return {**answer, "seconds": (time.perf_counter() - started) / count}
