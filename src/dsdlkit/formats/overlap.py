"""A target may lie inside its source, as long as it harms and confuses nothing there."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from dsdlkit.errors import UsageError
from dsdlkit.formats.model import Record, Source
from dsdlkit.formats.options import ReadOptions
from dsdlkit.formats.pixels import Maps
from dsdlkit.storage import OutsideRootError

# Whatever a conversion writes holds one of these.
_SIGNS_OF_A_RESULT = ("dataset.yaml", "classes.txt", "ImageSets", "gtFine", "annotations/*.json")


def check_target(target: Path, given: Path, source: Source, options: ReadOptions) -> None:
    """Judge by what opening `given` has read. Each record's own files are judged as they come."""
    real = _real(target)
    named = (options.class_list, options.masks, options.media_root)
    paths = filter(os.path.exists, (each for each in named if isinstance(each, str | os.PathLike)))
    _refuse_to_hold(target, (given, source.location, *source.inputs, *paths))
    for folder in source.inputs:
        if real.is_relative_to(_real(folder)):
            raise UsageError(
                f"the target would be read as a part of the source, since it is in {folder}",
                file=target,
                hint="name a folder outside that one",
            )
    is_inner = real.is_relative_to(_real(given)) and real.is_dir() and any(real.iterdir())
    if is_inner and not any(any(real.glob(sign)) for sign in _SIGNS_OF_A_RESULT):
        raise UsageError(
            "this is a part of the source and no earlier result, so it is never replaced",
            file=target,
            hint="name a new folder",
        )


def check_record(target: Path, record: Record, maps: Maps | None) -> None:
    _refuse_to_hold(target, maps.files if maps else ())
    for file in filter(None, (record.image, *record.files())):
        with suppress(OutsideRootError):  # Whatever reads it reports that.
            _refuse_to_hold(target, [file.name])


def _refuse_to_hold(target: Path, paths: Iterable[str | os.PathLike[str]]) -> None:
    real = _real(target)
    for path in paths:
        # Replacing a folder destroys the links in it, as well as its files.
        link = _real(Path(path).parent) / Path(path).name
        if _real(path).is_relative_to(real) or (link.is_symlink() and link.is_relative_to(real)):
            raise UsageError(
                f"the target would replace {path}, which is a part of the source",
                file=target,
                hint="name a new folder",
            )


def _real(path: str | os.PathLike[str]) -> Path:
    """Unlike `Path.resolve`, this never raises."""
    return Path(os.path.realpath(path))
