"""Copies datasets with a few drawn scenes added to `train`, so that the shipped models know the examples.

python -m benchmarks.add_drawn_scenes OUT RICE SESAME SOY
"""

import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np

from weedlens.datasets.dataset import Dataset
from weedlens.datasets.drawn import drawn_dataset
from weedlens.datasets.opening import open_dataset
from weedlens.datasets.writing import write_yolo

SCENES = {"rice": 4, "sesame": 16, "soy": 6}
FIRST_SEED = 1000  # far from those that the apps and tests draw


def with_drawn_scenes(dataset: Dataset, folder: Path) -> Dataset:
    seeds = range(FIRST_SEED, FIRST_SEED + SCENES[dataset.name])
    drawn = drawn_dataset(dataset.name, folder, {"train": seeds})
    class_ids = np.array([dataset.classes.index(name) for name in drawn.classes])
    scenes = (replace(scene, class_ids=class_ids[scene.class_ids]) for scene in drawn.examples)
    return replace(dataset, splits={**dataset.splits, "train": (*dataset.splits["train"], *scenes)})


if __name__ == "__main__":
    out, *sources = map(Path, sys.argv[1:])
    for source in map(open_dataset, sources):
        with tempfile.TemporaryDirectory() as scratch:
            write_yolo(with_drawn_scenes(source, Path(scratch)), out / source.name)
