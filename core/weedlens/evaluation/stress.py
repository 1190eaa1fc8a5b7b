"""Accuracy in poor light and behind occluders (GE-YOLO 3.4 and 3.5)."""

from collections.abc import Sequence

import numpy as np

from weedlens.datasets.dataset import Dataset, Example
from weedlens.detection.detector import Detector
from weedlens.evaluation.outcomes import SCORING_CONFIDENCE, Outcome, examples_for
from weedlens.evaluation.scoring import Scores, score_predictions, twin_groups
from weedlens.models.description import Frozen
from weedlens.parallel import in_parallel
from weedlens.photos.occlusion import OcclusionKind, occlude, place_occluders
from weedlens.photos.photo import Rgb
from weedlens.photos.pixels import brighten
from weedlens.photos.reader import read_photo

ALPHAS = (0.1, 0.3, 0.6, 1.0, 1.1, 1.2, 1.5, 2.0)
AMOUNTS = (0.0, 0.1, 0.25, 0.5)


class Point(Frozen):
    """`level` is α or the share of each plant hidden; `kept` is the share of the untouched mAP50."""

    level: float
    kept: float
    scores: Scores


class Stress(Frozen):
    brightness: tuple[Point, ...]
    occlusion: tuple[Point, ...]
    kind: OcclusionKind


def stress(
    detector: Detector,
    dataset: Dataset,
    split: str,
    alphas: Sequence[float] = ALPHAS,
    amounts: Sequence[float] = AMOUNTS,
    kind: OcclusionKind = "blocks",
    seed: int = 0,
) -> Stress:
    """Occluders go on the labelled boxes. Each photo keeps the view chosen for it untouched."""
    untouched = (1.0, 0.0)
    edits = sorted(({(alpha, 0.0) for alpha in alphas} | {(1.0, amount) for amount in amounts}) - {untouched})

    def outcomes_of(numbered: tuple[int, Example]) -> list[Outcome]:
        number, example = numbered
        photo = read_photo(example.path, longest_px=detector.input_size)
        results = [detector.detect(photo, confidence=SCORING_CONFIDENCE, shared=True)]
        framing = results[0].framing
        rgb = read_photo(photo, longest_px=max(framing.canvas_wh)).rgb
        boxes_px = example.xyxy_unit * np.tile(rgb.shape[1::-1], 2)
        occluders = place_occluders(boxes_px, seed * 1_000_003 + number, kind)
        for alpha, amount in edits:
            edited: Rgb = brighten(occlude(rgb, occluders, amount), alpha)
            results.append(detector.detect(edited, framing, SCORING_CONFIDENCE, shared=True))
        return [Outcome.of(example, plants) for plants in results]

    examples = examples_for(dataset, split, detector.crop.classes)
    by_edit = list(zip(*in_parallel(outcomes_of, enumerate(examples)), strict=True))
    groups = twin_groups(by_edit[0])
    scores = {
        edit: score_predictions(outcomes, detector.crop.classes, detector.threshold, groups)
        for edit, outcomes in zip([untouched, *edits], by_edit, strict=True)
    }

    def point(level: float, edit: tuple[float, float]) -> Point:
        kept = scores[edit].map50 / max(scores[untouched].map50, 1e-9)
        return Point(level=level, kept=kept, scores=scores[edit])

    return Stress(
        brightness=tuple(point(alpha, (alpha, 0.0)) for alpha in sorted(alphas)),
        occlusion=tuple(point(amount, (1.0, amount)) for amount in sorted(amounts)),
        kind=kind,
    )
