"""Chooses where tasks run: here, in processes or on a cluster."""

import gc
import os
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from numbers import Integral
from typing import TypeVar

from dsdlkit.errors import UsageError

Item = TypeVar("Item")
Returned = TypeVar("Returned")

Progress = Callable[[int, int], None]
"""Told the number of tasks done, and the number in all."""

# About what it takes to get each kind of worker going. A spawned one imports everything anew.
_START_SECONDS = {"fork": 0.03, "spawn": 0.5}
_IMPORT_SECONDS = 1.0
_WINDOWS_WAITS = 61  # The figure of `concurrent.futures`, which leaves room for Ctrl-C.


def batched(items: Sequence[Item], size: int) -> list[Sequence[Item]]:
    return [items[start : start + size] for start in range(0, len(items), size)]


@contextmanager
def collector_paused() -> Iterator[None]:
    """Samples and annotations are trees, which the collector would walk again and again in vain."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def available_cores() -> int:
    if sys.platform == "linux":
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


@dataclass(frozen=True, slots=True)
class Workers:
    """Where long work runs."""

    jobs: int | None = None
    """How many workers to use. By default every core, once the work proves long enough."""
    scheduler: str | None = None
    """The address of a Dask scheduler, to use its cluster instead of this machine."""
    progress: Progress | None = None

    def __post_init__(self) -> None:
        if self.jobs is not None and not (isinstance(self.jobs, Integral) and self.jobs >= 1):
            raise UsageError(f"the number of jobs must be 1 or more, not {self.jobs!r}")

    @classmethod
    def of(cls, workers: "Workers | int | None") -> "Workers":
        """What a `workers=` argument means. A number is a number of workers."""
        return workers if isinstance(workers, Workers) else cls(workers)

    def map(
        self, function: Callable[[Item], Returned], tasks: Sequence[Item]
    ) -> Generator[Returned, None, None]:
        """Yield `function(task)` for each task, in order. An error is raised in its turn too.

        `function` reaches each worker once, so it may carry what all tasks share. Closing the
        generator stops the workers.
        """
        with closing(self._results(function, deque(tasks))) as results:
            for done, result in enumerate(results, start=1):
                if self.progress:
                    self.progress(done, len(tasks))
                yield result

    def _results(
        self, function: Callable[[Item], Returned], waiting: deque[Item]
    ) -> Generator[Returned, None, None]:
        if self.scheduler is not None:
            from dsdlkit.parallel.cluster import on_cluster

            yield from on_cluster(function, waiting, self.scheduler)
            return
        jobs = self.jobs or available_cores()
        if jobs == 1 or len(waiting) == 1 or not _may_start_processes():
            yield from map(function, waiting)
            return
        if self.jobs is None:
            yield from _while_short(function, waiting)
        if waiting:
            from dsdlkit.parallel.processes import in_processes

            jobs = min(jobs, len(waiting), _most_processes())
            yield from in_processes(function, waiting, jobs, _start_method())


def _while_short(function: Callable[[Item], Returned], waiting: deque[Item]) -> Iterator[Returned]:
    """Run tasks here until workers would pay. Forked ones then inherit what was imported."""
    spent, done = 0.0, 0
    while waiting:
        start = _START_SECONDS[_start_method()]
        if len(waiting) > 1 and spent > start and spent / done * len(waiting) > 2 * start:
            return
        started, modules = time.perf_counter(), len(sys.modules)
        result = function(waiting.popleft())
        # What a task spent on importing says nothing about the tasks to come.
        imports = _IMPORT_SECONDS if len(sys.modules) > modules else 0
        spent, done = spent + max(time.perf_counter() - started - imports, 0), done + 1
        yield result


def _most_processes() -> int:
    """Before Python 3.13, Windows can wait on only so many pipes at once."""
    return _WINDOWS_WAITS if sys.platform == "win32" and sys.version_info < (3, 13) else sys.maxsize


def _may_start_processes() -> bool:
    """A daemon, such as a worker of a PyTorch `DataLoader`, may not have children."""
    multiprocessing = sys.modules.get("multiprocessing")
    return multiprocessing is None or not multiprocessing.current_process().daemon


def _start_method() -> str:
    """Forking is the quickest start, but safe only on Linux and with no other thread running."""
    multiprocessing = sys.modules.get("multiprocessing")
    chosen = multiprocessing.get_start_method(allow_none=True) if multiprocessing else None
    can_fork = sys.platform == "linux" and threading.active_count() == 1
    return "fork" if can_fork and chosen in (None, "fork") else "spawn"
