"""How a photo is shown to the network: at what size, and in which tiles."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from weedlens.photos.photo import Rgb
from weedlens.photos.pixels import fitted_size, resize

View = Literal["auto", "close-up", "wide"]

STRIDE = 32
SMALLEST_TILE_PX = 640
OVERLAP_PX = 96


@dataclass(frozen=True)
class Framing:
    """The photo is stretched over a canvas, without padding, and the canvas is cut into tiles.

    A close-up is a framing of one tile. All tiles have one size, with sides that are multiples of 32.
    """

    view: Literal["close-up", "wide"]
    canvas_wh: tuple[int, int]
    tile_wh: tuple[int, int]

    @classmethod
    def close_up(cls, size_wh: tuple[int, int], input_size: int) -> "Framing":
        canvas_wh = _canvas(size_wh, input_size)
        return cls("close-up", canvas_wh, canvas_wh)

    @classmethod
    def wide(cls, size_wh: tuple[int, int], input_size: int, breadth: float) -> "Framing":
        """`breadth` is how many training photos would fit along the photo's longer side."""
        width, height = _canvas(size_wh, round(input_size * breadth))
        largest = max(input_size, SMALLEST_TILE_PX)
        return cls("wide", (width, height), (_tile_side(width, largest), _tile_side(height, largest)))

    @property
    def tiles_xyxy(self) -> NDArray[np.int64]:
        """In canvas pixels, row by row."""
        (width, height), (xs, ys) = self.tile_wh, map(_starts, self.canvas_wh, self.tile_wh)
        return np.array([(x, y, x + width, y + height) for y in ys for x in xs])

    def tiles(self, rgb: Rgb) -> list[Rgb]:
        """Views into the canvas, in the order of `tiles_xyxy`."""
        canvas = resize(rgb, self.canvas_wh)
        return [canvas[y1:y2, x1:x2] for x1, y1, x2, y2 in self.tiles_xyxy]

    def to_photo(self, xyxy_canvas: NDArray[np.floating], size_wh: tuple[int, int]) -> NDArray[np.float32]:
        scaled = xyxy_canvas * np.tile(np.divide(size_wh, self.canvas_wh), 2)
        return np.asarray(scaled.clip(0, np.tile(size_wh, 2)), np.float32)


def _canvas(size_wh: tuple[int, int], longest_px: int) -> tuple[int, int]:
    width, height = (max(1, round(side / STRIDE)) * STRIDE for side in fitted_size(size_wh, longest_px))
    return width, height


def _tile_count(side: int, tile: int) -> int:
    return 1 if side <= tile else math.ceil((side - OVERLAP_PX) / (tile - OVERLAP_PX))


def _tile_side(side: int, largest: int) -> int:
    """The smallest side that needs no more tiles than `largest` would."""
    count = _tile_count(side, largest)
    return math.ceil((side + (count - 1) * OVERLAP_PX) / count / STRIDE) * STRIDE


def _starts(side: int, tile: int) -> list[int]:
    return [round(start) for start in np.linspace(0, side - tile, _tile_count(side, tile))]
