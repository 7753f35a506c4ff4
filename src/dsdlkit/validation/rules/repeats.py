"""Rules on images that come twice, in one dataset or across splits, and on splits' domains."""

import posixpath
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from dsdlkit.errors import Safety
from dsdlkit.findings import Rule
from dsdlkit.language.domains import Domain
from dsdlkit.language.faults import Fault, Place, Steps, about
from dsdlkit.parallel import Workers, batched
from dsdlkit.validation.batches import Batch, FieldColumn, Indices, Places
from dsdlkit.validation.outcome import FaultLog
from dsdlkit.validation.rules.likeness import SIDE, Greys, Inspected, Looks, greys_of

if TYPE_CHECKING:
    from dsdlkit.model.media import Media

_PHOTOS_PER_TASK = 16
_SPLIT_NAME = re.compile(
    r"(?<![a-z])(?:train(?:ing|val)?|val(?:id(?:ation)?)?|test(?:ing)?|dev|eval)(?![a-z])"
    r"|(?<![a-z])set-[^/.]+|训练集?|验证集?|测试集?"
)
_USES = {"train": ("train", "训练"), "val": ("val", "dev", "验证"), "test": ("test", "测试")}


@dataclass(frozen=True, slots=True)
class Listing:
    """The images of one batch. Packed, they take little more than their paths' length."""

    places: Places
    steps: Steps
    samples: Indices
    packed_paths: bytes
    marks: Indices | None
    """Each one's checksum and make, or 0 where it was not read. None if none was."""
    greys: Greys | None
    undecoded: dict[int, "Media"]
    """Those whose greys are yet to be made."""

    @classmethod
    def of(cls, batch: Batch, column: FieldColumn, photos: dict[int, Inspected]) -> "Listing":
        paths = [posixpath.normpath(each.replace("\\", "/")) for each in batch.paths(column)]
        marks, greys, undecoded = np.zeros((len(paths), 2), np.intp), None, {}
        for index, photo in photos.items():
            marks[index] = photo.checksum, photo.make
            if photo.greys is None:
                undecoded[index] = batch.media(column, index)
            else:
                greys = np.zeros((len(paths), SIDE**2), np.uint8) if greys is None else greys
                greys[index] = photo.greys
        place = batch.places, column.steps(0), column.samples
        packed = msgspec.msgpack.encode(paths)
        return cls(*place, packed, marks if photos else None, greys, undecoded)

    def paths(self) -> list[str]:
        return msgspec.msgpack.decode(self.packed_paths, type=list[str])

    def place(self, index: int) -> Place:
        return self.places[int(self.samples[index])].below(self.steps)


@dataclass(frozen=True)
class Split:
    """What is remembered of a dataset while the next ones are validated."""

    name: str
    path: Path
    split: str | None
    is_chosen: bool
    """Whether the user named it, and so says that it belongs with the others that were named."""
    kinds: frozenset[str]
    """The types of its fields."""
    domains: Sequence[Domain]
    media_root: str
    """What stands before the paths of its images."""
    images: "Images"

    def belongs_with(self, other: "Split") -> bool:
        """A folder may hold splits of one dataset, or datasets that have nothing in common."""
        if (self.uses < other.uses or other.uses < self.uses) and self.uses & other.uses:
            return False
        if (self.is_chosen and other.is_chosen) or self._pattern == other._pattern:
            return True
        mine, theirs = self._classes, other._classes
        is_alike = self.kinds == other.kinds and 2 * len(mine & theirs) >= len(mine | theirs)
        return is_alike and self._location.parent.parent == other._location.parent.parent

    @cached_property
    def uses(self) -> set[str]:
        path = self._location
        return uses_of(self.split or path.stem) or uses_of("" if self.split else path.parent.name)

    @cached_property
    def contents(self) -> "_Index":
        """What tells each image from those of other splits: its checksum, or else where it is."""
        checksums = self.images.marks[:, 0]
        return _Index(np.where(checksums, checksums, self.images.hashes(f"{self.media_root}/")))

    @cached_property
    def looks(self) -> Looks:
        return self.images.looks()

    @cached_property
    def _location(self) -> Path:
        return self.path.absolute()

    @cached_property
    def _pattern(self) -> str:
        """Its path, without the words that name a split."""
        return _SPLIT_NAME.sub("*", self._location.with_suffix("").as_posix().lower())

    @cached_property
    def _classes(self) -> set[str]:
        return {name for domain in self.domains for name in domain.classes}


