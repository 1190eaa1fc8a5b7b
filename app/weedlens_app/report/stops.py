"""The stops on a map. Nothing is interpolated between them."""

import math
from dataclasses import dataclass

from weedlens.survey.answers import Answers
from weedlens.survey.species import class_groups, rounded

METRES_PER_DEGREE = 111_195


@dataclass(frozen=True)
class Dot:
    """`level` is None where nothing was counted; `share` is of the highest level."""

    name: str
    latitude: float
    longitude: float
    east_m: float
    north_m: float
    level: float | None
    share: float
    checked: bool

    @property
    def diameter_px(self) -> float:
        return 9 + 21 * math.sqrt(self.share)


@dataclass(frozen=True)
class StopMap:
    """Metres run from the south-west corner of the stops."""

    label: str
    unit: str
    dots: list[Dot]
    unplaced: list[str]

    def describe(self, dot: Dot) -> str:
        return "not counted" if dot.level is None else f"{rounded(dot.level)} {self.unit}"

    @property
    def highest(self) -> float:
        return max((dot.level or 0 for dot in self.dots), default=0)

    @property
    def span_m(self) -> tuple[float, float]:
        return max(dot.east_m for dot in self.dots), max(dot.north_m for dot in self.dots)


def stop_map(answers: Answers, label: str) -> StopMap:
    plant, labels = next(
        group for group in class_groups(answers.settings.all_classes) if group[0].name == label
    )
    placed = [(review, where) for review in answers.included if (where := answers.position(review))]
    unplaced = [review.photo.name for review in answers.included if not answers.position(review)]
    scaled = any(review.area_m2 for review, _ in placed)
    levels, easts = [], []
    for review, (latitude, longitude) in placed:
        count, ground = review.stop.count(labels), review.area_m2 if scaled else 1
        levels.append(count / ground if count is not None and ground else None)
        degrees = (longitude - placed[0][1][1] + 180) % 360 - 180
        easts.append(degrees * METRES_PER_DEGREE * math.cos(math.radians(latitude)))
    south, west = min((where[0] for _, where in placed), default=0), min(easts, default=0)
    highest = max(filter(None, levels), default=1)
    dots = [
        Dot(
            r.photo.name,
            *where,
            east - west,
            (where[0] - south) * METRES_PER_DEGREE,
            level,
            (level or 0) / highest,
            r.checked,
        )
        for (r, where), east, level in zip(placed, easts, levels, strict=True)
    ]
    return StopMap(label, f"{plant.unit} per {'m²' if scaled else 'photo'}", dots, unplaced)
