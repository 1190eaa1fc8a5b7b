"""From the network's logits for one tile to its boxes."""

from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from weedlens.boxes import iou

STRIDES = (8, 16, 32)
SAME_PLANT_IOU = 0.5
VOTING_FLOOR = 0.05


class Found(NamedTuple):
    """Parallel arrays, most confident first."""

    xyxy: NDArray[np.float32]
    confidence: NDArray[np.float32]
    class_ids: NDArray[np.int64]


class Candidates(NamedTuple):
    """The grid cells that passed a threshold."""

    cells: NDArray[np.int64]  # (n,)
    class_logits: NDArray[np.float32]  # (n, classes)
    box_logits: NDArray[np.float32]  # (n, 4 sides × bins)


@lru_cache(maxsize=64)
def grid(size_wh: tuple[int, int]) -> NDArray[np.float32]:
    """Each cell's centre x, centre y and stride, in the head's order."""
    levels = []
    for stride in STRIDES:
        ys, xs = np.mgrid[stride / 2 : size_wh[1] : stride, stride / 2 : size_wh[0] : stride]
        levels.append(np.column_stack([xs.ravel(), ys.ravel(), np.full(xs.size, stride)]))
    return np.vstack(levels).astype(np.float32)


def logit_floor(confidence: float) -> float:
    """The logit that a cell must reach to matter at this threshold, if only for its vote."""
    lowest = min(max(confidence, 1e-6), VOTING_FLOOR)
    return float(np.log(lowest / (1 - lowest)))


def cell_boxes(
    box_logits: NDArray[np.float32], cells: NDArray[np.int64], size_wh: tuple[int, int]
) -> NDArray[np.float32]:
    """Each side's distance is the mean of its distribution over bins (DFL), or given outright."""
    bins = box_logits.reshape(len(cells), 4, box_logits.shape[1] // 4)
    if bins.shape[2] == 1:
        sides = bins[..., 0]
    else:
        weights = np.exp(bins - bins.max(2, keepdims=True))
        sides = weights @ np.arange(bins.shape[2], dtype=np.float32) / weights.sum(2)
    at = grid(size_wh)[cells]
    xyxy = np.hstack([at[:, :2] - sides[:, :2] * at[:, 2:], at[:, :2] + sides[:, 2:] * at[:, 2:]])
    return np.asarray(xyxy.clip(0, np.tile(size_wh, 2)), np.float32)


def decode(candidates: Candidates, size_wh: tuple[int, int], confidence: float) -> Found:
    """One box and one class a plant. Raising `confidence` only removes plants, and moves none."""
    xyxy = cell_boxes(candidates.box_logits, candidates.cells, size_wh)
    scores = 1 / (1 + np.exp(-candidates.class_logits.max(1)))
    xywh = np.hstack([xyxy[:, :2], xyxy[:, 2:] - xyxy[:, :2]])
    passed = np.flatnonzero((scores >= confidence) & (xywh[:, 2:].min(1) >= 1))
    kept = passed[list(cv2.dnn.NMSBoxes(xywh[passed].tolist(), scores[passed].tolist(), 0, SAME_PLANT_IOU))]
    voters = scores >= VOTING_FLOOR
    # The boxes that suppression dropped still know where the plant is.
    votes = (iou(xyxy[kept], xyxy[voters]) > SAME_PLANT_IOU) * scores[voters]
    total = votes.sum(1, keepdims=True)
    voted = np.where(total > 0, votes @ xyxy[voters] / np.maximum(total, 1e-9), xyxy[kept])
    return Found(voted.astype(np.float32), scores[kept], candidates.class_logits[kept].argmax(1))
