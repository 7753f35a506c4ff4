"""Where a run keeps its inputs, its outputs and the peers that need an environment of their own."""

import subprocess
import venv
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from shutil import rmtree
from typing import Any
from zlib import crc32

from benchmarks.inputs.scenes import Look

SDK = ("dsdl==0.1.10.11", "Pillow==9.5.0", "numpy==1.26.4")
"""The SDK calls functions that later releases of Pillow dropped."""
CONVERTERS = ("supervision==0.34.4", "datumaro==1.13.12", "pycocotools")


@dataclass(frozen=True)
class Workshop:
    folder: Path
    seed: int
    scale: float = 1
    sdk_python: Path | None = None
    real: Path | None = None
    """The folder of the real samples, which may not be redistributed."""
    family: str = "blobs"

    @property
    def families(self) -> tuple[str, ...]:
        return ("blobs", "cells", "real") if self.real else ("blobs", "cells")

    def styled(self, look: Look) -> Look:
        return look._replace(family=self.family, real=self.real)

    @property
    def inputs(self) -> Path:
        return self.folder / "inputs"

    @property
    def output(self) -> Path:
        return self.inputs / "output"

    def scaled(self, count: int) -> int:
        return max(round(count * self.scale), 2)

    def make(self, maker: Callable[..., None], *arguments: Any, **options: Any) -> Path:
        """The folder that `maker(folder, seed, ...)` fills, which it does only once."""
        recipe = repr((self.seed, arguments, sorted(options.items())))
        folder = self.inputs / f"{maker.__name__}-{crc32(recipe.encode()):08x}"
        if not folder.exists():
            unfinished = folder.with_suffix(".part")
            rmtree(unfinished, ignore_errors=True)
            unfinished.mkdir(parents=True)
            maker(unfinished, self.seed, *arguments, **options)
            unfinished.rename(folder)
        return folder

    def sdk(self) -> Path:
        """A Python that has the official SDK."""
        return self.sdk_python or self.environment("sdk", SDK)

    def environment(self, name: str, packages: tuple[str, ...]) -> Path:
        """A Python for peers whose requirements are not to meet ours."""
        home = self.folder / name
        python = home / "bin" / "python"
        if not (home / "installed").exists():
            venv.create(home, clear=True, with_pip=True)
            subprocess.run([python, "-m", "pip", "install", "--quiet", *packages], check=True)
            (home / "installed").touch()
        return python
