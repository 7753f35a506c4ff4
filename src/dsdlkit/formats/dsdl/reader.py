"""Read any valid DSDL dataset, whoever wrote it."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path

from dsdlkit.errors import DataError, UsageError
from dsdlkit.formats.folders import choose_split
from dsdlkit.formats.parsing import ends_of, is_yolo_config
from dsdlkit.formats.registry import ReadOptions, Request
from dsdlkit.language import Description, Samples, Slot, read_description, translate
from dsdlkit.language.discovery import entry_file as only_entry_file
from dsdlkit.language.discovery import entry_files
from dsdlkit.language.faults import Fault
from dsdlkit.language.roles import Choices, Roles
from dsdlkit.language.samples import global_info
from dsdlkit.language.translation import validators_of
from dsdlkit.model.classes import Attributes, Classes, relabelling
from dsdlkit.model.dataset import Dataset, Origin
from dsdlkit.model.labels import surveyed
from dsdlkit.model.maps import distinct_values
from dsdlkit.model.structs import Stored, Struct, StructReader, StructRecords
from dsdlkit.model.tasks import Task
from dsdlkit.storage import MediaRoot, read_file

ENTRY_FILE = "dataset.yaml"
_SOURCE = re.compile(rb"\n +source:[\s{]+format: ([a-z0-9-]+)")
_MOST_UNREADABLE_MAPS = 20


def locate(path: Path, options: ReadOptions) -> Path | None:
    if path.is_dir():
        try:
            entry_files(path)
        except UsageError:
            return None
        return path
    suffix = path.suffix.lower()
    is_dsdl = suffix in (".yaml", ".yml") or (
        suffix == ".json" and b"$dsdl-version" in ends_of(path)
    )
    return path if is_dsdl and not is_yolo_config(path) else None


def converted_inside(path: Path) -> set[str]:
    """The formats that a folder's DSDL was converted from, if all of it lies further down."""
    files = entry_files(path)
    if any(each.name != ENTRY_FILE or path in (each, each.parent) for each in files):
        return set()
    return {name.decode() for each in files for name in _SOURCE.findall(read_file(each))} - {"dsdl"}


def entry_file(path: Path, split: str | None) -> Path:
    """The file itself, or a folder's dataset: where it has several, the one for `split`."""
    by_split = _files_by_split(path)
    return by_split[choose_split(by_split, split, path)] if by_split else only_entry_file(path)


def splits(path: Path, options: ReadOptions) -> list[str]:
    return list(_files_by_split(path))


def _files_by_split(path: Path) -> dict[str, Path]:
    """Empty unless there are several, and their names tell them apart."""
    files = entry_files(path)
    by_split = {_split_of(file) or file.parent.name: file for file in files}
    return by_split if len(by_split) == len(files) > 1 else {}


def _split_of(file: Path) -> str | None:
    return None if file.name == ENTRY_FILE else file.stem


def read(request: Request) -> Dataset:
    file, options = entry_file(request.path, request.split), request.options
    description = read_description(file, options.import_dirs, options.schemas)
    samples = Samples.of(description, goes_on=request.faults.goes_on)
    dataset = dataset_of(description, samples, options, request.tasks[:1] == ("semantic",))
    inputs = *entry_files(request.path), *dataset.origin.inputs
    origin = replace(dataset.origin, split=request.split or dataset.origin.split, inputs=inputs)
    return replace(dataset, origin=origin)


