"""What a heatmap explains: which plants, in which tiles, and which grid cells predict them."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from weedlens.boxes import Boxes, area, intersection, iou
from weedlens.detection.decoding import SAME_PLANT_IOU, STRIDES
from weedlens.detection.plants import Plants
from weedlens.errors import WeedlensError
from weedlens.heatmaps.choices import NO_PLANTS

WHOLE_SHARE = 0.99  # of a box's area
CANDIDATE_SHARE = 0.5  # of the plant's confidence
FEWEST_CANDIDATES = 4

Cells = NDArray[np.int64]  # in the order of `decoding.grid`


class Target(NamedTuple):
    """The number that is explained: a weighted sum of class logits, as parallel arrays."""

    cells: Cells
    class_ids: NDArray[np.int64]
    weights: NDArray[np.float32]


def chosen_plants(plants: Plants, plant: int | None, label: str | None) -> Plants:
    """One plant, one class, or all plants if neither is given."""
    if plant is not None and label is not None:
        raise WeedlensError("Choose a plant or a class to explain, not both.")
    names = [known.name for known in plants.classes]
    if label is not None and label not in names:
        raise WeedlensError(f"There is no class {label!r}; choose from {', '.join(names)}.")
    if not len(plants):
        raise WeedlensError(NO_PLANTS)
    if plant is not None:
        if not isinstance(plant, int | np.integer) or not 0 <= plant < len(plants):
            raise WeedlensError(f"There is no plant {plant!r}; choose from 0 to {len(plants) - 1}.")
        return plants.select(slice(plant, plant + 1))
    if label is None:
        return plants
    if label not in plants.labels:
        raise WeedlensError(f"No {label} was found in this photo, so there is nothing to explain.")
    return plants.select(plants.class_ids == names.index(label))


def canvas_boxes(plants: Plants) -> Boxes:
    return plants.xyxy * np.tile(np.divide(plants.framing.canvas_wh, plants.size_wh), 2)


def by_tile(plants: Plants) -> dict[int, tuple[Plants, Boxes]]:
    """The tiles that show each plant whole, or else a piece of it, with the boxes in their pixels."""
    xyxy, tiles = canvas_boxes(plants), plants.framing.tiles_xyxy
    shares = intersection(tiles.astype(float), xyxy) / np.maximum(area(xyxy), 1e-9)
    whole = shares >= WHOLE_SHARE
    needed = np.where(whole.any(0), whole, shares > 0)
    limits = np.tile(plants.framing.tile_wh, 2)
    return {
        tile: (plants.select(rows), (xyxy[rows] - np.tile(tiles[tile, :2], 2)).clip(0, limits))
        for tile, rows in enumerate(needed)
        if rows.any()
    }


def find_target(
    plants: Plants,
    xyxy_tile: Boxes,
    centres_xy: NDArray[np.float32],
    scores: NDArray[np.float32],
    boxes_of: Callable[[Cells], Boxes],
) -> Target:
    """The cells whose own box is a plant's box, given every cell's centre and class scores.

    A plant's weights add up to its score here, so a tile that misses it adds next to nothing.
    """
    candidates = [
        _candidates(box, centres_xy, scores[:, class_id], confidence)
        for box, class_id, confidence in zip(xyxy_tile, plants.class_ids, plants.confidence, strict=True)
    ]
    every = np.unique(np.concatenate(candidates))
    predicted, parts = boxes_of(every), []
    for box, class_id, cells in zip(xyxy_tile, plants.class_ids, candidates, strict=True):
        overlap = iou(box[None], predicted[np.searchsorted(every, cells)])[0]
        own = cells[overlap >= min(SAME_PLANT_IOU, overlap.max())]
        votes = np.maximum(scores[own, class_id], 1e-6)
        parts.append((own, np.full(len(own), class_id), votes / votes.sum() * votes.max()))
    return Target(*map(np.concatenate, zip(*parts, strict=True)))


def _candidates(
    box: Boxes, centres_xy: NDArray[np.float32], scores: NDArray[np.float32], confidence: float
) -> Cells:
    """The cells on the plant that score about as well as it did, and never none."""
    (x, y), (x1, y1, x2, y2) = centres_xy.T, box + STRIDES[0] * np.array([-1, -1, 1, 1])
    near = np.flatnonzero((x >= x1) & (x <= x2) & (y >= y1) & (y <= y2))
    passed = near[scores[near] >= CANDIDATE_SHARE * confidence]
    return passed if len(passed) else near[np.argsort(-scores[near])[:FEWEST_CANDIDATES]]
