"""The one way in for photos."""

import io
from os import PathLike

import numpy as np
from PIL import Image, ImageOps

from weedlens.photos.photo import Photo, Rgb

PhotoSource = str | PathLike[str] | bytes | Image.Image | Rgb | Photo


def read_photo(source: PhotoSource, longest_px: int | None = None, name: str = "photo") -> Photo:
    if isinstance(source, Photo):
        return source
    if isinstance(source, np.ndarray):
        return Photo(source, (source.shape[1], source.shape[0]), name)
    if not isinstance(source, Image.Image):
        source = Image.open(io.BytesIO(source) if isinstance(source, bytes) else source)
    image = ImageOps.exif_transpose(source).convert("RGB")
    return Photo(np.asarray(image), image.size, name)
