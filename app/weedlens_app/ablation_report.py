"""An ablation's figure and files."""

import csv
import io
import os
from pathlib import Path

import plotly.graph_objects as go
from plotly.subplots import make_subplots

from weedlens.training.ablation.noise import Estimate
from weedlens.training.ablation.summary import Summary
from weedlens_app.score_figures import LINE_COLOURS, page_of

OURS, PAPER, SEEDS = LINE_COLOURS[0], LINE_COLOURS[1], "#8A8F98"


def ablation_figure(summary: Summary) -> go.Figure:
    """Left, each row's mAP50 and its seeds. Right, its gain beside the paper's, which used other photos."""
    rows = [row for row in summary.table.rows if row.title in summary.results]
    titles = ["mAP50 (%)", f"Gain over {summary.table.rows[0].title} (points)"]
    figure = make_subplots(cols=2, shared_yaxes=True, subplot_titles=titles)
    seeds = [(row.title, 100 * run.scores.map50) for row in rows for run in summary.results[row.title]]
    quoted = [(row.title, gain) for row in rows if (gain := summary.quoted_gain(row)) is not None]
    gains = {row.title: ours for row in rows if (ours := summary.gain(row))}
    figure.add_trace(_estimates(summary.comparison.means), 1, 1)
    figure.add_trace(_points(seeds, "one seed", {"color": SEEDS, "size": 6}), 1, 1)
    figure.add_trace(_estimates(gains).update(showlegend=False), 1, 2)
    figure.add_trace(
        _points(quoted, "the paper", {"color": PAPER, "size": 10, "symbol": "diamond-open"}), 1, 2
    )
    figure.update_xaxes(zeroline=True, zerolinecolor=SEEDS, col=2)
    figure.update_yaxes(
        type="category", categoryarray=[row.title for row in rows], range=[len(rows) - 0.5, -0.5]
    )
    return figure.update_layout(
        title=summary.table.title,
        template="plotly_white",
        height=220 + 44 * len(rows),
        legend={"orientation": "h", "yref": "container", "y": 0.01, "yanchor": "bottom"},
        margin={"l": 10, "r": 10, "t": 90, "b": 70},
    )


def _points(points: list[tuple[str, float]], name: str, marker: dict[str, object]) -> go.Scatter:
    xs, ys = [x for _, x in points], [title for title, _ in points]
    return go.Scatter(x=xs, y=ys, name=name, mode="markers", marker=marker, xhoverformat=".1f")


def _estimates(estimates: dict[str, Estimate]) -> go.Scatter:
    values = [(title, 100 * estimate.value) for title, estimate in estimates.items()]
    margins = [estimate.margin and 100 * estimate.margin for estimate in estimates.values()]
    return _points(values, "mean, 95% interval", {"color": OURS, "size": 11}).update(
        error_x={"array": margins}
    )


def markdown(summary: Summary) -> str:
    rows = summary.rows()
    lines = [list(rows[0]), ["---"] * len(rows[0]), *(row.values() for row in rows)]
    table = "\n".join(f"| {' | '.join(cells)} |" for cells in lines)
    return f"## {summary.table.title}\n\n{summary.conditions()}\n\n{table}\n\n{summary.verdict()}\n"


def write_report(summary: Summary, name: str) -> list[Path]:
    """Markdown, CSV and a page with the figure, in the study's folder."""
    records, sheet = summary.records(), io.StringIO()
    writer = csv.DictWriter(sheet, records[0])
    writer.writeheader()
    writer.writerows(records)
    texts = {"md": markdown(summary), "csv": sheet.getvalue(), "html": page_of([ablation_figure(summary)])}
    paths = []
    summary.study.out.mkdir(parents=True, exist_ok=True)
    for suffix, text in texts.items():
        partial = summary.study.out / f"{name}.{os.getpid()}.partial"  # Other shares may write here too.
        partial.write_text(text, "utf-8", newline="")
        paths.append(partial.replace(summary.study.out / f"{name}.{suffix}"))
    return paths
