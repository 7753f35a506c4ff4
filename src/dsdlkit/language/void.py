"""Which pixel value means "never scored". DSDL is silent on this, so these are our rulings."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any, Literal

CUSTOMARY_VOID = 255

VoidOption = int | Literal["none"] | None
"""What the user says: a value, that there is no void, or nothing."""

BINARY_MASKS_MESSAGE = (
    "the label maps hold only 0 and 255, so they are probably binary masks "
    "whose foreground would be read as void"
)
BINARY_MASKS_HINT = (
    "if 255 is the foreground, store it as its class index (`dsdlkit convert --binary` does); "
    "if it is void, pass --void 255 or set `meta.dsdlkit.void: 255`"
)


@dataclass(frozen=True, slots=True)
class Void:
    value: int | None
    stated: bool
    """False if it is only assumed."""

    @classmethod
    def of(cls, classes: int, settings: Mapping[str, Any], option: VoidOption = None) -> "Void":
        """The void of a domain's label maps: the option's, else `meta.dsdlkit`'s, else custom's."""
        if option is not None:
            return cls(None if option == "none" else option, stated=True)
        if "void" in settings:
            return cls(None if settings["void"] is None else int(settings["void"]), stated=True)
        return cls(CUSTOMARY_VOID if classes < CUSTOMARY_VOID else None, stated=False)

    def swallows_foreground(self, values: Collection[int]) -> bool:
        """Whether a whole dataset's label values look like 0/255 masks."""
        return not self.stated and self.value is not None and set(values) - {0} == {self.value}

    def covers_instance(self, pixels: int, pixels_on_void: int) -> bool:
        """Whether id 255 of an instance map is void, as in VOC, rather than an instance."""
        return self.value == CUSTOMARY_VOID and 2 * pixels_on_void > pixels
