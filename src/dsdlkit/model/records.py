"""Lazy sequences of samples. A part of one is cheap to send to a worker, which reads it there."""

import atexit
import pickle
import shutil
import tempfile
from abc import abstractmethod
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import accumulate, chain, groupby
from pathlib import Path
from posixpath import splitext
from typing import Any, overload

from dsdlkit.errors import DataError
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
    def spooled(cls, samples: Iterable[Sample]) -> "Fetched":
        """What can be iterated only once, kept in a temporary folder rather than in memory."""
        folder, count = Path(tempfile.mkdtemp(prefix="dsdlkit-")), 0
        atexit.register(shutil.rmtree, folder, ignore_errors=True)
        for count, sample in enumerate(samples, start=1):
            with writing(folder):
                (folder / str(count)).write_bytes(pickle.dumps(sample.packed()))
        return cls(partial(_unspooled, folder), range(1, count + 1))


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

    def whole(self) -> Records:
        return self.base.whole().map(self.change)


@dataclass(frozen=True, eq=False)
class Joined(Records):
    parts: Sequence[Records]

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
class Deferred(Records):
    """Samples that it takes a pass over the data to choose, which is made when first needed."""

    choose: Callable[[], Records]

    @cached_property
    def _chosen(self) -> Records:
        return self.choose()

    def __reduce__(self) -> tuple[Any, ...]:
        return Joined, ([self._chosen],)

    def __len__(self) -> int:
        return len(self._chosen)

    def __iter__(self) -> Iterator[Sample]:
        return iter(self._chosen)

    def take(self, positions: Sequence[int]) -> Records:
        return self._chosen.take(positions)

    def at(self, position: int) -> Sample:
        return self._chosen.at(position)

    def heads(self) -> Sequence[Sample]:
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
