import csv
import shutil
from dataclasses import replace

import numpy as np
import pytest
import torch
from typer.testing import CliRunner

from weedlens import WeedlensError, build_network
from weedlens.datasets.drawn import drawn_dataset
from weedlens.datasets.writing import write_yolo
from weedlens.evaluation.scoring import Scores
from weedlens.evaluation.size import Size
from weedlens.training import loop
from weedlens.training.ablation import peers
from weedlens.training.ablation.running import run_table
from weedlens.training.ablation.study import Result, Study
from weedlens.training.ablation.summary import Summary
from weedlens.training.ablation.tables import TABLES, Row, Table, Variant, find_table
from weedlens.training.recipe import Recipe
from weedlens_app.ablation_report import ablation_figure
from weedlens_app.cli.main import app

VARIANTS = {row.variant.name: row for table in TABLES.values() for row in table.rows if row.variant}


@pytest.fixture(scope="module")
def sesame(tmp_path_factory):
    seeds = {"train": range(4), "val": range(4, 5), "test": range(5, 7)}
    return drawn_dataset("sesame", tmp_path_factory.mktemp("drawn"), seeds)


@pytest.fixture
def study(sesame, tmp_path):
    return Study(sesame, Recipe(epochs=1, batch=2, optimizer="sgd"), 64, 2, "test", tmp_path / "study")


def test_a_folder_name_stands_for_one_variant():
    for table in TABLES.values():
        assert table.rows[0].variant and len({row.title for row in table.rows}) == len(table.rows)
        assert all(VARIANTS[row.variant.name].variant == row.variant for row in table.rows if row.variant)


@pytest.mark.parametrize("name", ["yolov3", "yolov6n", "yolov9c", "yolo11n"])
def test_a_peer_has_the_size_that_ge_yolo_reports(name):
    with torch.device("meta"):
        network = build_network("ultralytics", 3, **peers.peer_options(name))
    millions = sum(parameter.numel() for parameter in network.parameters()) / 1e6
    (row,) = [row for row in TABLES["ge-yolo-6"].rows if row.variant == Variant(name)]
    assert millions == pytest.approx(row.quoted.millions, rel=0.01)


def test_two_machines_share_a_table_and_a_repeat_trains_nothing(sesame, tmp_path):
    data = write_yolo(sesame, tmp_path / "sesame")

    def ablate(out, *more):
        budget = ["--seeds", "2", "--epochs", "1", "--batch", "4", "--input-size", "64"]
        return CliRunner().invoke(
            app, ["ablate", "yef-8", str(data), "--out", str(tmp_path / out), *budget, *more]
        )

    assert "Only 2 of 4 runs" in " ".join(ablate("first", "--share", "1/2").output.split())
    ablate("second", "--share", "2/2")
    shutil.copytree(tmp_path / "second" / "runs", tmp_path / "first" / "runs", dirs_exist_ok=True)
    repeated = ablate("first")
    assert repeated.exit_code == 0 and "seed 0" not in repeated.output
    rows = list(csv.DictReader((tmp_path / "first" / "yef-8.csv").read_text().splitlines()))
    assert [(row["row"], row["seeds"], row["millions"], row["paper_map50"]) for row in rows] == [
        ("YOLOv5n", "2", "2.503334", "92.5"),
        ("YEF-5", "2", "2.479398", "92.8"),
    ]
    assert "1 epochs a run on 4 photos" in (tmp_path / "first" / "yef-8.md").read_text("utf-8")
    models = [path.read_bytes() for path in (tmp_path / "first").rglob("*.safetensors")]
    assert len(set(models)) == 4 and not list(tmp_path.rglob("checkpoint.pt"))
    assert "a different recipe" in str(ablate("first", "--epochs", "2").exception)


def test_an_end_to_end_peer_resumes_and_is_scored(study, monkeypatch):
    table, steps = Table("", (Row("YOLO26n", Variant("yolo26n")),)), []
    study = replace(study, seeds=1)

    def stop(run, progress):
        raise KeyboardInterrupt

    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", 0)
    with pytest.raises(KeyboardInterrupt):
        run_table(table, study, report=stop)
    run_table(table, study, report=lambda run, progress: steps.append(progress.step))
    (result,) = Summary.of(table, study).results["YOLO26n"]
    assert (steps, result.images_seen, result.scores.photos) == ([2], 4, 2)
    assert result.size.parameters == pytest.approx(2.4e6, rel=0.02)  # With one branch, as ultralytics has it.


def scored(map50):
    shares = dict.fromkeys(["precision", "recall", "f1", "map50", "map50_95"], map50)
    counts = dict.fromkeys(
        ["boxes", "photos", "weeds_per_photo", "count_error", "count_bias", "unfamiliar"], 0
    )
    scores = Scores(
        **shares, **counts, map50_interval=(0, 1), threshold=0.5, classes=(), crop_called_weed=None
    )
    size = Size(parameters=3_000_000, gflops=8)
    return Result(scores=scores, left_out=(map50, map50), size=size, images_seen=1, minutes=1, hardware="CPU")


@pytest.mark.parametrize(
    ("map50", "gain", "verdict"),
    [
        ([0.50, 0.52], "+2.0 (+0.2)", "no difference can be told from noise"),
        ([0.50, 0.52, 0.52, 0.54], "+2.0 ± 6.1 (+0.2)", "Every difference is within the noise"),  # t = 4.3
        ([0.50, 0.70, 0.52, 0.72], "+20.0 ± 6.1 (+0.2)", "“YEF” beats “YOLOv8n” by 20.0 ± 6.1."),
        ([0.70, 0.50, 0.72, 0.52], "-20.0 ± 6.1 (+0.2)", "“YOLOv8n” beats “YEF” by 20.0 ± 6.1."),
    ],
)
def test_the_report_says_what_is_noise(study, map50, gain, verdict):
    table = find_table("yef-7")
    for run, value in zip(study.runs(table), map50, strict=False):
        study.begin(run)
        study.end(run, scored(value))
    summary = Summary.of(table, study)
    assert summary.rows()[1]["Gain"] == gain and verdict in summary.verdict()
    np.testing.assert_allclose(sorted(ablation_figure(summary).data[1].x), sorted(100 * np.array(map50)))


def test_wrong_requests_are_refused_before_any_training(study):
    with pytest.raises(WeedlensError, match="choose from ge-yolo-2"):
        find_table("7")
    with pytest.raises(WeedlensError, match="choose from RT-DETR-l, YOLOv3"):
        find_table("ge-yolo-6", ("yolo",))
    with pytest.raises(WeedlensError, match="no share 3/2"):
        run_table(find_table("yef-7"), study, (3, 2))
    with pytest.raises(WeedlensError, match="multiple of 32"):
        replace(study, input_size=100)
    assert not study.out.exists()
