"""The network with its losses: YOLOv8's, with a choice of IoU term, and the teacher's."""

from types import SimpleNamespace

import torch
from torch import Tensor, nn
from ultralytics.utils.loss import BboxLoss, v8DetectionLoss
from ultralytics.utils.tal import bbox2dist

from weedlens.errors import WeedlensError
from weedlens.models.description import Description
from weedlens.models.network import Network
from weedlens.training.batches import Batch
from weedlens.training.box_losses import BOX_LOSSES
from weedlens.training.hardware import Hardware
from weedlens.training.recipe import Recipe
from weedlens.training.teacher import Pupil

LOSS_NAMES = ("box", "class", "dfl", "teacher")
TEACHER_GAIN = 6.0
RULED_OUT = -1e4


class BoxLoss(BboxLoss):
    """Ultralytics' box loss with another IoU term; its weighting and its DFL stay."""

    def __init__(self, name: str) -> None:
        super().__init__()
        if name not in BOX_LOSSES:
            raise WeedlensError(f"There is no box loss {name!r}; choose from {', '.join(BOX_LOSSES)}.")
        self.iou_loss = BOX_LOSSES[name]()

    def forward(  # type: ignore[override]
        self,
        bins: Tensor,
        predicted: Tensor,
        anchors: Tensor,
        target: Tensor,
        scores: Tensor,
        scores_sum: Tensor,
        matched: Tensor,
        *_: Tensor,
    ) -> tuple[Tensor, Tensor]:
        assert self.dfl_loss is not None
        at = matched.nonzero(as_tuple=True)
        weight, bin_count = scores[at].sum(1) / scores_sum, self.dfl_loss.reg_max
        sides = bbox2dist(anchors[at[1]], target[at], bin_count - 1)
        dfl = self.dfl_loss(bins[at].view(-1, bin_count), sides)[:, 0]
        return (self.iou_loss(predicted[at], target[at]) * weight).sum(), (dfl * weight).sum()


class Student(nn.Module):
    """Maps a batch to its losses. Each sample is scored only on the classes of its own crop."""

    own_classes: Tensor

    def __init__(
        self, network: Network, description: Description, recipe: Recipe, hardware: Hardware
    ) -> None:
        super().__init__()
        self.network, self.hardware = network.to(hardware.device), hardware
        gains = SimpleNamespace(box=7.5, cls=recipe.class_gain, dfl=1.5)
        self.criterion = v8DetectionLoss(
            SimpleNamespace(args=gains, model=network.model, parameters=network.parameters)  # type: ignore[arg-type]
        )
        paper_loss = "giou" if description.architecture == "ge-yolo" else "ciou"
        self.box_loss = self.criterion.bbox_loss = BoxLoss(recipe.box_loss or paper_loss)
        channels = sum(branch[0].conv.in_channels for branch in network.head.cv2)
        self.pupil = Pupil(channels, len(description.crops)) if recipe.teacher else None
        own_classes = torch.zeros(len(description.crops), description.class_count, 1, dtype=torch.bool)
        for index, crop in enumerate(description.crops):
            own_classes[index, description.class_slice(crop.name)] = True
        self.register_buffer("own_classes", own_classes, persistent=False)
        self.to(hardware.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.train()
        network.model[: recipe.frozen_layers].eval().requires_grad_(False)

    def forward(self, batch: Batch) -> Tensor:
        rgb, lessons, crop_ids, targets = (t.to(self.hardware.device, non_blocking=True) for t in batch)
        with self.hardware.autocast():
            output = self.network(rgb.permute(0, 3, 1, 2).to(self.hardware.half or torch.float32) / 255)
            taught = self.pupil(output["feats"], crop_ids, lessons) if self.pupil else lessons.new_zeros(())
        losses = self.criterion.get_assigned_targets_and_loss(
            {
                "boxes": output["boxes"].float(),
                "scores": output["scores"].float().where(self.own_classes[crop_ids], RULED_OUT),
                "feats": [level.detach().float() for level in output["feats"]],  # type: ignore[dict-item]
            },
            {"batch_idx": targets[:, 0], "cls": targets[:, 1], "bboxes": targets[:, 2:]},
        )[1]
        return torch.cat([losses, TEACHER_GAIN * taught[None]])
