"""Ultralytics' detectors, built from its installed YAMLs and trained on our batches by our loop.

Those with YOLOv8's kind of head are ordinary networks to `fit`. The end-to-end ones keep their own
losses and their own output, which needs no suppression.
"""

import tempfile
from collections.abc import Callable
from pathlib import Path
from types import SimpleNamespace
from typing import Any, cast

import numpy as np
import torch
import yaml
from torch import Tensor, nn
from torch.utils._pytree import tree_map_only
from ultralytics.nn.tasks import DetectionModel, RTDETRDetectionModel
from ultralytics.utils import ROOT
from ultralytics.utils.ops import xywh2xyxy

from weedlens.datasets.dataset import Example
from weedlens.detection.decoding import Found
from weedlens.detection.framing import Framing
from weedlens.evaluation.outcomes import SCORING_CONFIDENCE, Outcome
from weedlens.models.description import Description
from weedlens.models.importing import table_options
from weedlens.models.network import Layer, Network
from weedlens.photos.pixels import level_exposure
from weedlens.photos.reader import read_photo
from weedlens.training.batches import Batch, Batches
from weedlens.training.hardware import Hardware
from weedlens.training.loop import Loop, Progress
from weedlens.training.photo_bank import PhotoBank
from weedlens.training.recipe import Recipe
from weedlens.training.student import LOSS_NAMES, Student

PEERS = {  # name: YAML and scale, chosen for the size that the papers report
    "yolov3": ("v3/yolov3.yaml", None),
    "yolov6n": ("v6/yolov6.yaml", "n"),
    "yolov9c": ("v9/yolov9c.yaml", None),
    "yolo11n": ("11/yolo11.yaml", "n"),
    "yolov10n": ("v10/yolov10n.yaml", "n"),
    "yolov10b": ("v10/yolov10b.yaml", "b"),
    "yolo26n": ("26/yolo26.yaml", "n"),
    "rtdetr-l": ("rt-detr/rtdetr-l.yaml", "l"),
}
END_TO_END = ("yolov10n", "yolov10b", "yolo26n", "rtdetr-l")
SCHEDULE_STEPS = 100


def peer_config(name: str) -> dict[str, Any]:
    file, scale = PEERS[name]
    return {**yaml.safe_load((ROOT / "cfg" / "models" / file).read_bytes()), "scale": scale}


def peer_options(name: str) -> dict[str, Any]:
    """`build_network`'s options for a peer that is not end-to-end."""
    config = peer_config(name)
    return {
        **table_options(config),
        "activation": "ReLU" if "ReLU" in config.get("activation", "") else "SiLU",
    }


class PeerStudent(nn.Module):
    """Stands in for `Student`: maps a batch to an end-to-end detector's own loss."""

    def __init__(self, name: str, classes: int, recipe: Recipe, hardware: Hardware) -> None:
        super().__init__()
        kind = RTDETRDetectionModel if name.startswith("rtdetr") else DetectionModel
        detector = kind(peer_config(name), nc=classes, verbose=False).to(hardware.device)
        detector.nc = classes
        detector.args = SimpleNamespace(box=7.5, cls=recipe.class_gain, dfl=1.5, epochs=SCHEDULE_STEPS + 1)
        self.network, self.hardware = Network([Layer(detector)], {}), hardware
        self.criterion = None if kind is RTDETRDetectionModel else detector.init_criterion()
        self.to(memory_format=torch.channels_last).train()  # type: ignore[call-overload]

    def follow(self, fraction: float) -> None:
        """Shift the loss from the one-to-many branch to the one-to-one, as ultralytics does by epoch."""
        if self.criterion:
            self.criterion.updates = round(fraction * SCHEDULE_STEPS) - 1
            self.criterion.update()

    def forward(self, batch: Batch) -> Tensor:
        rgb, targets = batch.rgb.to(self.hardware.device), batch.targets.to(self.hardware.device)
        images, detector = rgb.permute(0, 3, 1, 2) / 255, cast(Any, self.network.model[0])
        labels = {"img": images, "batch_idx": targets[:, 0], "cls": targets[:, 1], "bboxes": targets[:, 2:]}
        if self.criterion is None:
            loss = detector.loss(labels)[0]  # In full precision: RT-DETR's matcher fails in half.
        else:
            with self.hardware.autocast():
                output = detector(images)
            loss = self.criterion(tree_map_only(Tensor, Tensor.float, output), labels)[0].sum()
        return nn.functional.pad(loss[None] / len(images), (0, len(LOSS_NAMES) - 1))


def fit_end_to_end(
    name: str,
    examples: tuple[Example, ...],
    description: Description,
    recipe: Recipe,
    out: Path,
    report: Callable[[Progress], None],
    hardware: Hardware,
) -> tuple[nn.Module, Loop]:
    """Train or resume in `out`, and return the fused detector with its finished loop."""
    torch.manual_seed(recipe.seed)
    student = PeerStudent(name, description.class_count, recipe, hardware)

    def follow(progress: Progress) -> None:
        student.follow(progress.fraction)
        report(progress)

    with tempfile.TemporaryDirectory(prefix="weedlens-", ignore_cleanup_errors=True) as scratch:
        bank = PhotoBank(examples, description.crops[0].input_size, Path(scratch) / "photos.npy")
        batches = Batches([bank], description, recipe)
        loop = Loop(cast(Student, student), batches, recipe, len(bank), out / "checkpoint.pt")
        student.follow(
            loop.seconds / (60 * recipe.minutes) if recipe.minutes else loop.step / loop.total_steps
        )
        detector = cast(Any, loop.run(follow).model[0]).eval()
    detector.end2end = True
    return detector.fuse(verbose=False), loop


@torch.no_grad()
def end_to_end_outcome(detector: nn.Module, input_size: int, example: Example) -> Outcome:
    """The photo is framed and levelled as for our own models."""
    photo = read_photo(example.path, longest_px=input_size)
    framing = Framing.close_up(photo.size_wh, input_size)
    rgb = torch.tensor(level_exposure(framing.tiles(photo.rgb)[0]), device=next(detector.parameters()).device)
    rows = detector(rgb.permute(2, 0, 1)[None] / 255)[0][0].cpu().numpy()
    rows = rows[np.argsort(-rows[:, 4], kind="stable")][: (rows[:, 4] >= SCORING_CONFIDENCE).sum()]
    is_detr = isinstance(detector, RTDETRDetectionModel)
    xyxy_unit = xywh2xyxy(rows[:, :4]) if is_detr else rows[:, :4] / np.tile(framing.canvas_wh, 2)
    return Outcome(
        example, Found(xyxy_unit.clip(0, 1).astype(np.float32), rows[:, 4], rows[:, 5].astype(np.int64))
    )
