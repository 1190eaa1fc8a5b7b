"""Moving a picture's pixels, boxes and lesson together."""

import cv2
import numpy as np
from numpy.typing import NDArray

from weedlens.photos.pixels import PADDING_GREY
from weedlens.training.photo_bank import Picture
from weedlens.training.recipe import Augmentation
from weedlens.training.teacher import LESSON_FEATURES, LESSON_STRIDE

Floats = NDArray[np.floating]


def random_turn(rng: np.random.Generator, how: Augmentation) -> Floats:
    """A 2×2 matrix of zoom, stretch, flips and a quarter turn, all of which keep boxes tight."""
    zoom = np.exp(rng.uniform(*np.log(how.zoom)))
    stretch = how.stretch ** rng.uniform(-0.5, 0.5)
    flips = np.where(rng.random(2) < (0.5, how.flip_vertically), -1, 1)
    matrix = np.diag(flips * zoom * np.array([stretch, 1 / stretch]))
    return matrix[::-1] if rng.random() < how.quarter_turn else matrix


def move_boxes(xyxy_px: Floats, turn: Floats, shift: Floats) -> NDArray[np.float32]:
    corners = xyxy_px.reshape(-1, 2, 2) @ turn.T + shift
    return np.hstack([corners.min(1), corners.max(1)]).astype(np.float32)


def warp(picture: Picture, turn: Floats, shift: Floats, size_wh: tuple[int, int]) -> Picture:
    """Send each point p to turn·p + shift. Boxes are not clipped; the lesson gains a weight."""
    # OpenCV's coordinates are pixel centres, and ours are pixel edges.
    matrix = np.column_stack([turn, shift + turn.sum(1) / 2 - 0.5])
    rgb = cv2.warpAffine(picture.rgb, matrix, size_wh, borderValue=(PADDING_GREY,) * 3)
    return Picture(
        np.asarray(rgb),
        move_boxes(picture.xyxy_px, turn, shift),
        picture.class_ids,
        _warp_lesson(picture, turn, shift, size_wh),
    )


def _warp_lesson(
    picture: Picture, turn: Floats, shift: Floats, size_wh: tuple[int, int]
) -> NDArray[np.float32]:
    columns, rows = (side // LESSON_STRIDE for side in size_wh)
    warped = np.zeros((rows, columns, LESSON_FEATURES + 1), np.float32)
    if (lesson := picture.lesson) is None:
        return warped
    centres = (np.stack(np.meshgrid(np.arange(columns), np.arange(rows)), -1) + 0.5) * LESSON_STRIDE
    unit = (centres - shift) @ np.linalg.inv(turn).T / picture.rgb.shape[1::-1]
    grid_wh = np.array(lesson.shape[1::-1])
    at = (unit * grid_wh - 0.5).clip(0, grid_wh - 1)
    low, part = at.astype(int), (at % 1).astype(np.float32)
    high = np.minimum(low + 1, grid_wh - 1)
    for x, x_share in ((low[..., 0], 1 - part[..., :1]), (high[..., 0], part[..., :1])):
        for y, y_share in ((low[..., 1], 1 - part[..., 1:]), (high[..., 1], part[..., 1:])):
            warped[..., :-1] += lesson[y, x] * (x_share * y_share)
    warped[..., -1] = ((unit >= 0) & (unit <= 1)).all(-1)
    return warped
