"""A dataset's classes: their names, which are things, which are scored, and what void is."""

import pickle
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Annotated, Any, Literal, Self

import msgspec
import numpy as np

from dsdlkit.errors import UsageError
from dsdlkit.language.domains import Domain
from dsdlkit.language.spec import STANDARD, Spec
from dsdlkit.model.labels import (
    BACKGROUND,
    BYTE_MAX,
    VOID,
    Encoding,
    Flags,
    LabelTable,
    lies_on_void,
)
from dsdlkit.text import Speller, printable, suggest

_Channel = Annotated[int, msgspec.Meta(ge=0, le=255)]
Colour = tuple[_Channel, _Channel, _Channel]
Attributes = dict[str, Any]
"""Facts that only their own format understands, under its names, as plain JSON values."""
VoidOption = int | Literal["none"] | None
"""What the user says: a value, that there is no void, or nothing."""

PROTOCOLS_WITHOUT_BACKGROUND = ("cityscapes", "ade150")
LABELME_IGNORE = "__ignore__"
"""It stands for -1, so it takes no place in a list."""
_VOID_DIGITS = 15
_NO_CLASS = {
    **dict.fromkeys(("background", "bg", "背景"), BACKGROUND),
    **dict.fromkeys(("void", "ignore", "ignored", "unlabeled", "unlabelled", "忽略"), VOID),
}


@dataclass(frozen=True, slots=True)
class Category:
    """One class. Its index is its position in `Classes`, counted from 1."""

    name: str
    """What output calls it and pairs it by: its name in the source. Unique in a dataset."""
    id: int | None = None
    """Its number in the source's own files."""
    thing: bool | None = None
    """False for stuff, and None where the source does not say. Only stuff has no instances."""
    supercategory: str | None = None
    color: Colour | None = None
    scored: bool = True
    placeholder: bool = False
    """It only fills a gap in the source's numbering."""
    label: str | None = None
    """Its full name in the class domain, if it came from one."""
    attributes: Attributes = field(default_factory=dict, hash=False)


