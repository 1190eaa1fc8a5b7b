"""Pairing predictions with true boxes, by COCO's rule."""

import numpy as np
from numpy.typing import NDArray

from weedlens.boxes import Boxes, iou


def match(
    xyxy: Boxes,
    class_ids: NDArray[np.int64] | None,
    true_xyxy: Boxes,
    true_class_ids: NDArray[np.int64] | None,
    min_iou: float = 0.5,
) -> NDArray[np.int64]:
    """For each prediction, most confident first, the free true box that it overlaps most, or -1.

    Without class ids, a box may match one of any class.
    """
    overlap = iou(xyxy, true_xyxy)
    if class_ids is not None and true_class_ids is not None:
        overlap[class_ids[:, None] != true_class_ids] = -1
    matches = np.full(len(xyxy), -1)
    for row in np.flatnonzero((overlap >= min_iou).any(1)):
        best = overlap[row].argmax()
        if overlap[row, best] >= min_iou:
            matches[row], overlap[:, best] = best, -1
    return matches
