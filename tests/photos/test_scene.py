import numpy as np
import pytest

from weedlens import WeedlensError
from weedlens.photos.scene import draw_scene

CLASSES = {"rice": {"arrowhead"}, "sesame": {"crop", "weed"}, "soy": {"soy", "amaranth", "grass"}}


@pytest.mark.parametrize("crop", CLASSES)
def test_the_seed_decides_the_scene(crop):
    first, again, other = (draw_scene(crop, seed) for seed in (3, 3, 4))
    assert np.array_equal(first.rgb, again.rgb) and np.array_equal(first.xyxy_px, again.xyxy_px)
    assert not np.array_equal(first.rgb, other.rgb)
    assert set(first.labels) == set(other.labels) == CLASSES[crop]


@pytest.mark.parametrize("crop", CLASSES)
def test_boxes_are_tight_around_the_green(crop):
    scene = draw_scene(crop)
    green = scene.rgb[..., 1] > scene.rgb[..., [0, 2]].max(2).astype(int)
    for x1, y1, x2, y2 in scene.xyxy_px.astype(int):
        plant = green[y1:y2, x1:x2]
        assert all(edge.any() for edge in (plant[:4], plant[-4:], plant[:, :4], plant[:, -4:]))
    if crop != "rice":  # Rice itself has no boxes.
        for x1, y1, x2, y2 in scene.xyxy_px.astype(int):
            green[y1:y2, x1:x2] = False
        assert green.mean() < 0.001


def test_an_unknown_crop_is_refused():
    with pytest.raises(WeedlensError, match="choose from rice, sesame, soy"):
        draw_scene("kale")
