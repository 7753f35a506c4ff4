"""Waiting, but not for ever, on a store or a cluster."""

import threading
from collections.abc import Callable
from contextvars import copy_context
from typing import Generic, TypeVar

from dsdlkit.errors import StorageError
from dsdlkit.limits import WAIT_SECONDS
from dsdlkit.text import plural

Returned = TypeVar("Returned")


def timed_out(what: str, where: str) -> StorageError:
    return StorageError(
        f"{what} within {plural(WAIT_SECONDS.value, 'second')}",
        file=where,
        hint=f"to wait longer, set the environment variable {WAIT_SECONDS.variable}",
    )


class Background(Generic[Returned]):
    """A call that can be given up on. A thread of an executor would hold up the exit instead."""

    _result: Returned

    def __init__(self, function: Callable[[], Returned]) -> None:
        self._error: BaseException | None = None
        self._thread = threading.Thread(
            target=copy_context().run, args=(self._run, function), daemon=True
        )
        self._thread.start()

    def _run(self, function: Callable[[], Returned]) -> None:
        try:
            self._result = function()
        except BaseException as error:
            self._error = error

    def ends_within(self, seconds: float | None) -> bool:
        self._thread.join(seconds)
        return not self._thread.is_alive()

    def result(self, seconds: float | None = None) -> Returned:
        if not self.ends_within(seconds):
            raise TimeoutError
        if self._error:
            raise self._error
        return self._result
