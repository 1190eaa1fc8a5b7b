"""HTML for a visit: the species cards, and the whole report, which needs no script and no network."""

import base64
import math
from datetime import datetime
from functools import cache
from importlib.metadata import version
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from weedlens.parallel import in_parallel
from weedlens.photos.pixels import fit
from weedlens.photos.reader import read_photo
from weedlens.survey.answers import Answers
from weedlens.survey.pictures import jpeg
from weedlens.survey.review import Review
from weedlens.survey.species import rounded
from weedlens.survey.visit import Visit
from weedlens_app.colours import class_colours
from weedlens_app.report import wording
from weedlens_app.report.stops import stop_map

PICTURE_PX = 720
USUAL_PICTURES = 24
ALL_WEEDS_COLOUR = "#e8853a"


def part(name: str, *arguments: Any) -> str:
    """One macro of parts.html, with the styles that it needs. Users' text is escaped."""
    parts = _templates().get_template("parts.html").module
    return str(parts.styles() + getattr(parts, name)(*arguments))  # type: ignore[attr-defined]


def colour_of(answers: Answers, label: str) -> str:
    return class_colours(answers.settings.all_classes).get(label, ALL_WEEDS_COLOUR)


def report_html(visit: Visit, answers: Answers, pictures: int = USUAL_PICTURES) -> str:
    """With the `pictures` photos that have notes or the most weeds."""
    chosen = sorted(answers.included, key=lambda r: (not r.corrections.note, -(r.weeds or 0)))[:pictures]
    labels = [species.plant.name for species in answers.species]
    weeds = [species.plant.name for species in answers.species if species.plant.role == "weed"]
    return (
        _templates()
        .get_template("report.html")
        .render(
            answers=answers,
            labels=labels,
            colours=class_colours(answers.settings.all_classes),
            maps=[stop_map(answers, label) for label in weeds or labels],
            pictures=list(
                zip(chosen, in_parallel(lambda review: _picture(visit, review), chosen), strict=True)
            ),
            made=f"weedlens {version('weedlens')} on {datetime.now():%Y-%m-%d %H:%M}",
        )
    )


def _picture(visit: Visit, review: Review) -> str:
    rgb = fit(read_photo(visit.original(review), longest_px=PICTURE_PX).rgb, PICTURE_PX)
    return base64.b64encode(jpeg(rgb, 75)).decode()


def _round_length(at_most: float) -> float:
    """For a scale bar: 1, 2 or 5 times a power of ten."""
    power = 10.0 ** math.floor(math.log10(at_most))
    return max(step * power for step in (1, 2, 5) if step * power <= at_most * 1.001)


@cache
def _templates() -> Environment:
    loader = PackageLoader("weedlens_app.report", ".")
    environment = Environment(loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    environment.filters["rounded"] = rounded
    environment.globals |= {"wording": wording, "colour_of": colour_of, "round_length": _round_length}
    return environment
