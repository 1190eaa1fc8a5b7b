"""Box geometry. Boxes are rows of x1, y1, x2, y2."""

import numpy as np
from numpy.typing import NDArray

Boxes = NDArray[np.floating]


def area(xyxy: Boxes) -> NDArray[np.floating]:
    return np.asarray((xyxy[:, 2:] - xyxy[:, :2]).clip(0).prod(1))


def centres(xyxy: Boxes) -> NDArray[np.floating]:
    return (xyxy[:, :2] + xyxy[:, 2:]) / 2


def intersection(first: Boxes, second: Boxes) -> NDArray[np.floating]:
    """The shared area of every pair, as a (first, second) matrix."""
    a, b = first[:, None], second[None]
    width = np.minimum(a[..., 2], b[..., 2]) - np.maximum(a[..., 0], b[..., 0])
    height = np.minimum(a[..., 3], b[..., 3]) - np.maximum(a[..., 1], b[..., 1])
    return np.asarray(width.clip(0) * height.clip(0))


def iou(first: Boxes, second: Boxes) -> NDArray[np.floating]:
    """Intersection over union of every pair, as a (first, second) matrix."""
    shared = intersection(first, second)
    return np.asarray(shared / np.maximum(area(first)[:, None] + area(second) - shared, 1e-12))
