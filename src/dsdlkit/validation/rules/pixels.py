"""Rules on label maps and instance maps. Each is read once, and judged by its pair table."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from dsdlkit.errors import DataError, Safety
from dsdlkit.findings import Rule
from dsdlkit.language.domains import Domain
from dsdlkit.language.spec import Role
from dsdlkit.language.types import Slot
from dsdlkit.maps import PairTable, decode_palette, first_position, pair_table
from dsdlkit.maps.arrays import Column, Integers
from dsdlkit.maps.decode import decode_plane
from dsdlkit.maps.runs import Plane
from dsdlkit.model.labels import BACKGROUND, Encoding, Flags, Held
from dsdlkit.model.maps import Maps, Table
from dsdlkit.model.media import Media
from dsdlkit.text import listing, plural
from dsdlkit.validation.batches import Batch, FieldValue
from dsdlkit.validation.rules.class_usage import ClassUsage
from dsdlkit.validation.rules.palettes import Colourings
from dsdlkit.validation.rules.photos import ImageSizes

_VALUES_NAMED = 5
_OF_INSTANCES = Rule.INSTANCE_SPANS_CLASSES, Rule.INSTANCE_ON_STUFF, Rule.INSTANCE_WITHOUT_CLASS
_HINTS = {
    Rule.NEGATIVE_INSTANCE: "0 is no instance, and every other id is positive",
    Rule.INSTANCE_SPANS_CLASSES: "give each object an id of its own, also across classes",
    Rule.INSTANCE_ON_STUFF: "only things have instances; set the instance map to 0 there",
}
_ZERO = "the value {} is no class, and `meta.dsdlkit.background` says that there is no background"
_ZERO_HINT = (
    "if the map counts classes from 0, add 1; if 0 is unlabelled, make it the void; "
    "if it is a background, remove that setting"
)


class JudgedRows(NamedTuple):
    """A pair table, and its rows that break each rule. Findings and pictures both start here."""

    stored: tuple[Column, ...]
    """One column for each plane."""
    values: Column
    """What the encoding's table looks up."""
    table: Table
    """With 0 in place of a value that is no class, and of a negative id."""
    broken: dict[Rule, Flags]


def judged_rows(
    planes: Sequence[Plane], pairs: PairTable, encoding: Encoding, has_ids: bool, stuff: Flags
) -> JudgedRows:
    """`pairs` are those of the planes. A pair may fill several rows."""
    stored, counts, broken = pairs.values, pairs.counts, {}
    values = encoding.unpack_labels(stored[0]) if encoding.unpack_labels else stored[0]
    maps = Maps(tuple(planes), ("",), partial(encoding.decode, has_ids), has_ids)
    outside = np.zeros(len(counts), bool)
    try:
        table = Table(*encoding.decode(has_ids, stored, counts), counts)
    except DataError:
        ids = (encoding.unpack_ids(stored[-1]) if encoding.unpack_ids else stored[-1]) * has_ids
        outside = ~np.isin(values, list(encoding.table.labels))
        broken = {Rule.NEGATIVE_INSTANCE: ids < 0, Rule.PIXEL_OUTSIDE_DOMAIN: outside}
        labels = {**dict.fromkeys(values[outside].tolist(), BACKGROUND), **encoding.table.labels}
        lenient = Encoding(replace(encoding.table, labels=labels), encoding.is_border)
        table = Table(*lenient.decode(has_ids, (values, ids.clip(0)), counts), counts)
    if has_ids:
        strays = np.zeros(len(counts), bool)
        try:
            segments = maps.segments(table, ~stuff)
        except DataError:
            strays = _strays(table)
            segments = maps.segments(table._replace(labels=table.labels * ~strays), ~stuff)
        classless = {*segments.ids[segments.labels == 0].tolist()} - {*table.ids[outside].tolist()}
        broken[Rule.INSTANCE_WITHOUT_CLASS] = np.isin(table.ids, list(classless))
        broken[Rule.INSTANCE_ON_STUFF] = (table.ids > 0) & stuff[table.labels]
        broken[Rule.INSTANCE_SPANS_CLASSES] = strays
    return JudgedRows(stored, values, table, {k: rows for k, rows in broken.items() if rows.any()})