class Classes(tuple[str, ...]):
    """The names of the classes, of which the first has the index 1, and all that goes with them."""

    categories: tuple[Category, ...]
    void: int | None
    """The value in label maps that is never scored."""
    assumes_void: bool
    """Whether only custom says so."""
    background: bool
    """Whether 0 occurs. Where every pixel has a class or is void, it does not."""
    protocol: str | None
    """How the benchmark that they come from is scored."""
    zero: str
    """What the label 0 is called."""
    spec: Spec
    """The schemas that give the default void, and the parents of things and stuff."""

    def __new__(
        cls,
        categories: Iterable[Category] = (),
        void: VoidOption = None,
        background: bool = True,
        protocol: str | None = None,
        zero: str = "background",
        spec: Spec = STANDARD,
    ) -> Self:
        categories = tuple(categories)
        self = super().__new__(cls, [category.name for category in categories])
        customary = spec.default_void(len(self))
        self.categories, self.protocol, self.zero, self.spec = categories, protocol, zero, spec
        self.void = customary if void is None else None if void == "none" else _as_void(void)
        self.assumes_void = void is None and customary is not None
        self.background = background and self.void != BACKGROUND
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickled, (self._pickled,)

    @cached_property
    def _pickled(self) -> bytes:
        """They travel with every task, and thousands take longer to pickle than a map to score."""
        return pickle.dumps(self._arguments())

    def but(self, **changes: Any) -> "Classes":
        """These classes with other `categories`, `void`, `background` or `protocol`."""
        return Classes(**self._arguments() | changes)

    def _arguments(self) -> dict[str, Any]:
        void = None if self.assumes_void else "none" if self.void is None else self.void
        facts = {"void": void, "background": self.background, "protocol": self.protocol}
        return {"categories": self.categories, **facts, "zero": self.zero, "spec": self.spec}

    @classmethod
    def converted(
        cls, categories: Sequence[Category], background: bool = True, protocol: str | None = None
    ) -> "Classes":
        """Classes whose void is ours to choose: the top of the narrowest type that fits."""
        return cls(categories, void_for(len(categories)), background, protocol)

    @classmethod
    def of(cls, given: "Sequence[str | Category]") -> "Classes":
        """Names as a class domain has them: `things.car` is the thing `car`.

        In a plain list that starts with a name of the background or of void, the
        positions are the values.
        """
        if isinstance(given, Classes):
            return given
        is_list = not isinstance(given, str | Mapping)
        if not (is_list and all(isinstance(each, str | Category) for each in given)):
            raise UsageError("give the classes as a list of names, in the order of their indices")
        listed = list(given[1:] if list(given[:1]) == [LABELME_IGNORE] else given)
        shared = _last_parts(listed)
        categories = [_named(each, shared) if isinstance(each, str) else each for each in listed]
        meanings = [meaning_of(each) if isinstance(each, str) else None for each in listed]
        if not meanings or meanings[0] is None:
            classes = cls(categories)
        else:
            pairs = zip(categories[1:], meanings[1:], strict=True)
            rest = (replace(each, scored=False) if meant == VOID else each for each, meant in pairs)
            classes = cls(rest, background=meanings[0] == BACKGROUND, zero=categories[0].name)
        for name, count in Counter(classes).most_common(1):
            if count > 1:
                raise UsageError(f"the class `{name}` is listed {count} times")
        return classes

    @classmethod
    def of_domain(
        cls, domain: Domain, settings: Mapping[str, Any], void: VoidOption = None
    ) -> "Classes":
        """A class domain with `meta.dsdlkit`. An option overrides its void."""
        void = stated_void(settings) if void is None else void
        categories = _categories_of(domain, settings.get("classes") or {})
        background = settings.get("background") is not False
        return cls(categories, void, background, settings.get("protocol"), spec=domain.spec)

    def as_domain(self, *, panoptic: bool) -> tuple[list[str], Attributes]:
        """Each class's name in a domain, and for `meta.dsdlkit.classes` what that does not say."""
        things, stuff = self.spec.parents

        def label(category: Category) -> str:
            # A dot in a source's name would read as a parent.
            safe = printable(category.name).strip().replace(".", "_") or "_"
            name = _without_kind(category.label, self.spec) if category.label else safe
            return f"{stuff if category.thing is False else things}.{name}" if panoptic else name

        def facts(category: Category, label: str) -> Attributes:
            stated = {
                "name": None if category.name == label else category.name,
                "id": category.id,
                "thing": None if panoptic else category.thing,
                "supercategory": category.supercategory,
                "color": category.color,
                "scored": None if category.scored else False,
                "placeholder": category.placeholder or None,
                "attributes": category.attributes or None,
            }
            return {key: value for key, value in stated.items() if value is not None}

        labels = unique_names(map(label, self.categories))
        pairs = zip(labels, map(facts, self.categories, labels), strict=True)
        return labels, {label: stated for label, stated in pairs if stated}

    @cached_property
    def is_thing(self) -> Flags:
        """By label, with `VOID` last. Where nothing says that a class is stuff, it is a thing."""
        return np.array([False, *(c.thing is not False for c in self.categories), False])

    def scored(self, *, things_only: bool = False) -> tuple[int, ...]:
        """The labels of the classes that a model is to learn."""
        return tuple(
            label
            for label, c in enumerate(self.categories, start=1)
            if c.scored and not c.placeholder and label != self.void
            if self.is_thing[label] or not things_only
        )

    @property
    def scores_background(self) -> bool:
        return self.background and self.protocol not in PROTOCOLS_WITHOUT_BACKGROUND

    def with_things(self, things: Collection[str] | None) -> "Classes":
        """With the named classes as things, and all others as stuff."""
        if things is None:
            return self
        chosen, numbered = self.labels_named(things), enumerate(self.categories, start=1)
        return self.but(categories=[replace(c, thing=label in chosen) for label, c in numbered])

    @cached_property
    def with_background(self) -> tuple[str, ...]:
        """The name of each label from 0 on."""
        return f"{self.zero} (0)" if self.zero in self else self.zero, *self

    def label_of(self, name: str) -> int:
        """The label of a class's name or full name, or of `background`."""
        if name not in self.labels_by_name:
            raise UsageError(f"there is no class `{name}`", hint=suggest(name, self))
        return self.labels_by_name[name]

    def labels_named(self, names: Collection[str]) -> set[int]:
        """Commas separate names too, unless they are part of one, as in ADE20K."""
        return {
            self.label_of(part)
            for name in ([names] if isinstance(names, str) else names)
            for part in ([name] if name in self.labels_by_name else name.split(","))
        }

    @cached_property
    def labels_by_name(self) -> dict[str, int]:
        full = {c.label: label for label, c in enumerate(self.categories, start=1) if c.label}
        return (
            {"background": BACKGROUND}
            | full
            | {name: label for label, name in enumerate(self.with_background)}
        )

    @cached_property
    def speller(self) -> Speller:
        return Speller(self)

    @cached_property
    def labels_by_id(self) -> dict[int, int]:
        """The label of each number that the source's own files use."""
        return {c.id: n for n, c in enumerate(self.categories, start=1) if c.id is not None}

    def encoding(self, *, binary: bool = False) -> Encoding:
        """What the values in DSDL's own maps stand for. With `binary`, 255 is the first class."""
        labels = {label: label for label in range(not self.background, len(self) + 1)}
        labels |= {} if self.void is None else {self.void: VOID}
        labels |= {BYTE_MAX: 1} if binary else {}
        labels |= {0: VOID} if meaning_of(self.zero) == VOID and not self.background else {}
        table = LabelTable(
            labels,
            f"the value {{}} is no class: those run from 1 to {len(self)}",
            "if it marks unlabelled pixels, pass it as --void",
        )
        return Encoding(table, lies_on_void if self.void == BYTE_MAX else None)

    def remapped(self, targets: Mapping[str, str | None]) -> tuple["Classes", LabelTable]:
        """The classes once each named one has become its target, and the way there."""
        if not (isinstance(targets, Mapping) and all(isinstance(name, str) for name in targets)):
            raise UsageError('`remap` takes names, as in {"car": "vehicle", "tree": None}')
        old = dict(enumerate(self.categories, start=1))
        goals: dict[int, str | None] = {label: each.name for label, each in old.items()}
        moved = {self.label_of(name): goal for name, goal in targets.items() if goal != name}
        goals |= {label: self._goal(target, moved) for label, target in moved.items()}
        new: dict[str, Category] = {}
        shared = _last_parts(groups := _grouped(goals))
        for name, labels in groups.items():
            if name != self.with_background[BACKGROUND]:
                new[name] = _merged(name, [old[label] for label in labels if label], shared)
        positions = {self.with_background[BACKGROUND]: BACKGROUND, None: VOID}
        positions |= {name: label for label, name in enumerate(new, start=1)}
        table = {label: positions[goal] for label, goal in goals.items()}
        if not new:
            raise UsageError("no class would be left")
        has_background = BACKGROUND in table.values() or (self.background and 0 not in table)
        keeps_void = self.void is not None and (
            self.void > len(new) or not (self.void or has_background)
        )
        classes = Classes(
            _with_sound_ids(list(new.values())),
            self.void if keeps_void else void_for(len(new)),
            has_background,
            self.protocol if len(new) == sum(goal is not None for goal in goals.values()) else None,
            self.zero if meaning_of(self.zero) == BACKGROUND else "background",
            self.spec,
        )
        return classes, self.way_to(classes, table)

    def _goal(self, target: object, moved: Collection[int]) -> str | None:
        """The background, or a class that stays, may be called by any of its names."""
        if not isinstance(target, str | None) or target == "":
            raise UsageError(f"a class becomes a name, or None for void, not {target!r}")
        if target is None or (target == self.zero and meaning_of(target) == VOID):
            return None
        label = self.labels_by_name.get(target)
        if label is None or (label and label in moved):
            return target
        return self.with_background[label]

    def way_to(self, new: "Classes", labels: Mapping[int, int]) -> LabelTable:
        """Void has no instances, and what has newly become one stuff is one segment."""
        uses = Counter(labels.values())
        unnumbered = frozenset(
            label
            for label, goal in labels.items()
            if not new.is_thing[goal] and (goal <= 0 or uses[goal] > 1 or self.is_thing[label])
        )
        return relabelling(labels, unnumbered)

    @classmethod
    def union(cls, several: Sequence["Classes"]) -> tuple["Classes", list[LabelTable]]:
        """The classes of all, paired by name, and the way there from each."""
        by_name: dict[str, list[Category]] = {}
        for category in (each for classes in several for each in classes.categories):
            by_name.setdefault(category.name, []).append(category)
        for name, namesakes in by_name.items():
            if {True, False} <= {each.thing for each in namesakes}:
                hint = "give one of them another name with `remap`"
                raise UsageError(
                    f"`{name}` is a thing in one dataset, and stuff in another", hint=hint
                )
        categories = [_joined(namesakes) for namesakes in by_name.values()]
        is_same = len(set(several)) == len({each.protocol for each in several}) == 1
        union = cls.converted(
            _with_sound_ids(categories),
            any(each.background for each in several),
            several[0].protocol if is_same else None,
        )
        labels = ({n: union.label_of(name) for n, name in enumerate(each, 1)} for each in several)
        return union, list(map(relabelling, labels))