def dataset_of(
    description: Description, samples: Samples, options: ReadOptions, semantic: bool = False
) -> Dataset:
    path, settings = description.path, description.settings
    choices = Choices(options.image, options.label_map, options.instance_map).over(settings)
    roles = Roles(Slot.of(samples.type), choices, semantic=semantic)
    domain = roles.domain or next((slot.domain for slot in roles.root.walk() if slot.domain), None)
    void = "none" if options.binary else options.void
    classes = Classes.of_domain(domain, settings, void) if domain else Classes(void="none")
    if options.binary and len(classes) > 1:
        raise UsageError(f"--binary is for one class, and there are {len(classes)}", file=path)
    root = MediaRoot(path.parent if options.media_root is None else options.media_root)
    root.require_root()
    encoding, relabel = classes.encoding(binary=options.binary), relabelling({1: 1})
    reader = StructReader(
        roles, encoding, root, options.follow_links, str(path), relabel if options.binary else None
    )
    if classes.assumes_void and roles.domain:
        table = surveyed(encoding.table, len(classes), _stored_values(samples, reader), str(path))
        reader = replace(reader, encoding=replace(encoding, table=table))
    if refusal := roles.refusal():
        refusal.file = str(path)
    task: Task = "instance" if roles.has_instances else "semantic"
    # Beside polygons, only the panoptic struct has a place for a label map.
    if (
        roles.has_instances
        and roles.label_map
        and (roles.objects or (domain and domain.is_panoptic))
    ):
        task = "panoptic"
    stated = {key: value for key, value in asdict(choices).items() if value}
    stated |= {} if void is None else {"void": classes.void}
    return Dataset(
        classes,
        StructRecords(samples, reader),
        task,
        "polygon" if roles.has_objects else "map",
        _origin(description, samples, roles),
        _struct(description, reader, settings | stated),
        refusal,
    )


def _origin(description: Description, samples: Samples, roles: Roles) -> Origin:
    source, folder = description.settings.get("source") or {}, description.spec.folder
    uncarried = [f"the files that `{slot.name}` names" for slot in roles.other_files]
    uncarried += (f"the files named in `{s.name}`" for s in roles.root.walk() if s.hides_files)
    uncarried += ["the global info"] * (description.global_info_type is not None)
    uncarried += ["the skeleton"] * bool(roles.domain and roles.domain.skeleton)
    return Origin(
        "dsdl",
        str(description.path),
        source.get("split") or _split_of(description.path),
        source.get("format"),
        source.get("attributes", {}),
        {key: value for key, value in description.meta.items() if key != "dsdlkit"},
        notes=(f"Read as DSDL under the schemas in {folder}.",) if folder else (),
        has_instances=roles.has_instances,
        uncarried=tuple(uncarried),
        inputs=(*description.sources, *samples.files),
        written_meta=description.written_meta,
    )


def _struct(description: Description, reader: StructReader, settings: Attributes) -> Struct:
    data, info_type = description.data, description.global_info_type
    types = {key: data[key] for key in ("sample-type", "global-info-type") if data.get(key)}
    header = {"$dsdl-version": description.content.get("$dsdl-version"), "data": types}
    bundled = {
        path: path.stem for path in description.libraries if description.spec.library_at(path)
    }
    own = (each for each in description.written.values() if each.place.file not in bundled)
    struct = Struct(
        reader.roles.root.type,
        reader.roles.domain,
        header,
        {each.key: each.body for each in own},
        settings,
        comments=description.comments,
        imports=tuple(bundled.values()),
    )
    if info_type is None:
        return struct
    translation, faults, value = translate(info_type), list[Fault](), None
    if found := global_info(description, translation.root, faults):
        value, place = found
        problems = validators_of(translation.model).validator(translation.root)(value)
        faults += (Fault.of_problem(problem, place) for problem in problems)
    description.require_sound(faults)
    info = Stored(value, reader, reader.relabel)
    return replace(struct, info_type=info_type, info=info, info_root=Slot.of(info_type))


def _stored_values(samples: Samples, reader: StructReader) -> Iterator[list[int]]:
    """The values in each label map. A description without its media still opens, and soon."""
    roles, unreadable = reader.roles, 0
    slots = [roles.label_map] if roles.label_map else roles.object_maps
    with suppress(DataError):
        for sample in samples if slots else ():
            for locator in (each for slot in slots for each in slot.values_in(sample)):
                try:
                    yield distinct_values(reader.media(locator).plane())
                except DataError:
                    if (unreadable := unreadable + 1) > _MOST_UNREADABLE_MAPS:
                        return
