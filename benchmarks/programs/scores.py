"""Scoring files with hotcoco and vernier."""

import gc
import json
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks.programs import CORES, Answer, on_every_core

_COCO_SCORES = ("AP", "AP50", "AP75", "APs", "APm", "APl", "AR1", "AR10", "AR100")


def hotcoco_semantic(folder: str, classes: int, void: int | None) -> Answer:
    from hotcoco.semantic import SemanticEval

    metric = SemanticEval(classes + 1, ignore_index=void)
    metric.update_folders(f"{folder}/semantic", f"{folder}/predictions/semantic")
    return {"mIoU": metric.results()["mIoU"]}


def vernier_semantic(folder: str, classes: int, void: int | None) -> Answer:
    from vernier.semantic import Evaluator

    truths, predictions = (
        dict(enumerate(sorted(map(str, Path(folder, side).iterdir()))))
        for side in ("semantic", "predictions/semantic")
    )
    summary = Evaluator().evaluate_from_pngs(
        truths, predictions, n_classes=classes + 1, ignore_label=void, num_threads=CORES
    )
    return {"mIoU": summary.miou}


def hotcoco_panoptic(folder: str) -> Answer:
    from hotcoco.panoptic import PanopticEval

    metric = PanopticEval(f"{folder}/truth.json", f"{folder}/prediction.json")
    metric.evaluate()
    return {name: metric.results()["All"][name.lower()] for name in ("PQ", "SQ", "RQ")}


def hotcoco_instance(folder: str) -> Answer:
    from hotcoco import COCO, COCOeval

    gc.disable()
    return _mask_ap(COCOeval, COCO(f"{folder}/truth.json"), f"{folder}/results.json")


def hotcoco_instance_maps(folder: str, width: int, height: int, classes: int) -> Answer:
    from hotcoco import COCO, COCOeval

    count = len(json.loads(Path(folder, "samples.json").read_bytes())["samples"])
    truths, guesses = (
        [each for image in on_every_core(partial(_encode, side), range(count)) for each in image]
        for side in (folder, f"{folder}/predictions")
    )
    truth = {
        "images": [{"id": number, "width": width, "height": height} for number in range(count)],
        "annotations": [{"id": number, **each} for number, each in enumerate(truths, start=1)],
        "categories": [{"id": label, "name": str(label)} for label in range(1, classes + 1)],
    }
    return _mask_ap(COCOeval, COCO(truth), [{**each, "score": 1.0} for each in guesses])


def _encode(folder: str, image: int) -> list[dict[str, Any]]:
    """The objects of one image, largest first, which is how dsdlkit ranks equal scores."""
    import numpy as np
    from hotcoco import mask
    from PIL import Image

    labels, ids = (
        np.asarray(Image.open(f"{folder}/{kind}/{image:07}.png"))
        for kind in ("semantic", "instance")
    )
    inside = ids > 0
    classes = np.zeros(int(ids.max()) + 1, int)
    classes[ids[inside]] = labels[inside]
    by_column = np.asfortranarray(ids)
    objects = []
    for number in np.flatnonzero(classes).tolist():
        rle = mask.encode(by_column == number)
        facts = {"image_id": image, "category_id": int(classes[number]), "iscrowd": 0}
        objects.append({**facts, "segmentation": rle, "area": mask.area(rle)})
    return sorted(objects, key=lambda each: -each["area"])


def _mask_ap(evaluator: Any, truth: Any, results: Any) -> Answer:
    metric = evaluator(truth, truth.loadRes(results), "segm")
    metric.evaluate()
    metric.accumulate()
    metric.summarize()
    scores = zip(_COCO_SCORES, metric.stats, strict=False)
    return {name: float(score) for name, score in scores if score >= 0}
