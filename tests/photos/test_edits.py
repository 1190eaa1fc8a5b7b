from itertools import pairwise

import numpy as np
import pytest

from weedlens.photos.occlusion import occlude, place_occluders
from weedlens.photos.pixels import brighten, level_exposure, resize

WHITE = np.full((300, 400, 3), 255, np.uint8)
BOX = np.array([[100, 50, 300, 200]])


def test_brightness_multiplies_and_clips():
    assert brighten(np.uint8([[[10, 100, 200]]]), 1.5).tolist() == [[[15, 150, 255]]]


def test_a_dimmed_photo_is_levelled_back():
    rgb = np.random.default_rng(0).integers(0, 230, (64, 64, 3), np.uint8)
    assert np.abs(level_exposure(brighten(rgb, 0.3)).astype(int) - level_exposure(rgb)).max() <= 4


def test_shrinking_averages_fine_stripes_instead_of_aliasing_them():
    stripes = np.tile(np.uint8([0, 255])[None, :, None], (1000, 700, 3))
    assert np.abs(resize(stripes, (300, 214)).astype(int) - 128).max() <= 2


@pytest.mark.parametrize(("kind", "tolerance"), [("blocks", 0.015), ("leaves", 0.05)])
@pytest.mark.parametrize("seed", range(5))
def test_occlusion_grows_steadily_and_hides_the_share_asked_for(kind, tolerance, seed):
    occluders = place_occluders(BOX, seed, kind)
    hidden = [occlude(WHITE, occluders, amount)[..., 0] < 255 for amount in (0, 0.1, 0.25, 0.5)]
    assert [mask[50:200, 100:300].mean() for mask in hidden] == pytest.approx(
        [0, 0.1, 0.25, 0.5], abs=tolerance
    )
    assert all((less & ~more).sum() <= 10 for less, more in pairwise(hidden))
    assert WHITE.min() == 255
