import csv
import io
import json
import zipfile

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

import weedlens
from app.visits.visitor import Visitor
from benchmarks.servers import serving, weedlens_app
from weedlens.survey.shelf import Shelf

MARKUP = "<script>alert(1)<script><img src=x onerror=alert(2)> ![a](b)"
NAMES = ["a.jpg", f"{MARKUP}.jpg", "=1+1.jpg"]


@pytest.fixture
def photos(field_data):
    """The three rice photos with the most labelled weeds, geotagged."""
    labels = sorted((field_data / "rice/labels/val").iterdir(), key=lambda path: (-path.stat().st_size, path))
    files = {}
    for number, name in enumerate(NAMES):
        exif = Image.Exif()
        exif.get_ifd(0x8825).update({1: "N", 2: (23, 30, number), 3: "E", 4: (113, 15, 0)})
        Image.open(field_data / f"rice/images/val/{labels[number].stem}.jpg").save(
            file := io.BytesIO(), "JPEG", exif=exif
        )
        files[name] = file.getvalue()
    return files


def test_a_whole_visit_from_upload_through_corrections_and_a_restart_to_the_report(browser, photos, tmp_path):
    found = {
        name: weedlens.load(crop="rice").detect(weedlens.read_photo(data)) for name, data in photos.items()
    }
    assert len(found["a.jpg"]), "The test needs a suggestion to reject."
    home = {"WEEDLENS_HOME": str(tmp_path)}

    with serving(weedlens_app("Streamlit"), home) as server, Visitor(browser, server, "/visits") as ana:
        page = ana.page
        ana.start_visit(MARKUP, "rice")
        ana.upload(
            [
                {"name": n, "mimeType": "image/jpeg", "buffer": data}
                for n, data in {**photos, "cut.jpg": b"\xff\xd8\xff"}.items()
            ]
        )
        ana.sees("Ready: 3 photos")
        ana.sees("cut.jpg is cut short")
        ana.choose("Scale", "ground area")
        ana.enter("Ground in the whole photo", "0.5")
        ana.go("Review")

        ana.open_photo("a.jpg")
        ana.sees("0.50 m² in the photo")
        ana.keys("j", "x", "u", "x", "d")  # Reject one, think again, and reject it.
        page.get_by_text("Add a class").click()
        ana.enter("Name of the class", "sedge")
        ana.sees("each missed sedge")
        ana.drag((0.02, 0.02), (0.05, 0.05))
        ana.keys("v")
        ana.drag((0.035, 0.035), (0.535, 0.035))  # Move it,
        ana.drag((0.55, 0.05), (0.56, 0.07))  # and resize it.
        ana.keys("t")
        page.keyboard.type(f"rc {MARKUP}")
        ana.keys("Escape", "Enter")
        expect(page.locator(".editor h2:visible", has_text="a.jpg")).to_have_count(0)

        ana.go("Answers")
        ana.sees("3 photos, 1 checked")
        ana.go("Review")
        page.locator(".editing").wait_for()
        if ana.button("← Gallery").is_visible():  # Unless that photo was the last in the queue.
            ana.button("← Gallery").click()
        ana.open_photo(NAMES[1])
        ana.keys("f")
        for corner in [(0.01, 0.01), (0.5, 0.01), (0.5, 0.99), (0.01, 0.99)]:
            page.mouse.click(*ana.at(*corner))
        ana.sees("0.25 m² in the frame")
        ana.keys("Enter")
        query = page.url[page.url.index("?") :]

    (review, *_) = Shelf(tmp_path / "visits").open(query.removeprefix("?visit=")).reviews()
    (drawn,) = [plant for plant in review.plants if plant.label == "sedge"]
    assert np.divide(drawn.xyxy, review.photo.size_wh * 2) == pytest.approx(
        [0.52, 0.02, 0.56, 0.07], abs=0.005
    )
    centres = (found[NAMES[1]].xyxy[:, :2] + found[NAMES[1]].xyxy[:, 2:]) / 2 / (912, 1024)
    counts = [
        len(found["a.jpg"]) - 1,
        ((centres > 0.01) & (centres < (0.5, 0.99))).all(1).sum(),
        len(found[NAMES[2]]),
    ]
    per_m2 = sum(counts) / (0.5 + 0.25 + 0.5)
    figure = f"{per_m2:.1f}" if per_m2 >= 10 else f"{per_m2:.2f}"

    with (
        serving(weedlens_app("Streamlit"), home) as server,
        Visitor(browser, server, "/answers" + query) as ana,
    ):
        page = ana.page
        ana.sees("3 photos, 2 checked")
        card = page.locator(".wl .card", has_text="arrowhead")
        expect(card.locator(".figure")).to_have_text(figure)
        expect(page.locator(".wl .card", has_text="sedge").locator(".figure")).to_have_text(
            "1.33"
        )  # 1 in 0.75 m²
        expect(page.locator(".scatterlayer .point")).to_have_count(3)
        ana.enter("Threshold for arrowhead", "0")
        expect(card).to_contain_text("above threshold")

        ana.go("Trial")
        table = f"Photo;Plot;Treatment\nA.JPG;1;Untreated\n=1+1;2;{MARKUP}\nlost.jpg;3;Late\n"
        ana.sees("Download a table to fill in")
        page.locator("input[type=file]").set_input_files(
            {"name": "t.csv", "mimeType": "text/csv", "buffer": table.encode()}
        )
        ana.sees("lost.jpg")
        ana.choose("Class", "arrowhead")
        control = f"{100 * (1 - counts[2] / counts[0]):.1f}%" if counts[0] else "undefined"
        expect(page.locator("tr", has_text=MARKUP).first).to_contain_text(control)

        ana.go("Hand over")
        with zipfile.ZipFile(ana.download(ana.button("CSV tables"))) as tables:
            summary = {
                r["label"]: r
                for r in csv.DictReader(tables.read("summary.csv").decode("utf-8-sig").splitlines())
            }
        assert float(summary["arrowhead"]["per_m2"]) == pytest.approx(per_m2)
        assert int(summary["arrowhead"]["model_plants"]) == sum(counts) + 1
        stops = json.loads(ana.download(ana.button("GeoJSON")).read_text())["features"]
        assert stops[0]["geometry"]["coordinates"] == [113.25, 23.5]
        with zipfile.ZipFile(ana.download(page.get_by_role("link", name="YOLO"))) as labels:
            assert len(labels.read("labels/train/a.txt").splitlines()) == counts[0] + 1
        (tmp_path / "report.html").write_bytes(ana.download(ana.button("Download the report")).read_bytes())
        whole = ana.download(page.get_by_role("link", name="Download the visit"))

        ana.go("Visits")
        ana.sees("Upload a visit")
        ana.upload(whole)
        ana.sees("Checked 2")
        assert len(Shelf(tmp_path / "visits").keys()) == 2

        page.set_content((tmp_path / "report.html").read_text("utf-8"))
        expect(page.locator("h1")).to_have_text(MARKUP)
        expect(page.locator(".card", has_text="arrowhead").locator(".figure")).to_have_text(figure)
        expect(page.locator("figure", has_text="a.jpg").last).to_contain_text(f"rc {MARKUP}")
        assert page.locator("img").evaluate_all("all => all.map((image) => image.naturalHeight)") == [720] * 3
