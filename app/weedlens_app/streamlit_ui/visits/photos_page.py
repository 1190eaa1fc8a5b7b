"""Adding photos, and the settings that turn them into densities."""

from collections import Counter
from pathlib import Path
from typing import Any, get_args

import streamlit as st

from weedlens.detection.framing import View
from weedlens.errors import WeedlensError
from weedlens.models.model_file import read_model
from weedlens.photos.finding import PHOTO_SUFFIXES, find_photos
from weedlens.survey.batch import without_pictures
from weedlens.survey.intake import add_photos
from weedlens.survey.records import LOWEST_CONFIDENCE, VisitSettings
from weedlens.survey.scanning import choice_of
from weedlens.survey.species import counted
from weedlens.survey.visit import Visit
from weedlens_app.report.rendering import part
from weedlens_app.report.wording import SCALE_KINDS
from weedlens_app.settings import available_models
from weedlens_app.streamlit_ui.embedding import viewer
from weedlens_app.streamlit_ui.session import current_settings
from weedlens_app.streamlit_ui.visits import current
from weedlens_app.streamlit_ui.visits.current import saving, setting

NO_MODEL = "None: I mark the plants myself"
SCALE_CHOICES = {
    "frame": "A frame, which I mark in each photo",
    "area": "The ground area of each photo",
    "side": "The length of ground in each photo",
    "height": "The camera's height",
}


def show() -> None:
    visit = current.headed_visit()
    settings = visit.settings()
    photos, options = st.columns([3, 2], gap="large")
    with photos:
        _add(visit)
        _progress(visit)
    with options:
        with st.container(border=True):
            _scale(visit, settings)
        with st.container(border=True):
            _model(visit, settings)
        with st.expander("Details and classes"):
            _details(visit, settings)


def _add(visit: Visit) -> None:
    limit = current_settings().limits.batch_photos
    data = {
        "address": current.address(visit),
        "path": "/photos",
        "many": True,
        "accept": ",".join(sorted(PHOTO_SUFFIXES)),
        "title": "Drop photos or a folder here, or choose files",
        "hint": f"The phone's originals, taken from above; {limit:,} at most.",
    }
    viewer("uploading", key="photo_upload", data=data, events=["done"], lasts=True)
    if current.on_own_machine():
        with st.form("folder", border=False), st.container(horizontal=True, vertical_alignment="bottom"):
            folder = st.text_input(
                "Or name a folder on this computer", placeholder="~/Pictures/north-paddock"
            )
            asked = st.form_submit_button("Add folder")
        if asked and folder.strip():
            with current.showing_refusals():
                _add_folder(visit, Path(folder.strip().strip("\"'")).expanduser(), limit)


def _add_folder(visit: Visit, folder: Path, limit: int) -> None:
    found = without_pictures(find_photos([folder]))
    if not found:
        raise WeedlensError(f"There are no photos in {folder}.")
    if len({photo.name for photo in found} | {name for name, _ in visit.likenesses()}) > limit:
        raise WeedlensError(f"{folder} has {len(found):,} photos, and a visit holds {limit:,} at most.")
    bar, outcomes = st.progress(0.0), Counter[str]()
    for outcome in add_photos(
        visit, [(photo.name, photo.path.read_bytes) for photo in found if photo.path.is_file()]
    ):
        outcomes[outcome] += 1
        bar.progress(
            outcomes.total() / len(found),
            f"Copying {outcomes.total():,} of {len(found):,}. Stay on this page.",
        )
    bar.text(", ".join(f"{count:,} {outcome}" for outcome, count in outcomes.items()))


@st.fragment(run_every=2)
def _progress(visit: Visit) -> None:
    photos, (waiting, fault) = visit.photo_count(), current.desk().progress(visit)
    if fault:
        current.notes([fault], "error")
        st.button("Try again", on_click=current.desk().try_again, args=[visit])
    elif waiting:
        done = max(0, photos - waiting)
        st.progress(done / max(photos, 1), f"Looking for plants: {done:,} of {counted(photos, 'photo')}.")
    elif photos:
        st.success(f"Ready: {counted(photos, 'photo')}.", icon=":material/check:")
    if photos and st.button("Review the photos", type="primary"):
        current.go_to("review")
    if refusals := visit.refusals():
        with st.expander(f"{counted(len(refusals), 'file')} refused", expanded=len(refusals) < 4):
            st.html(part("table", [{"Why": message} for message in refusals.values()]))


