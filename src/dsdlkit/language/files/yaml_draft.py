"""Builds a draft (see `yaml_scalars`) from libyaml's events, within the limits."""

from array import array
from collections.abc import Container
from contextlib import suppress
from typing import Any

import msgspec
from yaml import CBaseLoader, MarkedYAMLError, YAMLError
from yaml.events import (
    AliasEvent,
    MappingEndEvent,
    MappingStartEvent,
    ScalarEvent,
    SequenceEndEvent,
    StreamEndEvent,
)

from dsdlkit.errors import LimitError
from dsdlkit.language.faults import Steps
from dsdlkit.language.files.base import Spans
from dsdlkit.limits import ALIAS_EXPANSION, DATA_DEPTH, OUTLINE_SIZE

_TAG = "tag:yaml.org,2002:"
_TEXT_TAGS = {"!", *(_TAG + name for name in ("str", "timestamp", "binary"))}
_PLAIN_TAGS = {
    _TAG + name
    for name in ("int", "float", "bool", "null", "seq", "map", "merge", "set", "omap", "pairs")
}
_CHARACTERS_PER_VALUE = 32


class Drafter:
    """Reads one document. The list at `samples_at` goes to `packed`, and is left empty."""

    def __init__(self, text: bytes | str, samples_at: Steps | None = None) -> None:
        self.spans: Spans = {}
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

    def spans_only(self, wanted: Container[Steps]) -> Spans:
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
                items.append(self._value(event))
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
        for step in steps:
            draft = draft.get(step) if isinstance(draft, dict) else None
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