def _as_void(given: Any) -> int:
    with suppress(TypeError):
        if abs(given) < 10**_VOID_DIGITS and given % 1 == 0:
            return int(given)
    raise UsageError(
        f"void is `none` or a whole number of up to {_VOID_DIGITS} digits, not {given!r}"
    )


@lru_cache(maxsize=8)
def _unpickled(arguments: bytes) -> Classes:
    return Classes(**pickle.loads(arguments))


def relabelling(labels: Mapping[int, int], unnumbered: frozenset[int] = frozenset()) -> LabelTable:
    """A table from labels to labels, in which the background and void stay unless it says."""
    return LabelTable({BACKGROUND: BACKGROUND, VOID: VOID, **labels}, unnumbered=unnumbered)


def stated_void(settings: Mapping[str, Any]) -> VoidOption:
    """What `meta.dsdlkit` says of void."""
    stated: int | None = settings.get("void")
    return "none" if stated is None and "void" in settings else stated


def meaning_of(name: str) -> int | None:
    """`BACKGROUND` or `VOID` for a name that people give those, and None for a class's."""
    return _NO_CLASS.get(name.strip("_").casefold())


def void_for(class_count: int) -> int:
    return next(top for top in (2**8 - 1, 2**16 - 1, 2**31 - 1) if class_count < top)


