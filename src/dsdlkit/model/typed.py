"""Samples as the dataclasses that are generated from their struct, which `dataset[i]` gives.

These classes are made when they are first needed, so no other process can import them. Each value
therefore pickles with its types, from which the other process generates the same classes.
"""

import pickle
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, fields, is_dataclass
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, Never, Self
from weakref import WeakValueDictionary

import numpy as np
from numpy.typing import NDArray

from dsdlkit.errors import DsdlkitError, UsageError
from dsdlkit.language import Domain, Slot, read_description, translate
from dsdlkit.language.faults import Place
from dsdlkit.language.spec import Role
from dsdlkit.language.translation import compile_model
from dsdlkit.language.types import ANY, Field, StructType, Type, with_domain
from dsdlkit.maps.arrays import Integers
from dsdlkit.model.annotations import Annotations, Instances
from dsdlkit.model.classes import Classes
from dsdlkit.model.media import Media
from dsdlkit.model.sample import Sample
from dsdlkit.model.structs import Stored, Struct
from dsdlkit.model.tasks import Form, Task
from dsdlkit.parallel import collector_paused
from dsdlkit_generated import support

if TYPE_CHECKING:
    from dsdlkit.model.standard import Standard

_MAPS = Role.LABEL_MAP, Role.INSTANCE_MAP


def _unbound() -> Never:
    raise UsageError("only a dataset knows where its files are, and this did not come from one")


@dataclass(frozen=True, slots=True)
class FileRef(support.FileRef):
    """A file of any kind, such as a video or a point cloud."""

    reader: Callable[[], Any] = field(default=_unbound, compare=False, repr=False)

    @classmethod
    def parse(cls, value: Any) -> Self:
        return value if isinstance(value, cls) else super(FileRef, cls).parse(value)

    def read(self) -> Any:
        """The file's bytes."""
        return self.reader()


class ImageRef(FileRef, support.ImageRef):
    __slots__ = ()

    def read(self) -> NDArray[Any]:
        """RGB pixels of shape (height, width, 3): uint8, unless the file's samples are deeper."""
        pixels: NDArray[Any] = self.reader()
        return pixels


@dataclass(frozen=True, slots=True)
class MapRef(support.MapRef):
    reader: Callable[[], Any] = field(default=_unbound, compare=False, repr=False)

    @classmethod
    def parse(cls, value: Any) -> Self:
        return value if isinstance(value, cls) else super(MapRef, cls).parse(value)

    def read(self) -> NDArray[np.int32]:
        """The values, of shape (height, width)."""
        return np.ascontiguousarray(self.reader(), np.int32)

    def read_stored(self) -> Integers:
        """The values in the file's own integer type."""
        return np.ascontiguousarray(self.reader())


def reference(
    classes: Classes, sample: Sample | None, stored: Stored, slot: Slot, locator: Any
) -> FileRef | MapRef:
    """A file or map of a DSDL dataset, made able to read itself."""
    made: FileRef | MapRef
    reader: Callable[[], Any]
    if slot.kind in _MAPS:
        reader = partial(stored.plane, slot, locator, classes)
        made = MapRef.parse(locator)
        if made.rows and stored.changes(slot):
            made = MapRef.parse(reader().tolist())
    elif slot.kind == Role.IMAGE:
        is_annotated = slot is stored.reader.roles.image
        reader = (
            sample.read_image if sample and is_annotated else stored.reader.media(locator).photo
        )
        made = ImageRef.parse(locator)
    else:
        made, reader = FileRef.parse(locator), stored.reader.media(locator).read
    object.__setattr__(made, "reader", reader)
    return made


class Typed:
    """What every sample has besides its fields, whatever those are called."""

    __slots__ = ()
    _sample: Sample
    _view: "View"

    def read_image(self) -> NDArray[Any]:
        """The photo's RGB pixels, of shape (height, width, 3)."""
        return source_of(self)[0].read_image()

    def read_labels(self) -> NDArray[np.int32]:
        """Each pixel's class index, or the dataset's void. With no map, objects are painted."""
        return annotations_of(self, "semantic").labels().astype(np.int32, copy=False)

    def read_instances(self) -> Instances:
        """The objects and crowds, from an instance map or from polygons and RLEs."""
        return annotations_of(self, "instance").instances()

    def _repr_html_(self) -> str | None:
        """None leaves a sample that has no picture to be shown as text."""
        from dsdlkit.model.pictures import notebook_html

        try:
            return notebook_html(annotations_of(self, None))
        except DsdlkitError:
            return None

    def __getattr__(self, name: str) -> Any:
        """In the standard struct, the fields that take reading files are filled on first use."""
        if name.startswith("_") or name not in self.__dataclass_fields__:
            raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")
        self._view.complete(self)
        return object.__getattribute__(self, name)


def source_of(typed: Any) -> tuple[Sample, "View"]:
    if not hasattr(typed, "_sample"):
        raise UsageError("this is not a sample as a dataset gave it, or its type is not a struct")
    return typed._sample, typed._view


def annotations_of(typed: Any, task: str | None) -> Annotations:
    sample, view = source_of(typed)
    if view.refusal:
        raise view.refusal
    if task == "instance" and view.task == "semantic":
        raise UsageError("this has annotations for semantic segmentation, not instance")
    read = Annotations(sample.semantic() if task == "semantic" else sample, view.classes)
    if not read.is_labelled:
        raise sample.error("the sample has no label map")
    return read


