"""Cutting wide photos for training, so that it sees plants at the size that detection does."""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from weedlens.boxes import area
from weedlens.datasets.dataset import Example
from weedlens.datasets.writing import save_jpeg
from weedlens.detection.senses import LEAST_WIDE_BREADTH
from weedlens.photos.pixels import fit
from weedlens.photos.reader import read_photo
from weedlens.survey.review import Review

LEAST_PLANT_PX = 16
LEAST_VISIBLE = 0.3


def canvas_sizes(reviews: Sequence[Review], input_size: int) -> list[int]:
    """Each photo's longer side as the network should see it.

    That is the scale of its detection, or larger if the checked plants would be specks: a model that
    does not know the crop cannot tell the scale.
    """
    shares = [
        math.sqrt((x2 - x1) * (y2 - y1)) / max(review.photo.size_wh)
        for review in reviews
        for x1, y1, x2, y2 in (plant.xyxy for plant in review.kept)
    ]
    needed = LEAST_PLANT_PX / max(float(np.median(shares)), 1e-4) if shares else 0
    sizes = []
    for review in reviews:
        used = review.result.canvas_px if review.result and review.result.view == "wide" else 0
        size = min(round(max(used, needed)), max(review.photo.size_wh))
        sizes.append(size if used or size >= LEAST_WIDE_BREADTH * input_size else input_size)
    return sizes


def cut(example: Example, canvas_px: int, input_size: int, folder: Path) -> list[Example]:
    """Pieces of the input's size that cover the photo, each with the plants that it shows enough of."""
    if canvas_px <= input_size:
        return [example]
    canvas = fit(read_photo(example.path, longest_px=canvas_px).rgb, canvas_px)
    height, width = canvas.shape[:2]
    xyxy, size = example.xyxy_unit * ([width, height] * 2), np.minimum([width, height], input_size)
    folder.mkdir(parents=True)
    pieces = []
    for top in _starts(height, input_size):
        for left in _starts(width, input_size):
            clipped = (xyxy - [left, top] * 2).clip(0, np.tile(size, 2))
            shown = area(clipped) >= np.minimum(LEAST_VISIBLE * area(xyxy), LEAST_VISIBLE * size.prod())
            save_jpeg(
                canvas[top : top + size[1], left : left + size[0]], path := folder / f"{top}-{left}.jpg"
            )
            unit = (clipped[shown] / np.tile(size, 2)).astype(np.float32)
            pieces.append(Example(path, unit, example.class_ids[shown]))
    return pieces


def _starts(side: int, piece: int) -> list[int]:
    return [round(start) for start in np.linspace(0, max(0, side - piece), math.ceil(side / piece))]
