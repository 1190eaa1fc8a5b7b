"""Sentences and tables about a visit."""

from weedlens.survey.answers import Answers
from weedlens.survey.labels import safe_stem
from weedlens.survey.records import VisitSettings
from weedlens.survey.review import Review
from weedlens.survey.scale import ScaleKind
from weedlens.survey.species import counted, rounded
from weedlens.survey.trial import Trial

SCALE_KINDS: dict[ScaleKind, str] = {
    "frame": "Area of the frame, m²",
    "area": "Ground in the whole photo, m²",
    "side": "Ground along its longer side, m",
    "height": "Camera height above ground, m",
}
METHOD = (
    "Density is all plants over all ground photographed. Its 95% interval comes from the spread between "
    "photos, and leaves out the detector's own error. Green cover is the share of pixels that are green, "
    "crop and weeds together (Patrignani and Ochsner, 2015). weedlens gives no herbicide or dose advice."
)
TRIAL_METHOD = (
    "The plot is the replicate, and a treatment is the mean of its plots. "
    "Control is 100 × (1 − treated / untreated), and is undefined where the untreated check has none."
)

Rows = list[dict[str, str]]


def title(settings: VisitSettings) -> str:
    return settings.field or "Unnamed field"


def subtitle(settings: VisitSettings) -> str:
    date = f"{settings.date.day} {settings.date:%B %Y}"
    return " · ".join(filter(None, [date, settings.crop, settings.observer]))


def file_stem(settings: VisitSettings) -> str:
    return f"{safe_stem(settings.field, 'visit')}-{settings.date}"


def area_text(review: Review) -> str:
    if review.area_m2 is None:
        return "No scale, so no density"
    return f"{rounded(review.area_m2)} m² {'in the frame' if review.frame else 'in the photo'}"


def basis(answers: Answers) -> str:
    """What the figures rest on."""
    photos = counted(len(answers.included), "photo")
    text = (
        f"{photos}, all checked"
        if answers.checked == len(answers.included)
        else f"{photos}, {answers.checked:,} checked"
    )
    if ground := sum(review.area_m2 or 0 for review in answers.included):
        text += f" · {rounded(ground)} m² of ground"
    if answers.green_cover_pct is not None:
        text += f" · {answers.green_cover_pct:.0f}% green cover"
    return text


def settings_rows(answers: Answers) -> dict[str, str]:
    settings, model, scale = answers.settings, answers.settings.model, answers.settings.scale
    framed = sum(review.frame is not None for review in answers.included)
    own = sum(review.corrections.scale is not None for review in answers.included)
    reviewers = sorted({change.reviewer for review in answers.reviews for change in review.history})
    lens = (
        f", {scale.view_deg:g}° across the diagonal"
        if scale and scale.view_deg and scale.kind == "height"
        else ""
    )
    rows = {
        "Model": f"{model.title} for {model.crop} (weights {model.fingerprint[:12]})" if model else "none",
        "Confidence threshold": f"{settings.threshold:.2f}" if model else "",
        "View": model.view if model else "",
        "Scale": f"{SCALE_KINDS[scale.kind]}: {scale.value:g}{lens}" if scale else "",
        "Frame": f"{settings.frame_m2:g} m², in {counted(framed, 'photo')}" if framed else "",
        "Own scale": counted(own, "photo") if own else "",
        "Photos used": "checked ones only" if answers.checked_only else "checked and unchecked",
        "Reviewers": ", ".join(reviewers),
    }
    return {name: value for name, value in rows.items() if value}


def treatment_table(trial: Trial, label: str) -> Rows:
    def control(name: str, value: float | None) -> str:
        if trial.untreated is None:
            return "–"
        return "check" if name == trial.untreated else "undefined" if value is None else f"{value:.1f}%"

    return [
        {
            "Treatment": row.treatment,
            "Plots": str(row.plots),
            _level_heading(trial, row.plant.unit): _figure(row.level),
            "Standard error": _figure(row.standard_error),
            **({"Control": control(row.treatment, row.control_pct)} if row.plant.role == "weed" else {}),
        }
        for row in trial.treatments
        if row.plant.name == label
    ]


def plot_table(trial: Trial, label: str) -> Rows:
    return [
        {
            "Plot": plot.plot,
            **({"Block": plot.block} if plot.block else {}),
            "Treatment": plot.treatment,
            "Photos (checked)": f"{plot.photos} ({plot.checked})",
            "Count": f"{plot.plants:,}" if plot.photos else "–",
            _level_heading(trial, plot.plant.unit): _figure(plot.level),
            "Green cover": f"{plot.green_cover_pct:.0f}%",
        }
        for plot in trial.plots
        if plot.plant.name == label
    ]


def stop_table(answers: Answers) -> Rows:
    return [
        {
            "Photo": review.photo.name,
            "Weeds": "–" if review.weeds is None or review.stop.blind else f"{review.weeds:,}",
            "Ground, m²": _figure(review.area_m2),
            "Green cover": f"{review.green_cover_pct:.0f}%",
            "Checked by": review.corrections.checked
            or ("nobody; unfamiliar" if review.unfamiliar else "nobody"),
            "Note": review.corrections.note,
        }
        for review in answers.included
    ]


def _level_heading(trial: Trial, unit: str) -> str:
    return f"{unit.capitalize()} per {'m²' if trial.scaled else 'photo'}"


def _figure(value: float | None) -> str:
    return "–" if value is None else rounded(value)
