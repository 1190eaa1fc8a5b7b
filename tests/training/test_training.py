import dataclasses
import json

import numpy as np
import pytest
import torch
from typer.testing import CliRunner

import weedlens
from weedlens.datasets.drawn import drawn_dataset
from weedlens.datasets.writing import write_yolo
from weedlens.models.model_file import read_model
from weedlens.models.shipped import model_path
from weedlens.training import loop
from weedlens.training.recipe import PRESETS, Recipe, read_recipe
from weedlens.training.run import Plan, fit
from weedlens.training.training import train
from weedlens_app.cli.main import app

TINY = Recipe(epochs=4, batch=4, window=64, late_window=96, late_share=0.3)


@pytest.fixture(scope="module")
def sesame(tmp_path_factory):
    return drawn_dataset("sesame", tmp_path_factory.mktemp("drawn"), {"train": range(6), "val": range(6, 8)})


def plan_for(dataset, architecture="yolov8n", recipe=TINY):
    return Plan([dataset], architecture, recipe, input_sizes={dataset.name: 96})


def test_a_stopped_run_resumes_to_the_very_same_weights(sesame, tmp_path, monkeypatch):
    plan, steps = plan_for(sesame, "ge-yolo"), []  # Its stochastic depth draws random numbers too.
    whole = fit(plan, tmp_path / "whole")

    def stop(progress):
        if progress.step == 3:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(loop, "CHECKPOINT_SECONDS", 0)
        fit(plan, tmp_path / "stopped", stop)
    resumed = fit(plan, tmp_path / "stopped", lambda progress: steps.append(progress.step))
    assert steps == [4, 5, 6]
    assert resumed.fingerprint == whole.fingerprint or torch.cuda.is_available()  # cuDNN does not repeat.

    with pytest.raises(weedlens.WeedlensError, match=r"another run \(different recipe\)"):
        fit(dataclasses.replace(plan, recipe=TINY.model_copy(update={"seed": 1})), tmp_path / "stopped")


def test_keep_start_ends_halfway_back_and_needs_a_start(sesame, tmp_path):
    start, name = read_model(model_path("yolov8n")), "model.4.cv1.bn.bias"
    plain = Plan([sesame], "yolov8n", TINY.model_copy(update={"epochs": 1}), {}, {"sesame": 64}, start)
    half = dataclasses.replace(plain, recipe=plain.recipe.model_copy(update={"keep_start": 0.5}))
    moved, kept = (
        fit(plan, tmp_path / folder).weights[name] - start.weights[name]
        for plan, folder in ((plain, "plain"), (half, "half"))
    )
    assert moved.any() and (torch.cuda.is_available() or kept == pytest.approx(moved / 2, abs=1e-6))
    with pytest.raises(weedlens.WeedlensError, match="needs --from"):
        fit(dataclasses.replace(half, start=None), tmp_path / "scratch")


def test_a_time_budget_ends_the_run_at_the_first_step_past_it(sesame, tmp_path):
    reports = []
    fit(
        plan_for(sesame, recipe=TINY.model_copy(update={"minutes": 0.01, "epochs": 1e6})),
        tmp_path,
        reports.append,
    )
    assert [report.seconds >= 0.6 for report in reports] == [False] * (len(reports) - 1) + [True]
    assert reports[-1].seconds_left == 0


def test_a_papers_recipe_updates_once_in_64_images(sesame, tmp_path):
    recipe, reports = PRESETS["ge-yolo-paper"], []
    assert (recipe.optimizer, recipe.learning_rate, recipe.momentum, recipe.batch) == ("sgd", 0.01, 0.937, 8)
    plan = Plan([sesame], "yolov8n", recipe.model_copy(update={"epochs": 20}), input_sizes={"sesame": 64})
    fit(plan, tmp_path, reports.append)
    assert [report.images for report in reports] == [64, 128]


def test_a_crop_is_not_taught_that_other_crops_classes_are_absent(sesame, tmp_path):
    other = dataclasses.replace(sesame, name="other", classes=("a", "b"))
    recipe = TINY.model_copy(update={"epochs": 0.5, "crop_shares": {"sesame": 1, "other": 1e-9}})
    model = fit(Plan([sesame, other], "yolov8n", recipe, input_sizes={"sesame": 64, "other": 64}), tmp_path)
    untrained = weedlens.build_network("yolov8n", 4).state_dict()["model.22.cv3.0.2.bias"].numpy()
    assert (model.weights["model.22.cv3.0.2.bias"] != untrained).tolist() == [True, True, False, False]


