import json
import warnings

import numpy as np
import pytest
import torch
from ultralytics.nn.tasks import DetectionModel, SegmentationModel

import weedlens
from weedlens import WeedlensError, build_network
from weedlens.detection.decoding import cell_boxes
from weedlens.models.description import Crop, Description, PlantClass
from weedlens.models.importing import read_ultralytics, table_options
from weedlens.models.model_file import read_model, write_model
from weedlens.training.ablation.peers import peer_config
from weedlens.training.transfer import start_from

RGB = np.random.default_rng(0).integers(0, 256, (96, 160, 3), np.uint8)
IMAGE = torch.from_numpy(RGB).permute(2, 0, 1)[None] / 255


def theirs(config, classes=2, kind=DetectionModel):
    """With batch norms that have seen an image, since a fresh network gives a constant."""
    torch.manual_seed(0)
    detector = kind(config, nc=classes, verbose=False)
    detector.names = {index: f"plant {index}" for index in range(classes)}
    for module in detector.modules():
        if isinstance(module, torch.nn.BatchNorm2d):
            module.momentum = 1.0
    with torch.no_grad():
        detector(torch.cat([IMAGE, IMAGE.flip(2) / 2]))
    return detector.eval()


def saved(detector, folder):
    """As their trainer writes it."""
    arguments = {"imgsz": 150, "project": folder, "lr0": np.float64(0.01)}
    torch.save({"model": None, "ema": detector.half(), "train_args": arguments}, folder / "best.pt")
    detector.float()
    return folder / "best.pt"


def assert_same_boxes(model, detector):
    with torch.no_grad():
        ours, expected = model.network().fused()(IMAGE), detector(IMAGE)[0][0].T.numpy()
    centres, halves = expected[:, :2], expected[:, 2:4] / 2
    boxes = cell_boxes(ours["boxes"][0].T.numpy(), np.arange(len(expected)), (160, 96))
    np.testing.assert_allclose(
        boxes, np.hstack([centres - halves, centres + halves]).clip(0, [160, 96] * 2), atol=0.5
    )
    np.testing.assert_allclose(ours["scores"][0].T.sigmoid(), expected[:, 4:], rtol=0.05)


@pytest.fixture(scope="module")
def coco(tmp_path_factory):
    detector = theirs("yolov8n.yaml", classes=80)
    return detector, saved(detector, tmp_path_factory.mktemp("coco"))


@pytest.mark.parametrize("name", ["yolov5n", "yolov6n", "yolov10n", "yolo11n", "yolo26n"])
def test_an_import_gives_ultralytics_boxes_in_every_cell(name, tmp_path):
    detector = theirs(f"{name}.yaml")
    write_model(read_ultralytics(saved(detector, tmp_path)), tmp_path / "m.safetensors")
    assert_same_boxes(read_model(tmp_path / "m.safetensors"), detector)


def test_an_sppf_saved_without_its_activation_is_rebuilt_so(tmp_path):
    detector = theirs("yolov8n.yaml")
    detector.model[9].cv1.act = torch.nn.Identity()
    assert_same_boxes(read_ultralytics(saved(detector, tmp_path)), detector)


def test_an_import_detects_and_explains(coco, tmp_path):
    detector, path = coco
    write_model(
        read_ultralytics(path, "maize", lambda _: ["weed", "crop"] + ["weed"] * 78),
        tmp_path / "m.safetensors",
    )
    ours = weedlens.load(tmp_path / "m.safetensors", engine="torch")
    assert (ours.crop.name, ours.input_size, ours.model.description.levels_exposure) == ("maize", 160, False)
    assert [plant.role for plant in ours.crop.classes[:3]] == ["weed", "crop", "weed"]
    with torch.no_grad():
        scores = detector(IMAGE)[0][0, 4:]
    floor = scores.max().item() / 2
    plants = ours.detect(RGB, confidence=floor)
    assert plants.confidence[0] == pytest.approx(scores.max().item(), rel=0.01)
    assert plants.labels[0] == f"plant {scores.amax(1).argmax()}"
    assert ours.explain(RGB, plant=0, confidence=floor).max() > 0.5


