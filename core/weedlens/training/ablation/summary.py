"""A table's results so far, beside the paper's, in rows and in words."""

from dataclasses import dataclass
from operator import attrgetter
from statistics import fmean

from weedlens.training.ablation.noise import Comparison, Estimate, compare
from weedlens.training.ablation.study import Result, Study
from weedlens.training.ablation.tables import Row, Table

# Our column and the paper's: the result's attribute, the factor to the paper's unit, and its decimals.
MEASURES = {
    "precision": ("scores.precision", 100, 1),
    "recall": ("scores.recall", 100, 1),
    "f1": ("scores.f1", 100, 1),
    "map50": ("scores.map50", 100, 1),
    "map50_95": ("scores.map50_95", 100, 1),
    "millions": ("size.parameters", 1e-6, 2),
    "gflops": ("size.gflops", 1, 1),
}
HEADINGS = {"map50_95": "mAP50-95", "f1": "F1", "millions": "Params (M)", "gflops": "GFLOPs"}


@dataclass(frozen=True)
class Summary:
    """`results` holds the finished runs of each row that has any."""

    table: Table
    study: Study
    results: dict[str, list[Result]]
    comparison: Comparison

    @classmethod
    def of(cls, table: Table, study: Study) -> "Summary":
        found = [(run.title, result) for run in study.runs(table) if (result := study.result(run))]
        by_row = {row.title: [result for title, result in found if title == row.title] for row in table.rows}
        results = {title: runs for title, runs in by_row.items() if runs}
        return cls(table, study, results, compare(results))

    def gain(self, row: Row) -> Estimate | None:
        """In mAP50, over the first row."""
        return self.comparison.gains.get((row.title, self.table.rows[0].title))

    def quoted_gain(self, row: Row) -> float | None:
        """In points of mAP50, over the first row."""
        first = self.table.rows[0]
        return (
            row.quoted.map50 - first.quoted.map50
            if row != first and row.quoted.map50 and first.quoted.map50
            else None
        )

    def records(self) -> list[dict[str, str | float | None]]:
        """Every figure, in the papers' units."""
        records = []
        for row in self.table.rows:
            mean, gain = self.comparison.means.get(row.title), self.gain(row)
            records.append(
                {
                    "row": row.title.replace("+", "plus"),  # A spreadsheet would take it for a formula.
                    "seeds": len(self.results.get(row.title, ())),
                    **{measure: self._mean(row, measure) for measure in MEASURES},
                    "map50_margin": _points(mean and mean.margin),
                    "gain": _points(gain and gain.value),
                    "gain_margin": _points(gain and gain.margin),
                    **{f"paper_{measure}": getattr(row.quoted, measure) for measure in MEASURES},
                }
            )
        return records

    def rows(self) -> list[dict[str, str]]:
        """For reading: the paper's figure follows ours in brackets."""
        return [
            {
                "Row": row.title,
                "Seeds": str(len(self.results.get(row.title, ()))) if row.variant else "quoted",
                "mAP50": _beside(_shown(self.comparison.means.get(row.title), ""), row.quoted.map50, ".1f"),
                "Gain": _beside(_shown(self.gain(row), "+"), self.quoted_gain(row), "+.1f"),
                **{heading: self._cell(row, measure) for measure, heading in HEADINGS.items()},
            }
            for row in self.table.rows
        ]

    def conditions(self) -> str:
        study, recipe = self.study, self.study.recipe
        budget = f"{recipe.minutes:g} minutes" if recipe.minutes else f"{recipe.epochs:g} epochs"
        hardware = sorted({result.hardware for runs in self.results.values() for result in runs})
        return (
            f"{study.dataset.name} at {study.input_size} px, from scratch, {budget} a run on "
            f"{len(study.dataset.splits['train'])} photos ({'; '.join(hardware) or 'not begun'}), scored on "
            f"{len(study.dataset.splits[study.split])} {study.split} photos. Scores are in percent, ± is "
            "a 95% interval over seeds and photos, and the gain is over the first row. Our sizes are fused, "
            "at 640 px. In brackets is the paper's figure, from one run on its own photos."
        )

    def verdict(self) -> str:
        """Which differences are more than noise."""
        planned = len(list(self.study.runs(self.table)))
        done, (_, gains, spread) = sum(map(len, self.results.values())), self.comparison
        sentences = [f"Only {done} of {planned} runs have ended."] if done < planned else []
        if spread is None:
            return " ".join(
                [*sentences, "With one seed a row, no difference can be told from noise; use two or more."]
            )
        sentences.append(f"From seed to seed, mAP50 has a standard deviation of {100 * spread:.1f} points.")
        real = [
            f"“{pair[gain.value < 0]}” beats “{pair[gain.value > 0]}” "
            f"by {_shown(gain._replace(value=abs(gain.value)), '')}"
            for pair, gain in gains.items()
            if gain.beyond_noise
        ]
        if real:
            rest = " Every other difference is within the noise." if len(real) < len(gains) else ""
            sentences.append(f"Beyond the noise: {'; '.join(real)}.{rest}")
        elif gains:
            least = 100 * min(gain.margin or 0 for gain in gains.values())
            sentences.append(f"Every difference is within the noise, which is {least:.1f} points or more.")
        return " ".join(sentences)

    def _mean(self, row: Row, measure: str) -> float | None:
        attribute, factor, _ = MEASURES[measure]
        runs = self.results.get(row.title)
        return round(factor * fmean(map(attrgetter(attribute), runs)), 6) if runs else None

    def _cell(self, row: Row, measure: str) -> str:
        mean, form = self._mean(row, measure), f".{MEASURES[measure][2]}f"
        return _beside("" if mean is None else format(mean, form), getattr(row.quoted, measure), form)


def _points(fraction: float | None) -> float | None:
    return None if fraction is None else round(100 * fraction, 4)


def _shown(estimate: Estimate | None, sign: str) -> str:
    if estimate is None:
        return ""
    margin = "" if estimate.margin is None else f" ± {100 * estimate.margin:.1f}"
    return f"{100 * estimate.value:{sign}.1f}{margin}"


def _beside(ours: str, quoted: float | None, form: str) -> str:
    return ours if quoted is None else f"{ours} ({quoted:{form}})".lstrip()
