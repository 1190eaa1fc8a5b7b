"""The CSV tables that `weedlens detect` and a visit have in common."""

import csv
from collections.abc import Iterable, Mapping, Sequence
from typing import TextIO

from weedlens.survey.species import Species, unfamiliar_note

Row = Mapping[str, str | float | bool | None]

DETECTION_COLUMNS = ("photo", "label", "role", "confidence", "x1", "y1", "x2", "y2")
PHOTO_COLUMNS = (
    *("photo", "status", "message", "weeds", "green_cover_pct", "unfamiliar", "latitude", "longitude"),
    *("width", "height", "view", "area_m2"),
)
SUMMARY_COLUMNS = (
    *("label", "role", "plants", "per_m2", "per_m2_low", "per_m2_high"),
    *("unit", "photos", "photos_with_any", "unfamiliar_counted", "unfamiliar_left_out", "note"),
)
FORMULA_STARTS = ("=", "+", "-", "@")


class Table:
    """Writes rows as they come. Text that a spreadsheet would run as a formula stays text."""

    def __init__(self, file: TextIO, columns: Sequence[str]) -> None:
        self._writer = csv.DictWriter(file, columns)
        self._writer.writerow({column: _cell("", column) for column in columns})

    def add(self, rows: Iterable[Row]) -> None:
        for row in rows:
            self._writer.writerow({column: _cell(column, value) for column, value in row.items()})


def detection_row(photo: str, label: str, role: str, confidence: float | None, xyxy: Iterable[float]) -> Row:
    corners = {name: round(float(value), 1) for name, value in zip(DETECTION_COLUMNS[4:], xyxy, strict=True)}
    return {"photo": photo, "label": label, "role": role, "confidence": to_places(confidence, 4), **corners}


def summary_row(species: Species) -> Row:
    density = species.density
    return {
        "label": species.plant.name,
        "role": species.plant.role,
        "plants": species.plants,
        "per_m2": to_places(density.per_m2, 6) if density else None,
        "per_m2_low": to_places(density.low, 6) if density else None,
        "per_m2_high": to_places(density.high, 6) if density else None,
        "unit": species.plant.unit,
        "photos": species.stops,
        "photos_with_any": species.infested,
        "unfamiliar_counted": species.doubtful,
        "unfamiliar_left_out": species.left_out,
        "note": unfamiliar_note(species.doubtful, species.left_out),
    }


def to_places(value: float | None, places: int) -> float | None:
    return None if value is None else round(float(value), places)


def _cell(column: str, value: str | float | bool | None) -> str | float | None:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, str) and (value.lstrip().startswith(FORMULA_STARTS) or value[:1] in ("\t", "\r")):
        return ("./" if column == "photo" else "'") + value
    return value
