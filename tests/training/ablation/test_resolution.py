import numpy as np
import pytest

from weedlens.training.ablation.resolution import likeness_by_size, ssim

STRIPES = np.broadcast_to(np.array([100, 140], np.uint8)[np.arange(640) % 2, None], (640, 640, 3)).copy()


def test_ssim_of_flat_images_is_its_brightness_term():
    dark, light = (np.full((16, 16, 3), value, np.uint8) for value in (50, 100))
    assert ssim(dark, dark) == pytest.approx(1)
    assert ssim(dark, light) == pytest.approx((2 * 50 * 100 + 6.5025) / (50**2 + 100**2 + 6.5025))


def test_stripes_of_one_pixel_are_lost_at_half_the_size():
    psnr_db, similarity = likeness_by_size([STRIPES])[320]
    assert psnr_db == pytest.approx(10 * np.log10(255**2 / 20**2))
    assert similarity == pytest.approx(58.5225 / (20**2 + 58.5225), abs=1e-3)
