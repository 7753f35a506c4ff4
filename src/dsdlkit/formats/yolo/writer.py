"""Each object as the one ring that a row holds, with its pixels wherever a ring can have them."""

import re
from collections import deque
from collections.abc import Iterator
from functools import cached_property
from itertools import accumulate, chain, pairwise
from typing import Any

import msgspec
import numpy as np
import yaml
from numpy.typing import NDArray

from dsdlkit.errors import UsageError
from dsdlkit.formats.writer import Writer, image_suffix, note_losses
from dsdlkit.formats.yolo.rows import DECIMALS, labels_of
from dsdlkit.maps import (
    Rle,
    decode_polygons,
    decode_rle,
    encode_polygons,
    polygons_to_rle,
    read_photo,
    rle_area,
    rle_box,
)
from dsdlkit.maps.orientation import UPRIGHT, turn_shares
from dsdlkit.model.annotations import Annotations
from dsdlkit.model.objects import Object
from dsdlkit.model.sample import Sample

CONFIG_FILE = "data.yaml"
_KEYS = ("train", "val", "test")
_MINIVAL = "minival"
_Ring = list[float]
_STEPS_IN_A_PIXEL = 5  # COCO's rasteriser rounds every point to these.
_SHORTEST_SIDE = 10
_SKIPPED_SUFFIXES = (".gif", ".pgm", ".ppm", "")


class YoloWriter(Writer):
    tasks = ("instance",)
    forms = ("polygon",)
    splits_go = "together"
    entry_file = CONFIG_FILE
    may_alter = True  # A ring that leaves its photo is traced.

    @cached_property
    def numbers(self) -> dict[int, int]:
        """Each label's class in the rows."""
        if not (labels := labels_of(self.dataset.classes)):
            raise UsageError("YOLO holds objects, and no class here is a thing")
        return {label: number for number, label in enumerate(labels)}

    @property
    def class_count(self) -> int:
        return len(self.numbers)

    def write(self, read: Annotations, stem: str) -> str:
        # Boxes, which are what `as_objects` would add to bare objects, have no place here.
        objects = read.as_objects(keeps_label_map=False) if read.maps else read.objects
        kept = [each for each in objects if not each.crowd and each.label in self.numbers]
        crowds, losses = sum(each.crowd for each in objects), read.losses
        losses["crowds left out"] += crowds
        losses["objects of stuff left out"] += len(objects) - crowds - len(kept)
        rows = [(self.numbers[each.label], ring) for each in kept if (ring := _ring(read, each))]
        losses["objects left out for having no pixels"] += len(kept) - len(rows)
        note_losses(read, kept)
        suffix, stem = image_suffix(read.sample), self._below_split(stem)
        is_skipped = min(read.size) < _SHORTEST_SIDE or suffix.lower() in _SKIPPED_SUFFIXES
        losses["images that Ultralytics skips for their size or type"] += is_skipped
        self.output.add_image(f"images/{stem}{suffix}", read.sample.image)
        self.output.write(f"labels/{stem}.txt", self._text(read, rows))
        return stem

    def keep(self, sample: Sample, stem: str) -> str:
        stem = self._below_split(stem)
        self.output.keep(f"images/{stem}", sample.image or sample.row)
        rows = sample.sidecar.read() if sample.sidecar else b""
        self.output.write(f"labels/{stem}.txt", rows)
        return stem

    def _below_split(self, stem: str) -> str:
        """Rows are sought in place of the last folder `images`, so no other may be one."""
        return self.split + re.sub(r"/images(?=/)", "/_images", f"/{stem}")

    def _text(self, read: Annotations, rows: list[tuple[int, _Ring]]) -> bytes:
        exact = np.fromiter(chain.from_iterable(ring for _, ring in rows), float).reshape(-1, 2)
        # Rounding as a reader will, a point must stay within the rasteriser's step.
        points = exact.round(DECIMALS)
        points -= (_steps(points) - _steps(exact)) / 10**DECIMALS
        shares = turn_shares(points / read.size[::-1], self._orientation(read))
        digits = max(6, len(str(max(read.size))) + DECIMALS)
        numbers = shares.round(digits).ravel().tolist()
        bounds = pairwise(accumulate((len(ring) for _, ring in rows), initial=0))
        return b"".join(
            b"%d %b\n" % (number, msgspec.json.encode(numbers[start:stop])[1:-1])
            for (number, _), (start, stop) in zip(rows, bounds, strict=True)
        ).replace(b",", b" ")

    def _orientation(self, read: Annotations) -> int:
        """Ultralytics always turns a photo, even one that was annotated as it is stored."""
        if self.output.images == "none" or read.sample.image is None:
            return UPRIGHT
        photo = read.sample.image.decode(read_photo)
        return UPRIGHT if photo.size() == read.size else photo.orientation

    def finish(self, results: Iterator[str]) -> list[str]:
        stuff = any(each.thing is False for each in self.dataset.categories)
        lost = ["the classes of stuff"] * stuff + self.uncarried("thing")
        if self.is_last_split:
            deque(results, maxlen=0)  # A split with no annotated image gets no folder.
            written = [s for s in self.splits if (self.output.folder / "labels" / s).is_dir()]
            uses = _uses(written)
            if self.origin == "yolo" and {"val", _MINIVAL} <= uses.keys():
                uses[_MINIVAL] = _MINIVAL
            # Ultralytics needs both keys. With no `path`, it starts from this file's folder.
            config: dict[str, Any] = {"train": None, "val": None}
            for key in (*_KEYS, _MINIVAL):
                if folders := [f"images/{split}" for split in written if uses[split] == key]:
                    config[key] = folders if len(folders) > 1 else folders[0]
            config["names"] = {n: self.dataset.classes[at - 1] for at, n in self.numbers.items()}
            text = yaml.safe_dump(config, sort_keys=False, allow_unicode=True, width=2**20)
            self.output.write(CONFIG_FILE, text.encode())
            lost += (f"a line for `{s}` in {CONFIG_FILE}" for s in written if not uses[s])
        return lost


