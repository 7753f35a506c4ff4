"""Colour and progress bars, which only a terminal gets."""

import os
import sys
import time
from typing import TYPE_CHECKING, Literal, NoReturn

from dsdlkit.parallel import Progress

if TYPE_CHECKING:
    from tqdm import tqdm

_STYLES = {"bold": "1", "red": "1;31", "green": "1;32", "yellow": "1;33", "blue": "1;34"}
_QUIET_SECONDS = 0.5

Style = Literal["bold", "red", "green", "yellow", "blue"]


def paint(text: str, style: Style) -> str:
    """`text` in colour, if stdout is a terminal whose user wants colour."""
    wanted = not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    return f"\x1b[{_STYLES[style]}m{text}\x1b[0m" if wanted and sys.stdout.isatty() else text


def progress_bar() -> Progress | None:
    return _ProgressBar() if sys.stderr.isatty() else None


class _ProgressBar:
    """A bar on stderr that appears once a run proves long, and vanishes when it ends."""

    def __init__(self) -> None:
        self._created = time.monotonic()
        self._bar: tqdm[NoReturn] | None = None

    def __call__(self, done: int, total: int) -> None:
        if self._bar is None and time.monotonic() - self._created > _QUIET_SECONDS:
            from tqdm import tqdm

            tqdm.monitor_interval = 0  # Its watchdog thread would rule out forking workers.
            layout = "{percentage:3.0f}% {bar} {remaining} left"
            self._bar = tqdm(total=total, initial=done, leave=False, bar_format=layout)
        if self._bar is not None:
            self._bar.update(done - self._bar.n)
            if done == total:
                self._bar.close()
                self._bar = None