def uses_of(name: str) -> set[str]:
    """What a split's name says that it is for. `trainval` is for two things."""
    named = " ".join(_SPLIT_NAME.findall(name.lower()))
    return {use for use, words in _USES.items() if any(word in named for word in words)}


def training_last(uses: set[str]) -> tuple[bool, bool]:
    """Of two splits that share a photo, the later in this order can better do without it."""
    return "train" in uses, "val" in uses


class Images:
    """A dataset's images, told apart by 64-bit hashes so that a million take 8 MB."""

    def __init__(self, listings: Sequence[Listing], workers: Workers) -> None:
        self._listings, self._workers = listings, workers
        self._edges = np.cumsum([0, *(len(each.samples) for each in listings)])
        self._paths_of = lru_cache(maxsize=4)(lambda number: listings[number].paths())
        self._parts = list(zip(self._edges.tolist(), listings, strict=False))
        self._undecoded = {
            start + index: media
            for start, listing in self._parts
            for index, media in listing.undecoded.items()
        }
        self.are_read = any(each.marks is not None for each in listings)

    def hashes(self, root: str = "") -> Indices:
        every = (hash(root + path) for listing in self._listings for path in listing.paths())
        return np.fromiter(every, np.intp, self._edges[-1])

    @cached_property
    def marks(self) -> Indices:
        return self._joined("marks", np.zeros((self._edges[-1], 2), np.intp))

    @cached_property
    def _greys(self) -> Greys:
        return self._joined("greys", np.zeros((self._edges[-1], SIDE**2), np.uint8))

    def _joined(self, name: str, whole: NDArray[Any]) -> NDArray[Any]:
        for start, listing in self._parts:
            if (part := getattr(listing, name)) is not None:
                whole[start : start + len(part)] = part
        return whole

    def looks(self, wanted: Iterable[int] | None = None) -> Looks:
        """Photos that the check did not decode are decoded now: those that are `wanted`, or all."""
        first = _Index(self.marks[:, 0]).first_of(self.marks[:, 0])
        due = self._undecoded.keys() & (first.tolist() if wanted is None else wanted)
        tasks = batched([self._undecoded.pop(each) for each in sorted(due)], _PHOTOS_PER_TASK)
        decoded = chain.from_iterable(self._workers.map(greys_of, tasks))
        for position, greys in zip(sorted(due), decoded, strict=True):
            self._greys[position] = greys
        return Looks(self._greys[first])

    def at(self, position: int) -> tuple[str, Place]:
        number = int(self._edges.searchsorted(position, "right")) - 1
        index = int(position - self._edges[number])
        return self._paths_of(number)[index], self._listings[number].place(index)


class _Index:
    def __init__(self, hashes: Indices) -> None:
        self.hashes, self._order = hashes, hashes.argsort(kind="stable")

    def first_of(self, wanted: Indices) -> Indices:
        """Where each of `wanted` first is, or -1."""
        if not len(self.hashes):
            return np.full(len(wanted), -1)
        places = self.hashes[self._order].searchsorted(wanted)
        first = self._order[places.clip(max=len(self.hashes) - 1)]
        return np.where(self.hashes[first] == wanted, first, -1)


