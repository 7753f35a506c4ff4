"""The numbers behind each chart, cut to what a reader can take in."""

from collections import Counter
from collections.abc import Container, Mapping
from itertools import chain, islice
from statistics import fmean
from typing import Any, NamedTuple

from dsdlkit.metrics import Result
from dsdlkit.stats import Statistics

MOST_BARS = 25
MOST_IMAGE_SIZES = 1000
MOST_CONFUSED_CLASSES = 30
MOST_MISTAKES = 500
MEAN_CURVE = "mean of all classes"
NO_CLASS_COLOUR = "#8792a3"

_Colours = Mapping[str, str]
_Confusion = Mapping[str, Mapping[str, int]]


def statistics_charts(statistics: Statistics, colours: _Colours) -> dict[str, Any]:
    counts, classes = statistics.to_dict(), statistics.classes
    charts = {key: counts[key][:MOST_IMAGE_SIZES] for key in ("image_sizes", "object_sizes")}
    for unit in ("pixels", "instances" if statistics.instances else "images"):
        values = +Counter({name: getattr(each, unit) for name, each in classes.items()})
        rows = [
            {"name": name, "value": value, "colour": colours[name]}
            for name, value in values.most_common(MOST_BARS)
        ]
        charts[unit] = rows and {"rows": rows, "unit": unit, "classes": len(values)}
    return {name: chart for name, chart in charts.items() if chart}


def score_charts(result: Result, colours: _Colours) -> dict[str, Any]:
    charts = {
        "curves": _curves(result["curves"]["precision"]) if "curves" in result else None,
        "operating_points": None if "curves" in result else _operating_points(result, colours),
    }
    return {name: chart for name, chart in charts.items() if chart}


class Mistake(NamedTuple):
    """The pixels of one class that were taken for another."""

    truth: str
    predicted: str
    pixels: int
    share: float
    """Of the true class's pixels."""


class Matrix(NamedTuple):
    columns: list[str]
    rows: dict[str, list[tuple[int, float]]]
    """Each cell's pixels, and their share of the true class."""
    classes: int
    """How many a whole matrix would have."""


def ranked_mistakes(confusion: _Confusion, classes: Container[str]) -> list[Mistake]:
    """By turns the next largest: by share, by pixels, and by share between two `classes`."""
    totals = {truth: sum(row.values()) for truth, row in confusion.items()}
    mistakes = [
        Mistake(truth, predicted, pixels, pixels / totals[truth])
        for truth, row in confusion.items()
        for predicted, pixels in row.items()
        if predicted != truth
    ]
    by_pixels = sorted(mistakes, key=lambda each: -each.pixels)
    by_share = sorted(by_pixels, key=lambda each: -each.share)
    # With the background, what a detector misses would crowd out what it mixes up.
    between = sorted(by_share, key=lambda each: not all(name in classes for name in each[:2]))
    return list(dict.fromkeys(chain.from_iterable(zip(by_share, by_pixels, between, strict=True))))


def confusion_matrix(confusion: _Confusion, mistakes: list[Mistake]) -> Matrix:
    """With too many classes to show, those of the first `mistakes`."""
    names = list(dict.fromkeys(chain(confusion, *confusion.values())))
    wanted = dict.fromkeys(chain((name for each in mistakes for name in each[:2]), names))
    kept = set(islice(wanted, MOST_CONFUSED_CLASSES))
    columns, rows = [name for name in names if name in kept], {}
    for truth in filter(confusion.__contains__, columns):
        row, total = confusion[truth], sum(confusion[truth].values())
        rows[truth] = [(row.get(name, 0), row.get(name, 0) / total) for name in columns]
    return Matrix(columns, rows, len(names))


def _curves(precision: Mapping[str, Mapping[str, list[float]]]) -> list[dict[str, Any]]:
    """The mean over the classes first, then each class."""

    def chart(name: str, lines: Mapping[str, list[float]]) -> dict[str, Any]:
        rounded = {f"IoU 0.{key[-2:]}": [round(y, 4) for y in line] for key, line in lines.items()}
        return {"name": name, "lines": rounded}

    names = list(next(iter(precision.values())))
    means = {key: list(map(fmean, zip(*by.values(), strict=True))) for key, by in precision.items()}
    each = [chart(name, {key: by[name] for key, by in precision.items()}) for name in names]
    return [chart(MEAN_CURVE, means), *each] if names else []


def _operating_points(result: Result, colours: _Colours) -> list[dict[str, Any]]:
    """Predictions without scores have no curve, only one precision and recall for each class."""
    return [
        {
            "name": name,
            "colour": colours.get(name, NO_CLASS_COLOUR),
            "precision": row["TP"] / (row["TP"] + row["FP"] or 1),
            "recall": row["TP"] / (row["TP"] + row["FN"]),
        }
        for name, row in result["classes"].items()
        if row["TP"] + row["FN"]
    ]
