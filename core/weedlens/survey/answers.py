"""All that a visit says, worked out once for the page, the report and the tables."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean

from weedlens.survey.records import VisitSettings
from weedlens.survey.review import Review
from weedlens.survey.species import Species, Verdict, class_groups, counted, summarise, unfamiliar_note
from weedlens.survey.trial import Trial, analyse_trial
from weedlens.survey.trial_matching import Matching, match_rows
from weedlens.survey.visit import Visit


@dataclass(frozen=True, eq=False)
class Answers:
    """A visit at one moment. With `checked_only`, the figures rest on checked photos alone."""

    settings: VisitSettings
    reviews: list[Review]
    refusals: dict[str, str]
    matching: Matching | None
    checked_only: bool = False

    @classmethod
    def of(cls, visit: Visit, checked_only: bool = False) -> "Answers":
        reviews, rows = visit.reviews(), visit.trial()
        matching = match_rows(rows, [review.photo.name for review in reviews]) if rows else None
        settings = reviews[0].settings if reviews else visit.settings()
        return cls(settings, reviews, visit.refusals(), matching, checked_only)

    @cached_property
    def included(self) -> list[Review]:
        """The photos that the figures may use."""
        return [
            review
            for review in self.reviews
            if not review.corrections.left_out and (review.checked or not self.checked_only)
        ]

    @cached_property
    def species(self) -> list[Species]:
        stops = [review.stop for review in self.included]
        return [summarise(stops, *group) for group in class_groups(self.settings.all_classes)]

    @cached_property
    def model_counts(self) -> dict[str, int]:
        """What the model alone counts in the same photos, for the classes that it knows."""
        counts = sum((review.model_counts for review in self.included), Counter[str]())
        known = {plant.name for plant in self.settings.model.classes} if self.settings.model else set()
        groups = class_groups(self.settings.all_classes)
        return {p.name: sum(counts[name] for name in labels) for p, labels in groups if known >= set(labels)}

    def verdict(self, species: Species) -> Verdict | None:
        threshold = self.settings.thresholds.get(species.plant.name)
        return None if threshold is None else species.verdict(threshold)

    @property
    def checked(self) -> int:
        return sum(review.checked for review in self.included)

    @cached_property
    def green_cover_pct(self) -> float | None:
        return fmean(review.green_cover_pct for review in self.included) if self.included else None

    @cached_property
    def trial(self) -> Trial | None:
        rows = self.matching.rows if self.matching else {}
        return analyse_trial(self.included, rows, self.settings.all_classes, self.settings.untreated)

    def position(self, review: Review) -> tuple[float, float] | None:
        """Latitude and longitude: the table's, which the user chose, before the camera's."""
        row = self.matching.rows.get(review.photo.name) if self.matching else None
        for source in (row, review.photo):
            if source and source.latitude is not None and source.longitude is not None:
                return source.latitude, source.longitude
        return None

    @cached_property
    def duplicates(self) -> list[Review]:
        """Of each set of copies, all but one: that which is in the table, else checked, else first."""
        copies: defaultdict[str, list[Review]] = defaultdict(list)
        for review in self.included:
            copies[review.photo.duplicate_of or review.photo.name].append(review)
        listed = self.matching.rows if self.matching else {}
        ranked = (
            sorted(same, key=lambda r: (r.photo.name not in listed, not r.checked))
            for same in copies.values()
        )
        return [review for same in ranked for review in same[1:]]

    @cached_property
    def cautions(self) -> list[str]:
        """What a reader must know before trusting the figures."""
        included, stops = self.included, [review.stop for review in self.included]
        unseen = sum(review.weeds is None for review in included)
        unchecked = len(included) - self.checked - unseen
        unscaled = sum(review.area_m2 is None for review in included)
        blind = sum(stop.blind for stop in stops)
        left_out = sum(review.corrections.left_out for review in self.reviews)
        sought = {plant.name for plant in self.settings.model.classes} if self.settings.model else set()
        by_hand = ", ".join(plant.name for plant in self.settings.all_classes if plant.name not in sought)
        cautions = [
            (True, unfamiliar_note(sum(stop.doubtful for stop in stops) - blind, blind)),
            (unchecked, f"Nobody has checked the model's counts in {counted(unchecked, 'photo')}."),
            (
                unchecked and by_hand,
                f"The model does not look for {by_hand}, so only the checked photos count for that.",
            ),
            (
                unseen,
                f"The counts leave out {counted(unseen, 'photo')} that no model or person has been through.",
            ),
            (unscaled, f"The densities leave out {counted(unscaled, 'photo')} with no scale."),
            (self.duplicates, f"The figures count {counted(len(self.duplicates), 'duplicate photo')}."),
            (left_out, f"A reviewer left {counted(left_out, 'photo')} out of all figures."),
        ]
        return [text for applies, text in cautions if applies and text]

    @property
    def trial_cautions(self) -> list[str]:
        if (trial := self.trial) is None or self.matching is None:
            return []
        rows, strays = self.matching.rows, self.matching.strays
        plotless = sum(r.photo.name not in rows or not rows[r.photo.name].plot for r in self.included)
        cautions = [
            (
                strays,
                f"The figures leave out {counted(len(strays), 'unmatched row')} of the table.",
            ),
            (plotless, f"The figures leave out {counted(plotless, 'photo')} with no plot."),
            (trial.treatments and not trial.untreated, "No treatment is set as the untreated check."),
            (
                not trial.scaled,
                "With no scale, these are counts a photo: fair only if all show equal ground.",
            ),
        ]
        return [text for applies, text in cautions if applies]
