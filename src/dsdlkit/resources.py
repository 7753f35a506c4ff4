"""The folders that ship beside the code."""

from pathlib import Path
from typing import Literal

_PACKAGE = Path(__file__).parent


def bundled(name: Literal["schemas", "spec", "examples"]) -> Path:
    """A wheel holds these inside the package, and a checkout at its top."""
    in_wheel = _PACKAGE / "bundled" / name
    return in_wheel if in_wheel.is_dir() else _PACKAGE.parents[1] / name
