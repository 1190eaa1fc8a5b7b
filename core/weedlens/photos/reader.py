"""The one way in for photos."""

import io
import os
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import BinaryIO

import cv2
import numpy as np
from PIL import Image

from weedlens.errors import WeedlensError
from weedlens.photos.channels import Unreadable, array_to_rgb, image_to_rgb
from weedlens.photos.exif import exif_of, metadata_of, orientation_of, upright
from weedlens.photos.formats import CUT_SHORT, MAX_PIXELS, Header, check_size, format_of, read_header
from weedlens.photos.photo import Photo, Rgb

__all__ = ["MAX_PIXELS", "PhotoSource", "printable", "read_photo", "read_photo_header"]

PhotoSource = str | PathLike[str] | bytes | Image.Image | Rgb | Photo

# Everything that the decoders raise on a damaged file.
DAMAGE = (OSError, ValueError, SyntaxError, EOFError, RuntimeError, LookupError, TypeError, struct.error)


def read_photo(source: PhotoSource, longest_px: int | None = None, name: str | None = None) -> Photo:
    """A path, bytes, PIL image or RGB array as upright 8-bit RGB, or a `WeedlensError` that says why not.

    With `longest_px`, a JPEG may be decoded smaller, but not below that on its longer side.
    A `Photo` is decoded again only if it is too small.
    """
    if isinstance(source, Photo):
        if source.jpeg is None or (longest_px is not None and max(source.rgb.shape[:2]) >= longest_px):
            return source
        return read_photo(source.jpeg, longest_px, source.name)
    if isinstance(source, str | PathLike):
        name = name or printable(Path(source).name or source)
        with _refusing(name), _open(Path(source)) as file:
            return _decode(file, longest_px, name)
    name = name or "photo"
    with _refusing(name):
        if isinstance(source, bytes | bytearray | memoryview):
            return _decode(io.BytesIO(source), longest_px, name)
        if isinstance(source, Image.Image):
            check_size(source.size)
            source.load()  # Loading a TIFF turns it upright and drops its orientation.
            exif = exif_of(source)
            rgb = upright(image_to_rgb(source), orientation_of(exif))
            return Photo(rgb, (rgb.shape[1], rgb.shape[0]), name, metadata_of(exif))
        if isinstance(source, np.ndarray):
            if source.ndim in (2, 3):
                check_size((source.shape[1], source.shape[0]))
            rgb = array_to_rgb(source)
            return Photo(rgb, (rgb.shape[1], rgb.shape[0]), name)
        raise Unreadable(f"is a {type(source).__name__}; give a path, bytes, a PIL image or an RGB array.")


def read_photo_header(path: Path) -> Header:
    """A photo's upright size, orientation and metadata, without decoding it."""
    with _refusing(printable(path.name)), _open(path) as file:
        return read_header(file)


def printable(name: str | PathLike[str]) -> str:
    """A file name that any table or page can hold: bytes that are not UTF-8 become `\\xe9`."""
    return os.fsencode(name).decode("utf-8", "backslashreplace")


def _open(path: Path) -> BinaryIO:
    try:
        if path.exists() and not (path.is_file() or path.is_dir()):
            raise Unreadable("is a pipe or a device, not a photo.")
        return path.open("rb")
    except FileNotFoundError:
        raise Unreadable("does not exist; check its name and folder.") from None
    except OSError as error:
        raise Unreadable(f"cannot be opened: {error.strerror}.") from None


def _decode(file: BinaryIO, longest_px: int | None, name: str) -> Photo:
    jpeg = None
    is_jpeg = format_of(file.read(3)) == "Jpeg"
    file.seek(0)
    if is_jpeg:
        # Unbuffered, since a buffered read that has begun copies the whole file once more.
        raw = getattr(file, "raw", file)
        raw.seek(0)
        file = io.BytesIO(jpeg := raw.read())
    header = read_header(file)
    rgb = header.decode(longest_px)
    size_wh = (rgb.shape[1], rgb.shape[0])
    if jpeg is not None and size_wh != header.size_wh:
        return Photo(rgb, header.size_wh, name, header.metadata, jpeg)
    return Photo(rgb, size_wh, name, header.metadata)


@contextmanager
def _refusing(name: str) -> Iterator[None]:
    try:
        yield
    except Unreadable as cause:
        raise WeedlensError(f"{name} {cause}") from None
    except (*DAMAGE, cv2.error) as error:
        raise WeedlensError(f"{name} {CUT_SHORT}") from error
