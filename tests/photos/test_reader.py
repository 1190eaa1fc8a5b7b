import io
import struct
import subprocess
import sys
import zlib
from datetime import datetime

import cv2
import numpy as np
import pytest
from PIL import Image

from photo_forms import FORMS, STORED, saved, turned
from weedlens import WeedlensError
from weedlens.photos.exif import upright_boxes
from weedlens.photos.photo import Metadata
from weedlens.photos.reader import read_photo, read_photo_header

Y, X = np.mgrid[:96, :128]
RGB = np.dstack([X * 2, Y * 2 + 20, 220 - X - Y // 2]).astype(np.uint8)


def assert_shows(photo, expected=RGB, within=3):
    assert photo.rgb.dtype == np.uint8 and photo.rgb.flags.c_contiguous
    assert photo.rgb.shape == expected.shape and photo.size_wh == expected.shape[1::-1]
    assert np.abs(photo.rgb.astype(int) - expected).mean() <= within


@pytest.mark.parametrize("form", FORMS)
def test_every_form_reads_alike_whatever_its_name(form, tmp_path):
    data = FORMS[form](RGB)
    assert_shows(read_photo(data))
    for name in ("plain.PNG", "稲 田.dat"):
        (tmp_path / name).write_bytes(data)
        assert_shows(read_photo(tmp_path / name))
        assert read_photo_header(tmp_path / name).size_wh == (128, 96)


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "AVIF", "TIFF", "HEIF"])
@pytest.mark.parametrize("orientation", STORED)
def test_every_orientation_comes_out_upright(kind, orientation, tmp_path):
    (tmp_path / "a").write_bytes(data := turned(RGB, kind, orientation))
    assert_shows(read_photo(data))
    assert_shows(read_photo(tmp_path / "a"))
    assert read_photo_header(tmp_path / "a").size_wh == (128, 96)
    if kind != "HEIF":
        assert_shows(read_photo(Image.open(io.BytesIO(data))))


@pytest.mark.parametrize("orientation", STORED)
def test_a_16_bit_tiff_comes_out_upright(orientation, tmp_path):
    stored = STORED[orientation](RGB)[..., 0].astype(np.uint16) * 257
    Image.fromarray(stored).save(tmp_path / "a.tif", tiffinfo={0x0112: orientation})
    for source in (tmp_path / "a.tif", (tmp_path / "a.tif").read_bytes()):
        assert_shows(read_photo(source), RGB[..., [0, 0, 0]], within=0)


@pytest.mark.parametrize("orientation", STORED)
def test_boxes_turn_with_their_pixels(orientation):
    marked = np.zeros((10, 20, 1))
    marked[1:3, 4:10] = 1
    stored = STORED[orientation](marked)[..., 0]
    rows, columns = np.nonzero(stored)
    box = np.array([[columns.min(), rows.min(), columns.max() + 1, rows.max() + 1]])
    turned_box = upright_boxes(box / (stored.shape[::-1] * 2), orientation)
    np.testing.assert_allclose(turned_box, [[0.2, 0.1, 0.5, 0.3]])


@pytest.mark.parametrize("kind", ["JPEG", "HEIF", "PNG", "WEBP", "AVIF", "TIFF"])
def test_place_time_and_lens_are_kept(kind):
    exif = Image.Exif()
    exif[0x8825] = {1: "S", 2: (29, 43, 12), 3: "W", 4: (53, 45, 0)}
    exif[0x8769] = {0x9003: "2024:05:17 09:30:05", 0x920A: 4.25, 0xA405: 26}
    metadata = read_photo(saved(RGB, kind, exif=exif.tobytes())).metadata
    assert (metadata.latitude, metadata.longitude) == pytest.approx((-29.72, -53.75))
    assert metadata.taken == datetime(2024, 5, 17, 9, 30, 5)
    assert (metadata.focal_length_mm, metadata.focal_length_35mm) == (4.25, 26)


def test_a_hemisphere_that_is_not_text_leaves_the_position_unknown():
    exif = Image.Exif()
    exif[0x8825] = {1: "S", 2: (29, 43, 12), 3: "W", 4: (53, 45, 0)}
    as_text, as_number = (struct.pack(">HHI", 1, *kind) for kind in ((2, 2), (3, 1)))
    assert exif.tobytes().count(as_text) == 1
    photo = read_photo(saved(RGB, "JPEG", exif=exif.tobytes().replace(as_text, as_number)))
    assert_shows(photo)
    assert photo.metadata == Metadata()


def test_blank_or_broken_exif_means_unknown():
    exif = Image.Exif()
    exif[0x0112] = 0
    exif[0x8825] = {1: "N", 2: (0, 0, 0), 3: "E", 4: (0, 0, 0)}
    exif[0x8769] = {0x9003: "0000:00:00 00:00:00", 0xA405: 0}
    for block in (exif.tobytes(), b"Exif\0\0garbage"):
        for kind in ("JPEG", "PNG", "WEBP"):
            photo = read_photo(saved(RGB, kind, exif=block))
            assert_shows(photo)
            assert photo.metadata == Metadata()


@pytest.mark.parametrize("form", ["jpeg", "progressive jpeg", "cmyk jpeg"])
def test_a_jpeg_is_decoded_no_larger_than_needed_and_again_when_more_is(form):
    small = read_photo(FORMS[form](RGB), longest_px=30, name="a.jpg")
    assert small.rgb.shape == (24, 32, 3) and small.size_wh == (128, 96)
    assert read_photo(small, longest_px=32) is small
    assert read_photo(small, longest_px=33).rgb.shape == (48, 64, 3)
    full = read_photo(small)
    assert_shows(full)
    assert full.name == "a.jpg" and read_photo(full, longest_px=999) is full


