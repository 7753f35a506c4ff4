"""What validation finds: every fault is counted, a few of each kind are kept, and shown."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, field
from itertools import islice
from typing import Any

from dsdlkit.findings import Excerpt, Finding, Rule, Severity
from dsdlkit.language.faults import Fault
from dsdlkit.language.templates import Conformance

FOLDED_AT = 20
_KINDS_PER_RULE = 100
# So many of these have one cause, such as a wrong media root, that one finding says it best.
_ONE_CAUSE = {Rule.MEDIA_MISSING, Rule.MEDIA_OUTSIDE_ROOT, Rule.MEDIA_UNRESOLVED}


@dataclass(frozen=True, slots=True)
class Checked:
    """A DSDL file, a split of another format, or a `Dataset`."""

    path: str
    samples: int | None
    """None for a library, and for a file that could not be parsed."""
    template: Conformance | None
    notes: tuple[str, ...] = ()
    """What could not be checked, and why."""
    schemas: str = "standard"
    """Or the folder of those that judged it."""
    format: str = "dsdl"
    split: str | None = None


@dataclass(frozen=True, slots=True)
class Report:
    files: list[Checked]
    findings: list[Finding]
    """Errors first. Repeats are folded: see `Finding.repeats`."""
    counts: dict[str, int]
    """How often each code was found, repeats included."""

    @property
    def valid(self) -> bool:
        """Whether there is no error. Warnings never make a file invalid."""
        return not self.count("error")

    @property
    def samples(self) -> int:
        return sum(file.samples or 0 for file in self.files)

    def count(self, severity: Severity) -> int:
        return sum(n for code, n in self.counts.items() if Rule(code).severity == severity)

    def to_dict(self) -> dict[str, Any]:
        """What `dsdlkit validate --format json` prints."""
        return {
            "valid": self.valid,
            "samples": self.samples,
            "counts": self.counts,
            "files": [asdict(file) for file in self.files],
            "findings": [finding.to_dict() for finding in self.findings],
        }


@dataclass(slots=True)
class _Kind:
    count: int = 0
    first: list[Fault] = field(default_factory=list)


@dataclass
class FaultLog:
    """A kind is a rule and a topic, such as `unknown-label` and the label in question."""

    most_per_kind: int | None
    kinds: dict[tuple[Rule, str | None], _Kind] = field(default_factory=dict)
    _topics: Counter[Rule] = field(default_factory=Counter)

    def add(self, rule: Rule, topic: str | None, count: int, faults: Iterable[Fault]) -> None:
        """Count `count` faults. `faults` is lazy, since most are never looked at."""
        if not count:
            return
        topic = None if rule in _ONE_CAUSE else topic
        if (rule, topic) not in self.kinds:
            if self.most_per_kind and self._topics[rule] >= _KINDS_PER_RULE:
                topic = None
            self._topics[rule] += 1
        kind = self.kinds.setdefault((rule, topic), _Kind())
        kind.count += count
        kind.first += islice(faults, self.most_per_kind and self.most_per_kind - len(kind.first))

    def add_each(self, faults: Iterable[Fault]) -> None:
        for fault in faults:
            self.add(fault.rule, fault.message, 1, [fault])

    def merge(self, later: "FaultLog") -> None:
        for (rule, topic), kind in later.kinds.items():
            self.add(rule, topic, kind.count, kind.first)

    def counts(self) -> Counter[Rule]:
        counts: Counter[Rule] = Counter()
        for (rule, _), kind in self.kinds.items():
            counts[rule] += kind.count
        return counts

    def listed(self, *, fold: bool) -> Iterator[tuple[Fault, int]]:
        """The faults to show, each with the number of further ones that it stands for."""
        for (rule, _), kind in self.kinds.items():
            shown, is_cut_short = kind.first, kind.count > len(kind.first)
            alike = rule in _ONE_CAUSE or len({fault.message for fault in shown}) == 1
            if fold and alike and (is_cut_short or rule is Rule.UNDECLARED_KEY):
                shown = shown[:1]
            yield from ((fault, 0) for fault in shown[:-1])
            yield shown[-1], kind.count - len(shown)


def finding_of(
    fault: Fault,
    repeats: int,
    at: Excerpt | str,
    sample: int | None = None,
    pointer: str | None = None,
) -> Finding:
    """`at` is the text at fault, or only its file. A fault inside an image or map has no line."""
    file, excerpt = (at, None) if isinstance(at, str) else (at.file, at)
    text = None if fault.media_file else excerpt
    return Finding(
        severity=fault.rule.severity,
        code=fault.rule.code,
        message=fault.short_message,
        file=fault.media_file or file,
        line=text.line if text else None,
        column=text.column if text else None,
        sample=sample,
        pointer=pointer,
        hint=fault.hint,
        fix=fault.fix,
        repeats=repeats,
        excerpt=excerpt,
    )


def reading_order(finding: Finding) -> tuple[int, str, int, int, str]:
    """Definitions come first, since a fault in them explains many in the samples."""
    at = finding.excerpt or finding
    sample = -1 if finding.sample is None else finding.sample
    return sample, at.file, at.line or 0, at.column or 0, finding.code