@pytest.mark.parametrize(
    ("architecture", "layers", "parameters"),
    [("ge-yolo", 11, 1_272_656 + 381_904), ("yef", 17, 1_816_144 + 381_904)],
)
def test_coco_weights_fill_the_shared_layers_and_the_box_branches(coco, architecture, layers, parameters):
    detector, path = coco
    crop = Crop(name="rice", classes=[PlantClass(name="arrowhead", role="weed")], input_size=640)
    network = build_network(architecture, 1)
    taken = start_from(network, Description(architecture=architecture, crops=(crop,)), read_ultralytics(path))
    assert (taken.layers, taken.parameters) == (layers, parameters)
    torch.testing.assert_close(network.eval().features(IMAGE)[5], detector.model[:6](IMAGE))
    torch.testing.assert_close(network.head.cv2.state_dict(), detector.model[-1].cv2.state_dict())


class Touch:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return open, (str(self.path), "w")


def test_nothing_in_a_checkpoint_is_run(coco, tmp_path):
    torch.save({"model": coco[0], "extra": Touch(tmp_path / "touched")}, tmp_path / "odd.pt")
    assert read_ultralytics(tmp_path / "odd.pt").description.class_count == 80
    assert not (tmp_path / "touched").exists()


def pruned():
    detector = theirs("yolov5n.yaml")
    detector.model[0].conv.weight.data = detector.model[0].conv.weight.data[:8]
    return detector


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: theirs("yolov8n-seg.yaml", kind=SegmentationModel), "head is Segment"),
        (lambda: theirs("yolov8n-p2.yaml"), "reads 4 levels"),
        (lambda: theirs("yolov5n.yaml").fuse(verbose=False), "saved after fusing"),
        (pruned, "model.0.conv.weight differs"),
        (lambda: torch.nn.Linear(1, 1), "does not describe its network"),
    ],
)
def test_other_models_are_refused_with_the_reason(make, message, tmp_path):
    with pytest.raises(WeedlensError, match=f"best.pt .*{message}"):
        read_ultralytics(saved(make(), tmp_path))


def test_files_that_are_no_checkpoint_are_refused(coco, tmp_path):
    with pytest.raises(WeedlensError, match="downloads no weights"):
        read_ultralytics(tmp_path / "yolov8n.pt")
    with warnings.catch_warnings(action="ignore"):
        torch.jit.trace(torch.nn.ReLU(), IMAGE).save(tmp_path / "script.pt")
    for content in (b"", b"<html>", coco[1].read_bytes()[:100_000], (tmp_path / "script.pt").read_bytes()):
        (tmp_path / "best.pt").write_bytes(content)
        with pytest.raises(WeedlensError, match="is damaged or no ultralytics checkpoint"):
            read_ultralytics(tmp_path / "best.pt")


@pytest.mark.parametrize(
    ("row", "changes", "message"),
    [
        ([-1, 1, "TorchVision", [256]], {}, "backbone.2.2"),
        ([-1, 1, "Conv", [256, "d"]], {}, "backbone.2.3"),
        (None, {"activation": "print(1)"}, "activation"),
        (None, {"nc": 3}, "nc"),
        (None, {"width": 4, "max_channels": 4096}, "parameters; the limit"),
        ([-1, 40, "RepNCSPELAN4", [256, 64, 32, 4000]], {}, "blocks; the limit"),
        ([-1, 1, "SPPF", [256, 4001]], {}, "pooling window"),
        ([-1, 2, "C2PSA", [128]], {"depth": 1}, "values in one pass"),
        ([5, 1, "Conv", [256]], {}, "do not fit together"),
        (None, {"outputs": [22, 19, 16]}, "strides 8, 16 and 32"),
    ],
)
def test_a_table_from_a_model_file_can_name_no_code_and_no_giant(row, changes, message):
    options = json.loads(json.dumps(table_options(peer_config("yolo11n")))) | changes
    options["backbone"][2] = row or options["backbone"][2]
    with pytest.raises(WeedlensError, match=message):
        build_network("ultralytics", 2, **options)
