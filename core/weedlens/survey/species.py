"""From counts at each stop to the answer for each species."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from weedlens.models.description import PlantClass
from weedlens.survey.density import Density, estimate_density

ALL_WEEDS = "all weeds"

Verdict = Literal["above", "below", "too uncertain"]


@dataclass(frozen=True)
class Stop:
    """One photo. `counts` holds only the classes that a model or a person looked for."""

    counts: Mapping[str, int]
    area_m2: float | None = None
    checked: bool = False
    unfamiliar: bool = False

    @property
    def doubtful(self) -> bool:
        return self.unfamiliar and not self.checked

    @property
    def blind(self) -> bool:
        """A model that finds nothing in a photo that it does not know has not shown clean ground."""
        return self.doubtful and not any(self.counts.values())

    def count(self, labels: Sequence[str]) -> int | None:
        """The plants of these classes, or None if this stop says nothing about any of them."""
        counts = [self.counts[label] for label in labels if label in self.counts]
        return sum(counts) if counts and not self.blind else None


@dataclass(frozen=True)
class Species:
    """What the stops say of one class. `left_out` stops are in no figure; `doubtful` ones are in all.

    For a group, `partial` stops were searched for only some of its classes, so the figures may be too low.
    """

    plant: PlantClass
    plants: int
    density: Density | None
    stops: int
    stops_with_scale: int
    infested: int
    checked: int
    checked_plants: int
    doubtful: int
    left_out: int
    partial: int

    def verdict(self, threshold_per_m2: float) -> Verdict | None:
        """Where the field stands against a threshold; None without a density."""
        if (density := self.density) is None:
            return None
        if threshold_per_m2 == 0 and self.checked_plants:
            return "above"
        if density.low is None or density.high is None or self.doubtful or self.left_out:
            return "too uncertain"
        if density.low > threshold_per_m2:
            return "above"
        return "below" if density.high < threshold_per_m2 and not self.partial else "too uncertain"


def class_groups(classes: Sequence[PlantClass]) -> list[tuple[PlantClass, list[str]]]:
    """Each class with its own label, after all weeds together if there are several kinds."""
    weeds = [plant for plant in classes if plant.role == "weed"]
    groups = [(plant, [plant.name]) for plant in sorted(classes, key=lambda plant: plant.role != "weed")]
    if len(weeds) > 1:
        unit = " or ".join(dict.fromkeys(plant.unit for plant in weeds))
        groups.insert(0, (PlantClass(name=ALL_WEEDS, role="weed", unit=unit), [w.name for w in weeds]))
    return groups


def summarise(stops: Sequence[Stop], plant: PlantClass, labels: Sequence[str] = ()) -> Species:
    """The figures of a class, or of the group of `labels` that it stands for."""
    counted = [(stop, count) for stop in stops if (count := stop.count(labels or [plant.name])) is not None]
    scaled = [(count, stop.area_m2) for stop, count in counted if stop.area_m2]
    return Species(
        plant,
        plants=sum(count for _, count in counted),
        density=estimate_density([count for count, _ in scaled], [area for _, area in scaled]),
        stops=len(counted),
        stops_with_scale=len(scaled),
        infested=sum(count > 0 for _, count in counted),
        checked=sum(stop.checked for stop, _ in counted),
        checked_plants=sum(count for stop, count in counted if stop.checked),
        doubtful=sum(stop.doubtful for stop, _ in counted),
        left_out=sum(stop.blind for stop in stops),
        partial=sum(not stop.counts.keys() >= set(labels) for stop, _ in counted),
    )


def unfamiliar_note(doubtful: int, left_out: int) -> str:
    """What every total must say of unfamiliar photos that nobody has checked."""
    notes = []
    if doubtful:
        notes.append(
            f"The figures include the model's unchecked counts in {counted(doubtful, 'unfamiliar photo')}."
        )
    if left_out:
        notes.append(
            f"The figures leave out {counted(left_out, 'unfamiliar photo')} in which the model found nothing."
        )
    return " ".join(notes)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def rounded(value: float) -> str:
    """Three figures, without an exponent."""
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.{1 if abs(value) >= 10 else 2}f}"
