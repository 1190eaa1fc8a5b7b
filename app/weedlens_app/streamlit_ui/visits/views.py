"""A visit's photos as the viewer gets them."""

from typing import Any

import cv2
import numpy as np

from weedlens.photos.pixels import fit
from weedlens.photos.reader import read_photo
from weedlens.survey.cover import WORKING_PX, green_mask, working_copy
from weedlens.survey.doubts import doubtful_first, doubts
from weedlens.survey.history import last_undoable
from weedlens.survey.pictures import jpeg
from weedlens.survey.review import Review
from weedlens_app.colours import class_colours
from weedlens_app.report.wording import SCALE_KINDS, area_text

SCREEN_PX, ZOOMED_PX = 2000, 8192
SHOWN_CHANGES = 40
NOT_GREEN_BGRA = (60, 10, 50, 225)


def cards(reviews: list[Review]) -> list[dict[str, Any]]:
    """The doubtful first. A photo whose twin was left out is a duplicate no longer."""
    gone = {review.photo.name for review in reviews if review.corrections.left_out}
    return [
        card(review) | ({"duplicateOf": None} if review.photo.duplicate_of in gone else {})
        for review in doubtful_first(reviews)
    ]


def card(review: Review) -> dict[str, Any]:
    """What the gallery shows."""
    return {
        "id": review.id,
        "name": review.photo.name,
        "weeds": None if review.stop.blind else review.weeds,
        "doubts": list(doubts(review)),
        "duplicateOf": review.photo.duplicate_of,
        "checkedBy": review.corrections.checked,
        "leftOut": review.corrections.left_out,
        "note": review.corrections.note,
    }


def sheet(review: Review, reviewer: str) -> dict[str, Any]:
    """What the editor shows."""
    settings, own_scale = review.settings, review.corrections.scale
    colours, model_counts, counts = class_colours(settings.all_classes), review.model_counts, review.counts
    known = {plant.name for plant in settings.model.classes} if settings.model and review.result else set()
    inside = review.in_frame([plant.xyxy for plant in review.plants])
    undoable = last_undoable(review.history, reviewer)
    return {
        **card(review),
        "size": review.photo.size_wh,
        "revision": review.revision,
        "waiting": settings.model is not None and review.result is None,
        "classes": [
            {
                **plant.model_dump(),
                "colour": colours[plant.name],
                "count": counts[plant.name],
                "modelCount": model_counts[plant.name] if plant.name in known else None,
            }
            for plant in settings.all_classes
        ],
        "plants": [
            {**plant._asdict(), "origin": plant.origin and plant.origin.model_dump(), "inside": counted}
            for plant, counted in zip(review.plants, inside, strict=True)
        ],
        "model": [suggestion.model_dump() for suggestion in review.suggestions(settings.threshold).values()],
        "frame": review.frame,
        "ownFrame": review.corrections.frame is not None,
        "scale": own_scale and own_scale.model_dump(),
        "scaleKinds": SCALE_KINDS,
        "ground": f"{area_text(review)} · {review.green_cover_pct:.0f}% green",
        "undo": undoable and undoable.summary,
        "history": [
            c.model_dump(include={"reviewer", "at", "summary"}) for c in review.history[-SHOWN_CHANGES:]
        ],
    }


def picture(data: bytes, longest_px: int) -> bytes:
    """Upright, in a format that any browser shows, and without the camera's metadata."""
    rgb = read_photo(data, longest_px=longest_px).rgb
    return jpeg(fit(rgb, longest_px) if max(rgb.shape[:2]) > 1.1 * longest_px else rgb)


def cover_overlay(data: bytes) -> bytes:
    """A PNG that hides all that does not count as green."""
    mask = green_mask(working_copy(read_photo(data, longest_px=WORKING_PX).rgb))
    return cv2.imencode(".png", np.array([NOT_GREEN_BGRA, (0, 0, 0, 0)], np.uint8)[mask.astype(int)])[
        1
    ].tobytes()
