"""12 MP JPEGs for timing the apps, which need no dataset."""

import io

import numpy as np
from PIL import Image

from weedlens.photos.pixels import resize
from weedlens.photos.scene import draw_scene

CROP, PHONE_WH = "soy", (4032, 3024)


def phone_photo(seed: int, wide: bool = False) -> bytes:
    """One drawn scene, or twelve, with enough noise to be as large a file as a phone's."""
    scene = draw_scene(CROP, seed).rgb
    rgb = resize(np.tile(scene, (3, 4, 1)) if wide else scene[: 3 * len(scene) // 4], PHONE_WH)
    noise = np.random.default_rng(seed).integers(0, 12, (*rgb.shape[:2], 1), np.uint8)
    Image.fromarray(np.minimum(rgb, 243) + noise).save(jpeg := io.BytesIO(), "JPEG", quality=92)
    return jpeg.getvalue()
