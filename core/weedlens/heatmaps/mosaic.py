"""Laying the maps of a photo's tiles side by side."""

import numpy as np
from numpy.typing import NDArray

from weedlens.detection.framing import OVERLAP_PX, Framing
from weedlens.heatmaps.colouring import Heat, stretch

LONGEST_PX = 2048


class Mosaic:
    """One map of the whole canvas. Overlapping tiles fade into each other."""

    def __init__(self, framing: Framing) -> None:
        scale = min(1, LONGEST_PX / max(framing.canvas_wh))
        self._places = np.round(framing.tiles_xyxy * scale).astype(int).tolist()
        self._fade_px = OVERLAP_PX * scale
        width, height = self._places[-1][2:]
        self._total = np.zeros((height, width), np.float32)
        self._weight = np.zeros_like(self._total) if len(self._places) > 1 else None

    def add(self, tile: int, levels: list[NDArray[np.float32]]) -> None:
        """Add the sum of a tile's maps, each of which spans the tile."""
        x1, y1, x2, y2 = self._places[tile]
        heat = sum(stretch(level, (x2 - x1, y2 - y1)) for level in levels)
        if self._weight is not None:
            fade = np.outer(self._fade(y2 - y1), self._fade(x2 - x1))
            self._weight[y1:y2, x1:x2] += fade
            heat = heat * fade
        self._total[y1:y2, x1:x2] += heat

    def heat(self) -> Heat:
        """Stretched to 0..1 once, over the whole photo. A flat map gives zeros."""
        heat = self._total if self._weight is None else self._total / np.maximum(self._weight, 1e-12)
        low, high = heat.min(), heat.max()
        return np.asarray((heat - low) / (high - low) if high > low else heat * 0, np.float32)

    def _fade(self, length: int) -> NDArray[np.float32]:
        centres = np.arange(length, dtype=np.float32) + 0.5
        return np.asarray(np.minimum(np.minimum(centres, length - centres) / self._fade_px, 1), np.float32)
