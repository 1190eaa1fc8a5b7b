"""One field for each shipped crop, at about the size and scale of its real photos."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from weedlens.errors import WeedlensError
from weedlens.photos.photo import Rgb
from weedlens.photos.scene import ground, species
from weedlens.photos.scene.leaves import Foliage


@dataclass(frozen=True, eq=False)
class Scene:
    """A drawn photo, with the tight box and the class name of each plant."""

    rgb: Rgb
    xyxy_px: NDArray[np.float32]
    labels: tuple[str, ...]


@dataclass(frozen=True)
class Sown:
    label: str | None  # None for rice, which has no boxes in the real photos either
    species: species.Species
    root: complex
    radius_px: float


@dataclass(frozen=True)
class Field:
    size_wh: tuple[int, int]
    ground: Callable[[Generator, tuple[int, int], complex], ground.Floats]
    sow: Callable[[Generator, tuple[int, int]], list[Sown]]
    shadow: tuple[float, float, float]
    softness_px: float


def draw_scene(crop: str, seed: int = 0) -> Scene:
    """The same crop and seed always give the same scene, with at least one plant of each class."""
    if (field := FIELDS.get(crop.casefold())) is None:
        raise WeedlensError(f"There is no drawn scene of {crop!r}; choose from {', '.join(FIELDS)}.")
    rng = np.random.default_rng([seed, *crop.casefold().encode()])
    sun = complex(np.exp(1j * rng.uniform(0.2, np.pi - 0.2)))
    foliage, boxes, labels = Foliage(rng, field.size_wh, sun), [], []
    for plant in field.sow(rng, field.size_wh):
        pixels = np.vstack([foliage.paint(leaf) for leaf in plant.species(rng, plant.root, plant.radius_px)])
        if plant.label and len(pixels):
            boxes.append([*pixels.min(0), *pixels.max(0) + 1])
            labels.append(plant.label)
    picture = foliage.over(field.ground(rng, field.size_wh, sun), field.shadow, field.softness_px)
    rgb = ground.blur(picture, 0.45).clip(0, 255).astype(np.uint8)
    return Scene(rgb, np.array(boxes, np.float32), tuple(labels))


def _sow_rice(rng: Generator, size_wh: tuple[int, int]) -> list[Sown]:
    places = [(0.17, 0.15), (0.82, 0.2), (0.15, 0.8), (0.8, 0.86)]
    hills = [complex(*(np.add(place, rng.normal(0, 0.045, 2)) * size_wh)) for place in places]
    plants = [Sown(None, species.rice, root, rng.uniform(260, 340)) for root in hills]
    for _ in range(rng.integers(4, 7)):
        plants.insert(
            0, _in_a_gap(rng, size_wh, plants, "arrowhead", species.arrowhead, rng.uniform(60, 105))
        )
    return plants


def _sow_sesame(rng: Generator, size_wh: tuple[int, int]) -> list[Sown]:
    root = complex(*(0.5 + rng.choice([-1, 1], 2) * rng.uniform(0.08, 0.17, 2)) * size_wh)
    plants = [Sown("crop", species.sesame, root, rng.uniform(140, 175))]
    for index in range(rng.integers(2, 4)):
        weed = (species.sow_thistle, species.purslane)[rng.integers(2)]
        plants.insert(0, _in_a_gap(rng, size_wh, plants, "weed", weed, rng.uniform(70, 90) - 14 * index))
    return plants


def _sow_soy(rng: Generator, size_wh: tuple[int, int]) -> list[Sown]:
    width, height = size_wh
    plants, radius_px, slant = [], rng.uniform(30, 42), rng.normal(0, 0.04)
    for x in width * (np.array([0.17, 0.5, 0.83]) + rng.uniform(-0.04, 0.04)):
        for y in np.arange(radius_px * rng.uniform(1, 1.8), height - radius_px / 2, radius_px * 2.6):
            root = complex(x + slant * (y - height / 2) + rng.normal(0, 5), y + rng.normal(0, 6))
            if rng.random() < 0.88:
                plants.append(Sown("soy", species.soy, root, radius_px * rng.uniform(0.8, 1.15)))
    for _ in range(rng.integers(2, 5)):
        plants.insert(0, _in_a_gap(rng, size_wh, plants, "amaranth", species.amaranth, rng.uniform(22, 36)))
    for _ in range(rng.integers(2, 4)):
        plants.insert(0, _in_a_gap(rng, size_wh, plants, "grass", species.grass, rng.uniform(30, 46)))
    return plants


def _in_a_gap(
    rng: Generator,
    size_wh: tuple[int, int],
    plants: list[Sown],
    label: str,
    kind: species.Species,
    radius_px: float,
) -> Sown:
    """The first of many random places that is clear of the other plants, or else the clearest."""
    xs, ys = (rng.uniform(radius_px, side - radius_px, 80) for side in size_wh)
    # Rice blades are thin, and weeds grow between their tips.
    reaches = [plant.radius_px * (1 if plant.label else 0.55) for plant in plants]
    room = np.min([abs(xs + 1j * ys - p.root) - r for p, r in zip(plants, reaches, strict=True)], 0)
    best = np.argmax(np.minimum(room, 1.25 * radius_px))
    return Sown(label, kind, complex(xs[best], ys[best]), radius_px)


FIELDS = {
    "rice": Field((912, 1024), ground.paddy_water, _sow_rice, (0.27, 0.27, 0.37), 1.6),
    "sesame": Field((512, 512), ground.cracked_clay, _sow_sesame, (0.52, 0.5, 0.47), 4.0),
    "soy": Field((640, 640), ground.straw_mulch, _sow_soy, (0.68, 0.66, 0.6), 1.4),
}
SCENE_CROPS = tuple(FIELDS)
