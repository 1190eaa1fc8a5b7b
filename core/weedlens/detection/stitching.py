"""Joining the boxes of overlapping tiles, so that each plant counts once."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from weedlens.boxes import intersection, iou
from weedlens.detection.decoding import Found
from weedlens.detection.framing import OVERLAP_PX

EDGE_PX = 3
SAME_PLANT_IOU = 0.4
TRUSTED_SHARE = 0.5  # of the best confidence among a plant's boxes


def stitch(found: Sequence[Found], tiles_xyxy: NDArray[np.int64]) -> Found:
    """`found` is in each tile's own pixels, and the result in the canvas's.

    Two boxes are one plant if they agree on the ground that both tiles show. A fragment thus
    joins its whole, while a seedling inside a large neighbour's box stays a plant of its own.
    """
    if len(found) == 1:
        return found[0]
    tile_ids = np.repeat(np.arange(len(found)), [len(part.xyxy) for part in found])
    xyxy, confidence, class_ids = (np.concatenate(column) for column in zip(*found, strict=True))
    tiles = tiles_xyxy[tile_ids]
    xyxy = xyxy + np.tile(tiles[:, :2], 2)
    seams = tiles != np.hstack([tiles_xyxy[:, :2].min(0), tiles_xyxy[:, 2:].max(0)])
    cut = seams & (np.abs(xyxy - tiles) < EDGE_PX)
    # A cut box that stays within the overlap is seen better by the next tile.
    sliver = (cut & (np.tile(xyxy[:, 2:] - xyxy[:, :2], 2) < OVERLAP_PX - 2 * EDGE_PX)).any(1)
    members = [np.flatnonzero((tile_ids == tile) & ~sliver) for tile in range(len(found))]
    plants = _group(xyxy, confidence, members, tiles_xyxy)
    leaders = np.array([max(plant, key=confidence.__getitem__) for plant in plants], np.int64)
    boxes = [_outline(plant, xyxy, confidence, cut.any(1)) for plant in plants]
    order = np.argsort(-confidence[leaders], kind="stable")
    return Found(
        np.array(boxes, np.float32).reshape(-1, 4)[order],
        confidence[leaders][order],
        class_ids[leaders][order],
    )


def _group(
    xyxy: NDArray[np.floating],
    confidence: NDArray[np.float32],
    members: list[NDArray[np.int64]],
    tiles_xyxy: NDArray[np.int64],
) -> list[list[int]]:
    """Link the surest pairs first, and never two boxes of one tile, which are two plants."""
    links: list[tuple[float, int, int]] = []
    tiles = tiles_xyxy.astype(np.float64)
    for a, b in np.argwhere(np.triu(intersection(tiles, tiles), 1)):
        low, high = np.maximum(tiles[a, :2], tiles[b, :2]), np.minimum(tiles[a, 2:], tiles[b, 2:])
        first, second = (xyxy[members[t]].clip(np.tile(low, 2), np.tile(high, 2)) for t in (a, b))
        agreement = iou(first, second)
        for i, j in np.argwhere(agreement > SAME_PLANT_IOU):
            one, other = members[a][i], members[b][j]
            links.append((agreement[i, j] * min(confidence[one], confidence[other]), one, other))
    plant_of = {box: {tile: box} for tile, boxes in enumerate(members) for box in boxes}
    for _, one, other in sorted(links, reverse=True):
        if plant_of[one].keys().isdisjoint(plant_of[other]):
            joined = plant_of[one] | plant_of[other]
            plant_of.update(dict.fromkeys(joined.values(), joined))
    return [list(plant.values()) for box, plant in plant_of.items() if box == min(plant.values())]


def _outline(
    plant: list[int], xyxy: NDArray[np.floating], confidence: NDArray[np.float32], cut: NDArray[np.bool_]
) -> NDArray[np.floating]:
    """The best whole box if a tile saw the whole plant, else the union of its pieces."""
    if len(plant) == 1:
        return np.asarray(xyxy[plant[0]])
    trusted = [box for box in plant if confidence[box] >= TRUSTED_SHARE * confidence[plant].max()]
    if whole := [box for box in trusted if not cut[box]]:
        return np.asarray(xyxy[max(whole, key=confidence.__getitem__)])
    return np.hstack([xyxy[trusted, :2].min(0), xyxy[trusted, 2:].max(0)])
