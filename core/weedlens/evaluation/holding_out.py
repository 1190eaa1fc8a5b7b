"""Keeping the photos that a model trained on out of its score."""

from collections.abc import Sequence

from weedlens.datasets.dataset import Dataset
from weedlens.datasets.splitting import with_splits
from weedlens.errors import WeedlensError
from weedlens.models.description import Description


def split_as_in_training(dataset: Dataset, models: Sequence[Description]) -> Dataset:
    """`train` splits a dataset that has no split; this repeats that split if it made one of the models."""
    runs = {
        (stage["recipe"]["seed"], photos)
        for model in models
        for stage in model.training[-1:]
        for name, photos in stage.get("photos", {}).items()
        if name.casefold() == dataset.name.casefold()
    }
    if not runs:
        return dataset
    (seed, photos), *others = runs
    split = with_splits(dataset, seed)
    if split is not dataset and (others or len(split.splits["train"]) != photos):
        cause = "it was split with several seeds" if others else "its photos have changed since"
        raise WeedlensError(
            f"{dataset.name} was trained on and {cause}, so the held-out photos are not known. If these are "
            "other photos, rename the folder; otherwise split it with `weedlens data split` and train again."
        )
    return split
