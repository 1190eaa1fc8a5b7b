"""Nothing reaches past loopback unasked, and the user's own settings stay as they were."""

import json
import socket
import subprocess
import sys

import numpy as np
import pytest

import weedlens
from app.pages.lab_page import PASSWORD, LabPage
from benchmarks.servers import FRONT_ENDS, serving, weedlens_app
from weedlens.datasets.dataset import Dataset, Example
from weedlens.datasets.writing import write_yolo
from weedlens.process import cache_dir

# One process for all of them, since each start costs seconds of imports.
COMMANDS = """
import json, sys
import weedlens
from weedlens_app.cli.main import app
for command in json.loads(sys.argv[1]):
    assert not app(command, standalone_mode=False), command
"""


@pytest.mark.parametrize("call", ["socket.socket().connect({})", "socket.getaddrinfo(*{})"])
def test_the_watch_records_and_stops_what_is_not_allowed(watch, call):
    with socket.create_server(("127.0.0.1", 0)) as own:
        code = f"import socket; {call.format(own.getsockname())}"
        run = subprocess.run(watch.command(sys.executable, "-c", code, allowed=()), capture_output=True)
        own.setblocking(False)
        with pytest.raises(BlockingIOError):
            own.accept()
    assert b"The test refuses" in run.stderr
    assert watch.hosts == {"127.0.0.1"}


def test_import_detect_explain_train_and_export_reach_for_no_host(watch, photo, tmp_path):
    # An export must score on its data, so the labels are the model's own boxes.
    plants = weedlens.load("yolov8n", "rice").detect(photo, "close-up", 0.001).select(slice(3))
    example = Example(photo, plants.xyxy / np.tile(plants.size_wh, 2), plants.class_ids)
    dataset = Dataset("rice", ("arrowhead",), ("weed",), {"train": (example,), "val": (example,)})
    data = write_yolo(dataset, tmp_path / "data")
    model = ["--model", "yolov8n", "--crop", "rice", "--out", tmp_path / "out"]
    tiny = ["--input-size", 64, "--epochs", 2, "--batch", 2]
    commands = [
        ["detect", photo, *model],
        ["explain", photo, *model, "--confidence", 0.001],
        ["train", data, "--from", "yolov8n", *tiny, "--out", tmp_path / "run"],
        ["export", *model, "--data", data, "--format", "onnx"],
        ["export", *model, "--data", data, "--format", "openvino"],
    ]
    words = json.dumps([list(map(str, command)) for command in commands])
    done = subprocess.run(
        watch.command(sys.executable, "-c", COMMANDS, words), cwd=watch.home, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert (watch.outside_hosts, watch.settings_files) == (set(), [])


def use_gradio(page, photo):
    page.get_by_role("tab", name="Model scores").click()
    page.get_by_role("tab", name="Many photos").click()
    page.locator("#batch-photos input[type=file]").set_input_files(photo)
    page.locator("#batch-photos a[download]").wait_for()
    page.get_by_role("button", name="Count weeds").click()
    page.locator("#batch-files a[download='detections.csv']").wait_for()
    page.get_by_role("button", name="Use via API").click()
    page.get_by_text("API documentation").first.wait_for()


def use_streamlit(page, photo):
    page.get_by_role("link", name="Visits").click()
    page.get_by_label("Field", exact=True).fill("North")
    page.get_by_role("combobox", name="Crop").click()
    page.get_by_role("option", name="rice").click()
    page.get_by_role("button", name="Start", exact=True).click()
    page.get_by_text("Drop photos or a folder").wait_for()
    page.locator("input[type=file][multiple]").first.set_input_files(photo)
    page.get_by_text("Ready: 1 photo").wait_for()
    links = page.get_by_test_id("stTopNavLink")
    assert links.count() >= 8
    for link in links.all():
        link.click()
        page.locator(
            f"[data-testid=stTopNavLink][aria-current=page][href='{link.get_attribute('href')}']"
        ).wait_for()
        page.locator("[data-test-script-state=notRunning]").wait_for()
        page.wait_for_timeout(300)  # Lets the page ask for its fonts and scripts.


@pytest.mark.parametrize("front_end", FRONT_ENDS)
def test_an_app_and_its_pages_reach_only_for_loopback(watch, browser, photo, front_end):
    command = watch.command(*weedlens_app(front_end), WEEDLENS_CACHE=cache_dir(), WEEDLENS_PASSWORD=PASSWORD)
    # On leaving, `LabPage` fails if the browser asked any other host for anything.
    with serving(command) as server, LabPage(browser, server, width=1800, service_workers="block") as lab:
        lab.send("photo", photo)
        lab.control("Heatmap").check()
        lab.settle()
        {"Gradio": use_gradio, "Streamlit": use_streamlit}[front_end](lab.page, photo)
    assert watch.hosts and (watch.outside_hosts, watch.settings_files) == (set(), [])
