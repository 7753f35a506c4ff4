"""One sample's photo, maps and objects, any of which may be broken. Maps stay runs throughout."""

from collections.abc import Callable, Container, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from math import ceil

import numpy as np

from dsdlkit.drawing.frame import Frame, Pixels
from dsdlkit.errors import DataError
from dsdlkit.findings import Rule
from dsdlkit.limits import COORDINATE, MAP_PIXELS
from dsdlkit.maps import PairTable, decode_image, read_photo, row_runs
from dsdlkit.maps.arrays import Column, Integers, Size
from dsdlkit.maps.rle import empty_rle
from dsdlkit.maps.runs import Plane, RunMap, as_runs
from dsdlkit.model.labels import VOID, Encoding, Flags
from dsdlkit.model.media import Media
from dsdlkit.model.objects import Object, paint
from dsdlkit.model.sample import Sample
from dsdlkit.report.scores import Compared
from dsdlkit.storage import OutsideRootError
from dsdlkit.validation.rules.pixels import judged_rows

LONGEST_SIDE = 2048
SHOWN_VOID = -(2**31)
"""Unlike -1, this is no value that a broken label map is likely to hold.

A stored value that is no class, but could be taken for a label, is counted on from just above it.
"""
HIGHLIGHTED = (
    Rule.SIZE_MISMATCH,
    Rule.INSTANCE_WITHOUT_CLASS,
    Rule.INSTANCE_ON_STUFF,
    Rule.INSTANCE_SPANS_CLASSES,
    Rule.NEGATIVE_INSTANCE,
    Rule.PIXEL_OUTSIDE_DOMAIN,
)
"""A highlighted pixel holds the position, counted from 1, of the last of these that it breaks."""


@dataclass
class Scene:
    size: Size = (0, 0)
    """The image's, once anything has told it."""
    extent: Size = (0, 0)
    """What holds the image and every map."""
    photo: Pixels | None = None
    planes: dict[str, RunMap] = field(default_factory=dict)
    """`labels`, `ids`, `crowds`, `faults`, `prediction`, `predicted_ids` and `difference`.

    There are those that the sample has. Each keeps its own size.
    """
    objects: list[Object] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    has_unfollowed_link: bool = False

    @property
    def has_size(self) -> bool:
        return all(self.size)

    @contextmanager
    def attempt(self, what: str) -> Iterator[None]:
        """Carry on without `what` if it cannot be read."""
        try:
            yield
        except DataError as error:
            # Only the refusal of a link, which names a file, is not a finding already.
            self.has_unfollowed_link |= isinstance(error, OutsideRootError) and bool(error.file)
            self.notes.append(f"{what} is not shown: {error.message}.")

    def hold(self, size: Sequence[int]) -> None:
        """Make room for something of this size. The first that is found is the image's."""
        if min(size) > 0:
            height, width = map(max, self.extent, size)
            MAP_PIXELS.check(height * width, "the image")
            self.extent = height, width
            self.size = self.size if self.has_size else self.extent

    def add(self, name: str, shape: Sequence[int], values: Integers | Flags, edges: Column) -> None:
        """A plane from its runs. Those that only another plane tells apart are joined."""
        height, width = shape
        is_start = np.append(True, values[1:] != values[:-1])
        is_start[edges.searchsorted(np.arange(height) * width)] = True
        starts = is_start.nonzero()[0]
        joined = values[starts].astype(np.int64), np.append(edges[starts], edges[-1])
        self.planes[name] = RunMap((height, width), np.dtype(np.int32), *joined)

    def mark(self, faults: Integers) -> None:
        """`faults` is of any size within the extent."""
        if faults.any():
            marked = np.zeros(self.extent, np.uint8)
            for each in map(np.asarray, (faults, self.planes.get("faults", faults))):
                part = marked[: each.shape[0], : each.shape[1]]
                np.maximum(part, each, out=part, casting="unsafe")
            (values,), edges = row_runs(marked)
            self.planes["faults"] = RunMap(self.extent, marked.dtype, values, edges)


