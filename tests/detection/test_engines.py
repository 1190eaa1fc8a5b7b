import os
import subprocess
import sys

import numpy as np
import openvino as ov
import pytest
import torch
from openvino import opset13 as ops

import weedlens
from weedlens.detection.engines.compiling import KEPT_FILES, compiled
from weedlens.detection.engines.int8 import int8_is_exact
from weedlens.detection.engines.torch_engine import TorchEngine
from weedlens.evaluation.matching import match
from weedlens.models.shipped import SHIPPED
from weedlens.photos.scene import draw_scene

needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")


@pytest.fixture(scope="module")
def scene():
    return draw_scene("soy", 1).rgb


def assert_same_plants(exact, detector, scene):
    sure = exact.detect(scene, confidence=exact.threshold + 0.15)
    found = detector.detect(scene)
    assert len(sure) >= 5
    assert (match(sure.xyxy, sure.class_ids, found.xyxy, found.class_ids, 0.7) >= 0).mean() >= 0.9
    assert len(found) <= len(exact.detect(scene, confidence=exact.threshold - 0.1))


@pytest.mark.parametrize("name", SHIPPED)
@pytest.mark.parametrize("engine", ["torch", "fp32"])
def test_fused_and_openvino_forms_give_the_logits_of_the_training_form(name, engine, scene):
    detector, tile = weedlens.load(name, "soy", engine), scene[:160, :224].copy()
    with torch.no_grad():
        expected = detector.model.network()(torch.tensor(tile).permute(2, 0, 1)[None] / 255)
    got = detector.engine.run([tile], slice(None), -np.inf, False)[0].candidates
    np.testing.assert_allclose(got.class_logits, expected["scores"][0].T, atol=5e-3)
    np.testing.assert_allclose(got.box_logits, expected["boxes"][0].T, atol=5e-3)


@pytest.mark.parametrize("name", SHIPPED)
def test_the_default_engine_finds_the_plants_of_fp32(name, scene):
    assert_same_plants(weedlens.load(name, "soy", "torch"), weedlens.load(name, "soy"), scene)


@needs_cuda
@pytest.mark.parametrize("name", SHIPPED)
def test_a_cuda_graph_follows_each_new_photo(name, scene):
    for photo in (scene, scene[::-1].copy(), scene[:, :480].copy(), scene):
        assert_same_plants(weedlens.load(name, "soy", "torch"), weedlens.load(name, "soy", "cuda"), photo)


def test_a_failed_graph_capture_falls_back_to_plain_torch(scene, monkeypatch, caplog):
    def fail(shape):
        raise RuntimeError("capture is not supported")

    exact = weedlens.load("yolov8n", "soy", "torch")
    engine = TorchEngine(exact.model.network(), "cuda" if torch.cuda.is_available() else "cpu")
    monkeypatch.setattr(engine, "_on_cuda", True)
    monkeypatch.setattr(engine, "_capture", fail)
    assert_same_plants(exact, weedlens.Detector(exact.model, "soy", engine), scene)
    assert "without a CUDA graph" in caplog.text


def run_python(code, **variables):
    done = subprocess.run(
        [sys.executable, "-c", code], env=os.environ | variables, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


DETECT = """
import sys, weedlens
from weedlens.photos.scene import draw_scene
detector = weedlens.load("yolov8n", "soy")
print(len(detector.detect(draw_scene("soy", 1).rgb)), "torch" in sys.modules, detector.device)
"""


@pytest.mark.skipif(not int8_is_exact(), reason="needs a CPU with VNNI, to take it away")
def test_a_cpu_with_only_avx2_gets_no_int8_and_the_right_count(scene):
    exact = weedlens.load("yolov8n", "soy", "fp32").detect(scene)
    count, _, device = run_python(DETECT, ONEDNN_MAX_CPU_ISA="AVX2", WEEDLENS_DEVICE="cpu").split(" ", 2)
    assert (int(count), device) == (len(exact), "CPU (OpenVINO, fp32)")


def test_detection_starts_without_torch_once_the_model_is_converted():
    if not weedlens.load("yolov8n", "soy").device.startswith("CPU"):
        pytest.skip("a GPU needs torch")
    assert run_python(DETECT).split()[1] == "False"


def test_a_compiled_graph_is_read_back_and_a_damaged_one_is_made_again(tmp_path, monkeypatch):
    image = ops.parameter([1, -1, -1, 3], np.float32)
    graph, ones = ov.Model([ops.negative(image)], [image]), np.ones((1, 2, 2, 3), np.float32)
    compiled(graph, (2, 2, 3), {}, tmp_path)
    [file] = tmp_path.iterdir()
    with monkeypatch.context() as patch:
        patch.setattr(ov.Core, "compile_model", None)
        assert (compiled(graph, (2, 2, 3), {}, tmp_path)(ones)[0] == -1).all()
    file.write_bytes(file.read_bytes()[:100])
    assert (compiled(graph, (2, 2, 3), {}, tmp_path)(ones)[0] == -1).all()
    for side in range(3, 5 + KEPT_FILES):
        compiled(graph, (side, side, 3), {}, tmp_path)
    assert len(list(tmp_path.iterdir())) == KEPT_FILES
