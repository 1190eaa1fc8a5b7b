"""The pages of a visit, in the order of the work."""

from typing import Any

import streamlit as st

from weedlens_app.streamlit_ui.embedding import viewer
from weedlens_app.streamlit_ui.session import current_settings
from weedlens_app.streamlit_ui.visits import (
    answers_page,
    current,
    handover_page,
    photos_page,
    shelf_page,
    trial_page,
    tuning_page,
)


def visit_pages() -> list[Any]:
    pages = {
        "visits": (shelf_page.show, "Visits", "folder_open"),
        "photos": (photos_page.show, "Photos", "add_photo_alternate"),
        "review": (_review, "Review", "fact_check"),
        "answers": (answers_page.show, "Answers", "bar_chart"),
        "trial": (trial_page.show, "Trial", "grid_on"),
        "hand-over": (handover_page.show, "Hand over", "download"),
        "fine-tune": (tuning_page.show, "Fine-tune", "model_training"),
    }
    if current_settings().public:
        del pages["fine-tune"]
    st.session_state["visit_pages"] = made = {
        path: st.Page(show, title=title, icon=f":material/{icon}:", url_path=path)
        for path, (show, title, icon) in pages.items()
    }
    return list(made.values())


def _review() -> None:
    visit = current.open_visit()
    data = {
        "address": current.address(visit),
        "visit": visit.path.stem,
        "observer": visit.settings().observer,
    }
    viewer("editing", key="editing", data=data, lasts=True)
