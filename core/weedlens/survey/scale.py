"""How much ground a photo shows, and which of it a quadrat frame holds."""

import math
from typing import Annotated, Literal

import cv2
import numpy as np
from numpy.typing import NDArray
from pydantic import AfterValidator, Field

from weedlens.models.description import Frozen

FILM_DIAGONAL_MM = math.hypot(36, 24)
LEAST_FRAME_SHARE = 0.001

Positive = Annotated[float, Field(ge=1e-4, le=1e6)]
Fraction = Annotated[float, Field(ge=0, le=1)]
Corner = tuple[Fraction, Fraction]
ScaleKind = Literal["frame", "area", "side", "height"]


def _around(corners: tuple[Corner, ...]) -> tuple[Corner, ...]:
    points = np.array(corners, np.float32)
    order = [int(index) for index in cv2.convexHull(points, returnPoints=False).ravel()]
    if len(order) < 4 or cv2.contourArea(points[order]) < LEAST_FRAME_SHARE:
        raise ValueError("these four points do not make a frame; put one on each of its inner corners")
    return tuple(corners[index] for index in order)


# Fractions of the photo's width and height, given in any order and kept in order around the frame.
Frame = Annotated[tuple[Corner, ...], Field(min_length=4, max_length=4), AfterValidator(_around)]


class Scale(Frozen):
    """`value` is m² of the frame or of the whole photo, or metres of its longer side or of camera height.

    `view_deg` is the lens's diagonal field of view; without it, the photo's EXIF focal length is used.
    """

    kind: ScaleKind
    value: Positive
    view_deg: Annotated[float, Field(ge=1, le=170)] | None = None

    def photo_m2(self, size_wh: tuple[int, int], focal_length_35mm: float | None) -> float | None:
        """The ground in the whole photo, if this scale tells it."""
        width, height = size_wh
        if self.kind == "area":
            return self.value
        if self.kind == "side":
            return self.value**2 * min(size_wh) / max(size_wh)
        if self.kind == "height" and self.view_deg:
            diagonal_m = 2 * self.value * math.tan(math.radians(self.view_deg / 2))
        elif self.kind == "height" and focal_length_35mm:
            diagonal_m = self.value * FILM_DIAGONAL_MM / focal_length_35mm
        else:
            return None
        return diagonal_m**2 * width * height / (width**2 + height**2)


def inside(frame: Frame, xy_unit: NDArray[np.floating]) -> NDArray[np.bool_]:
    """Which points lie in the frame or on its edge."""
    corners = np.array(frame)
    edges, offsets = np.roll(corners, -1, 0) - corners, xy_unit[:, None] - corners
    turns = edges[:, 0] * offsets[..., 1] - edges[:, 1] * offsets[..., 0]
    return np.asarray((turns >= 0).all(1) | (turns <= 0).all(1))
