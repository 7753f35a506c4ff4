import tracemalloc
import zlib
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from isal import isal_zlib

from dsdlkit.errors import LimitError
from dsdlkit.maps import (
    MapError,
    check_image,
    decode_image,
    decode_map,
    image_size,
    pair_table,
    png,
    regions,
)
from dsdlkit.maps.decode import decode_packed, decode_plane
from tests.maps import files
from tests.maps.files import CHANNELS, MAP_KINDS, PHOTO_KINDS, chunk, png_file, png_of

READERS = [decode_map, decode_plane, decode_image, check_image]
ROWS = b"\0\1\2\3" * 4
STREAM = zlib.compress(ROWS)
SOUND = png_file(3, 4, STREAM)


@st.composite
def pngs(draw, kinds):
    colour, depth = draw(st.sampled_from(kinds))
    shape = draw(files.shapes(20))
    planes = [draw(files.maps(0, 2**depth - 1, shape)) for _ in range(CHANNELS[colour])]
    filters = draw(st.just([0]) | st.lists(st.integers(0, 4), min_size=1, max_size=5))
    samples, piece = np.dstack(planes), draw(st.sampled_from([7, 1 << 20]))
    return (
        samples,
        colour,
        depth,
        png_of(samples, colour, depth, filters, draw(st.booleans()), piece),
    )


@pytest.mark.parametrize("kind", MAP_KINDS)
@given(data=st.data())
def test_a_map_gives_its_stored_values_as_pillow_does(kind, data):
    samples, colour, depth, file = data.draw(pngs([kind]))
    found = decode_map(file)
    assert np.array_equal(found, samples[..., 0]) and np.array_equal(found, decode_plane(file))
    assert found.dtype == (np.uint16 if depth == 16 else np.uint8)
    assert found.flags.c_contiguous and found.flags.writeable
    stretch = 255 // (2**depth - 1) if colour == 0 and depth in (2, 4) else 1
    assert np.array_equal(found * stretch, files.pillow_pixels(file))


@given(pngs(MAP_KINDS + PHOTO_KINDS))
def test_a_photo_gives_pillows_colours_and_keeps_16_bits(case):
    samples, _, depth, file = case
    assert check_image(file) == image_size(file) == samples.shape[:2]
    deep = samples[..., [0, 1, 2] if samples.shape[2] > 2 else [0, 0, 0]]
    assert np.array_equal(
        decode_image(file), deep if depth == 16 else files.pillow_pixels(file, "RGB")
    )


def test_a_filter_that_comes_only_in_the_last_strip():
    pixels = np.tri(600, 1000, dtype=np.uint8)
    assert np.array_equal(decode_map(png_of(pixels, filters=[0] * 599 + [4])), pixels)


def test_real_files_equal_pillow(shared):
    paths = [p for p in sorted(shared.glob("data/**/*.png")) if "instance" not in p.parent.name]
    assert len(paths) > 40
    for path in paths:
        data = path.read_bytes()
        expected = files.pillow_pixels(data)
        found = decode_map(data) if expected.ndim == 2 else decode_image(data)
        assert np.array_equal(found, expected), path


@pytest.mark.parametrize(("colour", "mode"), [(2, "RGB"), (4, "LA"), (6, "RGBA")])
def test_several_channels_are_no_map(colour, mode):
    with pytest.raises(MapError, match=f"mode {mode} ") as caught:
        decode_map(png_of(np.zeros((2, 2, CHANNELS[colour])), colour))
    assert caught.value.code == "map-not-single-channel"


@pytest.mark.parametrize("read", READERS)
def test_every_cut_is_reported_as_truncated(read):
    for length in range(8, len(SOUND)):
        with pytest.raises(MapError) as caught:
            read(SOUND[:length])
        assert caught.value.code == "media-truncated"


@pytest.mark.parametrize("read", READERS)
def test_every_flipped_bit_is_noticed(read):
    for bit in range(8 * len(SOUND)):
        with pytest.raises(MapError):
            read((int.from_bytes(SOUND) ^ 1 << bit).to_bytes(len(SOUND)))


