"""YOLOv8's detection head, which both papers keep unchanged."""

from typing import TypedDict

import torch
from torch import Tensor
from ultralytics.nn.modules import Detect

STRIDES = (8, 16, 32)


class HeadOutput(TypedDict):
    """Logits for the A cells of all three grids, finest first, as ultralytics' loss takes them."""

    boxes: Tensor  # (batch, 4 sides × 16 bins, A)
    scores: Tensor  # (batch, classes, A)
    feats: list[Tensor]  # the head's inputs


class Head(Detect):
    """Gives raw logits in training and inference alike, and keeps no state between calls."""

    legacy = True  # Parsing any other YOLO overwrites this on `Detect` itself.

    def __init__(self, classes: int, channels: tuple[int, ...] = (64, 128, 256), bins: int = 16) -> None:
        super().__init__(nc=classes, reg_max=bins, ch=channels)
        self.stride = torch.tensor(STRIDES, dtype=torch.float32, device="cpu")
        self.bias_init()

    def forward(self, *levels: Tensor) -> HeadOutput:  # type: ignore[override]
        pairs = list(enumerate(levels))
        return HeadOutput(
            boxes=torch.cat([self.cv2[i](level).flatten(2) for i, level in pairs], 2),
            scores=torch.cat([self.cv3[i](level).flatten(2) for i, level in pairs], 2),
            feats=list(levels),
        )


class LightHead(Head):
    """The head of YOLOv10 and later, whose class branches are depthwise."""

    legacy = False