def distinct(
    categories: Sequence[Category], claim: Callable[[Category], tuple[bool, ...]] = lambda _: ()
) -> tuple[Category, ...]:
    """Tell namesakes apart by their id, but for one whose `claim` to the name is the strongest.

    The name that they share is kept as an attribute.
    """
    claims: dict[str, list[tuple[bool, ...]]] = {}
    for category in categories:
        claims.setdefault(category.name, []).append(claim(category))
    winning = {name: top for name, each in claims.items() if each.count(top := max(each)) == 1}
    names = unique_names(
        c.name
        if winning.get(c.name) == claim(c) and c.name.strip()
        else f"{c.name} ({c.id})".strip()
        for c in categories
    )
    return tuple(
        c if name == c.name else replace(c, name=name, attributes={**c.attributes, "name": c.name})
        for c, name in zip(categories, names, strict=True)
    )


def unique_names(names: Iterable[str], *, ignore_case: bool = False) -> list[str]:
    """The names, with `_2`, `_3` and so on added to each repeat."""
    uses: Counter[str] = Counter()
    fold = str.casefold if ignore_case else str
    unique = []
    for name in names:
        candidate = name
        while uses[fold(candidate)]:
            uses[fold(name)] += 1
            candidate = f"{name}_{uses[fold(name)]}"
        uses[fold(candidate)] = 1
        unique.append(candidate)
    return unique


