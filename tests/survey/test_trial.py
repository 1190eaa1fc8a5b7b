import io

import pytest
from openpyxl import Workbook

from survey.painted import painted
from weedlens import WeedlensError
from weedlens.survey.answers import Answers
from weedlens.survey.trial_matching import match_rows
from weedlens.survey.trial_table import read_trial_table

PHOTOS = ["IMG_1.jpg", "IMG_2.jpg", "east/IMG_3.jpg"]
CLEAN = """photo,plot,block,treatment,latitude,longitude
IMG_1.jpg,101,1,Untreated,-29.7208,53.5
IMG_2.jpg,102,1,Früh,-29.721,53.25
east/IMG_3.jpg,201,2,Früh,,
"""
EXPECTED = {
    "IMG_1.jpg": ("101", "1", "Untreated", -29.7208, 53.5),
    "IMG_2.jpg": ("102", "1", "Früh", -29.721, 53.25),
    "east/IMG_3.jpg": ("201", "2", "Früh", None, None),
}
SEMICOLONS = CLEAN.replace(",", ";")


def read(table, photos=PHOTOS):
    matching = match_rows(
        read_trial_table(table.encode() if isinstance(table, str) else table, "t.csv"), photos
    )
    rows = {
        name: (r.plot, r.block, r.treatment, r.latitude, r.longitude) for name, r in matching.rows.items()
    }
    return rows, [(row.line, why) for row, why in matching.strays], matching.unlisted


@pytest.mark.parametrize(
    "table",
    [
        CLEAN,
        SEMICOLONS,
        SEMICOLONS.replace("29.", "29,").replace("53.", "53,"),
        CLEAN.replace("53.25", '"53,25"'),
        CLEAN.replace("53.25", "5.325E+01"),
        CLEAN.replace(",", "\t").replace("\n", "\r\n"),
        "\ufeff" + CLEAN,
        "Trial 7, north; photo list\n\n" + SEMICOLONS,
        CLEAN.replace("\n", "\n,,,,,\n\n"),
        CLEAN.replace(CLEAN.split()[0], " File Name ,Plot No.,REP,Treatment,Lat (°),LON"),
        CLEAN.replace("IMG", "img").replace("jpg", "JPG").replace("2,Früh", "2,FRÜH "),
        CLEAN.replace(".jpg", "").replace("east/", "C:\\Photos\\east\\"),
        CLEAN.replace("east/", "").replace("53.5", "53°30′ E").replace("-29.721", "29.721 S"),
    ],
)
def test_the_table_reads_the_same_however_it_was_saved(table):
    assert read(table) == (EXPECTED, [], [])


def test_a_workbook_reads_as_the_text_does():
    book = Workbook()
    book.active.append(["Notes"])
    sheet = book.create_sheet()
    for row in [["Trial 7"], [], CLEAN.split()[0].split(",")]:
        sheet.append(row)
    for name, (plot, block, *rest) in EXPECTED.items():
        sheet.append([name, float(plot), int(block), *rest])
    sheet.merge_cells("D5:D6")
    book.save(file := io.BytesIO())
    assert read(file.getvalue()) == (EXPECTED, [], [])


def test_a_row_of_totals_is_listed_and_harms_nothing():
    assert read(CLEAN + "Total,404,4,,-59.4,106.75") == (EXPECTED, [(5, "no photo has this name")], [])


def test_rows_that_fit_no_one_photo_are_listed():
    table = "photo,plot\n9.jpg,1\n1.jpg,2\nnorth/2.jpg,3\n3.jpg,4\n3.JPG,5\n4.png,6\n4.png,7\n"
    rows, strays, unlisted = read(table, ["a/1.jpg", "b/1.jpg", "south/2.jpg", "3.jpg", "4.png"])
    assert list(rows) == ["3.jpg"] and len(unlisted) == 4
    assert [line for line, _ in strays] == [2, 3, 4, 6, 7, 8]
    assert strays[1][1] == "it fits a/1.jpg and b/1.jpg" and "7 and 8 disagree" in strays[4][1]


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("a,b\n1,2\n", "no header row"),
        (CLEAN.encode("cp1252"), "not UTF-8"),
        (b"PK\3\4 and no more", "not an xlsx"),
        (CLEAN.replace("53.5", "53,5"), "line 2 has more cells"),
        (CLEAN.replace("-29.721", "-297.21"), "line 3: '-297.21' is not a latitude"),
        (CLEAN.replace("102", "101"), "plot 101 is Untreated on line 2 but Früh on line 3"),
        (CLEAN.replace("102", ""), "line 3 has a treatment but no plot"),
        (CLEAN.replace("2,Früh", "2,"), "line 4 has no treatment"),
    ],
)
def test_a_faulty_table_is_refused_with_its_cause(table, cause):
    with pytest.raises(WeedlensError, match=cause):
        read(table)


def trial_of(make_visit, plots):
    """`plots` pairs a block and treatment with the docks in each of its photos."""
    photos = [(block, name, docks) for (block, name), counts in plots.items() for docks in counts]
    visit = make_visit(
        {f"{n}.png": painted(docks, 1) for n, (_, _, docks) in enumerate(photos)},
        scale={"kind": "area", "value": 0.5},
    )
    lines = [f"{n}.png,{name[0]},{block},{name}" for n, (block, name, _) in enumerate(photos)]
    visit.set_trial(read_trial_table("\n".join(["photo,plot,block,treatment", *lines]).encode(), "t.csv"))
    return Answers.of(visit).trial


def test_control_weighs_each_plot_the_same_however_many_photos_it_has(make_visit):
    plots = {(1, "Check"): [5, 5, 5], (2, "Check"): [3], (1, "Spray"): [0, 1], (2, "Spray"): [1, 2]}
    trial = trial_of(make_visit, plots)
    assert [plot.level for plot in trial.plots if plot.plant.name == "dock"] == [10, 1, 6, 3]
    check, spray, _, crop = trial.treatments
    assert (check.level, check.standard_error, spray.level, spray.plots) == pytest.approx((8, 2, 2, 2))
    assert spray.control_pct == 75 and crop.control_pct is None  # 100 × (1 − 2/8)


def test_control_is_undefined_when_the_check_is_clean(make_visit):
    assert trial_of(make_visit, {(1, "Untreated"): [0], (1, "Spray"): [2]}).treatments[1].control_pct is None
