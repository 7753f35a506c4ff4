"""Text and JSON files of the source formats, with errors that say where."""

import re
from codecs import BOM_UTF8
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import msgspec

from dsdlkit.errors import DataError
from dsdlkit.findings import Rule
from dsdlkit.language.syntax.json_file import carried
from dsdlkit.limits import DATA_DEPTH
from dsdlkit.model.classes import Attributes
from dsdlkit.storage import decode_text, open_file

Shape = TypeVar("Shape")
# Making a decoder takes longer than decoding an image's annotations.
_decoder: Callable[..., msgspec.json.Decoder[Any]] = cache(msgspec.json.Decoder)
_END_BYTES = 2**16
_SIGN_OF_LABELME = re.compile(rb'"shapes"\s*:\s*\[\s*[]{]|"imageData"\s*:')
_SIGN_OF_YOLO = re.compile(rb"""(^|[\r\n]|[{,]\s*)["']?(names|nc)["']?\s*:""")
_SIGN_OF_DSDL = re.compile(rb"\$dsdl-version|sample-type")
_NOT_FINITE = re.compile(rb"-?(NaN|Infinity)")  # Python's json module writes these.


def ends_of(path: Path) -> bytes:
    """The start and the end of a file, which are enough to tell what kind it is."""
    with open_file(path) as file:
        start = file.read(_END_BYTES)
        file.seek(max(0, path.stat().st_size - _END_BYTES))
        return start + file.read()


def shows(path: Path, sign: re.Pattern[bytes]) -> bool:
    """Whether `sign` is near an end of a file. One that cannot be read shows nothing."""
    with suppress(DataError):
        return bool(sign.search(ends_of(path).removeprefix(BOM_UTF8)))
    return False


def is_labelme(path: Path) -> bool:
    return shows(path, _SIGN_OF_LABELME)


def is_yolo_config(path: Path) -> bool:
    """A YAML file that lists classes as Ultralytics does, and is no DSDL."""
    is_yaml = path.suffix.lower() in (".yaml", ".yml")
    return is_yaml and shows(path, _SIGN_OF_YOLO) and not shows(path, _SIGN_OF_DSDL)


def parse_json(
    data: bytes | memoryview | msgspec.Raw, shape: type[Shape], *, strict: bool = True
) -> Shape:
    data = data.removeprefix(BOM_UTF8) if isinstance(data, bytes) else data
    try:
        return cast(Shape, _decoder(shape, strict=strict).decode(data))
    except msgspec.ValidationError as error:
        raise unexpected(error) from None
    except RecursionError:
        raise DATA_DEPTH.exceeded("the JSON") from None
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        data = bytes(data)
        decode_text(data)  # Another encoding is the likelier cause, and has its own message.
        position = re.search(r"\(byte (\d+)\)", str(error))
        before = data[: int(position[1])] if position else data
        cause = str(error).removeprefix("JSON is malformed: ")
        if word := _NOT_FINITE.match(data, len(before)):
            cause = f"a number must be finite, but this is {word[0].decode()}"
        raise DataError(
            f"invalid JSON: {cause}",
            line=before.count(b"\n") + 1,
            column=len(before.rpartition(b"\n")[2].decode(errors="replace")) + 1,
            code=Rule.INVALID_SYNTAX.code,
        ) from None


def as_list(value: Any) -> list[Any]:
    """In XML, and in JSON from MATLAB, a list of one item is written as that item."""
    return value if isinstance(value, list) else [value]


def unexpected(error: Exception, where: str = "") -> DataError:
    rule = Rule.MISSING_FIELD if "missing required field" in str(error) else Rule.WRONG_TYPE
    return DataError(f"unexpected JSON{where}: {error}", code=rule.code)


def split_known(value: Any, shape: type[Shape], place: str) -> tuple[Shape, Attributes]:
    """A JSON object as a struct, and its keys that the struct has no field for."""
    try:
        known = msgspec.convert(value, shape, strict=False)  # Tables export 1 as 1.0.
    except msgspec.ValidationError as error:
        raise unexpected(error, f" in {place}") from None
    fields = shape.__struct_encode_fields__  # type: ignore[attr-defined]
    return known, carried({key: item for key, item in value.items() if key not in fields})
