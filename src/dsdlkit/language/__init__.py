"""The DSDL language: files, imports, definitions and types, and their JSON Schema."""

from typing import TYPE_CHECKING

from dsdlkit.lazy import lazy_attributes

if TYPE_CHECKING:
    from dsdlkit.language.description import Description, read_description
    from dsdlkit.language.domains import Domain
    from dsdlkit.language.samples import Samples
    from dsdlkit.language.translation import translate
    from dsdlkit.language.types import Slot

__all__ = ["Description", "Domain", "Samples", "Slot", "read_description", "translate"]

# `dsdlkit generate` reads schemas with `syntax`, and has to start without the generated package.
__getattr__ = lazy_attributes(
    __name__,
    {
        "Description": "description",
        "Domain": "domains",
        "Samples": "samples",
        "Slot": "types",
        "read_description": "description",
        "translate": "translation",
    },
)
