"""Runs a translation through the generator, for use in this process."""

import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import count
from types import ModuleType
from typing import TYPE_CHECKING, Any

from dsdlkit_generated.support import Problem
from dsdlkit_generator.model import Model, Node

if TYPE_CHECKING:
    from dsdlkit_generator.python import Module

_serial_numbers = count()


@dataclass(frozen=True)
class Compiled:
    module: ModuleType
    names: "Module"

    def validator(self, node: Node) -> Callable[[Any], Iterator[Problem]]:
        check: Callable[[Any], Iterator[Problem]] = getattr(self.module, self.names.checks[node])
        return check


def compile_model(model: Model, *, classes: bool) -> Compiled:
    """A fresh module. A dataset's text is in its source only as literals and safe identifiers."""
    from dsdlkit_generator.python import standalone_module

    names = standalone_module(
        model, origin="Generated.", summary="A dataset's types.", classes=classes
    )
    module = ModuleType(f"dsdlkit_dataset_{next(_serial_numbers)}")
    sys.modules[module.__name__] = module  # The dataclass decorator looks its module up there.
    try:
        exec(compile(names.source, f"<{module.__name__}>", "exec"), vars(module))
    finally:
        del sys.modules[module.__name__]
    return Compiled(module, names)


@lru_cache(maxsize=16)
def validators_of(model: Model) -> Compiled:
    return compile_model(model, classes=False)
