"""Figures and tables of scores, for the command line and both apps. Models are keyed by their titles."""

from collections.abc import Mapping, Sequence
from html import escape
from typing import Literal

import numpy as np
import plotly.graph_objects as go
from numpy.typing import NDArray

from weedlens.evaluation.curves import RECALL_LEVELS
from weedlens.evaluation.scoring import Accuracy, Scores
from weedlens.evaluation.stress import Stress

LINE_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9")
LEAST_PHOTOS_FOR_INTERVAL = 10
STRESS_AXES = {"brightness": "Brightness α", "occlusion": "Share of each plant hidden"}

Row = dict[str, str]


def score_rows(scores: Scores) -> list[Row]:
    """A row a class, then their mean."""
    rows = [*((row.name, row) for row in scores.classes), ("all", scores)]
    return [_accuracy_row(name, accuracy, scores.photos) for name, accuracy in rows]


def _accuracy_row(name: str, accuracy: Accuracy, photos: int) -> Row:
    return {
        "Class": name,
        "Boxes": str(accuracy.boxes),
        "Precision": f"{accuracy.precision:.3f}",
        "Recall": f"{accuracy.recall:.3f}",
        "F1": f"{accuracy.f1:.3f}",
        "mAP50 (95%)": f"{accuracy.map50:.3f} ({interval(accuracy, photos)})",
        "mAP50-95": f"{accuracy.map50_95:.3f}",
    }


def with_interval(scores: Scores) -> str:
    return score_rows(scores)[-1]["mAP50 (95%)"]


def interval(accuracy: Accuracy, photos: int) -> str:
    """Resampling a handful of photos gives an interval that is far too narrow."""
    low, high = accuracy.map50_interval
    return f"{low:.2f}–{high:.2f}" if photos >= LEAST_PHOTOS_FOR_INTERVAL else "too few photos"


def count_summary(scores: Scores) -> str:
    text = (
        f"At confidence {scores.threshold:.2f}, a photo's weed count is off by {scores.count_error:.2f} "
        f"on average (bias {scores.count_bias:+.2f}; the true mean is {scores.weeds_per_photo:.2f})."
    )
    if scores.crop_called_weed is not None:
        text += f" {scores.crop_called_weed:.1%} of crop plants are called weeds."
    return text


def stress_rows(results: Mapping[str, Stress], edit: Literal["brightness", "occlusion"]) -> list[Row]:
    """Brightness gives a row a level; occlusion a row a level and class, like GE-YOLO's Table 8."""
    rows = []
    for title, result in results.items():
        for point in getattr(result, edit):
            for row in score_rows(point.scores)[0 if edit == "occlusion" else -1 :]:
                kept = f"{point.kept:.0%}" if row["Class"] == "all" else ""
                shown = {key: row[key] for key in ("Class", "Precision", "Recall", "mAP50 (95%)")}
                rows.append(
                    {
                        "Model": title,
                        "α" if edit == "brightness" else "Hidden": f"{point.level:g}",
                        **shown,
                        "Kept": kept,
                    }
                )
    return rows


def stress_figure(results: Mapping[str, Stress], edit: Literal["brightness", "occlusion"]) -> go.Figure:
    """mAP50 against the edit, with each model's 95% band."""
    figure = _figure(STRESS_AXES[edit], "mAP50")
    for index, (title, result) in enumerate(results.items()):
        points, colour = getattr(result, edit), LINE_COLOURS[index % len(LINE_COLOURS)]
        levels = [point.level for point in points]
        lows, highs = zip(*(point.scores.map50_interval for point in points), strict=True)
        figure.add_scatter(
            x=[*levels, *reversed(levels)],
            y=[*highs, *reversed(lows)],
            mode="none",
            fill="toself",
            fillcolor=colour,
            opacity=0.1,
            hoverinfo="skip",
            showlegend=False,
            legendgroup=title,
        )
        map50 = [point.scores.map50 for point in points]
        figure.add_scatter(x=levels, y=map50, name=plain(title), line_color=colour, legendgroup=title)
    return figure


def precision_recall_figure(curves: Mapping[str, NDArray[np.floating]]) -> go.Figure:
    figure = _figure("Recall", "Precision at IoU 0.5").update_layout(colorway=LINE_COLOURS)
    for name, precision in curves.items():
        figure.add_scatter(x=RECALL_LEVELS, y=precision, name=plain(name), mode="lines")
    return figure


def confusion_figure(counts: NDArray[np.int64], classes: Sequence[str]) -> go.Figure:
    names = [plain(name) for name in classes]
    heatmap = go.Heatmap(
        z=counts / np.maximum(counts.sum(1, keepdims=True), 1),
        x=[*names, "(missed)"],
        y=[*names, "(no plant)"],
        text=counts,
        texttemplate="%{text}",
        colorscale="Blues",
        showscale=False,
        hoverinfo="skip",
    )
    figure = _figure("Found as", "Labelled as").add_trace(heatmap).update_xaxes(type="category")
    return figure.update_yaxes(type="category", range=None, autorange="reversed")


def page_of(figures: Sequence[go.Figure]) -> str:
    """One HTML page that needs no network."""
    parts = [figure.to_html(full_html=False, include_plotlyjs=not i) for i, figure in enumerate(figures)]
    head = '<!doctype html><meta charset="utf-8"><title>weedlens</title>'
    return f'{head}<body style="max-width:56rem;margin:auto">{"".join(parts)}'


def plain(text: str) -> str:
    """Plotly reads tags in its labels."""
    return escape(text, quote=False)


def _figure(x_title: str, y_title: str) -> go.Figure:
    return go.Figure().update_layout(
        template="plotly_white",
        xaxis_title=x_title,
        yaxis={"title": y_title, "range": [0, 1.02]},
        legend={"orientation": "h", "y": 1.12},
        margin={"l": 50, "r": 10, "t": 40, "b": 45},
        height=380,
    )
