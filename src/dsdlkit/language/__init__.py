"""The DSDL language: files, imports, definitions and types, and their JSON Schema."""

from dsdlkit.language.description import Description, read_description
from dsdlkit.language.domains import Domain
from dsdlkit.language.layout import Site
from dsdlkit.language.samples import Samples
from dsdlkit.language.translation import Translation, translate

__all__ = [
    "Description",
    "Domain",
    "Samples",
    "Site",
    "Translation",
    "read_description",
    "translate",
]
