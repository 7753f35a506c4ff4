"""A JSON file. Its samples are kept as byte offsets, and read again by whoever needs them."""

import json
import re
from array import array
from codecs import BOM_UTF8
from collections.abc import Container, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from math import inf
from pathlib import Path
from typing import Annotated, Any, BinaryIO, Self

import msgspec

from dsdlkit.errors import LimitError
from dsdlkit.language.faults import Place, Steps, UnparsableError
from dsdlkit.language.syntax.source import (
    SourceFile,
    Span,
    SpansByPlace,
    StoredSamples,
    as_utf8,
    changed,
    open_steady,
    repeated_key,
    unparsable,
)
from dsdlkit.limits import DATA_DEPTH, OUTLINE_SIZE
from dsdlkit.storage import start_of
from dsdlkit_generator.model import Node

Number = Annotated[int, msgspec.Meta(ge=-(2**63), le=2**63 - 1)] | float
"""An integer stays one, but none may be too large to compute with beside floats."""

_BEYOND_A_SPAN = 1000
_WINDOW_BYTES = 1 << 20
_WIDEST_WINDOW = 1 << 25
_COMMA = re.compile(rb"[ \t\r\n]*,[ \t\r\n]*")
_SEPARATOR = re.compile(rb"[\s,]*")
_BYTE_NUMBER = re.compile(r"(?:JSON is malformed: )?(.*?)(?: \(byte (\d+)\))?", re.DOTALL)
_LEVELS_AROUND_ATTRIBUTES = 6
_CONTAINERS = (dict, list, tuple)
_STRING = rb'"[^"\\]*+(?:\\.[^"\\]*+)*+"'
_STRINGS = re.compile(_STRING)
# A row of a map is one token, or a single finding would cost a span for every pixel.
_MANY_NUMBERS = rb"\[[-+.\deE,\s]{256,}+\]"
_TOKEN = re.compile(rb"(%b)\s*+:|%b|%b|[][{}]|[^][{},\s]+" % (_STRING, _STRING, _MANY_NUMBERS))


@dataclass
class JsonSamples(StoredSamples):
    file: Path
    steps: Steps
    first: int
    folder: str
    """What `file` is relative to. The working folder may change, and is another on a cluster."""
    file_size: int
    mark: int
    """The length of the byte order mark, which the offsets leave out."""
    starts: "array[int]"
    ends: "array[int]"

    def __len__(self) -> int:
        return len(self.starts)

    def bounds(self) -> tuple[Sequence[int], Sequence[int]]:
        return self.starts, self.ends

    def part(self, start: int, stop: int) -> Self:
        whole = self.folder, self.file_size, self.mark
        offsets = self.starts[start:stop], self.ends[start:stop]
        return type(self)(self.file, self.steps, self.first + start, *whole, *offsets)

    def as_json(self, node: Node, at: int = 0) -> tuple[bytes, Sequence[int], Sequence[int]]:
        text, base = self.read(self.starts[0], self.ends[-1]), self.starts[0] - at
        return text, [start - base for start in self.starts], [end - base for end in self.ends]

    def read(self, start: int, stop: int) -> bytes:
        with open_steady(self.file, self.folder) as (file, size):
            if size != self.file_size:
                raise changed(self.file)
            file.seek(self.mark + start)
            return file.read(stop - start)


