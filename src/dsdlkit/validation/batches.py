"""A batch of samples as one column for each field, so that a rule sees all boxes at once."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain, compress
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from dsdlkit.errors import DataError, Safety
from dsdlkit.findings import Rule
from dsdlkit.formats.registry import FORMATS
from dsdlkit.language.domains import Domain
from dsdlkit.language.faults import Fault, Place, Steps, about
from dsdlkit.language.roles import Roles
from dsdlkit.language.types import Slot
from dsdlkit.maps.compiled import kernel
from dsdlkit.model.classes import Classes, VoidOption
from dsdlkit.model.labels import Encoding, Flags
from dsdlkit.storage import MediaRoot, MissingFileError, OutsideRootError
from dsdlkit.validation.outcome import FaultLog

if TYPE_CHECKING:
    from dsdlkit.maps.runs import Plane
    from dsdlkit.model.maps import Table
    from dsdlkit.model.media import Media

Content = TypeVar("Content")
Indices = NDArray[np.intp]

_UNRESOLVED = re.compile(r"\$[^/\\]+[/\\]|::")
_OUTSIDE_HINT = "add the missing class, correct those pixels or, if they are void, pass --void"


@dataclass(frozen=True)
class Context:
    """What a rule needs to know besides the samples."""

    opens_files: bool
    compares_looks: bool
    """Whether photos that are not the same file are to be compared."""
    most_per_kind: int | None
    format: str = "dsdl"
    root: MediaRoot | None = None
    """Where the paths start, if the samples are those of a DSDL file as it is written."""
    settings: Mapping[str, Any] = field(default_factory=dict)
    void: VoidOption = None
    binary: bool = False
    meanings: dict[str, tuple[Classes, Encoding]] = field(default_factory=dict)
    """By the name of their domain, since each worker has its own copy of that."""

    def notes(self, names_files: bool) -> list[str]:
        return ["media were not checked"] * (names_files and not self.opens_files)

    def meaning(self, domain: Domain) -> tuple[Classes, Encoding]:
        if domain.name not in self.meanings:
            classes = Classes.of_domain(domain, self.settings, "none" if self.binary else self.void)
            encoding, name = classes.encoding(binary=self.binary), re.sub("[{}]", "", domain.name)
            complaint = f"the value {{}} is outside {name}, which ends at {len(domain)}"
            table = replace(encoding.table, complaint=complaint, hint=_OUTSIDE_HINT)
            self.meanings[domain.name] = classes, replace(encoding, table=table)
        return self.meanings[domain.name]

    def stuff(self, domain: Domain) -> Flags:
        """By label, whether a class is barred from having instances."""
        is_thing = self.meaning(domain)[0].is_thing
        return np.array([False, *(~is_thing[1:-1] & domain.is_panoptic), False])


def lengths(values: Sequence[Any]) -> Indices:
    return np.fromiter(map(len, values), np.intp, len(values))


def rows_with(flags: Flags) -> Indices:
    """The rows in which any flag is set."""
    # Nearly always none is, which is far quicker to see than row by row.
    return np.flatnonzero(flags.any(axis=1)) if np.count_nonzero(flags) else np.empty(0, np.intp)


@dataclass(eq=False)
class FieldColumn:
    """The values at one slot, in order. Absent and invalid ones are left out."""

    slot: Slot
    values: list[Any]
    parent: "FieldColumn | None"
    rows: Indices
    """For each value, the index of the parent's value that holds it, or else of the sample."""
    positions: Indices | None = None
    """For the elements of lists, each one's index in its list."""

    def __len__(self) -> int:
        return len(self.values)

    @cached_property
    def samples(self) -> Indices:
        return self.parent.samples[self.rows] if self.parent is not None else self.rows

    def keep(self, wanted: Flags) -> None:
        self.values, self.rows = list(compress(self.values, wanted)), self.rows[wanted]
        self.positions = None if self.positions is None else self.positions[wanted]
        vars(self).pop("samples", None)

    def rows_in(self, ancestor: Slot) -> Indices:
        """For each value, the index of the value at `ancestor` that holds it."""
        if self.slot is ancestor or self.parent is None:
            return np.arange(len(self))
        return self.parent.rows_in(ancestor)[self.rows]

    def steps(self, index: int) -> Steps:
        if self.parent is None:
            return ()
        step = str(self.slot.key) if self.positions is None else int(self.positions[index])
        return (*self.parent.steps(int(self.rows[index])), step)

    def with_length(self, length: int) -> tuple[Indices, NDArray[np.float64]]:
        """The indices of the values that are this many numbers, and those numbers as rows."""
        fits = lengths(self.values) == length
        numbers = kernel.coordinates_of(list(compress(self.values, fits.tolist())))
        return fits.nonzero()[0], numbers.reshape(-1, length)


FieldValue = tuple[FieldColumn, int]
"""A column, and an index in it."""


@dataclass(frozen=True, slots=True)
class Places:
    """Where the samples of a batch are written, which may be in many files."""

    starts: Sequence[Place]
    """That of the first sample in each run, or of the one value that is not a sample."""
    firsts: Sequence[int] = (0,)
    """The index in the batch at which each run starts."""

    def __getitem__(self, index: int) -> Place:
        start = self.starts[run := bisect_right(self.firsts, index) - 1]
        if start.sample is None:
            return start
        return Place(start.file, (), start.sample + index - self.firsts[run])


