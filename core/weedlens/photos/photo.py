"""A photo: upright 8-bit RGB from the moment it is read."""

from dataclasses import dataclass, field
from datetime import datetime

import numpy as np
from numpy.typing import NDArray

Rgb = NDArray[np.uint8]


@dataclass(frozen=True)
class Metadata:
    """What the camera recorded. Degrees are positive north and east; `taken` is the camera's clock."""

    latitude: float | None = None
    longitude: float | None = None
    taken: datetime | None = None
    focal_length_mm: float | None = None
    focal_length_35mm: float | None = None


@dataclass(frozen=True, eq=False)
class Photo:
    """`rgb` may be decoded smaller than the photo; boxes always refer to `size_wh`."""

    rgb: Rgb = field(repr=False)
    size_wh: tuple[int, int]
    name: str = "photo"
    metadata: Metadata = field(default_factory=Metadata)
    jpeg: bytes | None = field(default=None, repr=False)  # Kept while `rgb` is smaller than the photo.
