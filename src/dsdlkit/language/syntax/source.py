"""What a YAML file and a JSON file have in common: reading one, and finding a value in it again."""

import codecs
import os
import re
from abc import ABC, abstractmethod
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import Any, AnyStr, BinaryIO, Self

from dsdlkit.errors import DataError, LimitError, StorageError
from dsdlkit.findings import Excerpt, Rule
from dsdlkit.language.faults import Fault, Place, Steps, UnparsableError
from dsdlkit.storage import open_file
from dsdlkit_generator.model import Node

Span = tuple[int, int]
SpansByPlace = dict[tuple[Steps, bool], Span]
"""Where each value stands and, under True, its key."""

_CONTEXT = 160
_BLOCK = 1 << 18
_CONTINUATION_BYTES = bytes(range(0x80, 0xC0))
_SIGN_OF_DSDL = re.compile(r"\$d(?:sdl|ef\b)|samples|sample-type|global-info")
_ONLY_NUMBERS = re.compile(r"\[[-+.,\deE\s]*+\]")
_NUMBER = re.compile(r"[^][,\s]+")

_USUAL_CAUSES = {
    "```": "remove the Markdown fence around the text",
    "[“”‘’，：]": "use plain ASCII quotes, commas and colons",
    "[\u00a0\u3000]": "this is a no-break or full-width space; use a plain one",
}
_USUAL_IN_YAML = {"\t": "indent with spaces, not tabs"}
_USUAL_IN_JSON = {
    r"-?(?:NaN|Infinity)\b": "JSON has no NaN or Infinity",
    r"//|/\*|#": "JSON has no comments",
    r"'|(?:True|False|None)\b": "this is Python's notation; write the file with `json.dump`",
}

SUFFIXES = (".yaml", ".yml", ".json")
SAMPLES_KEY = "samples"


class StoredSamples(ABC):
    """A run of one file's samples, none of them decoded. It is cheap to send to a worker."""

    file: Path
    steps: Steps
    """Where in the file the list of samples is."""
    first: int
    """The index, within the file, of the first sample of this run."""

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def bounds(self) -> tuple[Sequence[int], Sequence[int]]:
        """About where in some text each sample starts, and where it ends."""

    @property
    def size(self) -> int:
        starts, ends = self.bounds()
        return ends[-1] - starts[0]

    @abstractmethod
    def part(self, start: int, stop: int) -> Self: ...

    @abstractmethod
    def as_json(self, node: Node, at: int = 0) -> tuple[bytes, Sequence[int], Sequence[int]]:
        """The samples as JSON, and where each starts and ends once that text is put at `at`."""

    def split(self, most_bytes: int, most_samples: int) -> Iterator[Self]:
        (starts, ends), start = self.bounds(), 0
        while start < len(starts):
            last = min(start + most_samples, len(starts)) - 1
            stop = bisect_left(ends, starts[start] + most_bytes, start, last) + 1
            yield self.part(start, stop)
            start = stop


class SourceFile(ABC):
    """A parsed file."""

    path: Path
    samples: StoredSamples | None
    faults: list[Fault]
    """The keys that are repeated."""

    @abstractmethod
    def without_samples(self, node: Node) -> Any:
        """All else, as plain data. In YAML, `node` decides what an unquoted scalar is."""

    @abstractmethod
    def as_written(self) -> Any:
        """The same with each number left as its text, so that `1.10` is not `1.1`."""

    def comments(self, places: Iterable[Steps]) -> Iterator[str]:
        """What is said of each key or item of a list: on its line, and just above it."""
        return ("" for _ in places)

    @abstractmethod
    def _text(self, last_sample: int | None) -> Any:
        """The bytes or characters that spans count, at least up to the end of that sample."""

    @abstractmethod
    def _spans(self, text: Any, sample: int | None, wanted: Container[Steps]) -> SpansByPlace:
        """At least the `wanted` spans of one sample, or of the outline."""

    def excerpts(self, places: Iterable[Place]) -> dict[Place, Excerpt]:
        ordered = sorted(
            set(places), key=lambda place: -1 if place.sample is None else place.sample
        )
        if not ordered:
            return {}
        text = self._text(None if ordered[0].sample is None else ordered[-1].sample)
        spans: dict[Place, Span] = {}
        for sample, group in groupby(ordered, key=lambda place: place.sample):
            here = list(group)
            wanted = {place.steps[:end] for place in here for end in range(len(place.steps) + 1)}
            known = self._spans(text, sample, wanted)
            spans |= {place: _nearest(text, known, place) for place in here}
        by_span = excerpts_at(self.path, text, spans.values())
        return {place: by_span[span] for place, span in spans.items()}


