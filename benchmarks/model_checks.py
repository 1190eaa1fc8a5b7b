"""Measurements of a model that need more than its own labelled photos."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from weedlens import Detector
from weedlens.parallel import in_parallel
from weedlens.photos.photo import Rgb
from weedlens.photos.pixels import fit

PHONE_PX = 3464  # the side of a square 12 MP photo


def unfamiliar_share(detector: Detector, photos: Sequence[Rgb]) -> float:
    return float(
        np.mean([plants.unfamiliar for plants in in_parallel(partial(detector.detect, shared=True), photos)])
    )


def pasted_counts(detector: Detector, parts: Sequence[Rgb], across: int) -> tuple[int, int]:
    """The count in one frame pasted together from `parts`, and the sum of their own counts."""
    frame = np.vstack([np.hstack(parts[row : row + across]) for row in range(0, len(parts), across)])
    return len(detector.detect(frame)), sum(len(detector.detect(part)) for part in parts)


def enlarged_counts(detector: Detector, photos: Sequence[Rgb]) -> tuple[int, int]:
    """The total count in the photos enlarged to 12 MP, and in the photos as they are."""
    return (
        sum(len(detector.detect(fit(rgb, PHONE_PX))) for rgb in photos),
        sum(len(detector.detect(rgb)) for rgb in photos),
    )
