import numpy as np
import pytest
from PIL import Image

from weedlens.datasets.dataset import Example
from weedlens.training.sizing import least_window, suitable_input_size


@pytest.mark.parametrize(
    ("photo_px", "plant_share", "input_size"),
    [(4000, 0.5, 256), (4000, 0.069, 640), (4000, 0.005, 2048), (640, 0.005, 640)],
)
def test_small_plants_get_a_large_input_as_far_as_the_photos_have_pixels(
    tmp_path, photo_px, plant_share, input_size
):
    Image.new("1", (photo_px, photo_px)).save(tmp_path / "photo.png")
    example = Example(tmp_path / "photo.png", np.float32([[0, 0, plant_share, plant_share]]), np.array([0]))
    assert suitable_input_size([example]) == input_size


def test_the_window_holds_a_large_plant_whole():
    assert least_window([Example(None, np.float32([[0.1, 0.1, 0.5, 0.9]]), np.array([0]))], 640) == 512
