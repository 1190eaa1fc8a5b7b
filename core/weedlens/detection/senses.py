"""What a tile's signature tells: how much ground it shows, and whether it is of the known kind."""

from dataclasses import dataclass, fields

import numpy as np
from numpy.typing import NDArray

from weedlens.models.model_file import Arrays

Floats = NDArray[np.floating]
LEAST_WIDE_BREADTH = 1.7


@dataclass(frozen=True, eq=False)
class Senses:
    """Two linear read-outs, fitted for each crop when a model is finished."""

    breadth_weights: Floats  # (features + 1,), giving log2 of the breadth
    centre: Floats  # (features,)
    spread: Floats  # (features,)
    directions: Floats  # (features, k): the main ways in which the crop's own photos differ
    discounts: Floats  # (k,): the share of a step along each direction that is ordinary
    limit: Floats  # (), the greatest strangeness that is still familiar
    wide_from: Floats  # (), the least breadth that is not an ordinary close-up of smaller plants

    def breadth(self, signatures: Floats) -> float:
        """How many times smaller than in training the plants of these tiles look."""
        log2 = signatures @ self.breadth_weights[:-1] + self.breadth_weights[-1]
        return float(2 ** np.mean(log2).clip(-3, 5))

    def strangeness(self, signatures: Floats) -> Floats:
        """Each signature's Mahalanobis distance from the training photos'."""
        offsets = (signatures - self.centre) / self.spread
        squared = (offsets**2).sum(1) - (offsets @ self.directions) ** 2 @ self.discounts
        return np.asarray(np.sqrt(squared.clip(0) / offsets.shape[1]))

    def unfamiliar(self, signatures: Floats) -> bool:
        return bool(np.median(self.strangeness(signatures)) > self.limit)

    def arrays(self, crop: str) -> Arrays:
        return {f"senses/{crop}/{part.name}": getattr(self, part.name) for part in fields(self)}

    @classmethod
    def stored(cls, derived: Arrays, crop: str) -> "Senses | None":
        """None for a model that was finished without photos, such as an imported one."""
        names = [f"senses/{crop}/{part.name}" for part in fields(cls)]
        return cls(*(derived[name] for name in names)) if all(n in derived for n in names) else None
