"""Precision-recall curves and average precision, as COCO defines them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from weedlens.evaluation.outcomes import Outcome

RECALL_LEVELS = np.linspace(0, 1, 101)

Floats = NDArray[np.floating]


@dataclass(frozen=True, eq=False)
class Ranking:
    """One class's predictions over all photos, most confident first."""

    confidence: Floats
    hits: NDArray[np.bool_]  # (predictions, IoU levels)
    photo_ids: NDArray[np.int64]
    truths: NDArray[np.int64]  # true boxes in each photo

    @classmethod
    def of(cls, outcomes: Sequence[Outcome], class_id: int) -> "Ranking":
        own = np.concatenate([outcome.found.class_ids for outcome in outcomes]) == class_id
        confidence = np.concatenate([outcome.found.confidence for outcome in outcomes])
        rows = np.flatnonzero(own)[np.argsort(-confidence[own], kind="stable")]
        return cls(
            confidence[rows],
            np.concatenate([outcome.hits for outcome in outcomes])[rows],
            np.repeat(np.arange(len(outcomes)), [len(outcome.hits) for outcome in outcomes])[rows],
            np.array([(outcome.example.class_ids == class_id).sum() for outcome in outcomes]),
        )

    def precision_curve(self, level: int = 0, photo_weights: Floats | None = None) -> Floats:
        """The best precision at or beyond each of `RECALL_LEVELS`; NaN if there is nothing to find."""
        weights = np.ones(len(self.truths)) if photo_weights is None else photo_weights
        if not (truths := weights @ self.truths):
            return np.full(len(RECALL_LEVELS), np.nan)
        counted = weights[self.photo_ids]
        right = (counted * self.hits[:, level]).cumsum()
        precision = np.append(right / np.maximum(counted.cumsum(), 1e-9), 0)
        best_beyond = np.maximum.accumulate(precision[::-1])[::-1]
        return np.asarray(best_beyond[np.searchsorted(right / truths, RECALL_LEVELS)])

    def average_precision(self, level: int = 0, photo_weights: Floats | None = None) -> float:
        return float(self.precision_curve(level, photo_weights).mean())

    def at(self, threshold: float) -> tuple[float, float, float]:
        """Precision, recall and F1 at IoU 0.5 of the predictions from `threshold` up."""
        shown = self.confidence >= threshold
        right, truths = int(self.hits[shown, 0].sum()), int(self.truths.sum())
        return right / max(shown.sum(), 1), right / max(truths, 1), 2 * right / max(shown.sum() + truths, 1)
