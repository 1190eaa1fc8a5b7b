"""Starting, opening, uploading and deleting visits."""

from datetime import datetime

import streamlit as st

from weedlens.errors import WeedlensError
from weedlens.models.model_file import read_model
from weedlens.survey.scanning import choice_of
from weedlens.survey.species import counted
from weedlens.survey.tuning import Tuning
from weedlens.survey.visit_file import SUFFIX
from weedlens_app.report.rendering import part
from weedlens_app.settings import available_models, crops_of
from weedlens_app.streamlit_ui.embedding import viewer
from weedlens_app.streamlit_ui.session import current_settings
from weedlens_app.streamlit_ui.visits import current
from weedlens_app.streamlit_ui.visits.desk import PUBLIC_KEEP_HOURS


def show() -> None:
    current.remember_visitor()
    new, old = st.columns([2, 3], gap="large")
    with new:
        st.subheader("Start a visit", anchor=False)
        _start()
    with old:
        st.subheader("Open a visit", anchor=False)
        keys = current.shelf().keys()
        for key in keys:
            with st.container(border=True, horizontal=True, vertical_alignment="center"):
                _entry(key)
        if not keys:
            st.caption(
                "None yet. A visit is one walk through one field: its photos, your checks and its answers."
            )
        _upload()


def _start() -> None:
    models = available_models(current_settings())
    with st.form("start", enter_to_submit=False):
        field = st.text_input("Field", max_chars=200, placeholder="North paddock")
        crop = st.selectbox(
            "Crop",
            crops_of(models),
            index=None,
            accept_new_options=True,
            placeholder="Choose one, or type another",
            help="For a crop that no model knows, you mark the plants yourself and then fine-tune a model.",
        )
        date, observer = st.date_input("Date"), st.text_input("Observer", max_chars=200)
        if not st.form_submit_button("Start", type="primary", width="stretch"):
            return
    with current.showing_refusals():
        if not field.strip() or not crop:
            raise WeedlensError("Name the field and its crop.")
        choice = None
        for listed in models:
            if choice is None and crop.strip().casefold() in map(str.casefold, listed.crops):
                choice = choice_of(
                    read_model(listed.path), listed.description.crop(crop.strip()), listed.title
                )
        current.desk().make_room(current.shelf(), new_visit=True)
        visit = current.shelf().create(field=field, crop=crop, date=date, observer=observer, model=choice)
        current.go_to("photos", visit.path.stem)


def _entry(key: str) -> None:
    try:
        visit = current.desk().open(current.shelf(), key)
        heading, photos = part("heading", visit.settings()), visit.photo_count()
    except WeedlensError as error:
        current.notes([str(error)], "error")
    else:
        st.html(heading)
        changed = datetime.fromtimestamp(visit.path.stat().st_mtime)
        st.caption(f"{counted(photos, 'photo')}, saved {changed:%Y-%m-%d %H:%M:%S}", width="content")
        if st.button("Open", key=f"open/{key}"):
            current.go_to("review" if photos else "photos", key)
    with st.popover("Delete", type="tertiary"):
        st.write("This deletes the visit with its copies of the photos and all its corrections.")
        if st.button("Delete for good", key=f"delete/{key}", type="primary"):
            Tuning(current.shelf().path(key)).clear()
            current.shelf().delete(key)
            st.rerun()


def _upload() -> None:
    data = {
        "address": current.address(),
        "path": "",
        "many": False,
        "accept": SUFFIX,
        "title": "Upload a visit",
        "hint": f"A {SUFFIX} file from the Hand over page. It opens as a copy, and replaces none.",
    }
    if (reply := viewer("uploading", key="visit_upload", data=data, events=["done"]).done) and "key" in reply:
        current.go_to("review", reply["key"])
    if current_settings().public:
        st.caption(
            f"Only this browser sees your visits. The server deletes them {PUBLIC_KEEP_HOURS} hours after "
            "your last change, or sooner, so download what you want to keep."
        )
