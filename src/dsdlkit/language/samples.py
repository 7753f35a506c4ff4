"""Where a dataset's samples are stored, and each of them as plain data, checked when it is read."""

import os
from bisect import bisect_left, bisect_right
from collections.abc import Container, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from itertools import accumulate, groupby
from pathlib import Path
from typing import Any, NamedTuple

from dsdlkit.errors import DataError, LimitError, UsageError
from dsdlkit.findings import Rule
from dsdlkit.language.description import Description
from dsdlkit.language.discovery import files_in
from dsdlkit.language.documents import named_file, unquoted
from dsdlkit.language.faults import Fault, Place, UnparsableError
from dsdlkit.language.problems import Sieve
from dsdlkit.language.syntax.json_file import decode_untyped
from dsdlkit.language.syntax.source import (
    SAMPLES_KEY,
    SUFFIXES,
    SourceFile,
    StoredSamples,
    as_error,
    read_source,
)
from dsdlkit.language.translation import Translation, translate
from dsdlkit.language.types import ANY, Slot, StructType, Type
from dsdlkit.limits import DATA_DEPTH
from dsdlkit.storage import start_of
from dsdlkit.text import Speller
from dsdlkit_generator.model import ANYTHING, Node

IN_PLACE = ("$local", "local")
_INFO_KEY = "global-info"


class NamedFile(NamedTuple):
    """A file that a dataset names, not yet read."""

    path: Path
    named_at: Place
    start: str = ""
    """The folder that a relative path leads from, which on a cluster is not the working one."""

    def read_samples(self, faults: list[Fault]) -> SourceFile | None:
        source = self.read(faults)
        if source is None or source.samples:
            return source
        content = source.without_samples(ANYTHING)
        if not isinstance(content, dict) or SAMPLES_KEY not in content:
            message = f"a file of samples needs a top-level `{SAMPLES_KEY}` list"
            hint = f'write it as {{"{SAMPLES_KEY}": [...]}}'
            faults.append(Fault(Rule.MISSING_FIELD, message, unquoted(self.path), hint))
        elif not isinstance(content[SAMPLES_KEY], list | None):
            message, place = f"`{SAMPLES_KEY}`: expected a list", Place(self.path, (SAMPLES_KEY,))
            faults.append(Fault(Rule.WRONG_TYPE, message, place))
        return source

    def read(self, faults: list[Fault]) -> SourceFile | None:
        actual = self.start / self.path if self.start else self.path
        try:
            if self.path.suffix.lower() not in SUFFIXES and os.path.lexists(actual):
                raise DataError("this is not a .json or .yaml file", file=self.path)
            source = read_source(self.path, (SAMPLES_KEY,), self.start)
        except DataError as error:
            if not os.path.lexists(actual):
                with suppress(OSError, ValueError):
                    speller = _speller_of(actual.parent, actual.parent.stat().st_mtime_ns)
                    error.hint = speller.suggest(actual.name)
            faults.append(Fault.of_error(error, self.named_at))
            return None
        except UnparsableError as error:
            faults.append(error.fault)
            return None
        faults += source.faults
        return source


@lru_cache(maxsize=1)
def _speller_of(folder: Path, changed_at: int) -> Speller:
    """Kept while the folder is unchanged, since thousands of listed files may all be missing."""
    return Speller(each.name for each in files_in(folder))


