"""Lazy sequences of samples. A part of one is cheap to send to a worker, which reads it there."""

import atexit
import pickle
import shutil
import sys
import tempfile
from abc import abstractmethod
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import accumulate, chain, groupby
from pathlib import Path
from posixpath import splitext
from typing import Any, overload

from dsdlkit.errors import DataError, UsageError
from dsdlkit.model.classes import unique_names
from dsdlkit.model.sample import Sample
from dsdlkit.outputs import writing


class Records(Sequence[Sample]):
    @abstractmethod
    def __iter__(self) -> Iterator[Sample]: ...

    @abstractmethod
    def take(self, positions: Sequence[int]) -> "Records":
        """Those at some positions, each of which is in range."""

    @abstractmethod
    def heads(self) -> Sequence[Sample]:
        """Each sample's name, image and image id, without the cost of its annotations."""

    @property
    def has_fixed_names(self) -> bool:
        """False where a sample's name depends on whether others have the same."""
        return True

    def part(self, positions: Sequence[int]) -> "Records":
        """Like `take`, but they keep their names, for which it may have to hold on to all."""
        if self.has_fixed_names:
            return self.take(positions)
        return Part(self, partial(copy, positions))

    def at(self, position: int) -> Sample:
        """The one at a position that is in range."""
        return next(iter(self.take([position])))

    def whole(self) -> "Records":
        """With what only a writer needs: the keys that a DSDL struct does not declare."""
        return self

    def map(self, change: Callable[[Sample], Sample]) -> "Records":
        return _Changed(self, change)

    def each_or_error(self) -> Iterator[Sample | DataError]:
        """An invalid sample spoils no other."""
        done = 0
        while done < len(self):
            try:
                for sample in self[done:]:
                    done += 1
                    yield sample
            except DataError as error:
                done += 1
                yield error

    def chunks(self, size: int) -> list["Records"]:
        return [self[start : start + size] for start in range(0, len(self), size)]

    @overload
    def __getitem__(self, index: int) -> Sample: ...
    @overload
    def __getitem__(self, index: slice) -> "Records": ...
    def __getitem__(self, index: int | slice) -> "Sample | Records":
        chosen = range(len(self))[index]
        return self.take(chosen) if isinstance(chosen, range) else self.at(chosen)


@dataclass(frozen=True, eq=False)
class Listed(Records):
    """Samples that are complete as they are, or that `read` completes from a row each."""

    samples: Sequence[Sample]
    rows: Sequence[Any] = ()
    read: Callable[[Sample, Any], Sample] | None = None

    def __len__(self) -> int:
        return len(self.samples)

    def __iter__(self) -> Iterator[Sample]:
        return map(self.read, self.samples, self.rows) if self.read else iter(self.samples)

    def take(self, positions: Sequence[int]) -> Records:
        rows = [self.rows[at] for at in positions] if self.read else ()
        return Listed([self.samples[at] for at in positions], rows, self.read)

    def heads(self) -> Sequence[Sample]:
        return self.samples


@dataclass(frozen=True, eq=False)
class Fetched(Records):
    """Samples that a sequence of the user's makes, or that are read back, as each is asked for."""

    fetch: Callable[[int], Sample]
    positions: Sequence[int]

    def __len__(self) -> int:
        return len(self.positions)

    def __iter__(self) -> Iterator[Sample]:
        return map(self.fetch, self.positions)

    def take(self, positions: Sequence[int]) -> Records:
        return Fetched(self.fetch, [self.positions[at] for at in positions])

    def heads(self) -> Sequence[Sample]:
        def head(sample: Sample) -> Sample:
            photo = sample.image if sample.image and sample.image.root else None
            return Sample(sample.name, photo, image_id=sample.image_id, size=sample.size)

        return list(map(head, self))

    @classmethod
    def spooled(cls, samples: Iterable[Sample]) -> Records:
        """What can be iterated only once: on first use, into a temporary folder."""
        folder, unread = Path(tempfile.mkdtemp(prefix="dsdlkit-")), [samples]
        atexit.register(shutil.rmtree, folder, ignore_errors=True)

        def spool() -> range:
            if not unread:  # A second try would get only those after the one that failed.
                raise UsageError("reading these samples failed before", hint="build them anew")
            number = -1
            for number, sample in enumerate(unread.pop()):
                with writing(folder):
                    (folder / str(number)).write_bytes(pickle.dumps(sample.packed()))
            return range(number + 1)

        return Part(cls(partial(_unspooled, folder), range(sys.maxsize)), spool)


