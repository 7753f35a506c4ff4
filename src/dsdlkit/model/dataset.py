"""The dataset that every command takes, and the operations that give another."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Sized
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, partial
from itertools import chain, islice, tee
from math import inf, isclose
from operator import index as as_index
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, SupportsIndex, overload

import numpy as np

from dsdlkit.errors import DataError, LacksTaskError, UsageError
from dsdlkit.model.classes import Attributes, Category, Classes, relabelling
from dsdlkit.model.labels import BINARY_ARRAYS_HINT, Encoding, Held, LabelTable
from dsdlkit.model.maps import distinct_values
from dsdlkit.model.media import Media, reading_ahead
from dsdlkit.model.objects import as_json
from dsdlkit.model.records import Fetched, Joined, Listed, Part, Records
from dsdlkit.model.sample import Sample
from dsdlkit.model.tasks import TASKS, Form, Task
from dsdlkit.parallel import Workers
from dsdlkit.storage import MissingFileError
from dsdlkit.text import listing, plural

if TYPE_CHECKING:
    from dsdlkit.formats.saving import Conversion
    from dsdlkit.model.structs import Struct
    from dsdlkit.model.training import TrainingView, Transform
    from dsdlkit.model.typed import View

_PHOTOS_PER_TASK = 64
_MAPS_SURVEYED = 20


@dataclass(frozen=True, slots=True)
class Origin:
    """Where a dataset was read from, and what its source says of the whole."""

    format: str = "python"
    """The registry fills this in for any reader."""
    location: str | None = None
    """Its entry file, annotation file or root folder."""
    split: str | None = None
    converted_from: str | None = None
    """The format that a DSDL dataset had before."""
    attributes: Attributes = field(default_factory=dict)
    meta: Attributes = field(default_factory=dict)
    """A DSDL dataset's own `meta`, without our settings."""
    notes: tuple[str, ...] = ()
    """What the reader assumed or left out, for the user to see."""
    has_instances: bool = False
    """Whether the source tells instances apart, even if they were not read."""
    is_drawn: bool = False
    """Whether any label maps that it has were only painted from its shapes."""
    is_unlabelled: bool = False
    """Whether nobody annotated it, although its samples read as photos of nothing."""
    is_merged: bool = False
    has_lost_ids: bool = False
    """Whether its classes had ids, until they were joined or added to."""
    uncarried: tuple[str, ...] = ()
    """What it holds beyond this model, so that a conversion leaves it behind."""
    inputs: tuple[Path, ...] = ()
    """The files that describe it, and the folders that were searched for its annotations."""
    files: tuple[Media, ...] = ()
    """Those of its files whose content is in the classes or the attributes."""
    renamed: Mapping[str, str | None] = field(default_factory=dict)
    """What `remap` has made of the names that the source's own details still use."""
    written_meta: Attributes = field(default_factory=dict)
    """`meta`, with each scalar as its text."""

    @property
    def lasting_meta(self) -> Attributes:
        """`meta` for a copy, with text in place of a number that would change, as 1.10 does."""
        lasting: Attributes = _keeping_digits(self.meta, self.written_meta)
        return lasting

    @property
    def first_format(self) -> str:
        return self.converted_from or self.format

    @property
    def numbering(self) -> str:
        """The format whose numbers stand for its classes: its own, until they change."""
        is_as_read = self.format != "python" and not (self.renamed or self.has_lost_ids)
        return self.format if is_as_read else "dsdl"

    def noting(self, *notes: str) -> "Origin":
        return replace(self, notes=(*self.notes, *notes))


