"""ADE20K's 150-class scene parsing benchmark."""

from pathlib import Path

from dsdlkit.errors import DataError
from dsdlkit.formats.folders import IMAGE_SUFFIXES, Folder, choose_split, find_root, left_out
from dsdlkit.formats.masks.class_list import read_class_list
from dsdlkit.formats.registry import ReadOptions, Request
from dsdlkit.model.classes import Classes
from dsdlkit.model.dataset import Dataset, Origin
from dsdlkit.model.labels import VOID, Encoding, LabelTable
from dsdlkit.model.records import Listed
from dsdlkit.model.sample import Sample
from dsdlkit.storage import decode_text

_CLASS_LIST = "objectInfo150.txt"
_SCENE_LIST = "sceneCategories.txt"


def locate(path: Path, options: ReadOptions) -> Path | None:
    return find_root(path, _CLASS_LIST)


def splits(path: Path, options: ReadOptions) -> list[str]:
    return Folder(path).folders("annotations")


def read(request: Request) -> Dataset:
    root = Folder(request.path, request.options.follow_links)
    task = request.choose_task(["semantic"])
    split = choose_split(root.folders("annotations"), request.split, root.path)
    maps = root.by_stem(f"annotations/{split}", (".png",), request.faults)
    if not maps:
        raise DataError("no PNG map is in here", file=root.path / "annotations" / split)
    photos = root.by_stem(f"images/{split}", IMAGE_SUFFIXES, request.faults)
    bare = [name for name in photos if name not in maps]
    root.report_unpaired((photos[name] for name in bare), "map", request.faults)
    files = [root.media(_CLASS_LIST)]
    categories = files[0].decode(read_class_list).numbered_from(1).classes()
    classes = Classes.converted(categories, background=False, protocol="ade150")
    complaint = f"the value {{}} is not in {_CLASS_LIST}"
    encoding, scenes = Encoding(LabelTable({0: VOID} | classes.labels_by_id, complaint)), {}
    if _SCENE_LIST in root.files("", (".txt",)):
        files.append(root.media(_SCENE_LIST))
        scenes = files[-1].decode(_scenes)

    def sample(name: str) -> Sample:
        photo = root.media(photos.get(name, f"images/{split}/{name}.jpg"))
        facts = {"scene": scenes[name]} if name in scenes else {}
        return Sample(
            name, photo, root.media(maps[name]), image_id=name, attributes=facts, encoding=encoding
        )

    origin = Origin(
        location=str(root.path),
        split=split,
        notes=left_out(bare, "image", "with no map"),
        inputs=(root.path / "annotations",),
        files=tuple(files),
    )
    return Dataset(classes, Listed(list(map(sample, maps))), task, "map", origin)


def _scenes(data: bytes) -> dict[str, str]:
    rows = (line.split(maxsplit=1) for line in decode_text(data).splitlines())
    return {row[0]: row[1].strip() for row in rows if len(row) > 1}