def _unspooled(folder: Path, number: int) -> Sample:
    sample: Sample = pickle.loads((folder / str(number)).read_bytes())
    return sample


@dataclass(frozen=True, eq=False)
class _Changed(Records):
    base: Records
    change: Callable[[Sample], Sample]

    def __len__(self) -> int:
        return len(self.base)

    def __iter__(self) -> Iterator[Sample]:
        return map(self.change, self.base)

    def take(self, positions: Sequence[int]) -> Records:
        return self.base.take(positions).map(self.change)

    def at(self, position: int) -> Sample:
        return self.change(self.base.at(position))

    def heads(self) -> Sequence[Sample]:
        return self.base.heads()

    @property
    def has_fixed_names(self) -> bool:
        return self.base.has_fixed_names

    def whole(self) -> Records:
        return self.base.whole().map(self.change)


@dataclass(frozen=True, eq=False)
class Joined(Records):
    parts: Sequence[Records]
    has_fixed_names = False

    @cached_property
    def _starts(self) -> list[int]:
        return list(accumulate(map(len, self.parts), initial=0))

    def __len__(self) -> int:
        return self._starts[-1]

    def __iter__(self) -> Iterator[Sample]:
        return chain.from_iterable(self.parts)

    def take(self, positions: Sequence[int]) -> Records:
        runs = groupby(positions, lambda at: bisect_right(self._starts, at) - 1)
        return Joined([self.parts[n].take([at - self._starts[n] for at in run]) for n, run in runs])

    def heads(self) -> Sequence[Sample]:
        heads = [head for part in self.parts for head in part.heads()]
        names = unique_names(head.name for head in heads)
        return [head.but(name=name) for head, name in zip(heads, names, strict=True)]

    def whole(self) -> Records:
        return Joined([part.whole() for part in self.parts])


@dataclass(frozen=True, eq=False)
class Part(Records):
    """Some samples, under the names that they have among all. They are chosen when first needed."""

    base: Records
    choose: Callable[[], Sequence[int]]

    @cached_property
    def _positions(self) -> Sequence[int]:
        return self.choose()

    @cached_property
    def _chosen(self) -> Records:
        return self.base.take(self._positions)

    def __reduce__(self) -> tuple[Any, ...]:
        if self.has_fixed_names:
            return Part, (self._chosen, partial(range, len(self)))
        return Part, (self.base, partial(copy, self._positions))

    @property
    def has_fixed_names(self) -> bool:
        return self.base.has_fixed_names

    def part(self, positions: Sequence[int]) -> Records:
        return self.base.part([self._positions[at] for at in positions])

    def __len__(self) -> int:
        return len(self._chosen)

    def __iter__(self) -> Iterator[Sample]:
        return iter(self._chosen)

    def take(self, positions: Sequence[int]) -> Records:
        return self._chosen.take(positions)

    def at(self, position: int) -> Sample:
        return self._chosen.at(position)

    def heads(self) -> Sequence[Sample]:
        if not self.has_fixed_names:
            with suppress(DataError):  # The part may be there to leave out an invalid sample.
                return list(map(self.base.heads().__getitem__, self._positions))
        return self._chosen.heads()

    def whole(self) -> Records:
        return self._chosen.whole()


def stem_of(path: str) -> str:
    """A file's name without its suffix, three times as quickly as by `splitext` and `basename`."""
    name = path.rpartition("/")[2]
    stem = name.rpartition(".")[0]
    return stem if stem.lstrip(".") else name


def names_of(paths: Sequence[str]) -> list[str]:
    """Each image's name without suffix, with as much more as it takes to tell it from others."""
    paths = [path.replace("\\", "/") for path in paths]
    distinct = list(dict.fromkeys(paths))
    names = list(map(stem_of, distinct))
    longer: Iterable[str]
    for longer in ((splitext(path)[0] for path in distinct), distinct):
        uses = Counter(names)
        if len(uses) < len(names):
            names = [
                name if uses[name] == 1 else more for name, more in zip(names, longer, strict=True)
            ]
    by_path = dict(zip(distinct, names, strict=True))
    return [by_path[path] for path in paths]
