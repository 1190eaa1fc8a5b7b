"""Efficient Channel Attention (Wang et al., 2020)."""

import math

from torch import Tensor, nn


def across_channels(channels: int) -> nn.Conv1d:
    """A convolution along the channel axis, with the paper's odd size for γ = 2 and b = 1."""
    size = int((math.log2(channels) + 1) / 2) | 1
    return nn.Conv1d(1, 1, size, padding=size // 2, bias=False)


class ECA(nn.Module):
    """Weights each channel by its own mean and its neighbours'."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.mix = across_channels(channels)

    def forward(self, x: Tensor) -> Tensor:
        return x * self.mix(x.mean((2, 3))[:, None])[:, 0, :, None, None].sigmoid()
