"""Rules on images that come twice, in one dataset or across splits, and on splits' domains."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np

from dsdlkit.findings import Rule
from dsdlkit.language.domains import Domain
from dsdlkit.language.faults import Fault, Place, about
from dsdlkit.validation.columns import Indices
from dsdlkit.validation.observations import Listing
from dsdlkit.validation.tally import Tally


@dataclass(frozen=True, slots=True)
class Split:
    """What is remembered of a dataset while the next ones are validated."""

    path: Path
    domains: Sequence[Domain]
    images: "Images"


class Images:
    """A dataset's images, told apart by 64-bit hashes so that a million take 8 MB."""

    def __init__(self, listings: Sequence[Listing]) -> None:
        self._listings = listings
        self._edges = np.cumsum([0, *(len(each.samples) for each in listings)])
        self._paths_of = lru_cache(maxsize=4)(lambda number: listings[number].paths())

    def hashes(self, keys: Callable[[Listing], list[str]]) -> Indices:
        every = (hash(key) for listing in self._listings for key in keys(listing))
        return np.fromiter(every, np.intp, self._edges[-1])

    @cached_property
    def content_hashes(self) -> Indices:
        """Kept, because each split is compared with every other."""
        return self.hashes(Listing.contents)

    def at(self, position: int) -> tuple[str, Place]:
        number = int(self._edges.searchsorted(position, "right")) - 1
        index = int(position - self._edges[number])
        return self._paths_of(number)[index], self._listings[number].place(index)


def _first_in(known: Indices, wanted: Indices) -> Indices:
    """Where each of `wanted` first is in `known`, or -1."""
    if not len(known):
        return np.full(len(wanted), -1)
    order = known.argsort(kind="stable")
    first = order[known[order].searchsorted(wanted).clip(max=len(known) - 1)]
    return np.where(known[first] == wanted, first, -1)


def check_duplicates(images: Images, number_of: Callable[[Place], int], tally: Tally) -> None:
    hashes = images.hashes(Listing.paths)
    first = _first_in(hashes, hashes)
    repeats = (first != np.arange(len(hashes))).nonzero()[0]

    def fault(position: int) -> Fault:
        (path, place), (_, earlier) = images.at(position), images.at(first[position])
        message = f"`{path}` is also the image of sample {number_of(earlier)}"
        return Fault(Rule.DUPLICATE_IMAGE, about(place.steps, message), place)

    tally.add(Rule.DUPLICATE_IMAGE, "", len(repeats), map(fault, repeats.tolist()))


def compare_splits(split: Split, earlier: Split, tally: Tally) -> None:
    first = _first_in(earlier.images.content_hashes, split.images.content_hashes)
    shared = (first >= 0).nonzero()[0]

    def fault(position: int) -> Fault:
        (path, place), (other, _) = split.images.at(position), earlier.images.at(first[position])
        message = f"`{path}` is also in {earlier.path}" + f", as `{other}`" * (other != path)
        return Fault(Rule.IMAGE_IN_SEVERAL_SPLITS, about(place.steps, message), place)

    tally.add(
        Rule.IMAGE_IN_SEVERAL_SPLITS, str(earlier.path), len(shared), map(fault, shared.tolist())
    )


def domain_differences(split: Split, first: Split) -> Iterator[Fault]:
    """Domains are paired by name or, where each split has just one, with each other."""
    by_name = {domain.name: domain for domain in first.domains}
    only = first.domains[0] if len(first.domains) == len(split.domains) == 1 else None
    for domain in split.domains:
        other = by_name.get(domain.name, only)
        if other is None or other.classes == domain.classes:
            continue
        pairs = zip((*domain.classes, None), (*other.classes, None), strict=False)
        position, (here, there) = next(each for each in enumerate(pairs) if len(set(each[1])) > 1)
        ours, theirs = (f"`{name}`" if name else "absent" for name in (here, there))
        message = f"class {position + 1} of {domain.name} is {ours}, but {theirs} in {first.path}"
        hint = "define the domain once, in a library that every split imports"
        yield Fault(Rule.DOMAINS_DIFFER, message, domain.place / "classes" / position, hint)
