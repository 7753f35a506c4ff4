import json
import os
import shutil
import subprocess
import sys
from contextlib import contextmanager
from types import ModuleType

import pytest

from tests.support import ROOT

SCHEMAS = ROOT / "schemas"


def copy_of_schemas(folder):
    return shutil.copytree(SCHEMAS, folder)


@contextmanager
def editing(path):
    schema = json.loads(path.read_bytes())
    yield schema
    path.write_text(json.dumps(schema, indent=2), encoding="utf-8")


def imported(source):
    module = sys.modules["bindings_under_test"] = ModuleType("bindings_under_test")
    try:
        exec(source, vars(module))
    finally:
        del sys.modules[module.__name__]
    return module


def python(*arguments, first_on_path=None, **options):
    """Run another interpreter, in which a regenerated package may replace the installed one."""
    environment = os.environ | options.pop("env", {})
    if first_on_path:
        environment["PYTHONPATH"] = str(first_on_path)
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, env=environment, capture_output=True, text=True, **options)


def assert_passes_mypy(*paths):
    result = python("-m", "mypy", "--strict", *paths, cwd=paths[0].parent)
    assert result.returncode == 0, result.stdout + result.stderr


def tsc(*paths):
    program = shutil.which("tsc") or pytest.skip("the TypeScript compiler is not on PATH")
    command = [program, "--strict", "--noEmit", *map(str, paths)]
    return subprocess.run(command, cwd=paths[0].parent, capture_output=True, text=True)
