"""Which fields of a sample type hold the image, the maps and the objects."""

from dataclasses import dataclass
from pathlib import Path

from dsdlkit.errors import UsageError
from dsdlkit.formats.folders import choose_task
from dsdlkit.formats.model import Task
from dsdlkit.language import Domain, Site
from dsdlkit.language.layout import RLE, require_label_map
from dsdlkit.text import listing

EXTENSION_LISTS = {"segments": "Segment", "parts": "Part", "outlines": "Outline"}
_MASK_KINDS = ("Polygon", RLE, "RlePolygon")
_FILE_KINDS = ("Image", "LabelMap", "InstanceMap", "Video", "PointCloud", "Audio", "Loc")


@dataclass(frozen=True, slots=True)
class Roles:
    task: Task
    domain: Domain
    image: Site | None
    label_map: Site | None
    instance_map: Site | None
    labels: list[Site]
    """The label of each kind of object that has a polygon or an RLE."""
    object_maps: list[Site]
    """Label maps in a list: one map per instance, holding 0 and its class."""
    extensions: list[str]
    """Those of `EXTENSION_LISTS` that the sample has."""
    has_instances: bool
    unread: list[Site]
    """The fields that tell instances apart, where the task has no use for them."""
    other_files: list[Site]


def find_roles(root: Site, wanted: tuple[Task, ...], chosen: str | None, path: Path) -> Roles:
    extensions = [site.key for site in root.children if site.key and _is_extension(site)]
    label_map = _label_map(root, chosen, path)
    instance_map = _instance_map(root, label_map, path)
    labels = [] if instance_map else _object_labels(root, extensions, label_map)
    object_maps = [] if label_map or labels else root.find("LabelMap")
    objects = labels + object_maps
    has_instances = bool(instance_map or objects)
    if not (label_map or objects):
        raise UsageError(
            "the samples have no masks with classes: no LabelMap, and no Label with a Polygon",
            file=path,
        )
    sites = [label_map, *objects] if label_map else objects
    one_domain = len({site.domain for site in sites}) == 1
    offered: list[Task] = ["semantic", "instance"] if has_instances else ["semantic"]
    own = offered[-1]
    if has_instances and one_domain:
        offered.append("panoptic")
        if label_map and label_map.domain and label_map.domain.is_panoptic:
            own = "panoptic"
    task = choose_task(offered, wanted, path, own)
    unread = []
    if task == "semantic" and label_map:
        lists = (label.scope.parent for label in labels)
        unread = [*root.own("InstanceMap"), *(s for s in lists if s and s.scope is root)]
        instance_map, labels = None, []
    elif not one_domain:
        label_map = None
    used = [site for site in (label_map, *labels, *object_maps) if site]
    image = next(iter(root.own("Image")), None)
    known = [*used, image, *root.own("InstanceMap")]
    return Roles(
        task,
        _only_domain(used, path),
        image,
        label_map,
        instance_map,
        labels,
        object_maps,
        extensions,
        has_instances,
        unread,
        [site for site in root.walk() if site.kind in _FILE_KINDS and site not in known],
    )


def _is_extension(site: Site) -> bool:
    return site.kind == "List" and str(site.children[0].type) == EXTENSION_LISTS.get(site.key or "")


def _label_map(root: Site, chosen: str | None, path: Path) -> Site | None:
    require_label_map(root, chosen)
    candidates = root.own("LabelMap")
    named = [site for site in candidates if chosen in (site.name, site.key)] if chosen else []
    if len(named or candidates) > 1:
        raise UsageError(
            f"the samples have the label maps {_names(candidates)}",
            file=path,
            hint="pick one with --label-map",
        )
    return next(iter(named or candidates), None)


def _instance_map(root: Site, label_map: Site | None, path: Path) -> Site | None:
    candidates = root.own("InstanceMap") if label_map else []
    if len(candidates) < 2:
        return next(iter(candidates), None)
    if label_map and (beside := label_map.sibling("InstanceMap")):
        return beside
    raise UsageError(f"the samples have several instance maps: {_names(candidates)}", file=path)


def _object_labels(root: Site, extensions: list[str], label_map: Site | None) -> list[Site]:
    masks = (site for site in root.walk() if site.kind in _MASK_KINDS)
    scopes = dict.fromkeys(s.scope for s in masks if not s.steps or s.steps[0] not in extensions)
    domain = label_map.domain if label_map else None
    found = []
    for scope in scopes:
        # In `List[Polygon]`, the label is outside the list.
        labels = (scope.parent if scope.kind == "Polygon" and scope.parent else scope).own("Label")
        found += sorted(labels, key=lambda label: label.domain is not domain)[:1]
    return list(dict.fromkeys(found))


def _only_domain(sites: list[Site], path: Path) -> Domain:
    domain = sites[0].domain
    if domain is None or any(site.domain is not domain for site in sites):
        raise UsageError(f"the classes of {_names(sites)} are not from one domain", file=path)
    return domain


def _names(sites: list[Site]) -> str:
    return listing([f"`{site.name}`" for site in sites])
