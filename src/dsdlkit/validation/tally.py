"""Counts every fault, and keeps the first few of each kind."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice

from dsdlkit.findings import Rule
from dsdlkit.language.faults import Fault

FOLDED_AT = 20
_KINDS_PER_RULE = 100
# So many of these have one cause, such as a wrong media root, that one finding says it best.
_ONE_CAUSE = {Rule.MEDIA_MISSING, Rule.MEDIA_OUTSIDE_ROOT, Rule.MEDIA_UNRESOLVED}


@dataclass(slots=True)
class _Kind:
    count: int = 0
    first: list[Fault] = field(default_factory=list)


@dataclass
class Tally:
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

    def merge(self, later: "Tally") -> None:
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
