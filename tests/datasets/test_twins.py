import csv

import cv2
import numpy as np
from PIL import Image

from dataset_forms import put, texture
from weedlens.datasets.checking import check_dataset
from weedlens.datasets.opening import open_dataset
from weedlens.datasets.twins import find_twins
from weedlens.photos.scene import draw_scene


def test_no_photos_have_no_twins():
    assert find_twins([]).tolist() == []


def test_changed_copies_are_twins_and_lookalikes_are_not(tmp_path):
    rgb = draw_scene("sesame").rgb[:384]
    copies = [
        rgb,
        rgb[:, ::-1],
        np.rot90(rgb),
        cv2.resize(rgb, (200, 200), interpolation=cv2.INTER_AREA),
        rgb // 2,
        np.asarray(Image.fromarray(rgb).rotate(9, Image.Resampling.BILINEAR)),
        np.asarray(Image.fromarray(rgb[::-1]).rotate(-127, Image.Resampling.BILINEAR)),
    ]
    others = [draw_scene("sesame", seed).rgb[:384] for seed in (1, 2)] + [texture(seed) for seed in range(30)]
    others += [np.full_like(rgb, grey) for grey in (0, 200)]
    paths = [put(tmp_path / f"{index}.jpg", picture) for index, picture in enumerate(copies + others)]
    groups = find_twins([*paths, put(tmp_path / "broken.jpg", "")])
    assert groups.tolist() == [0] * len(copies) + list(range(1, len(others) + 2))


def test_the_leak_in_a_random_split_of_sesame_is_found(field_data):
    check = check_dataset(open_dataset(field_data / "sesame" / "random-split.yaml"))
    rows = list(csv.DictReader((field_data / "sesame" / "groups.csv").read_text().splitlines()))
    ours = {e.path.name: number for number, group in enumerate(check.twins) for e in group.examples}
    known = np.array([row["group"] for row in rows])
    found = np.array([ours.get(row["file"], -1 - index) for index, row in enumerate(rows)])
    known_pairs, found_pairs = (np.triu(groups[:, None] == groups, 1) for groups in (known, found))
    shared = (known_pairs & found_pairs).sum()
    assert shared >= 0.98 * known_pairs.sum() and shared >= 0.98 * found_pairs.sum()
    assert check.leaked("test") > 0.9 * len(check.dataset.splits["test"]) and not check.passed
