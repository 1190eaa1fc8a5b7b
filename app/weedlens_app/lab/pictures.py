"""Pictures travel inside replies, so that none has an address that another visitor could try."""

import base64

from weedlens.photos.photo import Rgb
from weedlens.photos.pixels import fit
from weedlens.survey.pictures import jpeg


def data_url(rgb: Rgb, longest_px: int, quality: int = 85) -> str:
    """A JPEG that is no larger than `longest_px`."""
    if max(rgb.shape[:2]) > longest_px:
        rgb = fit(rgb, longest_px)
    return "data:image/jpeg;base64," + base64.b64encode(jpeg(rgb, quality)).decode()