def _scale(visit: Visit, settings: VisitSettings) -> None:
    """A kind that has no size yet is this session's alone; the visit then has no scale."""
    scale, pending = settings.scale, f"{visit.path.stem}/chosen kind"
    kind = scale.kind if scale else st.session_state.get(pending, "frame")

    def choose(chosen: str) -> None:
        st.session_state[pending] = chosen
        visit.configure(scale=None)

    def size(value: float | None, view_deg: float | None) -> None:
        st.session_state[pending] = kind
        visit.configure(scale={"kind": kind, "value": value, "view_deg": view_deg} if value else None)

    st.selectbox(
        "**Scale**",
        list(SCALE_CHOICES),
        format_func=SCALE_CHOICES.__getitem__,
        help="No scale, no density. A photo can have its own, and a marked frame always comes first.",
        **saving(visit, "scale kind", kind, choose),
    )
    number: dict[str, Any] = {"min_value": 0.0001, "max_value": 1e6, "step": 0.05, "format": "%g"}
    value, view_deg = (scale.value, scale.view_deg) if scale else (None, None)
    if kind == "frame":
        st.caption("A photo has no density until you mark its frame on the Review page.")
    else:
        st.number_input(
            SCALE_KINDS[kind],
            value=None,
            **number,
            **saving(visit, "scale", value, lambda new: size(new, view_deg)),
        )
    if kind == "height" and scale:
        st.number_input(
            "Diagonal field of view, degrees",
            1.0,
            170.0,
            None,
            format="%g",
            placeholder="From each photo's focal length",
            help="The height is above the ground, with the camera pointing down. GPS altitude is not that.",
            **saving(visit, "view angle", view_deg, lambda new: size(value, new)),
        )
    label = SCALE_KINDS["frame"] + ("" if kind == "frame" else ", where you mark one")
    st.number_input(label, **number, **setting(visit, "frame_m2", settings.frame_m2))
    if settings.frame:
        st.button("Stop using one frame for all photos", on_click=lambda: visit.configure(frame=None))


def _model(visit: Visit, settings: VisitSettings) -> None:
    model = settings.model
    offers = {
        f"{m.title} for {crop}": (m, crop) for m in available_models(current_settings()) for crop in m.crops
    }
    chosen = f"{model.title} for {model.crop}" if model else NO_MODEL

    def choose(offer: str) -> None:
        choice = None
        if offer in offers:
            listed, crop = offers[offer]
            view = model.view if model else "auto"
            choice = choice_of(read_model(listed.path), listed.description.crop(crop), listed.title, view)
        visit.configure(model=choice, confidence=None)

    st.selectbox(
        "**Model**",
        list(dict.fromkeys([*offers, chosen, NO_MODEL])),
        help="Changing the model or its threshold keeps every correction, and every checked photo.",
        **saving(visit, "model", chosen, choose),
    )
    if not model:
        st.caption("If one of the listed models knows your crop under another name, choose it.")
    else:
        st.slider(
            "Least confidence",
            LOWEST_CONFIDENCE,
            1.0,
            step=0.01,
            help=f"Lower finds more plants, and more false ones. This model's own is {model.threshold:.2f}.",
            **setting(visit, "confidence", settings.threshold),
        )
        st.radio(
            "View",
            get_args(View),
            horizontal=True,
            help="A close-up is seen whole, and a wide photo in tiles. Auto chooses for each photo.",
            **saving(
                visit,
                "view",
                model.view,
                lambda view: visit.configure(model=model.model_copy(update={"view": view})),
            ),
        )


def _details(visit: Visit, settings: VisitSettings) -> None:
    for name in ("field", "crop", "observer"):
        st.text_input(name.capitalize(), max_chars=200, **setting(visit, name, getattr(settings, name)))
    st.date_input("Date", **setting(visit, "date", settings.date))
    own = [
        plant.name for plant in settings.classes if not settings.model or plant not in settings.model.classes
    ]
    if own:
        name = st.selectbox("Your own classes", own)
        if st.button("Remove this class"):
            with current.showing_refusals():
                visit.remove_class(name)
                st.rerun()
    st.caption("Add a class while you review a photo.")
