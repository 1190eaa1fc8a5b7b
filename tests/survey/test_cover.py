import numpy as np
import pytest
from PIL import Image

from weedlens.photos.reader import read_photo
from weedlens.survey.cover import cover_grid, cover_pct, cover_pct_inside, green_mask, working_copy
from weedlens.survey.scale import Scale


def test_the_mask_is_the_published_rule():
    rgb = np.random.default_rng(0).integers(0, 256, (600, 600, 3), np.uint8)
    red, green, blue = np.moveaxis(rgb.astype(int), 2, 0)
    rule = (100 * red < 95 * green) & (100 * blue < 95 * green) & (2 * green - red - blue > 20)
    assert (green_mask(rgb) == rule).all()


def test_cover_inside_a_frame_ignores_the_rest():
    mask = np.zeros((300, 400), bool)
    mask[:, :100] = True
    frame = np.array([[0.1, 0.2], [0.6, 0.2], [0.6, 0.9], [0.1, 0.9]])
    assert cover_pct_inside(cover_grid(mask), frame) == pytest.approx(30, abs=0.5)


def test_cover_stays_within_its_known_error_of_the_rice_masks(field_data):
    errors = []
    for path in sorted((field_data / "rice/images/val").iterdir())[::3]:
        labels = np.asarray(Image.open(field_data / "rice/masks" / f"{path.stem}.png"))
        mask = green_mask(working_copy(read_photo(path).rgb))
        plant = np.isin(labels, (1, 3))
        assert mask[plant].mean() > 0.9
        errors.append(cover_pct(mask[labels > 0]) - 100 * plant[labels > 0].mean())
    assert np.abs(errors).mean() < 8  # The docs give the error over all the masks.


@pytest.mark.parametrize("size_wh", [(4000, 3000), (3000, 4000)])
@pytest.mark.parametrize(
    ("scale", "focal_length", "area"),
    [
        ({"kind": "area", "value": 2}, None, 2),
        ({"kind": "side", "value": 2}, None, 3),
        ({"kind": "height", "value": 2.5, "view_deg": 90}, 26, 12),  # a diagonal of 5 m: 4 m by 3 m
        ({"kind": "height", "value": 2.5}, 21.633, 12),
        ({"kind": "height", "value": 2.5}, None, None),
    ],
)
def test_each_scale_gives_the_ground_however_the_camera_is_held(scale, focal_length, area, size_wh):
    assert Scale(**scale).photo_m2(size_wh, focal_length) == (area and pytest.approx(area, rel=1e-3))
