"""The scores and stress curves that the models carry in their files."""

from collections.abc import Sequence
from contextlib import suppress

from pydantic import ValidationError

from weedlens.evaluation.scoring import Scores
from weedlens.evaluation.stress import Stress
from weedlens.survey.species import counted
from weedlens_app.lab.questions import Json
from weedlens_app.score_figures import count_summary, interval, score_rows, stress_figure
from weedlens_app.settings import ListedModel

SPLITS = {"test": "that it never saw", "val": "from its validation set"}
COLUMNS = ("Class", "mAP50 (95%)", "Precision", "Recall")  # as many as fit on a card
STRESS_TITLES = {"brightness": "In dim light and glare", "occlusion": "With part of each plant hidden"}


def score_sheet(models: Sequence[ListedModel], crop: str) -> Json:
    cards, stresses = [], {}
    for model in models:
        if crop in model.crops:
            stored = model.description.crop(crop).scores
            cards.append({"title": model.title, **_card(stored)})
            with suppress(KeyError, ValidationError):
                stresses[model.title] = Stress.model_validate(stored["stress"])
    charts = []
    for edit in ("brightness", "occlusion") if stresses else ():
        figure = stress_figure(stresses, edit).update_layout(template=None, height=None).to_plotly_json()
        charts.append({"title": STRESS_TITLES[edit], "figure": figure})
    return {"cards": cards, "charts": charts}


def _card(stored: Json) -> Json:
    for split, kind in SPLITS.items():
        with suppress(KeyError, ValidationError):
            scores = Scores.model_validate(stored[split])
            photos = counted(scores.photos, "photo")
            return {
                "map50": f"{scores.map50:.2f}",
                "note": f"mAP50 ({interval(scores, scores.photos)}) on {photos} {kind}",
                "rows": [{column: row[column] for column in COLUMNS} for row in score_rows(scores)],
                "counts": count_summary(scores),
            }
    return {"note": "This model file carries no scores. Measure it with the command weedlens evaluate."}
