"""Efficient Group Convolution (YEF 2.2.1).

Eq. 4 leaves out the final 1×1 convolution, but Table 2's counts include it.
"""

import torch
from torch import Tensor, nn
from ultralytics.nn.modules import C3, C2f, Conv


class EGC(nn.Module):
    """Passes half of the channels untouched, and gives each other quarter its own kernel size."""

    def __init__(self, channels: int, kernels: tuple[int, int] = (1, 3)) -> None:
        super().__init__()
        self.quarter = channels // 4
        self.small = Conv(self.quarter, self.quarter, kernels[0])
        self.large = Conv(self.quarter, self.quarter, kernels[1])
        self.mix = Conv(channels, channels, 1)

    def forward(self, x: Tensor) -> Tensor:
        kept, third, fourth = x.split([2 * self.quarter, self.quarter, self.quarter], 1)
        return self.mix(torch.cat([kept, self.small(third), self.large(fourth)], 1))


def use_egc(block: C2f | C3, kernels: tuple[int, int]) -> None:
    """Make a C2f-EGC or C3-EGC in place: each bottleneck's second convolution becomes an EGC."""
    for bottleneck in block.m:
        bottleneck.cv2 = EGC(bottleneck.cv2.conv.out_channels, kernels)
