"""Worker processes on this machine, each on a pipe of its own.

The standard library's pools share one pipe for results. They wait on it for ever if a worker
dies while writing, and their workers outlive a parent that is killed.
"""

import multiprocessing
import os
import pickle
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from multiprocessing.connection import Connection, wait
from types import ModuleType
from typing import Any

from dsdlkit.errors import StorageError
from dsdlkit.parallel.replies import RESULTS_AHEAD_PER_WORKER, reply_to, result_of

Function = Callable[[Any], Any]


def in_processes(function: Function, waiting: deque[Any], jobs: int, method: str) -> Iterator[Any]:
    if method == "fork":  # Such a worker inherits the tasks, so it is only sent their numbers.
        function, waiting = partial(_numbered, function, list(waiting)), deque(range(len(waiting)))
    with ExitStack() as stack:
        with _as_workers_should_start(method):
            idle = [stack.enter_context(_started(function, method)) for _ in range(jobs)]
        if method != "fork":
            pickled = pickle.dumps(function)
            for worker in idle:
                worker.send(pickled)
        yield from _in_order(idle, waiting)


def _numbered(function: Function, tasks: list[Any], number: int) -> Any:
    return function(tasks[number])


def _in_order(idle: list["_Worker"], waiting: deque[Any]) -> Iterator[Any]:
    """Only an idle worker is sent a task, so the two ends of a pipe never both write."""
    most_ahead, total, sent, due = len(idle) * RESULTS_AHEAD_PER_WORKER, len(waiting), 0, 0
    busy: dict[Any, tuple[_Worker, int]] = {}
    replies: dict[int, bytes] = {}
    while due < total:
        while idle and waiting and sent - due < most_ahead:
            worker = idle.pop()
            worker.send(pickle.dumps(waiting.popleft()))
            busy[worker.pipe], sent = (worker, sent), sent + 1
        finished = wait(busy, 0 if due in replies else None) if busy else []
        for pipe in finished:
            worker, number = busy.pop(pipe)
            replies[number] = worker.receive()
            idle.append(worker)
        if not finished:  # Every worker has its next task before the caller takes its time.
            yield result_of(replies.pop(due))
            due += 1


class _Worker:
    def __init__(self, process: Any, pipe: Connection) -> None:
        self.process, self.pipe = process, pipe

    def send(self, message: bytes) -> None:
        try:
            self.pipe.send_bytes(message)
        except OSError:
            raise self._death() from None

    def receive(self) -> bytes:
        try:
            return self.pipe.recv_bytes()
        except (EOFError, OSError):
            raise self._death() from None

    def _death(self) -> StorageError:
        self.process.join(1)
        code = self.process.exitcode or 0
        cause = signal.strsignal(-code) if code < 0 else f"exit status {code}"
        return StorageError(
            f"a worker process died ({cause})",
            hint="if memory ran out, use fewer workers with --jobs",
        )


@contextmanager
def _started(function: Function, method: str) -> Iterator[_Worker]:
    context: Any = multiprocessing.get_context(method)
    ours, theirs = context.Pipe()
    # A spawned worker is sent the function later, so that all of them start up side by side.
    inherited = function if method == "fork" else None
    process = context.Process(target=_serve, args=(theirs, inherited), daemon=True)
    with ours:
        try:
            with theirs:
                process.start()
        except OSError as error:
            message = f"a worker process could not be started: {error.strerror}"
            raise StorageError(message, hint="use fewer workers with --jobs") from error
        try:
            yield _Worker(process, ours)
        finally:
            process.kill()
            process.join()


@contextmanager
def _as_workers_should_start(method: str) -> Iterator[None]:
    """With signals held back until they ignore Ctrl-C, and without the user's script.

    A spawned worker would run that script again, and it may have no `__main__` guard.
    """
    with ExitStack() as stack:
        if sys.platform != "win32":
            if method == "spawn":
                from multiprocessing import resource_tracker

                resource_tracker.ensure_running()  # Starting it lets the signals through again.
            mask = signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
            stack.callback(signal.pthread_sigmask, signal.SIG_SETMASK, mask)
        if method == "spawn":
            if multiprocessing.get_start_method(allow_none=True) is None:
                # Spawning fixes the default method, which the user may still want to set.
                stack.callback(multiprocessing.set_start_method, None, force=True)
            stack.callback(sys.modules.update, __main__=sys.modules["__main__"])
            sys.modules["__main__"] = ModuleType("__main__")
        yield


def _serve(pipe: Connection, inherited: Function | None) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent alone answers Ctrl-C.
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    if sys.platform != "win32":
        signal.signal(signal.SIGHUP, signal.SIG_IGN)
        signal.pthread_sigmask(signal.SIG_SETMASK, ())
    threading.Thread(target=_end_with_parent, daemon=True).start()
    with suppress(EOFError, OSError):
        function = pickle.loads(pipe.recv_bytes()) if inherited is None else inherited
        while True:
            pipe.send_bytes(reply_to(pipe.recv_bytes(), function))


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
