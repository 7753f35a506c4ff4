"""The two kinds of contestant: a `dsdlkit` command, and a function in `benchmarks.programs`."""

import json
import sys
import sysconfig
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Answer = Mapping[str, Any]
"""Figures by name. `seconds` is no part of it: that is how a program reports its own clock."""


@dataclass(frozen=True)
class Side:
    command: tuple[str, ...]
    answer: Callable[[str], Answer] = lambda out: {}
    """Reads the answer from what the command printed, or from the files that it wrote."""
    status: int = 0
    output: Path | None = None
    """Removed before each run."""
    own_clock: bool = False
    """Count the program's `seconds` instead of the whole process."""


def dsdlkit(*arguments: object, **options: Any) -> Side:
    script = Path(sysconfig.get_path("scripts"), "dsdlkit")
    return Side(tuple(map(str, (script, *arguments))), **options)


def program(name: str, *arguments: object, python: object = sys.executable, **options: Any) -> Side:
    """`name` is `module:function`."""
    command = (str(python), "-m", "benchmarks.programs", name, json.dumps(arguments, default=str))
    return Side(command, **{"answer": last_line, **options})


def last_line(out: str) -> Answer:
    answer: Answer = json.loads(out.splitlines()[-1])
    return answer
