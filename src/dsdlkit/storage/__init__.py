"""Reading the files that a dataset names, none of which can be trusted."""

from dsdlkit.storage.files import (
    MissingFileError,
    UnreadableFileError,
    decode_text,
    open_file,
    read_file,
    read_text,
    start_of,
    system_name,
)
from dsdlkit.storage.listing import contents_of, is_litter, listing_once
from dsdlkit.storage.media import MediaRoot, OutsideRootError, read_ahead, relative_path
from dsdlkit.storage.urls import is_url, local_only

__all__ = [
    "MediaRoot",
    "MissingFileError",
    "OutsideRootError",
    "UnreadableFileError",
    "contents_of",
    "decode_text",
    "is_litter",
    "is_url",
    "listing_once",
    "local_only",
    "open_file",
    "read_ahead",
    "read_file",
    "read_text",
    "relative_path",
    "start_of",
    "system_name",
]
