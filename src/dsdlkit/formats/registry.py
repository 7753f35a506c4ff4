"""The formats there are, how each is recognised, and the one way to open any of them."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, fields, replace
from functools import cache
from importlib import import_module
from os import PathLike
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Literal, NamedTuple

from dsdlkit.errors import DataError, LacksTaskError, UsageError
from dsdlkit.formats.read_faults import STRICT, ReadFaults
from dsdlkit.model.tasks import TASKS, Task
from dsdlkit.storage import listing_once, local_only
from dsdlkit.text import listing, suggest

if TYPE_CHECKING:
    from dsdlkit.model.dataset import Dataset


@dataclass(frozen=True, slots=True, kw_only=True)
class ReadOptions:
    """A field is named after its command-line option."""

    media_root: str | PathLike[str] | None = None
    """Where a DSDL dataset's media paths start, or the photos of Cityscapes, COCO or masks are."""
    import_dirs: Sequence[Path] = ()
    schemas: str | PathLike[str] | None = None
    """A folder of your own schemas, or of a set of them for each version."""
    image: str | None = None
    """The field to read, where a DSDL sample has several images. So for the next two."""
    label_map: str | None = None
    instance_map: str | None = None
    things: Sequence[str] | None = None
    """The countable classes, if the dataset does not say or is to be overruled."""
    void: int | Literal["none"] | None = None
    """The stored value of unlabelled pixels, where the format leaves it open."""
    binary: bool = False
    """255 in a label map is the only class."""
    class_list: str | PathLike[str] | Sequence[str] | None = None
    """A file, or the names: for `masks`, or for a set in VOC's or Cityscapes' layout."""
    masks: str | PathLike[str] | None = None
    """The folder of `masks`, where it has no usual name."""
    first_index: int | None = None
    """The stored value of the first line of a class list that has no numbers."""
    palette_indices: bool = False
    """A palette mask holds its indices, whatever its colours suggest."""
    crowds: Literal["keep", "objects"] | None = None
    """Whether COCO's `iscrowd` marks crowds, or only objects that were drawn with a brush."""
    box_only: Literal["skip", "fill"] | None = None
    """What becomes of an object that has a box and no mask."""
    follow_links: bool = True
    """Whether to read through a link that leaves the dataset. Not for content that is copied."""
    faults: ReadFaults | None = None
    """With this, a reader goes on past faults. It adds them here, or to their `Sample.faults`."""


@dataclass(frozen=True, slots=True)
class Format:
    """Its code is named, not imported, so that a command loads only the formats that it uses."""

    module: str
    """It has `locate(path, options) -> Path | None` and `read(request) -> Dataset`.

    Where the format has splits, it also has `splits(path, options)`, for what `locate` gave.
    """
    looked_for: str
    writer: str | None = None
    """A subclass of `Writer`, as `module:Class`."""
    options: tuple[str, ...] = ()
    """The fields of `ReadOptions` that it heeds, besides those that every format does."""
    resembles: tuple[str, ...] = ()
    """The formats that any dataset of this one seems to fit as well."""
    is_drawn: bool = False
    """Whether it holds only shapes, from which its reader paints any label map."""


class Request(NamedTuple):
    """What a reader is asked for. `path` is what its `locate` gave."""

    path: Path
    given: Path
    """What the user named, which may be a folder around `path`."""
    tasks: tuple[Task, ...]
    """The tasks that would do, best first. Empty if the user has not said."""
    split: str | None
    options: ReadOptions

    @property
    def faults(self) -> ReadFaults:
        return self.options.faults or STRICT

    def choose_task(
        self, offered: Sequence[Task], own: Task | None = None, file: Path | None = None
    ) -> Task:
        """`own` is the task that a dataset was made for, even if it can serve simpler ones."""
        has, file = f"this has annotations for {listing(offered)} segmentation", file or self.path
        if not self.tasks and not own and len(offered) > 1:
            raise UsageError(has, file=file, hint="pick one with --task")
        for task in self.tasks or [own or offered[0]]:
            if task in offered:
                return task
        raise LacksTaskError(f"{has}, not {' or '.join(self.tasks)}", file=file)


Wanted = Task | tuple[Task, ...] | Literal["richest"] | None
"""A task; several, best first; the most that a source has; or its only one."""

_ENTRY_POINTS = "dsdlkit.formats"
_INNER_LEVELS = 3  # As in images/ADE/training.
_OF_ALL = ("follow_links", "things", "box_only", "schemas", "faults")
_OF_FIELDS = ("image", "label_map", "instance_map")
_OF_MASKS = ("void", "binary", "class_list", "first_index", "palette_indices")


