"""YOLOv8n, whose backbone both papers keep, and ultralytics' anchor-free YOLOv5n."""

from torch import nn
from ultralytics.nn.modules import C3, SPPF, C2f, Conv

from weedlens.models.blocks.gather import Gather
from weedlens.models.head import Head
from weedlens.models.network import PREVIOUS, Layer, Network

BACKBONE_LANDMARKS = {"shallow backbone": (4,), "middle backbone": (6,), "deep backbone": (9,)}
PAN_OUTPUTS = (15, 18, 21)
YOLOV5_OUTPUTS = (17, 20, 23)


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


def yolov5_layers() -> list[Layer]:
    """Layers 0 to 23: backbone and neck."""
    return [
        Layer(Conv(3, 16, 6, 2, 2)),
        Layer(Conv(16, 32, 3, 2)),
        Layer(C3(32, 32, 1)),
        Layer(Conv(32, 64, 3, 2)),
        Layer(C3(64, 64, 2)),  # 4
        Layer(Conv(64, 128, 3, 2)),
        Layer(C3(128, 128, 3)),  # 6
        Layer(Conv(128, 256, 3, 2)),
        Layer(C3(256, 256, 1)),
        Layer(sppf(256)),  # 9
        Layer(Conv(256, 128)),
        Layer(nn.Upsample(scale_factor=2)),
        Layer(Gather(1, 1), (PREVIOUS, 6)),
        Layer(C3(256, 128, shortcut=False)),  # 13
        Layer(Conv(128, 64)),
        Layer(nn.Upsample(scale_factor=2)),
        Layer(Gather(1, 1), (PREVIOUS, 4)),
        Layer(C3(128, 64, shortcut=False)),  # 17
        Layer(Conv(64, 64, 3, 2)),
        Layer(Gather(1, 1), (PREVIOUS, 14)),
        Layer(C3(128, 128, shortcut=False)),  # 20
        Layer(Conv(128, 128, 3, 2)),
        Layer(Gather(1, 1), (PREVIOUS, 10)),
        Layer(C3(256, 256, shortcut=False)),  # 23
    ]


def yolov5n(classes: int) -> Network:
    layers = [*yolov5_layers(), Layer(Head(classes), YOLOV5_OUTPUTS)]
    return Network(layers, {**BACKBONE_LANDMARKS, "neck": (13,)})
