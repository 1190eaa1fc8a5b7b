"""The command line and the two browser front ends."""

import weedlens  # noqa: F401  It turns off telemetry, so it must load before Gradio and Streamlit.