@pytest.mark.parametrize("read", READERS)
@pytest.mark.parametrize(
    ("file", "code", "cause"),
    [
        (png_file(3, 5, STREAM), "media-truncated", "16 of the 20 bytes"),
        (png_file(3, 4, b""), "media-truncated", "0 of the 16 bytes"),
        (png_file(3, 4, zlib.compress(ROWS, 0)[:15]), "media-truncated", "of the 16 bytes"),
        (png_file(3, 4, STREAM[:-4]), "media-truncated", "before its checksum"),
        (png_file(3, 3, STREAM), "media-unreadable", "more pixel data"),
        (png_file(3, 4, STREAM[:-1] + b"?"), "media-unreadable", "corrupt"),
        (png_file(3, 4, b"no zlib stream"), "media-unreadable", "corrupt"),
        (png_file(3, 4, zlib.compress(ROWS[:-4] + b"\5abc")), "media-unreadable", "filter 5"),
        (png_file(0, 4, STREAM), "media-unreadable", "0x4"),
        (png_file(3, 4, STREAM, depth=3), "media-unreadable", "depth 3"),
        (png_file(3, 4, STREAM, interlaced=2), "media-unreadable", "unknown method"),
        (SOUND[:8] + SOUND[33:], "media-unreadable", "header"),
        (SOUND.replace(b"\r\n", b"\n"), "media-unreadable", "text mode"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_damage_under_valid_chunk_checksums(read, file, code, cause):
    with pytest.raises(MapError, match=cause) as caught:
        read(file)
    assert caught.value.code == code


@pytest.mark.parametrize("row", [0, 261, 262, 299])
def test_a_bad_filter_is_found_in_any_piece_of_a_large_photo(row):
    rows = np.full((300, 4001), 9, np.uint8)
    rows[:, 0] = 4
    assert check_image(png_file(4000, 300, zlib.compress(rows))) == (300, 4000)
    rows[row, 0] = 7
    with pytest.raises(MapError, match="filter 7"):
        check_image(png_file(4000, 300, zlib.compress(rows)))


def test_metadata_and_trailing_bytes_change_nothing():
    extras = chunk(b"tRNS", b"\0\1") + chunk(b"gAMA", b"\0\0\1\0") + chunk(b"zTXt", b"junk")
    file = png_of(files.scene(), filters=[4])
    assert np.array_equal(decode_map(file[:33] + extras + file[33:] + b"tail"), files.scene())


def test_an_index_without_a_colour_is_still_a_map_but_no_photo():
    file = png_file(3, 4, STREAM, colour=3)
    short = file[:33] + chunk(b"PLTE", bytes(6)) + file[33 + 12 + 768 :]
    assert decode_map(short).max() == 3
    with pytest.raises(MapError, match="no colour for the index 3"):
        decode_image(short)


@given(pngs(MAP_KINDS + PHOTO_KINDS), st.integers(1, 90), st.sampled_from([3, 999]))
def test_strips_of_any_size_give_the_same_pixels(case, strip_bytes, piece_bytes):
    samples, _, _, file = case
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(png, "_WHOLE_BYTES", 0)
        patch.setattr(png, "_PIECE_BYTES", piece_bytes)
        patch.setattr(png, "_STRIP_BYTES", strip_bytes)
        assert np.array_equal(png.read_samples(file, png.read_header(file)), samples)


@pytest.mark.parametrize("kind", [(0, 8), (0, 16), (3, 2), (2, 8)])
@pytest.mark.parametrize(("first", "others"), [(4, [0, 1, 2, 3, 4, 4]), (1, [1]), (3, [2, 3])])
@given(seed=st.integers(0, 999), data=st.data())
def test_wide_sparse_rows_equal_pillow_whatever_their_residue(kind, first, others, seed, data):
    filters = data.draw(st.lists(st.sampled_from(others), max_size=4))
    colour, depth = kind
    random = np.random.default_rng(seed)
    rows = np.zeros((70, 1 + 1260), np.uint8)
    spots = random.integers(rows.size, size=random.choice([3, 60, 900]))
    rows.flat[spots] = random.choice([1, 2, 128, 255], len(spots))
    rows[:, 0] = np.resize([first, *filters], len(rows))
    file = png_file(1260 * 8 // depth // CHANNELS[colour], 70, zlib.compress(rows), colour, depth)
    read = decode_image if colour == 2 else decode_map
    assert np.array_equal(read(file), files.pillow_pixels(file))


@pytest.mark.parametrize("kind", [(0, 8), (0, 16), (3, 8), (2, 8)])
@given(data=st.data())
def test_runs_taken_from_the_rows_count_as_the_pixels_do(kind, data):
    samples, colour, _, file = data.draw(pngs([kind]))
    plane = (decode_packed if colour == 2 else decode_plane)(file)
    numbers = samples @ 256 ** np.arange(samples.shape[2])
    assert list(pair_table(plane).rows()) == sorted(Counter(numbers.ravel().tolist()).items())
    assert regions(plane) == regions(numbers)


@pytest.mark.parametrize("kind", [(0, 8), (0, 16), (3, 4), (2, 8), (6, 8)])
@pytest.mark.parametrize("smooth_rows", [0, 150])
def test_noise_is_unfiltered_byte_by_byte_to_the_same_pixels(kind, smooth_rows):
    colour, depth = kind
    samples = np.random.default_rng(0).integers(2**depth, size=(300, 400, CHANNELS[colour]))
    samples[:smooth_rows] = 1
    file = png_of(samples, colour, depth, [4, 3, 4, 2, 1, 0])
    assert np.array_equal(png.read_samples(file, png.read_header(file)), samples)
    assert samples.shape[2] > 1 or isinstance(decode_plane(file), np.ndarray)


def test_a_row_of_any_length():
    width = 70_000_000
    pixels = decode_map(png_file(width, 1, isal_zlib.compress(b"\1\7" + bytes(width - 1))))
    assert list(pair_table(pixels).rows()) == [(7, width)]


def test_an_aerial_map_needs_little_more_memory_than_its_pixels():
    side = 20_000
    packer, rows = isal_zlib.compressobj(), (b"\0" + b"\1\2\3\4" * (side // 4)) * 100
    stream = b"".join(packer.compress(rows) for _ in range(side // 100)) + packer.flush()
    file = png_file(side, side, stream)
    tracemalloc.start()
    table = pair_table(decode_map(file)[:, ::1001])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert list(table.rows()) == [(value, 5 * side) for value in (1, 2, 3, 4)]
    assert peak < 1.1 * side**2


@pytest.mark.parametrize("read", READERS)
def test_limits_are_checked_before_anything_is_inflated(read, monkeypatch):
    with pytest.raises(LimitError, match=r"100000x100000.*DSDLKIT_MAX_PIXELS"):
        read(png_file(100_000, 100_000, STREAM))
    monkeypatch.setenv("DSDLKIT_MAX_INFLATED_BYTES", "15")
    with pytest.raises(LimitError, match="DSDLKIT_MAX_INFLATED_BYTES"):
        read(SOUND)
