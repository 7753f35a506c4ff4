"""A YAML file, read from the parser's events so that one sample at a time is held as objects."""

import re
from array import array
from collections.abc import Container, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import accumulate
from pathlib import Path
from typing import Any, Self

import msgspec
import yaml
from yaml import CBaseLoader, MarkedYAMLError, YAMLError
from yaml.events import (
    AliasEvent,
    MappingEndEvent,
    MappingStartEvent,
    ScalarEvent,
    SequenceEndEvent,
    SequenceStartEvent,
    StreamEndEvent,
)

from dsdlkit.errors import LimitError
from dsdlkit.language.faults import Place, Steps, UnparsableError, missing_space, value_at
from dsdlkit.language.syntax.source import (
    SourceFile,
    Span,
    SpansByPlace,
    StoredSamples,
    as_utf8,
    changed,
    line_break_of,
    looks_like_dsdl,
    open_steady,
    repeated_key,
    unparsable,
)
from dsdlkit.language.syntax.yaml_scalars import reader_for
from dsdlkit.limits import ALIAS_EXPANSION, DATA_DEPTH, OUTLINE_SIZE
from dsdlkit.storage import decode_text, read_file
from dsdlkit_generator.model import Node

_ODD_SPACE = re.compile(r"[:\n-] *([\u00a0\u3000])")
_DEEPEST_INDENT = 200
_INDENT = re.compile(r" *(?:- +)?")
_BESIDE = re.compile(r"[ \t:,{\[]*(?:&\S+[ \t]*)?#+([^\r\n]*)")
_ABOVE = re.compile(r"( *)#+([^\r\n]*)\r?")
_RULE = re.compile(r"[-=*#~_]{3,}")
# A field or a class that is commented out says nothing of the next, and nor does an editor's line.
_DISABLED = re.compile(r"[\w$-]+: [A-Z]\w*(\[.*\])?( +#.*)?|- \S+( +#.*)?|yaml-language-server:.*")
_TAG = "tag:yaml.org,2002:"
_TEXT_TAGS = {"!", *(_TAG + name for name in ("str", "timestamp", "binary"))}
_PLAIN_TAGS = {
    _TAG + name
    for name in ("int", "float", "bool", "null", "seq", "map", "merge", "set", "omap", "pairs")
}
_CHARACTERS_PER_VALUE = 32


@dataclass(frozen=True)
class YamlSamples(StoredSamples):
    file: Path
    steps: Steps
    first: int
    packed: list[bytes]
    """Each sample's draft, in MessagePack."""

    def __len__(self) -> int:
        return len(self.packed)

    def bounds(self) -> tuple[Sequence[int], Sequence[int]]:
        return _bounds_of(self.packed)

    def part(self, start: int, stop: int) -> Self:
        return replace(self, first=self.first + start, packed=self.packed[start:stop])

    def as_json(self, node: Node, at: int = 0) -> tuple[bytes, Sequence[int], Sequence[int]]:
        read = reader_for(node)
        texts = [msgspec.json.encode(read(msgspec.msgpack.decode(each))) for each in self.packed]
        return b"".join(texts), *_bounds_of(texts, at)


def _bounds_of(texts: list[bytes], at: int = 0) -> tuple[Sequence[int], Sequence[int]]:
    offsets = list(accumulate(map(len, texts), initial=at))
    return offsets[:-1], offsets[1:]