def read_scene(sample: Sample, things: Flags, bars_stuff: bool, unknown: Container[int]) -> Scene:
    """With `bars_stuff`, an id on stuff is a fault.

    `unknown` has the positions of the objects whose labels are no class.
    """
    scene = Scene()
    if sample.image:
        with scene.attempt("The image"):
            _add_photo(scene, sample, sample.image)
    if sample.encoding:
        with scene.attempt("The label map"):
            _add_maps(scene, sample, sample.encoding, things, bars_stuff)
    with scene.attempt("The list of objects"):
        listed = enumerate(sample.objects or ())
        scene.objects = [each.but(label=0) if at in unknown else each for at, each in listed]
        if scene.objects:
            _add_objects(scene, sample)
    with scene.attempt("The list of segments"):
        _add_crowds(scene, sample, things)
    return scene


def add_prediction(scene: Scene, compared: Compared) -> None:
    truth, prediction = compared.maps()
    scene.hold(truth.size)
    values, edges = row_runs(*truth.planes, *prediction.planes)
    split, counts = len(truth.planes), np.diff(edges)
    true_labels, true_ids, _ = truth.decode(tuple(values[:split]), counts)
    labels, ids, _ = prediction.decode(tuple(values[split:]), counts)
    is_scored = compared.is_scored[true_labels]
    if compared.pair.task != "semantic":
        is_thing = compared.pair.classes.is_thing
        is_scored &= ~(is_thing[true_labels] & _among(true_ids, [0, *truth.crowds]))
        # Some formats number their stuff as well, but only things are outlined.
        scene.add("predicted_ids", truth.size, ids * is_thing[labels], edges)
        if compared.pair.task == "instance":  # What is no object is not predicted.
            true_labels, labels = (each * is_thing[each] for each in (true_labels, labels))
    scene.add("prediction", truth.size, np.where(labels == VOID, SHOWN_VOID, labels), edges)
    scene.add("difference", truth.size, (labels != true_labels) & is_scored, edges)


def _among(values: Column, chosen: Sequence[int]) -> Flags:
    return np.isin(values, chosen, kind="sort")


def _add_photo(scene: Scene, sample: Sample, image: Media) -> None:
    data = image.read()  # An array is given as a PNG.
    annotated = sample.annotated_size(photo := read_photo(data))
    frame = Frame.dividing(photo.size(annotated), LONGEST_SIDE)
    scene.photo = frame.photo(decode_image(data, annotated, enough=frame.shown))
    scene.hold(frame.size)


def _plane(
    scene: Scene, stored: Media | None, decoder: Callable[[bytes], Plane] | None, what: str
) -> Plane | None:
    """What only the map covers, or only the image, is marked."""
    if stored:
        with scene.attempt(what):
            scene.hold((plane := stored.runs_or_plane(decoder)).shape)
            if plane.shape != scene.size:
                misfit = np.zeros(scene.extent, np.uint8)
                for height, width in plane.shape, scene.size:
                    misfit[:height, :width] ^= _number_of(Rule.SIZE_MISMATCH)
                scene.mark(misfit)
            return plane
    return None


