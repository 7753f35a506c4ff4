"""What holds across formats, and the formats that have no test file of their own."""

import contextlib
import io

import numpy as np
import pytest
from PIL import Image, ImageFile

from dsdlkit.errors import LimitError
from dsdlkit.maps import (
    MapError,
    check_image,
    decode_image,
    decode_map,
    decode_palette,
    decode_rgb,
    decode_rgba,
    image_size,
)
from tests.maps.files import pillow_pixels, saved, scene, tiff, tiff_of_row

pytestmark = pytest.mark.filterwarnings("error")

LABELS = scene().astype(np.uint8)
PHOTO = np.random.default_rng(0).integers(256, size=(96, 160, 3), dtype=np.uint8)
PHOTO_FORMATS = [
    ("JPEG", {}),
    ("JPEG", {"progressive": True}),
    ("TIFF", {}),
    ("TIFF", {"compression": "tiff_lzw"}),
    ("BMP", {}),
    ("GIF", {}),
    ("PPM", {}),
    ("WEBP", {}),
    ("JPEG2000", {}),
]


def npy(array):
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


def with_palette(labels, palette):
    image = Image.fromarray(labels)
    image.putpalette(palette)
    return image


@pytest.mark.parametrize(
    ("file", "expected"),
    [
        (tiff(LABELS > 99), LABELS > 99),
        (tiff(LABELS, bigtiff=True), LABELS),
        (tiff(LABELS, bigtiff=True, byteorder=">"), LABELS),
        (tiff(LABELS, colormap=np.zeros((3, 256), np.uint16)), LABELS),
        (tiff(LABELS, extratags=[(274, "H", 1, 6)]), LABELS),
        (tiff_of_row({256: 4, 258: 4}, b"\x01\x2f"), [[0, 1, 2, 15]]),
        (tiff_of_row({256: 4, 258: 2}, b"\x1b"), [[0, 1, 2, 3]]),
        (tiff_of_row({256: 1, 258: 16, 284: 2}, b"\1\2"), [[513]]),
        (
            saved(LABELS * np.int32(-70_000), "TIFF", compression="tiff_lzw"),
            LABELS * np.int32(-70_000),
        ),
        (saved(LABELS > 99, "TIFF", compression="group4"), LABELS > 99),
        (saved(LABELS, "BMP"), LABELS),
        (saved(LABELS > 99, "BMP"), LABELS > 99),
        (saved(with_palette(LABELS % 2, [0, 0, 0, 255, 255, 255]), "BMP"), LABELS % 2),
        (saved(with_palette(LABELS, PHOTO.tobytes()[:768]), "BMP"), LABELS),
        (saved(with_palette(LABELS, PHOTO.tobytes()[:768]), "GIF", optimize=False), LABELS),
        (saved(LABELS > 99, "PPM"), LABELS > 99),
        (npy(LABELS > 99), LABELS > 99),
        (npy(np.asfortranarray(LABELS, ">u2")), LABELS),
        (npy(LABELS * np.int64(-70_000)), LABELS * np.int64(-70_000)),
        (b"P5 3 1 20\n\0\x0a\x14", [[0, 10, 20]]),
        (b"P5\n# made by hand\n2 1\n1000\n\x03\xe8\0\7", [[1000, 7]]),
        (b"P2\r\n2 2\r\n300\r\n0 1 # row\r\n299 300\r\n", [[0, 1], [299, 300]]),
    ],
    ids=lambda value: repr(value[:2]) if isinstance(value, bytes) else "",
)
def test_values_are_never_scaled_inverted_or_turned(file, expected):
    found = decode_map(file)
    assert found.dtype.kind in "iu" and found.flags.writeable
    assert np.array_equal(found, expected)


