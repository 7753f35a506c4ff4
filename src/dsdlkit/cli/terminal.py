"""Colour and progress bars, which only a terminal gets."""

import os
import sys
import threading
import time
from typing import TYPE_CHECKING, Literal, NoReturn

if TYPE_CHECKING:
    from tqdm import tqdm

    from dsdlkit.parallel import Progress

_STYLES = {"bold": "1", "red": "1;31", "green": "1;32", "yellow": "1;33", "blue": "1;34"}
_QUIET_SECONDS = 0.5

Style = Literal["bold", "red", "green", "yellow", "blue"]


def paint(text: str, style: Style) -> str:
    """`text` in colour, if stdout is a terminal whose user wants colour."""
    wanted = not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    return f"\x1b[{_STYLES[style]}m{text}\x1b[0m" if wanted and sys.stdout.isatty() else text


def progress_bar() -> "Progress | None":
    if sys.stderr is None or not sys.stderr.isatty():
        return None
    _bar.start()
    return _bar


def clear_progress() -> None:
    """Take the bar of a run that was cut short off the screen."""
    _bar.clear()


class _ProgressBar:
    """A bar on stderr that appears once a run proves long, and vanishes when it ends."""

    def __init__(self) -> None:
        self._quiet_until = 0.0
        self._shown: tqdm[NoReturn] | None = None

    def start(self) -> None:
        self._quiet_until = time.monotonic() + _QUIET_SECONDS

    def __call__(self, done: int, total: int) -> None:
        if done == total:
            self.clear()
        elif self._shown is not None and self._shown.total == total:
            self._shown.update(done - self._shown.n)
        elif time.monotonic() > self._quiet_until:
            self._show(done, total)

    def _show(self, done: int, total: int) -> None:
        from tqdm import tqdm

        self.clear()
        tqdm.monitor_interval = 0  # Its watchdog thread would rule out forking workers,
        tqdm.set_lock(threading.RLock())  # and so would its own lock, from Python 3.14 on.
        layout = "{percentage:3.0f}% {bar} {remaining} left"
        # Drawn only by `update`, so that an interruption never leaves a bar that we do not hold.
        self._shown = tqdm(
            total=total, initial=done, leave=False, bar_format=layout, miniters=1, delay=0.01
        )

    def clear(self) -> None:
        if self._shown is not None:
            self._shown.clear()
            self._shown.close()
            self._shown = None


_bar = _ProgressBar()
