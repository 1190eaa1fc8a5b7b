"""Scores with bootstrap intervals, and the errors that matter to a count."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from weedlens.datasets.dataset import Dataset
from weedlens.datasets.twins import find_twins
from weedlens.detection.detector import Detector
from weedlens.errors import WeedlensError
from weedlens.evaluation.curves import Floats, Ranking
from weedlens.evaluation.matching import match
from weedlens.evaluation.outcomes import IOU_LEVELS, Outcome, run_detector
from weedlens.models.description import Frozen, PlantClass

RESAMPLES = 500


class Accuracy(Frozen):
    """Precision, recall and F1 are at the threshold and IoU 0.5. Intervals are 95%."""

    boxes: int
    precision: float
    recall: float
    f1: float
    map50: float
    map50_95: float
    map50_interval: tuple[float, float]


class ClassScores(Accuracy):
    name: str


class Scores(Accuracy):
    """Means over `classes`, which are those that have true boxes."""

    photos: int
    threshold: float
    classes: tuple[ClassScores, ...]
    weeds_per_photo: float
    count_error: float  # mean absolute error of a photo's weed count
    count_bias: float  # mean of found less true
    crop_called_weed: float | None  # share of the crop's boxes; None if there are none
    unfamiliar: float  # share of photos


def score(detector: Detector, dataset: Dataset, split: str) -> Scores:
    outcomes = run_detector(detector, dataset, split)
    return score_predictions(outcomes, detector.crop.classes, detector.threshold, twin_groups(outcomes))


def twin_groups(outcomes: Sequence[Outcome]) -> NDArray[np.int64]:
    """Copies of one photo are one piece of evidence, however many there are."""
    return find_twins([outcome.example.path for outcome in outcomes])


def score_predictions(
    outcomes: Sequence[Outcome],
    classes: Sequence[PlantClass],
    threshold: float,
    groups: Sequence[int] | NDArray[np.integer] | None = None,
) -> Scores:
    """Photos with the same number in `groups` are twins, and are resampled together."""
    rankings = {plant.name: Ranking.of(outcomes, class_id) for class_id, plant in enumerate(classes)}
    rankings = {name: ranking for name, ranking in rankings.items() if ranking.truths.any()}
    if not rankings:
        raise WeedlensError("These photos have no boxes to score against; see `weedlens data check`.")
    draws = _resamples(np.arange(len(outcomes)) if groups is None else np.asarray(groups))
    resampled = np.array([[r.average_precision(0, draw) for draw in draws] for r in rankings.values()])
    rows = [
        _class_scores(name, ranking, threshold, spread)
        for (name, ranking), spread in zip(rankings.items(), resampled, strict=True)
    ]
    means = {
        measure: float(np.mean([getattr(row, measure) for row in rows]))
        for measure in ("precision", "recall", "f1", "map50", "map50_95")
    }
    is_weed = np.array([plant.role == "weed" for plant in classes])
    true = np.array([is_weed[outcome.example.class_ids].sum() for outcome in outcomes])
    found = np.array([is_weed[o.found.class_ids[o.found.confidence >= threshold]].sum() for o in outcomes])
    of_crops = confusion(outcomes, len(classes), threshold)[:-1][~is_weed]
    return Scores(
        **means,
        boxes=sum(row.boxes for row in rows),
        map50_interval=_interval(np.ma.masked_invalid(resampled).mean(0).filled(np.nan)),
        photos=len(outcomes),
        threshold=threshold,
        classes=tuple(rows),
        weeds_per_photo=true.mean(),
        count_error=np.abs(found - true).mean(),
        count_bias=(found - true).mean(),
        crop_called_weed=of_crops[:, :-1][:, is_weed].sum() / of_crops.sum() if of_crops.any() else None,
        unfamiliar=float(np.mean([outcome.unfamiliar for outcome in outcomes])),
    )


def confusion(outcomes: Sequence[Outcome], classes: int, threshold: float) -> NDArray[np.int64]:
    """Rows are true classes and columns found ones; the last of each is "nothing"."""
    counts = np.zeros((classes + 1, classes + 1), np.int64)
    for outcome in outcomes:
        example, shown = outcome.example, outcome.found.confidence >= threshold
        matches = match(outcome.found.xyxy[shown], None, example.xyxy_unit, None)
        np.add.at(counts, (np.append(example.class_ids, classes)[matches], outcome.found.class_ids[shown]), 1)
        np.add.at(counts[:, -1], np.delete(example.class_ids, matches[matches >= 0]), 1)
    return counts


def _class_scores(name: str, ranking: Ranking, threshold: float, resampled: Floats) -> ClassScores:
    precision, recall, f1 = ranking.at(threshold)
    by_level = [ranking.average_precision(level) for level in range(len(IOU_LEVELS))]
    return ClassScores(
        name=name,
        boxes=int(ranking.truths.sum()),
        precision=precision,
        recall=recall,
        f1=f1,
        map50=by_level[0],
        map50_95=float(np.mean(by_level)),
        map50_interval=_interval(resampled),
    )


def _resamples(groups: NDArray[np.integer]) -> Floats:
    """How often each photo is drawn in each resample."""
    names, group_of = np.unique(groups, return_inverse=True)
    draws = np.random.default_rng(0).multinomial(len(names), np.ones(len(names)) / len(names), RESAMPLES)
    return draws[:, group_of].astype(np.float64)


def _interval(resampled: Floats) -> tuple[float, float]:
    low, high = np.nanpercentile(resampled, [2.5, 97.5])
    return float(low), float(high)
