"""The answer to the lab's main question: counts, boxes and facts for each chosen model."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from weedlens.detection.detector import Detector
from weedlens.detection.plants import Plants
from weedlens.survey.species import counted
from weedlens_app.colours import class_colours
from weedlens_app.lab import comparing
from weedlens_app.lab.bench import Bench, Occluders
from weedlens_app.lab.comparing import Kind, Mark
from weedlens_app.lab.questions import Json, Question

VIEWS = {"close-up": "whole photo", "wide": "in tiles"}


@dataclass(frozen=True, eq=False)
class Sight:
    """What one model sees at the chosen sensitivity. Only `untouched` is ever reported as a count."""

    title: str
    detector: Detector
    untouched: Plants
    stressed: Plants
    confidence: float
    milliseconds: float


def sights(
    bench: Bench, detectors: Mapping[str, Detector], question: Question
) -> tuple[list[Sight], Occluders]:
    occluders = bench.occluders(list(detectors.values()), question.view, question.edit)
    seen = []
    for title, detector in detectors.items():
        confidence = question.confidence(detector.threshold)
        untouched = bench.untouched(detector, question.view).plants.above(confidence)
        run = bench.stressed(detector, question.view, question.edit, occluders)
        seen.append(
            Sight(title, detector, untouched, run.plants.above(confidence), confidence, run.milliseconds)
        )
    return seen, occluders


def look(bench: Bench, detectors: Mapping[str, Detector], question: Question) -> Json:
    seen, occluders = sights(bench, detectors, question)
    # Where two models share a class name, the first model's colour holds for both.
    colours = {name: c for s in reversed(seen) for name, c in class_colours(s.detector.crop.classes).items()}
    truth = bench.truth_for(question.crop)
    if question.show == "disagreement" and len(seen) > 1:
        kinds = [
            comparing.BY_ALL,
            *[comparing.BY_SOME] * (len(seen) > 2),
            comparing.BY_ONE,
            comparing.RELABELLED,
        ]
        marks = comparing.agreement({sight.title: sight.stressed for sight in seen})
        panels = [{"title": " · ".join(detectors), **_drawn(marks, kinds, colours, question)}]
    else:
        panels = []
        for sight in seen:
            if question.show == "labels" and truth:
                kinds = [comparing.HIT, comparing.MISS, comparing.FALSE_ALARM]
                marks = comparing.against_labels(sight.stressed, truth)
            elif question.edit.untouched:
                kinds, marks = [], comparing.found(sight.untouched)
            else:
                kinds = [comparing.KEPT, comparing.LOST, comparing.GAINED]
                marks = comparing.changes(sight.stressed, sight.untouched)
            doubt = "unfamiliar photo" if sight.stressed.unfamiliar else ""
            panels.append({"title": sight.title, "doubt": doubt, **_drawn(marks, kinds, colours, question)})
    return {
        "photo": bench.id,
        "answer": _answer(seen, colours),
        "warning": next((sight.untouched.warning for sight in seen if sight.untouched.unfamiliar), ""),
        "panels": panels,
        "facts": _facts(seen),
        "labels": truth.name if truth else "",
        "device": ", ".join(dict.fromkeys(detector.device for detector in detectors.values())),
        "occluders": None if occluders.name == question.occluders else _shapes(occluders),
    }


def _answer(seen: list[Sight], colours: dict[str, str]) -> Json:
    first = seen[0]
    plants, counts = first.untouched, first.untouched.counts
    classes = {plant.name: plant for sight in seen for plant in sight.detector.crop.classes}
    others = ", ".join(f"{sight.title} finds {sight.untouched.weeds}" for sight in seen[1:])
    return {
        "headline": _headline(plants),
        "doubtful": plants.unfamiliar,
        "by": f"found by {first.title}. {others}." if others else f"found by {first.title}",
        "classes": [
            {"name": name, "count": counts.get(name), "colour": colours[name], "help": f"{c.role}: {c.unit}"}
            for name, c in sorted(classes.items(), key=lambda item: item[1].role != "weed")
        ],
    }


def _headline(plants: Plants) -> str:
    if plants.unfamiliar:
        return f"{counted(plants.weeds, 'weed')}?" if plants.weeds else "Cannot tell"
    return counted(plants.weeds, "weed") if plants.weeds else "No weeds"


def _drawn(marks: list[Mark], kinds: Sequence[Kind], colours: dict[str, str], question: Question) -> Json:
    """The boxes that pass the class filter, and their key: by kind where there are kinds, else by class."""
    marks = [mark for mark in marks if not question.hidden.issuperset(mark.labels)]
    if kinds:
        counts = Counter(mark.kind for mark in marks)
        key = [
            {"title": kind.title, "count": counts[kind], "colour": kind.colour, "dashed": kind.dashed}
            for kind in dict.fromkeys([*kinds, *counts])
        ]
    else:
        by_class = Counter(mark.labels[0] for mark in marks)
        key = [
            {"title": name, "count": by_class[name], "colour": colours[name]}
            for name in colours
            if by_class[name]
        ]
    corners = np.array([mark.xyxy for mark in marks], float).round(1).tolist()
    boxes = [
        {
            "xyxy": xyxy,
            "label": mark.text,
            "colour": mark.kind.colour or colours[mark.labels[0]],
            "dashed": mark.kind.dashed,
            "filled": mark.kind.filled,
            "faint": mark.kind is comparing.BY_ALL,
        }
        for xyxy, mark in zip(corners, marks, strict=True)
    ]
    return {"boxes": boxes, "key": key}


def _shapes(occluders: Occluders) -> Json:
    each = [
        {
            "start": occluder.start_px.round(1).tolist(),
            "end": occluder.end_px.round(1).tolist(),
            "power": occluder.power,
            "colour": f"#{bytes(occluder.colour).hex()}",
        }
        for occluder in occluders.each
    ]
    return {"name": occluders.name, "each": each}


def _facts(seen: list[Sight]) -> list[dict[str, str]]:
    """A row a model."""
    return [
        {
            "Model": sight.title,
            "Weeds": str(sight.untouched.weeds),
            "Crop": str(len(sight.untouched) - sight.untouched.weeds) if _knows_crop_plants(sight) else "–",
            "Confidence from": f"{sight.confidence:.0%}",
            "Looked at": VIEWS[sight.untouched.view],
            "Time": f"{sight.milliseconds:.0f} ms",
            **_lasting_facts(sight.detector),
        }
        for sight in seen
    ]


def _knows_crop_plants(sight: Sight) -> bool:
    return any(plant.role == "crop" for plant in sight.untouched.classes)


@lru_cache(maxsize=8)
def _lasting_facts(detector: Detector) -> dict[str, str]:
    statistics = ("running_mean", "running_var", "num_batches_tracked")
    parameters = sum(w.size for name, w in detector.model.weights.items() if not name.endswith(statistics))
    scores = detector.crop.scores.get("test")
    map50 = scores.get("map50") if isinstance(scores, dict) else None
    return {
        "Parameters": f"{parameters / 1e6:.1f} M",
        "Test mAP50": f"{map50:.2f}" if isinstance(map50, float) else "–",
    }