def _add_maps(
    scene: Scene, sample: Sample, encoding: Encoding, things: Flags, bars_stuff: bool
) -> None:
    labels = ids = _plane(scene, sample.labels, encoding.read_labels, "The label map")
    if sample.instances is not sample.labels:
        ids = _plane(scene, sample.instances, encoding.read_ids, "The instance map")
    has_ids = labels is not None and ids is not None and ids.shape == labels.shape
    if ids is not None and not has_ids:
        (stored,), edges = row_runs(ids)
        scene.add("ids", ids.shape, stored, edges)
        if not encoding.unpack_ids:
            _mark_runs(scene, ids, {Rule.NEGATIVE_INSTANCE: stored < 0}, edges)
    if labels is None:
        return
    planes = [labels, ids] if has_ids and ids is not None and ids is not labels else [labels]
    values, edges = row_runs(*planes)
    runs, stuff = PairTable(tuple(values), np.diff(edges)), np.pad(~things[1:-1], 1)
    rows = judged_rows(planes, runs, encoding, has_ids, stuff & bars_stuff)
    shown = np.where(rows.table.labels == VOID, SHOWN_VOID, rows.table.labels)
    if (outside := rows.broken.get(Rule.PIXEL_OUTSIDE_DOMAIN)) is not None:
        is_like_a_label = (rows.values >= 0) & (rows.values < len(things))
        shown = np.where(outside, rows.values + is_like_a_label * (SHOWN_VOID + 1), shown)
    scene.add("labels", labels.shape, shown, edges)
    if has_ids:
        is_outlined = bars_stuff | ~stuff[rows.table.labels]
        scene.add("ids", labels.shape, rows.table.ids * is_outlined, edges)
    _mark_runs(scene, labels, rows.broken, edges)


def _number_of(rule: Rule) -> int:
    return HIGHLIGHTED.index(rule) + 1


def _mark_runs(scene: Scene, plane: Plane, broken: dict[Rule, Flags], edges: Column) -> None:
    if broken:
        numbers = np.maximum.reduce([flags * _number_of(rule) for rule, flags in broken.items()])
        scene.mark(numbers.astype(np.uint8).repeat(np.diff(edges)).reshape(plane.shape))


def _add_objects(scene: Scene, sample: Sample) -> None:
    if not scene.has_size:
        scene.hold(sample.size or sample.size_of_masks(scene.objects) or _extent(scene.objects))
    if scene.has_size:
        (numbers,), edges = row_runs(_painted(scene, sample, scene.objects, scene.size))
        scene.add("ids", scene.size, numbers, edges)
        if "labels" not in scene.planes:
            classes = np.array([0, *(each.label for each in scene.objects)])
            scene.add("labels", scene.size, classes[numbers], edges)


def _painted(scene: Scene, sample: Sample, objects: list[Object], size: Size) -> Plane:
    """Each pixel's object, numbered from 1."""
    rles = []
    for each in objects:
        rles.append(empty_rle(*size))
        with scene.attempt("A mask"):
            rles[-1] = rles[-1] if each.is_box_only else sample.rle_of(each, size)
    return as_runs(paint(rles, size))


def _add_crowds(scene: Scene, sample: Sample, things: Flags) -> None:
    """Those that are stated, and the pixels of things that belong to no instance."""
    labels, ids = scene.planes.get("labels"), scene.planes.get("ids")
    if labels is None or ids is None or labels.shape != ids.shape:
        return
    segments = [] if scene.objects else list(sample.segments)
    stated = [number for number, each in enumerate(scene.objects, start=1) if each.crowd]
    stated += [each.id for each in segments if each.crowd and each.id]
    drawn = [each for each in segments if each.mask]
    on_top = [_painted(scene, sample, drawn, ids.shape)] if drawn else []
    (classes, numbers, *above), edges = row_runs(labels, ids, *on_top)
    for top in above:
        numbers = np.where(top, np.array([0, *(each.id for each in drawn)])[top], numbers)
    crowds = _among(numbers, stated)
    if not (scene.objects and sample.instances):  # There, `ids` lacks those of the map.
        crowds |= (numbers == 0) & things.take(classes, mode="clip")
    if crowds.any():
        scene.add("crowds", ids.shape, crowds, edges)


def _extent(entries: list[Object]) -> Size:
    """A size that holds every polygon, for when the image is not there to say."""
    rings = [ring for entry in entries for ring in entry.polygon or ()]

    def reach(axis: int) -> int:
        coordinates = (at for ring in rings for at in ring[axis::2] if at < COORDINATE.value)
        return ceil(1.05 * max(coordinates, default=0))

    return reach(1), reach(0)
