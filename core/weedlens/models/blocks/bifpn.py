"""BiFPN's fast normalised fusion (Tan et al., 2020), followed by YOLOv8's C2f."""

import torch
from torch import Tensor, nn
from ultralytics.nn.modules import C2f

WIDTH = 64


class WeightedSum(nn.Module):
    """Adds maps in learned shares that are never negative."""

    def __init__(self, inputs: int, channels_out: int = WIDTH) -> None:
        super().__init__()
        self.shares = nn.Parameter(torch.ones(inputs))
        self.refine = C2f(WIDTH, channels_out)

    def forward(self, *maps: Tensor) -> Tensor:
        shares = self.shares.relu() / (self.shares.relu().sum() + 1e-4)
        terms = [shares[index] * x for index, x in enumerate(maps)]
        return self.refine(sum(terms[1:], terms[0]))
