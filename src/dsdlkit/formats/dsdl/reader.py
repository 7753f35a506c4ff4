"""Read any valid DSDL dataset that has masks, whoever wrote it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, overload

import msgspec

from dsdlkit.errors import DataError, UsageError
from dsdlkit.formats.binary import refuse_binary_masks
from dsdlkit.formats.dsdl.extraction import (
    leftovers,
    named,
    object_reader,
    take,
    take_extensions,
    take_size,
    values_at,
)
from dsdlkit.formats.dsdl.records import DsdlRecord, Meaning, StoredMap
from dsdlkit.formats.dsdl.roles import Roles, find_roles
from dsdlkit.formats.dsdl.settings import FORMAT_VERSION, read_classes
from dsdlkit.formats.folders import Folder, choose_split, keys_of
from dsdlkit.formats.model import Media, Source
from dsdlkit.formats.options import ReadOptions
from dsdlkit.formats.parsing import ends_of
from dsdlkit.formats.registry import Request
from dsdlkit.language import Description, Samples, Site, read_description
from dsdlkit.language.types import StructType, Type
from dsdlkit.language.void import Void
from dsdlkit.storage import MediaRoot
from dsdlkit_generated.support import FileRef, MapRef

ENTRY_FILE = "dataset.yaml"
_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,18}")


@dataclass(frozen=True)
class _Extractor:
    """Turns plain samples into records."""

    file: str
    root: Site
    roles: Roles
    meaning: Meaning
    media_root: MediaRoot
    follow_links: bool

    def __getstate__(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.__dataclass_fields__}

    @cached_property
    def _sites(self) -> tuple[Site | None, ...]:
        image = self.roles.image
        return (
            named(self.root, ["image_id"], ["Str", "Int", "UniqueID"]),
            named(self.root, ["attributes"], ["Dict"]),
            image.sibling("ImageShape") if image else None,
            _name_site(self.root, self.roles),
        )

    @cached_property
    def _object_readers(self) -> list[Any]:
        return [object_reader(label, self.roles.domain) for label in self.roles.labels]

    def __call__(self, key: str, sample: Any) -> DsdlRecord:
        roles, (id_site, attributes_site, size_site, name_site) = self.roles, self._sites
        try:
            details = take_extensions(sample, roles)
            entries = [entry for read in self._object_readers for entry in read(sample)]
        except DataError as error:
            raise DataError(f"image {key}: {error.message}", file=self.file) from None
        image, image_id = take(sample, roles.image), take(sample, id_site)
        if isinstance(image_id, str) and _INTEGER.fullmatch(image_id):
            image_id = int(image_id)
        take(sample, name_site)
        size, attributes = take_size(sample, size_site), take(sample, attributes_site) or {}
        label_map, instance_map = take(sample, roles.label_map), take(sample, roles.instance_map)
        object_maps = [m for site in roles.object_maps for m in values_at(sample, site.steps)]
        if roles.task == "semantic":
            details.segments, details.parts = [], []
            for site in self.root.own("InstanceMap"):
                take(sample, site)
        attributes = (leftovers(sample) if self.root.kind == "Struct" else {}) | attributes
        return DsdlRecord(
            key,
            None if image is None else self._media(FileRef.parse(image).path),
            image_id,
            size,
            self.file,
            self.meaning,
            None if label_map is None else self._map(label_map),
            None if instance_map is None else self._map(instance_map),
            roles.instance_map is not None,
            list(map(self._map, object_maps)),
            msgspec.json.encode(entries),
            msgspec.json.encode(details.segments),
            msgspec.json.encode((attributes, details.parts, details.outlines)),
        )

    def _media(self, path: str) -> Media:
        return Media(self.media_root, path, self.follow_links)

    def _map(self, value: Any) -> StoredMap:
        reference = MapRef.parse(value)
        return reference.rows or [] if reference.path is None else self._media(reference.path)


@dataclass(frozen=True)
class _Records(Sequence[DsdlRecord]):
    """Samples are decoded when asked for. A slice decodes none, and is cheap to send."""

    samples: Samples
    keys: list[str]
    extract: _Extractor

    def __len__(self) -> int:
        return len(self.keys)

    @overload
    def __getitem__(self, index: int) -> DsdlRecord: ...
    @overload
    def __getitem__(self, index: slice) -> "_Records": ...
    def __getitem__(self, index: int | slice) -> "DsdlRecord | _Records":
        if isinstance(index, slice):
            return _Records(self.samples[index], self.keys[index], self.extract)
        return self.extract(self.keys[index], self.samples[index])

    def __iter__(self) -> Iterator[DsdlRecord]:
        return map(self.extract, self.keys, self.samples)


def locate(path: Path, options: ReadOptions) -> Path | None:
    if path.is_dir():
        return path if _entry_files(Folder(path)) else None
    suffix = path.suffix.lower()
    is_dsdl = suffix in (".yaml", ".yml") or (
        suffix == ".json" and b"$dsdl-version" in ends_of(path)
    )
    return path if is_dsdl else None


def _entry_files(root: Folder) -> dict[str, str]:
    """Ours, or by split those of a published dataset: `set-val/val.yaml`."""
    if ENTRY_FILE in root.files("", (".yaml",)):
        return {"": ENTRY_FILE}
    splits = [name.removeprefix("set-") for name in root.folders() if name.startswith("set-")]
    paths = {split: f"set-{split}/{split}.yaml" for split in splits}
    return {split: path for split, path in paths.items() if (root.path / path).is_file()}


def read(request: Request) -> Source:
    path, options = request.path, request.options
    if path.is_dir():
        files = _entry_files(Folder(path))
        path /= files.get("") or files[choose_split(files, request.split, path)]
    description = read_description(path, options.import_dirs)
    settings = _settings(description)
    samples = Samples.of(description)
    root = Site.of(samples.type)
    roles = find_roles(root, request.tasks, options.label_map, path)
    if options.binary and len(roles.domain) > 1:
        raise UsageError(f"--binary is for one class, and there are {len(roles.domain)}", file=path)
    void = Void.of(len(roles.domain), settings, "none" if options.binary else options.void)
    extract = _Extractor(
        str(path),
        root,
        roles,
        Meaning(len(roles.domain), void, options.binary),
        MediaRoot(path.parent if options.media_root is None else options.media_root),
        options.follow_links,
    )
    records = _Records(samples, _keys(samples, root, roles), extract)
    if roles.label_map:
        refuse_binary_masks(void, (record.label_values() for record in records), str(path))
    origin = settings.get("source") or {}
    meta = {key: value for key, value in description.meta.items() if key != "dsdlkit"}
    uncarried = [f"the files that `{site.name}` names" for site in roles.other_files]
    return Source(
        "dsdl",
        str(path),
        roles.task,
        "polygon" if roles.labels or roles.object_maps else "map",
        read_classes(roles.domain, settings),
        records,
        request.split or origin.get("split") or (None if path.name == ENTRY_FILE else path.stem),
        settings.get("protocol"),
        void.value,
        background=settings.get("background", True) and void.value != 0,
        origin=origin.get("format"),
        attributes=origin.get("attributes", {}) | ({"meta": meta} if meta else {}),
        has_instances=roles.has_instances,
        uncarried=(*uncarried, *(["the global info"] if description.global_info_type else [])),
    )


def _settings(description: Description) -> dict[str, Any]:
    """A newer version is refused first, since whatever else seems wrong may be right in it."""
    settings = description.settings
    version = settings.get("format_version") if isinstance(settings, dict) else None
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise UsageError(
            f"this is in format version {version}, and this dsdlkit reads up to {FORMAT_VERSION}",
            file=description.path,
            hint="upgrade dsdlkit",
        )
    return settings


def _name_site(root: Site, roles: Roles) -> Site | None:
    """Only in our own structs is `name` known to be the image's."""
    return named(root, ["name"], ["Str"]) if roles.extensions else None


def _keys(samples: Samples, root: Site, roles: Roles) -> list[str]:
    """Decode only the fields that name a sample: its `name`, its image or else its label map."""
    sites = [site for site in (_name_site(root, roles), roles.image or roles.label_map) if site]
    heads = samples[:]
    heads.type = _only(samples.type, {site.steps[0] for site in sites if site.steps})
    paths = []
    for position, head in enumerate(heads):
        found = ((site, value) for site in sites for value in values_at(head, site.steps))
        site, value = next(found, (root, []))
        path = f"{value}.png" if site.kind == "Str" else MapRef.parse(value).path
        paths.append(str(position) if path is None else path)
    return keys_of(paths)


def _only(sample: Type, names: set[str | None]) -> Type:
    if not isinstance(sample, StructType) or not names:
        return sample
    return replace(sample, fields=tuple(field for field in sample.fields if field.name in names))
