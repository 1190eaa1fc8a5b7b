"""YEF: YOLOv8n with C2f-EGC in its wide layers and the AFF pyramid before its head; YEF-5 likewise."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from weedlens.models.baselines import (
    BACKBONE_LANDMARKS,
    PAN_OUTPUTS,
    YOLOV5_OUTPUTS,
    pan_neck,
    yolov5_layers,
    yolov8_backbone,
)
from weedlens.models.blocks.attentions import ATTENTIONS
from weedlens.models.blocks.egc import use_egc
from weedlens.models.blocks.fusion import Fusion
from weedlens.models.blocks.gcaa import GCAA
from weedlens.models.head import Head
from weedlens.models.network import Layer, Network

KERNELS = ([1, 3], [1, 5], [1, 7], [3, 5], [3, 7], [5, 7])  # Table 1


class Base(NamedTuple):
    """A stock detector without its head, its layers of 128 channels or more, and its outputs."""

    layers: Callable[[], list[Layer]]
    wide: tuple[int, ...]
    outputs: tuple[int, int, int]


YOLOV8 = Base(lambda: [*yolov8_backbone(), *pan_neck()], (6, 8, 12, 18, 21), PAN_OUTPUTS)  # Table 2
YOLOV5 = Base(yolov5_layers, (6, 8, 13, 20, 23), YOLOV5_OUTPUTS)


def yef(
    base: Base,
    classes: int,
    egc: bool = True,
    kernels: Sequence[int] = (1, 3),
    fusions: int = 3,
    attention: str = "gcaa",
) -> Network:
    """With fewer than three fusion modules, the finest levels keep theirs."""
    layers, outputs = base.layers(), list(base.outputs)
    for index in base.wide if egc else ():
        use_egc(layers[index].block, (kernels[0], kernels[1]))
    title, build_attention = ATTENTIONS[attention]
    for level, (channels, low) in enumerate([(64, 4), (128, 6), (256, 9)][:fusions]):
        # GCAA gives its bare map (eq. 11); the substitutes of Table 6 give their usual output.
        block = Fusion(channels, (GCAA if attention == "gcaa" else build_attention)(channels))
        layers.append(Layer(block, (low, outputs[level])))
        outputs[level] = len(layers) - 1
    layers.append(Layer(Head(classes), tuple(outputs)))
    fused = {f"{title}-Fusion".lstrip("-"): tuple(outputs[:fusions])} if fusions else {}
    return Network(layers, {**BACKBONE_LANDMARKS, "neck": base.outputs, **fused})
