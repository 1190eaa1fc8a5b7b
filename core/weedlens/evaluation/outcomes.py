"""What a detector made of each labelled photo."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from weedlens.datasets.dataset import Dataset, Example
from weedlens.datasets.labels import class_id_of
from weedlens.detection.decoding import Found
from weedlens.detection.detector import Detector
from weedlens.detection.plants import Plants
from weedlens.errors import WeedlensError
from weedlens.evaluation.matching import match
from weedlens.models.description import PlantClass
from weedlens.parallel import in_parallel

IOU_LEVELS = np.linspace(0.5, 0.95, 10)
SCORING_CONFIDENCE = 0.001


@dataclass(frozen=True, eq=False)
class Outcome:
    """`found` has boxes as fractions of the photo, like the example's, and the same class ids."""

    example: Example
    found: Found
    unfamiliar: bool = False

    @classmethod
    def of(cls, example: Example, plants: Plants) -> "Outcome":
        xyxy_unit = np.asarray(plants.xyxy / np.tile(plants.size_wh, 2), np.float32)
        return cls(example, Found(xyxy_unit, plants.confidence, plants.class_ids), plants.unfamiliar)

    @cached_property
    def hits(self) -> NDArray[np.bool_]:
        """(predictions, IoU levels)."""
        found, example = self.found, self.example
        columns = [
            match(found.xyxy, found.class_ids, example.xyxy_unit, example.class_ids, level) >= 0
            for level in IOU_LEVELS
        ]
        return np.column_stack(columns)

    def mistakes(self, threshold: float) -> int:
        """Misses and false alarms."""
        shown = self.found.confidence >= threshold
        return int(shown.sum() + len(self.example.class_ids) - 2 * self.hits[shown, 0].sum())


def examples_for(dataset: Dataset, split: str, classes: Sequence[PlantClass]) -> list[Example]:
    """A split's examples with their class ids changed to the model's, going by name."""
    if not dataset.splits.get(split):
        present = ", ".join(name for name, examples in dataset.splits.items() if examples)
        raise WeedlensError(f"{dataset.name} has no {split!r} photos; its splits are: {present}.")
    known = [plant.name for plant in classes]
    matches = (class_id_of(name, known) for name in dataset.classes)
    ids = np.array([-1 if class_id is None else class_id for class_id in matches], np.int64)
    used = np.unique(np.concatenate([example.class_ids for example in dataset.splits[split]]))
    if unknown := [dataset.classes[class_id] for class_id in used if ids[class_id] < 0]:
        raise WeedlensError(
            f"{dataset.name} has boxes of {', '.join(unknown)}, but for this crop the model knows "
            f"{', '.join(known)}; pick another crop, or rename the classes."
        )
    return [Example(e.path, e.xyxy_unit, ids[e.class_ids]) for e in dataset.splits[split]]


def run_detector(detector: Detector, dataset: Dataset, split: str) -> list[Outcome]:
    """Detect as a user would, but down to a confidence that traces the whole precision-recall curve."""

    def outcome(example: Example) -> Outcome:
        return Outcome.of(example, detector.detect(example.path, confidence=SCORING_CONFIDENCE, shared=True))

    return list(in_parallel(outcome, examples_for(dataset, split, detector.crop.classes)))
