"""The papers' offline augmentations (GE-YOLO 2.1, YEF 2.1.2), for the training split only.

GE-YOLO gives the ranges of rotation, brightness and blur. Its noise, and all of YEF's ranges, are ours.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageEnhance

from weedlens.boxes import area, centres
from weedlens.datasets.dataset import Dataset, Example
from weedlens.datasets.splitting import with_splits
from weedlens.datasets.writing import check_free, fill_yolo, new_folder, save_jpeg, write_yolo_labels
from weedlens.errors import WeedlensError
from weedlens.parallel import in_parallel
from weedlens.photos.exif import upright, upright_boxes
from weedlens.photos.photo import Rgb
from weedlens.photos.pixels import PADDING_GREY, brighten
from weedlens.photos.reader import read_photo

LEAST_VISIBLE = 0.25  # A box with less of it left in the picture is dropped.


@dataclass(frozen=True)
class Augmentation:
    """Each copy draws every change at random, up to these limits."""

    turns: tuple[int, ...]  # flips and quarter turns, by their EXIF numbers
    rotation_deg: float
    brightness: float
    blur_px: float = 0
    noise_levels: float = 0
    colour: float = 0
    sharpness: float = 0


AUGMENTATIONS = {
    "ge-yolo": Augmentation((1, 2, 3, 4), rotation_deg=11, brightness=0.2, blur_px=0.7, noise_levels=8),
    "yef": Augmentation((1, 3, 6, 8), rotation_deg=15, brightness=0.3, colour=0.4, sharpness=2),
}


def augment(
    rgb: Rgb, example: Example, limits: Augmentation, rng: np.random.Generator
) -> tuple[Rgb, Example]:
    """One changed copy of a photo, and its labels."""
    turn = int(rng.choice(limits.turns))
    rgb, boxes = rotate(
        upright(rgb, turn), upright_boxes(example.xyxy_unit, turn), rng.uniform(-1, 1) * limits.rotation_deg
    )
    rgb = brighten(rgb, 1 + rng.uniform(-1, 1) * limits.brightness)
    if limits.colour:
        rgb = np.asarray(
            ImageEnhance.Color(Image.fromarray(rgb)).enhance(1 + rng.uniform(-1, 1) * limits.colour)
        )
    if limits.sharpness:
        rgb = np.asarray(
            ImageEnhance.Sharpness(Image.fromarray(rgb)).enhance(1 + rng.random() * limits.sharpness)
        )
    if limits.blur_px:
        rgb = np.asarray(cv2.GaussianBlur(rgb, (5, 5), rng.uniform(0.01, 1) * limits.blur_px))
    if limits.noise_levels:
        grain = rng.standard_normal(rgb.shape, np.float32)
        rgb = np.asarray(
            cv2.addWeighted(rgb, 1, grain, rng.random() * limits.noise_levels, 0, dtype=cv2.CV_8U)
        )
    inside = boxes.clip(0, 1)
    kept = area(inside) >= LEAST_VISIBLE * area(boxes)
    return rgb, replace(example, xyxy_unit=inside[kept].astype(np.float32), class_ids=example.class_ids[kept])


def rotate(rgb: Rgb, xyxy_unit: NDArray[np.floating], degrees: float) -> tuple[Rgb, NDArray[np.floating]]:
    """Turn anticlockwise about the centre. The boxes are not clipped.

    A plant is taken to fill the ellipse in its box: a box around the turned corners would be too loose.
    """
    size = np.array(rgb.shape[1::-1])
    matrix = cv2.getRotationMatrix2D(((size - 1) / 2).tolist(), degrees, 1)
    turned = cv2.warpAffine(rgb, matrix, size.tolist(), borderValue=(PADDING_GREY,) * 3)
    middles = ((centres(xyxy_unit) - 0.5) * size) @ matrix[:, :2].T + size / 2
    halves = np.sqrt(((xyxy_unit[:, 2:] - xyxy_unit[:, :2]) * size / 2) ** 2 @ (matrix[:, :2] ** 2).T)
    return np.asarray(turned), np.hstack([middles - halves, middles + halves]) / np.tile(size, 2)


def write_augmented(
    dataset: Dataset,
    folder: Path,
    paper: str = "ge-yolo",
    copies: int = 2,
    seed: int = 0,
    report: Callable[[int, int], None] = lambda done, total: None,
) -> Dataset:
    """Split if need be, and write YOLO with `copies` more of each training photo. Returns the split."""
    if paper not in AUGMENTATIONS:
        raise WeedlensError(f"There is no augmentation {paper!r}; choose from {', '.join(AUGMENTATIONS)}.")
    check_free(folder, dataset.root)
    dataset = with_splits(dataset, seed)
    with new_folder(folder) as scratch:
        stems = fill_yolo(dataset, scratch)["train"]
        # Copies of an augmented dataset are numbered on from those that it has.
        first = 1 + max(
            (int(n) for stem in stems if (n := stem.rpartition(".aug")[2]).isdecimal() and n != stem),
            default=0,
        )

        def write_copies(index: int) -> None:
            example = dataset.splits["train"][index]
            rgb, rng = read_photo(example.path).rgb, np.random.default_rng([seed, index])
            for stem in (f"{stems[index]}.aug{first + copy}" for copy in range(copies)):
                pixels, labels = augment(rgb, example, AUGMENTATIONS[paper], rng)
                save_jpeg(pixels, scratch / "images" / "train" / f"{stem}.jpg")
                write_yolo_labels(labels, scratch / "labels" / "train" / f"{stem}.txt")

        for done, _ in enumerate(in_parallel(write_copies, range(len(stems))), 1):
            report(done, len(stems))
    return dataset
