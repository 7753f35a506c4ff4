"""Maps that hold only 0 and 255 are probably binary masks, whose foreground would be void."""

from collections.abc import Iterable

from dsdlkit.errors import DataError
from dsdlkit.language.void import BINARY_MASKS_MESSAGE, CUSTOMARY_VOID, Void

FOREGROUND = CUSTOMARY_VOID


def refuse_binary_masks(void: Void, values_by_map: Iterable[Iterable[int]], location: str) -> None:
    """Nearly every dataset is cleared by its first map, so the rest are never read."""
    if not void.swallows_foreground({FOREGROUND}):
        return
    seen: set[int] = set()
    for values in values_by_map:
        seen.update(values)
        if not seen <= {0, FOREGROUND}:
            return
    if void.swallows_foreground(seen):
        hint = "pass --binary if 255 is the foreground, or --void 255 if it is void"
        raise DataError(BINARY_MASKS_MESSAGE, file=location, hint=hint)
