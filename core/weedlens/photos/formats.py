"""The file formats: telling them apart, reading their headers and decoding their pixels.

Pillow's plugins are called directly, because ultralytics replaces `Image.open` with one that tries to
install a package. OpenCV decodes where it needs less time or memory, or keeps all 16 bits.
"""

import io
import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from typing import Any, BinaryIO

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image
from PIL.ExifTags import Base

from weedlens.photos.channels import Unreadable, array_to_rgb, image_to_rgb
from weedlens.photos.exif import exif_of, metadata_of, orientation_of, upright, upright_size
from weedlens.photos.photo import Metadata, Rgb

MAX_PIXELS = 220_000_000
MAX_DECODING_BYTES = 2_700_000_000
SIGNATURE_BYTES = 32
SIGNATURES = {
    "Jpeg": rb"\xff\xd8\xff",
    "Png": rb"\x89PNG",
    "WebP": rb"RIFF....WEBP",
    "Avif": rb"....ftyp(avi[fs]|m[is]f1.*avi[fs])",
    "Heif": rb"....ftyp(hei[cxms]|hev[cxms]|m[is]f1)",
    "Bmp": rb"BM.{12}[\x0c\x28\x34\x38\x40\x6c\x7c]\0\0\0",
    "Tiff": rb"II[*+]\0|MM\0[*+]",
}
PAST_THE_LIMIT = f"past the limit of {MAX_PIXELS // 10**6} megapixels; shrink it or cut it into pieces."
CUT_SHORT = "is cut short or damaged; copy it from the camera or phone again."
CAMERA_RAW = "is a camera raw file; export it as JPEG or TIFF."
AS_STORED_RGB = cv2.IMREAD_COLOR_RGB | cv2.IMREAD_IGNORE_ORIENTATION
JPEG_REDUCTIONS = {
    8: cv2.IMREAD_REDUCED_GRAYSCALE_8,
    4: cv2.IMREAD_REDUCED_GRAYSCALE_4,
    2: cv2.IMREAD_REDUCED_GRAYSCALE_2,
    1: 0,
}
END_OF_JPEG = b"\xff\xd9"

if Image.MAX_IMAGE_PIXELS is not None:
    Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, MAX_PIXELS)


@dataclass(frozen=True)
class Header:
    """`size_wh` is upright. `decode(longest_px)` gives upright pixels, while the file is still open."""

    size_wh: tuple[int, int]
    orientation: int
    metadata: Metadata
    decode: Callable[[int | None], Rgb]


def format_of(start: bytes) -> str | None:
    """The format that a file's first bytes announce."""
    return next((name for name, sign in SIGNATURES.items() if re.match(sign, start, re.DOTALL)), None)


def check_size(size_wh: tuple[int, int]) -> None:
    width, height = size_wh
    if width < 1 or height < 1:
        raise Unreadable("has no pixels.")
    if width * height > MAX_PIXELS:
        raise Unreadable(f"has {width} × {height} pixels, {PAST_THE_LIMIT}")


def read_header(file: BinaryIO) -> Header:
    start = file.read(SIGNATURE_BYTES)
    file.seek(0)
    if not start:
        raise Unreadable("is empty; copy it from the camera or phone again.")
    if (kind := format_of(start)) is None:
        raise Unreadable("is not a photo in JPEG, HEIC, PNG, WebP, AVIF, BMP or TIFF format.")
    if kind == "Heif":
        return _heif(file)
    if kind == "Tiff":
        return _tiff(file, start)
    image = _open(kind, file)
    check_size(image.size)
    scan_start = file.tell()
    if kind == "Png":
        image.info.setdefault("exif", _late_png_exif(file))
    exif = exif_of(image)
    orientation = orientation_of(exif)

    def decode(longest_px: int | None) -> Rgb:
        if kind == "Jpeg":
            rgb = _jpeg(image, file, scan_start, longest_px)
        elif kind == "WebP" and image.mode == "RGB":
            rgb = _opencv(file, AS_STORED_RGB)
        elif kind == "WebP" or (kind == "Png" and start[24] == 16):
            pixel_bytes = len(image.getbands()) * (2 if kind == "Png" else 1)
            rgb = _unchanged(file, image.width * image.height * pixel_bytes)
        else:
            rgb = image_to_rgb(image)
        return upright(rgb, orientation)

    return Header(upright_size(image.size, orientation), orientation, metadata_of(exif), decode)


def _open(kind: str, file: BinaryIO) -> Image.Image:
    file.seek(0)
    try:
        image: Image.Image = getattr(import_module(f"PIL.{kind}ImagePlugin"), f"{kind}ImageFile")(file)
    except Image.DecompressionBombError:
        raise Unreadable(f"is {PAST_THE_LIMIT}") from None
    return image