@dataclass(frozen=True, eq=False, repr=False)
class Dataset(Sequence[Any]):
    """Classes, and samples that are read when they are asked for.

    An item is a dataclass that is named after its struct. No operation reads or copies anything
    until its result is used.
    """

    classes: Classes
    records: Records
    """The same samples as `Sample`s, which is how every command takes them."""
    task: Task = "semantic"
    form: Form = "map"
    origin: Origin = field(default_factory=Origin)
    struct: "Struct | None" = None
    """The author's own types, for a dataset that was written in DSDL."""
    refusal: UsageError | None = None
    """Why its masks cannot be read, if it has none or does not say which they are."""

    @classmethod
    def from_samples(
        cls,
        classes: Sequence[str | Category],
        samples: Iterable[Any],
        *,
        task: Task | None = None,
        void: int | Literal["none"] | None = None,
    ) -> "Dataset":
        """A dataset of `Sample`s, or of items of another dataset with the same classes.

        `samples` may be a lazy sequence. A generator is run when the dataset is first used, into a
        temporary folder. The task is by default what the first sample is annotated for, or in a
        list what any is.
        """
        chosen = Classes.of(classes) if void is None else Classes.of(classes).but(void=void)
        if not chosen:
            raise UsageError("a dataset needs a class besides the background")
        is_list = isinstance(samples, list | tuple)
        is_sequence = hasattr(samples, "__getitem__") and isinstance(samples, Sized)
        given: Any = samples
        ahead, rest = tee(map(given.__getitem__, range(len(given))) if is_sequence else given)
        adopt = partial(_adopted, chosen, _encoding_for(chosen, ahead))
        del ahead  # Else it would keep every later sample.
        seen = list(map(adopt, rest if is_list else islice(rest, 1)))
        records: Records = Listed(seen)
        if not is_sequence:
            records = Fetched.spooled(chain(seen, map(adopt, rest)))
        elif not is_list:
            records = Fetched(partial(_item, adopt, given), range(len(given)))
        has_maps = any(each.instances for each in seen)
        has_objects = any(each.objects is not None for each in seen)
        own: Task = "instance" if has_maps or has_objects else "semantic"
        form: Form = "polygon" if has_objects and not has_maps else "map"
        has_stuff = any(each.thing is False for each in chosen.categories)
        if own == "instance" and (has_stuff or form == "polygon") and all(s.labels for s in seen):
            own = "panoptic"
        if task is None:
            return cls(chosen, records.map(partial(_fitting, own)), own, form)
        records = records.map(partial(_fitting, "instance"))
        return cls(chosen, records, "instance", form).for_task(task)

    def __len__(self) -> int:
        return len(self.records)

    @overload
    def __getitem__(self, index: SupportsIndex) -> Any: ...
    @overload
    def __getitem__(self, index: slice | Iterable[int]) -> "Dataset": ...
    def __getitem__(self, index: SupportsIndex | slice | Iterable[int]) -> Any:
        """One sample; or a dataset, for a slice, a list of positions or a flag for each sample."""
        if isinstance(index, slice):
            return replace(self, records=self.records.part(range(len(self))[index]))
        if not isinstance(index, Iterable) or getattr(index, "ndim", None) == 0:
            return self._view.sample(self.records.at(self._position(index)))
        wanted = np.asarray(list(index))
        if wanted.dtype == np.bool_ and len(wanted) != len(self):
            raise IndexError(f"there are {len(wanted):,} flags for {plural(len(self), 'sample')}")
        positions = wanted.nonzero()[0] if wanted.dtype == np.bool_ else wanted
        return replace(self, records=self.records.part(list(map(self._position, positions))))

    def _position(self, index: Any) -> int:
        if not -(count := len(self)) <= as_index(index) < count:
            raise IndexError(f"there is no sample {index} among {count:,}")
        return as_index(index) % count

    def __iter__(self) -> Iterator[Any]:
        return map(self._view.sample, self.records)

    def __repr__(self) -> str:
        kind = self.struct.sample_type if self.struct else f"{self.task} segmentation"
        source = f" from {self.path}" if self.path else ""
        return f"<Dataset of {plural(len(self), 'sample')} ({kind}){source}>"

    @cached_property
    def _view(self) -> "View":
        from dsdlkit.model.typed import View

        return View(self.classes, self.task, self.form, self.struct, self.refusal)

    @cached_property
    def heads(self) -> Sequence[Sample]:
        """Each sample's unique name, its image and its image id: all that pairing needs."""
        return self.records.heads()

    @property
    def categories(self) -> tuple[Category, ...]:
        """All that is known of each class: its full name, id, colour, and whether it is a thing."""
        return self.classes.categories

    @property
    def void(self) -> int | None:
        """The value in label maps that is never scored."""
        return self.classes.void

    @property
    def path(self) -> Path | None:
        return None if self.origin.location is None else Path(self.origin.location)

    @property
    def notes(self) -> tuple[str, ...]:
        """What its reader assumed or left out."""
        return self.origin.notes

    @property
    def meta(self) -> Attributes:
        settings = self.struct and self.struct.settings
        return self.origin.meta | ({"dsdlkit": settings} if settings else {})

    @cached_property
    def global_info(self) -> Any:
        return self._view.global_info()

    def for_task(self, task: Task | None) -> "Dataset":
        """With only the annotations that a task needs, by default its own. It must have masks."""
        if self.refusal:
            raise self.refusal
        dataset = self.as_task(task or self.task)
        if dataset.task != "semantic":
            return dataset
        return replace(dataset, records=self.records.map(Sample.semantic))

    def as_task(self, task: Task) -> "Dataset":
        """The same samples, to be used for another task. The author's struct is for its own."""
        if task not in TASKS:
            raise UsageError(f"there is no task `{task}`", hint=f"the tasks are {listing(TASKS)}")
        if task == self.task or self.refusal:
            return self
        if self.task == "semantic":
            message = f"this has annotations for semantic segmentation, not {task}"
            raise LacksTaskError(message, file=self.origin.location)
        return replace(
            self, task=task, form="map" if task == "semantic" else self.form, struct=None
        )

    def for_training(
        self, task: Task | None = None, transform: "Transform | None" = None
    ) -> "TrainingView":
        """Pairs of a photo and its target, which `transform` takes and gives.

        The task is by default semantic, but for a dataset that has only objects.
        """
        from dsdlkit.model.training import TrainingView

        has_only_objects = self.form == "polygon" and (
            self.task == "instance" or self.origin.is_drawn
        )
        dataset = self.for_task(task or ("instance" if has_only_objects else "semantic"))
        return TrainingView(dataset, transform, range(len(dataset)))

    def with_masks(self, box_only: Literal["skip", "fill"] | None) -> "Dataset":
        """With each object that has only a box left out, or given its box as a mask."""
        if box_only is None:
            return self
        return replace(
            self, records=self.records.map(partial(Sample.with_masks, box_only=box_only))
        )

    def filter(self, wanted: Callable[[Any], object]) -> "Dataset":
        """The samples for which `wanted` is true. It is called once for each, on first use."""

        def choose() -> list[int]:
            return [at for at, sample in enumerate(self) if wanted(sample)]

        return replace(self, records=Part(self.records, choose))

    def remap(self, targets: Mapping[str, str | None]) -> "Dataset":
        """With classes renamed, joined, or with None made void. Those not named stay."""
        return self.for_task(None).relabelled(*self.classes.remapped(targets))

    def scored_only(self) -> "Dataset":
        """With the classes that its benchmark does not score made void."""
        targets = {each.name: None for each in self.categories if not each.scored}
        return self.relabelled(*self.classes.remapped(targets), "unscored") if targets else self

    def with_things(self, things: Sequence[str] | None) -> "Dataset":
        """With the named classes as things, and all others as stuff."""
        if things is None:
            return self
        classes, struct = self.classes.with_things(things), self.struct
        # Under `stuff.`, a class could no longer have the instances that it has.
        is_kept = struct and struct.domain and not struct.domain.is_panoptic
        return replace(
            self, classes=classes, struct=struct.over(classes) if struct and is_kept else None
        )

    def relabelled(
        self, classes: Classes, table: LabelTable, removed: str = "removed"
    ) -> "Dataset":
        records = self.records.map(partial(Sample.relabelled, table=table, removed=removed))
        struct, origin = self.struct and self.struct.over(classes, table), self.origin
        if self.classes.protocol and not classes.protocol:
            note = f"These classes are no longer those of the protocol `{self.classes.protocol}`."
            origin = origin.noting(note)
        goals = (table.labels[label] for label in range(1, len(self.classes) + 1))
        now = dict(
            zip(self.classes, (classes[n - 1] if n > 0 else None for n in goals), strict=True)
        )
        renamed = {old: new for old, new in now.items() if new != old}
        renamed |= {first: old and now.get(old) for first, old in origin.renamed.items()}
        origin = replace(origin, renamed=renamed, has_lost_ids=_has_lost_ids([self], classes))
        return replace(self, classes=classes, records=records, struct=struct, origin=origin)

    def split(
        self, shares: Mapping[str, float], *, seed: int = 0, workers: Workers | int | None = None
    ) -> dict[str, "Dataset"]:
        """Deal the samples out by shares that add up to 1. Identical photos stay together.

        The result depends on the seed and the photos alone: not on their order, nor on the machine.
        """
        if not isinstance(shares, Mapping):
            raise UsageError('`split` takes named shares, as in {"train": 0.8, "val": 0.2}')
        if not (
            all(0 <= each <= 1 for each in shares.values()) and isclose(sum(shares.values()), 1)
        ):
            raise UsageError(f"the shares must add up to 1, with none below 0: {dict(shares)}")
        dealt = cache(partial(_dealt, self.records, dict(shares), seed, Workers.of(workers)))

        def part(name: str) -> Dataset:
            records = Part(self.records, lambda: dealt()[name])
            return replace(self, records=records, origin=replace(self.origin, split=name))

        return {name: part(name) for name in shares}

    def save(
        self,
        target: str | os.PathLike[str],
        format: str = "dsdl",
        *,
        task: Task | None = None,
        form: Form | None = None,
        images: Literal["copy", "link", "none"] = "copy",
        follow_links: bool = False,
        overwrite: bool = False,
        workers: Workers | int | None = None,
    ) -> "Conversion":
        """Write the folder `target`, whole or not at all. The options are those of `convert`.

        As DSDL, in its own task and form, it keeps its author's struct and fields.
        """
        from dsdlkit.formats.saving import Saving

        return Saving(
            target=Path(target),
            format=format,
            task=task,
            form=form,
            images=images,
            follow_links=follow_links,
            overwrite=overwrite,
            workers=Workers.of(workers),
        ).save([self])


