"""Fuzz the kernel's counting and its masks, against NumPy and pycocotools: `make fuzz`."""

import sys
from collections import Counter
from contextlib import suppress

import atheris
import numpy as np
from pycocotools import mask as oracle

with atheris.instrument_imports(include=["dsdlkit"]):
    from dsdlkit import maps
    from dsdlkit.errors import DataError
    from dsdlkit.maps.compiled import kernel
    from dsdlkit.maps.runs import as_runs

Source = atheris.FuzzedDataProvider


def counting(source: Source) -> None:
    shape = source.ConsumeIntInRange(1, 9), source.ConsumeIntInRange(1, 2100)
    arrays = []
    for _ in range(source.ConsumeIntInRange(1, 3)):
        dtype = source.PickValueInList(["u1", "i1", "u2", ">i2", "i4", "i8"])
        values = np.array(source.ConsumeIntList(5, source.PickValueInList([1, 2, 8]))).astype(dtype)
        lengths = source.ConsumeIntListInRange(5, 1, source.PickValueInList([2, 70, 9000]))
        arrays.append(np.resize(values.repeat(lengths), shape))
    pixels = Counter(zip(*[array.ravel().tolist() for array in arrays], strict=True))
    expected = sorted((*values, count) for values, count in pixels.items())
    assert list(maps.pair_table(*arrays).rows()) == expected
    columns, edges = maps.row_runs(*arrays)
    assert np.array_equal(columns[-1].repeat(np.diff(edges)), arrays[-1].ravel())
    assert np.array_equal(as_runs(np.asfortranarray(arrays[0])), arrays[0])


def polygons(source: Source) -> None:
    size = source.ConsumeIntInRange(1, 60), source.ConsumeIntInRange(1, 60)
    step, rles, masks = source.PickValueInList([1, 0.1, 0.01, 1 / 7]), [], []
    for _ in range(2):
        numbers = source.ConsumeIntListInRange(2 * source.ConsumeIntInRange(3, 9), -99, 900)
        ring = [number * step for number in numbers]
        (expected,) = oracle.frPyObjects([ring], *size)
        rles.append(maps.polygons_to_rle([ring], *size))
        masks.append(maps.decode_rle(rles[-1]))
        assert rles[-1]["counts"] == expected["counts"].decode()
        assert list(maps.rle_box(rles[-1])) == oracle.toBbox(expected).tolist()
    assert maps.merge_rles(rles) == maps.encode_rle(masks[0] | masks[1])
    ((share,),) = maps.rle_shares(rles[:1], rles[1:])
    assert round(share * masks[0].sum()) == (masks[0] & masks[1]).sum()


def strangers_masks(source: Source) -> None:
    """Anything may be refused, but only with an error of ours."""
    size = source.ConsumeIntListInRange(2, 0, source.PickValueInList([9, 300]))
    with suppress(DataError):
        maps.polygons_to_rle([source.ConsumeFloatList(source.ConsumeIntInRange(0, 9))], *size)
    counts = source.ConsumeBytes(40).decode("latin-1")
    if source.ConsumeBool():
        counts = source.ConsumeIntListInRange(source.ConsumeIntInRange(0, 9), 0, 4)
        counts.append(size[0] * size[1] - sum(counts))
    with suppress(DataError):
        rle = maps.check_rle({"size": size, "counts": counts})
        mask = maps.decode_rle(rle)
        assert maps.rle_area(rle) == mask.sum()
        assert maps.rle_box(rle) == maps.rle_box(maps.encode_rle(mask))
        assert maps.rle_shares([rle], [rle]) == [[float(mask.any())]]


def misuse(source: Source) -> None:
    """Whatever the kernel is given, it may refuse it, but must stay inside its memory."""

    def number() -> int:
        return source.ConsumeIntInRange(-2, 40) if source.ConsumeBool() else source.ConsumeInt(8)

    def column() -> np.ndarray:
        return np.array([number() for _ in range(source.ConsumeIntInRange(0, 4))], np.int64)

    def data() -> np.ndarray:
        return np.frombuffer(source.ConsumeBytes(source.ConsumeIntInRange(0, 80)), np.uint8).copy()

    def rows() -> None:
        found = kernel.RowRuns(number(), number())
        for _ in range(3):
            found.add(data()) if source.ConsumeBool() else found.finish()

    calls = [
        lambda: kernel.find_runs(data(), number(), number(), True),
        lambda: kernel.find_runs_down(data(), number(), number()),
        lambda: kernel.fill_runs(column(), column(), number(), data()),
        lambda: kernel.count_pairs(column(), column(), column(), column(), True),
        lambda: kernel.count_sorted(data(), number(), number()),
        lambda: kernel.measure_polygons(
            [[[number(), column().tolist()], source.ConsumeFloatList(3)], []], source.ConsumeBool()
        ),
        lambda: kernel.coordinates_of([[number(), column().tolist()], source.ConsumeFloatList(3)]),
        lambda: kernel.count_bytes(data(), data(), number()),
        lambda: kernel.unfilter(data(), number(), np.zeros((number() % 4, number() % 9), np.uint8)),
        lambda: kernel.paint(kernel.spans_of(column(), number(), number()), 1, number(), data()),
        lambda: kernel.draw_ring(source.ConsumeFloatList(8), number(), number(), 1e15, 999),
        rows,
    ]
    with suppress(AssertionError, TypeError, ValueError):
        source.PickValueInList(calls)()


def check(data: bytes) -> None:
    source = Source(data)
    source.PickValueInList([counting, polygons, strangers_masks, misuse])(source)


if __name__ == "__main__":
    atheris.Setup(sys.argv, check)
    atheris.Fuzz()
