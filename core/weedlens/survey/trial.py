"""A herbicide trial: plots, treatments and % control. The plot is the replicate."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean, stdev

from weedlens.models.description import PlantClass
from weedlens.survey.records import TrialRow
from weedlens.survey.review import Review
from weedlens.survey.species import class_groups, summarise
from weedlens.survey.trial_table import folded

_UNTREATED = re.compile(r"(un|non-? ?)treated( check| control)?|(weedy )?(check|control)|utc|none|nil")


@dataclass(frozen=True)
class Plot:
    """One class in one plot. `level` is its density, or its count a photo in a trial with no scale."""

    block: str
    plot: str
    treatment: str
    plant: PlantClass
    photos: int
    checked: int
    unfamiliar: int
    plants: int
    level: float | None
    green_cover_pct: float


@dataclass(frozen=True)
class Treatment:
    """One class under one treatment: the mean of its plots, each weighing the same."""

    treatment: str
    plant: PlantClass
    plots: int
    unfamiliar: int
    level: float | None
    standard_error: float | None
    control_pct: float | None


@dataclass(frozen=True)
class Trial:
    plots: list[Plot]
    treatments: list[Treatment]
    untreated: str | None
    scaled: bool


def analyse_trial(
    reviews: Sequence[Review],
    rows: Mapping[str, TrialRow],
    classes: Sequence[PlantClass],
    untreated: str | None = None,
) -> Trial | None:
    """`rows` is by photo name. `untreated` defaults to the one treatment that is named like a check."""
    by_plot: defaultdict[tuple[str, str, str], list[Review]] = defaultdict(list)
    for review in reviews:
        if (row := rows.get(review.photo.name)) and row.plot:
            by_plot[row.block, row.plot, row.treatment].append(review)
    if not by_plot:
        return None
    scaled = any(review.area_m2 for photos in by_plot.values() for review in photos)
    ordered = sorted(by_plot, key=lambda place: [_natural(part) for part in place])
    plots = [
        _plot(place, by_plot[place], *group, scaled) for group in class_groups(classes) for place in ordered
    ]
    names = sorted({treatment for _, _, treatment in by_plot if treatment}, key=_natural)
    untreated = untreated if untreated in names else guess_untreated(names)
    names.sort(key=lambda name: name != untreated)
    treatments = [
        _treatment(name, plant, [plot for plot in plots if plot.plant == plant], untreated)
        for plant, _ in class_groups(classes)
        for name in names
    ]
    return Trial(plots, treatments, untreated, scaled)


def guess_untreated(treatments: Iterable[str]) -> str | None:
    checks = [name for name in treatments if _UNTREATED.fullmatch(folded(name))]
    return checks[0] if len(checks) == 1 else None


def control_pct(treated: float | None, untreated: float | None) -> float | None:
    """Undefined where the untreated check has no weeds."""
    return 100 * (1 - treated / untreated) if treated is not None and untreated else None


def _plot(
    place: tuple[str, str, str], reviews: list[Review], plant: PlantClass, labels: list[str], scaled: bool
) -> Plot:
    species = summarise([review.stop for review in reviews], plant, labels)
    per_photo = species.plants / species.stops if species.stops else None
    return Plot(
        *place,
        plant,
        species.stops,
        species.checked,
        species.doubtful + species.left_out,
        species.plants,
        (species.density.per_m2 if species.density else None) if scaled else per_photo,
        fmean(review.green_cover_pct for review in reviews),
    )


def _treatment(name: str, plant: PlantClass, plots: list[Plot], untreated: str | None) -> Treatment:
    levels, checks = (
        [plot.level for plot in plots if plot.treatment == treatment and plot.level is not None]
        for treatment in (name, untreated)
    )
    level = fmean(levels) if levels else None
    return Treatment(
        name,
        plant,
        len(levels),
        sum(plot.unfamiliar for plot in plots if plot.treatment == name),
        level,
        stdev(levels) / len(levels) ** 0.5 if len(levels) > 1 else None,
        control_pct(level, fmean(checks)) if checks and plant.role == "weed" else None,
    )


def _natural(text: str) -> list[str]:
    """Plot 9 before plot 10."""
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", text.casefold())]
