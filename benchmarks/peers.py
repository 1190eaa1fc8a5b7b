"""Our weights as ultralytics runs them."""

from pathlib import Path

import cv2
import torch
from torch import Tensor, nn

import weedlens
from weedlens.models.model_file import read_model
from weedlens.models.shipped import model_path


class Spread(nn.Module):
    """Ultralytics hands a layer its inputs as one list."""

    def __init__(self, block: nn.Module) -> None:
        super().__init__()
        self.block = block

    def forward(self, inputs: list[Tensor]) -> Tensor:
        return self.block(*inputs)  # type: ignore[no-any-return]


def ultralytics_checkpoint(model_name: str, crop: str, folder: Path) -> Path:
    """A .pt for one crop. YOLOv8n's is wholly stock; the others run our layers in a stock model."""
    from ultralytics.nn.tasks import DetectionModel

    model = read_model(model_path(model_name))
    described, rows = model.description.crop(crop), model.description.class_slice(crop)
    network = model.network()
    for branch in network.head.cv3:
        branch[-1].weight.data, branch[-1].bias.data = (
            branch[-1].weight.data[rows],
            branch[-1].bias.data[rows],
        )
    peer = DetectionModel("yolov8n.yaml", nc=len(described.classes), verbose=False)
    if model.description.architecture == "yolov8n":
        peer.load_state_dict(network.state_dict())
    else:
        peer.model[-1].load_state_dict(network.head.state_dict())
        layers = [
            Spread(block) if len(read) > 1 else block
            for block, read in zip(network.model, network.inputs, strict=True)
        ]
        layers[-1] = peer.model[-1]
        for index, (layer, read) in enumerate(zip(layers, network.inputs, strict=True)):
            vars(layer).update(i=index, f=list(read) if len(read) > 1 else read[0])
        peer.model, peer.save = nn.Sequential(*layers), list(range(len(layers)))
    peer.names = {index: plant.name for index, plant in enumerate(described.classes)}
    path = folder / f"{model.name}-{described.name}.pt"
    torch.save({"model": peer.eval(), "train_args": {"task": "detect", "imgsz": described.input_size}}, path)
    return path


def give_all_cores() -> None:
    """Ultralytics holds torch and OpenCV back; call this after its first prediction."""
    torch.set_num_threads(weedlens.process.core_count())
    cv2.setNumThreads(weedlens.process.core_count())
