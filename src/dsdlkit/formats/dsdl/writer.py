"""Write a self-contained folder whose entry is dataset.yaml: format version 1, or an own struct."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import msgspec
import yaml

from dsdlkit.errors import DataError, UsageError
from dsdlkit.formats.dsdl.reader import ENTRY_FILE
from dsdlkit.formats.writer import Writer, WrittenTwiceError, image_name, write_list
from dsdlkit.language import Slot
from dsdlkit.language.documents import definitions_text
from dsdlkit.language.spec import STANDARD, Role
from dsdlkit.maps import encode_map
from dsdlkit.model.annotations import LOST_GROUND, Annotations
from dsdlkit.model.classes import Attributes, void_for
from dsdlkit.model.media import Media
from dsdlkit.model.sample import Sample
from dsdlkit.model.standard import Standard
from dsdlkit.model.structs import Stored, is_locator
from dsdlkit.storage import relative_path

FORMAT_VERSION = 1
_DOMAIN = "Classes"
_SAMPLES = "samples.json"
_GLOBAL_INFO = "global-info.json"
_DOMAINS, _STRUCTS = "defs/classes", "defs/sample"


@dataclass
class DsdlWriter(Writer):
    """Writes the standard struct for the task and form."""

    tasks = ()
    forms = ("map", "polygon")
    entry_file = ENTRY_FILE

    def __post_init__(self) -> None:
        classes, task = self.dataset.classes, self.dataset.task
        # Cityscapes' AP depends on the void pixels, which only the panoptic polygon form holds.
        is_traced = task == "instance" and (self.dataset.form, self.form) == ("map", "polygon")
        if is_traced and classes.protocol == "cityscapes":
            task = "panoptic"
        self.dataset = replace(self.dataset, task=task)
        # The standard struct has the standard version, so the set of that version will judge it.
        spec = classes.spec if STANDARD.version in classes.spec.versions else STANDARD
        classes = classes.but(void=void_for(len(classes)), spec=spec)
        self.standard = Standard(classes, task, self.form)

    def write(self, read: Annotations, stem: str) -> msgspec.Raw:
        def place(field: str) -> str:
            path = f"{field.removesuffix('_map')}/{stem}"
            return self.output.write_map(path, self.standard.plane(field, read))

        self.output.add_image(image := f"images/{image_name(read.sample, stem)}", read.sample.image)
        return msgspec.Raw(msgspec.json.encode(self.standard.value(read, image, place)))

    def finish(self, results: Iterator[Any]) -> list[str]:
        standard, origin = self.standard, self.dataset.origin
        (labels, facts), classes = standard.domain, standard.classes
        has_background = classes.background or not standard.map_fields
        source = {"format": self.origin, "split": origin.split, "attributes": origin.attributes}
        settings = {
            "format_version": FORMAT_VERSION,
            "void": classes.void,
            "background": None if has_background else False,
            "protocol": classes.protocol,
            "source": _present(source),
            "classes": facts,
        }
        # A copy, so that the dataset means the same to other readers and to later releases.
        self.output.write(f"{_STRUCTS}.yaml", standard.library.read_bytes().partition(b"\n")[2])
        data = {"sample-type": f"{standard.struct_name}[cdom={_DOMAIN}]"}
        domains = {_DOMAIN: {"$def": "class_domain", "classes": labels}}
        self._write_entry(results, STANDARD.version, [_STRUCTS], domains, data, _present(settings))
        return []

    def _write_library(self, name: str, version: str, definitions: Attributes) -> None:
        struct, head = self.dataset.struct, _as_yaml({"$dsdl-version": version}, flow=False)
        text = definitions_text(definitions, struct.comments if struct else None)
        self.output.write(f"{name}.yaml", head + text.encode())

    def _write_entry(
        self,
        samples: Iterator[Any],
        version: str,
        libraries: list[str],
        domains: Attributes,
        data: Attributes,
        settings: Attributes,
    ) -> None:
        with self.output.create(_SAMPLES) as file:
            file.write(b'{"samples": ')
            write_list(file, samples)
            file.write(b"}\n")
        self._write_library(_DOMAINS, version, domains)
        entry = {
            "$dsdl-version": version,
            "$import": [*libraries, _DOMAINS],
            "data": data | {"sample-path": _SAMPLES},
        }
        meta = self.dataset.origin.lasting_meta | ({"dsdlkit": settings} if settings else {})
        text = _as_yaml(entry, flow=False) + _as_yaml({"meta": meta}, flow=None)
        self.output.write(ENTRY_FILE, text)


class OwnStructWriter(DsdlWriter):
    """Writes each sample as its author did, and copies every file that it names."""

    keeps_all = True

    def __post_init__(self) -> None:
        assert self.dataset.struct is not None
        self.struct = self.dataset.struct

    def add(self, sample: Sample, stem: str) -> tuple[Counter[str], Any]:
        stored = sample.stored
        assert stored is not None
        value = stored.rewritten(self.struct, partial(self._place, stored))
        self._copy_hidden_files(stored, stored.reader.roles.root)
        if (name := stored.reader.roles.name) and name.value_in(value):
            value = value | {name.key: sample.name}  # Merging may have changed it.
        losses = sample.read_details(sample.read_maps()).losses if stored.relabel else Counter()
        losses[LOST_GROUND] += sample.labels is None and sample.ground > 0
        return +losses, msgspec.Raw(msgspec.json.encode(value))

    def keep(self, sample: Sample, stem: str) -> msgspec.Raw:
        stored = sample.stored
        assert stored is not None

        def place(slot: Slot, locator: Any) -> Any:
            is_file = is_locator(locator) and stored.reader.media(locator).is_there
            if is_file or (stored.changes(slot) and isinstance(locator, list)):
                with suppress(DataError, AttributeError, TypeError):
                    return self._place(stored, slot, locator)
            return self._place(replace(stored, relabel=None), slot, locator) if is_file else locator

        value = stored.changed(root := stored.reader.roles.root, (), place)
        with suppress(AttributeError, TypeError):  # The sample may have any shape.
            self._copy_hidden_files(stored, root)
        return msgspec.Raw(msgspec.json.encode(value))

    def _copy_hidden_files(self, stored: Stored, root: Slot) -> None:
        for file in stored.hidden_files(root):
            _refuse_our_names(path := relative_path(file.path), file)
            with suppress(WrittenTwiceError):
                self.output.admit(file)
                self.output.write(path, file.read())

    def _place(self, stored: Stored, slot: Slot, locator: Any) -> Any:
        file, is_changed = stored.reader.media(locator), stored.changes(slot)
        plane = partial(stored.plane, slot, locator, self.dataset.classes)
        if file.is_array:
            return plane().tolist() if is_changed else locator
        if slot.kind == Role.IMAGE and self.output.images == "none" and not stored.folder:
            return locator
        path, content = stored.folder + relative_path(file.path), None
        if slot.kind != Role.IMAGE or self.output.images != "none":
            self.output.admit(file)
        if is_changed:
            content, suffix = encode_map(plane())
            if stored.has_other_use(slot, locator):
                path += (".ids" if slot.kind == Role.INSTANCE_MAP else ".labels") + suffix
            path += suffix * (not path.lower().endswith(suffix))
        _refuse_our_names(path, file)
        try:
            if slot.kind == Role.IMAGE:
                self.output.add_image(path, file)
            else:
                self.output.write(path, content or file.read())
        except WrittenTwiceError:  # Several samples may name one file, but must agree on it.
            begun = (self.output.folder / path).read_bytes() if stored.relabel else b""
            if begun and not (content or file.read()).startswith(begun):
                raise
        return locator | {"$loc": path} if isinstance(locator, dict) else path

    def finish(self, results: Iterator[Any]) -> list[str]:
        struct, split = self.struct, self.dataset.origin.split
        version, data = struct.header["$dsdl-version"], dict(struct.header["data"])
        if struct.info and struct.info_root:
            self._copy_hidden_files(struct.info, struct.info_root)
            info = {"global-info": struct.global_info(self._place)}
            self.output.write(_GLOBAL_INFO, msgspec.json.format(msgspec.json.encode(info)))
            data["global-info-path"] = _GLOBAL_INFO
        structs = {
            key: body for key, body in struct.definitions.items() if body["$def"] == "struct"
        }
        domains = {key: body for key, body in struct.definitions.items() if key not in structs}
        libraries = [*struct.imports, *[_STRUCTS] * bool(structs)]
        if structs:
            self._write_library(_STRUCTS, version, structs)
        source = {"source": {**struct.settings.get("source", {}), "split": split}} if split else {}
        self._write_entry(results, version, libraries, domains, data, struct.settings | source)
        return []


def _refuse_our_names(path: str, file: Media) -> None:
    ours = ENTRY_FILE, _SAMPLES, _GLOBAL_INFO, f"{_DOMAINS}.yaml", f"{_STRUCTS}.yaml"
    if path.casefold() in ours:
        message = "a sample names this file, but the copy has a file of its own by that name"
        raise UsageError(message, file=file.name, hint="rename it")


def _present(fields: Attributes) -> Attributes:
    return {key: value for key, value in fields.items() if value is not None and value != {}}


def _as_yaml(value: Attributes, flow: bool | None) -> bytes:
    plain = msgspec.json.decode(msgspec.json.encode(value))  # No tuples, and nothing to alias.
    text: str = yaml.dump(
        plain,
        Dumper=yaml.CSafeDumper,
        default_flow_style=flow,
        sort_keys=False,
        allow_unicode=True,
        width=2**20,
    )
    return text.encode()
