"""The table of plots and positions, and the trial's results."""

import streamlit as st

from weedlens.survey.answers import Answers
from weedlens.survey.exports import blank_trial_table
from weedlens.survey.species import counted
from weedlens.survey.trial_table import MAX_BYTES, read_trial_table
from weedlens.survey.visit import Visit
from weedlens_app.report import wording
from weedlens_app.report.rendering import part
from weedlens_app.settings import MEGABYTE
from weedlens_app.streamlit_ui.visits import current
from weedlens_app.streamlit_ui.visits.answers_page import answers_of


def show() -> None:
    visit = current.headed_visit()
    answers = answers_of(visit)
    table, results = st.columns([2, 3], gap="large")
    with table:
        _table(visit, answers)
    with results:
        if answers.trial and answers.species:
            _results(visit, answers)


def _table(visit: Visit, answers: Answers) -> None:
    turn = st.session_state.setdefault("tables taken", 0)
    file = st.file_uploader(
        "A table with the columns **photo**, **plot**, **block** and **treatment**. "
        "For photos without GPS, add **latitude** and **longitude**, or give only those.",
        ["csv", "tsv", "txt", "xlsx"],
        key=f"table/{turn}",
        max_upload_size=MAX_BYTES // MEGABYTE,
    )
    if file:
        with current.showing_refusals():
            visit.set_trial(read_trial_table(file.getvalue(), file.name))
            st.session_state["tables taken"] += 1
            st.rerun()
    with st.container(horizontal=True):
        st.download_button(
            "Download a table to fill in", lambda: blank_trial_table(answers), "trial.csv", on_click="ignore"
        )
        if answers.matching:
            st.button("Remove the table", on_click=visit.set_trial, args=[[]])
    if not (matching := answers.matching):
        return
    st.write(f"The table fits {len(matching.rows):,} of {counted(len(answers.reviews), 'photo')}.")
    if matching.strays:
        with st.expander(f"{counted(len(matching.strays), 'row')} not used", expanded=True):
            rows = [{"Line": str(row.line), "Photo": row.photo, "Why": why} for row, why in matching.strays]
            st.html(part("table", rows))
    if matching.unlisted:
        with st.expander(f"{counted(len(matching.unlisted), 'photo')} with no row"):
            st.text("\n".join(matching.unlisted))


def _results(visit: Visit, answers: Answers) -> None:
    trial = answers.trial
    assert trial is not None
    with st.container(horizontal=True):
        label = st.selectbox("Class", [species.plant.name for species in answers.species])
        if names := list(dict.fromkeys(row.treatment for row in trial.treatments)):
            st.selectbox(
                "Untreated check",
                sorted(names),
                index=None,
                **current.setting(visit, "untreated", trial.untreated),
            )
    current.notes([*answers.trial_cautions, *answers.cautions])
    st.html(part("table", wording.treatment_table(trial, label)))
    st.caption(wording.TRIAL_METHOD)
    st.html(part("table", wording.plot_table(trial, label)))
