"""How much of a difference in mAP50 is chance: that of the seeds, and that of the scored photos."""

import itertools
import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import stats

from weedlens.training.ablation.study import Result

LEVEL = 0.95


class Estimate(NamedTuple):
    """A value and half of its 95% interval, which one seed a row cannot give."""

    value: float
    margin: float | None

    @property
    def beyond_noise(self) -> bool:
        return self.margin is not None and abs(self.value) > self.margin


class Comparison(NamedTuple):
    means: dict[str, Estimate]
    gains: dict[tuple[str, str], Estimate]  # of a later row over an earlier, keyed (later, earlier)
    seed_spread: float | None  # standard deviation


def compare(results: Mapping[str, Sequence[Result]]) -> Comparison:
    """The seeds' variance is pooled over the rows, and the photos' is a jackknife, paired for a gain.

    The gains' intervals are Tukey's: they hold for all pairs of rows at once.
    """
    values = {title: np.array([r.scores.map50 for r in runs]) for title, runs in results.items()}
    left_out = {title: np.mean([r.left_out for r in runs], 0) for title, runs in results.items()}
    freedom = sum(len(row) - 1 for row in values.values())
    variance = sum(len(row) * row.var() for row in values.values()) / max(freedom, 1)

    def estimate(
        value: float, per_run: float, jackknife: NDArray[np.floating], reach: Sequence[float]
    ) -> Estimate:
        errors = np.sqrt([variance * per_run, (len(jackknife) - 1) * jackknife.var()])
        return Estimate(float(value), math.hypot(*errors * reach) if freedom else None)

    alone, together = (_reach(rows, max(freedom, 1)) for rows in (2, max(len(values), 2)))
    means = {
        title: estimate(row.mean(), 1 / len(row), left_out[title], alone) for title, row in values.items()
    }
    gains = {
        (b, a): estimate(
            values[b].mean() - values[a].mean(),
            1 / len(values[a]) + 1 / len(values[b]),
            left_out[b] - left_out[a],
            together,
        )
        for a, b in itertools.combinations(values, 2)
    }
    return Comparison(means, gains, math.sqrt(variance) if freedom else None)


def _reach(rows: int, freedom: int) -> list[float]:
    """Standard errors to an interval's end, for the seeds and for the photos. Two rows give Student's t."""
    return [stats.studentized_range.ppf(LEVEL, rows, n) / math.sqrt(2) for n in (freedom, math.inf)]
