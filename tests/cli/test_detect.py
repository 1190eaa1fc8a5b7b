import csv
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

import weedlens
from weedlens.photos.scene import draw_scene

RUN = """
import sys
from weedlens_app.cli.main import main
try:
    main()
finally:
    heavy = {"torch", "ultralytics", "gradio", "streamlit", "plotly", "scipy"}
    print("heavy:", sorted(heavy & set(sys.modules)))
"""


def detect(*arguments):
    command = [
        sys.executable,
        "-c",
        RUN,
        "detect",
        "--crop",
        "rice",
        "--model",
        "yolov8n",
        *map(str, arguments),
    ]
    return subprocess.run(command, capture_output=True, text=True, timeout=600)


@pytest.fixture(scope="module")
def detector():
    return weedlens.load("yolov8n", "rice")  # Converts the network, if this is its first use.


def test_the_command_gives_the_librarys_boxes_and_goes_on_after_a_bad_file(tmp_path, detector):
    Image.fromarray(draw_scene("rice").rgb).save(tmp_path / "[red]a.png")
    (tmp_path / "[red]cut.jpg").write_bytes(b"\xff\xd8\xff")
    run = detect(tmp_path, "--out", tmp_path / "out", "--confidence", 0.02)
    assert run.returncode == 0, run.stderr
    assert detector.device in run.stdout and "Read 1 photo (1 as " in run.stdout
    assert "Refused: [red]cut.jpg" in run.stderr
    if "OpenVINO" in detector.device:
        assert "heavy: []" in run.stdout
    rows = csv.DictReader((tmp_path / "out/detections.csv").read_text().splitlines())
    boxes = np.reshape([[float(row[name]) for name in ("x1", "y1", "x2", "y2")] for row in rows], (-1, 4))
    assert boxes == pytest.approx(detector.detect(tmp_path / "[red]a.png", confidence=0.02).xyxy, abs=1)
    assert (tmp_path / "out/annotated/[red]a.png.jpg").exists()


def test_the_exit_status_says_that_nothing_was_read(tmp_path, detector):
    (tmp_path / "cut.jpg").write_bytes(b"\xff\xd8\xff")
    run = detect(tmp_path, "--out", tmp_path / "out")
    assert run.returncode == 1 and "No photo could be read" in run.stderr
    assert "cut.jpg,refused" in (tmp_path / "out/photos.csv").read_text()
