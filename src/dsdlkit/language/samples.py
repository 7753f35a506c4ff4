"""A dataset's samples as plain data, each read and checked when it is asked for."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import accumulate
from pathlib import Path
from typing import Any, overload

import msgspec

from dsdlkit.errors import DataError, UsageError
from dsdlkit.findings import Rule
from dsdlkit.language.compiling import validators_of
from dsdlkit.language.description import Description
from dsdlkit.language.faults import Fault, Place
from dsdlkit.language.files import StoredSamples, read_source
from dsdlkit.language.files.json_scan import decode_untyped
from dsdlkit.language.layout import Site
from dsdlkit.language.locating import as_error
from dsdlkit.language.problems import FieldProblem
from dsdlkit.language.sample_files import sample_files
from dsdlkit.language.translation import Translation, translate
from dsdlkit.language.types import Type
from dsdlkit_generator.decoder import Decoder


class Samples(Sequence[Any]):
    """Lazy and picklable. A slice is as cheap to pickle as the samples in it.

    An item holds its declared fields only; points and boxes are tuples, and numbers floats.
    A sample that breaks its schema raises a located `DataError`.
    """

    def __init__(self, sample_type: Type, runs: Sequence[StoredSamples]) -> None:
        self.type = sample_type
        self._runs = [run for run in runs if len(run)]
        self._firsts = list(accumulate(map(len, self._runs), initial=0))

    @classmethod
    def of(cls, description: Description) -> "Samples":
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
        description.require_sound(faults)
        return cls(description.sample_type, [run for run in runs if run])

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.type, self._runs)

    @cached_property
    def translation(self) -> Translation:
        return translate(self.type)

    @cached_property
    def _decoder(self) -> Decoder:
        return Decoder(self.translation.root)

    def __len__(self) -> int:
        return self._firsts[-1]

    @overload
    def __getitem__(self, index: int) -> Any: ...
    @overload
    def __getitem__(self, index: slice) -> "Samples": ...
    def __getitem__(self, index: int | slice) -> Any:
        chosen = range(len(self))[index]
        if isinstance(chosen, int):
            return next(self._decode(self._part(chosen)))
        if chosen.step != 1:
            return Samples(self.type, [self._part(each) for each in chosen])
        parts = (
            run.part(max(chosen.start - first, 0), max(chosen.stop - first, 0))
            for run, first in zip(self._runs, self._firsts, strict=False)
        )
        return Samples(self.type, list(parts))

    def __iter__(self) -> Iterator[Any]:
        for part in self._pieces():
            yield from self._decode(part)

    def texts(self) -> Iterator[bytes]:
        """Each sample as JSON, unchecked, and with the keys that are not declared."""
        for part in self._pieces():
            text, starts, ends = part.as_json(self.translation.root)
            yield from (text[start:end] for start, end in zip(starts, ends, strict=True))

    @property
    def files(self) -> list[Path]:
        return list(dict.fromkeys(run.file for run in self._runs))

    def _pieces(self) -> Iterator[StoredSamples]:
        for run in self._runs:
            yield from run.split(most_bytes=1 << 20, most_samples=1000)

    def _part(self, index: int) -> StoredSamples:
        run = bisect_right(self._firsts, index) - 1
        return self._runs[run].part(index - self._firsts[run], index - self._firsts[run] + 1)

    def _decode(self, run: StoredSamples) -> Iterator[Any]:
        text, starts, ends = run.as_json(self.translation.root)
        for index, (start, end) in enumerate(zip(starts, ends, strict=True), start=run.first):
            try:
                yield self._decoder.decode(text[start:end])
            except msgspec.ValidationError as error:
                place = Place(run.file, (), index)
                raise _located(self._fault(text[start:end], place, error), run) from None

    def _fault(self, text: bytes, place: Place, error: Exception) -> Fault:
        check = validators_of(self.translation.model).validator(self.translation.root)
        for problem in check(sample := decode_untyped(text)):
            if problem.is_error:
                return FieldProblem.within(problem, Site.of(self.type), sample).fault(place)
        return Fault(Rule.INVALID_VALUE, str(error), place)


def _located(fault: Fault, run: StoredSamples) -> DataError:
    return as_error(fault, {run.file: read_source(run.file, run.steps)})
