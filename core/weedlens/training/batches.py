"""Batches that mix the crops, each a pure function of the seed and the step."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import Dataset

from weedlens.boxes import centres
from weedlens.models.description import Description
from weedlens.training.composing import Composer
from weedlens.training.photo_bank import PhotoBank
from weedlens.training.recipe import Recipe
from weedlens.training.sizing import least_window


class Batch(NamedTuple):
    rgb: Tensor  # (batch, window, window, 3), uint8
    lessons: Tensor
    crop_ids: Tensor
    targets: Tensor  # rows of sample, class among all crops', then xywh as fractions of the window


class Batches(Dataset[Batch]):
    """Indexed by (step, late). Every batch holds all crops, so that batch norm sees them all."""

    def __init__(
        self, banks: Sequence[PhotoBank], description: Description, recipe: Recipe, rank: int = 0
    ) -> None:
        self.recipe, self.rank = recipe, rank
        self.composers = [Composer(bank, recipe.augmentation) for bank in banks]
        self.first_class = [description.class_slice(crop.name).start for crop in description.crops]
        self.largest_input = max(bank.input_size for bank in banks)
        self.least_window = max(least_window(bank.examples, bank.input_size) for bank in banks)
        by_ground = np.array([len(bank) ** 0.5 * bank.input_size for bank in banks])
        shares = [
            recipe.crop_shares.get(crop.name, default)
            for crop, default in zip(description.crops, by_ground / by_ground.sum(), strict=True)
        ]
        self.bounds = np.cumsum(shares) / sum(shares)

    def __getitem__(self, key: tuple[int, bool]) -> Batch:
        (step, late), recipe = key, self.recipe
        rng = np.random.default_rng([recipe.seed, self.rank, step])
        wanted = recipe.late_window if late else recipe.window
        if isinstance(wanted, tuple):
            wanted = wanted[step % len(wanted)]
        window = min(max(wanted or self.largest_input, self.least_window), self.largest_input)
        crop_ids = self.bounds.searchsorted((np.arange(recipe.batch) + rng.random()) / recipe.batch)
        pictures = [self.composers[crop].sample(rng, window, late) for crop in crop_ids]
        targets = [
            np.column_stack(
                [
                    np.full(len(picture.class_ids), index),
                    picture.class_ids + self.first_class[crop],
                    centres(picture.xyxy_px) / window,
                    (picture.xyxy_px[:, 2:] - picture.xyxy_px[:, :2]) / window,
                ]
            )
            for index, (picture, crop) in enumerate(zip(pictures, crop_ids, strict=True))
        ]
        return Batch(
            torch.from_numpy(np.stack([picture.rgb for picture in pictures])),
            torch.from_numpy(np.array([picture.lesson for picture in pictures])),
            torch.from_numpy(crop_ids),
            torch.from_numpy(np.vstack(targets)).float(),
        )
