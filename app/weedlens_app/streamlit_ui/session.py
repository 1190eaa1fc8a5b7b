"""What every page may ask of the shell."""

import streamlit as st

from weedlens_app.settings import Settings


def current_settings() -> Settings:
    """How the server was started. A test may put its own in `session_state["settings"]`."""
    settings: Settings = st.session_state.setdefault("settings", Settings())
    return settings
