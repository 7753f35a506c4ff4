"""Worker processes on this machine, each on a pipe of its own.

The standard library's pools share one pipe for results. They wait on it for ever if a worker
dies while writing, and their workers outlive a parent that is killed.
"""

import multiprocessing
import os
import pickle
import signal
import subprocess
import sys
import threading
import traceback
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import cache, partial
from multiprocessing.connection import Connection, wait
from typing import Any

from dsdlkit.errors import DsdlkitError, StorageError

RESULTS_AHEAD_PER_WORKER = 8
"""How far the others may run ahead of a slow task. Their results wait in memory."""

Pickler = Callable[[Any], bytes]
Function = Callable[[Any], Any]
ExitStatus = Callable[[], int | None]
"""Waits a moment for a process that is ending."""
Start = Callable[[Connection], AbstractContextManager[ExitStatus]]
"""Starts a process that serves this end of a pipe, and kills it afterwards."""

# `multiprocessing` would run the user's script again in each worker, guarded or not.
_NEW_PYTHON = f"""
import pickle, sys
sys.path[:], kind, handles = pickle.load(sys.stdin.buffer)
from {__name__} import serve_as_new_python
serve_as_new_python(*map(kind, handles))
"""


def in_processes(function: Function, waiting: deque[Any], jobs: int, method: str) -> Iterator[Any]:
    pickled: Pickler = portable
    start: Start = _spawned
    if method == "fork":  # Such a worker inherits the tasks, so it is only sent their numbers.
        tasks, waiting = list(waiting), deque(range(len(waiting)))
        pickled, start = pickle.dumps, partial(_forked, lambda number: function(tasks[number]))
    with ExitStack() as stack:
        with _signals_held():
            idle = [stack.enter_context(_started(start)) for _ in range(jobs)]
        if method != "fork":  # Only now, so that all of them start up side by side.
            job = portable(function)
            for worker in idle:
                worker.send(job)
        yield from _in_order(idle, waiting, pickled)


def portable(value: Any) -> bytes:
    """A pickle that holds what a script defines, for a process that has not run that script."""
    import cloudpickle

    return bytes(cloudpickle.dumps(value))


def reply_to(pickled_task: bytes, function: Function, pickled: Pickler) -> bytes:
    try:
        return pickled((function(pickle.loads(pickled_task)), None))
    except Exception as error:
        if not isinstance(error, DsdlkitError):
            # A traceback cannot be pickled, and a bug is hard to find without it.
            error.add_note(f"In a worker:\n{traceback.format_exc()}")
        return pickled((None, error))


def result_of(reply: bytes) -> Any:
    result, error = pickle.loads(reply)
    if error is not None:
        raise error
    return result


def _in_order(idle: list["_Worker"], waiting: deque[Any], pickled: Pickler) -> Iterator[Any]:
    """Only an idle worker is sent a task, so the two ends of a pipe never both write."""
    most_ahead, total, sent, due = len(idle) * RESULTS_AHEAD_PER_WORKER, len(waiting), 0, 0
    busy: dict[Any, tuple[_Worker, int]] = {}
    replies: dict[int, bytes] = {}
    while due < total:
        while idle and waiting and sent - due < most_ahead:
            worker = idle.pop()
            worker.send(pickled(waiting.popleft()))
            busy[worker.pipe], sent = (worker, sent), sent + 1
        finished = wait(busy, 0 if due in replies else None) if busy else []
        for pipe in finished:
            worker, number = busy.pop(pipe)
            replies[number] = worker.receive()
            idle.append(worker)
        if not finished:  # Every worker has its next task before the caller takes its time.
            yield result_of(replies.pop(due))
            due += 1


@dataclass(frozen=True, slots=True)
class _Worker:
    pipe: Connection
    exit_status: ExitStatus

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
        code = self.exit_status() or 0
        cause = signal.strsignal(-code) if code < 0 else f"exit status {code}"
        return StorageError(
            f"a worker process died ({cause})",
            hint="if memory ran out, use fewer workers with --jobs",
        )


