"""Resizing and exposure, shared by training and detection so that both see the same pixels."""

import cv2
import numpy as np

from weedlens.photos.photo import Rgb

MAX_GAIN = 12.0
PADDING_GREY = 114


def resize(rgb: Rgb, size_wh: tuple[int, int]) -> Rgb:
    """Resize without aliasing: halve by area while that fits, which is fast, then interpolate."""
    while rgb.shape[1] >= 2 * size_wh[0] and rgb.shape[0] >= 2 * size_wh[1]:
        half_wh = (rgb.shape[1] // 2, rgb.shape[0] // 2)
        rgb = np.asarray(cv2.resize(rgb, half_wh, interpolation=cv2.INTER_LINEAR))
    if (rgb.shape[1], rgb.shape[0]) == size_wh:
        return rgb
    return np.asarray(cv2.resize(rgb, size_wh, interpolation=cv2.INTER_LINEAR))


def fitted_size(size_wh: tuple[int, int], longest_px: int) -> tuple[int, int]:
    """The size with the same shape whose longer side is `longest_px`."""
    scale = longest_px / max(size_wh)
    return max(1, round(size_wh[0] * scale)), max(1, round(size_wh[1] * scale))


def fit(rgb: Rgb, longest_px: int) -> Rgb:
    """Shrink or enlarge until the longer side is `longest_px`."""
    return resize(rgb, fitted_size((rgb.shape[1], rgb.shape[0]), longest_px))


def brighten(rgb: Rgb, alpha: float) -> Rgb:
    """I' = αI, clipped to white (GE-YOLO eq. 18)."""
    return rgb if alpha == 1 else np.asarray(cv2.convertScaleAbs(rgb, alpha=alpha))


def level_exposure(rgb: Rgb) -> Rgb:
    """Brighten until the brightest 0.5% of values are white, so that dim photos look like the rest."""
    counts = cv2.calcHist([rgb[::7].reshape(-1, rgb.shape[1] * 3)], [0], None, [256], [0, 256]).cumsum()
    white = int(np.searchsorted(counts, 0.995 * counts[-1]))
    return brighten(rgb, min(255 / max(white, 1), MAX_GAIN))