def sample_files(description: Description, faults: list[Fault]) -> list[NamedFile] | None:
    """The files of samples in order, or None if the samples are in the dataset file itself."""
    written = description.data.get("sample-path", IN_PLACE[0])
    if written in (*IN_PLACE, None):  # None stands for a value that breaks the schema.
        return None
    place = Place(description.path, ("data", "sample-path"))
    if description.sources[description.path].samples:
        message = "these samples are not read, because `sample-path` names other ones"
        where = Place(description.path, ("data", SAMPLES_KEY)).key
        faults.append(Fault(Rule.SAMPLES_IGNORED, message, where, "remove one of the two"))
    if isinstance(written, list):
        entries = [(each, place / position) for position, each in enumerate(written)]
    else:
        entries = [(written, place)]
    files, start = list[NamedFile](), start_of(description.path)
    for name, named_at in entries:
        if name is None:
            continue
        path = named_file(description.path.parent, name)
        if not os.path.isdir(path):  # noqa: PTH112 (unlike Path.is_dir, this never raises)
            files.append(NamedFile(path, named_at, start))
        elif os.access(path, os.R_OK):
            files += (NamedFile(each, named_at, start) for each in _samples_in(path, description))
        else:
            error = DataError("the folder cannot be read", file=path)
            faults.append(Fault.of_error(error, named_at))
    return files


def data_files(description: Description) -> list[Path]:
    """The files of samples and of global information that a description names."""
    if description.sample_type is None:
        return []
    files = [each.path for each in sample_files(description, []) or ()]
    info = description.data.get("global-info-path")
    return (
        files if info in (*IN_PLACE, None) else [*files, named_file(description.path.parent, info)]
    )


def _samples_in(folder: Path, description: Description) -> list[Path]:
    """The dataset file and its libraries may share the folder with its samples."""
    own = (description.path, *description.libraries)
    taken = {each.name for each in own if each.parent.resolve() == folder.resolve()}
    return [each for each in files_in(folder) if each.name not in taken]


def global_info(
    description: Description, node: Node, faults: list[Fault]
) -> tuple[Any, Place] | None:
    """The global information as plain data for `node` to judge, and its place."""
    place = Place(description.path, ("data",))
    source: SourceFile | None = description.sources[description.path]
    if (written := description.data.get("global-info-path", IN_PLACE[0])) not in IN_PLACE:
        path = written and named_file(description.path.parent, written)
        source = NamedFile(path, place / "global-info-path").read(faults) if path else None
        place = Place(path)
    if source is None:
        return None
    description.sources.setdefault(source.path, source)
    steps = (*place.steps, _INFO_KEY)
    for key in reversed(steps):
        node = Node({"type": "object", "properties": {key: node}})
    value = source.without_samples(node)
    for key in steps:
        if not isinstance(value, dict) or key not in value:
            message = f"`global-info-type` is given, but there is no `{_INFO_KEY}`"
            where = place / "global-info-type" if place.steps else unquoted(source.path)
            faults.append(Fault(Rule.MISSING_FIELD, message, where))
            return None
        value = value[key]
    return value, place / _INFO_KEY


