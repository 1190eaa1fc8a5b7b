"""YEF: YOLOv8n with C2f-EGC in its wide layers and the AFF pyramid before its head."""

from weedlens.models.baselines import BACKBONE_LANDMARKS, PAN_OUTPUTS, pan_neck, yolov8_backbone
from weedlens.models.blocks.egc import use_egc
from weedlens.models.blocks.fusion import Fusion
from weedlens.models.blocks.gcaa import GCAA
from weedlens.models.head import Head
from weedlens.models.network import Layer, Network

EGC_LAYERS = (6, 8, 12, 18, 21)  # Table 2


def yef(classes: int, kernels: tuple[int, int] = (1, 3)) -> Network:
    layers = [*yolov8_backbone(), *pan_neck()]
    for index in EGC_LAYERS:
        use_egc(layers[index].block, kernels)
    for channels, low, high in zip((64, 128, 256), (4, 6, 9), PAN_OUTPUTS, strict=True):
        layers.append(Layer(Fusion(channels, GCAA(channels)), (low, high)))
    layers.append(Layer(Head(classes), (22, 23, 24)))
    return Network(layers, {**BACKBONE_LANDMARKS, "neck": PAN_OUTPUTS, "GCAA-Fusion": (22, 23, 24)})
