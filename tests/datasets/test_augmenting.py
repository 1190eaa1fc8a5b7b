from pathlib import Path

import cv2
import numpy as np
import pytest

import dataset_forms as forms
from weedlens.datasets.augmenting import AUGMENTATIONS, augment, write_augmented
from weedlens.datasets.dataset import Example
from weedlens.datasets.opening import open_dataset


@pytest.mark.parametrize("paper", AUGMENTATIONS)
def test_a_box_stays_tight_on_its_plant(paper):
    rgb = np.full((200, 300, 3), 90, np.uint8)
    cv2.ellipse(rgb, (100, 70), (50, 20), 0, 0, 360, (20, 220, 20), -1)
    boxes = np.array([[50, 50, 151, 91]], np.float32) / [300, 200, 300, 200]
    rng, places = np.random.default_rng(0), set()
    for _ in range(16):
        pixels, labels = augment(rgb, Example(Path(), boxes, np.array([1])), AUGMENTATIONS[paper], rng)
        x, y, width, height = cv2.boundingRect(
            (pixels[..., 1] > pixels[..., 0].astype(int) + 70).astype(np.uint8)
        )
        box = labels.xyxy_unit[0] * (pixels.shape[1::-1] * 2)
        np.testing.assert_allclose(box, [x, y, x + width, y + height], atol=2)
        places.add((x, y))
    assert len(places) > 10


def test_a_plant_turned_out_of_the_picture_loses_its_box():
    corner = Example(Path(), np.array([[0, 0, 0.01, 0.01], [0.4, 0.4, 0.6, 0.6]]), np.array([0, 1]))
    rng = np.random.default_rng(0)
    kept = [augment(forms.texture(0), corner, AUGMENTATIONS["ge-yolo"], rng)[1].class_ids for _ in range(8)]
    assert [1] in [ids.tolist() for ids in kept] and all(1 in ids for ids in kept)


def test_only_the_training_split_grows_and_the_seed_decides(tmp_path):
    forms.ultralytics(tmp_path / "source")
    for out in ("first", "second"):
        write_augmented(open_dataset(tmp_path / "source"), tmp_path / out)
    first, second = (forms.in_pixels(open_dataset(tmp_path / out)) for out in ("first", "second"))
    assert first == second and sorted(first["train"]) == ["a", "a.aug1", "a.aug2", "b", "b.aug1", "b.aug2"]
    assert (first["val"], first["test"]) == (forms.TRUTH["val"], forms.TRUTH["test"])
    write_augmented(open_dataset(tmp_path / "first"), tmp_path / "again", copies=1)
    assert len(open_dataset(tmp_path / "again").splits["train"]) == 12
