"""What the viewer may ask. Each question carries all the controls, so no order of arrival can confuse it."""

from typing import Annotated, Any, Literal

from pydantic import Field

from weedlens.detection.framing import View
from weedlens.heatmaps.choices import DEFAULT_LAYER, DEFAULT_METHOD
from weedlens.models.description import Frozen
from weedlens.photos.occlusion import OcclusionKind

MOST_MODELS = 3
LOWEST_CONFIDENCE, HIGHEST_CONFIDENCE = 0.05, 0.95

Json = dict[str, Any]
Pixel = Annotated[float, Field(ge=-1e6, le=1e6)]
Box = tuple[Pixel, Pixel, Pixel, Pixel]


class Edit(Frozen):
    """The stress on the photo. Occluders go on the `picked` boxes, or without them on every plant."""

    brightness: Annotated[float, Field(ge=0.1, le=2)] = 1
    occlusion: Annotated[float, Field(ge=0, le=1)] = 0
    kind: OcclusionKind = "blocks"
    seed: Annotated[int, Field(ge=0, le=999_999)] = 0
    picked: Annotated[tuple[Box, ...], Field(max_length=200)] | None = None

    @property
    def untouched(self) -> bool:
        return self.brightness == 1 and (self.occlusion == 0 or self.picked == ())


class Question(Frozen):
    """`photo` is the id that opening it gave. `occluders` names those that the viewer already has."""

    photo: str
    crop: str
    models: Annotated[tuple[str, ...], Field(min_length=1, max_length=MOST_MODELS)]
    view: View = "auto"
    sensitivity: Annotated[float, Field(ge=0, le=100)] = 50
    hidden: frozenset[str] = frozenset()
    show: Literal["plants", "disagreement", "labels"] = "plants"
    edit: Edit = Edit()
    occluders: str = ""

    def confidence(self, recommended: float) -> float:
        """The middle of the sensitivity scale is each model's own recommended threshold."""
        lowest, highest = min(LOWEST_CONFIDENCE, recommended), max(HIGHEST_CONFIDENCE, recommended)
        end = lowest if self.sensitivity > 50 else highest
        return recommended + (end - recommended) * abs(self.sensitivity - 50) / 50


class HeatQuestion(Question):
    """The target is the plant at `plant`, else the class `label`, else all plants that are shown.

    With `attention`, the model's own map of that name takes the heatmap's place.
    """

    plant: Box | None = None
    label: str | None = None
    method: str = DEFAULT_METHOD
    layer: str = DEFAULT_LAYER
    attention: str | None = None
    strip: Literal["none", "depth", "attention"] = "none"
