"""Heatmaps of the photo as it is shown, stress included."""

import threading
from collections.abc import Mapping
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

import numpy as np

from weedlens.detection.detector import Detector
from weedlens.detection.plants import Plants
from weedlens.evaluation.matching import match
from weedlens.heatmaps import colouring
from weedlens.heatmaps.choices import LAYER_NOTES, NO_HEAT
from weedlens.photos.pixels import fitted_size, resize
from weedlens_app.lab.bench import Bench, Occluders, Recent
from weedlens_app.lab.comparing import SAME_PLANT_IOU
from weedlens_app.lab.looking import Sight, sights
from weedlens_app.lab.pictures import data_url
from weedlens_app.lab.questions import MOST_MODELS, HeatQuestion, Json

if TYPE_CHECKING:
    from weedlens.heatmaps.explaining import Explanation

KEPT_VISITORS = 2  # A kept forward pass is far larger than all else that a visitor holds.
MAP_PX, THUMBNAIL_PX = (768, 2048), 300


class Heat:
    """Keeps the forward passes of the last visitors who asked, and only while their photos are open."""

    def __init__(self) -> None:
        self._kept: WeakKeyDictionary[Bench, Recent] = WeakKeyDictionary()
        self._lock = threading.Lock()

    def answer(self, bench: Bench, detectors: Mapping[str, Detector], question: HeatQuestion) -> Json:
        seen, occluders = sights(bench, detectors, question)
        panels, layers = [], set()
        with self._lock:
            kept = self._kept[bench] = self._kept.pop(bench, Recent(MOST_MODELS))
            for stale in list(self._kept)[:-KEPT_VISITORS]:
                del self._kept[stale]
            for sight in seen:
                explanation = _explanation(kept, bench, sight, question, occluders)
                layers.update(explanation.layers)
                panel, maps = _panel(explanation, sight.title, question)
                photo = bench.edited(sight.stressed.framing, question.edit, occluders.each)
                small = resize(photo.rgb, fitted_size(photo.size_wh, THUMBNAIL_PX))
                strip = [
                    {"name": name, "picture": data_url(colouring.overlay(small, heat), THUMBNAIL_PX)}
                    for name, heat in maps.items()
                ]
                panels.append({"title": sight.title, **panel, "strip": strip})
        return {"panels": panels, "layers": [name for name in LAYER_NOTES if name in layers]}


def _explanation(
    kept: Recent, bench: Bench, sight: Sight, question: HeatQuestion, occluders: Occluders
) -> "Explanation":
    from weedlens.heatmaps.explaining import Explanation

    plants, edit = sight.stressed, question.edit
    explanation = kept.get(
        (sight.detector, plants.framing, None if edit.untouched else (edit, occluders.name)),
        lambda: Explanation(sight.detector, bench.edited(plants.framing, edit, occluders.each), plants),
    )
    # Sensitivity and class filters change which plants count, but not the forward pass.
    explanation.plants = plants.select(~np.isin(plants.labels, list(question.hidden)))
    return explanation


def _panel(
    explanation: "Explanation", title: str, question: HeatQuestion
) -> tuple[Json, Mapping[str, colouring.Heat]]:
    """The main map or the reason for none, and the maps of the strip."""
    plants = explanation.plants
    plant, message = _target(plants, title, question)
    target = (plant, question.label if plant is None else None, question.method)
    own = explanation.attention_maps() if question.attention or question.strip == "attention" else {}
    depth = explanation.depth_strip(*target) if question.strip == "depth" and not message else {}
    strip = own if question.strip == "attention" else depth
    if question.attention:
        heat, plant = own.get(question.attention), None
        message = f"{title} has no {question.attention} map."
    elif message:
        heat = None
    elif question.layer not in explanation.layers:
        heat, message = None, f"{title} has no {question.layer} layer."
    else:
        heat = depth[question.layer] if depth else explanation.heatmap(*target, question.layer)
        message = NO_HEAT
    if heat is None or not heat.any():
        return {"message": message}, strip
    longest_px = int(np.clip(2 * max(heat.shape), *MAP_PX))
    picture = colouring.colour(colouring.stretch(heat, fitted_size(plants.size_wh, longest_px)))
    box = None if plant is None else plants.xyxy[plant].astype(float).round(1).tolist()
    return {"picture": data_url(picture, longest_px, quality=90), "plant": box}, strip


def _target(plants: Plants, title: str, question: HeatQuestion) -> tuple[int | None, str]:
    """This model's own plant at the clicked box, and what to say if there is nothing to explain."""
    if question.plant:
        [plant] = match(np.array([question.plant]), None, plants.xyxy, None, SAME_PLANT_IOU)
        return (int(plant), "") if plant >= 0 else (None, f"{title} finds no plant there; click another.")
    if not (question.label in plants.labels if question.label else len(plants)):
        what = question.label or "plants"
        return (
            None,
            f"{title} finds no {what} here, so there is nothing to explain. Try a higher sensitivity.",
        )
    return None, ""
