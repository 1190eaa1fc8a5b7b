"""Fitting the network's input, and the training window, to the size of a dataset's plants."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from weedlens.datasets.dataset import Example
from weedlens.detection.framing import STRIDE
from weedlens.errors import WeedlensError
from weedlens.photos.reader import read_photo_header

TYPICAL_PLANT_PX = 44
SMALLEST_INPUT, LARGEST_INPUT = 256, 2048
MEASURED_PHOTOS = 25


def checked_input_size(size: int) -> int:
    if size % 32 or not 64 <= size <= 2048:
        raise WeedlensError(f"The input size must be a multiple of 32 from 64 to 2048, not {size}.")
    return size


def suitable_input_size(examples: Sequence[Example]) -> int:
    """Makes the median plant about 44 px wide, unless the photos have too few pixels for that."""
    sample = examples[:: max(1, len(examples) // MEASURED_PHOTOS)]
    native = np.median([max(read_photo_header(example.path).size_wh) for example in sample])
    wanted = TYPICAL_PLANT_PX / np.median(np.sqrt(_sides(examples).prod(1)))
    return _stepped(np.clip(min(wanted, native), SMALLEST_INPUT, LARGEST_INPUT))


def least_window(examples: Sequence[Example], input_size: int) -> int:
    """A window that shows three plants in four whole; a network must see whole plants to box them."""
    return _stepped(np.quantile(_sides(examples).max(1), 0.75) * input_size)


def _sides(examples: Sequence[Example]) -> NDArray[np.float32]:
    xyxy = np.vstack([example.xyxy_unit for example in examples])
    return np.asarray(xyxy[:, 2:] - xyxy[:, :2])


def _stepped(pixels: float | np.floating) -> int:
    return round(float(pixels) / STRIDE) * STRIDE
