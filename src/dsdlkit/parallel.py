"""The one way that work is spread over cores: tasks go out, results come back in order."""

import os
import signal
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from types import ModuleType
from typing import TYPE_CHECKING, Any, TypeVar

from dsdlkit.errors import StorageError

if TYPE_CHECKING:
    from concurrent.futures import Future

Task = TypeVar("Task")
Result = TypeVar("Result")

Progress = Callable[[int, int], None]
"""Told the number of tasks done, and the number in all."""

Submit = Callable[[Any], "Future[Any]"]

# Work that would take less than this in all is over before a pool has paid for itself.
_WORTH_A_POOL_SECONDS = 0.15
_TASKS_IN_FLIGHT_PER_WORKER = 4


def batched(items: Sequence[Task], size: int) -> list[Sequence[Task]]:
    return [items[start : start + size] for start in range(0, len(items), size)]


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

    def map(
        self, function: Callable[[Task], Result], tasks: Sequence[Task], *, threads: bool = False
    ) -> Iterator[Result]:
        """Yield `function(task)` for each task, in order.

        `function` reaches each worker once, so it may carry what all tasks share. `threads`
        suits a function that spends its time outside the interpreter lock.
        """
        for done, result in enumerate(self._results(function, tasks, threads), start=1):
            if self.progress:
                self.progress(done, len(tasks))
            yield result

    def _results(
        self, function: Callable[[Task], Result], tasks: Sequence[Task], threads: bool
    ) -> Iterator[Result]:
        jobs = self.jobs or available_cores()
        waiting = deque(tasks)
        if jobs == 1 or len(tasks) == 1 or not (threads or _may_start_processes()):
            yield from map(function, tasks)
            return
        if self.jobs is None:
            yield from _while_short(function, waiting)
        if waiting:
            jobs = min(jobs, len(waiting))
            pool = _thread_pool(function, jobs) if threads else _process_pool(function, jobs)
            yield from _in_order(pool, waiting, jobs * _TASKS_IN_FLIGHT_PER_WORKER)


def _while_short(function: Callable[[Task], Result], waiting: deque[Task]) -> Iterator[Result]:
    """Run tasks here until the rest look long. Forked workers then inherit warm caches."""
    spent, done = 0.0, 0
    while len(waiting) == 1 or (waiting and spent * len(waiting) <= _WORTH_A_POOL_SECONDS * done):
        started = time.perf_counter()
        result = function(waiting.popleft())
        spent, done = spent + time.perf_counter() - started, done + 1
        yield result


def _in_order(
    pool: AbstractContextManager[Submit], waiting: deque[Task], in_flight: int
) -> Iterator[Any]:
    running: deque[Future[Any]] = deque()
    with pool as submit:
        while waiting or running:
            while waiting and len(running) < in_flight:
                running.append(submit(waiting.popleft()))
            yield running.popleft().result()


@contextmanager
def _thread_pool(function: Callable[[Task], Result], jobs: int) -> Iterator[Submit]:
    from concurrent.futures import ThreadPoolExecutor

    pool = ThreadPoolExecutor(jobs)
    try:
        yield lambda task: pool.submit(function, task)
    finally:
        pool.shutdown(cancel_futures=True)


@contextmanager
def _process_pool(function: Callable[[Task], Result], jobs: int) -> Iterator[Submit]:
    import multiprocessing
    from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor

    context = multiprocessing.get_context(_start_method())
    pool = ProcessPoolExecutor(jobs, context, _start_worker, (function,))

    def submit(task: Task) -> "Future[Any]":
        with _main_module_hidden():
            return pool.submit(_run_in_worker, task)

    try:
        yield submit
    except BaseException as error:
        # Without this, Ctrl-C or an error would wait for the tasks that are under way.
        for process in list(pool._processes.values()):
            process.kill()
        if isinstance(error, BrokenProcessPool):
            raise StorageError(
                "a worker process died", hint="if memory ran out, use fewer workers with --jobs"
            ) from error
        raise
    finally:
        pool.shutdown(cancel_futures=True)


def _may_start_processes() -> bool:
    """A daemon, such as a worker of a PyTorch `DataLoader`, may not have children."""
    multiprocessing = sys.modules.get("multiprocessing")
    return multiprocessing is None or not multiprocessing.current_process().daemon


def _start_method() -> str:
    """Forking is the quickest start, but safe only on Linux and with no other thread running."""
    import multiprocessing

    chosen = multiprocessing.get_start_method(allow_none=True)
    can_fork = sys.platform == "linux" and threading.active_count() == 1
    return "fork" if can_fork and chosen in (None, "fork") else "spawn"


@contextmanager
def _main_module_hidden() -> Iterator[None]:
    """Keep spawned workers from running the user's script again, which may have no guard."""
    main = sys.modules["__main__"]
    sys.modules["__main__"] = ModuleType("__main__")
    try:
        yield
    finally:
        sys.modules["__main__"] = main


_worker_function: Callable[[Any], Any]


def _start_worker(function: Callable[[Any], Any]) -> None:
    global _worker_function
    _worker_function = function
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent alone answers Ctrl-C.


def _run_in_worker(task: Any) -> Any:
    return _worker_function(task)
