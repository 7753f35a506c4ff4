"""A JSON file. Its samples are kept as byte offsets, and read again by whoever needs them."""

import re
from array import array
from collections.abc import Container, Sequence
from dataclasses import dataclass, replace
from functools import cache
from operator import sub
from pathlib import Path
from typing import Any, Self

import msgspec

from dsdlkit.caller import anchored
from dsdlkit.errors import LimitError, StorageError
from dsdlkit.language.faults import Place, Steps, UnparsableError
from dsdlkit.language.files.base import (
    SourceFile,
    Spans,
    StoredSamples,
    read_utf8,
    repeated_key,
    unparsable,
)
from dsdlkit.language.files.json_scan import decode_untyped, deepest_offset, repeated_keys, scan
from dsdlkit.limits import DATA_DEPTH, OUTLINE_SIZE
from dsdlkit.storage import open_file
from dsdlkit_generator.model import Node

_BEYOND_A_SPAN = 1000
_SEPARATOR = re.compile(rb"[\s,]*")
_BYTE_NUMBER = re.compile(r"(?:JSON is malformed: )?(.*?)(?: \(byte (\d+)\))?", re.DOTALL)


@dataclass(frozen=True)
class JsonSamples(StoredSamples):
    file: Path
    steps: Steps
    first: int
    absolute: Path
    """Stays right if the working directory changes, as it does on a cluster."""
    file_size: int
    mark: int
    """The length of the byte order mark, which the offsets leave out."""
    starts: "array[int]"
    ends: "array[int]"

    def __len__(self) -> int:
        return len(self.starts)

    def sizes(self) -> Sequence[int]:
        return array("q", map(sub, self.ends, self.starts))

    def part(self, start: int, stop: int) -> Self:
        starts, ends = self.starts[start:stop], self.ends[start:stop]
        return replace(self, first=self.first + start, starts=starts, ends=ends)

    def as_json(self, node: Node) -> tuple[bytes, Sequence[int], Sequence[int]]:
        base = self.starts[0]
        text = self.read(base, self.ends[-1])
        return text, [start - base for start in self.starts], [end - base for end in self.ends]

    def read(self, start: int, stop: int) -> bytes:
        with open_file(self.absolute) as file:
            if file.seek(0, 2) != self.file_size:
                raise StorageError("the file changed while it was in use", file=self.file)
            file.seek(self.mark + start)
            return file.read(stop - start)


class JsonFile(SourceFile):
    samples: JsonSamples | None

    def __init__(self, path: Path, samples_at: Steps | None) -> None:
        self.path = path
        data, mark = read_utf8(path)
        try:
            starts, ends = _sample_offsets(data, samples_at)
            self._cut = (starts[0], ends[-1]) if starts else (0, 0)
            OUTLINE_SIZE.check(len(data) - self._cut[1] + self._cut[0], "the file")
            self._outline_text = b"".join((data[: self._cut[0]], data[self._cut[1] :]))
            self._outline = decode_untyped(self._outline_text)
            repeats = repeated_keys(self._outline_text, self._outline)
        except (msgspec.DecodeError, ValueError, LimitError, RecursionError) as error:
            raise _refusal(path, data, error) from None
        self.faults = [repeated_key(Place(path, steps)) for steps in repeats]
        absolute = Path(anchored(path)).absolute()
        stored = JsonSamples(
            path, samples_at or (), 0, absolute, mark + len(data), mark, starts, ends
        )
        self.samples = stored if starts else None

    def outline(self, node: Node) -> Any:
        return self._outline

    def _text(self, last_sample: int | None) -> bytes:
        if self.samples is None:
            return self._outline_text
        end = self.samples.file_size if last_sample is None else self.samples.ends[last_sample]
        return self.samples.read(0, end + _BEYOND_A_SPAN)

    def _spans(self, text: bytes, sample: int | None, wanted: Container[Steps]) -> Spans:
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
    starts, ends = array("q"), array("q")
    try:
        slices = _splitter(samples_at).decode(data) if samples_at else None
    except msgspec.ValidationError:
        slices = None  # No list is there, which whoever reads the outline will report.
    if slices is None:
        msgspec.json.decode(data, type=msgspec.Raw)
    for _ in samples_at or ():
        slices = slices and slices.inner
    if slices:
        position = _address(slices[0]) - _address(data)
        for length in map(len, slices):
            starts.append(position)
            ends.append(position + length)
            position = _SEPARATOR.match(data, position + length).end()  # type: ignore[union-attr]
    return starts, ends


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
