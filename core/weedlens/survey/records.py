"""What a visit stores. Everything is checked as it is read, since a visit may come from anyone."""

import datetime
from typing import Annotated, Self

from pydantic import Field, StringConstraints, model_validator

from weedlens.detection.framing import View
from weedlens.models.description import Frozen, PlantClass
from weedlens.survey.scale import Fraction, Frame, Positive, Scale

LOWEST_CONFIDENCE = 0.05  # Results are kept down to here, so that the threshold can move afterwards.
LONGEST_NOTE = 2000

Name = Annotated[str, StringConstraints(strip_whitespace=True, max_length=200)]
Note = Annotated[str, StringConstraints(max_length=LONGEST_NOTE)]
Latitude = Annotated[float, Field(ge=-90, le=90)]
Longitude = Annotated[float, Field(ge=-180, le=180)]
Side = Annotated[int, Field(ge=1, le=1_000_000)]
Pixel = Annotated[float, Field(ge=0, le=1_000_000)]
Xyxy = tuple[Pixel, Pixel, Pixel, Pixel]


class ModelChoice(Frozen):
    """The model that makes suggestions. `title` is looked up among the server's models, never as a path."""

    title: str
    fingerprint: str
    crop: str
    classes: tuple[PlantClass, ...]
    threshold: Fraction
    view: View = "auto"

    @property
    def key(self) -> str:
        """The same for choices that give the same results."""
        return f"{self.fingerprint}/{self.crop}/{self.view}"


class VisitSettings(Frozen):
    """`classes` are those that people added or used; `confidence` None is the model's own threshold."""

    field: Name = ""
    date: datetime.date = Field(default_factory=datetime.date.today)
    crop: Name = ""
    observer: Name = ""
    model: ModelChoice | None = None
    confidence: Annotated[float, Field(ge=LOWEST_CONFIDENCE, le=1)] | None = None
    classes: tuple[PlantClass, ...] = ()
    scale: Scale | None = None
    frame: Frame | None = None
    frame_m2: Positive = 0.25
    thresholds: dict[str, Annotated[float, Field(ge=0)]] = Field(default_factory=dict)
    untreated: str | None = None

    @property
    def all_classes(self) -> tuple[PlantClass, ...]:
        by_name = {plant.name: plant for plant in self.model.classes} if self.model else {}
        return tuple((by_name | {plant.name: plant for plant in self.classes}).values())

    @property
    def threshold(self) -> float:
        return self.confidence or (self.model.threshold if self.model else 1)


class PhotoRecord(Frozen):
    """What was measured when the photo came in. `blur` runs from 0, sharp, to 1."""

    name: Annotated[str, StringConstraints(min_length=1, max_length=4096)]
    sha256: str
    size_wh: tuple[Side, Side]
    green_cover_pct: Annotated[float, Field(ge=0, le=100)]
    blur: Fraction = 0
    latitude: Latitude | None = None
    longitude: Longitude | None = None
    taken: str | None = None
    focal_length_35mm: Positive | None = None
    duplicate_of: str | None = None


class Result(Frozen):
    """One model's boxes in one photo, most confident first, and how far a second model disagrees."""

    xyxy: tuple[Xyxy, ...] = ()
    confidence: tuple[Fraction, ...] = ()
    labels: tuple[str, ...] = ()
    view: str = "close-up"
    canvas_px: Side = 640
    unfamiliar: bool = False
    disagreement: Fraction | None = None

    @model_validator(mode="after")
    def _parallel(self) -> Self:
        if not len(self.xyxy) == len(self.confidence) == len(self.labels):
            raise ValueError("boxes, confidences and labels must be parallel")
        return self


class Suggestion(Frozen):
    """What a model said of one plant."""

    xyxy: Xyxy
    label: str
    confidence: Fraction
    model: str


class Correction(Frozen):
    """What a person said of one plant. It stands by itself, whatever becomes of the model."""

    xyxy: Xyxy
    label: str
    kept: bool = True
    by: str
    origin: Suggestion | None = None


class Corrections(Frozen):
    """All that people have said of one photo. `checked` is the name of whoever did."""

    plants: dict[str, Correction] = Field(default_factory=dict)
    checked: str | None = None
    note: Note = ""
    frame: Frame | None = None
    scale: Scale | None = None
    left_out: bool = False


class TrialRow(Frozen):
    """One line of the user's table. It may give coordinates only."""

    line: int
    photo: str
    plot: str = ""
    block: str = ""
    treatment: str = ""
    latitude: Latitude | None = None
    longitude: Longitude | None = None
