import numpy as np
import pytest
from PIL import Image

from weedlens.datasets.dataset import Example
from weedlens.models.description import Crop, Description, PlantClass
from weedlens.training.batches import Batches
from weedlens.training.composing import Composer
from weedlens.training.photo_bank import PhotoBank
from weedlens.training.plant_pool import PlantPool
from weedlens.training.recipe import Augmentation, Recipe
from weedlens.training.teacher import LESSON_FEATURES


@pytest.fixture(scope="module")
def bank(tmp_path_factory):
    """One green rectangle on brown, with a lesson that is 1 on the rectangle and 0 elsewhere."""
    folder, rgb = tmp_path_factory.mktemp("bank"), np.full((192, 256, 3), (255, 90, 40), np.uint8)
    rgb[48:112, 64:160] = (20, 255, 20)
    Image.fromarray(rgb).save(folder / "photo.png")
    example = Example(
        folder / "photo.png", np.float32([[64 / 256, 48 / 192, 160 / 256, 112 / 192]]), np.array([0])
    )
    bank = PhotoBank([example], 256, folder / "bank.npy")
    bank.lessons = [np.repeat(rgb[8::16, 8::16, 1:2] == 255, LESSON_FEATURES, 2).astype(np.float16)]
    return bank


@pytest.mark.parametrize("seed", range(25))
def test_boxes_and_lessons_follow_the_pixels(bank, seed):
    how = Augmentation(mosaic=0.5, paste=1, glare=0, occlusion=0, blur=0)
    sample = Composer(bank, how).sample(np.random.default_rng(seed), 256, late=False)
    green = sample.rgb[..., 1].astype(int) - sample.rgb[..., 0] > 30
    boxed = np.zeros_like(green)
    for x1, y1, x2, y2 in sample.xyxy_px.round().astype(int):
        boxed[y1:y2, x1:x2] = True
        assert green[y1:y2, x1:x2].mean() > 0.85
    assert (green & ~boxed).mean() < 0.03  # Slivers of a plant go without a box.
    cover = green.reshape(16, 16, 16, 16).mean((1, 3))
    taught = sample.lesson[..., -1] > 0
    assert (sample.lesson[..., 0][taught & (cover == 1)] > 0.5).all()
    assert (sample.lesson[..., 0][taught & (cover == 0)] < 0.5).all()


def test_a_rare_class_is_picked_as_often_as_a_common_one():
    example = Example(None, np.tile(np.float32([0.1, 0.1, 0.2, 0.2]), (100, 1)), np.array([1] + [0] * 99))
    pool, rng = PlantPool([example]), np.random.default_rng(0)
    assert np.mean([pool.pick(rng) == (0, 0) for _ in range(1000)]) == pytest.approx(0.5, abs=0.05)


def test_several_windows_take_turns(bank):
    crop = Crop(name="beet", classes=(PlantClass(name="dock", role="weed"),), input_size=256)
    description = Description(architecture="yef", crops=(crop,))
    batches = Batches([bank], description, Recipe(batch=2, window=[128, 192], late_window=256))
    assert [batches[step, False].rgb.shape[1] for step in range(3)] == [128, 192, 128]
    assert batches[1, True].rgb.shape[1] == 256
