"""Makes Ctrl-C, `kill` and a closed terminal all unwind the stack, so that output is cleaned up."""

import signal
import sys
import threading
import time
from types import FrameType, TracebackType
from typing import Any

_SIGNALS = [each for each in signal.Signals if each.name in ("SIGINT", "SIGTERM", "SIGHUP")]
# An impatient second Ctrl-C, or the second signal that `timeout` sends, must not stop the clean-up.
_CLEAN_UP_SECONDS = 5


class Interruption:
    """Within this block, a signal is noted in `received` and raises `KeyboardInterrupt`."""

    def __init__(self) -> None:
        self.received: int | None = None
        self._deaf_until = 0.0
        self._previous: dict[int, Any] = {}
        self._previous_hook = sys.unraisablehook

    def __enter__(self) -> None:
        if threading.current_thread() is threading.main_thread():
            # What `nohup` or a shell's `&` has us ignore stays ignored.
            heeded = (each for each in _SIGNALS if signal.getsignal(each) is not signal.SIG_IGN)
            self._previous = {each: signal.signal(each, self._raise) for each in heeded}
            sys.unraisablehook = self._raise_again

    def __exit__(self, kind: object, error: object, traceback: TracebackType | None) -> None:
        sys.unraisablehook = self._previous_hook
        if self.received is None:  # Otherwise the process is ending, and stays deaf meanwhile.
            for number, handler in self._previous.items():
                signal.signal(number, handler)

    def _raise(self, number: int, frame: FrameType | None) -> None:
        if time.monotonic() >= self._deaf_until:
            self.received, self._deaf_until = number, time.monotonic() + _CLEAN_UP_SECONDS
            raise KeyboardInterrupt

    def _raise_again(self, lost: "sys.UnraisableHookArgs") -> None:
        """Python drops an exception that is raised inside a finaliser, as imports have many of."""
        if self.received and lost.exc_type is KeyboardInterrupt:
            self._deaf_until = 0.0
            threading.Timer(0.02, signal.raise_signal, [self.received]).start()
        else:
            self._previous_hook(lost)
