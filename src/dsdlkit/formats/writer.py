"""What every writer is, the folder that it fills, and how it owns up to what it cannot hold."""

import os
import re
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from itertools import count, zip_longest
from pathlib import Path
from posixpath import basename, splitext
from typing import Any, BinaryIO, ClassVar, Literal

import msgspec

from dsdlkit.errors import DataError
from dsdlkit.language import Slot
from dsdlkit.language.spec import Role
from dsdlkit.maps import encode_map
from dsdlkit.maps.arrays import Integers
from dsdlkit.model.annotations import Annotations
from dsdlkit.model.classes import Attributes, Category
from dsdlkit.model.dataset import Dataset
from dsdlkit.model.labels import LabelTable
from dsdlkit.model.media import Media
from dsdlkit.model.objects import Object
from dsdlkit.model.sample import Sample
from dsdlkit.model.structs import GONE, Stored
from dsdlkit.model.tasks import Form, Task

_UNSAFE = re.compile(r'[\x00-\x1f\x7f-\x9f:*?"<>|\ud800-\udfff\u2028\u2029]|^[.#\s]|[.\s]$')
_LONGEST_NAME_BYTES = 200
WITHOUT_PHOTOS = "to convert the annotations alone, pass --images none"
SKIP_INVALID = "to leave it out, pass --skip-invalid"


def safe_path(path: str) -> str:
    """A relative path that every file system takes, and that is hidden on none."""
    parts = [_UNSAFE.sub("_", part) for part in re.split(r"[/\\]", path) if part not in ("", ".")]
    return "/".join(map(_shortened, parts)) or "_"


def folder_name(split: str | None) -> str:
    return safe_path(split or "all").replace("/", "_")


def image_suffix(sample: Sample) -> str:
    return splitext(safe_path(sample.image.path))[1] if sample.image else ".jpg"


def image_name(sample: Sample, stem: str) -> str:
    """`stem`, with the end of the photo's own name, such as `_leftImg8bit.png`."""
    own, short = basename(safe_path(sample.image.path)) if sample.image else "", basename(stem)
    return stem + (own[len(short) :] if own.startswith(short) else image_suffix(sample))


def _shortened(name: str) -> str:
    stem, suffix = splitext(name)
    if len(name.encode()) <= _LONGEST_NAME_BYTES:
        return name
    return stem.encode()[: _LONGEST_NAME_BYTES - 20].decode(errors="ignore") + suffix[:5]


class WrittenTwiceError(DataError):
    """Two files of a dataset would have one name."""


@dataclass(frozen=True, slots=True)
class Output:
    """No name leads out of it. No file is opened again, since it may be a link to a photo."""

    folder: Path
    images: Literal["link", "copy", "none"]
    follow_links: bool
    _created: list[Path] = field(default_factory=list)

    @contextmanager
    def undone_on_error(self) -> Iterator[None]:
        self._created.clear()
        try:
            yield
        except DataError:
            while self._created:
                self._created.pop().unlink()
            raise

    def admit(self, file: Media) -> None:
        """Refuse a link that leaves its dataset, unless that was allowed or is checked anyway."""
        if file.follow_links and not self.follow_links:
            file.refuse_outside_link()

    @contextmanager
    def create(self, relative: str) -> Iterator[BinaryIO]:
        try:
            with (path := self._place(relative)).open("xb") as file:
                self._created.append(path)
                yield file
        except FileExistsError:
            raise WrittenTwiceError(f"two images would both be written as {relative}") from None

    def write(self, relative: str, data: bytes) -> None:
        with self.create(relative) as file:
            file.write(data)

    def write_map(self, stem: str, values: Integers, palette: Integers | None = None) -> str:
        """Gives the path, whose suffix depends on the range of the values."""
        data, suffix = encode_map(values, palette)
        self.write(stem + suffix, data)
        return stem + suffix

    def add_image(self, relative: str, image: Media | None) -> None:
        if image is None or self.images == "none":
            return
        if self.images == "link" and image.root and image.root.is_local:
            real = image.root.local_path(image.path, follow_links=image.follow_links)
            with suppress(OSError):  # Another file system, or one without hard links.
                os.link(real, path := self._place(relative))
                self._created.append(path)
                return
        self.write(relative, image.read())

    def keep(self, stem: str, file: Media | None) -> None:
        """Copy a file, if it is there, under `stem` and its own suffix."""
        if file and file.is_there:
            self.write(stem + splitext(safe_path(file.path))[1], file.read())

    def _place(self, relative: str) -> Path:
        path = self.folder / relative
        path.parent.mkdir(parents=True, exist_ok=True)
        return path


