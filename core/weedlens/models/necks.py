"""The necks that GE-YOLO's Table 4 sets against Gold-YOLO's. Attention follows the stride-16 output."""

from typing import NamedTuple

from torch import nn
from ultralytics.nn.modules import Conv

from weedlens.models.baselines import pan_neck
from weedlens.models.blocks.bifpn import WIDTH, WeightedSum
from weedlens.models.network import PREVIOUS, Layer


class Neck(NamedTuple):
    """Layers from 10 on, and the numbers of those that feed the head or are worth looking at."""

    layers: list[Layer]
    outputs: tuple[int, int, int]
    landmarks: tuple[int, ...]
    attention: int


def plain_neck(attention: nn.Module) -> Neck:
    layers = pan_neck()
    layers.insert(19 - 10, Layer(attention))
    return Neck(layers, outputs=(15, 19, 22), landmarks=(12,), attention=19)


def bifpn_neck(attention: nn.Module) -> Neck:
    layers = [
        Layer(Conv(64, WIDTH), (4,)),  # 10: P3
        Layer(Conv(128, WIDTH), (6,)),  # 11: P4
        Layer(Conv(256, WIDTH), (9,)),  # 12: P5
        Layer(nn.Upsample(scale_factor=2)),
        Layer(WeightedSum(2), (PREVIOUS, 11)),  # 14
        Layer(nn.Upsample(scale_factor=2)),
        Layer(WeightedSum(2), (PREVIOUS, 10)),  # 16
        Layer(Conv(32, WIDTH, 3, 2), (2,)),
        Layer(WeightedSum(3), (PREVIOUS, 10, 16)),  # 18
        Layer(Conv(WIDTH, WIDTH, 3, 2)),
        Layer(WeightedSum(3, 128), (PREVIOUS, 11, 14)),
        Layer(attention),  # 21
        Layer(Conv(128, WIDTH, 3, 2)),
        Layer(WeightedSum(2, 256), (PREVIOUS, 12)),  # 23
    ]
    return Neck(layers, outputs=(18, 21, 23), landmarks=(14, 16), attention=21)
