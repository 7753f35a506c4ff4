import tracemalloc
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dsdlkit.errors import DataError
from dsdlkit.maps import MapError, pack_rgb, pair_table, runs, tally
from tests.maps.files import maps, rgb_of, scene, shapes, typed_maps


def counted(*arrays):
    pixels = zip(*[array.ravel().tolist() for array in arrays], strict=True)
    return sorted((*values, count) for values, count in Counter(pixels).items())


@given(st.data(), shapes(), st.integers(1, 4), st.sampled_from([5, 30, 1 << 22]))
def test_equals_counting_pixel_by_pixel(data, shape, count, band):
    arrays = [data.draw(typed_maps(shape)) for _ in range(count)]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(runs, "BAND_PIXELS", band)
        table = pair_table(*arrays)
    assert list(table.rows()) == counted(*arrays)
    assert {column.dtype for column in (*table.values, table.counts)} == {np.dtype(np.int64)}


@given(st.data(), shapes(), st.lists(st.booleans(), min_size=1, max_size=3))
def test_packed_rgb_counts_as_its_ids(data, shape, packed):
    ids = [data.draw(maps(0, 2**24 - 1, shape)) for _ in packed]
    given_as = [pack_rgb(rgb_of(a)) if pack else a for a, pack in zip(ids, packed, strict=True)]
    assert list(pair_table(*given_as).rows()) == counted(*ids)


@pytest.mark.parametrize("top", [1, 20, 255, 3000, 2**24, 2**40])
@pytest.mark.parametrize("noisy", [False, True])
def test_smooth_and_noisy_maps_of_any_range(top, noisy):
    random = np.random.default_rng(1)
    pair = [
        random.integers(top + 1, size=(96, 160)) if noisy else scene(seed=s, top=top)
        for s in (1, 2)
    ]
    pair = [array.astype(np.min_scalar_type(top)) for array in pair]
    assert list(pair_table(*pair).rows()) == counted(*pair)


def test_takes_lists_booleans_batches_and_nothing():
    assert list(pair_table([3, 3, 1], [True, True, False]).rows()) == [(1, 0, 1), (3, 1, 2)]
    assert list(pair_table(np.ones((2, 3, 3), int)).rows()) == [(1, 18)]
    assert list(pair_table(np.int8(4)).rows()) == [(4, 1)]
    assert [len(column) for column in pair_table(*np.empty((2, 0, 5), int)).values] == [0, 0]


def test_refuses_what_it_cannot_count():
    with pytest.raises(MapError, match="float64"):
        pair_table([0.5])
    with pytest.raises(DataError, match=r"\(2, 3\) and \(3, 2\)"):
        pair_table(np.zeros((2, 3), int), np.zeros((3, 2), int))
    with pytest.raises(DataError, match=str(2**63)):
        pair_table(np.array([2**63], np.uint64))


def test_tally_sums_weights_exactly():
    table = tally([np.array([7, 2, 7])], np.array([2**60, 5, 1]))
    assert list(table.rows()) == [(2, 5), (7, 2**60 + 1)]


def test_memory_does_not_grow_with_the_map():
    huge = np.broadcast_to(np.arange(20_000, dtype=np.int32) // 5_000, (10_000, 20_000))
    tracemalloc.start()
    table = pair_table(huge)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert table.counts.tolist() == [50_000_000] * 4
    assert peak < 64 << 20