def _uses(splits: list[str]) -> dict[str, str | None]:
    """The key that each name tells. One such as `trainval` is not trained on beside a `val`."""
    named = {split: [key for key in _KEYS if key in split.lower()] for split in splits}
    uses = {split: keys[0] if len(keys) == 1 else None for split, keys in named.items()}
    taken = set(uses.values())
    spare = [split for split in splits if not uses[split] and taken.isdisjoint(named[split])]
    return uses if "train" in taken else uses | dict.fromkeys(spare, "train")


def _steps(points: NDArray[Any]) -> NDArray[Any]:
    return np.asarray(points * _STEPS_IN_A_PIXEL + 0.5, np.int64)


def _ring(read: Annotations, each: Object) -> _Ring:
    """Its own rings, if they stay in the photo and can be joined. Else the edges of its pixels."""
    (height, width), rings = read.size, [] if each.mask else each.split_rings()[0]
    is_inside = all(
        len(ring) % 2 == 0
        and sum(ring) >= 0  # Not so with a NaN.
        and min(ring) >= 0
        and max(ring[::2]) <= width
        and max(ring[1::2]) <= height
        for ring in rings
    )
    if is_inside and len(rings) == 1:
        return rings[0]
    rle = read.sample.rle_of(each, read.size)
    if not (rings and is_inside and polygons_to_rle([ring := _joined(rings)], *read.size) == rle):
        if not (rings := _outlines(rle)):
            return []
        ring = _joined(rings)
        filled = rle_area(polygons_to_rle([ring], *read.size)) - rle_area(rle)
        read.losses["pixels of holes filled"] += filled
    read.losses["objects whose parts were joined by lines of no width"] += len(rings) > 1
    return ring


def _outlines(rle: Rle) -> list[Any]:
    x, y, width, height = rle_box(rle)
    mask = decode_rle(rle)[y : y + height, x : x + width]
    if (rings := encode_polygons(mask, (x, y))) is None:
        # Filling the holes also swallows any island in them.
        filled = decode_polygons(encode_polygons(mask, outer_only=True) or [], height, width)
        rings = encode_polygons(filled, (x, y))
    return rings or []


def _joined(rings: list[_Ring]) -> _Ring:
    """One ring that goes from each part to the next, and comes back along the same lines."""
    if len(rings) == 1:
        return rings[0]
    parts = [np.reshape(ring, (-1, 2)) for ring in rings]
    centres = np.array([part.mean(axis=0) for part in parts])
    parts = [
        parts[at] for at in centres[:, np.ptp(centres, axis=0).argmax()].argsort(kind="stable")
    ]

    def nearest(part: NDArray[Any], point: NDArray[Any]) -> int:
        return int(np.square(part - point).sum(axis=1).argmin())

    out, back, here = [], list[NDArray[Any]](), parts[0]
    for part in parts[1:]:
        leave = nearest(here, part[nearest(part, here.mean(axis=0))])
        out.append(here[: leave + 1])
        back += here[:1], here[leave:]
        here = np.roll(part, -nearest(part, here[leave]), axis=0)
    joined: _Ring = np.concatenate([*out, here, here[:1], *back[:0:-1]]).ravel().tolist()
    return joined
