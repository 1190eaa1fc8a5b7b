"""Making one training sample from a crop's photos.

Ultralytics' transforms cannot carry the teacher's features along, and build a canvas of four times
the area first; this warps each photo once, straight into its place.
"""

from dataclasses import replace

import cv2
import numpy as np
from numpy.typing import NDArray

from weedlens.boxes import area, centres, intersection
from weedlens.photos.occlusion import occlude, place_occluders
from weedlens.photos.photo import Rgb
from weedlens.training.photo_bank import PhotoBank, Picture
from weedlens.training.plant_pool import PlantPool
from weedlens.training.recipe import Augmentation
from weedlens.training.teacher import LESSON_FEATURES, LESSON_STRIDE
from weedlens.training.warping import move_boxes, random_turn, warp

MIN_SIDE_PX = 3
MIN_VISIBLE = 0.15
ALWAYS_VISIBLE_PX = 48
MAX_PASTES = 3
MAX_DECOYS = 6
PLANT_LESSON_WEIGHT = 4


class Composer:
    """Cuts, mosaics, pastes and relights. A sample depends on nothing but its random generator."""

    def __init__(self, bank: PhotoBank, how: Augmentation) -> None:
        self.bank, self.how = bank, how
        self._plants = PlantPool(bank.examples)
        self._cut_outs = PlantPool(bank.examples, only_alone=True)

    def sample(self, rng: np.random.Generator, window: int, late: bool) -> Picture:
        too_wide = window > 1.25 * self.bank.input_size
        mosaic = too_wide or (not late and rng.random() < self.how.mosaic)
        picture = self._mosaic(rng, window) if mosaic else self._piece(rng, (window, window))
        if self._cut_outs and rng.random() < self.how.paste:
            for _ in range(rng.integers(1, MAX_PASTES + 1)):
                picture = self._paste(rng, picture)
        _stress_plants(picture)
        return replace(picture, rgb=self._weather(rng, picture))

    def _piece(self, rng: np.random.Generator, size_wh: tuple[int, int]) -> Picture:
        turn, size = random_turn(rng, self.how), np.array(size_wh)
        on_plant = bool(self._plants) and rng.random() < self.how.centre_on_plant
        photo, box = self._plants.pick(rng) if on_plant else (int(rng.integers(len(self.bank))), 0)
        picture = self.bank[photo]
        frame = move_boxes(np.array([0.0, 0, *picture.rgb.shape[1::-1]]), turn, np.zeros(2))[0]
        # Between these shifts the photo fills the piece, or lies wholly inside it.
        low, high = np.sort([-frame[:2], size - frame[2:]], axis=0)
        if on_plant:
            spot = size * rng.uniform(0.2, 0.8, 2)
            shift = (spot - turn @ centres(picture.xyxy_px)[box]).clip(low, high)
        else:
            shift = rng.uniform(low, high)
        piece = warp(picture, turn, shift, size_wh)
        clipped = piece.xyxy_px.clip(0, np.tile(size, 2)).astype(np.float32)
        shorter = (clipped[:, 2:] - clipped[:, :2]).min(1)
        visible = (area(clipped) > MIN_VISIBLE * area(piece.xyxy_px)) | (shorter > ALWAYS_VISIBLE_PX)
        keep = visible & (shorter >= MIN_SIDE_PX)
        return replace(piece, xyxy_px=clipped[keep], class_ids=piece.class_ids[keep])

    def _mosaic(self, rng: np.random.Generator, window: int) -> Picture:
        cells = window // LESSON_STRIDE
        x, y = (int(cut) * LESSON_STRIDE for cut in np.round(cells * rng.uniform(0.3, 0.7, 2)))
        rgb = np.empty((window, window, 3), np.uint8)
        lesson = np.empty((cells, cells, LESSON_FEATURES + 1), np.float32)
        boxes, class_ids = [], []
        for x1, x2 in ((0, x), (x, window)):
            for y1, y2 in ((0, y), (y, window)):
                piece = self._piece(rng, (x2 - x1, y2 - y1))
                rgb[y1:y2, x1:x2], lesson[_cells(x1, y1, x2, y2)] = piece.rgb, piece.lesson
                boxes.append(piece.xyxy_px + np.array([x1, y1] * 2, np.float32))
                class_ids.append(piece.class_ids)
        return Picture(rgb, np.vstack(boxes), np.concatenate(class_ids), lesson)

    def _paste(self, rng: np.random.Generator, picture: Picture) -> Picture:
        """Lay the green pixels of another photo's plant on a free spot, if the one drawn is free."""
        photo, box = self._cut_outs.pick(rng)
        source, turn, window = self.bank[photo], random_turn(rng, self.how), len(picture.rgb)
        turned = move_boxes(source.xyxy_px[box], turn, np.zeros(2))[0]
        size = turned[2:] - turned[:2]
        if size.max() > 0.75 * window or size.min() < 2 * MIN_SIDE_PX:
            return picture
        corner = rng.uniform(0, window - size)
        placed = np.hstack([corner, corner + size]).astype(np.float32)[None]
        covered = intersection(picture.xyxy_px, placed + np.array([-8, -8, 8, 8]))[:, 0]
        # Plants of one class that touch would have been given one box.
        allowed = np.where(picture.class_ids == source.class_ids[box], 0, 0.2 * area(picture.xyxy_px))
        if (covered > allowed).any():
            return picture
        x1, y1 = (corner // LESSON_STRIDE).astype(int) * LESSON_STRIDE
        x2, y2 = np.ceil((corner + size) / LESSON_STRIDE).astype(int) * LESSON_STRIDE
        piece = warp(source, turn, corner - turned[:2] - (x1, y1), (x2 - x1, y2 - y1))
        alpha = _green_alpha(piece.rgb, piece.xyxy_px[box])
        if alpha.sum() < 0.12 * size.prod():
            return picture
        ground = picture.rgb[y1:y2, x1:x2]
        ground[:] = cv2.blendLinear(piece.rgb, ground, alpha, 1 - alpha)
        if picture.lesson is not None and piece.lesson is not None:
            leafy = cv2.resize(alpha, piece.lesson.shape[1::-1], interpolation=cv2.INTER_AREA) > 0.15
            picture.lesson[_cells(x1, y1, x2, y2)][leafy] = piece.lesson[leafy]
        return replace(
            picture,
            xyxy_px=np.vstack([picture.xyxy_px, placed]),
            class_ids=np.append(picture.class_ids, source.class_ids[box]),
        )

    def _weather(self, rng: np.random.Generator, picture: Picture) -> Rgb:
        how, rgb = self.how, picture.rgb
        if rng.random() < how.occlusion:
            plants = picture.xyxy_px[rng.random(len(picture.xyxy_px)) < 0.7]
            boxes = np.vstack([plants, _decoys(rng, picture)])
            occluders = place_occluders(
                boxes, int(rng.integers(2**31)), "blocks" if rng.random() < 0.75 else "leaves"
            )
            rgb = occlude(rgb, occluders, rng.uniform(0.08, 0.4))
        if rng.random() < how.blur:
            rgb = np.asarray(cv2.GaussianBlur(rgb, (0, 0), rng.uniform(0.4, 1.1)))
        saturation = 1 + rng.uniform(-how.saturation, how.saturation)
        colour = saturation * np.eye(3) + (1 - saturation) / 3 + rng.normal(0, 0.015, (3, 3))
        gain = rng.uniform(1.15, 1.62) if rng.random() < how.glare else rng.uniform(*how.gain)
        return np.asarray(cv2.transform(rgb, gain * colour))


def _decoys(rng: np.random.Generator, picture: Picture) -> NDArray[np.float64]:
    """Boxes like the plants', anywhere. Unless these are hidden too, an occluder gives a plant away."""
    window, plants = len(picture.rgb), picture.xyxy_px[:MAX_DECOYS]
    sizes = np.vstack([plants[:, 2:] - plants[:, :2], window * rng.uniform(0.08, 0.4, (2, 1)) * [1, 1]])
    corners = rng.uniform(0, window - sizes)
    return np.hstack([corners, corners + sizes])


def _cells(x1: int, y1: int, x2: int, y2: int) -> tuple[slice, slice]:
    x1, y1, x2, y2 = (edge // LESSON_STRIDE for edge in (x1, y1, x2, y2))
    return slice(y1, y2), slice(x1, x2)


def _stress_plants(picture: Picture) -> None:
    """Most cells are soil or straw; the lesson should be about the plants."""
    if picture.lesson is not None:
        weights = np.ones(picture.lesson.shape[:2], np.float32)
        for x1, y1, x2, y2 in (picture.xyxy_px // LESSON_STRIDE).astype(int):
            weights[y1 : y2 + 1, x1 : x2 + 1] = PLANT_LESSON_WEIGHT
        picture.lesson[..., -1] *= weights


def _green_alpha(rgb: Rgb, xyxy_px: NDArray[np.float32]) -> NDArray[np.float32]:
    red, green, blue = np.moveaxis(rgb.astype(np.float32), 2, 0)
    x1, y1, x2, y2 = xyxy_px.round().clip(0).astype(int)
    alpha = np.zeros_like(green)
    alpha[y1:y2, x1:x2] = (np.minimum(green - red + 4, green - blue) / 10).clip(0, 1)[y1:y2, x1:x2]
    return np.asarray(cv2.GaussianBlur(cv2.dilate(alpha, np.ones((2, 2))), (3, 3), 0.7), np.float32)
