"""Writing PNGs as each common library does, and DSDL descriptions."""

import io
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import yaml
from PIL import Image

from benchmarks.inputs.scenes import Array
from dsdlkit.maps import encode_map, encode_rgb, voc_palette
from dsdlkit_generated import __path__ as generated

_MOST_LINKS = 65_000  # To one file, in ext4.
_SAMPLE_TYPES = {
    "semantic-map": "SemanticSegmentationSample",
    "instance-polygon": "InstanceSegmentationSample",
    "panoptic-map": "PanopticSegmentationSample",
}


def saved(image: Image.Image, format: str = "PNG", **options: Any) -> bytes:
    file = io.BytesIO()
    image.save(file, format, **options)
    return file.getvalue()


def _with_palette(pixels: Array) -> bytes:
    image = Image.fromarray(pixels)
    image.putpalette(voc_palette().tobytes())
    return saved(image)


def _with_opencv(pixels: Array) -> bytes:
    import cv2

    blue_first = np.ascontiguousarray(pixels[..., ::-1]) if pixels.ndim == 3 else pixels
    return bytes(cv2.imencode(".png", blue_first)[1])


WRITERS: dict[str, Callable[[Array], bytes]] = {
    "dsdlkit": lambda pixels: encode_rgb(pixels) if pixels.ndim == 3 else encode_map(pixels)[0],
    "Pillow": lambda pixels: saved(Image.fromarray(pixels)),
    "Pillow with a palette": _with_palette,
    "OpenCV": _with_opencv,
}


def names(count: int) -> list[str]:
    return [f"{number:07}" for number in range(count)]


def write_in_turn(folder: Path, files: Sequence[str], contents: Iterable[bytes]) -> None:
    """Give the first files the contents, and make the rest hard links to those."""
    folder.mkdir(parents=True, exist_ok=True)
    distinct = list(contents)
    for position, file in enumerate(files):
        lap, turn = divmod(position, len(distinct))
        if lap % _MOST_LINKS:
            (folder / file).hardlink_to(folder / files[position - len(distinct)])
        else:
            (folder / file).write_bytes(distinct[turn])


def describe(folder: Path, template: str, classes: list[str], sample_path: str) -> None:
    """Write `dataset.yaml` and its imports, in the layout that the official SDK also reads."""
    version = {"$dsdl-version": "0.5.3"}
    data = {"sample-type": f"{_SAMPLE_TYPES[template]}[cdom=Classes]", "sample-path": sample_path}
    documents: dict[str, dict[str, Any]] = {
        "dataset": {"$import": ["classes", "structs"], "meta": {"name": template}, "data": data},
        "classes": {"Classes": {"$def": "class_domain", "classes": classes}},
    }
    for name, document in documents.items():
        (folder / f"{name}.yaml").write_text(yaml.safe_dump(version | document, sort_keys=False))
    library = Path(generated[0], "library", f"{template}.yaml")
    (folder / "structs.yaml").write_bytes(library.read_bytes())
