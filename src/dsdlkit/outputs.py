"""Output that appears whole or not at all."""

import errno
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from dsdlkit.errors import StorageError, UsageError
from dsdlkit.storage import local_only

_Path = str | os.PathLike[str]
_MANIFEST = ".dsdlkit-"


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
    with writing(local_only(target)):
        data = content.encode() if isinstance(content, str) else content
        if _is_stream(target):
            _write_in_place(target, data)
            return
        real = real_path(target)
        with _scratch_for(real) as scratch:
            scratch.write_bytes(data)
            if real.exists():
                shutil.copymode(real, scratch)
            scratch.replace(real)


def _is_stream(target: Path) -> bool:
    """A device or a pipe is written to and never replaced, as is the file behind /dev/stdout."""
    is_descriptor = target.as_posix().startswith(("/dev/std", "/dev/fd/"))
    return is_descriptor or (target.exists() and not target.is_file())


def _write_in_place(target: Path, data: bytes) -> None:
    with ExitStack() as stack:
        if target.is_fifo():
            try:  # A plain `open` would wait for ever for a reader.
                stack.callback(os.close, os.open(target, os.O_WRONLY | os.O_NONBLOCK))
            except OSError as error:
                if error.errno == errno.ENXIO:
                    raise UsageError("this is a pipe that nothing reads", file=target) from None
                raise
        with target.open("ab") as stream:
            stream.write(data)


@contextmanager
def staged_folder(target: Path, *, overwrite: bool = False) -> Iterator[Path]:
    """Yield a scratch folder that takes the place of `target` if the block succeeds."""
    with writing(local_only(target)):
        real = real_path(target)
        _require_room(target, overwrite)
        with _scratch_for(real) as scratch:
            scratch.mkdir()
            yield scratch
            _require_room(target, overwrite)
            _swap(scratch, real)


@contextmanager
def own_folder(
    target: Path, command: str, inputs: Iterable[_Path] = (), *, overwrite: bool = True
) -> Iterator[Path]:
    """Like `staged_folder`, but replaces what `command` wrote there before, and nothing else."""
    manifest = _MANIFEST + command

    def refuse_foreign_files() -> None:
        listed = target / manifest
        ours = listed.read_bytes().split(b"\n") if listed.is_file() else []
        known = {manifest, *map(os.fsdecode, ours)}
        if foreign := next((name for name in _files_below(target) if name not in known), None):
            message = f"this folder holds `{foreign}`, which `dsdlkit {command}` did not write"
            raise UsageError(message, file=target, hint="name a new or empty folder")

    with staged_folder(target, overwrite=True) as scratch:
        refuse_foreign_files()
        refuse_to_replace(target, inputs)
        _require_room(target, overwrite)
        yield scratch
        names = sorted(map(os.fsencode, _files_below(scratch)))
        (scratch / manifest).write_bytes(b"\n".join(names))
        refuse_foreign_files()
        _require_room(target, overwrite)


def is_own_folder(folder: Path) -> bool:
    return any(folder.glob(f"{_MANIFEST}*"))


def refuse_to_replace(target: Path, inputs: Iterable[_Path]) -> None:
    """Refuse a target that is, or holds, something that the command reads."""
    real = real_path(target)
    for path in inputs if real.exists() else ():
        # Replacing a folder destroys the links in it, as well as its files.
        link = real_path(Path(path).parent) / Path(path).name
        if real_path(path).is_relative_to(real) or (
            link.is_symlink() and link.is_relative_to(real)
        ):
            raise UsageError(
                f"the output would replace {path}, which is a part of the source",
                file=target,
                hint="give the output another name",
            )


def real_path(path: _Path) -> Path:
    """Unlike `Path.resolve`, this never raises."""
    return Path(os.path.realpath(path))


def _files_below(folder: _Path, prefix: str = "") -> Iterator[str]:
    """The files and links at any depth, less what a file browser leaves there."""
    with suppress(FileNotFoundError), os.scandir(folder) as entries:
        for entry in entries:
            if entry.is_dir(follow_symlinks=False):
                yield from _files_below(entry, f"{prefix}{entry.name}/")
            elif entry.name not in (".DS_Store", "Thumbs.db"):
                yield prefix + entry.name


@contextmanager
def _scratch_for(target: Path) -> Iterator[Path]:
    """A name to build `target` under. A failure leaves nothing, not even new parent folders."""
    scratch = scratch_beside(target)
    new_parents = [parent for parent in target.parents if not parent.exists()]
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        yield scratch
    except BaseException:
        shutil.rmtree(scratch, ignore_errors=True)
        for remove in scratch.unlink, *(parent.rmdir for parent in new_parents):
            with suppress(OSError):
                remove()
        raise


def _require_room(target: Path, overwrite: bool) -> None:
    real = real_path(target)
    if not real.exists():
        return
    if not real.is_dir():
        raise UsageError("this exists and is not a folder", file=target)
    if Path.cwd().is_relative_to(real):
        raise UsageError(
            "the output would replace the current folder", file=target, hint="name a new folder"
        )
    if os.path.ismount(real):
        raise UsageError(
            "this is a mount point, which cannot be replaced",
            file=target,
            hint="name a new folder inside it",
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
        shutil.rmtree(old, ignore_errors=True)
    except BaseException:
        if old.exists() and not target.exists():
            old.rename(target)
        shutil.rmtree(old, ignore_errors=True)
        raise
