"""The reference target: a Markdown page for each schema, in English or Chinese."""

from dsdlkit_generator.reference.canonical import reference_files

__all__ = ["reference_files"]
