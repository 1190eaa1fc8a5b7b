"""How many weeds, of what, and where."""

import math
from functools import partial

import plotly.graph_objects as go
import streamlit as st

from weedlens.survey.answers import Answers
from weedlens.survey.edits import LeaveOut
from weedlens.survey.species import counted, rounded
from weedlens.survey.visit import Reviewer, Visit
from weedlens_app.colours import INK
from weedlens_app.report import wording
from weedlens_app.report.rendering import colour_of, part
from weedlens_app.report.stops import StopMap, stop_map
from weedlens_app.score_figures import plain
from weedlens_app.streamlit_ui.visits import current

MAP_HEIGHT_PX = 440
WORLD_M_PER_PX = 78_271  # at the equator, at zoom 0


def show() -> None:
    visit = current.headed_visit()
    answers = answers_of(visit)
    current.notes(answers.cautions)
    if any(review.area_m2 is None for review in answers.included):
        label = "For densities, give a scale, or mark each photo's frame as you review it"
        st.page_link(current.page("photos"), label=label, icon=":material/straighten:")
    if answers.duplicates and st.button("Leave the duplicates out"):
        reviewer = Reviewer(answers.settings.observer or "Reviewer", "answers page")
        for review in answers.duplicates:
            visit.edit(review.id, LeaveOut(), reviewer, review.revision)
        st.rerun()
    st.html(part("cards", answers))
    _thresholds(visit, answers)
    _map(answers)
    with st.expander("Every stop"):
        st.html(part("table", wording.stop_table(answers)))
    st.caption(wording.METHOD)


def answers_of(visit: Visit) -> Answers:
    """With the choice of photos that the Answers, Trial and Hand over pages share."""
    current.desk().progress(visit)

    def choose(only: bool) -> None:
        st.session_state["checked_only"] = only

    with st.container(horizontal=True, vertical_alignment="center"):
        kept = st.session_state.get("checked_only", False)
        only = st.toggle("Checked photos only", **current.saving(visit, "checked only", kept, choose))
        answers = Answers.of(visit, only)
        st.caption(wording.basis(answers))
    if not answers.reviews:
        st.info("This visit has no photos yet.")
        st.page_link(current.page("photos"), label="Add photos", icon=":material/arrow_forward:")
        st.stop()
    if not answers.species:
        st.info(
            "Nothing is counted yet. Choose a model on the Photos page, or mark plants on the Review page."
        )
    return answers


def _thresholds(visit: Visit, answers: Answers) -> None:
    with st.container(horizontal=True):
        for plant in (species.plant for species in answers.species if species.plant.role == "weed"):
            stored = answers.settings.thresholds.get(plant.name)
            st.number_input(
                f"Threshold for {current.plain(plant.name)}, per m²",
                0.0,
                value=None,
                step=1.0,
                format="%g",
                placeholder="Type yours; 0 is allowed",
                width=280,
                **current.saving(
                    visit, f"threshold/{plant.name}", stored, partial(visit.set_threshold, plant.name)
                ),
            )


def _map(answers: Answers) -> None:
    if not answers.species:
        return
    st.subheader("Stops", anchor=False)
    if not any(map(answers.position, answers.included)):
        st.caption("No photo has a position. Give latitude and longitude in a table on the Trial page.")
        return
    with st.container(horizontal=True, vertical_alignment="bottom"):
        label = st.selectbox("Show", [species.plant.name for species in answers.species], width=280)
        based = st.toggle("Base map from OpenStreetMap")
    st.caption("With the base map on, OpenStreetMap learns where this field is.")
    stops = stop_map(answers, label)
    st.plotly_chart(map_figure(stops, colour_of(answers, label), based), config={"displaylogo": False})
    st.caption(
        f"The largest dot is {rounded(stops.highest)} {current.plain(stops.unit)}; white is none, "
        "and grey was not counted. Paler dots are unchecked."
    )
    if stops.unplaced:
        with st.expander(f"{counted(len(stops.unplaced), 'photo')} with no position"):
            st.text("\n".join(stops.unplaced))


def map_figure(stops: StopMap, colour: str, base_map: bool = False) -> go.Figure:
    """Without a base map it is a plain plot in metres, which asks nothing of any server."""
    dots = sorted(stops.dots, key=lambda dot: -dot.share)
    marker = {
        "size": [dot.diameter_px for dot in dots],
        "color": [colour if dot.level else "#ffffff" if dot.level == 0 else "#888888" for dot in dots],
        "opacity": [0.95 if dot.checked else 0.55 for dot in dots],
    }
    texts = [
        f"{plain(dot.name)}<br>{plain(stops.describe(dot))}<br>{dot.latitude:.6f}, {dot.longitude:.6f}"
        for dot in dots
    ]
    shared = {"mode": "markers", "hovertext": texts, "hoverinfo": "text"}
    figure = go.Figure().update_layout(
        height=MAP_HEIGHT_PX, margin=dict.fromkeys("lrtb", 0), showlegend=False
    )
    if not base_map:
        east, north = [dot.east_m for dot in dots], [dot.north_m for dot in dots]
        figure.add_scatter(x=east, y=north, marker={**marker, "line": {"color": INK, "width": 1}}, **shared)
        figure.update_xaxes(title="metres east", showgrid=True, zeroline=False)
        return figure.update_yaxes(title="metres north", scaleanchor="x", zeroline=False)
    latitudes, longitudes = [dot.latitude for dot in dots], [dot.longitude for dot in dots]
    rims = {"size": [dot.diameter_px + 3 for dot in dots], "color": INK}
    figure.add_scattermap(lat=latitudes, lon=longitudes, mode="markers", marker=rims, hoverinfo="skip")
    figure.add_scattermap(lat=latitudes, lon=longitudes, marker=marker, **shared)
    centre = {"lat": (min(latitudes) + max(latitudes)) / 2, "lon": (min(longitudes) + max(longitudes)) / 2}
    metres_per_px = 1.4 * max(*stops.span_m, 50) / MAP_HEIGHT_PX
    zoom = math.log2(WORLD_M_PER_PX * max(math.cos(math.radians(centre["lat"])), 0.01) / metres_per_px)
    return figure.update_layout(map={"style": "open-street-map", "center": centre, "zoom": min(zoom, 18)})
