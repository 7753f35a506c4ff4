"""What a user can tell a reader, beyond the format, task and split."""

from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Literal


@dataclass(frozen=True, slots=True, kw_only=True)
class ReadOptions:
    """A field is named after its command-line option. The last two are set by `convert`."""

    media_root: str | PathLike[str] | None = None
    """Where a DSDL dataset's media paths start, or the photos of Cityscapes, COCO or masks are."""
    import_dirs: Sequence[Path] = ()
    label_map: str | None = None
    """The field to read, where a DSDL sample has several label maps."""
    void: int | Literal["none"] | None = None
    """The stored value of unlabelled pixels, in `dsdl` and `masks`."""
    binary: bool = False
    """255 is the first class, in `dsdl` and `masks`."""
    class_list: str | PathLike[str] | Sequence[str] | None = None
    """The class list of `masks`, or of a set in VOC's layout: a file, or the names."""
    masks: str | PathLike[str] | None = None
    """The folder of `masks`, where it has no usual name."""
    first_index: int | None = None
    """The stored value of the first line of a class list that has no numbers."""
    follow_links: bool = True
    """Whether to read through a link that leaves the dataset. Not for content that is copied."""
    undeclared_keys: bool = False
    """Whether a DSDL sample's keys that its struct does not declare are read, as attributes."""