def write_list(file: BinaryIO, items: Iterable[Any]) -> None:
    """A JSON list with one item on each line, never held in memory."""
    separator = b"\n"
    file.write(b"[")
    for item in items:
        file.write(separator + msgspec.json.encode(item))
        separator = b",\n"
    file.write(b"\n]")


_OBJECT_FACTS = {
    "score": "scores",
    "area": "stored areas",
    "source_id": "annotation ids",
    "occluded": "occlusion flags",
    "hidden_rle": "masks of hidden pixels",
    "attributes": "objects' attributes",
}
_CLASS_FACTS = {
    "thing": "which classes are things",
    "supercategory": "the classes' supercategories",
    "color": "the classes' colours",
    "attributes": "the classes' attributes",
}


@dataclass
class Writer(ABC):
    """`write` runs in the workers, once for each sample, and `finish` runs once on the results."""

    dataset: Dataset
    """Without its samples."""
    form: Form
    output: Output
    splits: Sequence[str]
    """The names of all that are written into `output`, each by a writer of its own."""

    tasks: ClassVar[tuple[Task, ...]]
    """Those that it can write, best first. Empty for any."""
    forms: ClassVar[tuple[Form, ...]] = ("map",)
    splits_go: ClassVar[Literal["apart", "together", "pooled"]] = "apart"
    """Each in a folder of its own; in one, by the format's layout; or in one where they share the
    samples' files, which needs `write` to give its `stem`."""
    entry_file: ClassVar[str] = ""
    only_scored: ClassVar[bool] = False
    """Whether the format holds only the classes that are scored."""
    keeps_all: ClassVar[bool] = False
    """Whether it also writes what the source holds beyond the model."""
    keeps_namesakes: ClassVar[bool] = False
    """Whether it gives classes their `source_name`, which several may share."""
    may_alter: ClassVar[bool] = False
    """Whether `write` may change a sound sample of its own format, so that `fix` must `keep` it."""
    needs_boxes: ClassVar[bool] = False
    """Whether it gives every object a box and an area, which `fix` then lists."""

    def add(self, sample: Sample, stem: str) -> tuple[Counter[str], Any]:
        """Check and write a sample. Gives its losses, and its result if it was not left out."""
        read = Annotations(sample, self.dataset.classes)
        if not read.is_labelled:
            return Counter({"images left out for having no label map": 1}), None
        has_photo = self.output.images != "none"
        if has_photo and sample.image is None:
            raise sample.error("the sample names no image", WITHOUT_PHOTOS)
        photo = sample.image if has_photo else None
        if photo and photo.root:  # It is measured and then copied, from one read.
            read.sample = sample.but(image=(photo := replace(photo, content=photo.read())))
        read.check_size(photo.photo_size(read.stated_size) if photo else None)
        if self.dataset.task == "semantic" and read.maps:
            read.details.segments, read.details.parts = [], []
        if sample.stored and sample.stored.relabel:
            _rename_labels_in_attributes(read, sample.stored, sample.stored.relabel)
        result = self.write(read, stem)
        return +read.losses, result

    @classmethod
    def holds(cls, dataset: Dataset) -> bool:
        """Whether it can write all of a dataset that was read in its own format."""
        return not cls.tasks or dataset.task in cls.tasks

    def keep(self, sample: Sample, stem: str) -> Any:
        """Like `write`, for a sample that is to stay as it is, errors and all."""
        error = sample.faults[0]
        hint = f"{error.hint}; or, {SKIP_INVALID}" if error.hint else SKIP_INVALID
        raise DataError(error.message, file=error.file, line=error.line, hint=hint)

    @abstractmethod
    def write(self, read: Annotations, stem: str) -> Any:
        """Write a sample's own files, and give what the files that list all samples need.

        `stem` is a safe and unique path for them, without a suffix.
        """

    @abstractmethod
    def finish(self, results: Iterator[Any]) -> list[str]:
        """Write the remaining files. Gives what the format could not keep of the whole.

        The samples are written as `results` is read. What it leaves unread is written afterwards.
        """

    @property
    def class_count(self) -> int:
        """How many classes are written."""
        return len(self.dataset.classes)

    @property
    def origin(self) -> str:
        return self.dataset.origin.first_format

    @property
    def split(self) -> str:
        return folder_name(self.dataset.origin.split)

    @property
    def is_last_split(self) -> bool:
        """The one that writes the files which all share."""
        return self.split == self.splits[-1]

    def uncarried(self, *kept: str, ids: Iterable[int | None] = ()) -> list[str]:
        """The dataset's facts, but for those `kept`: fields of `Category`, and `info`.

        `ids` are the numbers that the classes were written under.
        """
        classes, origin = self.dataset.categories, self.dataset.origin
        has_new_ids = any(c.id not in (None, n) for c, n in zip_longest(classes, ids))
        facts = [("id", "the classes' ids", has_new_ids)]
        for fact, phrase in _CLASS_FACTS.items():
            facts.append((fact, phrase, any(getattr(c, fact) not in (None, {}) for c in classes)))
        facts += [
            ("scored", "which classes are scored", not all(c.scored for c in classes)),
            ("info", "the dataset's attributes", bool(origin.attributes)),
            ("meta", "`meta`", bool(origin.meta)),
        ]
        return [phrase for fact, phrase, is_there in facts if is_there and fact not in kept]


