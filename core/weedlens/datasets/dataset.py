"""A dataset in memory, whatever its layout on disk."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from weedlens.models.description import Role


@dataclass(frozen=True, eq=False)
class Example:
    """A labelled photo. Boxes are fractions of the upright photo's width and height."""

    path: Path
    xyxy_unit: NDArray[np.float32]  # (boxes, 4)
    class_ids: NDArray[np.int64]  # (boxes,)


@dataclass(frozen=True, eq=False)
class Dataset:
    """The photos of one crop. `splits` holds those of train, val and test that exist."""

    name: str
    classes: tuple[str, ...]
    roles: tuple[Role, ...]
    splits: Mapping[str, tuple[Example, ...]]