def _named(label: str, shared: Mapping[str, int]) -> Category:
    """`shared` counts the last parts of all names."""
    parents, _, name = label.rpartition(".")
    thing = dict(zip(STANDARD.parents, (True, False), strict=True)).get(parents.partition(".")[0])
    is_number = name[:1].isdecimal() and thing is None  # As in `bolt 1.5`.
    if name != name.lstrip() or not name or not parents or is_number:  # As in `St. Bernard`.
        return Category(label)
    return Category(label if shared[name] > 1 else name, thing=thing, label=label)


def _last_parts(names: Iterable[object]) -> Counter[str]:
    return Counter(name.rpartition(".")[2] for name in names if isinstance(name, str))


def _categories_of(domain: Domain, stated: Mapping[str, Any]) -> list[Category]:
    facts = [stated.get(label) or {} for label in domain.classes]
    pairs = zip(domain.classes, domain.last_parts, strict=True)
    own = (label if part[:1].isspace() else part for label, part in pairs)  # As in `St. Bernard`.
    short = [known.get("name", name) for known, name in zip(facts, own, strict=True)]
    uses = Counter(short)
    names = unique_names(
        name if uses[name] == 1 else label
        for name, label in zip(short, domain.classes, strict=True)
    )
    kinds = dict.fromkeys(domain.things, True) | dict.fromkeys(domain.stuff, False)
    return [
        Category(
            name,
            int(known["id"]) if "id" in known else None,  # The schema takes 7.0 for an integer.
            kinds.get(index, known.get("thing")),
            known.get(
                "supercategory", _without_kind(label, domain.spec).rpartition(".")[0] or None
            ),
            msgspec.convert(known["color"], Colour, strict=False) if "color" in known else None,
            known.get("scored", True),
            known.get("placeholder", False),
            label,
            known.get("attributes", {}),
        )
        for index, (name, label, known) in enumerate(
            zip(names, domain.classes, facts, strict=True), 1
        )
    ]


def _without_kind(label: str, spec: Spec) -> str:
    root, dot, rest = label.partition(".")
    return rest if dot and rest.strip(".") == rest != "" and root in spec.parents else label


def _grouped(goals: Mapping[int, str | None]) -> dict[str, list[int]]:
    groups: dict[str, list[int]] = {}
    for label, goal in goals.items():
        if goal is not None:
            groups.setdefault(goal, []).append(label)
    return groups


def _merged(name: str, sources: list[Category], shared: Mapping[str, int]) -> Category:
    """A class that keeps its name keeps its facts. A new one is a thing if any part of it was."""
    scored = not sources or any(each.scored for each in sources)
    if same := next((each for each in sources if each.name == name), None):
        return replace(same, scored=scored)
    new, kinds = _named(name, shared), {each.thing for each in sources}
    thing = next((kind for kind in (True, None) if kind in kinds), False)
    facts = replace(sources[0], placeholder=False) if len(sources) == 1 else _shared(new, sources)
    thing = thing if new.thing is None else new.thing
    # A name that it shared with another class in its source is no longer its own.
    kept = {key: value for key, value in facts.attributes.items() if key != "name"}
    return replace(
        facts, name=new.name, label=new.label, thing=thing, scored=scored, attributes=kept
    )


def _shared(new: Category, sources: list[Category]) -> Category:
    """With the supercategory and the attributes on which all agree."""
    parents, first = {each.supercategory for each in sources}, (sources or [new])[0].attributes
    agreed = {k: v for k, v in first.items() if all(e.attributes.get(k) == v for e in sources)}
    return replace(
        new, supercategory=parents.pop() if len(parents) == 1 else None, attributes=agreed
    )


def _joined(namesakes: list[Category]) -> Category:
    first = namesakes[0]
    return replace(
        first,
        id=first.id if all(each.id == first.id for each in namesakes) else None,
        thing=next((each.thing for each in namesakes if each.thing is not None), None),
        scored=any(each.scored for each in namesakes),
        placeholder=all(each.placeholder for each in namesakes),
    )


def _with_sound_ids(categories: list[Category]) -> list[Category]:
    """Source ids are kept only while each class has one of its own."""
    ids = {each.id for each in categories}
    if None not in ids and len(ids) == len(categories):
        return categories
    return [replace(each, id=None) for each in categories]
