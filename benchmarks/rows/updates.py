"""`SemanticMetric.update` on arrays in memory."""

from functools import partial

from benchmarks.inputs.maps import arrays
from benchmarks.inputs.scenes import LARGE, SMALL, Look
from benchmarks.race import Job, Peer, Row
from benchmarks.sides import Side, program
from benchmarks.workshop import Workshop


def update(look: Look, dtype: str, goal: float, shop: Workshop, *, noise: bool = False) -> Job:
    file = shop.make(arrays, shop.styled(look), dtype, noise) / "pairs.npy"
    passes = shop.scaled(20_000_000 // (look.width * look.height))

    def side(name: str) -> Side:
        return program(f"updates:{name}", file, look.classes, look.void, passes, own_clock=True)

    peers = ["hotcoco", "bincount"] if noise else ["hotcoco"]
    return Job(
        f"{look.size}, {dtype}, {look.classes:,} classes{', noise' if noise else ''}",
        side("dsdlkit"),
        [Peer(name, side(name), goal) for name in peers],
        families=() if noise else shop.families,
    )


_MANY_CLASSES = LARGE._replace(classes=3000)

ROWS: dict[str, Row] = {
    "update-large": partial(update, LARGE, "uint8", 3),
    "update-large-int64": partial(update, LARGE, "int64", 1.3),
    "update-small": partial(update, SMALL, "uint8", 3),
    "update-small-int64": partial(update, SMALL, "int64", 1.3),
    "update-3000": partial(update, _MANY_CLASSES, "uint16", 3),
    "update-noise": partial(update, LARGE, "uint8", 1, noise=True),
    "update-noise-int64": partial(update, LARGE, "int64", 1, noise=True),
    "update-noise-3000": partial(update, _MANY_CLASSES, "uint16", 1, noise=True),
}
