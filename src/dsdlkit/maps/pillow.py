"""The formats that have no module here: read with Pillow, under our limits and with our errors."""

import io
import re
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pkgutil import resolve_name
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImagePalette

from dsdlkit.errors import DsdlkitError
from dsdlkit.limits import MAP_PIXELS
from dsdlkit.maps.arrays import Bytes, Integers, Size, as_integers
from dsdlkit.maps.errors import cut_short, damaged, lossy, several_channels, unsupported
from dsdlkit.maps.orientation import Photo, stated_orientation

# Only these formats are opened. Others that Pillow knows run a program (EPS) or wrap another file.
# Calling a format's class skips `Image.open`, whose size cap is a global shared with our caller.
_FORMATS = {
    "JPEG": (rb"\xff\xd8\xff", "PIL.JpegImagePlugin:JpegImageFile"),
    "BMP": (rb"BM", "PIL.BmpImagePlugin:BmpImageFile"),
    "GIF": (rb"GIF8[79]a", "PIL.GifImagePlugin:GifImageFile"),
    "PNM": (rb"P[1-6f]\s", "PIL.PpmImagePlugin:PpmImageFile"),
    "WebP": (rb"(?s)RIFF....WEBP", "PIL.WebPImagePlugin:WebPImageFile"),
    "AVIF": (rb"(?s)....ftypavi[fs]", "PIL.AvifImagePlugin:AvifImageFile"),
    "JPEG 2000": (rb"\xff\x4f\xff\x51|\0\0\0\x0cjP  ", "PIL.Jpeg2KImagePlugin:Jpeg2KImageFile"),
}
_NOT_IMAGES = {
    rb"\Z": "empty",
    rb"\x89PNG": "a PNG whose first bytes are damaged, as by a transfer in text mode",
    rb"version https://git-lfs": "a Git LFS pointer, whose content was never fetched",
    rb"(?i)\s*<(!doctype html|html)": "a web page",
    rb"\x93NUMPY": "a NumPy array, not an image",
    rb"%!PS|\xc5\xd0\xd3\xc6": "PostScript (EPS), which is a program and is never run",
}
_BMP_FILE_HEADER, _BMP_OS2_HEADER = 14, 12
_JPEG_2000_TILE, _JPEG_2000_END = b"\xff\x90\0\x0a", b"\xff\xd9"
_WARNINGS_LOCK = threading.Lock()


class _WholeFile(io.BytesIO):
    """Training scripts often set LOAD_TRUNCATED_IMAGES, under which Pillow pads a cut file."""

    def read(self, size: int | None = -1, /) -> bytes:
        # Any size counts: Pillow 13.1 asks for no more than is left, which here is 0 bytes.
        if self.tell() >= len(self.getvalue()):
            raise EOFError("truncated")
        return super().read(size)


def read_photo(data: bytes, *, check: bool) -> Photo:
    with _opened(data) as image:
        orientation = stated_orientation(image.info.get("exif", b""), image.info.get("xmp", b""))
        if check:
            image.load()
        return Photo((image.height, image.width), orientation)


def read_palette(data: bytes) -> Bytes | None:
    with _opened(data) as image:
        if image.mode != "P":
            return None
        # Asking the image itself would decode it.
        swatch = Image.new("P", (1, 1))
        swatch.putpalette(image.palette.palette, image.palette.rawmode or image.palette.mode)
        return np.array(swatch.getpalette(), np.uint8).reshape(-1, 3)


def read_map(data: bytes) -> Integers:
    with _opened(data) as image:
        _require_one_exact_image(data, image)
        if len(image.getbands()) > 1:
            found = f"a {_identify(data)} in mode {image.mode}"
            raise several_channels(found, alpha=image.has_transparency_data)
        return as_integers(_to_array(image))


