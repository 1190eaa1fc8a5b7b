"""Painting leaves and their shadows. Points are complex numbers, x + iy in pixels."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from weedlens.photos.scene.ground import Floats, blur, fine_points, noise

VEIN_TINT = np.array([52, 46, 26], np.float32)


@dataclass(frozen=True)
class Blade:
    """A leaf's shape. Its half-width at t along it is t^base × (1 − t)^tip, scaled to `breadth`."""

    breadth: float  # width over length
    base: float = 0.55
    tip: float = 0.9
    veins: int = 6  # pairs of side veins
    teeth: float = 0.0  # their depth, as a share of the width
    teeth_count: int = 9
    bend: float = 0.08

    def half_width(self, t: NDArray[np.floating]) -> NDArray[np.floating]:
        widest = self.base / (self.base + self.tip)
        outline = (t / widest) ** self.base * ((1 - t) / (1 - widest)) ** self.tip
        tooth = t * self.teeth_count % 1
        return np.asarray(
            self.breadth / 2 * outline * (1 - self.teeth * np.maximum(1 - tooth / 0.8, tooth * 5 - 4))
        )


@dataclass(frozen=True)
class Leaf:
    """`reach` runs from the base to the tip. `height_px` is how far the tip's shadow falls from it."""

    blade: Blade
    base: complex
    reach: complex
    colour: NDArray[np.floating]
    height_px: float
    rooted: bool = False  # whether the base is on the ground, so that the shadow starts there


class Foliage:
    """The layer of leaves above the ground. Later leaves cover and shade earlier ones."""

    def __init__(self, rng: Generator, size_wh: tuple[int, int], sun: complex) -> None:
        self.rng, self.size_wh, self.sun = rng, size_wh, sun
        shape = size_wh[::-1]
        self.colour = np.zeros((*shape, 3), np.float32)  # premultiplied by `cover`
        self.cover = np.zeros(shape, np.float32)
        self.on_ground, self.on_leaves = np.zeros(shape, np.uint8), np.zeros(shape, np.uint8)
        self.mottle = noise(rng, size_wh, (22, 0.045), (5, 0.022), (1.7, 0.02))

    def paint(self, leaf: Leaf) -> NDArray[np.int64]:
        """Paint a leaf, and return the (x, y) of the pixels that it covers."""
        blade, length, bend = leaf.blade, abs(leaf.reach), self.rng.normal(0, leaf.blade.bend)
        roll, pitch = self.rng.normal(0, 0.3, 2)
        steps = np.linspace(0, 1, 28)
        steps, side = np.r_[steps, steps[::-1]], np.repeat([1, -1], 28)
        outline = leaf.base + leaf.reach * (steps + 1j * (bend * steps**2 + side * blade.half_width(steps)))
        fall = self.sun * leaf.height_px * (steps if leaf.rooted else 0.7 + 0.3 * steps)
        cv2.fillPoly(self.on_ground, [fine_points(outline + fall)], 255, shift=4)
        cv2.fillPoly(self.on_leaves, [fine_points(outline + 0.3 * fall)], 255, shift=4)
        xs, ys = self._pixels_near(outline, 3 + int(blade.teeth * blade.breadth * length))

        local = ((xs + 1j * ys - leaf.base) / leaf.reach).astype(np.complex64)
        t = local.real.clip(0, 1)
        across, half = (local.imag - bend * t**2) * length, blade.half_width(t) * length
        cover = (half - abs(across) + 0.5).clip(0, 1) * half.clip(0, 1)
        out = (across / (half + 0.5)).clip(-1, 1)
        # The blade folds along the midrib, arches along its length and puckers between the veins.
        slope = 1j * (roll + 0.4 * np.tanh(across) - 0.75 * out) + pitch + 0.7 * (0.45 - t)
        vein = np.exp(-((across / (0.35 + 0.035 * blade.breadth * length * (1 - t) * 0.6)) ** 2))
        if blade.veins:
            phase = (t - 0.62 * (abs(across) / length) ** 0.85) * (blade.veins + 1) + 0.3 * (across > 0)
            offset = phase % 1 - 0.5
            vein = np.maximum(
                vein, 0.6 * np.exp(-((offset * length / blade.veins / 0.9) ** 2)) * min(length / 60, 1)
            )
            slope += 0.3 * np.sin(2 * np.pi * offset) * (0.5 - abs(offset)) * 2 * (1 - 0.8j * np.sign(across))
        facing = (slope * leaf.reach / length * self.sun.conjugate()).real
        light = 0.88 + 0.14 * t + 0.33 * facing + self.mottle[ys, xs]
        gloss = 50 * (facing - 0.15).clip(0, 0.8)
        colour = leaf.colour * light[:, None] + vein[:, None] * VEIN_TINT + gloss[:, None]

        self.colour[ys, xs] += cover[:, None] * (colour - self.colour[ys, xs])
        self.cover[ys, xs] += cover * (1 - self.cover[ys, xs])
        self.on_leaves[ys[cover > 0.1], xs[cover > 0.1]] = 0
        return np.stack([xs, ys], 1)[cover >= 0.5]

    def over(self, ground: Floats, shadow: tuple[float, float, float], softness_px: float) -> Floats:
        """The leaves on the ground. `shadow` is the share of red, green and blue that full shade takes."""
        shade, own = blur(self.on_ground, softness_px) / 255, blur(self.on_leaves, softness_px * 0.7) / 255
        open_ground, planes = (
            1 - self.cover,
            zip(cv2.split(ground), cv2.split(self.colour), shadow, strict=True),
        )
        lit = 1 - 0.7 * shadow[1] * own
        return np.asarray(cv2.merge([g * (1 - s * shade) * open_ground + c * lit for g, c, s in planes]))

    def _pixels_near(self, outline: NDArray[np.complexfloating], margin_px: int) -> NDArray[np.int64]:
        points = np.stack([outline.real, outline.imag], 1).round().astype(np.int32)
        low = (points.min(0) - margin_px).clip(0, self.size_wh)
        high = (points.max(0) + margin_px).clip(0, self.size_wh)
        mask, inner = np.zeros((high - low + 1)[::-1], np.uint8), [(points - low).astype(np.int32)]
        cv2.fillPoly(mask, inner, 1)
        cv2.polylines(mask, inner, True, 1, margin_px)
        found = cv2.findNonZero(mask[:-1, :-1]) if (high > low).all() else None
        return np.zeros((2, 0), np.int64) if found is None else (found.reshape(-1, 2) + low).T
