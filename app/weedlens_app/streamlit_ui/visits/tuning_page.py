"""Fine-tuning a model on the checked photos."""

import streamlit as st

from weedlens.evaluation.scoring import Scores
from weedlens.models.model_file import read_model
from weedlens.survey.labels import labelled, safe_stem
from weedlens.survey.scanning import choice_of
from weedlens.survey.species import counted
from weedlens.survey.tuning import LEAST_PHOTOS, Status, Tuning, shortfall
from weedlens.survey.visit import Visit
from weedlens_app.report.rendering import part
from weedlens_app.score_figures import with_interval
from weedlens_app.settings import available_models
from weedlens_app.streamlit_ui.session import current_settings
from weedlens_app.streamlit_ui.visits import current


def show() -> None:
    visit = current.headed_visit()
    tuning = Tuning(visit.path)
    status = tuning.status()
    order, outcome = st.columns([2, 3], gap="large")
    with order:
        _order(visit, busy=tuning.running)
    with outcome:
        if status and status.state == "running":
            _progress(tuning)
        elif status and status.state == "done":
            _comparison(visit, status)
        elif status:
            current.notes([status.message], "error" if status.state == "failed" else "")


def _order(visit: Visit, busy: bool) -> None:
    server, settings, reviews = current_settings(), visit.settings(), visit.reviews()
    st.write(
        f"Teach a model your own field from the {counted(len(labelled(reviews)), 'checked photo')}. "
        "A quarter of them are kept out of training, to compare the old model with the new."
    )
    if missing := shortfall(reviews):
        st.info(
            f"That takes {LEAST_PHOTOS} checked photos with plants; more are better. Check {missing} more."
        )
        return
    # Not from an earlier fine-tuning, which may have learnt the photos that are now kept out.
    models = {m.title: m for m in available_models(server) if not m.path.is_relative_to(server.models_dir)}
    used = settings.model.title if settings.model else None
    with st.form("tune"):
        title = st.selectbox("Start from", list(models), list(models).index(used) if used in models else 0)
        name = st.text_input(
            "Name of the new model", safe_stem(f"{settings.crop} {settings.field}", "mine"), 55
        )
        minutes = st.number_input("Minutes of training", 1.0, 1440.0, 10.0, 5.0, "%g")
        asked = st.form_submit_button("Start fine-tuning", type="primary", disabled=busy or server.public)
    if asked and not server.public:
        with current.showing_refusals():
            Tuning.start(visit, models[title].path, title, server.models_dir, name, minutes)
            st.rerun()


@st.fragment(run_every=1)
def _progress(tuning: Tuning) -> None:
    if (status := tuning.status()) is None or status.state != "running":
        st.rerun()
    cancelling = tuning.cancel_file.exists()
    st.progress(min(status.fraction, 1.0), "Cancelling." if cancelling else current.plain(status.message))
    st.caption("You can go on reviewing, or close this page.")
    st.button("Cancel", on_click=tuning.cancel, disabled=cancelling)


def _comparison(visit: Visit, status: Status) -> None:
    old, new, path = status.old, status.new, status.order.out
    assert old and new
    st.subheader(f"On {counted(new.photos, 'photo')} kept out of training", anchor=False)
    st.html(part("table", [_row(f"Old: {status.order.start_title}", old), _row(f"New: {path.stem}", new)]))
    current.notes(_cautions(old, new, [plant.name for plant in visit.settings().all_classes]))
    st.caption(
        f"These photos hold {new.weeds_per_photo:.1f} weeds each on average. Few photos give a rough "
        "comparison, and boxes accepted as they were favour the model that suggested them."
    )
    with st.expander("The photos kept out"):
        st.text("\n".join(status.held_out))
    listed = next((model for model in available_models(current_settings()) if model.path == path), None)
    if listed is None:
        return
    st.text(f"The apps list it as {listed.title}. For the command line: --model {path}")
    if st.button("Use the new model for this visit", type="primary"):
        visit.configure(
            model=choice_of(read_model(path), listed.description.crops[0], listed.title), confidence=None
        )
        current.go_to("photos")


def _cautions(old: Scores, new: Scores, classes: list[str]) -> list[str]:
    cautions = []
    if new.map50 <= old.map50:
        cautions.append("The new model scores no higher. Check more photos, or train for longer.")
    found = {row.name for row in new.classes if row.recall}
    if unproven := ", ".join(name for name in classes if name not in found):
        cautions.append(f"It has not shown that it finds {unproven}, so do not trust a count of zero there.")
    return cautions


def _row(title: str, scores: Scores) -> dict[str, str]:
    return {
        "Model": title,
        "Error in a photo's weed count": f"{scores.count_error:.1f}",
        "Plants found": f"{scores.recall:.0%}",
        "Boxes right": f"{scores.precision:.0%}",
        "mAP50 (95%)": with_interval(scores),
    }