def merge(datasets: Iterable[Dataset] | Mapping[Any, Dataset]) -> Dataset:
    """The samples of all, one after another. Classes are paired by name.

    The result has the simplest of their tasks, and their struct if they have the same fields.
    """
    parts = list(datasets.values() if isinstance(datasets, Mapping) else datasets)
    if not all(isinstance(each, Dataset) for each in parts):
        raise UsageError("`merge` takes a list of datasets", hint="open a path with `load`")
    parts = [each.for_task(None) for each in parts]
    if not parts:
        raise UsageError("there is nothing to merge")
    classes, tables = Classes.union([each.classes for each in parts])
    task = min((each.task for each in parts), key=TASKS.index)
    form: Form = "polygon" if all(each.form == "polygon" for each in parts) else "map"
    has_instances = any(each.task != "semantic" for each in parts)
    parts = [each if each.task == task else each.for_task(task) for each in parts]
    first, origins = parts[0].struct, [each.origin for each in parts]
    is_alike = all(first and each.struct and each.struct.shape == first.shape for each in parts)
    slots = first.slots if first else []
    # Each part's files move to a folder of its own, and hidden paths could not follow them.
    is_movable = not any(slot.hides_files for slot in slots)
    if any(slot.hides_classes for slot in slots):
        is_movable = is_movable and all(e.classes == classes[: len(e.classes)] for e in parts)
    struct = first.over(classes, tables[0]) if first and is_alike and is_movable else None
    infos = [each.struct.info.value if each.struct and each.struct.info else None for each in parts]
    is_one_info = all(info == infos[0] for info in infos) and len({e.classes for e in parts}) == 1
    has_lost_info = any(infos) and not (struct and is_one_info)

    def shared(fact: str) -> Any:
        values = [getattr(origin, fact) for origin in origins]
        return values[0] if values.count(values[0]) == len(values) else None

    lost = {"the global info": has_lost_info}
    lost |= {
        phrase: not shared(fact) and any(getattr(origin, fact) for origin in origins[1:])
        for fact, phrase in (("meta", "`meta`"), ("attributes", "attributes"))
    }
    origin = Origin(
        split=shared("split"),
        converted_from=shared("first_format"),
        attributes=origins[0].attributes,
        meta=origins[0].meta,
        written_meta=origins[0].written_meta,
        notes=sum((each.notes for each in origins), ()),
        has_instances=has_instances,
        is_drawn=all(each.is_drawn for each in origins),
        is_merged=True,
        has_lost_ids=_has_lost_ids(parts, classes),
        uncarried=tuple(dict.fromkeys(chain(*(each.uncarried for each in origins)))),
        inputs=sum((each.inputs for each in origins), ()),
        files=sum((each.files for each in origins), ()),
        renamed=shared("renamed") or {},
    )
    left_out = [f"{phrase} of the later datasets" for phrase, is_lost in lost.items() if is_lost]
    if left_out:
        origin = origin.noting(f"left out {listing(left_out)}")
    records = [
        each.records.map(partial(_merged, table, f"{number}/"))
        for number, (each, table) in enumerate(zip(parts, tables, strict=True), start=1)
    ]
    return Dataset(classes, Joined(records), task, form, origin, struct)