def _late_png_exif(file: BinaryIO) -> bytes | None:
    """EXIF may follow the pixels, and Pillow would decode them all to get there."""
    file.seek(8)
    while len(chunk := file.read(8)) == 8 and chunk[4:].isalpha():
        length = int.from_bytes(chunk[:4])
        if chunk[4:] == b"eXIf":
            return file.read(length)
        file.seek(length + 4, io.SEEK_CUR)
    return None


def _bytes(file: BinaryIO) -> bytes:
    file.seek(0)
    return file.getvalue() if isinstance(file, io.BytesIO) else file.read()


def _name_for_opencv(file: BinaryIO) -> str | None:
    """By name, a file need not be in memory; but OpenCV cannot open every name on every system."""
    name = getattr(file, "name", None)
    usable = isinstance(name, str) and (name.isascii() or (os.name == "posix" and name.isprintable()))
    return name if usable else None


def _unchanged(file: BinaryIO, decoded_bytes: int, by_name: bool = True) -> Rgb:
    """Decode at full depth and with alpha. OpenCV holds the pixels twice."""
    file_bytes = 0 if by_name and _name_for_opencv(file) else file.seek(0, io.SEEK_END)
    if 2 * decoded_bytes + file_bytes > MAX_DECODING_BYTES:
        raise Unreadable("needs too much memory at its bit depth; save it as 8-bit RGB.")
    return array_to_rgb(_opencv(file, cv2.IMREAD_UNCHANGED, by_name), bgr=True)


def _opencv(file: BinaryIO, flags: int, by_name: bool = True) -> NDArray[Any]:
    if by_name and (name := _name_for_opencv(file)):
        pixels = cv2.imread(name, flags)
    else:
        pixels = cv2.imdecode(np.frombuffer(_bytes(file), np.uint8), flags)
    if pixels is None:
        raise Unreadable(CUT_SHORT)
    return pixels


def _jpeg(image: Image.Image, file: BinaryIO, scan_start: int, longest_px: int | None) -> Rgb:
    data, (width, height) = _bytes(file), image.size
    end = data.rfind(END_OF_JPEG, scan_start)
    # An interrupted copy can leave a file of full length that ends in zeros, which decode silently.
    if end < 0 and (data.endswith(bytes(16)) or image.info.get("progressive")):
        raise Unreadable(CUT_SHORT)
    wanted = longest_px or max(width, height)
    reduction = next(
        (k for k in JPEG_REDUCTIONS if max(width, height) >= k * wanted and min(image.size) >= k), 1
    )
    if image.mode == "CMYK":
        image.draft(None, (width // reduction, height // reduction))
        return image_to_rgb(image)
    flags = AS_STORED_RGB | JPEG_REDUCTIONS[reduction]
    rgb = _opencv(io.BytesIO(data), flags)
    # Rows missing before the end marker come out mid-grey. Without the marker, the decoder reports them.
    if (rgb[-1] == 128).all() and not image.info.get("progressive"):
        _opencv(io.BytesIO(data[:end] + bytes(32)), flags)
    return rgb


def _heif(file: BinaryIO) -> Header:
    import pillow_heif

    heif = pillow_heif.open_heif(file, remove_stride=True)
    check_size(heif.size)
    # The container holds the rotation and libheif applies it; the EXIF tag only repeats it.
    exif = exif_of(heif.info.get("exif"))
    return Header(
        heif.size, orientation_of(exif), metadata_of(exif), lambda _: array_to_rgb(np.asarray(heif))
    )


def _tiff(file: BinaryIO, start: bytes) -> Header:
    tags = Image.Exif()
    tags.load_from_fp(file)
    # A raw file is a TIFF whose first picture is a small preview.
    if Base.DNGVersion in tags or tags.get(Base.NewSubfileType) == 1 or start[8:10] == b"CR":
        raise Unreadable(CAMERA_RAW)
    size_wh = (int(tags[Base.ImageWidth]), int(tags[Base.ImageLength]))
    check_size(size_wh)
    bits, bands = int(np.max(tags.get(Base.BitsPerSample, 1))), int(tags.get(Base.SamplesPerPixel, 1))
    is_cmyk = tags.get(Base.PhotometricInterpretation) == 5
    if bands > 4 + is_cmyk:
        raise Unreadable(f"has {bands} bands; export its red, green and blue ones as an RGB photo.")
    orientation = orientation_of(tags)

    def decode(_: int | None) -> Rgb:
        # Both libraries turn a TIFF upright by themselves.
        if bits > 8 and not is_cmyk and tags.get(Base.PlanarConfiguration, 1) == 1:
            by_name = orientation < 5  # `imread` fails on a TIFF that it has to transpose.
            return _unchanged(file, size_wh[0] * size_wh[1] * bands * bits // 8, by_name)
        if bits > 8 and bands > 1 and not is_cmyk:
            raise Unreadable(f"stores its {bits}-bit bands apart; save it with interleaved pixels.")
        image = _open("Tiff", file)
        image.load()
        return image_to_rgb(image)

    return Header(upright_size(size_wh, orientation), orientation, metadata_of(tags), decode)
