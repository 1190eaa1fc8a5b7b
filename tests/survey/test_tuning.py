import io
import time

import numpy as np
import pytest
from PIL import Image

import weedlens
from survey.painted import edit, painted
from weedlens.datasets.dataset import Example
from weedlens.models.shipped import model_path
from weedlens.photos.pixels import fit
from weedlens.photos.scene import draw_scene
from weedlens.survey.intake import add_photos
from weedlens.survey.pieces import canvas_sizes, cut
from weedlens.survey.records import Result
from weedlens.survey.shelf import Shelf
from weedlens.survey.tuning import Tuning
from weedlens_app.settings import Settings, available_models


@pytest.fixture(scope="module")
def visit(tmp_path_factory):
    """A crop that no model knows, marked by a reviewer: five photos, each with a mirrored twin."""
    visit = Shelf(tmp_path_factory.mktemp("visits")).create(crop="teff")
    visit.add_class("sedge")
    for seed in range(5):
        scene = draw_scene("sesame", seed)
        rgb = fit(scene.rgb, 256)
        xyxy = scene.xyxy_px * 256 / max(scene.rgb.shape)
        mirrored = np.abs(xyxy[:, [2, 1, 0, 3]] - [rgb.shape[1], 0] * 2)
        for side, pixels, boxes in [("a", rgb, xyxy), ("b", rgb[:, ::-1], mirrored)]:
            Image.fromarray(pixels).save(file := io.BytesIO(), "PNG")
            list(add_photos(visit, [(f"{seed}{side}.png", file.getvalue)]))
            for number, corners in enumerate(boxes.tolist()):
                edit(visit, visit.photo_count(), key=f"drawn/{number}", label="sedge", xyxy=corners)
            edit(visit, visit.photo_count(), "check")
    return visit


def wait_for(tuning, reached):
    deadline = time.monotonic() + 900
    while (
        (status := tuning.status()).state == "running" and not reached(status) and time.monotonic() < deadline
    ):
        time.sleep(0.1)
    return status


def test_fine_tuning_gives_a_model_that_the_apps_list_scored_on_photos_kept_out(visit, tmp_path):
    tuning = Tuning.start(visit, model_path("yolov8n"), "YOLOv8n", tmp_path, "../my teff", minutes=0.01)
    status = wait_for(tuning, lambda _: False)
    assert status.state == "done", status.message + (tuning.folder / "log.txt").read_text()
    assert {name[0] + side + ".png" for name in status.held_out for side in "ab"} == set(status.held_out)
    assert status.old.photos == status.new.photos == len(status.held_out) > 0
    listed = available_models(Settings(models_dir=tmp_path))[-1]
    assert (listed.title, listed.crops) == ("my-teff", ["teff"])
    assert listed.description.crops[0].scores["test"]["map50"] == status.new.map50
    assert listed.description.training[-1]["photos"]["teff"] <= 10 - len(status.held_out) - 2
    assert list(weedlens.load(listed.path).detect(painted()).counts) == ["sedge"]
    with pytest.raises(weedlens.WeedlensError, match="my-teff already"):
        Tuning.start(visit, model_path("yolov8n"), "YOLOv8n", tmp_path, "my teff", minutes=0.01)


def test_cancelling_leaves_no_model_and_no_copies_of_the_photos(visit, tmp_path):
    tuning = Tuning.start(visit, model_path("yolov8n"), "YOLOv8n", tmp_path, "teff", minutes=60)
    try:
        with pytest.raises(weedlens.WeedlensError, match="running already"):
            Tuning.start(visit, model_path("yolov8n"), "YOLOv8n", tmp_path, "other", minutes=60)
        wait_for(tuning, lambda status: status.held_out)
    finally:
        tuning.cancel()
    assert wait_for(tuning, lambda _: False).state == "cancelled"
    assert not list(tmp_path.iterdir()) and not list(tuning.folder.rglob("*.png"))


def test_too_few_checked_photos_are_refused(make_visit, tmp_path):
    with pytest.raises(weedlens.WeedlensError, match="Check 8 more"):
        Tuning.start(make_visit({"a.png": painted(1)}), model_path("yolov8n"), "YOLOv8n", tmp_path, "x", 1)


def test_a_wide_photo_is_cut_at_the_scale_of_its_detection(make_visit, tmp_path):
    visit = make_visit({"a.png": painted(1)})
    assert canvas_sizes(visit.reviews(), 128) == [128]
    assert canvas_sizes(visit.reviews(), 64) == [160]  # A 20 px plant is to be 16 px.
    visit.configure(model=(model := visit.settings().model.model_copy(update={"view": "wide"})))
    visit.save_result(1, model.key, Result(view="wide", canvas_px=100))
    assert canvas_sizes(visit.reviews(), 64) == [100]

    (tmp_path / "a.png").write_bytes(painted(1))
    example = Example(tmp_path / "a.png", np.array([[0.05, 0.4, 0.15, 0.6]], np.float32), np.array([1]))
    left, right = cut(example, 100, 50, tmp_path / "pieces")
    assert left.xyxy_unit[0] * 50 == pytest.approx([5, 20, 15, 30], abs=1e-3) and not len(right.class_ids)
    assert Image.open(left.path).getpixel((10, 25)) == pytest.approx((0, 130, 0), abs=12)
