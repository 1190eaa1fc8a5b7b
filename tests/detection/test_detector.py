import io
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import Image

import weedlens
from weedlens.evaluation.matching import match
from weedlens.models.shipped import SHIPPED
from weedlens.photos.scene import draw_scene


@pytest.fixture(scope="module")
def detector():
    return weedlens.load("yef", crop="Soy")


@pytest.fixture(scope="module")
def scene():
    return draw_scene("soy", 2)


@pytest.mark.parametrize("name", SHIPPED)
def test_shipped_models_find_the_drawn_plants(name, scene):
    plants = weedlens.load(name, "soy").detect(scene.rgb)
    assert (match(plants.xyxy, None, scene.xyxy_px, None) >= 0).sum() >= 0.7 * len(scene.xyxy_px)
    assert (np.diff(plants.confidence) <= 0).all()


def test_a_path_bytes_an_image_and_an_array_give_the_same_boxes(detector, scene, tmp_path):
    Image.fromarray(scene.rgb).save(path := tmp_path / "scene.png")
    expected = detector.detect(scene.rgb)
    for source in (path, str(path), path.read_bytes(), Image.open(io.BytesIO(path.read_bytes()))):
        np.testing.assert_array_equal(detector.detect(source).xyxy, expected.xyxy)


def test_filtering_a_low_threshold_equals_detecting_at_a_high_one(detector, scene):
    filtered = detector.detect(scene.rgb, confidence=0.001).above(0.4)
    np.testing.assert_allclose(filtered.xyxy, detector.detect(scene.rgb, confidence=0.4).xyxy, atol=1e-3)


def test_users_of_one_detector_get_their_own_results(detector, scene):
    jobs = [(scene.rgb, 0.1), (scene.rgb[::-1], 0.6), (scene.rgb[:320], 0.3)] * 4
    alone = [detector.detect(rgb, confidence=confidence).xyxy.tolist() for rgb, confidence in jobs[:3]]
    with ThreadPoolExecutor(4) as pool:
        together = pool.map(lambda job: detector.detect(job[0], confidence=job[1]).xyxy.tolist(), jobs)
    assert list(together) == alone * 4


@pytest.mark.parametrize("shape", [(1, 1), (3, 900), (900, 3), (33, 47)])
@pytest.mark.parametrize("view", ["auto", "wide"])
def test_a_blank_photo_of_any_shape_is_empty_and_unfamiliar(detector, shape, view):
    plants = detector.detect(np.full((*shape, 3), 128, np.uint8), view)
    assert (len(plants), plants.unfamiliar, plants.size_wh) == (0, True, shape[::-1])
    assert "fine-tune" in repr(plants)


def test_the_user_can_overrule_the_view(detector, scene):
    frame = np.tile(scene.rgb, (2, 2, 1))
    assert detector.detect(frame, "close-up").view == "close-up"
    assert len(detector.detect(frame, "wide").framing.tiles_xyxy) > 1


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda d, rgb: d.detect(rgb, view="tiled"), "no view 'tiled'"),
        (lambda d, rgb: d.detect(rgb, confidence=25), "from 0 to 1, not 25"),
        (lambda d, rgb: d.detect(rgb, confidence=float("nan")), "from 0 to 1, not nan"),
        (lambda d, rgb: weedlens.load("yef", "maize"), "it knows rice, sesame, soy"),
        (lambda d, rgb: weedlens.load("yef"), "choose one of rice, sesame, soy"),
        (lambda d, rgb: weedlens.load("yolo", "rice"), "one of ge-yolo, yef, yolov8n"),
        (lambda d, rgb: weedlens.load("yef", "rice", "tpu"), "no engine 'tpu'"),
        (lambda d, rgb: weedlens.load(__file__, "rice"), "not a weedlens model"),
    ],
)
def test_a_wrong_argument_is_named(detector, scene, call, message):
    with pytest.raises(weedlens.WeedlensError, match=message):
        call(detector, scene.rgb)
