"""Omni-dimensional Dynamic Convolution (Li et al., 2022), with four 3×3 kernels and stride 2.

The softmax temperature stays at 1. Each image's kernel is applied as a matrix product, since the
authors' one group an image cannot be exported.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional
from ultralytics.nn.modules import Conv

from weedlens.models.blocks.windows import taps

KERNELS, HIDDEN = 4, 16


class ODConv(nn.Module):
    """Halves the size with a kernel that attention weights along all four of its dimensions."""

    def __init__(self, channels_in: int, channels_out: int) -> None:
        super().__init__()
        self.sizes = [channels_in, channels_out, 9, KERNELS]
        self.attention = nn.Sequential(
            Conv(channels_in, HIDDEN, act=nn.ReLU()), nn.Conv2d(HIDDEN, sum(self.sizes), 1)
        )
        self.kernels = nn.Parameter(torch.empty(KERNELS * channels_out, channels_in, 3, 3))
        self.finish = nn.Sequential(nn.BatchNorm2d(channels_out), nn.SiLU())
        for kernel in self.kernels.data.chunk(KERNELS):
            nn.init.kaiming_normal_(kernel, mode="fan_out", nonlinearity="relu")

    def forward(self, x: Tensor) -> Tensor:
        inputs, outputs, places, kernels = self.attention(x.mean((2, 3), keepdim=True)).split(self.sizes, 1)
        blend = kernels.flatten(1).softmax(1) @ self.kernels.permute(0, 2, 3, 1).reshape(KERNELS, -1)
        kernel = blend.reshape(-1, self.sizes[1], 9, self.sizes[0]) * outputs.sigmoid()
        kernel = kernel * places.transpose(1, 2).sigmoid() * inputs.transpose(1, 3).sigmoid()
        windows = torch.cat(taps(functional.pad(x, (1, 1, 1, 1)), 3, stride=2), 1)
        batch, _, height, width = windows.shape
        mixed = kernel.flatten(2) @ windows.flatten(2)
        return self.finish(mixed.reshape(batch, self.sizes[1], height, width))
