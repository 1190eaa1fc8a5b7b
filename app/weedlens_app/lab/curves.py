"""Each model's curve for one photo, over brightness and over occlusion."""

from collections import Counter
from collections.abc import Mapping

from weedlens.detection.detector import Detector
from weedlens_app.lab import comparing
from weedlens_app.lab.bench import Bench, Occluders
from weedlens_app.lab.looking import Sight, sights
from weedlens_app.lab.questions import Edit, Json, Question
from weedlens_app.score_figures import LINE_COLOURS, STRESS_AXES, plain

LEVELS = {
    "brightness": (0.1, 0.2, 0.3, 0.5, 0.75, 1.0, 1.2, 1.5, 1.75, 2.0),
    "occlusion": (0.0, 0.1, 0.25, 0.4, 0.55, 0.7, 0.85, 1.0),
}
NOTE = (
    "100% means the same plants as in the untouched photo; each plant lost, gained or labelled differently "
    "lowers it (F1 against that result). It shows how steady a model is, not whether it is right."
)


def curves(bench: Bench, detectors: Mapping[str, Detector], question: Question) -> Json:
    """Plotly figures. Along each, the other edit is off."""
    calm = question.edit.model_copy(update={"brightness": 1.0, "occlusion": 0.0})
    seen, occluders = sights(bench, detectors, question.model_copy(update={"edit": calm}))
    empty = [sight.title for sight in seen if not len(sight.untouched)]
    figures = [
        {
            "data": [
                {**_line(bench, sight, calm, occluders, axis), "line": {"color": colour}}
                for sight, colour in zip(seen, LINE_COLOURS, strict=False)
                if len(sight.untouched)
            ],
            "layout": {
                "xaxis": {
                    "title": {"text": STRESS_AXES[axis]},
                    "tickformat": ".0%" if axis == "occlusion" else "",
                },
                "yaxis": {
                    "title": {"text": "Same as untouched"},
                    "range": [-0.03, 1.05],
                    "tickformat": ".0%",
                },
            },
        }
        for axis in (LEVELS if len(empty) < len(seen) else ())
    ]
    return {
        "figures": figures,
        "note": f"No curve for {', '.join(empty)}: no plants found." if empty else NOTE,
    }


def _line(bench: Bench, sight: Sight, calm: Edit, occluders: Occluders, axis: str) -> Json:
    shares, notes = [], []
    for level in LEVELS[axis]:
        edit, plants = calm.model_copy(update={axis: level}), sight.untouched
        if not edit.untouched:
            run = bench.edited_run(sight.detector, plants.framing, edit, occluders.each)
            plants = run.plants.above(sight.confidence)
        counts = Counter(mark.kind for mark in comparing.changes(plants, sight.untouched))
        shares.append(2 * counts[comparing.KEPT] / (len(plants) + len(sight.untouched)))
        notes.append(", ".join(f"{count} {kind.title}" for kind, count in counts.items()))
    return {
        "name": plain(sight.title),
        "x": LEVELS[axis],
        "y": shares,
        "text": notes,
        "mode": "lines+markers",
    }