_BUILT_IN = {
    "dsdl": Format(
        "dsdlkit.formats.dsdl.reader",
        "a DSDL file, or a folder with dataset.yaml",
        "dsdlkit.formats.dsdl.writer:DsdlWriter",
        options=("media_root", "import_dirs", *_OF_FIELDS, "void", "binary"),
    ),
    "voc": Format(
        "dsdlkit.formats.voc",
        "a folder SegmentationClass",
        "dsdlkit.formats.voc:VocWriter",
        options=_OF_MASKS,
        resembles=("masks",),
    ),
    "cityscapes": Format(
        "dsdlkit.formats.cityscapes",
        "a folder gtFine",
        "dsdlkit.formats.cityscapes:CityscapesWriter",
        options=("media_root", "class_list"),
    ),
    "ade20k": Format("dsdlkit.formats.ade20k", "a folder images/ADE"),
    "ade150": Format(
        "dsdlkit.formats.ade150",
        "objectInfo150.txt beside a folder annotations",
        resembles=("masks",),
    ),
    "coco": Format(
        "dsdlkit.formats.coco.instances",
        "annotations/instances_SPLIT.json",
        "dsdlkit.formats.coco.instances:InstancesWriter",
        options=("media_root", "crowds"),
    ),
    "coco-panoptic": Format(
        "dsdlkit.formats.coco.panoptic",
        "annotations/panoptic_SPLIT.json",
        "dsdlkit.formats.coco.panoptic:PanopticWriter",
        options=("media_root",),
        resembles=("masks",),
    ),
    "yolo": Format(
        "dsdlkit.formats.yolo.reader",
        "data.yaml, or text files in a folder labels beside images",
        "dsdlkit.formats.yolo.writer:YoloWriter",
        options=("media_root", "class_list"),
    ),
    "labelme": Format(
        "dsdlkit.formats.labelme",
        "JSON files with `shapes`",
        options=("media_root", "class_list"),
        is_drawn=True,
    ),
    "cvat": Format(
        "dsdlkit.formats.cvat", "CVAT's annotations.xml", options=("media_root",), is_drawn=True
    ),
    "masks": Format(
        "dsdlkit.formats.masks.folder",
        "a folder masks, labels or annotations",
        "dsdlkit.formats.masks.folder:MasksWriter",
        options=("media_root", "masks", *_OF_MASKS),
    ),
}


@cache
def _added() -> dict[str, Format]:
    """The formats of other packages. None can take the name of one of ours."""
    from importlib.metadata import entry_points

    added = {}
    for entry in entry_points(group=_ENTRY_POINTS):
        try:
            added[entry.name] = entry.load()
            if not isinstance(added[entry.name], Format):
                raise TypeError("it is not a `dsdlkit.formats.Format`")
        except Exception as error:
            raise UsageError(
                f"the format `{entry.name}` cannot be loaded from {entry.value}: {error}",
                hint="repair or uninstall the package that adds it",
            ) from error
    return added


@dataclass(frozen=True)
class _Formats(Mapping[str, Format]):
    """Searching the installed packages is slow, so naming one of our own formats does not."""

    only_writable: bool = False

    def __getitem__(self, name: str) -> Format:
        found = _BUILT_IN.get(name) or _added()[name]
        if self.only_writable and not found.writer:
            raise KeyError(name)
        return found

    def __iter__(self) -> Iterator[str]:
        return (name for name in _BUILT_IN | _added() if name in self)

    def __len__(self) -> int:
        return sum(1 for _ in self)


FORMATS, WRITABLE = _Formats(), _Formats(only_writable=True)


def open_source(
    path: "str | os.PathLike[str] | Dataset",
    format: str | None = None,
    task: Wanted = None,
    split: str | None = None,
    options: ReadOptions | None = None,
) -> "Dataset":
    """One split of a dataset, for one task. Each need be named only where there is a choice."""
    return read_dataset(path, format, task, split, options).for_task(None)


def read_dataset(
    path: "str | os.PathLike[str] | Dataset",
    format: str | None,
    task: Wanted,
    split: str | None,
    options: ReadOptions | None,
    *,
    strict: bool = False,
) -> "Dataset":
    """Like `open_source`, but it may have no masks at all, or more than its task needs.

    With `strict`, an option that the format does not heed is refused.
    """
    from dsdlkit.model.dataset import Dataset

    options = options or ReadOptions()
    tasks = TASKS[::-1] if task == "richest" else (task,) if isinstance(task, str) else task or ()
    if isinstance(path, Dataset):
        if split or options != ReadOptions(things=options.things, box_only=options.box_only):
            raise UsageError("a dataset has been read already", hint="give such options to `load`")
        dataset = path
    else:
        given = local_only(path)
        name = format or format_of(given, options)
        if strict:
            refuse_idle_options(name, options)
        request = Request(_located(given, name, options), given, tasks, split, options)
        dataset = _read(name, request, is_guess=name != (format or "dsdl"))
    if tasks and task != "richest":
        fitting = (each for each in tasks if each == "semantic" or dataset.task != "semantic")
        dataset = dataset.as_task(next(fitting, tasks[0]))
    if dataset.refusal:
        return dataset
    return dataset.with_things(options.things).with_masks(options.box_only)


