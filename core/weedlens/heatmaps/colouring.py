"""From a heatmap to pictures. Inferno reads in order for colour-blind eyes, and has no green."""

import cv2
import numpy as np
from numpy.typing import NDArray

from weedlens.photos.photo import Rgb

Heat = NDArray[np.float32]  # 2-D, in 0..1, spanning a photo exactly

DEFAULT_OPACITY = 0.6
LEGEND_ENDS = ("Weakest", "Strongest")


def stretch(heat: Heat, size_wh: tuple[int, int]) -> Heat:
    """The same map at another size."""
    shrinking = size_wh[0] < heat.shape[1]
    method = cv2.INTER_AREA if shrinking else cv2.INTER_LINEAR
    if size_wh == heat.shape[::-1]:
        return heat
    return np.asarray(cv2.resize(heat, size_wh, interpolation=method), np.float32)


def colour(heat: Heat) -> Rgb:
    """An opaque picture of the map, to be laid over the photo at some opacity."""
    bgr = cv2.applyColorMap(cv2.convertScaleAbs(heat, alpha=255), cv2.COLORMAP_INFERNO)
    return np.asarray(cv2.cvtColor(bgr, cv2.COLOR_BGR2RGB), np.uint8)


def overlay(rgb: Rgb, heat: Heat, opacity: float = DEFAULT_OPACITY) -> Rgb:
    """The photo under the map's colours, at the photo's size."""
    colours = colour(stretch(heat, (rgb.shape[1], rgb.shape[0])))
    return np.asarray(cv2.addWeighted(rgb, 1 - opacity, colours, opacity, 0), np.uint8)


def legend_stops(count: int = 9) -> list[str]:
    """Evenly spaced "#rrggbb" colours from 0 to 1, for a gradient."""
    ramp = colour(np.linspace(0, 1, count, dtype=np.float32)[None])[0]
    return [f"#{bytes(rgb).hex()}" for rgb in ramp]
