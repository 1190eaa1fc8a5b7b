"""The visitor's shelf and open visit, and widgets that save into it."""

import re
import secrets
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NoReturn
from urllib.parse import quote

import streamlit as st

from weedlens.errors import WeedlensError
from weedlens.survey.shelf import Shelf
from weedlens.survey.visit import Visit
from weedlens_app.report.rendering import part
from weedlens_app.streamlit_ui.session import current_settings
from weedlens_app.streamlit_ui.visits.desk import PUBLIC_KEEP_HOURS, Desk, desk_of
from weedlens_app.streamlit_ui.visits.routes import PREFIX
from weedlens_app.web.address import LOOPBACK_HOSTS

COOKIE = "weedlens_visitor"


def desk() -> Desk:
    return desk_of(current_settings())


def ticket() -> str:
    """In public, a visitor is a random token, which a cookie carries from one sitting to the next."""
    if "visitor" not in st.session_state:
        kept = st.context.cookies.get(COOKIE)
        genuine = isinstance(kept, str) and re.fullmatch(r"[0-9a-f]{32}", kept)
        st.session_state["visitor"] = kept if genuine else secrets.token_hex(16)
    return desk().ticket(st.session_state["visitor"])


def remember_visitor() -> None:
    if current_settings().public:
        cookie = f"{COOKIE}={ticket()}; max-age={3600 * PUBLIC_KEEP_HOURS}; path=/; samesite="
        sites = '(location.protocol === "https:" ? "none; secure; partitioned" : "lax")'  # It may be framed.
        st.html(f'<script>document.cookie = "{cookie}" + {sites}</script>', unsafe_allow_javascript=True)


def shelf() -> Shelf:
    found = desk().shelf(ticket())
    assert found is not None
    return found


def address(visit: Visit | None = None) -> str:
    """Where the viewer finds the shelf, or a visit on it."""
    return f"{PREFIX}/{ticket()}" + (f"/{quote(visit.path.stem, safe='')}" if visit else "")


def page(name: str) -> Any:
    return st.session_state["visit_pages"][name]


def go_to(name: str, key: str | None = None) -> NoReturn:
    if key:
        st.session_state["visit"] = key
    st.switch_page(page(name))


def open_visit() -> Visit:
    """The visit in the address, else the session's. Without one, the page stops and says what to do."""
    remember_visitor()
    key = st.query_params.get("visit") or st.session_state.get("visit")
    if not key or key not in shelf().keys():  # noqa: SIM118
        st.info("Start a visit, or open one, first.")
        st.page_link(page("visits"), label="Go to the visits", icon=":material/arrow_forward:")
        st.stop()
    st.session_state["visit"] = key
    if st.query_params.get("visit") != key:
        st.query_params["visit"] = key  # So that a reload, or a restart of the server, comes back to it.
    return desk().open(shelf(), key)


def headed_visit() -> Visit:
    visit = open_visit()
    problems = st.session_state.pop("problems", [])
    st.html(part("heading", visit.settings()) + part("notes", problems, "error"))
    return visit


def notes(texts: Sequence[str], kind: str = "") -> None:
    """Streamlit's own boxes read Markdown, and these sentences hold users' text."""
    if texts:
        st.html(part("notes", texts, kind))


def plain(text: str) -> str:
    """For a widget's label, which is Markdown."""
    return re.sub(
        r"([!-/:-@\[-`{-~])", "\\\\\\1\u2060", text
    )  # The joiner keeps addresses from becoming links.


@contextmanager
def showing_refusals() -> Iterator[None]:
    try:
        yield
    except WeedlensError as error:
        notes([str(error)], "error")


def saving(visit: Visit, name: str, stored: Any, save: Callable[[Any], object]) -> dict[str, Any]:
    """Arguments for a widget that shows the stored value and saves only when this user changes it."""
    key = f"{visit.path.stem}/{name}"
    if key not in st.session_state or st.session_state[key] != stored:
        st.session_state[key] = stored

    def changed() -> None:
        try:
            save(st.session_state[key])
        except WeedlensError as error:
            st.session_state["problems"] = [str(error)]

    return {"key": key, "on_change": changed}


def setting(visit: Visit, name: str, stored: Any) -> dict[str, Any]:
    return saving(visit, name, stored, lambda value: visit.configure(**{name: value}))


def on_own_machine() -> bool:
    """Only a server that nobody else can reach may be told to read its own folders."""
    return not current_settings().shared and st.get_option("server.address") in LOOPBACK_HOSTS
