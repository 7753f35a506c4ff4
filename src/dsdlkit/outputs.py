"""Output that appears whole or not at all."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from dsdlkit.errors import StorageError, UsageError


@contextmanager
def writing(target: Path) -> Iterator[None]:
    """Report a full disk or a refused write as a fault of `target`."""
    try:
        yield
    except OSError as error:
        raise StorageError(f"cannot write: {error.strerror or error}", file=target) from error


def scratch_beside(target: Path) -> Path:
    """An unused hidden name on the same file system, so that renaming it is atomic."""
    return target.with_name(f".{target.name[:40]}.{os.urandom(4).hex()}.partial")


def write_file(target: Path, content: str | bytes) -> None:
    """Create or replace one file."""
    with writing(target):
        data = content.encode() if isinstance(content, str) else content
        if target.exists() and not target.is_file():
            # A device or a pipe, such as /dev/stdout, is written to and never replaced.
            target.write_bytes(data)
            return
        target = target.resolve()
        target.parent.mkdir(parents=True, exist_ok=True)
        scratch = scratch_beside(target)
        try:
            scratch.write_bytes(data)
            scratch.replace(target)
        finally:
            scratch.unlink(missing_ok=True)


@contextmanager
def staged_folder(target: Path, *, overwrite: bool = False) -> Iterator[Path]:
    """Yield a scratch folder that takes the place of `target` if the block succeeds."""
    with writing(target):
        real = target.resolve()
        _refuse_to_replace(target, real, overwrite)
        real.parent.mkdir(parents=True, exist_ok=True)
        scratch = scratch_beside(real)
        scratch.mkdir()
        try:
            yield scratch
            _refuse_to_replace(target, real, overwrite)
            _swap(scratch, real)
        finally:
            shutil.rmtree(scratch, ignore_errors=True)


def _refuse_to_replace(target: Path, real: Path, overwrite: bool) -> None:
    if not real.exists():
        return
    if not real.is_dir():
        raise UsageError("this exists and is not a folder", file=target)
    if Path.cwd().is_relative_to(real):
        raise UsageError(
            "the output would replace the current folder", file=target, hint="name a new folder"
        )
    if not overwrite and any(real.iterdir()):
        raise UsageError(
            "this folder exists and is not empty",
            file=target,
            hint="name a new folder, or pass --overwrite to replace it",
        )


def _swap(new: Path, target: Path) -> None:
    old = scratch_beside(target)
    try:
        if target.exists():
            target.rename(old)
        new.rename(target)
    except BaseException:
        if old.exists() and not target.exists():
            old.rename(target)
        raise
    shutil.rmtree(old, ignore_errors=True)
