"""What matching needs to know of one image: its segments, and the pixels that they share."""

from msgspec import Struct

NO_SCORE = float("inf")
"""The score of a segment that has none. Real scores are finite, so it cannot be mistaken."""


class Segment(Struct, gc=False):
    """An object, a crowd or a stretch of stuff."""

    label: int
    area: int
    crowd: bool = False
    score: float = NO_SCORE
    stated_area: float | None = None
    """The area that the annotation file gives, which COCO's size buckets use."""
    on_void: int = 0
    """How many of a predicted segment's pixels lie where the truth is not scored."""


class Overlaps(Struct, gc=False):
    truth: list[Segment]
    predicted: list[Segment]
    shared: list[tuple[int, int, int]]
    """(predicted segment, true segment, pixels), for segments of one class that intersect."""
