"""Boxes drawn on a picture, for saved files and reports."""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from weedlens.boxes import intersection
from weedlens.models.description import PlantClass
from weedlens.photos.photo import Rgb
from weedlens_app.colours import ABSENT, INK, class_colours, to_rgb


def annotate(
    rgb: Rgb,
    size_wh: tuple[int, int],
    xyxy: NDArray[np.floating],
    labels: Sequence[str],
    classes: Sequence[PlantClass],
    confidence: Sequence[float] | NDArray[np.floating] | None = None,
    *,
    legend: bool = True,
    warning: str = "",
) -> Rgb:
    """A copy of `rgb`, of the same size, with the boxes. `xyxy` refers to `size_wh`, whatever `rgb`'s size.

    A box gets its name only where that hides no plant; the legend names and counts every colour.
    `warning` is a few words that join the legend.
    """
    picture = np.array(rgb, order="C")
    height, width = picture.shape[:2]
    colours = class_colours(classes)
    boxes = np.reshape(xyxy, (-1, 4)) * np.tile(np.divide((width, height), size_wh), 2)
    line_px = max(2, round(max(width, height) / 500))
    text_px = max(11, round(max(width, height) / 70))
    corners = boxes.round().astype(int).tolist()
    for (x1, y1, x2, y2), label in reversed(list(zip(corners, labels, strict=True))):
        # Ring by ring outwards, so that the line hides nothing of a seedling.
        for out, colour in enumerate([colours[label]] * line_px + [INK]):
            cv2.rectangle(picture, (x1 - out, y1 - out), (x2 + out, y2 + out), to_rgb(colour))

    counts = Counter(labels)
    entries = [(f"{name}: {counts[name]}", colours[name]) for name in colours if legend and counts[name]]
    taken = _draw_legend(picture, [(warning, ABSENT)] * bool(warning) + entries, text_px)
    for index, ((x1, y1, x2, _), label) in enumerate(zip(corners, labels, strict=True)):
        if x2 - x1 < 3 * text_px:
            continue
        text = label if confidence is None else f"{label} {confidence[index]:.0%}"
        tag = _tag(text, colours[label], text_px)
        x, y = max(0, min(x1, width - tag.shape[1])), max(0, y1 - tag.shape[0])
        place = np.array([[x, y, x + tag.shape[1], y + tag.shape[0]]], float)
        if not intersection(place, np.vstack([np.delete(boxes, index, 0), *taken])).any():
            _paste(picture, tag, x, y)
            taken.append(place)
    return picture


def _draw_legend(picture: Rgb, entries: list[tuple[str, str]], text_px: int) -> list[NDArray[np.float64]]:
    """Tags along the bottom edge, wrapping upwards. Returns the places that they took."""
    height, width = picture.shape[:2]
    gap = text_px // 3
    x, bottom, taken = gap, height - gap, []
    for text, colour in entries:
        tag = _tag(text, colour, text_px)
        if x > gap and x + tag.shape[1] > width:
            x, bottom = gap, bottom - tag.shape[0] - gap
        _paste(picture, tag, x, max(0, bottom - tag.shape[0]))
        taken.append(np.array([[x, bottom - tag.shape[0], x + tag.shape[1], bottom]], float))
        x += tag.shape[1] + gap
    return taken


def _paste(picture: Rgb, tag: Rgb, x: int, y: int) -> None:
    window = picture[y : y + tag.shape[0], x : x + tag.shape[1]]
    window[:] = tag[: window.shape[0], : window.shape[1]]


@lru_cache(maxsize=512)
def _tag(text: str, colour: str, text_px: int) -> Rgb:
    font = ImageFont.load_default(text_px)
    text, pad = " ".join(text.split()), text_px // 3
    tag = Image.new("RGB", (round(font.getlength(text)) + 2 * pad, text_px + pad), colour)
    ImageDraw.Draw(tag).text((pad, tag.height / 2), text, INK, font, anchor="lm")
    return np.asarray(tag)