@dataclass(eq=False)
class Batch:
    roles: Roles
    samples: list[Any]
    """None in place of whatever breaks the schema."""
    places: Places
    context: Context
    log: FaultLog
    blanked: set[tuple[int, Steps]] = field(init=False, default_factory=set)
    """By sample, the values that broke the schema, and the required ones that are missing."""
    columns: dict[Slot, FieldColumn] = field(init=False, default_factory=dict)

    has_flat_rings = False
    """Whether a polygon's rings are `[x, y, x, y, ...]`, rather than lists of points."""

    def __post_init__(self) -> None:
        self._add(FieldColumn(self.roles.root, self.samples, None, np.arange(len(self.samples))))

    def _add(self, column: FieldColumn) -> None:
        if None in column.values:
            column.keep(np.array([value is not None for value in column.values]))
        self.columns[column.slot] = column
        everyone = np.arange(len(column))
        for slot in column.slot.children:
            if slot.key is not None:
                self._add(FieldColumn(slot, self.fields(column.values, slot.key), column, everyone))
            else:
                counts, items = lengths(column.values), list(chain.from_iterable(column.values))
                rows = everyone.repeat(counts)
                positions = np.arange(len(rows)) - (counts.cumsum() - counts)[rows]
                self._add(FieldColumn(slot, items, column, rows, positions))

    def fields(self, structs: list[Any], key: str) -> list[Any]:
        return [each.get(key) for each in structs]

    def of_kind(self, *kinds: str) -> Iterator[FieldColumn]:
        return (each for each in self.columns.values() if each.slot.kind in kinds and each.values)

    def matching(self, column: FieldColumn, other: Slot) -> Indices:
        """For each value of `column`, the index of the value at `other` that goes with it, or -1.

        `other` is in the same scope or in an enclosing one.
        """
        by_scope_row = np.full(len(self.columns[other.scope]), -1)
        by_scope_row[self.columns[other].rows_in(other.scope)] = np.arange(len(self.columns[other]))
        return by_scope_row[column.rows_in(other.scope)]

    def place_of(self, column: FieldColumn, index: int) -> Place:
        return self.places[int(column.samples[index])].below(column.steps(index))

    def report(
        self,
        rule: Rule,
        column: FieldColumn,
        indices: Sequence[int] | Indices,
        message: str | Callable[[int], str],
        *,
        hint: str | None = None,
        below: Steps = (),
        inside: bool = False,
        topic: str = "",
        fix: Safety | Callable[[], Safety | None] | None = None,
    ) -> None:
        """Record a fault in each of some values. A function is called only for one that is kept.

        With `inside` it lies in the value's file, if that is one.
        """

        def fault(index: int) -> Fault:
            place = self.place_of(column, index)
            text = about(place.steps, message if isinstance(message, str) else message(index))
            file = media.name if inside and (media := self.media(column, index)).root else None
            return Fault(
                rule, text, place.below(below), hint, file, fix() if callable(fix) else fix
            )

        self.log.add(rule, column.slot.name + topic, len(indices), map(fault, map(int, indices)))

    def paths(self, column: FieldColumn) -> list[str]:
        return list(map(_path_of, column.values))

    def media(self, column: FieldColumn, index: int) -> "Media":
        from dsdlkit.model.media import Media

        if isinstance(value := column.values[index], list):
            return Media(None, "", content=value)
        return Media(self.context.root, _path_of(value))

    def encoding(self, label_map: FieldColumn, index: int, domain: Domain) -> Encoding:
        return self.context.meaning(domain)[1]

    def lists_ids(self, label_map: FieldValue) -> bool:
        """Whether its ids are those of listed segments, which stuff has too."""
        return False

    def check_with_maps(
        self, label_map: FieldValue, planes: Sequence["Plane"], table: "Table"
    ) -> None:
        """A chance for whatever else needs a sample's maps, once they have proved sound."""

    def ahead(self, groups: Iterable[Sequence[FieldValue]]) -> Iterable[Sequence[FieldValue]]:
        """The same groups, while the remote files of the next few download."""
        from dsdlkit.model.media import reading_ahead

        def files(group: Sequence[FieldValue]) -> Iterator["Media"]:
            return (each for v in group if not _UNRESOLVED.match((each := self.media(*v)).path))

        is_local = self.context.root is not None and self.context.root.is_local
        return groups if is_local or not self.context.opens_files else reading_ahead(groups, files)

    def read(
        self,
        value: FieldValue,
        use: Callable[["Media"], Content],
        fix: Callable[[], Safety | None] | None = None,
    ) -> Content | None:
        """What `use` makes of a file or a map. None where media are off, or after a fault."""
        media = self.media(*value)
        if media.root and not self.context.opens_files:
            return None
        if self.context.root and _UNRESOLVED.match(media.path):
            message = f"`{media.path}` starts with an alias or an id domain, so it was not checked"
            self.report(Rule.MEDIA_UNRESOLVED, value[0], [value[1]], message)
            return None
        try:
            return use(media)
        except DataError as error:
            self.report_error(value, error, fix)
        return None

    def report_error(
        self, value: FieldValue, error: DataError, fix: Callable[[], Safety | None] | None = None
    ) -> None:
        """Record why a file or a map cannot be used."""
        rule, message, hint = Rule(error.code or "media-unreadable"), error.message, error.hint
        if isinstance(error, MissingFileError):
            known = FORMATS.get(self.context.format)
            elsewhere = "if the media are elsewhere, pass --media-root DIR; "
            advice = elsewhere * bool(known and "media_root" in known.options)
            hint = f"{advice}to skip them, pass --no-media"
            message = f"the file `{error.file}` does not exist"
            if other := self.media(*value).respelled():
                hint = f"`{other.path}` differs only in case"
                self.report(rule, value[0], [value[1]], message, hint=hint, fix="safe")
                return
        inside = not isinstance(error, MissingFileError | OutsideRootError)
        self.report(rule, value[0], [value[1]], message, hint=hint, inside=inside, fix=fix)


def _path_of(locator: Any) -> str:
    return locator if isinstance(locator, str) else str(locator["$loc"])