class Samples:
    """Lazy and picklable. A part is as cheap to pickle as the samples in it.

    An item may lack its undeclared keys, and have tuples for lists and floats for integers.
    A sample that breaks its schema raises a located `DataError`.
    """

    def __init__(
        self, sample_type: Type, runs: Sequence[StoredSamples], is_whole: bool = False
    ) -> None:
        self.type, self._is_whole = sample_type, is_whole
        self._runs = [run for run in runs if len(run)]
        self._firsts = list(accumulate(map(len, self._runs), initial=0))

    @classmethod
    def of(cls, description: Description, *, goes_on: bool = False) -> "Samples":
        """With `goes_on`, a file of samples that cannot be read is passed over."""
        description.require_sound()
        if description.sample_type is None:
            raise UsageError(
                "this is a library, not a dataset: it has no `data`", file=description.path
            )
        faults: list[Fault] = []
        files = sample_files(description, faults)
        if files is None:
            runs = [description.sources[description.path].samples]
        else:
            sources = (file.read_samples(faults) for file in files)
            runs = [source.samples for source in sources if source]
        description.require_sound(() if goes_on else faults)
        return cls(description.sample_type, [run for run in runs if run])

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.type, self._runs, self._is_whole)

    def whole(self) -> "Samples":
        """The same, but each as it is written: with its integers, and its undeclared keys."""
        return Samples(self.type, self._runs, is_whole=True)

    def untyped(self) -> "Samples":
        """The same, unchecked."""
        return Samples(ANY, self._runs)

    def only(self, names: Container[str | None]) -> "Samples":
        """The same with only some of their fields, which is quicker to decode."""
        fields = [f for f in getattr(self.type, "fields", ()) if f.name in names]
        if not (fields and isinstance(self.type, StructType)):
            return self
        return Samples(replace(self.type, fields=tuple(fields), schema_file=None), self._runs)

    @property
    def translation(self) -> Translation:
        return _compiled(self.type)[0]

    def __len__(self) -> int:
        return self._firsts[-1]

    def __getitem__(self, index: int) -> Any:
        index = range(self._firsts[-1])[index]
        run = bisect_right(self._firsts, index) - 1
        start = index - self._firsts[run]
        (sample,) = self._decode(self._runs[run].part(start, start + 1))
        return sample

    def take(self, positions: Sequence[int]) -> "Samples":
        """Those at some positions. Neighbours are read together."""
        if isinstance(positions, range) and positions.step == 1:
            stretches = [(positions.start, positions.stop)]
        else:
            groups = groupby(enumerate(positions), lambda pair: pair[1] - pair[0])
            stretches = [(at[0][1], at[-1][1] + 1) for at in (list(g) for _, g in groups)]
        parts = []
        for start, stop in stretches:
            first, last = bisect_right(self._firsts, start) - 1, bisect_left(self._firsts, stop)
            for run, offset in zip(self._runs[first:last], self._firsts[first:last], strict=False):
                parts.append(run.part(max(start - offset, 0), stop - offset))
        return Samples(self.type, parts, self._is_whole)

    def __iter__(self) -> Iterator[Any]:
        for part in self._pieces():
            yield from self._decode(part)

    def each_or_none(self) -> Iterator[Any]:
        """None for an invalid sample, since saying where it is takes a pass over its file."""
        for part in self._pieces():
            yield from (None if isinstance(each, Fault) else each for each in self._sifted(part))

    def as_written(self) -> Iterator[Any]:
        """Each one unchecked, but with YAML's scalars resolved by their types."""
        for run in self._pieces():
            text, starts, ends = run.as_json(self.translation.root)
            for start, end in zip(starts, ends, strict=True):
                try:
                    yield decode_untyped(text[start:end])
                except RecursionError:  # Validation says so.
                    yield None

    @property
    def files(self) -> list[Path]:
        return list(dict.fromkeys(run.file for run in self._runs))

    def _pieces(self) -> Iterator[StoredSamples]:
        for run in self._runs:
            yield from run.split(most_bytes=1 << 20, most_samples=1000)

    def _decode(self, run: StoredSamples) -> Iterator[Any]:
        for each in self._sifted(run):
            if isinstance(each, Fault):
                raise _located(each, run)
            yield each

    def _sifted(self, run: StoredSamples) -> Iterator[Any]:
        """Each sample, or its first fault."""
        translation, sieve = _compiled(self.type)
        text, starts, ends = run.as_json(translation.root)
        for index, (start, end) in enumerate(zip(starts, ends, strict=True), start=run.first):
            try:
                sample, problems = sieve.sift(piece := text[start:end])
            except (LimitError, RecursionError):
                yield Fault.of_error(DATA_DEPTH.exceeded("the data"), Place(run.file, (), index))
                continue
            if problems:
                yield problems[0].fault(Place(run.file, (), index))
            else:
                yield decode_untyped(piece) if self._is_whole else sample


@lru_cache(maxsize=16)
def _compiled(sample_type: Type) -> tuple[Translation, Sieve]:
    """Shared by all parts of a dataset, since it takes far longer than decoding a sample."""
    translation = translate(sample_type)
    return translation, Sieve(Slot.of(sample_type), translation.root)


def _located(fault: Fault, run: StoredSamples) -> DataError:
    return as_error(fault, {run.file: read_source(run.file, run.steps)})
