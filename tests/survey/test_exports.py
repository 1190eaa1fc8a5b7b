import csv
import io
import json
import zipfile

import numpy as np
import pytest

from survey.painted import box, edit, painted
from weedlens.datasets.opening import open_dataset
from weedlens.survey.answers import Answers
from weedlens.survey.exports import csv_tables, geojson
from weedlens.survey.labels import write_labels_zip
from weedlens.survey.trial_table import read_trial_table
from weedlens_app.report.rendering import report_html
from weedlens_app.report.stops import stop_map
from weedlens_app.streamlit_ui.visits.answers_page import map_figure

SCRIPT, FORMULA = "<script>alert(1)</script>", "=1+1"


@pytest.fixture
def visit(make_visit):
    files = {
        FORMULA: painted(2, 1),
        f"../../{SCRIPT}.png": painted(1, seed=1),
        "unchecked.png": painted(3, seed=2),
    }
    visit = make_visit(
        files, field=SCRIPT, crop=SCRIPT, observer=FORMULA, scale={"kind": "area", "value": 0.5}
    )
    for photo, text in enumerate([FORMULA, SCRIPT], 1):
        visit.add_class(text)
        edit(visit, photo, by=text, key=0, label=text)
        edit(visit, photo, "note", by=text, text=text)
        edit(visit, photo, "check", by=text)
    edit(visit, 1, key=1, kept=False)
    rows = [
        f"{FORMULA},{FORMULA},{FORMULA},{SCRIPT},-10,20",
        f"unchecked.png,{SCRIPT},1,{FORMULA},-10.001,20",
    ]
    visit.set_trial(
        read_trial_table("\n".join(["photo,plot,block,treatment,lat,lon", *rows]).encode(), "t.csv")
    )
    return visit


def test_no_cell_of_any_table_is_a_formula(visit):
    tables = csv_tables(Answers.of(visit))
    cells = {cell for text in tables.values() for row in csv.reader(io.StringIO(text)) for cell in row}
    assert len(tables) == 7 and {"./=1+1", "'=1+1", "-10.0"} <= cells
    assert not [cell for cell in cells if cell.startswith("=")]


def test_the_report_keeps_text_as_text_and_refers_to_nothing_outside(visit):
    html = report_html(visit, Answers.of(visit))
    assert "<script" not in html and "&lt;script&gt;" in html
    assert html.count(" src=") == html.count(' src="data:image/jpeg') == 3 and "href" not in html


def test_geojson_has_longitude_first_and_the_map_is_in_metres(visit):
    answers = Answers.of(visit)
    first, second = json.loads(geojson(answers))["features"]
    assert first["geometry"]["coordinates"] == [20, -10]
    assert [feature["properties"]["weeds_per_m2"] for feature in (first, second)] == [2, 6]
    stops = stop_map(answers, "dock")
    assert stops.span_m == pytest.approx((0, 111.2), abs=0.1) and stops.unplaced == [f"../../{SCRIPT}.png"]


def test_the_map_names_a_tile_server_only_when_asked(visit):
    stops = stop_map(Answers.of(visit), "dock")
    plain, based = (map_figure(stops, "#ffb000", base_map) for base_map in (False, True))
    assert [trace.type for trace in plain.data] == ["scatter"] and plain.layout.map.style is None
    assert based.layout.map.style == "open-street-map" and based.layout.map.center.lon == 20


@pytest.mark.parametrize("layout", ["yolo", "coco"])
def test_the_labels_are_the_checked_photos_as_corrected_and_stay_in_their_folder(visit, tmp_path, layout):
    (folder := tmp_path / "a/b/c").mkdir(parents=True)
    write_labels_zip(visit, layout, folder / "labels.zip")
    assert {path for path in tmp_path.rglob("*") if path.is_file()} == {visit.path, folder / "labels.zip"}
    with zipfile.ZipFile(folder / "labels.zip") as archive:
        assert not [name for name in archive.namelist() if ".." in name or "<" in name]
        archive.extractall(folder / "labels")
    dataset = open_dataset(folder / "labels")
    first, _ = sorted(dataset.examples, key=lambda example: -len(example.class_ids))
    assert [dataset.classes[class_id] for class_id in first.class_ids] == [FORMULA, "maize"]
    assert first.xyxy_unit * (200, 100, 200, 100) == pytest.approx(np.array([box(0), box(2)]), abs=0.01)
