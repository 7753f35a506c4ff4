"""DSDL types once their names are looked up and their parameters bound, and the slots in them."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain
from typing import Any, NamedTuple

from dsdlkit.language.domains import Domain
from dsdlkit.language.faults import dotted
from dsdlkit.language.spec import STANDARD, Role, Spec
from dsdlkit_generator.model import ANYTHING, Node, Property, reachable

_FILE_ROLES = (Role.IMAGE, Role.LABEL_MAP, Role.INSTANCE_MAP, Role.FILE)


@dataclass(frozen=True)
class FieldType:
    """A built-in type other than `List`, with every argument that has a value or a default."""

    name: str
    arguments: tuple[tuple[str, Any], ...]
    spec: Spec = field(repr=False)
    depth = size = 1

    @property
    def role(self) -> Role:
        return self.spec.roles.get(self.name, Role.OTHER)

    @property
    def domain_parameter(self) -> str | None:
        parameters = self.spec.parameters_of(self.name).items()
        return next((key for key, each in parameters if each["takes"].startswith("domain")), None)

    def argument(self, name: str) -> Any:
        return dict(self.arguments).get(name)

    @property
    def domains(self) -> tuple[Domain, ...]:
        """None for most types, or while the parameter is unbound; several only for a label."""
        for _, value in self.arguments:
            if isinstance(value, Domain | tuple):
                return value if isinstance(value, tuple) else (value,)
        return ()

    @property
    def domain(self) -> Domain | None:
        return self.domains[0] if len(self.domains) == 1 else None

    def __str__(self) -> str:
        shown = [f"{name}={_shown(value)}" for name, value in self.arguments]
        return f"{self.name}[{', '.join(shown)}]" if shown else self.name


@dataclass(frozen=True)
class ListType:
    element: "Type"
    name: str
    spec: Spec = field(repr=False)

    @property
    def depth(self) -> int:
        return self.element.depth + 1

    @property
    def size(self) -> int:
        return self.element.size + 1

    def __str__(self) -> str:
        return f"{self.name}[{self.element}]"


class Field(NamedTuple):
    name: str
    type: "Type"
    optional: bool


@dataclass(frozen=True, eq=False)
class StructType:
    name: str
    fields: tuple[Field, ...] = field(repr=False)
    spec: Spec = field(repr=False)
    schema_file: str | None = None
    """For a bundled struct, its canonical schema, which may set bounds that DSDL cannot."""

    @cached_property
    def depth(self) -> int:
        return 1 + max(item.type.depth for item in self.fields)

    @cached_property
    def size(self) -> int:
        """The number of fields, with nested structs written out."""
        return 1 + sum(item.type.size for item in self.fields)

    def __str__(self) -> str:
        return self.name


Type = FieldType | ListType | StructType

ANY = FieldType("Any", (), STANDARD)
"""The type of an unbound parameter, and of whatever has a fault in its definition."""


def _shown(value: Any) -> str:
    if isinstance(value, tuple):
        return f"[{', '.join(map(_shown, value))}]"
    return value.name if isinstance(value, Domain) else str(value)


def with_domain(type_: Type, old: Domain | None, new: Domain) -> Type:
    """A type with `new` wherever it has the domain `old`, or with None an unbound one."""
    done: dict[Type, Type] = {}

    def changed(each: Type) -> Type:
        if isinstance(each, ListType):
            return replace(each, element=changed(each.element))
        if isinstance(each, FieldType):
            if (key := each.domain_parameter) is None or each.domain is not old:
                return each
            arguments = dict(each.arguments) | {key: new}
            return replace(each, arguments=tuple(sorted(arguments.items())))
        if each not in done:  # A struct that is used twice stays one class.
            fields = (field._replace(type=changed(field.type)) for field in each.fields)
            done[each] = replace(each, fields=tuple(fields))
        return done[each]

    return changed(type_)


@dataclass(eq=False)
class Slot:
    """A position in a sample's type, such as the label of every instance."""

    type: Type
    parent: "Slot | None" = field(default=None, repr=False)
    key: str | None = None
    """The field's name. None for the sample itself, and for the element of a list."""
    optional: bool = False
    children: list["Slot"] = field(default_factory=list, repr=False)

    @classmethod
    def of(
        cls,
        type_: Type,
        parent: "Slot | None" = None,
        key: str | None = None,
        optional: bool = False,
    ) -> "Slot":
        slot = cls(type_, parent, key, optional)
        if isinstance(type_, ListType):
            slot.children = [cls.of(type_.element, slot)]
        elif isinstance(type_, StructType):
            slot.children = [cls.of(f.type, slot, f.name, f.optional) for f in type_.fields]
        return slot

    @cached_property
    def kind(self) -> Role:
        if isinstance(self.type, StructType):
            shape = {child.key: child.kind for child in self.children}
            return Role.RLE if shape == {"size": Role.SHAPE, "counts": Role.TEXT} else Role.STRUCT
        return Role.LIST if isinstance(self.type, ListType) else self.type.role

    @cached_property
    def steps(self) -> tuple[str | None, ...]:
        """The keys that lead here, with None for each element of a list."""
        return (*self.parent.steps, self.key) if self.parent else ()

    @cached_property
    def name(self) -> str:
        """`media.image`, `instances[].label`."""
        return dotted(self.steps)

    @property
    def domain(self) -> Domain | None:
        return self.type.domain if isinstance(self.type, FieldType) else None

    @cached_property
    def names_file(self) -> bool:
        return self.kind in _FILE_ROLES

    @property
    def renamed_from(self) -> str | None:
        """The field's name in the version before, if its schema declares one."""
        return self.notes.dsdl.get("renamedFrom")

    @property
    def default(self) -> Any:
        """What the field's schema gives as its default, or None."""
        return self.notes.keywords.get("default")

    @property
    def notes(self) -> Node:
        """The annotations at the field in its struct's schema, if it has one."""
        return self._property.notes if self._property else ANYTHING

    @property
    def schema(self) -> Node:
        """What that schema says of its values, which may be more than their type does."""
        if isinstance(self.type, StructType) and self.type.schema_file:
            return self.type.spec.model.files[self.type.schema_file]
        if self.parent and self.key is None:
            return self.parent.schema.rest
        return self._property.present if self._property else ANYTHING

    @cached_property
    def hidden(self) -> frozenset[Role]:
        """The roles of the fields in it that DSDL does not see, as in a union or under any key."""
        nodes = [*self._property.conditional] if self._property else []
        if isinstance(self.type, StructType):
            nodes += self.schema.for_other_keys
        elif self.kind in (Role.OTHER, Role.MAPPING):
            nodes.append(self.schema)
        roles = self.type.spec.roles
        return frozenset(roles[str(n.title)] for n in reachable(*nodes) if n.kind == "field")

    @property
    def hides_files(self) -> bool:
        return not self.hidden.isdisjoint(_FILE_ROLES)

    @property
    def hides_classes(self) -> bool:
        return not self.hidden.isdisjoint((Role.LABEL, Role.LABEL_MAP, Role.KEYPOINTS))

    @property
    def _property(self) -> Property | None:
        known = self.parent.schema.properties if self.parent else ()
        return next((each for each in known if each.name == self.key), None)

    def values_in(self, sample: Any) -> Iterator[Any]:
        values = [sample]
        for step in self.steps:
            present = (value for value in values if value is not None)
            values = [*chain(*present)] if step is None else [each.get(step) for each in present]
        return (value for value in values if value is not None)

    def value_in(self, holder: Any) -> Any:
        """Its one value in a value of its scope, or None."""
        for step in self.steps_in_scope:
            holder = None if holder is None else holder.get(step)
        return holder

    @cached_property
    def steps_in_scope(self) -> tuple[str | None, ...]:
        return self.steps[len(self.scope.steps) :]

    def argument(self, name: str) -> object:
        return self.type.argument(name) if isinstance(self.type, FieldType) else None

    @cached_property
    def scope(self) -> "Slot":
        """The list element, or else the sample, that holds at most one value of this slot."""
        return self.parent.scope if self.parent and self.key is not None else self

    @cached_property
    def by_key(self) -> dict[str | None, "Slot"]:
        """The children. The element of a list is under None."""
        return {child.key: child for child in self.children}

    def walk(self) -> Iterator["Slot"]:
        yield self
        for child in self.children:
            yield from child.walk()

    def find(self, kind: str) -> list["Slot"]:
        """The slots of a kind, at any depth from here."""
        return list(self._all_by_kind.get(kind, ()))

    def own(self, kind: str) -> list["Slot"]:
        """The slots of a kind that are in this one's scope: not in a further list."""
        return self._own_by_kind.get(kind, [])

    def siblings(self, kind: str) -> list["Slot"]:
        """The fields of a kind in the same struct."""
        return self.parent._children_by_kind.get(kind, []) if self.parent else []

    def sibling(self, kind: str) -> "Slot | None":
        """The one field of a kind in the same struct."""
        return only(self.siblings(kind))

    @cached_property
    def _all_by_kind(self) -> dict[str, list["Slot"]]:
        return _by_kind(self.walk())

    @cached_property
    def _own_by_kind(self) -> dict[str, list["Slot"]]:
        return _by_kind(slot for slot in self.walk() if slot.scope is self.scope)

    @cached_property
    def _children_by_kind(self) -> dict[str, list["Slot"]]:
        return _by_kind(self.children)


def _by_kind(slots: Iterable[Slot]) -> dict[str, list[Slot]]:
    groups: dict[str, list[Slot]] = {}
    for slot in slots:
        groups.setdefault(slot.kind, []).append(slot)
    return groups


def only(slots: list[Slot]) -> Slot | None:
    return slots[0] if len(slots) == 1 else None
