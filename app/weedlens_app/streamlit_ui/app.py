"""The pages of `weedlens review`, and the frame round them."""

import streamlit as st

from weedlens_app import wording
from weedlens_app.settings import Settings
from weedlens_app.streamlit_ui.embedding import viewer
from weedlens_app.streamlit_ui.visits import current
from weedlens_app.streamlit_ui.visits.pages import visit_pages
from weedlens_app.web.files import VIEWER_DIR

ICON = str(VIEWER_DIR / "icon.svg")
STYLE = """<style>
.stMainBlockContainer { max-width: 1800px; padding: 4.2rem min(2rem, 3vw) 2rem; --header-height: 3.75rem }
</style>"""


def show(settings: Settings) -> None:
    st.session_state["settings"] = settings
    st.set_page_config(wording.NAME, ICON, layout="wide")
    st.logo(ICON, size="large")
    st.html(STYLE)
    lab = st.Page(_lab, title="Model lab", icon=":material/science:", url_path="lab", default=True)
    scores = st.Page(_scores, title="Model scores", icon=":material/monitoring:", url_path="scores")
    st.navigation([lab, *visit_pages(), scores], position="top").run()
    st.caption(wording.FOOTER, unsafe_allow_html=True)


def _lab() -> None:
    label = "Scouting a whole field? Start a visit"
    st.page_link(current.page("visits"), label=label, icon=":material/arrow_forward:")
    viewer("lab", key="lab", lasts=True)


def _scores() -> None:
    viewer("scores", key="scores")