def check_duplicates(
    images: Images, number_of: Callable[[Place], int], log: FaultLog, *, by_looks: bool
) -> None:
    """By their paths, then by their bytes, then by their looks. A plain image may well recur."""
    hashes = images.hashes()
    own = np.arange(len(hashes))

    def report(verb: str, earlier: Indices) -> None:
        def fault(position: int) -> Fault:
            (path, place), (name, first) = images.at(position), images.at(earlier[position])
            message = f"`{path}` {verb} the image of sample {number_of(first)}"
            message += f", `{name}`" * (name != path)
            return Fault(Rule.DUPLICATE_IMAGE, about(place.steps, message), place)

        repeats = (earlier != own).nonzero()[0].tolist()
        log.add(Rule.DUPLICATE_IMAGE, verb, len(repeats), map(fault, repeats))

    report("is also", by_path := _Index(hashes).first_of(hashes))
    if not (images.are_read and by_looks):
        return
    checksums, makes = images.marks.T
    by_bytes = np.where(
        (by_path == own) & (checksums != 0), _Index(checksums).first_of(checksums), own
    )
    # Where all are of one make, only what was decoded anyway is worth comparing.
    is_one_make = len(set(makes[checksums != 0].tolist())) == 1
    looks = images.looks(by_bytes[by_bytes != own].tolist() if is_one_make else None)
    report("is a copy of", np.where(looks.is_plain, own, by_bytes))
    is_first = (by_path == own) & (by_bytes == own)
    looks.is_plain |= ~is_first
    nearest, earlier = looks.nearest_in(looks, is_first, makes), own.copy()
    copies = (nearest >= 0).nonzero()[0]
    earlier[np.maximum(copies, nearest[copies])] = np.minimum(copies, nearest[copies])
    report("looks the same as", earlier)


def compare_splits(
    split: Split, earlier: Sequence[Split], log: FaultLog, *, by_looks: bool
) -> None:
    """An image is reported once, with the first of the earlier splits that has it."""
    others = list(filter(split.belongs_with, earlier))
    if not others:
        return
    log.add_each(_domain_differences(split, others[0]))
    is_own = np.ones(len(split.contents.hashes), bool)

    def report(other: Split, theirs: Indices, is_exact: bool) -> None:
        shared = (is_own & (theirs >= 0)).nonzero()[0]
        is_own[shared] = False
        # Lists for one use, as `train` and `train_aug` are, may overlap; and no split is emptied.
        loser = max(split, other, key=lambda each: training_last(each.uses))
        is_leak = split.uses.isdisjoint(other.uses) and len(shared) < len(loser.contents.hashes)
        fix: Safety | None = "unsafe" if is_leak else None
        faults = map(partial(_shared_image, split, other, is_exact, fix), shared, theirs[shared])
        log.add(Rule.IMAGE_IN_SEVERAL_SPLITS, f"{other.name} {is_exact}", len(shared), faults)

    for other in others:
        report(other, other.contents.first_of(split.contents.hashes), True)
    for other in others if by_looks and split.images.are_read and is_own.any() else ():
        report(other, split.looks.nearest_in(other.looks, is_own), False)


def _shared_image(
    split: Split, other: Split, is_exact: bool, fix: Safety | None, here: int, there: int
) -> Fault:
    (path, place), (name, _) = split.images.at(here), other.images.at(there)
    message = f"`{path}` looks the same as `{name}` in {other.name}"
    if is_exact:
        message = f"`{path}` is also in {other.name}" + f", as `{name}`" * (name != path)
    return Fault(Rule.IMAGE_IN_SEVERAL_SPLITS, about(place.steps, message), place, fix=fix)


def _domain_differences(split: Split, first: Split) -> Iterator[Fault]:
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
        message = f"class {position + 1} of {domain.name} is {ours}, but {theirs} in {first.name}"
        hint = "give every split the same list; in DSDL, import it from one library"
        yield Fault(Rule.DOMAINS_DIFFER, message, domain.place / "classes" / position, hint)
