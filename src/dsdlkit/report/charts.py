"""The numbers behind each chart, cut to what a reader can take in."""

from collections import Counter
from collections.abc import Mapping
from statistics import fmean
from typing import Any

from dsdlkit.metrics import Result
from dsdlkit.stats import Statistics

MOST_BARS = 25
MOST_IMAGE_SIZES = 1000
MOST_CONFUSED_CLASSES = 30
MEAN_CURVE = "mean of all classes"
NO_CLASS_COLOUR = "#8792a3"

_Colours = Mapping[str, str]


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
        "confusion": _confusion(result.get("confusion", {})),
        "curves": _curves(result["curves"]["precision"]) if "curves" in result else None,
        "operating_points": None if "curves" in result else _operating_points(result, colours),
    }
    return {name: chart for name, chart in charts.items() if chart}


def _confusion(matrix: Mapping[str, Mapping[str, int]]) -> dict[str, Any] | None:
    """With too many classes to draw, those that take part in the most mistakes."""
    mistakes = Counter(dict.fromkeys(matrix, 0))
    for truth, row in matrix.items():
        for predicted, pixels in row.items():
            mistakes.update(dict.fromkeys((truth, predicted), pixels * (truth != predicted)))
    kept = {name for name, _ in mistakes.most_common(MOST_CONFUSED_CLASSES)}
    rows = [name for name in matrix if name in kept]
    columns = [name for name in mistakes if name in kept]
    chart = {
        "truth": rows,
        "predicted": columns,
        "pixels": [[matrix[row].get(column, 0) for column in columns] for row in rows],
        "totals": [sum(matrix[row].values()) for row in rows],
        "classes": len(mistakes),
    }
    return chart if rows else None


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
