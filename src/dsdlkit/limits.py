"""Every limit on size and nesting. Each lies above what real datasets bring."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple

from dsdlkit.errors import LimitError, UsageError

_SETTINGS: ContextVar[Mapping[str, str]] = ContextVar("settings", default=os.environ)


def limit_settings() -> dict[str, str]:
    """The variables that set limits here, to be sent along with work."""
    return {name: text for name, text in _SETTINGS.get().items() if name.startswith("DSDLKIT_")}


@contextmanager
def under_limits(settings: Mapping[str, str]) -> Iterator[None]:
    """For a worker of a cluster, whose own environment is shared by everyone that it serves."""
    token = _SETTINGS.set(settings)
    try:
        yield
    finally:
        _SETTINGS.reset(token)


class Limit(NamedTuple):
    """A bound that an environment variable raises, in worker processes too."""

    variable: str
    default: int
    unit: str
    ceiling: int | None = None
    """How far it can be raised, where nesting would otherwise exhaust the stack."""

    @property
    def value(self) -> int:
        text = _SETTINGS.get().get(self.variable)
        if not text:
            return self.default
        try:
            value = int(text)
        except ValueError:
            raise UsageError(f"{self.variable} must be a whole number, not {text!r}") from None
        if self.ceiling is not None and value > self.ceiling:
            raise UsageError(f"{self.variable} can be at most {self.ceiling}, not {value}")
        return value

    def check(self, amount: float, subject: str) -> None:
        """Refuse `subject` if `amount` is past the limit."""
        if amount > self.value:
            raise self.exceeded(subject)

    def exceeded(self, subject: str) -> LimitError:
        return LimitError(
            f"{subject} is past the limit of {self.value:,} {self.unit}",
            hint=f"to raise the limit, set the environment variable {self.variable}",
        )


ALIAS_EXPANSION = Limit("DSDLKIT_MAX_ALIAS_VALUES", 1_000_000, "values added by YAML aliases")
OUTLINE_SIZE = Limit("DSDLKIT_MAX_OUTLINE_BYTES", 2**25, "bytes outside the list of samples")
DATA_DEPTH = Limit("DSDLKIT_MAX_DATA_DEPTH", 100, "levels of nested data", ceiling=200)
TYPE_DEPTH = Limit("DSDLKIT_MAX_TYPE_DEPTH", 32, "levels of nested types", ceiling=64)
TYPE_SIZE = Limit("DSDLKIT_MAX_TYPE_FIELDS", 10_000, "fields, with nested structs written out")
IMPORT_DEPTH = Limit("DSDLKIT_MAX_IMPORT_DEPTH", 32, "levels of imports", ceiling=500)
MAP_PIXELS = Limit("DSDLKIT_MAX_PIXELS", 2**30, "pixels")
INFLATED_BYTES = Limit("DSDLKIT_MAX_INFLATED_BYTES", 2**32, "bytes once inflated")
RLE_LENGTH = Limit("DSDLKIT_MAX_RLE_LENGTH", 50_000_000, "runs or characters in an RLE")
COORDINATE = Limit("DSDLKIT_MAX_COORDINATE", 1_000_000, "pixels from the origin")
WAIT_SECONDS = Limit("DSDLKIT_MAX_WAIT_SECONDS", 10, "seconds")