class JsonFile(SourceFile):
    samples: JsonSamples | None

    def __init__(self, path: Path, samples_at: Steps | None, start: str) -> None:
        self.path, self._start = path, start or start_of(path)
        with open_steady(path, start) as (file, size):
            skimmed = _skim(file, samples_at) if samples_at and size > _WINDOW_BYTES else _Skimmed()
            content = skimmed.with_rest_of(file, size)
        if skimmed.starts:
            with suppress(UnparsableError):
                if self._parse(content, size, samples_at, skimmed):
                    return
            # Only the whole text gives an error its line.
            with open_steady(path, start) as (file, size):
                content = _Skimmed().with_rest_of(file, size)
        self._parse(content, size, samples_at, _Skimmed())

    def _parse(
        self, content: bytearray, size: int, samples_at: Steps | None, skimmed: "_Skimmed"
    ) -> bool:
        """`content` lacks the skimmed samples. False if those prove to be another list's."""
        path = self.path
        data, mark = as_utf8(path, content)
        try:
            starts, ends = _sample_offsets(data, samples_at)
            first, last = (starts[0], ends[-1]) if starts else (0, 0)
            OUTLINE_SIZE.check(len(data) - last + first, "the file")
            self._outline_text = b"".join((data[:first], data[last:]))
            self._outline = decode_untyped(self._outline_text)
            repeats = repeated_keys(self._outline_text, self._outline)
        except (msgspec.DecodeError, ValueError, LimitError, RecursionError) as error:
            raise _refusal(path, data, error) from None
        if skimmed.starts:
            if first != skimmed.starts[0]:
                return False
            gap = size - len(content)
            starts = skimmed.starts + array("q", (start + gap for start in starts))
            ends = skimmed.ends + array("q", (end + gap for end in ends))
        self._cut = (starts[0], ends[-1]) if starts else (0, 0)
        self.faults = [repeated_key(Place(path, steps)) for steps in repeats]
        stored = JsonSamples(path, samples_at or (), 0, self._start, size, mark, starts, ends)
        self.samples = stored if starts else None
        return True

    def without_samples(self, node: Node) -> Any:
        return self._outline

    def as_written(self) -> Any:
        return json.loads(self._outline_text, parse_int=str, parse_float=str)

    def _text(self, last_sample: int | None) -> bytes:
        if self.samples is None:
            return self._outline_text
        end = self.samples.file_size if last_sample is None else self.samples.ends[last_sample]
        return self.samples.read(0, end + _BEYOND_A_SPAN)

    def _spans(self, text: bytes, sample: int | None, wanted: Container[Steps]) -> SpansByPlace:
        if sample is None or self.samples is None:
            cut, shift, piece = self._cut[0], self._cut[1] - self._cut[0], self._outline_text
        else:
            cut, shift = 0, self.samples.starts[sample]
            piece = text[shift : self.samples.ends[sample]]
        return {
            (steps, is_key): (start + shift * (start >= cut), end + shift * (end > cut))
            for steps, is_key, (start, end) in scan(piece)
            if steps in wanted
        }


@dataclass
class _Skimmed:
    """The first samples of a large file, whose text has been checked and let go of."""

    head: bytes = b""
    """What comes before them."""
    resume_at: int = 0
    """Where in the file the next sample starts."""
    starts: "array[int]" = field(default_factory=lambda: array("q"))
    ends: "array[int]" = field(default_factory=lambda: array("q"))

    def with_rest_of(self, file: BinaryIO, size: int) -> bytearray:
        """The file's text without these samples."""
        content = bytearray(len(self.head) + max(size - self.resume_at, 0))
        content[: len(self.head)] = self.head
        file.seek(self.resume_at)
        file.readinto(memoryview(content)[len(self.head) :])  # type: ignore[attr-defined]
        return content


