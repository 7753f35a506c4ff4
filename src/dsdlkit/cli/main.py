"""Choose a command, run it, and turn whatever stops it into one message and an exit status."""

import argparse
import atexit
import errno
import gc
import io
import os
import signal
import sys
import time
from collections.abc import Container, Sequence
from contextlib import suppress
from importlib import import_module
from types import FrameType, TracebackType
from typing import Any, TextIO

from dsdlkit import __version__
from dsdlkit.errors import DsdlkitError, UsageError

COMMANDS = {
    "init": "Start a dataset from a template and a list of classes",
    "validate": "Check a dataset of any format, down to the pixels",
    "fix": "Write a repaired copy of a dataset, and list every change",
    "explain": "Explain a finding's code",
    "stats": "Count pixels, instances and images per class",
    "report": "Build a browsable report of a dataset, its findings and its scores",
    "convert": "Convert between DSDL, COCO, YOLO, VOC, plain masks and other formats",
    "evaluate": "Score predictions: mIoU, mPA, mask AP or PQ",
    "bindings": "Write Python, TypeScript or JSON Schema for a DSDL file",
    "diff": "List the changes between two DSDL files or schema folders, and which ones break",
    "migrate": "Carry a dataset to another version of its schemas, or to other classes",
    "docs": "Build the reference site",
    "generate": "Regenerate validators, bindings and templates from the schemas",
    "completion": "Print a completion script for a shell",
}

_BY_SIGNAL = 128
_CLOSED_PIPE = 141
_SIGNALS = [each for each in signal.Signals if each.name in ("SIGINT", "SIGTERM", "SIGHUP")]
# An impatient second Ctrl-C, or the second signal that `timeout` sends, must not stop the clean-up.
_CLEAN_UP_SECONDS = 5


class _StoreOnce(argparse.Action):
    """Takes the place of argparse's default action, which keeps only the last of two values."""

    def __call__(
        self,
        parser: argparse.ArgumentParser,
        namespace: argparse.Namespace,
        values: object,
        option_string: str | None = None,
    ) -> None:
        first = vars(namespace).setdefault("_first_values", {}).setdefault(self.dest, values)
        if first != values:
            raise argparse.ArgumentError(self, f"given twice, as `{first}` and as `{values}`")
        setattr(namespace, self.dest, values)


def build_parser(configured: Container[str] = COMMANDS) -> argparse.ArgumentParser:
    """With just the `configured` commands, which are slow to import. With none, it lists all."""
    parser = argparse.ArgumentParser(
        prog="dsdlkit",
        description="Validate, convert, score and document DSDL segmentation datasets.",
        epilog="Exit status: 0 fine, 1 the data has errors, 2 the command could not run.",
    )
    parser.add_argument("--version", action="version", version=f"dsdlkit {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name in [each for each in COMMANDS if each in configured] or COMMANDS:
        summary = COMMANDS[name]
        command = commands.add_parser(
            name,
            help=summary,
            description=f"{summary}.",
            formatter_class=argparse.RawDescriptionHelpFormatter,
        )
        if name in configured:
            for default_action in (None, "store"):
                command.register("action", default_action, _StoreOnce)
            module = import_module(f"dsdlkit.cli.{name}")
            module.configure(command)
            command.set_defaults(run=module.run)
            lines = module.EXAMPLE.strip("\n").splitlines()
            command.epilog = "\n  ".join(["example:", *lines])
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    # Nothing here multiplies big matrices, and starting BLAS threads slows every import of numpy.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(100_000)  # More than start-up makes, a fifteenth of which went to collecting.
    atexit.register(gc.freeze)  # Collecting garbage on the way out is a tenth of a short command.
    interruption = Interruption()
    with interruption:
        try:
            return _run(sys.argv[1:] if arguments is None else arguments)
        except BaseException as error:
            # A library may have turned the interruption into another error, as imports do.
            if interruption.received or isinstance(error, KeyboardInterrupt):
                _complain("interrupted")
                return _BY_SIGNAL + (interruption.received or signal.SIGINT)
            if isinstance(error, DsdlkitError | OSError | MemoryError):
                return _explain(error)
            raise


def _run(arguments: Sequence[str]) -> int:
    if sys.stdout is None:
        raise UsageError("the standard output is closed")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        args = build_parser(arguments[:1]).parse_args(arguments or ["--help"])
        status: int = args.run(args)
    except SystemExit:
        sys.stdout.flush()
        raise
    sys.stdout.flush()
    return status


def _explain(error: DsdlkitError | OSError | MemoryError) -> int:
    if isinstance(error, DsdlkitError):
        for each in error, *error.others:
            _complain(each.message, each.place, each.hint)
        return error.exit_status
    if isinstance(error, MemoryError):
        _complain("out of memory", hint="use fewer workers with --jobs")
        return 2
    _drop_pending(sys.stdout)
    if isinstance(error, BrokenPipeError):
        _complain("the output was cut short, because its reader closed the pipe")
        return _CLOSED_PIPE
    reason = error.strerror or str(error)
    if error.filename is None and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        reason = f"cannot write the output: {reason}"
    _complain(reason, str(error.filename or ""))
    return 2


def _complain(message: str, place: str = "", hint: str | None = None) -> None:
    from dsdlkit.cli.terminal import clear_progress
    from dsdlkit.text import printable

    lines = [f"error: {message}", place and f"  --> {place}", hint and f"help: {hint}"]
    if sys.stderr is None:
        return
    try:
        clear_progress()
        print(*(printable(line) for line in lines if line), sep="\n", file=sys.stderr, flush=True)
    except OSError:
        _drop_pending(sys.stderr)


def _drop_pending(stream: TextIO) -> None:
    """Python flushes the stream as it exits, which would fail again, this time with a traceback."""
    if stream in (sys.__stdout__, sys.__stderr__):
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


class Interruption:
    """Within this block, a signal is noted in `received` and raises `KeyboardInterrupt`."""

    def __init__(self) -> None:
        self.received: int | None = None
        self._deaf_until = 0.0
        self._previous: dict[int, Any] = {}
        self._previous_hook = sys.unraisablehook

    def __enter__(self) -> None:
        with suppress(ValueError):  # Only the main thread can take signals.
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
            from threading import Timer

            self._deaf_until = 0.0
            Timer(0.02, signal.raise_signal, [self.received]).start()
        else:
            self._previous_hook(lost)
