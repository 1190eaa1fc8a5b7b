"""Checks that a heatmap shows what the network used, and does not merely look right."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.stats import rankdata

from weedlens.boxes import centres, iou
from weedlens.detection.decoding import SAME_PLANT_IOU, STRIDES, cell_boxes, logit_floor
from weedlens.detection.detector import Detector
from weedlens.detection.plants import Plants
from weedlens.heatmaps.colouring import Heat, stretch
from weedlens.heatmaps.explaining import Explanation
from weedlens.heatmaps.targets import canvas_boxes
from weedlens.models.model_file import Model
from weedlens.photos.photo import Rgb

HIDDEN_SHARE = 0.1
RANDOM_DRAWS = 3
LOWEST_SCORE = 0.005

MapMaker = Callable[[Explanation, int], Heat]


@dataclass(frozen=True)
class Trial:
    """One map of one plant."""

    points: bool  # the whole map's peak lies in the plant's box
    hottest_drop: float  # the score lost when the hottest tenth of the box is hidden
    random_drop: float  # the same for a random tenth
    likeness: float  # rank correlation, within the box, with the map from randomised weights


def method_map(method: str, layer: str) -> MapMaker:
    return partial(Explanation.heatmap, method=method, layer=layer)


def centre_blob(explanation: Explanation, plant: int) -> Heat:
    """A control that knows the box and nothing of the network."""
    xyxy = canvas_boxes(explanation.plants)[[plant]]
    sides = zip(
        explanation.plants.framing.canvas_wh, centres(xyxy)[0], xyxy[0, 2:] - xyxy[0, :2], strict=True
    )
    across, down = (np.exp(-8 * ((np.arange(n) + 0.5 - centre) / side) ** 2) for n, centre, side in sides)
    return np.outer(down, across).astype(np.float32)


def randomised(detector: Detector, seed: int = 0) -> Detector:
    """For `Explanation` only: each convolution's weights are shuffled, which keeps their scale."""
    rng, model = np.random.default_rng(seed), detector.model
    weights = {name: rng.permuted(w) if w.ndim > 1 else w for name, w in model.weights.items()}
    return Detector(Model(model.name, model.description, weights), detector.crop.name, detector.engine)


def try_maps(
    detector: Detector,
    scrambled: Detector,
    rgb: Rgb,
    plants: Plants,
    chosen: NDArray[np.int64],
    makers: Mapping[str, MapMaker],
    rng: np.random.Generator,
) -> dict[str, list[Trial]]:
    """Try each kind of map on the `chosen` plants of a close-up. `scrambled` is from `randomised`."""
    (canvas,) = plants.framing.tiles(rgb)
    real, fake = Explanation(detector, rgb, plants), Explanation(scrambled, rgb, plants)
    trials: dict[str, list[Trial]] = {name: [] for name in makers}
    for plant in chosen:
        box = canvas_boxes(plants)[plant]
        (x1, y1), (x2, y2) = np.floor(box[:2]).astype(int), np.ceil(box[2:]).astype(int)
        inside = np.s_[y1:y2, x1:x2]
        score = partial(plant_score, detector, box=box, class_id=plants.class_ids[plant])
        untouched = score(canvas)
        noises = [random_map(canvas[inside].shape[:2], rng) for _ in range(RANDOM_DRAWS)]
        random_drop = untouched - float(np.mean([score(hide_hottest(canvas, inside, n)) for n in noises]))
        for name, make in makers.items():
            heat, other = (stretch(make(source, plant), plants.framing.canvas_wh) for source in (real, fake))
            y, x = np.unravel_index(heat.argmax(), heat.shape)
            # Noise far below the map's own values breaks ties, as in a box that the map leaves cold.
            ranked = heat[inside] + 1e-9 * noises[0].astype(np.float64)
            trials[name].append(
                Trial(
                    bool(heat.any() and x1 <= x < x2 and y1 <= y < y2),
                    untouched - score(hide_hottest(canvas, inside, ranked)),
                    random_drop,
                    rank_correlation(heat[inside], other[inside]),
                )
            )
    return trials


def plant_score(detector: Detector, canvas: Rgb, box: NDArray[np.floating], class_id: int) -> float:
    """The detector's best score for this class at this box, through the engine that users get."""
    found = detector.see([canvas], logit_floor(LOWEST_SCORE))[0].candidates
    xyxy = cell_boxes(found.box_logits, found.cells, (canvas.shape[1], canvas.shape[0]))
    logits = found.class_logits[iou(box[None], xyxy)[0] >= SAME_PLANT_IOU, class_id]
    return float((1 / (1 + np.exp(-logits))).max(initial=0))


def random_map(shape: tuple[int, ...], rng: np.random.Generator) -> Heat:
    """Noise as smooth as the finest heatmap, so that it too hides patches and not single pixels."""
    cell = STRIDES[0]
    coarse = rng.random((shape[0] // cell + 4, shape[1] // cell + 4), np.float32)
    top, left = rng.integers(cell, 2 * cell, 2)
    smooth = np.asarray(cv2.resize(coarse, None, fx=cell, fy=cell), np.float32)
    return smooth[top : top + shape[0], left : left + shape[1]]


def hide_hottest(canvas: Rgb, inside: tuple[slice, slice], heat: NDArray[np.floating]) -> Rgb:
    """A copy in which the hottest tenth of a box has the photo's mean colour. `heat` spans the box."""
    hottest = np.argsort(-heat, axis=None)[: max(1, round(HIDDEN_SHARE * heat.size))]
    hidden = canvas.copy()
    hidden[inside][np.unravel_index(hottest, heat.shape)] = np.round(cv2.mean(canvas)[:3])
    return hidden


def rank_correlation(first: Heat, second: Heat) -> float:
    """Spearman's, and 0 if either map is flat."""
    if not (np.ptp(first) and np.ptp(second)):
        return 0.0
    return float(np.corrcoef(rankdata(first), rankdata(second))[0, 1])
