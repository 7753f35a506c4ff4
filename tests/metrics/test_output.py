"""The result as text, JSON, CSV and HTML."""

import csv
import io
import json

import pytest
from pytest import approx

from dsdlkit.metrics import Instance, InstanceMetric, PanopticMetric, SemanticMetric
from tests.metrics.files import dsdl, folder, scored
from tests.metrics.scenes import NAMES, box, filled, grid
from tests.support import run

HOSTILE = ["=1+1", "<b>\x1b[2J"]


@pytest.fixture
def arguments(tmp_path):
    truth = dsdl(tmp_path / "truth", HOSTILE, {"good": "1 2 255", "@bad": "1 2 2"})
    return "semantic", truth, folder(tmp_path / "found", **{"good": "1 2 2", "@bad": "1 1 255"})


def test_the_command_prints_what_the_metric_computes(arguments):
    images = [(grid("1 2 255"), grid("1 2 2")), (grid("1 2 2"), grid("1 1 255"))]
    result = filled(SemanticMetric(HOSTILE), images).compute()
    assert scored(*arguments) == result == json.loads(json.dumps(result))
    first, second = HOSTILE
    assert result["confusion"] == {first: {first: 2}, second: {"(void)": 1, first: 1, second: 1}}


def test_text_names_the_protocol_and_what_was_ignored(arguments):
    outcome = run("evaluate", *arguments, "--per-image")
    lines = [" ".join(line.split()) for line in outcome.out.splitlines()]
    assert lines[0] == "Semantic segmentation, protocol dsdl, 2 images"
    assert lines[3:5] == ["@bad 0.2500 0.3333 2", "good 1.0000 1.0000 0"]
    assert {"mIoU 0.5000", "Ignored: void pixels (1)."} <= set(lines)
    assert "\x1b" not in outcome.out and "<b>\\x1b[2J" in outcome.out
    assert outcome.err == "note: Void is predicted on 1 scored pixel: each is a miss.\n"


def test_csv_is_one_table_without_formulas(arguments):
    text = run("evaluate", *arguments, "--per-image", "--format", "csv").out
    rows = {row["name"]: row for row in csv.DictReader(io.StringIO(text))}
    assert list(rows) == ["all", "background", "'=1+1", "<b>\\x1b[2J", "'@bad", "good"]
    assert [rows["all"]["mIoU"], rows["'=1+1"]["IoU"], rows["background"]["IoU"]] == [
        "0.5",
        str(2 / 3),
        "",
    ]


def test_a_notebook_shows_names_as_text():
    html = filled(SemanticMetric(["<script>"]), [(grid("1"), grid("1"))]).compute()._repr_html_()
    assert "<td>&lt;script&gt;</td><td>1.0000</td>" in html and "<script>" not in html


def test_curves_and_image_scores_of_instances():
    first, second, elsewhere = box(0, 3, 0, 3), box(6, 9, 6, 9), box(0, 3, 6, 9)
    metric = InstanceMetric(["a"], curves=True, per_image=True)
    metric.update([], [], image="empty")
    found = [Instance(1, elsewhere, 0.9), Instance(1, first, 0.8)]
    metric.update([Instance(1, first), Instance(1, second)], found, image="half")
    result = metric.compute()
    assert result["curves"]["precision"]["AP50"] == {"a": [0.5] * 51 + [0] * 50}
    half, empty = result["per_image"]
    area = approx(25.5 / 101)
    assert half == {"image": "half", "AP": area, "AP50": area, "TP50": 1, "FP50": 1, "FN50": 1}
    assert empty["AP"] is None


def test_image_scores_of_segments():
    metric = PanopticMetric(NAMES, per_image=True)
    metric.update((grid("1 3"), grid("1 0")), (grid("1 2"), grid("1 2")), image="a")
    assert metric.compute()["per_image"] == [{"image": "a", "PQ": 1 / 3, "TP": 1, "FP": 1, "FN": 1}]
