"""Which classes an evaluation scores, and which of those it reports."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from dsdlkit.errors import UsageError
from dsdlkit.formats.model import Category
from dsdlkit.text import suggest

BACKGROUND = 0


@dataclass(frozen=True, slots=True)
class Scope:
    """Classes by DSDL index, with the background at 0."""

    names: tuple[str, ...]
    scored: frozenset[int]
    """Truth of any other class is ignored, like void."""
    reported: tuple[int, ...]
    """The scored classes that the table lists and the means cover."""
    things: frozenset[int]
    stuff: frozenset[int]
    """A class that is in neither set is of unknown kind."""
    placeholders: frozenset[str]
    """Names that only fill gaps in a numbering, and are listed only if they occur."""

    @property
    def size(self) -> int:
        """The length of an array indexed by label. `VOID`, being -1, takes its last place."""
        return len(self.names) + 1

    def flags(self, labels: Iterable[int]) -> NDArray[np.bool_]:
        flags = np.zeros(self.size, np.bool_)
        flags[list(labels)] = True
        return flags


def categories_of(classes: Sequence[str | Category]) -> list[Category]:
    """Read names as a class domain has them: `things.car` is the thing `car`."""
    if isinstance(classes, str) or not all(isinstance(c, str | Category) for c in classes):
        raise UsageError("give the classes as a list of names, in the order of their indices")
    shared = Counter(name.rpartition(".")[2] for name in classes if isinstance(name, str))

    def category(label: str) -> Category:
        parents, _, name = label.rpartition(".")
        thing = {"things": True, "stuff": False}.get(parents.partition(".")[0])
        is_abbreviation = name != name.lstrip() or not name  # As in `St. Bernard`.
        return Category(label if shared[name] > 1 or is_abbreviation else name, thing=thing)

    return [category(entry) if isinstance(entry, str) else entry for entry in classes]


def names_with_background(categories: Sequence[Category]) -> tuple[str, ...]:
    counts = Counter(category.name for category in categories)
    for name, count in counts.items():
        if count > 1:
            raise UsageError(f"the class `{name}` is listed {count} times")
    return ("background (0)" if "background" in counts else "background", *counts)


def labels_named(wanted: Collection[str], names: Sequence[str]) -> set[int]:
    labels = {name: label for label, name in enumerate(names)}
    wanted = [wanted] if isinstance(wanted, str) else wanted
    # Commas separate names, unless they are part of one, as in ADE20K.
    wanted = [part for name in wanted for part in ([name] if name in labels else name.split(","))]
    for name in wanted:
        if name not in labels:
            raise UsageError(f"there is no class `{name}`", hint=suggest(name, labels))
    return {labels[name] for name in wanted}