@pytest.mark.parametrize(
    ("file", "code", "found"),
    [
        (saved(LABELS, "JPEG"), "map-lossy-format", "JPEG"),
        (saved(PHOTO, "JPEG"), "map-lossy-format", "JPEG"),
        (saved(LABELS, "TIFF", compression="jpeg"), "map-lossy-format", "JPEG inside a TIFF"),
        (saved(LABELS, "WEBP"), "map-lossy-format", "WebP"),
        (saved(LABELS, "WEBP", lossless=True), "map-not-single-channel", "mode RGB"),
        (saved(PHOTO, "BMP"), "map-not-single-channel", "mode RGB"),
        (saved(PHOTO, "TIFF"), "map-not-single-channel", "mode RGB"),
        (saved(PHOTO[..., :2], "TIFF"), "map-not-single-channel", "2 channels"),
        (tiff(np.stack([LABELS] * 2)), "map-not-single-channel", "several pages"),
        (
            saved(LABELS, "GIF", save_all=True, append_images=[Image.fromarray(~LABELS)]),
            "map-not-single-channel",
            "several frames",
        ),
        (tiff(LABELS.astype("f4")), "map-not-integer", "float32"),
        (tiff(LABELS.astype("f8")), "map-not-integer", "float64"),
        (tiff(LABELS.astype("i8")), "map-not-integer", "int64"),
        (tiff(np.array([[2**31]], "u4")), "map-not-integer", "2147483648"),
        (saved(LABELS.astype("f4"), "PPM"), "map-not-integer", "float32"),
        (tiff_of_row({256: 2, 257: 2, 258: 8, 278: 1}, b"ab"), "media-truncated", "1 of its 2"),
        (tiff_of_row({256: 2, 258: 8, 259: 8}, b"junk"), "media-unreadable", "TIFF"),
        (tiff_of_row({256: 20, 258: 8}, b"abcd"), "media-truncated", "4 bytes of pixels, not 20"),
        (npy(PHOTO), "map-not-single-channel", "96, 160, 3"),
        (npy(LABELS.astype("f4")), "map-not-integer", "float32"),
        (npy(np.array([[{}]])), "map-not-integer", "object"),
        (npy(np.array([[-(2**31) - 1]])), "map-not-integer", "beyond int32"),
        (npy(LABELS[0]), "media-unreadable", "rows and columns"),
        (npy(LABELS[:0]), "media-unreadable", "rows and columns"),
        (npy(LABELS)[:-1], "media-truncated", "15,359 of its 15,360"),
        (npy(LABELS)[:30], "media-unreadable", "header"),
        (b"P5 2 2 255\nabc", "media-truncated", "3 of its 4 pixels"),
        (b"P2 2 2 255\n", "media-truncated", "0 of its 4 pixels"),
        (b"P2 2 1 9\n1 10", "media-unreadable", "10 is above"),
        (b"P2 1 1 9\n" + b"9" * 30, "media-unreadable", "is above"),
        (b"P2 2 1 9\n1 1.5", "media-unreadable", "whole numbers"),
        (b"P5 0 1 9\n", "media-unreadable", "0x1"),
        (b"P5 two", "media-unreadable", "header"),
        (b"", "media-unreadable", "empty"),
        (b"plain text", "media-unreadable", "known format"),
        (b"version https://git-lfs", "media-unreadable", "Git LFS"),
        (saved(LABELS, "EPS"), "media-unreadable", "never run"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_no_map_is_named(file, code, found):
    with pytest.raises(MapError, match=found) as caught:
        decode_map(file)
    assert caught.value.code == code


@pytest.mark.parametrize(("format", "options"), PHOTO_FORMATS)
def test_a_whole_photo_passes(format, options):
    file = saved(PHOTO, format, **options)
    assert check_image(file) == image_size(file) == (96, 160)
    assert np.array_equal(decode_image(file), pillow_pixels(file, "RGB"))


@pytest.mark.parametrize("lenient", [False, True])
@pytest.mark.parametrize(("format", "options"), PHOTO_FORMATS)
def test_a_cut_photo_fails_even_if_pillow_was_told_to_allow_it(
    format, options, lenient, monkeypatch
):
    monkeypatch.setattr(ImageFile, "LOAD_TRUNCATED_IMAGES", lenient)
    file = saved(PHOTO, format, **options)
    for length in (20, len(file) // 2, len(file) * 9 // 10):
        for read in (check_image, decode_image):
            with pytest.raises(MapError) as caught:
                read(file[:length])
            assert caught.value.code == "media-truncated" or length == 20 or format == "WEBP"


@pytest.mark.parametrize("format", ["BMP", "GIF"])
def test_a_map_is_never_padded_wherever_it_is_cut(format, monkeypatch):
    monkeypatch.setattr(ImageFile, "LOAD_TRUNCATED_IMAGES", True)
    labels = np.arange(1, 49, dtype=np.uint8).reshape(6, 8)
    file = saved(labels, format, optimize=False)
    whole = []
    for length in range(len(file) + 1):
        with contextlib.suppress(MapError):
            assert np.array_equal(decode_map(file[:length]), labels)
            whole.append(length)
    assert len(file) in whole


def test_deep_grey_is_not_clipped():
    file = tiff(np.array([[300, 60_000]], ">u2"))
    assert decode_image(file).tolist() == [[[300] * 3, [60_000] * 3]]
    with pytest.raises(MapError, match="uint16"):
        decode_rgb(file)


@pytest.mark.parametrize("mode", ["RGBA", "LA", "P"])
def test_alpha_is_kept_on_request(mode):
    rgba = Image.fromarray(np.dstack([PHOTO, LABELS]))
    image = rgba.quantize(9) if mode == "P" else rgba.convert(mode)
    files = [saved(image, "PNG")]
    if mode != "P":
        files += saved(image, "TIFF"), saved(image, "WEBP", lossless=True, exact=True)
    for file in files:
        assert np.array_equal(decode_rgba(file), image.convert("RGBA"))
        assert np.array_equal(decode_rgb(file), np.asarray(image.convert("RGBA"))[..., :3])


@pytest.mark.parametrize("format", ["PNG", "BMP", "GIF", "TIFF"])
def test_a_palette_is_read_in_any_format(format):
    colours = PHOTO.reshape(-1, 3)[:256]
    file = saved(with_palette(LABELS, colours.tobytes()), format, optimize=False)
    assert np.array_equal(decode_palette(file), colours)
    assert np.array_equal(decode_rgba(file), colours[LABELS])
    assert format == "GIF" or decode_palette(saved(PHOTO, format)) is None


def test_colour_masks_must_be_lossless():
    for file in (saved(PHOTO, "BMP"), saved(PHOTO, "TIFF"), saved(PHOTO, "WEBP", lossless=True)):
        assert np.array_equal(decode_rgb(file), PHOTO)
    for file in (saved(PHOTO, "JPEG"), saved(PHOTO, "TIFF", compression="jpeg")):
        with pytest.raises(MapError, match="JPEG"):
            decode_rgb(file)


@pytest.mark.parametrize("format", ["PNG", "TIFF", "BMP", "PPM", "JPEG"])
def test_our_limit_on_pixels_applies_and_pillows_does_not(format, monkeypatch):
    file = saved(LABELS, format)
    read = decode_image if format == "JPEG" else decode_map
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 100)
    assert check_image(file) == read(file).shape[:2] == (96, 160)
    assert Image.MAX_IMAGE_PIXELS == 100
    monkeypatch.setenv("DSDLKIT_MAX_PIXELS", "100")
    for refused in (check_image, read):
        with pytest.raises(LimitError, match=r"160x96.*DSDLKIT_MAX_PIXELS"):
            refused(file)


def test_an_array_that_only_claims_to_be_huge_is_refused():
    with pytest.raises(LimitError, match="DSDLKIT_MAX_PIXELS"):
        decode_map(npy(LABELS).replace(b"(96, 160), }      ", b"(96000, 160000), }"))


def test_an_array_has_a_size_but_is_no_photo():
    assert image_size(npy(LABELS)) == (96, 160)
    for read in (check_image, decode_image):
        with pytest.raises(MapError, match="NumPy array, not an image"):
            read(npy(LABELS))


def test_a_bmp_of_black_and_white_keeps_its_depth_and_its_colours():
    file = saved(with_palette(LABELS % 2, [0, 0, 0, 255, 255, 255]), "BMP")
    assert decode_palette(file).tolist() == [[0, 0, 0], [255, 255, 255]]
    assert np.array_equal(decode_rgb(file), np.dstack([LABELS % 2 * 255] * 3))


def test_a_plain_photo_may_end_with_its_last_digit():
    assert decode_image(b"P3 1 1 255 1 2 34").tolist() == [[[1, 2, 34]]]


@pytest.mark.parametrize("bands", [3, 4])
@pytest.mark.parametrize("extra", [{"xmp": b"VP8 odd"}, {"icc_profile": b"VP8 o"}, {"exif": b"II"}])
def test_a_webp_is_judged_by_its_pixels_not_by_its_metadata(extra, bands):
    pixels = np.dstack([PHOTO, LABELS])[..., :bands]
    file = saved(pixels, "WEBP", lossless=True, exact=True, **extra)
    assert np.array_equal(decode_rgba(file), pixels)
    with pytest.raises(MapError, match="lossy"):
        decode_rgba(saved(pixels, "WEBP", **extra))


@pytest.mark.parametrize("format", ["PNG", "TIFF", "WEBP"])
@pytest.mark.parametrize("read", [decode_map, decode_rgb])
def test_a_mask_in_the_alpha_channel_is_never_dropped(format, read):
    file = saved(np.dstack([0 * PHOTO, LABELS]), format, lossless=True)
    with pytest.raises(MapError) as caught:
        read(file)
    assert caught.value.code == "map-not-single-channel"
    assert "dsdlkit convert --from masks" in caught.value.hint


@pytest.mark.parametrize("format", ["TIFF", "GIF", "WEBP"])
def test_a_colour_mask_is_not_the_first_of_several_frames(format):
    file = saved(
        PHOTO, format, lossless=True, save_all=True, append_images=[Image.fromarray(~PHOTO)]
    )
    assert check_image(file) == (96, 160)
    with pytest.raises(MapError, match="several"):
        decode_rgb(file)
