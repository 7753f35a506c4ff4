"""Rules on how a whole dataset uses its classes."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from dsdlkit.errors import Safety
from dsdlkit.findings import Rule
from dsdlkit.language.domains import Domain
from dsdlkit.language.faults import Fault, Place, about
from dsdlkit.model.classes import meaning_of
from dsdlkit.model.labels import BINARY_MASKS, Held
from dsdlkit.text import listing, plural
from dsdlkit.validation.batches import Context

_BINARY_MASKS_HINT = (
    "if 255 is the foreground, store it as its class index (`dsdlkit convert --binary` does); "
    "if it is void, pass --void 255 or set `meta.dsdlkit.void: 255`"
)
_FIXED_LISTS = ("cityscapes", "ade150")
_MOST_OF_THEM = 0.75


@dataclass
class ClassUsage:
    """The labels that have been seen, by the name of their domain."""

    in_labels: defaultdict[str, set[int]] = field(default_factory=lambda: defaultdict(set))
    in_maps: defaultdict[str, set[int]] = field(default_factory=lambda: defaultdict(set))
    first_maps: dict[tuple[str, Held], Place] = field(default_factory=dict)
    """The first label map of each kind."""
    partly_seen: set[str] = field(default_factory=set)
    """Domains with a label map or a sample that was not read."""

    def merge(self, later: "ClassUsage") -> None:
        for mine, theirs in (self.in_labels, later.in_labels), (self.in_maps, later.in_maps):
            for name, labels in theirs.items():
                mine[name] |= labels
        self.first_maps = later.first_maps | self.first_maps
        self.partly_seen |= later.partly_seen

    def faults(self, domain: Domain, samples: int, context: Context) -> Iterator[Fault]:
        classes, pixels, name = context.meaning(domain)[0], self.in_maps[domain.name], domain.name
        held = Held(sum(kind.value for each, kind in self.first_maps if each == name))
        if held.looks_binary(len(domain)) and classes.assumes_void:
            place = self.first_maps[name, Held.ONLY_255]
            yield Fault(
                Rule.BINARY_MASKS, about(place.steps, BINARY_MASKS), place, _BINARY_MASKS_HINT
            )
            return
        # A converter keeps a benchmark's whole class list, and has shifted the indices itself.
        if name in self.partly_seen or "format_version" in context.settings:
            return
        if context.format in ("dsdl", "python") and looks_zero_based(domain, pixels):
            message = (
                f"the label maps use 0 but never {len(domain)} (`{domain.classes[-1]}`), "
                f"so they seem to count the classes of {name} from 0"
            )
            hint = (
                "add 1 to each value but void or, if the first class is the background, remove it"
            )
            fix: Safety | None = "unsafe" if context.format == "dsdl" else None
            yield Fault(Rule.ZERO_BASED_LABELS, message, _entry(domain, len(domain)), hint, fix=fix)
            return
        used = pixels | self.in_labels[name]
        unused = [label for label in classes.scored() if label not in used]
        # A handful of samples from a dataset of many classes is bound to miss most of them.
        is_excerpt = samples < len(domain) and len(unused) > len(domain) / 2 and len(domain) > 8
        is_fixed = classes.protocol in _FIXED_LISTS or any(
            c.placeholder for c in classes.categories
        )
        if unused and used and not (is_excerpt or is_fixed):
            names = listing([f"`{domain.classes[index - 1]}`" for index in unused])
            message = f"no sample uses {plural(len(unused), 'class')} of {name}: {names}"
            yield Fault(Rule.UNUSED_CLASS, message, _entry(domain, unused[0]))


def looks_zero_based(domain: Domain, pixels: set[int]) -> bool:
    if 0 not in pixels or len(domain) in pixels or len(domain) < 2:
        return False
    lists_background = meaning_of(domain.last_parts[0]) is not None
    others = len(pixels.intersection(range(1, len(domain))))
    return lists_background or others >= _MOST_OF_THEM * (len(domain) - 1)


def _entry(domain: Domain, index: int) -> Place:
    return domain.place / "classes" / (index - 1)
