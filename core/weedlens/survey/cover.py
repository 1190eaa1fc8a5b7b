"""Green cover from pixels, by the rule of Patrignani and Ochsner (2015)."""

import cv2
import numpy as np
from numpy.typing import NDArray

from weedlens.photos.photo import Rgb
from weedlens.photos.pixels import fit

WORKING_PX = 1000  # A 12 MP JPEG decodes straight to this size, at a quarter.
GRID_CELLS = 64

# For whole numbers, R/G < 0.95 is R < ceil(0.95 G).
_RED_BLUE_LIMIT = np.array([-(-19 * green // 20) for green in range(256)], np.uint8)


def working_copy(rgb: Rgb) -> Rgb:
    """The pixels on which cover and sharpness are measured. A small photo is not enlarged."""
    return fit(rgb, WORKING_PX) if max(rgb.shape[:2]) > 1.05 * WORKING_PX else rgb


def green_mask(rgb: Rgb) -> NDArray[np.bool_]:
    """R/G < 0.95, B/G < 0.95 and 2G − R − B > 20."""
    red, green, blue = cv2.split(rgb)
    below = cv2.max(red, blue) < cv2.LUT(green, _RED_BLUE_LIMIT)
    # Where both are below green, nothing clips at 0, and clipping at 255 cannot change the answer.
    return np.asarray(below & (cv2.add(cv2.subtract(green, red), cv2.subtract(green, blue)) > 20))


def cover_pct(mask: NDArray[np.bool_]) -> float:
    return 100 * np.count_nonzero(mask) / mask.size


def cover_grid(mask: NDArray[np.bool_]) -> bytes:
    """The green share of each cell of a coarse grid, so that a frame can move without a new decoding."""
    cells = (GRID_CELLS, GRID_CELLS)
    return cv2.resize(mask.astype(np.uint8) * 255, cells, interpolation=cv2.INTER_AREA).tobytes()


def cover_pct_inside(grid: bytes, corners_unit: NDArray[np.floating]) -> float:
    """The cover inside a polygon whose corners are fractions of the photo's width and height."""
    fine = np.zeros((8 * GRID_CELLS, 8 * GRID_CELLS), np.uint8)
    cv2.fillConvexPoly(fine, np.rint(corners_unit * (len(fine) - 1)).astype(np.int32), (255,))
    weights = cv2.resize(fine, (GRID_CELLS, GRID_CELLS), interpolation=cv2.INTER_AREA)
    return float(np.average(np.frombuffer(grid, np.uint8), weights=weights.ravel().astype(float)) / 2.55)
