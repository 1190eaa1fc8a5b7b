"""What a detector found in one photo."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from weedlens.detection.framing import Framing
from weedlens.models.description import PlantClass

UNFAMILIAR = (
    "This photo is unlike those that the model learnt for this crop, so do not trust its counts. "
    "Pick another crop, or review your photos and fine-tune the model on them."
)


@dataclass(frozen=True, eq=False, repr=False)
class Plants:
    """Parallel arrays, most confident first. Boxes are in pixels of the upright, full-size photo."""

    xyxy: NDArray[np.float32]
    confidence: NDArray[np.float32]
    class_ids: NDArray[np.int64]
    classes: tuple[PlantClass, ...]
    size_wh: tuple[int, int]
    framing: Framing
    unfamiliar: bool = False

    def __post_init__(self) -> None:
        shapes = (self.xyxy.shape, self.confidence.shape, self.class_ids.shape)
        if shapes != ((len(self), 4), (len(self),), (len(self),)):
            raise ValueError(f"Boxes, confidences and classes must be parallel, but got {shapes}.")

    def __len__(self) -> int:
        return len(self.confidence)

    def __repr__(self) -> str:
        warning = f" {UNFAMILIAR}" if self.unfamiliar else ""
        return f"<Plants {self.counts}, {self.view} view.{warning}>"

    @property
    def labels(self) -> list[str]:
        return [self.classes[class_id].name for class_id in self.class_ids]

    @property
    def roles(self) -> list[str]:
        return [self.classes[class_id].role for class_id in self.class_ids]

    @property
    def counts(self) -> dict[str, int]:
        """Boxes by class, with the classes that have none."""
        counts = np.bincount(self.class_ids, minlength=len(self.classes))
        return {plant.name: int(count) for plant, count in zip(self.classes, counts, strict=True)}

    @property
    def weeds(self) -> int:
        return self.roles.count("weed")

    @property
    def view(self) -> str:
        """The view that was used: "close-up" or "wide"."""
        return self.framing.view

    @property
    def warning(self) -> str:
        """What to tell the user about an unfamiliar photo; empty for a familiar one."""
        return UNFAMILIAR if self.unfamiliar else ""

    def select(self, rows: NDArray[Any] | slice) -> "Plants":
        return replace(
            self, xyxy=self.xyxy[rows], confidence=self.confidence[rows], class_ids=self.class_ids[rows]
        )

    def above(self, confidence: float) -> "Plants":
        """The plants that a detection at this higher threshold would give."""
        return self.select(self.confidence >= confidence)
