"""What a worker on a cluster knows of the process that it works for.

Such a worker serves several callers at once, so it cannot change its own folder or environment.
"""

import os
from collections.abc import Mapping
from contextvars import ContextVar
from dataclasses import dataclass, field


@dataclass(frozen=True, slots=True)
class Caller:
    folder: str
    settings: Mapping[str, str]
    missing: list[str] = field(default_factory=list)
    """The files that the worker did not find. The caller checks that they are really absent."""

    @classmethod
    def of_this_process(cls) -> "Caller":
        ours = {name: text for name, text in os.environ.items() if name.startswith("DSDLKIT_")}
        return cls(os.getcwd(), ours)  # noqa: PTH109


CALLER: ContextVar[Caller | None] = ContextVar("caller", default=None)


def setting(variable: str) -> str | None:
    """One of our environment variables, as the caller has it."""
    caller = CALLER.get()
    return (caller.settings if caller else os.environ).get(variable)


def anchored(path: str | os.PathLike[str]) -> str | os.PathLike[str]:
    """A path that leads where `path` does from the caller's folder."""
    caller = CALLER.get()
    return os.path.join(caller.folder, path) if caller else path  # noqa: PTH118


def note_missing(path: str | os.PathLike[str]) -> None:
    if caller := CALLER.get():
        caller.missing.append(os.fspath(path))
