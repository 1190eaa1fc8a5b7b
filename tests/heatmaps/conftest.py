"""A network small enough to know what it looks at: each class scores one colour."""

from types import SimpleNamespace

import numpy as np
import pytest
import torch
from torch import nn

from weedlens.detection.detector import Detector
from weedlens.detection.plants import Plants
from weedlens.models.description import Crop, Description, PlantClass
from weedlens.models.head import Head
from weedlens.models.network import Layer, Network

CLASSES = (PlantClass(name="green", role="crop"), PlantClass(name="blue", role="weed"))


class ColourModel:
    """Its first crop is a decoy that scores red, so that a wrong class offset shows."""

    name, derived = "colour", {}
    description = Description(
        architecture="colour",
        crops=(
            Crop(name="decoy", classes=CLASSES[:1], input_size=320),
            Crop(name="paint", classes=CLASSES, input_size=320),
        ),
        levels_exposure=False,
    )

    def network(self):
        head = Head(3)
        head.cv2, head.cv3 = (nn.ModuleList(nn.Conv2d(3, n, 1) for _ in range(3)) for n in (4, 3))
        for boxes, scores, bias in zip(head.cv2, head.cv3, (-6, -20, -20), strict=True):
            boxes.weight.data.zero_(), boxes.bias.data.fill_(2)
            scores.weight.data, scores.bias.data = (
                10 * torch.eye(3)[..., None, None],
                torch.full([3], 1.0 * bias),
            )
        layers = [*(Layer(nn.AvgPool2d(size)) for size in (8, 2, 2)), Layer(head, (0, 1, 2))]
        return Network(layers, {"shallow backbone": (0,), "deep backbone": (2,)})


@pytest.fixture(scope="session")
def colour_detector():
    return Detector(ColourModel(), "paint", SimpleNamespace())


@pytest.fixture(scope="session")
def paint():
    """A black photo with boxes of pure green (0) and blue (1), and those boxes as its plants."""

    def paint(size_wh, framing, xyxy, class_ids):
        rgb = np.zeros((*size_wh[::-1], 3), np.uint8)
        for (x1, y1, x2, y2), class_id in zip(xyxy, class_ids, strict=True):
            rgb[y1:y2, x1:x2, 1 + class_id] = 255
        boxes, confidence = np.array(xyxy, np.float32).reshape(-1, 4), np.full(len(xyxy), 0.9, np.float32)
        return rgb, Plants(boxes, confidence, np.array(class_ids, np.int64), CLASSES, size_wh, framing)

    return paint
