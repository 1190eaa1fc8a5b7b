import pytest
import torch
from typer.testing import CliRunner
from ultralytics import YOLO

import weedlens
from weedlens.boxes import iou
from weedlens.datasets.drawn import drawn_dataset
from weedlens.datasets.writing import write_yolo
from weedlens.models.model_file import read_model
from weedlens.models.shipped import model_path
from weedlens.photos.pixels import resize
from weedlens_app.cli.main import app


@pytest.fixture(scope="module")
def best(tmp_path_factory):
    """The shipped YOLOv8n's sesame classes, as ultralytics saves a model."""
    shipped, path = read_model(model_path("yolov8n")), tmp_path_factory.mktemp("theirs") / "best.pt"
    rows, network, theirs = shipped.description.class_slice("sesame"), shipped.network(), YOLO("yolov8n.yaml")
    for branch in network.head.cv3:
        branch[2].weight, branch[2].bias = (torch.nn.Parameter(p[rows]) for p in branch[2].parameters())
    theirs.model = type(theirs.model)("yolov8n.yaml", nc=2, verbose=False)
    theirs.model.load_state_dict(network.state_dict())
    theirs.model.names = {0: "crop", 1: "weed"}
    theirs.ckpt = {"train_args": {"imgsz": 256}}
    theirs.save(path)
    return path


def run(*arguments):
    return CliRunner().invoke(app, ["import", *map(str, arguments)])


def test_an_import_is_finished_on_its_data_and_finds_what_ultralytics_finds(best, tmp_path):
    scenes = drawn_dataset("sesame", tmp_path / "drawn", {"train": range(3), "val": range(3, 5)})
    result = run(best, "--out", tmp_path, "--data", write_yolo(scenes, tmp_path / "sesame"))
    assert "crop = crop, weed = weed" in result.output
    detector = weedlens.load(tmp_path / "best.safetensors", engine="torch")
    assert (detector.crop.name, detector.crop.scores["val"]["photos"]) == ("sesame", 2) and detector.senses
    rgb = resize(weedlens.read_photo(scenes.splits["val"][0].path).rgb, (256, 256))
    ours = detector.detect(rgb, "close-up", 0.001)
    theirs = YOLO(best)(rgb[..., ::-1].copy(), imgsz=256, conf=0.001)[0].boxes
    assert ours.class_ids[0] == theirs.cls[0]
    assert ours.confidence[0] == pytest.approx(theirs.conf[0].item(), abs=1e-3)
    assert iou(ours.xyxy[:1], theirs.xyxy[:1].cpu().numpy()) > 0.8


def test_roles_can_be_given_and_no_model_is_overwritten(best, tmp_path):
    out = tmp_path / "mine.safetensors"
    assert run(best, "--out", out, "--crop", "maize", "--role", "CROP=weed").exit_code == 0
    assert "--force" in str(run(best, "--out", out).exception)
    assert [plant.role for plant in read_model(out).description.crop("maize").classes] == ["weed", "weed"]
