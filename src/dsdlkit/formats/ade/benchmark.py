"""Read the 150-class scene parsing benchmark."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from dsdlkit.errors import DataError
from dsdlkit.formats.classes import indices_by_id
from dsdlkit.formats.folders import IMAGE_SUFFIXES, Folder, choose_split, choose_task, find_root
from dsdlkit.formats.masks.class_list import read_class_list
from dsdlkit.formats.model import Details, Media, Record, Source, void_for
from dsdlkit.formats.options import ReadOptions
from dsdlkit.formats.pixels import VOID, Column, Maps, look_up
from dsdlkit.formats.registry import Request
from dsdlkit.maps import decode_map
from dsdlkit.storage import decode_text

_CLASS_LIST = "objectInfo150.txt"
_SCENE_LIST = "sceneCategories.txt"


@dataclass(frozen=True, slots=True)
class BenchmarkRecord(Record):
    map: Media
    labels: dict[int, int]
    scene: str | None

    def read_maps(self) -> Maps:
        return Maps((self.map.decode(decode_map),), (self.map.name,), self._decode)

    def _decode(self, values: tuple[Column, ...], counts: Column) -> tuple[Column, Column]:
        complaint = f"the value {{}} is not in {_CLASS_LIST}"
        return look_up(values[0], self.labels, complaint), np.zeros_like(counts)

    def read_details(self, maps: Maps | None) -> Details:
        return Details({"scene": self.scene} if self.scene else {})


def locate(path: Path, options: ReadOptions) -> Path | None:
    return find_root(path, _CLASS_LIST)


def read(request: Request) -> Source:
    root = Folder(request.path, request.options.follow_links)
    task = choose_task(["semantic"], request.tasks, root.path)
    split = choose_split(root.folders("annotations"), request.split, root.path)
    maps = root.by_stem(f"annotations/{split}", (".png",))
    if not maps:
        raise DataError("no PNG map is in here", file=root.path / "annotations" / split)
    photos = root.by_stem(f"images/{split}", IMAGE_SUFFIXES)
    classes = root.media(_CLASS_LIST).decode(read_class_list).numbered_from(1).classes()
    labels = {0: VOID} | indices_by_id(classes)
    has_scenes = _SCENE_LIST in root.files("", (".txt",))
    scenes = root.media(_SCENE_LIST).decode(_scenes) if has_scenes else {}

    def record(key: str) -> BenchmarkRecord:
        photo = root.media(photos.get(key, f"images/{split}/{key}.jpg"))
        return BenchmarkRecord(
            key, photo, key, None, root.media(maps[key]), labels, scenes.get(key)
        )

    return Source(
        "ade150",
        str(root.path),
        task,
        "map",
        classes,
        [record(key) for key in maps],
        split,
        protocol="ade150",
        void=void_for(len(classes)),
        background=False,
        inputs=(root.path / "annotations",),
    )


def _scenes(data: bytes) -> dict[str, str]:
    rows = (line.split(maxsplit=1) for line in decode_text(data).splitlines())
    return {row[0]: row[1].strip() for row in rows if len(row) > 1}
