"""Compiles the pixel kernel: into a wheel, or beside its source for an editable install."""

import os
import shlex
import shutil
import sys
import sysconfig
import tempfile
from pathlib import Path
from typing import Any
from zlib import crc32

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

SOURCE = Path(__file__).parent / "src" / "dsdlkit" / "maps" / "kernel.py"
SUFFIX = sysconfig.get_config_var("EXT_SUFFIX")

# The kernel gets a loop for each size of pixel by inlining. A fused multiply-add would round a
# polygon's outline otherwise than COCO does.
_FLAGS = ["-O3", "-g0", "-fwrapv", "-ffp-contract=off"]
_FLAGS += ["-DCYTHON_INLINE=inline __attribute__((always_inline))"]
_WINDOWS_FLAGS = ["/DCYTHON_INLINE=__forceinline"]


class KernelHook(BuildHookInterface):
    def dependencies(self) -> list[str]:
        return ["ziglang>=0.13"] if _lacks_compiler() else []

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self.scratch = tempfile.TemporaryDirectory()
        built = compile_kernel(Path(self.scratch.name))
        if version == "editable":
            for older in SOURCE.parent.glob(f"kernel_*{SUFFIX}"):
                older.unlink()
            shutil.copy(built, SOURCE.parent)
        else:
            build_data["force_include"][str(built)] = f"dsdlkit/maps/{built.name}"
            build_data.update(pure_python=False, infer_tag=True)

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self.scratch.cleanup()


def compile_kernel(folder: Path) -> Path:
    """The module is named after its source's checksum, so a stale one is never loaded."""
    from Cython.Build import cythonize
    from setuptools import Distribution, Extension

    if sys.byteorder != "little":
        sys.exit("dsdlkit needs a little-endian processor")
    if not Path(sysconfig.get_path("include"), "Python.h").exists():
        sys.exit("dsdlkit needs Python's C headers: install python3-dev, or python3-devel")
    if _lacks_compiler():
        zig = f"{shlex.quote(sys.executable)} -m ziglang cc -mcpu=baseline"
        unbound = "-undefined dynamic_lookup" if sys.platform == "darwin" else ""
        os.environ.update(CC=zig, LDSHARED=f"{zig} -shared {unbound}")
    name = f"kernel_{crc32(SOURCE.read_bytes()):08x}"
    source = shutil.copy(SOURCE, folder / f"{name}.py")
    flags = _WINDOWS_FLAGS if sys.platform == "win32" else _FLAGS
    modules = cythonize(Extension(name, [str(source)], extra_compile_args=flags), quiet=True)
    build = Distribution({"ext_modules": modules}).get_command_obj("build_ext")
    build.build_lib = build.build_temp = str(folder)
    build.ensure_finalized()
    build.run()
    return folder / f"{name}{SUFFIX}"


def _lacks_compiler() -> bool:
    """Where the one that built Python is absent, the package ziglang brings another."""
    command = os.environ.get("CC") or sysconfig.get_config_var("CC")
    return bool(command) and not shutil.which(shlex.split(command)[0])
