"""Each species from above: its leaves from the lowest up, out to about `radius_px`."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from weedlens.photos.scene.leaves import Blade, Leaf

Species = Callable[[Generator, complex, float], Iterator[Leaf]]

GOLDEN_ANGLE = 2.4
YOUNG_TINT = np.array([24, 22, -2])


def rice(rng: Generator, root: complex, radius_px: float) -> Iterator[Leaf]:
    """A hill of long blades, leaning one way."""
    green, lean = _green(rng, 140, 216, 128), _heading(rng) * 0.25
    for age in np.linspace(0, 1, rng.integers(22, 32)):
        reach = (_heading(rng) + lean) * radius_px * rng.uniform(0.45, 1) * (1 - 0.3 * age)
        blade = Blade(rng.uniform(11, 17) / max(abs(reach), 110), 0.35, 0.6, veins=0, bend=0.27)
        base = root + _heading(rng) * rng.uniform(0, 28)
        yield Leaf(
            blade, base, reach, _aged(rng, green, age) * (0.84 + 0.2 * age), rng.uniform(50, 130), True
        )


def arrowhead(rng: Generator, root: complex, radius_px: float) -> Iterator[Leaf]:
    """Sagittaria: stalked leaves, each with two lobes that point back."""
    green, turn = _green(rng, 122, 196, 116), _heading(rng)
    for index, age in enumerate(np.linspace(0, 1, rng.integers(4, 7))):
        way = turn * np.exp(1j * (index * GOLDEN_ANGLE + rng.normal(0, 0.25))) * radius_px * (1 - 0.3 * age)
        colour, height, joint = (
            _aged(rng, green, age),
            rng.uniform(18, 40),
            root + way * rng.uniform(0.35, 0.5),
        )
        yield _stalk(root, joint, 4, colour, height)
        way *= np.exp(1j * rng.normal(0, 0.35))
        for side in (-1, 1):
            lobe = Blade(0.42, 0.5, 0.95, veins=0)
            yield Leaf(lobe, joint + way * 0.17, way * 0.55 * np.exp(2.62j * side), colour, height)
        yield Leaf(Blade(0.56, 0.5, 0.75, veins=0), joint - way * 0.06, way * 0.66, colour, height)


def sesame(rng: Generator, root: complex, radius_px: float) -> Iterator[Leaf]:
    """Opposite pairs of toothed leaves, each pair across the one below."""
    green, turn = _green(rng, 92, 160, 66), _heading(rng)
    for tier, size in enumerate((1, 0.92, 0.56, 0.36, 0.17)):
        turn *= np.exp(1j * (np.pi / 2 + rng.normal(0, 0.2)))
        for side in (1, -1):
            way = side * turn * np.exp(1j * rng.normal(0, 0.1)) * radius_px * size * rng.uniform(0.88, 1.05)
            blade = Blade(rng.uniform(0.55, 0.66) - 0.04 * tier, 0.7, 0.95, 6, teeth=0.13)
            colour, height = _aged(rng, green, tier / 4), radius_px * 0.13
            yield _stalk(root, root + way * 0.2, radius_px * 0.035, colour, height)
            yield Leaf(blade, root + way * 0.14, way * 0.86, colour, height)


def sow_thistle(rng: Generator, root: complex, radius_px: float) -> Iterator[Leaf]:
    """A grey-green rosette of lobed leaves."""
    blade = Blade(0.4, 1.3, 0.55, 4, teeth=0.55, teeth_count=5, bend=0.16)
    return _rosette(rng, root, radius_px, blade, _green(rng, 120, 168, 118), 0.02, (7, 11))


def purslane(rng: Generator, root: complex, radius_px: float) -> Iterator[Leaf]:
    """Round, smooth leaves on long stalks."""
    blade = Blade(0.78, 0.7, 0.45, 3)
    return _rosette(rng, root, radius_px, blade, _green(rng, 118, 176, 84), 0.4, (5, 9))


def amaranth(rng: Generator, root: complex, radius_px: float) -> Iterator[Leaf]:
    """A dense, yellowish rosette of small ovate leaves."""
    blade = Blade(0.66, 0.55, 0.8, 5)
    return _rosette(rng, root, radius_px, blade, _green(rng, 122, 156, 62), 0.38, (12, 18))


def soy(rng: Generator, root: complex, radius_px: float) -> Iterator[Leaf]:
    """Leaves of three leaflets on long stalks."""
    green, turn = _green(rng, 84, 132, 68), _heading(rng)
    for index, age in enumerate(np.linspace(0, 1, rng.integers(4, 6))):
        way = turn * np.exp(1j * (index * GOLDEN_ANGLE + rng.normal(0, 0.3))) * radius_px * (1 - 0.3 * age)
        colour, height = _aged(rng, green, age) * (0.9 + 0.25 * age), radius_px * (0.2 + 0.15 * age)
        joint = root + way * (0.5 - 0.35 * age)
        yield _stalk(root, joint, 1.6, colour, height)
        for angle in (-1.45, 1.45, 0):
            reach = way * np.exp(1j * (angle + rng.normal(0, 0.15))) * rng.uniform(0.48, 0.58)
            yield Leaf(Blade(0.66, 0.55, 0.7, 4), joint + 0.06 * reach, reach, _aged(rng, colour, 0), height)


def grass(rng: Generator, root: complex, radius_px: float) -> Iterator[Leaf]:
    """Bermuda grass: short blades along runners."""
    green = _green(rng, 108, 150, 92)
    for _ in range(rng.integers(5, 8)):
        way = _heading(rng) * radius_px * rng.uniform(0.5, 0.8)
        yield _stalk(root, root + way, 1.5, green, 3)
        for node, share in enumerate(np.linspace(0.1, 1, 5)):
            reach = (
                way
                / abs(way)
                * np.exp(1j * (-1) ** node * rng.uniform(0.3, 1))
                * radius_px
                * rng.uniform(0.3, 0.5)
            )
            blade = Blade(0.13, 0.3, 0.8, veins=0, bend=0.2)
            yield Leaf(blade, root + way * share, reach, _aged(rng, green, share), radius_px * 0.15, True)


def _rosette(
    rng: Generator,
    root: complex,
    radius_px: float,
    blade: Blade,
    green: NDArray[np.floating],
    stalk: float,
    counts: tuple[int, int],
) -> Iterator[Leaf]:
    count, turn = rng.integers(*counts), _heading(rng)
    for index, age in enumerate(np.linspace(0, 1, count)):
        way = turn * np.exp(1j * (index * GOLDEN_ANGLE + rng.normal(0, 0.2)))
        way *= radius_px * (1 - 0.7 * age**1.5) * rng.uniform(0.85, 1.05)
        colour, height, joint = _aged(rng, green, age), radius_px * 0.16, root + way * stalk * (1 - 0.7 * age)
        if stalk > 0.1:
            yield _stalk(root, joint, max(1.4, radius_px * 0.04), colour * [1.15, 0.85, 1], height)
        own = replace(blade, breadth=blade.breadth * rng.uniform(0.85, 1.1))
        yield Leaf(own, joint, way * (1 - stalk), colour, height)


def _stalk(
    root: complex, end: complex, width_px: float, colour: NDArray[np.floating], height_px: float
) -> Leaf:
    blade = Blade(width_px / abs(end - root), 0.05, 0.05, veins=0, bend=0)
    return Leaf(blade, root, (end - root) * 1.1, colour * 0.85, height_px * 0.7, rooted=True)


def _heading(rng: Generator) -> complex:
    return complex(np.exp(2j * np.pi * rng.random()))


def _green(rng: Generator, *rgb: int) -> NDArray[np.floating]:
    return np.asarray(np.array(rgb) * rng.uniform(0.92, 1.06) + rng.normal(0, 5, 3))


def _aged(rng: Generator, green: NDArray[np.floating], youth: float) -> NDArray[np.floating]:
    return np.asarray((green + YOUNG_TINT * (youth + rng.normal(0, 0.25))) * rng.uniform(0.94, 1.05))
