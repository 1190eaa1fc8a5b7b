"""The ground of a drawn scene, as floats in 0..255. `sun` is the unit direction in which shadows fall."""

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

Floats = NDArray[np.float32]
FINE = 16  # OpenCV draws at sixteenths of a pixel with `shift=4`.


def noise(rng: Generator, size_wh: tuple[int, int], *grains: tuple[float, float]) -> Floats:
    """Smooth noise: the sum of one layer for each (grain in pixels, strength)."""
    total = np.zeros(size_wh[::-1], np.float32)
    for grain_px, strength in grains:
        shape = (int(size_wh[1] / grain_px) + 2, int(size_wh[0] / grain_px) + 2)
        coarse = rng.standard_normal(shape, np.float32) * np.float32(strength)
        total += cv2.resize(coarse, size_wh, interpolation=cv2.INTER_CUBIC)
    return total


def blur(values: NDArray[np.generic], sigma_px: float) -> Floats:
    return np.asarray(cv2.GaussianBlur(np.asarray(values, np.float32), (0, 0), sigma_px))


def tinted(colour: NDArray[np.floating], light: Floats, warmth: Floats) -> Floats:
    """One colour, varied in brightness and from blue to red."""
    red, green, blue = map(float, colour)
    return np.asarray(cv2.merge([(red + warmth) * light, green * light, (blue - warmth) * light]))


def paddy_water(rng: Generator, size_wh: tuple[int, int], sun: complex) -> Floats:
    """Shallow water: silt showing through the sky's reflection, with specks afloat."""
    colour = np.array([160, 154, 152]) + rng.uniform(-12, 14) + rng.uniform(-3, 3, 3)
    depth = noise(rng, size_wh, (420, 1), (110, 0.45), (30, 0.18))
    silt = noise(rng, size_wh, (9, 0.007), (2.5, 0.007))
    water = tinted(colour, 1 - 0.035 * depth + silt * (1 + depth.clip(-1, 2)), 4 * depth)
    for _ in range(45):
        x, y, radius = *(rng.random(2) * size_wh), rng.uniform(0.6, 1.6) ** 2
        shadow = complex(x, y) + 7 * sun
        cv2.circle(water, (int(shadow.real), int(shadow.imag)), round(radius), (colour * 0.86).tolist(), -1)
        cv2.circle(
            water,
            (int(x), int(y)),
            round(radius),
            (colour + rng.uniform(15, 60) * np.array([1, 1.1, 0.7])).tolist(),
            -1,
        )
    return blur(water, 0.8)


def cracked_clay(rng: Generator, size_wh: tuple[int, int], sun: complex) -> Floats:
    """Dried clay: plates with rounded edges between wide cracks, and hairline cracks across them."""
    plate_px = rng.uniform(65, 105)
    wide, fine = _to_cracks(rng, size_wh, plate_px), _to_cracks(rng, size_wh, plate_px / 2.3)
    gap = (1.15 + noise(rng, size_wh, (70, 0.9), (9, 0.35))).clip(0.01)
    crack = (gap - wide + 0.5).clip(0, 1) * gap.clip(0, 1)
    hairline = (1.1 - fine).clip(0, 1) * noise(rng, size_wh, (45, 0.45)).clip(0, 0.7)
    grit = (noise(rng, size_wh, (4, 1), (30, 0.5)) - 1.4).clip(0, 0.9)
    height = noise(rng, size_wh, (40, 1.5), (11, 0.5), (4, 0.28), (1.6, 0.14))
    height += 1.5 * grit - 4 * np.exp(-(wide - gap).clip(0) / 4) - hairline
    light = _lit(height, sun) * (1 - 0.68 * crack) * (1 - 0.6 * hairline) * (1 - 0.5 * blur(crack, 3))
    light *= 1 + noise(rng, size_wh, (160, 0.05), (18, 0.025), (1.3, 0.035))
    colour = np.array([156, 138, 122]) + rng.uniform(-18, 14) + rng.uniform(-9, 2) * np.array([1, 0, -1])
    return tinted(colour, light, noise(rng, size_wh, (90, 2.5), (5, 1.5)))


