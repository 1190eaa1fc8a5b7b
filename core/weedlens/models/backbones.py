"""The backbones of GE-YOLO's Table 5. The paper does not say where each block goes; its sizes do."""

from collections.abc import Callable
from typing import NamedTuple

from torch import nn
from ultralytics.nn.modules import C2f, Conv, RepNCSPELAN4

from weedlens.models.baselines import yolov8_backbone
from weedlens.models.blocks.context_guided import ContextGuided, context_guided_down
from weedlens.models.blocks.ldconv import LDConv
from weedlens.models.blocks.odconv import ODConv
from weedlens.models.blocks.rfaconv import RFAConv
from weedlens.models.network import Layer


class Backbone(NamedTuple):
    """What replaces YOLOv8n's four halving convolutions, and what its four C2f stages."""

    down: Callable[[int, int], nn.Module] | None = None  # from channels in and out
    stage: Callable[[int, int], nn.Module] | None = None  # from channels and bottlenecks

    def layers(self) -> list[Layer]:
        layers = yolov8_backbone()
        for index in (1, 3, 5, 7):
            down, stage = layers[index].block, layers[index + 1].block
            assert isinstance(down, Conv) and isinstance(stage, C2f)
            if self.down:
                layers[index] = Layer(self.down(down.conv.in_channels, down.conv.out_channels))
            if self.stage:
                layers[index + 1] = Layer(self.stage(down.conv.out_channels, len(stage.m)))
        return layers


def _context_guided(channels: int, repeats: int) -> nn.Module:
    return nn.Sequential(*(ContextGuided(channels) for _ in range(repeats)))


def _c2f_rfaconv(channels: int, repeats: int) -> nn.Module:
    block = C2f(channels, channels, repeats, shortcut=True)
    for bottleneck in block.m:
        bottleneck.cv2 = RFAConv(channels // 2)
    return block


def _elan(channels: int, _: int) -> nn.Module:
    return RepNCSPELAN4(channels, channels, channels // 2, channels // 4)


BACKBONES = {
    "plain": Backbone(),
    "ldconv": Backbone(down=LDConv),
    "cg": Backbone(down=context_guided_down, stage=_context_guided),
    "rfaconv": Backbone(stage=_c2f_rfaconv),
    "repncspelan4": Backbone(stage=_elan),
    "odconv": Backbone(down=ODConv),
}