class YamlFile(SourceFile):
    def __init__(self, path: Path, samples_at: Steps | None, start: str, text: str | None) -> None:
        self.path, self._start, self._given = path, start, text
        if text is None:
            with open_steady(path, start) as (file, self._size):
                data = file.read()
        else:
            data = text.encode()
        data = bytes(as_utf8(path, data)[0])
        builder = DraftBuilder(data, samples_at)
        try:
            # The builder would find the same, but only after parsing as much as the limit allows.
            key_at = data.find(str(samples_at[-1]).encode()) if samples_at else -1
            OUTLINE_SIZE.check(len(data) if key_at < 0 else key_at, "the file")
            self._draft = builder.document()
        except LimitError as error:
            raise unparsable(path, data.decode(), builder.offset, error) from None
        except yaml.YAMLError as error:
            raise _syntax_error(path, data, error) from None
        self._outline_spans, self._sample_bounds = builder.spans, builder.sample_bounds
        self.samples = (
            YamlSamples(path, samples_at or (), 0, builder.packed) if builder.packed else None
        )
        self.faults = [repeated_key(Place(path, *place)) for place in builder.repeated_keys]

    def without_samples(self, node: Node) -> Any:
        return reader_for(node)(self._draft)

    def as_written(self) -> Any:
        return _as_text(self._draft)

    def comments(self, places: Iterable[Steps]) -> Iterator[str]:
        text, spans = self._text(None), self._outline_spans
        newline = line_break_of(text)
        for steps in places:
            value = spans.get((steps, False))  # What an alias brought in has none.
            yield _comment(text, newline, spans.get((steps, True), value), value) if value else ""

    def _text(self, last_sample: int | None) -> str:
        if self._given is not None:
            return self._given
        data = read_file(self.path, self._start)
        if len(data) != self._size:
            raise changed(self.path)
        return decode_text(data, self.path)

    def _spans(self, text: str, sample: int | None, wanted: Container[Steps]) -> SpansByPlace:
        if sample is None:
            return self._outline_spans
        start, end = self._sample_bounds[2 * sample : 2 * sample + 2]
        piece = text[start:end]
        # The sample's later lines are indented, so its first one must be too.
        newline = line_break_of(piece)
        indent = start - text.rfind(newline, 0, start) - 1 if newline in piece else 0
        spans = DraftBuilder(" " * indent + piece).spans_only(wanted)
        shift = start - indent
        found = {key: (first + shift, last + shift) for key, (first, last) in spans.items()}
        return {((), False): (start, end)} | found


def _as_text(draft: Any) -> Any:
    if isinstance(draft, dict):
        return {key: _as_text(value) for key, value in draft.items()}
    if isinstance(draft, list):
        return list(map(_as_text, draft))
    return draft if isinstance(draft, str) else draft.decode()


def _comment(text: str, newline: str, key: Span, value: Span) -> str:
    start = text.rfind(newline, max(key[0] - _DEEPEST_INDENT, 0), key[0]) + 1
    if not _INDENT.fullmatch(text, start, key[0]):
        return ""  # A comment on this line is about whatever starts it.
    beside = _BESIDE.match(text, key[1] if text.find(newline, key[1], value[1]) >= 0 else value[1])
    lines, column = [beside[1]] if beside else [], key[0] - start
    while start:
        end, start = start - 1, text.rfind(newline, 0, start - 1) + 1
        above = _ABOVE.fullmatch(text, start, end)
        if not above or len(above[1]) > column or _DISABLED.fullmatch(above[2].strip()):
            break
        lines.append(above[2])
    return " ".join(filter(None, (_RULE.sub("", line).strip() for line in reversed(lines))))


def _syntax_error(path: Path, data: bytes, error: yaml.YAMLError) -> UnparsableError:
    if isinstance(error, yaml.reader.ReaderError):
        return unparsable(path, data, error.position, f"this is not valid YAML: {error.reason}")
    assert isinstance(error, yaml.MarkedYAMLError) and error.problem_mark
    text, offset = data.decode(), error.problem_mark.index
    if "nesting depth" in str(error.problem):  # libyaml looks ahead, and so can get there first.
        return unparsable(path, text, offset, DATA_DEPTH.exceeded("the data"))
    message, hint = f"this is not valid YAML: {error.problem}", None
    if odd := _ODD_SPACE.search(text, max(0, offset - 200), offset):
        hint = f"just before this is the space U+{ord(odd.group(1)):04X}; use a plain one"
    elif no_space := _missing_space_before(text, offset):
        hint = no_space
    elif text.startswith("[", offset) and "flow" in str(error.context):
        hint = "inside `{...}` or `[...]`, put quotes around a value with brackets"
    elif error.context and error.context_mark:
        hint = (
            f"the parser stopped {error.context} that starts on line {error.context_mark.line + 1}"
        )
    return unparsable(path, text, offset, message, hint)


def _missing_space_before(text: str, offset: int) -> str | None:
    """The parser takes `key:value` for the start of a text, and stumbles only on the next line."""
    if not looks_like_dsdl(text):
        return None
    lines = [line.strip() for line in text[max(0, offset - 1000) : offset + 1].splitlines()]
    written = [line.removeprefix("- ") for line in lines if line and not line.startswith("#")]
    return next(filter(None, map(missing_space, written[-2:])), None)