@contextmanager
def _started(start: Start) -> Iterator[_Worker]:
    with ExitStack() as stack:
        try:
            ours, theirs = multiprocessing.Pipe()
            stack.enter_context(ours)
            with theirs:
                exit_status = stack.enter_context(start(theirs))
        except OSError as error:
            message = f"a worker process could not be started: {error.strerror}"
            raise StorageError(message, hint="use fewer workers with --jobs") from error
        yield _Worker(ours, exit_status)


@contextmanager
def _forked(function: Function, pipe: Connection) -> Iterator[ExitStatus]:
    def serve() -> None:
        parent = multiprocessing.parent_process()
        assert parent is not None
        _become_worker(parent.sentinel)
        _serve(pipe, function, pickle.dumps)

    def exit_status() -> int | None:
        process.join(1)
        return process.exitcode

    process = multiprocessing.get_context("fork").Process(target=serve, daemon=True)
    process.start()
    try:
        yield exit_status
    finally:
        process.kill()
        process.join()


@contextmanager
def _spawned(pipe: Connection) -> Iterator[ExitStatus]:
    def exit_status() -> int | None:
        with suppress(subprocess.TimeoutExpired):
            process.wait(1)
        return process.returncode

    held, lifeline = multiprocessing.Pipe()
    handles = [pipe.fileno(), lifeline.fileno()]
    # With -P, no module is taken from the working folder, which may be a stranger's dataset.
    command = [sys.executable, "-P", f"-Xutf8={sys.flags.utf8_mode}", "-c", _NEW_PYTHON]
    with held:
        with lifeline:
            process = subprocess.Popen(command, stdin=subprocess.PIPE, **_inheriting(handles))
        try:
            assert process.stdin is not None
            with process.stdin:
                pickle.dump((list(map(str, sys.path)), type(pipe), handles), process.stdin)
            yield exit_status
        finally:
            process.kill()
            process.wait()


def _inheriting(handles: list[int]) -> dict[str, Any]:
    """The arguments that make `Popen` pass on these handles, and no others."""
    if sys.platform == "win32":
        for handle in handles:
            os.set_handle_inheritable(handle, True)
        return {"startupinfo": subprocess.STARTUPINFO(lpAttributeList={"handle_list": handles})}
    return {"pass_fds": handles}


@contextmanager
def _signals_held() -> Iterator[None]:
    """A worker inherits this, and lets signals through once it ignores Ctrl-C."""
    with ExitStack() as stack:
        if sys.platform != "win32":
            mask = signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
            stack.callback(signal.pthread_sigmask, signal.SIG_SETMASK, mask)
        yield


def serve_as_new_python(pipe: Connection, lifeline: Connection) -> None:
    _become_worker(lifeline)
    multiprocessing.current_process().daemon = True  # So that it starts no workers of its own.
    try:
        job = pipe.recv_bytes()
    except (EOFError, OSError):
        return
    # Loaded within a task, a function that cannot be loaded is that task's error.
    load = cache(partial(pickle.loads, job))
    _serve(pipe, lambda task: load()(task), portable)


def _become_worker(lifeline: Connection | int) -> None:
    """`lifeline` becomes ready when the parent ends, even if that is killed."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent alone answers Ctrl-C.
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    if sys.platform != "win32":
        signal.signal(signal.SIGHUP, signal.SIG_IGN)
        signal.pthread_sigmask(signal.SIG_SETMASK, ())

    def end_with_parent() -> None:
        wait([lifeline])
        os._exit(1)

    threading.Thread(target=end_with_parent, daemon=True).start()


def _serve(pipe: Connection, function: Function, pickled: Pickler) -> None:
    with suppress(EOFError, OSError):
        while True:
            pipe.send_bytes(reply_to(pipe.recv_bytes(), function, pickled))
