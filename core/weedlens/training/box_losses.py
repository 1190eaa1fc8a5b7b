"""The IoU term of the box loss. Each takes matching rows of xyxy boxes and gives a loss a row."""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor, nn
from ultralytics.utils.metrics import bbox_iou

EPSILON = 1e-7


class GIoU(nn.Module):
    """Rezatofighi et al., 2019; GE-YOLO eq. 11 and 12."""

    def forward(self, predicted: Tensor, target: Tensor) -> Tensor:
        return 1 - bbox_iou(predicted, target, xywh=False, GIoU=True)[:, 0]


class CIoU(nn.Module):
    """Zheng et al., 2020; YOLOv8's own."""

    def forward(self, predicted: Tensor, target: Tensor) -> Tensor:
        return 1 - bbox_iou(predicted, target, xywh=False, CIoU=True)[:, 0]


class Pair(NamedTuple):
    """How a predicted box lies to its target. All but `miss` have a column for x and one for y."""

    miss: Tensor  # 1 − IoU
    offset: Tensor  # between the centres
    size: Tensor
    target_size: Tensor
    hull: Tensor  # the sides of the smallest box around both

    @classmethod
    def of(cls, predicted: Tensor, target: Tensor) -> "Pair":
        (start, end), (target_start, target_end) = predicted.split(2, 1), target.split(2, 1)
        return cls(
            1 - bbox_iou(predicted, target, xywh=False)[:, 0],
            (start + end - target_start - target_end) / 2,
            end - start,
            target_end - target_start,
            end.maximum(target_end) - start.minimum(target_start) + EPSILON,
        )


class EIoU(nn.Module):
    """Zhang et al., 2022, without the focal weight: each side's error in place of CIoU's aspect ratio."""

    def forward(self, predicted: Tensor, target: Tensor) -> Tensor:
        miss, offset, size, target_size, hull = Pair.of(predicted, target)
        distance = offset.square().sum(1) / hull.square().sum(1)
        return miss + distance + ((size - target_size) / hull).square().sum(1)


class SIoU(nn.Module):
    """Gevorgyan, 2022, with θ = 4. The angle cost, sin 2α, is written without its unstable arcsine."""

    def forward(self, predicted: Tensor, target: Tensor) -> Tensor:
        miss, offset, size, target_size, hull = Pair.of(predicted, target)
        angle = 2 * (offset[:, :1] * offset[:, 1:]).abs() / (offset.square().sum(1, keepdim=True) + EPSILON)
        distance = 1 - torch.exp((angle - 2) * (offset / hull).square())
        shape = (1 - torch.exp(-(size - target_size).abs() / (size.maximum(target_size) + EPSILON))) ** 4
        return miss + (distance + shape).sum(1) / 2


class WIoU(nn.Module):
    """Version 3 of Tong et al., 2023: boxes of ordinary quality get the most gradient."""

    ALPHA, DELTA, MOMENTUM = 1.9, 3, 1 - 0.5 ** (1 / 7000)
    usual_miss: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("usual_miss", torch.tensor(1.0))

    def forward(self, predicted: Tensor, target: Tensor) -> Tensor:
        miss, offset, _, _, hull = Pair.of(predicted, target)
        if self.training and len(miss):
            self.usual_miss.lerp_(miss.detach().mean(), self.MOMENTUM)
        outlying = miss.detach() / self.usual_miss
        focus = outlying / (self.DELTA * self.ALPHA ** (outlying - self.DELTA))
        return focus * torch.exp(offset.square().sum(1) / hull.detach().square().sum(1)) * miss


BOX_LOSSES: dict[str, Callable[[], nn.Module]] = {
    "giou": GIoU,
    "ciou": CIoU,
    "eiou": EIoU,
    "siou": SIoU,
    "wiou": WIoU,
}
