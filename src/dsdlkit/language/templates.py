"""Which template a sample type conforms to."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from dsdlkit.errors import UsageError
from dsdlkit.findings import Rule
from dsdlkit.language.description import Description
from dsdlkit.language.faults import Fault, Place, dotted
from dsdlkit.language.spec import STANDARD, Spec
from dsdlkit.language.types import ANY, Slot
from dsdlkit.text import listing, suggest
from dsdlkit_generator.model import Node, reachable

_Leaf = tuple[tuple[str | None, ...], str]


@dataclass(frozen=True, slots=True)
class Conformance:
    struct: str
    task: str
    form: str
    exact: bool
    """False if the template's fields are there by type, but renamed, nested or optional."""


def conformance(sample: Slot) -> Conformance | None:
    """The sample's own template, or else the one with the most fields that it has them all."""
    spec = sample.type.spec
    required = {(slot.steps, slot.kind) for slot in sample.walk() if not slot.optional}

    def rank(template: Node) -> tuple[bool, int, bool, bool]:
        is_named, size = template.name == str(sample.type), len(list(_leaves(spec, template)))
        return template is sample.schema, size, is_panoptic(template), is_named

    fitting = [root for root in templates_of(spec) if not _shortfall(sample, root)]
    if not (ranked := sorted(fitting, key=rank, reverse=True)):
        return None
    # A template that states no task has that of the fields in it.
    facts = next((each for each in map(_facts, ranked) if "task" in each), {})
    exact = required.issuperset(_leaves(spec, ranked[0]))
    return Conformance(str(ranked[0].name), facts.get("task", ""), facts.get("form", ""), exact)


def is_named_panoptic(sample: Slot) -> bool:
    """Whether the sample's struct has the name of a panoptic template."""
    return any(map(is_panoptic, _namesakes(sample)))


def templates_named(name: str, *sets: Spec) -> list[Node]:
    """By the name that imports one, or that of its struct, which two forms may share."""
    known = [
        (each, root)
        for spec in sets
        for library, root in spec.libraries.items()
        for each in (library, str(root.name))
    ]
    if found := dict.fromkeys(root for each, root in known if each == name):
        return list(found)
    names = list(dict.fromkeys(root.library_name for spec in sets for root in templates_of(spec)))
    hint = suggest(name, dict(known)) or f"there are {listing(names, most=12)}"
    raise UsageError(f"there is no template `{name}`", hint=hint)


def template_faults(description: Description, required: str | None) -> list[Fault]:
    """Where the samples are not of the `required` template, or only have the name of one."""
    if description.sample_type is None:
        return []
    sample, spec, faults = Slot.of(description.sample_type), description.spec, []
    place = Place(description.path, ("data", "sample-type"))
    if required:
        try:
            lack = _least(_shortfall(sample, each) for each in templates_named(required, spec))
        except UsageError:
            lack = f"there is no such template among {spec}, which their version chooses"
        if lack:
            message = f"the samples are not of the template `{required}`: {lack}"
            faults.append(Fault(Rule.WRONG_TEMPLATE, message, place))
    is_whole = all(slot.type != ANY for slot in sample.walk())
    lack = _least(_shortfall(sample, each, any_domain=True) for each in _namesakes(sample))
    if lack and is_whole and not faults:
        message = f"`{sample.type}` is the name of a template, but not of these samples: {lack}"
        faults.append(Fault(Rule.MISLEADING_NAME, message, place, "give the struct another name"))
    return faults


def _least(shortfalls: Iterator[str]) -> str:
    return min(shortfalls, key=len, default="")


def templates_of(spec: Spec) -> list[Node]:
    """The structs that are meant for a whole sample: those with a task, and anyone's own."""
    roots = dict.fromkeys(spec.libraries.values())
    own = [root for root in roots if root.file not in STANDARD.schemas]
    held = set(reachable(*(item.node for root in own for item in root.properties)))
    return [root for root in roots if "task" in root.dsdl or (root in own and root not in held)]


def _namesakes(sample: Slot) -> list[Node]:
    return [each for each in templates_of(sample.type.spec) if each.name == str(sample.type)]


def is_panoptic(template: Node) -> bool:
    return _facts(template).get("task") == "panoptic"


def _facts(template: Node) -> dict[str, str]:
    """Its `x-dsdl`, over that of the templates that it extends."""
    return {key: value for part in template.parts for key, value in part.dsdl.items()}


def _shortfall(sample: Slot, template: Node, *, any_domain: bool = False) -> str:
    """Why the samples do not conform to a template. Empty if they do."""
    spec, slots = sample.type.spec, list(sample.walk())
    spare, missing = Counter(_by_type((slot.steps, slot.kind)) for slot in slots), []
    for leaf in _leaves(spec, template):
        spare[_by_type(leaf)] -= 1
        if spare[_by_type(leaf)] < 0:
            missing.append(f"`{dotted(leaf[0])}`")
    if missing:
        return f"they have no field like its {listing(missing)}"
    has_kinds = any_domain or any(slot.domain.is_panoptic for slot in slots if slot.domain)
    if is_panoptic(template) and not has_kinds:
        return "their classes are not under `{}` and `{}`".format(*spec.parents)
    # Fields of the right types are not enough for a schema that may also constrain their values.
    if not (spec.is_standard(template) or template in sample.schema.parts):
        return f"its constraints hold only for the struct that `{template.library_name}` imports"
    return ""


def _by_type(leaf: _Leaf) -> tuple[int, str]:
    """A field's role and how many lists it is in, which is all that is left without names."""
    return leaf[0].count(None), leaf[1]


def _leaves(
    spec: Spec, node: Node, steps: tuple[str | None, ...] = (), around: tuple[Node, ...] = ()
) -> Iterator[_Leaf]:
    inner = (*around, node.meant)
    if node.field_type:
        yield steps, spec.roles[str(node.field_type.title)]
    elif node.form == "array" and node.meant not in around:
        yield from _leaves(spec, node.rest, (*steps, None), inner)
    elif node.is_record and node.meant not in around:
        for item in node.properties:
            if item.required:
                yield from _leaves(spec, item.node, (*steps, item.name), inner)