def straw_mulch(rng: Generator, size_wh: tuple[int, int], sun: complex) -> Floats:
    """Red soil under the last crop's straw, which lies in drifts."""
    height = noise(rng, size_wh, (30, 2.5), (8, 1.3), (3, 0.55), (1.5, 0.2))
    light = _lit(height, sun) * (1 + noise(rng, size_wh, (140, 0.08), (12, 0.06)))
    colour = np.array([122, 88, 68]) + rng.uniform(-12, 14)
    soil = tinted(colour, light, noise(rng, size_wh, (70, 4))).clip(0, 255).astype(np.uint8)
    drifts, lie = noise(rng, size_wh, (120, 1), (40, 0.5)), noise(rng, size_wh, (130, 0.6))
    xs, ys = (rng.integers(0, side, 13_000) for side in size_wh)
    kept = drifts[ys, xs] + rng.normal(rng.uniform(-0.5, 0.5), 1.1, len(xs)) > 0
    xs, ys, count = xs[kept], ys[kept], int(kept.sum())
    half = rng.gamma(2.2, 3.6, count) * np.exp(1j * (1.5 + lie[ys, xs] + rng.normal(0, 0.75, count)))
    points = (xs + 1j * ys)[:, None] + half[:, None] * (
        np.array([-1, 0, 1]) + rng.normal(0, 0.13, (count, 1)) * [0, 1j, 0]
    )
    straws, shadows = fine_points(points), fine_points(points + 1.6 * sun)
    # Straw is drawn in handfuls of one colour; the lower ones are darker.
    for handful, part in enumerate(np.array_split(np.arange(count), 90)):
        fresh = np.clip(handful / 130 + rng.normal(0.15, 0.2), 0, 1)
        shade = (
            (1 - fresh) * np.array([112, 82, 60]) + fresh * np.array([222, 196, 162]) + rng.normal(0, 3, 3)
        )
        thickness = 2 if handful % 18 == 9 else 1
        cv2.polylines(soil, list(shadows[part]), False, (56, 39, 30), thickness, cv2.LINE_AA, 4)
        cv2.polylines(soil, list(straws[part]), False, shade.tolist(), thickness, cv2.LINE_AA, 4)
    return soil * (1 + noise(rng, size_wh, (60, 0.06), (3, 0.06)))[..., None]


def fine_points(points: NDArray[np.complexfloating]) -> NDArray[np.int32]:
    return (np.stack([points.real, points.imag], -1) * FINE).round().astype(np.int32)


def _lit(height: Floats, sun: complex) -> Floats:
    """Slopes that face the sun are brighter."""
    along_y, along_x = np.gradient(height)
    return np.asarray(1 + 0.42 * np.tanh(along_x * float(sun.real) + along_y * float(sun.imag)))


def _to_cracks(rng: Generator, size_wh: tuple[int, int], plate_px: float) -> Floats:
    """The distance to the nearest crack; cracks are the wavering borders of Voronoi cells."""
    width, height = size_wh
    seeds, count = np.ones((height, width), np.uint8), int(width * height / plate_px**2)
    seeds[rng.integers(0, height, count), rng.integers(0, width, count)] = 0
    cells = cv2.distanceTransformWithLabels(seeds, cv2.DIST_L2, 5)[1].astype(np.float32)
    ys, xs = np.indices((height, width), np.float32)
    xs, ys = (axis + noise(rng, size_wh, (45, 6), (13, 1.8), (5, 0.6)) for axis in (xs, ys))
    wavy = cv2.remap(cells, xs, ys, cv2.INTER_NEAREST, borderMode=cv2.BORDER_REFLECT)
    inside = cv2.morphologyEx(wavy, cv2.MORPH_GRADIENT, np.ones((2, 2), np.uint8)) == 0
    return blur(cv2.distanceTransform(inside.astype(np.uint8), cv2.DIST_L2, 3), 0.6)