def read_colours(data: bytes, *, exact: bool = False, enough: Size | None = None) -> NDArray[Any]:
    """RGB pixels. With `exact` they are a map's, and keep their alpha."""
    with _opened(data) as image:
        if exact:
            _require_one_exact_image(data, image)
        if enough:
            image.draft(None, enough[::-1])
        if image.mode.startswith(("I", "F")):  # Converting would clip these.
            return _to_array(image)[..., None].repeat(3, axis=2)
        if exact and image.has_transparency_data:
            return _to_array(image.convert("RGBA"))
        image.info.pop("transparency", None)
        return _to_array(image if image.mode == "RGB" else image.convert("RGB"))


def is_lossy(data: bytes) -> bool:
    if (name := _identify(data)) != "WebP":
        return name in ("JPEG", "JPEG 2000", "AVIF")
    # Metadata may come before the chunk of pixels, whose name gives their coding.
    offset = len(b"RIFF....WEBP")
    while (kind := data[offset : offset + 4]) not in (b"VP8 ", b"VP8L", b""):
        length = int.from_bytes(data[offset + 4 : offset + 8], "little")
        offset += 24 if kind == b"ANMF" else 8 + length + length % 2  # A frame holds chunks.
    return kind == b"VP8 "


def _require_one_exact_image(data: bytes, image: Image.Image) -> None:
    if is_lossy(data):
        raise lossy(_identify(data))
    if getattr(image, "is_animated", False):
        raise several_channels(f"a {_identify(data)} of several frames")


def _to_array(image: Image.Image) -> NDArray[Any]:
    pixels = np.asarray(image)
    return pixels.astype(pixels.dtype.newbyteorder("="))


def _identify(data: bytes) -> str:
    for name, (signature, _) in _FORMATS.items():
        if re.match(signature, data):
            return name
    found = next(
        (what for start, what in _NOT_IMAGES.items() if re.match(start, data)),
        f"not an image in a known format (PNG, TIFF, {', '.join(_FORMATS)})",
    )
    raise unsupported(found)


@contextmanager
def _opened(data: bytes) -> Iterator[Any]:
    """The image, not yet decoded. Whatever Pillow raises inside the block becomes a `MapError`."""
    name = _identify(data)
    try:
        image = _open(name, data)
        MAP_PIXELS.check(image.width * image.height, f"a {name} of {image.width}x{image.height}")
        yield _with_its_palette(image, data) if name == "BMP" else image
    except (DsdlkitError, MemoryError):
        raise
    except Image.DecompressionBombError as error:
        raise unsupported(f"a {name} larger than Pillow's MAX_IMAGE_PIXELS allows") from error
    except Exception as error:  # Pillow's decoders raise a dozen unrelated types.
        if re.search("(?i)truncated|not enough", str(error)):
            raise cut_short(name, data) from error
        raise damaged(name, str(error) or type(error).__name__) from error


def _open(name: str, data: bytes) -> Any:
    file: io.BytesIO
    if name == "JPEG 2000":
        # Its decoder reads the file from C, where nothing may be raised.
        if not data.rfind(_JPEG_2000_END) > data.rfind(_JPEG_2000_TILE) > 0:
            raise cut_short(name, data)
        file = io.BytesIO(data)
    else:
        # In a plain PNM, only white space shows that the last number is whole.
        file = _WholeFile(data + b"\n" if data.startswith((b"P2", b"P3")) else data)
    # Pillow warns of odd metadata, which has no bearing on the pixels.
    with _WARNINGS_LOCK, warnings.catch_warnings(action="ignore"):
        return resolve_name(_FORMATS[name][1])(file)


def _with_its_palette(bmp: Image.Image, data: bytes) -> Any:
    """Pillow drops a grey palette and with it the depth, so it is shown one that is not grey."""
    header = int.from_bytes(data[_BMP_FILE_HEADER : _BMP_FILE_HEADER + 4], "little")
    bits = data[24 if header == _BMP_OS2_HEADER else 28]
    if bits == {"1": 1, "L": 8}.get(bmp.mode, bits):
        return bmp
    first_colour = _BMP_FILE_HEADER + header
    tinted = _open("BMP", data[:first_colour] + b"\1" + data[first_colour + 1 :])
    greys = (0, 255) if bmp.mode == "1" else range(2**bits)
    tinted.palette = ImagePalette.raw("RGB", bytes(grey for grey in greys for _ in "RGB"))
    return tinted
