"""Plants per m², with an interval that comes from the spread between stops."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

NORMAL_97_5 = 1.959964


@dataclass(frozen=True)
class Density:
    """`low` and `high` bound a 95% interval. One stop has no spread, and so no interval."""

    per_m2: float
    low: float | None = None
    high: float | None = None


def estimate_density(counts: Sequence[int], areas_m2: Sequence[float]) -> Density | None:
    """All plants over all ground, with a gamma interval that leans upward as patchy counts do.

    The total is treated as a Poisson count of patches, whose size is the observed variance over the mean.
    """
    plants, areas, stops = np.array(counts, float), np.array(areas_m2, float), len(counts)
    if not stops:
        return None
    total, ground = float(plants.sum()), float(areas.sum())
    if stops == 1:
        return Density(total / ground)
    from scipy.special import gammaincinv, stdtrit  # Slow to import, and only needed with a scale.

    squares = (plants - total / ground * areas) ** 2
    if squares.sum() < 1e-9:  # No spread to measure, as in a clean field, so assume that of chance.
        patch = 1.0
    else:
        # A variance that rests on a few stops is itself unsure (Satterthwaite), so t widens further.
        kurtosis = stops * (squares**2).sum() / squares.sum() ** 2
        freedom = min(stops - 1, 2 * stops / max(kurtosis - 1, 1e-9))
        variance = squares.sum() * stops / (stops - 1)
        patch = variance / total * (stdtrit(freedom, 0.975) / NORMAL_97_5) ** 2
    low = gammaincinv(total / patch, 0.025) if total else 0
    high = gammaincinv(total / patch + 1, 0.975)
    return Density(total / ground, float(low * patch / ground), float(high * patch / ground))
