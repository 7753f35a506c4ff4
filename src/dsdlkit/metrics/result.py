"""The outcome of an evaluation: a plain dict that also knows how to lay itself out."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from html import escape
from math import fsum
from typing import Any

from dsdlkit.text import listing, plural

Scores = dict[str, Any]
"""Named figures: fractions as floats, counts as integers, and `None` for what is undefined."""

Tally = Counter[tuple[int, Any]]
"""What scores are made of: whole numbers that add up over images, by label and what they count."""

TextTable = list[list[str]]

_WORST_IMAGES_SHOWN = 20
_GROUPS = (("class", "classes"), ("category", "categories"))


def ratio(part: float, whole: float) -> float | None:
    return part / whole if whole else None


def mean(scores: Iterable[float | None]) -> float | None:
    """The mean of the scores that are defined."""
    defined = [score for score in scores if score is not None]
    return ratio(fsum(defined), len(defined))


def column_mean(rows: Iterable[Scores], name: str) -> float | None:
    return mean(row.get(name) for row in rows)


class Result(dict[str, Any]):
    """What `dsdlkit evaluate --format json` prints. A notebook shows it as tables."""

    def title(self) -> str:
        images = plural(self["images"], "image")
        return f"{self['task'].capitalize()} segmentation, protocol {self['protocol']}, {images}"

    def tables(self) -> Iterator[TextTable]:
        """The scores for people to read, each table with its header row, the summary last."""
        if images := self.get("per_image"):
            worst = images[:_WORST_IMAGES_SHOWN]
            heading = "worst images" if len(worst) < len(images) else "image"
            yield _table(heading, ((row["image"], _without(row, "image")) for row in worst))
        for heading, key in _GROUPS:
            if rows := _with_a_score(self.get(key, {})):
                yield _table(heading, rows.items())
        yield _table("metric", ((name, {"score": x}) for name, x in self["metrics"].items()))

    def rows(self) -> Iterator[tuple[str, str, Scores]]:
        """Every set of scores, with its kind and name."""
        ignored = {f"ignored_{what}": count for what, count in self["ignored"].items()}
        yield "overall", "all", {**self["metrics"], "images": self["images"], **ignored}
        for kind, key in _GROUPS:
            yield from ((kind, name, scores) for name, scores in self.get(key, {}).items())
        for row in self.get("per_image", ()):
            yield "image", row["image"], _without(row, "image")

    def remarks(self) -> Iterator[str]:
        """What the means cover, and what was left out of them."""
        covered = [f"{count:,} for {name}" for name, count in self["classes_in_mean"].items()]
        yield f"Of {plural(len(self['classes']), 'class')}, the mean covers {listing(covered)}."
        ignored = [
            f"{what.replace('_', ' ')} ({count:,})"
            for what, count in self["ignored"].items()
            if count
        ]
        yield f"Ignored: {', '.join(ignored) or 'nothing'}."
        if self["unscored_classes"]:
            yield f"Not scored: {listing(self['unscored_classes'], most=20)}."

    def _repr_html_(self) -> str:
        lines = [*self.remarks(), *self["notes"]]
        return "".join(
            [
                f"<p><b>{escape(self.title())}</b></p>",
                *map(_html_table, reversed(list(self.tables()))),
                *(f"<p>{escape(line)}</p>" for line in lines),
            ]
        )


def _without(row: Scores, key: str) -> Scores:
    return {name: value for name, value in row.items() if name != key}


def _with_a_score(rows: Mapping[str, Scores]) -> dict[str, Scores]:
    """Leave out the classes that occur nowhere, of which there may be thousands."""
    return {name: row for name, row in rows.items() if any(row.values())}


def _table(heading: str, named_rows: Iterable[tuple[str, Scores]]) -> TextTable:
    rows = list(named_rows)
    columns = list(dict.fromkeys(column for _, row in rows for column in row))
    body = [[name, *(_cell(row.get(column)) for column in columns)] for name, row in rows]
    return [[heading, *columns], *body]


def _cell(value: float | None) -> str:
    if value is None:
        return "-"
    return f"{value:,}" if isinstance(value, int) else f"{value:.4f}"


def _html_table(table: TextTable) -> str:
    def row(cells: list[str], tag: str) -> str:
        return f"<tr>{''.join(f'<{tag}>{escape(cell)}</{tag}>' for cell in cells)}</tr>"

    body = "".join(row(cells, "td") for cells in table[1:])
    return f"<table><thead>{row(table[0], 'th')}</thead><tbody>{body}</tbody></table>"
