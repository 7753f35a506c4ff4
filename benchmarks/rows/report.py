"""Whether a report with predictions costs more than its parts."""

import shlex

from benchmarks.inputs.maps import dsdl_maps
from benchmarks.inputs.scenes import LARGE
from benchmarks.race import Job, Peer, Row
from benchmarks.sides import Side, dsdlkit
from benchmarks.workshop import Workshop


def with_predictions(shop: Workshop) -> Job:
    """A fifth of the row `report`, with the same share of the samples drawn."""
    count, drawn = shop.scaled(100), shop.scaled(40)
    folder = shop.make(dsdl_maps, count, shop.styled(LARGE), "dsdlkit", instances=True)
    truth, predictions = folder / "dataset.yaml", folder / "predictions"
    report = "report", truth, "--gallery", drawn, "--output", shop.output
    parts = dsdlkit(*report), dsdlkit("evaluate", "panoptic", truth, predictions)
    in_turn = " && ".join(shlex.join(each.command) for each in parts)
    both = Side(("sh", "-c", in_turn), output=shop.output)
    return Job(
        f"`report --predictions`, {count:,} panoptic samples of {LARGE.size}",
        dsdlkit(*report, "--predictions", predictions, output=shop.output),
        [Peer("`report`, then `evaluate`", both, 1 / 1.2, same_job=False)],
    )


ROWS: dict[str, Row] = {"report-parts": with_predictions}
