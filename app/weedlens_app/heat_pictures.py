"""Heatmaps as pictures to save, each with a caption and a legend."""

from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from weedlens.detection.plants import Plants
from weedlens.heatmaps.colouring import LEGEND_ENDS, Heat, colour, overlay
from weedlens.photos.photo import Rgb
from weedlens_app.annotating import annotate
from weedlens_app.colours import INK

TEXT_PX, MARGIN_PX = 16, 10
NARROWEST_PX = 480


def heat_picture(rgb: Rgb, heat: Heat, opacity: float, plants: Plants, caption: Sequence[str]) -> Rgb:
    """The map over the photo, with the boxes of `plants`, and the lines of `caption` below."""
    boxed = annotate(
        overlay(rgb, heat, opacity), plants.size_wh, plants.xyxy, plants.labels, plants.classes, legend=False
    )
    line_px, (height, width) = TEXT_PX + MARGIN_PX, boxed.shape[:2]
    size_wh = (max(width, NARROWEST_PX), height + MARGIN_PX + line_px * (len(caption) + 1))
    picture = Image.new("RGB", size_wh, INK)
    picture.paste(Image.fromarray(boxed), ((picture.width - width) // 2, 0))
    draw, font = ImageDraw.Draw(picture), ImageFont.load_default(TEXT_PX)
    for row, line in enumerate([*caption, LEGEND_ENDS[0]]):
        draw.text((MARGIN_PX, top := height + MARGIN_PX + row * line_px), line, "white", font)
    ramp = Image.fromarray(colour(np.linspace(0, 1, 200, dtype=np.float32)[None].repeat(TEXT_PX, 0)))
    left = 2 * MARGIN_PX + round(font.getlength(LEGEND_ENDS[0]))
    picture.paste(ramp, (left, top + 2))
    draw.text((left + ramp.width + MARGIN_PX, top), LEGEND_ENDS[1], "white", font)
    return np.asarray(picture)
