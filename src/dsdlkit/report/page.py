"""Lays the contents out as a page. All of a dataset's text passes through Jinja's escaping."""

import shutil
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import accumulate
from os.path import abspath, join, sep
from pathlib import Path
from typing import Any, NamedTuple

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup
from plotly.offline import get_plotlyjs  # type: ignore[import-untyped]

from dsdlkit import __version__
from dsdlkit.drawing.colours import css_colour
from dsdlkit.explanations import Explanation, explain
from dsdlkit.findings import Finding, Rule
from dsdlkit.model.classes import Category, Colour
from dsdlkit.report import charts
from dsdlkit.report.gallery import Card
from dsdlkit.report.listing import Entry, script
from dsdlkit.report.salvage import Source
from dsdlkit.report.scores import LOWEST_SCORE_DRAWN, WORST_ON_PAGE, Scored
from dsdlkit.stats import Statistics, percent
from dsdlkit.text import listing, plural, printable
from dsdlkit.validation import Report

_HERE = Path(__file__).parent
_FINDINGS_LISTED = 5
_FINDINGS_OF_A_SAMPLE = 100
_SAMPLES_PER_FILE = 1000
_HEAT_STEPS = (0.01, 0.05, 0.2, 0.5)


@dataclass
class Contents:
    """All that the page shows."""

    source: Source
    validation: Report
    entries: Sequence[Entry]
    """One for each sample."""
    categories: Sequence[Category] = ()
    colours: Sequence[Colour] = ()
    statistics: Statistics = field(default_factory=Statistics)
    scored: Scored | None = None
    cards: dict[int, Card] = field(default_factory=dict)
    """Those of the samples that are drawn."""
    omissions: list[str] = field(default_factory=list)

    @cached_property
    def folder(self) -> Path:
        path = self.source.path or Path()
        return path if path.is_dir() else path.parent

    @cached_property
    def findings_by_sample(self) -> dict[int, list[Finding]]:
        found: dict[int, list[Finding]] = {}
        for finding in self.validation.findings:
            if finding.sample is not None and finding.sample < len(self.entries):
                found.setdefault(finding.sample, []).append(finding)
        return found

    def relative(self, file: str) -> str:
        """A file's path from the dataset's folder, or only its name if it is elsewhere."""
        # Asked for each of a great many findings, for which pathlib is too slow.
        path, start = abspath(file), join(abspath(self.folder), "")  # noqa: PTH100, PTH118
        is_inside = self.source.path and path.startswith(start)
        return path.removeprefix(start).replace(sep, "/") if is_inside else path.split(sep)[-1]

    def place_of(self, finding: Finding) -> str:
        """A finding inside an image or map has the line that names that file."""
        place, at = self.relative(finding.file), finding.excerpt
        if finding.line:
            return f"{place}:{finding.line}:{finding.column}"
        return f"{place}, named at {self.relative(at.file)}:{at.line}:{at.column}" if at else place


class Code(NamedTuple):
    explanation: Explanation
    total: int
    first: list[Finding]


class Cell(NamedTuple):
    value: float | None
    text: str
    meter: float | None = None
    """How full the bar beside it is, if it has one."""


def write_page(folder: Path, contents: Contents) -> None:
    assets = folder / "assets"
    assets.mkdir()
    for file in (_HERE / "assets").iterdir():
        shutil.copyfile(file, assets / file.name)
    codes = _codes(contents)
    for name, value in _sample_files(contents, [each.explanation.rule for each in codes]):
        (folder / "samples" / f"{name}.js").write_bytes(script(value))
    values = _values(contents) | {"codes": codes}
    if values["charts"]:
        (assets / "plotly.min.js").write_bytes(get_plotlyjs().encode())
    page = _environment().get_template("index.html.j2").render(values)
    (folder / "index.html").write_bytes(page.encode())


