"""Rules on label maps and instance maps. They read the pair table, not the pixels."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dsdlkit.findings import Rule
from dsdlkit.language.domains import Domain
from dsdlkit.language.layout import Site, label_map_for
from dsdlkit.language.void import CUSTOMARY_VOID, Void
from dsdlkit.maps import PairTable, decode_map, first_position, pair_table, tally
from dsdlkit.text import listing, plural
from dsdlkit.validation.columns import Batch, Column
from dsdlkit.validation.context import Context
from dsdlkit.validation.observations import Observations
from dsdlkit.validation.rules.images import ImageSizes, size_text
from dsdlkit.validation.rules.media import Group, Media, path_of

_VALUES_NAMED = 5


@dataclass(frozen=True, slots=True)
class _Map:
    batch: Batch
    column: Column
    index: int
    pixels: NDArray[Any]
    file: str | None
    """None for a map that is written in place."""

    def report(self, rule: Rule, message: Any, hint: str | None = None, topic: object = "") -> None:
        self.batch.report(
            rule, self.column, [self.index], message, hint=hint, topic=topic, media_file=self.file
        )


class MapRules:
    def __init__(
        self,
        batch: Batch,
        media: Media | None,
        sizes: ImageSizes,
        context: Context,
        seen: Observations,
    ) -> None:
        self.batch, self.media, self.context, self.seen = batch, media, context, seen
        self.sizes = {each: sizes.around(each) for each in batch.of_kind("LabelMap", "InstanceMap")}

    def check(self) -> None:
        """Each label map is read once, together with the instance maps that go with it."""
        partners: defaultdict[tuple[Site, int], list[tuple[Column, int]]] = defaultdict(list)
        alone: list[Group] = []
        for column in self.batch.of_kind("InstanceMap"):
            site = label_map_for(column.site, self.context.label_map)
            matches = self.batch.matching(column, site).tolist() if site else [-1] * len(column)
            for index, match in enumerate(matches):
                if site and match >= 0:
                    partners[site, match].append((column, index))
                else:
                    alone.append([(column, index)])
        ahead = self.media.ahead if self.media else iter
        for (only,) in ahead(alone):
            if instances := self._read(*only):
                _check_ids(instances, pair_table(instances.pixels))
        for column in self.batch.of_kind("LabelMap"):
            groups = ([(column, at), *partners[column.site, at]] for at in range(len(column)))
            for labels, *others in ahead(groups):
                self._check_together(*labels, filter(None, (self._read(*each) for each in others)))

    def _check_together(self, column: Column, index: int, instance_maps: Iterator[_Map]) -> None:
        labels, domain, table = self._read(column, index), column.site.domain, None
        for instances in instance_maps:
            if labels and domain and labels.pixels.shape == instances.pixels.shape:
                table = pair_table(labels.pixels, instances.pixels)
                _check_ids(instances, table)
                _check_instances(labels, instances, table, domain, self.context.void(domain))
                continue
            _check_ids(instances, pair_table(instances.pixels))
            if labels and domain and np.isnan(self.sizes[column][index, 0]):
                _report_size(instances, "the label map", labels.pixels.shape)
        if domain and labels:
            table = (
                pair_table(labels.pixels)
                if table is None
                else tally(table.values[:1], table.counts)
            )
            _check_classes(labels, table, domain, self.context.void(domain))
            self.seen.pixels[domain.name].update(table.values[0].tolist())
            if domain.name not in self.seen.first_map:
                self.seen.first_map[domain.name] = self.batch.place_of(column, index)
        elif domain:
            self.seen.partly_seen.add(domain.name)

    def _read(self, column: Column, index: int) -> _Map | None:
        value, file = column.values[index], None
        if isinstance(value, list):
            pixels = self._written_in_place(column, index)
        elif self.media:
            pixels = self.media.read(column, index, decode_map)
            file = None if pixels is None else self.media.root.name(path_of(value))
        else:
            return None
        if pixels is None:
            return None
        found, expected = _Map(self.batch, column, index, pixels, file), self.sizes[column][index]
        if pixels.shape != tuple(expected) and not np.isnan(expected[0]):
            _report_size(found, "the image", expected)
        return found

    def _written_in_place(self, column: Column, index: int) -> NDArray[Any] | None:
        rows = column.values[index]
        usual = Counter(map(len, rows)).most_common(1)[0][0] if rows else 0
        for number, row in enumerate(rows):
            if len(row) != usual:
                message = f"row {number} has {plural(len(row), 'pixel')}, but others have {usual}"
                self.batch.report(Rule.MAP_RAGGED, column, [index], message, below=(number,))
                return None
        return np.array(rows, np.int64).reshape(len(rows), usual)


def _report_size(found: _Map, other: str, size: Any) -> None:
    shape = found.pixels.shape
    message = f"the map is {size_text(shape)}, but {other} is {size_text(size)}"
    hint = "one of the two is rotated or transposed" if shape == tuple(size)[::-1] else None
    found.report(Rule.SIZE_MISMATCH, message, hint)


def _first_at(*maps_and_values: Any) -> str:
    row, column = first_position(*maps_and_values) or (0, 0)
    return f"the first at row {row}, column {column}"


def _report_values(
    found: _Map, rule: Rule, table: PairTable, reason: str, hint: str | None
) -> None:
    """One finding for each of a few wrong values; a map of noise gets one for them all."""
    rows = list(table.rows()) if len(table) <= _VALUES_NAMED else [next(table.rows())]
    for value, count in rows:

        def message(_: int, value: int = value, count: int = count) -> str:
            where = f"{plural(count, 'pixel')}, {_first_at(found.pixels, value)}"
            others = listing([str(each) for each in table.values[0][1:].tolist()])
            also = f"; so are {others}" if len(table) > len(rows) else ""
            return f"the value {value} ({where}) is {reason}{also}"

        found.report(rule, message, hint, topic=value if len(table) == len(rows) else "many")


def _check_classes(labels: _Map, table: PairTable, domain: Domain, void: Void) -> None:
    (values,) = table.values
    outside = ((values < 0) | (values > len(domain))) & (values != void.value)
    if outside.any():
        wrong = PairTable((values[outside],), table.counts[outside])
        reason = f"outside {domain.name}, which ends at {len(domain)}"
        hint = "add the missing class, correct those pixels or, if they are void, pass --void"
        _report_values(labels, Rule.PIXEL_OUTSIDE_DOMAIN, wrong, reason, hint)


def _check_ids(instances: _Map, table: PairTable) -> None:
    if (negative := table.values[-1] < 0).any():
        wrong = tally([table.values[-1][negative]], table.counts[negative])
        hint = "0 is no instance, and every other id is positive"
        _report_values(instances, Rule.NEGATIVE_INSTANCE, wrong, "negative", hint)


def _check_instances(
    labels: _Map, instances: _Map, table: PairTable, domain: Domain, void: Void
) -> None:
    (classes, ids), counts = table.values, table.counts
    is_void, is_border = classes == void.value, ids == CUSTOMARY_VOID
    is_instance = ids > 0
    if void.covers_instance(int(counts[is_border].sum()), int(counts[is_border & is_void].sum())):
        is_instance &= ~is_border
    is_labelled = is_instance & (classes != 0) & ~is_void
    has_class = is_labelled & (classes > 0) & (classes <= len(domain))

    def report(rule: Rule, numbers: Any, message: Any, hint: str | None = None) -> None:
        for number in numbers.tolist():
            instances.report(rule, lambda _, number=number: message(number), hint)

    def share(number: int, rows: NDArray[np.bool_]) -> str:
        chosen = (rows & (ids == number)).nonzero()[0]
        chosen = chosen[np.argsort(-counts[chosen], kind="stable")]
        parts = [
            f"`{domain.classes[classes[i] - 1]}` ({plural(int(counts[i]), 'pixel')}" for i in chosen
        ]
        parts[-1] += f", {_first_at(instances.pixels, number, labels.pixels, classes[chosen[-1]])}"
        return listing([f"{part})" for part in parts])

    ordered = np.sort(ids[has_class])
    report(
        Rule.INSTANCE_SPANS_CLASSES,
        np.unique(ordered[1:][ordered[1:] == ordered[:-1]]),
        lambda number: f"instance {number} lies on several classes: {share(number, has_class)}",
        "give each object an id of its own, also across classes",
    )
    if domain.stuff:
        on_stuff = has_class & np.isin(classes, list(domain.stuff))
        report(
            Rule.INSTANCE_ON_STUFF,
            np.unique(ids[on_stuff]),
            lambda number: f"instance {number} lies on stuff: {share(number, on_stuff)}",
            "only things have instances; set the instance map to 0 there",
        )
    if (is_instance & ~is_labelled).any():
        report(
            Rule.INSTANCE_WITHOUT_CLASS,
            np.setdiff1d(ids[is_instance], ids[is_labelled]),
            lambda number: (
                f"instance {number} ({plural(int(counts[ids == number].sum()), 'pixel')}, "
                f"{_first_at(instances.pixels, number)}) lies only on 0 or void, so it has no class"
            ),
        )
