"""Receptive-Field Attention Convolution (Zhang et al., 2023).

The authors tile the nine features into a threefold map for a 3×3 convolution of stride 3; a 1×1 on
the untiled channels is the same sum.
"""

from torch import Tensor, nn
from ultralytics.nn.modules import Conv


class RFAConv(nn.Module):
    """A 3×3 convolution that weights the nine features of each window anew at every position."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.channels = channels
        self.weights = nn.Sequential(
            nn.AvgPool2d(3, stride=1, padding=1),
            nn.Conv2d(channels, 9 * channels, 1, groups=channels, bias=False),
        )
        self.features = Conv(channels, 9 * channels, 3, g=channels, act=nn.ReLU())
        self.mix = Conv(9 * channels, channels)

    def forward(self, x: Tensor) -> Tensor:
        batch, _, height, width = x.shape
        weights = self.weights(x).reshape(batch, self.channels, 9, height, width).softmax(2)
        return self.mix(weights.flatten(1, 2) * self.features(x))
