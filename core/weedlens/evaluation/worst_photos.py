"""A sheet of the photos with the most mistakes."""

from collections.abc import Sequence

import cv2
import numpy as np

from weedlens.evaluation.matching import match
from weedlens.evaluation.outcomes import Outcome
from weedlens.photos.photo import Rgb
from weedlens.photos.pixels import fit
from weedlens.photos.reader import printable, read_photo

CELL_PX, CAPTION_PX, COLUMNS = 400, 26, 4
HIT, MISS, FALSE_ALARM = (255, 255, 255), (86, 180, 233), (255, 110, 30)


def worst_photos(outcomes: Sequence[Outcome], threshold: float, count: int = 12) -> Rgb:
    worst = sorted(outcomes, key=lambda outcome: -outcome.mistakes(threshold))[:count]
    row_px = CELL_PX + CAPTION_PX
    sheet = np.full((CAPTION_PX + -(-len(worst) // COLUMNS) * row_px, COLUMNS * CELL_PX, 3), 30, np.uint8)
    for index, (text, colour) in enumerate(
        {"found": HIT, "missed": MISS, "false alarm": FALSE_ALARM}.items()
    ):
        _write(sheet, text, 4 + 90 * index, 0, colour)
    for index, outcome in enumerate(worst):
        x, y = index % COLUMNS * CELL_PX, CAPTION_PX + index // COLUMNS * row_px
        rgb = _marked(outcome, threshold)
        sheet[y : y + rgb.shape[0], x : x + rgb.shape[1]] = rgb
        name = printable(outcome.example.path.name)  # OpenCV crashes on a name that is not UTF-8.
        _write(sheet, f"{name[-32:]}: {outcome.mistakes(threshold)} wrong", x, y + len(rgb), HIT)
    return sheet


def _marked(outcome: Outcome, threshold: float) -> Rgb:
    example, shown = outcome.example, outcome.found.confidence >= threshold
    rgb = fit(read_photo(example.path, longest_px=CELL_PX).rgb, CELL_PX - 4).copy()
    xyxy = outcome.found.xyxy[shown]
    matches = match(xyxy, outcome.found.class_ids[shown], example.xyxy_unit, example.class_ids)
    missed = np.delete(example.xyxy_unit, matches[matches >= 0], axis=0)
    for boxes, colour in ((xyxy[matches >= 0], HIT), (missed, MISS), (xyxy[matches < 0], FALSE_ALARM)):
        for x1, y1, x2, y2 in (boxes * np.tile(rgb.shape[1::-1], 2)).astype(int).tolist():
            cv2.rectangle(rgb, (x1, y1), (x2, y2), colour, 1 if colour == HIT else 2)
    return rgb


def _write(sheet: Rgb, text: str, x: int, y: int, colour: tuple[int, int, int]) -> None:
    cv2.putText(sheet, text, (x, y + 18), cv2.FONT_HERSHEY_SIMPLEX, 0.48, colour, 1, cv2.LINE_AA)
