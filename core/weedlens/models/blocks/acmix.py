"""ACmix (Pan et al., 2022): self-attention and convolution on shared 1×1 projections.

The authors add the centre's position code to every key of a window. That cancels in the softmax,
so it is left out.
"""

import torch
from torch import Tensor, nn

from weedlens.models.blocks.windows import taps

HEADS, WINDOW = 4, 7


class ACmix(nn.Module):
    """A learned sum of attention within 7×7 windows and a 3×3 shift-and-add."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.depth = depth = channels // HEADS
        self.project = nn.Conv2d(channels, 3 * channels, 1)
        self.position = nn.Conv2d(2, depth, 1)
        self.spread = nn.Conv2d(3 * HEADS, 9, 1, bias=False)
        self.shift = nn.Conv2d(9 * depth, channels, 3, padding=1, groups=depth, bias=False)
        self.rates = nn.Parameter(torch.full((2,), 0.5))
        self.shift.weight.data.copy_(torch.eye(9).view(9, 3, 3))

    def forward(self, x: Tensor) -> Tensor:
        projected = self.project(x)
        return self.rates[0] * self._attend(projected) + self.rates[1] * self._convolve(projected)

    def _attend(self, projected: Tensor) -> Tensor:
        batch, _, height, width = projected.shape
        query, key, value = (p.reshape(-1, self.depth, height, width) for p in projected.chunk(3, 1))
        keys = taps(_mirrored(key - self.position(_coordinates(key))), WINDOW)
        logits = torch.stack([(query * neighbour).sum(1) for neighbour in keys], 1)
        weights = (logits * self.depth**-0.5).softmax(1).split(1, 1)
        mixed = [w * neighbour for w, neighbour in zip(weights, taps(_mirrored(value), WINDOW), strict=True)]
        return sum(mixed[1:], mixed[0]).reshape(batch, HEADS * self.depth, height, width)

    def _convolve(self, projected: Tensor) -> Tensor:
        batch, _, height, width = projected.shape
        nine = self.spread(projected.reshape(batch, 3 * HEADS, self.depth, height * width))
        return self.shift(nine.transpose(1, 2).reshape(batch, 9 * self.depth, height, width))


def _coordinates(x: Tensor) -> Tensor:
    """(1, 2, height, width): each position's x and y, from −1 to 1."""
    ones = torch.ones_like(x[:1, :1], dtype=torch.float32)
    steps = torch.cat([ones.cumsum(3), ones.cumsum(2)], 1) - 1
    return (2 * steps / steps.amax((2, 3), keepdim=True).clamp(min=1) - 1).to(x.dtype)


def _mirrored(x: Tensor) -> Tensor:
    """Reflection padding that, unlike torch's, also takes a map narrower than the padding."""
    for axis in (2, 3):
        last = x.shape[axis] - 1
        places = (torch.arange(last + WINDOW, device=x.device) - WINDOW // 2).abs()
        x = x.index_select(axis, (last - (places - last).abs()).clamp(min=0))
    return x
