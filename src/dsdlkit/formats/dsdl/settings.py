"""Classes as a class domain and `meta.dsdlkit`, and back."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import msgspec

from dsdlkit.formats.classes import unique_names
from dsdlkit.formats.model import Attributes, Category, Colour
from dsdlkit.language import Domain
from dsdlkit.language.catalogue import panoptic_parents
from dsdlkit.text import printable

FORMAT_VERSION = 1
ENTRY_FILE = "dataset.yaml"


def read_classes(domain: Domain, settings: Mapping[str, Any]) -> tuple[Category, ...]:
    stated = settings.get("classes") or {}
    facts = [stated.get(label) or {} for label in domain.classes]
    short = [f.get("name", part) for f, part in zip(facts, domain.last_parts, strict=True)]
    uses = Counter(short)
    names = unique_names(
        name if uses[name] == 1 else label
        for name, label in zip(short, domain.classes, strict=True)
    )
    kinds = dict.fromkeys(domain.things, True) | dict.fromkeys(domain.stuff, False)
    return tuple(
        Category(
            name,
            int(known["id"]) if "id" in known else None,  # The schema takes 7.0 for an integer.
            kinds.get(index, known.get("thing")),
            known.get("supercategory", _without_kind(label).rpartition(".")[0] or None),
            msgspec.convert(known["color"], Colour, strict=False) if "color" in known else None,
            known.get("scored", True),
            known.get("placeholder", False),
            label,
            known.get("attributes", {}),
        )
        for index, (name, label, known) in enumerate(
            zip(names, domain.classes, facts, strict=True), 1
        )
    )


def _without_kind(label: str) -> str:
    root, dot, rest = label.partition(".")
    return rest if dot and rest.strip(".") == rest != "" and root in panoptic_parents() else label


def domain_labels(classes: Sequence[Category], *, panoptic: bool) -> list[str]:
    """Each class's name in the domain. Only in a panoptic one do things and stuff get a parent."""
    things, stuff = panoptic_parents()

    def label(category: Category) -> str:
        # A dot in a source's name would read as a parent.
        safe = printable(category.name).strip().replace(".", "_") or "_"
        name = _without_kind(category.label) if category.label else safe
        return f"{stuff if category.thing is False else things}.{name}" if panoptic else name

    return unique_names(map(label, classes))


def class_facts(classes: Sequence[Category], labels: list[str], *, panoptic: bool) -> Attributes:
    """`meta.dsdlkit.classes`: what the labels alone do not say."""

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

    pairs = (
        (label, facts(category, label)) for category, label in zip(classes, labels, strict=True)
    )
    return {label: stated for label, stated in pairs if stated}
