"""Hiding parts of a photo behind blocks (GE-YOLO 3.5) or leaf blades."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import cv2
import numpy as np
from numpy.typing import NDArray

from weedlens.photos.photo import Rgb

OcclusionKind = Literal["blocks", "leaves"]
BLADE_LENGTH = 1.7  # in box sides
SUBPIXEL_BITS = 4


@dataclass(frozen=True, eq=False)
class Occluder:
    """A polygon that grows from `start_px` to `end_px`, so more always covers what less did."""

    start_px: NDArray[np.float64]  # (corners, 2)
    end_px: NDArray[np.float64]
    power: float  # makes the covered area grow in step with the amount
    colour: tuple[int, int, int]

    def corners_px(self, amount: float) -> NDArray[np.float64]:
        return np.asarray(self.start_px + amount**self.power * (self.end_px - self.start_px))


def place_occluders(
    xyxy_px: NDArray[np.floating], seed: int, kind: OcclusionKind = "blocks"
) -> list[Occluder]:
    """One occluder a box. At amount a, a block hides exactly a of its box, and a blade about a."""
    rng = np.random.default_rng(seed)
    occluders = []
    for box in np.asarray(xyxy_px, np.float64).reshape(-1, 4):
        unit = {"blocks": _block, "leaves": _blade}[kind](rng)
        start, end = (box[:2] + p * (box[2:] - box[:2]) for p in (unit.start_px, unit.end_px))
        occluders.append(Occluder(start, end, unit.power, unit.colour))
    return occluders


def occlude(rgb: Rgb, occluders: Sequence[Occluder], amount: float, scale: float = 1.0) -> Rgb:
    """A copy with the occluders drawn at `amount` (0..1); `scale` maps their pixels to `rgb`'s."""
    if amount <= 0 or not occluders:
        return rgb
    hidden = rgb.copy()
    for occluder in occluders:
        corners = np.round((occluder.corners_px(amount) * scale - 0.5) * 2**SUBPIXEL_BITS)
        cv2.fillPoly(hidden, [corners.astype(np.int32)], occluder.colour, shift=SUBPIXEL_BITS)
    return hidden


def _block(rng: np.random.Generator) -> Occluder:
    square = np.array([[0.0, 0], [1, 0], [1, 1], [0, 1]])
    return Occluder(np.tile(rng.random(2), (4, 1)), square, 0.5, (0, 0, 0))


def _blade(rng: np.random.Generator) -> Occluder:
    angle = rng.uniform(0, np.pi)
    along, across = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    t = np.cos(np.linspace(0, 2 * np.pi, 24, endpoint=False))[:, None]  # tip to tip and back
    side = np.repeat([1, -1], 12)[:, None]
    bend = rng.uniform(-0.2, 0.2) * t**2 + rng.uniform(-0.15, 0.15)
    midrib = 0.5 + t * BLADE_LENGTH / 2 * along + bend * across
    green = int(rng.integers(120, 200))
    colour = (int(green * rng.uniform(0.5, 0.75)), green, int(green * rng.uniform(0.3, 0.5)))
    return Occluder(midrib, midrib + side * 0.52 * (1 - t**2) * across, 1.0, colour)
