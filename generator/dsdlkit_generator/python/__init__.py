"""The Python target: validators and dataclasses that need only the standard library."""

from dsdlkit_generator.python.modules import Module, package_files, standalone_module

__all__ = ["Module", "package_files", "standalone_module"]