def test_the_command_fine_tunes_finishes_and_leaves_the_dataset_alone(sesame, tmp_path):
    maize = dataclasses.replace(sesame, classes=("maize", "purslane"), splits={"train": sesame.examples})
    data = write_yolo(maize, tmp_path / "maize").parent
    before = {path: path.stat().st_mtime_ns for path in data.rglob("*")}
    command = ["train", str(data), "--from", "yolov8n", "--input-size=128", "--epochs=12", "--batch=4"]
    refused = CliRunner().invoke(app, [*command, "--out", str(data / "run")])
    assert "inside the dataset" in str(refused.exception)
    result = CliRunner().invoke(app, [*command, "--out", str(tmp_path / "run")], catch_exceptions=False)

    assert {path: path.stat().st_mtime_ns for path in data.rglob("*")} == before
    assert "Took 17 of 17 layers" in result.output and "left" in result.output
    detector = weedlens.load(tmp_path / "run")
    assert (detector.crop.name, detector.input_size) == ("maize", 128)
    assert [(plant.name, plant.role) for plant in detector.crop.classes] == [
        ("maize", "crop"),
        ("purslane", "weed"),
    ]
    assert detector.crop.scores["val"]["map50"] > 0.3
    assert (
        len(detector.model.description.training)
        == len(read_model(model_path("yolov8n")).description.training) + 1
    )
    assert not detector.detect(sesame.examples[0].path).unfamiliar

    file = tmp_path / "run" / "yolov8n.safetensors"
    CliRunner().invoke(app, ["finish", str(file), str(data), "--input-size", "96"], catch_exceptions=False)
    assert weedlens.load(file).detect(sesame.examples[0].path).framing.canvas_wh == (96, 96)
    CliRunner().invoke(app, [*command, "--out", str(tmp_path / "run")], catch_exceptions=False)
    assert read_model(file).description.crop("maize").input_size == 96
    assert detector.detect(np.random.default_rng(0).integers(0, 256, (99, 99, 3), np.uint8)).unfamiliar
    assert json.loads((tmp_path / "run" / "run.json").read_text())["recipe"]["epochs"] == 12

    evaluate = ["evaluate", str(data), "--model", str(file), "--json"]
    scores = json.loads(CliRunner().invoke(app, evaluate, catch_exceptions=False).stdout)
    assert (scores["split"], scores["photos"]) == ("test", 1)
    for path in data.rglob("sesame-0.*"):
        path.unlink()
    assert "held-out photos are not known" in str(CliRunner().invoke(app, evaluate).exception)


def test_a_model_that_is_in_the_way_is_not_replaced(sesame, tmp_path):
    (tmp_path / "yolov8n.safetensors").write_text("precious")
    with pytest.raises(weedlens.WeedlensError, match="would be replaced"):
        train(plan_for(sesame), tmp_path)
    assert (tmp_path / "yolov8n.safetensors").read_text() == "precious"


@pytest.mark.parametrize("device", ["gpu", "cuda:99", "meta"])
def test_a_missing_device_is_named(sesame, tmp_path, device):
    with pytest.raises(weedlens.WeedlensError, match=f"no device '{device}'"):
        train(plan_for(sesame), tmp_path, device=device)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("epoch: 5", "epoch: Extra inputs"),
        ("batch: 1", "batch: Input should be"),
        ("- 1", "must hold lines"),
        ("a: [", "not valid YAML"),
    ],
)
def test_a_faulty_recipe_is_refused_with_its_cause(tmp_path, text, message):
    (tmp_path / "recipe.yaml").write_text(text)
    with pytest.raises(weedlens.WeedlensError, match=message):
        read_recipe(str(tmp_path / "recipe.yaml"), {})


def test_options_overrule_a_recipe_file_as_windows_saves_it(tmp_path):
    (tmp_path / "recipe.yaml").write_bytes(b"\xef\xbb\xbfminutes: 5\r\nlearning_rate: 1e-3\r\n")
    recipe = read_recipe(str(tmp_path / "recipe.yaml"), {"epochs": 7})
    assert (recipe.minutes, recipe.epochs, recipe.learning_rate) == (None, 7, 0.001)
