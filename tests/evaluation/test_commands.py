import dataclasses
import json

import numpy as np
import onnxruntime
import pytest
from PIL import Image
from typer.testing import CliRunner

import weedlens
from weedlens.datasets.drawn import drawn_dataset
from weedlens.datasets.writing import write_yolo
from weedlens.evaluation.exporting import export
from weedlens_app.cli.main import app


@pytest.fixture(scope="module")
def rice(tmp_path_factory):
    return drawn_dataset("rice", tmp_path_factory.mktemp("drawn"), {"test": range(3)})


@pytest.fixture(scope="module")
def paddy(rice, tmp_path_factory):
    """Named otherwise than the crop, which must then be told from the classes."""
    return write_yolo(rice, tmp_path_factory.mktemp("data") / "paddy").parent


def run(*arguments):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def test_evaluate_gives_a_table_json_and_figures(rice, paddy, tmp_path):
    table = run("evaluate", paddy, "--model", "yef", "--out", tmp_path)
    scores = json.loads((tmp_path / "scores.json").read_text())
    assert (scores["crop"], scores["photos"]) == ("rice", 3)
    assert scores["boxes"] == sum(len(example.class_ids) for example in rice.examples)
    assert scores["map50"] > 0.6 and f"{scores['map50']:.3f}" in table
    assert scores["parameters"] == 3_012_278 + 4 * 3 * 65  # Four classes more than the paper's two.
    assert scores["gflops"] == pytest.approx(8.32, abs=0.1) and "FPS" in table
    assert "arrowhead" in (tmp_path / "precision-recall.html").read_text()
    assert "(missed)" in (tmp_path / "confusion.html").read_text()
    assert Image.open(tmp_path / "worst-photos.jpg").width == 1600


def test_stress_scores_fall_to_nothing_when_nothing_can_be_seen(paddy, tmp_path):
    run(
        "stress",
        paddy,
        "--model",
        "yef",
        "--alpha",
        0,
        "--alpha",
        1,
        "--alpha",
        0.5,
        "--hidden",
        1,
        "--out",
        tmp_path,
    )
    result = json.loads((tmp_path / "stress.json").read_text())["YEF"]
    assert [point["level"] for point in result["brightness"]] == [0, 0.5, 1]
    assert [point["kept"] for point in result["brightness"]] == pytest.approx([0, 1, 1], abs=0.08)
    assert result["occlusion"][0]["scores"]["recall"] < result["brightness"][2]["scores"]["recall"]


def test_an_onnx_export_runs_elsewhere_at_any_size(rice, paddy, tmp_path):
    run("export", "--model", "ge-yolo", "--data", paddy, "--out", tmp_path)
    about = json.loads((tmp_path / "ge-yolo-rice-onnx.json").read_text())
    tiles = np.stack([weedlens.read_photo(example.path).rgb[:160, :224] for example in rice.examples[:2]])
    (logits,) = onnxruntime.InferenceSession(tmp_path / "ge-yolo-rice-onnx.onnx").run(
        ["classes_8"], {"rgb": tiles}
    )
    detector = weedlens.load("ge-yolo", "rice", "torch")
    expected = detector.engine.run([tiles[1]], detector.class_slice, -np.inf, False)[
        0
    ].candidates.class_logits
    np.testing.assert_allclose(
        logits[1][..., about["class_outputs"]].ravel(), expected[: 20 * 28, 0], atol=5e-3
    )


def test_an_int8_export_that_lost_its_accuracy_is_not_kept(rice, tmp_path):
    model = weedlens.load("yolov8n", "rice").model
    spoiled = {
        name: array * 200 if name.startswith("range/") else array for name, array in model.derived.items()
    }
    with pytest.raises(weedlens.WeedlensError, match="was not kept"):
        export(
            dataclasses.replace(model, derived=spoiled),
            "rice",
            "openvino-int8",
            rice,
            "test",
            tmp_path / "out",
        )
    assert not (tmp_path / "out").exists()