def _strays(table: Table) -> Flags:
    """All of an instance but its largest class, which is taken to be the one that was meant."""
    rows = list(zip(table.ids.tolist(), table.labels.tolist(), strict=True))
    areas = Counter[tuple[int, int]]()
    for row, count in zip(rows, table.counts.tolist(), strict=True):
        areas[row] += count * (min(row) > 0)
    usual = dict(row for row, _ in reversed(areas.most_common()))
    return np.array([min(number, label) > 0 and usual[number] != label for number, label in rows])


class _Plane(NamedTuple):
    value: FieldValue
    pixels: Plane
    palette: Integers | None


def _arrays(planes: list[_Plane]) -> list[Plane]:
    return list({id(each.pixels): each.pixels for each in planes}.values())


def _fix_of(batch: Batch, value: FieldValue, encoding: Encoding | None) -> Safety | None:
    from dsdlkit.validation.repairs import mended_map

    with suppress(DataError):
        media = batch.media(*value)
        found = None if media.is_array else mended_map(media.read(), encoding)
        return found.fix if found else None
    return None


@dataclass
class MapRules:
    batch: Batch
    sizes: ImageSizes
    usage: ClassUsage
    colourings: Colourings

    def check(self) -> None:
        """Each label map is read once, together with the instance maps that go with it."""
        batch = self.batch
        columns = [*batch.of_kind(Role.LABEL_MAP), *batch.of_kind(Role.INSTANCE_MAP)]
        self._shapes = {column: np.full((len(column), 2), np.nan) for column in columns}
        groups: dict[tuple[Slot, int], list[FieldValue]] = defaultdict(list)
        for column in columns:
            slot = column.slot.kind == Role.INSTANCE_MAP and batch.roles.label_map_of(column.slot)
            matches = batch.matching(column, slot).tolist() if slot else [-1] * len(column)
            for index, match in enumerate(matches):
                key = (slot, match) if slot and match >= 0 else (column.slot, index)
                groups[key].append((column, index))
        for first, *others in batch.ahead(groups.values()):
            if (domain := first[0].slot.domain) is None:
                for value in (first, *others):
                    self._check_alone(self._read(value, None))
                continue
            try:
                self._check_together(first, others, domain)
            except DataError as error:  # Its encoding refuses the map as a whole.
                batch.report_error(first, error)
        for column, shapes in self._shapes.items():
            self.sizes.check(column, shapes, "the map is", None)

    def _read(
        self,
        value: FieldValue,
        decoder: Callable[[bytes], Plane] | None,
        of_labels: Encoding | None = None,
    ) -> _Plane | None:
        column, index = value
        palettes = []

        def decode(data: bytes) -> Plane:
            pixels = decode_plane(data)
            if column.slot.kind == Role.LABEL_MAP and pixels.itemsize == 1:
                palettes.append(decode_palette(data))
            return pixels

        def read(media: Media) -> Plane | None:
            is_ragged = isinstance(column.values[index], list) and self._is_ragged(value)
            return None if is_ragged else media.runs_or_plane(decoder or decode)

        pixels = self.batch.read(value, read, partial(_fix_of, self.batch, value, of_labels))
        if pixels is None:
            return None
        self._shapes[column][index] = pixels.shape
        return _Plane(value, pixels, next(iter(palettes), None))

    def _is_ragged(self, value: FieldValue) -> bool:
        """This names the row, which a map that is written in place has a line for."""
        widths = list(map(len, value[0].values[value[1]]))
        usual = max(counted := Counter(widths), key=counted.__getitem__, default=0)
        for number in (number for number, width in enumerate(widths) if width != usual):
            message = f"row {number} has {plural(widths[number], 'pixel')}, but others have {usual}"
            self.batch.report(Rule.MAP_RAGGED, value[0], [value[1]], message, below=(number,))
            return True
        return False

    def _check_alone(self, ids: _Plane | None) -> None:
        """An instance map that has no label map to give it classes."""
        if ids and ids.value[0].slot.kind == Role.INSTANCE_MAP and ids.pixels.dtype.kind == "i":
            pairs = pair_table(ids.pixels)
            table = Table(pairs.values[0], pairs.values[0], pairs.counts)
            broken = {Rule.NEGATIVE_INSTANCE: table.ids < 0}
            rows = JudgedRows(pairs.values, table.ids, table, broken)
            _Findings(self.batch, [ids], rows).report_ids()

    def _check_together(
        self, value: FieldValue, partners: list[FieldValue], domain: Domain
    ) -> None:
        batch, slot = self.batch, value[0].slot
        encoding, stuff = batch.encoding(*value, domain), batch.context.stuff(domain)
        if slot in batch.roles.listed_maps and BACKGROUND not in encoding.table.labels:
            around = {BACKGROUND: BACKGROUND, **encoding.table.labels}
            encoding = replace(encoding, table=replace(encoding.table, labels=around))
        stuff = stuff & (not batch.lists_ids(value))
        labels, found = self._read(value, encoding.read_labels, encoding), None
        for partner in partners:
            if batch.media(*partner) is batch.media(*value):  # One file holds both.
                ids = labels and labels._replace(value=partner)
            else:
                ids = self._read(partner, encoding.read_ids)
            if labels and ids and labels.pixels.shape == ids.pixels.shape:
                found = _Findings.of(batch, [labels, ids], encoding, stuff)
                found.report_ids()
                found.report_instances(domain)
            else:
                self._check_alone(None if encoding.unpack_ids else ids)
        if labels is None:
            self.usage.partly_seen.add(domain.name)
            return
        is_whole = found is not None or not partners
        found = found or _Findings.of(batch, [labels], encoding, stuff)
        found.report_classes(encoding)
        if slot in batch.roles.object_maps:
            found.report_one_object(domain)
        self._note(labels, found.rows, domain, encoding)
        if is_whole and all(rule.severity == "warning" for rule in found.rows.broken):
            batch.check_with_maps(value, _arrays(found.planes), found.rows.table)

    def _note(self, labels: _Plane, rows: JudgedRows, domain: Domain, encoding: Encoding) -> None:
        """For the rules on the whole dataset."""
        roles, slot, values = self.batch.roles, labels.value[0].slot, set(rows.values.tolist())
        known = encoding.table.labels
        self.usage.in_maps[domain.name].update(known.get(value, value) for value in values)
        if labels.palette is not None:
            self.colourings.check(self.batch, labels.value, labels.palette, sorted(values), known)
        kind = domain.name, Held.by_map(values)
        if kind not in self.usage.first_maps and (roles.uses(slot) or domain is not roles.domain):
            self.usage.first_maps[kind] = self.batch.place_of(*labels.value)


