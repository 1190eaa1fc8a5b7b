"""One photo as it stands: the model's suggestions with people's corrections laid over them."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from typing import Literal, NamedTuple

import numpy as np

from weedlens.boxes import centres, iou
from weedlens.survey.cover import GRID_CELLS, cover_pct_inside
from weedlens.survey.history import Change, corrections_from, values_after
from weedlens.survey.records import (
    Correction,
    Corrections,
    PhotoRecord,
    Result,
    Suggestion,
    VisitSettings,
    Xyxy,
)
from weedlens.survey.scale import Frame, inside
from weedlens.survey.species import Stop

SAME_PLANT_IOU = 0.5

Status = Literal["suggested", "accepted", "changed", "added", "rejected"]


class Plant(NamedTuple):
    """`origin` is what the model said, if it said anything; `by` is who last spoke of the plant."""

    key: str
    xyxy: Xyxy
    label: str
    status: Status
    origin: Suggestion | None
    by: str | None = None


@dataclass(frozen=True, eq=False)
class Review:
    """`result` is None until the visit's model has seen the photo."""

    id: int
    photo: PhotoRecord
    settings: VisitSettings
    result: Result | None
    history: tuple[Change, ...]
    cover_grid: bytes

    @cached_property
    def corrections(self) -> Corrections:
        return corrections_from(values_after(self.history))

    @property
    def sound(self) -> bool:
        """Whether the stored parts fit together."""
        labels = {plant.label for plant in self.corrections.plants.values()}
        labels.update(self.result.labels if self.result else ())
        known = {plant.name for plant in self.settings.all_classes}
        return labels <= known and len(self.cover_grid) == GRID_CELLS**2

    @property
    def revision(self) -> int:
        return self.history[-1].id if self.history else 0

    @property
    def checked(self) -> bool:
        return self.corrections.checked is not None

    @property
    def unfamiliar(self) -> bool:
        return self.result is not None and self.result.unfamiliar

    def suggestions(self, confidence: float) -> dict[str, Suggestion]:
        """The model's own result at a threshold, untouched by corrections."""
        if (result := self.result) is None or (model := self.settings.model) is None:
            return {}
        rows = enumerate(zip(result.xyxy, result.labels, result.confidence, strict=True))
        return {
            f"{model.key}/{index}": Suggestion(xyxy=xyxy, label=label, confidence=sureness, model=model.title)
            for index, (xyxy, label, sureness) in rows
            if sureness >= confidence
        }

    def unanswered(self, suggestions: dict[str, Suggestion]) -> dict[str, Suggestion]:
        """Without those of plants that a person has dealt with, under this model or an earlier one."""
        corrected = self.corrections.plants
        own = f"{self.settings.model.key}/" if self.settings.model else ""
        free = {key: suggestion for key, suggestion in suggestions.items() if key not in corrected}
        others = [correction for key, correction in corrected.items() if not key.startswith(own)]
        if not free or not others:
            return free
        keys, boxes = list(free), np.array([suggestion.xyxy for suggestion in free.values()])
        overlap = np.maximum(
            iou(np.array([other.xyxy for other in others]), boxes),
            iou(np.array([(other.origin or other).xyxy for other in others]), boxes),
        )
        while overlap.max() >= SAME_PLANT_IOU:  # One correction answers one suggestion, closest first.
            row, column = np.unravel_index(overlap.argmax(), overlap.shape)
            overlap[row], overlap[:, column] = 0, 0
            del free[keys[column]]
        return free

    @cached_property
    def plants(self) -> list[Plant]:
        """With the rejected ones. A checked photo takes no further suggestions."""
        plants = [
            Plant(key, said.xyxy, said.label, _status(said), said.origin, said.by)
            for key, said in self.corrections.plants.items()
        ]
        waiting = {} if self.checked else self.unanswered(self.suggestions(self.settings.threshold))
        return plants + [Plant(key, s.xyxy, s.label, "suggested", s) for key, s in waiting.items()]

    @property
    def kept(self) -> list[Plant]:
        return [plant for plant in self.plants if plant.status != "rejected"]

    @property
    def frame(self) -> Frame | None:
        return self.corrections.frame or self.settings.frame

    def in_frame(self, xyxy: list[Xyxy]) -> list[bool]:
        """A plant counts if its centre is inside the frame, or if there is no frame."""
        if self.frame is None or not xyxy:
            return [True] * len(xyxy)
        return inside(self.frame, centres(np.array(xyxy)) / self.photo.size_wh).tolist()

    @property
    def area_m2(self) -> float | None:
        own = self.corrections.scale
        of_frame = own is not None and own.kind == "frame"
        if self.frame:
            return own.value if own and of_frame else self.settings.frame_m2
        scale = own if own and not of_frame else self.settings.scale
        return scale.photo_m2(self.photo.size_wh, self.photo.focal_length_35mm) if scale else None

    @property
    def green_cover_pct(self) -> float:
        if self.frame:
            return cover_pct_inside(self.cover_grid, np.array(self.frame))
        return self.photo.green_cover_pct

    @property
    def counted(self) -> list[Plant]:
        return list(compress(kept := self.kept, self.in_frame([plant.xyxy for plant in kept])))

    @cached_property
    def counts(self) -> Counter[str]:
        return Counter(plant.label for plant in self.counted)

    @cached_property
    def stop(self) -> Stop:
        """An unchecked photo speaks only for the classes that the model looked for."""
        model = self.settings.model if self.result else None
        sought = self.settings.all_classes if self.checked else model.classes if model else ()
        return Stop(
            {c.name: self.counts[c.name] for c in sought}, self.area_m2, self.checked, self.unfamiliar
        )

    @property
    def model_counts(self) -> Counter[str]:
        found = self.suggestions(self.settings.threshold).values()
        return Counter(compress((one.label for one in found), self.in_frame([one.xyxy for one in found])))

    @property
    def weeds(self) -> int | None:
        """None if neither a model nor a person has been through the photo."""
        if self.result is None and not self.checked:
            return None
        return sum(self.counts[plant.name] for plant in self.settings.all_classes if plant.role == "weed")


def _status(said: Correction) -> Status:
    if not said.kept:
        return "rejected"
    if said.origin is None:
        return "added"
    return "accepted" if (said.xyxy, said.label) == (said.origin.xyxy, said.origin.label) else "changed"