def _nearest(text: str | bytes, spans: SpansByPlace, place: Place) -> Span:
    """A value that is absent, or that an alias brought in, is shown by what encloses it."""
    steps = place.steps
    if (steps, place.on_key) not in spans and steps and isinstance(steps[-1], int):
        spans |= _numbers_in(text, spans, steps[:-1])
    enclosing = ((steps[:end], False) for end in range(len(steps), -1, -1))
    return next((spans[key] for key in [(steps, place.on_key), *enclosing] if key in spans), (0, 0))


def _numbers_in(text: str | bytes, spans: SpansByPlace, steps: Steps) -> SpansByPlace:
    """The items of a list of numbers that has a span only as a whole."""
    start, end = spans.get((steps, False), (0, 0))
    whole = _as_text(text[start:end])
    if not _ONLY_NUMBERS.fullmatch(whole):
        return {}
    return {
        ((*steps, index), False): (start + item.start(), start + item.end())
        for index, item in enumerate(_NUMBER.finditer(whole))
    }


def line_break_of(text: AnyStr) -> AnyStr:
    """A line feed, unless the text has none and so may have bare carriage returns."""
    feed, carriage_return = ("\n", "\r") if isinstance(text, str) else (b"\n", b"\r")
    return feed if feed in text else carriage_return


def excerpts_at(file: Path, text: AnyStr, spans: Iterable[Span]) -> dict[Span, Excerpt]:
    """One pass serves all spans, since a minified file is a single line of any length."""
    newline = line_break_of(text)
    excerpts, line, column, line_start, done = {}, 1, 1, 0, 0
    for start, end in sorted(set(spans)):
        if breaks := text.count(newline, done, start):
            line, column = line + breaks, 1
            done = line_start = text.rfind(newline, done, start) + 1
        for block in range(done, start, _BLOCK):
            column += _characters(text[block : min(block + _BLOCK, start)])
        done = start
        rest = text[start : start + 2 * _CONTEXT].partition(newline)[0]
        before = text[max(line_start, start - _CONTEXT) : start]
        marked = min(end - start, _CONTEXT)
        pieces = map(_as_text, (before, rest[:marked], rest[marked:]))
        excerpts[start, end] = Excerpt(str(file), line, column, *pieces)
    return excerpts


def _characters(piece: str | bytes) -> int:
    if isinstance(piece, str) or piece.isascii():
        return len(piece)
    return len(piece.translate(None, _CONTINUATION_BYTES))


def _as_text(piece: str | bytes) -> str:
    return (piece if isinstance(piece, str) else piece.decode(errors="ignore")).rstrip("\r")


def is_json(path: Path) -> bool:
    """Any other file is read as YAML."""
    return path.suffix.lower() == ".json"


@contextmanager
def open_steady(path: Path, start: str) -> Iterator[tuple[BinaryIO, int]]:
    """A file and its size. What was read is refused if the file changed meanwhile."""
    with open_file(path, start) as file:
        before = os.fstat(file.fileno())
        yield file, before.st_size
        after = os.fstat(file.fileno())
    if (before.st_size, before.st_mtime_ns) != (after.st_size, after.st_mtime_ns):
        raise changed(path)