def _skim(file: BinaryIO, samples_at: Steps) -> _Skimmed:
    """Pass over samples a window at a time, for as long as each window proves to hold whole ones.

    Holding the file would cost its size in memory, and a memory map of it kills the process if
    someone truncates the file.
    """
    head = file.read(_WINDOW_BYTES)
    opening = re.search(rb'"%b"\s*:\s*\[\s*' % str(samples_at[-1]).encode(), head)
    if opening is None:
        return _Skimmed()
    skimmed = _Skimmed(head[: opening.end()], opening.end())
    mark = len(BOM_UTF8) * head.startswith(BOM_UTF8)
    # Fresh memory for each window would take a third longer. This one starts a list of its own.
    window = bytearray(b"[".ljust(_WINDOW_BYTES // 2))
    while len(window) <= _WIDEST_WINDOW:
        file.seek(skimmed.resume_at)
        size = 1 + file.readinto(memoryview(window)[1:])  # type: ignore[attr-defined]
        end = _last_mapping_end(window, size)
        comma = _COMMA.match(window, end, size)
        if not (end and comma) or comma.end() == size:
            if size < len(window):
                break
            window = window * 2
            continue
        window[end] = ord("]")
        piece = memoryview(window)[: end + 1]
        try:
            if not window.isascii():
                str(piece, "utf-8")
            starts, ends = offsets_of(_splitter(()).decode(piece), piece)
        except (msgspec.DecodeError, ValueError, RecursionError):
            break
        shift = skimmed.resume_at - mark - 1
        skimmed.starts.extend(start + shift for start in starts)
        skimmed.ends.extend(end + shift for end in ends)
        skimmed.resume_at += comma.end() - 1
    return skimmed


def _last_mapping_end(window: bytearray, size: int) -> int:
    """Just past the last brace that seems to close a sample, or 0. A string can mislead this."""
    import numpy as np

    end = max(window.rfind(b",", 0, size), 0)
    characters = np.frombuffer(window, np.uint8, end)
    depth = np.count_nonzero(characters == ord("{")) - np.count_nonzero(characters == ord("}"))
    while (brace := window.rfind(b"}", 0, end)) >= 0:
        if not (depth := depth - window.count(b"{", brace, end)):
            break
        depth, end = depth + 1, brace
    return brace + 1


@cache
def _splitter(samples_at: Steps) -> msgspec.json.Decoder[Any]:
    """A decoder that checks the syntax of a whole file, yet builds only slices of its samples."""
    shape: Any = list[msgspec.Raw]
    for key in reversed(samples_at):
        shape = msgspec.defstruct(
            "Level", [("inner", shape | None, None)], rename={"inner": str(key)}
        )
    return msgspec.json.Decoder(shape)


def _sample_offsets(data: memoryview, samples_at: Steps | None) -> "tuple[array[int], array[int]]":
    try:
        slices = _splitter(samples_at).decode(data) if samples_at else None
    except msgspec.ValidationError:
        slices = None  # No list is there, which whoever reads the outline will report.
    if slices is None:
        msgspec.json.decode(data, type=msgspec.Raw)
    for _ in samples_at or ():
        slices = slices and slices.inner
    return offsets_of(slices, data)


def offsets_of(slices: Any, data: memoryview) -> "tuple[array[int], array[int]]":
    """Where the items of one list start and end in the text that they are `Raw` slices of."""
    starts, ends = array("q"), array("q")
    if slices:
        position = _address(slices[0]) - _address(data)
        for length in map(len, slices):
            starts.append(position)
            ends.append(position + length)
            position = _SEPARATOR.match(data, position + length).end()  # type: ignore[union-attr]
    return starts, ends


def spans_at(text: bytes, wanted: Iterable[Steps]) -> Iterator[tuple[Steps, Span]]:
    """Where some values of a JSON text are. Unlike `scan`, this skips the rest at full speed."""

    @cache
    def items(steps: Steps) -> Any:
        if len(steps) == 1 and isinstance(steps[0], str):  # One pass finds a large file's list.
            with suppress(msgspec.ValidationError):
                return _splitter(steps).decode(text).inner
        raw = items(steps[:-1])[steps[-1]] if steps else text
        return msgspec.json.decode(raw, type=list[msgspec.Raw] | dict[str, msgspec.Raw])

    for steps in wanted:
        with suppress(msgspec.DecodeError, LookupError, TypeError):
            start = _address(raw := items(steps[:-1])[steps[-1]]) - _address(text)
            yield steps, (start, start + len(raw))


def _address(buffer: Any) -> int:
    import numpy as np

    return np.frombuffer(buffer, np.uint8).ctypes.data


def _refusal(path: Path, data: memoryview, error: Exception) -> UnparsableError:
    cause: str | LimitError
    if isinstance(error, RecursionError):
        cause, offset = DATA_DEPTH.exceeded("the data"), deepest_offset(data)
    elif isinstance(error, LimitError):
        cause, offset = error, deepest_offset(data) if DATA_DEPTH.unit in error.message else 0
    else:
        reason, byte = _BYTE_NUMBER.fullmatch(str(error)).groups()  # type: ignore[union-attr]
        cause = (
            f"this is not valid JSON: {reason[0].lower() + reason[1:] if data else 'it is empty'}"
        )
        offset = int(byte) if byte else _end_of_text(data) * ("truncated" in reason)
    return unparsable(path, bytes(data[: offset + _BEYOND_A_SPAN]), offset, cause)


def _end_of_text(data: memoryview) -> int:
    tail = bytes(data[-_BEYOND_A_SPAN:])
    return len(data) - len(tail) + len(tail.rstrip())


def decode_untyped(text: bytes) -> Any:
    """Valid JSON as plain data. A number too large to hold becomes infinite, and so invalid."""
    try:
        return msgspec.json.decode(text)
    except msgspec.DecodeError:
        return json.loads(text, parse_int=lambda digits: int(digits) if len(digits) < 4000 else inf)


def scan(text: bytes) -> Iterator[tuple[Steps, bool, Span]]:
    """For each key and value of valid JSON: its steps, whether it is a key, and its span.

    The items of a long list of numbers are left out.
    """
    steps: list[Any] = []
    starts: list[int] = []
    for token in _TOKEN.finditer(text):
        first = text[token.start()]
        if token.lastindex:
            steps[-1] = json.loads(token.group(1))
            yield tuple(steps), True, token.span(1)
        elif first in b"]}":
            steps.pop()
            yield tuple(steps), False, (starts.pop(), token.end())
        else:
            if steps and isinstance(steps[-1], int):
                steps[-1] += 1
            if first in b"[{" and token.end() == token.start() + 1:
                steps.append(-1 if first in b"[" else "")
                starts.append(token.start())
            else:
                yield tuple(steps), False, token.span()


def repeated_keys(text: bytes, value: Any) -> list[Steps]:
    """The keys that decoding `text` into `value` silently dropped."""
    if keys_in_value(value) == keys_in_text(text):
        return []
    open_keys: dict[Steps, set[str | int]] = {}
    repeated: dict[Steps, None] = {}
    for steps, is_key, _ in scan(text):
        if not is_key:
            open_keys.pop(steps, None)
        elif steps[-1] in open_keys.setdefault(steps[:-1], set()):
            repeated[steps] = None
        else:
            open_keys[steps[:-1]].add(steps[-1])
    return list(repeated)


def keys_in_text(text: bytes) -> int:
    return _STRINGS.sub(b"", text).count(b":")


def keys_in_value(value: Any, depth: int = 0) -> int:
    """Raises `LimitError` if the value, standing at `depth`, nests too deeply."""
    keys, level, deepest = 0, [value], DATA_DEPTH.value
    while containers := [each for each in level if isinstance(each, _CONTAINERS)]:
        if (depth := depth + 1) > deepest:
            raise DATA_DEPTH.exceeded("the data")
        level = []
        for container in containers:
            if isinstance(container, dict):
                keys += len(container)
                level += container.values()
            else:
                level += container
    return keys


def deepest_offset(text: memoryview) -> int:
    """Where the nesting first passes its limit."""
    depth, limit = 0, DATA_DEPTH.value
    for token in re.finditer(rb"%b|([\[{])|([\]}])" % _STRING, text):
        depth += (token.lastindex == 1) - (token.lastindex == 2)
        if depth > limit:
            return token.start()
    return 0


def carried(attributes: dict[str, Any]) -> dict[str, Any]:
    """Free facts of a source, refused if the dataset that holds them would nest too deeply."""
    if not {dict, list}.isdisjoint(map(type, attributes.values())):
        keys_in_value(attributes, depth=_LEVELS_AROUND_ATTRIBUTES)
    return attributes
