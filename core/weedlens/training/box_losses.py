"""The IoU term of the box loss. Each takes matching rows of xyxy boxes and gives a loss a row."""

from collections.abc import Callable

from torch import Tensor, nn
from ultralytics.utils.metrics import bbox_iou


class GIoU(nn.Module):
    """Rezatofighi et al., 2019; GE-YOLO eq. 11 and 12."""

    def forward(self, predicted: Tensor, target: Tensor) -> Tensor:
        return 1 - bbox_iou(predicted, target, xywh=False, GIoU=True)[:, 0]


class CIoU(nn.Module):
    """Zheng et al., 2020; YOLOv8's own."""

    def forward(self, predicted: Tensor, target: Tensor) -> Tensor:
        return 1 - bbox_iou(predicted, target, xywh=False, CIoU=True)[:, 0]


BOX_LOSSES: dict[str, Callable[[], nn.Module]] = {"giou": GIoU, "ciou": CIoU}
