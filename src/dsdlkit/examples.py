"""Made-up samples and files: for pages that publish no real sample, and for a new dataset."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from math import inf
from pathlib import Path
from textwrap import indent
from typing import Any

import numpy as np
import yaml

from dsdlkit.errors import UsageError
from dsdlkit.language.description import read_library
from dsdlkit.language.documents import definitions_text
from dsdlkit.language.domains import Domain, read_domain
from dsdlkit.language.faults import Place
from dsdlkit.language.spec import Role, Spec
from dsdlkit.language.templates import is_panoptic
from dsdlkit.language.translation import translate
from dsdlkit.language.types import FieldType, Slot, StructType, Type, with_domain
from dsdlkit.maps import encode_rle
from dsdlkit.model.classes import Category, Classes
from dsdlkit_generator.library import DOMAIN_PARAMETER
from dsdlkit_generator.model import Node
from dsdlkit_generator.python.modules import validators

_DOMAIN = "Classes"
_NO_PARENT = re.compile(r"^\.|\.(?=[\s.]|$)")
_MOMENT = datetime(2024, 3, 9, 14, 30, tzinfo=UTC)
_CORNERS = [10, 20, 40, 20, 40, 35, 10, 35]


def made_up(type_: Type, settings: Mapping[str, Any] | None = None) -> Any:
    """A valid value of a type, or None where its schema's constraints leave none in sight."""
    root = translate(type_).root
    check = validators([root])[root]
    for is_full in True, False:
        value = _Maker(settings or {}, is_full).value(Slot.of(type_), None)
        if not any(problem.is_error for problem in check(value)):
            return value
    return None


@dataclass(frozen=True)
class _Maker:
    settings: Mapping[str, Any]
    is_full: bool
    """Whether a struct that has no example gets its optional fields."""

    def value(self, slot: Slot, example: Any) -> Any:
        """`example` is what a schema around it shows here, with labels of some other domain."""
        if example is None:
            example = _shown(slot)
        if slot.kind is Role.RLE:
            return self._rle(slot)
        if isinstance(slot.type, FieldType):
            return self._field(slot.type, example, slot.schema.limits)
        if isinstance(slot.type, StructType):
            fields = {
                str(each.key): self.value(each, (example or {}).get(each.key))
                for each in slot.children
                if (each.key in example if example else self._is_wanted(each))
            }
            return {key: value for key, value in fields.items() if value is not None}
        if example is None and slot.children[0].kind is Role.NUMBER and not slot.schema.limits:
            return list(_CORNERS)  # As often as not, they are a ring.
        items = example or [None] * max(1, slot.schema.limits.get("minItems", 1))
        return [self.value(slot.children[0], each) for each in items]

    def _is_wanted(self, field: Slot) -> bool:
        return not field.optional or (self.is_full and not field.notes.deprecated)

    def _field(self, type_: FieldType, example: Any, limits: Mapping[str, Any]) -> Any:
        if type_.role is Role.LABEL and type_.domains:
            label = self._label(first := type_.domains[0])
            return label if type_.domain else f"{first.name}::{label}"
        schema = type_.spec.field_types.get(type_.name)
        usual = (
            next((each for part in schema.parts[::-1] for each in part.examples), None)
            if schema
            else None
        )
        if type_.role is Role.KEYPOINTS and type_.domain and usual:
            return usual[:1] * len(type_.domain)
        if example is not None or usual is None:
            return example
        if type_.role in (Role.INTEGER, Role.NUMBER):
            return min(max(usual, limits.get("minimum", usual)), limits.get("maximum", inf))
        if pattern := type_.argument("fmt"):
            return _MOMENT.strftime(pattern)
        corners = _CORNERS if type_.role is Role.ROTATED_BOX else _CORNERS[:2] + _CORNERS[4:6]
        match type_.argument("mode"):
            case "xyxy":
                return list(corners)
            case "wh":
                return usual[::-1]
            case "indoor":
                return [*usual, 0, 0]
        return usual

    def _label(self, domain: Domain) -> str:
        """A class that an object may have."""
        categories = Classes.of_domain(domain, self.settings).categories
        best = min(categories, key=lambda c: (c.thing is False, c.placeholder, not c.scored))
        return str(best.label)

    def _rle(self, slot: Slot) -> dict[str, Any]:
        shape = slot.by_key["size"].type
        mask = np.zeros(shape.spec.field_types[shape.name].examples[0], bool)
        mask[20:24, 10:14] = True
        return dict(encode_rle(mask))


