"""The Streamlit app: layout and wiring only."""