class DraftBuilder:
    """Reads one document. The list at `samples_at` goes to `packed`, and is left empty."""

    def __init__(self, text: bytes | str, samples_at: Steps | None = None) -> None:
        self.spans: SpansByPlace = {}
        self.packed: list[bytes] = []
        self.sample_bounds = array("q")
        """The offsets at which each sample starts and ends."""
        self.repeated_keys: list[tuple[Steps, int | None]] = []
        self.offset = 0
        """Where the value that was past a limit starts."""
        self._next: Any = CBaseLoader(text).get_event
        self._samples_at = None if samples_at is None else list(samples_at)
        self._steps: list[str | int] = []
        self._sample: int | None = None
        self._anchors: dict[str, Any] | None = {}
        self._wanted: Container[Steps] | None = None
        self._end = 0
        self._most_depth = DATA_DEPTH.value
        self._most_outline = OUTLINE_SIZE.value
        # Writers alias every repeated list, so an honest file's expansion grows with its size.
        self._alias_budget = ALIAS_EXPANSION.value + len(text)

    def document(self) -> Any:
        self._next()
        if isinstance(self._next(), StreamEndEvent):
            return ""
        draft = self._value(self._next())
        self._next()
        while not isinstance(event := self._next(), StreamEndEvent):
            if self._value(self._next()) != "":  # A closing `---` starts an empty document.
                raise _error("a second document starts here, but a DSDL file holds one", event)
            self._next()
        self._set_aside_aliased_samples(draft)
        return draft

    def spans_only(self, wanted: Container[Steps]) -> SpansByPlace:
        """The spans in a piece cut from a file, whose anchors may lie elsewhere."""
        self._anchors, self._wanted = None, wanted
        with suppress(YAMLError, LimitError):
            self.document()
        return self.spans

    def _value(self, event: Any) -> Any:
        draft: Any
        kind = type(event)
        if kind is ScalarEvent:
            draft, self._end = _scalar(event), event.end_mark.index
        elif kind is AliasEvent:
            draft, self._end = self._expand(event), event.end_mark.index
        else:
            if event.tag:
                _require_plain_tag(event)
            if len(self._steps) >= self._most_depth:
                raise self._refusal(DATA_DEPTH.exceeded("the data"), event)
            draft = self._mapping() if kind is MappingStartEvent else self._sequence(event)
        if event.anchor and kind is not AliasEvent and self._anchors is not None:
            self._anchors[event.anchor] = draft
        if self._sample is None:
            self._record(event, self._end, is_key=False)
        return draft

    def _record(self, event: Any, end: int, *, is_key: bool) -> None:
        bounds = self.sample_bounds
        if end - (bounds[-1] - bounds[0] if bounds else 0) > self._most_outline:
            raise self._refusal(OUTLINE_SIZE.exceeded("the file"), event)
        steps = tuple(self._steps)
        if self._wanted is None or steps in self._wanted:
            self.spans[steps, is_key] = event.start_mark.index, end

    def _sequence(self, start: Any) -> list[Any]:
        if self._steps == self._samples_at and not start.anchor:
            return self._samples()
        items: list[Any] = []
        next_event, steps, in_sample = self._next, self._steps, self._sample is not None
        while type(event := next_event()) is not SequenceEndEvent:
            # Most of a dataset is numbers in lists, so they skip the general route.
            if in_sample and type(event) is ScalarEvent and event.implicit[0] and not event.anchor:
                items.append(event.value)
            else:
                steps.append(len(items))
                is_plain = in_sample and type(event) is SequenceStartEvent and event.implicit
                is_plain = is_plain and not event.anchor and len(steps) < self._most_depth
                items.append(self._sequence(event) if is_plain else self._value(event))
                steps.pop()
        self._end = _end_of(event)
        return items

    def _forget_samples(self) -> None:
        """The last list wins, if the key of the samples is repeated."""
        self.packed.clear()
        del self.sample_bounds[:]
        self.repeated_keys = [each for each in self.repeated_keys if each[1] is None]

    def _samples(self) -> list[Any]:
        self._forget_samples()
        while type(event := self._next()) is not SequenceEndEvent:
            self._sample = len(self.packed)
            self._steps.append(self._sample)
            self.packed.append(msgspec.msgpack.encode(self._value(event)))
            self.sample_bounds.extend((event.start_mark.index, self._end))
            self._steps.pop()
        self._sample, self._end = None, _end_of(event)
        return []

    def _set_aside_aliased_samples(self, draft: Any) -> None:
        """A list that has an anchor, or came by an alias, was read like the rest of the outline."""
        steps = tuple(self._samples_at or ())
        draft = value_at(draft, steps)
        if steps and isinstance(draft, list) and draft:
            self._forget_samples()
            self.packed = [msgspec.msgpack.encode(sample) for sample in draft]
            whole = self.spans.get((steps, False), (0, 0))
            spans = (self.spans.get(((*steps, i), False), whole) for i in range(len(draft)))
            self.sample_bounds = array("q", (offset for span in spans for offset in span))

    def _mapping(self) -> dict[str, Any]:
        own: dict[str, Any] = {}
        merged: dict[str, Any] = {}
        while type(event := self._next()) is not MappingEndEvent:
            key = self._key(event)
            self._steps.append(key)
            if self._sample is None:
                self._record(event, event.end_mark.index, is_key=True)
            value = self._value(self._next())
            if key == "<<" and type(event) is ScalarEvent and not event.style:
                if merged:
                    self._note_repeat()
                merged = self._merge(value, event) | merged
            else:
                if key in own:
                    self._note_repeat()
                own[key] = value
            self._steps.pop()
        self._end = _end_of(event)
        return merged | own if merged else own

    def _note_repeat(self) -> None:
        skipped = 0 if self._sample is None else len(self._samples_at or ()) + 1
        self.repeated_keys.append((tuple(self._steps[skipped:]), self._sample))

    def _key(self, event: Any) -> str:
        if type(event) is ScalarEvent and not event.anchor:
            return str(event.value)
        self._steps.append("")
        key = self._value(event)
        self._steps.pop()
        if not isinstance(key, str | bytes):
            raise _error("a key must be text, not a list or a mapping", event)
        return key if isinstance(key, str) else key.decode()

    def _merge(self, value: Any, event: Any) -> dict[str, Any]:
        merged: dict[str, Any] = {}
        for mapping in reversed(value if isinstance(value, list) else [value]):
            if not isinstance(mapping, dict):
                raise _error("`<<` takes a mapping or a list of mappings", event)
            merged |= mapping
        return merged

    def _expand(self, event: Any) -> Any:
        if self._anchors is None:
            return {}
        if event.anchor not in self._anchors:
            raise _error(f"the alias `*{event.anchor}` has no finished anchor before it", event)
        level, depth = [self._anchors[event.anchor]], len(self._steps)
        while level:
            if depth > self._most_depth:
                raise self._refusal(DATA_DEPTH.exceeded("the data"), event)
            inner: list[Any] = []
            for value in level:
                is_scalar = isinstance(value, str | bytes)
                self._alias_budget -= (
                    len(value) // _CHARACTERS_PER_VALUE if is_scalar else len(value)
                )
                if self._alias_budget < 0:
                    raise self._refusal(ALIAS_EXPANSION.exceeded("the file"), event)
                if not is_scalar:
                    inner += [*value, *value.values()] if isinstance(value, dict) else value
            level, depth = inner, depth + 1
        return self._anchors[event.anchor]

    def _refusal(self, error: LimitError, event: Any) -> LimitError:
        self.offset = event.start_mark.index
        return error


def _scalar(event: Any) -> str | bytes:
    text: str = event.value
    if event.tag is None or event.tag in _TEXT_TAGS:
        return text.encode() if event.style or event.tag else text
    _require_plain_tag(event)
    return text


def _require_plain_tag(event: Any) -> None:
    if event.tag not in _PLAIN_TAGS:
        raise _error(f"the tag `{event.tag.replace(_TAG, '!!')}` has no meaning in DSDL", event)


def _end_of(event: Any) -> int:
    return int(event.end_mark.index)


def _error(problem: str, event: Any) -> MarkedYAMLError:
    return MarkedYAMLError(problem=problem, problem_mark=event.start_mark)
