"""cityscapesScripts, through the entry points of its own commands."""

from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.programs import Answer, clocked


def semantic(folder: str) -> Answer:
    import numpy as np
    from cityscapesscripts.evaluation import evalPixelLevelSemanticLabeling as scorer

    np.in1d = np.isin  # type: ignore[attr-defined] # It needs the name, which NumPy 2.4 dropped.
    scorer.args.quiet = True
    truths = sorted(map(str, Path(folder).glob("gtFine/val/*/*_labelIds.png")))
    results = sorted(map(str, Path(folder, "results").iterdir()))

    def work() -> Answer:
        with TemporaryDirectory() as scratch:
            scorer.args.exportFile = f"{scratch}/scores.json"
            scores = scorer.evaluateImgLists(results, truths, scorer.args)
        return {"mIoU": scores["averageScoreClasses"], "iIoU": scores["averageScoreInstClasses"]}

    return clocked(work)


def convert(folder: str, output: str) -> Answer:
    from cityscapesscripts.preparation.createPanopticImgs import convert2panoptic

    Path(output).mkdir()
    return clocked(lambda: convert2panoptic(f"{folder}/gtFine", output, setNames=["val"]) or {})
