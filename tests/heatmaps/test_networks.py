"""The shortcuts give what stock pytorch-grad-cam gives on the plain network."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from PIL import Image
from ultralytics.nn.modules import Conv

import weedlens
from weedlens.heatmaps import explaining
from weedlens.heatmaps.choices import LAYER_NOTES, METHODS
from weedlens.heatmaps.explaining import Explanation
from weedlens.heatmaps.tracing import at_cells
from weedlens.photos.scene import draw_scene

ANY = 0.01  # A confidence at which any weights find something.


@pytest.fixture(scope="module")
def rgb():
    return draw_scene("rice", 1).rgb


@pytest.fixture(scope="module")
def detector():
    return weedlens.load("yolov8n", "rice", "torch")


@pytest.fixture(scope="module")
def plants(detector, rgb):
    return detector.detect(rgb, "close-up", ANY)


def likeness(first, second):
    return np.corrcoef(first.ravel(), second.ravel())[0, 1]


@pytest.mark.parametrize("method", METHODS)
def test_each_method_equals_the_librarys_own_run(detector, rgb, plants, method, monkeypatch):
    import pytorch_grad_cam

    targets, find = [], explaining.find_target
    monkeypatch.setattr(explaining, "find_target", lambda *parts: targets.append(find(*parts)) or targets[0])
    ours = Explanation(detector, rgb, plants, precise=True).heatmap(0, method=method)

    def score(scores):
        cells, class_ids, weights = map(torch.tensor, targets[0])
        return scores[detector.class_slice][class_ids, cells] @ weights

    network = detector.model.network()
    network.register_forward_hook(lambda module, images, output: output["scores"])
    images = torch.tensor(detector.prepare(plants.framing.tiles(rgb)[0])).permute(2, 0, 1)[None] / 255
    with getattr(pytorch_grad_cam, METHODS[method].library_class)(network, [network.model[4]]) as cam:
        stock = [cam(images, [score])[0]]
        if method == "eigencam":  # Its sign is arbitrary.
            image = cam.get_cam_image
            cam.get_cam_image = lambda *parts: -image(*parts)
            stock.append(cam(images, [score])[0])
    assert max(likeness(ours, one) for one in stock) > 0.999


def test_bfloat16_keeps_the_map(detector, rgb, plants):
    fast, precise = (Explanation(detector, rgb, plants, precise).heatmap(0) for precise in (False, True))
    assert likeness(fast, precise) > 0.97


@pytest.mark.parametrize("size", [(12, 17), (4, 40)])
def test_windows_equal_the_whole_branch_also_at_the_edges(size):
    torch.manual_seed(0)
    branch, level = torch.nn.Sequential(Conv(4, 4, 3), Conv(4, 4, 3)).eval(), torch.randn(1, 4, *size)
    rows, columns = np.array([0, 1, 2, size[0] - 1]), np.array([0, size[1] - 2, 8, size[1] - 1])
    torch.testing.assert_close(at_cells(branch, level, rows, columns), branch(level)[0][:, rows, columns].T)


@pytest.mark.parametrize(
    ("name", "layer", "gates"),
    [
        ("yolov8n", "neck", []),
        ("ge-yolo", "EMA", ["EMA, medium grid"]),
        ("yef", "GCAA-Fusion", ["GCAA, fine grid", "GCAA, medium grid", "GCAA, coarse grid"]),
    ],
)
def test_each_model_offers_its_own_layers_and_attention(rgb, name, layer, gates):
    detector = weedlens.load(name, "rice", "torch")
    explanation = Explanation(detector, rgb, detector.detect(rgb, "close-up", ANY))
    strip, attention = explanation.depth_strip(), explanation.attention_maps()
    assert list(strip) == [known for known in LAYER_NOTES if known in explanation.layers]
    np.testing.assert_allclose(strip[layer], explanation.heatmap(layer=layer), atol=1e-5)
    assert list(attention) == gates
    assert all((heat.min(), heat.max()) == (0, 1) for heat in attention.values())


def test_a_rotated_file_gives_the_upright_photos_map_at_full_size(detector, rgb, tmp_path):
    upright, exif = np.ascontiguousarray(rgb[:, : rgb.shape[0] // 2]), Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(upright)).save(tmp_path / "turned.png", exif=exif)
    heat = detector.explain(tmp_path / "turned.png", 0, confidence=ANY)
    assert heat.shape == upright.shape[:2] and heat.min() >= 0 and 0.5 < heat.max() <= 1
    np.testing.assert_array_equal(heat, detector.explain(upright, 0, confidence=ANY))


def test_another_plant_reuses_the_pass_but_changed_pixels_do_not(detector, rgb, monkeypatch):
    runs, trace, photo = [], explaining.Trace, rgb[::-1].copy()
    monkeypatch.setattr(explaining, "Trace", lambda *parts: runs.append(1) or trace(*parts))
    first, second = (detector.explain(photo, plant, view="close-up", confidence=ANY) for plant in (0, 1))
    assert len(runs) == 1 and not np.array_equal(first, second)
    photo[:] = rgb
    assert not np.array_equal(detector.explain(photo, 0, view="close-up", confidence=ANY), first)


def test_threads_get_their_own_maps_whatever_their_gradient_mode(detector, rgb):
    def explain(job):
        with torch.inference_mode():
            return detector.explain(job, 0, view="close-up", confidence=ANY)

    jobs = [rgb, rgb[::-1], rgb[:, ::-1]]
    alone = [detector.explain(job, 0, view="close-up", confidence=ANY) for job in jobs]
    with ThreadPoolExecutor(3) as pool:
        for together, expected in zip(pool.map(explain, jobs * 2), alone * 2, strict=True):
            np.testing.assert_allclose(together, expected, atol=0.02)
