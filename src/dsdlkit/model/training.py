"""A dataset as a training loop takes it: photos, and targets whose classes count from 0."""

import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from operator import index as as_index
from typing import Any, SupportsIndex, overload

import numpy as np
from numpy.typing import NDArray

from dsdlkit.maps import rle_area
from dsdlkit.maps.arrays import Column
from dsdlkit.model.annotations import Annotations, Instances
from dsdlkit.model.classes import void_for
from dsdlkit.model.dataset import Dataset
from dsdlkit.model.labels import BACKGROUND, VOID

Transform = Callable[[Any, Any], tuple[Any, Any]]
Target = dict[str, Any]

_PER_OBJECT = ("boxes", "labels", "masks", "area", "iscrowd")


@dataclass(frozen=True, eq=False)
class TrainingView(Sequence[tuple[Any, Any]]):
    """Each item is a photo and its target: NumPy arrays, unless the transform makes them others."""

    dataset: Dataset
    transform: Transform | None
    positions: range

    @cached_property
    def labels(self) -> tuple[int, ...]:
        """The dataset's class index for each target value. Objects leave 0 to the background."""
        classes, task = self.dataset.classes, self.dataset.task
        has_zero = task == "instance" or (task == "semantic" and classes.scores_background)
        return (BACKGROUND,) * has_zero + classes.scored(things_only=task == "instance")

    @property
    def names(self) -> tuple[str, ...]:
        """The name of each target value."""
        return tuple(self.dataset.classes.with_background[label] for label in self.labels)

    @property
    def num_classes(self) -> int:
        return len(self.labels)

    @property
    def ignore_index(self) -> int:
        """The target of void, of classes that are not scored, and of padding."""
        return void_for(self.num_classes - 1)

    @cached_property
    def _values(self) -> Column:
        """The target of each label, with void's last."""
        values = np.full(len(self.dataset.classes) + 2, self.ignore_index)
        values[list(self.labels)] = range(self.num_classes)
        return values

    def __len__(self) -> int:
        return len(self.positions)

    @overload
    def __getitem__(self, index: SupportsIndex) -> tuple[Any, Any]: ...
    @overload
    def __getitem__(self, index: slice) -> "TrainingView": ...
    def __getitem__(self, index: SupportsIndex | slice) -> "tuple[Any, Any] | TrainingView":
        if isinstance(index, slice):
            return replace(self, positions=self.positions[index])
        position = self.positions[as_index(index)]
        read = Annotations(self.dataset.records[position], self.dataset.classes)
        if not read.is_labelled:
            raise read.sample.error("the sample has no label map")
        image = read.sample.read_image()
        read.check_size((image.shape[0], image.shape[1]))
        is_map = self.dataset.task != "instance"
        target = self._maps(read) if is_map else self._objects(read, position)
        if self.transform is None:
            return image, target
        v2 = sys.modules.get("torchvision.transforms.v2")
        is_torchvision = v2 is not None and isinstance(self.transform, v2.Transform)
        if is_torchvision:
            return _through_torchvision(self.transform, image, target, self.ignore_index)
        return self.transform(image, target)

    def _maps(self, read: Annotations) -> NDArray[np.int64]:
        if self.dataset.task == "semantic":
            return read.labels(self._values).astype(np.int64)
        runs = read.flat.runs()
        found = read.flat.segments(runs.table, read.classes.is_thing)
        is_object = read.classes.is_thing[found.labels] & ~found.crowds
        ids = np.append(np.where(is_object, is_object.cumsum(), 0), 0)[found.owners]
        labels = self._values[np.where(runs.table.ids == VOID, VOID, runs.table.labels)]
        return np.stack([runs.paint(labels), runs.paint(ids)], dtype=np.int64)

    def _objects(self, read: Annotations, position: int) -> Target:
        """torchvision refuses a box with no area."""
        listed = [each for each in read.instances().objects if rle_area(each.mask)]
        is_scored = self._values != self.ignore_index
        found = Instances([each for each in listed if is_scored[each.label]], read)
        corners, areas = found.boxes.astype(np.float32), [each.area for each in found.objects]
        corners[:, 2:] += corners[:, :2]
        masks, image_id = found.masks.view(np.uint8), read.sample.image_id
        pixels = (rle_area(each.mask) for each in found.objects)
        target: Target = {
            "boxes": corners,
            "labels": self._values[found.labels],
            "masks": masks,
            "area": np.array([n if a is None else a for a, n in zip(areas, pixels, strict=True)]),
            "iscrowd": found.crowds.astype(np.int64),
            "image_id": image_id if isinstance(image_id, int) else position,
        }
        if read.classes.protocol == "cityscapes" and read.maps:
            is_void = ~np.isin(range(len(is_scored)), (BACKGROUND, *read.classes.scored()))
            others = [each for each in listed if not (each.crowd or is_scored[each.label])]
            # Its scorer does not take the single objects of an unscored class for void.
            target["void"] = read.labels(is_void * 1) > Instances(others, read).masks.any(axis=0)
        if read.classes.protocol == "lvis":
            lists = read.checked()._asdict()
            target |= {key: self._values[[n for n in lists[key] if is_scored[n]]] for key in lists}
        return target

    def collate(self, items: Sequence[tuple[Any, Any]]) -> tuple[Any, Any]:
        """A DataLoader's `collate_fn`. Photos become floats from 0 to 1, with channels first.

        Maps are stacked, and padded to the largest. Objects come as lists, with crowds set apart.
        """
        import torch

        def as_image(image: Any) -> Any:
            if not torch.is_tensor(image):
                image = as_tensor(np.atleast_3d(image)).movedim(-1, 0)
            return image if image.is_floating_point() else image / torch.iinfo(image.dtype).max

        def as_tensor(values: Any) -> Any:
            return values if torch.is_tensor(values) else torch.tensor(np.array(values))

        images = [as_image(image) for image, _ in items]
        if self.dataset.task == "instance":
            targets = ({key: as_tensor(each[key]) for key in each} for _, each in items)
            return images, list(map(_with_crowds_apart, targets))

        def stacked(planes: list[Any], fill: int) -> Any:
            height, width = (max(each.shape[axis] for each in planes) for axis in (-2, -1))
            batch = planes[0].new_full((len(planes), *planes[0].shape[:-2], height, width), fill)
            for place, each in zip(batch, planes, strict=True):
                place[..., : each.shape[-2], : each.shape[-1]] = each
            return batch

        maps = [as_tensor(target).long() for _, target in items]
        return stacked(images, 0), stacked(maps, self.ignore_index)


