"""YOLOv8n, whose backbone both papers keep."""

from torch import nn
from ultralytics.nn.modules import SPPF, C2f, Conv

from weedlens.models.blocks.gather import Gather
from weedlens.models.head import Head
from weedlens.models.network import PREVIOUS, Layer, Network

BACKBONE_LANDMARKS = {"shallow backbone": (4,), "middle backbone": (6,), "deep backbone": (9,)}
PAN_OUTPUTS = (15, 18, 21)


def sppf(channels: int) -> SPPF:
    block = SPPF(channels, channels)
    block.cv1.act = nn.SiLU()  # Ultralytics' default is YOLO26's, without this activation.
    return block


def yolov8_backbone() -> list[Layer]:
    """Layers 0 to 9. Layers 2, 4, 6 and 9 have strides 4, 8, 16 and 32."""
    blocks = [
        Conv(3, 16, 3, 2),
        Conv(16, 32, 3, 2),
        C2f(32, 32, 1, shortcut=True),
        Conv(32, 64, 3, 2),
        C2f(64, 64, 2, shortcut=True),
        Conv(64, 128, 3, 2),
        C2f(128, 128, 2, shortcut=True),
        Conv(128, 256, 3, 2),
        C2f(256, 256, 1, shortcut=True),
        sppf(256),
    ]
    return [Layer(block) for block in blocks]


def pan_neck() -> list[Layer]:
    """Layers 10 to 21: top-down, then bottom-up."""
    return [
        Layer(nn.Upsample(scale_factor=2)),
        Layer(Gather(1, 1), (PREVIOUS, 6)),
        Layer(C2f(384, 128)),  # 12
        Layer(nn.Upsample(scale_factor=2)),
        Layer(Gather(1, 1), (PREVIOUS, 4)),
        Layer(C2f(192, 64)),  # 15
        Layer(Conv(64, 64, 3, 2)),
        Layer(Gather(1, 1), (PREVIOUS, 12)),
        Layer(C2f(192, 128)),  # 18
        Layer(Conv(128, 128, 3, 2)),
        Layer(Gather(1, 1), (PREVIOUS, 9)),
        Layer(C2f(384, 256)),  # 21
    ]


def yolov8n(classes: int) -> Network:
    layers = [*yolov8_backbone(), *pan_neck(), Layer(Head(classes), PAN_OUTPUTS)]
    return Network(layers, {**BACKBONE_LANDMARKS, "neck": (12,)})
