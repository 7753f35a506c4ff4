"""Scoring files with hotcoco, vernier and pycocotools."""

import gc
import json
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks.programs import CORES, Answer, clocked, on_every_core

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


def vernier_panoptic(folder: str) -> Answer:
    from concurrent.futures import ThreadPoolExecutor

    import orjson
    from vernier.panoptic import Evaluator

    sides = ("truth", "prediction")
    truth, prediction = (orjson.loads(Path(folder, f"{s}.json").read_bytes()) for s in sides)
    categories = [{**each, "isthing": bool(each["isthing"])} for each in truth["categories"]]
    metric = Evaluator().background(orjson.dumps(categories), num_threads=CORES)

    def submit(*annotations: Any) -> None:
        parts: list[bytes] = []
        for side, annotation in zip(sides, annotations, strict=True):
            png = Path(folder, side, annotation["file_name"]).read_bytes()
            parts += png, orjson.dumps(annotation["segments_info"])
        metric.submit_png(annotations[0]["image_id"], *parts)

    with ThreadPoolExecutor(CORES) as pool:  # It decodes in the thread that submits.
        list(pool.map(submit, truth["annotations"], prediction["annotations"]))
    summary = metric.finalize()
    return {"PQ": summary.pq, "SQ": summary.sq, "RQ": summary.rq}


def hotcoco_instance(folder: str) -> Answer:
    from hotcoco import COCO, COCOeval

    gc.disable()
    return _mask_ap(COCOeval, COCO(f"{folder}/truth.json"), f"{folder}/results.json")


def pycocotools_instance(folder: str) -> Answer:
    from pycocotools.coco import COCO
    from pycocotools.cocoeval import COCOeval

    gc.disable()
    truth, results = f"{folder}/truth.json", f"{folder}/results.json"
    return clocked(lambda: _mask_ap(COCOeval, COCO(truth), results))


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