def _with_crowds_apart(target: Target) -> Target:
    """A model would learn each crowd as one object, while a metric needs them."""
    is_crowd = target["iscrowd"].bool()
    crowds = {f"crowd_{key}": target[key][is_crowd] for key in ("labels", "masks")}
    return target | {key: target[key][~is_crowd] for key in _PER_OBJECT} | crowds


def _through_torchvision(
    transform: Transform, photo: NDArray[Any], target: Any, ignore_index: int
) -> tuple[Any, Any]:
    """Its transforms go by type: they would leave a bare map as it is, or blend it like a photo."""
    import torch
    from torchvision import tv_tensors

    image = tv_tensors.Image(np.moveaxis(photo, -1, 0).copy())
    if not isinstance(target, Mapping):
        if not _takes_any_inputs(transform):
            return transform(image, tv_tensors.Mask(target))
        # It pads masks with 0, which is a class. A mask of ones shows where.
        ones = tv_tensors.Mask(np.ones(photo.shape[:2], np.uint8))
        image, (target, ones) = transform(image, (tv_tensors.Mask(target), ones))
        return image, target.masked_fill_(ones != 1, ignore_index)
    boxes = tv_tensors.BoundingBoxes(target["boxes"], format="XYXY", canvas_size=photo.shape[:2])
    # In place of labels go positions, which then tell the objects that a crop has dropped.
    moving = {"boxes": boxes, "masks": tv_tensors.Mask(target["masks"])}
    moving["labels"] = torch.arange(len(boxes))
    if "void" in target:
        moving["void"] = tv_tensors.Mask(target["void"])
    image, moved = transform(image, moving)
    is_seen = moved["masks"].flatten(1).any(dim=1).bool()  # No model could find the others.
    for key in "boxes", "masks":
        moved[key] = tv_tensors.wrap(moved[key][is_seen], like=moved[key])
    kept = moved["labels"][is_seen].numpy()
    rest = {key: torch.from_numpy(target[key][kept]) for key in ("labels", "area", "iscrowd")}
    if moved["masks"].shape[-2:] != photo.shape[:2]:
        rest["area"] = moved["masks"].sum((-2, -1))
    return image, {**target, **moved, **rest}


def _takes_any_inputs(transform: Any) -> bool:
    """Code of the user's own may count on getting just a photo and its map."""
    from torchvision.transforms import v2

    return (
        isinstance(transform, v2.Transform)
        and not isinstance(transform, v2.Lambda)
        and transform.forward.__module__.startswith("torchvision.")
        and all(map(_takes_any_inputs, getattr(transform, "transforms", ())))
    )
