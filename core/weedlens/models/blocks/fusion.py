"""GCAA-Fusion (YEF 2.2.3, eq. 11 to 14).

The 7×7 convolution has one group a channel, and the 1×1 comes last, as the prose has it.
"""

from torch import Tensor, nn
from torch.nn import functional


class Fusion(nn.Module):
    """Blends a backbone map with a neck map, pixel by pixel, as `attention` directs."""

    def __init__(self, channels: int, attention: nn.Module) -> None:
        super().__init__()
        self.attention = attention
        self.pixel = nn.Conv2d(2 * channels, channels, 7, padding=3, groups=channels)
        self.out = nn.Conv2d(channels, channels, 1)
        # Starting near a plain average keeps a head that was trained without fusion working.
        nn.init.dirac_(self.out.weight).data.mul_(0.5)

    def forward(self, low: Tensor, high: Tensor) -> Tensor:
        total = low + high
        weight = self._pixel_logits(self.attention(total), total).sigmoid()
        return self.out(weight * (low - high) + high + total)

    def _pixel_logits(self, attention: Tensor, total: Tensor) -> Tensor:
        # Equal to `self.pixel` on the interleaved maps, but every runtime has a fast depthwise path.
        first, second = self.pixel.weight.split(1, 1)
        groups = self.pixel.groups
        return functional.conv2d(
            attention, first, self.pixel.bias, padding=3, groups=groups
        ) + functional.conv2d(total, second, padding=3, groups=groups)
