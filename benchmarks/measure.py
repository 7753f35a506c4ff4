"""The wall time of one command, and the peak memory of its whole process tree (Linux only)."""

import os
import re
import subprocess
import threading
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

CHECKOUT = Path(__file__).parent.parent

_POLL_SECONDS = 0.01
_RECOUNT_SECONDS = 0.25
_RECOUNT_GROWTH = 1.04


class Run(NamedTuple):
    seconds: float
    peak_bytes: int
    status: int
    out: str
    err: str


def measure(command: Sequence[str], *, watch_memory: bool) -> Run:
    """Watching memory slows the command by several per cent."""
    ended, pipe = threading.Event(), subprocess.PIPE
    if not watch_memory:
        ended.set()
    started = time.perf_counter()
    with (
        subprocess.Popen(command, cwd=CHECKOUT, stdout=pipe, stderr=pipe, text=True) as process,
        ThreadPoolExecutor(1) as watcher,
    ):
        peak = watcher.submit(_peak_bytes, process.pid, ended)
        try:
            out, err = process.communicate()
            seconds = time.perf_counter() - started
        finally:
            ended.set()
    return Run(seconds, peak.result(), process.returncode, out, err)


def _peak_bytes(pid: int, ended: threading.Event) -> int:
    """The highest sum of proportional set sizes, in which a page that workers share counts once.

    Those are slow to read, so the resident sizes tell when it is worth reading them again.
    """
    peak, resident_then, then = 0, 0, 0.0
    while not ended.wait(_POLL_SECONDS):
        tree, now = _family(pid), time.perf_counter()
        resident = _total(tree, "status", "VmRSS")
        if resident > resident_then * _RECOUNT_GROWTH or now > then + _RECOUNT_SECONDS:
            peak = max(peak, _total(tree, "smaps_rollup", "Pss"))
            resident_then, then = resident, now
    return peak


def _family(pid: int) -> list[int]:
    children = _read(pid, f"task/{pid}/children").split()
    return [pid, *(member for child in children for member in _family(int(child)))]


def _total(pids: list[int], file: str, field: str) -> int:
    found = (re.search(rf"\n{field}:\s*(\d+)", _read(pid, file)) for pid in pids)
    return 1024 * sum(int(match[1]) for match in found if match)


def _read(pid: int, file: str) -> str:
    with suppress(FileNotFoundError, ProcessLookupError, PermissionError):  # It has just ended.
        return Path("/proc", str(pid), file).read_text()
    return ""


def cores() -> int:
    return len(os.sched_getaffinity(0))
