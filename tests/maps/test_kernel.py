"""The kernel on maps long enough to reach all its loops, and its own guards."""

import os
import shutil
import subprocess
import sys
from collections import Counter
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pycocotools import mask as oracle

import dsdlkit
from dsdlkit import maps as m
from dsdlkit.maps.compiled import kernel
from dsdlkit.maps.decode import decode_plane
from dsdlkit.maps.rle import intersections, paint_spans, unpack_rles
from dsdlkit.maps.runs import RunMap, as_runs
from tests.maps.files import INTEGER_TYPES, png_of

seeds = st.integers(0, 9999)
mean_runs = st.sampled_from([1, 3, 20, 500])


def streaks(seed, shape, mean_run, values):
    """Runs of every length and alignment, in the second half as long as `mean_run`."""
    random, size = np.random.default_rng(seed), shape[0] * shape[1]
    changes = random.random(size) * np.where(np.arange(size) < size // 2, 40, mean_run) < 1
    return random.choice(values, size + 1)[changes.cumsum()].reshape(shape)


@given(st.data(), st.integers(1, 3), st.integers(1, 40), st.integers(1, 1100))
def test_counts_of_any_types_and_any_noise(data, count, height, width):
    arrays = []
    for _ in range(count):
        dtype = np.dtype(data.draw(st.sampled_from(INTEGER_TYPES)))
        limits, kinds = np.iinfo(dtype), [[0, 1, 2, 127], [0, 255], [0, 1, 256], [-1, 0, 2**62]]
        values = [min(max(n, limits.min), limits.max) for n in data.draw(st.sampled_from(kinds))]
        array = streaks(data.draw(seeds), (height, width), data.draw(mean_runs), values)
        arrays.append(array.astype(dtype))
    pixels = Counter(zip(*[array.ravel().tolist() for array in arrays], strict=True))
    expected = sorted((*values, number) for values, number in pixels.items())
    assert list(m.pair_table(*arrays).rows()) == expected
    assert list(m.pair_table(as_runs(np.asfortranarray(arrays[0])), *arrays[1:]).rows()) == expected
    assert np.array_equal(m.map_values(lambda *each: each[-1], *arrays), arrays[-1])


def test_a_value_past_a_byte_is_noticed_in_any_place():
    noise = np.random.default_rng(0).integers(20, size=3 * 8192 + 5)
    for place in (0, 8191, 8192, 12_288, 2 * 8192 + 7, len(noise) - 1):
        spoilt = noise.copy()
        spoilt[place] = 256
        assert list(m.pair_table(spoilt, noise).rows())[-1] == (256, noise[place], 1)


def test_a_count_keeps_nothing_of_the_one_before():
    noise = np.random.default_rng(0).integers(256, size=(2, 3 * 8192))
    every = np.arange(256).repeat(20)
    for before in (noise, ([1, 2, 3], [4, 600, 5]), ([7, 7, 255], [7, 8, 9])):
        m.pair_table(*before)
        assert list(m.pair_table(every, every).rows()) == [(n, n, 20) for n in range(256)]


def test_a_table_of_many_rows():
    values = np.arange(70_000).repeat(9) * 2**40
    assert list(m.pair_table(values, -values).rows()) == [(n, -n, 9) for n in values[::9].tolist()]


@pytest.mark.parametrize("maps", [1, 2, 3])
@pytest.mark.parametrize(("low", "high"), [(300, 303), (-9, 3000), (0, 2**20)])
def test_noise_beyond_a_byte(maps, low, high):
    noise = np.random.default_rng(0).integers(low, high, (maps, 30_000))
    pixels = Counter(zip(*noise.tolist(), strict=True))
    assert list(m.pair_table(*noise).rows()) == sorted((*key, n) for key, n in pixels.items())


numbers_of_json = st.floats(allow_nan=False) | st.integers(-(2**70), 2**70)
points = st.lists(numbers_of_json, min_size=2, max_size=2)


@given(st.lists(st.lists(numbers_of_json) | st.lists(points) | st.lists(points.map(tuple))))
def test_rings_are_flattened(rings):
    expected = [np.array(ring, np.float64).ravel().tolist() for ring in rings]
    assert kernel.coordinates_of(rings).tolist() == [n for ring in expected for n in ring]


def test_a_point_is_its_first_two_numbers():
    assert kernel.coordinates_of([[(), [1], (1, 2, 3)]]).tolist() == [1, 2]


def is_in_line(ring):
    triangles = combinations(ring, 3)
    return all(
        (b[0] - a[0]) * (c[1] - a[1]) == (c[0] - a[0]) * (b[1] - a[1]) for a, b, c in triangles
    )


near_points = st.tuples(st.integers(-2, 2), st.integers(-2, 2))


@given(st.lists(st.lists(st.lists(near_points, max_size=5), max_size=3), max_size=4))
def test_polygons_are_measured_in_each_of_their_spellings(polygons):
    flat = [[[number for point in ring for number in point] for ring in each] for each in polygons]
    bare = [list(map(list, each[0])) if len(each) == 1 else each for each in polygons]
    for written, has_points in (polygons, True), (flat, False), (bare, True):
        corners, (is_straight, is_odd, has_nan) = kernel.measure_polygons(written, has_points)
        assert not (is_odd | has_nan).any()
        for rings, found, is_flat in zip(polygons, corners, is_straight, strict=True):
            own = np.array([point for ring in rings for point in ring])
            expected = [*own.min(axis=0), *own.max(axis=0)] if len(own) else [np.nan] * 4
            assert np.array_equal(found, expected, equal_nan=True)
            assert is_flat == (len(own) > 0 and all(map(is_in_line, rings)))


def test_unfit_polygons_are_marked():
    polygons = [[[0, 0, 1], [1, 2, 2]], [[0, 0], [1, np.nan]], [[np.nan]], [[0, 0, 1, np.inf]]]
    _, (_, is_odd, has_nan) = kernel.measure_polygons(polygons, False)
    assert is_odd.tolist() == [True, False, True, False]
    assert has_nan.tolist() == [False, True, True, False]


@given(seeds, mean_runs, st.lists(st.integers(0, 4), min_size=1, max_size=4), st.booleans())
def test_rows_longer_than_a_block(seed, mean_run, filters, is_deep):
    values = [0, 1, 300, 65_535] if is_deep else [0, 1, 128, 255]
    pixels = streaks(seed, (3, 8192 + seed % 70), mean_run, values)
    assert np.array_equal(decode_plane(png_of(pixels, 0, 16 if is_deep else 8, filters)), pixels)


def test_a_smooth_png_is_read_without_its_pixels():
    pixels = np.tri(300, 400, dtype=np.uint8)
    plane = decode_plane(png_of(pixels, filters=[1, 4, 3, 2]))
    assert isinstance(plane, RunMap) and len(plane.values) == 2 * 300


@given(seeds, st.sampled_from([0, 1, 2]), st.integers(3, 40))
def test_large_polygons_have_pycocotools_very_counts(seed, decimals, corners):
    random = np.random.default_rng(seed)
    rings = random.uniform(-60, 700, (1 + seed % 2, 2 * corners)).round(decimals).tolist()
    expected = oracle.merge(oracle.frPyObjects(rings, 480, 640))
    assert m.polygons_to_rle(rings, 480, 640)["counts"] == expected["counts"].decode()


@given(seeds, st.integers(0, 12), st.sampled_from([0, 12, 300]))
def test_intersections_and_painting_equal_those_of_the_pixels(seed, firsts, seconds):
    random = np.random.default_rng(seed)
    masks = np.zeros((firsts + seconds, 9, 14), bool)
    for mask, (y, x, height, width) in zip(masks, random.integers(9, size=(312, 4)), strict=False):
        mask[y : y + height, x : x + width] = True
    masks &= random.random(masks.shape) < 0.9
    labels, loose = random.integers(2, size=len(masks)), random.random(seconds) < 0.3
    spans, flat = unpack_rles(map(m.encode_rle, masks)), masks.reshape(-1, 9 * 14).astype(int)
    expected = [
        (i, j, pixels)
        for (i, j), pixels in np.ndenumerate(flat[:firsts] @ flat[firsts:].T)
        if pixels and labels[i] == labels[firsts + j]
        if loose[j] or 2 * pixels >= (masks[i] | masks[firsts + j]).sum()
    ]
    found = intersections(spans[:firsts], spans[firsts:], labels.tolist(), loose.tolist())
    assert found == expected
    highest = (masks * np.arange(1, len(masks) + 1)[:, None, None]).max(axis=0, initial=0)
    assert np.array_equal(paint_spans(spans, (9, 14), range(len(masks))), highest)


def zeros(*shape, dtype=np.uint8):
    return np.zeros(shape, dtype)


def numbers(*values):
    return np.array(values, np.int64)


MASK = kernel.parse_rle("13", 2, 2)


@pytest.mark.parametrize(
    ("function", "arguments"),
    [
        (kernel.find_runs, (zeros(8), 5, 1, False)),
        (kernel.find_runs, (zeros(8), 1, 0, False)),
        (kernel.find_runs_down, (zeros(8), 2, 5)),
        (kernel.fill_runs, (numbers(1), numbers(0), 1, zeros(8))),
        (kernel.fill_runs, (numbers(1), numbers(0, 9), 1, zeros(8))),
        (kernel.fill_runs, (numbers(1), numbers(-1, 8), 1, zeros(8))),
        (kernel.fill_runs, (numbers(1), numbers(0, 1), 9, zeros(9))),
        (kernel.count_pairs, (numbers(1, 2), numbers(0, 4), numbers(1), numbers(0, 4), True)),
        (kernel.count_bytes, (zeros(8), zeros(7), 8)),
        (kernel.count_sorted, (zeros(3), 4, 1)),
        (kernel.count_sorted, (zeros(8), 2, 1)),
        (kernel.RowRuns, (4, 5)),
        (kernel.RowRuns(4, 1).add, (bytes(9),)),
        (kernel.unfilter, (bytes(9), 1, zeros(3, 4))),
        (kernel.unfilter, (bytes(5), 5, zeros(2, 4))),
        (kernel.parse_rle, ("0", 2**16, 2**16)),
        (kernel.spans_of, (numbers(3, 2), 2, 2)),
        (kernel.spans_of, (numbers(5), 2, 2)),
        (kernel.draw_ring, ([0] * 6, -1, 2, 9, 9)),
        (kernel.draw_ring, ([1e300] * 6, 2, 2, 1e300, 9)),
        (kernel.union, ([MASK], 1, 4)),
        (kernel.intersect, ([MASK], [MASK], [1], b"\1")),
        (kernel.intersect, ([MASK], [MASK], [1, 1], b"")),
        (kernel.intersect, ([MASK], [None], [1, 1], b"\1")),
        (kernel.paint, (MASK, 1, 1, zeros(3))),
    ],
)
def test_sizes_that_do_not_fit_are_refused(function, arguments):
    with pytest.raises(AssertionError, match="sizes that do not fit"):
        function(*arguments)


def test_a_kernel_that_has_changed_since_it_was_compiled_is_not_used(tmp_path):
    shutil.copytree(Path(dsdlkit.__file__).parent, tmp_path / "dsdlkit")
    command = [sys.executable, "-m", "dsdlkit", "stats", "nothing"]
    options = {"env": os.environ | {"PYTHONPATH": str(tmp_path)}, "capture_output": True}
    assert b"compiled" not in subprocess.run(command, **options).stderr
    with (tmp_path / "dsdlkit/maps/kernel.py").open("a") as source:
        source.write("# An edit.\n")
    outcome = subprocess.run(command, **options)
    assert outcome.returncode == 2
    assert outcome.stderr.startswith(b"error: this file has not been compiled")