def _has_lost_ids(before: Iterable[Dataset], after: Classes) -> bool:
    had_ids = any(each.classes.labels_by_id or each.origin.has_lost_ids for each in before)
    return had_ids and not after.labels_by_id


def _keeping_digits(value: Any, written: Any) -> Any:
    if isinstance(value, dict) and isinstance(written, dict):
        return {key: _keeping_digits(item, written.get(key)) for key, item in value.items()}
    if isinstance(value, list) and isinstance(written, list) and len(value) == len(written):
        return list(map(_keeping_digits, value, written))
    is_changed = type(value) in (int, float) and isinstance(written, str) and str(value) != written
    return written if is_changed else value


def _merged(table: LabelTable, folder: str, sample: Sample) -> Sample:
    sample = sample.relabelled(table)
    return sample.but(stored=sample.stored and sample.stored.below(folder))


def _item(adopt: Callable[[Any], Sample], samples: Any, position: int) -> Sample:
    return adopt(samples[position])


def _encoding_for(classes: Classes, samples: Iterable[Any]) -> Encoding:
    """Void that is only assumed stays in doubt, unless one of the first maps shows what 255 is."""
    encoding, held = classes.encoding(), Held.NOTHING
    if not classes.assumes_void:
        return encoding
    for sample in islice(samples, _MAPS_SURVEYED):
        if not (isinstance(sample, Sample) and sample.labels):
            break
        with suppress(DataError):  # Whatever needs the map says what is wrong with it.
            held |= Held.by_map(distinct_values(sample.labels.runs_or_plane()))
        if held.proves_void(len(classes)):
            return encoding
    return replace(encoding, table=replace(encoding.table, doubts_255=BINARY_ARRAYS_HINT))


