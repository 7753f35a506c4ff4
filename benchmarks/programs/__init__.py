"""What runs in a timed process: each peer, called as its users would, and our own Python API.

A function returns its answer. It imports what it needs itself, so that no job pays for another's.
"""

import os
import time
from collections.abc import Callable, Sequence
from typing import Any

Answer = dict[str, Any]

CORES = len(os.sched_getaffinity(0))


def on_every_core(function: Callable[[Any], Any], items: Sequence[Any]) -> list[Any]:
    from multiprocessing import get_context

    with get_context("fork").Pool(CORES) as pool:
        return pool.map(function, items)


def clocked(work: Callable[[], Answer]) -> Answer:
    """The answer, with the time that the work took without the imports."""
    started = time.perf_counter()
    return {**work(), "seconds": time.perf_counter() - started}
