"""A visit's tables as CSV, and its stops as GeoJSON."""

import io
import json
from collections.abc import Iterator, Sequence

from weedlens.survey.answers import Answers
from weedlens.survey.review import Review
from weedlens.survey.tables import (
    DETECTION_COLUMNS,
    PHOTO_COLUMNS,
    SUMMARY_COLUMNS,
    Row,
    Table,
    detection_row,
    summary_row,
    to_places,
)
from weedlens.survey.trial import Trial


def csv_tables(answers: Answers) -> dict[str, str]:
    """Each file's name and text. The first three begin with the columns of `weedlens detect`."""
    refused: list[Row] = [
        {"photo": name, "status": "refused", "message": message, "unfamiliar": False}
        for name, message in answers.refusals.items()
    ]
    photos: list[Row] = [*(photo_row(answers, review) for review in answers.reviews), *refused]
    tables = {
        "summary.csv": _text(SUMMARY_COLUMNS, list(_summary_rows(answers))),
        "photos.csv": _text(PHOTO_COLUMNS, photos),
        "detections.csv": _text(DETECTION_COLUMNS, list(_plant_rows(answers, rejected=False))),
        "rejected.csv": _text(DETECTION_COLUMNS, list(_plant_rows(answers, rejected=True))),
        "changes.csv": _text(("photo", "time", "reviewer", "change"), list(_change_rows(answers))),
    }
    if trial := answers.trial:
        tables["plots.csv"] = _text((), plot_rows(trial))
        tables["treatments.csv"] = _text(("treatment",), treatment_rows(trial))
    return tables


def geojson(answers: Answers) -> str:
    """A point for each photo that counts and has a position."""
    features = [
        {
            "type": "Feature",
            "geometry": {"type": "Point", "coordinates": position[::-1]},
            "properties": photo_row(answers, review),
        }
        for review in answers.included
        if (position := answers.position(review))
    ]
    return json.dumps({"type": "FeatureCollection", "features": features}, indent=1)


def blank_trial_table(answers: Answers) -> str:
    columns = ("photo", "plot", "block", "treatment", "latitude", "longitude")
    return "\ufeff" + _text(columns, [{"photo": review.photo.name} for review in answers.reviews])


def photo_row(answers: Answers, review: Review) -> Row:
    photo, said, area_m2 = review.photo, review.corrections, review.area_m2
    latitude, longitude = answers.position(review) or (None, None)
    weeds = None if review.stop.blind else review.weeds
    row = answers.matching.rows.get(photo.name) if answers.matching else None
    return {
        "photo": photo.name,
        "status": "ok",
        "message": f"Looks like {photo.duplicate_of}." if photo.duplicate_of else "",
        "weeds": weeds,
        "green_cover_pct": to_places(review.green_cover_pct, 2),
        "unfamiliar": review.unfamiliar,
        "latitude": to_places(latitude, 7),
        "longitude": to_places(longitude, 7),
        "width": photo.size_wh[0],
        "height": photo.size_wh[1],
        "view": review.result.view if review.result else None,
        "area_m2": to_places(area_m2, 6),
        "weeds_per_m2": to_places(weeds / area_m2, 4) if weeds is not None and area_m2 else None,
        "checked": review.checked,
        "checked_by": said.checked,
        "left_out": said.left_out,
        "taken": photo.taken,
        "note": said.note,
        **({"block": row.block, "plot": row.plot, "treatment": row.treatment} if row else {}),
        **{f"count_{c.name}": review.stop.count([c.name]) for c in answers.settings.all_classes},
    }


def plot_rows(trial: Trial) -> list[Row]:
    return [
        {
            "block": plot.block,
            "plot": plot.plot,
            "treatment": plot.treatment,
            "label": plot.plant.name,
            "unit": plot.plant.unit,
            "photos": plot.photos,
            "checked_photos": plot.checked,
            "unfamiliar_unchecked": plot.unfamiliar,
            "plants": plot.plants if plot.photos else None,
            _level(trial): to_places(plot.level, 4),
            "green_cover_pct": to_places(plot.green_cover_pct, 2),
        }
        for plot in trial.plots
    ]


def treatment_rows(trial: Trial) -> list[Row]:
    return [
        {
            "treatment": treatment.treatment,
            "label": treatment.plant.name,
            "unit": treatment.plant.unit,
            "plots": treatment.plots,
            "unfamiliar_unchecked": treatment.unfamiliar,
            _level(trial): to_places(treatment.level, 4),
            "standard_error": to_places(treatment.standard_error, 4),
            "control_pct": to_places(treatment.control_pct, 2),
        }
        for treatment in trial.treatments
    ]


def _level(trial: Trial) -> str:
    return "per_m2" if trial.scaled else "per_photo"


def _summary_rows(answers: Answers) -> Iterator[Row]:
    for species in answers.species:
        yield {
            **summary_row(species),
            "photos_with_scale": species.stops_with_scale,
            "checked_photos": species.checked,
            "checked_plants": species.checked_plants,
            "model_plants": answers.model_counts.get(species.plant.name),
            "threshold_per_m2": answers.settings.thresholds.get(species.plant.name),
            "verdict": answers.verdict(species),
        }


def _plant_rows(answers: Answers, rejected: bool) -> Iterator[Row]:
    roles = {plant.name: plant.role for plant in answers.settings.all_classes}
    for review in answers.included:
        plants = [plant for plant in review.plants if (plant.status == "rejected") == rejected]
        for plant, inside in zip(plants, review.in_frame([p.xyxy for p in plants]), strict=True):
            origin = plant.origin
            confidence = origin.confidence if origin else None
            yield {
                **detection_row(review.photo.name, plant.label, roles[plant.label], confidence, plant.xyxy),
                "in_frame": inside,
                "status": plant.status,
                "reviewer": plant.by,
                "model": origin.model if origin else None,
                "model_label": origin.label if origin else None,
                **{
                    f"model_{c}": v
                    for c, v in zip(DETECTION_COLUMNS[4:], origin.xyxy if origin else (), strict=False)
                },
            }


def _change_rows(answers: Answers) -> Iterator[Row]:
    changes = [(change, review.photo.name) for review in answers.reviews for change in review.history]
    for change, photo in sorted(changes, key=lambda pair: pair[0].id):
        yield {"photo": photo, "time": change.at, "reviewer": change.reviewer, "change": change.summary}


def _text(first_columns: Sequence[str], rows: Sequence[Row]) -> str:
    columns = dict.fromkeys([*first_columns, *(column for row in rows for column in row)])
    Table(text := io.StringIO(newline=""), list(columns)).add(rows)
    return text.getvalue()
