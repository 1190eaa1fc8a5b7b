"""Bringing feature maps of different strides together."""

import torch
from torch import Tensor, nn
from torch.nn import functional


def resize(x: Tensor, factor: float) -> Tensor:
    """Shrink by average pooling or enlarge bilinearly; `factor` is a power of two."""
    if factor < 1:
        return functional.avg_pool2d(x, round(1 / factor))
    return functional.interpolate(x, scale_factor=factor, mode="bilinear") if factor > 1 else x


class Gather(nn.Module):
    """Resizes each input by its factor and concatenates them: Gold-YOLO's FAM (GE-YOLO eq. 1, 8)."""

    def __init__(self, *factors: float) -> None:
        super().__init__()
        self.factors = factors

    def forward(self, *maps: Tensor) -> Tensor:
        return torch.cat([resize(x, f) for x, f in zip(maps, self.factors, strict=True)], 1)