def _shown(slot: Slot) -> Any:
    """What a schema offers for a field: an example, its default, or the first of its values."""
    schema = slot.schema
    offered = [*slot.notes.examples, slot.default]
    offered += schema.examples if isinstance(slot.type, StructType) else []
    offered += schema.values if schema.form == "choice" else []
    return next((each for each in offered if each is not None), None)


def example_file(spec: Spec, template: Node) -> str:
    """A whole dataset of a template, with one sample."""
    slots = Slot.of(_struct_of(spec, template)).walk()
    has_maps = any(slot.kind is Role.LABEL_MAP for slot in slots)
    labels = ["grass", "horse"] if has_maps else ["horse"]
    if is_panoptic(template):
        labels = [f"{spec.parents[1]}.grass", f"{spec.parents[0]}.horse"]
    return _file(spec, template, {"name": "Example"}, labels, has_sample=True)


def first_file(spec: Spec, template: Node, name: str, listed: Sequence[Category]) -> str:
    """A dataset that has its classes, and shows in a comment where its samples go."""
    kinds = [each.name.partition(".")[0] in spec.parents for each in listed]
    if is_panoptic(template) and any(kinds) and not all(kinds):
        message = "`{}` is under neither `{}` nor `{}`, as other classes are"
        raise UsageError(message.format(listed[kinds.index(False)].name, *spec.parents))
    labels, facts = [], {}
    for each in listed:
        # In a name such as `St. Bernard`, the dot is not that of a parent.
        labels.append(label := _NO_PARENT.sub("_", each.name))
        original = label != each.name and each.name[label.rfind(".") + 1 :]
        own = {"name": original, "color": each.color and list(each.color)}
        if stated := {key: value for key, value in own.items() if value}:
            facts[label] = stated
    meta = {"name": name} | ({"dsdlkit": {"classes": facts}} if facts else {})
    return _file(spec, template, meta, labels, has_sample=False)


def _struct_of(spec: Spec, template: Node) -> StructType:
    return read_library(template.library_name, spec).structs[str(template.name)]


def _file(
    spec: Spec, template: Node, meta: Mapping[str, Any], labels: list[str], *, has_sample: bool
) -> str:
    body = {"$def": "class_domain", "classes": labels}
    generic = _struct_of(spec, template)
    sample = made_up(
        with_domain(generic, None, read_domain(_DOMAIN, body, Place(Path()), spec, []))
    )
    types = (slot.type for slot in Slot.of(generic).walk())
    takes_classes = any(isinstance(each, FieldType) and each.domain_parameter for each in types)
    shown = "" if sample is None else _yaml([sample])
    return "\n".join(
        [
            f'$dsdl-version: "{spec.version}"\n$import: {_yaml([template.library_name])}',
            f"meta:\n{indent(_yaml(meta), '  ')}",
            definitions_text({_DOMAIN: body}),
            f"data:\n  sample-type: {template.name}"
            + f"[{DOMAIN_PARAMETER}={_DOMAIN}]" * takes_classes,
            "  samples:\n" + indent(shown, "    " if has_sample else "    # "),
        ]
    )


class _Dumper(yaml.SafeDumper):
    """Mappings are blocks. Any other list, such as a polygon, stays on one line."""

    def represent_sequence(self, tag: str, sequence: Any, flow_style: Any = None) -> Any:
        return super().represent_sequence(tag, sequence, dict not in map(type, sequence))

    def ignore_aliases(self, data: Any) -> bool:
        return True


def _yaml(value: Any) -> str:
    return yaml.dump(value, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=2**20)
