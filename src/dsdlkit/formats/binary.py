"""Maps that hold only 0 and 255 are probably binary masks, whose foreground would be void."""

from collections.abc import Iterable

from dsdlkit.errors import DataError

FOREGROUND = 255


def refuse_binary_masks(values_by_map: Iterable[Iterable[int]], location: str) -> None:
    """Nearly every dataset is cleared by its first map, so the rest are never read."""
    seen: set[int] = set()
    for values in values_by_map:
        seen.update(values)
        if not seen <= {0, FOREGROUND}:
            return
    if FOREGROUND in seen:
        raise DataError(
            "the label maps hold only 0 and 255, and 255 is void unless you say otherwise",
            file=location,
            hint="pass --binary if 255 is the foreground, or --void 255 if it is void",
        )
