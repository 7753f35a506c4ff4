"""The errors that a user can cause. Any other exception is a bug in dsdlkit."""

from importlib import import_module
from os import PathLike, fspath
from types import ModuleType
from typing import Any, Literal

Position = int | tuple[str | int, ...]
"""Where in a file something is written: a line from 1 or, in JSON, the keys and indices to it."""

Safety = Literal["safe", "unsafe"]
"""Whether a repair keeps the data's meaning, or is a guess."""


class DsdlkitError(Exception):
    """A problem with a cause, and where known a place and a cure."""

    exit_status = 2
    code: str | None = None
    """The code of the finding that `validate` gives for the same fault, where known."""

    def __init__(
        self,
        message: str,
        *,
        file: str | PathLike[str] | None = None,
        line: int | None = None,
        column: int | None = None,
        hint: str | None = None,
        code: str | None = None,
    ) -> None:
        super().__init__(message)
        self.message = message
        self.file = None if file is None else fspath(file)
        self.line = line
        self.column = column
        self.hint = hint
        self.code = code or self.code
        self.others: list[DsdlkitError] = []
        """Further problems that the same run found."""

    @property
    def place(self) -> str:
        """`file:line:column`, as far as they are known."""
        return ":".join(str(part) for part in (self.file, self.line, self.column) if part)

    def __str__(self) -> str:
        located = f"{self.place}: {self.message}" if self.place else self.message
        own = f"{located} ({self.hint})" if self.hint else located
        return "\n".join([own, *map(str, self.others)])

    def __reduce__(self) -> tuple[Any, ...]:
        # Errors cross process boundaries, whatever arguments a subclass takes.
        return type(self).__new__, (type(self), self.message), vars(self)


class DataError(DsdlkitError):
    """The data is wrong."""

    exit_status = 1
    position: Position | None = None
    """In `file`. Its line is looked up only for an error that is shown."""
    fix: Safety | None = None
    """Whether `dsdlkit fix` can repair it."""
    repair: str = ""
    """What it does, where a reader is the one to do it."""

    def fixable(self, fix: Safety, repair: str) -> "DataError":
        self.fix, self.repair = fix, repair
        return self


class LimitError(DataError):
    """The data is past one of the limits in `dsdlkit.limits`."""

    code = "limit-exceeded"


class UsageError(DsdlkitError):
    """The request cannot be carried out as it was made."""

    @classmethod
    def of(cls, error: DsdlkitError) -> "UsageError":
        """The same, for where exit status 1 means something else than that this file is wrong."""
        recast = cls(error.message)
        vars(recast).update(vars(error))
        return recast


class LacksTaskError(UsageError):
    """A dataset, or one split of it, has no annotations for the task."""


class StorageError(DsdlkitError):
    """A disk, an object store or a worker failed, which says nothing about the data."""


def require_extra(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say which extra provides it."""
    try:
        return import_module(module)
    except ImportError as error:
        raise UsageError(
            f"this needs the package {error.name or module}, which is not installed",
            hint=f"install dsdlkit with its `{extra}` extra: pip install '.[{extra}]' in a clone",
        ) from error
