"""Tasks on a Dask cluster. They travel as pickles, so Dask never looks inside them."""

import logging
import os
import pickle
import pkgutil
import threading
import time
import warnings
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager, suppress
from itertools import count
from typing import Any

from dsdlkit import __version__
from dsdlkit.errors import DsdlkitError, StorageError, UsageError, require_extra
from dsdlkit.limits import WAIT_SECONDS, limit_settings, under_limits
from dsdlkit.parallel.processes import RESULTS_AHEAD_PER_WORKER, portable, reply_to, result_of
from dsdlkit.storage.files import noting_missing
from dsdlkit.storage.waiting import Background, timed_out

_CHECK_SECONDS = 0.5
_LOGGERS = ("distributed", "distributed.client", "tornado.application")
_VERSION = "dsdlkit:__version__"


def on_cluster(function: Callable[[Any], Any], waiting: deque[Any], address: str) -> Iterator[Any]:
    with _connected(address) as client:
        cluster = _Cluster(client, address, portable((function, limit_settings())))
        while waiting or cluster.running:
            while waiting and cluster.has_room():
                cluster.submit(portable(waiting.popleft()))
            reply, missing = cluster.next_reply()
            _require_absent(missing)
            yield result_of(reply)


class _Cluster:
    def __init__(self, client: Any, address: str, job: bytes) -> None:
        self._client, self._address = client, address
        self.running: deque[Any] = deque()
        self._name, self._numbers, self._threads = os.urandom(16), count(), 0
        self._checked = self._last_staffed = time.monotonic()
        with _reporting_faults(address):
            # A worker that has died or is too busy to answer must not hold up the others.
            with suppress(TimeoutError):
                Background(self._require_same_version).result(WAIT_SECONDS.value)
            self._count_threads()
            # As a task's result it is made again if its workers die. Scattered data is lost.
            self._job = client.submit(bytes, job, pure=False)

    def has_room(self) -> bool:
        return len(self.running) < max(self._threads, 1) * RESULTS_AHEAD_PER_WORKER

    def submit(self, task: bytes) -> None:
        with _reporting_faults(self._address):
            # The oldest task goes first, since its result is the one that is awaited.
            priority = -next(self._numbers)
            arguments = self._job, self._name, task
            future = self._client.submit(_run_task, *arguments, pure=False, priority=priority)
        self.running.append(future)

    def next_reply(self) -> tuple[bytes, list[str]]:
        # The timeout of `result` would cancel a transfer midway, which the client may not survive.
        reply: Background[tuple[bytes, list[str]]] = Background(self.running.popleft().result)
        with _reporting_faults(self._address):
            while not reply.ends_within(_CHECK_SECONDS):
                self._count_threads()
            if time.monotonic() - self._checked > _CHECK_SECONDS:
                self._count_threads()  # Workers may have joined.
            return reply.result()

    def _count_threads(self) -> None:
        """Dask itself would wait for ever for a first worker, or for the last to be replaced."""
        self._threads = sum(self._client.nthreads(callback_timeout=WAIT_SECONDS.value).values())
        self._checked = time.monotonic()
        if self._threads:
            self._last_staffed = self._checked
        elif self._checked - self._last_staffed > WAIT_SECONDS.value:
            raise timed_out("the cluster got no workers", self._address)

    def _require_same_version(self) -> None:
        """Asked through the standard library, since they may not have ours."""
        client = self._client
        versions = client.run(pkgutil.resolve_name, _VERSION, on_error="return")
        versions = {f"the worker {address}": found for address, found in versions.items()}
        try:
            versions["the scheduler"] = client.run_on_scheduler(pkgutil.resolve_name, _VERSION)
        except ImportError as error:
            versions["the scheduler"] = error
        for who, found in versions.items():
            # A worker that has just died gives another error, and the others do its work.
            if isinstance(found, ImportError | str) and found != __version__:
                has = f"dsdlkit {found}" if isinstance(found, str) else "no dsdlkit"
                raise UsageError(
                    f"{who} has {has}",
                    file=self._address,
                    hint=f"install dsdlkit {__version__} on the scheduler and on every worker",
                )


@contextmanager
def _connected(address: str) -> Iterator[Any]:
    distributed = require_extra("distributed", "cluster")
    with ExitStack() as stack:
        # Dask logs each fault with a traceback, and then raises it.
        for logger in map(logging.getLogger, _LOGGERS):
            stack.callback(logger.setLevel, logger.level)
            logger.setLevel(logging.CRITICAL + 1)
        try:
            with _reporting_faults(address):
                client = distributed.Client(
                    address, timeout=WAIT_SECONDS.value, set_as_default=False
                )
        except StorageError as error:
            raise StorageError(
                "no Dask scheduler answers at this address",
                file=address,
                hint="give the address that `dask scheduler` prints, such as tcp://HOST:8786",
            ) from error
        try:
            yield client
        finally:
            with suppress(OSError):
                client.close(WAIT_SECONDS.value)


@contextmanager
def _reporting_faults(address: str) -> Iterator[None]:
    """A task's own error comes back as its reply, so whatever is raised here is the cluster's."""
    from distributed import KilledWorker

    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except DsdlkitError:
        raise
    except KilledWorker as error:
        raise StorageError(
            "every worker that was given one of the tasks died",
            file=address,
            hint="if memory ran out, give the workers more, or fewer threads",
        ) from error
    except (CancelledError, OSError) as error:
        raise StorageError("the connection to the scheduler was lost", file=address) from error
    except Exception as error:
        raise StorageError(f"the cluster failed: {error}", file=address) from error


def _require_absent(missing: list[str]) -> None:
    for path in filter(os.path.exists, missing):
        raise StorageError(
            "this file exists here, but a worker of the cluster cannot see it",
            file=path,
            hint="every worker needs the dataset at the same path, on a shared file system",
        )


_this_thread = threading.local()


def _run_task(job: bytes, name: bytes, task: bytes) -> tuple[bytes, list[str]]:
    """Each thread has a function of its own, as each local process does."""
    if getattr(_this_thread, "name", None) != name:
        _this_thread.job, _this_thread.name = pickle.loads(job), name
    function, settings = _this_thread.job
    with under_limits(settings), noting_missing() as missing:
        return reply_to(task, function, portable), missing
