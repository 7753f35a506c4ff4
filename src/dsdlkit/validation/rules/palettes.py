"""Rules on the palettes of label maps, which show when an optimiser has renumbered the pixels."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

from dsdlkit.errors import Safety
from dsdlkit.findings import Rule
from dsdlkit.language.faults import Fault, Place, about
from dsdlkit.maps import voc_palette
from dsdlkit.maps.arrays import Integers
from dsdlkit.model.labels import BYTE_MAX
from dsdlkit.text import plural
from dsdlkit.validation.batches import Batch, FieldValue
from dsdlkit.validation.outcome import FaultLog

Palette = tuple[int, ...]
"""Each colour as the number 0xRRGGBB."""

GREY_STEP = 0x010101
# One palette gives at most 256, so by this many the maps are known to disagree.
_MOST_USES = 1024


@dataclass(slots=True)
class _Use:
    """An index that some maps show in one colour, and the first of those maps."""

    index: int
    colour: int
    listed_at: int
    """The first index with that colour. Two classes may share one, as in Cityscapes."""
    place: Place
    file: str
    maps: int = 1

    @property
    def others(self) -> str:
        return f" and in {plural(self.maps - 1, 'more map')}" if self.maps > 1 else ""

    def fault(self, rule: Rule, message: str, advice: str) -> Fault:
        hint = f"the index is what is read; {advice}"
        return Fault(rule, about(self.place.steps, message), self.place, hint, self.file)


class Colourings:
    """The colours that the label maps of each field give to the indices which they hold."""

    def __init__(self) -> None:
        self._uses = defaultdict[str, dict[tuple[int, int], _Use]](dict)
        self._palettes = defaultdict[str, Counter[Palette]](Counter)

    def check(
        self,
        batch: Batch,
        at: FieldValue,
        palette: Integers,
        values: list[int],
        known: Mapping[int, int],
    ) -> None:
        """Judge one map by itself, and note its colours. `known` gives each value's label."""
        (column, index), colours = at, packed_palette(palette.tobytes())
        held = [value for value in values if 0 <= value < len(colours)]
        if moved := moved_greys(colours, held, known):
            message = (
                "the palette's greys are class values, but its indices are not: "
                f"the grey {colours[moved[0]] // GREY_STEP} has the index {moved[0]}"
            )
            hint = "the index is what is read; save the map as greyscale, without a palette"
            batch.report(
                Rule.PALETTE_REORDERED, column, [index], message, hint=hint, inside=True, fix="safe"
            )
        elif column.slot not in batch.roles.listed_maps:
            self._palettes[column.slot.name][colours] += 1
            for value in held:
                if use := self._uses[column.slot.name].get((value, colour := colours[value])):
                    use.maps += 1
                else:
                    where = batch.place_of(*at), batch.media(*at).name
                    self._add(column.slot.name, _Use(value, colour, colours.index(colour), *where))

    def merge(self, later: "Colourings") -> None:
        for name, uses in later._uses.items():
            for use in uses.values():
                self._add(name, use)
        for name, palettes in later._palettes.items():
            if len(self._palettes[name]) < _MOST_USES:
                self._palettes[name] += palettes

    def _add(self, name: str, use: _Use) -> None:
        uses, key = self._uses[name], (use.index, use.colour)
        if earlier := uses.get(key):
            earlier.maps += use.maps
        elif len(uses) < _MOST_USES:
            uses[key] = use

    def report(self, log: FaultLog) -> None:
        """What most maps do is taken to be right. A map is named for only one of its colours."""
        for name, by_key in self._uses.items():
            uses = sorted(by_key.values(), key=lambda use: -use.maps)
            fix = TruePalette.among(self._palettes[name]).fix
            moved = [replace(each, fix=fix) for each in _moved_colours(uses)]
            found = moved or _changed_colours(uses)
            for fault in {fault.place: fault for fault in found}.values():
                log.add(fault.rule, name, 1, [fault])


@lru_cache(maxsize=16)
def packed_palette(rows: bytes) -> Palette:
    return tuple(int.from_bytes(rows[at : at + 3]) for at in range(0, len(rows), 3))


def moved_greys(colours: Palette, held: Sequence[int], known: Mapping[int, int]) -> list[int]:
    """The indices that are not their own grey, where a palette has only greys that are values."""
    # The entries of classes that this map lacks tell a ramp for display from such a palette.
    classes = (index for index in range(len(colours)) if not index or known.get(index, 0) > 0)
    for index in chain(held, classes):
        grey, tint = divmod(colours[index], GREY_STEP)
        if tint or (grey not in known and grey not in (0, index)):
            return []
    greys = {index: colours[index] // GREY_STEP for index in held}
    if {0, BYTE_MAX}.issuperset(greys.values()):  # That is only how a mask is shown.
        return []
    return [index for index, grey in greys.items() if grey != index]


class TruePalette(NamedTuple):
    """The palette that a field's label maps had before some were reordered."""

    colours: Palette
    fix: Safety

    @classmethod
    def among(cls, palettes: Counter[Palette]) -> "TruePalette":
        """VOC's is never an accident. Any other is sure only if most maps have it."""
        voc, unpadded = packed_palette(voc_palette().tobytes()), Counter[Palette]()
        for colours, maps in palettes.items():
            used = max((index for index, colour in enumerate(colours) if colour), default=0)
            unpadded[colours[: used + 1]] += maps
        best = max(unpadded, key=lambda each: (each == voc, unpadded[each], len(each)))
        return cls(
            best, "safe" if best == voc or 2 * unpadded[best] > unpadded.total() else "unsafe"
        )

    def indices(self, colours: Palette, held: Iterable[int]) -> dict[int, int] | None:
        """The true index of each that a map holds. None where its colour does not tell."""
        found = {}
        for index in held:
            fitting = [
                at for at, each in enumerate(self.colours) if (each,) == colours[index : index + 1]
            ]
            if index not in fitting and len(fitting) != 1:
                return None
            found[index] = index if index in fitting else fitting[0]
        return found


def _moved_colours(uses: list[_Use]) -> Iterator[Fault]:
    by_colour: dict[int, _Use] = {}
    for use in uses:
        usual = by_colour.setdefault(use.colour, use)
        if use.listed_at != usual.listed_at:
            yield use.fault(
                Rule.PALETTE_REORDERED,
                f"the colour #{use.colour:06x} has the index {use.index} here{use.others}, "
                f"but {usual.index} in {usual.file}{usual.others}",
                "export the maps again, all with one fixed palette",
            )


def _changed_colours(uses: list[_Use]) -> Iterator[Fault]:
    by_index: dict[int, _Use] = {}
    for use in uses:
        usual = by_index.setdefault(use.index, use)
        if use is not usual:
            yield use.fault(
                Rule.PALETTES_DIFFER,
                f"the index {use.index} has the colour #{use.colour:06x} here{use.others}, "
                f"but #{usual.colour:06x} in {usual.file}{usual.others}",
                "check that it means the same class in both",
            )
