"""The checked photos of a visit as a dataset."""

import re
import tempfile
import zipfile
from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from typing import Literal

import numpy as np

from weedlens.datasets.dataset import Dataset, Example
from weedlens.datasets.writing import write_coco, write_yolo
from weedlens.errors import WeedlensError
from weedlens.survey.review import Review
from weedlens.survey.visit import Visit


def labelled(reviews: Sequence[Review]) -> list[Review]:
    """Only a checked photo says that no plant is missing."""
    return [review for review in reviews if review.checked and not review.corrections.left_out]


def unpack_dataset(visit: Visit, reviews: Sequence[Review], folder: Path) -> Dataset:
    """Copy these photos into `folder`; the examples are in their order."""
    if not reviews:
        raise WeedlensError("No photo has been checked yet, so there are no labels; check some first.")
    settings = reviews[0].settings
    classes, examples = settings.all_classes, []
    names = [plant.name for plant in classes]
    for number, review in enumerate(reviews):
        # A photo's name is anyone's text, so it gives only a harmless last part of the path.
        name = PurePosixPath(review.photo.name)
        path = (
            folder
            / str(number)
            / f"{safe_stem(str(name.parent / name.stem), 'photo')}.{safe_stem(name.suffix, 'jpg')[:8]}"
        )
        path.parent.mkdir(parents=True)
        path.write_bytes(visit.original(review))
        xyxy_unit = np.reshape([plant.xyxy for plant in review.kept], (-1, 4)) / (review.photo.size_wh * 2)
        class_ids = np.array([names.index(plant.label) for plant in review.kept], np.int64)
        examples.append(Example(path, xyxy_unit.clip(0, 1).astype(np.float32), class_ids))
    crop = settings.crop or (settings.model.crop if settings.model else "field")
    return Dataset(crop, tuple(names), tuple(plant.role for plant in classes), {"train": tuple(examples)})


def write_labels_zip(visit: Visit, layout: Literal["yolo", "coco"], path: Path) -> None:
    with tempfile.TemporaryDirectory(prefix=".labels-", dir=path.parent) as scratch:
        dataset = unpack_dataset(visit, labelled(visit.reviews()), Path(scratch) / "photos")
        (write_coco if layout == "coco" else write_yolo)(dataset, folder := Path(scratch) / "dataset")
        with zipfile.ZipFile(path, "w") as archive:
            for file in sorted(folder.rglob("*")):
                archive.write(file, file.relative_to(folder))


def safe_stem(text: str, otherwise: str) -> str:
    """Letters, digits, `_` and `-` only, and short enough for any file system."""
    return re.sub(r"[^\w-]+", "-", text).strip("-")[-55:].lstrip("-") or otherwise
