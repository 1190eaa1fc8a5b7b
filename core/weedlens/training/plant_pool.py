"""Picking labelled plants so that the rare kinds are seen often enough."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from weedlens.boxes import area, intersection
from weedlens.datasets.dataset import Example


class PlantPool:
    """Every class is as likely as any other, and within one, large plants are likelier than small."""

    def __init__(self, examples: Sequence[Example], only_alone: bool = False) -> None:
        places = np.array([(i, box) for i, e in enumerate(examples) for box in range(len(e.class_ids))])
        class_ids = np.concatenate([example.class_ids for example in examples])
        weights = np.concatenate([area(example.xyxy_unit) ** 0.25 for example in examples])
        if only_alone:
            weights *= np.concatenate([_stand_alone(example.xyxy_unit) for example in examples])
        self._classes = [
            (places[class_ids == class_id], weights[class_ids == class_id].cumsum(dtype=np.float64))
            for class_id in np.unique(class_ids[weights > 0])
        ]

    def __bool__(self) -> bool:
        return bool(self._classes)

    def pick(self, rng: np.random.Generator) -> tuple[int, int]:
        """A photo's number, and a box's number in it."""
        places, totals = self._classes[rng.integers(len(self._classes))]
        photo, box = places[totals.searchsorted(rng.random() * totals[-1], side="right")]
        return int(photo), int(box)


def _stand_alone(xyxy_unit: NDArray[np.float32]) -> NDArray[np.bool_]:
    """Whether each box is whole and mostly clear of the others, so that it can be cut out."""
    shared = intersection(xyxy_unit, xyxy_unit).sum(1) - area(xyxy_unit)
    whole = ((xyxy_unit > 0.003) & (xyxy_unit < 0.997)).all(1)
    return np.asarray(whole & (shared < 0.25 * area(xyxy_unit)))