def _read(format: str, request: Request, *, is_guess: bool) -> "Dataset":
    from dsdlkit.language.spec import STANDARD, Spec

    dataset: Dataset = _reader(format).read(request)
    classes, origin, schemas = dataset.classes, dataset.origin, request.options.schemas
    if schemas is not None and format != "dsdl":
        # As DSDL it would have the standard version. Its maps have been read with their void.
        void = "none" if classes.void is None else classes.void
        classes = classes.but(spec=Spec.of(schemas, STANDARD.version), void=void)
    told = (f"Read as `{format}`, the one format that fits.",) * is_guess
    first = _BUILT_IN.get(origin.converted_from or format, FORMATS[format])
    is_drawn = origin.is_drawn or first.is_drawn
    origin = replace(origin, format=format, notes=told + origin.notes, is_drawn=is_drawn)
    return replace(dataset, classes=classes, origin=origin)


def splits_of(
    path: str | os.PathLike[str], format: str | None = None, options: ReadOptions | None = None
) -> list[str]:
    """The names that `split` takes, sorted. Empty for a source that is read without one."""
    given, options = local_only(path), options or ReadOptions()
    format = format or format_of(given, options)
    found, reader = _located(given, format, options), _reader(format)
    return sorted(reader.splits(found, options)) if hasattr(reader, "splits") else []


@listing_once()
def formats_of(path: str | os.PathLike[str], options: ReadOptions | None = None) -> list[str]:
    """Every format whose layout `path` has.

    What holds DSDL is that alone, unless that is only a conversion of the folder around it.
    """
    given, options = local_only(path), options or ReadOptions()
    _require(given)

    def fits(name: str) -> bool:
        try:
            return _reader(name).locate(given, options) is not None
        except UsageError:  # It holds several datasets of this format.
            return True
        except (DataError, OSError):  # A file that cannot be read is a sign of nothing.
            return False

    if options.masks is not None:
        return ["masks"]
    if fits("dsdl"):
        sources = _reader("dsdl").converted_inside(given)
        return ["dsdl", *(name for name in _BUILT_IN if name in sources and fits(name))]
    found = [name for name in FORMATS if name != "dsdl" and fits(name)]
    return [name for name in found if not any(name in FORMATS[each].resembles for each in found)]


def format_of(path: Path, options: ReadOptions | None = None) -> str:
    """The format to read `path` in, where the user has named none."""
    found = formats_of(path, options)
    if len(found) > 1:
        names = listing([f"`{name}`" for name in found], len(found))
        raise UsageError(f"this fits the formats {names}", file=path, hint="pick one with --from")
    if not found:
        raise UsageError(
            f"this {'folder' if path.is_dir() else 'file'} fits none of the formats "
            + listing(list(FORMATS), len(FORMATS)),
            file=path,
            hint=_around(path, list(FORMATS)) or "--from FORMAT tells what that one looks for",
        )
    return found[0]


def _require(path: Path) -> None:
    if not os.path.exists(path):  # noqa: PTH110 (unlike Path.exists, it never raises)
        raise UsageError("no such file or folder", file=path)


def _located(path: Path, format: str, options: ReadOptions) -> Path:
    reader = _reader(format)
    _require(path)
    found: Path | None = reader.locate(path, options)
    if found is None:
        raise UsageError(
            f"this is not a `{format}` dataset: looked for {FORMATS[format].looked_for}",
            file=path,
            hint=_what_it_seems(path, format),
        )
    return found


def refuse_idle_options(format: str, options: ReadOptions) -> None:
    heeded = *format_named(format).options, *_OF_ALL
    for field in fields(options):
        value = getattr(options, field.name)
        if field.name not in heeded and value is not field.default and value != []:
            raise UsageError(f"--{field.name.replace('_', '-')} does not apply to --from {format}")


def locate(path: Path, format: str) -> Path | None:
    """The file or folder at or below `path` that has the layout of `format`."""
    found: Path | None = _reader(format).locate(path, ReadOptions())
    return found


def _reader(format: str) -> ModuleType:
    return import_module(format_named(format).module)


def _what_it_seems(path: Path, format: str) -> str:
    if guesses := formats_of(path):
        return f"it seems to be `{guesses[0]}`: pass --from {guesses[0]}"
    if format == "masks":
        return "name the folder of masks with --masks, and that of the images with --media-root"
    others = f"nor does it look like any other of {listing(list(FORMATS), len(FORMATS))}"
    return _around(path, [format]) or others


def _around(path: Path, formats: Sequence[str]) -> str | None:
    for parent in path.resolve().parents[:_INNER_LEVELS]:
        # These would take any folder that has a dataset below it.
        for format in (name for name in formats if name not in ("dsdl", "labelme", "masks")):
            with suppress(UsageError, DataError, OSError):
                if locate(parent, format) == parent:
                    return f"it lies inside one: pass {parent}"
    return None


def format_named(name: str) -> Format:
    if name not in FORMATS:
        raise UsageError(f"there is no format `{name}`", hint=suggest(name, FORMATS))
    return FORMATS[name]
