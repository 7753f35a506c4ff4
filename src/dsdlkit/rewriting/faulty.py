"""Which samples of a source are at fault, and what is left without them."""

from collections import defaultdict
from collections.abc import Sequence

from dsdlkit.findings import Finding, Rule
from dsdlkit.formats.registry import ReadOptions
from dsdlkit.formats.writer import folder_name
from dsdlkit.model.dataset import Dataset
from dsdlkit.parallel import Workers
from dsdlkit.text import listing
from dsdlkit.validation import validate
from dsdlkit.validation.rules.repeats import training_last, uses_of
from dsdlkit.validation.validating import IN_MEMORY

BySample = dict[int | None, list[Finding]]
"""Those of the dataset as a whole are under None."""


def findings_in(
    splits: Sequence[Dataset],
    options: ReadOptions | None,
    workers: Workers,
    *,
    media: bool = True,
    leaks: bool = False,
) -> list[BySample]:
    """With `options`, DSDL is checked as it is written. A leak is found on the training side."""
    is_written = options is not None and splits[0].origin.format == "dsdl"
    ordered = sorted(splits, key=lambda each: training_last(uses_of(each.origin.split or "")))
    report = validate(
        [each.path if is_written and each.path else each for each in ordered],
        options=options if is_written else None,
        media=media,
        ignore=[Rule.DUPLICATE_IMAGE.code, *[Rule.IMAGE_IN_SEVERAL_SPLITS.code] * (not leaks)],
        fold=False,
        workers=workers,
    )
    by_split = defaultdict[object, BySample](lambda: defaultdict(list))
    for finding in report.findings:
        by_split[finding.dataset, finding.split][finding.sample].append(finding)
    origins = (each.origin for each in splits)
    return [
        dict(by_split[o.location or IN_MEMORY, None if is_written else o.split]) for o in origins
    ]


def errors_among(found: BySample) -> BySample:
    errors = {key: [f for f in each if f.severity == "error"] for key, each in found.items()}
    return {key: each for key, each in errors.items() if each}


def without(dataset: Dataset, faulty: BySample) -> tuple[Dataset, list[str]]:
    """The other samples, and a line on each that is left out."""
    split, is_dsdl = folder_name(dataset.origin.split), dataset.origin.format == "dsdl"
    reasons = list(map(said, faulty.get(None, ())))
    for number in sorted(each for each in faulty if each is not None):
        name = f"sample {number}" if is_dsdl else dataset.heads[number].name
        reasons.append(f"{split}/{name}: {listing(list(map(said, faulty[number])), most=3)}")
    return dataset[[at for at in range(len(dataset)) if at not in faulty]], reasons


def said(finding: Finding) -> str:
    place = ":".join(str(part) for part in (finding.file, finding.line) if part)
    return f"{place}: " * bool(place) + f"{finding.message} [{finding.code}]"
