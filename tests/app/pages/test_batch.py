"""The Gradio app's batch tab and its API endpoint."""

import csv
import shutil
import zipfile
from pathlib import Path

import httpx
import numpy as np
import pytest
from gradio_client import Client, handle_file
from gradio_client.exceptions import AppError
from PIL import Image

import weedlens
from app.pages.lab_page import PASSWORD
from weedlens_app.gradio_ui.batch_job import admit
from weedlens_app.settings import Limits


@pytest.fixture(scope="module")
def client(server_of, tmp_path_factory):
    downloads = tmp_path_factory.mktemp("downloads")
    client = Client(
        server_of("Gradio").url,
        auth=("anyone", PASSWORD),
        verbose=False,
        analytics_enabled=False,
        download_files=downloads,
    )
    yield client
    client.close()


def rows_of(path):
    return list(csv.DictReader(Path(path).read_text("utf-8").splitlines()))


def test_the_one_endpoint_returns_the_plants_and_the_tables_of_detect(client, photos, tmp_path):
    assert list(client.view_api(return_format="dict")["named_endpoints"]) == ["/detect"]
    photo, labels = photos["soy"]
    twin = shutil.copy(photos["rice"][0], tmp_path / photo.name)
    uploads = [handle_file(str(path)) for path in (photo, twin, labels)]
    result, files = client.predict(uploads, crop="soy", model="YOLOv8n", area_m2=2, api_name="/detect")

    plants = weedlens.load("yolov8n", "soy").detect(photo)
    first, second, refused = result["photos"]
    np.testing.assert_allclose([plant["xyxy"] for plant in first["plants"]], plants.xyxy, atol=0.11)
    assert (first["weeds"], second["photo"], refused["status"]) == (
        plants.weeds,
        f"2/{photo.name}",
        "refused",
    )
    detections, _, summary, archive = files
    assert [row["label"] for row in rows_of(detections) if row["photo"] == photo.name] == plants.labels
    assert float(rows_of(summary)[0]["per_m2"]) > 0
    assert sum(name.startswith("annotated/") for name in zipfile.ZipFile(archive).namelist()) == 2


def test_the_endpoint_says_what_is_wrong(client, photos):
    with pytest.raises(AppError, match="confidence must be from 0 to 1"):
        client.predict([handle_file(str(photos["soy"][0]))], crop="soy", confidence=40, api_name="/detect")


def test_the_endpoint_takes_neither_an_address_nor_a_path_on_the_server(client, photos):
    def post(path):
        photo = {"path": path, "meta": {"_type": "gradio.FileData"}}
        call = {"data": [[photo], "soy", "YOLOv8n", "auto", 0, 0]}
        return http.post("/gradio_api/call/detect", json=call)

    with httpx.Client(base_url=client.src, cookies=client.cookies, timeout=120, trust_env=False) as http:
        assert "fetches no files" in post(f"{client.src}weedlens/viewer/icon.svg").text
        event = post(str(photos["soy"][0])).json()["event_id"]
        assert http.get(f"/gradio_api/call/detect/{event}").text.startswith("event: error")


@pytest.mark.parametrize(
    ("count", "side", "said"),
    [(0, 8, "Add some photos"), (3, 8, "up to 2 photos"), (1, 1500, "2 megapixels")],
)
def test_a_batch_past_a_limit_is_refused_before_any_work(tmp_path, count, side, said):
    Image.new("L", (side, side)).save(tmp_path / "a.png")
    with pytest.raises(weedlens.WeedlensError, match=said):
        admit([str(tmp_path / "a.png")] * count, Limits(batch_photos=2, megapixels=1))


def test_the_tab_shows_counts_pictures_and_refusals(visit, photos):
    photo, labels = photos["soy"]
    with visit("Gradio") as lab:
        page = lab.page
        page.get_by_role("tab", name="Many photos").click()
        page.locator("#batch-photos input[type=file]").set_input_files([photo, labels])
        page.locator("#batch-photos a[download]").nth(1).wait_for()
        page.get_by_label("soy", exact=True).check()
        page.get_by_role("button", name="Count weeds").click()
        with page.expect_download() as download:
            page.locator("#batch-files a[download='detections.csv']").click()
        assert len(rows_of(download.value.path())) == len(weedlens.load("ge-yolo", "soy").detect(photo))
        assert "Read 1 photo" in page.locator("#batch-summary textarea").input_value()
        assert labels.name in page.locator("#batch-warning textarea").input_value()
        assert page.locator("#batch-pictures img").count() == 1
