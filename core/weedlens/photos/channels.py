"""Any depth and any channels to 8-bit RGB."""

import io
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageCms

from weedlens.photos.photo import Rgb
from weedlens.photos.pixels import PADDING_GREY

STRIP_PIXELS = 4_000_000  # Converting strip by strip spares a 200 MP photo several whole copies.
WHITE_LEVELS = tuple(2**bits - 1 for bits in (8, 10, 12, 14, 16))
FLOAT_HEADROOM = 2.0  # Floats in 0..1 may overshoot in the highlights.


class Unreadable(Exception):
    """Why a photo is refused, worded to follow its name."""


def array_to_rgb(pixels: NDArray[Any], bgr: bool = False) -> Rgb:
    """Grey, grey with alpha, RGB or RGBA of any number type. Plain 8-bit RGB is not copied."""
    if pixels.ndim == 2:
        pixels = pixels[..., None]
    if pixels.ndim != 3 or pixels.shape[2] > 4 or pixels.size == 0:
        raise Unreadable(f"has the shape {pixels.shape}; give it as height × width × 3, in RGB order.")
    if pixels.dtype.kind not in "uif":
        raise Unreadable(f"holds {pixels.dtype} values; give it as 8-bit RGB.")
    height, width, channels = pixels.shape
    if pixels.dtype == np.uint8 and channels == 3 and not bgr:
        return np.ascontiguousarray(pixels)
    colours = pixels[..., : 3 if channels >= 3 else 1]
    alpha = pixels[..., -1] if channels in (2, 4) else None
    gain = 1 if pixels.dtype == np.uint8 else 255 / _white_level(colours)
    rgb = np.empty((height, width, 3), np.uint8)
    for rows in _strips(width, height):
        strip = colours[rows, :, :: -1 if bgr else 1]
        if pixels.dtype != np.uint8:
            strip = np.nan_to_num(strip.astype(np.float32) * gain + 0.5).clip(0, 255)
        rgb[rows] = strip
        if alpha is not None:
            _grey_out(rgb[rows], alpha[rows])
    if alpha is not None and not alpha.any():
        raise _wholly_transparent()
    return rgb


def image_to_rgb(image: Image.Image) -> Rgb:
    """A Pillow image of any mode, as it is stored."""
    if image.mode.startswith(("I", "F")):
        return array_to_rgb(np.asarray(image))
    profile = image.info.get("icc_profile") if image.mode == "CMYK" else None
    transform = _ink_transform(profile) if profile else None
    rgb = np.empty((image.height, image.width, 3), np.uint8)
    visible = not image.has_transparency_data
    for rows in _strips(*image.size):
        strip = image.crop((0, rows.start, image.width, rows.stop))
        if image.has_transparency_data:
            rgba = np.asarray(strip.convert("RGBA"))
            cv2.cvtColor(rgba, cv2.COLOR_RGBA2RGB, dst=rgb[rows])
            _grey_out(rgb[rows], rgba[..., 3])
            visible = visible or bool(rgba[..., 3].any())
        else:
            rgb[rows] = np.asarray(transform.apply(strip) if transform else strip.convert("RGB"))
    if not visible:
        raise _wholly_transparent()
    return rgb


def _strips(width: int, height: int) -> list[slice]:
    rows = max(1, STRIP_PIXELS // width)
    return [slice(top, min(top + rows, height)) for top in range(0, height, rows)]


def _white_level(values: NDArray[Any]) -> float:
    """Cameras store 10, 12 or 14 bits in 16 without saying so; the brightest value tells."""
    darkest, brightest = np.fmin.reduce(values, None), np.fmax.reduce(values, None)
    if values.dtype.kind == "f" and brightest <= FLOAT_HEADROOM:
        white = 1
    else:
        white = next((level for level in WHITE_LEVELS if brightest < level + 1), 0)
    if not white or darkest < -0.1 * max(brightest, 1):
        raise Unreadable(f"has values from {darkest:g} to {brightest:g}; scale them to 0..255 or 0..1.")
    return white


def _grey_out(rgb: Rgb, alpha: NDArray[Any]) -> None:
    """Colours left under transparent pixels are invisible to the user, so they must not be counted."""
    rgb[alpha == 0] = PADDING_GREY


def _wholly_transparent() -> Unreadable:
    return Unreadable("is wholly transparent; save it again without its alpha channel.")


def _ink_transform(profile: bytes) -> ImageCms.ImageCmsTransform | None:
    try:
        return ImageCms.buildTransform(io.BytesIO(profile), ImageCms.createProfile("sRGB"), "CMYK", "RGB")
    except ImageCms.PyCMSError:
        return None