def changed(path: Path) -> StorageError:
    return StorageError("the file changed while it was in use", file=path)


def as_utf8(path: Path, content: bytes | bytearray) -> tuple[memoryview, int]:
    """A file's bytes after any byte order mark, and the length of that mark."""
    mark = len(codecs.BOM_UTF8) * content.startswith(codecs.BOM_UTF8)
    data, checked = memoryview(content)[mark:], 0
    # In blocks, because the whole of a large file as text could take four times its size.
    while block := data[checked : checked + _BLOCK]:
        try:
            checked += codecs.utf_8_decode(block, "strict", len(block) < _BLOCK)[1]
        except UnicodeDecodeError as error:
            message, hint = "the file is not UTF-8 text", "save it with the encoding UTF-8"
            offset = checked + error.start
            raise unparsable(path, bytes(data[: offset + _BLOCK]), offset, message, hint) from None
    return data, mark


def looks_like_dsdl(text: str | bytes) -> bool:
    """Nothing else is quoted: a dataset can name any file on this machine, and findings spread."""
    return _SIGN_OF_DSDL.search(_as_text(text[:_BLOCK])) is not None


def unparsable(
    path: Path,
    text: AnyStr,
    offset: int,
    message: str | LimitError,
    hint: str | None = None,
) -> UnparsableError:
    span = (offset, offset + 1)
    excerpt = excerpts_at(path, text, [span])[span]
    rest = _as_text(text[offset : offset + _CONTEXT])
    causes = _USUAL_CAUSES | (_USUAL_IN_JSON if is_json(path) else _USUAL_IN_YAML)
    usual_cause = next((cure for sign, cure in causes.items() if re.match(sign, rest)), None)
    if not looks_like_dsdl(text):
        excerpt = replace(excerpt, before="", marked="", after="")
    if isinstance(message, LimitError):
        return UnparsableError(Fault(Rule.LIMIT_EXCEEDED, message.message, excerpt, message.hint))
    return UnparsableError(Fault(Rule.INVALID_SYNTAX, message, excerpt, usual_cause or hint))


def repeated_key(place: Place) -> Fault:
    message = f"the key `{place.steps[-1]}` is given twice"
    return Fault(Rule.DUPLICATE_KEY, message, place.key, "remove or rename one of them")


def read_source(
    path: Path, samples_at: Steps | None = None, start: str = "", text: str | None = None
) -> SourceFile:
    """Read a file, setting aside the list at `samples_at`. A relative path leads from `start`.

    With `text`, which is YAML, the path is only its name.
    Raises `DataError` if it cannot be opened, and `UnparsableError` if it cannot be parsed.
    """
    if is_json(path):
        from dsdlkit.language.syntax.json_file import JsonFile

        return JsonFile(path, samples_at, start)
    from dsdlkit.language.syntax.yaml_file import YamlFile

    return YamlFile(path, samples_at, start, text)


def excerpts_of(faults: Sequence[Fault], sources: Mapping[Path, SourceFile]) -> list[Excerpt]:
    """A file that is not among `sources` is a file of samples, and is read again."""
    by_file = defaultdict(list)
    for fault in faults:
        if isinstance(fault.place, Place):
            by_file[fault.place.file].append(fault.place)
    found: dict[Place, Excerpt] = {}
    for file, places in by_file.items():
        try:
            source = sources.get(file) or read_source(file, (SAMPLES_KEY,))
        except (DataError, UnparsableError):
            raise changed(file) from None
        found |= source.excerpts(places)
    return [found[each.place] if isinstance(each.place, Place) else each.place for each in faults]


def as_error(fault: Fault, sources: Mapping[Path, SourceFile]) -> DataError:
    """For commands that stop at the first fault."""
    (at,) = excerpts_of([fault], sources)
    hint = fault.hint or "`dsdlkit validate` lists every problem"
    message, code = fault.short_message, fault.rule.code
    return DataError(message, file=at.file, line=at.line, column=at.column, hint=hint, code=code)
