"""Opening a dataset."""

from pathlib import Path

import numpy as np
import yaml

from weedlens.datasets.dataset import Dataset, Example


def open_dataset(path: Path) -> Dataset:
    config = yaml.safe_load((path / "data.yaml").read_text())
    splits = {}
    for split in ("train", "val", "test"):
        examples = []
        for photo in sorted((path / config[split]).iterdir()):
            text = (path / "labels" / split / f"{photo.stem}.txt").read_text()
            rows = np.array(text.split(), np.float32).reshape(-1, 5)
            xyxy = np.hstack([rows[:, 1:3] - rows[:, 3:] / 2, rows[:, 1:3] + rows[:, 3:] / 2])
            examples.append(Example(photo, xyxy.clip(0, 1), rows[:, 0].astype(np.int64)))
        splits[split] = tuple(examples)
    classes = tuple(config["names"].values())
    return Dataset(
        path.name, classes, tuple("crop" if c in ("crop", path.name) else "weed" for c in classes), splits
    )
