"""The Context Guided block of CGNet (Wu et al., 2021).

The first convolution is YOLOv8's, with SiLU where CGNet has PReLU.
"""

import torch
from torch import Tensor, nn
from ultralytics.nn.modules import Conv

from weedlens.models.blocks.se import SE


class Surroundings(nn.Module):
    """Doubles the channels: each one's local feature, then its dilated context."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.local, self.context = (
            nn.Conv2d(channels, channels, 3, padding=reach, dilation=reach, groups=channels, bias=False)
            for reach in (1, 2)
        )
        self.join = nn.Sequential(nn.BatchNorm2d(2 * channels), nn.PReLU(2 * channels))

    def forward(self, x: Tensor) -> Tensor:
        return self.join(torch.cat([self.local(x), self.context(x)], 1))


class ContextGuided(nn.Module):
    """The residual form."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        half = channels // 2
        self.branch = nn.Sequential(Conv(channels, half), Surroundings(half), SE(channels, bias=True))

    def forward(self, x: Tensor) -> Tensor:
        return x + self.branch(x)


def context_guided_down(channels_in: int, channels_out: int) -> nn.Sequential:
    """The form that halves the size."""
    return nn.Sequential(
        Conv(channels_in, channels_out, 3, 2),
        Surroundings(channels_out),
        nn.Conv2d(2 * channels_out, channels_out, 1, bias=False),
        SE(channels_out, bias=True),
    )
