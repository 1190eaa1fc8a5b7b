"""Downloads. Each is made when it is asked for, and none reruns the page."""

import io
import zipfile
from html import escape

import streamlit as st

from weedlens.survey.answers import Answers
from weedlens.survey.exports import csv_tables, geojson
from weedlens.survey.labels import labelled
from weedlens.survey.species import counted
from weedlens_app.report.rendering import USUAL_PICTURES, report_html
from weedlens_app.report.wording import file_stem
from weedlens_app.streamlit_ui.visits import current
from weedlens_app.streamlit_ui.visits.answers_page import answers_of

LINK_STYLE = (
    "display: inline-block; padding: .5em .8em; margin-right: .7em; font-size: .875rem;"
    "color: inherit; text-decoration: none;"
    "border: 1px solid color-mix(in srgb, currentColor 22%, transparent); border-radius: .5rem"
)


def show() -> None:
    visit = current.headed_visit()
    answers = answers_of(visit)
    current.notes(answers.cautions)
    stem, address = file_stem(answers.settings), current.address(visit)

    def latest() -> Answers:
        return Answers.of(visit, answers.checked_only)

    report, tables = st.columns(2, border=True)
    with report:
        _about("Report", "One HTML file with the answers, map, photos and settings. Print it from a browser.")
        with st.container(horizontal=True, vertical_alignment="center"):
            many = len(answers.included) > USUAL_PICTURES
            whole = many and st.checkbox(f"Show every photo, and not {USUAL_PICTURES}")
            pictures = len(answers.included) if whole else USUAL_PICTURES
            st.download_button(
                "Download the report",
                lambda: report_html(visit, latest(), pictures),
                f"{stem}.html",
                "text/html",
                type="primary",
                on_click="ignore",
            )
    with tables:
        _about("Tables and map", "Species, photos, plants, changes and trial as CSV; the stops as GeoJSON.")
        with st.container(horizontal=True):
            st.download_button(
                "CSV tables", lambda: _zipped(csv_tables(latest())), f"{stem}-tables.zip", on_click="ignore"
            )
            placed = any(map(answers.position, answers.included))
            st.download_button(
                "GeoJSON",
                lambda: geojson(latest()),
                f"{stem}.geojson",
                on_click="ignore",
                disabled=not placed,
            )
    labels, file = st.columns(2, border=True)
    with labels:
        checked = len(labelled(answers.reviews))
        _about("Corrected labels", f"A dataset of the {counted(checked, 'checked photo')}, not yet split.")
        if checked:
            _links({"YOLO": f"{address}/labels?layout=yolo", "COCO": f"{address}/labels?layout=coco"})
    with file:
        _about(
            "The whole visit", "One file with the photos and every change, to keep or to upload elsewhere."
        )
        _links({f"Download the visit ({visit.path.stat().st_size / 1e6:,.1f} MB)": f"{address}/file"})


def _about(title: str, text: str) -> None:
    st.subheader(title, anchor=False)
    st.caption(text)


def _links(addresses: dict[str, str]) -> None:
    """Streamlit's download button holds the file in memory, and these can be gigabytes."""
    st.html(
        " ".join(
            f'<a download href="{escape(url)}" style="{LINK_STYLE}">{text}</a>'
            for text, url in addresses.items()
        )
    )


def _zipped(texts: dict[str, str]) -> bytes:
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in texts.items():
            archive.writestr(name, text.encode("utf-8-sig"))  # Without a BOM, Excel garbles accents.
    return file.getvalue()