def test_a_reduced_jpeg_is_upright():
    photo = read_photo(turned(RGB, "JPEG", 6), longest_px=64)
    assert photo.size_wh == (128, 96)
    assert np.abs(photo.rgb.astype(int) - RGB[::2, ::2]).mean() < 3


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "AVIF", "TIFF", "BMP"])
def test_grey_becomes_three_equal_channels(kind):
    assert_shows(read_photo(saved(RGB[..., 0], kind, "L")), RGB[..., [0, 0, 0]])


def test_a_palette_gives_its_colours():
    image = Image.fromarray(RGB).quantize(200)
    file = io.BytesIO()
    image.save(file, "PNG")
    assert_shows(read_photo(file.getvalue()), np.asarray(image.convert("RGB")), within=0)


@pytest.mark.parametrize("kind", ["PNG", "TIFF", "WEBP", "AVIF", "HEIF", None])
def test_colours_under_transparent_pixels_are_not_seen(kind):
    rgba = np.dstack([RGB, np.where(X < 64, 0, 200).astype(np.uint8)])
    photo = read_photo(saved(rgba, kind, "RGBA") if kind else rgba)
    assert_shows(photo, np.where(X[..., None] < 64, 114, RGB), within=4)


@pytest.mark.parametrize(
    "array",
    [RGB, RGB / 255, RGB.astype(np.float32), RGB.astype(int), RGB * np.uint16(257), np.asfortranarray(RGB)],
)
def test_arrays_of_any_number_type_are_rgb(array):
    assert_shows(read_photo(array), within=0)


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (b"", "is empty"),
        (b"<html>Not found</html>", "is not a photo"),
        (np.zeros((0, 5, 3), np.uint8), "has no pixels"),
        (RGB.transpose(2, 0, 1), r"has the shape \(3, 96, 128\)"),
        (RGB / 50 - 2.5, "has values from -2.5"),
        (np.full((4, 4, 3), np.nan), "has values from nan"),
        (np.dstack([RGB, np.zeros_like(RGB[..., 0])]), "is wholly transparent"),
        (saved(RGB, "TIFF", tiffinfo={50706: b"\1\4\0\0"}), "is a camera raw file"),
        (None, "is a NoneType"),
        ("no/such/file.jpg", "does not exist"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals_give_the_name_and_the_cause(source, cause):
    with pytest.raises(WeedlensError, match=f"^IMG_7 {cause}"):
        read_photo(source, name="IMG_7")


@pytest.mark.filterwarnings("ignore:Corrupt EXIF")
@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("share", [0.05, 0.5, 0.85])
def test_a_file_that_is_cut_short_is_refused(form, share, tmp_path):
    data = FORMS[form](np.random.default_rng(0).integers(0, 255, RGB.shape, np.uint8))
    (tmp_path / "a.jpg").write_bytes(data[: int(len(data) * share)])
    for longest_px in (None, 16):
        with pytest.raises(WeedlensError, match=r"^a\.jpg is cut short"):
            read_photo(tmp_path / "a.jpg", longest_px)


@pytest.mark.parametrize("tail", [bytes(5000), b"\xff\xd9"], ids=["zeros", "end marker"])
def test_a_cut_jpeg_is_refused_even_if_its_end_was_filled_in(tail):
    data = saved(RGB, "JPEG")
    with pytest.raises(WeedlensError, match="cut short"):
        read_photo(data[: len(data) // 2] + tail)


def test_a_jpeg_with_a_grey_border_is_not_taken_for_a_cut_one():
    padded = cv2.copyMakeBorder(RGB, 0, 32, 0, 0, cv2.BORDER_CONSTANT, value=(128, 128, 128))
    assert_shows(read_photo(saved(padded, "JPEG")), padded)


def test_too_many_pixels_are_refused_from_the_header_alone():
    png, jpeg = bytearray(saved(RGB, "PNG")), bytearray(saved(RGB, "JPEG"))
    png[16:24] = struct.pack(">II", 30_000, 20_000)
    png[29:33] = struct.pack(">I", zlib.crc32(png[12:29]))
    size_at = jpeg.index(b"\xff\xc0") + 5
    jpeg[size_at : size_at + 4] = struct.pack(">HH", 20_000, 30_000)
    for data in (png, jpeg):
        with pytest.raises(WeedlensError, match="past the limit of 220 megapixels"):
            read_photo(bytes(data))


def test_a_deep_photo_that_would_need_too_much_memory_is_refused_undecoded():
    png = bytearray(cv2.imencode(".png", np.zeros((4, 4, 4), np.uint16))[1])
    png[16:24] = struct.pack(">II", 16_000, 12_500)
    png[29:33] = struct.pack(">I", zlib.crc32(png[12:29]))
    with pytest.raises(WeedlensError, match="needs too much memory"):
        read_photo(bytes(png))


def test_refusals_do_not_change_once_ultralytics_is_imported():
    script = """
import sys, weedlens, ultralytics.utils.patches
for data in (sys.stdin.buffer.read(), b"text"):
    try: weedlens.read_photo(data)
    except weedlens.WeedlensError as error: print(error)
"""
    run = subprocess.run([sys.executable, "-c", script], input=saved(RGB, "JPEG")[:1500], capture_output=True)
    first, second = run.stdout.decode().splitlines()
    assert "is cut short" in first and "is not a photo" in second