def _adopted(classes: Classes, encoding: Encoding, given: Any) -> Sample:
    """A sample that was built by hand is given the meaning of its values."""
    if not isinstance(given, Sample):
        from dsdlkit.model.typed import source_of

        source, view = source_of(given)
        if view.classes == classes:
            return source
        theirs = enumerate(view.classes, start=1)
        known = {n: classes.label_of(name) for n, name in theirs if name in classes}
        return source.relabelled(relabelling(known))
    sample = given
    if sample.encoding:
        return sample
    if sample.instances and not sample.labels:
        raise sample.error("an instance map needs a label map, which gives its ids their classes")

    def as_read(objects: Sequence[Any]) -> list[Any]:
        with sample.blamed():
            named = (
                o.but(label=classes.label_of(o.label)) if isinstance(o.label, str) else o
                for o in objects
            )
            return [each.as_read(len(classes)) for each in named]

    objects = None if sample.objects is None else as_read(sample.objects)
    with sample.blamed():
        facts = as_json({"image_id": sample.image_id, "attributes": sample.attributes})
    return sample.but(
        name=str(sample.name),
        encoding=encoding,
        objects=objects,
        segments=as_read(sample.segments),
        size=None if sample.size is None else tuple(map(int, sample.size)),
        **facts,
    )


def _fitting(task: Task, sample: Sample) -> Sample:
    if task == "semantic" and (sample.instances or sample.objects):
        raise sample.error("it has instances, unlike the first sample", 'pass task="instance"')
    lacks_ids = task != "semantic" and sample.labels and not sample.instances
    return sample.but(objects=()) if lacks_ids and sample.objects is None else sample


def _dealt(
    records: Records, shares: Mapping[str, float], seed: int, workers: Workers
) -> dict[str, list[int]]:
    """Each group of identical photos goes to the split that is furthest from its share."""
    groups: dict[bytes, list[int]] = {}
    digests = workers.map(partial(photo_digests, seed), records.chunks(_PHOTOS_PER_TASK))
    for position, digest in enumerate(chain.from_iterable(digests)):
        groups.setdefault(digest, []).append(position)
    dealt: dict[str, list[int]] = {name: [] for name in sorted(shares)}
    for _, group in sorted(groups.items(), key=lambda item: (len(item[1]) == 1, item[0])):
        name = min(
            dealt, key=lambda n: (len(dealt[n]) + len(group) / 2) / shares[n] if shares[n] else inf
        )
        dealt[name] += group
    return {name: sorted(positions) for name, positions in dealt.items()}


def photo_digests(seed: int, records: Records) -> list[bytes]:
    """A photo that is not there goes by its path, and a sample that names none by its name."""
    import hashlib  # It loads OpenSSL, which is slow.

    def digest(sample: Sample) -> bytes:
        content = (sample.image.path if sample.image else sample.name).encode(errors="replace")
        with suppress(MissingFileError):
            content = sample.image.read() if sample.image else content
        return hashlib.sha256(f"{seed} ".encode() + content).digest()

    return list(map(digest, reading_ahead(records, lambda sample: [sample.image])))
