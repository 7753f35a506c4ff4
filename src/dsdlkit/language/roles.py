"""Which field of a sample is which, decided once for every command: by type, not by name."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

from dsdlkit.errors import LacksTaskError, UsageError
from dsdlkit.language.domains import Domain
from dsdlkit.language.spec import Role
from dsdlkit.language.types import Slot, only
from dsdlkit.text import listing

Item = TypeVar("Item")

_EXTENSION_LISTS = {"segments": "Segment", "parts": "Part", "outlines": "Outline"}
_NUMBERS = (Role.NUMBER, Role.INTEGER)
# No field type says "crowd" or "score", so these alone go by name.
_FACTS = {
    "crowd": (("iscrowd", "is_crowd", "crowd"), (Role.FLAG, Role.INTEGER)),
    "area": (("area",), _NUMBERS),
    "score": (("score", "confidence"), _NUMBERS),
    "source_id": (("source_id", "id", "ann_id", "annotation_id"), (Role.INTEGER,)),
    "occluded": (("occluded",), (Role.FLAG,)),
    "hidden_rle": (("hidden_rle",), (Role.RLE,)),
    "attributes": (("attributes",), (Role.MAPPING,)),
}
_FACTS_OF_EXTENSIONS = {
    "id": (("instance",), (Role.INTEGER,)),
    "part_of": (("part_of",), (Role.INTEGER,)),
}


@dataclass(frozen=True, slots=True)
class Choices:
    """The fields that the user has named, where a sample has several of a type."""

    image: str | None = None
    label_map: str | None = None
    instance_map: str | None = None

    def over(self, settings: Mapping[str, Any]) -> "Choices":
        """With what `meta.dsdlkit` says in place of each choice that is not made."""
        return Choices(*(getattr(self, f.name) or settings.get(f.name) for f in fields(self)))


class Ambiguity(NamedTuple):
    choice: str
    """The field of `Choices` that settles it."""
    candidates: list[Slot]

    @property
    def message(self) -> str:
        return (
            f"the samples have several {self.choice.replace('_', ' ')}s: {_names(self.candidates)}"
        )

    @property
    def hint(self) -> str:
        option = self.choice.replace("_", "-")
        return f"pick one with --{option}, or with `meta.dsdlkit.{self.choice}`"


@dataclass(frozen=True, eq=False)
class ObjectFields:
    """The fields of one kind of object."""

    label: Slot
    polygon: Slot | None
    polygons: Slot | None
    """A list of them, whose union is the mask."""
    short_rings: Slot | None
    rle: Slot | None
    box: Slot | None
    facts: Mapping[str, Slot]
    """By the field of `Object` that each fills."""

    @classmethod
    def beside(cls, label: Slot, facts: Mapping[str, Any] = _FACTS) -> "ObjectFields":
        scope = label.scope
        lists = (slot for slot in scope.own(Role.LIST) if slot.children[0].kind == Role.POLYGON)
        rles = scope.own(Role.RLE) + scope.own(Role.UNCHECKED_RLE)
        return cls(
            label,
            _first(scope.own(Role.POLYGON)),
            _first(lists),
            _named(scope, ["short_rings"], [Role.LIST]),
            _first(slot for slot in rles if slot.key != "hidden_rle"),
            _first(scope.own(Role.BOX)),
            {fact: slot for fact, ways in facts.items() if (slot := _named(scope, *ways))},
        )

    @property
    def masks(self) -> list[Slot]:
        return [slot for slot in (self.polygon, self.polygons, self.short_rings, self.rle) if slot]

    @cached_property
    def is_measurable(self) -> bool:
        """Whether its box and area can only be those of its mask, and not of a head or a crop."""
        scope = self.label.scope
        return bool(scope.parent) and all(len(scope.own(e)) < 2 for e in (Role.BOX, Role.POLYGON))

    @cached_property
    def slots(self) -> frozenset[Slot]:
        return frozenset(filter(None, (self.label, self.box, *self.masks, *self.facts.values())))


class Roles:
    """An ambiguity among images leaves the first in its role. One among maps leaves none."""

    def __init__(
        self, root: Slot, choices: Choices | None = None, *, semantic: bool = False
    ) -> None:
        """Where the label map and the objects have different domains, `semantic` takes the map."""
        self.root, self.choices = root, choices or Choices()
        self.ambiguities: list[Ambiguity] = []
        self.extensions = {
            str(slot.key): slot.children[0]
            for slot in root.children
            if slot.kind == Role.LIST
            and str(slot.children[0].type) == _EXTENSION_LISTS.get(slot.key or "")
        }
        """The elements of those of our own lists that the sample has."""
        self.label_map = self._choose("label_map", Role.LABEL_MAP)
        self.instance_map = self.label_map and self._choose(
            "instance_map", Role.INSTANCE_MAP, self.label_map
        )
        is_in_maps = root.own(Role.LABEL_MAP) and root.own(Role.INSTANCE_MAP)
        self.drawn = [] if is_in_maps else self._kinds_of_object()
        """Every label that has a mask beside it, in whichever domain."""
        kinds = [] if self.ambiguities else self.drawn
        if self.label_map and kinds and kinds[0].label.domain is not self.label_map.domain:
            self.label_map, kinds = (self.label_map, []) if semantic else (None, kinds)
        self.objects = [each for each in kinds if each.label.domain is kinds[0].label.domain]
        """Those of another domain than the first, such as parts, are only attributes."""
        self.listed_maps = self._listed_maps()
        """Label maps in a list: one for each object, holding 0 and its class."""
        is_open = not (self.label_map or self.objects or self.ambiguities)
        listed = self.listed_maps if is_open else []
        self.object_maps = [slot for slot in listed if slot.domain is listed[0].domain]
        masks = [self.label_map, *(each.label for each in self.objects), *self.object_maps]
        first_mask = _first(filter(None, masks))
        self.domain: Domain | None = first_mask.domain if first_mask else None
        """That of the masks, if there are any."""
        self.image = self._choose("image", Role.IMAGE, first_mask) or _first(root.own(Role.IMAGE))
        self.size = self.image and self.image.sibling(Role.SHAPE)
        self.image_id = _named(root, ["image_id"], [Role.TEXT, Role.INTEGER, Role.ID])
        self.attributes = _named(root, ["attributes"], [Role.MAPPING])
        # Only in our own structs is `name` known to be the image's.
        self.name = _named(root, ["name"], [Role.TEXT]) if self.extensions else None

    @property
    def has_objects(self) -> bool:
        return bool(self.objects or self.object_maps)

    @property
    def has_instances(self) -> bool:
        return self.has_objects or self.instance_map is not None

    def refusal(self) -> UsageError | None:
        """Why the masks cannot be read, if they cannot."""
        if open_choice := _first(each for each in self.ambiguities if each.choice != "image"):
            return UsageError(open_choice.message, hint=open_choice.hint)
        lack = "the samples have no masks with classes: no LabelMap, and no Label with a Polygon"
        return None if self.domain else LacksTaskError(lack)

    def listed(self, extension: str) -> ObjectFields | None:
        """The fields of our own `segments` or `parts`."""
        return self._listed.get(extension)

    @cached_property
    def _listed(self) -> dict[str, ObjectFields]:
        return {
            name: ObjectFields.beside(label, _FACTS | _FACTS_OF_EXTENSIONS)
            for name, element in self.extensions.items()
            if (label := _first(element.own(Role.LABEL))) and label.domain is self.domain
        }

    @cached_property
    def slots(self) -> frozenset[Slot]:
        """Those whose values have a place in a sample of the model."""
        own = self.image, self.size, self.image_id, self.name, self.attributes
        lists = [
            self.extensions[name].parent
            for name in self.extensions
            if name in ("outlines", *self._listed)
        ]
        maps = self.label_map, self.instance_map, *self.object_maps
        objects = (slot for each in self.objects for slot in each.slots)
        return frozenset(filter(None, (*own, *lists, *maps, *objects)))

    def uses(self, slot: Slot) -> bool:
        """Whether it is, or is a part of, one of `slots`."""
        return slot in self.slots or (slot.parent is not None and self.uses(slot.parent))

    def image_of(self, slot: Slot) -> Slot | None:
        """The image that a slot annotates. In a list of frames, each has its own."""
        scope = slot.scope
        while scope.parent and not scope.own(Role.IMAGE):
            scope = scope.parent.scope
        if scope is self.root and self.domain and self.uses(slot):
            return self.image
        return only(scope.own(Role.IMAGE)) or slot.sibling(Role.IMAGE)

    def label_map_of(self, instance_map: Slot) -> Slot | None:
        """The label map that gives an instance map's ids their classes."""
        if instance_map is self.instance_map:
            return self.label_map
        scope = instance_map.scope
        beside = only(scope.own(Role.LABEL_MAP)) or instance_map.sibling(Role.LABEL_MAP)
        return beside or (self.label_map if scope is self.root else None)

    @property
    def other_files(self) -> list[Slot]:
        return [slot for slot in self.root.walk() if slot.names_file and slot not in self.slots]

    def _choose(self, choice: str, role: Role, partner: Slot | None = None) -> Slot | None:
        """The field that is named, or the only one, or the only one beside `partner`."""
        candidates, name = self.root.own(role), getattr(self.choices, choice)
        if name:
            named = [slot for slot in candidates if name == slot.name]
            if not (candidates := named or [slot for slot in candidates if name == slot.key]):
                hint = f"they have {_names(self.root.own(role)) or 'none'}"
                raise UsageError(
                    f"the samples have no {choice.replace('_', ' ')} `{name}`", hint=hint
                )
        if len(candidates) < 2:
            return _first(candidates)
        beside = partner and only([slot for slot in candidates if slot.parent is partner.parent])
        if not beside and (partner or role is Role.LABEL_MAP):
            self.ambiguities.append(Ambiguity(choice, candidates))
        return beside

    def _kinds_of_object(self) -> list[ObjectFields]:
        """A label with a mask beside it. Those in the label map's domain come first."""
        wanted = self.label_map.domain if self.label_map else None
        masks = (Role.POLYGON, Role.RLE, Role.UNCHECKED_RLE)
        scopes = dict.fromkeys(
            # In `List[Polygon]`, the label is outside the list.
            slot.parent.scope
            if slot.scope is slot and slot.kind == Role.POLYGON and slot.parent
            else slot.scope
            for slot in self.root.walk()
            if slot.kind in masks and not (slot.steps and slot.steps[0] in self.extensions)
        )

        def best(labels: Iterable[Slot]) -> list[Slot]:
            return sorted((s for s in labels if s.domain), key=lambda s: s.domain is not wanted)

        labels = best(label for scope in scopes for label in best(scope.own(Role.LABEL))[:1])
        return list(map(ObjectFields.beside, labels))

    def _listed_maps(self) -> list[Slot]:
        """Maps that are listed beside images of their own, or of several frames, are no objects."""
        has_frames = len(self.root.find(Role.IMAGE)) > len(self.root.own(Role.IMAGE))
        found = [] if has_frames else self.root.find(Role.LABEL_MAP)
        return [slot for slot in found if slot.domain and slot.scope.parent]


def _named(scope: Slot, names: Sequence[str], roles: Sequence[Role]) -> Slot | None:
    slots = (slot for role in roles for slot in scope.own(role))
    return _first(slot for slot in slots if (slot.key or "").lower() in names)


def _first(items: Iterable[Item]) -> Item | None:
    return next(iter(items), None)


def _names(slots: list[Slot]) -> str:
    return listing([f"`{slot.name}`" for slot in slots])
