"""The low-stage gather-and-distribute branch (Gold-YOLO; GE-YOLO 2.2.1).

Eq. 2 leaves out the two 1×1 convolutions around the Rep units; the paper's counts include them.
"""

from torch import Tensor, nn
from ultralytics.nn.modules import Conv, RepConv

from weedlens.models.blocks.gather import Gather


def conv_relu(channels_in: int, channels_out: int) -> Conv:
    return Conv(channels_in, channels_out, act=nn.ReLU())


def rep_block(channels: int, units: int = 4) -> nn.Sequential:
    """RepVGG units: three branches in training, one 3×3 convolution when fused (eq. 7)."""
    return nn.Sequential(*(RepConv(channels, channels, act=nn.ReLU(), bn=True) for _ in range(units)))


def low_ifm(channels_in: int, hidden: int, channels_out: int) -> nn.Sequential:
    """Fuses the gathered backbone maps (eq. 2)."""
    return nn.Sequential(Conv(channels_in, hidden), rep_block(hidden, 3), Conv(hidden, channels_out))


class LowLAF(nn.Module):
    """Merges a level with its finer and coarser neighbours before injection."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.middle = conv_relu(channels, channels)
        self.gather = Gather(1 / 2, 1, 2)
        self.merge = conv_relu(channels * 5 // 2, channels)

    def forward(self, finer: Tensor, middle: Tensor, coarser: Tensor) -> Tensor:
        return self.merge(self.gather(finer, self.middle(middle), coarser))
