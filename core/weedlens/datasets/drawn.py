"""Drawn scenes as a dataset, for trying things where there are no photos. No reported score uses one."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from weedlens.datasets.dataset import Dataset, Example
from weedlens.datasets.roles import choose_roles
from weedlens.datasets.writing import save_jpeg
from weedlens.photos.scene import draw_scene


def drawn_dataset(crop: str, folder: Path, seeds: Mapping[str, range]) -> Dataset:
    """One scene for each seed of each split. The pictures go into `folder`."""
    folder.mkdir(parents=True, exist_ok=True)
    classes = tuple(sorted(set(draw_scene(crop).labels)))

    def example(seed: int) -> Example:
        scene, path = draw_scene(crop, seed), folder / f"{crop}-{seed}.jpg"
        save_jpeg(scene.rgb, path)
        size = np.tile(scene.rgb.shape[1::-1], 2).astype(np.float32)
        return Example(path, scene.xyxy_px / size, np.array([classes.index(name) for name in scene.labels]))

    splits = {split: tuple(map(example, numbers)) for split, numbers in seeds.items()}
    return Dataset(crop, classes, choose_roles(classes, {}, {}), splits)
