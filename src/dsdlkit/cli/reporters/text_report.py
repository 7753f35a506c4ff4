"""For people: each finding with the text at fault, then a verdict."""

from collections.abc import Iterator

from dsdlkit.cli.terminal import Style, paint
from dsdlkit.findings import Excerpt, Finding
from dsdlkit.text import display_width, plural, printable
from dsdlkit.validation import Checked, Report

_LINE_WIDTH = 100
_MOST_BEFORE = 60


def render(report: Report) -> str:
    blocks = ["\n".join(_finding(finding)) for finding in report.findings]
    return "\n\n".join([*blocks, "\n".join(summary(report))])


def _finding(finding: Finding) -> Iterator[str]:
    colour: Style = "red" if finding.severity == "error" else "yellow"
    heading = paint(f"{finding.severity}[{finding.code}]", colour)
    yield f"{heading}: {paint(printable(finding.message), 'bold')}"
    at = finding.excerpt
    margin = " " * len(str(at.line)) if at else ""
    sample = f" ({printable(finding.whose)})" if finding.whose else ""
    if finding.line is None:
        yield f"{margin}{paint('-->', 'blue')} {printable(finding.file)}{'' if at else sample}"
    if at:
        arrow = paint("-->" if finding.line else ":::", "blue")
        yield f"{margin}{arrow} {printable(at.file)}:{at.line}:{at.column}{sample}"
        if at.before or at.marked:
            text, indent, length = _window(at)
            yield f"{paint(f'{at.line} |', 'blue')} {text}"
            yield f"{paint(f'{margin} |', 'blue')} {' ' * indent}{paint('^' * length, colour)}"
    if finding.repeats:
        yield f"{paint('note', 'bold')}: {finding.repeats:,} more like this (--all lists them)"
    if finding.hint:
        yield f"{paint('help', 'bold')}: {printable(finding.hint)}"
    if finding.fix:
        yield f"{paint('fix', 'green')}: {finding.cure}"


def _window(at: Excerpt) -> tuple[str, int, int]:
    """As much of the line as fits, and where and how long the mark under it is."""
    before, marked, after = (
        printable(part.replace("\t", " ")) for part in (at.before, at.marked, at.after)
    )
    if len(before) > _MOST_BEFORE:
        before = "..." + before[3 - _MOST_BEFORE :]
    room, rest = _LINE_WIDTH - len(before), marked + after
    if len(rest) > room:
        marked, rest = marked[: room - 3], rest[: room - 3] + "..."
    return (before + rest).rstrip(), display_width(before), max(1, display_width(marked.rstrip()))


def summary(report: Report) -> Iterator[str]:
    for file in report.files:
        yield printable(
            f"{file.path}{f' ({file.split})' if file.split else ''}: {_what_it_is(file)}"
        )
        if file.schemas != "standard":
            yield printable(f"schemas: {file.schemas}")
        yield from (printable(f"note: {note}") for note in file.notes)
    totals = [plural(n, each) for each in ("error", "warning") if (n := report.count(each))]
    verdict = paint("valid", "green") if report.valid else paint("invalid", "red")
    yield f"{verdict}: {', '.join(totals) or 'no findings'}"
    if report.findings:
        yield f"`dsdlkit explain {report.findings[0].code}` says more about a code"


def _what_it_is(file: Checked) -> str:
    if file.format != "dsdl":
        known = "not readable" if file.samples is None else plural(file.samples, "sample")
        return f"{known}, in the format {file.format}"
    if file.samples is None:
        return "not readable as DSDL" if file.notes else "a library, so it has no samples"
    samples, template = plural(file.samples, "sample"), file.template
    if template is None:
        return f"{samples}, of no standard segmentation template"
    manner = [f"{template.form} form"] * bool(template.form)
    manner += [] if template.exact else ["by its fields' types"]
    return f"{samples}, conforming to {template.struct}" + f" ({', '.join(manner)})" * bool(manner)
