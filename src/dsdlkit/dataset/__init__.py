"""`dsdlkit.load`: a dataset of any format, here or at a URL."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

from dsdlkit.errors import DataError
from dsdlkit.findings import Rule
from dsdlkit.formats.registry import ReadOptions, read_dataset
from dsdlkit.model.annotations import Instances
from dsdlkit.model.classes import VoidOption
from dsdlkit.model.dataset import Dataset
from dsdlkit.model.tasks import Task
from dsdlkit.model.typed import FileRef, ImageRef, MapRef, Typed
from dsdlkit.parallel import collector_paused
from dsdlkit.storage import MediaRoot, local_only

__all__ = ["Dataset", "FileRef", "ImageRef", "Instances", "MapRef", "load", "read_instances"]

_Path = str | os.PathLike[str]


@collector_paused()
def load(
    path: _Path,
    format: str | None = None,
    *,
    split: str | None = None,
    task: Task | None = None,
    media_root: _Path | None = None,
    import_dirs: Sequence[_Path] = (),
    schemas: _Path | None = None,
    void: VoidOption = None,
    binary: bool = False,
    image: str | None = None,
    label_map: str | None = None,
    instance_map: str | None = None,
    things: Sequence[str] | None = None,
    box_only: Literal["skip", "fill"] | None = None,
    crowds: Literal["keep", "objects"] | None = None,
    class_list: _Path | Sequence[str] | None = None,
    masks: _Path | None = None,
    first_index: int | None = None,
    palette_indices: bool = False,
) -> Dataset:
    """Open one split. A sample is checked when it is asked for, and its media read on demand.

    `path` is a dataset's file or folder. One in DSDL may be at an fsspec URL. `task` is by default
    the richest that it has. The other arguments are the fields of `ReadOptions`.
    """
    if (given := MediaRoot(path)).is_local or format not in (None, "dsdl"):
        entry = local_only(given.location).absolute()
    else:
        from dsdlkit.dataset.fetching import fetch_description

        entry, folder = fetch_description(str(path))
        media_root = folder if media_root is None else media_root
    options = ReadOptions(
        media_root=None if media_root is None else _lasting(media_root),
        import_dirs=list(map(Path, import_dirs)),
        schemas=schemas,
        void=void,
        binary=binary,
        image=image,
        label_map=label_map,
        instance_map=instance_map,
        things=things,
        box_only=box_only,
        crowds=crowds,
        class_list=class_list,
        masks=None if masks is None else _lasting(masks),
        first_index=first_index,
        palette_indices=palette_indices,
    )
    try:
        dataset = read_dataset(entry, format, task or "richest", split, options, strict=True)
    except DataError as error:
        if error.code == Rule.BINARY_MASKS.code:
            error.hint = "pass binary=True if 255 is the foreground, or void=255 if it is void"
        raise
    return dataset if dataset.refusal and not task else dataset.for_task(None)


def read_instances(sample: Any) -> Instances:
    """`sample.read_instances()`, for a struct in which a field has taken that name."""
    return Typed.read_instances(sample)


def _lasting(location: _Path) -> _Path:
    """A folder that stays right when the working directory changes."""
    root = MediaRoot(location)
    return Path(root.location).absolute() if root.is_local else location