@dataclass(frozen=True, eq=False)
class View:
    """Builds one dataset's samples: in their author's struct if it has one, else the standard."""

    classes: Classes
    task: Task
    form: Form
    struct: Struct | None
    refusal: UsageError | None

    @cached_property
    def standard(self) -> "Standard":
        from dsdlkit.model.standard import Standard

        return Standard(self.classes, self.task, self.form)

    @cached_property
    def _generated(self) -> "_Generated":
        own = self.struct and (self.struct.sample_type, self.struct.info_type)
        return _classes_for(pickle.dumps(own or (_standard_type(self.standard), None)))

    def sample(self, sample: Sample) -> Any:
        if self.struct and sample.stored:
            place = partial(reference, self.classes, sample, sample.stored)
            typed = self._generated.sample(sample.stored.rewritten(self.struct, place))
        else:
            typed = object.__new__(self._generated.sample_class)
            _fill(typed, self._at_hand(sample))
        if isinstance(typed, Typed):
            _fill(typed, {"_sample": sample, "_view": self})
        return typed

    def global_info(self) -> Any:
        place = partial(reference, self.classes, None)
        return self._generated.global_info(self.struct.global_info(place)) if self.struct else None

    def _at_hand(self, sample: Sample) -> dict[str, Any]:
        files: dict[str, Media | None] = {
            "semantic_map": sample.labels,
            "instance_map": sample.instances,
        }
        maps = {
            name: MapRef(
                file.path if (file := files[name]) else None,
                reader=partial(self._plane, name, sample),
            )
            for name in self.standard.map_fields
        }
        image = ImageRef(sample.image.path if sample.image else "", reader=sample.read_image)
        image_id = None if sample.image_id is None else str(sample.image_id)
        return {"image": image, "name": sample.name, "image_id": image_id, **maps}

    def _plane(self, name: str, sample: Sample) -> Integers:
        standard = self.standard
        return standard.plane(name, Annotations(sample, standard.classes))

    def complete(self, typed: Any) -> None:
        at_hand = self._at_hand(typed._sample)
        read = Annotations(typed._sample, self.classes)
        whole = self._generated.sample(self.standard.value(read, "", at_hand.get) | at_hand)
        _fill(typed, {each.name: getattr(whole, each.name) for each in fields(whole)})


def _standard_type(standard: "Standard") -> Type:
    generic = read_description(standard.library).structs[standard.struct_name]
    labels, numbers = standard.domain[0], frozenset(range(1, len(standard.classes) + 1))
    things = frozenset(filter(standard.classes.is_thing.__getitem__, numbers))
    kinds = (
        (things, numbers - things) if standard.task == "panoptic" else (frozenset(), frozenset())
    )
    return with_domain(
        generic,
        None,
        Domain("Classes", tuple(labels), *kinds, (), Place(standard.library), generic.spec),
    )


def _fill(value: Any, state: dict[str, Any]) -> None:
    for name, item in state.items():
        object.__setattr__(value, name, item)


class _Generated:
    """The classes of a sample type and a type of global information."""

    def __init__(self, pickled: bytes) -> None:
        self._pickled = pickled
        sample_type, info_type = pickle.loads(pickled)
        # Either type may be a list or a plain value, so both go in a struct that can build them.
        both = Field("sample", sample_type, True), Field("global_info", info_type or ANY, True)
        translation = translate(holder := StructType("dsdlkit values", both, sample_type.spec))
        compiled = compile_model(translation.model, classes=True)
        self.by_name: dict[str, Any] = vars(compiled.module)

        def name_of(struct: StructType) -> str:
            return compiled.names.bindings[translation.node_of(struct)].annotation

        self._holder = self.by_name[name_of(holder)]
        self.sample: Callable[[Any], Any] = partial(self._built, "sample")
        self.global_info = partial(self._built, "global_info")
        if isinstance(sample_type, StructType):
            name = name_of(sample_type)
            body = {"__slots__": ("_sample", "_view"), "__module__": self.by_name[name].__module__}
            # A field wins over a method of the same name.
            self.sample_class = self.by_name[name] = type(name, (self.by_name[name], Typed), body)
            self.sample = self.by_name[name].from_valid
        self._make_picklable()
        self.by_name |= {each.__name__: each for each in (FileRef, ImageRef, MapRef)}

    def __reduce__(self) -> tuple[Any, ...]:
        return _classes_for, (self._pickled,)

    def _built(self, key: str, value: Any) -> Any:
        return getattr(self._holder.from_valid({key: value}), key)

    def _make_picklable(self) -> None:
        def reduce(value: Any, protocol: int) -> tuple[Any, ...]:
            kind = type(value).__name__
            if not is_dataclass(value):
                return _member, (self, kind, int(value))
            state = {}
            for name in (*(each.name for each in fields(value)), "_sample", "_view"):
                with suppress(AttributeError):  # What has not been read yet stays unread.
                    state[name] = object.__getattribute__(value, name)
            return _rebuilt, (self, kind, state)

        for kind in self.by_name.values():
            if isinstance(kind, type) and kind.__module__ == self._holder.__module__:
                kind.__reduce_ex__ = reduce  # type: ignore[method-assign, assignment]


_alive: "WeakValueDictionary[bytes, _Generated]" = WeakValueDictionary()
# A process that only receives samples would otherwise generate their classes again and again.
_recent: "deque[_Generated]" = deque(maxlen=8)


@collector_paused()
def _classes_for(pickled: bytes) -> _Generated:
    """Equal types share their classes, so that equal samples compare equal."""
    if (generated := _alive.get(pickled)) is None:
        _recent.append(generated := _alive.setdefault(pickled, _Generated(pickled)))
    return generated


def _member(generated: _Generated, kind: str, index: int) -> Any:
    return generated.by_name[kind](index)


def _rebuilt(generated: _Generated, kind: str, state: dict[str, Any]) -> Any:
    value = object.__new__(generated.by_name[kind])
    _fill(value, state)
    return value
