"""Each form of a photo gives the plants of the clean photo."""

import io

import numpy as np
import pytest
from PIL import Image

import weedlens
from photo_forms import FORMS, STORED, saved, turned
from weedlens.boxes import iou
from weedlens.photos.scene import draw_scene

FLOOR = 0.01
# Compression moves a confidence a little, so only the surest plants must all come back.
SUREST = 3


@pytest.fixture(scope="module")
def detector():
    return weedlens.load(crop="soy")


@pytest.fixture(scope="module")
def rgb():
    return np.ascontiguousarray(draw_scene("soy").rgb[:448])


@pytest.fixture(scope="module")
def clean(detector, rgb):
    plants = detector.detect(rgb, confidence=FLOOR)
    assert len(plants.xyxy) >= SUREST
    return plants


def assert_same_plants(found, clean):
    overlap = iou(clean.xyxy[:SUREST], found.xyxy) * np.equal.outer(clean.labels[:SUREST], found.labels)
    assert overlap.max(1).min() > 0.8
    np.testing.assert_allclose(found.confidence[overlap.argmax(1)], clean.confidence[:SUREST], atol=0.1)


@pytest.mark.parametrize("form", FORMS)
def test_every_format(form, detector, rgb, clean):
    assert_same_plants(detector.detect(FORMS[form](rgb), confidence=FLOOR), clean)


@pytest.mark.parametrize("orientation", STORED)
def test_every_orientation_as_a_path_bytes_or_image(orientation, detector, rgb, clean, tmp_path):
    (tmp_path / "a.jpg").write_bytes(data := turned(rgb, "JPEG", orientation))
    for source in (tmp_path / "a.jpg", data, Image.open(io.BytesIO(data))):
        assert_same_plants(detector.detect(source, confidence=FLOOR), clean)


def test_a_path_and_an_array_give_exactly_the_same_boxes(detector, rgb, clean, tmp_path):
    (tmp_path / "a.png").write_bytes(saved(rgb, "PNG"))
    np.testing.assert_array_equal(detector.detect(str(tmp_path / "a.png"), confidence=FLOOR).xyxy, clean.xyxy)
