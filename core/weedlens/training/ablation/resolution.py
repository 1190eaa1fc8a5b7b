"""YEF's Table 3: how much of a photo is lost at the sizes of the deeper feature maps (eq. 9 and 10).

The paper gives no method. Here a photo at 640×640 is shrunk, enlarged again and compared with itself.
"""

from collections.abc import Iterable
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from weedlens.photos.photo import Rgb
from weedlens.photos.pixels import resize

FULL_PX = 640
WINDOW_PX, SIGMA_PX = 11, 1.5
C1, C2 = (0.01 * 255) ** 2, (0.03 * 255) ** 2


class Likeness(NamedTuple):
    psnr_db: float
    ssim: float


QUOTED = {
    320: Likeness(24.00, 0.80),
    160: Likeness(21.65, 0.73),
    80: Likeness(19.79, 0.69),
    40: Likeness(18.20, 0.67),
}


def likeness_by_size(photos: Iterable[Rgb]) -> dict[int, Likeness]:
    """The mean over the photos, for each of the paper's sizes."""
    rows = []
    for rgb in photos:
        full = resize(rgb, (FULL_PX, FULL_PX))
        restored = (resize(resize(full, (side, side)), (FULL_PX, FULL_PX)) for side in QUOTED)
        rows.append([(cv2.PSNR(full, other), ssim(full, other)) for other in restored])
    return {side: Likeness(*means) for side, means in zip(QUOTED, np.mean(rows, 0).tolist(), strict=True)}


def ssim(first: Rgb, second: Rgb) -> float:
    """With the Gaussian window of Wang et al. (2004), averaged over the channels."""
    x, y = first.astype(np.float64), second.astype(np.float64)
    mean_x, mean_y = _local_mean(x), _local_mean(y)
    squares, product = mean_x**2 + mean_y**2, mean_x * mean_y
    variances, covariance = _local_mean(x**2 + y**2) - squares, _local_mean(x * y) - product
    return float(((2 * product + C1) * (2 * covariance + C2) / ((squares + C1) * (variances + C2))).mean())


def _local_mean(values: NDArray[np.floating]) -> NDArray[np.floating]:
    edge = WINDOW_PX // 2
    return np.asarray(
        cv2.GaussianBlur(values, (WINDOW_PX, WINDOW_PX), SIGMA_PX)[edge:-edge, edge:-edge], np.float64
    )