def _rename_labels_in_attributes(read: Annotations, stored: Stored, table: LabelTable) -> None:
    """An author's other `Label` fields are attributes by now, with the names of the old classes."""
    roles = stored.reader.roles
    of_objects = [kind.label for kind in roles.objects]  # An attribute may only share their key.
    if (domain := roles.domain) is None:
        return

    def change(slot: Slot, value: Any) -> Any:
        is_name = slot.kind == Role.LABEL and slot not in of_objects and isinstance(value, str)
        if not (is_name and (old := domain.index_of(value))):
            return value
        if (new := table.of_object(old)) > 0:
            return read.classes.categories[new - 1].label or read.classes[new - 1]
        read.losses["labels of removed classes left out of attributes"] += 1
        return GONE if slot.key is None else None

    def renamed(attributes: Attributes, scopes: Iterable[Slot]) -> Attributes:
        versions = (replace(stored, value=attributes).changed(s, (domain,), change) for s in scopes)
        return attributes | {k: v for e in versions for k, v in e.items() if v != attributes[k]}

    read.details.attributes = renamed(read.details.attributes, [roles.root])
    scopes = [label.scope for label in of_objects]
    read.objects = [
        each.but(attributes=renamed(each.attributes, scopes)) if each.attributes else each
        for each in read.objects
    ]


def source_name(category: Category) -> str:
    """The name that a namesake had before it was told apart, unless it has been renamed since."""
    shared = category.attributes.get("name")
    is_told_apart = isinstance(shared, str) and category.name.startswith(f"{shared} (".lstrip())
    return str(shared) if is_told_apart else category.name


def note_losses(read: Annotations, objects: Iterable[Object], *kept: str) -> None:
    """Count a sample's facts, but for those `kept`: fields of `Object`, `outlines` and `image`."""
    for each in objects:
        for fact, phrase in _OBJECT_FACTS.items():
            if fact not in kept and getattr(each, fact) not in (None, {}):
                read.losses[f"{phrase} left out"] += 1
    details = read.details
    read.losses["parts left out"] += len(details.parts)
    if "outlines" not in kept:
        read.losses["drawn outlines left out"] += len(details.outlines)
    if "image" not in kept:
        read.losses["images' attributes left out"] += len(details.attributes)


def assign_numbers(preferred: Iterable[int | None], allowed: range) -> list[int]:
    """Each preferred number that is allowed and still free, and else the lowest one unused."""
    wishes = [each if each is not None and each in allowed else None for each in preferred]
    unclaimed, wished = set(wishes), set(wishes)
    free = (number for number in count(allowed.start) if number not in wished)
    numbers = []
    for wish in wishes:
        numbers.append(wish if wish is not None and wish in unclaimed else next(free))
        unclaimed.discard(wish)
    return numbers