@dataclass(frozen=True)
class _Findings:
    """Puts the broken rows of one label map, and perhaps its instance map, into words."""

    batch: Batch
    planes: list[_Plane]
    rows: JudgedRows

    @classmethod
    def of(
        cls, batch: Batch, planes: list[_Plane], encoding: Encoding, stuff: Flags
    ) -> "_Findings":
        arrays = _arrays(planes)
        rows = judged_rows(arrays, pair_table(*arrays), encoding, len(planes) > 1, stuff)
        return cls(batch, planes, rows)

    def report_classes(self, encoding: Encoding) -> None:
        rule, values, table = Rule.PIXEL_OUTSIDE_DOMAIN, self.rows.values, encoding.table
        if (outside := self.rows.broken.get(rule)) is not None:
            fix = cache(partial(_fix_of, self.batch, self.planes[0].value, encoding))
            self._report_values(rule, 0, values, outside & (values == 0), _ZERO, _ZERO_HINT)
            self._report_values(
                rule, 0, values, outside & (values != 0), table.complaint, table.hint, fix
            )

    def report_ids(self) -> None:
        if (negative := self.rows.broken.get(rule := Rule.NEGATIVE_INSTANCE)) is not None:
            complaint = "the value {} is negative"
            self._report_values(rule, -1, self.rows.stored[-1], negative, complaint, _HINTS[rule])

    def report_instances(self, domain: Domain) -> None:
        """One finding for each instance."""
        (column, index), (labels, ids, _) = self.planes[-1].value, self.rows.table

        def message(rule: Rule, number: int, _: int) -> str:
            own = ids == number
            if rule is Rule.INSTANCE_SPANS_CLASSES:
                shares = self._shares(own & (labels > 0), domain)
                return f"instance {number} spans classes: {shares}"
            if rule is Rule.INSTANCE_ON_STUFF:
                shares = self._shares(own & self.rows.broken[rule], domain)
                return f"instance {number} lies on stuff: {shares}"
            extent = self._extent(own, -1)
            return f"instance {number} ({extent}) lies only on 0 or void, so it has no class"

        for rule in filter(self.rows.broken.__contains__, _OF_INSTANCES):
            for number in sorted(set(ids[self.rows.broken[rule]].tolist())):
                said = partial(message, rule, number)
                self.batch.report(rule, column, [index], said, hint=_HINTS.get(rule), inside=True)

    def report_one_object(self, domain: Domain) -> None:
        (column, index), labels = self.planes[0].value, self.rows.table.labels

        def message(_: int) -> str:
            return f"the map of one object holds classes: {self._shares(labels > 0, domain)}"

        if len(set(labels[labels > 0].tolist())) > 1:
            rule, hint = Rule.INSTANCE_SPANS_CLASSES, "give each object a map of its own"
            self.batch.report(rule, column, [index], message, hint=hint, inside=True)

    def _report_values(
        self,
        rule: Rule,
        plane: int,
        values: Column,
        rows: Flags,
        complaint: str,
        hint: str | None,
        fix: Callable[[], Safety | None] | None = None,
    ) -> None:
        """One finding for each of a few wrong values; a map of noise gets one for them all."""
        (column, index), pixels, _ = self.planes[plane]
        wrong = sorted(set(values[rows].tolist()))
        is_noise, is_written = len(wrong) > _VALUES_NAMED, isinstance(column.values[index], list)

        def message(value: int, _: int) -> str:
            others = f"; likewise {listing(list(map(str, wrong[1:])))}" if is_noise else ""
            return complaint.format(f"{value} ({self._extent(values == value, plane)})") + others

        for value in wrong[: 1 if is_noise else None]:
            self.batch.report(
                rule,
                column,
                [index],
                partial(message, value),
                hint=hint,
                below=(is_written and first_position(pixels, value)) or (),
                inside=True,
                topic=" many" if is_noise else f" {value}",
                fix=fix,
            )

    def _shares(self, rows: Flags, domain: Domain) -> str:
        """The largest share first. The smallest is the likely mistake, so it gets a position."""
        labels, _, counts = self.rows.table
        *larger, (_, last) = sorted(
            ((int(counts[rows & (labels == n)].sum()), n) for n in set(labels[rows].tolist())),
            reverse=True,
        )
        shares = [(label, plural(pixels, "pixel")) for pixels, label in larger]
        shares.append((last, self._extent(rows & (labels == last), 0, -1)))
        return listing([f"`{domain.classes[label - 1]}` ({share})" for label, share in shares])

    def _extent(self, rows: Flags, *planes: int) -> str:
        """How many pixels some rows have, and where `planes` first hold their values."""
        ways = set(zip(*(self.rows.stored[plane][rows].tolist() for plane in planes), strict=True))
        pixels = [self.planes[plane].pixels for plane in planes]
        pairs = ([part for pair in zip(pixels, way, strict=True) for part in pair] for way in ways)
        row, column = min(first_position(*each) or (0, 0) for each in pairs)  # type: ignore[arg-type]
        count = plural(int(self.rows.table.counts[rows].sum()), "pixel")
        return f"{count}, the first at row {row}, column {column}"
