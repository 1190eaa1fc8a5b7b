import csv
import gc
import weakref

import pytest
from PIL import Image

from survey.painted import SKY, PaintDetector, painted
from weedlens import WeedlensError
from weedlens.photos.finding import find_photos
from weedlens.process import core_count
from weedlens.survey.batch import detect_photos, without_pictures


def run(folder, files, out=None, **options):
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
    out = out or folder.parent / "out"
    found = without_pictures(find_photos([folder]))
    detect_photos(PaintDetector(), found, out, **{"draw": lambda rgb, _: rgb, **options})
    return {
        path.stem: list(csv.DictReader(path.read_text("utf-8").splitlines())) for path in out.glob("*.csv")
    }


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "photos"


def test_the_three_tables_hold_the_known_counts_and_a_bad_file_is_refused_by_name(folder):
    files = {"a.png": painted(3, 1), "east/b.png": painted(1), "c.png": painted(), "cut.jpg": b"\xff\xd8\xff"}
    tables = run(folder, files, area_m2=0.5)
    assert list(tables["detections"][0].values()) == [
        "a.png",
        "dock",
        "weed",
        "0.9",
        "10.0",
        "40.0",
        "30.0",
        "60.0",
    ]
    photos = {row["photo"]: row for row in tables["photos"]}
    assert {name: row["weeds"] for name, row in photos.items()} == {
        "a.png": "3",
        "east/b.png": "1",
        "c.png": "0",
        "cut.jpg": "",
    }
    assert photos["cut.jpg"]["status"] == "refused" and "cut.jpg" in photos["cut.jpg"]["message"]
    assert float(photos["a.png"]["green_cover_pct"]) == 100 * 4 * 400 / 20_000
    dock = tables["summary"][1]
    assert (dock["plants"], dock["unit"], dock["photos_with_any"]) == ("4", "clumps", "2")
    assert float(dock["per_m2_low"]) < float(dock["per_m2"]) == pytest.approx(4 / 1.5)


def test_a_copy_of_a_photo_is_named(tmp_path):
    for name, docks in {"a.png": 1, "b.png": 2, "c.png": 1}.items():
        (tmp_path / name).write_bytes(painted(docks))
    assert detect_photos(PaintDetector(), find_photos([tmp_path]), tmp_path / "out").copies == ("c.png",)


def test_no_scale_no_density(folder):
    dock = run(folder, {"a.png": painted(2), "b.png": painted(1)})["summary"][1]
    assert (dock["plants"], dock["per_m2"], dock["per_m2_low"], dock["per_m2_high"]) == ("3", "", "", "")


@pytest.mark.parametrize("area", [0, -1, float("nan"), float("inf")])
def test_an_impossible_area_is_refused(folder, area):
    with pytest.raises(WeedlensError, match="more than 0"):
        run(folder, {"a.png": painted()}, area_m2=area)


def test_an_empty_unfamiliar_photo_is_not_taken_for_clean_ground(folder):
    files = {"a.png": painted(2), "b.png": painted(4, ground=SKY), "sky.png": painted(ground=SKY)}
    dock = run(folder, files, area_m2=1)["summary"][1]
    assert (dock["plants"], dock["per_m2"], dock["photos"]) == ("6", "3.0", "2")
    assert (dock["unfamiliar_counted"], dock["unfamiliar_left_out"]) == ("1", "1")
    assert "unfamiliar" in dock["note"]


def test_a_name_like_a_formula_stays_text(folder):
    tables = run(folder, {"=1+1.png": painted(1), "@bad.png": b"no"})
    assert [row["photo"] for row in tables["photos"]] == ["./=1+1.png", "./@bad.png"]
    assert tables["detections"][0]["photo"] == "./=1+1.png"
    assert tables["photos"][1]["message"].startswith("'@bad.png")


@pytest.mark.parametrize("inside", [".", "results"])
def test_results_among_the_photos_neither_overwrite_them_nor_are_read_again(folder, inside):
    names = ["a.jpg", "a.png", "a.png.jpg", "annotated/a.jpg", "results/annotated/a.jpg"]
    files = {name: painted(count) for count, name in enumerate(names)}
    first = run(folder, files, folder / inside)
    written = set(folder.rglob("*"))
    assert run(folder, {}, folder / inside) == first and set(folder.rglob("*")) == written
    assert sorted(row["photo"] for row in first["photos"]) == names
    assert {name: (folder / name).read_bytes() for name in names} == files
    pictures = {path for path in written if path.suffix == ".jpg"} - {folder / name for name in names}
    assert [Image.open(path).size for path in pictures] == [(200, 100)] * 5


def test_a_table_of_the_users_own_is_not_replaced(folder):
    with pytest.raises(WeedlensError, match=r"photos\.csv is not as weedlens wrote it"):
        run(folder, {"a.png": painted(), "photos.csv": b"photo,plot\n"}, folder)
    assert sorted(path.name for path in folder.iterdir()) == ["a.png", "photos.csv"]


def test_only_a_few_photos_are_alive_at_once(folder):
    made, alive = [], []

    def draw(rgb, plants):
        made.extend([weakref.ref(rgb), weakref.ref(plants)])
        return rgb

    def report(result):
        if result.name == "99.png":
            gc.collect()
            alive.append(sum(reference() is not None for reference in made))

    run(folder, {f"{n}.png": painted(1) for n in range(100)}, draw=draw, report=report)
    assert len(made) == 200 and alive[0] <= 4 * core_count() + 2
