"""A photo: upright 8-bit RGB from the moment it is read."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Rgb = NDArray[np.uint8]


@dataclass(frozen=True, eq=False)
class Photo:
    """`rgb` may be decoded smaller than the photo; boxes always refer to `size_wh`."""

    rgb: Rgb
    size_wh: tuple[int, int]
    name: str = "photo"