def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(_HERE / "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    environment.filters |= {"count": "{:,}".format, "plural": plural, "listing": listing}
    environment.filters |= {"with_code": _with_code, "cell": _cell, "percent": percent}
    environment.filters |= {
        "printable": printable,
        "advice": _advice,
        "heat": partial(bisect_right, _HEAT_STEPS),
    }
    return environment


def _with_code(text: str) -> Markup:
    """Messages put code in backticks."""
    parts = enumerate(printable(" ".join(text.split("\n"))).split("`"))
    return Markup().join(
        Markup("<code>%s</code>") % part if odd % 2 else part for odd, part in parts
    )


def _advice(finding: Finding) -> str:
    return " · ".join(filter(None, (finding.hint, finding.cure)))


def _cell(value: float | None) -> Cell:
    if value is None:
        return Cell(None, "–")
    return Cell(value, f"{value:,}") if isinstance(value, int) else Cell(value, f"{value:.4f}")


def _values(contents: Contents) -> dict[str, Any]:
    names = [category.name for category in contents.categories]
    colours = dict(zip(names, map(css_colour, contents.colours), strict=True))
    drawn = charts.statistics_charts(contents.statistics, colours)
    if contents.scored:
        drawn |= charts.score_charts(contents.scored.result, colours)
    samples_with = Counter(label for entry in contents.entries for label in entry.labels)
    confusion = contents.scored.result["confusion"] if contents.scored else {}
    mistakes = charts.ranked_mistakes(confusion, colours)
    classes = [{"name": printable(name), "colour": colours[name]} for name in names]
    return {
        "version": __version__,
        "title": _title(contents),
        "contents": contents,
        "validation": contents.validation,
        "statistics": contents.statistics,
        "cards": contents.cards,
        "samples_by_class": {names[n - 1]: samples_with[n] for n in sorted(samples_with)},
        "samples_by_code": Counter(
            code
            for findings in contents.findings_by_sample.values()
            for code in {finding.code for finding in findings}
        ),
        "matrix": charts.confusion_matrix(confusion, mistakes),
        "mistakes": mistakes,
        "heat_steps": _HEAT_STEPS,
        "worst": contents.scored.worst[:WORST_ON_PAGE] if contents.scored else [],
        "untraced": sum(finding.repeats for finding in contents.validation.findings),
        "colours": colours,
        "charts": drawn,
        "limits": charts,
        "lowest_score": LOWEST_SCORE_DRAWN,
        "class_rows": dict(_class_rows(contents)),
        "absent": [
            name for name, counts in contents.statistics.classes.items() if not counts.images
        ],
        "score_rows": dict(_score_rows(contents)),
        "data": {"classes": classes, "charts": drawn},
    }


def _title(contents: Contents) -> str:
    path, names = (contents.source.path or Path("Dataset")).absolute(), contents.source.stated_names
    written = next((name for name in names if isinstance(name, str) and name.strip()), None)
    return written[:200] if written else path.parent.name if path.stem == "dataset" else path.stem


def _codes(contents: Contents) -> list[Code]:
    """Errors first, and the most frequent first."""
    counts, findings = contents.validation.counts, contents.validation.findings
    return [
        Code(
            explain(code), counts[code], [f for f in findings if f.code == code][:_FINDINGS_LISTED]
        )
        for code in sorted(counts, key=lambda code: (Rule(code).severity != "error", -counts[code]))
    ]


def _sample_files(contents: Contents, rules: list[Rule]) -> Iterator[tuple[str, Any]]:
    """The list of all samples, and their findings in parts that are loaded as they are needed."""
    numbers = {rule.code: number for number, rule in enumerate(rules)}
    codes: list[Sequence[int]] = [()] * len(contents.entries)
    parts: dict[int, dict[int, Any]] = {}
    for index, findings in contents.findings_by_sample.items():
        codes[index] = sorted({numbers[finding.code] for finding in findings})
        rows = [
            [numbers[f.code], *map(printable, (f.message, contents.place_of(f), _advice(f)))]
            for f in findings[:_FINDINGS_OF_A_SAMPLE]
        ]
        parts.setdefault(index // _SAMPLES_PER_FILE, {})[index] = len(findings), rows
    yield from ((f"findings-{number}", part) for number, part in parts.items())
    files, scored = contents.validation.files, contents.scored
    firsts = accumulate((file.samples or 0 for file in files), initial=0)
    splits = [(at, printable(file.split or "")) for at, file in zip(firsts, files, strict=False)]
    ranking = scored.ranking if scored else {}
    listed = {
        "paths": [entry.path for entry in contents.entries],
        "labels": [entry.labels for entry in contents.entries],
        "codes": codes,
        "rules": [{"code": rule.code, "severity": rule.severity} for rule in rules],
        "samples_per_file": _SAMPLES_PER_FILE,
        "splits": splits if len(splits) > 1 else [],
        "drawn": [(index, card.has_picture) for index, card in contents.cards.items()],
        "headline": scored and scored.headline,
        "ranking": [(index, _cell(value).text) for index, value in ranking.items()],
    }
    yield "list", listed


def _class_rows(contents: Contents) -> Iterator[tuple[str, dict[str, Cell]]]:
    statistics = contents.statistics
    most = max((counts.pixels for counts in statistics.by_index.values()), default=0) or 1
    for name, counts in statistics.classes.items():
        if counts.images:
            share = Cell(counts.pixels, statistics.share(counts.pixels), counts.pixels / most)
            instances = {"instances": _cell(counts.instances)} if statistics.instances else {}
            cells = {"share": share, "pixels": _cell(counts.pixels), **instances}
            yield name, cells | {"images": _cell(counts.images)}


def _score_rows(contents: Contents) -> Iterator[tuple[str, dict[str, Cell]]]:
    """The classes that occur, each with a bar beside its first score."""
    for name, row in contents.scored.result["classes"].items() if contents.scored else ():
        if any(row.values()):
            cells = {column: _cell(value) for column, value in row.items()}
            first = next(iter(cells))
            yield name, cells | {first: cells[first]._replace(meter=cells[first].value)}
